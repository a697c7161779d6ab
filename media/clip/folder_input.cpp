#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "base/error.h"
#include "media/clip/input.h"

namespace ungrain {
namespace {

namespace fs = std::filesystem;

struct FrameFile {
    std::string path;
    uint64_t number;
    uint64_t bytes;
};

struct Numbered {
    std::string pattern; ///< The name, with '#' for the number.
    uint64_t number = 0;
};

/// Takes the last number before the extension.
std::optional<Numbered> split_number(const fs::path& name)
{
    constexpr std::string_view kDigits = "0123456789";
    const size_t last = name.stem().native().find_last_of(kDigits);
    if (last == std::string::npos || name.native().starts_with('.'))
        return std::nullopt;
    const std::string& text = name.native();
    const size_t first = text.find_last_not_of(kDigits, last) + 1;
    Numbered result{text.substr(0, first) + '#' + text.substr(last + 1)};
    if (std::from_chars(&text[first], &text[last + 1], result.number).ec != std::errc())
        return std::nullopt;
    return result;
}

bool matches(std::string_view name, std::string_view pattern)
{
    const size_t mark = pattern.find('#');
    return name.size() >= pattern.size() && name.starts_with(pattern.substr(0, mark)) &&
           name.ends_with(pattern.substr(mark + 1));
}

std::string list_some(const std::set<std::string>& names)
{
    constexpr size_t kShown = 5;
    std::string text;
    size_t count = 0;
    for (auto name = names.begin(); name != names.end() && count < kShown; ++name)
        text.append(count++ == 0 ? "" : ", ").append(*name);
    return count < names.size() ? fmt::format("{} and {} more", text, names.size() - count) : text;
}

/// One stream's numbered files, a frame in each, as libcamera's `cam --file=dir/frame-#.bin` leaves them:
/// frame-cam0-stream0-000000.bin and so on.
class FolderInput : public ClipInput {
public:
    FolderInput(const std::string& path, const ClipOptions& options) : ClipInput(path, options)
    {
        find_files(path);
        const FrameFile& first = files_.front();
        describe_raw(first.path);
        const UniqueFd fd = open_to_read(first.path);
        const auto fill = [&](uint64_t at, std::span<uint8_t> to) { read_at(fd.get(), at, to, first.path); };
        const RawBytes bytes{RawBytes::Holds::OneFrame, first.bytes, fill};
        settle_chroma_rows(bytes, first.path);
        check_raw(bytes, first.path);

        // The program that wrote them may have been stopped within the last.
        for (const FrameFile& file : files_)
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
        std::ranges::transform(files_, paths.begin(), &FrameFile::path);
        return paths;
    }

private:
    /// Throws an Error unless it finds exactly one stream.
    void find_files(const std::string& path)
    {
        std::error_code error;
        const bool whole = fs::is_directory(path, error);
        const fs::path directory = whole ? fs::path(path) : fs::path(path).parent_path();
        const std::string pattern = whole ? "#" : fs::path(path).filename().native();

        std::map<std::string, std::vector<FrameFile>> streams;
        std::set<std::string> strays;
        for (fs::directory_iterator entry(directory.empty() ? "." : directory, error), end;
             !error && entry != end; entry.increment(error)) {
            const fs::path name = entry->path().filename();
            if (!matches(name.native(), pattern))
                continue;
            std::error_code no_file;
            const uint64_t bytes = entry->file_size(no_file);
            if (const auto numbered = split_number(name); numbered && !no_file)
                streams[numbered->pattern].push_back({directory / name, numbered->number, bytes});
            else
                strays.insert(name);
        }
        if (error)
            throw Error(fmt::format("cannot open {}: {}", path, error.message()));
        if (streams.empty())
            throw Error(fmt::format("{} holds no numbered frames, such as frame-000000.bin", path));
        if (streams.size() > 1) {
            std::set<std::string> patterns;
            for (const auto& stream : streams)
                patterns.insert(directory / stream.first);
            throw Error(fmt::format("{} holds several streams; name one of them, with its '#': {}", path,
                                    list_some(patterns)));
        }

        files_ = std::move(streams.begin()->second);
        std::ranges::sort(files_, {}, &FrameFile::number);
        if (const auto twin = std::ranges::adjacent_find(files_, {}, &FrameFile::number);
            twin != files_.end())
            throw Error(
                fmt::format("{} and {} have the same number; move one away", twin->path, twin[1].path));
        const auto gap = std::ranges::adjacent_find(
            files_, [](const auto& file, const auto& next) { return next.number != file.number + 1; });
        if (gap != files_.end())
            warnings.push_back(fmt::format(
                "{} lacks {} of its numbers, first {}; its frames are taken as consecutive", path,
                files_.back().number - files_.front().number - (files_.size() - 1), gap->number + 1));
        if (!strays.empty())
            warnings.push_back(
                fmt::format("leaving out what is no numbered frame in {}: {}", path, list_some(strays)));
    }

    std::vector<FrameFile> files_; ///< By their numbers. Never empty.
};

} // namespace

std::unique_ptr<ClipInput> open_folder(const std::string& path, const ClipOptions& options)
{
    return std::make_unique<FolderInput>(path, options);
}

} // namespace ungrain
