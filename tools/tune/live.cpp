#include "tools/tune/live.h"

#include <sys/socket.h>

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "isp/config/presets.h"
#include "isp/config/stages.h"
#include "media/clip/options.h"
#include "media/recording/side_file.h"
#include "settings/config.h"

namespace ungrain::tune {

namespace {

using ctl::Connection;

/// After this long without a byte, the page is told.
constexpr std::chrono::seconds kSilence{5};

std::string text_or_empty(const ctl::Json& text)
{
    return text.is_null() ? "" : text.get<std::string>();
}

ClipFormat read_format(const ctl::Json& json)
{
    ClipFormat format;
    format.layout.size = {json.at("width"), json.at("height")};
    format.color.matrix = parse_matrix(text_or_empty(json.at("matrix"))).value_or(format.color.matrix);
    format.color.range = parse_range(text_or_empty(json.at("range"))).value_or(format.color.range);
    if (const ctl::Json& fps = json.at("nominal_fps"); fps.is_number())
        format.rate = frame_rate(std::max(fps.get<double>(), kMinFps));
    return format;
}

PlaneNoise read_plane_noise(const ctl::Json& json)
{
    PlaneNoise noise;
    json.at("sigma").get_to(noise.sigma);
    json.at("bands").get_to(noise.bands);
    return noise;
}

/// A path that the daemon names means the same file here only if the daemon itself is at the other end. With
/// a forwarded socket, that is ssh.
std::string local_file(const Connection& connection, const std::string& name)
{
    namespace fs = std::filesystem;
    ucred peer{};
    socklen_t size = sizeof peer;
    if (name.empty() || config::find_preset(name) ||
        ::getsockopt(connection.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return {};
    const fs::path process = fmt::format("/proc/{}", peer.pid);
    std::error_code ignored;
    const fs::path path = fs::read_symlink(process / "cwd", ignored) / name;
    const bool is_daemon = read_whole_file(process / "comm", 64).text == "ungraind\n";
    return is_daemon && path.is_absolute() && fs::is_regular_file(path, ignored) ? path.lexically_normal()
                                                                                 : "";
}

/// What `set` needs to turn one chain into another. It names single values where it can, for the daemon's
/// log.
std::vector<std::string> settings_between(const std::vector<StageConfig>& from,
                                          const std::vector<StageConfig>& to)
{
    std::vector<std::string> settings;
    if (!std::ranges::equal(from, to, [](auto& a, auto& b) { return a.type == b.type && a.id == b.id; })) {
        for (const StageConfig& stage : to)
            settings.push_back(fmt::format("{{{}: {{{}}}}}", stage.type->name,
                                           fmt::join(config::print_pairs(stage, false), ", ")));
        return {fmt::format("chain=[{}]", fmt::join(settings, ", "))};
    }
    for (size_t i = 0; i < to.size(); ++i) {
        if (from[i].enabled != to[i].enabled)
            settings.push_back(fmt::format("{}.enabled={}", to[i].id, to[i].enabled));
        for (const ParamSpec& spec : to[i].params.table())
            if (const ParamValue& value = to[i].params.get(spec.name); value != from[i].params.get(spec.name))
                settings.push_back(fmt::format("{}.{}={}", to[i].id, spec.name, config::print_param(value)));
    }
    return settings;
}

} // namespace

std::string DaemonStatus::section(std::string_view key) const
{
    const size_t before = config.find(fmt::format("\n{}:", key));
    if (before == std::string::npos)
        throw Error(fmt::format("the daemon's configuration has no '{}'", key));
    size_t end = before;
    do
        end = config.find('\n', end + 1);
    while (end != std::string::npos && config[end + 1] == ' ');
    return config.substr(before + 1, end - before);
}

Live::Live(ctl::Target target) : target_(std::move(target))
{
    Connection connection(target_);
    const DaemonStatus status = ask_status(connection);
    file_ = local_file(connection, status.config_file);
    old_ = status.stages;
}

DaemonStatus Live::last_status() const
{
    const std::lock_guard lock(mutex_);
    return status_;
}

DaemonStatus Live::ask_status(Connection& connection)
try {
    const ctl::Json json = connection.request({{"request", "status"}}).at("status");
    const ctl::Json& format = json.at("source").at("format");
    const ctl::Json& dropped = json.at("dropped_frames");
    DaemonStatus status{.trouble = text_or_empty(json.at("detail")),
                        .source = json.at("source").at("name"),
                        .format = format.is_null() ? last_status().format : read_format(format),
                        .device = json.at("device").at("name"),
                        .fps = json.at("fps"),
                        .frame_ms = json.at("frame_time_ms"),
                        .dropped =
                            dropped.at("missed").get<uint64_t>() + dropped.at("superseded").get<uint64_t>(),
                        .config_file = text_or_empty(json.at("config_file")),
                        .config = json.at("config")};
    if (const std::string state = json.at("state"); state != "running" && status.trouble.empty())
        status.trouble = "the daemon is " + state;
    for (const ctl::Json& stage : json.at("stages"))
        status.times.push_back({stage.at("id"), stage.at("time_ms")});
    status.stages = parse_config(status.section("chain"), "the daemon's chain").chain.stages;
    const std::lock_guard lock(mutex_);
    return status_ = status;
} catch (const ctl::Json::exception& error) {
    throw Error(fmt::format("cannot understand the daemon's status: {}", error.what()));
}

Live::View Live::watch(bool with_picture)
{
    std::unique_lock turn(watching_, std::defer_lock);
    if (with_picture)
        turn.lock();
    View view{last_status()};
    view.status.answers = false;
    try {
        Connection connection(target_, kSilence);
        view.status = ask_status(connection);
        if (with_picture && view.status.trouble.empty() && !cancelled_)
            fetch_pair(connection, view);
    } catch (const ctl::Timeout&) {
        view.status.trouble = fmt::format(
            "{} for {} s", view.status.answers ? "no frame has come" : "the daemon has not answered",
            kSilence.count());
    } catch (const std::exception& error) {
        view.status.trouble = error.what();
    }
    return view;
}

void Live::fetch_pair(Connection& connection, View& view) const
{
    try {
        connection.request({{"request", "snapshot"}, {"of", "pair"}});
    } catch (const UsageError&) {
        throw Error("the daemon is of an older release, which sends no pairs of frames; restart it");
    }
    Picture picture;
    Layout layout;
    while (const auto text = connection.read_line()) {
        const recording::Line line = recording::parse_line(*text);
        if (const auto* header = std::get_if<recording::Header>(&line)) {
            layout = header->format.layout;
            picture.size = layout.size;
        } else if (const auto* info = std::get_if<FrameInfo>(&line)) {
            picture.info = *info;
            (picture.input.empty() ? picture.input : picture.output) = read_planes(connection, layout);
        } else if (const auto* end = std::get_if<recording::End>(&line)) {
            if (picture.output.empty())
                throw Error(end->reason);
            view.picture = std::move(picture);
            return;
        } else if (const ctl::Json json = ctl::Json::parse(*text); json.at("type") == "noise") {
            picture.noise = {read_plane_noise(json.at("luma")), read_plane_noise(json.at("chroma"))};
            view.has_noise = true;
        }
    }
    throw Error("the daemon has closed the connection");
}

/// Reads a frame of NV12, and returns it as packed I420.
std::vector<uint8_t> Live::read_planes(Connection& connection, const Layout& layout) const
{
    constexpr size_t kPart = 64 << 10;
    if (layout != Layout::packed(PixelFormat::Nv12, layout.size))
        throw Error("the daemon's frames are not packed NV12");
    std::vector<uint8_t> bytes(layout.bytes());
    for (size_t at = 0; at < bytes.size(); at += kPart)
        if (cancelled_ || !connection.read(std::span(bytes).subspan(at, std::min(kPart, bytes.size() - at))))
            throw Error("the frame was cut off");
    const std::span chroma = std::span(bytes).subspan(layout.chroma_offset);
    const std::vector<uint8_t> interleaved(chroma.begin(), chroma.end());
    const size_t samples = chroma.size() / 2;
    for (size_t i = 0; i < samples; ++i) {
        chroma[i] = interleaved[2 * i];
        chroma[samples + i] = interleaved[2 * i + 1];
    }
    return bytes;
}

void Live::steer(const std::vector<StageConfig>& stages)
{
    const std::lock_guard turn(steering_);
    Connection connection(target_, Connection::kPatient);
    const std::vector<std::string> settings = settings_between(ask_status(connection).stages, stages);
    if (settings.empty())
        return;
    steered_ = true; // The change holds even if its answer is lost.
    connection.request({{"request", "set"}, {"settings", settings}});
}

std::vector<StageConfig> Live::old_stages() const
{
    const std::lock_guard lock(mutex_);
    return old_;
}

void Live::set_old_stages(std::vector<StageConfig> stages)
{
    const std::lock_guard lock(mutex_);
    old_ = std::move(stages);
    steered_ = false;
}

std::vector<std::string> Live::way_back()
{
    return steered_ ? settings_between(watch(false).status.stages, old_stages()) : std::vector<std::string>();
}

} // namespace ungrain::tune
