#include "daemon/sinks/stream/gst/feed.h"

#include <atomic>
#include <thread>

#include <gst/app/gstappsrc.h>
#include <gst/video/video.h>

namespace ungrain::gst {
namespace {

/// Pipelines that were told to end and have not. Each keeps a thread and some frames.
std::atomic<int> hanging = 0;
constexpr int kMostHanging = 16;

GstVideoInfo video_info(const ClipFormat& format, Size size)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_I420, size.width, size.height);
    info.fps_n = format.rate->numerator;
    info.fps_d = format.rate->denominator;
    info.par_n = format.pixel_aspect.value_or(Ratio{}).numerator;
    info.par_d = format.pixel_aspect.value_or(Ratio{}).denominator;
    gst_video_colorimetry_from_string(&info.colorimetry,
                                      format.color.matrix == Matrix::Bt709 ? "bt709" : "bt601");
    if (format.color.range == Range::Full)
        info.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    info.chroma_site = format.siting == Siting::Center ? GST_VIDEO_CHROMA_SITE_JPEG
                       : format.siting == Siting::Left ? GST_VIDEO_CHROMA_SITE_MPEG2
                                                       : GST_VIDEO_CHROMA_SITE_COSITED;
    return info;
}

std::string describe_error(GstMessage* message)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char* debug = nullptr;
    gst_message_parse_error(message, &error, &debug);
    // Its first line is a place in GStreamer's source.
    const std::string_view detail = debug ? debug : "";
    std::string text = fmt::format("{} says: {}", GST_MESSAGE_SRC_NAME(message), error->message);
    if (text.ends_with('.'))
        text.pop_back();
    if (const size_t end = detail.rfind('\n'); end != detail.npos && end + 1 < detail.size())
        text += fmt::format(" ({})", detail.substr(end + 1));
    return text;
}

GstBusSyncReply on_message(GstBus*, GstMessage* message, gpointer data)
{
    News& news = **static_cast<std::shared_ptr<News>*>(data);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        news.tell([&] { news.error = news.error.empty() ? describe_error(message) : news.error; });
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
        news.tell([&] { news.progress.ended = true; });
    gst_message_unref(message);
    return GST_BUS_DROP;
}

/// Starting and stopping may block for good, in a driver or on a FIFO, so they have a thread of their own.
void run_pipeline(const Ref<GstElement>& pipeline, const std::shared_ptr<News>& news)
{
    const bool failed = gst_element_set_state(pipeline.get(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE;
    news->tell([&] {
        news->started = true;
        if (failed && news->error.empty())
            news->error = "the pipeline does not start";
    });
    std::unique_lock lock(news->mutex);
    news->changed.wait(lock, [&] { return news->closing; });
    lock.unlock();
    gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

} // namespace

PipelineFeed::PipelineFeed(const ClipFormat& format, bool live, bool even)
    : format_(format),
      shown_(even ? Size{format.layout.size.width & ~1, format.layout.size.height & ~1} : format.layout.size),
      row_(gst_pipeline_new(nullptr)), source_(row_.add("appsrc", "ungrain"))
{
    if (hanging >= kMostHanging)
        throw Error("too many earlier pipelines hang, probably in a driver; restart the daemon");
    const GstVideoInfo info = video_info(format, shown_);
    gst_app_src_set_caps(GST_APP_SRC(source_), Caps(gst_video_info_to_caps(&info)).get());
    set(source_, "format", "time");
    set(source_, "is-live", live);
    // A frame's period of slack, for sinks that show frames on time and drop late ones.
    if (live)
        set(source_, "min-latency", gst_util_uint64_scale_int(GST_SECOND, info.fps_d, info.fps_n));
    add_probe(source_, "src", GST_PAD_PROBE_TYPE_BUFFER, [news = news_](GstPadProbeInfo*) {
        news->tell([&] { ++news->taken; });
        return GST_PAD_PROBE_OK;
    });
    // It passes frames through untouched, unless the next element needs another format.
    row_.add("videoconvert");
    const Ref<GstBus> bus(gst_element_get_bus(row_.bin()));
    gst_bus_set_sync_handler(bus.get(), on_message, entrust(news_), forget<std::shared_ptr<News>>);
}

PipelineFeed::~PipelineFeed()
{
    if (!running_)
        return;
    ++hanging;
    news_->tell([&] { news_->closing = true; });
    // The next pipeline may need the same device or port.
    std::unique_lock lock(news_->mutex);
    news_->changed.wait_for(lock, std::chrono::seconds(1), [&] { return news_->closed; });
}

void PipelineFeed::count_packets()
{
    encodes_ = true;
    add_probe(row_.last(), "src", GST_PAD_PROBE_TYPE_BUFFER, [news = news_](GstPadProbeInfo* info) {
        const uint64_t bytes = gst_buffer_get_size(gst_pad_probe_info_get_buffer(info));
        news->tell([&, &progress = news->progress] {
            progress.done = std::min(progress.done + 1, progress.given);
            progress.bytes += bytes;
            progress.largest = std::max(progress.largest, bytes);
        });
        return GST_PAD_PROBE_OK;
    });
}

void PipelineFeed::start()
{
    std::thread([pipeline = hold(row_.bin()), news = news_]() mutable {
        pthread_setname_np(pthread_self(), "pipeline");
        run_pipeline(pipeline, news);
        pipeline.reset();
        --hanging;
        news->tell([&] { news->closed = true; });
    }).detach();
    running_ = true;
}

Feed::Progress PipelineFeed::poll()
{
    const std::lock_guard lock(news_->mutex);
    news_->bell.clear();
    if (!news_->error.empty())
        throw Error(news_->error);
    Progress progress = news_->progress;
    if (progress.ended && !ending_)
        throw Error("the pipeline has ended by itself");
    progress.hungry = news_->started && news_->taken == progress.given;
    if (!encodes_)
        progress.done = news_->taken;
    return progress;
}

void PipelineFeed::push(std::shared_ptr<const uint8_t> pixels, std::chrono::nanoseconds time, bool keyframe)
{
    if (keyframe)
        gst_element_send_event(
            source_, gst_video_event_new_downstream_force_key_unit(GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE,
                                                                   GST_CLOCK_TIME_NONE, true, 0));

    GstVideoInfo whole = video_info(format_, format_.layout.size);
    auto* data = const_cast<uint8_t*>(pixels.get());
    GstBuffer* buffer = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, data, whole.size, 0, whole.size,
                                                    entrust(std::move(pixels)), forget<decltype(pixels)>);
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_I420, shown_.width,
                                   shown_.height, 3, whole.offset, whole.stride);
    GST_BUFFER_PTS(buffer) = time.count();
    GST_BUFFER_DURATION(buffer) = gst_util_uint64_scale_int(GST_SECOND, whole.fps_d, whole.fps_n);
    news_->tell([&] { ++news_->progress.given; });
    gst_app_src_push_buffer(GST_APP_SRC(source_), buffer);
}

void PipelineFeed::end()
{
    ending_ = true;
    gst_app_src_end_of_stream(GST_APP_SRC(source_));
}

std::vector<Feed::Chunk> PipelineFeed::take()
{
    const std::lock_guard lock(news_->mutex);
    return std::exchange(news_->chunks, {});
}

} // namespace ungrain::gst
