/* The table of keys. A new setting is a row of gp_rule_keys, and a name in policy.h. */
#include "keys.h"

#define CHOICE(...) .kind = GP_KIND_CHOICE, .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define WHOLE(from, to) .kind = GP_KIND_WHOLE, .least = (from), .most = (to)
#define TEXT(letters) .kind = GP_KIND_TEXT, .alphabet = &(letters)
#define OBJECT(keys) .kind = GP_KIND_OBJECT, .members = (keys)
#define CPU_SHARE .kind = GP_KIND_DECIMAL, .least = 1, .most = GP_MAX_CPUS_PER_NODE * UINT64_C(1000)
#define SIZE .kind = GP_KIND_SIZE, .least = 1, .most = GP_MAX_MEMORY_MIB
#define VERSION .kind = GP_KIND_VERSION
#define BOOLEAN .kind = GP_KIND_BOOLEAN
#define LIST .shape = GP_SHAPE_LIST
#define BY_NAME(letters, limit) \
    .shape = GP_SHAPE_BY_NAME, .alphabet = &(letters), .most_items = (limit)
#define PER_MODEL .shape = GP_SHAPE_PER_MODEL
#define SETTING(more) .flags = (GP_KEY_OR_NULL | (more))

enum { MOST_THREADS = 64, MOST_IN_A_JOB = 1 << 20, MOST_CHARGE = 1000000000 };

/* Names go into Slurm's lists and constraints, and into the log, so none can hold their marks. */
const gp_alphabet gp_model_alphabet = {"a model's name", "._+-", NULL, GP_MAX_NAME_BYTES};
static const gp_alphabet slurm_name = {"a name", "._+-:=/@%#", NULL, GP_MAX_NAME_BYTES};
static const gp_alphabet node_type_name = {"a node type's name", NULL, ",\"\\", GP_MAX_NAME_BYTES};
static const gp_alphabet host_list = {"a host list", "._-[], ", NULL, GP_MAX_FILE_BYTES};
static const gp_alphabet pattern = {"a name or pattern", NULL, ",|", GP_MAX_NAME_BYTES};
static const gp_alphabet sentence = {"a sentence", NULL, "", GP_MAX_SENTENCE_BYTES};
static const gp_alphabet free_text = {"text", NULL, NULL, GP_MAX_FILE_BYTES};

const gp_key gp_comment_key = {"comment", "A note for people. It has no effect.", TEXT(free_text),
                               LIST, .flags = GP_KEY_OR_BLANK};

static const gp_key model_keys[] = {
    {"aliases", "Older names of this model. A request that uses one is renamed.",
     TEXT(gp_model_alphabet), LIST, .most_items = GP_MAX_ALIASES},
    {"description", "The model's full name, for people.", TEXT(sentence)},
    {"gpu_memory", "The memory on one GPU, for tables and for -C gpu_mem:SIZE.", SIZE},
    {"compute_capability", "For tables and for -C gpu_cc:VERSION.", VERSION},
    {"min_cuda", "The oldest CUDA that supports the model, for -C cuda:VERSION.", VERSION},
    {"max_cuda", "The newest CUDA that supports the model, for -C cuda:VERSION.", VERSION},
    {"slice", "True for a MIG profile. A request without a model prefers whole GPUs.", BOOLEAN},
    {"charge_per_hour", "What one GPU costs for an hour. Users are told a job's highest cost.",
     .kind = GP_KIND_DECIMAL, .most = MOST_CHARGE * UINT64_C(1000)},
    {"retired", "Refuses every request for this model, with this sentence.", TEXT(sentence)},
    {0},
};

static const gp_key link_keys[] = {
    {"gpus", "The GPUs that are linked to each other, by Slurm's index from 0.",
     WHOLE(0, GP_MAX_GPUS_PER_NODE - 1), LIST, .flags = GP_KEY_REQUIRED},
    {"socket", "The socket that these GPUs are attached to, from 0.", WHOLE(0, GP_MAX_SOCKETS - 1),
     .flags = GP_KEY_REQUIRED},
    {0},
};

