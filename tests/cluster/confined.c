/*
 * Linked around the controller plugin's hooks, this runs each on a thread that the kernel lets do
 * nothing but compute, take memory and take locks. Any other system call, whether ours, libc's or
 * Slurm's, is stopped and logged: so is every way to a file, a name service or a sleep. What the
 * hook logs is held back until it has returned.
 */
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wrapped_hooks.h"

void __real_slurm_info(const char *form, ...) GP_PRINTF(1);
void __wrap_slurm_info(const char *form, ...) GP_PRINTF(1);

typedef struct {
    hook_call call;
    volatile sig_atomic_t stopped_call; /* its number, or -1 */
    char line[8192];
} confinement;

static __attribute__((tls_model("initial-exec"))) _Thread_local confinement *confined;

void __wrap_slurm_info(const char *form, ...)
{
    char line[sizeof(confined->line)];
    va_list values;
    va_start(values, form);
    (void)vsnprintf(confined ? confined->line : line, sizeof(line), form, values);
    va_end(values);
    if (!confined)
        __real_slurm_info("%s", line);
}

static void note_call(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    if (confined->stopped_call < 0)
        confined->stopped_call = info->si_syscall;
}

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define UNLESS(value, skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skip)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define ALLOW_IF(value) UNLESS(value, 1), ALLOW

static bool confine_this_thread(void)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        ALLOW_IF(SYS_brk),
        ALLOW_IF(SYS_mmap),
        ALLOW_IF(SYS_mremap),
        ALLOW_IF(SYS_munmap),
        ALLOW_IF(SYS_mprotect),
        ALLOW_IF(SYS_madvise),
        ALLOW_IF(SYS_clock_gettime),
        ALLOW_IF(SYS_rt_sigprocmask),
        ALLOW_IF(SYS_rt_sigreturn),
        ALLOW_IF(SYS_exit),
        /* A lock is waited for with no time limit, and an answer from a thread of ours with one. */
        UNLESS(SYS_futex, 3),
        LOAD(args[3]),
        ALLOW_IF(0),
        LOAD(nr),
        UNLESS(SYS_futex, 3),
        LOAD(args[1]),
        ALLOW_IF(FUTEX_WAKE_PRIVATE),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    struct sock_fprog filter = {GP_COUNT_OF(rules), rules};
    struct sigaction action = {.sa_sigaction = note_call, .sa_flags = SA_SIGINFO};
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGSYS);
    return sigaction(SIGSYS, &action, NULL) == 0 &&
           pthread_sigmask(SIG_UNBLOCK, &stop, NULL) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static void *run_confined(void *argument)
{
    confined = argument;
    if (!confine_this_thread()) {
        slurm_error("confined: this kernel has no seccomp filter");
        abort();
    }
    /* So that a test can see that this check can fail. */
    const char *comment = confined->call.description->comment;
    if (gp_same_text(comment, "look at a file"))
        (void)access("/", F_OK);
    if (gp_same_text(comment, "sleep"))
        usleep(1);
    call_real_hook(&confined->call);
    return NULL;
}

int around_hook(hook_call *call)
{
    confinement box = {.call = *call, .stopped_call = -1};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_confined, &box) != 0)
        abort();
    pthread_join(thread, NULL);
    if (box.line[0])
        __real_slurm_info("%s", box.line);
    if (box.stopped_call < 0)
        __real_slurm_info("confined: a clean call");
    else
        __real_slurm_info("confined: a hook made system call number %d", (int)box.stopped_call);
    *call = box.call;
    return call->status;
}
