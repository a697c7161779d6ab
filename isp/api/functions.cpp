// The C boundary: it checks pointers and struct sizes, and turns exceptions into codes.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <type_traits>

#include <fmt/core.h>

#include "base/error.h"
#include "isp/api/context.h"

namespace {

using ungrain::UsageError;

/// A plain array, so that reporting a lack of memory needs none.
thread_local char last_error[4096];

int report(int code, const char* message)
{
    std::snprintf(last_error, sizeof last_error, "%s", message);
    return code;
}

/// `work` returns nothing, or whether it could be done now.
template <class Work>
int guarded(Work work) noexcept
{
    try {
        if constexpr (std::is_void_v<decltype(work())>)
            work();
        else if (!work())
            return UNGRAIN_AGAIN;
        return UNGRAIN_OK;
    } catch (const UsageError& error) {
        return report(UNGRAIN_ERROR_ARGUMENT, error.what());
    } catch (const ungrain::ConfigError& error) {
        return report(UNGRAIN_ERROR_CONFIG, error.what());
    } catch (const std::bad_alloc&) {
        return report(UNGRAIN_ERROR_MEMORY, "out of memory; try a smaller frame or a shorter chain");
    } catch (const std::exception& error) {
        return report(UNGRAIN_ERROR_DEVICE, error.what());
    } catch (...) {
        return report(UNGRAIN_ERROR_DEVICE, "the OpenCL driver threw an exception; check it with clinfo");
    }
}

template <class T>
T& required(T* pointer, const char* name)
{
    if (!pointer)
        throw UsageError(fmt::format("'{}' must not be NULL", name));
    return *pointer;
}

// When a struct grows, its entry here keeps the size that it had in 0.2.0.
template <class T>
constexpr size_t kFirstSize = sizeof(T);

/// The caller's struct may be of an earlier release, and so shorter than ours, or of a later one.
template <class T>
size_t stated_size(const T* theirs, const char* name)
{
    constexpr size_t kLargest = 4096;
    const size_t size = required(theirs, name).struct_size;
    if (size < kFirstSize<T> || size > kLargest)
        throw UsageError(fmt::format("{0}->struct_size is {1}; set it to sizeof(*{0})", name, size));
    return size;
}

/// Fields that the caller does not know read as zero. Those that we do not know must be zero.
template <class T>
T read_struct(const T* theirs, const char* name)
{
    const size_t size = stated_size(theirs, name);
    const size_t known = std::min(size, sizeof(T));
    const auto* bytes = reinterpret_cast<const unsigned char*>(theirs);
    if (std::any_of(bytes + known, bytes + size, [](unsigned char byte) { return byte != 0; }))
        throw UsageError(fmt::format("'{}' has a field that libungrain {} does not know; zero it, or upgrade",
                                     name, UNGRAIN_VERSION));
    T ours{};
    std::memcpy(&ours, theirs, known);
    return ours;
}

template <class T>
void write_struct(T ours, T* theirs, const char* name)
{
    const size_t size = stated_size(theirs, name);
    const size_t known = std::min(size, sizeof(T));
    // A frame is passed in again, and its later fields must then still be checked.
    ours.struct_size = std::is_same_v<T, UngrainFrame> ? size : known;
    std::memset(theirs, 0, size);
    std::memcpy(theirs, &ours, known);
}

} // namespace

const char* ungrain_version()
{
    return UNGRAIN_VERSION;
}

const char* ungrain_error()
{
    return last_error;
}

int ungrain_open(UngrainContext** context, const UngrainSettings* settings)
{
    return guarded([&] {
        required(context, "context") = nullptr;
        *context = new UngrainContext(settings ? read_struct(settings, "settings") : UngrainSettings{});
    });
}

void ungrain_close(UngrainContext* context)
{
    delete context;
}

int ungrain_describe(const UngrainContext* context, int width, int height, UngrainOutput* output)
{
    return guarded([&] {
        write_struct(required(context, "context").describe(ungrain::api::checked_size(width, height)), output,
                     "output");
    });
}

int ungrain_prepare(UngrainContext* context, int format, int width, int height)
{
    return guarded([&] {
        return required(context, "context")
            .prepare(ungrain::api::checked_format(format), ungrain::api::checked_size(width, height));
    });
}

int ungrain_send(UngrainContext* context, const UngrainFrame* frame)
{
    return guarded([&] { return required(context, "context").send(read_struct(frame, "frame")); });
}

int ungrain_peek(const UngrainContext* context, UngrainOutput* output)
{
    return guarded([&] {
        stated_size(output, "output");
        const auto ready = required(context, "context").peek();
        if (ready)
            write_struct(*ready, output, "output");
        return ready.has_value();
    });
}

int ungrain_receive(UngrainContext* context, UngrainFrame* frame)
{
    return guarded([&] {
        UngrainFrame ours = read_struct(frame, "frame");
        if (!required(context, "context").receive(ours))
            return false;
        write_struct(ours, frame, "frame");
        return true;
    });
}

int ungrain_drain(UngrainContext* context)
{
    return guarded([&] { required(context, "context").drain(); });
}

int ungrain_reset(UngrainContext* context)
{
    return guarded([&] { required(context, "context").reset(); });
}

int ungrain_set(UngrainContext* context, const char* settings)
{
    return guarded([&] { required(context, "context").set(&required(settings, "settings")); });
}

int ungrain_get_stats(UngrainContext* context, UngrainStats* stats)
{
    return guarded([&] { write_struct(required(context, "context").stats(), stats, "stats"); });
}
