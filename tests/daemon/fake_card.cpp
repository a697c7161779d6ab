#include "tests/daemon/fake_card.h"

#include <algorithm>
#include <atomic>
#include <cstdarg>

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

namespace ungrain::test {
namespace {

constexpr uint64_t kBufferBytes = 1 << 16;
constexpr uint64_t kMostIds = 256;
constexpr drm_mode_modeinfo kMode{.hdisplay = 128, .vdisplay = 96, .vrefresh = 60};

std::atomic<FakeCard*> current = nullptr;

template <class T>
T* user(uint64_t pointer)
{
    return reinterpret_cast<T*>(static_cast<uintptr_t>(pointer));
}

/// As the kernel does it: the items if there is room, and always their number.
template <class T>
void give(const std::vector<T>& items, uint64_t pointer, uint32_t& count)
{
    if (count >= items.size())
        std::ranges::copy(items, user<T>(pointer));
    count = items.size();
}

FakeCard* card_of(int fd)
{
    FakeCard* card = current;
    struct stat opened {};
    struct stat node {};
    const bool same = card && fstat(fd, &opened) == 0 && stat(card->path().c_str(), &node) == 0 &&
                      opened.st_dev == node.st_dev && opened.st_ino == node.st_ino;
    return same ? card : nullptr;
}

} // namespace

FakeCard::FakeCard() : path_(scratch_.write("card", ""))
{
    std::filesystem::resize_file(path_, kMostIds * kBufferBytes);
    current = this;
}

FakeCard::~FakeCard()
{
    current = nullptr;
}

FakeCard::Object& FakeCard::add(uint32_t type, std::initializer_list<const char*> properties)
{
    const uint32_t id = next_id_++;
    Object& object = objects_[id] = {id, type};
    for (const char* name : properties)
        object.properties[name] = {};
    return object;
}

FakeCard::Object& FakeCard::add_crtc()
{
    return add(DRM_MODE_OBJECT_CRTC, {"ACTIVE", "MODE_ID"});
}

FakeCard::Object& FakeCard::add_connector(uint32_t kind, drmModeConnection connection)
{
    Object& connector = add(DRM_MODE_OBJECT_CONNECTOR, {"CRTC_ID", "link-status"});
    connector.kind = kind;
    connector.connection = connection;
    return connector;
}

FakeCard::Object& FakeCard::add_plane(uint64_t type, std::vector<uint32_t> formats)
{
    Object& plane = add(DRM_MODE_OBJECT_PLANE, {"FB_ID", "CRTC_ID", "SRC_X", "SRC_Y", "SRC_W", "SRC_H",
                                                "CRTC_X", "CRTC_Y", "CRTC_W", "CRTC_H"});
    plane.properties["type"] = {type, type, type};
    plane.properties["COLOR_ENCODING"].choices = {"ITU-R BT.601 YCbCr", "ITU-R BT.709 YCbCr"};
    plane.properties["COLOR_RANGE"].choices = {"YCbCr limited range", "YCbCr full range"};
    plane.formats = std::move(formats);
    return plane;
}

void FakeCard::light(Object& crtc, Object& connector)
{
    crtc["ACTIVE"] = crtc["MODE_ID"] = 1;
    connector["CRTC_ID"] = crtc.id;
}

std::vector<uint32_t> FakeCard::ids_of(uint32_t type) const
{
    std::vector<uint32_t> ids;
    for (const auto& [id, object] : objects_)
        if (object.type == type)
            ids.push_back(id);
    return ids;
}

void FakeCard::describe(drm_mode_get_connector& reply)
{
    Object& connector = objects_.at(reply.connector_id);
    connector.probes += reply.count_modes == 0 && master ? 1 : 0;
    reply.connector_type = connector.kind;
    reply.connector_type_id = 1;
    reply.connection = connector.probes > 0 ? connector.connection : DRM_MODE_UNKNOWNCONNECTION;
    reply.count_props = 0;
    const bool has_mode = connector.probes > 0 && connector.connection != DRM_MODE_DISCONNECTED;
    give(std::vector(has_mode ? 1 : 0, kMode), reply.modes_ptr, reply.count_modes);
    give(std::vector{connector.id}, reply.encoders_ptr, reply.count_encoders);
}

void FakeCard::describe(drm_mode_obj_get_properties& reply)
{
    std::vector<uint32_t> ids;
    std::vector<uint64_t> values;
    for (const auto& [name, property] : objects_.at(reply.obj_id).properties) {
        property_ids_.emplace_back(reply.obj_id, name);
        ids.push_back(property_ids_.size());
        values.push_back(property.value);
    }
    uint32_t room = reply.count_props;
    give(values, reply.prop_values_ptr, room);
    give(ids, reply.props_ptr, reply.count_props);
}

void FakeCard::describe(drm_mode_get_property& reply)
{
    const auto& [owner, name] = property_ids_.at(reply.prop_id - 1);
    const Property& property = objects_.at(owner).properties.at(name);
    name.copy(reply.name, sizeof reply.name - 1);
    if (!property.choices.empty()) {
        std::vector<drm_mode_property_enum> choices;
        for (const std::string& choice : property.choices) {
            choices.push_back({choices.size()});
            choice.copy(choices.back().name, DRM_PROP_NAME_LEN - 1);
        }
        reply.flags = DRM_MODE_PROP_ENUM;
        give(choices, reply.enum_blob_ptr, reply.count_enum_blobs);
        return;
    }
    reply.flags = DRM_MODE_PROP_RANGE | (property.min == property.max ? DRM_MODE_PROP_IMMUTABLE : 0);
    give(std::vector{property.min, property.max}, reply.values_ptr, reply.count_values);
}

int FakeCard::commit(const drm_mode_atomic& request)
{
    if (!master)
        return EACCES;
    Objects state = objects_;
    for (uint32_t i = 0, at = 0; i < request.count_objs; ++i) {
        for (uint32_t left = user<uint32_t>(request.count_props_ptr)[i]; left > 0; --left, ++at) {
            const auto& [owner, name] = property_ids_.at(user<uint32_t>(request.props_ptr)[at] - 1);
            Property& property = state.at(owner).properties.at(name);
            property.value = user<uint64_t>(request.prop_values_ptr)[at];
            if (property.min == property.max || property.value < property.min ||
                property.value > property.max)
                return EINVAL;
        }
    }
    if (!accepts(state))
        return EINVAL;
    if (!(request.flags & DRM_MODE_ATOMIC_TEST_ONLY))
        for (auto& [id, object] : objects_)
            object.properties = state.at(id).properties;
    return 0;
}

bool FakeCard::accepts(Objects& state) const
{
    std::map<uint64_t, int> connectors;
    std::map<uint64_t, int> primaries;
    for (const uint32_t id : ids_of(DRM_MODE_OBJECT_CONNECTOR))
        ++connectors[state.at(id)["CRTC_ID"]];
    for (const uint32_t id : ids_of(DRM_MODE_OBJECT_PLANE)) {
        Object& plane = state.at(id);
        if (plane["FB_ID"] != 0 && !plane.scales && plane["SRC_W"] >> 16 != plane["CRTC_W"])
            return false;
        primaries[plane["CRTC_ID"]] += plane["type"] == DRM_PLANE_TYPE_PRIMARY ? 1 : 0;
    }
    // A CRTC that is on drives exactly one connector, since most hardware cannot clone.
    return std::ranges::all_of(ids_of(DRM_MODE_OBJECT_CRTC), [&](uint32_t id) {
        const bool on = state.at(id)["MODE_ID"] != 0;
        return connectors[id] == (on ? 1 : 0) && (!on || !needs_primary || primaries[id] > 0);
    });
}

int FakeCard::handle(unsigned long request, void* argument)
{
    switch (request) {
    case DRM_IOCTL_AUTH_MAGIC: return master ? EINVAL : EACCES; // How drmIsMaster() asks.
    case DRM_IOCTL_MODE_GETRESOURCES: {
        auto& reply = *static_cast<drm_mode_card_res*>(argument);
        give(ids_of(DRM_MODE_OBJECT_CRTC), reply.crtc_id_ptr, reply.count_crtcs);
        give(ids_of(DRM_MODE_OBJECT_CONNECTOR), reply.connector_id_ptr, reply.count_connectors);
        return 0;
    }
    case DRM_IOCTL_MODE_GETPLANERESOURCES: {
        auto& reply = *static_cast<drm_mode_get_plane_res*>(argument);
        give(ids_of(DRM_MODE_OBJECT_PLANE), reply.plane_id_ptr, reply.count_planes);
        return 0;
    }
    case DRM_IOCTL_MODE_GETPLANE: {
        auto& reply = *static_cast<drm_mode_get_plane*>(argument);
        reply.possible_crtcs = UINT32_MAX;
        give(objects_.at(reply.plane_id).formats, reply.format_type_ptr, reply.count_format_types);
        return 0;
    }
    case DRM_IOCTL_MODE_CREATE_DUMB: {
        auto& reply = *static_cast<drm_mode_create_dumb*>(argument);
        reply.handle = next_id_++;
        reply.pitch = reply.width * reply.bpp / 8;
        reply.size = kBufferBytes;
        return reply.handle < kMostIds && uint64_t{reply.pitch} * reply.height <= reply.size ? 0 : ENOMEM;
    }
    case DRM_IOCTL_MODE_MAP_DUMB: {
        auto& reply = *static_cast<drm_mode_map_dumb*>(argument);
        reply.offset = reply.handle * kBufferBytes;
        return 0;
    }
    case DRM_IOCTL_MODE_ADDFB2: {
        auto& reply = *static_cast<drm_mode_fb_cmd2*>(argument);
        reply.fb_id = next_id_++;
        framebuffers_[reply.fb_id] = reply.pixel_format;
        return 0;
    }
    case DRM_IOCTL_MODE_GETENCODER:
        static_cast<drm_mode_get_encoder*>(argument)->possible_crtcs = UINT32_MAX;
        return 0;
    case DRM_IOCTL_MODE_CREATEPROPBLOB:
        static_cast<drm_mode_create_blob*>(argument)->blob_id = next_id_++;
        return 0;
    case DRM_IOCTL_MODE_GETCONNECTOR: describe(*static_cast<drm_mode_get_connector*>(argument)); return 0;
    case DRM_IOCTL_MODE_OBJ_GETPROPERTIES:
        describe(*static_cast<drm_mode_obj_get_properties*>(argument));
        return 0;
    case DRM_IOCTL_MODE_GETPROPERTY: describe(*static_cast<drm_mode_get_property*>(argument)); return 0;
    case DRM_IOCTL_MODE_ATOMIC: return commit(*static_cast<drm_mode_atomic*>(argument));
    case DRM_IOCTL_PRIME_HANDLE_TO_FD: return ENOSYS;
    default: return 0; // Capabilities, and letting go of things.
    }
}

} // namespace ungrain::test

extern "C" int ioctl(int fd, unsigned long request, ...) noexcept
{
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    ungrain::test::FakeCard* card = ungrain::test::card_of(fd);
    if (!card)
        return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
    errno = card->handle(request, argument);
    return errno == 0 ? 0 : -1;
}
