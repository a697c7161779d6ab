#pragma once

#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include <pthread.h>

#include "daemon/doorbell.h"
#include "daemon/pipeline/host_buffer.h"
#include "daemon/pipeline/pool.h"

namespace ungrain {

/// The pool, queue and thread of a Sink or a Tap that may block. The worker fills a buffer of the pool and
/// queues an Entry that holds it. The thread takes the entries in order. A frame allocates nothing.
template <class Interface, class Entry>
class Threaded : public Interface {
public:
    bool stopped() const final
    {
        const std::lock_guard lock(mutex_);
        return stopped_;
    }

    void wait_for_room(const std::stop_token& stop) final
    {
        std::unique_lock lock(mutex_);
        const auto pool = stopping_ ? nullptr : pool_;
        lock.unlock();
        if (pool)
            pool->wait(stop);
    }

protected:
    virtual void run(const std::stop_token& stop) = 0;

    /// Starts run(). Keep the result in the last member, so that the thread ends before the others do.
    [[nodiscard]] std::jthread launch(const char* name)
    {
        return std::jthread([this, name](const std::stop_token& stop) {
            pthread_setname_np(pthread_self(), name);
            const std::stop_callback wake(stop, [this] { bell_.ring(); });
            run(stop);
            const std::lock_guard lock(mutex_);
            queue_.clear(); // This ends wait_for_room().
            stopping_ = stopped_ = true;
        });
    }

    /// The next entry, or nothing at the end. Until there is one, it calls `idle`, which waits for the bell
    /// and returns false to give up. `due` may hold the first entry back; it is called with the mutex held.
    std::optional<Entry> next(const std::stop_token& stop, auto idle, auto due)
    {
        for (bool go_on = true; go_on && !stop.stop_requested(); go_on = idle()) {
            const std::lock_guard lock(mutex_);
            if (!queue_.empty() && (stopping_ || due())) {
                Entry entry = std::move(queue_.front());
                queue_.erase(queue_.begin());
                return entry;
            }
            if (stopping_)
                break;
        }
        return std::nullopt;
    }

    const Doorbell bell_; ///< Ring it after changing the queue or `stopping_`.
    mutable std::mutex mutex_;
    std::shared_ptr<Pool<HostBuffer>> pool_;
    std::vector<Entry> queue_;
    bool stopping_ = false; ///< No more entries will come.
    bool stopped_ = false;
};

} // namespace ungrain
