/* A job that is yet to be sent, as sbatch, salloc and srun would read it. */
#ifndef CLI_TYPED_H
#define CLI_TYPED_H

#include "job.h"

/* --- client_options.c: all options of the clients: to skip one, we must know if it has a value. */

/* Bit (1 << gp_client). */
enum { CLI_SBATCH = 1, CLI_SALLOC = 2, CLI_SRUN = 4, CLI_ANY_CLIENT = 7 };

typedef enum { CLI_NO_VALUE, CLI_VALUE, CLI_OPTIONAL_VALUE } cli_value_kind;

typedef struct {
    const char *name; /* without its dashes */
    char letter;      /* 0 where it has no short form */
    cli_value_kind value;
    unsigned clients;
} cli_client_option;

bool cli_client_named(const char *word, gp_client *client);

/* The option of one of `clients` with this short form, or NULL. */
const cli_client_option *cli_client_option_by_letter(char letter, unsigned clients);

/* The option with this name, or the only one that starts so; otherwise NULL. */
const cli_client_option *cli_client_option_by_name(gp_span name, unsigned clients);

/* What a name that is none may have meant: "; did you mean --gres?", or "". */
const char *cli_client_option_hint(gp_span name, unsigned clients);

/* --- request.c: one job's options, gathered from a script, the environment and a command line. */

typedef struct {
    gp_options options;
    gp_options replaced; /* by later values; the client still refuses one that is not valid */
    gp_slurm_quirks quirks;
    gp_arena *arena;         /* for its job and its errors */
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
const char *cli_request_read(cli_request *request, gp_names words, size_t *at);

/* Takes the client's variables, such as SBATCH_GRES. Returns the names of those that it took. */
gp_names cli_request_read_environment(cli_request *request);

/* Forgets all but what the next component of a heterogeneous job inherits. */
void cli_request_next_component(cli_request *request);

/*
 * The options that the client goes on with, once those that lose to a rival are gone. Returns NULL,
 * or why it would have stopped at one of the losers.
 */
const char *cli_request_options(const cli_request *request, gp_options *options);

/* The job that the client would send. Returns NULL, or why it would refuse to. */
const char *cli_request_job(const cli_request *request, gp_job *job);

/* --- script.c: the #SBATCH lines of a batch script. */

/* The directives of one job, or of one component of a heterogeneous job. */
typedef struct {
    gp_names words;
    gp_names places; /* of each word: "job.sh:3" */
} cli_directives;

typedef struct {
    cli_directives *items;
    size_t count; /* at least 1 */
} cli_script;

/* Reads it as that release's sbatch does, and warns where that is not what its author meant. */
cli_script cli_script_read(cli_input *input, uint32_t release);

/* --- submission.c: one call of sbatch, salloc or srun: a request for each component of its job. */

typedef struct {
    cli_request *items;
    size_t count;
    gp_names variables; /* of the environment, which gave options */
} cli_submission;

/*
 * Reads the call's operands as a client would, and the script and variables that go with them. The
 * first operand may name the client; otherwise it is sbatch, or with `interactive` salloc or srun.
 */
cli_submission cli_submission_read(const cli_site *site, bool interactive);

#endif
