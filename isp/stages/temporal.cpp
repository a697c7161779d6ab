#include <array>
#include <optional>
#include <utility>

#include "isp/opencl/device.h"
#include "isp/scratch_frame.h"
#include "isp/stage.h"
#include "isp/stages/changes.h"
#include "isp/stages/lapped.h"
#include "isp/stages/motion.h"
#include "kernels/arguments.h"
#include "kernels/sizes.h"
#include "kernels/weights/large.h"
#include "kernels/weights/medium.h"
#include "kernels/weights/small.h"

namespace ungrain {
namespace {

int vector_spacing(const Params& params)
{
    constexpr std::array kByChoice{0, 16, 8};
    return kByChoice.at(params.choice("motion"));
}

/// The kernel of kernels/temporal.cl and its network, for the history or, with `ahead`, for the next frame.
struct Blender {
    Blender(Device& device, int spacing, int model, int planes, bool ahead)
        : trained(ahead ? choose_weights(0, planes, weights::kAheadLarge)
                        : choose_weights(model, planes, weights::kTemporalSmall, weights::kTemporalMedium,
                                         weights::kTemporalLarge)),
          program(device, "temporal.cl",
                  {{"SPACING", spacing}, {"PLANES", planes}, {"MODEL", model}, {"AHEAD", ahead}},
                  SCRATCH_OF(TEMPORAL_ARRAYS(spacing, planes, model > 0, std::ssize(trained))),
                  lapped_schedule(device.schedule(), planes, model)),
          kernel(program, "temporal"), network(device, std::as_bytes(trained))
    {
    }

    std::span<const float> trained;
    Program program;
    Kernel kernel;
    Buffer network;
};

/// Luma, or chroma: the kernels of kernels/temporal.cl, and what they keep from one frame to the next.
struct Track {
    Track(Queue& queue, const Params& params, Size frame, int planes)
        : is_chroma(planes == 2),
          size(is_chroma ? frame.half() : frame), values{planes * size.width, size.height},
          blend(queue.device(), vector_spacing(params), model_of(params), planes, false),
          history{Buffer(queue.device(), history_bytes(values)),
                  Buffer(queue.device(), history_bytes(values))},
          state{Buffer(queue.device(), (1 + MEMORIES) * map_bytes(size)),
                Buffer(queue.device(), (1 + MEMORIES) * map_bytes(size))},
          map(queue.device(), map_bytes(size))
    {
        for (Buffer* buffer : {&history[0], &history[1], &state[0], &state[1], &map})
            buffer->clear(queue);
        if (params.integer("delay") > 0) {
            blend_ahead.emplace(queue.device(), vector_spacing(params), kLargeModel, planes, true);
            remember.emplace(blend_ahead->program, "remember");
        }
    }

    std::tuple<Plane, Plane> planes_of(const Frame& frame) const
    {
        return {is_chroma ? frame.u : frame.y, is_chroma ? frame.v : frame.y};
    }

    bool is_chroma;
    Size size;
    Size values;
    Blender blend;
    std::optional<Blender> blend_ahead;
    std::optional<Kernel> remember;
    /// Index `now` holds the latest. The other history buffer is free, and holds the next frame if `delay` is
    /// set.
    std::array<Buffer, 2> history, state;
    Buffer map;
    int now = 0;
    bool valid = false;
};

/// Finds the motion, repeats and cuts between a frame and the picture that it is blended with.
struct Survey {
    Survey(Queue& queue, const Params& params, Size size)
        : spacing(vector_spacing(params)), changes(queue, size)
    {
        if (spacing > 0)
            motion.emplace(queue.device(), size, spacing);
    }

    /// Without motion the kernels read no vectors, and any buffer will do.
    const Buffer& vectors() const { return motion ? motion->vectors() : changes.result(); }

    int spacing;
    ChangeFinder changes;
    std::optional<MotionSearch> motion;
};

class Temporal : public Stage {
public:
    Temporal(Device& /*device*/, const Params& params, Size size, Queue& queue)
        : luma_(queue, params, size, 1), chroma_(queue, params, size, 2), past_(queue, params, size)
    {
        if (params.integer("delay") > 0) {
            future_.emplace(queue, params, size);
            between_.emplace(queue, size);
        }
    }

    /// Motion and cuts are found in luma, so chroma needs luma's history too.
    Planes planes(const Params& params) const override
    {
        return {params.real("luma") > 0 || params.real("chroma") > 0, params.real("chroma") > 0};
    }

    void enqueue(const Job& job) override
    {
        luma_.valid = luma_.valid && job.planes.luma;
        chroma_.valid = chroma_.valid && job.planes.chroma;
        if (!job.planes.luma)
            return;
        const bool has_next = future_ && between_ && !job.ahead.empty();
        const Frame blended = has_next ? between_->frame(job.in) : job.out;
        blend_history(job, blended);
        if (has_next)
            blend_next_frame(job, blended, *future_);
    }

    NoiseEffect effect(const Params& /*params*/) const override
    {
        return {.luma_map = luma_.valid ? &luma_.map : nullptr,
                .chroma_map = chroma_.valid ? &chroma_.map : nullptr};
    }

    void reset() override { luma_.valid = chroma_.valid = future_valid_ = false; }

