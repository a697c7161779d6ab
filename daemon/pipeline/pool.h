#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "daemon/pipeline/lease.h"

namespace ungrain {

/// A fixed set of buffers that any thread may lease. It must be held by a shared_ptr.
template <class T>
class Pool final : public Lender, public std::enable_shared_from_this<Pool<T>> {
public:
    /// Makes `count` buffers, each from `args`.
    template <class... Args>
    explicit Pool(size_t count, Args&&... args)
    {
        for (size_t i = 0; i < count; ++i) {
            buffers_.push_back(std::make_unique<T>(args...));
            free_.push_back(i);
        }
    }

    size_t size() const { return buffers_.size(); }

    /// Empty if all are out. Gives the one returned last, which is likeliest to be in the cache.
    Lease<T> take()
    {
        const std::lock_guard lock(mutex_);
        if (free_.empty())
            return {};
        const size_t index = free_.back();
        free_.pop_back();
        return {this->shared_from_this(), index, *buffers_[index]};
    }

    bool has_free() const
    {
        const std::lock_guard lock(mutex_);
        return !free_.empty();
    }

    /// Waits until a buffer is free, or a stop is requested.
    void wait(const std::stop_token& stop)
    {
        std::unique_lock lock(mutex_);
        returned_.wait(lock, stop, [this] { return !free_.empty(); });
    }

private:
    void take_back(size_t index) noexcept override
    {
        const std::lock_guard lock(mutex_);
        free_.push_back(index);
        returned_.notify_all();
    }

    std::vector<std::unique_ptr<T>> buffers_;
    mutable std::mutex mutex_;
    std::condition_variable_any returned_;
    std::vector<size_t> free_;
};

} // namespace ungrain
