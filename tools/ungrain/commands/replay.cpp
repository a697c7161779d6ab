#include <sys/eventfd.h>

#include <cerrno>
#include <cstring>
#include <future>

#include <fmt/core.h>

#include "base/error.h"
#include "base/unique_fd.h"
#include "isp/frame_copier.h"
#include "isp/opencl/buffer.h"
#include "settings/config.h"
#include "tools/ungrain/blocking_queue.h"
#include "tools/ungrain/clip_output.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/open_device.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/progress.h"
#include "tools/ungrain/recorded_setup.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

/// One is being read, one filtered and one written; the fourth waits in the device's queue.
constexpr int kSlots = 4;

template <class F>
struct OnExit {
    F action;
    ~OnExit() { action(); }
};

template <class F>
OnExit(F) -> OnExit<F>;

/// Where the right picture starts. Its chroma has to start on a whole sample.
int right_offset(Size size)
{
    return round_up(size.width, 2);
}

/// The clip's own format, at the rate that the user states.
ClipFormat input_format(const ReplayOptions& options, ClipFormat format)
{
    if (const auto& fps = options.fps) {
        if (!(*fps >= kMinFps && *fps <= kMaxFps))
            throw UsageError(fmt::format("--fps must be from {} to {}, not {}", kMinFps, kMaxFps, *fps));
        format.rate = frame_rate(*fps);
    }
    return format;
}

ClipFormat output_format(const ReplayOptions& options, ClipFormat format)
{
    if (options.side_by_side)
        format.layout.size.width += right_offset(format.layout.size);
    if (format.layout.size.width > kMaxSide)
        throw UsageError(fmt::format("--side-by-side takes clips up to {} wide; leave it out", kMaxSide / 2));
    return format;
}

/// Passes a ring of frames from a reading thread, through the device, to a writing thread.
class Replay {
public:
    Replay(Device& device, const ChainConfig& config, ClipReader& input, ClipOutput& output,
           const ReplayOptions& options)
        : device_(device), input_(input), output_(output), format_(input_format(options, input.format())),
          gain_(options.chain.gain), chain_(device, config, format_.layout.size)
    {
        if (input.recording() && follows_recording(options.chain))
            followed_ = input.recording()->chain();
        if (options.side_by_side)
            copier_.emplace(device);
        for (int i = 0; i < kSlots; ++i) {
            Slot& slot = slots_.emplace_back(SharedBuffer(device, format_.layout.bytes()),
                                             SharedBuffer(device, output.layout().bytes()));
            // No kernel writes the column between two pictures of odd width.
            if (options.side_by_side)
                slot.out.buffer().clear();
            free_.push(slot);
        }
    }

    /// Returns the frames written, or nothing if the output's reader left. Signals the eventfd `stop` when
    /// the input is no longer needed.
    std::optional<uint64_t> run(uint64_t limit, int stop, Progress& progress)
    {
        // However a thread ends, it closes the queue that it feeds, and so the others end in turn.
        std::future<void> reader;
        auto writer = std::async(std::launch::async, [&] {
            const OnExit finish{[&] {
                free_.close();
                ::eventfd_write(stop, 1);
            }};
            return write_frames(progress);
        });
        {
            const OnExit finish{[this] { queued_.close(); }};
            reader = std::async(std::launch::async, [this, limit] { read_frames(limit); });
            while (Slot* slot = filled_.pop()) {
                enqueue(*slot);
                queued_.push(*slot);
            }
        }
        const auto written = writer.get();
        if (written)
            reader.get();
        return written;
    }

private:
    struct Slot {
        Slot(SharedBuffer from, SharedBuffer to) : in(std::move(from)), out(std::move(to)) {}

        SharedBuffer in;
        SharedBuffer out;
        FrameInfo info;
        std::shared_ptr<const recording::ChainState> chain;
        Fence done;
    };

