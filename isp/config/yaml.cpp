#include "isp/config/yaml.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/system_error.h"

namespace ungrain::config {

namespace {

/// Far more than any configuration has. Nesting and aliases could otherwise exhaust the memory.
constexpr size_t kMaxDepth = 16;
constexpr size_t kMaxNodes = 20000;

/// The size of a node once its aliases are expanded.
struct Bulk {
    size_t nodes = 0;
    size_t text = 0;
    size_t depth = 0;
};

Bulk bulk_of(const Node& node)
{
    Bulk bulk{1, node.key.size() + node.text.size()};
    for (const Node& child : node.children) {
        const Bulk part = bulk_of(child);
        bulk = {bulk.nodes + part.nodes, bulk.text + part.text, std::max(bulk.depth, part.depth + 1)};
    }
    return bulk;
}

/// Builds Nodes from the parser's events. yaml-cpp's own tree would let duplicate keys pass.
class Builder : public YAML::EventHandler {
public:
    Builder(std::string_view name, bool positions) : name_(name), positions_(positions) {}

    Node root;

    std::string where(const YAML::Mark& mark) const
    {
        return positions_ ? fmt::format("{}:{}:{}", name_, mark.line + 1, mark.column + 1) : name_;
    }

    void OnDocumentStart(const YAML::Mark&) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override
    {
        add({Node::Kind::Null, where(mark)}, anchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& text) override
    {
        if (!open_.empty() && open_.back().node.kind == Node::Kind::List && tag == "?") // Without quotes.
            check_commas(open_.back().commas, mark, text);
        add({Node::Kind::Scalar, where(mark), text}, anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override
    {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end())
            fail(where(mark), "an alias cannot be used inside the value that it refers to");
        const Bulk bulk = bulk_of(found->second);
        check_depth(open_.size() + bulk.depth, mark);
        nodes_ += bulk.nodes;
        if (aliased_text_ += bulk.text; aliased_text_ > kMaxFileSize)
            fail(where(mark), "aliases may expand to 1 MiB of text in all, and this one exceeds that");
        add(found->second, YAML::NullAnchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value) override
    {
        open(Node::Kind::List, mark, anchor);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value) override
    {
        open(Node::Kind::Map, mark, anchor);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    /// How the numbers of a list have been separated so far.
    struct Commas {
        std::string last;
        YAML::Mark last_mark = YAML::Mark::null_mark();
        std::string tight; ///< As "1,5".
        bool spaced = false;
    };

    struct Open {
        Node node;
        YAML::anchor_t anchor;
        std::optional<Node> key; ///< Waiting for its value.
        Commas commas;
    };

    /// To YAML, [1,5, 2,5] is four numbers.
    void check_commas(Commas& commas, const YAML::Mark& mark, const std::string& text) const
    {
        constexpr std::string_view kDigits = "0123456789";
        if (text.find_first_of(kDigits) != (text.starts_with('-') ? 1U : 0U))
            return;
        if (mark.line == commas.last_mark.line) {
            if (mark.column - commas.last_mark.column > std::ssize(commas.last) + 1)
                commas.spaced = true;
            else if (commas.last.find_first_not_of(kDigits, 1) == std::string::npos &&
                     text.find_first_of("-.") == std::string::npos)
                commas.tight = commas.last + ',' + text;
        }
        if (commas.spaced && !commas.tight.empty())
            fail(open_.back().node.where,
                 fmt::format("'{}' would be two numbers; write decimals with a point, or put a space after "
                             "every comma",
                             commas.tight));
        commas.last = text;
        commas.last_mark = mark;
    }

    void check_depth(size_t depth, const YAML::Mark& mark) const
    {
        if (depth > kMaxDepth)
            fail(where(mark),
                 fmt::format("this is nested deeper than any setting, and past the limit of {}", kMaxDepth));
    }

    void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor)
    {
        check_depth(open_.size() + 1, mark);
        open_.push_back({{kind, where(mark)}, anchor});
    }

    void close()
    {
        Open done = std::move(open_.back());
        open_.pop_back();
        add(std::move(done.node), done.anchor);
    }

    void add(Node node, YAML::anchor_t anchor)
    {
        if (++nodes_ > kMaxNodes)
            fail(node.where, fmt::format("a configuration holds at most {} values", kMaxNodes));
        if (anchor != YAML::NullAnchor)
            anchors_[anchor] = node;
        if (open_.empty()) {
            root = std::move(node);
            return;
        }
        Open& parent = open_.back();
        if (parent.node.kind == Node::Kind::Map && !parent.key) {
            if (node.kind != Node::Kind::Scalar)
                fail(node.where, "a key's name belongs here");
            if (const Node* first = parent.node.find(node.text))
                fail(node.where,
                     fmt::format("duplicate key '{}'; it is already set at {}", node.text, first->key_where));
            parent.key = std::move(node);
            return;
        }
        if (parent.key) {
            node.key = parent.key->text;
            node.key_where = parent.key->where;
            // The parser places a missing value at whatever follows it.
            if (node.kind == Node::Kind::Null)
                node.where = node.key_where;
            parent.key.reset();
        }
        parent.node.children.push_back(std::move(node));
    }

    std::string name_;
    bool positions_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Node> anchors_;
    size_t nodes_ = 0;
    size_t aliased_text_ = 0;
};

Node parse_document(const std::string& text, std::string_view name, bool positions)
{
    Builder builder(name, positions);
    try {
        std::istringstream stream(text);
        YAML::Parser parser(stream);
        parser.HandleNextDocument(builder);
        Node first = std::move(builder.root);
        // A closing "---" makes an empty second document, which is harmless.
        if (parser.HandleNextDocument(builder) &&
            (builder.root.kind != Node::Kind::Null || parser.HandleNextDocument(builder)))
            fail(builder.root.where, "this lies outside the first YAML document; check the indentation, and "
                                     "remove any '---' above it");
        return first;
    } catch (const YAML::Exception& error) {
        const bool dash = error.msg == YAML::ErrorMsg::BLOCK_ENTRY;
        fail(builder.where(error.mark),
             fmt::format("invalid YAML: {}; {}", error.msg,
                         dash ? "a list starts on a new line, and the path \"-\" needs its quotes"
                              : "check the indentation, colons, brackets and quotes up to here"));
    }
}

/// yaml-cpp does not treat a lone CR as a line ending, so one comment could swallow the whole file.
std::string with_newlines(std::string_view text)
{
    std::string result(text);
    // Zero bytes mean UTF-16, which yaml-cpp decodes itself.
    if (text.find('\0') != std::string_view::npos)
        return result;
    for (size_t i = 0; i < result.size(); ++i)
        if (result[i] == '\r' && result[i + 1] != '\n')
            result[i] = '\n';
    return result;
}

/// Artefacts of pasted text, which yaml-cpp would misread or report with a misleading error.
void refuse_pasting_slips(const std::string& text, std::string_view name)
{
    constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
    std::istringstream stream(text);
    int number = 1;
    for (std::string line; std::getline(stream, line); ++number) {
        const size_t start = line.find_first_not_of(" \t\r");
        if (start == std::string::npos || line[start] == '#')
            continue;
        if (line[0] == '{') // JSON, where indentation means nothing
            return;
        const auto at = [&](size_t column) { return fmt::format("{}:{}:{}", name, number, column + 1); };
        if (line.starts_with("```"))
            fail(at(0), "this is a Markdown fence, as copied from a page; delete the lines with ```");
        if (const size_t tab = line.find('\t'); tab < start)
            fail(at(tab), "YAML is indented with spaces, not tabs");
        const size_t space = line.find(kNoBreakSpace);
        if (space < line.find_first_of("#\"'"))
            fail(at(space), "this is a no-break space, as copied from a web page; type a plain one");
    }
}

} // namespace

Node parse_yaml(std::string_view text, std::string_view name)
{
    const std::string copy = with_newlines(text);
    refuse_pasting_slips(copy, name);
    return parse_document(copy, name, true);
}

Node parse_argument(std::string_view text, const std::string& where)
{
    if (text.starts_with('[') || text.starts_with('{'))
        return parse_document(std::string(text), where, false);
    return {text.empty() ? Node::Kind::Null : Node::Kind::Scalar, where, std::string(text)};
}

std::string quote(std::string_view text)
{
    const auto plain = [](unsigned char c) {
        return std::isalnum(c) || c == '_' || c == '.' || c == '/' || c == '-';
    };
    const bool null = text.empty() || text == "null" || text == "Null" || text == "NULL";
    if (!null && text != "-" && std::ranges::all_of(text, plain))
        return std::string(text);
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\')
            quoted += '\\';
        if (std::iscntrl(static_cast<unsigned char>(c)))
            quoted += fmt::format("\\x{:02x}", static_cast<int>(c));
        else
            quoted += c;
    }
    return quoted + '"';
}

std::string why_unread(const FileText& file)
{
    return file.error == EFBIG ? "it is over 1 MiB long" : reason(file.error);
}

} // namespace ungrain::config