    void warm_up(const Job& job) override
    {
        // The search runs from the second frame on.
        enqueue(job);
        enqueue(job);
    }

private:
    /// Cuts are detected in luma, so that needs a luma strength even when luma is not filtered.
    static Noise::Arguments cut_strength(const Job& job)
    {
        const Amount& chroma = job.params.amount("chroma");
        if (job.params.real("luma") > 0)
            return job.noise.luma(job.params.amount("luma"));
        return job.noise.luma(chroma.in_sigma ? Amount{1, true} : chroma);
    }

    /// Blends `in` with the track's history at `other`, and writes the new history to 1 - `other`.
    static void run(Blender& blender, const Job& job, const Track& track, const Survey& survey,
                    const Frame& in, const Frame& out, int other, bool forget)
    {
        const Params& params = job.params;
        const Amount& strength = params.amount(track.is_chroma ? "chroma" : "luma");
        const TemporalSettings settings{params.real("frames"), params.real("tolerance"),
                                        params.integer("effort"), forget || strength.value == 0};
        blender.kernel.run(
            job.queue, track.size, 6 * track.values.area() + (4 + 2 * MEMORIES) * map_bytes(track.size),
            track.planes_of(in), track.planes_of(out), track.size,
            track.is_chroma ? job.noise.chroma(strength) : job.noise.luma(strength), blender.network,
            settings, track.history[other], track.state[track.now], track.history[1 - other],
            track.state[1 - track.now], track.map, survey.vectors(), in.size, survey.changes.result());
    }

    void blend_history(const Job& job, const Frame& out)
    {
        const Buffer& history = luma_.history[luma_.now];
        if (past_.motion)
            past_.motion->enqueue(job.queue, job.in.y, luma_.valid ? &history : nullptr);
        past_.changes.compare(job.queue, job.in);
        past_.changes.conclude(job.queue, job.in.y, cut_strength(job), history, past_.vectors(),
                               past_.spacing, !luma_.valid);
        for (Track* track : {&luma_, &chroma_}) {
            if (track->is_chroma && !job.planes.chroma)
                continue;
            run(track->blend, job, *track, past_, job.in, out, track->now,
                !std::exchange(track->valid, true));
            track->now = 1 - track->now;
        }
    }

    void blend_next_frame(const Job& job, const Frame& in, Survey& future)
    {
        const Frame& next = job.ahead.front();
        for (Track* track : {&luma_, &chroma_}) {
            if (!track->valid || !track->remember || !track->blend_ahead)
                continue;
            const Buffer& laid_out = track->history[1 - track->now];
            track->remember->run(job.queue, track->size, 3 * track->values.area(), track->planes_of(next),
                                 track->size, laid_out);
            if (!track->is_chroma) {
                if (future.motion) {
                    if (!std::exchange(future_valid_, true))
                        future.motion->enqueue(job.queue, in.y, nullptr);
                    future.motion->compare_with(job.queue, next.y);
                    future.motion->enqueue(job.queue, in.y, &laid_out);
                }
                future.changes.compare(job.queue, job.in);
                future.changes.begin(job.queue);
                future.changes.compare(job.queue, next);
                future.changes.conclude(job.queue, in.y, cut_strength(job), laid_out, future.vectors(),
                                        future.spacing, false);
            }
            run(*track->blend_ahead, job, *track, future, in, job.out, 1 - track->now, false);
        }
    }

    Track luma_;
    Track chroma_;
    Survey past_;
    std::optional<Survey> future_;
    bool future_valid_ = false;           ///< The last vectors of `future_` belong to this scene.
    std::optional<ScratchFrame> between_; ///< Blended with the history, but not yet with the next frame.
};

} // namespace

const StageType& temporal_stage()
{
    static const StageType kType{
        "temporal",
        "Averages each frame with earlier ones, following motion. Put it first, followed by a spatial stage "
        "with strengths in sigma. That stage then filters hardest where this one left the most noise.",
        {
            {"luma", ParamType::Strength, 0, 255, Amount{1, true}, "code values",
             "The sigma of the expected noise. Larger differences between frames are treated as real change. "
             "0 leaves luma unchanged."},
            {"chroma", ParamType::Strength, 0, 255, Amount{1, true}, "code values", "The same for colour."},
            {"tolerance", ParamType::Real, 0.25, 4, Amount{1}, "",
             "How much averaging is still done where frames differ by somewhat more than the noise. Lower it "
             "to reduce ghosting and smeared texture behind moving objects. It has little effect on still "
             "areas."},
            {"frames", ParamType::Real, 1, 64, Amount{24}, "",
             "About how many frames a still area is averaged over. More frames give a cleaner picture, but "
             "faint changes take longer to appear."},
            {"motion",
             ParamType::Choice,
             0,
             0,
             std::string("blocks"),
             "",
             "How motion is tracked. `none` is the fastest, and enough for a fixed camera. `blocks` tracks "
             "each 16x16 block. `overlapped` tracks four times as many blocks, which suits small moving "
             "objects.",
             {"none", "blocks", "overlapped"}},
            effort_parameter(),
            {"delay", ParamType::Integer, 0, 1, 0, "frames",
             "With 1, the stage also uses the next frame, which helps most on moving objects. This delays "
             "the output by one frame."},
        },
        make_stage<Temporal>,
        {.denoises = true,
         .keeps_history = true,
         .delay = [](const Params& params) { return params.integer("delay"); }},
    };
    return kType;
}

} // namespace ungrain
