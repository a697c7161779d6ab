#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <sys/types.h>

#include "isp/opencl/buffer.h"
#include "isp/opencl/route.h"

namespace ungrain {

/// A shared, writable mapping of a descriptor, which may be closed afterwards.
class Mapping {
public:
    Mapping(int fd, size_t size, off_t offset = 0);
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping();

    std::span<uint8_t> memory() const { return memory_; }

private:
    std::span<uint8_t> memory_;
};

/// Whether reading `memory` is many times slower than reading the heap.
bool reads_slowly(std::span<const uint8_t> memory);
using SpeedTest = bool (*)(std::span<const uint8_t> memory);

/// Chooses the route for one hop, and wraps that hop's buffers for the device.
class Importer {
public:
    enum class Use { Read, Write };

    Importer(Device& device, Use use, SpeedTest slow = reads_slowly,
             std::string fdinfo = "/proc/self/fdinfo");

    /// `memory` maps the dma-buf `fd`, which is only borrowed, and is -1 if there is none. It may be read. If
    /// the driver refuses, this and all later buffers use the next route. If the route is forced, this throws
    /// a ConfigError instead.
    SharedBuffer wrap(std::span<uint8_t> memory, int fd);
    Use use() const { return use_; }
    /// Describes the worst route that any buffer has used.
    Hop hop() const;

private:
    std::string obstacle(std::span<const uint8_t> memory, int fd) const;
    void give_up_route(const std::string& why);

    Device& device_;
    Use use_;
    SpeedTest slow_;
    std::string fdinfo_; ///< Where the kernel describes our descriptors.
    Route route_;
    bool settled_ = false; ///< Whether a buffer has taken route_.
    std::string reasons_;  ///< Why no better route is used.
};

/// For memory that the daemon has allocated itself.
Hop hop_of(const SharedBuffer& buffer);

} // namespace ungrain