static const gp_key node_type_keys[] = {
    {"gpus", "How many GPUs of each model one node has.", WHOLE(1, GP_MAX_GPUS_PER_NODE),
     BY_NAME(gp_model_alphabet, GP_MAX_MODELS_PER_NODE),
     .flags = GP_KEY_DISCOVERED | GP_KEY_NOT_EMPTY},
    {"cpus", "The CPUs that Slurm can allocate on one node, as Slurm counts them.",
     WHOLE(1, GP_MAX_CPUS_PER_NODE)},
    {"memory", "The memory that Slurm can allocate on one node.", SIZE},
    {"cpus_per_gpu", "One GPU's share of CPUs. Default: cpus over the node's GPUs.", CPU_SHARE,
     PER_MODEL},
    {"memory_per_gpu", "One GPU's share of memory. Default: memory over the node's GPUs.", SIZE,
     PER_MODEL},
    {"cpus_by_gpu_count", "In place of cpus_per_gpu: the shares of 1, 2, 3... GPUs on a node.",
     CPU_SHARE, LIST},
    {"memory_by_gpu_count", "In place of memory_per_gpu: the shares of 1, 2, 3... GPUs on a node.",
     SIZE, LIST},
    {"partitions", "The partitions that hold these nodes. Default: any.", TEXT(slurm_name), LIST,
     .flags = GP_KEY_NOT_EMPTY},
    {"features", "Slurm features of these nodes. Node types that do not list one lack it.",
     TEXT(slurm_name), LIST, .most_items = GP_MAX_FEATURES},
    {"hosts", "These nodes, as a Slurm host list such as gpu[01-16].", TEXT(host_list), LIST},
    {"gres_type", "The GPUs' Type in gres.conf; empty for none. Default: the model's key.",
     TEXT(gp_model_alphabet), PER_MODEL, .flags = GP_KEY_OR_BLANK},
    {"driver", "The driver's version, for -C gpu_driver:VERSION.", VERSION},
    {"max_cuda", "The newest CUDA that the driver runs, for -C cuda:VERSION.", VERSION},
    {"sockets", "The sockets of one node. A list under nvlink needs it.", WHOLE(1, GP_MAX_SOCKETS)},
    {"threads_per_core", "How many of Slurm's CPUs make one core. Default: 1.",
     WHOLE(1, MOST_THREADS)},
    {"shards_per_gpu",
     "The shards of one GPU in gres.conf. A job for shards then has that part of a share.",
     WHOLE(1, GP_MAX_CPUS_PER_NODE)},
    {"nvlink", "The groups of linked GPUs, or \"all\" where any two are linked.", OBJECT(link_keys),
     LIST, .flags = GP_KEY_OR_ALL},
    {0},
};

const gp_key gp_match_keys[] = {
    [GP_MATCH_PARTITION] = {"partition", "The job's partition, or else Slurm's default.",
                            TEXT(pattern), LIST},
    [GP_MATCH_ACCOUNT] = {"account", "The job's account, or else the user's default.",
                          TEXT(pattern), LIST},
    [GP_MATCH_QOS] = {"qos", "The job's QOS, or else the one that Slurm would give it.",
                      TEXT(pattern), LIST},
    [GP_MATCH_USER] = {"user", "The name of the job's owner.", TEXT(pattern), LIST},
    [GP_MATCH_GROUP] = {"group", "Any of the owner's Unix groups.", TEXT(pattern), LIST},
    [GP_MATCH_RESERVATION] = {"reservation", "The reservation that the job names.", TEXT(pattern),
                              LIST},
    [GP_MATCH_JOB_TYPE] = {"job_type", "batch (sbatch) or interactive (salloc, srun).",
                           TEXT(pattern), LIST},
    [GP_MATCH_MODEL] = {"model", "The model that the job would get.", TEXT(pattern), LIST},
    [GP_MATCH_NODE_TYPE] = {"node_type", "The node type that the job would get.", TEXT(pattern),
                            LIST},
    [GP_MATCH_COUNT] = {0},
};

