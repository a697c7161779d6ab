#include "media/clip/folder.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "base/error.h"

namespace ungrain {

namespace {

namespace fs = std::filesystem;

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

void put_in_order(FrameFolder& folder, const std::string& path)
{
    auto& files = folder.files;
    std::ranges::sort(files, {}, &FrameFolder::File::number);
    if (const auto twin = std::ranges::adjacent_find(files, {}, &FrameFolder::File::number);
        twin != files.end())
        throw Error(fmt::format("{} and {} have the same number; move one away", twin->path, twin[1].path));
    const auto gap = std::ranges::adjacent_find(
        files, [](const auto& file, const auto& next) { return next.number != file.number + 1; });
    if (gap != files.end())
        folder.warnings.push_back(
            fmt::format("{} lacks {} of its numbers, first {}; its frames are taken as consecutive", path,
                        files.back().number - files.front().number - (files.size() - 1), gap->number + 1));
}

} // namespace

bool is_frame_folder(const std::string& path)
{
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    return path != "-" &&
           (fs::is_directory(status) ||
            (!fs::exists(status) && fs::path(path).filename().native().find('#') != path.npos));
}

FrameFolder list_frame_folder(const std::string& path)
{
    std::error_code error;
    const bool whole = fs::is_directory(path, error);
    const fs::path directory = whole ? fs::path(path) : fs::path(path).parent_path();
    const std::string pattern = whole ? "#" : fs::path(path).filename().native();

    std::map<std::string, std::vector<FrameFolder::File>> streams;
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

    FrameFolder folder{std::move(streams.begin()->second)};
    put_in_order(folder, path);
    if (!strays.empty())
        folder.warnings.push_back(
            fmt::format("leaving out what is no numbered frame in {}: {}", path, list_some(strays)));
    return folder;
}

} // namespace ungrain
