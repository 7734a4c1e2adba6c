/* What stands in for scontrol and for Slurm's record of a job, where a case is an update. */
#ifndef CLI_SCONTROL_UPDATE_H
#define CLI_SCONTROL_UPDATE_H

#include "cli/common/output.h"

/* Adds a word such as NumCPUs=8 to a change. Returns NULL, or what is wrong with the word. */
const char *cli_change_read(gp_change *change, const char *word, gp_arena *arena);

/* The job that Slurm holds, and shows to the hook, once it has accepted this one. */
gp_job cli_record_of(const gp_decision *submission);

#endif
