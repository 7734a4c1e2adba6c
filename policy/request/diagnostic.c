/* Look-ups in the table of codes. */
#include "diagnostic.h"

#define ROW(code, ...) {__VA_ARGS__},

static const struct {
    const char *name;
    unsigned traits;
} codes[] = {GP_CODES(ROW)};

const char *gp_code_name(gp_code code)
{
    return codes[code].name;
}

bool gp_code_is(gp_code code, gp_code_trait trait)
{
    return codes[code].traits & trait;
}
