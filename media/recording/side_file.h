#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "base/error.h"
#include "media/clip/format.h"
#include "media/preview.h"

/// The lines of a recording's side file, which are also those of the daemon's stream (docs/recordings.md).
namespace ungrain::recording {

inline constexpr int kVersion = 1;
inline constexpr size_t kMaxLineBytes = size_t{1} << 20;
inline constexpr std::string_view kSideExtension = ".jsonl";
inline constexpr std::string_view kFramesExtension = ".nv12";
/// The reason for the end of a recording that has the length that was asked for.
inline constexpr std::string_view kComplete = "complete";

struct Header {
    ClipFormat format;
    std::string device;
    std::string driver;
    std::string schedule;
    std::string program;  ///< The daemon's version.
    std::string id;       ///< The same in all segments of one recording.
    uint64_t segment = 1; ///< Only the first begins where the chain's history does.

    bool operator==(const Header&) const = default;
};

/// What runs from the next frame on.
struct ChainState {
    std::string yaml;
    Preview preview = Preview::Off;

    bool operator==(const ChainState&) const = default;
};

/// Frames that went through the chain, but are not in the recording.
struct Lost {
    FrameInfo first;
    uint64_t count = 1;
};

struct End {
    std::string reason;
    std::string next; ///< The next segment's side file, in the same folder. Empty if there is none.
};

/// A line of a type that a later release has added.
struct Unknown {};

using Line = std::variant<Unknown, Header, ChainState, FrameInfo, Lost, End>;

/// A header is of a version that only a later release reads.
class NewerVersion : public Error {
public:
    using Error::Error;
};

/// Throws an Error that says what is wrong, but not where.
Line parse_line(std::string_view text);

/// Each appends one line, with its newline. Those for frames allocate nothing if `to` has room.
void append_line(std::string& to, const Header& header);
void append_line(std::string& to, const ChainState& chain);
void append_line(std::string& to, const FrameInfo& frame);
void append_line(std::string& to, const Lost& lost);
void append_line(std::string& to, const End& end);

} // namespace ungrain::recording
