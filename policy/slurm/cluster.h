/*
 * The cluster as Slurm has it: nodes, partitions and reservations, as a plain value. The plugin and
 * the command both get it by way of one text, in the words of slurm.conf, which is also the form in
 * which it is saved.
 */
#ifndef GP_CLUSTER_H
#define GP_CLUSTER_H

#include "policy/util/map.h"

/* A node's GPUs of one type. */
typedef struct {
    const char *type; /* "" for none */
    uint32_t count;
} gp_live_gpus;

typedef struct {
    gp_live_gpus *items;
    size_t count;
    uint32_t total;
    uint64_t sockets; /* a bit for each that their Cores= are on; 0 until slurmd has said */
} gp_live_gres;

/* All figures are 0 for a node of which only the name is known. */
typedef struct {
    const char *name;
    gp_live_gres gpus;
    const char *other_gres;   /* "gpumem:80G,shard:a100:8"; NULL for none */
    const char *spec_cpus;    /* CpuSpecList; NULL for none */
    uint32_t smallest_socket; /* the CPUs that the list leaves there; 0 without one */
    uint32_t cpus;            /* like `memory_mib`, less what is set aside for the system */
    uint32_t sockets, threads_per_core;
    uint64_t memory_mib;
    gp_names features;          /* sorted */
    gp_names changing_features; /* those of them that are not active, or that a plugin can change */
    gp_names partitions;        /* none for a node that gets no jobs, such as a FUTURE one */
    bool is_hidden;             /* it gets jobs, but Slurm does not describe it */
} gp_live_node;

/* Two lists with commas, such as AllowAccounts and DenyAccounts; NULL where unset. */
typedef struct {
    const char *allowed, *denied;
} gp_live_door;

/* Each setting is the one in effect: the partition's own, or else the cluster's. 0 means unset. */
typedef struct {
    const char *name;
    const char *hosts; /* a host list; "" for none */
    uint32_t node_count, nodes_without_gpus;
    uint32_t default_minutes; /* DefaultTime, or else MaxTime; GP_FOREVER for no limit */
    uint32_t max_minutes;     /* GP_FOREVER for no limit */
    uint32_t min_nodes, max_nodes;
    uint32_t max_cpus_per_socket;
    uint64_t def_cpus_per_gpu;
    uint64_t def_mem_per_gpu, def_mem_per_cpu, def_mem_per_node; /* MiB; not both of the last two */
    uint64_t max_mem_per_cpu, max_mem_per_node;                  /* MiB; not both */
    bool is_exclusive;                                           /* every job gets whole nodes */
    bool whole_sockets;                                          /* CR_Socket */
    bool single_threads;                                         /* CR_CPU */
    bool tracks_memory;                                          /* CR_*_Memory */
    bool one_task_per_core;                                      /* CR_ONE_TASK_PER_CORE */
    bool least_loaded;                                           /* LLN, or CR_LLN */
    bool is_closed;        /* DRAIN or INACTIVE, so Slurm sends new jobs to... */
    const char *alternate; /* ...this partition; NULL for none */

    uint32_t tier;              /* PriorityTier */
    const char *qos;            /* its own, whose limits bind all its jobs */
    const char *allowed_groups; /* NULL for all */
    gp_live_door account_door, qos_door;
    bool is_root_only, needs_reservation;
    bool is_hidden; /* by Hidden=YES, or by PrivateData=partitions */
} gp_live_partition;

typedef struct {
    const char *name;
    const char *hosts;     /* a host list; "" for none */
    const char *partition; /* of a job that names none; NULL for the default partition */
    bool is_magnetic;      /* it draws in jobs that do not name it */
    bool is_flexible;      /* FLEX or ANY_NODES: its jobs may run on other nodes too */
} gp_live_reservation;

/* Nodes are sorted by name and number; the other lists are in Slurm's order. */
typedef struct gp_cluster {
    struct {
        gp_live_node **items;
        size_t count;
    } nodes;
    struct {
        gp_live_partition **items;
        size_t count;
    } partitions;
    struct {
        gp_live_reservation **items;
        size_t count;
    } reservations;
    const char *default_partition; /* NULL for none */
    gp_map nodes_by_name, partitions_by_name, reservations_by_name;
} gp_cluster;

/* Each gives NULL for a name that Slurm does not know, and where either argument is NULL. */

static inline const gp_live_node *gp_cluster_node(const gp_cluster *cluster, const char *name)
{
    return cluster && name ? gp_map_find(&cluster->nodes_by_name, gp_span_of(name)) : NULL;
}

static inline const gp_live_partition *gp_cluster_partition(const gp_cluster *cluster,
                                                            const char *name)
{
    return cluster && name ? gp_map_find(&cluster->partitions_by_name, gp_span_of(name)) : NULL;
}

/*
 * A cluster as text, in the words of slurm.conf:
 *
 *     NodeName=gpu[01-04] CPUs=32 Sockets=2 ThreadsPerCore=1 RealMemory=262144 Gres=gpu:a100:4
 *     PartitionName=DEFAULT SelectTypeParameters=CR_CORE_MEMORY DefMemPerCPU=1000
 *     PartitionName=gpu Nodes=gpu[01-04] Default=YES MaxTime=2-00:00:00 DefCpuPerGPU=4
 *     ReservationName=course Nodes=gpu01 PartitionName=gpu Flags=MAGNETIC
 *
 * CPUs and RealMemory are what jobs can have; a node without CPUs gets no jobs. DEFAULT holds the
 * cluster's own settings. Other keys are skipped, so a line from `scontrol --oneliner show` will do
 * for a partition or a reservation, and a later release may add keys.
 */

/* The cluster, all in `arena`. Or NULL, with `*why` set to "line 3: ..." or "out of memory". */
const gp_cluster *gp_cluster_read(gp_span text, gp_arena *arena, const char **why);

/* Adds the shortest text that reads back as the same. */
void gp_text_add_cluster(gp_text *text, const gp_cluster *cluster);

/* "gpu:a100:4,gpu:1g.10gb:7" */
const char *gp_gres_text(const gp_live_gres *gres, gp_arena *arena);

#endif
