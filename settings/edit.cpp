#include "settings/edit.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "isp/config/stages.h"
#include "settings/config.h"
#include "settings/document.h"

namespace ungrain {

using namespace config;

namespace {

using Span = Document::Span;
using Stages = std::vector<StageConfig>;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string replace_all(std::string text, std::string_view from, std::string_view to)
{
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    return text;
}

/// In braces, without the defaults.
std::string print_params(const StageConfig& stage)
{
    return fmt::format("{{{}}}", fmt::join(print_pairs(stage, false), ", "));
}

std::string print_item(const StageConfig& stage)
{
    return fmt::format("{}: {}", stage.type->name, print_params(stage));
}

bool same_stage(const StageConfig& a, const StageConfig& b)
{
    return a.type == b.type && a.id == b.id;
}

class Editor {
public:
    Editor(std::string text, std::string_view name) : doc_(std::move(text)), name_(name) {}

    const std::string& text() const { return doc_.text(); }

    void set_stages(const Stages& wanted)
    {
        const Node* chain = doc_.root().find("chain");
        if (!chain || chain->kind != Node::Kind::List)
            write_list(wanted);
        else if (!std::ranges::equal(stages(), wanted, same_stage))
            chain_in_brackets() ? write_list(wanted) : rearrange(wanted);

        // A changed anchor changes its aliases too, which the second round puts right.
        for (int round = 0; round < 2; ++round) {
            const Stages now = stages();
            for (size_t i = 0; i < now.size(); ++i) {
                if (now[i].enabled != wanted.at(i).enabled)
                    set_key(i, wanted[i], "enabled", wanted[i].enabled ? "true" : "false");
                for (const ParamSpec& spec : now[i].params.table())
                    if (now[i].params.get(spec.name) != wanted.at(i).params.get(spec.name))
                        set_key(i, wanted[i], spec.name, print_param(wanted[i].params.get(spec.name)));
            }
        }
    }

private:
    Stages stages() const { return parse_config(doc_.text(), name_).chain.stages; }
    const Node& chain() const { return *doc_.root().find("chain"); }
    bool opens(size_t at, char bracket) const { return doc_.text()[at] == bracket; }
    bool root_in_brackets() const
    {
        return doc_.root().kind == Node::Kind::Map && opens(doc_.offset(doc_.root().where), '{');
    }
    bool chain_in_brackets() const { return root_in_brackets() || opens(doc_.offset(chain().where), '['); }
    std::string indent_of(const std::string& where) const
    {
        const size_t at = doc_.offset(where);
        std::string spaces(at - doc_.line_start(at), ' ');
        return spaces;
    }

    /// The comments that begin within a span, on lines of their own.
    std::string comments_in(Span span) const
    {
        std::string comments;
        for (size_t line = doc_.line_start(span.begin); doc_.next_line(line) <= span.end && line < span.end;
             line = doc_.next_line(line))
            if (const std::string comment = doc_.comment_of(line); !comment.empty())
                comments += comment + '\n';
        return comments;
    }

    std::string commented_out(Span lines, const std::string& indent) const
    {
        std::string text;
        for (size_t line = lines.begin; line < lines.end; line = doc_.next_line(line)) {
            const std::string old = doc_.slice({line, doc_.next_line(line)});
            text += doc_.is_blank_or_comment(line) ? old
                                                   : fmt::format("{}# {}", indent, old.substr(indent.size()));
        }
        return text;
    }

    /// `below` is whole lines.
    void set_value(const Node& entry, bool in_brackets, const std::string& value,
                   const std::string& below = {})
    {
        const Span old = doc_.inline_value(entry, in_brackets);
        const bool empty = old.begin == old.end;
        const Span lines = empty && !in_brackets ? doc_.lines_below(entry)
                                                 : Span{doc_.next_line(old.end), doc_.next_line(old.end)};
        const size_t begin = value.empty() ? doc_.text().find_last_not_of(' ', old.begin - 1) + 1 : old.begin;
        doc_.replace({begin, lines.end}, fmt::format("{}{}{}{}{}{}", empty && !value.empty() ? " " : "",
                                                     value, doc_.slice({old.end, lines.begin}),
                                                     comments_in(old), comments_in(lines), below));
    }

    /// Adds a pair at the end of a map in braces.
    void add_pair(const Node& map, size_t brace, const std::string& pair)
    {
        const size_t at = map.children.empty() ? brace + 1 : doc_.inline_value(map.children.back(), true).end;
        doc_.replace({at, at}, (map.children.empty() ? "" : ", ") + pair);
    }

