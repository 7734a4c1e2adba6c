/*
 * The settings of Slurm's under which a share does not hold. They are the admin's choice, so each
 * gets one warning, at the first place where it bites.
 */
#include "drift.h"

typedef struct {
    const drift_check *check;
    gp_map warned;
    const gp_live_partition *partition; /* in hand */
    const gp_node_gpus *node_gpus;
} gpu_place;

static void warn(gpu_place *place, const char *key, const char *effect)
{
    if (cli_is_new(&place->warned, key))
        drift_warning(place->check, place->node_gpus->node, NULL, "in the partition %s, %s",
                      GP_ESCAPED(place->partition->name), effect);
}

static void check_place(gpu_place *place)
{
    const gp_policy *policy = place->check->policy;
    const gp_live_partition *partition = place->partition;
    const gp_node_type *node = place->node_gpus->node;
    gp_site site = {.quirks = cli_quirks()};
    gp_job job = {.partition = partition->name};
    gp_settings settings = cli_settings(policy, &site, &job, place->node_gpus);
    if (gp_setting_number(&settings, GP_SET_MODE) == GP_MODE_OFF)
        return;
    gp_size share = cli_share(policy, &site, &job, place->node_gpus, 1);

    /* This one is a partition's own, and so is told of each. */
    if (partition->is_exclusive && node->gpus > 1)
        warn(place, cli_format("exclusive %s", partition->name),
             "OverSubscribe=EXCLUSIVE gives every job whole nodes; shares do not bind there");
    if (partition->one_task_per_core && node->threads_per_core > 1)
        warn(place, "threads",
             "CR_ONE_TASK_PER_CORE gives each task all the threads of a core; so a job of many "
             "tasks can pass its share");
    if (!partition->tracks_memory && share.memory_mib != GP_NO_LIMIT)
        warn(place, "memory",
             "SelectTypeParameters does not set memory aside for jobs; for shares of memory to "
             "hold, use CR_Core_Memory");
}

void drift_in_settings(const drift_check *check)
{
    gp_span select = scontrol_setting(check->cluster->config, "SelectType");
    if (!gp_span_is(select, "select/cons_tres"))
        drift_warning(check, NULL, NULL,
                      "shares and pairs need SelectType=select/cons_tres, not %s",
                      GP_ESCAPED(cli_copy(select)));

    gpu_place place = {.check = check};
    GP_EACH (gpus, check->policy->index->all_gpus)
        GP_EACH (name, gpus->node->partitions) {
            place.node_gpus = gpus;
            place.partition = gp_cluster_partition(check->cluster->facts, name);
            if (place.partition)
                check_place(&place);
        }
}
