/* The status in Prometheus's text format, for node_exporter's textfile collector. */
#ifndef CLI_METRICS_H
#define CLI_METRICS_H

#include "cli/job/queued.h"

/* With no `policy` to judge by, there is no word of jobs and drift. */
void metrics_print(const policy_in_force *state, const gp_policy *policy,
                   const violation_report *report, const refresh_work *waiting, gp_arena *arena);

#endif
