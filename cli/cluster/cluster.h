/* The live cluster, as Slurm's own commands describe it. */
#ifndef CLI_CLUSTER_H
#define CLI_CLUSTER_H

#include "cli/common/process.h"
#include "scontrol.h"

enum { SLURM_PATIENCE_SECONDS = 120 };

/* Runs the command that its last arguments spell. Returns NULL, or why it failed. */
#define SLURM_ASK(arena, output, ...) \
    cli_run((const char *const[]){__VA_ARGS__, NULL}, SLURM_PATIENCE_SECONDS, arena, output)

typedef struct {
    const char *name;
    gp_span fields; /* for scontrol_field */
} slurm_partition;

typedef struct {
    gp_span config;    /* for scontrol_setting */
    slurm_nodes nodes; /* those that jobs can get, in Slurm's order */
    gp_map by_name;    /* of those */
    gp_map all_names;  /* also of FUTURE nodes, and of those in no partition */
    slurm_nodes shown; /* all of those */
    slurm_partition *partitions;
    size_t partition_count;
    const gp_cluster *facts; /* all that the controller's plugin knows */
} slurm_cluster;

/* Returns NULL, or why the cluster could not be asked. */
const char *cluster_ask(gp_arena *arena, slurm_cluster *cluster);

/*
 * Only `facts`, for a caller that has the `config`. NULL, with `*why` set, where Slurm shows
 * nothing; where it keeps only the nodes private, `*why` is set too.
 */
const gp_cluster *cluster_ask_facts(gp_span config, gp_arena *arena, const char **why);

/* Reads `scontrol --oneliner show partition`; it takes any bytes. */
void cluster_read_partitions(gp_span text, gp_arena *arena, slurm_cluster *cluster);

const slurm_partition *cluster_partition(const slurm_cluster *cluster, const char *name);

/* Our place in a list of plugins such as JobSubmitPlugins: the rest of it, or NULL for none. */
const char *cluster_plugins_after_ours(const slurm_cluster *cluster, const char *setting,
                                       gp_arena *arena);

#endif
