/* One job's options, gathered from a script, the environment and a command line. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "client_options.h"

typedef struct {
    gp_options options;
    gp_options replaced; /* by later values; the client still refuses one that is not valid */
    gp_slurm_quirks quirks;
    unsigned clients;        /* whose options are taken */
    gp_names plugin_options; /* that the site's plugins add: "container-image=", "no-home" */
    bool forgiving;          /* an unknown option is skipped, and is no error */
    bool wrapped;            /* --wrap, so there is no script */
    const char *node_file;
    uint64_t from_environment; /* bit (1 << gp_option) */
} cli_request;

/* An empty request, in the release that the command was built against. */
cli_request cli_request_for(gp_client client);

/*
 * Takes options from word `*at` on, and leaves `*at` at the first that is not one. A later option
 * replaces an earlier one. Returns NULL, or what is wrong with the word at `*at`.
 */
const char *cli_request_read(cli_request *request, gp_names words, size_t *at, gp_arena *arena);

/* Takes the client's variables, such as SBATCH_GRES. Returns the names of those that it took. */
gp_names cli_request_read_environment(cli_request *request, gp_arena *arena);

/* Forgets all but what the next component of a heterogeneous job inherits. */
void cli_request_next_component(cli_request *request);

/*
 * The options that the client goes on with, once those that lose to a rival are gone. Returns NULL,
 * or why it would have stopped at one of the losers.
 */
const char *cli_request_options(const cli_request *request, gp_arena *arena, gp_options *options);

/* The job that the client would send. Returns NULL, or why it would refuse to. */
const char *cli_request_job(const cli_request *request, gp_arena *arena, gp_job *job);

#endif
