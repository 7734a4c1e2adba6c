/* The policy that a subcommand works on, and what is wrong with it. */
#ifndef CLI_POLICY_FILE_H
#define CLI_POLICY_FILE_H

#include "output.h"

typedef struct {
    const char *path; /* as messages name it */
    gp_span bytes;
    gp_policy *policy; /* NULL where it has errors */
    gp_findings findings;
} cli_policy_file;

/* As gp_policy_load, but the policy lasts until the program ends. */
gp_policy *cli_policy_of(gp_span text, gp_findings *findings);

/* The policy that only discovers the nodes. */
gp_policy *cli_policy_of_discovery(void);

/* Fits a policy that has just been loaded to a cluster, which must outlive it. */
void cli_policy_adopt(gp_policy *policy, const gp_cluster *cluster);

/*
 * Reads and loads `path`: "-" is standard input, and NULL the installed policy. It says why a file
 * cannot be read, but leaves the findings to the caller. After CLI_GOOD, free those.
 */
cli_status cli_policy_read(cli_policy_file *file, const char *path, gp_arena *arena);

/* The same for a caller that needs a valid policy: errors go to stderr, and give CLI_FAULTS. */
cli_status cli_policy_load(cli_policy_file *file, const char *path, gp_arena *arena);

/* Prints each finding as "file:line:column: error: key: text", with its line beneath. */
void cli_findings_print(FILE *stream, const cli_policy_file *file);

/* The findings as a JSON array. */
json_t *cli_findings_json(const cli_policy_file *file);

#endif
