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
        : buffer_(&buffer, {std::move(lender), index})
    {
    }

    explicit operator bool() const { return buffer_ != nullptr; }
    T& operator*() const { return *buffer_; }
    T* operator->() const { return buffer_.get(); }

    /// The same lease, on the buffer as one of its bases or as its real type.
    template <class U>
    Lease<U> as() &&
    {
        if (!buffer_)
            return {};
        GiveBack& to = buffer_.get_deleter();
        return {std::move(to.lender), to.index, static_cast<U&>(*buffer_.release())};
    }

private:
    struct GiveBack {
        std::shared_ptr<Lender> lender;
        size_t index;

        void operator()(T*) const { lender->take_back(index); }
    };

    std::unique_ptr<T, GiveBack> buffer_;
};

} // namespace ungrain
