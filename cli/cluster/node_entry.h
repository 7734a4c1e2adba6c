/* Writing a policy's entries for a person to read and edit. */
#ifndef CLI_NODE_ENTRY_H
#define CLI_NODE_ENTRY_H

#include "cli/common/output.h"
#include "node_group.h"

/* The model of GPUs that Slurm knows no type for. */
#define UNTYPED_MODEL "generic"

/* The key of the model that Slurm calls `gres_type`: as `policy`, which may be NULL, has it. */
const char *entry_model_key(const char *gres_type, const gp_policy *policy, gp_arena *arena);

/* What a MIG profile's name says of it, as a `models` entry; NULL for a whole GPU. */
json_t *entry_of_slice(const char *gres_type, gp_arena *arena);

/* A `node_types` entry for these nodes, and a name for it that is not yet `taken`. */
json_t *entry_of_group(const node_group *group, const gp_policy *policy, gp_arena *arena);
const char *entry_name(const node_group *group, gp_map *taken, gp_arena *arena);

/* JSON on one line; and on several, broken only where a line would be too long. */
const char *entry_on_one_line(const json_t *value, gp_arena *arena);
const char *entry_laid_out(const json_t *value, gp_arena *arena);

#endif
