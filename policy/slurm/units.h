/* Numbers, sizes, times and versions, as Slurm and the policy file write them. */
#ifndef GP_UNITS_H
#define GP_UNITS_H

#include "policy/util/text.h"

#define GP_FOREVER UINT32_MAX /* minutes */

/* Digits only. False for anything else, and on overflow. */
bool gp_read_count(gp_span text, uint64_t *count);

/* "4.5" is 4500. False for a sign, an exponent or a fourth decimal. */
bool gp_read_thousandths(gp_span text, uint64_t *thousandths);

/* "48G", "48 GiB", "17.5gb": binary units, at most three decimals, rounded down to MiB. */
bool gp_read_size(gp_span text, uint64_t *mib);

/* The forms of --time, rounded up to minutes. As there, 0 and "unlimited" give GP_FOREVER. */
bool gp_read_minutes(gp_span text, uint32_t *minutes);

/* Up to three dotted numbers as one that sorts as they do. "460" equals "460.0.0". */
bool gp_read_version(gp_span text, uint64_t *version);

/* Each writes a form that reads back as the same value. */
void gp_text_add_size(gp_text *text, uint64_t mib);           /* "48G" or "1500M", as for --mem */
void gp_text_add_minutes(gp_text *text, uint32_t minutes);    /* "12:00:00" or "2-00:00:00" */
void gp_text_add_thousandths(gp_text *text, uint64_t number); /* 4500 is "4.5", 6000 is "6" */

#endif
