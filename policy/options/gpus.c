/* The clients' own check of a GPU request, which also fills in the counts that follow from it. */
#include "client.h"

#include "policy/slurm/notation.h"
#include "policy/util/arithmetic.h"

/* More types than a decision takes: such a request is passed on as it is, to be refused there. */
enum { MOST_TYPES = 16 };

typedef struct {
    gp_span type;
    uint32_t per[GP_SCOPE_COUNT];
    uint64_t total;
} gpu_ask;

typedef struct {
    gpu_ask items[MOST_TYPES];
    size_t count;
    bool broken, beyond_us, other_gres, gpu_part;
} gpu_asks;

static gpu_ask *ask_for(gpu_asks *asks, gp_span type)
{
    GP_EACH_OF (ask, asks->items, asks->count)
        if (gp_span_equals(ask->type, type))
            return ask;
    if (asks->count == MOST_TYPES)
        return NULL;
    asks->items[asks->count] = (gpu_ask){.type = type};
    return &asks->items[asks->count++];
}

/* How many nodes, sockets or tasks the client takes a count in this scope to be for. */
static uint32_t repeats(const gp_client_state *state, gp_scope scope)
{
    const gp_job *job = state->job;
    if (scope == GP_PER_NODE)
        return job->min_nodes;
    if (scope == GP_PER_TASK)
        return job->tasks;
    if (scope == GP_PER_JOB)
        return 1;
    if (job->min_nodes && job->sockets_per_node)
        return job->min_nodes * job->sockets_per_node;
    if (job->tasks && job->tasks_per_socket)
        return (job->tasks - 1) / job->tasks_per_socket + 1;
    return state->quirks->client.counts_gpu_cpus ? job->sockets_per_node : 1;
}

static void read_scope(const gp_client_state *state, gp_scope scope, gpu_asks *asks)
{
    gp_span rest = gp_span_of(state->job->tres[scope]);
    for (gp_tres item; gp_tres_next(&rest, &item);) {
        asks->broken |= item.kind == GP_TRES_BROKEN_GPU;
        asks->gpu_part |= item.kind == GP_TRES_GPU_PART;
        if (item.kind != GP_TRES_GPU || !item.count) {
            asks->other_gres |= item.kind != GP_TRES_GPU && item.prefix.length &&
                                item.whole.length > item.prefix.length;
            continue;
        }
        gpu_ask *ask = item.count <= INT32_MAX ? ask_for(asks, item.type) : NULL;
        asks->beyond_us |= !ask;
        if (!ask)
            return;
        ask->per[scope] = (uint32_t)item.count;
        uint64_t total = item.count * gp_max(repeats(state, scope), 1);
        ask->total = gp_max(ask->total, total);
    }
}

/* On a fixed number of nodes, anything for each task or GPU implies the tasks. */
static void imply_tasks(gp_job *job)
{
    if (job->tasks || job->min_nodes != job->max_nodes ||
        (!job->tres[GP_PER_TASK] && !job->tasks_per_gpu))
        return;
    if (job->tasks_per_gpu || job->tasks_per_node)
        job->tasks = job->min_nodes * (job->tasks_per_gpu + job->tasks_per_node);
    else if (!job->cpus_per_task)
        job->tasks = job->min_nodes;
}

/* GPUs give the tasks; where there are none, tasks give the GPUs. */
static const char *apply_tasks_per_gpu(gp_job *job, gpu_asks *asks)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < asks->count; i++)
        gpus += asks->items[i].total;
    if (gpus) {
        job->tasks = (uint32_t)(gpus * job->tasks_per_gpu);
        return NULL;
    }
    if (!job->tasks)
        return "--ntasks-per-gpu needs a number of GPUs, tasks or nodes";
    gpus = job->tasks / job->tasks_per_gpu;
    if (gpus && job->tasks % job->tasks_per_gpu)
        return "--ntasks must be a multiple of --ntasks-per-gpu";
    if (gpus)
        asks->items[asks->count++] = (gpu_ask){.per[GP_PER_JOB] = (uint32_t)gpus, .total = gpus};
    return NULL;
}

/* Where both are given, `whole` over `part` is what `*count` is or becomes. */
static bool divide(uint32_t whole, uint32_t part, uint32_t *count)
{
    if (!whole || !part)
        return true;
    if (whole % part || (*count && *count != whole / part))
        return false;
    *count = whole / part;
    return true;
}

