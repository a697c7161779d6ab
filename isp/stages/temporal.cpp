#include <array>
#include <optional>
#include <utility>

#include "isp/opencl/device.h"
#include "isp/stage.h"
#include "isp/stages/lapped.h"
#include "isp/stages/motion.h"
#include "kernels/arguments.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

/// What is kept of luma, or of chroma, from one frame to the next.
struct State {
    State(Device& device, Queue& queue, Size of, int planes)
        : size(of), values{planes * of.width, of.height}, history{Buffer(device, history_bytes(values)),
                                                                  Buffer(device, history_bytes(values))},
          left{Buffer(device, map_bytes(of)), Buffer(device, map_bytes(of))}, map(device, map_bytes(of))
    {
        for (Buffer* buffer : {&history[0], &history[1], &left[0], &left[1], &map})
            buffer->clear(queue);
    }

    /// Returns the buffers of STATE_PARAMETERS, and swaps them for the next frame.
    auto advance()
    {
        const int last = std::exchange(now, 1 - now);
        valid = true;
        return std::tie(history[last], left[last], history[now], left[now], map);
    }

    size_t bytes_moved() const { return 6 * values.area() + 4 * map_bytes(size); }

    Size size;
    Size values;
    std::array<Buffer, 2> history;
    std::array<Buffer, 2> left;
    Buffer map;
    int now = 0;
    bool valid = false;
};

int vector_spacing(const Params& params)
{
    constexpr std::array kByChoice{0, 16, 8};
    return kByChoice.at(params.choice("motion"));
}

class Temporal : public Stage {
public:
    Temporal(Device& device, const Params& params, Size size, Queue& queue)
        : program_(device, "temporal.cl", {{"SPACING", vector_spacing(params)}},
                   SCRATCH_OF(TEMPORAL_ARRAYS(vector_spacing(params), 2)),
                   lapped_schedule(device.schedule())),
          find_cut_(program_, "find_cut"), filter_luma_(program_, "temporal_luma"),
          filter_chroma_(program_, "temporal_chroma"), luma_(device, queue, size, 1),
          chroma_(device, queue, size.half(), 2), cut_(device, sizeof(int))
    {
        if (vector_spacing(params) > 0)
            motion_.emplace(device, size, vector_spacing(params));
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

        const Params& params = job.params;
        const Size size = job.in.size;
        const Buffer& history = luma_.history[luma_.now];
        if (motion_)
            motion_->enqueue(job.queue, job.in.y, luma_.valid ? &history : nullptr);
        // Without motion the kernels read no vectors, and any buffer will do.
        const Buffer& vectors = motion_ ? motion_->vectors() : cut_;
        // Cuts are found in luma, which needs a strength for that even if it is left alone.
        const Amount one_sigma{1, true};
        const bool has_luma = params.real("luma") > 0;
        const Amount& chroma = params.amount("chroma");
        const Amount& judge = has_luma ? params.amount("luma") : chroma.in_sigma ? one_sigma : chroma;
        find_cut_.run(job.queue, {1, 1}, 0, job.in.y, size, job.noise.luma(judge), history, vectors, cut_);

        const auto settings = [&](bool remember) {
            return TemporalSettings{params.real("frames"), params.real("tolerance"), params.integer("effort"),
                                    !remember};
        };
        const TemporalSettings for_luma = settings(luma_.valid && has_luma);
        filter_luma_.run(job.queue, size, luma_.bytes_moved(), job.in.y, job.out.y, size,
                         job.noise.luma(params.amount("luma")), for_luma, luma_.advance(), vectors, size,
                         cut_);
        if (!job.planes.chroma)
            return;
        const TemporalSettings for_chroma = settings(chroma_.valid);
        filter_chroma_.run(job.queue, chroma_.size, chroma_.bytes_moved(), job.in.u, job.in.v, job.out.u,
                           job.out.v, chroma_.size, job.noise.chroma(chroma), for_chroma, chroma_.advance(),
                           vectors, size, cut_);
    }

    NoiseEffect effect(const Params& /*params*/) const override
    {
        return {.luma_map = luma_.valid ? &luma_.map : nullptr,
                .chroma_map = chroma_.valid ? &chroma_.map : nullptr};
    }

    void reset() override { luma_.valid = chroma_.valid = false; }

    void warm_up(const Job& job) override
    {
        // The search runs from the second frame on.
        enqueue(job);
        enqueue(job);
    }

private:
    Program program_;
    Kernel find_cut_;
    Kernel filter_luma_;
    Kernel filter_chroma_;
    std::optional<MotionSearch> motion_;
    State luma_;
    State chroma_;
    Buffer cut_;
};

} // namespace

const StageType& temporal_stage()
{
    static const StageType kType{
        "temporal",
        "Averages each frame with the earlier ones, along motion, and adds no delay. Put it first, and a "
        "spatial stage with strengths in sigma after it, which then works hardest where this one could do "
        "least.",
        {
            {"luma", ParamType::Strength, 0, 255, Amount{1, true}, "code values",
             "The noise to expect: larger differences between frames count as change. 0 leaves luma alone."},
            {"chroma", ParamType::Strength, 0, 255, Amount{1.2, true}, "code values", "The same for colour."},
            {"tolerance", ParamType::Real, 0.25, 4, Amount{1}, "",
             "How much of a difference somewhat above the noise is still averaged. Lower it against ghosts "
             "and smeared texture behind moving things; still areas hardly change."},
            {"frames", ParamType::Real, 1, 64, Amount{12}, "",
             "About how many frames a still area is averaged over. More is cleaner, and lets faint changes "
             "show later."},
            {"motion",
             ParamType::Choice,
             0,
             0,
             std::string("blocks"),
             "",
             "`none` is the quickest, and enough for a fixed camera. `blocks` follows each 16x16 block. "
             "`overlapped` follows four times as many, which suits small moving things.",
             {"none", "blocks", "overlapped"}},
            effort_parameter(),
        },
        make_stage<Temporal>,
        {.denoises = true, .keeps_history = true},
    };
    return kType;
}

} // namespace ungrain
