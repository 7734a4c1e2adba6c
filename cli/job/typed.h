/* A job that is yet to be sent, as sbatch, salloc and srun would read it. */
#ifndef CLI_TYPED_H
#define CLI_TYPED_H

#include "site.h"

/*
 * client_options.c: Every option of sbatch, salloc and srun: to skip one, we must know whether it
 * takes a value.
 */

/* Bit (1 << gp_client). */
enum { CLI_SBATCH = 1, CLI_SALLOC = 2, CLI_SRUN = 4, CLI_ANY_CLIENT = 7 };

typedef enum { CLI_NO_VALUE, CLI_VALUE, CLI_OPTIONAL_VALUE } cli_value_kind;

typedef struct {
    const char *name; /* without its dashes */
    char letter;      /* 0 where it has no short form */
    cli_value_kind value;
    unsigned clients;
} cli_client_option;

const char *cli_client_name(gp_client client);
bool cli_client_named(const char *word, gp_client *client);

/* The option of one of `clients` with this short form, or NULL. */
const cli_client_option *cli_client_option_by_letter(char letter, unsigned clients);

/*
 * The option with this name, or the only one that starts so. Otherwise NULL, and `*hint`, unless
 * that is NULL, says what may have been meant: "; did you mean --gres?", or "".
 */
const cli_client_option *cli_client_option_by_name(gp_span name, unsigned clients, gp_arena *arena,
                                                   const char **hint);

/* request.c: One job's options, gathered from a script, the environment and a command line. */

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

/* script.c: The #SBATCH lines of a batch script. */

/* The directives of one job, or of one component of a heterogeneous job. */
typedef struct {
    gp_names words;
    size_t *lines; /* of each word */
} cli_directives;

typedef struct {
    cli_directives *items;
    size_t count;      /* at least 1 */
    gp_names warnings; /* where sbatch would not do what the file's author meant */
} cli_script;

/* Reads all of `input` as that release's sbatch does. False after an error, which `input` holds. */
bool cli_script_read(cli_input *input, uint32_t release, gp_arena *arena, cli_script *script);

/* submission.c: One call of sbatch, salloc or srun: a request for each component of its job. */

typedef struct {
    cli_request *components;
    size_t count;
    gp_names variables; /* of the environment, which gave options */
    gp_names warnings;
} cli_submission;

/*
 * Reads the call's operands as a client would, and the script and variables that go with them. The
 * first operand may name the client; otherwise it is sbatch, or with `interactive` salloc or srun.
 * Anything but CLI_GOOD has been explained on stderr, to which `warnings` may have more to add.
 */
cli_status cli_submission_read(const cli_call *call, const cli_site *site, bool interactive,
                               cli_submission *submission);

#endif
