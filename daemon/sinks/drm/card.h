#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <xf86drmMode.h>

#include "base/unique_fd.h"
#include "isp/frame.h"

/// Thin owners of the kernel's display objects, without policy. Failures throw an Error.
namespace ungrain::drm {

/// A connector, CRTC or plane, with its properties as they were when it was read.
struct Object {
    struct Property {
        std::string name;
        uint32_t id;
        uint64_t value;
        bool immutable;
        uint64_t min = 0, max = 0; ///< Of a range.
        std::vector<std::pair<std::string, uint64_t>> enumerators;
    };

    uint32_t id = 0;
    std::vector<Property> properties;

    const Property* find(std::string_view name) const;
    /// Zero if there is no such property.
    uint64_t value(std::string_view name) const;
    std::optional<uint64_t> enumerator(std::string_view name, std::string_view choice) const;
};

struct Mode {
    drmModeModeInfo info;

    Size size() const { return {info.hdisplay, info.vdisplay}; }
    double refresh() const;
    /// As "1920x1080@60".
    std::string name() const;
};

struct Connector : Object {
    std::string name; ///< As "HDMI-A-1".
    bool connected = false;
    bool uncertain = false; ///< The driver cannot tell, as with composite video, or has not looked yet.
    uint32_t possible_crtcs = 0;
    std::vector<Mode> modes;
};

struct Crtc : Object {
    uint32_t mask = 0; ///< Its bit in possible_crtcs.
};

struct Plane : Object {
    uint32_t possible_crtcs = 0;
    std::vector<uint32_t> formats;

    bool supports(uint32_t format) const;
};

/// An open card node, with atomic modesetting turned on.
class Card {
public:
    /// The machine's card nodes, in order.
    static std::vector<std::string> list();

    explicit Card(std::string path);

    int fd() const { return fd_.get(); }
    const std::string& path() const { return path_; }
    std::string driver() const;
    bool is_master() const;
    void drop_master() const noexcept;

    /// A probe can block and flicker, and only the master gets one. Without it, the modes may be stale.
    Connector connector(uint32_t id, bool probe) const;
    std::vector<Connector> connectors(bool probe) const;
    std::vector<Crtc> crtcs() const;
    std::vector<Plane> planes() const;

    /// Reads the pending events, and tells whether a page flip has completed.
    bool read_flip() const;

private:
    Object object(uint32_t id, uint32_t type) const;

    std::string path_;
    UniqueFd fd_;
};

/// Owns an id of a card, which must outlive it.
class Handle {
public:
    using Destroy = int (*)(int fd, uint32_t id);

    Handle(const Card& card, uint32_t id, Destroy destroy) : fd_(card.fd()), id_(id), destroy_(destroy) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { destroy_(fd_, id_); }

    uint32_t id() const { return id_; }

private:
    int fd_;
    uint32_t id_;
    Destroy destroy_;
};

Handle make_blob(const Card& card, const Mode& mode);

/// An atomic request. The card must outlive it.
class Request {
public:
    explicit Request(const Card& card);

    void set(const Object& object, std::string_view property, uint64_t value);
    /// For an optional property: does nothing if the object lacks it, or has that value already.
    void restore(const Object& object, std::string_view property, uint64_t value);
    /// Forgets what was set, and keeps the memory.
    void clear();

    /// Whether modeset() would work.
    bool test() const;
    /// Blocks until the picture is on screen.
    void modeset() const;
    /// Returns at once. Card::read_flip() tells when it has happened.
    void flip() const;

private:
    const Card& card_;
    std::unique_ptr<drmModeAtomicReq, void (*)(drmModeAtomicReq*)> request_;
};

} // namespace ungrain::drm
