/*
 * The settings of Slurm's under which a share does not hold. They are the admin's choice, so each
 * gets one warning, at the first place where it bites.
 */
#include "drift.h"

static void check_place(const drift_check *check, const gp_live_partition *partition,
                        const gp_node_gpus *gpus, gp_map *warned)
{
    const gp_node_type *node = gpus->node;
    gp_site site = {.quirks = cli_quirks()};
    gp_job job = {.partition = partition->name};
    gp_settings settings = cli_settings(check->policy, &site, &job, gpus);
    if (gp_setting_number(&settings, GP_SET_MODE) == GP_MODE_OFF)
        return;
    gp_size share = cli_share(check->policy, &site, &job, gpus, 1);
    const char *name = GP_ESCAPED(partition->name);

    /* This one is a partition's own, and so is told of each. */
    if (partition->is_exclusive && node->gpus > 1 && cli_is_new(warned, partition->name))
        drift_warning(check, node, NULL,
                      "in the partition %s, OverSubscribe=EXCLUSIVE gives every job whole nodes; "
                      "shares do not bind there",
                      name);
    if (partition->one_task_per_core && node->threads_per_core > 1 &&
        cli_is_new(warned, "of threads"))
        drift_warning(check, node, NULL,
                      "in the partition %s, CR_ONE_TASK_PER_CORE gives each task all the threads "
                      "of a core; so a job of many tasks can pass its share",
                      name);
    if (!partition->tracks_memory && share.memory_mib != GP_NO_LIMIT &&
        cli_is_new(warned, "of memory"))
        drift_warning(check, node, NULL,
                      "in the partition %s, SelectTypeParameters does not set memory aside for "
                      "jobs; for shares of memory to hold, use CR_Core_Memory",
                      name);
}

void drift_in_settings(const drift_check *check)
{
    gp_span select = scontrol_setting(check->cluster->config, "SelectType");
    if (!gp_span_is(select, "select/cons_tres"))
        drift_warning(check, NULL, NULL,
                      "shares and pairs need SelectType=select/cons_tres, not %s",
                      GP_ESCAPED(cli_copy(select)));

    gp_map warned = {0};
    GP_EACH (gpus, check->policy->index->all_gpus)
        GP_EACH (name, gpus->node->partitions) {
            const gp_live_partition *partition = gp_cluster_partition(check->cluster->facts, name);
            if (partition)
                check_place(check, partition, gpus, &warned);
        }
}
