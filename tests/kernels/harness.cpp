#include "tests/kernels/harness.h"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "isp/config/stages.h"
#include "tests/kernels/reference/noise.h"

namespace ungrain::test {

StageConfig stage(std::string_view name, const Settings& settings)
{
    const StageType* type = find_stage_type(name);
    StageConfig config{type, std::string(name), Params(type->table)};
    for (const auto& [key, value] : settings)
        config.params.set(key, value);
    return config;
}

std::string describe(const Params& params)
{
    std::string text;
    for (const ParamSpec& spec : params.table()) {
        const ParamValue& value = params.get(spec.name);
        text += fmt::format(" {}=", spec.name);
        if (const auto* integer = std::get_if<int>(&value))
            text += std::to_string(*integer);
        else if (const auto* flag = std::get_if<bool>(&value))
            text += *flag ? "true" : "false";
        else if (const auto* choice = std::get_if<std::string>(&value))
            text += *choice;
        else if (const auto* amount = std::get_if<Amount>(&value))
            text += fmt::format("{:.4g}{}", amount->value, amount->in_sigma ? " sigma" : "");
        else
            text += config::print_param(value);
    }
    return text;
}

Storage storage_for(unsigned seed)
{
    const auto format = [](bool planar) { return planar ? PixelFormat::I420 : PixelFormat::Nv12; };
    return {format(seed & 1),
            format(seed & 2),
            static_cast<int>(seed % 3 * 7),
            {seed % 5 < 2 ? Matrix::Bt709 : Matrix::Bt601, seed % 7 < 3 ? Range::Full : Range::Limited}};
}

Picture process(Chain& chain, const Picture& picture, const Storage& storage, const FrameInfo& info)
{
    DeviceFrame in(picture[0].size, storage.in, storage.padding);
    DeviceFrame out(picture[0].size, storage.out, storage.padding);
    in.frame().color = storage.color;
    in.frame().info = info;
    in.write(picture);
    chain.enqueue(in.frame(), out.frame());
    EXPECT_TRUE(in.read() == picture) << "the input was written to";
    return out.read();
}

Picture process(const ChainConfig& config, const Picture& picture, const Storage& storage)
{
    Chain chain(device(), config, picture[0].size);
    return process(chain, picture, storage);
}

void process_stream(Chain& chain, int count, const std::function<Picture(int)>& source,
                    const std::function<void(int, Picture)>& sink, const std::vector<FrameInfo>& infos)
{
    DeviceFrame in(chain.size());
    DeviceFrame out(chain.output_size());
    int taken = 0;
    const auto take_ready = [&] {
        while (chain.ready()) {
            chain.take(out.frame());
            sink(taken++, out.read());
        }
    };
    for (int frame = 0; frame < count; ++frame) {
        const Picture picture = source(frame);
        in.frame().info = infos.empty() ? FrameInfo{} : infos.at(frame);
        in.write(picture);
        chain.feed(in.frame());
        take_ready();
        // This also waits for the device, so that the buffer is free for the next frame.
        EXPECT_TRUE(in.read() == picture) << "input " << frame << " was written to";
    }
    chain.drain();
    take_ready();
    EXPECT_EQ(taken, count);
}

std::vector<Picture> process_clip(Chain& chain, const std::vector<Picture>& clip,
                                  const std::vector<FrameInfo>& infos)
{
    std::vector<Picture> result(clip.size());
    process_stream(
        chain, static_cast<int>(clip.size()), [&](int frame) { return clip[frame]; },
        [&](int frame, Picture picture) { result.at(frame) = std::move(picture); }, infos);
    return result;
}

double mid_grey_sigma(const PlaneNoise& noise)
{
    return (noise.sigma[3] + noise.sigma[4]) / 2 * reference::Field{noise, {}}.overall();
}

Samples read_shorts(const Buffer& buffer, Size size, int pitch)
{
    std::vector<int16_t> values(buffer.size() / sizeof(int16_t));
    buffer.read({reinterpret_cast<uint8_t*>(values.data()), buffer.size()});
    device().finish();
    return generate(size, [&](int x, int y) { return values.at(y * pitch + x); });
}

testing::AssertionResult is_near(const Picture& got, const Picture& wanted, Tolerance tolerance)
{
    for (int i = 0; i < 3; ++i) {
        const Size size = wanted[i].size;
        const auto count = static_cast<double>(size.area());
        std::string first;
        double far = 0;
        double sum = 0;
        double squares = 0;
        for (int y = 0; y < size.height; ++y)
            for (int x = 0; x < size.width; ++x) {
                const double error = got[i](x, y) - std::clamp(wanted[i](x, y), 0.0, 255.0);
                if (std::abs(error) <= tolerance.worst) {
                    sum += error;
                    squares += error * error;
                } else if (far++ == 0) {
                    first = fmt::format("({}, {}) is {} for {:.2f}", x, y, got[i](x, y), wanted[i](x, y));
                }
            }
        const double rms = std::sqrt(squares / count);
        const double bias = sum / count;
        if (far > std::ceil(tolerance.outliers * count))
            return testing::AssertionFailure()
                   << fmt::format("{} samples of {} are off: {}", far, "YUV"[i], first);
        // A plane of few values rounds the same way everywhere, which is no fault.
        const bool varied = std::set(got[i].values.begin(), got[i].values.end()).size() > 50;
        if (count > 1000 && varied && (rms > tolerance.rms || std::abs(bias) > 0.1 + 1 / std::sqrt(count)))
            return testing::AssertionFailure()
                   << fmt::format("{} has an RMS error of {:.2f} and a bias of {:.2f}", "YUV"[i], rms, bias);
    }
    return testing::AssertionSuccess();
}

} // namespace ungrain::test
