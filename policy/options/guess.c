/* Which of a job's counts did the user type, and which did the client derive? A short search. */
#include "client.h"

#include <string.h>

/* What one option may have been, likeliest first; NULL is "not typed". */
enum { NODES, TASKS, TASKS_PER_NODE, TASKS_PER_SOCKET, DOUBT_COUNT, MOST_GUESSES = 4 };

typedef struct {
    gp_option option;
    const char *literal;
    const char *guesses[MOST_GUESSES];
    size_t count;
} doubt;

static void guess(doubt *about, const char *value)
{
    about->guesses[about->count++] = value;
}

static doubt doubt_about(gp_option option, const char *literal, bool may_be_derived,
                         bool typed_first)
{
    doubt about = {.option = option, .literal = literal};
    guess(&about, literal && may_be_derived && !typed_first ? NULL : literal);
    if (literal && may_be_derived)
        guess(&about, typed_first ? NULL : literal);
    return about;
}

static const char *node_range(gp_arena *arena, uint32_t least, uint32_t most)
{
    return least == most ? gp_client_number(arena, least)
                         : gp_format(arena, "%u-%u", least ? least : 1, most);
}

/* min_cpus is worked out before the GPUs narrow the nodes and tasks, so it shows what was typed. */
static void list_doubts(const gp_job *job, gp_arena *arena, bool typed_first, doubt *doubts)
{
    bool per_task = job->tres[GP_PER_TASK] && strstr(job->tres[GP_PER_TASK], "gpu");
    bool gpus_fix_nodes = job->tres[GP_PER_JOB] && job->tres[GP_PER_NODE];
    doubts[NODES] = doubt_about(GP_OPT_NODES, node_range(arena, job->min_nodes, job->max_nodes),
                                gpus_fix_nodes || !job->max_nodes, typed_first);
    if (job->max_nodes && (job->tres[GP_PER_JOB] || per_task || job->tasks_per_gpu))
        guess(&doubts[NODES], node_range(arena, job->min_nodes, job->max_nodes + 1));
    if (gpus_fix_nodes && job->min_cpus && job->min_cpus < job->max_nodes)
        guess(&doubts[NODES], node_range(arena, job->min_cpus, job->max_nodes));

    bool layout = job->sockets_per_node || job->cores_per_socket || job->threads_per_core;
    bool typed = job->flags & GP_JOB_TASKS_SET;
    doubts[TASKS] = doubt_about(GP_OPT_NTASKS, gp_client_number(arena, job->tasks),
                                !typed || job->tasks_per_node || layout, typed_first && typed);
    uint32_t reckoned = job->min_cpus / (job->cpus_per_task ? job->cpus_per_task : 1);
    if (job->flags & GP_JOB_OVERCOMMIT && job->max_nodes)
        reckoned = job->max_nodes;
    if (typed && job->tasks_per_gpu && reckoned != job->tasks)
        guess(&doubts[TASKS], gp_client_number(arena, reckoned));

    doubts[TASKS_PER_NODE] =
        doubt_about(GP_OPT_NTASKS_PER_NODE, gp_client_number(arena, job->tasks_per_node),
                    per_task && job->tres[GP_PER_NODE], typed_first);
    doubts[TASKS_PER_SOCKET] =
        doubt_about(GP_OPT_NTASKS_PER_SOCKET, gp_client_number(arena, job->tasks_per_socket),
                    per_task && job->tres[GP_PER_SOCKET], typed_first);
}

/* Counts only: an API job spells its GPUs in a way that no client would. */
static bool gives_same_counts(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena,
                              const gp_options *options)
{
    gp_job made;
    return !gp_options_to_job(options, quirks, arena, &made) && made.min_nodes == job->min_nodes &&
           made.max_nodes == job->max_nodes && made.tasks == job->tasks &&
           !((made.flags ^ job->flags) & GP_JOB_TASKS_SET) &&
           made.tasks_per_node == job->tasks_per_node &&
           made.tasks_per_socket == job->tasks_per_socket && made.min_cpus == job->min_cpus &&
           (!job->nodelist || gp_same_text(made.nodelist, job->nodelist));
}

void gp_client_guess_counts(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena,
                            bool typed_first, gp_options *options)
{
    doubt doubts[DOUBT_COUNT];
    list_doubts(job, arena, typed_first, doubts);
    size_t combinations = 1;
    for (size_t i = 0; i < DOUBT_COUNT; i++)
        combinations *= doubts[i].count;
    for (size_t combination = 0; combinations > 1 && combination < combinations; combination++) {
        for (size_t i = 0, left = combination; i < DOUBT_COUNT; left /= doubts[i++].count)
            options->values[doubts[i].option] = doubts[i].guesses[left % doubts[i].count];
        if (gives_same_counts(job, quirks, arena, options))
            return;
    }
    for (size_t i = 0; i < DOUBT_COUNT; i++)
        options->values[doubts[i].option] = doubts[i].literal;
}
