#include "daemon/sinks/drm/framebuffer.h"

#include <drm_fourcc.h>
#include <fcntl.h>
#include <xf86drm.h>

#include "base/system_error.h"

namespace ungrain::drm {
namespace {

drm_mode_create_dumb create_dumb(const Card& card, Size size, uint32_t format)
{
    // A dumb buffer has one plane, so NV12 is a grey picture with the chroma rows below it.
    const bool nv12 = format == DRM_FORMAT_NV12;
    drm_mode_create_dumb dumb{};
    dumb.width = size.width;
    dumb.height = size.height + (nv12 ? size.half().height : 0);
    dumb.bpp = nv12 ? 8 : 32;
    if (drmIoctl(card.fd(), DRM_IOCTL_MODE_CREATE_DUMB, &dumb) != 0)
        throw SystemError("cannot allocate a display buffer", errno,
                          errno == ENOMEM ? "set a smaller mode, or raise cma= on the kernel's command line"
                                          : "");
    return dumb;
}

int destroy_dumb(int fd, uint32_t handle)
{
    drm_mode_destroy_dumb request{handle};
    return drmIoctl(fd, DRM_IOCTL_MODE_DESTROY_DUMB, &request);
}

off_t map_offset(const Card& card, uint32_t handle)
{
    drm_mode_map_dumb request{handle};
    if (drmIoctl(card.fd(), DRM_IOCTL_MODE_MAP_DUMB, &request) != 0)
        throw SystemError("cannot map a display buffer");
    return static_cast<off_t>(request.offset);
}

uint32_t add_framebuffer(const Card& card, Size size, uint32_t format, const drm_mode_create_dumb& dumb)
{
    const bool nv12 = format == DRM_FORMAT_NV12;
    const uint32_t handles[4] = {dumb.handle, nv12 ? dumb.handle : 0};
    const uint32_t pitches[4] = {dumb.pitch, nv12 ? dumb.pitch : 0};
    const uint32_t offsets[4] = {0, nv12 ? dumb.pitch * size.height : 0};
    uint32_t id = 0;
    check_status(drmModeAddFB2(card.fd(), size.width, size.height, format, handles, pitches, offsets, &id, 0),
                 "the display refused a buffer");
    return id;
}

} // namespace

Framebuffer::Framebuffer(std::shared_ptr<const Card> card, Size size, uint32_t format)
    : card_(std::move(card)), size_(size), dumb_(create_dumb(*card_, size, format)),
      handle_(*card_, dumb_.handle, destroy_dumb),
      mapping_(card_->fd(), dumb_.size, map_offset(*card_, dumb_.handle)),
      framebuffer_(*card_, add_framebuffer(*card_, size, format, dumb_), drmModeRmFB)
{
}

UniqueFd Framebuffer::export_dma_buf() const
{
    int fd = -1;
    const bool exported = drmPrimeHandleToFD(card_->fd(), dumb_.handle, DRM_CLOEXEC | DRM_RDWR, &fd) == 0;
    return UniqueFd(exported ? fd : -1);
}

} // namespace ungrain::drm
