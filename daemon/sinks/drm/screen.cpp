#include "daemon/sinks/drm/screen.h"

#include <algorithm>

#include <drm_fourcc.h>
#include <fmt/core.h>

#include "base/error.h"
#include "daemon/sinks/drm/fit.h"

namespace ungrain::drm {
namespace {

// One on screen, one in a flip, one waiting and one in work.
constexpr size_t kScreenBuffers = 4;

struct ColorProperty {
    const char* name;
    const char* choice;
};

std::array<ColorProperty, 2> color_properties(ColorSpace color)
{
    const bool bt601 = color.matrix == Matrix::Bt601;
    const bool limited = color.range == Range::Limited;
    return {{{"COLOR_ENCODING", bt601 ? "ITU-R BT.601 YCbCr" : "ITU-R BT.709 YCbCr"},
             {"COLOR_RANGE", limited ? "YCbCr limited range" : "YCbCr full range"}}};
}

/// If a plane lacks these properties, its colour matrix is unknown. Rockchip's driver, for example, uses
/// BT.601 on some chips and BT.709 on others.
bool shows_nv12(const Plane& plane, ColorSpace color)
{
    const auto can_set = [&](const ColorProperty& property) {
        return plane.enumerator(property.name, property.choice).has_value();
    };
    return plane.value("type") != DRM_PLANE_TYPE_CURSOR && plane.supports(DRM_FORMAT_NV12) &&
           std::ranges::all_of(color_properties(color), can_set);
}

/// The lowest zpos that puts an overlay in front of the primary plane at its lowest. Empty if there is none.
std::optional<uint64_t> zpos_above(const Plane& primary, const Plane& overlay)
{
    const Object::Property* below = primary.find("zpos");
    const Object::Property* above = overlay.find("zpos");
    if (!below || !above)
        return 0;
    const uint64_t zpos = std::max(below->min + 1, above->min);
    return zpos <= above->max ? std::optional(zpos) : std::nullopt;
}

/// New buffers hold zeros, which are black in RGB but green in NV12.
void paint_black(const Framebuffer& nv12, Range range)
{
    const size_t chroma = nv12.layout().chroma_offset;
    std::ranges::fill(nv12.memory().first(chroma), range == Range::Limited ? 16 : 0);
    std::ranges::fill(nv12.memory().subspan(chroma), 128);
}

} // namespace

ScreenBuffer::ScreenBuffer(const Recipe& recipe, Importer& importer)
    : framebuffer_(recipe.card, recipe.size, recipe.converter ? DRM_FORMAT_XRGB8888 : DRM_FORMAT_NV12),
      pixels_(importer.wrap(framebuffer_.memory(), framebuffer_.export_dma_buf().get())),
      frame_(framebuffer_.layout().frame(pixels_.buffer(), recipe.color)), converter_(recipe.converter),
      rotation_(recipe.rotation)
{
}

void ScreenBuffer::enqueue_finish(const Frame& picture)
{
    if (converter_)
        converter_->enqueue(picture, {&pixels_.buffer(), framebuffer_.size(), framebuffer_.pitch()},
                            rotation_);
    pixels_.to_host();
}

Screen::Screen(Device& device, XrgbConverter& converter, const Hotplug& hotplug, Output output,
               const Format& format, int rotation)
    : hotplug_(hotplug), color_(format.color), output_(std::move(output)),
      mode_blob_(make_blob(*output_.card, output_.mode)), request_(*output_.card)
{
    const std::string obstacle = rotation != 0 ? "the picture is rotated" : try_nv12(format);
    const bool nv12 = obstacle.empty();
    ScreenBuffer::Recipe recipe{output_.card, format.size, format.color, nullptr, rotation};
    if (!nv12) {
        backdrop_.reset();
        plane_ = &output_.planes.front();
        recipe.size = output_.mode.size();
        recipe.converter = &converter;
    }

    Importer importer(device, Importer::Use::Write);
    pool_ = std::make_shared<Pool<ScreenBuffer>>(kScreenBuffers, recipe, importer);

    const bool scaled = fit(format.size, output_.mode.size()).size != format.size;
    const std::string method = nv12 ? fmt::format("NV12 plane, {}", scaled ? "scaled" : "unscaled")
                                    : fmt::format("XRGB8888 converted on the device, as {}", obstacle);
    facts_ = {output_.connector.name,
              fmt::format("display {} at {}: {}", output_.name(), output_.mode.name(), method),
              importer.hop()};
}

Screen::~Screen()
{
    // A buffer in work keeps the card open, which must not lock the next Screen out.
    output_.card->drop_master();
}

Lease<OutputBuffer> Screen::light_up()
{
    Lease<ScreenBuffer> buffer = pool_->take();
    if (buffer->frame())
        paint_black(buffer->framebuffer(), color_.range);
    build_modeset(*plane_, buffer->framebuffer());
    request_.modeset();
    return std::move(buffer).as<OutputBuffer>();
}

/// Sets plane_ and returns nothing, or says why no plane will do.
std::string Screen::try_nv12(const Format& format)
{
    if (std::ranges::none_of(output_.planes,
                             [](const Plane& plane) { return plane.supports(DRM_FORMAT_NV12); }))
        return "no plane takes NV12";
    const auto suits = [&](const Plane& plane) { return shows_nv12(plane, format.color); };
    if (std::ranges::none_of(output_.planes, suits))
        return "no NV12 plane can be set to the source's colour space";
    if (format.size.width % 2 != 0 || format.size.height % 2 != 0)
        return "planes take NV12 only in even sizes";

    try {
        const Framebuffer trial(output_.card, format.size, DRM_FORMAT_NV12);
        for (const Plane& plane : output_.planes) {
            if (suits(plane) && try_plane(plane, trial)) {
                plane_ = &plane;
                return {};
            }
        }
    } catch (const Error& error) {
        return fmt::format("NV12 failed ({})", error.what());
    }
    return "no NV12 plane can fit the picture to the screen";
}

bool Screen::try_plane(const Plane& plane, const Framebuffer& buffer)
{
    backdrop_.reset();
    build_modeset(plane, buffer);
    if (request_.test())
        return true;
    if (const Plane& primary = output_.planes.front(); &plane == &primary || !zpos_above(primary, plane))
        return false;
    backdrop_.emplace(output_.card, output_.mode.size(), DRM_FORMAT_XRGB8888);
    build_modeset(plane, buffer);
    return request_.test();
}

/// States everything that matters, because properties keep the values that the last user gave them.
void Screen::build_modeset(const Plane& plane, const Framebuffer& buffer)
{
    request_.clear();
    for (const Connector& other : output_.displaced)
        request_.set(other, "CRTC_ID", 0);
    request_.set(output_.connector, "CRTC_ID", output_.crtc.id);
    request_.restore(output_.connector, "link-status", DRM_MODE_LINK_STATUS_GOOD);
    request_.set(output_.crtc, "MODE_ID", mode_blob_.id());
    request_.set(output_.crtc, "ACTIVE", 1);
    // A desktop may have left its night light or HDR behind.
    for (const char* property : {"Colorspace", "HDR_OUTPUT_METADATA"})
        request_.restore(output_.connector, property, 0);
    for (const char* property : {"DEGAMMA_LUT", "CTM", "GAMMA_LUT"})
        request_.restore(output_.crtc, property, 0);

    const Plane& primary = output_.planes.front();
    for (const Plane& other : output_.planes) {
        if (&other == &plane) {
            place(plane, buffer);
        } else if (backdrop_ && &other == &primary) {
            place(primary, *backdrop_);
        } else if (other.value("CRTC_ID") != 0) {
            request_.set(other, "FB_ID", 0);
            request_.set(other, "CRTC_ID", 0);
        }
    }
    if (backdrop_) {
        if (const Object::Property* zpos = primary.find("zpos"); zpos && !zpos->immutable)
            request_.set(primary, "zpos", zpos->min);
        if (const Object::Property* zpos = plane.find("zpos"); zpos && !zpos->immutable)
            request_.set(plane, "zpos", zpos_above(primary, plane).value());
    }
    for (const ColorProperty& property : color_properties(color_))
        if (const auto value = plane.enumerator(property.name, property.choice))
            request_.set(plane, property.name, *value);
}

void Screen::place(const Plane& plane, const Framebuffer& buffer)
{
    constexpr int kFractionBits = 16;
    const Rect area = fit(buffer.size(), output_.mode.size());
    request_.set(plane, "FB_ID", buffer.id());
    request_.set(plane, "CRTC_ID", output_.crtc.id);
    request_.set(plane, "SRC_X", 0);
    request_.set(plane, "SRC_Y", 0);
    request_.set(plane, "SRC_W", static_cast<uint64_t>(buffer.size().width) << kFractionBits);
    request_.set(plane, "SRC_H", static_cast<uint64_t>(buffer.size().height) << kFractionBits);
    request_.set(plane, "CRTC_X", area.x);
    request_.set(plane, "CRTC_Y", area.y);
    request_.set(plane, "CRTC_W", area.size.width);
    request_.set(plane, "CRTC_H", area.size.height);
    request_.restore(plane, "rotation", DRM_MODE_ROTATE_0);
    if (const Object::Property* alpha = plane.find("alpha"))
        request_.restore(plane, "alpha", alpha->max);
}

void Screen::flip(const OutputBuffer& buffer)
{
    request_.clear();
    request_.set(*plane_, "FB_ID", static_cast<const ScreenBuffer&>(buffer).framebuffer().id());
    request_.flip();
}

void Screen::check()
{
    const Connector now = output_.card->connector(output_.connector.id, hotplug_.happened());
    // A quick change of monitors shows only in the modes.
    const auto in_use = [this](const Mode& mode) { return mode.name() == output_.mode.name(); };
    if (!(now.connected || now.uncertain) || std::ranges::none_of(now.modes, in_use))
        throw Error(fmt::format("{} was unplugged", output_.name()));
    // Flips go on completing, but the monitor is black until the next modeset.
    if (now.value("link-status") == DRM_MODE_LINK_STATUS_BAD)
        throw Error(fmt::format("{} lost its link; if that recurs, check the cable or set a smaller mode",
                                output_.name()));
}

} // namespace ungrain::drm
