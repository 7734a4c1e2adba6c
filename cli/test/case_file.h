/* What the parts of gpu-policy test share. */
#ifndef CLI_CASE_FILE_H
#define CLI_CASE_FILE_H

#include "cli/job/job.h"

/* --- cases.c: the file that `gpu-policy test` runs: requests, and what should become of each. */

/* What stands in for the cluster. NULL and 0 mean that it has no such default. */
typedef struct {
    cli_sender sender;
    const char *partition, *time, *date;
    time_t now; /* of `date=` */
} cli_case_site;

typedef struct {
    size_t line;
    cli_case_site site;
    bool is_update; /* of the job of the last case that was none */
    cli_request request;
    gp_change change;
    gp_names arguments;
    const char *verdict;
    gp_names codes, absent_codes;
    gp_names fields, values; /* in pairs */
    bool unchanged;
} cli_case;

typedef CLI_LIST(cli_case) cli_cases;

cli_cases cli_cases_read(cli_input *input);

/* --- scontrol_update.c: what stands in for scontrol, and for Slurm's record of a job. */

/* Adds a word such as NumCPUs=8 to a change. What is wrong with it is an error of `input`. */
void cli_change_read(const cli_input *input, const char *word, gp_change *change);

/* The job that Slurm holds, and shows to the hook, once it has accepted this one. */
gp_job cli_record_of(const gp_decision *submission);

#endif
