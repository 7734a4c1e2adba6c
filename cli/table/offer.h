/* What users can ask for: the rows of their table. */
#ifndef CLI_OFFER_H
#define CLI_OFFER_H

#include "cli/common/command.h"

/* The GPUs of one model and node type in one partition, for a user whom no rule singles out. */
typedef struct {
    const gp_node_gpus *node_gpus;
    const char *partition; /* NULL: any that no rule names */
    gp_settings settings;
    const char *example; /* a request for a full share that passes the policy, or NULL */
    const char *note;    /* why there is none, or none for sbatch */
} cli_offer;

/* `who` holds what every request starts with: a partition, an account and a QOS, where any. */
cli_offer cli_offer_of(const gp_policy *policy, const gp_node_gpus *node_gpus,
                       const gp_options *who, gp_arena *arena);

/* One GPU's share, exact: "4.5", "48G", or "4, 10, 16" by the number of GPUs; "" for no limit. */
const char *cli_offer_share(const cli_offer *offer, gp_resource resource, gp_arena *arena);

#endif
