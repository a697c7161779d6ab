#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ungrain::tool {

/// Which chain to run, and how.
struct ChainOptions {
    std::string config = "default";
    bool config_given = false;
    std::vector<std::string> overrides;
    std::string schedule; ///< Empty: the tuned one, or else the one that suits the device.
    std::optional<double> gain;

    /// The gain at which to read curves and noise profiles, for an input that states this one.
    std::optional<double> gain_or(std::optional<double> stated) const { return gain ? gain : stated; }
};

/// A clip to read. Empty stands for an option that was not given.
struct InputOptions {
    std::string path;
    std::string size;
    std::string format;
    std::string stride;
    std::string chroma_offset;
    std::string range;
    std::string matrix;
};

struct ReplayOptions {
    ChainOptions chain;
    InputOptions input;
    std::string output;
    std::optional<double> fps;
    int64_t frames = 0; ///< 0: all.
    bool side_by_side = false;
};

struct TuneOptions {
    ChainOptions chain;
    InputOptions input;
    std::string reference; ///< Empty: none.
    std::string output;    ///< Empty: the configuration's own file.
    std::optional<double> budget_ms;
    int port = 0;      ///< 0: any free one.
    bool live = false; ///< A daemon takes the input's place. These two name it, as for ungrainctl.
    std::string socket;
    std::string instance;
};

struct AutotuneOptions {
    ChainOptions chain;
    InputOptions input; ///< Its layout is the reference's too, if that is raw.
    std::string reference;
    std::string output;
    std::vector<std::string> kept;
    std::optional<double> budget_ms;
    bool json = false;
};

struct CompareOptions {
    std::string a;
    std::string b;
    InputOptions raw;   ///< Without a path: it describes either clip that is raw.
    int64_t frames = 0; ///< 0: all.
    bool json = false;
};

struct CalibrateOptions {
    std::vector<std::string> clips;
    InputOptions raw;          ///< Without a path: it describes each clip that is raw.
    std::vector<double> gains; ///< One for each clip that states none.
    std::string output;
    std::string plot; ///< Empty: beside the output.
    bool json = false;
};

struct PatternOptions {
    std::string output;
    std::string size = "1280x720";
    int64_t frames = 60;
    double sigma = 8;
};

struct CheckOptions {
    std::string config = "default";
    std::vector<std::string> overrides;
    bool schema = false;
    bool reference = false;
};

struct ProbeOptions {
    bool json = false;
};

struct BenchOptions {
    ChainOptions chain;
    InputOptions input; ///< Without a path, the pattern.
    int frames = 0;     ///< In a round. 0: as many as suit the device's speed.
    bool tune = false;
    bool json = false;
};

/// Each is a file in commands/. It prints its result, or throws an Error.
void replay(const ReplayOptions& options);
void autotune(const AutotuneOptions& options);
void compare(const CompareOptions& options);
void calibrate(const CalibrateOptions& options);
void pattern(const PatternOptions& options);
void check(const CheckOptions& options);
void probe(const ProbeOptions& options);
void bench(const BenchOptions& options);
void serve_tuning(const TuneOptions& options);

} // namespace ungrain::tool
