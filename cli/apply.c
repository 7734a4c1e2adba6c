/* gpu-policy apply: checks a policy, shows what it changes, asks, and puts it in force. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cluster/live.h"

enum { LOOKS = 300, MICROSECONDS_BETWEEN = 100000, NEW_FILE_MODE = 0644 };

typedef struct {
    gp_arena *arena;
    slurm_cluster cluster;
    policy_in_force state;
    const char *target;             /* the installed policy, with links followed */
    const char *previous;           /* where the one before it is kept */
    const char *path;               /* of the new one */
    gp_span installed, good, bytes; /* of the target, of the policy in force, and of the new one */
} installation;

/* Empty where the file cannot be read. */
static gp_span contents_of(const char *path, gp_arena *arena)
{
    gp_span bytes;
    return path && !gp_file_read(path, arena, &bytes) ? bytes : gp_span_of(NULL);
}

static const char *folder_of(const char *path, gp_arena *arena)
{
    return dirname(cli_copy(arena, gp_span_of(path)));
}

/*
 * NAME.cases for NAME.json, say; or else, for a draft, the installed policy's in the same folder.
 */
static const char *file_beside(const char *path, const char *ending, gp_arena *arena)
{
    const char *dot = strrchr(path, '.');
    int stem = (int)(gp_same_text(dot, ".json") ? (size_t)(dot - path) : strlen(path));
    const char *own = gp_format(arena, "%.*s%s", stem, path, ending);
    const char *shared = gp_format(arena, "%s/gpu_policy%s", folder_of(path, arena), ending);
    if (access(own, F_OK) == 0)
        return own;
    return access(shared, F_OK) == 0 ? shared : NULL;
}

