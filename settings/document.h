#pragma once

#include <string>
#include <string_view>

#include "isp/config/values.h"

namespace ungrain::config {

/// Valid YAML with lines that end in LF, and where its parts lie. The parser tells only where they begin.
class Document {
public:
    struct Span {
        size_t begin = 0;
        size_t end = 0;
    };

    explicit Document(std::string text);

    const std::string& text() const { return text_; }
    std::string slice(Span span) const { return text_.substr(span.begin, span.end - span.begin); }
    /// Each replace() makes its nodes anew.
    const Node& root() const { return root_; }
    void replace(Span span, std::string_view with);

    /// Of a Node's `where` or `key_where`.
    size_t offset(const std::string& where) const;
    size_t line_start(size_t at) const;
    /// Past the newline.
    size_t next_line(size_t at) const;

    /// Of a document without keys: where a "..." or a second "---" closes it, or else the text's end.
    size_t end() const;
    /// Of the scalar or the bracketed value that begins there.
    size_t end_of(size_t at, bool in_brackets) const;
    /// What follows a key's colon on its line, without any anchor. Empty if the value is null or below.
    Span inline_value(const Node& entry, bool in_brackets) const;
    /// The whole lines that belong to a key, up to the last that is more than a comment.
    Span lines_below(const Node& entry) const;
    /// A line's comment with the spaces before it, or nothing.
    std::string comment_of(size_t line) const;
    bool is_blank_or_comment(size_t line) const;

private:
    size_t end_of_quotes(size_t at) const;
    bool opens_quotes(size_t at) const;
    bool opens_comment(size_t at) const;

    std::string text_;
    Node root_;
};

} // namespace ungrain::config
