#include <algorithm>
#include <array>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

namespace fs = std::filesystem;

/// Each may use only those before it. The last two are side by side.
const std::vector<std::string> kLayers{"base", "kernels", "isp", "media", "settings", "daemon", "tools"};

/// Fails for each include that starts with one of `banned`, in the files under `folder`.
void expect_no_includes(const std::string& folder, const std::vector<std::string>& banned,
                        const std::vector<std::string>& extensions = {".h", ".cpp", ".cl"},
                        const fs::path& exempt = {})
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

TEST(Layers, EachUsesOnlyThoseBeforeIt)
{
    for (auto layer = kLayers.begin(); layer != kLayers.end(); ++layer) {
        std::vector<std::string> banned{"../", "tests/", "gstreamer/"};
        for (auto later = layer + 1; later != kLayers.end(); ++later)
            banned.push_back(*later + "/");
        if (*layer != "daemon")
            banned.insert(banned.end(), {"daemon/", "libcamera/", "libdrm/", "drm", "xf86drm", "systemd/"});
        expect_no_includes(*layer, banned);
    }
}

TEST(Layers, TheLibraryKnowsNoThreadLogSocketFileFormatOrExitStatus)
{
    expect_no_includes("isp", {"thread>", "future>", "pthread.h", "iostream>", "syslog.h", "sys/socket.h",
                               "png.h", "nlohmann/", "base/exit_status.h", "base/out_of_memory.h"});
}

TEST(Layers, TheElementUsesOnlyTheCInterface)
{
    std::vector<std::string> banned{"../", "tests/"};
    for (const std::string& layer : kLayers)
        banned.push_back(layer + "/");
    expect_no_includes("gstreamer", banned);
}

TEST(Layers, HeadersStayQuickToCompile)
{
    for (const char* folder : {"base", "isp", "media", "settings", "tools", "daemon"})
        expect_no_includes(folder,
                           {"CL/", "CLI/", "nlohmann/json.hpp", "yaml-cpp/", "regex>", "isp/opencl/cl.h"},
                           {".h"}, "isp/opencl/cl.h");
}

} // namespace
} // namespace ungrain::test
