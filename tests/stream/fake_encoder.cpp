// A plugin that stands in for a V4L2 encoder. It is x264, and does with each frame what the file `encoder` in
// the current folder says: "fail", "swallow" or "hang".

#include <fstream>
#include <thread>

#include "daemon/sinks/stream/gst/elements.h"

namespace {

std::string order()
{
    std::string word;
    std::ifstream("encoder") >> word;
    return word;
}

void make_encoder(GTypeInstance* instance, gpointer /*type*/)
{
    GstElement* self = GST_ELEMENT(instance);
    GstElement* inner =
        gst_parse_bin_from_description("x264enc tune=zerolatency speed-preset=ultrafast", true, nullptr);
    gst_bin_add(GST_BIN(self), inner);
    for (const char* name : {"sink", "src"}) {
        const ungrain::gst::Ref<GstPad> pad(gst_element_get_static_pad(inner, name));
        gst_element_add_pad(self, gst_ghost_pad_new(name, pad.get()));
    }
    ungrain::gst::add_probe(self, "sink", GST_PAD_PROBE_TYPE_BUFFER, [self](GstPadProbeInfo*) {
        while (order() == "hang")
            std::this_thread::sleep_for(std::chrono::hours(1));
        if (order() == "fail")
            GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("The device is on fire."), (nullptr));
        return order().empty() ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
    });
}

gboolean register_encoder(GstPlugin* plugin)
{
    const auto describe = [](gpointer type, gpointer) {
        gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(type), "Fake", "Codec/Encoder/Video", "Fake",
                                              "ungrain");
    };
    const GType type = g_type_register_static_simple(GST_TYPE_BIN, "FakeEncoder", sizeof(GstBinClass),
                                                     describe, sizeof(GstBin), make_encoder, {});
    return gst_element_register(plugin, "v4l2h264enc", GST_RANK_NONE, type);
}

} // namespace

#define PACKAGE "ungrain"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, fake_encoder, "For tests", register_encoder, "0",
                  "MIT/X11", PACKAGE, PACKAGE)
