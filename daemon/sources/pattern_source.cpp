#include "daemon/sources/sources.h"
#include "daemon/sources/threaded_source.h"
#include "media/pattern/pattern.h"

namespace ungrain {
namespace {

constexpr Size kPatternSize{1280, 720};
constexpr double kPatternFps = 30;

class PatternGenerator final : public Generator {
public:
    PatternGenerator(Size size, double sigma)
        : layout_(Layout::packed(PixelFormat::Nv12, size)), sigma_(sigma)
    {
    }

    ClipFormat open() override
    {
        pattern_.emplace(layout_.size);
        return {layout_, Pattern::kColor};
    }

    bool fill(uint64_t number, std::span<uint8_t> frame) override
    {
        pattern_->render(number, sigma_, layout_, frame);
        return true;
    }

private:
    const Layout layout_;
    const double sigma_;
    std::optional<Pattern> pattern_;
};

} // namespace

std::unique_ptr<Source> make_pattern_source(Device& device, const PatternConfig& config)
{
    return std::make_unique<ThreadedSource>(
        device, std::make_unique<PatternGenerator>(config.size.value_or(kPatternSize), config.sigma),
        ThreadedSource::Options{"pattern", config.fps.value_or(kPatternFps), true});
}

} // namespace ungrain
