/* The status in Prometheus's text format, for node_exporter's textfile collector. */
#ifndef CLI_METRICS_H
#define CLI_METRICS_H

#include "cli/job/job.h"

typedef struct {
    policy_in_force state;
    const char *judged_by;
    const gp_policy *policy; /* with none to judge by, there is no word of jobs and drift */
    violation_report running;
    refresh_work waiting;
} cluster_status;

void metrics_print(const cluster_status *status);

#endif
