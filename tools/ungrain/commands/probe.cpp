#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/system_error.h"
#include "base/unique_fd.h"
#include "isp/opencl/buffer.h"
#include "isp/opencl/device.h"
#include "isp/opencl/route.h"
#include "tools/common/print.h"
#include "tools/ungrain/commands.h"

namespace ungrain::tool {

namespace {

constexpr const char* kDaemon = "ungraind";

/// The one beside this program, which is of the same build, or else a name to look up on PATH.
std::string daemon_path()
{
    std::error_code error;
    const auto beside = std::filesystem::read_symlink("/proc/self/exe", error).replace_filename(kDaemon);
    return !error && ::access(beside.c_str(), X_OK) == 0 ? beside.string() : kDaemon;
}

/// What `program --probe` prints.
std::string run_probe(std::string program)
{
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) < 0)
        throw SystemError("cannot make a pipe");
    const UniqueFd from(ends[0]);
    UniqueFd to(ends[1]);

    std::string option = "--probe";
    char* arguments[] = {program.data(), option.data(), nullptr};
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, to.get(), STDOUT_FILENO);
    pid_t child = 0;
    const int error = ::posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments, environ);
    ::posix_spawn_file_actions_destroy(&actions);
    to.reset();
    if (error == ENOENT)
        throw Error(fmt::format("{} finds them, and it is neither beside this program nor on PATH. "
                                "Install the package ungrain; ungrain-tools has only this tool",
                                kDaemon));
    if (error != 0)
        throw SystemError(fmt::format("cannot run {}", program), error);

    std::string text;
    char block[4096];
    for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(::read(from.get(), block, sizeof block))) > 0;)
        text.append(block, count);
    int status = 0;
    TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
    if (status != 0)
        throw Error(fmt::format("'{} --probe' failed; run that by itself to see why", program));
    return text;
}

/// Adds the cameras, V4L2 nodes and displays, or an "error" that says why they are unknown.
void ask_daemon(Json& report)
{
    try {
        const Json answer = Json::parse(run_probe(daemon_path()));
        report.update({{"cameras", answer.at("cameras")},
                       {"displays", answer.at("displays")},
                       {"v4l2_nodes", answer.value("v4l2_nodes", Json::array())}});
    } catch (const Error& error) {
        report["error"] = error.what();
    } catch (const Json::exception&) {
        report["error"] = fmt::format("'{} --probe' did not print what this version expects; "
                                      "install the same version of both programs",
                                      kDaemon);
    }
}

Json list_devices()
{
    Json devices = Json::array();
    for (const DeviceInfo& info : Device::list()) {
        const Route best = info.routes.front();
        const Route to_display = info.suits_scanout ? best : Route::Copy;
        Json routes = Json::array();
        for (const Route route : info.routes)
            routes.push_back(route_name(route));
        devices.push_back({{"name", info.name},
                           {"type", info.is_gpu   ? "gpu"
                                    : info.is_cpu ? "cpu"
                                                  : "other"},
                           {"platform", info.platform},
                           {"driver", info.driver},
                           {"compute_units", info.compute_units},
                           {"route", route_name(best)},
                           {"routes", routes},
                           {"copies",
                            {{"camera_to_device", copies_on(info, best, false)},
                             {"device_to_sink", copies_on(info, to_display, true)}}}});
    }
    return devices;
}

std::string plain(const Json& value)
{
    return value.is_string() ? value.get<std::string>() : value.dump();
}

/// The heading and the items, on as many lines as they need.
std::string wrap(std::string_view heading, const Json& items)
{
    constexpr size_t kWidth = 100;
    std::string text;
    std::string line = fmt::format("    {}:", heading);
    for (const Json& item : items) {
        const std::string word = plain(item);
        if (line.size() + word.size() >= kWidth)
            text += std::exchange(line, "     ") + '\n';
        line.append(" ").append(word);
    }
    return text + line + '\n';
}

std::string describe_devices(const Json& devices)
{
    if (devices.empty())
        return "  none. Install the GPU's OpenCL driver, or pocl-opencl-icd for the CPU. A GPU also\n"
               "  needs you in the group 'render' and, with Mesa, its driver named in RUSTICL_ENABLE.\n";
    std::string text;
    for (const Json& device : devices) {
        const auto get = [&](const char* key) { return plain(device.at(key)); };
        const Json& copies = device.at("copies");
        text += fmt::format("  {}\n    {}, {} compute units; {}, driver {}\n"
                            "    copies: {} from the camera, {} to a sink (route: {})\n",
                            get("name"), get("type"), get("compute_units"), get("platform"), get("driver"),
                            plain(copies.at("camera_to_device")), plain(copies.at("device_to_sink")),
                            get("route"));
        text += wrap("routes", device.at("routes"));
    }
    return text;
}

std::string describe_formats(const Json& camera)
{
    std::string text;
    for (const Json& format : camera.at("formats"))
        text += wrap(plain(format.at("format")), format.at("sizes"));
    return text;
}

std::string describe_cameras(const Json& cameras)
{
    std::string text;
    int number = 0;
    for (const Json& camera : cameras) {
        text += fmt::format("  {}: {} ({})\n", ++number, plain(camera.at("model")), plain(camera.at("id")));
        text += describe_formats(camera);
        if (const Json modes = camera.value("modes", Json::array()); !modes.empty())
            text += wrap("sensor modes", modes);
    }
    return text.empty() ? "  none. If one is connected, check that you are in the group 'video'.\n" : text;
}

std::string describe_nodes(const Json& nodes)
{
    std::string text;
    for (const Json& node : nodes) {
        text += fmt::format("  {}: {} ({})\n", plain(node.at("device")), plain(node.at("name")),
                            plain(node.at("driver")));
        text += describe_formats(node);
    }
    return text.empty() ? text : "V4L2 capture nodes\n" + text;
}

std::string describe_displays(const Json& displays)
{
    std::string text;
    for (const Json& display : displays) {
        text += fmt::format("  {} on {} ({}): ", plain(display.at("connector")), plain(display.at("card")),
                            plain(display.at("driver")));
        if (display.at("connected") != true) {
            text += "not connected\n";
            continue;
        }
        text +=
            display.at("nv12") == true ? "shows NV12 as it is\n" : "needs a pass that converts to XRGB8888\n";
        text += wrap("modes", display.at("modes"));
    }
    return text.empty() ? "  none\n" : text;
}

} // namespace

void probe(const ProbeOptions& options)
{
    Json report = {
        {"devices", list_devices()}, {"cameras", nullptr}, {"displays", nullptr}, {"v4l2_nodes", nullptr}};
    ask_daemon(report);
    if (options.json) {
        print(json_text(report));
        return;
    }
    print("OpenCL devices\n" + describe_devices(report["devices"]));
    if (report.contains("error"))
        print(fmt::format("Cameras and displays\n  unknown: {}\n", plain(report["error"])));
    else
        print(fmt::format("Cameras\n{}{}Displays\n{}", describe_cameras(report["cameras"]),
                          describe_nodes(report["v4l2_nodes"]), describe_displays(report["displays"])));
}

} // namespace ungrain::tool
