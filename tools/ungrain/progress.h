#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace ungrain::tool {

/// A line on standard error that counts frames, if that is a terminal.
class Progress {
public:
    explicit Progress(std::optional<uint64_t> total);
    /// Leaves the final count on the screen.
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void advance();

private:
    using Clock = std::chrono::steady_clock;

    void draw() const;

    std::optional<uint64_t> total_;
    bool visible_;
    uint64_t done_ = 0;
    Clock::time_point first_; ///< When the first frame was done. Compiling kernels delays that one.
    Clock::time_point latest_;
    Clock::time_point next_draw_;
};

} // namespace ungrain::tool
