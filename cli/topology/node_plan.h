/* How to configure nodes of one layout, so that 2-GPU jobs get an NVLink pair on them. */
#ifndef CLI_NODE_PLAN_H
#define CLI_NODE_PLAN_H

#include "cli/common/output.h"
#include "layout.h"

/* What a matrix does not say: from the options, or else from the output of `slurmd -C`. */
typedef struct {
    const char *hosts;   /* NULL where unknown */
    const char *type;    /* "" for none */
    uint64_t memory_mib; /* 0 where unknown */
    cpu_shape shape;
} node_facts;

typedef struct {
    gp_arena *arena; /* holds all the lines below */
    node_facts facts;
    gpu_matrix matrix;
    node_layout layout;
    gp_names notes;
} node_plan;

gp_names plan_gres_conf(const node_plan *node);
gp_names plan_slurm_conf(const node_plan *node);

/* A whole policy with this one node type. The caller owns it. */
json_t *plan_policy(const node_plan *node);

/* The commands that users type. */
gp_names plan_usage(const node_plan *node);

/* Why the lines cannot be trusted, or NULL. */
const char *plan_warning(const node_plan *node);

/* What was guessed, or bent to suit Slurm, and so needs the admin's eye. */
void plan_add_notes(node_plan *node);

#endif
