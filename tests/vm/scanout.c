// Writes to standard output the NV12 picture that another process has on a card's plane, without its
// rows' padding. Needs root.
//
//   usage: scanout CARD
#include <drm_fourcc.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

static drmModeFB2* find_nv12_framebuffer(int card)
{
    drmModePlaneRes* planes = drmModeGetPlaneResources(card);
    for (uint32_t i = 0; planes && i < planes->count_planes; ++i) {
        drmModePlane* plane = drmModeGetPlane(card, planes->planes[i]);
        drmModeFB2* framebuffer = plane ? drmModeGetFB2(card, plane->fb_id) : NULL;
        if (framebuffer && framebuffer->pixel_format == DRM_FORMAT_NV12)
            return framebuffer;
    }
    errx(1, "no plane shows NV12");
}

static void write_plane(int card, const drmModeFB2* framebuffer, int plane, size_t rows)
{
    int dmabuf = -1;
    if (drmPrimeHandleToFD(card, framebuffer->handles[plane], 0, &dmabuf))
        err(1, "cannot export the buffer");
    const size_t offset = framebuffer->offsets[plane], pitch = framebuffer->pitches[plane];
    const char* pixels = mmap(NULL, offset + rows * pitch, PROT_READ, MAP_SHARED, dmabuf, 0);
    if (pixels == MAP_FAILED)
        err(1, "cannot map the buffer");
    for (size_t row = 0; row < rows; ++row)
        fwrite(pixels + offset + row * pitch, 1, framebuffer->width, stdout);
}

int main(int argc, char** argv)
{
    if (argc != 2)
        errx(64, "usage: scanout CARD");
    const int card = open(argv[1], O_RDWR);
    if (card < 0 || drmSetClientCap(card, DRM_CLIENT_CAP_UNIVERSAL_PLANES, 1))
        err(1, "%s", argv[1]);
    const drmModeFB2* framebuffer = find_nv12_framebuffer(card);
    write_plane(card, framebuffer, 0, framebuffer->height);
    write_plane(card, framebuffer, 1, framebuffer->height / 2);
    if (fflush(stdout) || ferror(stdout))
        err(1, "cannot write");
    return 0;
}
