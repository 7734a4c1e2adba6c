/* Finds fields and list items in Slurm's text. It takes any bytes. */
#include "notation.h"

gp_span gp_word_value(gp_span text, const char *key)
{
    for (; text.length; gp_span_take(&text, 1)) {
        gp_span word = gp_span_until(&text, " \t\r\n");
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

bool gp_range_next(gp_span *list, uint64_t *first, uint64_t *last)
{
    gp_span range;
    if (!gp_span_next(list, ',', &range) || !gp_read_count(gp_span_until(&range, "-"), first))
        return false;
    *last = *first;
    if (gp_span_skip(&range, "-") && !gp_read_count(range, last))
        return false;
    return *first <= *last;
}

uint64_t gp_list_bits(gp_span list)
{
    uint64_t bits = 0;
    for (uint64_t first, last; gp_range_next(&list, &first, &last);)
        for (; first <= last && first < 64; first++)
            bits |= UINT64_C(1) << first;
    return bits;
}

bool gp_gres_next(gp_span *rest, gp_tres *item, gp_span *detail)
{
    while (rest->length) {
        gp_span name = gp_span_until(rest, ",(");
        *detail = gp_span_skip(rest, "(") ? gp_span_until(rest, ")") : gp_span_of("");
        gp_span_take(rest, 1);
        if (!gp_tres_next(&name, item))
            continue;
        if (gp_span_skip(detail, "CNT:")) /* of GPUs that Slurm has no device files for */
            gp_read_count(*detail, &item->count);
        if (item->count)
            return true;
    }
    return false;
}

bool gp_gres_next_gpus(gp_span *rest, gp_tres *gpus, gp_span *detail)
{
    while (gp_gres_next(rest, gpus, detail))
        if (gpus->kind == GP_TRES_GPU)
            return true;
    return false;
}
