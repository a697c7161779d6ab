#pragma once

#include <cstring>
#include <deque>
#include <map>
#include <optional>

#include <linux/videodev2.h>
#include <sys/eventfd.h>

#include "daemon/sinks/drm/fit.h"
#include "daemon/sources/v4l2/node.h"
#include "tests/daemon/camera_memory.h"

namespace ungrain::test {

/// A multi-planar driver of 42x10 frames, for the faults that vivid cannot provoke and for runs without a VM.
class FakeDriver final : public v4l2::Node {
public:
    static constexpr Size kSize{42, 10};
    static constexpr uint32_t kStrides[] = {64, 96};
    static constexpr uint32_t kBytes = 4096;

    explicit FakeDriver(v4l2::Identity identity = {.name = "isp", .multiplanar = true})
        : Node(UniqueFd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE)), std::move(identity))
    {
    }

    struct Shot {
        uint32_t sequence = 0;
        uint32_t flags = 0;
        uint32_t data_offset = 0; ///< Of luma. That of chroma is half.
        uint32_t bytes_used = kBytes;
        uint32_t index = 0;
        uint32_t first_bytes_used = kBytes;
    };

    /// Fills the oldest queued buffer, as NV12M.
    void shoot(const Picture& picture, Shot shot)
    {
        ASSERT_FALSE(queued.empty());
        shot.index = queued.front();
        queued.pop_front();
        memory_.at(2 * shot.index).paint(picture[0], shot.data_offset, kStrides[0]);
        memory_.at(2 * shot.index + 1).paint_interleaved_chroma(picture, shot.data_offset / 2, kStrides[1]);
        done_.push_back(shot);
        eventfd_write(fd(), 1);
    }

    /// The same with a compressed frame.
    void shoot(std::string_view jpeg, Shot shot)
    {
        ASSERT_FALSE(queued.empty());
        shot.index = queued.front();
        queued.pop_front();
        memory_.at(2 * shot.index).write(jpeg, shot.data_offset);
        shot.first_bytes_used = shot.data_offset + jpeg.size();
        done_.push_back(shot);
        eventfd_write(fd(), 1);
    }

    int call(unsigned long request, void* argument) override
    {
        if (failures.contains(request))
            return failures[request];
        switch (request) {
        case VIDIOC_ENUM_FMT: return list(*static_cast<v4l2_fmtdesc*>(argument));
        case VIDIOC_G_FMT: static_cast<v4l2_format*>(argument)->fmt.pix_mp = format; return 0;
        case VIDIOC_S_FMT: return set(static_cast<v4l2_format*>(argument)->fmt.pix_mp);
        case VIDIOC_G_PARM:
        case VIDIOC_S_PARM: return pace(request == VIDIOC_S_PARM, *static_cast<v4l2_streamparm*>(argument));
        case VIDIOC_ENUM_FRAMEINTERVALS: return list(*static_cast<v4l2_frmivalenum*>(argument));
        case VIDIOC_G_SELECTION:
        case VIDIOC_S_SELECTION:
            return select(request == VIDIOC_S_SELECTION, *static_cast<v4l2_selection*>(argument));
        case VIDIOC_CROPCAP: static_cast<v4l2_cropcap*>(argument)->pixelaspect = pixel_aspect; return 0;
        case VIDIOC_REQBUFS: static_cast<v4l2_requestbuffers*>(argument)->count = 3; return 0;
        case VIDIOC_EXPBUF:
            static_cast<v4l2_exportbuffer*>(argument)->fd = dup(memory_.emplace_back(kBytes).fd());
            return 0;
        case VIDIOC_QBUF: queued.push_back(static_cast<v4l2_buffer*>(argument)->index); return 0;
        case VIDIOC_DQBUF: return dequeue(*static_cast<v4l2_buffer*>(argument));
        case VIDIOC_STREAMON: return 0;
        case VIDIOC_QUERY_EXT_CTRL: return describe(*static_cast<v4l2_query_ext_ctrl*>(argument));
        case VIDIOC_QUERYMENU: return describe(*static_cast<v4l2_querymenu*>(argument));
        case VIDIOC_G_EXT_CTRLS:
        case VIDIOC_S_EXT_CTRLS:
            return transfer(request == VIDIOC_S_EXT_CTRLS,
                            *static_cast<v4l2_ext_controls*>(argument)->controls);
        default: return ENOTTY;
        }
    }

    std::vector<uint32_t> fourccs{V4L2_PIX_FMT_MJPEG, V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_NV12M};
    v4l2_pix_format_mplane format{};
    uint32_t fps = 30;          ///< It can do whole multiples of 5.
    std::optional<Size> sensor; ///< With one, it scales `crop` to its frames.
    Rect crop;
    v4l2_fract pixel_aspect{1, 1};
    bool crop_resets_size = false;
    std::deque<uint32_t> queued;
    std::map<unsigned long, int> failures;
    std::map<uint32_t, int32_t> values{{V4L2_CID_BRIGHTNESS, 10},
                                       {V4L2_CID_AUTO_WHITE_BALANCE, 1},
                                       {V4L2_CID_SHARPNESS, 3},
                                       {V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_APERTURE_PRIORITY},
                                       {V4L2_CID_EXPOSURE_ABSOLUTE, 100}};

