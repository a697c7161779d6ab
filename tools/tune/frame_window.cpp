#include "tools/tune/frame_window.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain::tune {

namespace {

constexpr int kNowhere = std::numeric_limits<int>::max();
constexpr int kLongestWalk = 8;

} // namespace

FrameWindow::FrameWindow(ClipReader reader, size_t frames) : reader_(std::move(reader)), capacity_(frames)
{
    const auto count = reader_.frame_count();
    if (!count || !reader_.can_rewind())
        throw UsageError(
            fmt::format("{} can be read only once; write it to a file, and tune on that", name()));
    if (*count == 0)
        reader_.fail_no_frames();
    count_ = static_cast<int>(std::min<uint64_t>(*count, kNowhere));
    if (reader_.mjpeg()) { // Only decoding tells how many of its frames are whole.
        for (count_ = 0; reader_.skip();)
            ++count_;
        reader_.rewind();
    }
}

const FrameWindow::Entry& FrameWindow::at(int number)
{
    if (number < next_ - std::ssize(window_)) {
        window_.clear();
        reader_.rewind();
        next_ = 0;
    }
    // After a seek or a change, the frames before the run-up are of no use.
    if (number - next_ > kLongestWalk) {
        window_.clear();
        int place = std::exchange(next_, kNowhere);
        while (place < number && reader_.skip())
            ++place;
        next_ = place;
    }
    while (next_ <= number) {
        Entry entry;
        if (window_.size() == capacity_) {
            entry = std::move(window_.front());
            window_.pop_front();
        }
        entry.bytes.resize(format().layout.bytes());
        // After a failure, the next call starts over.
        const int place = std::exchange(next_, kNowhere);
        if (!reader_.read(entry.bytes))
            throw Error(fmt::format("{} ends after {} frames, though its length promised {}; "
                                    "if it was changed, start ungrain tune again",
                                    name(), place, count_));
        next_ = place + 1;
        entry.info = reader_.info();
        window_.push_back(std::move(entry));
    }
    return window_[window_.size() - (next_ - number)];
}

} // namespace ungrain::tune
