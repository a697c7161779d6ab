#include <algorithm>
#include <cmath>

#include "isp/opencl/buffer.h"
#include "isp/opencl/device.h"
#include "isp/opencl/kernel.h"
#include "isp/stage.h"
#include "kernels/sizes.h"

namespace ungrain {
namespace {

/// The running mean is over about this many frames.
constexpr int kMeanFrames = 32;
/// After this many frames the mean changes slowly, so specks and columns are only searched for once every
/// kTurns frames.
constexpr int kLearningFrames = 8;
constexpr int kTurns = 4;
/// The steps between columns are averaged over about this many measurements.
constexpr int kColumnMeasurements = 16;

Schedule stripes_schedule(Schedule schedule)
{
    schedule.tile = {64, 1};
    return schedule;
}

/// The rows or the columns of all three planes, as kernels/stripes.cl keeps them.
struct Stripes {
    Stripes(Queue& queue, const Program& program, const char* measure_name, int lines, int length)
        : shape{lines, length}, measure(program, measure_name), solve(program, "solve"),
          lists(queue.device(), sizeof(float) * 3 * STRIPE_LISTS * STRIPE_PITCH(lines)),
          offsets(queue.device(), sizeof(int16_t) * 3 * STRIPE_PITCH(lines))
    {
        lists.clear(queue);
    }

    /// `inputs` are the first arguments of the measuring kernel, which reads `bytes`. A `rate` of 1 discards
    /// the earlier measurements.
    template <class... Inputs>
    void find(Queue& queue, float limit, float rate, size_t bytes, const Inputs&... inputs)
    {
        if (limit > 0)
            measure.run(queue, {shape.width, 3}, bytes, inputs..., lists);
        solve.run(queue, {1, 3}, lists.size() / 2, lists, shape, limit, rate, offsets);
    }

    Size shape;
    Kernel measure, solve;
    Buffer lists, offsets;
};

class Defects : public Stage {
public:
    Defects(Device& device, const Params& /*params*/, Size size, Queue& queue)
        : stripes_program_(device, "stripes.cl", {}, {}, stripes_schedule(device.schedule())),
          program_(device, "defects.cl", {}, {}, streaming_schedule(device.schedule())),
          rows_(queue, stripes_program_, "measure_rows", size.height, size.width),
          columns_(queue, stripes_program_, "measure_columns", size.width, size.height),
          remember_(program_, "remember"), find_in_luma_(program_, "find_in_luma"),
          find_in_chroma_(program_, "find_in_chroma"), admit_ranks_(program_, "admit_ranks"),
          mend_(program_, "mend"), marks_(device, MEAN_VALUES(size.width, size.height)),
          means_(device, marks_.size() * sizeof(int16_t)), census_(device, sizeof(SpeckCensus))
    {
        means_.clear(queue);
    }

    Planes planes(const Params& params) const override
    {
        const bool any = params.real("threshold") + params.real("rows") + params.real("columns") > 0;
        return {any, any};
    }

    void enqueue(const Job& job) override
    {
        if (!job.planes.luma)
            return reset();
        const Size size = job.in.size;
        const size_t samples = size.area() + 2 * size.half().area();
        const std::tuple in{job.in.y, job.in.u, job.in.v};
        const bool has_mean = frames_ > 0;
        // A mean of few frames would keep much of their row noise, so early frames are corrected before they
        // are added. Later ones are added almost uncorrected, so that an early wrong correction fades.
        const float row_share = 6 / static_cast<float>(6 + frames_);
        frames_ = std::min(frames_ + 1, kMeanFrames);
        const float rate = 1 / static_cast<float>(frames_);
        noise_left_ = std::hypot((1 - rate) * noise_left_, rate);
        const bool learning = frames_ <= kLearningFrames;
        const bool searches = learning || phase_ % kTurns == 0;

        rows_.find(job.queue, job.params.real("rows"), 1, 2 * samples, in, means_, int{has_mean}, size);
        remember_.run(job.queue, size, (5 + searches) * samples, in, size, rows_.offsets, row_share, rate,
                      means_, int{searches}, marks_);
        if (learning || phase_ % kTurns == kTurns / 2) {
            measurements_ = std::min(measurements_ + 1, kColumnMeasurements);
            columns_.find(job.queue, job.params.real("columns"), 1 / static_cast<float>(measurements_),
                          3 * samples, in, means_, size);
        }
        if (searches && job.params.real("threshold") > 0)
            mark_specks(job);
        mend_.run(job.queue, size, 3 * samples, in, job.out.y, job.out.u, job.out.v, size, rows_.offsets,
                  columns_.offsets, marks_, int{phase_++});
    }

