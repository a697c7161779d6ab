#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

namespace fs = std::filesystem;

/// Fails for each include that starts with one of `banned`, in the files under `folder` with these
/// extensions.
void expect_no_includes(const std::string& folder, const std::vector<std::string>& extensions,
                        const std::vector<std::string>& banned, const fs::path& exempt = {})
{
    int includes = 0;
    for (const auto& entry : fs::recursive_directory_iterator(fs::path(UNGRAIN_SOURCE_DIR) / folder)) {
        const fs::path file = entry.path().lexically_relative(UNGRAIN_SOURCE_DIR);
        if (std::ranges::count(extensions, file.extension().string()) == 0 || file == exempt)
            continue;
        std::ifstream stream(entry.path());
        for (std::string line; std::getline(stream, line);) {
            if (!line.starts_with("#include"))
                continue;
            ++includes;
            const std::string name = line.substr(line.find_first_of("<\"") + 1);
            for (const std::string& start : banned)
                EXPECT_FALSE(name.starts_with(start)) << file.string() << " must not " << line;
        }
    }
    EXPECT_GT(includes, 0) << "found nothing to check in " << folder;
}

TEST(Layers, TheLibraryKnowsNoProgramHardwareOrThread)
{
    expect_no_includes("isp", {".h", ".cpp"},
                       {"../", "daemon/", "tools/", "tests/", "libcamera/", "libdrm/", "drm", "xf86drm",
                        "systemd/", "thread>", "future>", "pthread.h", "iostream>", "syslog.h", "png.h"});
}

TEST(Layers, TheToolsAndTheDaemonShareOnlyTheLibrary)
{
    expect_no_includes("tools", {".h", ".cpp"},
                       {"../", "daemon/", "tests/", "libcamera/", "libdrm/", "drm", "xf86drm", "systemd/"});
    expect_no_includes("daemon", {".h", ".cpp"}, {"../", "tools/", "tests/", "png.h"});
}

TEST(Layers, HeadersStayQuickToCompile)
{
    for (const char* folder : {"isp", "tools", "daemon"})
        expect_no_includes(folder, {".h"},
                           {"CL/", "CLI/", "nlohmann/json.hpp", "yaml-cpp/", "regex>", "isp/opencl/cl.h"},
                           "isp/opencl/cl.h");
}

} // namespace
} // namespace ungrain::test
