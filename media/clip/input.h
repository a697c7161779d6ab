#pragma once

// The inside of a ClipReader: one class for each kind of clip.

#include <memory>
#include <vector>

#include <sys/stat.h>

#include "base/unique_fd.h"
#include "media/clip/format.h"
#include "media/clip/options.h"
#include "media/clip/raw_check.h"

namespace ungrain {

namespace recording {
class Reader;
}
class MjpegStream;

/// ClipReader documents the members. It also counts the frames, and clears the counts at a rewind().
class ClipInput {
public:
    ClipInput(std::string clip_name, const ClipOptions& options)
        : name(std::move(clip_name)), options_(options)
    {
    }
    ClipInput(const ClipInput&) = delete;
    ClipInput& operator=(const ClipInput&) = delete;
    virtual ~ClipInput() = default;

    /// `frame` has the size of one.
    virtual bool read(std::span<uint8_t> frame) = 0;
    virtual bool skip() = 0;
    virtual void rewind() {}
    virtual std::optional<uint64_t> frame_count() const = 0;
    virtual bool can_rewind() const { return frame_count().has_value(); }
    /// A path to each file that it reads, or will.
    virtual std::vector<std::string> files() const = 0;
    virtual bool reads_from(const struct stat& file) const;
    virtual const recording::Reader* recording() const { return nullptr; }
    virtual const MjpegStream* mjpeg() const { return nullptr; }

    const std::string name;
    ClipFormat format;
    bool raw = false;
    uint64_t frames_read = 0;
    size_t leftover = 0;
    std::vector<std::string> warnings;

protected:
    // For frames without a header, in this order. `file` is the one that holds them, or the first.

    void require_size() const;
    /// Takes the format from the options and the file's name.
    void describe_raw(const std::string& file);
    /// Whether the chroma planes have rows of padding, which some programs give to luma alone.
    bool may_pad_luma_alone() const;
    /// Takes those rows out of the layout if the picture, or else the length, shows none.
    void settle_chroma_rows(const RawBytes& bytes, const std::string& file);
    /// Warns or fails if the data contradicts the layout.
    void check_raw(const RawBytes& bytes, const std::string& file);

private:
    ClipOptions options_;
};

/// Y4M, MJPEG or raw frames from a file, a pipe or standard input.
std::unique_ptr<ClipInput> open_stream(const std::string& path, const ClipOptions& options, int stop);
std::unique_ptr<ClipInput> open_folder(const std::string& path, const ClipOptions& options);

/// Does not wait for a FIFO's writer, since nothing could end that wait.
UniqueFd open_to_read(const std::string& path);
/// Fills `to` from the file `name`, or throws an Error.
void read_at(int fd, uint64_t offset, std::span<uint8_t> to, const std::string& name);

} // namespace ungrain
