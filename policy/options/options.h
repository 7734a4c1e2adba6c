/*
 * What sbatch, salloc and srun make of their options. `gpu-policy explain` needs it to see a job
 * as the controller would, and a Try: line needs it to be tested as the user would type it.
 */
#ifndef GP_OPTIONS_H
#define GP_OPTIONS_H

#include "option.h"
#include "policy/slurm/job.h"
#include "policy/slurm/quirks.h"

/* Builds the job that the client would send. Returns NULL, or why the client would refuse to. */
const char *gp_options_to_job(const gp_options *options, const gp_slurm_quirks *quirks,
                              gp_arena *arena, gp_job *job);

/* The client's first check, of each value by itself. Returns NULL, or why it would refuse one. */
const char *gp_options_check_values(const gp_options *options, const gp_slurm_quirks *quirks,
                                    gp_arena *arena);

/*
 * The reverse: the options that most likely made this job, less what the client derives. For a job
 * that a client made, they give that job again.
 */
void gp_options_from_job(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena,
                         gp_options *options);

/*
 * A job does not show whether `-N2 --ntasks-per-node=4` came with `-n8`. This is the other
 * reading, in which the user typed all that they may have. Advice should hold under both.
 */
void gp_options_spell_out(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena,
                          gp_options *options);

#endif
