/* Jobs: those that are yet to be sent, those that Slurm holds, and those of the past. */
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

/*
 * The faults or notices from `first` on, each with its code and its rule. `where` may be NULL. The
 * lines leave out those whose sentence is in the text `told`.
 */
gp_names cli_diagnostic_lines(const gp_decision *decision, const gp_candidate *where,
                              const gp_diagnostic *first, const char *told);
json_t *cli_diagnostics_json(const gp_decision *decision, const gp_candidate *where,
                             const gp_diagnostic *first);

json_t *cli_candidate_json(const gp_decision *decision, const gp_candidate *candidate);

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

typedef CLI_LIST(cli_directives) cli_script; /* of at least one */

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

/* --- totals.c: a job known only by its totals, and options that ask for just those. */

typedef struct {
    gp_size size; /* 0 is unsaid; with no `nodes`, Slurm takes as many as the GPUs need */
    struct {
        gp_span type;
        uint64_t count;
    } typed[GP_MAX_GPU_TYPES];
    size_t typed_count; /* 0: GPUs of any type */
    uint64_t shards;
    bool has_mps;
} cli_totals;

/* Reads a list such as "cpu=4,gres/gpu:a100=1,mem=16G", and points into it. False for no such. */
bool cli_totals_read(gp_span list, cli_totals *totals);

/*
 * Sets the options for GPUs, nodes, CPUs and memory. It keeps clear of the `forbidden` ones, bit
 * (1 << gp_option), where there is another way, and rounds down what does not divide evenly.
 */
void cli_totals_spell(const cli_totals *totals, uint64_t forbidden, gp_arena *arena,
                      gp_options *options);

/* --- sacct.c: streams the rows of `sacct --parsable2`, as it prints them or people save them. */

/* The columns that we use. */
typedef enum {
    SACCT_JOB_ID,
    SACCT_USER,
    SACCT_GROUP,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_RESERVATION,
    SACCT_REQ_TRES,
    SACCT_ALLOC_TRES,
    SACCT_TIME_LIMIT,
    SACCT_SUBMIT_TIME,
    SACCT_CONSTRAINTS,
    SACCT_SUBMIT_LINE,
    SACCT_NODE_LIST,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_COLUMN_COUNT,
    SACCT_FREE_TEXT = SACCT_COLUMN_COUNT, /* of no use, but it may hold anything */
    SACCT_OTHER,
} sacct_column;

/* Sets of columns: what a job asked for; and where and when it ran, for whom. */
#define SACCT_REQUESTS (GP_BIT(SACCT_NODE_LIST) - 1)
#define SACCT_RUN_NEEDS                                                            \
    (GP_BIT(SACCT_ALLOC_TRES) | GP_BIT(SACCT_NODE_LIST) | GP_BIT(SACCT_ELIGIBLE) | \
     GP_BIT(SACCT_START) | GP_BIT(SACCT_END))
#define SACCT_RUNS ((GP_BIT(SACCT_TIME_LIMIT) - 1) | SACCT_RUN_NEEDS)

extern const char *const sacct_names[SACCT_COLUMN_COUNT];

typedef struct {
    size_t line;
    bool is_unclear; /* a field holds the separator, in a way that leaves all of them in doubt */
    const char *fields[SACCT_COLUMN_COUNT]; /* NULL where empty or absent */
    cli_totals requested, allocated;
    uint32_t minutes;              /* 0 for no limit of the job's own */
    uint32_t eligible, start, end; /* seconds since 1970; 0 for what has not happened */
} sacct_row;

enum { SACCT_MAX_COLUMNS = 256 };

/* Set `input`, `arena` and perhaps `reads_runs`; the rest starts as zero. */
typedef struct {
    cli_input *input;
    gp_arena *arena;  /* for the row in hand */
    bool reads_runs;  /* SACCT_RUNS, in place of SACCT_REQUESTS */
    unsigned present; /* bit (1 << sacct_column) */

    /* Private: mostly what the header says of the rows. */
    const char *header;
    gp_span separator;
    bool has_quotes;
    sacct_column columns[SACCT_MAX_COLUMNS];
    size_t count;           /* of those */
    bool ends_in_separator; /* as from --parsable */
    gp_map hours;           /* the start of each hour that the rows have named */
    bool may_continue;      /* the last row ended in free text */
} sacct_reader;

bool sacct_next(sacct_reader *reader, sacct_row *row);

/* --- history.c: past jobs, one at a time: from a file of sacct's, or from sacct itself. */

typedef struct {
    const char *path;          /* NULL to run sacct... */
    const char *since, *until; /* ...over these times; NULL for the last 30 days, and for now */
    bool reads_runs;           /* where and when jobs ran, in place of what they asked for */

    /* Called for each job. `scratch` holds the row, and lasts only as long as the call. */
    void (*visit)(void *context, const sacct_row *row, gp_arena *scratch);
    void *context;
} cli_history;

/* Shows its progress on a terminal. Returns bit (1 << sacct_column) for the columns that it has. */
unsigned cli_history_read(const cli_history *history);

/* --- past_job.c: what a policy would have made of a job that accounting recorded. */

typedef struct {
    const gp_policy *policy;
    gp_map identities; /* by user */
    bool has_dates;    /* only then is a job's date read, which is slow beside a decision */
} past_judge;

past_judge past_judge_for(const gp_policy *policy);

typedef enum {
    PAST_AS_TYPED,   /* its command line holds all of its options */
    PAST_BY_TOTALS,  /* only its GPUs, CPUs, memory and nodes are known */
    PAST_UNRECORDED, /* not even those, so there is no decision */
    PAST_UNCLEAR,    /* its row cannot be made sense of, so there is none either */
    PAST_BASIS_COUNT
} past_basis;

