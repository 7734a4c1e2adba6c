/* Reads and writes TRES lists, in every spelling that some release of Slurm accepts. */
#include "notation.h"

#include <string.h>

#include "policy/util/arithmetic.h"

/* Slurm reads a count with strtoull, so blanks and a sign may lead it. */
static bool read_count(gp_span text, uint64_t *count)
{
    text = gp_span_trim(text);
    bool negative = gp_span_skip(&text, "-");
    if (!negative)
        gp_span_skip(&text, "+");
    gp_span digits = gp_span_digits(&text);
    unsigned power = gp_unit_power(text);
    if (!digits.length || (text.length && !power))
        return false;
    if (!gp_read_count(digits, count) || (negative && *count))
        *count = UINT64_MAX;
    while (power--) /* "kb" is decimal, but "k" and "kib" are not */
        *count = gp_times(*count, text.length == 2 ? 1000 : 1024);
    return true;
}

static bool is_separator(char c)
{
    return c == ':' || c == '=';
}

/* Reads what follows "gpu": nothing, ":2", ":a100", ":a100:2" or ":a100=2". */
static bool read_type_and_count(gp_span tail, gp_tres *item)
{
    if (!tail.length)
        return true;
    size_t last = tail.length - 1;
    while (!is_separator(tail.start[last]))
        last--;
    gp_span end = {tail.start + last + 1, tail.length - last - 1};
    if (read_count(end, &item->count)) {
        if (last == 0)
            return true;
        item->type = (gp_span){tail.start + 1, last - 1};
    } else if (last == 0) {
        item->type = end;
    }
    return tail.start[0] == ':' && item->type.length &&
           !memchr(item->type.start, ':', item->type.length);
}

/* Slurm looks for its prefix anywhere in an item, so "xgres:gpu:8" is eight GPUs. */
static gp_span split_prefix(gp_span *item)
{
    for (size_t at = 0; at < item->length; at++) {
        gp_span rest = {item->start + at, item->length - at};
        if (gp_span_skip(&rest, "gres:") || gp_span_skip(&rest, "gres/"))
            return gp_span_take(item, (size_t)(rest.start - item->start));
    }
    /* From 23.11 the slash may be left out as well. */
    const char *bare = memmem(item->start, item->length, "gresgpu", strlen("gresgpu"));
    return gp_span_take(item, bare ? (size_t)(bare - item->start) + strlen("gres") : 0);
}

bool gp_tres_next(gp_span *rest, gp_tres *item)
{
    gp_span text;
    if (!gp_span_next(rest, ',', &text))
        return false;
    *item = (gp_tres){.kind = GP_TRES_OTHER, .whole = text, .type = {"", 0}, .count = 1};
    item->prefix = split_prefix(&text);
    item->bare = text;

    gp_span name = item->name = gp_span_until(&text, ":=");
    bool is_readable = read_type_and_count(text, item);
    if (gp_span_is(name, "gpu"))
        item->kind = is_readable ? GP_TRES_GPU : GP_TRES_BROKEN_GPU;
    else if ((gp_span_is(name, "shard") || gp_span_is(name, "mps")) && is_readable && item->count)
        item->kind = GP_TRES_GPU_PART;
    return true;
}

void gp_tres_add_without_prefixes(gp_text *text, const char *list)
{
    gp_span rest = gp_span_of(list);
    for (gp_tres item; gp_tres_next(&rest, &item);)
        gp_text_add_item(text, ",", item.bare);
}

void gp_tres_add_gpu(gp_text *list, gp_span prefix, gp_span type, uint64_t count)
{
    gp_text_add_item(list, ",", prefix);
    gp_text_add(list, "gpu:");
    if (type.length) {
        gp_text_add_span(list, type);
        gp_text_add(list, ":");
    }
    gp_text_add_number(list, count);
}

uint64_t gp_tres_per_gpu(const char *list)
{
    gp_span rest = gp_span_of(list);
    for (gp_tres item; gp_tres_next(&rest, &item);)
        if (item.kind == GP_TRES_GPU)
            return item.count;
    return 0;
}

const char *gp_tres_for_each_gpu(gp_arena *arena, const char *prefix, uint64_t amount)
{
    return gp_format(arena, "%sgpu:%ju", prefix, amount);
}

uint64_t gp_tres_count(const char *list, gp_span name, gp_span type)
{
    uint64_t count = 0;
    gp_span rest = gp_span_of(list);
    for (gp_tres item; gp_tres_next(&rest, &item);)
        if (gp_span_equals(item.name, name) && (!type.length || gp_span_equals(item.type, type)))
            count = gp_plus(count, item.count);
    return count;
}
