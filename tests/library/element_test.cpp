#include <sys/mman.h>

#include <future>

#include <fmt/core.h>
#include <gst/allocators/gstdmabuf.h>
#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#include "base/file.h"
#include "isp/pixel_format.h"
#include "tests/library/caller.h"

namespace ungrain::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// GStreamer's own layout has no padding at this size.
constexpr Size kWide{48, 20};
constexpr GstClockTime kPeriod = 40 * GST_MSECOND;

const auto kOnHost = testing::ContainsRegex("in..host|lent");

void load_plugin()
{
    // The tests need no other plugin, and scanning them all would take seconds.
    ::setenv("GST_REGISTRY_DISABLE", "yes", 1);
    gst_init(nullptr, nullptr);
    g_log_set_always_fatal(GLogLevelFlags(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(UNGRAIN_PLUGIN_PATH, nullptr);
    ASSERT_TRUE(plugin);
}

std::string caps_for(Size size, const std::string& format = "I420")
{
    return fmt::format("video/x-raw,format={},width={},height={},framerate=25/1", format, size.width,
                       size.height);
}

GstBuffer* buffer_of(const std::string& bytes)
{
    return gst_buffer_new_memdup(bytes.data(), bytes.size());
}

/// The text of the next error or warning, or nothing.
std::string take_message(GstBus* bus, GstMessageType type)
{
    g_autoptr(GstMessage) found = gst_bus_pop_filtered(bus, type);
    g_autoptr(GError) error = nullptr;
    if (found)
        (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(found, &error,
                                                                                          nullptr);
    return error ? error->message : "";
}

/// The element in GStreamer's harness.
class Rig {
public:
    explicit Rig(const std::string& yaml, const std::string& caps = caps_for(kWide),
                 const char* output = "video/x-raw,format=I420")
    {
        g_autoptr(GstElement) made =
            GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make("ungrain", nullptr)));
        g_object_set(made, "config", scratch.write("c.yaml", yaml).c_str(), "device",
                     std::getenv("UNGRAIN_TEST_DEVICE"), nullptr);
        gst_element_set_bus(made, bus);
        harness = gst_harness_new_with_element(made, "sink", "src");
        gst_harness_set_sink_caps_str(harness, output);
        gst_harness_set_src_caps_str(harness, caps.c_str());
    }
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;
    ~Rig()
    {
        gst_harness_teardown(harness);
        gst_bus_set_flushing(bus, true);
        gst_object_unref(bus);
    }

    GstFlowReturn push(GstBuffer* buffer)
    {
        GST_BUFFER_PTS(buffer) = pushed++ * kPeriod;
        GST_BUFFER_DURATION(buffer) = kPeriod;
        return gst_harness_push(harness, buffer);
    }
    void push(const Frames& frames)
    {
        for (const std::string& frame : frames)
            ASSERT_EQ(push(buffer_of(frame)), GST_FLOW_OK) << message(GST_MESSAGE_ERROR);
    }
    /// All that has come out. Their numbers, by their times, are added to `numbers`.
    Frames pull()
    {
        Frames frames;
        while (g_autoptr(GstBuffer) buffer = gst_harness_try_pull(harness)) {
            std::string& bytes = frames.emplace_back(gst_buffer_get_size(buffer), 0);
            gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
            numbers.push_back(static_cast<int>(GST_BUFFER_PTS(buffer) / kPeriod));
            EXPECT_EQ(GST_BUFFER_DURATION(buffer), kPeriod);
        }
        return frames;
    }
    Frames end()
    {
        gst_harness_push_event(harness, gst_event_new_eos());
        return pull();
    }
    void start_segment()
    {
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        gst_harness_push_event(harness, gst_event_new_segment(&segment));
    }

    void set(const char* property, const char* value)
    {
        gst_util_set_object_arg(G_OBJECT(harness->element), property, value);
    }
    std::string message(GstMessageType type) const { return take_message(bus, type); }
    std::string output_caps() const
    {
        g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
        g_autofree char* text = gst_caps_to_string(caps);
        return text;
    }
    std::string stats() const
    {
        g_autoptr(GstStructure) structure = nullptr;
        g_object_get(harness->element, "stats", &structure, nullptr);
        g_autofree char* text = gst_structure_to_string(structure);
        return text;
    }

    Scratch scratch;
    GstBus* bus = gst_bus_new();
    GstHarness* harness;
    GstClockTime pushed = 0;
    std::vector<int> numbers;
};

class Element : public testing::Test {
protected:
    static void SetUpTestSuite() { load_plugin(); }

    const Frames frames = noisy_frames(3, kWide);
};

TEST_F(Element, GivesTheLibrarysBytesWithTheirTimesAndTheLastFrameAtTheEnd)
{
    Rig rig(kLateChain);
    rig.push(frames);
    EXPECT_EQ(gst_harness_buffers_in_queue(rig.harness), 2U);
    EXPECT_TRUE(rig.end() == filter(open_context(kLateChain), frames, kWide));
    EXPECT_THAT(rig.numbers, ElementsAre(0, 1, 2));
}

TEST_F(Element, TakesEveryFormatWithPaddedRows)
{
    const Context context = open_context("chain: []");
    for (const std::string name : {"NV12", "I420", "NV21", "YV12", "NV16", "Y42B", "YUY2", "YVYU", "UYVY",
                                   "GRAY8", "RGB", "BGR", "RGBx", "BGRx", "RGBA", "BGRA"}) {
        const PixelFormat format = parse_pixel_format(name).value();
        const Frames input = noisy_frames(1, kWide, format);
        const Layout tight = Layout::packed(format, kWide);
        const Layout padded = Layout::padded(format, kWide, tight.luma_stride + 14, 8000);
        GstBuffer* buffer = buffer_of(relaid(input[0], tight, padded));
        gsize offsets[GST_VIDEO_MAX_PLANES]{};
        gint strides[GST_VIDEO_MAX_PLANES]{};
        for (int i = 0; i < padded.plane_count(); ++i)
            offsets[i] = padded.extent(i).offset, strides[i] = static_cast<gint>(padded.extent(i).stride);
        gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                       gst_video_format_from_string(name.c_str()), kWide.width, kWide.height,
                                       padded.plane_count(), offsets, strides);
        Rig rig("chain: []", caps_for(kWide, name));
        ASSERT_EQ(rig.push(buffer), GST_FLOW_OK) << name << rig.message(GST_MESSAGE_ERROR);
        EXPECT_TRUE(rig.end() == filter(context, input, kWide, format)) << name;
    }
}

