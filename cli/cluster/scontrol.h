/*
 * Readers of what `scontrol show` prints of nodes, partitions and settings, on any release. They
 * take any bytes. Whatever is missing or unreadable comes back as 0, "" or an empty list.
 */
#ifndef CLI_SCONTROL_H
#define CLI_SCONTROL_H

#include "policy/gpu_policy.h"
#include "policy/slurm/fields.h"

/* The GPUs of one type on a node, or those of them that are in use. */
typedef struct {
    const char *type; /* "" for none */
    uint32_t count;
    uint64_t indexes; /* bit (1 << index) for each of the node's first 64, where Slurm names them */
    uint64_t sockets; /* the same of the sockets that their Cores= are on; 0 without Cores= */
} slurm_gpus;

typedef struct {
    slurm_gpus *items;
    size_t count;
    uint32_t total;
    uint64_t indexes;
} slurm_gres;

typedef struct {
    const char *name;
    const char *gres, *spec_cpus; /* as shown */
    slurm_gres gpus, used_gpus;
    uint32_t cpus, used_cpus; /* `cpus` and `memory_mib` leave out what is set aside */
    uint64_t memory_mib, used_memory_mib;
    uint32_t sockets, cores_per_socket;
    uint32_t threads_per_core;                      /* Slurm CPUs on a core: at least 1 */
    gp_names features, active_features, partitions; /* sorted */
    bool has_registered;                            /* its slurmd has reported its gres.conf */
    bool is_dynamic; /* it is in no slurm.conf, so it may come and go */
    bool is_future;  /* Slurm knows its name, and gives it no jobs */
    bool takes_jobs; /* now, and from anyone */
} slurm_node;

typedef struct {
    slurm_node *items;
    size_t count;
} slurm_nodes;

/* The value of the first word "Key=value" in `text`. */
uint64_t scontrol_number(gp_span text, const char *key);

/* The value of the line "Key = value" of `scontrol show config`. */
gp_span scontrol_setting(gp_span config, const char *key);

typedef struct {
    bool has_ours;
    gp_names others, after_ours;
} plugin_list;

/* Reads a setting such as JobSubmitPlugins. */
plugin_list scontrol_plugins(gp_span config, const char *key, gp_arena *arena);

/* The GPUs in a list such as "gpu:a100:2(IDX:0,2),scratch:1". */
slurm_gres scontrol_read_gres(gp_span list, gp_arena *arena);

static inline uint32_t gpu_count(uint64_t set)
{
    return (uint32_t)__builtin_popcountll(set);
}

/* As `indexes` has them. */
uint64_t gpus_of_group(const gp_link_group *group);

/* How many of a node's GPUs of one type are among `some`. Slurm may name them by index alone. */
uint32_t gpus_of_type(const slurm_gres *some, const slurm_node *node, const char *type);

/*
 * Reads `scontrol --details show node`. A node's Reason and Comment are free text, and never change
 * its fields; but they can add what looks like a further node, so only the first one is certain.
 */
slurm_nodes scontrol_read_nodes(gp_span text, gp_arena *arena);

#endif
