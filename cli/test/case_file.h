/* What the parts of gpu-policy test share. */
#ifndef CLI_CASE_FILE_H
#define CLI_CASE_FILE_H

#include "cli/job/typed.h"

/* cases.c: The file that `gpu-policy test` runs: requests, each with what should become of it. */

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

typedef struct {
    cli_case *items;
    size_t count;
} cli_cases;

/* Reads all of `input` into `arena`. False after an error, which `input` holds. */
bool cli_cases_read(cli_input *input, gp_arena *arena, cli_cases *cases);

/*
 * scontrol_update.c: What stands in for scontrol and for Slurm's record of a job, where a case is
 * an update.
 */

/* Adds a word such as NumCPUs=8 to a change. Returns NULL, or what is wrong with the word. */
const char *cli_change_read(gp_change *change, const char *word, gp_arena *arena);

/* The job that Slurm holds, and shows to the hook, once it has accepted this one. */
gp_job cli_record_of(const gp_decision *submission);

#endif
