/* Which policy the controller has in force, from what its plugin keeps in StateSaveLocation. */
#ifndef CLI_IN_FORCE_H
#define CLI_IN_FORCE_H

#include "cli/common/output.h"
#include "cluster.h"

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

policy_in_force in_force_read(const slurm_cluster *cluster, gp_arena *arena);

/* Whether the policy file is known to be in force, and safely kept. */
bool in_force_is_sound(const policy_in_force *state);

void in_force_print(const policy_in_force *state, gp_arena *arena);
json_t *in_force_json(const policy_in_force *state);

#endif