    void read_frames(uint64_t limit)
    {
        const OnExit finish{[this] { filled_.close(); }};
        for (uint64_t count = 0; count < limit; ++count) {
            Slot* slot = free_.pop();
            if (!slot || !input_.read(slot->in.memory()))
                return;
            warn_of(input_);
            const auto* recording = input_.recording();
            slot->info = recording ? recording->info() : format_.frame_info(count);
            slot->chain = recording ? recording->chain() : nullptr;
            filled_.push(*slot);
        }
    }

    void enqueue(Slot& slot)
    {
        if (followed_ && slot.chain != followed_) {
            followed_ = slot.chain;
            chain_.change(recorded_chain(*followed_, input_.name()));
        }
        Frame in = format_.layout.frame(slot.in.buffer(), format_.color);
        in.info = slot.info;
        if (gain_)
            in.info.gain = gain_;
        Frame out = output_.layout().frame(slot.out.buffer(), format_.color);
        out.size = in.size;

        slot.in.to_device();
        if (copier_) {
            copier_->enqueue(in, out);
            const size_t offset = right_offset(in.size);
            out.y.offset += offset;
            out.u.offset += offset / 2 * out.u.step;
            out.v.offset += offset / 2 * out.v.step;
        }
        chain_.enqueue(in, out);
        slot.out.to_host();
        slot.done = device_.fence();
    }

    std::optional<uint64_t> write_frames(Progress& progress)
    {
        uint64_t written = 0;
        for (; Slot* slot = queued_.pop(); ++written) {
            slot->done.wait();
            if (!output_.write(slot->out.memory()))
                return std::nullopt;
            progress.advance();
            free_.push(*slot);
        }
        return written;
    }

    Device& device_;
    ClipReader& input_;
    ClipOutput& output_;
    const ClipFormat format_;
    const std::optional<double> gain_;
    std::shared_ptr<const recording::ChainState> followed_; ///< Null if one chain runs throughout.
    std::deque<Slot> slots_;
    std::optional<FrameCopier> copier_;
    Chain chain_; ///< Destroyed before the slots, as it waits for the work that uses them.
    BlockingQueue<Slot> free_;
    BlockingQueue<Slot> filled_;
    BlockingQueue<Slot> queued_;
};

} // namespace

void replay(const ReplayOptions& options)
{
    // Opening a pipe may wait, so a bad configuration is reported first.
    const ClipOptions clip = clip_options(options.input);
    const bool recorded = is_recording(options.input.path, clip);
    Config config = recorded ? Config{} : load_config(options.chain.config, options.chain.overrides);
    const UniqueFd stop(::eventfd(0, EFD_CLOEXEC));
    if (!stop)
        throw Error(fmt::format("cannot make an event descriptor: {}", std::strerror(errno)));

    ClipReader input(options.input.path, clip, stop.get());
    warn_of(input);
    std::optional<uint64_t> total = input.frame_count();
    if (total == 0U)
        input.fail_no_frames();
    const recording::Reader* recording = input.recording();
    const bool as_live = recording && follows_recording(options.chain);
    if (recording)
        config = config_for(*recording, options.chain);
    const uint64_t limit = options.frames > 0 ? options.frames : UINT64_MAX;
    if (options.frames > 0)
        total = std::min(total.value_or(limit), limit);
    ClipOutput output(options.output, output_format(options, input_format(options, input.format())), total,
                      &input);
    if (!as_live)
        warn_if_gain_is_missing(config.chain, options.chain.gain_or(input.info().gain));

    const auto device = recording ? open_device_for(recording->header(), config.device, options.chain)
                                  : open_device(config.device, options.chain.schedule);
    if (as_live)
        warn_of_setup(recording->header(), *device);
    std::optional<uint64_t> written;
    {
        Progress progress(total);
        written = Replay(*device, config.chain, input, output, options).run(limit, stop.get(), progress);
    }
    if (written == 0U)
        input.fail_no_frames();
    if (written && recording)
        warn_of_gaps(*recording);
    if (written && input.leftover() > 0)
        warn(fmt::format("{} is cut off {} bytes into frame {}; the whole frames before it were processed{}",
                         input.name(), input.leftover(), *written + 1,
                         !input.is_raw() ? ""
                                         : ". If they look skewed, --size is wrong or the rows are padded"));
}

} // namespace ungrain::tool
