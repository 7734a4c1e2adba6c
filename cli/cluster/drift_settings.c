/*
 * The settings of Slurm's under which a share does not hold. They are the admin's choice, so each
 * gets one warning, at the first place where it bites.
 */
#include "drift_check.h"

/* One GPU of one node type in one partition. */
typedef struct {
    const drift_check *check;
    const gp_live_partition *partition;
    const gp_node_gpus *node_gpus;
    gp_map *warned;
} gpu_place;

static void warn(const gpu_place *place, const char *key, const char *effect)
{
    if (cli_is_new(place->warned, place->check->arena, key))
        drift_warning(place->check, place->node_gpus->node, NULL, "in the partition %s, %s",
                      GP_ESCAPED(place->partition->name), effect);
}

static void check_place(const gpu_place *place)
{
    const drift_check *check = place->check;
    const gp_live_partition *partition = place->partition;
    const gp_node_type *node = place->node_gpus->node;
    gp_site site = {.quirks = cli_quirks()};
    gp_job job = {.partition = partition->name};
    gp_settings settings;
    gp_settings_for(check->policy, &site, &job, job.partition, place->node_gpus, check->arena,
                    &settings);
    if (gp_setting_number(&settings, GP_SET_MODE) == GP_MODE_OFF)
        return;
    gp_size share = gp_share_of(check->policy, &site, &job, &(gp_holding){place->node_gpus, 1}, 1,
                                check->arena);

    /* This one is a partition's own, and so is told of each. */
    if (partition->is_exclusive && node->gpus > 1)
        warn(place, gp_format(check->arena, "exclusive %s", partition->name),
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
                      GP_ESCAPED(cli_copy(check->arena, select)));

    gp_map warned = {0};
    GP_EACH (gpus, check->policy->index->all_gpus)
        GP_EACH (name, gpus->node->partitions) {
            gpu_place place = {check, gp_cluster_partition(check->cluster->facts, name), gpus,
                               &warned};
            if (place.partition)
                check_place(&place);
        }
}