static const char *check_nodes(gp_job *job, const uint32_t *per)
{
    uint32_t nodes = 0;
    if (!divide(per[GP_PER_JOB], per[GP_PER_NODE], &nodes))
        return "--gpus must be a multiple of the GPUs for each node";
    if (nodes && (nodes < job->min_nodes || (job->max_nodes && nodes > job->max_nodes)))
        return "--gpus over the GPUs for each node does not match --nodes";
    if (nodes)
        job->min_nodes = job->max_nodes = nodes;
    if (per[GP_PER_SOCKET] && !job->sockets_per_node)
        return "--gpus-per-socket needs --sockets-per-node";
    if (per[GP_PER_JOB] && per[GP_PER_SOCKET] > per[GP_PER_JOB])
        return "--gpus-per-socket cannot be more than --gpus";
    if (!divide(per[GP_PER_NODE], per[GP_PER_SOCKET], &job->sockets_per_node))
        return "the GPUs for each node over --gpus-per-socket do not match --sockets-per-node";
    return NULL;
}

static const char *check_tasks(gp_job *job, const uint32_t *per)
{
    if (!divide(per[GP_PER_JOB], per[GP_PER_TASK], &job->tasks))
        return "--gpus over --gpus-per-task does not match the number of tasks";
    if (per[GP_PER_TASK] && !job->tasks)
        return "--gpus-per-task needs --ntasks or --gpus";
    if (!divide(per[GP_PER_NODE], per[GP_PER_TASK], &job->tasks_per_node))
        return "the GPUs for each node over --gpus-per-task do not match --ntasks-per-node";
    if (!divide(per[GP_PER_SOCKET], per[GP_PER_TASK], &job->tasks_per_socket))
        return "--gpus-per-socket over --gpus-per-task does not match --ntasks-per-socket";
    return NULL;
}

static const char *check_ask(gp_client_state *state, const gpu_ask *ask)
{
    gp_job *job = state->job;
    const char *refusal = check_nodes(job, ask->per);
    if (refusal || (refusal = check_tasks(job, ask->per)))
        return refusal;
    if (!ask->type.length && state->cpus_per_gpu && ask->per[GP_PER_TASK])
        job->cpus_per_task = (state->cpus_per_gpu * ask->per[GP_PER_TASK]) & UINT16_MAX;

    uint64_t gpus =
        ask->per[GP_PER_JOB] ? ask->per[GP_PER_JOB] : (uint64_t)job->tasks * ask->per[GP_PER_TASK];
    if (gpus && gpus < job->min_nodes)
        return "there are fewer GPUs than nodes";
    if (gpus && gpus < job->max_nodes)
        job->max_nodes = (uint32_t)gpus;
    return NULL;
}

static void raise_min_cpus(gp_job *job, uint64_t cpus)
{
    if ((uint32_t)cpus > job->min_cpus)
        job->min_cpus = (uint32_t)cpus;
}

static const char *check_asks(gp_client_state *state, const gpu_asks *asks)
{
    gp_job *job = state->job;
    const gp_client_quirks *client = &state->quirks->client;
    uint64_t gpus = 0;
    GP_EACH_OF (ask, asks->items, asks->count) {
        if (!ask->type.length && asks->count > 1)
            return "GPUs with a type and GPUs without one cannot be used together";
        const char *refusal = check_ask(state, ask);
        if (refusal)
            return refusal;
        gpus += ask->total;
    }
    if (gpus && asks->gpu_part)
        return "whole GPUs and shard or mps cannot be used together";
    if (!gpus && state->mem_per_gpu_mib)
        return "--mem-per-gpu needs a GPU";
    if (!gpus && job->cpus_per_tres && client->refuses_idle_options)
        return "--cpus-per-gpu needs a GPU";
    if (client->counts_gpu_cpus)
        raise_min_cpus(job, gpus * state->cpus_per_gpu);
    if (client->counts_task_cpus && (gpus || asks->other_gres))
        raise_min_cpus(job, (uint64_t)job->tasks * job->cpus_per_task);
    return NULL;
}

const char *gp_client_check_gpus(gp_client_state *state)
{
    gp_job *job = state->job;
    gpu_asks asks = {0};
    imply_tasks(job);
    for (gp_scope scope = 0; scope < GP_SCOPE_COUNT; scope++)
        read_scope(state, scope, &asks);
    if (asks.broken)
        return "a GPU request is written gpu[:TYPE][:COUNT]";
    if (asks.beyond_us)
        return NULL;
    const char *refusal = job->tasks_per_gpu ? apply_tasks_per_gpu(job, &asks) : NULL;
    return refusal ? refusal : check_asks(state, &asks);
}
