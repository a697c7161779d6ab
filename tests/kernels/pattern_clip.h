#pragma once

#include <vector>

#include "tests/support/picture.h"

namespace ungrain::test {

/// The first `count` frames of the pattern.
std::vector<Picture> pattern_clip(Size size, int count, double sigma = 0);

} // namespace ungrain::test
