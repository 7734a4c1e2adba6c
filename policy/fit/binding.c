/* Under --gres-flags=enforce-binding, Slurm hands out whole sockets unless it has a task count. */
#include "binding.h"

#include "allocation.h"

void gp_pin_nodes(gp_job *job, uint64_t nodes)
{
    job->min_nodes = job->max_nodes = (uint32_t)nodes;
    job->flags &= ~(uint32_t)GP_JOB_SPREAD;
}

/* Slurm takes --ntasks-per-node as CPUs to hold on each node, so an odd task is rounded up. */
void gp_pin_tasks(gp_job *job, uint64_t nodes)
{
    job->tasks_per_node =
        (uint32_t)gp_min(gp_over_up(gp_max(job->tasks, 1), nodes), UINT16_MAX - 2);
    if (job->tasks)
        gp_pin_nodes(job, nodes);
}

/* Beside a task count Slurm drops --mincpus and a bare CPU total, so a lone task must carry them.
 */
static void give_task_all_cpus(gp_request *request, uint64_t nodes)
{
    gp_job *job = &request->job;
    uint64_t each_node = gp_max(job->min_cpus_per_node, gp_over_up(job->min_cpus, nodes));
    if (each_node > gp_max(job->cpus_per_task, 1) && !request->cpus_per_gpu)
        job->cpus_per_task = (uint32_t)gp_min(each_node, INT16_MAX);
}

void gp_count_bound_tasks(gp_request *request, const gp_slurm_quirks *quirks, uint64_t nodes)
{
    gp_job *job = &request->job;
    bool is_on_one_socket = job->sockets_per_node == 1 && request->gres[0].per[GP_PER_SOCKET];
    if (!job->tasks_per_node &&
        (quirks->binding_needs_tasks || (nodes > 1 && (job->tasks || !is_on_one_socket))))
        gp_pin_tasks(job, nodes);
    /* Older releases would export a count for each node as SLURM_NTASKS, but not one for a socket.
     */
    if (!job->tasks_per_node && nodes > 1)
        job->tasks_per_socket = (uint32_t)gp_max(job->tasks_per_socket, 1);
    if ((job->tasks_per_node == 1 || (job->tasks_per_socket == 1 && is_on_one_socket)) &&
        job->tasks <= nodes)
        give_task_all_cpus(request, nodes);
}

/*
 * Slurm works out a task's CPUs from --cpus-per-gpu only for untyped GPUs; with typed ones, 22.05
 * gives all of a node's GPUs, and 26.05 never starts a bound job. Beside a task for each socket,
 * that option gives the first node too many CPUs, so there the task's figure replaces it.
 */
void gp_count_task_cpus(gp_request *request)
{
    gp_job *job = &request->job;
    const gp_gres_request *gres = &request->gres[0];
    bool by_socket = job->flags & GP_JOB_ENFORCE_BINDING && job->tasks_per_socket == 1 &&
                     !job->tasks && !job->tasks_per_node;
    uint64_t gpus = by_socket           ? gres->per[GP_PER_SOCKET]
                    : gres->type.length ? gres->per[GP_PER_TASK]
                                        : 0;
    uint64_t cpus = gp_times(request->cpus_per_gpu, gpus);
    if (!cpus || cpus >= INT16_MAX || job->cpus_per_task || request->gres_count > 1)
        return;
    job->cpus_per_task = (uint32_t)cpus;
    if (by_socket)
        request->cpus_per_gpu = 0;
}

bool gp_fits_a_socket(const gp_request *request, const gp_slurm_quirks *quirks,
                      const gp_candidate *where)
{
    const gp_node_type *node = where->node;
    gp_allocation allocation = gp_allocation_on(request, quirks, node, where->asked.nodes, GP_EVEN);
    uint64_t socket = gp_over(node->cpus, node->sockets);
    return !socket || (allocation.busiest.cpus <= socket &&
                       allocation.total.cpus <= gp_times(socket, where->asked.nodes));
}
