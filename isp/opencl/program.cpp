#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/embedded.h"
#include "base/error.h"
#include "isp/opencl/cl.h"
#include "isp/opencl/kernel.h"

namespace ungrain {

std::span<const EmbeddedFile> kernel_files();

namespace {

/// Appends a kernel file, with each file that it includes put in place once: drivers cannot see ours.
void append_source(std::string& source, std::string_view name, std::set<std::string_view>& seen)
{
    if (!seen.insert(name).second)
        return;
    const auto files = kernel_files();
    const auto file = std::find_if(files.begin(), files.end(), [&](const auto& f) { return f.name == name; });
    if (file == files.end())
        throw std::logic_error(fmt::format("kernels/{} is not built in", name));

    constexpr std::string_view kInclude = "\n#include \"";
    std::string_view rest = file->text;
    source += fmt::format("\n#line 1 \"{}\"\n", name);
    for (size_t at = 0; (at = rest.find(kInclude)) != std::string_view::npos;) {
        source += rest.substr(0, at);
        rest.remove_prefix(at + kInclude.size());
        append_source(source, rest.substr(0, rest.find('"')), seen);
        rest.remove_prefix(rest.find('\n'));
        const auto line = std::count(file->text.data(), rest.data(), '\n') + 1;
        source += fmt::format("\n#line {} \"{}\"\n", line, name);
    }
    source += rest;
}

/// An exception from a driver's compiler, such as when memory runs out, leaves the driver's locks held.
/// Continuing would hang.
cl_int compile(const cl::Program& program, const std::string& options) noexcept
{
    return clBuildProgram(program(), 0, nullptr, options.c_str(), nullptr, nullptr);
}

cl::Program build(const Device::Impl& device, std::string_view file, const std::string& options)
{
    std::string source;
    std::set<std::string_view> seen;
    append_source(source, file, seen);
    cl_int status = CL_SUCCESS;
    cl::Program program(device.context, source, false, &status);
    check(status, "loading", file);
    status = compile(program, options);
    if (status != CL_SUCCESS)
        throw Error(fmt::format(
            "{} could not compile {} (OpenCL error {}). Check that memory is free, and that the kernel cache "
            "($XDG_CACHE_HOME or ~/.cache) has room. If so, update the driver, or {}. The compiler said:\n{}",
            device.info.name, file, status,
            device.info.is_gpu ? "install pocl-opencl-icd and set 'device: cpu'" : "try another 'device'",
            program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.device)));
    return program;
}

Size fit_tile(Schedule schedule, const Program::Scratch& scratch, const DeviceInfo& info,
              std::string_view file)
{
    Size& tile = schedule.tile;
    // Drivers keep a little local memory for themselves.
    const size_t available = info.local_memory - info.local_memory / 32;
    while (scratch && scratch(schedule) > available) {
        int& longer = tile.width > tile.height ? tile.width : tile.height;
        if (longer <= kTileMultiple)
            throw Error(
                fmt::format("{} needs {} bytes of local memory, and {} has {}. Lower the stage's radius "
                            "or levels if it has any, or try 'device: cpu'",
                            file, scratch(schedule), info.name, available));
        longer = round_up(longer / 2, kTileMultiple);
    }
    return tile;
}

} // namespace

Program::Program(Device& device, std::string_view file, std::initializer_list<Define> defines,
                 const Scratch& scratch, const std::optional<Schedule>& schedule)
    : device_(device), schedule_(schedule.value_or(device.schedule()))
{
    schedule_.tile = fit_tile(schedule_, scratch, device.info(), file);
    std::string options = fmt::format("-cl-std=CL1.2 -cl-denorms-are-zero -w -DLANES={} -DLANE_BITS={} "
                                      "-DSOLO={:d} -DWIDE={:d} -DTILE_W={} -DTILE_H={}",
                                      schedule_.lanes, schedule_.lane_bits, schedule_.group == 1,
                                      schedule_.wide, schedule_.tile.width, schedule_.tile.height);
    for (const Define& define : defines)
        options += fmt::format(" -D{}={}", define.name, define.value);

    Device::Impl& impl = device.impl();
    std::unique_lock lock(impl.programs_mutex);
    cl::Program& program = impl.programs[fmt::format("{} {}", file, options)];
    if (!program()) {
        // The worker may need a program that it has compiled before, while a reload compiles this one.
        lock.unlock();
        cl::Program built = build(impl, file, options);
        lock.lock();
        if (!program())
            program = std::move(built);
    }
    handle_ = program();
}

} // namespace ungrain
