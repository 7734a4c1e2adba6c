/* What users can ask for: the rows of their table. */
#ifndef CLI_OFFER_H
#define CLI_OFFER_H

#include "cli/common/command.h"

/* Whose table it is. */
typedef struct {
    gp_options options; /* that each request starts with: a partition, an account and so on */
    gp_site site;
} cli_customer;

/* The GPUs of one model and node type in one partition. */
typedef struct {
    const gp_node_gpus *node_gpus;
    const char *partition; /* NULL: any that no rule names */
    gp_settings settings;
    gp_size share; /* of one GPU: whole cores, and memory rounded down to a round figure */
    const uint64_t *most_memory_mib; /* under MaxMemPerCPU, by the number of GPUs; or 0 */
    const char *example; /* a request for a full share that passes the policy, or NULL */
    const char *note;    /* why there is none, or none for sbatch */
} cli_offer;

cli_offer cli_offer_of(const gp_policy *policy, const gp_node_gpus *node_gpus,
                       const cli_customer *who, gp_arena *arena);

/*
 * One GPU's share: "4", "48G", or "4, 10, 16 for 1-3" by the number of GPUs; "" for no limit. The
 * exact one, such as "4.5", is what each of several GPUs adds.
 */
const char *cli_offer_share(const cli_offer *offer, gp_resource resource, bool exact,
                            gp_arena *arena);

#endif
