#include "daemon/sources/camera/buffers.h"

#include <fmt/core.h>

#include "base/error.h"
#include "isp/opencl/dma_buf.h"
#include "isp/pixel_format.h"

namespace ungrain {

class CameraBuffers::Slot final : public InputBuffer {
public:
    struct Place {
        DmaBuf* part;
        size_t location;
        Extent extent;

        size_t bytes() const { return extent.stride * (extent.rows - 1) + extent.row_bytes; }
    };

    const Frame& enqueue_upload() override
    {
        for (const auto& part : parts)
            part->begin_access();
        return frame;
    }

    std::vector<std::unique_ptr<DmaBuf>> parts;
    std::vector<Place> places; ///< One for each plane.
    Shifts shifts{};
    Frame frame;
};

CameraBuffers::CameraBuffers(Device& device, const Format& format)
    : format_(format), importer_(device, Importer::Use::Read)
{
}

CameraBuffers::~CameraBuffers() = default;

void CameraBuffers::add(std::span<const Location> locations)
{
    const size_t planes = info_of(format_.input).planes;
    if (locations.size() != planes && locations.size() != 1)
        throw Error(fmt::format(
            "the camera's driver describes {} planes for {}, which has {}; set source.format to another",
            locations.size(), to_string(format_.input), planes));
    const Layout usual = Layout::padded(format_.input, format_.size, locations[0].stride);

    auto slot = std::make_unique<Slot>();
    for (size_t i = 0; i < planes; ++i) {
        const size_t source = i < locations.size() ? i : 0;
        const Location& location = locations[source];
        Extent extent = usual.extent(static_cast<int>(i));
        extent.offset = location.offset + (source == i ? 0 : extent.offset);
        if (source == i && location.stride != 0)
            extent.stride = location.stride;
        if (slot->parts.empty() || !slot->parts.back()->same_as(location.fd))
            slot->parts.push_back(std::make_unique<DmaBuf>(location.fd, importer_));
        slot->places.push_back({slot->parts.back().get(), source, extent});
    }
    place(*slot, {});
    slots_.push_back(std::move(slot));
}

void CameraBuffers::place(Slot& slot, const Shifts& shifts) const
{
    std::array<Plane, 3> planes;
    for (size_t i = 0; i < slot.places.size(); ++i) {
        const auto& [part, location, extent] = slot.places[i];
        const uint64_t offset = uint64_t{extent.offset} + shifts[location];
        if (extent.stride < extent.row_bytes ||
            offset + uint64_t{extent.stride} * (extent.rows - 1) + extent.row_bytes > part->buffer().size())
            throw Error(fmt::format(
                "the camera's driver describes {} rows of {} bytes at offset {} and stride {}, "
                "which do not fit its buffer of {} bytes; try another source.format or source.size",
                extent.rows, extent.row_bytes, offset, extent.stride, part->buffer().size()));
        planes[i] = {&part->buffer(), static_cast<size_t>(offset), extent.stride};
        part->use(planes[i].offset, slot.places[i].bytes());
    }
    slot.frame = make_frame(format_.input, format_.size, format_.color, planes);
    slot.frame.siting = format_.siting;
    slot.shifts = shifts;
}

size_t CameraBuffers::end_of(size_t index, size_t location) const
{
    size_t end = 0;
    for (const Slot::Place& place : slots_[index]->places)
        if (place.location == location)
            end = std::max(end, place.extent.offset + place.bytes());
    return end;
}

Lease<InputBuffer> CameraBuffers::lend(size_t index, const FrameInfo& info, const Shifts& shifts)
{
    Slot& slot = *slots_[index];
    if (shifts != slot.shifts)
        place(slot, shifts);
    slot.frame.info = info;
    return {shared_from_this(), index, slot};
}

void CameraBuffers::take_back(size_t index) noexcept
{
    for (const auto& part : slots_[index]->parts)
        part->end_access();
    returned_ |= 1U << index;
    bell_.ring();
}

} // namespace ungrain
