/* The live cluster, as Slurm's own commands and files describe it. */
#ifndef CLI_LIVE_H
#define CLI_LIVE_H

#include "cli/common/common.h"

/*
 * --- scontrol.c: readers of what `scontrol show` prints of nodes and settings, on any release.
 * They take any bytes. What is missing or unreadable comes back as 0, "" or an empty list.
 */

/* The GPUs of one type on a node, or those of them that are in use. */
typedef struct {
    const char *type; /* "" for none */
    uint32_t count;
    uint64_t indexes; /* bit (1 << index) for each of the node's first 64, where Slurm names them */
} slurm_gpus;

typedef struct {
    slurm_gpus *items;
    size_t count;
    uint32_t total, with_cores; /* the latter: those that have Cores= in gres.conf */
    uint64_t indexes;
} slurm_gres;

typedef struct {
    const char *name;
    const char *gres, *spec_cpus; /* as shown */
    slurm_gres gpus, used_gpus;
    uint32_t cpus, used_cpus; /* `cpus` and `memory_mib` leave out what is set aside */
    uint64_t memory_mib, used_memory_mib;
    uint32_t sockets, cores_per_socket;
    uint32_t threads_per_core; /* Slurm CPUs on a core: at least 1 */
    gp_names features, active_features, partitions;
    bool has_registered; /* its slurmd has reported its gres.conf */
    bool is_dynamic;     /* it is in no slurm.conf, so it may come and go */
    bool is_future;      /* Slurm knows its name, and gives it no jobs */
    bool takes_jobs;     /* now, and from anyone */
} slurm_node;

typedef CLI_LIST(slurm_node) slurm_nodes;

/* The value of the first word "Key=value" in `text`. */
uint64_t scontrol_number(gp_span text, const char *key);

/* The value of the line "Key = value" of `scontrol show config`. */
gp_span scontrol_setting(gp_span config, const char *key);
#define scontrol_has_accounting(config) \
    gp_span_is(scontrol_setting(config, "AccountingStorageType"), "accounting_storage/slurmdbd")

typedef struct {
    bool has_ours;
    gp_names others, after_ours;
} plugin_list;

/* Reads a setting such as JobSubmitPlugins. */
plugin_list scontrol_plugins(gp_span config, const char *key);

/* The GPUs in a list such as "gpu:a100:2(IDX:0,2),scratch:1". */
slurm_gres scontrol_read_gres(gp_span list);

/* How many of a node's GPUs of one type are among `some`. Slurm may name them by index alone. */
uint32_t gpus_of_type(const slurm_gres *some, const slurm_node *node, const char *type);

/*
 * Reads `scontrol --details show node`. A node's Reason and Comment are free text, and never change
 * its fields; but they can add what looks like a further node, so only the first one is certain.
 */
slurm_nodes scontrol_read_nodes(gp_span text);

/* --- gpu_sets.c: sets of a node's GPUs, with a bit for each by Slurm's index. */

enum { GPU_SET_SIZE = 64 };
#define gpu_count(set) ((uint32_t)__builtin_popcountll(set))

uint64_t gpus_of_group(const gp_link_group *group);

/* Those of the first `count` whose entry in `sockets` is this one. */
uint64_t gpus_on_socket(const uint32_t *sockets, uint32_t count, uint32_t socket);

/* Grows a group from `gpu`, out of `among`, in which any two are `peers`. */
uint64_t gpus_linked_around(const uint64_t peers[GPU_SET_SIZE], uint32_t gpu, uint64_t among);

/* --- cluster.c: the live cluster, as Slurm's own commands describe it. */

enum { SLURM_PATIENCE_SECONDS = 120, SLURM_BRIEF_SECONDS = 20 };

/* Runs the command that its last arguments spell. Returns NULL, or why it failed. */
#define SLURM_ASK(output, ...) cli_run(CLI_WORDS(__VA_ARGS__), SLURM_PATIENCE_SECONDS, output)

/* For someone who waits: Slurm's commands retry a silent controller for up to a minute. */
#define SLURM_ASK_BRIEFLY(output, ...) cli_run(CLI_WORDS(__VA_ARGS__), SLURM_BRIEF_SECONDS, output)

typedef struct {
    gp_span config;          /* for scontrol_setting */
    slurm_nodes nodes;       /* those that jobs can get, in Slurm's order */
    gp_map by_name;          /* of those */
    gp_names others;         /* FUTURE nodes, and those in no partition */
    const gp_cluster *facts; /* all that the controller's plugin knows */
} slurm_cluster;

/* Where the cluster cannot be asked, the first ends the command, and the second returns why. */
slurm_cluster cluster_ask(void);
const char *cluster_try(slurm_cluster *cluster);

/* The same, given `config`. Where Slurm keeps only the nodes private, there are `facts` too. */
const char *cluster_ask_facts(slurm_cluster *cluster);

/*
 * --- running.c: the running jobs, from squeue and scontrol. Users write part of what those print
 * (names, accounts, comments), with newlines if they like. So both are made to print a random mark,
 * which no job's text can hold, and only what stands at a mark is believed.
 */

