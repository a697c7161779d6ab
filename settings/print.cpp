#include <fmt/core.h>

#include "isp/config/noise.h"
#include "isp/config/stages.h"
#include "isp/config/yaml.h"
#include "isp/opencl/route.h"
#include "settings/config.h"
#include "settings/endpoints.h"

namespace ungrain {

using namespace config;

namespace {

/// `lead` goes before the first line, and as many spaces before the others.
template <class T>
std::string print_endpoint(const T& value, const Endpoint<T>& endpoint, std::string_view lead)
{
    const EndpointKind<T>& kind = endpoint.kinds[value.index()];
    const std::string indent(lead.size(), ' ');
    std::string yaml = fmt::format("{}type: {}\n", lead, kind.name);
    for (const Key<T>& key : kind.keys) {
        // Some defaults are only known once the hardware is.
        const std::string text = key.access.print(value);
        yaml += text.empty() ? fmt::format("{}# {}: {}\n", indent, key.name, key.initial)
                             : fmt::format("{}{}: {}\n", indent, key.name, text);
    }
    return yaml;
}

std::string print_stages(const ChainConfig& chain)
{
    std::string yaml = chain.stages.empty() ? "chain: []\n" : "chain:\n";
    for (const StageConfig& stage : chain.stages) {
        yaml += fmt::format("  - {}:\n", stage.type->name);
        for (const std::string& pair : print_pairs(stage, true))
            yaml += fmt::format("      {}\n", pair);
    }
    return yaml;
}

} // namespace

std::string to_yaml(const ChainConfig& chain)
{
    NoiseConfig noise = chain.noise;
    noise.path.clear();
    return print_noise(noise) + print_stages(chain);
}

std::string to_yaml(const Config& config)
{
    std::string yaml =
        fmt::format("device: {}\nroute: {}\nsource:\n", quote(config.device), route_name(config.route));
    yaml += print_endpoint(config.source, source_endpoint(), "  ");
    yaml += print_noise(config.chain.noise) + print_stages(config.chain);
    yaml += config.sinks.empty() ? "sinks: []\n" : "sinks:\n";
    for (const SinkConfig& sink : config.sinks)
        yaml += print_endpoint(sink, sink_endpoint(), "  - ");
    if (!config.control.socket.empty())
        yaml += fmt::format("control:\n  socket: {}\n", quote(config.control.socket));
    return yaml;
}

} // namespace ungrain
