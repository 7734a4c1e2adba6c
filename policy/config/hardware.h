/* A policy's table: the GPU models, and the node types that hold them. */
#ifndef GP_HARDWARE_H
#define GP_HARDWARE_H

#include "policy/util/text.h"

/* The engine's arithmetic cannot overflow within these. */
enum {
    GP_MAX_GPUS_PER_NODE = 1024,
    GP_MAX_MODELS_PER_NODE = 32,
    GP_MAX_CPUS_PER_NODE = 65533,
    GP_MAX_MEMORY_MIB = 1 << 30,
    GP_MAX_ALLOWED_COUNT = 64,
};

/* Both count from 1; the column counts characters. */
typedef struct {
    uint32_t line, column;
} gp_place;

typedef struct {
    const char *text; /* as written; NULL where the policy is silent */
    uint64_t number;  /* from gp_read_version */
} gp_version;

/* What a share is made of: CPUs are in thousandths, memory is in MiB. */
typedef enum { GP_CPUS, GP_MEMORY, GP_RESOURCE_COUNT } gp_resource;

/* Throughout the table, 0 and NULL mean that the policy is silent. */
typedef struct {
    const char *key;
    gp_place place;
    gp_names aliases;
    const char *description, *retired;
    uint64_t gpu_memory_mib, most_gpu_memory_mib; /* they differ where a name has several sizes */
    gp_version compute_capability, min_cuda, max_cuda;
    uint64_t charge_per_hour; /* thousandths */
    bool slice;
    struct {
        bool gpu_memory, compute_capability, slice;
    } stated; /* by its entry; the others go by its names */
} gp_model;

/* The GPUs of one model on one node type. */
typedef struct {
    const struct gp_node_type *node;
    const gp_model *model;
    const char *gres_type; /* never NULL; "" where Slurm knows no type */
    uint32_t count;
    uint32_t id; /* its index among all of the policy's, in file order */
    uint64_t per_gpu[GP_RESOURCE_COUNT];
} gp_node_gpus;

typedef enum {
    GP_NVLINK_NONE,
    GP_NVLINK_ALL,        /* any two GPUs are linked */
    GP_NVLINK_PER_SOCKET, /* each socket's GPUs form one linked group */
    GP_NVLINK_PAIRS,      /* every GPU is linked, in several groups on a socket */
    GP_NVLINK_PARTIAL,    /* some GPUs are unlinked */
} gp_nvlink;

typedef struct {
    const uint32_t *gpus;
    size_t gpu_count;
    uint32_t socket;
} gp_link_group;

typedef struct gp_node_type {
    const char *name;
    gp_place place;
    gp_node_gpus *models;
    size_t model_count;
    uint32_t gpus; /* over all models; 0 in an entry of the table that leaves them to Slurm */
    uint32_t shards_per_gpu;
    uint32_t cpus;
    uint64_t memory_mib;
    const uint64_t *by_gpu_count[GP_RESOURCE_COUNT]; /* the shares of 1, 2, 3... GPUs, and then 0 */
    gp_names partitions, features;
    const char *hosts;        /* one host list */
    bool may_have_more_hosts; /* its entry lists none, and not every GPU node is accounted for */
    gp_version driver, max_cuda;
    const char *other_gres; /* as a live node's; NULL where the nodes are unknown */
    uint32_t sockets;
    uint32_t smallest_socket;  /* its CPUs, under a CpuSpecList; else 0 */
    uint32_t threads_per_core; /* at least 1 */
    gp_nvlink nvlink;
    bool has_lost_links; /* with a GPU, and will have them again once it is mended */
    const gp_link_group *links;
    size_t link_count;
} gp_node_type;

typedef struct {
    gp_node_type *items;
    size_t count;
} gp_node_table;

/* One way in which the table and the cluster differ. */
typedef struct {
    const gp_node_type *type;     /* in the table; NULL for nodes that it lacks */
    const char *hosts;            /* "" where it is of no node in particular */
    const char *key;              /* of the node type: "memory" */
    const char *policy, *cluster; /* "256G" and "250G"; "" where one has nothing */
} gp_drift;

typedef struct {
    gp_drift *items;
    size_t count;
} gp_drifts;

/* True too where the node type lists no partitions, or `partition` is NULL, for unknown. */
static inline bool gp_node_in_partition(const gp_node_type *node, const char *partition)
{
    return !partition || !node->partitions.count ||
           gp_names_hold(&node->partitions, gp_span_of(partition));
}

/* The node's GPUs of this model, or NULL. */
static inline const gp_node_gpus *gp_node_gpus_of(const gp_node_type *node, const gp_model *model)
{
    for (size_t i = 0; i < node->model_count; i++)
        if (node->models[i].model == model)
            return &node->models[i];
    return NULL;
}

/* How many of the node's GPUs Slurm knows by this type. */
static inline uint32_t gp_gpus_of_type(const gp_node_type *node, const char *gres_type)
{
    uint32_t gpus = 0;
    for (size_t i = 0; i < node->model_count; i++)
        if (gp_same_text(node->models[i].gres_type, gres_type))
            gpus += node->models[i].count;
    return gpus;
}

/* The node's CPUs in thousandths, or its memory; 0 where the policy is silent. */
static inline uint64_t gp_node_total(const gp_node_type *node, gp_resource resource)
{
    return resource == GP_CPUS ? node->cpus * UINT64_C(1000) : node->memory_mib;
}

/*
 * One GPU's share by the table, times the node's GPUs: that is a whole number even for 1000G over
 * 3. 0: no limit.
 */
static inline uint64_t gp_share_times_gpus(const gp_node_gpus *gpus, gp_resource resource)
{
    uint64_t stated = gpus->per_gpu[resource];
    return stated ? stated * gpus->node->gpus : gp_node_total(gpus->node, resource);
}

/* Choosing GPUs by what they can do: "gpu_mem:40G", "gpu_cc:8.0", "gpu_driver:460", "cuda:11.2". */
typedef enum { GP_NO_PROPERTY, GP_GPU_MEM, GP_GPU_CC, GP_GPU_DRIVER, GP_CUDA } gp_property_kind;

typedef struct {
    gp_property_kind kind;
    uint64_t value; /* MiB, or a version's number */
} gp_property;

const char *gp_property_name(gp_property_kind kind); /* "gpu_mem" */

/* A term that is no property reads as GP_NO_PROPERTY. False where a property has a bad value. */
bool gp_property_read(gp_span text, gp_property *property);

/* GPUs of which the policy does not state the property never have it. */
bool gp_property_holds(gp_property property, const gp_node_gpus *node_gpus);

/* What these GPUs have of this kind, as "40G" or "11.0 to 12.2"; "" where the policy is silent. */
const char *gp_property_of(gp_property_kind kind, const gp_node_gpus *node_gpus, gp_arena *arena);

#endif
