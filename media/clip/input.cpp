#include "media/clip/input.h"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/system_error.h"
#include "isp/pixel_format.h"
#include "media/clip/names.h"
#include "media/recording/side_file.h"

namespace ungrain {

void ClipInput::require_size() const
{
    if (!options_.size)
        options_.fail(fmt::format("raw frames do not state their size: give it for {}, as {}", name,
                                  options_.spell("size", "1920x1080")));
}

void ClipInput::describe_raw(const std::string& file)
{
    require_size();
    if (!options_.format)
        options_.format = format_named_by(file);
    const PixelFormat pixels = options_.format.value_or(raw_format_of(file).value_or(PixelFormat::Nv12));
    if (!options_.format)
        warnings.push_back(fmt::format("taking {} as {}; if the colours are wrong, give {}", name,
                                       to_string(pixels), options_.spell("format")));
    raw = true;
    format = {.layout = raw_layout(options_, pixels),
              .rate = kRawRate,
              .siting = info_of(pixels).sampling == Sampling::Yuv422 ? Siting::Left : Siting::Center};
}

bool ClipInput::may_pad_luma_alone() const
{
    const Layout& layout = format.layout;
    return layout.plane_count() > 1 && layout.chroma_rows > static_cast<size_t>(layout.extent(1).rows);
}

void ClipInput::settle_chroma_rows(const RawBytes& bytes, const std::string& file)
{
    if (!may_pad_luma_alone())
        return;
    Layout& layout = format.layout;
    Layout shorter = layout;
    shorter.chroma_rows = 0;
    // The picture comes first, since a cut-off file may have any length.
    bool padded = frames_end_at_seams(bytes, layout);
    bool unpadded = frames_end_at_seams(bytes, shorter);
    // Padding also starts with a seam, so two seams are evidence of padding.
    const bool seen = padded || unpadded;
    if (padded == unpadded) {
        padded = bytes.fits(layout);
        unpadded = bytes.fits(shorter);
    }
    if (unpadded && !padded)
        layout = shorter;
    else if (!seen && padded == unpadded)
        warnings.push_back(
            fmt::format("taking the chroma of {} as padded to {} rows, at {} bytes a frame; if "
                        "the picture rolls, give it as a file of whole frames",
                        file, layout.chroma_rows, layout.bytes()));
}

void ClipInput::check_raw(const RawBytes& bytes, const std::string& file)
{
    const Layout& layout = format.layout;
    const std::string doubt = doubt_layout(bytes, layout, options_);
    if (bytes.fits(layout) || bytes.holds == RawBytes::Holds::Beginning) {
        if (!doubt.empty())
            warnings.push_back(fmt::format("{} is probably misread: {}", file, doubt));
    } else if (!doubt.empty() || bytes.holds == RawBytes::Holds::OneFrame) {
        options_.fail(fmt::format("{} has {} bytes, which does not fit {}x{} {} at {} bytes a frame; {}",
                                  file, bytes.length, layout.size.width, layout.size.height,
                                  to_string(layout.format), layout.bytes(),
                                  doubt.empty() ? "check " + options_.spell("size") : doubt));
    }
}

UniqueFd open_to_read(const std::string& path)
{
    UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (fd)
        return fd;
    const std::string failure = fmt::format("cannot open {}: {}", path, reason());
    const std::string side_file = path + std::string(recording::kSideExtension);
    throw Error(::access(side_file.c_str(), F_OK) == 0
                    ? fmt::format("{}; for the recording, name {}", failure, side_file)
                    : failure + "; check its name and permissions");
}

void read_at(int fd, uint64_t offset, std::span<uint8_t> to, const std::string& name)
{
    while (!to.empty()) {
        const ssize_t count = ::pread(fd, to.data(), to.size(), static_cast<off_t>(offset));
        if (count == 0 || (count < 0 && errno != EINTR))
            throw Error(fmt::format("cannot read {}: {}", name, count == 0 ? "it has shrunk" : reason()));
        offset += std::max<ssize_t>(count, 0);
        to = to.subspan(std::max<ssize_t>(count, 0));
    }
}

bool ClipInput::reads_from(const struct stat& file) const
{
    return std::ranges::any_of(files(), [&](const std::string& path) {
        struct stat ours {};
        return ::stat(path.c_str(), &ours) == 0 && ours.st_dev == file.st_dev && ours.st_ino == file.st_ino;
    });
}

} // namespace ungrain
