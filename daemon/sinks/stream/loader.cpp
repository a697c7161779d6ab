#include <filesystem>

#include <dlfcn.h>
#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "daemon/sinks/stream/streaming.h"

namespace ungrain {
namespace {

Streaming& load_module()
{
    const auto path = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
                      "lib/ungrain/streaming.so";
    if (!std::filesystem::exists(path))
        throw MissingPackage(
            fmt::format("this build has no GStreamer, since {} is missing; install the packages "
                        "libgstrtspserver-1.0-dev and libgstreamer-plugins-base1.0-dev, and build with "
                        "-DUNGRAIN_GSTREAMER=ON",
                        path.native()));
    void* module = dlopen(path.c_str(), RTLD_NOW);
    void* entry = module ? dlsym(module, "ungrain_streaming") : nullptr;
    if (!entry)
        throw MissingPackage(
            fmt::format("cannot load GStreamer ({}); install the packages libgstrtspserver-1.0-0, "
                        "gstreamer1.0-plugins-base, gstreamer1.0-plugins-good, gstreamer1.0-plugins-bad and "
                        "gstreamer1.0-plugins-ugly",
                        dlerror()));
    // The first start loads every plugin, to list them, and a board may need minutes for that.
    sd_notify(0, "EXTEND_TIMEOUT_USEC=300000000");
    return *reinterpret_cast<decltype(&ungrain_streaming)>(entry)();
}

} // namespace

Streaming& streaming()
{
    static Streaming& loaded = load_module();
    return loaded;
}

} // namespace ungrain
