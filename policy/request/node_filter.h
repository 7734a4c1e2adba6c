/* Where the user wants a job: its --constraint, --prefer, hosts, reservation and other GRES. */
#ifndef GP_NODE_FILTER_H
#define GP_NODE_FILTER_H

#include "constraint.h"
#include "request.h"

/* A host list, counted by node type. */
typedef struct {
    uint32_t *by_node; /* NULL where the list is empty, or the policy has no `hosts` */
    uint64_t total, unknown;
} gp_host_count;

typedef struct {
    gp_constraint constraint, prefer; /* those that Slurm will see */
    gp_constraint ours;               /* models and properties, which it will not */
    gp_host_count listed, excluded;
    const uint32_t *reserved; /* hosts by node type; NULL where no reservation binds the job */
    bool *lacks_gres;         /* by node type; NULL where the job asks for no other GRES */
    uint64_t most_nodes;
    bool is_pool; /* Slurm picks from the listed hosts, since they are more than --nodes */
} gp_node_filter;

/* From least to most welcome. */
typedef enum {
    GP_EXCLUDED_BY_HOSTS, /* by the host lists, or by the reservation */
    GP_EXCLUDED_BY_GRES,
    GP_EXCLUDED_BY_CONSTRAINT,
    GP_EXTRA, /* only preferred, or only beside the listed hosts */
    GP_WANTED
} gp_node_access;

/* Each returns a fault, or NULL. The second reads only the host lists. */
gp_diagnostic *gp_node_filter_read(const gp_policy *policy, const gp_job *job, uint64_t most_nodes,
                                   gp_arena *arena, gp_node_filter *filter);
gp_diagnostic *gp_node_filter_read_hosts(const gp_policy *policy, const gp_job *job,
                                         gp_arena *arena, gp_node_filter *filter);

/* Whether Slurm would give the job this node type. `ours` plays no part. */
gp_node_access gp_access_to(const gp_policy *policy, const gp_node_filter *filter,
                            const gp_node_type *node);

/* Whether the job's reservation, if it has one, holds any of this type's hosts. */
bool gp_reservation_allows(const gp_policy *policy, const gp_node_filter *filter,
                           const gp_node_type *node);

/* Whether the job must have one of this type's hosts. */
bool gp_is_required(const gp_policy *policy, const gp_node_filter *filter,
                    const gp_node_type *node);

/* How many hosts of this type the job may have; GP_NO_LIMIT where the policy does not say. */
uint64_t gp_hosts_open(const gp_policy *policy, const gp_node_filter *filter,
                       const gp_node_type *node);

#endif
