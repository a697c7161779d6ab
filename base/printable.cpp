#include "base/printable.h"

#include <cstdint>

#include <fmt/core.h>

namespace ungrain {
namespace {

/// The bytes of the first character, or 0 if it is a control character or not UTF-8.
size_t printable_length(std::string_view text)
{
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80)
        return lead >= ' ' && lead != 0x7f ? 1 : 0;
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || text.size() < length)
        return 0;
    uint32_t code = lead & (0x7fU >> length);
    for (const unsigned char c : text.substr(1, length - 1)) {
        if ((c & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (c & 0x3fU);
    }
    // A longer form than needed is invalid, and U+0080 to U+009F are controls.
    constexpr uint32_t kLeast[] = {0xa0, 0x800, 0x10000};
    const bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= kLeast[length - 2] && code <= 0x10ffff && !surrogate ? length : 0;
}

} // namespace

std::string printable(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        const size_t length = printable_length(text);
        if (length != 0)
            result += text.substr(0, length);
        else
            result += text[0] == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        text.remove_prefix(length != 0 ? length : 1);
    }
    return result;
}

std::string printable_message(std::string_view text)
{
    std::string result;
    bool quoting = false;
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
        result += printable(text.substr(0, end));
        quoting = quoting || result.ends_with(" said:");
        result += quoting ? "\n  " : text.substr(end + 1).starts_with("  ") ? "\n" : "\\n";
    }
    return result + printable(text);
}

} // namespace ungrain
