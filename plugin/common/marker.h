/*
 * The name of both plugins. Slurm loads a plugin only if it was built for the very same release,
 * and none can be loaded outside Slurm to be asked, so the command looks for this in their files.
 */
#ifndef GP_MARKER_H
#define GP_MARKER_H

#include <slurm/slurm_version.h>

#define MARKER_QUOTED(number) #number
#define MARKER_TEXT_OF(number) MARKER_QUOTED(number)

#define MARKER_START "GPU policy, built for Slurm "
#define MARKER_PLUGIN_NAME MARKER_START MARKER_TEXT_OF(SLURM_VERSION_NUMBER) /* "0x180b05" */

#endif
