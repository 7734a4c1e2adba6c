/* The table of options. */
#include "options.h"

_Static_assert(GP_OPTION_COUNT <= 64, "a rule keeps its forbidden options in 64 bits");

#define ROW(option, ...) {.name = __VA_ARGS__},

const gp_option_row gp_option_rows[GP_OPTION_COUNT] = {GP_OPTIONS(ROW)};

const char *gp_option_name(gp_option option)
{
    return gp_option_rows[option].name;
}
