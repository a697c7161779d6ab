#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace ungrain {

/// The owner of some numbered buffers.
class Lender {
public:
    virtual ~Lender() = default;
    /// Called on whichever thread drops the lease.
    virtual void take_back(size_t index) noexcept = 0;
};

/// The sole use of one buffer, until this is dropped. It keeps the lender alive, so a lease that
/// outlasts a restart of its source or sink is harmless. Making and moving one allocates nothing.
template <class T>
class Lease {
public:
    Lease() = default;
    Lease(std::shared_ptr<Lender> lender, size_t index, T& buffer)
        : lender_(std::move(lender)), index_(index), buffer_(&buffer)
    {
    }
    Lease(Lease&& other) noexcept { swap(other); }
    Lease& operator=(Lease&& other) noexcept
    {
        Lease(std::move(other)).swap(*this);
        return *this;
    }
    ~Lease()
    {
        if (lender_)
            lender_->take_back(index_);
    }

    explicit operator bool() const { return buffer_ != nullptr; }
    T& operator*() const { return *buffer_; }
    T* operator->() const { return buffer_; }

    /// The same lease, on the buffer as one of its bases or as its real type.
    template <class U>
    Lease<U> as() &&
    {
        if (!buffer_)
            return {};
        return {std::move(lender_), index_, static_cast<U&>(*std::exchange(buffer_, nullptr))};
    }

private:
    void swap(Lease& other) noexcept
    {
        std::swap(lender_, other.lender_);
        std::swap(index_, other.index_);
        std::swap(buffer_, other.buffer_);
    }

    std::shared_ptr<Lender> lender_;
    size_t index_ = 0;
    T* buffer_ = nullptr;
};

} // namespace ungrain
