// The element's type, properties and pads. Filter does the work.

#include <utility>

#include "gstreamer/filter.h"

using namespace ungrain::element;

namespace {

struct GstUngrain {
    GstBaseTransform parent;
    Filter* filter;
};

struct GstUngrainClass {
    GstBaseTransformClass parent;
};

} // namespace

G_DEFINE_TYPE(GstUngrain, gst_ungrain, GST_TYPE_BASE_TRANSFORM)

namespace {

enum Property : guint { kConfig = 1, kSet, kDevice, kSchedule, kGain, kStats };

Filter& filter_of(gpointer element)
{
    return *static_cast<GstUngrain*>(element)->filter;
}

GstBaseTransformClass& base()
{
    return *GST_BASE_TRANSFORM_CLASS(gst_ungrain_parent_class);
}

std::string& text_property(Properties& properties, guint id)
{
    switch (id) {
    case kConfig: return properties.config;
    case kSet: return properties.set;
    case kDevice: return properties.device;
    default: return properties.schedule;
    }
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec*)
{
    Properties& wanted = filter_of(object).wanted;
    const std::lock_guard lock(filter_of(object).wanted_mutex);
    if (id == kGain)
        wanted.gain = g_value_get_double(value);
    else
        text_property(wanted, id) = g_value_get_string(value) ? g_value_get_string(value) : "";
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec*)
{
    if (id == kStats)
        return g_value_take_boxed(value, filter_of(object).stats());
    Properties& wanted = filter_of(object).wanted;
    const std::lock_guard lock(filter_of(object).wanted_mutex);
    if (id == kGain)
        g_value_set_double(value, wanted.gain);
    else
        g_value_set_string(value, text_property(wanted, id).c_str());
}

void install_properties(GObjectClass* object)
{
    const auto when = [](int state) {
        return GParamFlags(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | state);
    };
    const GParamFlags live = when(GST_PARAM_MUTABLE_PLAYING), at_start = when(GST_PARAM_MUTABLE_READY);
    GParamSpec* specs[] = {
        nullptr,
        g_param_spec_string("config", "Configuration",
                            "A YAML file, or a preset: fast, default, quality, best, night or classic",
                            "default", live),
        g_param_spec_string("set", "Settings",
                            "Values that replace the configuration's, as \"dct.luma=1.2 sigma; edge.gain=0\"",
                            "", live),
        g_param_spec_string(
            "device", "Device",
            "auto, gpu, cpu or part of an OpenCL device's name; empty for the configuration's", "", at_start),
        g_param_spec_string(
            "schedule", "Schedule",
            "The one that 'ungrain bench --tune' found; empty to choose by the kind of device", "", at_start),
        g_param_spec_double("sensor-gain", "Sensor gain",
                            "The sensor's analogue gain, for noise profiles; 0 if it is unknown", 0, 1e6, 0,
                            live),
        g_param_spec_boxed("stats", "Statistics",
                           "The device, the route, and the last frame's time and noise", GST_TYPE_STRUCTURE,
                           GParamFlags(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)),
    };
    g_object_class_install_properties(object, G_N_ELEMENTS(specs), specs);
}

GstCaps* transform_caps(GstBaseTransform* element, GstPadDirection from, GstCaps* caps, GstCaps* wanted)
{
    const Resize resize = [&](Size size) { return filter_of(element).resize(size); };
    g_autoptr(GstCaps) result = (from == GST_PAD_SINK ? output_caps_for : input_caps_for)(caps, resize);
    return wanted ? gst_caps_intersect_full(result, wanted, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&result);
}

gboolean propose_allocation(GstBaseTransform*, GstQuery*, GstQuery* query)
{
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return true;
}

/// Takes the next element's pool, such as a display's, or else makes one.
gboolean decide_allocation(GstBaseTransform* element, GstQuery* query)
{
    GstCaps* caps = nullptr;
    GstVideoInfo info;
    gst_query_parse_allocation(query, &caps, nullptr);
    if (!caps || !gst_video_info_from_caps(&info, caps))
        return false;
    g_autoptr(GstBufferPool) pool = nullptr;
    guint size = 0, least = 0, most = 0;
    if (gst_query_get_n_allocation_pools(query) == 0)
        gst_query_add_allocation_pool(query, nullptr, 0, 0, 0);
    gst_query_parse_nth_allocation_pool(query, 0, &pool, &size, &least, &most);
    if (!pool)
        pool = gst_video_buffer_pool_new();
    size = MAX(size, info.size);

    GstStructure* config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, size, least, most);
    if (gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr))
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_set_config(pool, config);
    gst_query_set_nth_allocation_pool(query, 0, pool, size, least, most);
    return base().decide_allocation(element, query);
}

GstFlowReturn submit_input_buffer(GstBaseTransform* element, gboolean discontinuous, GstBuffer* buffer)
{
    g_autoptr(GstBuffer) input = buffer;
    if (const GstFlowReturn flow = filter_of(element).follow_properties(); flow != GST_FLOW_OK)
        return flow;
    return base().submit_input_buffer(element, discontinuous, g_steal_pointer(&input));
}

