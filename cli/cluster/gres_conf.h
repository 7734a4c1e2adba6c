/* Which GPUs are linked, from gres.conf or from what `slurmd -G` printed. Slurm shows it nowhere
 * else. */
#ifndef CLI_GRES_CONF_H
#define CLI_GRES_CONF_H

#include "cli/common/command.h"
#include "cluster.h"

/* A line that has Links=. A mask has a bit for each GPU, by Slurm's index. */
typedef struct {
    const char *type;
    uint32_t index, gpu_count;
    uint64_t peers;
    bool has_cores;
    uint64_t first_core, last_core;
} gres_device;

typedef struct {
    gres_device *items;
    size_t count;
} gres_devices;

typedef struct {
    const slurm_cluster *cluster;
    gp_arena *arena;
    gp_map by_host;       /* to gres_devices */
    gres_devices unnamed; /* of the lines that name no node */
    bool autodetects;     /* so the file need not have the links */
    bool is_from_slurmd;  /* so one node may stand for its like */
} gres_conf;

/* Adds a file's lines to `conf`, or says what is wrong with them. `depth` counts Includes. */
cli_status gres_conf_read(const char *path, unsigned depth, gres_conf *conf);

/*
 * Gives each of a policy's `node_types` its "nvlink", from the file at `path`; with NULL, from the
 * cluster's gres.conf if it is here. Nodes whose links differ get an entry of their own.
 */
cli_status gres_add_links(json_t *node_types, const char *path, const slurm_cluster *cluster,
                          gp_arena *arena);

#endif
