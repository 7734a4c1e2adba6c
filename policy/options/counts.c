/*
 * The nodes, tasks and CPUs that a client works out from each other. Products wrap at 32 bits and
 * some fields are cut to 16, because the clients' own do.
 */
#include "client.h"

#include "policy/slurm/notation.h"

static void keep_first_hosts(gp_client_state *state, uint32_t *hosts, uint32_t kept)
{
    if (*hosts <= kept || *hosts > GP_MOST_HOSTS_COMPARED)
        return;
    state->job->nodelist = gp_hostlist_distinct(state->job->nodelist, kept, state->arena).first;
    *hosts = kept;
}

/* Counts the hosts of --nodelist, where the client does, and takes them as the least nodes. */
static bool count_hosts(gp_client_state *state, uint32_t *hosts)
{
    gp_job *job = state->job;
    bool eager = state->quirks->client.eager_counts;
    size_t count;
    if (!job->nodelist || (state->nodes_set && !eager))
        return true;
    if (gp_hostlist_count(gp_span_of(job->nodelist), &count) != GP_HOSTS_OK)
        return false;
    if (count > 1 && count <= GP_MOST_HOSTS_COMPARED)
        count = gp_hostlist_distinct(job->nodelist, 0, state->arena).count;
    *hosts = (uint32_t)count;
    if (state->options->client == GP_SRUN && job->max_nodes)
        keep_first_hosts(state, hosts, job->max_nodes);
    if (*hosts > job->min_nodes)
        job->min_nodes = *hosts;
    state->nodes_set = true;
    return true;
}

static uint32_t at_least_one(uint32_t count)
{
    return count ? count : 1;
}

static void set_tasks(gp_job *job, uint32_t tasks)
{
    job->tasks = tasks;
    job->flags |= GP_JOB_TASKS_SET;
}

/* An arbitrary distribution puts a task on a host each time that it is named; on 22.05, once. */
static void count_arbitrary_tasks(gp_client_state *state)
{
    gp_job *job = state->job;
    size_t named;
    if (!(job->flags & GP_JOB_ARBITRARY) || job->tasks || !job->nodelist ||
        gp_hostlist_count(gp_span_of(job->nodelist), &named) != GP_HOSTS_OK)
        return;
    bool counts_once = state->quirks->client.eager_counts && state->options->client != GP_SRUN;
    if (counts_once && named <= GP_MOST_HOSTS_COMPARED)
        named = gp_hostlist_distinct(job->nodelist, 0, state->arena).count;
    set_tasks(job, (uint32_t)named);
}

/* Whether the tasks, dealt out a plane at a time, would not reach the last node. */
static bool leaves_node_empty(const gp_job *job)
{
    return job->tasks && job->min_nodes &&
           (uint64_t)(job->min_nodes - 1) * job->plane_size >= job->tasks;
}

/* A task on each node, or on each thread of the sockets, cores and threads that were named. */
static uint32_t imply_tasks(gp_client_state *state)
{
    gp_job *job = state->job;
    uint32_t nodes = at_least_one(job->min_nodes);
    int named = !!job->sockets_per_node + !!job->cores_per_socket + !!job->threads_per_core;
    if (named < (state->options->client == GP_SRUN ? 3 : 1))
        return nodes;
    set_tasks(job, nodes * at_least_one(job->sockets_per_node) *
                       at_least_one(job->cores_per_socket) * at_least_one(job->threads_per_core));
    return job->tasks;
}

static void fit_nodes_to_tasks(gp_client_state *state, uint32_t hosts)
{
    gp_job *job = state->job;
    const gp_client_quirks *client = &state->quirks->client;
    bool srun = state->options->client == GP_SRUN;
    if (job->tasks < job->max_nodes)
        job->max_nodes = job->tasks;
    if (job->tasks < job->min_nodes) {
        job->min_nodes = job->max_nodes = job->tasks;
        if (srun || client->eager_counts)
            keep_first_hosts(state, &hosts, job->tasks);
    }
    if (srun && client->srun_drops_tasks_per_node && job->min_nodes &&
        job->tasks_per_node != job->tasks / job->min_nodes)
        job->tasks_per_node = 0;
}

/* Returns the tasks that the client reckons with, whether or not it sends them. */
static uint32_t derive_tasks(gp_client_state *state, uint32_t hosts)
{
    gp_job *job = state->job;
    gp_client program = state->options->client;
    bool eager = state->quirks->client.eager_counts;
    bool fixed = !job->max_nodes || job->min_nodes == job->max_nodes;
    uint32_t on_all_nodes = (state->nodes_set ? job->min_nodes : 1) * job->tasks_per_node;
    /* On 22.05, --ntasks-per-node sets the tasks; in sbatch, only beside no range of nodes. */
    bool sets_tasks = eager && (program == GP_SALLOC || (program == GP_SBATCH && fixed));
    if (sets_tasks && !job->tasks && on_all_nodes)
        set_tasks(job, on_all_nodes);

    uint32_t reckoned = 1;
    bool has_shape = fixed && (state->nodes_set || state->layout_set);
    if (job->tasks && state->nodes_set)
        fit_nodes_to_tasks(state, hosts);
    else if (!job->tasks && has_shape && (eager || !job->tasks_per_node))
        reckoned = imply_tasks(state);

    if (!job->tasks && on_all_nodes && program == GP_SRUN)
        set_tasks(job, on_all_nodes);
    if (job->tasks)
        return job->tasks;
    return job->tasks_per_node && fixed ? on_all_nodes : reckoned;
}

static void cut_to_16_bits(gp_job *job)
{
    uint32_t *fields[] = {&job->tasks_per_node,   &job->tasks_per_socket, &job->tasks_per_core,
                          &job->tasks_per_gpu,    &job->cpus_per_task,    &job->min_cpus_per_node,
                          &job->sockets_per_node, &job->cores_per_socket, &job->threads_per_core,
                          &job->plane_size};
    for (size_t i = 0; i < GP_COUNT_OF(fields); i++)
        *fields[i] &= UINT16_MAX;
}

const char *gp_client_derive_counts(gp_client_state *state)
{
    gp_job *job = state->job;
    uint32_t hosts = 0;
    count_arbitrary_tasks(state);
    if (!count_hosts(state, &hosts))
        return gp_client_invalid(state, GP_OPT_NODELIST);
    if (job->max_nodes && job->min_nodes > job->max_nodes)
        return "--nodelist names more nodes than --nodes allows";
    if (leaves_node_empty(job))
        return "there are too few tasks to fill the planes of --distribution";
    if (job->min_cpus_per_node < job->cpus_per_task)
        job->min_cpus_per_node = job->cpus_per_task;

    uint32_t tasks = derive_tasks(state, hosts);
    if (job->flags & GP_JOB_OVERCOMMIT)
        job->min_cpus = at_least_one(job->min_nodes);
    else if (job->cpus_per_task || !state->nodes_set || job->min_nodes)
        job->min_cpus = tasks * at_least_one(job->cpus_per_task);

    if (!state->nodes_set && state->quirks->client.tasks_give_nodes && job->tasks &&
        job->tasks_per_node)
        job->min_nodes = (job->tasks - 1) / job->tasks_per_node + 1;
    cut_to_16_bits(job);
    return NULL;
}