/* What a job holds on each of some nodes. */
typedef struct {
    const char *hosts;
    size_t cpus;
    uint64_t memory_mib;
    slurm_gres gpus;
    bool has_shards; /* parts of a GPU, by shard or mps */
} job_part;

typedef struct {
    const char *id;      /* "1240" */
    const char *full_id; /* as users know it: "1234_6", "1239+1" */
    const char *user;
    gp_job sent; /* only what rules match on */
    uint64_t cpus;
    bool has_parts; /* scontrol's word on it has been read */
    CLI_LIST(job_part) parts;
} running_job;

typedef CLI_LIST(running_job) running_jobs;

/* Asks the live cluster for one job, or for all if `id` is NULL. */
running_jobs running_jobs_ask(const char *id);

/* Such a mark, and the variable that makes it each time. Slurm wants a conversion in that. */
const char *random_mark(void);
#define MARK_TIMES(mark) cli_format("SLURM_TIME_FORMAT=%s %%y", mark)

/* The two readers behind that. They take any bytes. */

/* Reads squeue's fields, each followed by `mark`. */
running_jobs running_jobs_read(gp_span text, const char *mark);

/*
 * Reads `scontrol --details show job`, whose times are `mark`, into the jobs' parts. It leaves out
 * a job whose id some text nearby makes doubtful, unless `jobs` has just the one that was shown.
 */
void running_jobs_read_parts(gp_span text, const char *mark, running_jobs jobs, bool only_one);

/* --- in_force.c: the controller's policy, from what its plugin keeps in StateSaveLocation. */

/* To wait for a change, look so many times, with so many microseconds between. */
enum { IN_FORCE_LOOKS = 300, IN_FORCE_PAUSE = 100000 };

typedef struct {
    bool plugin_is_loaded;
    const char *unknown; /* why there is no more to say; NULL where all below is known */
    const char *host, *path, *state_dir;
    const char *source; /* SOURCE_FILE and the others */
    bool has_policy;
    bool is_off; /* by `gpu-policy off` */
    uint32_t checksum;
    int64_t loaded_at;
    uint64_t load_errors;
    gp_names stale_backups; /* the hosts of those with another policy */
    bool file_differs;
    const char *file_error, *kept_error; /* NULL for none */
    const char *copy;                    /* a file that holds the policy in force, or NULL */
} policy_in_force;

policy_in_force in_force_read(gp_span config);

void in_force_print(const policy_in_force *state);
json_t *in_force_json(const policy_in_force *state);

/* --- node_entry.c: writing a policy's entries for a person to read and edit. */

/* The nodes of one entry. */
typedef struct {
    const gp_node_type *like; /* the one of them with the least memory */
    gp_names hosts;
    const gp_policy *discovered; /* that holds `like`; NULL for nodes that are only planned */
} entry_nodes;

typedef CLI_LIST(entry_nodes *) entry_list;

/* The cluster's GPU nodes as `discover` sorts them: those in `only`, or all where that is NULL. */
entry_list entry_list_of(const gp_cluster *cluster, const gp_map *only);

/* The key of the model that Slurm calls `gres_type`: as `policy`, which may be NULL, has it. */
const char *entry_model_key(const char *gres_type, const gp_policy *policy);

/* A `node_types` entry. For one that is to join a `policy`, only the features that it lists. */
json_t *entry_of_nodes(const entry_nodes *nodes, const gp_policy *policy);

/* One of an entry's linked groups. `gpus` has a bit for each. */
json_t *entry_of_group(uint64_t gpus, uint32_t socket);

/* `name`, with a number if it is `taken` already; and then it is. */
const char *entry_unused_name(const char *name, gp_map *taken);

/* JSON on one line; and on several, broken only where a line would be too long. Each frees it. */
const char *entry_on_one_line(json_t *value);
const char *entry_laid_out(json_t *value);

/* --- gres_conf.c and gres_links.c: which GPUs are linked, which only gres.conf and slurmd say. */

/* A line that has Links=. A mask has a bit for each GPU, by Slurm's index. */
typedef struct {
    const char *type;
    uint32_t index, gpu_count;
    uint64_t peers;
    bool has_cores;
    uint64_t first_core, last_core;
} gres_device;

typedef CLI_LIST(gres_device) gres_devices;

typedef struct {
    const slurm_cluster *cluster;
    gp_map by_host;       /* to gres_devices */
    gres_devices unnamed; /* of the lines that name no node */
    bool autodetects;     /* so the file need not have the links */
    bool is_from_slurmd;  /* so one node may stand for its like */
    size_t takers;        /* the entries that have taken the unnamed lines */
} gres_conf;

/* Adds the lines of a gres.conf, or of what `slurmd -G` printed. `depth` counts Includes. */
void gres_conf_read(const char *path, unsigned depth, gres_conf *conf);

/*
 * A policy's `node_types`, each with its "nvlink" from the file at `path`; with NULL, from the
 * cluster's gres.conf if it is here. Nodes whose links differ get an entry of their own.
 */
json_t *gres_node_types(entry_list entries, const char *path, const slurm_cluster *cluster);

#endif
