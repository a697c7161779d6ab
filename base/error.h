#pragma once

#include <stdexcept>

namespace ungrain {

/// A failure that the user should read. Its text names the cause and the cure.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The command line is wrong.
class UsageError : public Error {
public:
    using Error::Error;
};

/// The configuration is wrong, so a restart will not help.
class ConfigError : public Error {
public:
    using Error::Error;
};

} // namespace ungrain
