#include <limits>
#include <memory>

#include <CLI/CLI.hpp>

#include "base/out_of_memory.h"
#include "isp/config/values.h"
#include "isp/opencl/kernel_cache.h"
#include "tools/common/program.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

constexpr const char* kConfigHelp =
    "A YAML file, or a preset: fast, default, quality, best, night or classic";
constexpr const char* kInputHelp =
    "A Y4M or MJPEG clip, a recording, raw frames, a folder of them, or - for a pipe";

/// Returns the command, and the options that it will run with, which it owns.
template <class Options>
std::pair<CLI::App&, Options&> add_command(CLI::App& app, const char* name, const char* summary,
                                           void (*run)(const Options&))
{
    const auto options = std::make_shared<Options>();
    return {*app.add_subcommand(name, summary)->callback([options, run] { run(*options); }), *options};
}

CLI::Option* add_positive(CLI::App& command, const char* flag, std::optional<double>& value, const char* help)
{
    return command.add_option(flag, value, help)->check([](const std::string& text) -> std::string {
        using Limits = std::numeric_limits<double>;
        return config::parse_number(text, Limits::min(), Limits::max())
                   ? ""
                   : "it must be a number above 0, not '" + text + "'";
    });
}

CLI::Option* add_file(CLI::App& command, const char* flag, std::string& path, const char* help)
{
    return command.add_option(flag, path, help)->type_name("FILE");
}

void add_json(CLI::App& command, bool& json)
{
    command.add_flag("--json", json, "Print JSON");
}

