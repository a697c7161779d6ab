#include "tools/tune/api.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "isp/config/noise.h"
#include "isp/config/presets.h"
#include "isp/config/stages.h"
#include "isp/config/top_level.h"
#include "isp/config/yaml.h"
#include "settings/config.h"

namespace ungrain::tune {

namespace {

using Json = nlohmann::json;

/// A file's name need not be UTF-8.
std::string dump(const Json& json)
{
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Reply reply(const Json& json, int status = 200)
{
    return {status, "application/json", dump(json)};
}

Reply failure(int status, std::string_view message)
{
    return reply({{"error", message}}, status);
}

template <class T>
Json or_null(const std::optional<T>& value)
{
    return value ? Json(*value) : Json();
}

/// Values travel as their YAML, so that the page loses nothing that it has no control for.
Json describe(const std::vector<StageConfig>& stages)
{
    Json list = Json::array();
    for (const StageConfig& stage : stages) {
        Json params = Json::object();
        for (const ParamSpec& spec : stage.params.table())
            params[std::string(spec.name)] = config::print_param(stage.params.get(spec.name));
        list.push_back(
            {{"type", stage.type->name}, {"id", stage.id}, {"enabled", stage.enabled}, {"params", params}});
    }
    return list;
}

/// Only stages are taken from a request, and none of their values is a path.
std::vector<StageConfig> read_stages(const Json& request, const char* key = "stages")
{
    using config::Node;
    Node chain{.kind = Node::Kind::List};
    for (const Json& item : request.at(key).get_ref<const Json::array_t&>()) {
        const std::string id = item.at("id");
        Node stage{.kind = Node::Kind::Map, .where = id, .key = item.at("type"), .key_where = id};
        for (const auto& [name, value] : item.at("params").get_ref<const Json::object_t&>())
            stage.child(name, id).assign(config::parse_argument(value.get<std::string>(), id));
        stage.child("id", id).assign({.kind = Node::Kind::Scalar, .where = id, .text = id});
        if (!item.value("enabled", true))
            stage.child("enabled", id).assign({.kind = Node::Kind::Scalar, .where = id, .text = "false"});
        chain.children.push_back(std::move(stage));
    }
    return config::read_stages(chain, config::top_keys());
}

Json describe(const ParamSpec& spec)
{
    return {{"name", spec.name},
            {"whole", spec.type == ParamType::Integer},
            {"flag", spec.type == ParamType::Flag},
            {"sigma", spec.takes_sigma()},
            {"rectangle", spec.type == ParamType::Rectangle},
            {"size", spec.type == ParamType::Size},
            {"min", spec.min},
            {"max", spec.max},
            {"initial", config::print_param(spec.initial)},
            {"unit", spec.unit},
            {"help", spec.help},
            {"choices", spec.choices},
            {"list_length", spec.length}};
}

Json describe_types()
{
    Json types = Json::array();
    for (const StageType* type : stage_types()) {
        Json table = Json::array();
        for (const ParamSpec& spec : type->table)
            table.push_back(describe(spec));
        types.push_back({{"name", type->name},
                         {"summary", type->summary},
                         {"moves", type->traits.moves},
                         {"table", table}});
    }
    return types;
}

Json describe_presets()
{
    Json presets = Json::array();
    for (const std::string_view name : config::preset_names())
        presets.push_back(
            {{"name", name}, {"stages", describe(load_config(std::string(name)).chain.stages)}});
    return presets;
}

/// All of a session that a daemon may change.
Json describe_source(const Session& session)
{
    const ClipFormat& format = session.format;
    const double fps = format.rate.value_or(kRawRate).value();
    return {{"clip", session.clip},
            {"width", format.layout.size.width},
            {"height", format.layout.size.height},
            {"fps", fps},
            {"kr", format.color.kr()},
            {"kb", format.color.kb()},
            {"matrix", format.color.matrix == Matrix::Bt601 ? "BT.601" : "BT.709"},
            {"full_range", format.color.range == Range::Full},
            {"device", session.device},
            {"budget_ms", session.budget_ms.value_or(1000 / fps)}};
}

Json describe(const Session& session)
{
    Json json = describe_source(session);
    json.update({{"subject", session.subject},
                 {"reference", session.reference},
                 {"frames", session.frames},
                 {"types", describe_types()},
                 {"presets", describe_presets()}});
    return json;
}

Session with_source(Session session, const DaemonStatus& daemon)
{
    session.clip = daemon.source;
    session.format = daemon.format;
    session.device = daemon.device;
    return session;
}

Json describe(const PlaneNoise& noise)
{
    return {{"sigma", noise.sigma}, {"bands", noise.bands}};
}

/// Y, U, V and all. An infinite PSNR becomes null.
Json describe(const Scores& scores)
{
    Json list = Json::array();
    for (const Score& score : {scores.planes[0], scores.planes[1], scores.planes[2], scores.all})
        list.push_back({{"psnr_db", score.psnr()}, {"ssim", or_null(score.ssim)}});
    return list;
}

Json describe(const std::vector<StageTime>& times)
{
    Json list = Json::array();
    for (const StageTime& time : times)
        list.push_back({{"id", time.id}, {"time_ms", time.ms}});
    return list;
}

Json describe(const Picture& picture)
{
    Json json{{"frame", picture.frame},
              {"first", picture.first},
              {"width", picture.size.width},
              {"height", picture.size.height},
              {"gain", or_null(picture.info.gain)},
              {"noise", {{"luma", describe(picture.noise.luma)}, {"chroma", describe(picture.noise.chroma)}}},
              {"times", describe(picture.times)}};
    if (picture.input_scores && picture.output_scores)
        json["scores"] = {{"input", describe(*picture.input_scores)},
                          {"output", describe(*picture.output_scores)}};
    return json;
}

/// A line of JSON, then the output's planes if there is a picture, then the input's if they are wanted.
Reply picture_reply(const Json& json, const Picture* picture, bool with_input)
{
    Reply result{200, "application/octet-stream", dump(json) + "\n"};
    const auto append = [&](const std::vector<uint8_t>& planes) {
        result.body.append(reinterpret_cast<const char*>(planes.data()), planes.size());
    };
    if (picture)
        append(picture->output);
    if (picture && with_input)
        append(picture->input);
    return result;
}

Reply render(const Session& session, Renderer& renderer, const NoiseConfig& noise, const Json& request)
{
    const Json& frame = request.at("frame");
    if (!frame.is_number_unsigned() || frame.get<uint64_t>() >= static_cast<uint64_t>(session.frames))
        throw UsageError(fmt::format("the frame must be an integer from 0 to {}", session.frames - 1));
    const bool with_input = request.value("input", false);
    const auto [picture, stale, done] =
        renderer.render({read_stages(request), noise}, frame, request.value("exact", false));
    return picture_reply(picture ? describe(*picture) : Json{{"stale", stale}, {"done", done}}, picture.get(),
                         with_input);
}

/// The daemon's `noise:`, if that is a number.
std::optional<double> stated_sigma(const DaemonStatus& daemon)
{
    constexpr size_t kKey = std::string_view("noise: ").size();
    const std::string line = daemon.section("noise");
    return config::parse_number(line.substr(kKey, line.size() - kKey - 1));
}

Reply watch(const Session& session, Live& live, const Json& request)
{
    const auto [daemon, picture, has_noise] = live.watch(request.value("picture", true));
    Json json = Json::object();
    if (picture) {
        json = describe(*picture);
        json.erase("first");
        json["frame"] = picture->info.sequence;
        if (!has_noise)
            json["noise"] = nullptr;
    }
    json.update({{"answers", daemon.answers},
                 {"trouble", daemon.trouble},
                 {"source", describe_source(with_source(session, daemon))},
                 {"fps", daemon.fps},
                 {"frame_time_ms", daemon.frame_ms},
                 {"dropped_frames", daemon.dropped},
                 {"times", describe(daemon.times)},
                 {"sigma", or_null(stated_sigma(daemon))},
                 {"stages", describe(daemon.stages)}});
    return picture_reply(json, picture ? &*picture : nullptr, true);
}

/// A chain that the daemon refuses must not get into its file. If the daemon is away, saving goes on.
void steer_before_saving(Live& live, const std::vector<StageConfig>& stages)
try {
    live.steer(stages);
} catch (const ConfigError&) {
    throw;
} catch (const Error&) {
    if (live.watch(false).status.answers)
        throw;
}

} // namespace

Reply Api::call(std::string_view name, const std::string& body) const
try {
    const Json request = Json::parse(body);
    if (name == "session") {
        const auto daemon = live ? std::optional(live->watch(false).status) : std::nullopt;
        Json json = describe(daemon ? with_source(session, *daemon) : session);
        json["config"] = document.name();
        json["saves_to"] = document.path();
        json["saved"] = describe(document.saved_stages());
        json["stages"] = describe(daemon ? daemon->stages : document.stages());
        json["live"] = daemon.has_value();
        if (live)
            json["old"] = describe(live->old_stages());
        return reply(json);
    }
    if (name == "render" && renderer)
        return render(session, *renderer, document.noise().config, request);
    if (name == "watch" && live)
        return watch(session, *live, request);
    if (name == "steer" && live) {
        const std::vector<StageConfig> stages = read_stages(request);
        live->steer(stages);
        return reply({{"stages", describe(stages)}});
    }
    if (name == "noise") {
        const auto [noise, problem] = document.noise();
        return reply({{"text", config::print_noise({.sigma = noise.sigma, .profile = noise.profile})},
                      {"sigma", or_null(noise.sigma)},
                      {"problem", problem}});
    }
    if (name == "check")
        return reply({{"stages", describe(read_stages(request))}});
    if (name == "size") {
        const Size input = (live ? live->last_status().format : session.format).layout.size;
        if (input == Size{})
            throw Error("the daemon's source has no size yet; wait for its first frame");
        const Size size = ChainConfig{read_stages(request)}.output_size(input);
        return reply({{"width", size.width}, {"height", size.height}});
    }
    if (name == "yaml")
        return reply({{"text", document.text(read_stages(request))}});
    if (name == "save") {
        const std::vector<StageConfig> stages = read_stages(request);
        const auto base =
            request.contains("base") ? std::optional(read_stages(request, "base")) : std::nullopt;
        if (live)
            steer_before_saving(*live, stages);
        document.save(stages, base);
        if (live)
            live->set_old_stages(stages);
        return reply(Json::object());
    }
    return failure(404, "there is no such call");
} catch (const Json::exception& error) {
    return failure(400, fmt::format("malformed request: {}", error.what()));
} catch (const Conflict& error) {
    return failure(409, error.what());
} catch (const UsageError& error) {
    return failure(400, error.what());
} catch (const ConfigError& error) {
    return failure(400, error.what());
} catch (const std::exception& error) {
    return failure(500, error.what());
}

} // namespace ungrain::tune
