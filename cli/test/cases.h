/* The file that `gpu-policy test` runs: requests, each with what should become of it. */
#ifndef CLI_CASES_H
#define CLI_CASES_H

#include "cli/common/input.h"
#include "cli/common/user.h"
#include "cli/job/request.h"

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

#endif
