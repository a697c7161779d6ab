#pragma once

#include "tools/common/connection.h"

namespace ungrain::ctl {

/// The texts are as the user typed them.
struct RecordOptions {
    std::string name;
    std::optional<int64_t> frames;
    std::optional<std::string> duration;
    std::optional<std::string> segment_time;
    std::optional<std::string> segment_size;
    std::optional<std::string> max_size;
};

/// Returns a line that says what was written. If the recording is cut short, the Error says that as well.
std::string record(const Target& target, const RecordOptions& options);

struct SnapshotOptions {
    std::string path;
    bool input = false;
};

/// Returns a line that says what was written, or nothing for "-", which is standard output.
std::string snapshot(const Target& target, const SnapshotOptions& options);

// Both take the "status" of the daemon's reply.

std::string status_for_people(const Json& status);
/// Every series gets the label camera="`instance`", unless that is empty.
std::string status_for_prometheus(const Json& status, const std::string& instance);

} // namespace ungrain::ctl