    void write_list(const Stages& wanted)
    {
        const Node& root = doc_.root();
        const std::string indent = root.children.empty() ? "" : indent_of(root.children[0].key_where);
        if (!root.find("chain") && root_in_brackets())
            add_pair(root, doc_.offset(root.where), "chain: []");
        else if (!root.find("chain"))
            doc_.replace({end_of_root(), end_of_root()}, indent + "chain: []\n");

        std::vector<std::string> items;
        std::string lines;
        for (const StageConfig& stage : wanted)
            lines += fmt::format("{}  - {}\n", indent, items.emplace_back(print_item(stage)));
        if (root_in_brackets() || wanted.empty())
            set_value(chain(), root_in_brackets(), fmt::format("[{}]", fmt::join(items, ", ")));
        else
            set_value(chain(), false, "", lines);
    }

    size_t end_of_root() const
    {
        const Node& root = doc_.root();
        if (root.children.empty())
            return doc_.end();
        const Node& last = root.children.back();
        return std::max(doc_.lines_below(last).end, doc_.next_line(doc_.inline_value(last, false).end));
    }

    /// Moves the lines of each stage, with the comments above it. One that goes stays as a comment, if it has
    /// any.
    void rearrange(const Stages& wanted)
    {
        if (wanted.empty())
            return write_list(wanted);
        const Span all = doc_.lines_below(chain());
        const std::string indent = indent_of(chain().where);
        std::vector<Span> items;
        for (size_t line = all.begin, end = all.begin; line < all.end; line = doc_.next_line(line)) {
            if (doc_.text().compare(line, indent.size() + 1, indent + '-') == 0)
                items.push_back({end, end});
            if (!doc_.is_blank_or_comment(line))
                end = items.at(items.size() - 1).end = doc_.next_line(line);
        }

        const Stages now = stages();
        const auto find = [](const Stages& among, const StageConfig& stage) {
            return static_cast<size_t>(
                std::ranges::find_if(among, [&](const auto& other) { return same_stage(stage, other); }) -
                among.begin());
        };
        std::string lines;
        for (const StageConfig& stage : wanted)
            lines += find(now, stage) < now.size() ? doc_.slice(items.at(find(now, stage)))
                                                   : fmt::format("{}- {}\n", indent, print_item(stage));
        for (size_t i = 0; i < now.size(); ++i)
            if (find(wanted, now[i]) == wanted.size() && !comments_in(items.at(i)).empty())
                lines += commented_out(items.at(i), indent);
        doc_.replace(all, lines);
    }

    void set_key(size_t index, const StageConfig& stage, std::string_view name, const std::string& value)
    {
        const std::string pair = fmt::format("{}: {}", name, value);
        const Node& item = chain().children.at(index);
        const size_t start = doc_.offset(item.where);
        const bool in_brackets = chain_in_brackets() || opens(start, '{');
        if (item.kind == Node::Kind::Scalar) {
            const size_t end = doc_.end_of(start, in_brackets);
            return doc_.replace({end, end}, fmt::format(": {{{}}}", pair));
        }

        const Node& params = item.children.at(0);
        const Span written = doc_.inline_value(params, in_brackets);
        if (params.kind == Node::Kind::Null || opens(written.begin, '*'))
            return set_value(params, in_brackets, print_params(stage));
        const size_t brace = written.begin < written.end ? written.begin : doc_.offset(params.where);
        if (const Node* entry = params.find(name))
            return set_value(*entry, opens(brace, '{'), value);
        if (opens(brace, '{'))
            return add_pair(params, brace, pair);
        const size_t end = doc_.lines_below(params).end;
        doc_.replace({end, end}, indent_of(params.children.at(0).key_where) + pair + '\n');
    }

    Document doc_;
    std::string name_;
};

} // namespace

std::string with_stages(std::string_view text, std::string_view name, const Stages& stages)
{
    Config wanted = parse_config(text, name);
    if (std::exchange(wanted.chain.stages, stages) == stages)
        return std::string(text);

    const std::string_view mark = text.starts_with(kByteOrderMark) ? kByteOrderMark : "";
    const bool crlf = text.find("\r\n") != std::string_view::npos;
    std::string plain =
        replace_all(replace_all(std::string(text.substr(mark.size())), "\r\n", "\n"), "\r", "\n");
    if (!plain.empty() && !plain.ends_with('\n'))
        plain += '\n';
    try {
        Editor editor(plain, name);
        editor.set_stages(stages);
        std::string result = std::string(mark) + replace_all(editor.text(), "\n", crlf ? "\r\n" : "\n");
        if (parse_config(result, name) == wanted)
            return result;
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the cure is the same
    }
    throw Error(
        fmt::format("cannot change the chain in {} and keep the rest as it is. Write it as UTF-8, with each "
                    "stage after a '- ' of its own and without anchors",
                    name));
}

} // namespace ungrain
