#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

#include "base/error.h"

namespace ungrain {

/// The system's words for an errno.
inline std::string reason(int code = errno)
{
    return std::generic_category().message(code);
}

/// A failed system call, as "what: the system's reason; cure".
class SystemError : public Error {
public:
    explicit SystemError(std::string_view what, int code = errno, std::string_view cure = {})
        : Error(std::string(what) + ": " + reason(code) + (cure.empty() ? "" : "; ") + std::string(cure))
    {
    }
};

/// For the libraries that return a negated errno.
inline void check_status(int status, std::string_view what)
{
    if (status < 0)
        throw SystemError(what, -status);
}

} // namespace ungrain
