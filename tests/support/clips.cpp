#include "tests/support/clips.h"

namespace ungrain::test {

Frames noisy(Frames clip, const Grain& grain)
{
    unsigned seed = 100;
    for (Picture& picture : clip)
        picture = noisy(picture, grain, seed++);
    return clip;
}

double luma_error(const Frames& clip, const Frames& clean, int first, const Area& area)
{
    double sum = 0;
    double count = 0;
    for (size_t frame = first; frame < clip.size(); ++frame) {
        const Samples& got = clip[frame][0];
        const Samples& wanted = clean.at(frame)[0];
        for (int y = 0; y < got.size.height; ++y)
            for (int x = 0; x < got.size.width; ++x)
                if (!area || area(x, y)) {
                    const double error = got(x, y) - wanted(x, y);
                    sum += error * error;
                    ++count;
                }
    }
    return sum / count;
}

Frames running_mean(Frames clip, int length)
{
    for (size_t frame = 1; frame < clip.size(); ++frame) {
        const std::vector<double>& last = clip[frame - 1][0].values;
        std::vector<double>& now = clip[frame][0].values;
        const int count = std::min(static_cast<int>(frame) + 1, length);
        for (size_t i = 0; i < now.size(); ++i)
            now[i] = last[i] + (now[i] - last[i]) / count;
    }
    return clip;
}

Frames blurred(Frames clip, double side)
{
    const auto pass = [&](const Samples& in, int dx, int dy) {
        return generate(in.size, [&](int x, int y) {
            return (1 - 2 * side) * in(x, y) + side * (in(x - dx, y - dy) + in(x + dx, y + dy));
        });
    };
    for (Picture& picture : clip)
        picture[0] = pass(pass(picture[0], 1, 0), 0, 1);
    return clip;
}

} // namespace ungrain::test
