/* The plugin's decisions, as they stand in slurmctld's log, in syslog or in the journal. */
#ifndef CLI_LOG_H
#define CLI_LOG_H

#include "cli/common/common.h"

/* Its spans are parts of the line, and empty where that lacks the field. */
typedef struct {
    cli_outcome outcome; /* CLI_UNCHANGED for any job that was accepted */
    bool is_test;        /* from --test-only */
    gp_span user, uid, mode, codes, request, rule, limit, name;
    gp_span day; /* "2025-03-01"; or "Mar  1", where the log has no years */
} log_decision;

/* False for any line but that of a decision. It takes any bytes. */
bool log_read_line(gp_span line, log_decision *decision);

/* For qsort: orders two cli_group pointers whose names are such days. */
int log_compare_days(const void *first, const void *second);

#endif
