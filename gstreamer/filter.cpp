#include "gstreamer/filter.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <sstream>
#include <utility>

#include "gstreamer/frames.h"

namespace ungrain::element {
namespace {

std::set<std::string> keys_of(std::string settings)
{
    std::ranges::replace(settings, ';', '\n');
    std::set<std::string> keys;
    std::istringstream lines(settings);
    for (std::string line; std::getline(lines >> std::ws, line);)
        keys.insert(line.substr(0, line.find_first_of(" =")));
    return keys;
}

/// A setting that is left out goes back to the configuration's value, which only a new context has.
bool needs_reopening(const Properties& now, const Properties& next)
{
    return now.config != next.config || !std::ranges::includes(keys_of(next.set), keys_of(now.set));
}

} // namespace

int Filter::call(auto function, auto... arguments)
{
    const std::lock_guard lock(mutex_);
    return function(context_.get(), arguments...);
}

GstFlowReturn Filter::fail(int code)
{
    if (code == UNGRAIN_ERROR_CONFIG)
        GST_ELEMENT_ERROR(element_, LIBRARY, SETTINGS, ("%s", ungrain_error()), (nullptr));
    else
        GST_ELEMENT_ERROR(element_, LIBRARY, FAILED, ("%s", ungrain_error()), (nullptr));
    return GST_FLOW_ERROR;
}

Properties Filter::wanted_now()
{
    const std::lock_guard lock(wanted_mutex);
    return wanted;
}

int Filter::open(const Properties& properties, Context& context)
{
    const UngrainSettings settings{.struct_size = sizeof settings,
                                   .config = properties.config.c_str(),
                                   .device = properties.device.c_str(),
                                   .schedule = properties.schedule.c_str()};
    UngrainContext* opened = nullptr;
    const int code = ungrain_open(&opened, &settings);
    context.reset(opened);
    return code < 0 ? code : ungrain_set(opened, properties.set.c_str());
}

bool Filter::start()
{
    seen_ = applied_ = wanted_now();
    Context context;
    if (const int code = open(applied_, context); code < 0) {
        fail(code);
        return false;
    }
    const std::lock_guard lock(mutex_);
    context_ = std::move(context);
    return true;
}

void Filter::stop()
{
    flush();
    in_ = out_ = {};
    latency_ = 0;
    const std::lock_guard lock(mutex_);
    context_.reset();
}

bool Filter::set_caps(GstCaps* input, GstCaps* output)
{
    GstVideoInfo in, out;
    if (!gst_video_info_from_caps(&in, input) || !gst_video_info_from_caps(&out, output))
        return false;
    // This also lets go of the old format's dma-bufs.
    if (!in_.finfo || !gst_video_info_is_equal(&in, &in_))
        flush();
    in_ = in;
    out_ = out;
    if (const int code = call(ungrain_prepare, format_of(in_), in_.width, in_.height); code < 0) {
        fail(code);
        return false;
    }
    update_latency();
    return true;
}

void Filter::update_latency()
{
    UngrainOutput output{sizeof output};
    call(ungrain_describe, in_.width, in_.height, &output);
    const GstClockTime latency =
        in_.fps_n > 0 ? gst_util_uint64_scale_int(output.delay * GST_SECOND, in_.fps_d, in_.fps_n) : 0;
    if (latency_.exchange(latency) != latency)
        gst_element_post_message(GST_ELEMENT(element_), gst_message_new_latency(GST_OBJECT(element_)));
}

/// Puts a refused property back, so that it tells what is in force and does not spoil the next change.
void Filter::restore(std::string Properties::*property, const char* name)
{
    const std::string refused = std::exchange(seen_.*property, applied_.*property);
    if (const std::lock_guard lock(wanted_mutex); wanted.*property == refused)
        wanted.*property = applied_.*property;
    if (refused != applied_.*property)
        g_object_notify(G_OBJECT(element_), name);
}

GstFlowReturn Filter::follow_properties()
{
    const Properties before = std::exchange(seen_, wanted_now());
    if (seen_.config == before.config && seen_.set == before.set)
        return GST_FLOW_OK;

    Context successor;
    int code =
        needs_reopening(applied_, seen_) ? open(seen_, successor) : call(ungrain_set, seen_.set.c_str());
    if (code == UNGRAIN_OK && successor && in_.finfo)
        code = ungrain_prepare(successor.get(), format_of(in_), in_.width, in_.height);
    if (code < 0) {
        GST_ELEMENT_WARNING(element_, LIBRARY, SETTINGS, ("%s. The old values stay", ungrain_error()),
                            (nullptr));
        restore(&Properties::config, "config");
        restore(&Properties::set, "set");
        return GST_FLOW_OK;
    }
    applied_ = seen_;

    GstFlowReturn flow = GST_FLOW_OK;
    if (successor) {
        flow = drain();
        const std::lock_guard lock(mutex_);
        context_.swap(successor);
    }
    if (resize({in_.width, in_.height}) != Size{out_.width, out_.height}) {
        flow = std::min(flow, drain());
        gst_base_transform_reconfigure_src(element_);
    }
    update_latency();
    return flow;
}

/// Counts the frames that were lost too, so that the chain forgets its history after a long gap.
uint64_t Filter::sequence_at(GstClockTime time)
{
    const GstClockTime last = std::exchange(last_time_, time);
    uint64_t periods = 1;
    if (GST_CLOCK_TIME_IS_VALID(time) && GST_CLOCK_TIME_IS_VALID(last) && time > last && in_.fps_n > 0)
        periods = gst_util_uint64_scale_round(time - last, in_.fps_n, in_.fps_d * GST_SECOND);
    return sequence_ += std::max<uint64_t>(periods, 1);
}

GstFlowReturn Filter::process(GstBuffer* input, GstBuffer** output)
{
    FrameView view(input, in_, GST_MAP_READ);
    if (!view) {
        GST_ELEMENT_ERROR(element_, STREAM, FORMAT, ("A buffer cannot be read as its caps describe it"),
                          (nullptr));
        return GST_FLOW_ERROR;
    }
    set_colours(view.frame, out_); // YUV keeps its colours, and RGB is converted to these.
    view.frame.sequence = sequence_at(GST_BUFFER_PTS(input));
    view.frame.timestamp_ns = static_cast<int64_t>(GST_BUFFER_PTS(input));
    view.frame.gain = seen_.gain;

    int code = call(ungrain_send, &view.frame);
    if (code == UNGRAIN_AGAIN) {
        if (const GstFlowReturn flow = drain(); flow != GST_FLOW_OK)
            return flow;
        code = call(ungrain_send, &view.frame);
    }
    if (code < 0) {
        flush();
        return fail(code);
    }
    // Holding the buffer itself would leave a camera with one fewer.
    held_.emplace_back(gst_buffer_new());
    GST_BASE_TRANSFORM_GET_CLASS(element_)->copy_metadata(element_, input, held_.back().get());
    return receive(output);
}

GstFlowReturn Filter::receive(GstBuffer** output)
{
    GstBuffer* allocated = nullptr;
    GstFlowReturn flow = GST_BASE_TRANSFORM_GET_CLASS(element_)->prepare_output_buffer(
        element_, held_.front().get(), &allocated);
    Buffer buffer(allocated);
    if (flow == GST_FLOW_OK) {
        FrameView view(buffer.get(), out_, GST_MAP_WRITE);
        const int code = call(ungrain_receive, &view.frame);
        if (code == UNGRAIN_AGAIN)
            return GST_FLOW_OK;
        if (code < 0)
            flow = fail(code);
    }
    if (flow != GST_FLOW_OK) {
        flush();
        return flow;
    }
    held_.pop_front();
    *output = buffer.release();
    return GST_FLOW_OK;
}

GstFlowReturn Filter::drain()
{
    call(ungrain_drain);
    GstFlowReturn flow = GST_FLOW_OK;
    while (flow == GST_FLOW_OK && !held_.empty()) {
        GstBuffer* buffer = nullptr;
        flow = receive(&buffer);
        if (!buffer)
            break;
        flow = gst_pad_push(GST_BASE_TRANSFORM_SRC_PAD(element_), buffer);
    }
    if (!held_.empty())
        flush();
    return flow;
}

void Filter::flush()
{
    call(ungrain_reset);
    held_.clear();
    last_time_ = GST_CLOCK_TIME_NONE;
}

std::optional<Size> Filter::resize(Size input)
{
    const std::lock_guard lock(mutex_);
    UngrainOutput output{sizeof output};
    if (!context_ || ungrain_describe(context_.get(), input.width, input.height, &output) < 0)
        return std::nullopt;
    return Size{output.width, output.height};
}

GstStructure* Filter::stats()
{
    GstStructure* result = gst_structure_new_empty("application/x-ungrain-stats");
    const std::lock_guard lock(mutex_);
    UngrainStats stats{sizeof stats};
    if (!context_ || ungrain_get_stats(context_.get(), &stats) < 0)
        return result;
    const auto mean = [](const auto& sigmas) {
        return std::accumulate(std::begin(sigmas), std::end(sigmas), 0.0) / std::size(sigmas);
    };
    gst_structure_set(result, "device", G_TYPE_STRING, stats.device, "route", G_TYPE_STRING, stats.route,
                      "copies", G_TYPE_UINT, static_cast<guint>(stats.copies), "frames", G_TYPE_UINT64,
                      stats.frames, "frame-ms", G_TYPE_DOUBLE, stats.frame_ms, "luma-sigma", G_TYPE_DOUBLE,
                      mean(stats.luma_sigma), "chroma-sigma", G_TYPE_DOUBLE, mean(stats.chroma_sigma),
                      nullptr);
    return result;
}

} // namespace ungrain::element
