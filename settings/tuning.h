#pragma once

#include <optional>
#include <string>

#include "isp/opencl/device.h"

namespace ungrain {

/// The schedule that was measured to be the fastest on a device.
struct Tuning {
    Schedule schedule;
    std::string workload; ///< What it was measured on, as a line for people.
};

/// Where this user's tuning for a device is kept: in ungrain/ under $XDG_STATE_HOME or ~/.local/state.
class TuningFile {
public:
    explicit TuningFile(const DeviceInfo& device);

    /// Empty if there is no home folder.
    const std::string& path() const { return path_; }

    /// Nothing if there is no file. Throws an Error if it is damaged, or is of another driver or release.
    std::optional<Tuning> load() const;
    /// Says, for a log, that a tuning from this file is in use.
    std::string describe(const Tuning& tuning) const;

    /// Makes the folder, so that a lack of permission shows before the measuring. Throws an Error.
    void prepare() const;
    /// A reader finds the old file or the new one, even after a power cut. Throws an Error.
    void save(const Tuning& tuning) const;

private:
    std::string path_;
    std::string header_; ///< The lines that say which device, driver and release the file is valid for.
};

} // namespace ungrain
