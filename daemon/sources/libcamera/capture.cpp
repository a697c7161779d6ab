#include "daemon/sources/libcamera/capture.h"

#include <algorithm>

#include <fmt/core.h>
#include <libcamera/control_ids.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/sources/camera/failures.h"
#include "daemon/sources/libcamera/controls.h"
#include "daemon/sources/libcamera/library.h"
#include "daemon/sources/v4l2/node.h"
#include "isp/opencl/dma_buf.h"

namespace ungrain {
namespace {

lc::Camera* acquire_camera(lc::Camera& camera)
{
    if (const int status = camera.acquire(); status < 0)
        fail_camera(camera_model(camera), "open", -status);
    return &camera;
}

void release_camera(lc::Camera* camera)
{
    camera->release();
}

FrameInfo frame_info(lc::Request& request, const lc::FrameMetadata& metadata)
{
    FrameInfo info{metadata.sequence, static_cast<int64_t>(metadata.timestamp)};
    if (const auto timestamp = request.metadata().get(lc::controls::SensorTimestamp))
        info.timestamp_ns = *timestamp;
    if (const auto gain = request.metadata().get(lc::controls::AnalogueGain))
        info.gain = *gain;
    if (const auto exposure = request.metadata().get(lc::controls::ExposureTime))
        info.exposure_us = *exposure;
    return info;
}

} // namespace

LibcameraCapture::LibcameraCapture(Device& device, EventLoop& loop, std::shared_ptr<lc::Camera> camera,
                                   const LibcameraConfig& config, bool& heap_failed, Listener& listener)
    : listener_(listener), heap_failed_(heap_failed), fps_(config.fps), camera_(std::move(camera)),
      allocator_(camera_), claim_(acquire_camera(*camera_), release_camera)
{
    facts_.name = camera_model(*camera_);
    CameraStream stream = configure(*camera_, config);
    configuration_ = std::move(stream.configuration);
    facts_.format = stream.format;
    webcam_rate_ = stream.format.rate;
    facts_.stride = configuration_->at(0).stride;
    if (facts_.format.mjpeg)
        decoder_.emplace(device, loop, facts_.format, listener_);
    allocate(device);
    facts_.hop = decoder_ ? decoder_->hop() : buffers_->hop();
    facts_.hop.reason += memory_note_;
    facts_.buffers = requests_.size();

    const auto on_news = [this] {
        try {
            handle_news();
        } catch (const Error& error) {
            listener_.on_failure(error.what());
        }
    };
    completed_watch_ = loop.on_ring(bell_, on_news);
    if (buffers_)
        returned_watch_ = loop.on_ring(buffers_->bell(), on_news);
    camera_->requestCompleted.connect(this, &LibcameraCapture::on_completed);
    camera_->disconnected.connect(this, &LibcameraCapture::on_disconnected);
}

LibcameraCapture::~LibcameraCapture()
{
    // This waits for libcamera's thread to complete every request, so mutex_ must be free.
    if (streaming_)
        camera_->stop();
    camera_->requestCompleted.disconnect(this);
    camera_->disconnected.disconnect(this);
}

/// The driver of an unplugged camera refuses to stop, which leaves requests pending, and libcamera aborts on
/// that (0.0.3 to 0.7.2 at least). Once udev has told it of the unplugging, stop() does nothing.
bool LibcameraCapture::wind_down()
{
    completed_watch_.reset();
    returned_watch_.reset();
    decoder_.reset();
    if (!streaming_ || !v4l2::holds_removed_device())
        return true;
    const std::lock_guard lock(mutex_);
    return disconnected_;
}

void LibcameraCapture::require(int status, std::string_view action) const
{
    if (status < 0)
        fail_camera(facts_.name, action, -status);
}

void LibcameraCapture::allocate_own()
{
    lc::Stream* stream = configuration_->at(0).stream();
    require(allocator_.allocate(stream), "allocate buffers");
    if (allocator_.buffers(stream).empty() || allocator_.buffers(stream)[0]->planes().empty())
        fail_camera(facts_.name, "allocate buffers", ENOMEM);
}

/// Replaces the camera's buffers with cached ones of the same layout, or else leaves it some of its own.
void LibcameraCapture::move_to_heap()
{
    lc::Stream* stream = configuration_->at(0).stream();
    const size_t count = allocator_.buffers(stream).size();
    struct Pattern {
        unsigned offset, length;
        off_t memory; ///< The size of its dma-buf, or 0 if that is the previous plane's.
    };
    std::vector<Pattern> patterns;
    int previous = -1;
    for (const auto& plane : allocator_.buffers(stream)[0]->planes()) {
        const int fd = plane.fd.get();
        patterns.push_back({plane.offset, plane.length, fd == previous ? 0 : lseek(fd, 0, SEEK_END)});
        previous = fd;
    }

    allocator_.free(stream); // Both kinds may come from one small area.
    // The Raspberry Pi's pipelines keep pointers to the freed buffers until they are configured again.
    require(camera_->configure(configuration_.get()), "set its format");
    try {
        while (heap_buffers_.size() < count) {
            std::vector<lc::FrameBuffer::Plane> planes;
            lc::SharedFD shared;
            for (const auto& [offset, length, memory] : patterns) {
                if (memory != 0) {
                    const UniqueFd owner = allocate_from_heap(memory);
                    const int fd = owner.get(); // As an lvalue it is duplicated, not taken.
                    shared = lc::SharedFD(fd);
                }
                planes.push_back({shared, offset, length});
            }
            heap_buffers_.push_back(std::make_unique<lc::FrameBuffer>(planes));
        }
        memory_note_ = "; cached buffers from a dma-heap";
    } catch (const Error& error) {
        memory_note_ = fmt::format("; cached buffers would be faster, but {}", error.what());
        heap_buffers_.clear();
        allocate_own();
    }
}

void LibcameraCapture::allocate(Device& device)
{
    const lc::StreamConfiguration& stream = configuration_->at(0);
    allocate_own();
    if (std::exchange(heap_failed_, false))
        memory_note_ = "; the camera's own buffers, as those from a dma-heap brought no frame";
    else if (!decoder_ &&
             heap_would_help(device, allocator_.buffers(stream.stream())[0]->planes()[0].fd.get()))
        move_to_heap();
    if (!decoder_)
        buffers_ = std::make_shared<CameraBuffers>(device, facts_.format);

    for (const auto& buffer : heap_buffers_.empty() ? allocator_.buffers(stream.stream()) : heap_buffers_) {
        if (requests_.size() == CameraBuffers::kMaxCount)
            break;
        std::vector<CameraBuffers::Location> locations;
        for (const auto& plane : buffer->planes())
            if (plane.length != 0) // The virtual camera of 0.4 adds an empty one.
                locations.push_back({plane.fd.get(), plane.offset, locations.empty() ? stream.stride : 0});
        if (decoder_)
            decoder_->add(locations.at(0).fd);
        else
            buffers_->add(locations);

        auto request = camera_->createRequest(requests_.size());
        if (!request)
            fail_camera(facts_.name, "make a request", ENODEV); // Nothing else stops a configured one.
        require(request->addBuffer(stream.stream(), buffer.get()), "take a buffer");
        requests_.push_back(std::move(request));
    }
    completed_.reserve(requests_.size());
}

void LibcameraCapture::set_controls(std::span<const CameraControl> controls)
{
    controls_ = parse_controls(controls, camera_->controls());
    turn_off_filters(controls_, camera_->controls());
    const std::optional<double> actual = set_frame_rate(controls_, camera_->controls(), fps_);
    facts_.sets_rate = actual.has_value();
    facts_.format.rate = webcam_rate_;
    if (actual || (fps_ && !webcam_rate_))
        facts_.format.rate = frame_rate(std::clamp(actual ? *actual : *fps_, kMinFps, kMaxFps));
    facts_.crop = sensor_crop(camera_->properties(), camera_->controls(), controls_);
    asked_time_ = longest_frame(controls_);
    controls_changed_ = true;
}

void LibcameraCapture::start()
{
    // A driver finds out that it cannot use a buffer only when that is queued.
    heap_failed_ = !heap_buffers_.empty();
    require(camera_->start(&controls_), "start");
    streaming_ = true;
    // The first request repeats the controls, as some pipelines, UVC among them, heed them only there.
    for (const auto& request : requests_)
        queue(*request);
}

Clock::duration LibcameraCapture::frame_time() const
{
    return std::max(asked_time_, reported_time_);
}

void LibcameraCapture::on_completed(lc::Request* request)
{
    const std::lock_guard lock(mutex_);
    completed_.push_back(request);
    bell_.ring();
}

void LibcameraCapture::on_disconnected()
{
    const std::lock_guard lock(mutex_);
    disconnected_ = true;
    bell_.ring();
}

void LibcameraCapture::handle_news()
{
    for (;;) {
        std::unique_lock lock(mutex_);
        if (disconnected_)
            fail_camera(facts_.name, "deliver a frame", ENODEV);
        if (completed_.empty())
            break;
        lc::Request* request = completed_.front();
        completed_.erase(completed_.begin());
        lock.unlock();
        deliver(*request);
    }
    const uint32_t returned = buffers_ ? buffers_->collect() : 0;
    for (size_t i = 0; i < requests_.size(); ++i)
        if (returned >> i & 1)
            queue(*requests_[i]);
}

void LibcameraCapture::queue(lc::Request& request)
{
    request.reuse(lc::Request::ReuseBuffers);
    if (std::exchange(controls_changed_, false)) {
        for (const auto& [id, value] : replace_controls(sent_, controls_, camera_->controls()))
            request.controls().set(id, value);
        sent_ = controls_;
    }
    require(camera_->queueRequest(&request), "take a request");
}

void LibcameraCapture::deliver(lc::Request& request)
{
    if (request.status() != lc::Request::RequestComplete)
        throw Error(fmt::format(
            "{} cancelled its frames; check its cable, and whether it runs without source.controls",
            facts_.name));
    const lc::FrameBuffer& buffer = *request.buffers().begin()->second;
    const lc::FrameMetadata& metadata = buffer.metadata();
    if (metadata.status == lc::FrameMetadata::FrameError)
        listener_.on_damage(1, "its driver reports an error");
    if (metadata.status != lc::FrameMetadata::FrameSuccess) {
        queue(request); // Damaged or unsettled. The gap in the sequence counts it.
        return;
    }

    heap_failed_ = false;
    reported_time_ = longest_frame(request.metadata());
    const FrameInfo info = frame_info(request, metadata);
    const auto captured =
        capture_time(std::chrono::nanoseconds(metadata.timestamp), frame_time(), Clock::now());
    const uint64_t missed = gaps_.before(metadata.sequence);
    const auto index = static_cast<size_t>(request.cookie());
    if (decoder_) {
        const size_t offset = buffer.planes()[0].offset;
        decoder_->submit({index, offset, offset + metadata.planes()[0].bytesused, info, captured, missed});
        queue(request);
        return;
    }
    Lease<InputBuffer> frame = buffers_->lend(index, info);
    frame->captured = captured;
    listener_.on_frame(std::move(frame), missed);
}

} // namespace ungrain
