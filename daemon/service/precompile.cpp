#include "daemon/service/precompile.h"

#include <csignal>

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/system_error.h"
#include "base/unique_fd.h"

namespace ungrain {
namespace {

constexpr int kNiceness = 10;

/// Returns 0 if it cannot start.
pid_t spawn(const std::string& yaml)
{
    const UniqueFd input(memfd_create("config", MFD_CLOEXEC));
    if (!input || !write_all(input.get(), yaml))
        return 0;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const std::shared_ptr<posix_spawn_file_actions_t> owner(&actions, posix_spawn_file_actions_destroy);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    // If it fails, building the chain here fails in the same way, and tells the client.
    for (const int fd : {STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_WRONLY, 0);

    const char* arguments[] = {"ungraind", "--compile", "-c", "/proc/self/fd/0", nullptr};
    pid_t pid = 0;
    const int error =
        posix_spawn(&pid, "/proc/self/exe", &actions, nullptr, const_cast<char**>(arguments), environ);
    return error == 0 ? pid : 0;
}

} // namespace

bool compile_in_child(const Config& config, const std::stop_token& stop)
{
    const pid_t pid = spawn(to_yaml(Config{.device = config.device, .chain = {config.chain.stages}}));
    if (pid == 0)
        return false;
    setpriority(PRIO_PROCESS, pid, kNiceness);

    siginfo_t end{};
    {
        // Until the child is reaped, its pid cannot be reused.
        const std::stop_callback cancel(stop, [pid] { kill(pid, SIGKILL); });
        while (waitid(P_PID, pid, &end, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
        }
    }
    waitpid(pid, nullptr, 0);
    if (end.si_code == CLD_KILLED || end.si_code == CLD_DUMPED)
        throw Error(fmt::format("the kernel compiler was ended by signal {}; check that memory is free",
                                end.si_status));
    return end.si_status == 0;
}

} // namespace ungrain