TEST_F(Element, StatesTheOutputsFormatAndColours)
{
    for (const auto& [input, format, colours] : {std::tuple("NV12,colorimetry=bt709", "NV12", "bt709"),
                                                 {"I420,colorimetry=1:4:0:0", "I420", "1:4:0:0"},
                                                 {"YUY2", "NV12", "mpeg2"},
                                                 {"GRAY8", "NV12", "1:4:"},
                                                 {"RGB", "NV12", "bt601"}}) {
        Rig rig("chain: []", caps_for(kWide, input), "video/x-raw");
        rig.push({std::string(4096, 0)});
        EXPECT_THAT(rig.output_caps(), AllOf(HasSubstr(format), HasSubstr(colours))) << input;
    }
    Rig rig("chain: []", caps_for(kWide, "RGB"), "video/x-raw,colorimetry=bt709");
    std::string red(kWide.area() * 3, 0);
    for (size_t i = 0; i < red.size(); i += 3)
        red[i] = '\xff';
    rig.push({red});
    EXPECT_EQ(rig.pull().at(0)[0], 63); // BT.601 has 81.
}

TEST_F(Element, PassesOnASizeThatIsWantedDownstreamUnlessItScales)
{
    for (const bool scales : {false, true}) {
        Rig rig(scales ? "chain: [geometry: {size: 48x20}]" : "chain: []", caps_for(kWide),
                "video/x-raw,width=48,height=20");
        g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(rig.harness->srcpad, nullptr);
        g_autoptr(GstCaps) other = gst_caps_from_string(caps_for({64, 64}).c_str());
        EXPECT_EQ(bool(gst_caps_can_intersect(offered, other)), scales);
    }
}

TEST_F(Element, AsksForTheTurnedSizeAndPrefersNoneAfterACrop)
{
    for (const auto& [geometry, size, offer] :
         {std::tuple("rotate: 90", Size{20, 48}, "height=(int)20, width=(int)48"),
          {"crop: [4, 4, 20, 8]", {20, 8}, "width=(int)[ 2, 16384 ]"}}) {
        Rig rig(fmt::format("chain: [geometry: {{{}}}]", geometry), caps_for(kWide), caps_for(size).c_str());
        g_autoptr(GstCaps) offered = gst_pad_peer_query_caps(rig.harness->srcpad, nullptr);
        g_autofree char* first = gst_structure_to_string(gst_caps_get_structure(offered, 0));
        EXPECT_THAT(first, HasSubstr(offer));
        rig.push(frames);
    }
}

