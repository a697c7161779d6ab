#pragma once

#include <filesystem>
#include <map>

#include "base/unique_fd.h"

namespace ungrain {

/// Marks files as in use for as long as this lives, so that no Series of any process deletes them.
///
/// A claim is a lock on one byte of the file's folder, at an offset made from the file's name. So it takes
/// one descriptor a folder however many files there are, and a crash leaves nothing behind.
class FileClaims {
public:
    /// Follows links. Does nothing if there is no such file.
    void add(const std::filesystem::path& path);
    void drop(const std::filesystem::path& path);
    /// Whether any other FileClaims has the file.
    bool taken(const std::filesystem::path& path);

private:
    int lock(const std::filesystem::path& path, int command, int type);

    std::map<std::filesystem::path, UniqueFd> folders_;
};

} // namespace ungrain
