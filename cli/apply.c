/* gpu-policy apply: checks a policy, shows what it changes, asks, and puts it in force. */
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

#include "cli/cluster/live.h"

enum { NEW_FILE_MODE = 0644 };

typedef struct {
    gp_span config;
    policy_in_force state;
    const char *target;             /* the installed policy, with links followed */
    const char *previous;           /* where the one before it is kept */
    const char *path;               /* of the new one */
    gp_span installed, good, bytes; /* of the target, of the policy in force, and of the new one */
} installation;

/* Empty where the file cannot be read. */
static gp_span contents_of(const char *path)
{
    gp_span bytes;
    return path && !gp_file_read(path, &cli_arena, &bytes) ? bytes : gp_span_of(NULL);
}

/* NAME.cases for NAME.json, say; or else, for a draft, the installed policy's beside it. */
static const char *file_beside(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    int stem = (int)(gp_same_text(dot, ".json") ? (size_t)(dot - path) : strlen(path));
    const char *own = cli_format("%.*s%s", stem, path, ending);
    const char *shared = cli_path_beside(path, cli_format("gpu_policy%s", ending));
    if (access(own, F_OK) == 0)
        return own;
    return access(shared, F_OK) == 0 ? shared : NULL;
}

static cli_status check(const char *path)
{
    cli_status status = CLI_RUN(&cli_check, "--cluster", "--", path);
    const char *cases = file_beside(path, ".cases");
    const char *facts = file_beside(path, ".facts");
    if (status != CLI_GOOD || !cases)
        return status;
    if (facts)
        return CLI_RUN(&cli_test, "--policy", path, "--facts", facts, "--", cases);
    return CLI_RUN(&cli_test, "--policy", path, "--", cases);
}

static bool is_confirmed(const installation *job)
{
    char answer[16] = "";
    fflush(stdout);
    fprintf(stderr, "Install it as %s? [y/N] ", GP_ESCAPED(job->target));
    if (!fgets(answer, sizeof(answer), stdin))
        fputs("\nThere is nobody to answer; --yes does not ask.\n", stderr);
    gp_span word = gp_span_trim(gp_span_of(answer));
    return gp_span_is_any_case(word, "y") || gp_span_is_any_case(word, "yes");
}