TEST_F(Element, TakesADmaBufWithoutACopy)
{
    Rig rig(kLateChain);
    g_autoptr(GstAllocator) allocator = gst_dmabuf_allocator_new();
    for (const std::string& frame : frames) {
        const int fd = ::memfd_create("frame", MFD_CLOEXEC);
        ASSERT_TRUE(write_all(fd, std::string(100, 0) + frame));
        GstMemory* memory = gst_dmabuf_allocator_alloc(allocator, fd, 100 + frame.size());
        gst_memory_resize(memory, 100, frame.size());
        GstBuffer* buffer = gst_buffer_new();
        gst_buffer_append_memory(buffer, memory);
        ASSERT_EQ(rig.push(buffer), GST_FLOW_OK) << rig.message(GST_MESSAGE_ERROR);
    }
    EXPECT_THAT(rig.stats(), testing::Not(kOnHost));
    EXPECT_TRUE(rig.end() == filter(open_context(kLateChain), frames, kWide));
    Rig host(kLateChain);
    host.push(frames);
    EXPECT_THAT(host.stats(), AllOf(kOnHost, HasSubstr("frames=(guint64)2")));
}

TEST_F(Element, NewCapsComeAfterTheLastFrameOfTheOld)
{
    constexpr Size kTall{16, 32};
    Rig rig(kLateChain);
    rig.push(frames);
    gst_harness_set_src_caps_str(rig.harness, caps_for(kTall, "YUY2").c_str());
    EXPECT_TRUE(rig.pull() == filter(open_context(kLateChain), frames, kWide));
    const Frames next = noisy_frames(2, kTall, PixelFormat::Yuyv);
    rig.push(next);
    EXPECT_TRUE(rig.end() == filter(open_context(kLateChain), next, kTall, PixelFormat::Yuyv));
    EXPECT_THAT(rig.output_caps(), HasSubstr("width=(int)16"));
    EXPECT_THAT(rig.numbers, ElementsAre(0, 1, 2, 3, 4));
}

TEST_F(Element, AFlushDropsTheHeldFrameAndTheHistory)
{
    Rig rig(kLateChain);
    rig.push(frames);
    rig.pull();
    gst_harness_push_event(rig.harness, gst_event_new_flush_start());
    gst_harness_push_event(rig.harness, gst_event_new_flush_stop(true));
    rig.start_segment();
    rig.pushed = 0;
    rig.push(frames);
    EXPECT_TRUE(rig.end() == filter(open_context(kLateChain), frames, kWide));
    EXPECT_THAT(rig.numbers, ElementsAre(0, 1, 0, 1, 2));
}

TEST_F(Element, ANewSegmentComesAfterTheLastFrameOfTheOld)
{
    Rig rig(kLateChain);
    rig.push(frames);
    rig.start_segment();
    EXPECT_EQ(rig.pull().size(), 3U);
}

TEST_F(Element, ALongGapEndsTheHistory)
{
    Rig rig("chain: [temporal]");
    rig.push(frames);
    const Frames first = rig.pull();
    rig.pushed += 50;
    rig.push(frames);
    EXPECT_TRUE(rig.pull() == first);
    rig.push(frames);
    EXPECT_TRUE(rig.pull() != first);
}

