/* The errors and warnings of one policy file. */
#include "loading.h"

#include <stdlib.h>
#include <string.h>

void gp_findings_add(gp_findings *findings, gp_finding finding)
{
    gp_arena *arena = &findings->arena;
    if (gp_findings_are_full(findings))
        return;
    if (findings->count == GP_MAX_FINDINGS)
        finding = (gp_finding){.text = "there are more; fix these first",
                               .is_warning = finding.is_warning};
    finding.key = gp_format(arena, "%s", finding.key ? finding.key : "");
    finding.text = gp_format(arena, "%s", finding.text);
    if (!arena->failed)
        GP_APPEND(arena, findings, finding);
}

static int in_file_order(const void *left, const void *right)
{
    const gp_finding *a = left, *b = right;
    if (a->place.line != b->place.line) /* 0 wraps round, so what is of the whole file comes last */
        return a->place.line - 1 < b->place.line - 1 ? -1 : 1;
    if (a->place.column != b->place.column)
        return a->place.column < b->place.column ? -1 : 1;
    int by_key = strcmp(a->key, b->key);
    return by_key ? by_key : strcmp(a->text, b->text);
}

void gp_findings_sort(gp_findings *findings)
{
    if (findings->count)
        qsort(findings->items, findings->count, sizeof(gp_finding), in_file_order);
}

void gp_findings_free(gp_findings *findings)
{
    gp_arena_free(&findings->arena);
    *findings = (gp_findings){0};
}

void gp_text_add_finding(gp_text *text, const char *file, const gp_finding *finding)
{
    gp_text_add(text, file);
    if (finding->place.line)
        gp_text_printf(text, ":%u:%u", finding->place.line, finding->place.column);
    gp_text_add(text, finding->is_warning ? ": warning: " : ": error: ");
    if (!gp_is_empty(finding->key))
        gp_text_printf(text, "%s: ", finding->key);
    gp_text_add(text, finding->text);
}
