#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <fmt/core.h>

#include "base/printable.h"

/// Lines on standard error, from any thread. Under journald each carries its priority.
namespace ungrain::log {

enum class Level { Error = 3, Warning = 4, Info = 6 };

/// Keeps line breaks, and escapes the other control characters.
void write(Level level, std::string_view text);

/// Text among a message's arguments may hold a name, whose line breaks must not begin a line of the log.
template <class T>
auto shown(T&& argument)
{
    if constexpr (std::is_convertible_v<T, std::string_view>)
        return printable_message(argument);
    else
        return std::forward<T>(argument);
}

template <class... Args>
void write_formatted(Level level, fmt::string_view format, Args&&... args)
{
    write(level, fmt::format(fmt::runtime(format), shown(std::forward<Args>(args))...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args)
{
    write_formatted(Level::Error, format, std::forward<Args>(args)...);
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args)
{
    write_formatted(Level::Warning, format, std::forward<Args>(args)...);
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args)
{
    write_formatted(Level::Info, format, std::forward<Args>(args)...);
}

/// Keeps a retry loop from repeating itself. One thread uses it at a time.
class Once {
public:
    void warn(std::string_view text);
    /// The problem is over, so the next one will be logged. Returns whether there was one.
    bool reset() { return !std::exchange(last_, {}).empty(); }

private:
    std::string last_;
};

} // namespace ungrain::log