typedef struct {
    cli_sender sender; /* first, so that the site's context is the job too */
    past_judge *judge;
    const sacct_row *row;
    gp_arena *arena;
    past_basis basis;
    bool lacks_date; /* some rule has dates, and the job was judged as of today */
    gp_options options;
    gp_decision decision;
    gp_site site; /* it answers with the row's user, account and QOS */
} past_job;

/* Sets up only the site. All that `job` points to is in `arena` or `row`, and it must not move. */
void past_job_start(past_judge *judge, const sacct_row *row, gp_arena *arena, past_job *job);

/* The same, and then judges the row. */
void past_job_judge(past_judge *judge, const sacct_row *row, gp_arena *arena, past_job *job);

/* A judged job as an example of `finding`. */
cli_example past_job_example(const past_job *job, const char *finding);

/* --- job_note.c: reading the note that the plugin leaves in a job's AdminComment. */

typedef struct {
    gp_job before, after; /* only the fields that it names */
    uint64_t exact;       /* those of them that were neither cut short nor escaped */
    bool by_admin;        /* an admin has set the job's features since */
} job_note;

/* It takes any text, and passes over what is no entry. */
job_note job_note_read(const char *comment);

/* `job` less the noted edits to a set of fields, but for those that an update has replaced. */
gp_job job_note_undo(const job_note *note, const gp_job *job, uint64_t fields);

/* The hosts of `list` that are not in `dropped`, as ranges; "" for none. */
const char *hosts_less(const char *list, const char *dropped);

/* Whether two lists of hosts or partitions hold the same names, in whatever order. */
bool cli_same_names(const char *a, const char *b);

/* --- held_job.c: a job as Slurm holds it: with its defaults, and with the policy's edits. */

typedef struct {
    const char *id;        /* of the record: "1240" */
    const char *update_id; /* that names it alone to scontrol update: "1234_[6-9]" */
    const char *user, *state, *reason, *admin_comment;
    time_t submitted;
    bool has_siblings;  /* an array or a heterogeneous job, of which this is the first record */
    bool repeats_hosts; /* some text of its owner's passes for its ExcNodeList */
    gp_job job;
} held_job;

/* Reads the first record of `scontrol show job`, with times in seconds. It takes any bytes. */
held_job held_job_read(gp_span text);

typedef CLI_LIST(held_job *) held_jobs;

held_jobs held_jobs_ask_waiting(void);

/* --- refresh.c: steering the waiting jobs again. */

typedef struct {
    const gp_policy *policy; /* that has adopted `cluster`; NULL with `without` */
    const gp_cluster *cluster;
    const char *without; /* hosts to drop from exclusions, in place of steering; or NULL */
    bool is_dry, is_quiet;

    /* Filled in. */
    size_t changed; /* or, when dry, that would be */
    size_t unfit;   /* that the policy would now refuse; they are left as they are */
    size_t failed;  /* whose update was refused */
} refresh_work;

/* Unless quiet, it prints a line for each such job, and the sums. */
void refresh_jobs(refresh_work *work);

/* --- violations.c: what running jobs hold, beside what the policy gives them. */

/* What the jobs on one node leave of it. */
typedef struct {
    const gp_node_type *type;
    uint32_t gpus[GP_MAX_MODELS_PER_NODE]; /* of each of its models */
    uint64_t cpus, memory_mib;
} node_room;

/* Free GPUs whose share of CPUs or memory other jobs hold. */
typedef struct {
    uint32_t total, gpus[GP_MAX_MODELS_PER_NODE];
    bool lacks[GP_RESOURCE_COUNT];
} stranded_gpus;

/* By the shares that anyone has in `partition` at the time `now`, or for 0 today. */
stranded_gpus stranded_in(const node_room *room, const gp_policy *policy, const char *partition,
                          time_t now, gp_arena *arena);

/* What a job holds on a host, or for NULL on all, and what its GPUs there bring. */
typedef struct {
    const char *host;
    gp_size held, share;
} excess;

/* One running GPU job, which may well be in order. */
typedef struct {
    const running_job *job;
    gp_size held, share; /* a share may be GP_NO_LIMIT */
    excess over;         /* its totals, or where those are in order, the first node that is not */
    bool too_many_cpus, too_much_memory;
    gp_names hosts;
    gp_names split_hosts;   /* where its GPUs should be linked, and are not */
    uint64_t unusable_gpus; /* idle on its nodes, with too little left there for their shares */
    uint64_t unpaired_gpus; /* idle, and linked to none but its own or other busy GPUs */
} violation;

/* A node with idle GPUs that are unusable, and with jobs that have no GPU. */
typedef struct {
    const char *host;
    gp_names jobs;
    uint64_t unusable_gpus;
} crowded_node;

typedef struct {
    CLI_LIST(violation) jobs; /* those that are not in order, or the one that was asked for */
    size_t gpu_jobs;          /* all that run */
    size_t unjudged;          /* those of them on nodes that the policy does not describe */
    size_t over_share, off_pair;
    CLI_LIST(crowded_node *) crowded;
    uint64_t unusable_gpus; /* each counted once, however many jobs share its node */
} violation_report;

/* Asks for one running job, or for all if `id` is NULL. `policy` has adopted this cluster. */
violation_report violations_of(const gp_policy *policy, const slurm_cluster *cluster,
                               const char *id);

/* Prints a line for each thing that is wrong. */
void violation_print(const violation *found);
json_t *violation_json(const violation *found);

#endif
