/* Slurm's releases as text: the installed one, ours, and the one in a plugin's marker. */
#include "plugin_file.h"

#include <stdlib.h>
#include <string.h>

#include "cli/common/output.h"
#include "cluster.h"
#include "plugin/common/marker.h"

static const char *version_text(uint32_t number, gp_arena *arena)
{
    return gp_format(arena, "%u.%02u.%u", SLURM_VERSION_MAJOR(number), SLURM_VERSION_MINOR(number),
                     SLURM_VERSION_MICRO(number));
}

const char *built_slurm_version(gp_arena *arena)
{
    return version_text(SLURM_VERSION_NUMBER, arena);
}

const char *installed_slurm_version(gp_arena *arena)
{
    gp_span said, name;
    if (SLURM_ASK(arena, &said, "scontrol", "--version") || !gp_span_next(&said, ' ', &name))
        return NULL;
    char *version = cli_copy(arena, gp_span_trim(said));
    version[strspn(version, "0123456789.")] = '\0'; /* drops a suffix such as "-0rc1" */
    return version;
}

const char *plugin_slurm_version(gp_span file, gp_arena *arena)
{
    static const char start[] = MARKER_START, type[] = "/gpu_policy";
    const char *marker = memmem(file.start, file.length, start, strlen(start));
    if (!marker)
        return memmem(file.start, file.length, type, sizeof(type)) ? "" : NULL;
    const char *number = marker + strlen(start);
    size_t length = gp_min((size_t)(file.start + file.length - number), sizeof("0x180b05"));
    return version_text((uint32_t)strtoul(cli_copy(arena, (gp_span){number, length}), NULL, 0),
                        arena);
}
