#include <gmock/gmock.h>

#include "base/error.h"
#include "daemon/sinks/drm/output.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

drm::Mode mode(uint16_t width, uint16_t height, double refresh, uint32_t type = 0)
{
    return {{.clock = static_cast<uint32_t>(refresh * 4000),
             .hdisplay = width,
             .htotal = 2000,
             .vdisplay = height,
             .vtotal = 2000,
             .type = type}};
}

TEST(DisplayMode, IsThePreferredOneUnlessConfigured)
{
    const drm::Mode modes[] = {mode(1920, 1080, 59.94), mode(1920, 1080, 60), mode(1920, 1080, 50),
                               mode(1280, 720, 60, DRM_MODE_TYPE_PREFERRED)};
    constexpr Size kFullHd{1920, 1080};
    EXPECT_EQ(drm::choose_mode(modes, {}).name(), "1280x720@60");
    EXPECT_EQ(drm::choose_mode(modes, {.mode = kFullHd}).size(), kFullHd);
    EXPECT_EQ(drm::choose_mode(modes, {.mode = kFullHd, .refresh = 60}).refresh(), 60);
    EXPECT_EQ(drm::choose_mode(modes, {.mode = kFullHd, .refresh = 50}).refresh(), 50);
    const DrmSinkConfig absent{.mode = kFullHd, .refresh = 30};
    EXPECT_THAT([&] { drm::choose_mode(modes, absent); },
                ThrowsMessage<Error>(HasSubstr("it has 1920x1080@60, 1920x1080@50, 1280x720@60")));
}

} // namespace
} // namespace ungrain::test
