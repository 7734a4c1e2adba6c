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

static const char *for_each_type(const gp_request *request, const char *per_gpu,
                                 const gp_decision *decision)
{
    gp_span prefix = gp_span_of(decision->site->quirks.gres_prefix);
    gp_text list = gp_text_in(decision->arena);
    gp_tres_add_gpu(&list, prefix, gp_span_of(""), gp_tres_per_gpu(per_gpu));
    for (size_t i = 0; i < request->gres_count; i++)
        gp_tres_add_gpu(&list, prefix, request->gres[i].type, gp_tres_per_gpu(per_gpu));
    return list.bytes;
}

/* GPUs with a type keep their old CPUs and memory, unless the new figure names that type. */
static void name_types(const gp_update *update, gp_decision *decision)
{
    gp_job *edited = &decision->edited;
    gp_request request;
    gp_request_read(decision->policy, edited, decision->arena, &request);
    if (!request.gres_count || !request.gres[0].type.length)
        return;
    for (gp_field field = GP_FIELD_CPUS_PER_TRES; field <= GP_FIELD_MEM_PER_TRES; field++) {
        bool is_sent = update->named & GP_BIT(field) || changes(decision, field);
        if (is_sent && gp_tres_per_gpu(update->current.texts[field]) &&
            !gp_is_empty(edited->texts[field]))
            edited->texts[field] = for_each_type(&request, edited->texts[field], decision);
    }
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
        name_types(update, decision);
}
