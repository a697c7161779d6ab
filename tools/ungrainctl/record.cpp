#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/printable.h"
#include "media/recording/writer.h"
#include "tools/ungrainctl/commands.h"
#include "tools/ungrainctl/stream.h"

namespace ungrain::ctl {
namespace {

template <class T>
std::optional<T> parse_option(std::string_view flag, const std::optional<std::string>& text,
                              std::optional<T> (*parse)(std::string_view), std::string_view form)
{
    const std::optional<T> value = text ? parse(*text) : std::nullopt;
    if (text && !value)
        throw UsageError(fmt::format("{} must be {}, not '{}'", flag, form, *text));
    return value;
}

SeriesLimits limits_of(const RecordOptions& options)
{
    return {parse_option("--segment-time", options.segment_time, parse_seconds, kSecondsForm),
            parse_option("--segment-size", options.segment_size, parse_bytes, kBytesForm),
            parse_option("--max-size", options.max_size, parse_bytes, kBytesForm)};
}

Json request_of(const RecordOptions& options)
{
    Json request{{"request", "record"}};
    if (options.frames)
        request["frames"] = *options.frames;
    if (const auto seconds = parse_option("--duration", options.duration, parse_seconds, kSecondsForm))
        request["seconds"] = *seconds;
    return request;
}

/// Copies a stream into a recording.
class Recorder {
public:
    Recorder(const std::string& name, const SeriesLimits& limits) : writer_(name, limits)
    {
        if (writer_.renamed())
            warn(fmt::format("that name has been used before, so this recording is {}", writer_.path()));
        if (writer_.oldest_path() != writer_.path())
            earlier_ = writer_.oldest_path();
    }

    /// Returns the daemon's reason for the end, or nothing if it gave none.
    std::optional<std::string> copy(Stream stream)
    {
        as_usage([&] { writer_.write(stream.header()); });
        size_ = stream.header().format.layout.size;
        while (const auto line = next(stream)) {
            if (const auto* info = std::get_if<FrameInfo>(&*line))
                write(*info, stream.frame());
            else if (const auto* chain = std::get_if<recording::ChainState>(&*line))
                writer_.write(*chain);
            else if (const auto* lost = std::get_if<recording::Lost>(&*line))
                note(*lost);
            else if (const auto* end = std::get_if<recording::End>(&*line))
                return end->reason;
        }
        return std::nullopt;
    }

    /// Returns the summary.
    std::string finish(const std::string& reason)
    {
        if (writer_.frames() == 0)
            throw Error(fmt::format("no frame was recorded: {}", reason));
        writer_.finish(reason);
        std::string text = fmt::format("wrote {} frame{} of {}x{} to ", writer_.frames(),
                                       writer_.frames() == 1 ? "" : "s", size_.width, size_.height);
        if (writer_.segments() == 1)
            text += fmt::format("{} and {}", writer_.frames_path(), writer_.path());
        else
            text += fmt::format("{} segments, from {} to {}", writer_.segments(), writer_.first_path(),
                                writer_.path());
        if (::access(writer_.first_path().c_str(), F_OK) != 0)
            text +=
                fmt::format("; the oldest are gone, and what is left starts with {}", writer_.oldest_path());
        if (lost_ > 0)
            text += fmt::format("; {} more were lost", lost_);
        return printable(text);
    }

    const std::string& trouble() const { return trouble_; }

private:
    /// Whatever goes wrong with the daemon, the files get their end.
    std::optional<recording::Line> next(Stream& stream)
    {
        try {
            return stream.next();
        } catch (const Error& error) {
            trouble_ = error.what();
            return std::nullopt;
        }
    }

    void write(const FrameInfo& info, std::span<const uint8_t> frame)
    {
        writer_.write(info, frame);
        if (!earlier_.empty() && writer_.oldest_path() != earlier_)
            warn(
                fmt::format("deleting earlier recordings of that name, from {} on, to stay within --max-size",
                            std::exchange(earlier_, {})));
    }

    void note(const recording::Lost& lost)
    {
        if (lost_ == 0)
            warn(fmt::format("frames are being lost after the first {}, so a replay will equal the live run "
                             "only that far; record to a faster disk, or at a lower size or rate",
                             writer_.frames()));
        lost_ += lost.count;
        writer_.write(lost);
    }

    recording::Writer writer_;
    std::string earlier_; ///< The first of other runs' files that --max-size would delete, until it has.
    Size size_;
    uint64_t lost_ = 0;
    std::string trouble_ = "the daemon closed the connection; see its log";
};

} // namespace

std::string record(const Target& target, const RecordOptions& options)
{
    const Json request = request_of(options);
    const SeriesLimits limits = limits_of(options);
    as_usage([&] { limits.check(); });

    const Interruption interruption;
    // The files come first, since the request resets the live chain's history.
    Recorder recorder(options.name, limits);
    const auto given = recorder.copy(Stream(target, request, Connection::kPatient));
    if (!given && Interruption::happened())
        return recorder.finish("interrupted") + '\n';

    const std::string reason = given.value_or(recorder.trouble());
    const std::string summary = recorder.finish(reason);
    if (reason == recording::kComplete)
        return summary + '\n';
    if (given && !options.frames && !options.duration)
        return fmt::format("{}; the daemon ended it: {}\n", summary, reason);
    throw Error(fmt::format("the recording ended early: {}\n  {}", reason, summary));
}

} // namespace ungrain::ctl
