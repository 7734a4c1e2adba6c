/* What `check --cluster` asks about steering, once every node type has its hosts. */
#ifndef GP_LINT_STEERING_H
#define GP_LINT_STEERING_H

#include "policy/config/policy.h"

/* Whether a job that fits only `home` would be kept off `other` by a list of hosts alone. */
bool gp_only_hosts_steer(const gp_policy *policy, const gp_node_type *home,
                         const gp_node_type *other);

#endif