/* Choices stand in the order of their enums in policy.h, so the default comes first. */
const gp_key gp_rule_keys[] = {
    [GP_SET_MODE] = {"mode", "warn turns refusals into notices, audit only logs, off does nothing.",
                     CHOICE("enforce", "warn", "audit", "off"), SETTING(GP_KEY_WHOLE_PARTITION)},
    [GP_SET_WITHOUT_GPU] = {"without_gpu", "What becomes of a job that asks for no GPU.",
                            CHOICE("allow", "no_whole_node", "reject", "add"), SETTING(0)},
    [GP_SET_DEFAULT_MODEL] = {"default_model", "The model for a request that names none.",
                              TEXT(gp_model_alphabet), SETTING(GP_KEY_WHOLE_PARTITION)},
    [GP_SET_UNTYPED] = {"untyped", "Whether a request may leave the model open.",
                        CHOICE("allow", "reject"), SETTING(GP_KEY_WHOLE_PARTITION)},
    [GP_SET_ROUTE] = {"route", "Sends GPU jobs that name no partition here, if they fit.", BOOLEAN,
                      SETTING(GP_KEY_WHOLE_PARTITION)},
    [GP_SET_NOTICES] = {"notices",
                        "With false, accepted jobs are told nothing; with true, of NVLink too.",
                        BOOLEAN, SETTING(GP_KEY_WHOLE_PARTITION | GP_KEY_THREE_WAY)},
    [GP_SET_DENY] = {"deny", "Refuses GPU jobs, with this sentence.", TEXT(sentence),
                     SETTING(GP_KEY_OR_FALSE)},
    [GP_SET_FILL] = {"fill", "Gives a job its share of these, where it leaves them unsaid.",
                     CHOICE("cpus", "memory", "tasks"), LIST, SETTING(0)},
    [GP_SET_MAX_CPUS_PER_GPU] = {"max_cpus_per_gpu", "Replaces the node type's share of CPUs.",
                                 CPU_SHARE, SETTING(0)},
    [GP_SET_MAX_MEMORY_PER_GPU] = {"max_memory_per_gpu",
                                   "Replaces the node type's share of memory.", SIZE, SETTING(0)},
    [GP_SET_MIN_CPUS_PER_GPU] = {"min_cpus_per_gpu",
                                 "The fewest CPUs for each GPU. Unsaid CPUs are raised to it.",
                                 WHOLE(1, GP_MAX_CPUS_PER_NODE), SETTING(0)},
    [GP_SET_MAX_TASKS_PER_GPU] = {"max_tasks_per_gpu", "The most tasks for each GPU.",
                                  WHOLE(1, GP_MAX_CPUS_PER_NODE), SETTING(0)},
    [GP_SET_MAX_GPUS_PER_JOB] = {"max_gpus_per_job", "The most GPUs in one job.",
                                 WHOLE(1, MOST_IN_A_JOB), SETTING(0)},
    [GP_SET_MAX_NODES] = {"max_nodes", "The most nodes in one GPU job.", WHOLE(1, MOST_IN_A_JOB),
                          SETTING(0)},
    [GP_SET_MAX_TIME] = {"max_time", "The longest time limit. A job without one is given it.",
                         .kind = GP_KIND_TIME, SETTING(0)},
    [GP_SET_ALLOWED_GPUS_PER_NODE] = {"allowed_gpus_per_node",
                                      "The numbers of GPUs that a job may take on a node.",
                                      WHOLE(1, GP_MAX_ALLOWED_COUNT), LIST,
                                      SETTING(GP_KEY_NOT_EMPTY)},
    [GP_SET_WHOLE_NODE] = {"whole_node", "When a job may use --exclusive, --mem=0 and the like.",
                           CHOICE("all_gpus", "allow", "reject"), SETTING(0)},
    [GP_SET_FORBID] = {"forbid", "Refuses GPU jobs that use one of these options.",
                       .kind = GP_KIND_OPTION, LIST, SETTING(0)},
    [GP_SET_PAIRS] =
        {"pairs",
         "Whether jobs for two GPUs get a linked pair; where_linked leaves them all nodes.",
         CHOICE("require", "off", "where_linked"), SETTING(0)},
    [GP_SET_LINKS] = {"links", "Whether jobs for three or more GPUs are put on one linked group.",
                      CHOICE("off", "require"), SETTING(0)},
    [GP_SET_MIN_TIME] = {"min_time", "The shortest time limit. A job without one is given it.",
                         .kind = GP_KIND_TIME, SETTING(0)},
    [GP_SET_MIN_GPUS_PER_JOB] = {"min_gpus_per_job", "The fewest GPUs in one job.",
                                 WHOLE(1, MOST_IN_A_JOB), SETTING(0)},
    [GP_SET_MULTI_NODE] = {"multi_node", "When a job may have several nodes.",
                           CHOICE("allow", "fewest", "all_gpus"), SETTING(0)},
    [GP_SET_REQUIRE] = {"require", "Refuses GPU jobs that lack one of these options.",
                        .kind = GP_KIND_OPTION, LIST, SETTING(0)},
    [GP_SET_PARTITION_LIST] =
        {"partition_list",
         "What becomes of a job that does not fit all the partitions that it names.",
         CHOICE("trim", "refuse"), SETTING(GP_KEY_WHOLE_PARTITION)},
    [GP_SET_ALLOW_CPUS_PER_GPU] =
        {"allow_cpus_per_gpu", "Raises the limit on CPUs to at least this, and does nothing else.",
         CPU_SHARE, SETTING(0)},
    [GP_SET_ALLOW_MEMORY_PER_GPU] =
        {"allow_memory_per_gpu",
         "Raises the limit on memory to at least this, and does nothing else.", SIZE, SETTING(0)},
    [GP_SET_MAX_CPUS_WITHOUT_GPU] =
        {"max_cpus_without_gpu", "A job without GPUs that has more CPUs is kept off the GPU nodes.",
         WHOLE(1, MOST_IN_A_JOB), SETTING(0)},
    [GP_SET_MAX_MEMORY_WITHOUT_GPU] =
        {"max_memory_without_gpu",
         "A job without GPUs that has more memory is kept off the GPU nodes.", SIZE, SETTING(0)},
    [GP_SET_DEFAULT_QOS] =
        {"default_qos",
         "A GPU job that names no QOS gets the first of these that it fits and may use.",
         TEXT(slurm_name), LIST, .most_items = GP_MAX_DEFAULT_QOS, SETTING(GP_KEY_WHOLE_PARTITION)},
    [GP_SET_ADJUST] = {"adjust",
                       "Where every fault is of these kinds, the job is fixed instead of refused.",
                       CHOICE("time", "cpus", "memory", "partition", "whole_node"), LIST,
                       SETTING(0)},
    [GP_SET_MESSAGE] = {"message", "A sentence that is added to refusals.", TEXT(sentence),
                        SETTING(0)},
    [GP_SET_NOTICE] = {"notice", "A sentence that accepted jobs are told.", TEXT(sentence),
                       SETTING(0)},
    [GP_SETTING_COUNT] = {"when", "The rule applies where all of these match.",
                          OBJECT(gp_match_keys)},
    {"unless", "The rule does not apply where all of these match.", OBJECT(gp_match_keys),
     .flags = GP_KEY_NOT_EMPTY},
    {"from", "The rule applies from this date or time on, in the controller's time zone.",
     .kind = GP_KIND_DATE},
    {"until", "The rule ends at this time, or with this day.", .kind = GP_KIND_DATE,
     .flags = GP_KEY_END_OF_DAY},
    {"trial", "The rule binds no job; one that it would refuse is warned, or only logged.",
     CHOICE("warn", "audit")},
    {0},
};

