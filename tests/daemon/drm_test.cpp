#include <gmock/gmock.h>

#include "base/error.h"
#include "daemon/sinks/drm/screen.h"
#include "tests/daemon/fake_card.h"
#include "tests/support/test_device.h"

namespace ungrain::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// What real display drivers do and the emulated ones do not.
class Drm : public testing::Test {
protected:
    drm::Output find(const std::string& connector = "", bool probe = true) const
    {
        return drm::find_output({.card = card_.path(), .connector = connector}, probe);
    }

    void show(const std::string& connector = "", ColorSpace color = {})
    {
        static XrgbConverter converter(device());
        screen_.reset();
        screen_.emplace(device(), converter, hotplug_, find(connector), Format{{64, 48}, color}, 0)
            .light_up();
    }

    FakeCard card_;
    FakeCard::Object& crtc_ = card_.add_crtc();
    FakeCard::Object& hdmi_ = card_.add_connector(DRM_MODE_CONNECTOR_HDMIA);
    FakeCard::Object& primary_ = card_.add_plane(DRM_PLANE_TYPE_PRIMARY, {DRM_FORMAT_XRGB8888});
    FakeCard::Object& overlay_ = card_.add_plane(DRM_PLANE_TYPE_OVERLAY, {DRM_FORMAT_NV12});
    drm::Hotplug hotplug_;
    std::optional<drm::Screen> screen_;
};

TEST_F(Drm, ConvertsOnlyIfNoPlaneCanScaleNv12)
{
    show();
    EXPECT_EQ(card_.format_of(overlay_), DRM_FORMAT_NV12);
    EXPECT_EQ(overlay_["CRTC_W"], 128);
    EXPECT_EQ(primary_["CRTC_ID"], 0);

    overlay_.scales = false;
    show();
    EXPECT_EQ(card_.format_of(primary_), DRM_FORMAT_XRGB8888);
    EXPECT_EQ(overlay_["CRTC_ID"], 0);
}

TEST_F(Drm, APlaneShowsNv12OnlyIfItsColourSpaceCanBeSet)
{
    show("", {Matrix::Bt709, Range::Full});
    EXPECT_EQ(card_.format_of(overlay_), DRM_FORMAT_NV12);
    EXPECT_EQ(overlay_["COLOR_ENCODING"], 1);
    EXPECT_EQ(overlay_["COLOR_RANGE"], 1);

    for (const char* lacking : {"COLOR_ENCODING", "COLOR_RANGE"}) {
        auto property = overlay_.properties.extract(lacking);
        for (const Matrix matrix : {Matrix::Bt601, Matrix::Bt709}) {
            show("", {matrix, Range::Limited});
            EXPECT_EQ(card_.format_of(primary_), DRM_FORMAT_XRGB8888) << lacking;
            EXPECT_THAT(screen_->facts().description, HasSubstr("colour space"));
        }
        overlay_.properties.insert(std::move(property));
    }
}

TEST_F(Drm, TheBackdropNeverHidesThePicture)
{
    struct Case {
        FakeCard::Property primary, overlay;
        bool possible;
    };
    card_.needs_primary = true;
    for (const Case& zpos : {Case{{0, 0, 3}, {0, 0, 3}, true}, Case{{3, 0, 3}, {1, 1, 1}, true},
                             Case{{2, 2, 2}, {1, 1, 9}, true}, Case{{0, 0, 0}, {1, 1, 1}, true},
                             Case{{1, 1, 1}, {0, 0, 0}, false}, Case{{2, 2, 3}, {1, 0, 2}, false}}) {
        primary_.properties["zpos"] = zpos.primary;
        overlay_.properties["zpos"] = zpos.overlay;
        show();
        EXPECT_EQ(card_.format_of(primary_), DRM_FORMAT_XRGB8888);
        EXPECT_EQ(overlay_["CRTC_ID"] != 0, zpos.possible);
        EXPECT_EQ(overlay_["zpos"] > primary_["zpos"], zpos.possible);
    }
}

