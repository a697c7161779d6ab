#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tools/common/connection.h"
#include "tools/common/print.h"
#include "tools/common/program.h"
#include "tools/ungrainctl/commands.h"

namespace ungrain::ctl {
namespace {

using tool::print;

Json fetch_status(const Target& target)
{
    return Connection(target).request({{"request", "status"}}).at("status");
}

void change(const Target& target, const Json& request)
{
    Connection(target, Connection::kPatient).request(request);
}

/// The program and every command take these.
void add_target(CLI::App& app, Target& target)
{
    // An unset shell variable must not select whichever daemon has the default socket.
    const auto not_empty = [](const std::string& value) { return value.empty() ? "it is empty" : ""; };
    app.add_option("--socket", target.socket, "The daemon's control socket")
        ->type_name("PATH")
        ->check(not_empty);
    app.add_option("--instance", target.instance, "Talk to the service ungrain@NAME")
        ->type_name("NAME")
        ->check(not_empty);
    app.add_option("--timeout", target.timeout_s, "Give up when the daemon is silent for this long")
        ->type_name("SECONDS")
        ->check(CLI::Range(1, 1'000'000).description(""));
}

void add_status(CLI::App& app, const Target& target)
{
    CLI::App& command = *app.add_subcommand("status", "Show what the daemon is doing");
    auto* json = command.add_flag("--json")->description("Print JSON");
    auto* prometheus = command.add_flag("--prometheus")
                           ->description("Print metrics in Prometheus' text format")
                           ->excludes(json);
    command.footer("Examples:\n"
                   "  ungrainctl status\n"
                   "  ungrainctl status --json | jq .fps\n"
                   "  ungrainctl status --prometheus > ungrain.tmp; mv ungrain.tmp ungrain.prom");
    command.callback([&target, json, prometheus] {
        const Json status = fetch_status(target);
        if (*json)
            print(status.dump(2) + '\n');
        else
            print(*prometheus ? status_for_prometheus(status, target.instance) : status_for_people(status));
    });
}

void add_set(CLI::App& app, const Target& target)
{
    CLI::App& command =
        *app.add_subcommand("set", "Change settings atomically, starting with the next frame");
    auto* settings = command.add_option("settings", "The same syntax as ungraind --set")
                         ->type_name("KEY=VALUE")
                         ->expected(1, -1)
                         ->allow_extra_args()
                         ->required();
    command.footer("Examples:\n"
                   "  ungrainctl set dct.luma=6 'dct.chroma=2 sigma'\n"
                   "  ungrainctl set source.controls.ExposureTime=20000");
    command.callback([&target, settings] {
        change(target, {{"request", "set"}, {"settings", settings->results()}});
    });
}

void add_reload(CLI::App& app, const Target& target)
{
    CLI::App& command = *app.add_subcommand("reload", "Read the configuration file again");
    command.footer("Example:\n  ungrainctl reload --instance door");
    command.callback([&target] { change(target, {{"request", "reload"}}); });
}

void add_preview(CLI::App& app, const Target& target)
{
    CLI::App& command = *app.add_subcommand("preview", "Show the input in place of the result, or beside it");
    auto* mode =
        command.add_option("mode", "bypass (the input), split (before and after) or off (the result)")
            ->type_name("MODE")
            ->required();
    command.footer("Example:\n  ungrainctl preview split");
    command.callback([&target, mode] {
        change(target, {{"request", "preview"}, {"mode", mode->results().at(0)}});
    });
}

void add_config(CLI::App& app, const Target& target)
{
    CLI::App& command =
        *app.add_subcommand("config", "Print the active configuration, including live changes");
    command.footer("Example:\n  ungrainctl config > tuned.yaml");
    command.callback([&target] { print(fetch_status(target).at("config").get<std::string>()); });
}

void add_record(CLI::App& app, const Target& target, RecordOptions& options)
{
    CLI::App& command = *app.add_subcommand("record", "Record the input, for 'ungrain replay'");
    command
        .add_option("name", options.name, "Writes NAME.nv12 and NAME.jsonl, adding a number if they exist")
        ->type_name("NAME")
        ->required();
    command.add_option("--frames", options.frames, "Stop after this many frames")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000'000).description(""));
    command.add_option("--duration", options.duration, "Stop after this long, such as 10 or 5min")
        ->type_name("TIME");
    command.add_option("--segment-time", options.segment_time, "Begin new files this often")
        ->type_name("TIME");
    command.add_option("--segment-size", options.segment_size, "Begin new files at this size, such as 500M")
        ->type_name("SIZE");
    command
        .add_option("--max-size", options.max_size,
                    "Stay within this size by deleting the oldest files of this NAME, even from earlier runs")
        ->type_name("SIZE");
    command.footer("Without --frames or --duration it runs until Ctrl-C.\n\n"
                   "Examples:\n"
                   "  ungrainctl record night --duration 10 && ungrain replay night.jsonl -o night.y4m\n"
                   "  ungrainctl record door --segment-time 1min --max-size 50G");
    command.callback([&target, &options] { print(record(target, options)); });
}

void add_snapshot(CLI::App& app, const Target& target, SnapshotOptions& options)
{
    CLI::App& command = *app.add_subcommand("snapshot", "Save the next frame as a picture");
    command
        .add_option("file", options.path,
                    "A .png name, which gets a number if it is taken, or - for standard output")
        ->type_name("FILE")
        ->required();
    command.add_flag("--input", options.input, "Take the frame before the chain, not after it");
    command.footer("Examples:\n"
                   "  ungrainctl snapshot after.png && ungrainctl snapshot --input before.png\n"
                   "  ssh board ungrainctl snapshot - > now.png");
    command.callback([&target, &options] { print(snapshot(target, options)); });
}

void run(int argc, char** argv)
{
    CLI::App app("Monitors and controls a running ungraind.", "ungrainctl");
    Target target;
    RecordOptions record_options;
    SnapshotOptions snapshot_options;
    add_status(app, target);
    add_set(app, target);
    add_reload(app, target);
    add_preview(app, target);
    add_config(app, target);
    add_record(app, target, record_options);
    add_snapshot(app, target, snapshot_options);
    add_target(app, target);
    for (CLI::App* command : app.get_subcommands({}))
        add_target(*command, target);
    app.footer("Examples:\n"
               "  ungrainctl status\n"
               "  ungrainctl --instance door set dct.luma=6");
    try {
        tool::run_command(app, argc, argv);
    } catch (const Json::exception& error) {
        throw Error(std::string("cannot understand the daemon's answer; if it is of another version, restart "
                                "it: ") +
                    error.what());
    }
}

} // namespace
} // namespace ungrain::ctl

int main(int argc, char** argv)
{
    return ungrain::tool::run_program("ungrainctl", [&] { ungrain::ctl::run(argc, argv); });
}
