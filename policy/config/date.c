/* Reads a date strictly: a rule must not end on a day that nobody meant. */
#include "keys.h"

#include <string.h>

static bool has_shape(const char *text, size_t length)
{
    static const char shape[] = "0000-00-00T00:00:00";
    if (length != strlen("2027-01-31") && length != strlen("2027-01-31T18:00") &&
        length != strlen(shape))
        return false;
    for (size_t i = 0; i < length; i++) {
        bool fits = shape[i] == '0' ? gp_is_digit(text[i]) : text[i] == shape[i];
        if (!fits && !(shape[i] == 'T' && text[i] == ' '))
            return false;
    }
    return true;
}

bool gp_read_date(const char *text, bool to_its_end, time_t *time)
{
    struct tm parts = {0};
    size_t length = strlen(text);
    const char *clock = has_shape(text, length) ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    if (!clock ||
        (*clock &&
         !strptime(clock + 1, strlen(clock + 1) > strlen("18:00") ? "%H:%M:%S" : "%H:%M", &parts)))
        return false;
    /* mktime would take the 30th of February for a day in March. */
    struct tm checked = parts;
    if (timegm(&checked) <= 0 || checked.tm_mon != parts.tm_mon)
        return false;
    parts.tm_mday += to_its_end && !*clock;
    parts.tm_isdst = -1;
    *time = mktime(&parts);
    return *time > 0;
}
