#include "media/jpeg/stream.h"

#include <utility>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain {

MjpegStream::MjpegStream(std::string name, const JpegSplitter::Read& read, std::string start)
    : name_(std::move(name)), read_(read), splitter_(read, std::move(start))
{
    constexpr uint64_t kPatience = 100; // A pipe of unreadable frames may never end.
    while (!ahead_) {
        const auto frame = damaged_ < kPatience ? splitter_.next() : std::nullopt;
        if (!frame)
            throw Error(
                fmt::format("{} is compressed as JPEG, but has no frame that can be read{}. Check the "
                            "program that wrote it, or convert it:\n"
                            "  ffmpeg -i INPUT -pix_fmt yuv420p converted.y4m",
                            name_, damaged_ != 0 ? fmt::format(" ({})", first_damage_) : ""));
        if (!frame->ends_with(kJpegEnd))
            take("it is cut off");
        else if (const auto size = JpegDecoder::claimed_size(*frame))
            ahead_ = take(decoder_.emplace(*size).decode(*frame));
        else
            take("its header is damaged, or not that of an 8-bit YUV or grey JPEG of a possible size");
    }
}

/// Counts a frame, and tells whether it is good.
bool MjpegStream::take(const std::string& problem)
{
    ++seen_;
    if (!problem.empty() && damaged_++ == 0)
        first_damage_ = fmt::format("frame {}: {}", seen_, problem);
    return problem.empty();
}

bool MjpegStream::advance()
{
    if (std::exchange(ahead_, false))
        return true;
    while (const auto frame = splitter_.next())
        if (take(decoder_->decode(*frame)))
            return true;
    return false;
}

void MjpegStream::restart()
{
    splitter_ = JpegSplitter(read_);
    ahead_ = false;
    seen_ = damaged_ = 0;
}

std::string MjpegStream::damage() const
{
    if (damaged_ == 0)
        return {};
    return fmt::format("skipped {} damaged frame{} of {}, first {}", damaged_, damaged_ == 1 ? "" : "s",
                       name_, first_damage_);
}

uint64_t MjpegStream::count_frames(const JpegSplitter::Read& read) const
{
    uint64_t count = 0;
    JpegSplitter splitter(read);
    while (const auto frame = splitter.next())
        if (frame->ends_with(kJpegEnd) && JpegDecoder::claimed_size(*frame) == decoder_->layout().size)
            ++count;
    return count;
}

} // namespace ungrain
