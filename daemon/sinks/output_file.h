#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "isp/clip/unique_fd.h"

namespace ungrain {

/// Where a file sink's bytes go: a new regular file, a FIFO, a device, or standard output for "-".
/// It never overwrites. One thread uses it at a time.
class OutputFile {
public:
    enum class Kind { Regular, Fifo, Device, StandardOutput };

    /// Opens at once, to find mistakes early. Only a FIFO may stay closed, for want of a reader.
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile() { close(); }

    Kind kind() const { return kind_; }
    /// For a regular file, the numbered name in use.
    const std::string& name() const { return name_; }
    bool is_open() const { return static_cast<bool>(fd_); }

    /// False if a FIFO has no reader. A regular file takes the next free number.
    bool open();
    /// Removes a regular file that is still empty.
    void close();

    /// Writes one frame. False if the reader has left or a stop was requested. If it throws, a regular
    /// file ends on the frame before.
    bool write(std::string_view prefix, std::span<const uint8_t> frame, const std::stop_token& stop);

private:
    void create();
    bool write_all(const void* data, size_t size, const std::stop_token& stop);

    std::string path_;
    std::string name_;
    Kind kind_;
    UniqueFd fd_;
    int64_t length_ = 0;
};

} // namespace ungrain
