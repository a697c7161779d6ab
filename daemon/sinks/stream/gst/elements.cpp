#include "daemon/sinks/stream/gst/elements.h"

#include "daemon/sinks/stream/streaming.h"

namespace ungrain::gst {

bool is_installed(const std::string& element)
{
    return Ref<GstElementFactory>(gst_element_factory_find(element.c_str())) != nullptr;
}

std::string package_of(std::string_view element)
{
    // By the start of the element's name.
    constexpr std::pair<std::string_view, std::string_view> kPackages[] = {
        {"app", "plugins-base"},        {"videoconvert", "plugins-base"},
        {"videoscale", "plugins-base"}, {"tcp", "plugins-base"},
        {"mp4", "plugins-good"},        {"matroska", "plugins-good"},
        {"rtp", "plugins-good"},        {"udp", "plugins-good"},
        {"v4l2", "plugins-good"},       {"jpeg", "plugins-good"},
        {"multi", "plugins-good"},      {"flv", "plugins-good"},
        {"h26", "plugins-bad"},         {"openh264", "plugins-bad"},
        {"x265", "plugins-bad"},        {"vah26", "plugins-bad"},
        {"srt", "plugins-bad"},         {"shm", "plugins-bad"},
        {"kms", "plugins-bad"},         {"mpegts", "plugins-bad"},
        {"rtmp", "plugins-bad"},        {"hls", "plugins-bad"},
        {"x264", "plugins-ugly"},       {"avenc", "libav"},
        {"pipewire", "pipewire"},       {"clockoverlay", "x"},
        {"timeoverlay", "x"},           {"textoverlay", "x"},
        {"rtspclient", "rtsp"},         {"mpph26", "rockchip1"}};
    for (const auto& [start, package] : kPackages)
        if (element.starts_with(start))
            return fmt::format("gstreamer1.0-{}", package);
    return "that has it (most are in gstreamer1.0-plugins-good, -bad and -ugly)";
}

void require(const std::string& element)
{
    if (!is_installed(element))
        throw MissingPackage(
            fmt::format("GStreamer has no element {}; check its spelling, or install the package {}", element,
                        package_of(element)));
}

GstElement* Row::add(const std::string& element, const char* name)
{
    require(element);
    GstElement* made = gst_element_factory_make(element.c_str(), name);
    if (!made)
        throw Error(fmt::format("cannot load {}; reinstall the package {}", element, package_of(element)));
    return add(hold(made));
}

GstElement* Row::add(Ref<GstElement> element)
{
    gst_bin_add(GST_BIN(bin()), element.get());
    if (last_ && !gst_element_link(last_, element.get()))
        throw Error(GST_IS_BIN(element.get())
                        ? "the pipeline does not take raw video; start it with an encoder, such as x264enc"
                        : fmt::format("{} cannot take what {} gives", GST_OBJECT_NAME(element.get()),
                                      GST_OBJECT_NAME(last_)));
    return last_ = element.get();
}

void Row::add_filter(const std::string& caps)
{
    Ref<GstElement> filter = hold(gst_element_factory_make("capsfilter", nullptr));
    set(filter.get(), "caps", caps);
    add(std::move(filter));
}

Ref<GstElement> parse_pipeline(const std::string& text)
{
    const std::unique_ptr<GstParseContext, Releaser<gst_parse_context_free>> context(gst_parse_context_new());
    g_autoptr(GError) error = nullptr;
    // After an element, the text may also begin with caps.
    const std::string whole = "identity name=from_ungrain ! " + text;
    GstElement* parsed = gst_parse_bin_from_description_full(whole.c_str(), false, context.get(),
                                                             GST_PARSE_FLAG_FATAL_ERRORS, &error);
    Ref<GstElement> bin = parsed ? hold(parsed) : nullptr;
    const std::unique_ptr<char*, Releaser<g_strfreev>> missing(
        gst_parse_context_get_missing_elements(context.get()));
    if (missing)
        require(*missing);
    if (error || !bin)
        throw ConfigError(fmt::format(
            "GStreamer refuses the pipeline: {}. Write it as for gst-launch-1.0, but without a source",
            error ? error->message : "it is empty"));
    if (const Ref<GstPad> loose(gst_bin_find_unlinked_pad(GST_BIN(bin.get()), GST_PAD_SRC)); loose)
        throw ConfigError(
            fmt::format("the pipeline leads nowhere after {}; end it in a sink, such as filesink",
                        GST_OBJECT_NAME(GST_OBJECT_PARENT(loose.get()))));
    const Ref<GstElement> input(gst_bin_get_by_name(GST_BIN(bin.get()), "from_ungrain"));
    const Ref<GstPad> pad(gst_element_get_static_pad(input.get(), "sink"));
    gst_element_add_pad(bin.get(), gst_ghost_pad_new("sink", pad.get()));
    return bin;
}

} // namespace ungrain::gst
