#include "daemon/log.h"

#include <cstdio>
#include <cstdlib>

#include <sys/stat.h>
#include <unistd.h>

namespace ungrain::log {
namespace {

bool under_journald()
{
    // Children inherit the variable even when their output is redirected, so compare it with the stream.
    const char* stream = std::getenv("JOURNAL_STREAM");
    struct stat status {};
    return stream && fstat(STDERR_FILENO, &status) == 0 &&
           stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

std::string prefix(Level level)
{
    static const bool journal = under_journald();
    if (journal)
        return fmt::format("<{}>", static_cast<int>(level));
    switch (level) {
    case Level::Error: return "ungraind: error: ";
    case Level::Warning: return "ungraind: warning: ";
    case Level::Info: break;
    }
    return "ungraind: ";
}

} // namespace

void write(Level level, std::string_view text)
{
    std::string lines;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        lines.append(prefix(level)).append(printable(text.substr(start, end - start))).push_back('\n');
    }
    std::fputs(lines.c_str(), stderr);
}

void Once::warn(std::string_view text)
{
    if (text == last_)
        return;
    last_ = text;
    warning("{}", text);
}

} // namespace ungrain::log
