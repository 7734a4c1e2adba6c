/* Which Slurm is installed, and which Slurm our parts were built for. Each is like "24.11.5". */
#ifndef CLI_PLUGIN_FILE_H
#define CLI_PLUGIN_FILE_H

#include "policy/gpu_policy.h"

/* That of this command. */
const char *built_slurm_version(gp_arena *arena);

/* That of the scontrol in PATH, or NULL. */
const char *installed_slurm_version(gp_arena *arena);

/*
 * That of a plugin of ours, from its file: "" for one that is too old to say; NULL for no plugin.
 */
const char *plugin_slurm_version(gp_span file, gp_arena *arena);

#endif