void add_overrides(CLI::App& command, std::vector<std::string>& overrides)
{
    // Without allow_extra_args(false), it would swallow a file name that follows.
    command.add_option("--set", overrides, "Change one setting, such as dct.luma=6; may be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void add_chain_options(CLI::App& command, ChainOptions& options)
{
    command.add_option("-c,--config", options.config, kConfigHelp)
        ->type_name("CONFIG")
        ->capture_default_str()
        ->each([&options](const std::string&) { options.config_given = true; });
    add_overrides(command, options.overrides);
    command
        .add_option("--schedule", options.schedule,
                    "The kernel schedule: cpu, gpu, mobile or a variant such as gpu:128x32:256")
        ->type_name("NAME");
    add_positive(command, "--gain", options.gain,
                 "The analogue gain at which to read curves and noise profiles")
        ->type_name("G");
}

void add_layout(CLI::App& command, InputOptions& options, const char* size_help = "The size of raw frames")
{
    const auto add = [&](const char* flag, std::string& value, const char* type, const char* help) {
        command.add_option(flag, value, help)->type_name(type);
    };
    add("--size", options.size, "WxH", size_help);
    add("--format", options.format, "NAME",
        "The format of raw frames, such as nv12, i420, yuyv, grey or rgb24; or mjpeg");
    add("--stride", options.stride, "BYTES", "The row stride of raw frames");
    add("--chroma-offset", options.chroma_offset, "BYTES", "The offset of chroma within a raw frame");
    add("--range", options.range, "limited|full", "Override the input's range");
    add("--matrix", options.matrix, "bt601|bt709", "Override the input's colour matrix");
}

void add_output(CLI::App& command, std::string& output)
{
    add_file(command, "-o,--output", output, "A .y4m, .nv12, .i420 or %04d.png name, or - for Y4M on a pipe")
        ->required();
}

CLI::Option* add_frames(CLI::App& command, int64_t& frames)
{
    return command.add_option("--frames", frames, "Stop after this many frames")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000'000).description(""));
}

void add_replay(CLI::App& app)
{
    auto [command, options] = add_command(app, "replay", "Run a clip through a chain", replay);
    add_file(command, "input", options.input.path, kInputHelp)->required();
    add_output(command, options.output);
    add_chain_options(command, options.chain);
    add_layout(command, options.input);
    command.add_option("--fps", options.fps, "The frame rate; by default the clip's own, or 30 if raw")
        ->type_name("RATE");
    add_frames(command, options.frames);
    command.add_flag("--side-by-side", options.side_by_side,
                     "Write the input on the left, the result on the right");
    command.footer("Examples:\n"
                   "  ungrain replay noisy.y4m -c quality -o denoised.y4m\n"
                   "  ungrain replay noisy.y4m --set dct.luma=6 --side-by-side -o - | ffplay -\n"
                   "  ungrain replay recording.jsonl -o as-it-was-live.y4m\n"
                   "  ungrain replay rpicam.yuv --size 780x360 --stride 832 --range full -o denoised.y4m\n"
                   "  ungrain replay dump.nv12 --size 1920x1080 --frames 3 -o frame%04d.png");
}

void add_tune(CLI::App& app)
{
    auto [command, options] =
        add_command(app, "tune", "Adjust a chain on a clip or a running daemon, in a browser", serve_tuning);
    add_file(command, "input", options.input.path, "A Y4M clip, a recording or raw frames");
    add_chain_options(command, options.chain);
    add_file(command, "-o,--output", options.output, "Save to this new file instead of the -c file");
    add_file(command, "--reference", options.reference, "The clip without noise, for PSNR and SSIM");
    add_positive(command, "--budget-ms", options.budget_ms,
                 "The time budget per frame; by default the clip's frame interval")
        ->type_name("MS");
    command
        .add_option("--port", options.port,
                    "Listen on this port of 127.0.0.1; by default a given file always gets the same port")
        ->type_name("PORT")
        ->check(CLI::Range(0, 65535).description(""));
    add_layout(command, options.input);
    auto* live =
        command.add_flag("--live", options.live, "View and adjust a running daemon instead of a clip");
    // Not by excludes(), which would fill the help with these.
    live->each([&tune = command](const std::string&) {
        for (const std::string name : {"input", "--set", "--schedule", "--gain", "--reference", "--size",
                                       "--format", "--stride", "--chroma-offset", "--range", "--matrix"})
            if (tune.count(name) > 0)
                throw UsageError("--live takes its frames and settings from the daemon, so leave out " +
                                 (name == "input" ? "the clip" : name));
    });
    // An unset shell variable must not select whichever daemon has the default socket.
    const auto not_empty = [](const std::string& value) { return value.empty() ? "it is empty" : ""; };
    command.add_option("--socket", options.socket, "The daemon's control socket")
        ->type_name("PATH")
        ->check(not_empty)
        ->needs(live);
    command.add_option("--instance", options.instance, "Tune the service ungrain@NAME")
        ->type_name("NAME")
        ->check(not_empty)
        ->needs(live);
    command.footer("Examples:\n"
                   "  ungrain tune night.jsonl -c my.yaml\n"
                   "  ungrain tune --live --instance door\n"
                   "  ungrain tune noisy.y4m --reference clean.y4m -c fast -o my.yaml --port 8080");
}

void add_autotune(CLI::App& app)
{
    auto [command, options] =
        add_command(app, "autotune", "Search for the parameters that suit a clip", autotune);
    add_file(command, "input", options.input.path, kInputHelp)->required();
    add_file(command, "-o,--output", options.output, "The configuration to write, which may be the -c file")
        ->required();
    add_chain_options(command, options.chain);
    add_file(command, "--reference", options.reference, "The same clip without noise, if there is one");
    add_positive(command, "--budget-ms", options.budget_ms, "The time budget per frame on this device")
        ->type_name("MS");
    command.add_option("--keep", options.kept, "Do not tune this stage or parameter; may be repeated")
        ->type_name("STAGE[.PARAMETER]")
        ->allow_extra_args(false);
    add_layout(command, options.input);
    add_json(command, options.json);
    command.footer("Examples:\n"
                   "  ungrain autotune noisy.y4m -c my.yaml -o tuned.yaml --budget-ms 25\n"
                   "  ungrain autotune noisy.y4m --reference clean.y4m --keep temporal.frames -o tuned.yaml");
}

void add_compare(CLI::App& app)
{
    auto [command, options] =
        add_command(app, "compare", "Measure the PSNR and SSIM between two clips", compare);
    add_file(command, "a", options.a, kInputHelp)->required();
    add_file(command, "b", options.b, "The second clip; the order does not matter")->required();
    add_layout(command, options.raw);
    add_frames(command, options.frames);
    add_json(command, options.json);
    command.footer("Examples:\n"
                   "  ungrain compare denoised.y4m clean.y4m\n"
                   "  ungrain replay noisy.y4m -o - | ungrain compare - clean.y4m --json");
}

void add_calibrate(CLI::App& app)
{
    auto [command, options] =
        add_command(app, "calibrate", "Make a noise profile from bursts of a still scene", calibrate);
    command.add_option("input", options.clips, kInputHelp)->type_name("FILE")->required();
    add_file(command, "-o,--output", options.output, "The profile to write, as YAML")->required();
    add_file(command, "--plot", options.plot, "The plot to write; by default the profile's name with .svg");
    command
        .add_option("--gain", options.gains, "The analogue gain, once for each clip without gain metadata")
        ->type_name("G")
        ->allow_extra_args(false);
    add_layout(command, options.raw);
    add_json(command, options.json);
    command.footer("Examples:\n"
                   "  ungrain calibrate gain1.jsonl gain4.jsonl gain16.jsonl -o camera.yaml\n"
                   "  ungrain calibrate low.y4m --gain 1 high.y4m --gain 8 -o camera.yaml");
}

void add_pattern(CLI::App& app)
{
    auto [command, options] =
        add_command(app, "pattern", "Write the synthetic test scene as a clip", pattern);
    add_output(command, options.output);
    command.add_option("--size", options.size, "The size of its frames")
        ->type_name("WxH")
        ->capture_default_str();
    add_frames(command, options.frames)->capture_default_str();
    command
        .add_option("--sigma", options.sigma,
                    "The noise sigma at mid-grey, in code values; 0 gives a clean clip")
        ->type_name("S")
        ->capture_default_str();
    command.footer("Examples:\n"
                   "  ungrain pattern -o noisy.y4m\n"
                   "  ungrain pattern --sigma 0 -o clean.y4m");
}

void add_check(CLI::App& app)
{
    auto [command, options] =
        add_command(app, "check", "Validate a configuration and print it with its defaults", check);
    auto* config = command.add_option("config,-c,--config", options.config, kConfigHelp)->type_name("CONFIG");
    add_overrides(command, options.overrides);
    auto* schema =
        command.add_flag("--schema", options.schema, "Print the JSON schema instead")->excludes(config);
    command.add_flag("--reference", options.reference, "Print the reference for all keys instead")
        ->excludes(config)
        ->excludes(schema);
    command.footer("Examples:\n"
                   "  ungrain check my.yaml\n"
                   "  ungrain check quality --set edge.gain=0 > my.yaml");
}

void add_probe(CLI::App& app)
{
    auto [command, options] = add_command(app, "probe", "List cameras, OpenCL devices and displays", probe);
    add_json(command, options.json);
    command.footer("Example:\n  ungrain probe --json");
}

void add_bench(CLI::App& app)
{
    auto [command, options] = add_command(app, "bench", "Time a chain and each of its stages", bench);
    add_chain_options(command, options.chain);
    add_file(command, "--input", options.input.path,
             "Use the first frames of this clip instead of the pattern");
    add_layout(command, options.input, "The size of the pattern (1920x1080), or of raw frames");
    command.add_option("--frames", options.frames, "Frames in each round; by default 0.3 seconds' worth")
        ->type_name("N")
        ->check(CLI::Range(1, 100'000).description(""));
    command.add_flag("--tune", options.tune, "Find the fastest schedule for this device, and save it");
    add_json(command, options.json);
    command.footer("Examples:\n"
                   "  ungrain bench -c fast --size 1280x720\n"
                   "  ungrain bench -c my.yaml --input noisy.y4m --json\n"
                   "  ungrain bench -c my.yaml --size 1280x720 --tune");
}

void run(int argc, char** argv)
{
    CLI::App app("Tunes and measures ungrain's denoising chains.", "ungrain");
    add_replay(app);
    add_tune(app);
    add_autotune(app);
    add_compare(app);
    add_calibrate(app);
    add_pattern(app);
    add_check(app);
    add_probe(app);
    add_bench(app);
    app.footer("Example:\n"
               "  ungrain pattern -o noisy.y4m && ungrain replay noisy.y4m -c default -o denoised.y4m");
    report_lack_of_memory("ungrain: ");
    for (const char* name : {"replay", "tune", "autotune", "compare", "calibrate", "probe", "bench"})
        app.get_subcommand(name)->preparse_callback([](size_t) {
            if (const std::string note = prepare_kernel_cache(); !note.empty())
                warn(note);
        });
    run_command(app, argc, argv);
}

} // namespace

} // namespace ungrain::tool

int main(int argc, char** argv)
{
    return ungrain::tool::run_program("ungrain", [&] { ungrain::tool::run(argc, argv); });
}
