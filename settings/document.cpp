#include "settings/document.h"

#include <algorithm>

#include "isp/config/yaml.h"

namespace ungrain::config {
namespace {

constexpr size_t kNone = std::string::npos;

bool is_one_of(char c, std::string_view set)
{
    return set.find(c) != kNone;
}

} // namespace

Document::Document(std::string text) : text_(std::move(text)), root_(parse_yaml(text_, "")) {}

void Document::replace(Span span, std::string_view with)
{
    text_.replace(span.begin, span.end - span.begin, with);
    root_ = parse_yaml(text_, "");
}

size_t Document::offset(const std::string& where) const
{
    size_t at = 0;
    for (size_t line = std::stoul(where.substr(1)); line > 1; --line)
        at = next_line(at);
    return std::min(at + std::stoul(where.substr(where.rfind(':') + 1)) - 1, text_.size());
}

size_t Document::line_start(size_t at) const
{
    return at == 0 ? 0 : text_.rfind('\n', at - 1) + 1;
}

size_t Document::next_line(size_t at) const
{
    return std::min(text_.find('\n', at), text_.size() - 1) + 1;
}

size_t Document::end() const
{
    int openings = 0;
    size_t line = 0;
    for (; line < text_.size(); line = next_line(line))
        if (text_.compare(line, 3, "...") == 0 || (text_.compare(line, 3, "---") == 0 && ++openings == 2))
            break;
    return line;
}

bool Document::opens_quotes(size_t at) const
{
    if (!is_one_of(text_[at], "\"'"))
        return false;
    const size_t before = at == 0 ? kNone : text_.find_last_not_of(" \t", at - 1);
    return before == kNone || is_one_of(text_[before], "\n[{,:-");
}

bool Document::opens_comment(size_t at) const
{
    return text_[at] == '#' && (at == 0 || is_one_of(text_[at - 1], " \t\n"));
}

size_t Document::end_of_quotes(size_t at) const
{
    const char quote = text_[at];
    for (++at; at < text_.size(); ++at) {
        if (quote == '"' ? text_[at] == '\\' : text_.compare(at, 2, "''") == 0)
            ++at;
        else if (text_[at] == quote)
            return at + 1;
    }
    return text_.size();
}

size_t Document::end_of(size_t at, bool in_brackets) const
{
    if (is_one_of(text_[at], "\"'"))
        return end_of_quotes(at);
    size_t end = at;
    for (int depth = 0; at < text_.size();) {
        const char c = text_[at];
        const bool colon = c == ':' && is_one_of(text_[at + 1], " \t\n,]}");
        if (depth == 0 && (c == '\n' || colon || opens_comment(at) || (in_brackets && is_one_of(c, ",]}"))))
            break;
        depth += is_one_of(c, "[{") ? 1 : is_one_of(c, "]}") ? -1 : 0;
        at = opens_comment(at) ? next_line(at) : opens_quotes(at) ? end_of_quotes(at) : at + 1;
        if (!is_one_of(c, " \t"))
            end = at;
    }
    return end;
}

Document::Span Document::inline_value(const Node& entry, bool in_brackets) const
{
    size_t after = text_.find(':', end_of(offset(entry.key_where), in_brackets)) + 1;
    size_t at = text_.find_first_not_of(" \t", after);
    if (text_.at(at) == '&') {
        after = text_.find_first_of(" \t\n", at);
        at = text_.find_first_not_of(" \t", after);
    }
    const size_t end = end_of(at, in_brackets);
    return end == at ? Span{after, after} : Span{at, end};
}

Document::Span Document::lines_below(const Node& entry) const
{
    const size_t key = offset(entry.key_where);
    const size_t depth = key - line_start(key);
    Span lines{next_line(key), next_line(key)};
    for (size_t line = lines.begin; line < text_.size(); line = next_line(line)) {
        if (is_blank_or_comment(line))
            continue;
        const size_t indent = text_.find_first_not_of(' ', line) - line;
        // A list may stand at its key's own depth.
        const bool item = text_[line + indent] == '-' && is_one_of(text_[line + indent + 1], " \n");
        if (indent < depth || (indent == depth && !item))
            break;
        lines.end = next_line(line);
    }
    return lines;
}

std::string Document::comment_of(size_t line) const
{
    const size_t end = next_line(line) - 1;
    for (size_t at = line; at < end; at = opens_quotes(at) ? end_of_quotes(at) : at + 1)
        if (opens_comment(at))
            return slice({at == 0 ? 0 : text_.find_last_not_of(" \t", at - 1) + 1, end});
    return {};
}

bool Document::is_blank_or_comment(size_t line) const
{
    return is_one_of(text_.at(text_.find_first_not_of(" \t", line)), "#\n");
}

} // namespace ungrain::config
