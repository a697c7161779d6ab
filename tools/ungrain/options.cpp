#include "tools/ungrain/options.h"

#include <cstdio>

#include <fmt/core.h>

#include "base/error.h"
#include "base/printable.h"
#include "base/text.h"
#include "isp/pixel_format.h"
#include "settings/tuning.h"
#include "tools/ungrain/warnings.h"

namespace ungrain::tool {

namespace {

/// 0 if it was not given.
size_t bytes_option(std::string_view flag, const std::string& text, size_t max)
{
    const auto value = parse_within<size_t>(text, 1, max);
    if (!value && !text.empty())
        throw UsageError(fmt::format("{} must be a number of bytes from 1 to {}, not '{}'", flag, max, text));
    return value.value_or(0);
}

template <class T>
std::optional<T> name_option(std::string_view flag, const std::string& text,
                             std::optional<T> (*parse)(std::string_view), std::string_view allowed)
{
    const std::optional<T> value = parse(text);
    if (!value && !text.empty())
        throw UsageError(fmt::format("{} must be {}, not '{}'", flag, allowed, text));
    return value;
}

/// Takes the schedule that `bench --tune` has saved, if there is one, and says so.
void use_tuning(Device& device)
{
    const TuningFile file(device.info());
    try {
        if (const auto tuning = file.load()) {
            device.set_schedule(tuning->schedule);
            std::fputs(fmt::format("ungrain: {}\n", printable(file.describe(*tuning))).c_str(), stderr);
        }
    } catch (const Error& error) {
        warn(error.what());
    }
}

} // namespace

Size size_option(const std::string& text)
{
    const auto size = parse_size(text);
    if (!size)
        throw UsageError(fmt::format("--size must be as 1920x1080, with sides from {} to {}, not '{}'",
                                     kMinSide, kMaxSide, text));
    return *size;
}

ClipOptions clip_options(const InputOptions& options)
{
    const bool mjpeg = names_mjpeg(options.format);
    return {.size = options.size.empty() ? std::nullopt : std::optional(size_option(options.size)),
            .format = name_option("--format", mjpeg ? "" : options.format, parse_pixel_format,
                                  "one of " + pixel_format_names() + ", mjpeg"),
            .stride = bytes_option("--stride", options.stride, kMaxStride),
            .chroma_offset = bytes_option("--chroma-offset", options.chroma_offset, kMaxChromaOffset),
            .range = name_option("--range", options.range, parse_range, kRangeForm),
            .matrix = name_option("--matrix", options.matrix, parse_matrix, kMatrixForm),
            .mjpeg = mjpeg};
}

void require_same_size(const ClipReader& a, const ClipReader& b, std::string_view cure)
{
    const Size first = a.format().layout.size;
    const Size second = b.format().layout.size;
    if (first != second)
        throw Error(fmt::format("{} is {}x{} but {} is {}x{}; {}", a.name(), first.width, first.height,
                                b.name(), second.width, second.height, cure));
}

std::unique_ptr<Device> open_device(const std::string& selector, const std::string& schedule,
                                    const recording::Header* recorded)
{
    const auto chosen = schedule.empty() ? std::nullopt : std::optional(find_schedule(schedule));
    auto device = std::make_unique<Device>(selector);
    device->on_warning(warn);
    if (chosen) {
        device->set_schedule(*chosen);
        return device;
    }
    try {
        if (recorded && device->info().name == recorded->device) {
            device->set_schedule(find_schedule(recorded->schedule));
            return device;
        }
    } catch (const UsageError&) { // NOLINT(bugprone-empty-catch): warn_of_setup() names the other schedule
    }
    use_tuning(*device);
    return device;
}

} // namespace ungrain::tool
