/* Jobs that ask for no GPU: the `without_gpu` setting. */
#include "eval.h"

#include "policy/request/diagnostic.h"

enum { WANTED = 1U << GP_SET_WITHOUT_GPU };

static bool bars(const gp_settings *settings, const gp_job *job)
{
    uint64_t choice = gp_setting_number(settings, GP_SET_WITHOUT_GPU);
    return choice == GP_CPU_REJECT ||
           (choice == GP_CPU_NO_WHOLE_NODE && job->flags & (GP_JOB_EXCLUSIVE | GP_JOB_ALL_MEMORY));
}

/* The rule that keeps the job off a node type, or NULL. */
static const gp_rule *rule_against(gp_hearing *hearing, gp_venue *venue, const gp_node_type *node)
{
    for (const gp_slot *slot = node->slots; slot < node->slots + node->slot_count; slot++) {
        const gp_settings *settings =
            gp_slot_settings(&venue->subject, slot, WANTED, &venue->settings, hearing->arena);
        if (bars(settings, &hearing->request.job))
            return settings->source[GP_SET_WITHOUT_GPU];
    }
    return NULL;
}

static void refuse(gp_hearing *hearing, gp_venue *venue, const gp_rule *rule, const char *hosts)
{
    gp_remark fault = {
        .code = GP_GPU_REQUIRED, .subject = venue->subject.partition, .other = hosts, .rule = rule};
    if (rule->values[GP_SET_WITHOUT_GPU].number == GP_CPU_NO_WHOLE_NODE) {
        fault.code = GP_WHOLE_NODE;
        fault.variant = GP_NEEDS_A_GPU;
        fault.option = gp_whole_node_option(hearing->request.job.flags);
    }
    venue->faults = gp_remark_new(hearing->arena, fault);
}

/* A partition may also hold nodes without GPUs, of which only Slurm knows. */
static bool has_room_left(const gp_hearing *hearing, const gp_venue *venue)
{
    const gp_site *site = hearing->site;
    uint32_t all =
        site->partition_nodes ? site->partition_nodes(site->context, venue->subject.partition) : 0;
    uint64_t barred = 0;
    for (size_t i = 0; i < venue->barred.count; i++)
        if (venue->barred.items[i]->partitions.count)
            barred += gp_facts_of(hearing->policy, venue->barred.items[i])->hosts;
    return !all || barred < all;
}

static void hear_node_types(gp_hearing *hearing, gp_venue *venue, bool partition_is_barred)
{
    const gp_policy *policy = hearing->policy;
    const gp_rule *rule = partition_is_barred ? venue->settings.source[GP_SET_WITHOUT_GPU] : NULL;
    bool some_are_open = false;
    for (const gp_node_type *node = policy->node_types;
         node < policy->node_types + policy->node_type_count; node++) {
        if (!gp_node_in_partition(node, venue->subject.partition))
            continue;
        const gp_rule *against = rule_against(hearing, venue, node);
        some_are_open |= !against;
        if (against && gp_is_required(policy, &hearing->wishes, node)) {
            refuse(hearing, venue, against, node->hosts);
            return;
        }
        if (against && node->hosts) {
            rule = against;
            GP_APPEND(hearing->arena, &venue->barred, node);
        }
    }
    if (rule && !some_are_open && (partition_is_barred || !has_room_left(hearing, venue)))
        refuse(hearing, venue, rule, NULL);
}

static void add_gpu(gp_hearing *hearing, gp_venue *venue)
{
    gp_request *request = GP_NEW(hearing->arena, gp_request, 1);
    if (!request)
        return;
    *request = hearing->request;
    request->ask_count = 1;
    request->asks[0] = (gp_ask){.type = gp_span_of(""), .per[GP_PER_NODE] = 1};
    venue->request = request;
}

/* The other settings are read only if they matter, since reading may cost a look-up. */
void gp_hear_gpuless(gp_hearing *hearing, gp_venue *venue)
{
    const gp_request *request = &hearing->request;
    if (request->gpu_part)
        return;
    gp_venue_read_settings(venue, WANTED);
    bool is_barred = bars(&venue->settings, &request->job);
    if (gp_setting_number(&venue->settings, GP_SET_WITHOUT_GPU) == GP_CPU_ADD &&
        !request->gpus_said)
        add_gpu(hearing, venue);
    else if (hearing->policy->index->rules.hardware_settings & WANTED)
        hear_node_types(hearing, venue, is_barred);
    else if (is_barred)
        refuse(hearing, venue, venue->settings.source[GP_SET_WITHOUT_GPU], NULL);
    if (venue->request != request || venue->faults || venue->barred.count)
        gp_venue_read_settings(venue, GP_ALL_SETTINGS);
}

/* An exclusion holds in every partition of the job, so `other` must bar what it shares. */
static bool bars_nothing_of(const gp_venue *venue, const gp_venue *other)
{
    for (size_t i = 0; i < venue->barred.count; i++)
        if (gp_node_in_partition(venue->barred.items[i], other->subject.partition) &&
            !gp_nodes_hold(&other->barred, venue->barred.items[i]))
            return false;
    return true;
}

static bool agrees(const gp_hearing *hearing, const gp_venue *venue, const gp_venue *lead)
{
    if (venue->request->ask_count || gp_mode_edits(venue->mode) != gp_mode_edits(lead->mode) ||
        (venue->faults && (!lead->faults || venue->mode == GP_MODE_ENFORCE)))
        return false;
    for (const gp_venue *other = hearing->venues; other; other = other->next)
        if (other->kept && !(bars_nothing_of(venue, other) && bars_nothing_of(other, venue)))
            return false;
    return true;
}

gp_job gp_plan_gpuless(gp_hearing *hearing, gp_venue *lead)
{
    gp_job job = hearing->request.job;
    gp_nodes barred = {0};
    lead->kept = true;
    for (gp_venue *venue = hearing->venues; venue; venue = venue->next) {
        venue->kept = venue->kept || agrees(hearing, venue, lead);
        for (size_t i = 0; venue->kept && !venue->faults && i < venue->barred.count; i++) {
            const gp_node_type *node = venue->barred.items[i];
            if (!gp_nodes_hold(&barred, node) &&
                gp_welcome_of(hearing->policy, &hearing->wishes, node) != GP_BARRED_BY_HOSTS)
                GP_APPEND(hearing->arena, &barred, node);
        }
    }
    gp_bar_hosts(hearing, &barred, &job);
    return job;
}
