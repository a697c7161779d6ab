#pragma once

#include "tools/ungrainctl/connection.h"

namespace ungrain::ctl {

struct SnapshotOptions {
    std::string path;
    bool input = false;
};

/// Returns a line that says what was written, or nothing for "-", which is standard output.
std::string snapshot(const Target& target, const SnapshotOptions& options);

} // namespace ungrain::ctl
