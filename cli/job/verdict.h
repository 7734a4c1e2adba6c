/* What several subcommands say of one decision. All strings live in the decision's arena. */
#ifndef CLI_VERDICT_H
#define CLI_VERDICT_H

#include "cli/common/command.h"
#include "cli/common/counts.h"

cli_outcome cli_outcome_of(const gp_decision *decision);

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

#endif
