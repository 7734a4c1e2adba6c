/* Reads one line of the log: its day under any LogTimeFormat, and the fields that it has. */
#include "log.h"

#define OUR_MARK "gpu_policy: "

/* Whether `text` starts as `shape` does, in which 9 is a digit, and _ a digit or a blank. */
static bool has_shape(gp_span text, const char *shape)
{
    for (size_t i = 0; shape[i]; i++) {
        if (i == text.length)
            return false;
        char c = text.start[i];
        bool wants_digit = shape[i] == '9' || (shape[i] == '_' && c != ' ');
        if (wants_digit ? !gp_is_digit(c) : shape[i] != '_' && shape[i] != c)
            return false;
    }
    return true;
}

/* From 1; 0 where `text` does not start with a month. */
static int month_of(gp_span text)
{
    static const char names[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                    "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    for (int month = 1; month <= 12; month++)
        if (gp_span_skip(&text, names[month - 1]))
            return month;
    return 0;
}

/* The formats `short` and `thread_id` have no year, like syslog; `clock` has no date at all. */
static gp_span day_of(gp_span stamp)
{
    gp_span_skip(&stamp, "[");
    if (has_shape(stamp, "9999-99-99"))
        return (gp_span){stamp.start, strlen("2025-03-01")};
    if (month_of(stamp) && has_shape((gp_span){stamp.start + 3, stamp.length - 3}, " _9 "))
        return (gp_span){stamp.start, strlen("Mar 01")};
    return gp_span_of(NULL);
}

int log_compare_days(const void *first, const void *second)
{
    const char *a = (*(cli_group *const *)first)->name, *b = (*(cli_group *const *)second)->name;
    int months = month_of(gp_span_of(a)) - month_of(gp_span_of(b));
    return months ? months : strcmp(a, b);
}

/* Other lines quote what users wrote, such as a job's name, which may look like a decision. */
static bool is_stamp(gp_span text)
{
    text = gp_span_trim(text);
    if (!text.length)
        return true;
    char last = text.start[text.length - 1];
    return (last == ']' || last == ':') && !memchr(text.start, '=', text.length);
}

/* Moves one key=value or key="value" from `rest`. */
static bool next_field(gp_span *rest, gp_span *key, gp_span *value)
{
    const char *equals = memchr(rest->start, '=', rest->length), *end = rest->start + rest->length;
    if (!equals)
        return false;
    *key = gp_span_trim((gp_span){rest->start, (size_t)(equals - rest->start)});
    *value = (gp_span){equals + 1, (size_t)(end - equals - 1)};
    bool quoted = gp_span_skip(value, "\"");
    const char *stop = memchr(value->start, quoted ? '"' : ' ', value->length);
    if (stop)
        value->length = (size_t)(stop - value->start);
    *rest = stop ? (gp_span){stop + 1, (size_t)(end - stop - 1)} : (gp_span){end, 0};
    return true;
}

static bool read_verdict(gp_span name, cli_outcome *outcome)
{
    gp_verdict verdict = GP_ACCEPT;
    while (verdict < GP_AUDIT && !gp_span_is(name, gp_verdict_name(verdict)))
        verdict++;
    *outcome = cli_verdict_outcomes[verdict];
    return gp_span_is(name, gp_verdict_name(verdict));
}

bool log_read_line(gp_span line, log_decision *decision)
{
    /* After a crash, a line can follow half of another and a run of NUL bytes. */
    const char *nul = line.length ? memrchr(line.start, '\0', line.length) : NULL;
    if (nul)
        line = (gp_span){nul + 1, line.length - (size_t)(nul + 1 - line.start)};
    const char *mark = memmem(line.start, line.length, OUR_MARK, strlen(OUR_MARK));
    if (!mark)
        return false;
    gp_span stamp = {line.start, (size_t)(mark - line.start)};
    gp_span rest = {mark, line.length - stamp.length};
    if (!gp_span_skip(&rest, OUR_MARK "submit ") && !gp_span_skip(&rest, OUR_MARK "update "))
        return false;

    *decision = (log_decision){.day = day_of(stamp)};
    gp_span verdict = {0}, test = {0};
    /* In the order of a line, so that each search can go on from where the last one ended. */
    const struct {
        const char *key;
        gp_span *value;
    } fields[] = {{"user", &decision->user},  {"uid", &decision->uid},
                  {"verdict", &verdict},      {"mode", &decision->mode},
                  {"code", &decision->codes}, {"request", &decision->request},
                  {"rule", &decision->rule},  {"limit", &decision->limit},
                  {"name", &decision->name},  {"test", &test}};
    size_t next = 0;
    for (gp_span key, value; next_field(&rest, &key, &value);) {
        size_t found = next;
        while (found < GP_COUNT_OF(fields) && !gp_span_is(key, fields[found].key))
            found++;
        if (found < GP_COUNT_OF(fields)) {
            *fields[found].value = value;
            next = found + 1;
        }
    }
    decision->is_test = test.length > 0;
    return is_stamp(stamp) && read_verdict(verdict, &decision->outcome);
}
