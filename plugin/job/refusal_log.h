/*
 * Slurm's logger takes several times as long as a remembered refusal does, so a thread of ours
 * calls it once the hook has gone on. Other lines are not put off: a job that is let in has its id
 * only in the line that Slurm logs next.
 */
#ifndef GP_REFUSAL_LOG_H
#define GP_REFUSAL_LOG_H

#include <stdbool.h>

bool refusal_log_start(void);

/* Logs what is left first. */
void refusal_log_stop(void);

/* Takes over a line from Slurm's allocator. False, and leaves it, where too many are waiting. */
bool refusal_log_add(char *line);

#endif