private:
    int list(v4l2_fmtdesc& description) const
    {
        if (description.index >= fourccs.size())
            return EINVAL;
        description.pixelformat = fourccs[description.index];
        return 0;
    }

    int list(v4l2_frmivalenum& entry) const
    {
        entry.type = V4L2_FRMIVAL_TYPE_CONTINUOUS;
        entry.stepwise = {.min = {1, fps}, .max = {1, 1}};
        return entry.index == 0 ? 0 : EINVAL;
    }

    int select(bool set, v4l2_selection& selection)
    {
        if (!sensor || selection.target == V4L2_SEL_TGT_CROP_DEFAULT)
            return EINVAL;
        v4l2_rect& r = selection.r;
        if (set)
            crop = {r.left, r.top, {static_cast<int>(r.width), static_cast<int>(r.height)}};
        if (set && crop_resets_size) {
            format.width = r.width;
            format.height = r.height;
        }
        const Rect area = selection.target == V4L2_SEL_TGT_CROP ? crop : Rect{0, 0, *sensor};
        r = {area.x, area.y, static_cast<uint32_t>(area.size.width), static_cast<uint32_t>(area.size.height)};
        return 0;
    }

    int set(v4l2_pix_format_mplane& wanted)
    {
        format.pixelformat = wanted.pixelformat;
        format.width = kSize.width;
        format.height = kSize.height;
        format.num_planes = 2;
        format.plane_fmt[0].bytesperline = kStrides[0];
        format.plane_fmt[1].bytesperline = kStrides[1];
        wanted = format;
        return 0;
    }

    int pace(bool set, v4l2_streamparm& parameters)
    {
        v4l2_captureparm& capture = parameters.parm.capture;
        if (set)
            fps = capture.timeperframe.denominator / capture.timeperframe.numerator / 5 * 5;
        capture = {.capability = V4L2_CAP_TIMEPERFRAME, .timeperframe = {1, fps}};
        return 0;
    }

    int dequeue(v4l2_buffer& buffer)
    {
        if (eventfd_t count = 0; eventfd_read(fd(), &count) != 0)
            return EAGAIN;
        const Shot shot = done_.front();
        done_.pop_front();
        buffer.index = shot.index;
        buffer.sequence = shot.sequence;
        buffer.flags = shot.flags;
        buffer.timestamp = {7, 5};
        buffer.m.planes[0] = {.bytesused = shot.first_bytes_used, .data_offset = shot.data_offset};
        buffer.m.planes[1] = {.bytesused = shot.bytes_used, .data_offset = shot.data_offset / 2};
        return 0;
    }

    static int describe(v4l2_query_ext_ctrl& query)
    {
        static const v4l2_query_ext_ctrl kOffers[] = {
            {V4L2_CID_BRIGHTNESS, V4L2_CTRL_TYPE_INTEGER, "Brightness", -10, 20, 5, 10},
            {V4L2_CID_AUTO_WHITE_BALANCE, V4L2_CTRL_TYPE_BOOLEAN, "White Balance, Automatic", 0, 1, 1, 1},
            {V4L2_CID_SHARPNESS, V4L2_CTRL_TYPE_INTEGER, "Sharpness", 1, 7, 1, 3},
            {V4L2_CID_CAMERA_CLASS, V4L2_CTRL_TYPE_CTRL_CLASS, "Camera Controls"},
            {V4L2_CID_EXPOSURE_AUTO, V4L2_CTRL_TYPE_MENU, "Auto Exposure", 0, 3, 1, 3},
            {V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CTRL_TYPE_INTEGER, "Exposure Time, Absolute", 1, 50000, 1,
             100}};
        for (const auto& offer : kOffers) {
            if (offer.id > (query.id & V4L2_CTRL_ID_MASK)) {
                query = offer;
                return 0;
            }
        }
        return EINVAL;
    }

    static int describe(v4l2_querymenu& item)
    {
        std::strcpy(reinterpret_cast<char*>(item.name),
                    item.index == 1 ? "Manual Mode" : "Aperture Priority Mode");
        return item.index % 2 == 1 ? 0 : EINVAL;
    }

    /// Like a webcam, it takes an exposure only in manual mode.
    int transfer(bool set, v4l2_ext_control& control)
    {
        const uint32_t id = control.id;
        if (set && id == V4L2_CID_EXPOSURE_ABSOLUTE && values[V4L2_CID_EXPOSURE_AUTO] != V4L2_EXPOSURE_MANUAL)
            return EACCES;
        if (set)
            values[id] = control.value;
        control.value = values[id];
        return 0;
    }

    std::deque<CameraMemory> memory_;
    std::deque<Shot> done_;
};

} // namespace ungrain::test
