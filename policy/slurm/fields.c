/* Finds fields and list items in Slurm's text. It takes any bytes. */
#include "fields.h"

#include <string.h>

#include "units.h"

/* Moves all that precedes the first of `marks` off the front of `rest`. */
static gp_span take_until(gp_span *rest, const char *marks)
{
    gp_span front = {rest->start, 0};
    while (front.length < rest->length && !strchr(marks, front.start[front.length]))
        front.length++;
    if (front.length)
        *rest = (gp_span){rest->start + front.length, rest->length - front.length};
    return front;
}

static void skip_mark(gp_span *rest)
{
    if (rest->length)
        *rest = (gp_span){rest->start + 1, rest->length - 1};
}

gp_span gp_word_value(gp_span text, const char *key)
{
    for (; text.length; skip_mark(&text)) {
        gp_span word = take_until(&text, " \t\r\n");
        if (gp_span_skip(&word, key) && gp_span_skip(&word, "="))
            return gp_span_is(word, "(null)") ? gp_span_of("") : word;
    }
    return (gp_span){NULL, 0};
}

bool gp_list_has(gp_span list, const char *word)
{
    for (gp_span item; gp_span_next(&list, ',', &item);)
        if (gp_span_is_any_case(item, word))
            return true;
    return false;
}

uint64_t gp_list_bits(gp_span list)
{
    uint64_t bits = 0, first, last;
    for (gp_span range, from; gp_span_next(&list, ',', &range);) {
        if (!gp_span_next(&range, '-', &from) || !gp_read_count(from, &first))
            continue;
        gp_span_skip(&range, "-");
        if (!gp_read_count(range, &last))
            last = first;
        for (; first <= last && first < 64; first++)
            bits |= UINT64_C(1) << first;
    }
    return bits;
}

void gp_text_add_sockets(gp_text *text, uint64_t sockets)
{
    for (uint64_t rest = sockets; rest; rest &= rest - 1)
        gp_text_printf(text, "%s%d", rest == sockets ? "(S:" : ",", __builtin_ctzll(rest));
    if (sockets)
        gp_text_add(text, ")");
}

bool gp_gres_next_gpus(gp_span *rest, gp_tres *gpus, gp_span *detail)
{
    while (rest->length) {
        gp_span name = take_until(rest, ",(");
        *detail = gp_span_skip(rest, "(") ? take_until(rest, ")") : gp_span_of("");
        skip_mark(rest);
        if (!gp_tres_next(&name, gpus) || gpus->kind != GP_TRES_GPU)
            continue;
        if (gp_span_skip(detail, "CNT:")) /* of GPUs that Slurm has no device files for */
            gp_read_count(*detail, &gpus->count);
        if (gpus->count)
            return true;
    }
    return false;
}
