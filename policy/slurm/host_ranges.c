/* Folds names that differ in their last number into Slurm's brackets. */
#include "notation.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HOST_DIGITS = 9 };

typedef struct {
    gp_span stem, digits;
    uint64_t number;
} numbered_host;

static numbered_host split_host(const char *name)
{
    size_t length = strlen(name), stem = length;
    while (stem && gp_is_digit(name[stem - 1]) && length - stem < MAX_HOST_DIGITS)
        stem--;
    numbered_host host = {{name, stem}, {name + stem, length - stem}, 0};
    gp_read_count(host.digits, &host.number);
    return host;
}

static bool same_stem(numbered_host a, numbered_host b)
{
    return a.digits.length && b.digits.length && gp_span_equals(a.stem, b.stem);
}

/* 10 follows 9 and 09, but 010 follows neither. */
static bool follows(numbered_host a, numbered_host b)
{
    return same_stem(a, b) && b.number == a.number + 1 &&
           (a.digits.length == b.digits.length ||
            (a.digits.length < b.digits.length && b.digits.start[0] != '0'));
}

static int by_name_and_number(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static gp_names sorted(gp_names hosts, gp_arena *arena)
{
    const char **copy = hosts.count ? GP_NEW(arena, const char *, hosts.count) : NULL;
    if (!copy)
        return (gp_names){0};
    memcpy(copy, hosts.items, hosts.count * sizeof(*copy));
    qsort(copy, hosts.count, sizeof(*copy), by_name_and_number);
    return (gp_names){copy, hosts.count};
}

const char *gp_host_ranges(gp_names hosts, gp_arena *arena)
{
    hosts = sorted(hosts, arena);
    gp_text list = gp_text_in(arena);
    for (size_t i = 0; i < hosts.count; i++) {
        numbered_host host = split_host(hosts.items[i]);
        numbered_host before = split_host(i ? hosts.items[i - 1] : "");
        numbered_host after = split_host(i + 1 < hosts.count ? hosts.items[i + 1] : "");
        if (follows(before, host) && follows(host, after))
            continue;
        if (same_stem(before, host)) {
            gp_text_add(&list, follows(before, host) ? "-" : ",");
        } else {
            gp_text_add_item(&list, ",", host.stem);
            gp_text_add(&list, same_stem(host, after) ? "[" : "");
        }
        gp_text_add_span(&list, host.digits);
        gp_text_add(&list, same_stem(before, host) && !same_stem(host, after) ? "]" : "");
    }
    return gp_text_string(&list);
}