static const gp_key top_keys[] = {
    {"$schema", "Where an editor finds the JSON Schema. It has no effect.", TEXT(free_text),
     .flags = GP_KEY_OR_BLANK},
    {"version", "The version of this format.", WHOLE(1, 1), .flags = GP_KEY_REQUIRED},
    {"discover", "Reads from Slurm the GPU nodes, and the facts, that node_types leaves out.",
     BOOLEAN},
    {"node_types", "Each kind of GPU node, under a name of your choice.", OBJECT(node_type_keys),
     BY_NAME(node_type_name, GP_MAX_NODE_TYPES), .flags = GP_KEY_DISCOVERED | GP_KEY_NOT_EMPTY},
    {"models", "More about a GPU model, under the name that users should type.", OBJECT(model_keys),
     BY_NAME(gp_model_alphabet, GP_MAX_MODELS)},
    {"rules", "What the site wants beyond the table. Later rules override earlier ones.",
     OBJECT(gp_rule_keys), LIST, .most_items = GP_MAX_RULES},
    {"help", "A link or a sentence that ends every refusal.", TEXT(sentence)},
    {"log", "Which decisions go to slurmctld's log.", CHOICE("refusals", "none", "changes", "all")},
    {"admin_comment", "Whether an edited job gets a note of its edits in AdminComment.", BOOLEAN},
    {0},
};

const gp_key gp_policy_key = {
    "gpu_policy.json", "A Slurm cluster's GPUs, and the rules for using them.", OBJECT(top_keys)};
