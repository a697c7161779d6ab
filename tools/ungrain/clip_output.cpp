#include "tools/ungrain/clip_output.h"

#include <filesystem>

#include <fmt/core.h>

#include "base/error.h"
#include "media/clip/names.h"
#include "tools/common/png_writer.h"

namespace ungrain::tool {

namespace {

/// Puts `number` in place of the first "%d" or "%04d", if there is one.
std::string numbered(const std::string& pattern, uint64_t number)
{
    for (size_t start = pattern.find('%'); start != std::string::npos; start = pattern.find('%', start + 1)) {
        const size_t end = pattern.find_first_not_of("0123456789", start + 1);
        if (end - start > 3 || pattern[end] != 'd')
            continue;
        const int width = std::stoi("0" + pattern.substr(start + 1, end - start - 1));
        return fmt::format("{}{:0>{}}{}", pattern.substr(0, start), number, width, pattern.substr(end + 1));
    }
    return pattern;
}

/// Whether a file at `path` would be listed with the frames of `input`, which may be a folder or have a '#'.
bool joins_folder(const std::filesystem::path& path, const std::filesystem::path& input)
{
    if (!is_frame_folder(input) || path.stem().native().find_first_of("0123456789") == std::string::npos)
        return false;
    std::error_code ignored;
    const auto folder_of = [&](const std::filesystem::path& file) {
        return absolute(file, ignored).parent_path();
    };
    if (is_directory(input, ignored))
        return equivalent(folder_of(path), input, ignored);
    const std::string pattern = input.filename();
    const std::string name = path.filename();
    const size_t mark = pattern.find('#');
    return name.starts_with(pattern.substr(0, mark)) && name.ends_with(pattern.substr(mark + 1)) &&
           equivalent(folder_of(path), folder_of(input), ignored);
}

void check_target(const std::string& path, const ClipReader* input)
{
    if (input && input->is_same_file(path))
        throw UsageError(fmt::format("the output {} is the same file as the input {}; choose another name",
                                     path, input->name()));
    if (input && joins_folder(path, input->name()))
        throw UsageError(fmt::format(
            "the output {} would count as a frame of the input {}; write it elsewhere", path, input->name()));
    if (path != "-")
        refuse_to_replace(path);
}

/// Devices and FIFOs need no particular name.
bool takes_y4m(const std::filesystem::path& path)
{
    std::error_code ignored;
    return has_extension(path.native(), ".y4m") || !path.has_extension() || is_other(status(path, ignored));
}

} // namespace

ClipOutput::ClipOutput(std::string path, const ClipFormat& format, std::optional<uint64_t> frames,
                       const ClipReader* input)
    : path_(std::move(path)), format_(format)
{
    const auto raw = raw_format_of(path_);
    format_.layout = Layout::packed(raw.value_or(PixelFormat::I420), format.layout.size);
    check_target(path_, input);
    if (has_extension(path_, ".png")) {
        if (numbered(path_, 1) == path_ && frames != 1U)
            throw UsageError(fmt::format(
                "{} holds one frame: number the names, as frame%04d.png, or give --frames 1", path_));
        for (uint64_t number = 1; input && input->can_rewind() && number <= frames; ++number)
            check_target(numbered(path_, number), input);
    } else if (!raw && (names_unwritable_format(path_) || !takes_y4m(path_))) {
        throw UsageError(
            fmt::format("cannot write the format of {0}: end its name in .y4m, .nv12, .i420 or .png. "
                        "For other formats pipe it, with the colours that docs/encoding.md explains:\n"
                        "  ungrain ... -o - | ffmpeg -i - -vf setparams=range=tv:colorspace=smpte170m {0}",
                        path_));
    }
}

bool ClipOutput::write(std::span<const uint8_t> frame)
{
    if (has_extension(path_, ".png")) {
        const std::string path = numbered(path_, ++written_);
        check_target(path, nullptr);
        write_png(path, format_.layout, format_.color, frame);
        return true;
    }
    if (!clip_) {
        check_target(path_, nullptr); // Again, since the first frame may have been long in coming.
        clip_.emplace(path_, raw_format_of(path_) ? Container::Raw : Container::Y4m, format_);
        if (path_ != "-")
            claims_.add(path_);
    }
    return clip_->write(frame);
}

} // namespace ungrain::tool