GstFlowReturn generate_output(GstBaseTransform* element, GstBuffer** output)
{
    g_autoptr(GstBuffer) input = std::exchange(element->queued_buf, nullptr);
    *output = nullptr;
    return input ? filter_of(element).process(input, output) : GST_FLOW_OK;
}

bool changes_caps(GstBaseTransform* element, GstEvent* event)
{
    GstCaps* next = nullptr;
    gst_event_parse_caps(event, &next);
    g_autoptr(GstCaps) now = gst_pad_get_current_caps(GST_BASE_TRANSFORM_SINK_PAD(element));
    return !now || !gst_caps_is_equal(now, next);
}

/// The frames that a delay holds back go downstream before any event that ends their stretch of the stream.
gboolean sink_event(GstBaseTransform* element, GstEvent* event)
{
    Filter& filter = filter_of(element);
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        if (changes_caps(element, event))
            filter.drain();
        break;
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_GAP:
    case GST_EVENT_EOS: filter.drain(); break;
    case GST_EVENT_STREAM_START: filter.drain(); [[fallthrough]];
    case GST_EVENT_FLUSH_STOP: filter.flush(); break;
    default: break;
    }
    return base().sink_event(element, event);
}

/// The base class would offer the output's own size first, which is the wrong one after a crop or a turn.
gboolean query_input_caps(GstBaseTransform* element, GstQuery* query)
{
    GstCaps* wanted = nullptr;
    gst_query_parse_caps(query, &wanted);
    g_autoptr(GstCaps) ours = all_output_caps();
    g_autoptr(GstCaps) output = gst_pad_peer_query_caps(GST_BASE_TRANSFORM_SRC_PAD(element), ours);
    g_autoptr(GstCaps) all = all_input_caps();
    g_autoptr(GstCaps) input = transform_caps(element, GST_PAD_SRC, output, all);
    g_autoptr(GstCaps) result =
        wanted ? gst_caps_intersect_full(wanted, input, GST_CAPS_INTERSECT_FIRST) : gst_caps_ref(input);
    gst_query_set_caps_result(query, result);
    return true;
}

gboolean query(GstBaseTransform* element, GstPadDirection direction, GstQuery* query)
{
    if (direction == GST_PAD_SINK && GST_QUERY_TYPE(query) == GST_QUERY_CAPS)
        return query_input_caps(element, query);
    if (!base().query(element, direction, query))
        return false;
    if (direction == GST_PAD_SRC && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
        gboolean live = false;
        GstClockTime least = 0, most = 0;
        gst_query_parse_latency(query, &live, &least, &most);
        const GstClockTime ours = filter_of(element).latency();
        gst_query_set_latency(query, live, least + ours, GST_CLOCK_TIME_IS_VALID(most) ? most + ours : most);
    }
    return true;
}

void add_pad(GstElementClass* element, const char* name, GstPadDirection direction, GstCaps* caps)
{
    g_autoptr(GstCaps) owned = caps;
    gst_element_class_add_pad_template(element, gst_pad_template_new(name, direction, GST_PAD_ALWAYS, owned));
}

gboolean register_element(GstPlugin* plugin)
{
    return gst_element_register(plugin, "ungrain", GST_RANK_NONE, gst_ungrain_get_type());
}

} // namespace

static void gst_ungrain_init(GstUngrain* self)
{
    self->filter = new Filter(&self->parent);
}

static void gst_ungrain_class_init(GstUngrainClass* type)
{
    GObjectClass* object = G_OBJECT_CLASS(type);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = [](GObject* self) {
        delete &filter_of(self);
        G_OBJECT_CLASS(gst_ungrain_parent_class)->finalize(self);
    };
    install_properties(object);

    GstElementClass* element = GST_ELEMENT_CLASS(type);
    gst_element_class_set_static_metadata(element, "ungrain", "Filter/Effect/Video",
                                          "Removes a camera's noise with OpenCL", "The ungrain authors");
    add_pad(element, "sink", GST_PAD_SINK, all_input_caps());
    add_pad(element, "src", GST_PAD_SRC, all_output_caps());

    GstBaseTransformClass& transform = type->parent;
    transform.start = [](GstBaseTransform* self) -> gboolean { return filter_of(self).start(); };
    transform.stop = [](GstBaseTransform* self) -> gboolean {
        filter_of(self).stop();
        return true;
    };
    transform.set_caps = [](GstBaseTransform* self, GstCaps* in, GstCaps* out) -> gboolean {
        return filter_of(self).set_caps(in, out);
    };
    transform.transform_caps = transform_caps;
    transform.propose_allocation = propose_allocation;
    transform.decide_allocation = decide_allocation;
    transform.submit_input_buffer = submit_input_buffer;
    transform.generate_output = generate_output;
    transform.sink_event = sink_event;
    transform.query = query;
    // generate_output() replaces it, but without one the base class would work in place, and have no pool.
    transform.transform = [](GstBaseTransform*, GstBuffer*, GstBuffer*) { return GST_FLOW_NOT_SUPPORTED; };
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, ungrain, "Camera denoising with OpenCL",
                  register_element, UNGRAIN_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