    void reset() override
    {
        frames_ = measurements_ = phase_ = 0;
        has_census_ = false;
    }

    void warm_up(const Job& job) override
    {
        reset();
        const Params all_on(job.params.table());
        enqueue({job.queue, all_on, job.planes, job.in, job.out, job.noise});
    }

private:
    /// Each search uses the counts from the previous one, so the first frame is searched twice.
    void mark_specks(const Job& job)
    {
        const Amount& noise = job.params.amount("noise");
        const Size size = job.in.size;
        const auto find = [&](Kernel& kernel, const Noise::Arguments& sigma, size_t samples,
                              const auto&... plane) {
            kernel.run(job.queue, size, 2 * samples, plane..., means_, size, job.params.real("threshold"),
                       sigma, noise_left_, census_, marks_);
        };
        if (!has_census_)
            census_.clear(job.queue);
        for (int searches = has_census_ ? 1 : 2; searches > 0; --searches) {
            admit_ranks_.run(job.queue, {1, 1}, 0, job.in.y, means_, size, job.noise.luma(noise), noise_left_,
                             census_);
            find(find_in_luma_, job.noise.luma(noise), size.area(), job.in.y);
            find(find_in_chroma_, job.noise.chroma(noise), size.half().area(), 0, job.in.u);
            find(find_in_chroma_, job.noise.chroma(noise), size.half().area(), 1, job.in.v);
        }
        has_census_ = true;
    }

    Program stripes_program_, program_;
    Stripes rows_, columns_;
    Kernel remember_, find_in_luma_, find_in_chroma_, admit_ranks_, mend_;
    Buffer marks_, means_, census_;
    int frames_ = 0;       ///< The number of frames in the mean.
    int measurements_ = 0; ///< The number of measurements in the columns' average.
    float noise_left_ = 1; ///< The sigma of the mean, relative to that of a single frame.
    uint8_t phase_ = 0;    ///< Counts frames, to vary the dither so that `temporal` averages it away.
    bool has_census_ = false;
};

} // namespace

const StageType& defects_stage()
{
    static const StageType kType{
        "defects",
        "Removes hot and dead pixels, row noise and fixed column noise. Put it first in the chain. It "
        "mistakes stars and other tiny stationary lights for hot pixels.",
        {
            {"threshold", ParamType::Real, 0, 255, Amount{12}, "code values",
             "How far a hot or dead pixel must stand out from its neighbours. Raise it to keep faint stars "
             "and glints. 0 turns this correction off."},
            {"noise", ParamType::Strength, 0, 255, Amount{1, true}, "code values",
             "The sigma of the expected noise, so that noise is not mistaken for defects or for texture. If "
             "it is too high, the stage also removes specks that are part of fine texture."},
            {"rows", ParamType::Real, 0, 32, Amount{12}, "code values",
             "The largest step between two rows that is treated as row noise. Set it to about six times the "
             "sigma of the row noise. A larger step is kept as an edge. 0 turns row correction off."},
            {"columns", ParamType::Real, 0, 32, Amount{12}, "code values",
             "The same for columns. Lower it if it fades a faint vertical object, such as a post, that spans "
             "the picture's height."},
        },
        make_stage<Defects>,
        {.keeps_history = true},
    };
    return kType;
}

} // namespace ungrain
