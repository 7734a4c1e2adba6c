/* Which Slurm is installed, and which Slurm our parts were built for. Each is like "24.11.5". */
#ifndef CLI_PLUGIN_FILE_H
#define CLI_PLUGIN_FILE_H

#include "policy/gpu_policy.h"

/* That of this command. */
const char *built_slurm_version(gp_arena *arena);

/* That of the scontrol in PATH, or NULL. */
const char *installed_slurm_version(gp_arena *arena);

/* That of a plugin, from the bytes of its file; NULL where they are not a Slurm plugin's. */
const char *plugin_slurm_version(gp_span file, gp_arena *arena);

#endif
