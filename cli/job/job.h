/* What the subcommands that judge a job share. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "cli/cluster/live.h"

/* --- site.c: what slurmctld would tell the engine of a job's surroundings, asked of Slurm. */

typedef struct {
    cli_sender sender; /* first, so that the engine's context is the site too */
    gp_site engine;
    const gp_cluster *cluster; /* NULL where it is unknown */
    gp_span config;            /* for scontrol_setting; empty unless the cluster is live */
    bool lacks_user;           /* this machine does not know them */

    /* Private: what sacctmgr has said. */
    bool has_accounting;
    const char *default_account;
    gp_span associations, qos;
} cli_site;

/* A site of which nothing is known, and whose user no rule singles out. */
cli_site *cli_site_new(void);

/* That of a user, or for NULL of the caller. It is kept, since looking a user up can be slow. */
cli_site *cli_site_of(const char *user);

/* The options that the site's SPANK plugins add to a client, as cli_request takes them. */
gp_names cli_site_plugin_options(const cli_site *site, const char *client);

/* --- fit.c: a policy as the controller would have it. */

/* clang-format off */
#define CLI_FACTS_FLAG {"--facts", "FILE", "take the cluster from what `gpu-policy cluster` saved"}
#define CLI_CLUSTER_FLAG {"--cluster", NULL, "ask Slurm for its nodes, as \"discover\" also does"}
#define CLI_DATE_FLAG {"--date", "DATE", "with the rules of this day, such as 2030-01-31"}
/* clang-format on */

/*
 * Fits a policy that has just been loaded to the cluster of --facts; or else to the live one, if
 * `must_ask` or --cluster is given. A site that already has a cluster keeps it, and one that does
 * not answer gives a warning. The site's time becomes that of --date.
 */
void cli_policy_fit(gp_policy *policy, cli_site *site, bool must_ask);

/* --- verdict.c: what several subcommands say of one decision. */

/* Judges the job that these options make. False where the client would refuse them. */
bool cli_decide(const gp_policy *policy, const gp_site *site, const gp_options *options,
                gp_arena *arena, gp_decision *decision);

cli_outcome cli_outcome_of(const gp_decision *decision);
#define cli_first_fault(decision) \
    gp_diagnostic_sentence(decision, (decision)->nearest, (decision)->faults)

/* The codes of its faults, then of its notices, each once. */
gp_names cli_verdict_codes(const gp_decision *decision);

/* The job that Slurm goes on with: edited, unless it is refused or the mode only audits. */
const gp_job *cli_verdict_job(const gp_decision *decision);

/* The fields in which two jobs differ. The text is `none` where they are the same. */
void cli_print_edits(const gp_job *before, const gp_job *after, const char *none);
json_t *cli_edits_json(const gp_job *before, const gp_job *after);

/* With a `client_error`, the job never reaches the controller, and there is no decision. */
json_t *cli_verdict_json(const gp_decision *decision, const char *client_error);

/* A word as a shell would have to be given it. */
const char *cli_shell_word(const char *word);

/* A field's value as such a word, or "unset"; and an edit as "unset -> nvlink". */
const char *cli_field_text(const char *value);
const char *cli_edit_text(const gp_edit *edit);

/* A command line that gives these options: "sbatch --gres=gpu:1 --mem=48G". */
const char *cli_command_line(const gp_options *options);
extern const char *const cli_client_names[GP_SRUN + 1];

/* Whether a word looks like "12", "12_3" or "12+1". */
static inline bool cli_is_job_id(const char *word)
{
    return gp_is_digit(*word) && !word[strspn(word, "0123456789_+")];
}

/* --- candidate.c: how a job fares on one candidate, as explain and why show it. */

/* "dense in partition gpu, 1 GPU (a100) on 1 node" */
const char *cli_candidate_title(const gp_candidate *candidate);

/* Prints its share and each other setting in force, with the rule behind it. */
void cli_print_limits(const gp_decision *decision, const gp_candidate *candidate);

/* A fault or a notice, with its code and its rule. `where` may be NULL. */
const char *cli_diagnostic_line(const gp_decision *decision, const gp_candidate *where,
                                const gp_diagnostic *diagnostic);

/* Each is of all from `first` on. */
void cli_print_diagnostics(const gp_decision *decision, const gp_candidate *where,
                           const gp_diagnostic *first, const char *indent);
json_t *cli_diagnostics_json(const gp_decision *decision, const gp_candidate *where,
                             const gp_diagnostic *first);

json_t *cli_candidate_json(const gp_decision *decision, const gp_candidate *candidate);

#endif