/* By rename, so that no reader sees half of it; and with the target's owner and mode. */
static void save(const installation *job, const char *path, gp_span bytes)
{
    struct stat like = {.st_mode = NEW_FILE_MODE, .st_uid = geteuid(), .st_gid = getegid()};
    stat(job->target, &like);
    char *draft = cli_copy(gp_span_of(cli_format("%s.XXXXXX", path)));
    int fd = mkostemp(draft, O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    /* Only root can give a file away; others can at best keep its group. */
    bool owned =
        file && (fchown(fd, geteuid() ? geteuid() : like.st_uid, like.st_gid) == 0 || geteuid());
    bool written = owned && fchmod(fd, like.st_mode & ALLPERMS) == 0 &&
                   fwrite(bytes.start, 1, bytes.length, file) == bytes.length && fflush(file) == 0;
    if (!written || fsync(fd) != 0 || rename(draft, path) != 0) {
        int error = errno;
        unlink(draft);
        cli_fail("cannot write %s: %s", path, strerror(error));
    }
    fclose(file);
}

/* Two admins take turns; the second then finds that the file has changed. */
static void install(const installation *job)
{
    int folder = open(cli_path_beside(job->target, "."), O_RDONLY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    if (!gp_span_equals(contents_of(job->target), job->installed) ||
        !gp_span_equals(contents_of(job->path), job->bytes))
        cli_fault("a file was saved again while it was being checked; nothing is installed");
    if (job->installed.length && !gp_span_equals(job->installed, job->good)) {
        const char *aside = cli_format("%s.rejected", job->target);
        save(job, aside, job->installed);
        cli_note("the installed file was not in force, and is kept as %s", aside);
    }
    if (job->good.length && !gp_span_equals(job->good, job->bytes))
        save(job, job->previous, job->good);
    save(job, job->target, job->bytes);
    close(folder);
}

static cli_status wait_for_load(installation *job)
{
    if (!job->state.plugin_is_loaded) {
        cli_warning("it is installed, but not in force: JobSubmitPlugins lacks gpu_policy");
        return CLI_GOOD;
    }
    for (int look = 0; look < IN_FORCE_LOOKS; look++, usleep(IN_FORCE_PAUSE)) {
        job->state = in_force_read(job->config);
        if (job->state.has_policy && job->state.checksum == gp_checksum(job->bytes) &&
            !job->state.file_error) {
            in_force_print(&job->state);
            CLI_RUN(&cli_refresh, NULL); /* it is in force, whatever a job needs */
            return CLI_GOOD;
        }
    }
    cli_error("it is installed, but the controller has not loaded it");
    in_force_print(&job->state);
    return CLI_FAULTS;
}

/* Finds the file that the controller watches, and what it holds. */
static installation survey(void)
{
    installation job = {.config = cluster_ask().config};
    job.state = in_force_read(job.config);
    cli_must(job.state.unknown);
    const char *watched = job.state.path ? job.state.path : gp_policy_path(&cli_arena);
    const char *resolved = realpath(watched, CLI_NEW(char, PATH_MAX));
    job.target = resolved ? resolved : watched;
    job.previous = cli_format("%s.previous", job.target);
    job.installed = contents_of(job.target);
    if (access(job.target, R_OK) != 0 && errno != ENOENT)
        cli_fail("cannot read %s: %s", job.target, strerror(errno));
    if (!job.state.plugin_is_loaded && job.installed.length)
        job.state.copy = job.target;
    job.good = contents_of(job.state.copy);
    if (access(cli_path_beside(job.target, "."), W_OK) != 0)
        cli_fail("cannot write beside %s: %s", job.target, strerror(errno));
    return job;
}

static cli_status run(void)
{
    bool undo = cli_flag("--undo");
    if (undo == (cli_operand() != NULL) || gp_same_text(cli_operand(), "-"))
        cli_wrong_call("apply takes either the name of a file, or --undo");
    installation job = survey();
    job.path = undo ? job.previous : cli_operand();
    if (undo && access(job.previous, F_OK) != 0)
        cli_fail("there is nothing to undo: apply has replaced no policy here");
    const char *unreadable = gp_file_read(job.path, &cli_arena, &job.bytes);
    if (unreadable)
        cli_fail("%s: %s", job.path, unreadable);

    /* The way back must be open even when the cluster or the cases have moved on. */
    cli_status status = undo ? CLI_RUN(&cli_check, job.path) : check(job.path);
    if (status != CLI_GOOD)
        cli_die(status, "gpu-policy", "nothing is installed");
    if (gp_span_equals(job.bytes, job.installed))
        return wait_for_load(&job);
    putchar('\n');
    if (job.state.copy)
        CLI_RUN(&cli_diff, "--", job.state.copy, job.path);
    if (!cli_flag("--yes") && !is_confirmed(&job))
        cli_fault("nothing is installed");
    install(&job);
    return wait_for_load(&job);
}

const cli_command cli_apply = {
    .name = "apply",
    .operands = "[FILE]",
    .summary = "check a policy, show what it changes, and put it in force",
    .details =
        "Checks FILE against the cluster, runs the .cases beside it, shows what it changes for\n"
        "users, and asks. It then installs it, waits until the controller has loaded it, and\n"
        "steers the waiting jobs again. Run it on the controller, as root or SlurmUser.",
    .example = "sudo gpu-policy apply new.json",
    .flags = {{"--yes", NULL, "do not ask"},
              {"--undo", NULL, "bring back the policy that the last apply replaced"}},
    .max_operands = 1,
    .run = run,
};
