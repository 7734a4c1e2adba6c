/*
 * The note in an edited job's AdminComment:
 *
 *     gpu_policy: features unset -> nvlink; max_nodes unset -> 1
 */
#ifndef GP_NOTE_H
#define GP_NOTE_H

#include "policy/slurm/job.h"

#define GP_NOTE_START "gpu_policy:"
#define GP_NOTE_UNSET "unset"
/* At its end, where refresh is to keep off. */
#define GP_NOTE_BY_ADMIN " features set by an admin"

/* Each field in which the two differ; "" for none. */
const char *gp_note_of(const gp_job *before, const gp_job *after, gp_arena *arena);

/* Whether a job with this AdminComment may be given a note: it has none, or one of ours. */
bool gp_note_has_room(const char *comment);

#endif
