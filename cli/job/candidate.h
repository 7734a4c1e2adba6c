/* How a job fares on one candidate, as explain and why show it. */
#ifndef CLI_CANDIDATE_H
#define CLI_CANDIDATE_H

#include "cli/common/output.h"

/* One limit or other setting in force on a candidate. */
typedef struct {
    const char *name;    /* "cpus" and "memory" for the share; otherwise the setting's key */
    const char *value;   /* NULL for no limit */
    const gp_rule *rule; /* NULL where the node type gives it */
} cli_limit;

enum { CLI_MAX_LIMITS = GP_RESOURCE_COUNT + GP_SETTING_COUNT };

/* Fills `limits`, the share first in the order of gp_resource, and returns how many there are. */
size_t cli_candidate_limits(const gp_candidate *candidate, gp_arena *arena,
                            cli_limit limits[CLI_MAX_LIMITS]);

/* "dense in partition gpu, 1 GPU (a100) on 1 node" */
const char *cli_candidate_title(const gp_candidate *candidate, gp_arena *arena);

/* "rules[2], line 40" */
const char *cli_rule_name(const gp_decision *decision, const gp_rule *rule);

/* Prints a fault or a notice, with its code and its rule. `where` may be NULL. */
void cli_print_diagnostic(const gp_decision *decision, const gp_candidate *where,
                          const gp_diagnostic *diagnostic, const char *indent);

/* The same for all from `first` on. */
void cli_print_diagnostics(const gp_decision *decision, const gp_candidate *where,
                           const gp_diagnostic *first, const char *indent);

json_t *cli_diagnostics_json(const gp_decision *decision, const gp_candidate *where,
                             const gp_diagnostic *first);
json_t *cli_candidate_json(const gp_decision *decision, const gp_candidate *candidate);

#endif