static cli_status check(const char *path, gp_arena *arena)
{
    cli_status status = CLI_RUN(&cli_check, arena, "--cluster", "--", path);
    const char *cases = file_beside(path, ".cases", arena);
    const char *facts = file_beside(path, ".facts", arena);
    if (status != CLI_GOOD || !cases)
        return status;
    if (facts)
        return CLI_RUN(&cli_test, arena, "--policy", path, "--facts", facts, "--", cases);
    return CLI_RUN(&cli_test, arena, "--policy", path, "--", cases);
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
static bool save(const installation *job, const char *path, gp_span bytes)
{
    struct stat like = {.st_mode = NEW_FILE_MODE, .st_uid = geteuid(), .st_gid = getegid()};
    stat(job->target, &like);
    char *draft = cli_copy(job->arena, gp_span_of(gp_format(job->arena, "%s.XXXXXX", path)));
    int fd = mkostemp(draft, O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    /* Only root can give a file away; others can at best keep its group. */
    bool owned =
        file && (fchown(fd, geteuid() ? geteuid() : like.st_uid, like.st_gid) == 0 || geteuid());
    bool written = owned && fchmod(fd, like.st_mode & ALLPERMS) == 0 &&
                   fwrite(bytes.start, 1, bytes.length, file) == bytes.length && fflush(file) == 0;
    bool saved = written && fsync(fd) == 0 && rename(draft, path) == 0;
    if (!saved) {
        cli_error("cannot write %s: %s", path, strerror(errno));
        unlink(draft);
    }
    if (file)
        fclose(file);
    return saved;
}

static cli_status replace(const installation *job)
{
    if (!gp_span_equals(contents_of(job->target, job->arena), job->installed) ||
        !gp_span_equals(contents_of(job->path, job->arena), job->bytes)) {
        cli_error("a file was saved again while it was being checked; nothing is installed");
        return CLI_FAULTS;
    }
    if (job->installed.length && !gp_span_equals(job->installed, job->good)) {
        const char *aside = gp_format(job->arena, "%s.rejected", job->target);
        if (!save(job, aside, job->installed))
            return CLI_WRONG_CALL;
        cli_note("the installed file was not in force, and is kept as %s", aside);
    }
    if (job->good.length && !gp_span_equals(job->good, job->bytes) &&
        !save(job, job->previous, job->good))
        return CLI_WRONG_CALL;
    return save(job, job->target, job->bytes) ? CLI_GOOD : CLI_WRONG_CALL;
}

/* Two admins take turns; the second then finds that the file has changed. */
static cli_status install(const installation *job)
{
    int folder = open(folder_of(job->target, job->arena), O_RDONLY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    cli_status status = replace(job);
    close(folder);
    return status;
}

static cli_status wait_for_load(installation *job)
{
    if (!job->state.plugin_is_loaded) {
        cli_warning("it is installed, but not in force: JobSubmitPlugins lacks gpu_policy");
        return CLI_GOOD;
    }
    for (int look = 0; look < LOOKS; look++, usleep(MICROSECONDS_BETWEEN)) {
        job->state = in_force_read(&job->cluster, job->arena);
        if (job->state.has_policy && job->state.checksum == gp_checksum(job->bytes) &&
            !job->state.file_error) {
            in_force_print(&job->state, job->arena);
            CLI_RUN(&cli_refresh, job->arena, NULL); /* it is in force, whatever a job needs */
            return CLI_GOOD;
        }
    }
    cli_error("it is installed, but the controller has not loaded it");
    in_force_print(&job->state, job->arena);
    return CLI_FAULTS;
}

/* Finds the file that the controller watches, and what it holds. */
static const char *survey(installation *job)
{
    const char *why = cluster_ask(job->arena, &job->cluster);
    if (why)
        return why;
    job->state = in_force_read(&job->cluster, job->arena);
    if (job->state.unknown)
        return job->state.unknown;
    const char *watched = job->state.path ? job->state.path : gp_policy_path(job->arena);
    char resolved[PATH_MAX];
    job->target =
        cli_copy(job->arena, gp_span_of(realpath(watched, resolved) ? resolved : watched));
    job->previous = gp_format(job->arena, "%s.previous", job->target);
    job->installed = contents_of(job->target, job->arena);
    if (access(job->target, R_OK) != 0 && errno != ENOENT)
        return gp_format(job->arena, "cannot read %s: %s", job->target, strerror(errno));
    if (!job->state.plugin_is_loaded && job->installed.length)
        job->state.copy = job->target;
    job->good = contents_of(job->state.copy, job->arena);
    if (access(folder_of(job->target, job->arena), W_OK) != 0)
        return gp_format(job->arena, "cannot write beside %s: %s", job->target, strerror(errno));
    return NULL;
}

static cli_status run(const cli_call *call)
{
    bool undo = cli_flag_value(call, "--undo");
    if (undo == (cli_operand(call) != NULL) || gp_same_text(cli_operand(call), "-"))
        return cli_wrong_call(call, "apply takes either the name of a file, or --undo");
    installation job = {.arena = call->arena};
    const char *why = survey(&job);
    job.path = undo ? job.previous : cli_operand(call);
    if (!why && undo && access(job.previous, F_OK) != 0)
        why = "there is nothing to undo: apply has replaced no policy here";
    const char *unreadable = why ? NULL : gp_file_read(job.path, job.arena, &job.bytes);
    if (unreadable)
        why = gp_format(job.arena, "%s: %s", job.path, unreadable);
    if (why)
        return cli_error("%s", why);

    /* The way back must be open even when the cluster or the cases have moved on. */
    cli_status status =
        undo ? CLI_RUN(&cli_check, job.arena, job.path) : check(job.path, job.arena);
    if (status != CLI_GOOD) {
        cli_error("nothing is installed");
        return status;
    }
    if (gp_span_equals(job.bytes, job.installed))
        return wait_for_load(&job);
    putchar('\n');
    if (job.state.copy)
        CLI_RUN(&cli_diff, job.arena, "--", job.state.copy, job.path);
    if (!cli_flag_value(call, "--yes") && !is_confirmed(&job)) {
        cli_error("nothing is installed");
        return CLI_FAULTS;
    }
    status = install(&job);
    return status == CLI_GOOD ? wait_for_load(&job) : status;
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
