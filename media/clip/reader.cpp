#include "media/clip/reader.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "base/error.h"
#include "media/clip/names.h"
#include "media/clip/rate_meter.h"
#include "media/recording/reader.h"

namespace ungrain {
namespace {

/// The side file of the recording that `path` names: itself, or the one beside a .nv12 file. Empty if none.
std::string side_file_of(const std::string& path)
{
    if (has_extension(path, recording::kSideExtension))
        return path;
    if (!path.ends_with(recording::kFramesExtension))
        return {};
    const std::string side_file =
        path.substr(0, path.size() - recording::kFramesExtension.size()).append(recording::kSideExtension);
    return ::access(side_file.c_str(), F_OK) == 0 ? side_file : "";
}

class RecordingInput : public ClipInput {
public:
    RecordingInput(const std::string& path, const ClipOptions& options)
        : ClipInput(path, options), reader_(side_file_of(path))
    {
        format = reader_.header().format;
        if (!format.rate)
            format.rate = measure_rate();
    }

    bool read(std::span<uint8_t> frame) override { return reader_.read(frame); }
    bool skip() override { return reader_.skip(); }
    void rewind() override { reader_.rewind(); }
    std::optional<uint64_t> frame_count() const override { return reader_.frame_count(); }
    std::vector<std::string> files() const override { return reader_.files(); }
    const recording::Reader* recording() const override { return &reader_; }

private:
    Ratio measure_rate()
    {
        RateMeter meter;
        try {
            for (size_t i = 0; i <= RateMeter::kWindow && reader_.skip(); ++i)
                meter.add(reader_.info().timestamp_ns);
        } catch (const Error&) {
            // Reading reports the damage, after the frames before it.
        }
        reader_.rewind();
        return meter.rate().value_or(kRawRate);
    }

    recording::Reader reader_;
};

std::unique_ptr<ClipInput> open_input(const std::string& path, const ClipOptions& options, int stop)
{
    if (is_recording(path, options))
        return std::make_unique<RecordingInput>(path, options);
    return is_frame_folder(path) ? open_folder(path, options) : open_stream(path, options, stop);
}

} // namespace

bool is_recording(const std::string& path, const ClipOptions& options)
{
    const std::string side_file = side_file_of(path);
    return !side_file.empty() &&
           (side_file == path || !options.size || options.origin == ClipOptions::Origin::Config);
}

ClipReader::ClipReader(const std::string& path, const ClipOptions& options, int stop)
    : input_(open_input(path, options, stop))
{
    for (const std::string& file : input_->files())
        claims_.add(file);
    if (!is_raw() && !options.for_raw_only)
        check_agreement(options, format().layout, name());
    if (options.mjpeg && !mjpeg() && !options.for_raw_only)
        options.fail(
            fmt::format("{} is not MJPEG; leave out '{}'", name(), options.spell("format", "mjpeg")));
    // Said here, before anyone allocates the frames that a header promises. A recording may still tell why.
    if (!recording() && !mjpeg() && frame_count() == 0U)
        fail_no_frames();
    ColorSpace& color = input_->format.color;
    color = {options.matrix.value_or(color.matrix), options.range.value_or(color.range)};
}

bool ClipReader::read(std::span<uint8_t> frame)
{
    const size_t size = format().layout.bytes();
    if (frame.size() < size)
        throw std::logic_error("the memory is too small for a frame of this clip");
    const bool whole = input_->read(frame.first(size));
    input_->frames_read += whole ? 1 : 0;
    return whole;
}

bool ClipReader::skip()
{
    const bool whole = input_->skip();
    input_->frames_read += whole ? 1 : 0;
    return whole;
}

FrameInfo ClipReader::info() const
{
    return recording() ? recording()->info()
                       : format().frame_info(std::max<uint64_t>(input_->frames_read, 1) - 1);
}

void ClipReader::fail_no_frames() const
{
    const Layout& layout = format().layout;
    throw Error(fmt::format("{} holds no whole frame; one of {}x{} takes {} bytes", name(), layout.size.width,
                            layout.size.height, layout.bytes()));
}

void ClipReader::rewind()
{
    input_->rewind();
    input_->frames_read = 0;
    input_->leftover = 0;
}

bool ClipReader::is_same_file(const std::string& path) const
{
    struct stat file {};
    return (path == "-" ? ::fstat(STDOUT_FILENO, &file) : ::stat(path.c_str(), &file)) == 0 &&
           input_->reads_from(file);
}

} // namespace ungrain
