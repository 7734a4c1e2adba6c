/* Starts a command, and turns the way that it ended into a sentence. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

enum { NOT_STARTED = 127, MAX_OUTPUT_BYTES = 1 << 30, MAX_COMPLAINT_BYTES = 1024 };

/* Also moves the leading NAME=VALUE words of `*argv` into it. */
static char **plain_environment(const char *const **argv, gp_arena *arena)
{
    static const char *const unwanted[] = {"SACCT_",      "SCONTROL_",          "SINFO_",
                                           "SQUEUE_",     "SLURM_TIME_FORMAT=", "SLURM_JSON=",
                                           "SLURM_YAML=", "SLURM_BITSTR_LEN="};
    gp_names kept = {0};
    for (; strchr(**argv, '='); ++*argv)
        cli_names_add(&kept, **argv, arena);
    for (char **variable = environ; *variable; variable++) {
        bool wanted = true;
        for (size_t i = 0; i < GP_COUNT_OF(unwanted); i++)
            wanted &= strncmp(*variable, unwanted[i], strlen(unwanted[i])) != 0;
        if (wanted)
            cli_names_add(&kept, *variable, arena);
    }
    cli_names_add(&kept, NULL, arena);
    return (char **)kept.items;
}

/* An alarm outlives exec, so the child keeps its own time. */
static _Noreturn void become(const char *const *argv, char **environment, int output, int errors,
                             unsigned seconds)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (dup2(errors, STDERR_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 && nothing >= 0 &&
        dup2(nothing, STDIN_FILENO) >= 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(seconds);
        execvpe(argv[0], (char *const *)argv, environment);
    }
    fputs(errno == ENOENT ? "it is not in PATH" : strerror(errno), stderr);
    _exit(NOT_STARTED);
}

const char *cli_process_start(cli_process *process, const char *const *argv, unsigned seconds,
                              gp_arena *arena)
{
    char **environment = plain_environment(&argv, arena);
    int ends[2] = {-1, -1};
    int errors = memfd_create("stderr", MFD_CLOEXEC);
    pid_t pid = errors < 0 || pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (pid == 0)
        become(argv, environment, ends[1], errors, seconds);
    int error = errno;
    close(ends[1]);
    *process = (cli_process){{.name = argv[0], .file = fdopen(ends[0], "r")}, pid, errors};
    if (pid > 0 && cli_need(process->output.file))
        return NULL;
    close(errors);
    cli_input_discard(&process->output);
    return gp_format(arena, "cannot run %s: %s", argv[0], strerror(error));
}

/* Slurm's commands give the cause last. */
static const char *last_complaint(int errors, gp_arena *arena)
{
    char bytes[MAX_COMPLAINT_BYTES];
    off_t size = lseek(errors, 0, SEEK_END);
    off_t from = size > MAX_COMPLAINT_BYTES ? size - MAX_COMPLAINT_BYTES : 0;
    ssize_t count = pread(errors, bytes, sizeof(bytes), from);
    gp_span rest = gp_span_trim((gp_span){bytes, count > 0 ? (size_t)count : 0});
    gp_span last = gp_span_of("it gave no reason");
    for (gp_span line; gp_span_next(&rest, '\n', &line);)
        last = line;
    return cli_printable(arena, last);
}

const char *cli_process_finish(cli_process *process, gp_arena *arena)
{
    bool abandoned = !feof(process->output.file);
    if (abandoned)
        kill(process->pid, SIGKILL);
    int status = 0;
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    const char *name = process->output.name;
    const char *complaint = last_complaint(process->errors, arena);
    close(process->errors);

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return gp_format(arena, "%s did not answer in time", name);
    if (WIFSIGNALED(status))
        return abandoned ? NULL
                         : gp_format(arena, "%s ended: %s", name, strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == NOT_STARTED)
        return gp_format(arena, "cannot run %s: %s", name, complaint);
    return WEXITSTATUS(status) ? gp_format(arena, "%s failed: %s", name, complaint) : NULL;
}

const char *cli_run(const char *const *argv, unsigned seconds, gp_arena *arena, gp_span *output)
{
    cli_process process;
    *output = gp_span_of(NULL);
    const char *why = cli_process_start(&process, argv, seconds, arena);
    if (why)
        return why;
    bool whole = cli_input_bytes(&process.output, MAX_OUTPUT_BYTES, arena, output);
    why = cli_process_finish(&process, arena);
    if (!why && !whole)
        why = cli_copy(arena, gp_span_of(process.output.error));
    cli_input_discard(&process.output);
    return why;
}
