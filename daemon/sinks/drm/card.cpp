#include "daemon/sinks/drm/card.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <xf86drm.h>

#include "base/system_error.h"

namespace ungrain::drm {
namespace {

template <class T>
std::unique_ptr<T, void (*)(T*)> own(T* pointer, void (*free)(T*))
{
    if (!pointer)
        throw SystemError("cannot query the display card");
    return {pointer, free};
}

} // namespace

const Object::Property* Object::find(std::string_view name) const
{
    const auto found = std::ranges::find(properties, name, &Property::name);
    return found == properties.end() ? nullptr : &*found;
}

uint64_t Object::value(std::string_view name) const
{
    const Property* property = find(name);
    return property ? property->value : 0;
}

std::optional<uint64_t> Object::enumerator(std::string_view name, std::string_view choice) const
{
    if (const Property* property = find(name))
        for (const auto& [text, number] : property->enumerators)
            if (text == choice)
                return number;
    return std::nullopt;
}

double Mode::refresh() const
{
    const double fields = info.flags & DRM_MODE_FLAG_INTERLACE ? 2 : 1;
    const int scans = (info.flags & DRM_MODE_FLAG_DBLSCAN ? 2 : 1) * std::max<int>(info.vscan, 1);
    return info.htotal && info.vtotal ? fields * info.clock * 1000 / info.htotal / info.vtotal / scans
                                      : info.vrefresh;
}

std::string Mode::name() const
{
    return fmt::format("{}x{}@{}", info.hdisplay, info.vdisplay, std::lround(refresh()));
}

bool Plane::supports(uint32_t format) const
{
    return std::ranges::find(formats, format) != formats.end();
}

std::vector<std::string> Card::list()
{
    constexpr int kCardMinors = 64;
    std::vector<std::string> paths;
    for (int minor = 0; minor < kCardMinors; ++minor)
        if (std::string path = fmt::format("/dev/dri/card{}", minor); access(path.c_str(), F_OK) == 0)
            paths.push_back(std::move(path));
    return paths;
}

Card::Card(std::string path)
    : path_(std::move(path)), fd_(open(path_.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK))
{
    if (!fd_ && errno == EACCES)
        throw Error(fmt::format("no permission to open {}; add this user to the video group", path_));
    if (!fd_)
        throw SystemError("cannot open " + path_);
    if (drmSetClientCap(fd(), DRM_CLIENT_CAP_ATOMIC, 1) != 0)
        throw Error(fmt::format("{} drives no display, or its driver lacks atomic modesetting", path_));
}

std::string Card::driver() const
{
    return own(drmGetVersion(fd()), drmFreeVersion)->name;
}

bool Card::is_master() const
{
    return drmIsMaster(fd()) != 0;
}

void Card::drop_master() const noexcept
{
    drmDropMaster(fd());
}

Object Card::object(uint32_t id, uint32_t type) const
{
    Object result{id};
    const auto list = own(drmModeObjectGetProperties(fd(), id, type), drmModeFreeObjectProperties);
    for (uint32_t i = 0; i < list->count_props; ++i) {
        const auto property = own(drmModeGetProperty(fd(), list->props[i]), drmModeFreeProperty);
        Object::Property& added = result.properties.emplace_back(
            Object::Property{property->name, property->prop_id, list->prop_values[i],
                             (property->flags & DRM_MODE_PROP_IMMUTABLE) != 0});
        if ((property->flags & DRM_MODE_PROP_RANGE) && property->count_values == 2) {
            added.min = property->values[0];
            added.max = property->values[1];
        }
        for (const auto& entry : std::span(property->enums, property->count_enums))
            added.enumerators.emplace_back(entry.name, entry.value);
    }
    return result;
}

Connector Card::connector(uint32_t id, bool probe) const
{
    const auto state = own(probe ? drmModeGetConnector(fd(), id) : drmModeGetConnectorCurrent(fd(), id),
                           drmModeFreeConnector);
    Connector result{object(id, DRM_MODE_OBJECT_CONNECTOR)};
    const char* type = drmModeGetConnectorTypeName(state->connector_type);
    result.name = fmt::format("{}-{}", type ? type : "Unknown", state->connector_type_id);
    result.connected = state->connection == DRM_MODE_CONNECTED;
    result.uncertain = state->connection == DRM_MODE_UNKNOWNCONNECTION;
    result.possible_crtcs = drmModeConnectorGetPossibleCrtcs(fd(), state.get());
    for (const auto& info : std::span(state->modes, state->count_modes))
        result.modes.push_back({info});
    return result;
}

std::vector<Connector> Card::connectors(bool probe) const
{
    std::vector<Connector> result;
    const auto resources = own(drmModeGetResources(fd()), drmModeFreeResources);
    for (const uint32_t id : std::span(resources->connectors, resources->count_connectors))
        result.push_back(connector(id, probe));
    return result;
}

std::vector<Crtc> Card::crtcs() const
{
    std::vector<Crtc> result;
    const auto resources = own(drmModeGetResources(fd()), drmModeFreeResources);
    for (int i = 0; i < resources->count_crtcs; ++i)
        result.push_back({object(resources->crtcs[i], DRM_MODE_OBJECT_CRTC), 1U << i});
    return result;
}

std::vector<Plane> Card::planes() const
{
    std::vector<Plane> result;
    const auto resources = own(drmModeGetPlaneResources(fd()), drmModeFreePlaneResources);
    for (const uint32_t id : std::span(resources->planes, resources->count_planes)) {
        const auto plane = own(drmModeGetPlane(fd(), id), drmModeFreePlane);
        result.push_back({object(id, DRM_MODE_OBJECT_PLANE), plane->possible_crtcs,
                          std::vector(plane->formats, plane->formats + plane->count_formats)});
    }
    return result;
}

bool Card::read_flip() const
{
    // Flips are the only events that we ask for, and one is in flight at a time.
    drm_event_vblank event{};
    const ssize_t size = read(fd(), &event, sizeof event);
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        throw SystemError("cannot read from " + path_);
    return size == sizeof event && event.base.type == DRM_EVENT_FLIP_COMPLETE;
}

Handle make_blob(const Card& card, const Mode& mode)
{
    uint32_t id = 0;
    check_status(drmModeCreatePropertyBlob(card.fd(), &mode.info, sizeof mode.info, &id),
                 "cannot pass the mode to the display");
    return {card, id, drmModeDestroyPropertyBlob};
}

Request::Request(const Card& card) : card_(card), request_(own(drmModeAtomicAlloc(), drmModeAtomicFree)) {}

void Request::set(const Object& object, std::string_view property, uint64_t value)
{
    const Object::Property* found = object.find(property);
    if (!found)
        throw Error(fmt::format("object {} of {} lacks the property {}", object.id, card_.path(), property));
    check_status(drmModeAtomicAddProperty(request_.get(), object.id, found->id, value),
                 "cannot build a display request");
}

void Request::restore(const Object& object, std::string_view property, uint64_t value)
{
    if (const Object::Property* found = object.find(property); found && found->value != value)
        set(object, property, value);
}

void Request::clear()
{
    drmModeAtomicSetCursor(request_.get(), 0);
}

bool Request::test() const
{
    constexpr uint32_t kFlags = DRM_MODE_ATOMIC_TEST_ONLY | DRM_MODE_ATOMIC_ALLOW_MODESET;
    return drmModeAtomicCommit(card_.fd(), request_.get(), kFlags, nullptr) == 0;
}

void Request::modeset() const
{
    const int status =
        drmModeAtomicCommit(card_.fd(), request_.get(), DRM_MODE_ATOMIC_ALLOW_MODESET, nullptr);
    if (status < 0)
        throw SystemError("the display refused the mode", -status,
                          "set a smaller one with the sink's 'mode'");
}

void Request::flip() const
{
    constexpr uint32_t kFlags = DRM_MODE_ATOMIC_NONBLOCK | DRM_MODE_PAGE_FLIP_EVENT;
    check_status(drmModeAtomicCommit(card_.fd(), request_.get(), kFlags, nullptr),
                 "the display refused a frame");
}

} // namespace ungrain::drm
