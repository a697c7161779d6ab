#pragma once

// What compression does to a picture and its noise: the quantised DCT of 8x8 blocks, without the bit stream.

#include <vector>

#include "tests/support/picture.h"

namespace ungrain::test {

/// Codes each frame by itself, as MJPEG does. The step, in code values, grows with frequency from `step`.
std::vector<Picture> coded_intra(std::vector<Picture> clip, double step);

/// Codes each frame after the first as its difference from the last decoded one, as H.264 does on a fixed
/// camera: with one step for all frequencies, a dead zone, and skipped blocks where little would be left.
std::vector<Picture> coded_inter(std::vector<Picture> clip, double step);

} // namespace ungrain::test
