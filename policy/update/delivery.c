/* Slurm passes over some values in an update, and works out others wrongly or not at all. */
#include "delivery.h"

#include "policy/request/request.h"
#include "policy/slurm/tres.h"
#include "policy/util/arithmetic.h"

bool gp_loses_implied_gpus(const gp_job *job, uint64_t sent)
{
    const uint64_t counts =
        GP_BIT(GP_FIELD_TASKS) | GP_BIT(GP_FIELD_MIN_NODES) | GP_BIT(GP_FIELD_MAX_NODES);
    gp_job written = *job;
    written.tasks_per_gpu = 0;
    return sent & (counts | GP_GPU_FIELDS | GP_PER_GPU_FIELDS) && job->tasks_per_gpu &&
           !gp_job_asks_for_gpu(&written);
}

gp_job gp_with_gpus_written(const gp_policy *policy, const gp_site *site, const gp_job *job,
                            gp_arena *arena)
{
    gp_request request;
    gp_request_read(policy, job, arena, &request);
    request.gpus_said = true;
    return gp_request_write(&request, &site->quirks, arena);
}

static bool changes(const gp_decision *decision, gp_field field)
{
    return gp_decision_changes(decision) & GP_BIT(field);
}

/* New nodes were judged with their tasks. Slurm may add none, and 22.05 takes none away. */
static void write_tasks(const gp_update *update, gp_decision *decision)
{
    const gp_job *current = &update->current, *requested = &update->requested;
    bool lacks_some = current->tasks && current->tasks < requested->min_nodes &&
                      decision->site->quirks.nodes_need_tasks;
    uint64_t room = gp_times(decision->edited.max_nodes, current->tasks_per_node);
    bool has_spare = room && room < current->tasks && gp_decision_changes(decision);
    if ((lacks_some || has_spare) && !(update->named & GP_BIT(GP_FIELD_TASKS)))
        decision->asked.tasks = current->tasks;
}

/* The CPU total does not follow the tasks by itself, which only CPUs for each GPU had hidden. */
static void write_cpu_total(const gp_update *update, gp_decision *decision)
{
    gp_job *edited = &decision->edited;
    bool has_fewer = changes(decision, GP_FIELD_TASKS) && edited->tasks < update->current.tasks;
    bool has_more = edited->tasks > update->current.tasks &&
                    changes(decision, GP_FIELD_CPUS_PER_TRES) && gp_is_empty(edited->cpus_per_tres);
    uint64_t totals = GP_BIT(GP_FIELD_MIN_CPUS) | GP_BIT(GP_FIELD_MIN_CPUS_PER_NODE);
    if ((has_fewer || has_more) && !(update->named & totals))
        edited->min_cpus =
            (uint32_t)gp_min(gp_times(edited->tasks, gp_max(edited->cpus_per_task, 1)), INT32_MAX);
}

/*
 * Beside a change to the GPUs, Slurm drops a total that the job has already, and then makes one of
 * MinCPUsNode. That goes unsent where it says no more than the tasks do.
 */
static void keep_cpu_total(const gp_update *update, gp_decision *decision)
{
    gp_job *edited = &decision->edited;
    bool says_no_more = edited->min_cpus_per_node <= edited->cpus_per_task &&
                        update->current.min_cpus_per_node <= edited->min_cpus_per_node &&
                        edited->min_cpus == gp_times(edited->tasks, edited->cpus_per_task);
    if (says_no_more && edited->min_cpus == update->current.min_cpus &&
        changes(decision, GP_FIELD_CPUS_PER_TRES))
        edited->min_cpus_per_node = 0;
}

/* NULL for no amount, which clears the field. */
static const char *for_each_type(const gp_decision *decision, const gp_request *request,
                                 uint64_t amount)
{
    gp_span prefix = gp_span_of(decision->site->quirks.gres_prefix);
    gp_text list = gp_text_in(decision->arena);
    if (!amount)
        return NULL;
    gp_tres_add_gpu(&list, prefix, gp_span_of(""), amount);
    for (size_t i = 0; i < request->gres_count; i++)
        if (request->gres[i].type.length)
            gp_tres_add_gpu(&list, prefix, request->gres[i].type, amount);
    return list.bytes;
}

/* GPUs keep their old CPUs and memory where the new figure is 0, or does not name their type. */
static void replace_amounts(const gp_update *update, gp_decision *decision)
{
    gp_job *edited = &decision->edited;
    const gp_job *current = &update->current;
    uint64_t sent = update->named | gp_decision_changes(decision);
    gp_request request;
    gp_request_read(decision->policy, edited, decision->arena, &request);
    if (!request.gres_count)
        return;
    if (sent & GP_BIT(GP_FIELD_CPUS_PER_TRES) && !gp_is_empty(current->cpus_per_tres))
        edited->cpus_per_tres = for_each_type(decision, &request, request.cpus_per_gpu);
    if (sent & GP_BIT(GP_FIELD_MEM_PER_TRES) && !gp_is_empty(current->mem_per_tres))
        edited->mem_per_tres = for_each_type(decision, &request, request.memory_per_gpu_mib);
}

void gp_deliver_update(const gp_update *update, gp_decision *decision)
{
    /* What we took for a default is cleared, in case it was not. */
    gp_job_copy_fields(&decision->asked, &update->requested, GP_PER_GPU_FIELDS);
    write_tasks(update, decision);
    write_cpu_total(update, decision);
    keep_cpu_total(update, decision);
    if (gp_loses_implied_gpus(&decision->edited, gp_decision_changes(decision)))
        decision->edited = gp_with_gpus_written(decision->policy, decision->site, &decision->edited,
                                                decision->arena);
    if (decision->site->quirks.updates_keep_types)
        replace_amounts(update, decision);
}
