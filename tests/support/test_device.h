#pragma once

#include "isp/opencl/device.h"

namespace ungrain::test {

/// The device that the tests share: the one that UNGRAIN_TEST_DEVICE selects, or "auto".
Device& device();

} // namespace ungrain::test
