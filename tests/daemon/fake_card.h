#pragma once

#include <map>
#include <string>
#include <vector>

#include <drm_fourcc.h>
#include <xf86drmMode.h>

#include "tests/support/scratch.h"

namespace ungrain::test {

/// A KMS driver behind ioctl(), so that the real libdrm runs. Its node is a regular file. One exists at a
/// time.
class FakeCard {
public:
    struct Property {
        uint64_t value = 0;
        uint64_t min = 0;
        uint64_t max = UINT64_MAX;        ///< Equal to `min` for one that is immutable.
        std::vector<std::string> choices; ///< Of an enumeration, numbered from 0.
    };

    struct Object {
        uint32_t id = 0;
        uint32_t type = 0;
        std::map<std::string, Property> properties;

        // Of a connector.
        uint32_t kind = 0;
        drmModeConnection connection = DRM_MODE_CONNECTED;
        int probes = 0; ///< Its state is unknown before the first.

        // Of a plane.
        std::vector<uint32_t> formats;
        bool scales = true;

        uint64_t& operator[](const std::string& name) { return properties.at(name).value; }
    };

    FakeCard();
    FakeCard(const FakeCard&) = delete;
    FakeCard& operator=(const FakeCard&) = delete;
    ~FakeCard();

    const std::string& path() const { return path_; }

    /// Each suits every CRTC. A connector that is not disconnected has the one mode 128x96. Planes can be
    /// set to any colour space.
    Object& add_crtc();
    Object& add_connector(uint32_t kind, drmModeConnection connection = DRM_MODE_CONNECTED);
    Object& add_plane(uint64_t type, std::vector<uint32_t> formats);
    /// As an earlier user would.
    static void light(Object& crtc, Object& connector);

    /// The format that a plane shows, or 0.
    uint32_t format_of(Object& plane) { return framebuffers_[plane["FB_ID"]]; }

    /// Returns an errno, or 0.
    int handle(unsigned long request, void* argument);

    bool master = true;
    bool needs_primary = false; ///< A CRTC cannot run on overlays alone.

private:
    using Objects = std::map<uint32_t, Object>;

    Object& add(uint32_t type, std::initializer_list<const char*> properties);
    std::vector<uint32_t> ids_of(uint32_t type) const;
    void describe(drm_mode_get_connector& reply);
    void describe(drm_mode_obj_get_properties& reply);
    void describe(drm_mode_get_property& reply);
    int commit(const drm_mode_atomic& request);
    bool accepts(Objects& state) const;

    Scratch scratch_;
    std::string path_;
    Objects objects_;
    std::vector<std::pair<uint32_t, std::string>> property_ids_; ///< The owner and the name, from the id 1.
    std::map<uint64_t, uint32_t> framebuffers_;                  ///< Their formats.
    uint32_t next_id_ = 1;
};

} // namespace ungrain::test
