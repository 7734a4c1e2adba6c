/* Starts a command, and turns the way that it ended into a sentence. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common.h"

enum { NOT_STARTED = 127, MAX_OUTPUT_BYTES = 1 << 30, MAX_COMPLAINT_BYTES = 1024 };

/* Also moves the leading NAME=VALUE words of `*argv` into it. */
static char **plain_environment(const char *const **argv)
{
    static const char *const unwanted[] = {"SACCT_",      "SCONTROL_",          "SINFO_",
                                           "SQUEUE_",     "SLURM_TIME_FORMAT=", "SLURM_JSON=",
                                           "SLURM_YAML=", "SLURM_BITSTR_LEN="};
    gp_names kept = {0};
    for (; strchr(**argv, '='); ++*argv)
        CLI_APPEND(&kept, **argv);
    for (char **variable = environ; *variable; variable++)
        if (!CLI_STARTS_WITH_ANY(gp_span_of(*variable), unwanted))
            CLI_APPEND(&kept, *variable);
    CLI_APPEND(&kept, NULL);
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

cli_process cli_process_start(const char *const *argv, unsigned seconds)
{
    char **environment = plain_environment(&argv);
    int ends[2], errors = memfd_create("stderr", MFD_CLOEXEC);
    pid_t pid = errors < 0 || pipe2(ends, O_CLOEXEC) ? -1 : fork();
    if (pid < 0)
        cli_fail("cannot run %s: %s", argv[0], strerror(errno));
    if (pid == 0)
        become(argv, environment, ends[1], errors, seconds);
    close(ends[1]);
    return (cli_process){{.name = argv[0], .file = cli_need(fdopen(ends[0], "r"))}, pid, errors};
}

/* Slurm's commands give the cause last. */
static const char *last_complaint(int errors)
{
    char bytes[MAX_COMPLAINT_BYTES];
    off_t size = lseek(errors, 0, SEEK_END);
    off_t from = size > MAX_COMPLAINT_BYTES ? size - MAX_COMPLAINT_BYTES : 0;
    ssize_t count = pread(errors, bytes, sizeof(bytes), from);
    gp_span rest = gp_span_trim((gp_span){bytes, count > 0 ? (size_t)count : 0});
    const char *end_of_line = memrchr(rest.start, '\n', rest.length);
    gp_span_take(&rest, end_of_line ? (size_t)(end_of_line + 1 - rest.start) : 0);
    return rest.length ? cli_printable(rest) : "it gave no reason";
}

const char *cli_process_finish(cli_process *process)
{
    int status = 0;
    waitpid(process->pid, &status, 0);
    const char *name = process->output.name, *complaint = last_complaint(process->errors);
    cli_input_close(&process->output);
    close(process->errors);

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return cli_format("%s did not answer in time", name);
    if (WIFSIGNALED(status))
        return cli_format("%s ended: %s", name, strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == NOT_STARTED)
        return cli_format("cannot run %s: %s", name, complaint);
    return WEXITSTATUS(status) ? cli_format("%s failed: %s", name, complaint) : NULL;
}

const char *cli_run(const char *const *argv, unsigned seconds, gp_span *output)
{
    cli_process process = cli_process_start(argv, seconds);
    *output = cli_input_bytes(&process.output, MAX_OUTPUT_BYTES);
    return cli_process_finish(&process);
}

void cli_must(const char *why)
{
    if (why)
        cli_fail("%s", why);
}
