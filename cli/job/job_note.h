/* Reading the note that the plugin leaves in a job's AdminComment. */
#ifndef CLI_JOB_NOTE_H
#define CLI_JOB_NOTE_H

#include "cli/common/output.h"

typedef struct {
    gp_job before, after; /* only the fields that it names */
    uint64_t exact;       /* those of them that were neither cut short nor escaped */
    bool by_admin;        /* an admin has set the job's features since */
} job_note;

/* It takes any text, and passes over what is no entry. */
job_note job_note_read(const char *comment, gp_arena *arena);

/* `job` less the noted edits to a set of fields, but for those that an update has replaced. */
gp_job job_note_undo(const job_note *note, const gp_job *job, uint64_t fields, gp_arena *arena);

/* The hosts of `list` that are not in `dropped`, as ranges; "" for none. */
const char *hosts_less(const char *list, const char *dropped, gp_arena *arena);

/* Whether two lists of hosts or partitions hold the same names, in whatever order. */
bool cli_same_names(const char *a, const char *b, gp_arena *arena);

#endif
