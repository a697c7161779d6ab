#include "base/out_of_memory.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <initializer_list>
#include <new>

#include <dlfcn.h>
#include <unistd.h>

namespace ungrain {
namespace {

class OutOfMemory : public std::bad_alloc {
public:
    const char* what() const noexcept override
    {
        return "out of memory. Free some, raise the limit on it (ulimit -v, LimitAS=), or use a smaller "
               "frame "
               "or a shorter chain";
    }
};

const char* message_prefix = nullptr;
std::terminate_handler usual_terminate = nullptr;

[[noreturn]] void exit_for_lack_of_memory()
{
    for (const char* text : {message_prefix, OutOfMemory().what(), "\n"})
        if (::write(STDERR_FILENO, text, std::strlen(text)) < 0)
            break;
    std::_Exit(1);
}

[[noreturn]] void on_terminate()
{
    try {
        if (const auto error = std::current_exception())
            std::rethrow_exception(error);
    } catch (const std::bad_alloc&) {
        exit_for_lack_of_memory();
    } catch (...) { // NOLINT(bugprone-empty-catch): the usual handler names it
    }
    usual_terminate();
    std::abort();
}

} // namespace

void report_lack_of_memory(const char* prefix)
{
    message_prefix = prefix;
    std::set_new_handler([] { throw OutOfMemory(); });
    usual_terminate = std::set_terminate(on_terminate);
}

} // namespace ungrain

/// Drivers and LLVM call this where malloc() has failed. A signal handler would not see that, since LLVM puts
/// its own in front.
extern "C" void abort() noexcept
{
    if (errno == ENOMEM && ungrain::message_prefix)
        ungrain::exit_for_lack_of_memory();
    reinterpret_cast<void (*)()>(::dlsym(RTLD_NEXT, "abort"))();
    __builtin_unreachable();
}

/// PoCL asserts that it could load a cached kernel, and the C library's assert() does not call ours above.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-*,cert-*)
extern "C" void __assert_fail(const char* claim, const char* file, unsigned line,
                              const char* function) noexcept
{
    if (errno == ENOMEM && ungrain::message_prefix)
        ungrain::exit_for_lack_of_memory();
    using Usual = void (*)(const char*, const char*, unsigned, const char*);
    reinterpret_cast<Usual>(::dlsym(RTLD_NEXT, "__assert_fail"))(claim, file, line, function);
    __builtin_unreachable();
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-*,cert-*)
