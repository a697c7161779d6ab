#include "media/recording/reader.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "base/system_error.h"

namespace ungrain::recording {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCure = "mend it, or move it away and read the .nv12 file as raw frames";

uint64_t size_of(const std::string& path)
{
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    if (error)
        throw Error(fmt::format("cannot open {}: {}; a recording is two regular files, NAME{} and NAME{}",
                                path, error.message(), kSideExtension, kFramesExtension));
    return size;
}

std::ifstream open_file(const std::string& path)
{
    size_of(path); // Opening a FIFO would block.
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw SystemError(fmt::format("cannot open {}", path));
    return file;
}

/// Empty at the end. A last line without its newline was cut off, and does not count.
std::optional<Line> read_line(std::istream& file, std::span<char> buffer, const std::string& path,
                              uint64_t number)
{
    file.getline(buffer.data(), static_cast<std::streamsize>(buffer.size()));
    if (file.bad())
        throw SystemError(fmt::format("cannot read {}", path));
    if (file.eof())
        return std::nullopt;
    try {
        // A line that fills the buffer is too long for the parser as well.
        return parse_line({buffer.data(), static_cast<size_t>(file.gcount()) - (file.fail() ? 0 : 1)});
    } catch (const NewerVersion& error) {
        throw Error(fmt::format("{}: {}", path, error.what()));
    } catch (const Error& error) {
        throw Error(fmt::format("{}:{}: {}; {}", path, number, error.what(), kCure));
    }
}

Header read_header(std::istream& file, std::span<char> buffer, const std::string& path)
{
    const auto line = read_line(file, buffer, path, 1);
    if (!line || !std::holds_alternative<Header>(*line))
        throw Error(fmt::format("{} is not a recording's side file: it does not begin with a header; {}",
                                path, kCure));
    return std::get<Header>(*line);
}

/// The file's end line, if it has one, without reading all that comes before.
std::optional<End> end_of(const std::string& path)
{
    constexpr uint64_t kTailBytes = 8192;
    const uint64_t size = size_of(path);
    std::string tail(std::min(size, kTailBytes), 0);
    std::ifstream file = open_file(path);
    file.seekg(static_cast<std::streamoff>(size - tail.size()));
    file.read(tail.data(), std::ssize(tail));
    if (!tail.ends_with('\n'))
        return {};
    tail.pop_back();
    try {
        const Line line = parse_line(std::string_view(tail).substr(tail.rfind('\n') + 1));
        return std::holds_alternative<End>(line) ? std::optional(std::get<End>(line)) : std::nullopt;
    } catch (const Error&) {
        return {}; // Reading reports it, with the line's number.
    }
}

/// The side files beside `first`, and named like it, that have its header. They are keyed by their segment.
std::map<uint64_t, std::string> find_relatives(const fs::path& first, Header header, std::span<char> buffer)
{
    std::string base = first.stem();
    base.resize(std::min(base.rfind('-'), base.size()));
    std::map<uint64_t, std::string> found;
    std::error_code error;
    for (fs::directory_iterator entry(first.has_parent_path() ? first.parent_path() : ".", error), end;
         !header.id.empty() && !error && entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (!name.starts_with(base + '-') || !name.ends_with(kSideExtension))
            continue;
        try {
            const std::string path = fs::path(first).replace_filename(name);
            std::ifstream file = open_file(path);
            const Header other = read_header(file, buffer, path);
            header.segment = other.segment;
            size_of(fs::path(path).replace_extension(kFramesExtension));
            if (other == header)
                found.emplace(other.segment, path);
        } catch (const Error&) {
            continue; // Not a complete segment.
        }
    }
    return found;
}

} // namespace

Reader::Reader(const std::string& side_file) : line_(kMaxLineBytes + 2)
{
    std::ifstream file = open_file(side_file);
    header_ = read_header(file, line_, side_file);
    find_segments(side_file);
    rewind();
}

