#pragma once

#include <list>
#include <optional>
#include <vector>

#include "isp/api/planes.h"
#include "isp/opencl/dma_buf.h"

namespace ungrain::api {

/// One way between the caller's memory and the device, in or out.
///
/// Host memory is copied through a frame of our own, which is aligned, and pinned where the device needs
/// that. A CPU needs neither, so it works on lent memory itself. A dma-buf comes round again, so it is
/// imported once and kept.
class Port {
public:
    Port(Device& device, Importer::Use use) : device_(device), importer_(device, use) {}

    /// Returns the frame on which kernels are to work. On the way in, it queues the upload.
    Frame open(const CallerPlanes& caller);
    /// Waits for the device, and gives the caller its memory back. On the way out, the picture is then there.
    void close();
    /// Lets go of all dma-bufs. The device must have finished.
    void clear();

    /// Whether the open frame lies in memory that `other` names too.
    bool holds_any_of(const CallerPlanes& other) const;
    /// Of the last frame.
    Hop hop() const;

private:
    Frame open_host_memory();
    bool works_in_place();
    Frame open_lent_memory();
    Frame open_dma_bufs();
    DmaBuf& import(int fd);
    bool reads() const { return importer_.use() == Importer::Use::Read; }

    Device& device_;
    CallerPlanes caller_;
    bool is_open_ = false;
    std::optional<SharedBuffer> copy_;
    bool in_place_ = false;
    std::optional<bool> uncached_;     ///< Whether lent memory is. Only the first is timed.
    std::vector<SharedBuffer> blocks_; ///< Of the open frame's lent memory.
    Importer importer_;
    std::list<DmaBuf> dma_bufs_; ///< The most recently used come first.
    int in_use_ = 0;             ///< So many at the front hold the open frame.
};

} // namespace ungrain::api
