#include <cstdio>

#include <CLI/CLI.hpp>
#include <malloc.h>

#include "base/exit_status.h"
#include "base/file.h"
#include "base/out_of_memory.h"
#include "base/system_error.h"
#include "daemon/log.h"
#include "daemon/service/run.h"
#include "isp/opencl/kernel_cache.h"

namespace ungrain {
namespace {

int run(int argc, char** argv)
{
    std::string config;
    Launch launch{.arguments = argv};
    int64_t frames = 0;
    bool probe = false;
    bool compile = false;

    CLI::App app("Cleans up a camera's picture with OpenCL, and sends it to a display, files or streams.",
                 "ungraind");
    app.set_version_flag("--version", "ungraind " UNGRAIN_VERSION);
    const auto* has_config =
        app.add_option("-c,--config", config, "A YAML file or a preset's name. Without it, all defaults")
            ->type_name("CONFIG");
    const auto* has_limit =
        app.add_option("--frames", frames, "Stop once N frames have been processed and written")
            ->type_name("N");
    app.add_option("--set", launch.overrides, "Override a parameter, as in dct.luma=6")
        ->type_name("KEY=VALUE");
    app.add_flag("--probe", probe, "List the cameras and displays as JSON, and exit");
    app.add_flag("--compile", compile,
                 "Compile every kernel that it needs into the driver's cache, and exit");
    app.footer("Example:\n  ungraind -c /etc/ungrain/ungrain.yaml --set dct.luma=6\n\n"
               "Exit status: 0, 64 for bad usage, 78 for a bad configuration, 1 for any other failure.");
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ExtrasError&) {
        throw UsageError(fmt::format("'{}' is no option. A configuration follows -c; see 'ungraind --help'",
                                     app.remaining().at(0)));
    } catch (const CLI::ParseError& error) {
        throw UsageError(fmt::format("{}; see 'ungraind --help'", error.what()));
    }
    if (*has_limit && frames < 1)
        throw UsageError(fmt::format("--frames takes a number from 1 up, not {}", frames));

    if (probe) {
        if (std::puts(probe_json().c_str()) == EOF || std::fflush(stdout) != 0)
            throw SystemError("cannot write to standard output");
        return 0;
    }
    if (*has_config)
        launch.config_file = config;
    if (*has_limit)
        launch.frame_limit = frames;
    if (const std::string note = prepare_kernel_cache(); !note.empty())
        log::warning("{}", note);
    if (!compile)
        return run_daemon(launch);
    compile_kernels(launch.load());
    return 0;
}

} // namespace
} // namespace ungrain

int main(int argc, char** argv)
{
    ungrain::reserve_standard_streams();
#ifdef M_ARENA_MAX
    // Encoders and RTSP clients come and go on new threads. With an arena for each thread, glibc reuses
    // little of what they have freed, and the daemon grows to over twice its size.
    mallopt(M_ARENA_MAX, 1);
#endif
    ungrain::report_lack_of_memory("ungraind: error: ");
    try {
        return ungrain::run(argc, argv);
    } catch (const std::exception& error) {
        ungrain::log::error("{}", ungrain::message_of(error));
        return ungrain::exit_status_of(error);
    }
}