TEST_F(Element, TheLatencyIsTheChainsDelay)
{
    Rig rig(kLateChain);
    gst_harness_set_upstream_latency(rig.harness, 5);
    rig.push(frames);
    EXPECT_EQ(gst_harness_query_latency(rig.harness), 5 + kPeriod);
    gst_bus_set_flushing(rig.bus, true);
    gst_bus_set_flushing(rig.bus, false);
    rig.set("set", "temporal.delay=0");
    rig.push(frames);
    EXPECT_EQ(gst_harness_query_latency(rig.harness), 5U);
    g_autoptr(GstMessage) news = gst_bus_pop_filtered(rig.bus, GST_MESSAGE_LATENCY);
    EXPECT_TRUE(news);
    rig.pull();
    EXPECT_THAT(rig.numbers, ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(Element, GeometryChangesTheSizeAtTheStartAndWhilePlaying)
{
    Rig rig("chain: [temporal: {delay: 1}, geometry: {size: 24x10}]");
    rig.push(frames);
    EXPECT_THAT(rig.output_caps(), HasSubstr("width=(int)24, height=(int)10"));
    rig.set("set", "geometry.size=16x8");
    rig.push(frames);
    EXPECT_THAT(rig.output_caps(), HasSubstr("width=(int)16, height=(int)8"));
    std::vector<size_t> sizes;
    for (const std::string& frame : rig.end())
        sizes.push_back(frame.size());
    EXPECT_THAT(sizes, ElementsAre(360, 360, 360, 192, 192, 192));
}

TEST_F(Element, PropertiesChangeThePictureWhilePlaying)
{
    Rig rig("chain: [edge: {gain: 0, threshold: 0}]");
    const auto output = [&] {
        rig.push(frames);
        return rig.pull();
    };
    EXPECT_TRUE(output() == frames);
    rig.set("set", "edge.gain=1; edge.limit=3");
    const Frames sharp =
        filter(open_context("chain: [edge: {gain: 1, threshold: 0, limit: 3}]"), frames, kWide);
    EXPECT_TRUE(sharp != frames && output() == sharp);

    for (const auto& [property, value] :
         {std::pair("set", "edge.gain=2; edge.limit=much"), {"config", "nite"}}) {
        rig.set(property, value);
        EXPECT_TRUE(output() == sharp);
        EXPECT_THAT(rig.message(GST_MESSAGE_WARNING), HasSubstr(property[0] == 's' ? "much" : "nite"));
    }
    g_autofree char* in_force = nullptr;
    g_object_get(rig.harness->element, "set", &in_force, nullptr);
    EXPECT_STREQ(in_force, "edge.gain=1; edge.limit=3");
    rig.set("set", "");
    EXPECT_TRUE(output() == frames);
}

TEST_F(Element, TheGainPicksTheProfilesNoise)
{
    Rig rig("noise: " UNGRAIN_SOURCE_DIR "/tests/data/noise-profile-v1.yaml\nchain: [dct]");
    rig.push(frames);
    const Frames at_first = rig.pull();
    rig.set("sensor-gain", "16");
    rig.push(frames);
    EXPECT_TRUE(rig.pull() != at_first);
}

TEST_F(Element, ABadConfigurationIsAnErrorOnTheBusWithItsLine)
{
    const Scratch scratch;
    for (const auto& [property, value, words] :
         {std::tuple("config", scratch.write("my.yaml", "chain:\n  - dct: {lumma: 1}"), "my.yaml:2"),
          {"set", "dct.lumma=1", "lumma"},
          {"device", "abacus", "abacus"},
          {"schedule", "soon", "soon"}}) {
        g_autoptr(GstElement) element =
            GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make("ungrain", nullptr)));
        g_autoptr(GstBus) bus = gst_bus_new();
        gst_element_set_bus(element, bus);
        g_object_set(element, property, value.c_str(), nullptr);
        EXPECT_EQ(gst_element_set_state(element, GST_STATE_PAUSED), GST_STATE_CHANGE_FAILURE);
        EXPECT_THAT(take_message(bus, GST_MESSAGE_ERROR), HasSubstr(words));
        gst_element_set_state(element, GST_STATE_NULL);
        gst_bus_set_flushing(bus, true);
    }
    Rig rig("\nchain: [geometry: {crop: [0, 0, 640, 480]}]");
    EXPECT_NE(rig.push(buffer_of(frames[0])), GST_FLOW_OK);
    EXPECT_THAT(rig.message(GST_MESSAGE_ERROR), HasSubstr("c.yaml:2"));
}

TEST_F(Element, AShortBufferIsAnError)
{
    Rig rig("chain: []");
    EXPECT_EQ(rig.push(buffer_of("short")), GST_FLOW_ERROR);
    EXPECT_THAT(rig.message(GST_MESSAGE_ERROR), HasSubstr("caps"));
}

TEST_F(Element, TwoOnTwoThreadsDoNotMeet)
{
    const Frames many = noisy_frames(20, kWide);
    Rig late(kLateChain), usual("chain: default");
    const auto work = [&](Rig* rig) {
        rig->push(many);
        return rig->end();
    };
    auto first = std::async(std::launch::async, work, &late),
         second = std::async(std::launch::async, work, &usual);
    while (second.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
        late.stats(), usual.stats(), usual.set("sensor-gain", "0");
    EXPECT_TRUE(first.get() == filter(open_context(kLateChain), many, kWide));
    EXPECT_TRUE(second.get() == filter(open_context("chain: default"), many, kWide));
}

} // namespace
} // namespace ungrain::test
