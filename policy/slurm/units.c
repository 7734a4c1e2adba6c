/* Numbers, sizes, times and versions, in integers only, so that no locale has a say. */
#include "notation.h"

#include <string.h>

enum { THOUSAND = 1000, VERSION_PARTS = 3, VERSION_PART_BITS = 20, MINUTES_A_DAY = 24 * 60 };

/* Reads up to `most` numbers with `separator` between them. Returns how many; 0 for bad text. */
static size_t read_parts(gp_span text, const char *separator, uint64_t *parts, size_t most)
{
    size_t count = 0;
    do
        if (count == most || !gp_take_count(&text, &parts[count++]))
            return 0;
    while (gp_span_skip(&text, separator));
    return text.length ? 0 : count;
}

bool gp_read_count(gp_span text, uint64_t *count)
{
    uint64_t sum = 0;
    GP_EACH_OF (digit, text.start, text.length)
        if (!gp_is_digit(*digit) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, *digit - '0', &sum))
            return false;
    if (text.length)
        *count = sum;
    return text.length;
}

bool gp_take_count(gp_span *rest, uint64_t *count)
{
    return gp_read_count(gp_span_digits(rest), count);
}

static bool take_thousandths(gp_span *rest, uint64_t *thousandths)
{
    uint64_t whole, fraction = 0;
    if (!gp_take_count(rest, &whole) || whole >= UINT64_MAX / THOUSAND)
        return false;
    if (gp_span_skip(rest, ".")) {
        size_t before = rest->length;
        if (!gp_take_count(rest, &fraction) || before - rest->length > 3)
            return false;
        for (size_t decimals = before - rest->length; decimals < 3; decimals++)
            fraction *= 10;
    }
    *thousandths = whole * THOUSAND + fraction;
    return true;
}

bool gp_read_thousandths(gp_span text, uint64_t *thousandths)
{
    return take_thousandths(&text, thousandths) && !text.length;
}

unsigned gp_unit_power(gp_span unit)
{
    static const char letters[] = {'k', 'm', 'g', 't', 'p'};
    gp_span first = gp_span_take(&unit, 1);
    const char *letter =
        first.length ? memchr(letters, gp_lower(*first.start), sizeof(letters)) : NULL;
    bool ends_well =
        !unit.length || gp_span_is_any_case(unit, "b") || gp_span_is_any_case(unit, "ib");
    return letter && ends_well ? (unsigned)(letter - letters) + 1 : 0;
}

bool gp_read_size(gp_span text, uint64_t *mib)
{
    uint64_t thousandths, milli_kib;
    text = gp_span_trim(text);
    if (!take_thousandths(&text, &thousandths))
        return false;
    unsigned power = gp_unit_power(gp_span_trim(text));
    if (!power || __builtin_mul_overflow(thousandths, UINT64_C(1) << 10 * (power - 1), &milli_kib))
        return false;
    *mib = milli_kib / THOUSAND / 1024;
    return true;
}

/* Without days, one or two fields start at the minutes; all other forms start at the hours. */
static bool read_seconds(gp_span text, uint64_t *seconds)
{
    static const uint64_t seconds_in_field[] = {3600, 60, 1};
    uint64_t days = 0, fields[3];
    bool has_days = text.length && memchr(text.start, '-', text.length);
    if (has_days &&
        (!gp_take_count(&text, &days) || !gp_span_skip(&text, "-") || days > UINT32_MAX))
        return false;
    size_t count = read_parts(text, ":", fields, 3);
    size_t first = has_days || count == 3 ? 0 : 1;
    *seconds = days * MINUTES_A_DAY * 60;
    for (size_t i = 0; i < count; i++) {
        if (fields[i] > UINT32_MAX)
            return false;
        *seconds += fields[i] * seconds_in_field[first + i];
    }
    return count > 0;
}

bool gp_read_minutes(gp_span text, uint32_t *minutes)
{
    uint64_t seconds = 0;
    text = gp_span_trim(text);
    bool forever = gp_span_is(text, "-1") || gp_span_is_any_case(text, "unlimited") ||
                   gp_span_is_any_case(text, "infinite");
    if (!forever && (!read_seconds(text, &seconds) || seconds / 60 >= INT32_MAX))
        return false;
    *minutes = seconds ? (uint32_t)((seconds + 59) / 60) : GP_FOREVER;
    return true;
}

bool gp_read_version(gp_span text, uint64_t *version)
{
    uint64_t parts[VERSION_PARTS] = {0}, packed = 0;
    if (!read_parts(text, ".", parts, VERSION_PARTS))
        return false;
    for (size_t i = 0; i < VERSION_PARTS; i++) {
        if (parts[i] >> VERSION_PART_BITS)
            return false;
        packed = packed << VERSION_PART_BITS | parts[i];
    }
    *version = packed;
    return true;
}

void gp_text_add_size(gp_text *text, uint64_t mib)
{
    bool whole_gib = mib && mib % 1024 == 0;
    gp_text_printf(text, whole_gib ? "%juG" : "%juM", whole_gib ? mib / 1024 : mib);
}

const char *gp_size_text(gp_arena *arena, uint64_t mib)
{
    gp_text text = gp_text_in(arena);
    gp_text_add_size(&text, mib);
    return gp_text_string(&text);
}

void gp_text_add_minutes(gp_text *text, uint32_t minutes)
{
    if (minutes == GP_FOREVER) {
        gp_text_add(text, "unlimited");
        return;
    }
    if (minutes >= MINUTES_A_DAY)
        gp_text_printf(text, "%u-", minutes / MINUTES_A_DAY);
    gp_text_printf(text, "%02u:%02u:00", minutes / 60 % 24, minutes % 60);
}

void gp_text_add_thousandths(gp_text *text, uint64_t number)
{
    gp_text_add_number(text, number / THOUSAND);
    if (number % THOUSAND)
        gp_text_add(text, ".");
    for (uint64_t rest = number % THOUSAND; rest; rest = rest * 10 % THOUSAND)
        gp_text_add_number(text, rest / 100);
}
