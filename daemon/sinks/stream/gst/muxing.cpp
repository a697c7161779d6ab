#include "daemon/sinks/stream/gst/muxing.h"

namespace ungrain::gst {
namespace {

/// What a crash loses of an MP4, besides two frames.
constexpr int kFragmentMs = 500;

/// Stands in for a file that the muxer can seek in, as it does to fill in the duration and the index.
class ChunkCollector {
public:
    ChunkCollector(std::shared_ptr<News> news, bool in_boxes) : news_(std::move(news)), in_boxes_(in_boxes) {}

    GstPadProbeReturn operator()(GstPadProbeInfo* info)
    {
        if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
            write(gst_pad_probe_info_get_buffer(info));
        } else if (info->type & GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM) {
            GstQuery* query = gst_pad_probe_info_get_query(info);
            if (GST_QUERY_TYPE(query) != GST_QUERY_SEEKING)
                return GST_PAD_PROBE_OK;
            gst_query_set_seeking(query, GST_FORMAT_BYTES, true, 0, -1);
            return GST_PAD_PROBE_HANDLED;
        } else if (GstEvent* event = gst_pad_probe_info_get_event(info);
                   GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
            const GstSegment* segment = nullptr;
            gst_event_parse_segment(event, &segment);
            if (segment->format == GST_FORMAT_BYTES &&
                segment->start != pending_.offset + pending_.bytes.size())
                release(segment->start);
        } else if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
            release(length_);
        }
        return GST_PAD_PROBE_OK;
    }

private:
    void write(GstBuffer* buffer)
    {
        const size_t had = pending_.bytes.size();
        const size_t size = gst_buffer_get_size(buffer);
        pending_.bytes.resize(had + size);
        gst_buffer_extract(buffer, 0, pending_.bytes.data() + had, size);
        if (is_whole())
            release(pending_.offset + pending_.bytes.size());
    }

    /// Whether a file could end here. A frame comes in a buffer of its own, after one with its header.
    bool is_whole() const
    {
        constexpr size_t kBoxHeader = 8, kLongestBlockHeader = 12;
        const std::vector<uint8_t>& bytes = pending_.bytes;
        if (!in_boxes_ || pending_.offset < length_)
            return bytes.size() > kLongestBlockHeader;
        // An MP4 is a row of boxes, each led by its size. A fragment is a moof and the box after it.
        size_t at = 0;
        bool in_fragment = false;
        while (at + kBoxHeader <= bytes.size()) {
            in_fragment = std::equal(&bytes[at + 4], &bytes[at + 4] + 4, "moof");
            at += std::max<size_t>(GST_READ_UINT32_BE(&bytes[at]), kBoxHeader);
        }
        return at == bytes.size() && !in_fragment;
    }

    /// Hands over what is pending, and goes on at `offset`.
    void release(uint64_t offset)
    {
        Feed::Chunk chunk = std::exchange(pending_, {offset});
        if (chunk.bytes.empty())
            return;
        length_ = std::max(length_, chunk.offset + chunk.bytes.size());
        news_->tell([&] { news_->chunks.push_back(std::move(chunk)); });
    }

    std::shared_ptr<News> news_;
    bool in_boxes_;
    Feed::Chunk pending_{0};
    uint64_t length_ = 0; ///< Of all that has been handed over.
};

} // namespace

const char* name_of(Streaming::Muxer muxer)
{
    return muxer == Streaming::Muxer::Mp4        ? "mp4mux"
           : muxer == Streaming::Muxer::Matroska ? "matroskamux"
                                                 : "identity";
}

void add_muxer(PipelineFeed& feed, Streaming::Muxer muxer)
{
    constexpr int kTicksInSecond = 90000; // The usual for video. The default is too coarse at low rates.
    GstElement* element = feed.row().add(name_of(muxer));
    set(element, "fragment-duration", kFragmentMs);
    set(element, "trak-timescale", kTicksInSecond);
    GstElement* end = feed.row().add("fakesink");
    set(end, "sync", false);
    set(end, "async", false);
    if (muxer != Streaming::Muxer::None)
        add_probe(end, "sink",
                  GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM |
                      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                  ChunkCollector(feed.news(), muxer == Streaming::Muxer::Mp4));
}

} // namespace ungrain::gst
