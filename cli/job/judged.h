/* What several subcommands say of a decision. */
#ifndef CLI_JUDGED_H
#define CLI_JUDGED_H

#include "cli/common/common.h"

/*
 * verdict.c: What several subcommands say of one decision. All strings live in the decision's
 * arena.
 */

cli_outcome cli_outcome_of(const gp_decision *decision);

bool cli_has_code(const gp_diagnostic *first, gp_code code);

/* The codes of its faults, then of its notices, each once. */
gp_names cli_verdict_codes(const gp_decision *decision);

/* The job that Slurm goes on with: edited, unless it is refused or the mode only audits. */
const gp_job *cli_verdict_job(const gp_decision *decision);

/* The fields in which two jobs differ. */
void cli_print_edits(const gp_job *before, const gp_job *after, gp_arena *arena);
json_t *cli_edits_json(const gp_job *before, const gp_job *after, gp_arena *arena);

/* An object with "verdict", "codes", "message", "suggestions" and "edits". */
json_t *cli_verdict_json(const gp_decision *decision);

/* The same for a job that never reaches the controller. */
json_t *cli_client_refusal_json(const char *why);

/* A word as a shell would have to be given it. */
const char *cli_shell_word(gp_arena *arena, const char *word);

/* A field's value as such a word, or "unset"; and an edit as "unset -> nvlink". */
const char *cli_field_text(gp_arena *arena, const char *value);
const char *cli_edit_text(gp_arena *arena, const gp_edit *edit);

/* A command line that gives these options: "sbatch --gres=gpu:1 --mem=48G". */
const char *cli_command_line(const gp_options *options, gp_arena *arena);

/* candidate.c: How a job fares on one candidate, as explain and why show it. */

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
