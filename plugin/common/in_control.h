/* Whether this slurmctld runs the cluster, for policy_cache_config's `in_control`. */
#ifndef GP_IN_CONTROL_H
#define GP_IN_CONTROL_H

#include <stdbool.h>
#include <time.h>

/* slurmctld's own. `control_time` is 0 until a controller takes over, and again on standby. */
extern int backup_inx;
extern time_t control_time;

static inline bool slurmctld_in_control(void)
{
    return backup_inx == 0 || __atomic_load_n(&control_time, __ATOMIC_RELAXED) != 0;
}

#endif
