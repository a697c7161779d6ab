#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "isp/chain.h"
#include "tests/support/footage.h"
#include "tests/support/picture.h"
#include "tests/support/test_device.h"

namespace ungrain::test {

using Settings = std::vector<std::pair<std::string_view, ParamValue>>;

StageConfig stage(std::string_view name, const Settings& settings = {});
std::string describe(const Params& params);

inline Amount sigmas(double count)
{
    return {count, true};
}

/// The same noise at every gain.
inline NoiseConfig profile_of(const FrameNoise& noise)
{
    return {.profile = {{1, noise}}};
}

/// How a test's frames lie in memory.
struct Storage {
    PixelFormat in = PixelFormat::Nv12;
    PixelFormat out = PixelFormat::Nv12;
    int padding = 0;
    ColorSpace color;
};

/// Goes through the formats, paddings and colour spaces as the seed counts up.
Storage storage_for(unsigned seed);

/// For a chain that does not delay, and keeps the size.
Picture process(Chain& chain, const Picture& picture, const Storage& storage = {},
                const FrameInfo& info = {});
Picture process(const ChainConfig& config, const Picture& picture, const Storage& storage = {});

/// Runs `count` frames through any chain, and drains it. `sink` gets each result with its frame's number, as
/// soon as it is ready. `infos` is empty, or has an entry for each frame.
void process_stream(Chain& chain, int count, const std::function<Picture(int)>& source,
                    const std::function<void(int, Picture)>& sink, const std::vector<FrameInfo>& infos = {});
/// The same for a clip that is short enough to be held in memory.
std::vector<Picture> process_clip(Chain& chain, const std::vector<Picture>& clip,
                                  const std::vector<FrameInfo>& infos = {});

/// The RMS of a plane's noise where luma is mid-grey.
double mid_grey_sigma(const PlaneNoise& noise);

/// Waits for the device, and reads 16-bit values from rows that are `pitch` apart.
Samples read_shorts(const Buffer& buffer, Size size, int pitch);

struct Tolerance {
    double worst;        ///< In code values, of which rounding takes 0.5.
    double outliers = 0; ///< The share of samples that may be further off, where a formula jumps.
    double rms = 0.5;
};

/// Also bounds the RMS error and the bias of planes large enough to have one. Names the first bad sample.
testing::AssertionResult is_near(const Picture& got, const Picture& wanted, Tolerance tolerance);

/// Runs its tests once in every schedule.
class EverySchedule : public testing::TestWithParam<Schedule> {
protected:
    void SetUp() override { device().set_schedule(GetParam()); }
    void TearDown() override { device().set_schedule(usual_); }

private:
    Schedule usual_ = device().schedule();
};

#define INSTANTIATE_FOR_EVERY_SCHEDULE(suite)                                                                \
    INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(schedules().begin(), schedules().end()),             \
                             [](const auto& test) { return std::string(test.param.name); })

} // namespace ungrain::test

namespace ungrain {

inline std::ostream& operator<<(std::ostream& out, const Schedule& schedule)
{
    return out << schedule.name;
}

} // namespace ungrain
