/*
 * What both plugins know. First their name: Slurm loads a plugin only if it was built for the very
 * same release, and none can be loaded outside Slurm to be asked, so the command looks for this in
 * their files.
 */
#ifndef GP_MARKER_H
#define GP_MARKER_H

#include <slurm/slurm_version.h>

#define MARKER_QUOTED(number) #number
#define MARKER_TEXT_OF(number) MARKER_QUOTED(number)

#define MARKER_START "GPU policy, built for Slurm "
#define MARKER_PLUGIN_NAME MARKER_START MARKER_TEXT_OF(SLURM_VERSION_NUMBER) /* "0x180b05" */

/*
 * In a batch job whose CPUs were lowered, such as "16 8": what it asked for and what it has. The
 * controller exports them, and the client plugin lowers the job's steps to match.
 */
#define MARKER_CPUS_PER_TASK "GPU_POLICY_CPUS_PER_TASK"
#define MARKER_CPUS_PER_GPU "GPU_POLICY_CPUS_PER_GPU"

#endif
