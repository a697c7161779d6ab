#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/unique_fd.h"

namespace ungrain {

/// Whether a program has it open with a lock, as our writers and readers of clips do.
bool is_locked(const std::string& path);
bool is_side_file(const std::string& path);
/// Throws a UsageError if the file is in use or belongs to a recording. Follows links.
void refuse_to_replace(const std::filesystem::path& path);

/// Marks files as in use for as long as this lives, so that no process of ours deletes or replaces them.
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
