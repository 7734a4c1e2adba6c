/* The dates in a rule's `from` and `until`, in the local time zone. */
#ifndef GP_DATE_H
#define GP_DATE_H

#include <time.h>

#include "policy/util/text.h"

/*
 * Reads "2027-01-31", "2027-01-31T18:00" or "2027-01-31 18:00:00". A date alone is the start of
 * its day, or with `to_its_end` that of the next. It may read the zone's file, so no hook calls it.
 */
bool gp_read_date(const char *text, bool to_its_end, time_t *time);

#endif
