#pragma once

#include <gmock/gmock.h>

#include "base/error.h"
#include "settings/config.h"

namespace ungrain {

inline void PrintTo(const Config& config, std::ostream* out)
{
    *out << '\n' << to_yaml(config);
}

namespace test {

using Settings = std::vector<std::string>;

inline Config parse(std::string_view text, const Settings& overrides = {})
{
    return parse_config(text, "my.yaml", overrides);
}

inline std::string error_of(std::string_view text, const Settings& overrides = {})
{
    try {
        parse(text, overrides);
    } catch (const ConfigError& error) {
        return error.what();
    }
    return "no error";
}

} // namespace test
} // namespace ungrain
