/* From names to a host list: the way back from hostlist.h. */
#ifndef GP_HOST_RANGES_H
#define GP_HOST_RANGES_H

#include "policy/util/text.h"

/* "big1,gpu[01-04,07]": sorted, whatever the order of `hosts`. "" when memory runs out. */
const char *gp_host_ranges(gp_names hosts, gp_arena *arena);

#endif
