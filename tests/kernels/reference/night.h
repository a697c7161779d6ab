#pragma once

// The stages `defects` and `tone`, in plain doubles and without dither. Each takes a clip frame by frame.

#include <map>

#include "tests/kernels/reference/reference.h"

namespace ungrain::test::reference {

/// Running means for each line: of its step's precision, and of the step times that.
using StepAverage = std::map<int, std::pair<double, double>>;

class Defects {
public:
    Picture next(const Input& in);

private:
    void search(const Input& in);

    int count_ = 0;
    double noise_left_ = 1;
    Picture mean_;
    int measurements_ = 0;
    std::array<StepAverage, 3> column_steps_;
    std::array<std::vector<double>, 3> columns_;
    std::array<Samples, 2> marks_;              ///< Of luma and of chroma.
    std::map<int, std::array<int, 16>> census_; ///< By kind and rank.
};

class Tone {
public:
    Picture next(const Input& in);

private:
    Samples last_nodes_;
    double frames_ = 0, level_ = 0, steadying_ = 0, gain_ = 0;
};

} // namespace ungrain::test::reference