void Reader::find_segments(const std::string& first)
{
    const auto add = [this](const std::string& side_file) {
        const std::string frames_file = fs::path(side_file).replace_extension(kFramesExtension);
        segments_.push_back({side_file, frames_file, size_of(frames_file) / header_.format.layout.bytes()});
    };
    add(first);
    Header expected = header_;
    std::optional<std::map<uint64_t, std::string>> relatives;
    for (;;) {
        const std::optional<End> end = end_of(segments_.back().side_file);
        if (end && end->next.empty())
            return;
        ++expected.segment;
        std::string why;
        try {
            if (end) {
                const std::string path = fs::path(first).replace_filename(end->next);
                std::ifstream file = open_file(path);
                if (read_header(file, line_, path) != expected)
                    throw Error(fmt::format("{} is not the next segment of the same recording", path));
                add(path);
                continue;
            }
        } catch (const Error& error) {
            why = error.what();
        }

        // The end line is lost, or could not spell a name that is not UTF-8. The headers still tell.
        if (!relatives)
            relatives = find_relatives(first, header_, line_);
        const auto later = relatives->lower_bound(expected.segment);
        if (later != relatives->end() && later->first == expected.segment) {
            add(later->second);
            continue;
        }
        if (why.empty() && later != relatives->end())
            why = fmt::format("segment {} is missing or damaged, and {} is a later one", expected.segment,
                              later->second);
        if (!why.empty())
            missing_ = fmt::format("the recording went on after {}, but the rest is left out: {}",
                                   segments_.back().side_file, why);
        return;
    }
}

uint64_t Reader::frame_count() const
{
    uint64_t count = 0;
    for (const Segment& segment : segments_)
        count += segment.frames;
    return count;
}

std::vector<std::string> Reader::files() const
{
    std::vector<std::string> paths;
    for (const Segment& segment : segments_)
        paths.insert(paths.end(), {segment.side_file, segment.frames_file});
    return paths;
}

void Reader::rewind()
{
    state_ = {};
    open_segment(0);
    state_.ended = !advance();
}

void Reader::open_segment(size_t index)
{
    lines_ = open_file(segments_[index].side_file);
    frames_ = open_file(segments_[index].frames_file);
    read_header(lines_, line_, segments_[index].side_file);
    state_.segment = index;
    state_.line = 1;
    state_.frames_in_segment = 0;
    state_.lines_ended = false;
}

bool Reader::read(std::span<uint8_t> frame)
{
    state_.ended = state_.ended || (state_.frames > 0 && !advance());
    if (state_.ended)
        return false;
    if (frame.empty())
        frames_.seekg(static_cast<std::streamoff>(header_.format.layout.bytes()), std::ios::cur);
    else if (!frames_.read(reinterpret_cast<char*>(frame.data()), std::ssize(frame)))
        throw Error(fmt::format("cannot read {}: {}", segments_[state_.segment].frames_file,
                                frames_.bad() ? reason() : "it has become shorter"));
    ++state_.frames;
    ++state_.frames_in_segment;
    return true;
}

/// Moves on to the next frame's metadata. The frames' file says how many there are, since after a crash
/// either file may be ahead of the other.
bool Reader::advance()
{
    while (state_.frames_in_segment == segments_[state_.segment].frames) {
        const Segment& segment = segments_[state_.segment];
        const bool last = state_.segment + 1 == segments_.size();
        const State before = state_;
        if (read_to_frame_line())
            state_.damage.push_back(
                fmt::format("{} is cut off after {} whole frames", segment.frames_file, segment.frames));
        if (last) {
            // What follows the last frame has no bearing on it.
            state_.info = before.info;
            state_.chain = before.chain;
            state_.lost = before.lost;
            if (!missing_.empty())
                state_.damage.push_back(missing_);
            return false;
        }
        open_segment(state_.segment + 1);
    }
    const bool had_lines = !state_.lines_ended;
    if (read_to_frame_line())
        return true;
    if (had_lines)
        state_.damage.push_back(
            fmt::format("{} is cut off after {} frames; later ones are taken to follow evenly, at the same "
                        "gain and exposure",
                        segments_[state_.segment].side_file, state_.frames_in_segment));
    guess_info();
    return true;
}

bool Reader::read_to_frame_line()
{
    while (!state_.lines_ended) {
        const auto line = read_line(lines_, line_, segments_[state_.segment].side_file, ++state_.line);
        if (!line || std::holds_alternative<End>(*line)) {
            state_.lines_ended = true;
        } else if (const auto* chain = std::get_if<ChainState>(&*line)) {
            if (!state_.chain || *state_.chain != *chain)
                state_.chain = std::make_shared<const ChainState>(*chain);
        } else if (const auto* lost = std::get_if<Lost>(&*line)) {
            if (state_.lost == 0)
                state_.frames_before_loss = state_.frames;
            state_.lost += lost->count;
        } else if (const auto* info = std::get_if<FrameInfo>(&*line)) {
            state_.info = *info;
            return true;
        }
    }
    return false;
}

void Reader::guess_info()
{
    if (state_.frames == 0)
        return;
    FrameInfo& info = state_.info;
    ++info.sequence;
    info.timestamp_ns += std::min(header_.format.frame_info(1).timestamp_ns, INT64_MAX - info.timestamp_ns);
}

} // namespace ungrain::recording
