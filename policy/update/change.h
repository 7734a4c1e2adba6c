/* `scontrol update` of a job: what it sets, and what Slurm makes of that. */
#ifndef GP_CHANGE_H
#define GP_CHANGE_H

#include "policy/decide/decision.h"

/* What an update names. */
typedef struct {
    gp_job values; /* "" and 0 clear a field */
    uint64_t fields;
    bool may_stop_anywhere; /* it also has something that Slurm may refuse, and no gp_job shows */
    bool has_started;       /* its job runs, and so takes no edit */
    bool by_admin;          /* so it is edited where it fits, and otherwise only logged */
} gp_change;

typedef struct {
    gp_job current;   /* the job now, with the edits that it was given */
    gp_job requested; /* the same, were all of the change applied */
    uint64_t named;   /* the change's `fields` */
    bool may_stop_anywhere, has_started, by_admin;
} gp_update;

/* `record` is the job as Slurm holds it. The update borrows the strings of both. */
gp_update gp_update_of(const gp_job *record, const gp_change *change);

/* Whether the update gives a new value to any field of a set. */
bool gp_update_changes(const gp_update *update, uint64_t fields);

/* Sets of fields that change together. */
#define GP_GPU_FIELDS (GP_BIT(GP_FIELD_TRES_PER_TASK + 1) - GP_BIT(GP_FIELD_TRES_PER_JOB))
#define GP_PER_GPU_FIELDS (GP_BIT(GP_FIELD_CPUS_PER_TRES) | GP_BIT(GP_FIELD_MEM_PER_TRES))
#define GP_MEMORY_FIELDS \
    (GP_BIT(GP_FIELD_MEM_PER_NODE) | GP_BIT(GP_FIELD_MEM_PER_CPU) | GP_BIT(GP_FIELD_ALL_MEMORY))
#define GP_BINDING_FIELDS                                                   \
    (GP_BIT(GP_FIELD_TRES_PER_SOCKET) | GP_BIT(GP_FIELD_SOCKETS_PER_NODE) | \
     GP_BIT(GP_FIELD_ENFORCE_BINDING))
/* An admin's update that names all of these is from `gpu-policy refresh`. */
#define GP_REFRESHED_FIELDS \
    (GP_BIT(GP_FIELD_CONSTRAINT) | GP_BIT(GP_FIELD_PREFER) | GP_BIT(GP_FIELD_EXCLUDE))
#define GP_NODE_FIELDS                                                                   \
    (GP_BIT(GP_FIELD_CONSTRAINT) | GP_BIT(GP_FIELD_PREFER) | GP_BIT(GP_FIELD_NODELIST) | \
     GP_BIT(GP_FIELD_EXCLUDE))
#define GP_PLACE_FIELDS                                                             \
    (GP_BIT(GP_FIELD_PARTITION) | GP_BIT(GP_FIELD_ACCOUNT) | GP_BIT(GP_FIELD_QOS) | \
     GP_BIT(GP_FIELD_RESERVATION))

/* --- update.c: judging it. */

/* As gp_decide. The decision's `asked` is `requested`, and its edits are to join the update. */
void gp_decide_update(const gp_policy *policy, const gp_site *site, const gp_update *update,
                      gp_arena *arena, gp_decision *decision);

/*
 * --- note.c: the note in an edited job's AdminComment:
 *
 *     gpu_policy: features unset -> nvlink; max_nodes unset -> 1
 */

#define GP_NOTE_START "gpu_policy:"
#define GP_NOTE_UNSET "unset"
/* At its end, where refresh is to keep off. */
#define GP_NOTE_BY_ADMIN " features set by an admin"

/* Each field in which the two differ; "" for none. */
const char *gp_note_of(const gp_job *before, const gp_job *after, gp_arena *arena);

/* Whether a job with this AdminComment may be given a note: it has none, or one of ours. */
bool gp_note_has_room(const char *comment);

#endif
