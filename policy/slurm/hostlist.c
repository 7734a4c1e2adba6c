/* Checks and expands host lists. Only looking for repeats allocates. */
#include "notation.h"

#include <string.h>

#include "policy/util/map.h"

enum { MOST_DIGITS = 18 };

/* "007-012": the digits of the first number set the width of all. */
typedef struct {
    uint64_t first, last;
    size_t width, widest;
} range;

/* The front of a name: "gpu" and "01-04,07" of "gpu[01-04,07]-ib". */
typedef struct {
    gp_span literal, ranges;
    bool has_ranges;
} piece;

typedef struct {
    char name[GP_MAX_HOST_NAME + 1];
    void (*visit)(gp_span host, void *context);
    void *context;
} expansion;

static bool separates_hosts(char c)
{
    return c == ',' || c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

/* Like gp_span_next, but a comma between brackets separates nothing. */
static bool next_name(gp_span *rest, gp_span *name)
{
    const char *at = rest->start, *end = at + rest->length;
    while (at < end && separates_hosts(*at))
        at++;
    name->start = at;
    for (bool inside = false; at < end && (inside || !separates_hosts(*at)); at++)
        inside = *at == '[' || (inside && *at != ']');
    name->length = (size_t)(at - name->start);
    *rest = (gp_span){at, (size_t)(end - at)};
    return name->length > 0;
}

/* Moves all that precedes `mark` from `rest` to `front`, and says whether there was a mark. */
static bool cut_at(gp_span *rest, char mark, gp_span *front)
{
    const char *found = memchr(rest->start, mark, rest->length);
    *front = (gp_span){rest->start, found ? (size_t)(found - rest->start) : rest->length};
    size_t taken = front->length + (found != NULL);
    *rest = (gp_span){rest->start + taken, rest->length - taken};
    return found;
}

/* False for a bracket without its partner. */
static bool take_piece(gp_span *name, piece *front)
{
    *front = (piece){0};
    front->has_ranges = cut_at(name, '[', &front->literal);
    return (!front->has_ranges || cut_at(name, ']', &front->ranges)) &&
           !memchr(front->literal.start, ']', front->literal.length);
}

static bool read_range(gp_span text, range *numbers)
{
    gp_span first;
    gp_span last = cut_at(&text, '-', &first) ? text : first;
    numbers->width = first.length;
    numbers->widest = first.length > last.length ? first.length : last.length;
    return numbers->widest <= MOST_DIGITS && gp_read_count(first, &numbers->first) &&
           gp_read_count(last, &numbers->last) && numbers->first <= numbers->last;
}

/* Counts stop just past the limit, so that no sum or product of them overflows. */
static uint64_t capped(uint64_t count)
{
    return count > GP_MAX_HOSTS ? GP_MAX_HOSTS + 1 : count;
}

/* How many numbers a bracket holds, or 0 where it is malformed. Adds their width to `length`. */
static uint64_t count_numbers(gp_span ranges, size_t *length)
{
    uint64_t count = 0;
    size_t widest = 0;
    for (bool more = true; more;) {
        gp_span text;
        range numbers;
        more = cut_at(&ranges, ',', &text);
        if (!read_range(text, &numbers))
            return 0;
        count = capped(count + (numbers.last - numbers.first + 1));
        widest = numbers.widest > widest ? numbers.widest : widest;
    }
    *length += widest;
    return count;
}

/* How many hosts one name stands for, or 0 where it is malformed. */
static uint64_t count_hosts(gp_span name)
{
    uint64_t count = 1;
    size_t length = 0;
    for (piece front; name.length && count;) {
        if (!take_piece(&name, &front))
            return 0;
        length += front.literal.length;
        if (front.has_ranges)
            count = capped(count * count_numbers(front.ranges, &length));
    }
    return length <= GP_MAX_HOST_NAME ? count : 0;
}

gp_hosts_status gp_hostlist_count(gp_span list, size_t *count)
{
    uint64_t total = 0;
    *count = 0;
    for (gp_span name; next_name(&list, &name);) {
        uint64_t hosts = count_hosts(name);
        if (!hosts)
            return GP_HOSTS_MALFORMED;
        total += hosts;
        if (total > GP_MAX_HOSTS)
            return GP_HOSTS_TOO_MANY;
    }
    *count = (size_t)total;
    return GP_HOSTS_OK;
}

/* Returns how many digits it wrote. */
static size_t write_number(char *digits, uint64_t number, size_t width)
{
    size_t length = 0;
    for (uint64_t rest = number; rest || length < width; rest /= 10)
        length++;
    for (size_t i = length; i > 0; number /= 10)
        digits[--i] = (char)('0' + number % 10);
    return length;
}

/* Each level of recursion lengthens the host's name, so GP_MAX_HOST_NAME bounds the depth. */
static void expand(expansion *hosts, size_t length, gp_span rest)
{
    piece front;
    take_piece(&rest, &front);
    memcpy(hosts->name + length, front.literal.start, front.literal.length);
    length += front.literal.length;
    if (!front.has_ranges) {
        hosts->name[length] = '\0';
        hosts->visit((gp_span){hosts->name, length}, hosts->context);
        return;
    }
    gp_span text;
    for (range numbers; gp_span_next(&front.ranges, ',', &text) && read_range(text, &numbers);)
        for (uint64_t number = numbers.first; number <= numbers.last; number++)
            expand(hosts, length + write_number(hosts->name + length, number, numbers.width), rest);
}

gp_hosts_status gp_hostlist_each(gp_span list, void (*visit)(gp_span host, void *context),
                                 void *context)
{
    size_t count;
    gp_hosts_status status = gp_hostlist_count(list, &count);
    expansion hosts = {.visit = visit, .context = context};
    for (gp_span name; status == GP_HOSTS_OK && next_name(&list, &name);)
        expand(&hosts, 0, name);
    return status;
}

typedef struct {
    gp_arena *arena;
    gp_map seen;
    gp_text first;
    size_t wanted; /* in `first` */
} host_set;

static void add_host(gp_span host, void *context)
{
    host_set *set = context;
    if (gp_map_find(&set->seen, host))
        return;
    if (set->seen.count < set->wanted)
        gp_text_add_item(&set->first, ",", host);
    char *name = gp_arena_copy(set->arena, host.start, host.length);
    void **place = name ? gp_map_place(&set->seen, set->arena, name) : NULL;
    if (place)
        *place = name;
}

gp_distinct_hosts gp_hostlist_distinct(const char *list, size_t wanted, gp_arena *arena)
{
    host_set set = {.arena = arena, .first = gp_text_in(arena), .wanted = wanted};
    gp_hostlist_each(gp_span_of(list), add_host, &set);
    return (gp_distinct_hosts){set.seen.count, set.first.bytes};
}
