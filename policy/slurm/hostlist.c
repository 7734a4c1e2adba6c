/* Checks and expands host lists. Only looking for repeats allocates. */
#include "notation.h"

#include <string.h>

#include "policy/util/arithmetic.h"
#include "policy/util/map.h"

enum { MOST_DIGITS = 18 };

/* Counts stop just past the limit, so that no sum or product of them overflows. */
enum { TOO_MANY = GP_MAX_HOSTS + 1 };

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

static bool separates_hosts(char c)
{
    return c == ',' || c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

bool gp_hostlist_next(gp_span *rest, gp_span *name)
{
    while (rest->length && separates_hosts(*rest->start))
        gp_span_take(rest, 1);
    const char *at = rest->start, *end = at + rest->length;
    for (bool inside = false; at < end && (inside || !separates_hosts(*at)); at++)
        inside = *at == '[' || (inside && *at != ']');
    *name = gp_span_take(rest, (size_t)(at - rest->start));
    return name->length;
}

/* Moves all that precedes `mark` from `rest` to `front`, and says whether there was a mark. */
static bool cut_at(gp_span *rest, char mark, gp_span *front)
{
    const char *found = memchr(rest->start, mark, rest->length);
    *front = gp_span_take(rest, found ? (size_t)(found - rest->start) : rest->length);
    return gp_span_take(rest, 1).length;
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
    numbers->widest = gp_max(first.length, last.length);
    return numbers->widest <= MOST_DIGITS && gp_read_count(first, &numbers->first) &&
           gp_read_count(last, &numbers->last) && numbers->first <= numbers->last;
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
        count = gp_min(count + (numbers.last - numbers.first + 1), TOO_MANY);
        widest = gp_max(widest, numbers.widest);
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
            count = gp_min(count * count_numbers(front.ranges, &length), TOO_MANY);
    }
    return length <= GP_MAX_HOST_NAME ? count : 0;
}

gp_hosts_status gp_hostlist_count(gp_span list, size_t *count)
{
    uint64_t total = 0;
    *count = 0;
    for (gp_span name; gp_hostlist_next(&list, &name);) {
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

/* Its brackets are many, and are left unset until they are met. */
gp_host_walk *gp_walk_hosts(gp_host_walk *walk, gp_span list)
{
    size_t count;
    walk->list = gp_hostlist_count(list, &count) == GP_HOSTS_OK ? list : gp_span_of("");
    walk->depth = 0;
    return walk;
}

static bool has_next_number(gp_host_bracket *bracket)
{
    gp_span text;
    range numbers;
    if (bracket->next < bracket->end)
        return true;
    if (!gp_span_next(&bracket->ranges, ',', &text) || !read_range(text, &numbers))
        return false;
    bracket->next = numbers.first;
    bracket->end = numbers.last + 1;
    bracket->width = numbers.width;
    return true;
}

/* As in an odometer, the last bracket with a number left moves on, and later ones start over. */
bool gp_next_host(gp_host_walk *walk)
{
    for (;;) {
        while (walk->depth && !has_next_number(&walk->brackets[walk->depth - 1]))
            walk->depth--;
        gp_span rest;
        size_t length = 0;
        if (walk->depth) {
            gp_host_bracket *last = &walk->brackets[walk->depth - 1];
            length =
                last->start + write_number(walk->bytes + last->start, last->next++, last->width);
            rest = last->rest;
        } else if (!gp_hostlist_next(&walk->list, &rest)) {
            return false;
        }
        piece front;
        take_piece(&rest, &front);
        memcpy(walk->bytes + length, front.literal.start, front.literal.length);
        length += front.literal.length;
        if (!front.has_ranges) {
            walk->bytes[length] = '\0';
            walk->name = (gp_span){walk->bytes, length};
            return true;
        }
        walk->brackets[walk->depth++] = (gp_host_bracket){front.ranges, rest, .start = length};
    }
}

gp_distinct_hosts gp_hostlist_distinct(const char *list, size_t wanted, gp_arena *arena)
{
    gp_map seen = {0};
    gp_text first = gp_text_in(arena);
    GP_EACH_HOST (host, gp_span_of(list)) {
        bool is_new = !gp_map_claim(&seen, arena, gp_span_copy(arena, host->name), list);
        if (is_new && seen.count <= wanted)
            gp_text_add_item(&first, ",", host->name);
    }
    return (gp_distinct_hosts){seen.count, first.bytes};
}
