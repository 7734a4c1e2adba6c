/* Jobs that ask for no GPU: the `without_gpu` setting. */
#include "eval.h"

#include "policy/request/diagnostic.h"

enum { WANTED = 1U << GP_SET_WITHOUT_GPU };

static bool excludes(const gp_settings *settings, const gp_job *job)
{
    uint64_t choice = gp_setting_number(settings, GP_SET_WITHOUT_GPU);
    return choice == GP_CPU_REJECT ||
           (choice == GP_CPU_NO_WHOLE_NODE && job->flags & (GP_JOB_EXCLUSIVE | GP_JOB_ALL_MEMORY));
}

/* The rule that keeps the job off a node type, or NULL. */
static const gp_rule *rule_against(gp_eval *eval, gp_venue *venue, const gp_node_type *node)
{
    for (const gp_node_gpus *node_gpus = node->models; node_gpus < node->models + node->model_count;
         node_gpus++) {
        const gp_settings *settings =
            gp_model_settings(&venue->subject, node_gpus, WANTED, &venue->settings, eval->arena);
        if (excludes(settings, &eval->request.job))
            return settings->source[GP_SET_WITHOUT_GPU];
    }
    return NULL;
}

static void refuse(gp_eval *eval, gp_venue *venue, const gp_rule *rule, const char *hosts)
{
    gp_diagnostic fault = {
        .code = GP_GPU_REQUIRED, .subject = venue->subject.partition, .other = hosts, .rule = rule};
    if (rule->values[GP_SET_WITHOUT_GPU].number == GP_CPU_NO_WHOLE_NODE) {
        fault.code = GP_WHOLE_NODE;
        fault.variant = GP_NEEDS_A_GPU;
        fault.option = gp_whole_node_option(eval->request.job.flags);
    }
    venue->faults = gp_diagnostic_new(eval->arena, fault);
}

/* A partition may also hold nodes without GPUs, of which only Slurm knows. */
static bool has_room_left(const gp_eval *eval, const gp_venue *venue)
{
    const gp_site *site = eval->site;
    uint32_t all =
        site->partition_nodes ? site->partition_nodes(site->context, venue->subject.partition) : 0;
    uint64_t excluded = 0;
    for (size_t i = 0; i < venue->excluded.count; i++)
        if (venue->excluded.items[i]->partitions.count)
            excluded += gp_facts_of(eval->policy, venue->excluded.items[i])->hosts;
    return !all || excluded < all;
}

static void hear_node_types(gp_eval *eval, gp_venue *venue, bool partition_is_excluded)
{
    const gp_policy *policy = eval->policy;
    const gp_rule *rule = partition_is_excluded ? venue->settings.source[GP_SET_WITHOUT_GPU] : NULL;
    bool some_are_open = false;
    for (const gp_node_type *node = policy->node_types;
         node < policy->node_types + policy->node_type_count; node++) {
        if (!gp_node_in_partition(node, venue->subject.partition))
            continue;
        const gp_rule *against = rule_against(eval, venue, node);
        some_are_open |= !against;
        if (against && gp_is_required(policy, &eval->filter, node)) {
            refuse(eval, venue, against, node->hosts);
            return;
        }
        if (against && node->hosts) {
            rule = against;
            GP_APPEND(eval->arena, &venue->excluded, node);
        }
    }
    if (rule && !some_are_open && (partition_is_excluded || !has_room_left(eval, venue)))
        refuse(eval, venue, rule, NULL);
}

static void add_gpu(gp_eval *eval, gp_venue *venue)
{
    gp_request *request = GP_NEW(eval->arena, gp_request, 1);
    if (!request)
        return;
    *request = eval->request;
    request->gres_count = 1;
    request->gres[0] = (gp_gres_request){.type = gp_span_of(""), .per[GP_PER_NODE] = 1};
    venue->request = request;
}

/* The other settings are read only if they matter, since reading may cost a look-up. */
void gp_hear_gpuless(gp_eval *eval, gp_venue *venue)
{
    const gp_request *request = &eval->request;
    if (request->gpu_part)
        return;
    gp_venue_read_settings(venue, WANTED);
    bool is_excluded = excludes(&venue->settings, &request->job);
    if (gp_setting_number(&venue->settings, GP_SET_WITHOUT_GPU) == GP_CPU_ADD &&
        !request->gpus_said)
        add_gpu(eval, venue);
    else if (eval->policy->index->rules.hardware_settings & WANTED)
        hear_node_types(eval, venue, is_excluded);
    else if (is_excluded)
        refuse(eval, venue, venue->settings.source[GP_SET_WITHOUT_GPU], NULL);
    if (venue->request != request || venue->faults || venue->excluded.count)
        gp_venue_read_settings(venue, GP_ALL_SETTINGS);
}

/* An exclusion holds in every partition of the job, so `other` must exclude what it shares. */
static bool excludes_nothing_of(const gp_venue *venue, const gp_venue *other)
{
    for (size_t i = 0; i < venue->excluded.count; i++)
        if (gp_node_in_partition(venue->excluded.items[i], other->subject.partition) &&
            !gp_nodes_hold(&other->excluded, venue->excluded.items[i]))
            return false;
    return true;
}

static bool agrees(const gp_eval *eval, const gp_venue *venue, const gp_venue *lead)
{
    if (venue->request->gres_count || gp_mode_edits(venue->mode) != gp_mode_edits(lead->mode) ||
        (venue->faults && (!lead->faults || venue->mode == GP_MODE_ENFORCE)))
        return false;
    for (const gp_venue *other = eval->venues; other; other = other->next)
        if (other->kept &&
            !(excludes_nothing_of(venue, other) && excludes_nothing_of(other, venue)))
            return false;
    return true;
}

gp_job gp_plan_gpuless(gp_eval *eval, gp_venue *lead)
{
    gp_job job = eval->request.job;
    gp_nodes excluded = {0};
    lead->kept = true;
    for (gp_venue *venue = eval->venues; venue; venue = venue->next) {
        venue->kept = venue->kept || agrees(eval, venue, lead);
        for (size_t i = 0; venue->kept && !venue->faults && i < venue->excluded.count; i++) {
            const gp_node_type *node = venue->excluded.items[i];
            if (!gp_nodes_hold(&excluded, node) &&
                gp_access_to(eval->policy, &eval->filter, node) != GP_EXCLUDED_BY_HOSTS)
                GP_APPEND(eval->arena, &excluded, node);
        }
    }
    gp_exclude_hosts(eval, &excluded, &job);
    return job;
}
