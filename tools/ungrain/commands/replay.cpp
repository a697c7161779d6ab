#include <sys/eventfd.h>

#include <cerrno>
#include <future>
#include <utility>

#include <fmt/core.h>

#include "base/system_error.h"
#include "base/unique_fd.h"
#include "isp/chain.h"
#include "isp/frame_copier.h"
#include "isp/opencl/buffer.h"
#include "media/jpeg/stream.h"
#include "settings/config.h"
#include "tools/ungrain/blocking_queue.h"
#include "tools/ungrain/clip_output.h"
#include "tools/ungrain/commands.h"
#include "tools/ungrain/options.h"
#include "tools/ungrain/progress.h"
#include "tools/ungrain/recorded_setup.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

/// One is being read, one filtered and one written; the fourth waits in the device's queue.
constexpr int kSlots = 4;
/// Where frames are copied, one more is on its way to the device and one on its way back.
constexpr int kCopySlots = 2;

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

ClipFormat output_format(const ReplayOptions& options, ClipFormat format, const ChainConfig& chain)
{
    format.layout.size = chain.output_size(format.layout.size);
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
          gain_(options.chain.gain), side_by_side_(options.side_by_side),
          chain_(device, config, format_.layout.size)
    {
        if (input.recording() && follows_recording(options.chain))
            followed_ = input.recording()->chain();
        if (!device.info().shares_host_memory)
            copies_.emplace(device);
        add_slots();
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
            while (Slot* slot = filled_.pop())
                feed(*slot);
            drain();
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
        Fence filtered;
        Fence downloaded; ///< Only with CopyQueues.
    };

    /// A device with memory of its own can copy in both directions while kernels run, but only for other
    /// queues than theirs.
    struct CopyQueues {
        explicit CopyQueues(Device& device) : up(device), down(device) {}

        Queue up;
        Queue down;
    };

    /// A slot stays with its frame for as long as the chain holds that.
    void add_slots()
    {
        while (std::ssize(slots_) < kSlots + (copies_ ? kCopySlots : 0) + chain_.delay()) {
            Slot& slot = slots_.emplace_back(SharedBuffer(device_, format_.layout.bytes()),
                                             SharedBuffer(device_, output_.layout().bytes()));
            // No kernel writes the column between two pictures of odd width.
            if (side_by_side_)
                slot.out.buffer().clear(device_.queue());
            free_.push(slot);
        }
    }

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

    void follow(const std::shared_ptr<const recording::ChainState>& state)
    {
        followed_ = state;
        const ChainConfig config = parse_recorded(*state, input_.name()).chain;
        if (!config.builds_like(chain_.config())) {
            drain();
            aligner_.reset();
        }
        if (config.output_size(chain_.size()) != chain_.output_size())
            throw Error(
                fmt::format("the chain in {} changes the picture's size part-way, which one clip cannot "
                            "hold. Stop before that with --frames, or name one chain with -c",
                            input_.name()));
        chain_.change(config);
        add_slots();
    }

    void feed(Slot& slot)
    {
        if (followed_ && slot.chain != followed_)
            follow(slot.chain);
        Frame in = format_.frame(slot.in.buffer());
        in.info = slot.info;
        if (gain_)
            in.info.gain = gain_;
        upload(slot);
        chain_.feed(in);
        in_chain_.push_back(&slot);
        if (chain_.ready())
            take();
    }

    void drain()
    {
        for (chain_.drain(); chain_.ready();)
            take();
    }

    void take()
    {
        Slot& slot = *in_chain_.front();
        in_chain_.pop_front();
        const Preview preview = followed_ ? slot.chain->preview : Preview::Off;
        Frame in = format_.frame(slot.in.buffer());
        if (side_by_side_ || preview != Preview::Off) {
            if (!aligner_) {
                aligner_.emplace(device_.queue(), chain_.config(), in.size);
                copier_.emplace(device_);
            }
            in = aligner_->enqueue(in);
        }
        Frame out = output_.layout().frame(slot.out.buffer(), format_.color);
        out.size = chain_.output_size();
        if (side_by_side_) {
            copier_->enqueue(device_.queue(), in, out);
            const size_t offset = right_offset(in.size);
            out.y.offset += offset;
            out.u.offset += offset / 2 * out.u.step;
            out.v.offset += offset / 2 * out.v.step;
        }
        chain_.take(out);
        if (copier_)
            enqueue_preview(device_.queue(), *copier_, in, out, preview);
        download(slot);
        queued_.push(slot);
    }

    /// A slot is free only after its fences, so no kernel still reads what this overwrites.
    void upload(Slot& slot)
    {
        if (copies_) {
            slot.in.buffer().write(copies_->up, slot.in.memory());
            device_.queue().start_after(copies_->up.fence());
        } else {
            slot.in.to_device();
        }
    }

    void download(Slot& slot)
    {
        if (!copies_)
            slot.out.to_host();
        slot.filtered = device_.queue().fence();
        if (copies_) {
            copies_->down.start_after(slot.filtered);
            slot.out.buffer().read(copies_->down, slot.out.memory());
            slot.downloaded = copies_->down.fence();
        }
    }

    std::optional<uint64_t> write_frames(Progress& progress)
    {
        uint64_t written = 0;
        for (; Slot* slot = queued_.pop(); ++written) {
            slot->filtered.wait();
            slot->downloaded.wait();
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
    const bool side_by_side_;
    std::shared_ptr<const recording::ChainState> followed_; ///< Null if one chain runs throughout.
    std::deque<Slot> slots_;
    std::deque<Slot*> in_chain_;
    std::optional<FrameCopier> copier_;
    Chain chain_;                    ///< Destroyed before the slots, as it waits for the work that uses them.
    std::optional<Aligner> aligner_; ///< Likewise.
    std::optional<CopyQueues> copies_; ///< Likewise.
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
        throw SystemError("cannot make an event descriptor");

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
    ClipOutput output(options.output,
                      output_format(options, input_format(options, input.format()), config.chain), total,
                      &input);
    if (!as_live)
        warn_if_gain_is_missing(config.chain, options.chain.gain_or(input.info().gain));

    const auto device =
        open_device(config.device, options.chain.schedule, recording ? &recording->header() : nullptr);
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
    if (written && input.mjpeg() && input.mjpeg()->damaged() > 0)
        warn(input.mjpeg()->damage());
    if (written && input.leftover() > 0)
        warn(fmt::format("{} is cut off {} bytes into frame {}; the whole frames before it were processed{}",
                         input.name(), input.leftover(), *written + 1,
                         !input.is_raw() ? ""
                                         : ". If they look skewed, --size is wrong or the rows are padded"));
}

} // namespace ungrain::tool
