// Starts a process in the namespaces that libcamera gives an isolated IPA module, by the same system call.

#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    int handle = -1;
    struct clone_args request = {
        .flags = CLONE_NEWUSER | CLONE_NEWNET | CLONE_PIDFD,
        .pidfd = (uintptr_t)&handle,
        .exit_signal = SIGCHLD,
    };
    const long child = syscall(SYS_clone3, &request, sizeof request);
    if (child == 0) {
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    if (child < 0) {
        perror("clone3");
        return 1;
    }
    int status = 1;
    waitpid((pid_t)child, &status, 0);
    return status != 0;
}
