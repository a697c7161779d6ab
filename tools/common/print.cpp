#include "tools/common/print.h"

#include <cerrno>
#include <cstdio>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/printable.h"
#include "base/system_error.h"

namespace ungrain::tool {

std::string json_text(const Json& json)
{
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void tell(std::string_view program, std::string_view message)
{
    std::fputs(fmt::format("{}: {}\n", program, printable_message(message)).c_str(), stderr);
}

void print(std::string_view raw)
{
    // JSON and YAML have these escaped already. Other bytes stay, so that both read back the same.
    std::string text;
    for (const char& c : raw)
        text += static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' ? printable({&c, 1})
                                                                              : std::string(1, c);
    const bool written =
        std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
    if (!written && errno != EPIPE)
        throw SystemError("cannot write to standard output");
}

} // namespace ungrain::tool