TEST_F(Drm, UndoesWhatTheLastUserLeftBehind)
{
    const std::tuple<FakeCard::Object&, const char*, uint64_t> wanted[] = {
        {overlay_, "alpha", 0xffff}, {overlay_, "rotation", DRM_MODE_ROTATE_0},
        {crtc_, "GAMMA_LUT", 0},     {crtc_, "DEGAMMA_LUT", 0},
        {crtc_, "CTM", 0},           {hdmi_, "HDR_OUTPUT_METADATA", 0},
        {hdmi_, "Colorspace", 0},
    };
    for (const auto& [object, name, value] : wanted)
        object.properties[name] = {4, 0, 0xffff};
    show();
    for (const auto& [object, name, value] : wanted)
        EXPECT_EQ(object[name], value) << name;
}

TEST_F(Drm, ALostLinkOrMonitorIsNoticedAndAModesetMendsTheLink)
{
    show();
    screen_->check();
    hdmi_["link-status"] = DRM_MODE_LINK_STATUS_BAD;
    EXPECT_THAT([&] { screen_->check(); }, ThrowsMessage<Error>(HasSubstr("lost its link")));
    show();
    screen_->check();
    hdmi_.connection = DRM_MODE_DISCONNECTED;
    EXPECT_THAT([&] { screen_->check(); }, ThrowsMessage<Error>(HasSubstr("was unplugged")));
}

TEST_F(Drm, TakesTheOnlyCrtcFromAnotherConnector)
{
    for (const auto connection : {DRM_MODE_DISCONNECTED, DRM_MODE_CONNECTED}) {
        FakeCard::Object& other = card_.add_connector(DRM_MODE_CONNECTOR_VGA, connection);
        hdmi_["CRTC_ID"] = 0;
        FakeCard::light(crtc_, other);
        show("HDMI-A-1");
        EXPECT_EQ(hdmi_["CRTC_ID"], crtc_.id);
        EXPECT_EQ(other["CRTC_ID"], 0);
    }
}

TEST_F(Drm, ChoosesTheCrtcThatDisturbsLeast)
{
    FakeCard::light(crtc_, card_.add_connector(DRM_MODE_CONNECTOR_VGA));
    FakeCard::Object& abandoned = card_.add_crtc();
    FakeCard::light(abandoned, card_.add_connector(DRM_MODE_CONNECTOR_DVID, DRM_MODE_DISCONNECTED));
    EXPECT_EQ(find().crtc.id, abandoned.id);
    const FakeCard::Object& idle = card_.add_crtc();
    EXPECT_EQ(find().crtc.id, idle.id);
    FakeCard::Object& own = card_.add_crtc();
    FakeCard::light(own, hdmi_);
    EXPECT_EQ(find().crtc.id, own.id);
}

TEST_F(Drm, AConnectorThatCannotTellIsUsedOnlyByName)
{
    hdmi_.connection = DRM_MODE_DISCONNECTED;
    FakeCard::Object& composite =
        card_.add_connector(DRM_MODE_CONNECTOR_Composite, DRM_MODE_UNKNOWNCONNECTION);
    EXPECT_THAT([&] { find(); }, ThrowsMessage<Error>(HasSubstr("HDMI-A-1, Composite-1 (state unknown)")));
    show("Composite-1");
    screen_->check();
    EXPECT_EQ(composite["CRTC_ID"], crtc_.id);
}

TEST_F(Drm, WaitingForOneConnectorProbesNoOther)
{
    FakeCard::Object& vga = card_.add_connector(DRM_MODE_CONNECTOR_VGA, DRM_MODE_DISCONNECTED);
    EXPECT_EQ(find("", false).connector.id, hdmi_.id) << "nobody had probed it";
    const int probes = hdmi_.probes;
    EXPECT_THAT([&] { find("VGA-1", false); },
                ThrowsMessage<Error>(HasSubstr("HDMI-A-1 (connected), VGA-1")));
    vga.connection = DRM_MODE_CONNECTED;
    EXPECT_EQ(find("VGA-1", false).connector.id, vga.id);
    EXPECT_EQ(hdmi_.probes, probes);
}

TEST_F(Drm, NamesAnotherMaster)
{
    find();
    card_.master = false;
    EXPECT_THAT([&] { find(); }, ThrowsMessage<Error>(HasSubstr("another program holds")));
}

} // namespace
} // namespace ungrain::test
