#include <cerrno>
#include <memory>

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "base/printable.h"
#include "base/system_error.h"
#include "media/clip/names.h"
#include "media/series/series.h"
#include "tools/common/png_writer.h"
#include "tools/ungrainctl/commands.h"
#include "tools/ungrainctl/stream.h"

namespace ungrain::ctl {
namespace {

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

void await_frame(Stream& stream)
{
    while (const auto line = stream.next()) {
        if (std::holds_alternative<FrameInfo>(*line))
            return;
        if (const auto* end = std::get_if<recording::End>(&*line))
            throw Error(fmt::format("no frame came: {}", end->reason));
    }
    throw Error(Interruption::happened() ? "interrupted before the first frame"
                                         : "the daemon closed the connection; see its log");
}

Size take(const Target& target, bool input, Series::File& file)
{
    Stream stream(target, {{"request", "snapshot"}, {"of", input ? "input" : "output"}}, Connection::kBrief);
    await_frame(stream);

    const std::unique_ptr<std::FILE, CloseFile> out(::fdopen(file.fd.get(), "wb"));
    if (!out)
        throw SystemError(fmt::format("cannot write {}", file.path));
    std::ignore = file.fd.release();
    const ClipFormat& format = stream.header().format;
    tool::write_png(out.get(), file.path, format.layout, format.color, stream.frame());
    return format.layout.size;
}

} // namespace

std::string snapshot(const Target& target, const SnapshotOptions& options)
{
    if (options.path == "-") {
        if (::isatty(STDOUT_FILENO))
            throw UsageError("standard output is a terminal; name a .png file, or redirect the picture");
        Series::File out{"standard output", UniqueFd(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0))};
        take(target, options.input, out);
        return {};
    }
    if (!has_extension(options.path, ".png"))
        throw UsageError(fmt::format(
            "a snapshot is a PNG file, so '{}' must end in .png, or be - for standard output", options.path));
    const Interruption interruption;
    Series series(options.path, {});
    Series::File file = std::move(series.begin().front());
    try {
        const Size size = take(target, options.input, file);
        if (std::filesystem::path(file.path) != options.path)
            warn(fmt::format("that name has been used before, so this snapshot is {}", file.path));
        return fmt::format("wrote a picture of {}x{} to {}\n", size.width, size.height, printable(file.path));
    } catch (...) {
        series.discard();
        throw;
    }
}

} // namespace ungrain::ctl
