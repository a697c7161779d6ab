#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "settings/config.h"

namespace ungrain::tune {

/// A save would undo one that its sender has not seen.
class Conflict : public Error {
public:
    using Error::Error;
};

/// The configuration that is being tuned, and the file that it is saved to. Any thread may use it.
class Document {
public:
    struct Noise {
        NoiseConfig config;
        std::string problem; ///< Why the file cannot be read, in which case `config` is the last good one.
    };

    /// Saves to `output`, or else to the file itself. Throws a UsageError if that would lose something.
    Document(const std::string& file_or_preset, const std::string& output,
             std::span<const std::string> overrides);
    /// The same for a `text` that is called `name`, which need not be a file.
    Document(std::string name, std::string text, const std::string& output,
             std::span<const std::string> overrides);

    const std::string& name() const { return name_; }
    /// Empty for a preset without an output.
    const std::string& path() const { return path_; }
    /// The configuration at the start, with the overrides.
    const Config& start() const { return start_; }

    /// The stages as they were last saved, or loaded.
    std::vector<StageConfig> saved_stages() const;
    /// The same, but with the overrides until the first save.
    std::vector<StageConfig> stages() const;
    /// Reads the file and its profile again, since the user may edit them at any time.
    Noise noise();
    /// What save() would write.
    std::string text(const std::vector<StageConfig>& stages);
    /// Keeps what others have changed in the file meanwhile. If that is its chain, it throws an Error.
    /// `base` is what the caller takes to be saved; if other stages are, it throws a Conflict.
    void save(const std::vector<StageConfig>& stages, const std::optional<std::vector<StageConfig>>& base);

private:
    const std::string& target() const { return path_.empty() ? name_ : path_; }
    std::string read_again() const;
    void adopt_changes();

    std::string name_;
    std::string path_;
    Config start_;
    std::vector<std::string> noise_overrides_;
    mutable std::mutex mutex_;
    /// Every save starts from this, so that a stage that is removed and put back still has its comments.
    std::string original_;
    std::string saved_;
    std::vector<StageConfig> stages_;
    NoiseConfig noise_;
    bool written_ = false;
};

} // namespace ungrain::tune
