/*
 * Rewriting the GPUs in an option's value, or in the variable that stands for it. A job's steps
 * read those, not the job, so they must come to name a type that the job has.
 */
#ifndef GP_RENAME_H
#define GP_RENAME_H

#include "policy/config/policy.h"
#include "policy/slurm/notation.h"

enum { GP_FIRST_GPU_OPTION = GP_OPT_GRES, GP_LAST_GPU_OPTION = GP_OPT_TRES_PER_TASK };

/* May change the `type` and `count` of one GPU item. */
typedef void gp_gpu_editor(gp_tres *gpu, void *context);

/* The value of a GPU option after `edit` has seen each GPU; `value` itself where none changed. */
const char *gp_edit_gpus(gp_option option, const char *value, gp_gpu_editor *edit, void *context,
                         gp_arena *arena);

/* The value without the GPUs that Slurm would pass over: counts of 0, and repeats of a type. */
const char *gp_tidy_gpus(gp_option option, const char *value, gp_arena *arena);

/* Gives each known name the type that Slurm knows it by, or none where it has several. */
const char *gp_rename_gpus(const gp_policy *policy, gp_option option, const char *value,
                           gp_arena *arena);

/*
 * What the client plugin does to the options of salloc or srun. Where a type alone would not select
 * the model, a new job gets the model's name as a constraint. Returns the notice to print, or "".
 */
const char *gp_rename_options(const gp_policy *policy, gp_options *options, bool is_step,
                              gp_arena *arena);

#endif
