#include "media/clip/options.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain {

namespace {

/// Takes "BT.709" for "bt709".
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> names)
{
    std::string plain;
    for (const unsigned char c : text)
        if (!(c == '.' || c == '-' || c == ' ') || plain.empty() || std::isdigit(plain.back() & 0xff) != 0)
            plain += static_cast<char>(std::tolower(c));
    return std::ranges::find(names, plain) != names.end();
}

} // namespace

std::string ClipOptions::spell(std::string_view key) const
{
    if (origin == Origin::Config)
        return fmt::format("source.{}", key);
    std::string flag = fmt::format("--{}", key);
    std::ranges::replace(flag, '_', '-');
    return flag;
}

std::string ClipOptions::spell(std::string_view key, std::string_view value) const
{
    return fmt::format("{}{} {}", spell(key), origin == Origin::Config ? ":" : "", value);
}

void ClipOptions::fail(const std::string& message) const
{
    if (origin == Origin::Config)
        throw ConfigError(message);
    throw UsageError(message);
}

std::optional<Range> parse_range(std::string_view text)
{
    if (is_one_of(text, {"limited", "tv", "mpeg"}))
        return Range::Limited;
    if (is_one_of(text, {"full", "pc", "jpeg"}))
        return Range::Full;
    return std::nullopt;
}

std::optional<Matrix> parse_matrix(std::string_view text)
{
    if (is_one_of(text, {"bt601", "601", "rec601", "smpte170m", "bt470bg"}))
        return Matrix::Bt601;
    if (is_one_of(text, {"bt709", "709", "rec709"}))
        return Matrix::Bt709;
    return std::nullopt;
}

std::string_view range_name(Range range)
{
    return range == Range::Full ? "full" : "limited";
}

std::string_view matrix_name(Matrix matrix)
{
    return matrix == Matrix::Bt709 ? "bt709" : "bt601";
}

} // namespace ungrain
