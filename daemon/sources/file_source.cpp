#include "base/error.h"
#include "daemon/doorbell.h"
#include "daemon/log.h"
#include "daemon/sources/sources.h"
#include "daemon/sources/threaded_source.h"
#include "media/clip/reader.h"
#include "media/jpeg/stream.h"
#include "media/recording/reader.h"

namespace ungrain {
namespace {

class ClipGenerator final : public Generator {
public:
    explicit ClipGenerator(FileSourceConfig config) : config_(std::move(config)) {}

    ClipFormat open() override
    {
        reader_.emplace(config_.path,
                        ClipOptions{.size = config_.size,
                                    .format = config_.format,
                                    .stride = config_.stride,
                                    .chroma_offset = config_.chroma_offset,
                                    .range = config_.range,
                                    .matrix = config_.matrix,
                                    .origin = ClipOptions::Origin::Config,
                                    .mjpeg = config_.mjpeg},
                        stop_.fd());
        log_warnings();
        if (config_.loop && !reader_->can_rewind())
            throw ConfigError(fmt::format("{} cannot be read twice; remove source.loop", reader_->name()));
        return reader_->format();
    }

    bool fill(uint64_t number, std::span<uint8_t> frame) override
    {
        if (read(frame)) {
            log_warnings();
            return true;
        }
        if (interrupted_)
            return false;
        if (number == 0)
            reader_->fail_no_frames();
        if (reader_->leftover() != 0)
            cut_off_.warn(fmt::format("{} ends in the middle of a frame; its last {} bytes are left out",
                                      reader_->name(), reader_->leftover()));
        if (reader_->recording() && !reader_->recording()->damage().empty())
            cut_off_.warn(reader_->recording()->damage().front());
        if (!config_.loop)
            return false;
        reader_->rewind();
        counted_ = 0;
        return read(frame);
    }

    uint64_t take_damaged() override { return std::exchange(damaged_, 0); }

    void describe(FrameInfo& info) const override
    {
        if (reader_->recording())
            info = reader_->info();
    }

    void interrupt() noexcept override
    {
        interrupted_ = true;
        stop_.ring();
    }

private:
    bool read(std::span<uint8_t> frame)
    {
        const bool whole = reader_->read(frame);
        // An interruption cuts off a frame that is not damaged.
        if (const MjpegStream* mjpeg = reader_->mjpeg();
            mjpeg && mjpeg->damaged() > counted_ && !interrupted_) {
            if (!std::exchange(warned_of_damage_, true))
                log::warning("{}; further ones are only counted in the status", mjpeg->damage());
            damaged_ += mjpeg->damaged() - std::exchange(counted_, mjpeg->damaged());
        }
        return whole;
    }

    void log_warnings()
    {
        for (const std::string& warning : reader_->take_warnings())
            log::warning("{}", warning);
    }

    const FileSourceConfig config_;
    const Doorbell stop_;
    std::atomic<bool> interrupted_ = false;
    std::optional<ClipReader> reader_;
    log::Once cut_off_;
    uint64_t counted_ = 0; ///< Of the damaged frames in this pass through the clip.
    uint64_t damaged_ = 0;
    bool warned_of_damage_ = false;
};

} // namespace

std::unique_ptr<Source> make_file_source(Device& device, const FileSourceConfig& config)
{
    return std::make_unique<ThreadedSource>(device, std::make_unique<ClipGenerator>(config),
                                            ThreadedSource::Options{config.path, config.fps});
}

} // namespace ungrain
