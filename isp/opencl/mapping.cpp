#include "isp/opencl/mapping.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <vector>

#include <fmt/core.h>
#include <sys/mman.h>

#include "base/system_error.h"
#include "isp/opencl/device.h"
#include "isp/opencl/route.h"

namespace ungrain {
namespace {

constexpr const char* kImported = "no copy, as the device works on the dma-buf itself";
constexpr const char* kShared = "no copy, as the device shares the host's memory";
constexpr const char* kShadowed = "the driver works on a copy of the host's memory";
constexpr const char* kSeparate = "the device has memory of its own";

/// The best of several passes, so that page faults and other threads do not count.
std::chrono::nanoseconds time_read(std::span<const uint8_t> memory)
{
    auto best = std::chrono::nanoseconds::max();
    const auto* words = reinterpret_cast<const volatile uint32_t*>(memory.data());
    for (int pass = 0; pass < 5; ++pass) {
        const auto start = std::chrono::steady_clock::now();
        for (size_t i = 0; i < memory.size() / sizeof *words; ++i)
            static_cast<void>(words[i]);
        best = std::min<std::chrono::nanoseconds>(best, std::chrono::steady_clock::now() - start);
    }
    return best;
}

bool is_import(Route route)
{
    return route == Route::Khronos || route == Route::Arm;
}

/// Arm's import keeps the caches consistent only through the exporter's hooks for CPU access. The buffers of
/// USB cameras, which the CPU fills, have none.
bool lacks_cache_hooks(std::istream& fdinfo)
{
    for (std::string word; fdinfo >> word;)
        if (word == "exp_name:")
            return fdinfo >> word && word == "videobuf2_vmalloc";
    return false;
}

Hop make_hop(Route route, int copies, std::string reason)
{
    return {std::string(to_string(route)), copies, std::move(reason)};
}

} // namespace

Mapping::Mapping(int fd, size_t size, off_t offset)
{
    void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    if (address == MAP_FAILED)
        throw SystemError("cannot map a frame buffer");
    memory_ = {static_cast<uint8_t*>(address), size};
}

Mapping::~Mapping()
{
    munmap(memory_.data(), memory_.size());
}

bool reads_slowly(std::span<const uint8_t> memory)
{
    // The sample fits any L2 cache, so cached memory matches the heap and uncached is tens of times slower.
    constexpr size_t kSample = size_t{64} * 1024;
    constexpr int kFactor = 5;
    const std::vector<uint8_t> heap(std::min(memory.size(), kSample), 1);
    return time_read(memory.first(heap.size())) > kFactor * time_read(heap);
}

Importer::Importer(Device& device, Use use, SpeedTest slow, std::string fdinfo)
    : device_(device), use_(use), slow_(slow), fdinfo_(std::move(fdinfo)),
      route_(device.forced_route().value_or(device.info().routes.front()))
{
}

/// Why route_ is not worth trying, if it is not.
std::string Importer::obstacle(std::span<const uint8_t> memory, int fd) const
{
    if (is_import(route_) && fd < 0)
        return fmt::format("there is no dma-buf for the {}", to_string(route_));
    if (device_.forced_route())
        return {};
    if (use_ == Use::Write && !device_.info().suits_scanout)
        return "this GPU's driver cannot safely write a display's buffers";
    if (route_ == Route::Arm) {
        if (std::ifstream info(fmt::format("{}/{}", fdinfo_, fd)); lacks_cache_hooks(info))
            return "the CPU fills this camera's buffers, and the Arm import would miss what is in its caches";
    }
    if (route_ == Route::HostPointer && use_ == Use::Read && !settled_ && slow_(memory))
        return "the buffers are uncached, and filters read each sample many times";
    return {};
}

void Importer::give_up_route(const std::string& why)
{
    if (device_.forced_route())
        throw ConfigError(fmt::format("the route '{}' does not work for the {}'s buffers: {}. Set 'route' to "
                                      "auto, which takes the best that does",
                                      route_name(route_), use_ == Use::Read ? "camera" : "display", why));
    if (!reasons_.ends_with(why + "; "))
        reasons_ += why + "; ";
    route_ = *std::ranges::upper_bound(device_.info().routes, route_);
    settled_ = false;
}

SharedBuffer Importer::wrap(std::span<uint8_t> memory, int fd)
{
    while (route_ != Route::Copy) {
        std::string why = obstacle(memory, fd);
        if (why.empty()) {
            try {
                settled_ = true;
                return {device_, memory, route_, use_ == Use::Write, fd};
            } catch (const Error& error) {
                why = fmt::format("the device refused the {}: {}", to_string(route_), error.what());
            }
        }
        give_up_route(why);
    }
    return {device_, memory, route_, use_ == Use::Write};
}

Hop Importer::hop() const
{
    const bool shadowed = route_ == Route::HostPointer && device_.info().copies_host_pointers;
    const int copies = copies_on(device_.info(), route_, use_ == Use::Write);
    if (device_.forced_route())
        return make_hop(route_, copies, "the configuration forces it");
    if (route_ != Route::Copy)
        return make_hop(route_, copies,
                        reasons_ + (shadowed            ? kShadowed
                                    : is_import(route_) ? kImported
                                                        : kShared));
    if (!device_.info().shares_host_memory)
        return make_hop(route_, copies, reasons_ + kSeparate);
    return make_hop(route_, copies, reasons_.substr(0, reasons_.rfind(';')));
}

Hop hop_of(const SharedBuffer& buffer)
{
    const int copies = copies_on(buffer.buffer().device().info(), buffer.route(), false);
    return make_hop(buffer.route(), copies,
                    buffer.route() == Route::Copy ? kSeparate
                    : copies                      ? kShadowed
                                                  : kShared);
}

} // namespace ungrain
