#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ungrain {

/// One stream's numbered files, a frame in each, as libcamera's `cam --file=dir/frame-#.bin` leaves them:
/// frame-cam0-stream0-000000.bin and so on.
struct FrameFolder {
    struct File {
        std::string path;
        uint64_t number;
        uint64_t bytes;
    };

    std::vector<File> files; ///< By their numbers. Never empty.
    std::vector<std::string> warnings;
};

/// Whether `path` is a folder, or no file but a name with a '#' for the part that varies.
bool is_frame_folder(const std::string& path);

/// Throws an Error unless it finds exactly one stream.
FrameFolder list_frame_folder(const std::string& path);

} // namespace ungrain
