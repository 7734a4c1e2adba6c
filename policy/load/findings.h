/* The errors and warnings of one policy file, each with its place. */
#ifndef GP_FINDINGS_H
#define GP_FINDINGS_H

#include "policy/config/policy.h"

typedef struct {
    gp_place place;   /* line 0: the file as a whole */
    const char *key;  /* its full path, "node_types.a100.cpus"; "" where there is none */
    const char *text; /* one line, safe to print */
    bool is_warning;
} gp_finding;

/* A zeroed value is empty. Where `arena.failed` is set, findings are missing. */
typedef struct {
    gp_finding *items;
    size_t count;
    gp_arena arena;
} gp_findings;

/* Adds a copy of `finding`. Past GP_MAX_FINDINGS, a last one says that the rest are left out. */
void gp_findings_add(gp_findings *findings, gp_finding finding);

static inline bool gp_findings_are_full(const gp_findings *findings)
{
    return findings->count > GP_MAX_FINDINGS || findings->arena.failed;
}

void gp_findings_sort(gp_findings *findings); /* into file order */
void gp_findings_free(gp_findings *findings);

/* Adds "file:line:column: error: key: text". */
void gp_text_add_finding(gp_text *text, const char *file, const gp_finding *finding);

#endif
