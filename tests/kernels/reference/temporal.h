#pragma once

#include "tests/kernels/reference/motion.h"

namespace ungrain::test::reference {

/// The temporal stage, for strengths above 0.
class Temporal {
public:
    explicit Temporal(const Params& params);

    /// Takes in the next frame, and lowers the maps of `noise` to what it leaves.
    Picture filter(const Picture& picture, Fields& noise);

private:
    /// For luma, or for U and V, which share `left`.
    void blend(const Picture& picture, std::initializer_list<int> planes, const Amount& strength,
               Field& field, Samples& left);
    bool is_cut(const Samples& luma, const Field& field) const;
    double predict(int plane, int x, int y) const;

    Params params_;
    int spacing_;
    MotionFinder finder_;
    Vectors vectors_;
    Picture history_;
    /// In each cell, the variance left in the history over that of a new frame.
    Samples luma_left_{{1, 1}, 1};
    Samples chroma_left_{{1, 1}, 1};
};

} // namespace ungrain::test::reference
