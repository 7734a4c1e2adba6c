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
    gp_span config;          /* for scontrol_setting */
    slurm_nodes nodes;       /* those that jobs can get, in Slurm's order */
    gp_map by_name;          /* of those */
    slurm_nodes shown;       /* also FUTURE nodes, and those in no partition */
    const gp_cluster *facts; /* all that the controller's plugin knows */
} slurm_cluster;

/* Returns NULL, or why the cluster could not be asked. */
const char *cluster_ask(gp_arena *arena, slurm_cluster *cluster);

/*
 * Only `facts`, for a caller that has the `config`. NULL, with `*why` set, where Slurm shows
 * nothing; where it keeps only the nodes private, `*why` is set too.
 */
const gp_cluster *cluster_ask_facts(gp_span config, gp_arena *arena, const char **why);

#endif
