#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "daemon/pipeline/pool.h"
#include "daemon/pipeline/sink.h"
#include "daemon/pipeline/source.h"
#include "isp/opencl/buffer.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch.h"
#include "tests/support/test_device.h"

namespace ungrain::test {

struct Pixels {
    Pixels(Size size, PixelFormat format)
        : layout(Layout::packed(format, size)), shared(device(), layout.bytes()),
          picture(layout.frame(shared.buffer()))
    {
    }

    void fill(int value) const { std::ranges::fill(shared.memory(), value); }
    /// The value of every sample, or -1 if they differ.
    int value() const
    {
        const auto memory = shared.memory();
        return std::ranges::count(memory, memory[0]) == std::ssize(memory) ? memory[0] : -1;
    }

    Layout layout;
    SharedBuffer shared;
    Frame picture;
};

/// Lends flat frames, and knows how many are out.
class FakeCamera final : public Lender, public std::enable_shared_from_this<FakeCamera> {
public:
    Lease<InputBuffer> frame(Size size, int value, bool broken = false)
    {
        inputs_.push_back(std::make_unique<Input>(size, broken));
        inputs_.back()->fill(value);
        ++lent;
        return {shared_from_this(), inputs_.size() - 1, *inputs_.back()};
    }

    std::atomic<int> lent = 0;

private:
    struct Input final : InputBuffer, Pixels {
        Input(Size size, bool fails) : Pixels(size, PixelFormat::Nv12), broken(fails) {}
        const Frame& enqueue_upload() override
        {
            shared.to_device();
            if (broken)
                throw Error("the device is lost");
            return picture;
        }
        bool broken;
    };

    void take_back(size_t) noexcept override { --lent; }

    std::vector<std::unique_ptr<Input>> inputs_;
};

/// Notes the value of each flat frame that it gets.
class FakeSink final : public Sink {
public:
    explicit FakeSink(bool readable = true, PixelFormat format = PixelFormat::Nv12)
        : readable_(readable), format_(format)
    {
    }

    void start(const Format& format) override
    {
        pool_ = std::make_shared<Pool<Output>>(buffers, format.size, format_, *this);
    }
    void stop() override {}
    bool stopped() const override { return true; }
    SinkStatus status() const override { return {"fake", values().size()}; }

    bool can_lend_another() const override { return pool_->has_free(); }
    Lease<OutputBuffer> acquire() override
    {
        ++acquired;
        held.wait(true);
        return absent ? Lease<OutputBuffer>() : pool_->take().as<OutputBuffer>();
    }
    void submit(Lease<OutputBuffer> buffer) override
    {
        const std::lock_guard lock(mutex_);
        values_.push_back(std::move(buffer).as<Output>()->value());
    }

    std::vector<int> values() const
    {
        const std::lock_guard lock(mutex_);
        return values_;
    }
    void release()
    {
        held = false;
        held.notify_all();
    }

    size_t buffers = 1;             ///< From the next start().
    std::atomic<bool> held = false; ///< Keeps the worker in acquire(), as a slow chain would.
    std::atomic<bool> absent = false;
    std::atomic<int> acquired = 0;
    std::atomic<int> direct = 0; ///< Frames that the chain itself wrote into this sink's buffer.

private:
    struct Output final : OutputBuffer, Pixels {
        Output(Size size, PixelFormat format, FakeSink& owner) : Pixels(size, format), sink(owner) {}
        const Frame* frame() const override { return &picture; }
        bool readable() const override { return sink.readable_; }
        void enqueue_finish(const Frame& result) override
        {
            sink.direct += result.y == picture.y ? 1 : 0;
            shared.to_host();
        }
        FakeSink& sink;
    };

    const bool readable_;
    const PixelFormat format_;
    std::shared_ptr<Pool<Output>> pool_;
    mutable std::mutex mutex_;
    std::vector<int> values_;
};

} // namespace ungrain::test
