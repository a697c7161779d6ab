#pragma once

#include "tests/kernels/reference/motion.h"

namespace ungrain::test::reference {

/// The temporal stage, for strengths above 0.
class Temporal {
public:
    explicit Temporal(const Params& params);

    /// Takes in the next frame, and blends it with the history.
    Picture filter(const Picture& picture, const Fields& noise);
    /// What `delay: 1` then does, unless the frame is the last. `blended` is the result of filter() in whole
    /// code values, and `noise` is the same as there.
    Picture look_ahead(const Picture& blended, const Picture& next, const Fields& noise);
    /// The noise in the last result.
    const Fields& noise_left() const { return noise_left_; }

private:
    /// For each cell of luma, or of U and V.
    struct State {
        Samples left{{1, 1}, 1}; ///< The variance left in the history, over that of a new frame.
        std::array<Samples, 2> memory{Samples({1, 1}), Samples({1, 1})};
    };

    /// What a frame is blended with.
    struct Partner {
        const Picture& picture;
        Vectors vectors;
        bool is_ahead;
        double limit; ///< The most that it may weigh.
    };

    /// Replaces luma, or U and V, by the blend, and returns their next state.
    State blend(Picture& picture, bool chroma, const Partner& partner, const Fields& noise);
    bool is_cut(const Samples& luma, const Samples& other, const Vectors& vectors, const Field& field) const;

    Params params_;
    int spacing_; ///< Of the vectors, or 0 without motion.
    MotionFinder finder_;
    Picture last_input_;
    int repeats_ = 0;
    Picture history_;
    State luma_, chroma_;
    Fields noise_left_;
};

} // namespace ungrain::test::reference
