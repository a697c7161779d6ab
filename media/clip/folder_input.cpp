#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "media/clip/folder.h"
#include "media/clip/input.h"

namespace ungrain {
namespace {

class FolderInput : public ClipInput {
public:
    FolderInput(const std::string& path, const ClipOptions& options) : ClipInput(path, options)
    {
        FrameFolder folder = list_frame_folder(path);
        files_ = std::move(folder.files);
        warnings = std::move(folder.warnings);
        const FrameFolder::File& first = files_.front();
        describe_raw(first.path);
        const UniqueFd fd = open_to_read(first.path);
        const auto fill = [&](uint64_t at, std::span<uint8_t> to) { read_at(fd.get(), at, to, first.path); };
        const RawBytes bytes{RawBytes::Holds::OneFrame, first.bytes, fill};
        settle_chroma_rows(bytes, first.path);
        check_raw(bytes, first.path);

        // The program that wrote them may have been stopped within the last.
        for (const FrameFolder::File& file : files_)
            if (file.bytes > first.bytes || (file.bytes < first.bytes && &file != &files_.back()))
                throw Error(fmt::format("{} has {} bytes, but the frames before it have {}; move it away",
                                        file.path, file.bytes, first.bytes));
    }

    bool read(std::span<uint8_t> frame) override
    {
        if (frames_read == frame_count()) {
            leftover = files_.back().bytes % frame.size();
            return false;
        }
        const std::string& path = files_[frames_read].path;
        read_at(open_to_read(path).get(), 0, frame, path);
        return true;
    }

    bool skip() override { return frames_read != frame_count(); }

    std::optional<uint64_t> frame_count() const override
    {
        return files_.size() - (files_.back().bytes < format.layout.bytes() ? 1 : 0);
    }

    std::vector<std::string> files() const override
    {
        std::vector<std::string> paths(files_.size());
        std::ranges::transform(files_, paths.begin(), &FrameFolder::File::path);
        return paths;
    }

private:
    std::vector<FrameFolder::File> files_;
};

} // namespace

std::unique_ptr<ClipInput> open_folder(const std::string& path, const ClipOptions& options)
{
    return std::make_unique<FolderInput>(path, options);
}

} // namespace ungrain
