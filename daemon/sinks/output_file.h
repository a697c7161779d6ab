#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

#include "base/unique_fd.h"
#include "daemon/clock.h"
#include "daemon/doorbell.h"
#include "daemon/sinks/fifo.h"
#include "daemon/sinks/write_back.h"
#include "media/series/series.h"

namespace ungrain {

/// Where a file sink's bytes go: a series of new regular files, a FIFO, a device, or standard output for
/// "-". It never overwrites. One thread uses it at a time, but any may ask for kind() and name(), or
/// call retire().
class OutputFile {
public:
    enum class Kind { Regular, Fifo, Device, StandardOutput };

    /// Opens nothing. With `live`, writing is paced to the disk.
    OutputFile(const std::string& path, const SeriesLimits& limits, bool live);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile() { close(); }

    Kind kind() const { return kind_; }
    const std::string& name() const { return name_; }
    /// For a regular file, the numbered name last opened.
    const std::string& current_name() const { return current_name_; }
    bool is_open() const { return static_cast<bool>(fd_); }
    /// Whether closing and opening gives a stream of its own.
    bool can_reopen() const { return kind_ == Kind::Regular || kind_ == Kind::Fifo || !used_; }

    /// Opens the path, to find mistakes early, but leaves no regular file.
    void try_out();
    /// False if a FIFO has no reader. A regular file takes the next number.
    bool open();
    /// Removes a regular file that is still empty.
    void close();
    /// Closes, and does not open a FIFO for its present reader again.
    void hang_up();
    /// Closes after an error, and holds on to nothing, so that the disk can be changed.
    void abandon();
    /// As Fifo::retire().
    void retire() { fifo_.retire(); }
    /// Waits for the bell, or without limit for -1. False if a FIFO's reader leaves first: closing it at once
    /// empties the pipe, and keeps the next reader from joining the old stream.
    [[nodiscard]] bool idle(const Doorbell& bell, int timeout_ms) const;
    /// Whether a pipe holds bytes that its reader has not taken.
    bool has_backlog() const;
    /// Hangs up on a FIFO's reader if it has taken nothing for a while and another is waiting.
    bool evict_reader(Clock::time_point stalled_since);

    /// As Series::wants_cut().
    bool wants_cut(uint64_t bytes, double seconds) const
    {
        return series_ && series_->wants_cut(bytes, seconds);
    }
    /// Whether the open regular file has lost its name, so that it would fill the disk unseen.
    bool was_deleted() const;
    /// False if the folder cannot be written, or its disk is so full that a new file would soon end.
    bool has_room(uint64_t frame_bytes);

    /// Writes one frame. False if the reader has left or a stop was requested. If it throws, a regular
    /// file ends on the frame before.
    bool write(std::string_view prefix, std::span<const uint8_t> frame, const std::stop_token& stop);
    /// Of a regular file.
    uint64_t length() const { return length_; }
    /// Replaces bytes that a regular file has already.
    void rewrite(uint64_t offset, std::span<const uint8_t> bytes);

private:
    void look_again();
    void note_earlier_files();
    bool write_bytes(std::span<const std::byte> rest, const std::stop_token& stop);
    [[noreturn]] void fail_to_write(int code) const;

    std::atomic<Kind> kind_;
    const std::string name_;
    const bool live_;
    std::string current_name_;
    UniqueFd fd_;
    bool used_ = false; ///< It has been open.
    Fifo fifo_;

    // For a regular file.
    std::optional<Series> series_;
    std::string folder_;
    std::string first_;   ///< The first file of this run.
    std::string earlier_; ///< The next that max_size deletes, if an earlier run made it.
    bool warned_of_deleting_ = false;
    int64_t length_ = 0;
    WriteBack write_back_;
    std::jthread reaper_; ///< Frees the blocks of a deleted segment, which takes longer than the queue lasts.
};

} // namespace ungrain
