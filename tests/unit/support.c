/* Files, policies and random numbers for the unit tests. */
#include "support.h"

#include <glob.h>

#include "cli/lint/linter.h"

static gp_arena arena;

gp_arena *scratch(void)
{
    return &arena;
}

__attribute__((destructor)) static void free_scratch(void)
{
    gp_arena_free(&arena);
}

gp_span contents_of(const char *path)
{
    gp_span bytes;
    const char *reason = gp_file_read(path, &arena, &bytes);
    if (reason)
        fail_msg("%s: %s", path, reason);
    return bytes;
}

gp_names files_like(const char *pattern)
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    gp_names paths = {GP_NEW(&arena, const char *, found.gl_pathc), found.gl_pathc};
    for (size_t i = 0; i < paths.count; i++)
        paths.items[i] = gp_format(&arena, "%s", found.gl_pathv[i]);
    globfree(&found);
    return paths;
}

const char *findings_in(gp_span bytes, const char *file)
{
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(bytes.start, bytes.length, &findings);
    assert_true(!policy == (findings.count > 0));
    if (policy)
        gp_policy_lint(policy, &findings);
    assert_false(findings.arena.failed);
    gp_text lines = gp_text_in(&arena);
    for (size_t i = 0; i < findings.count; i++) {
        gp_text_add_finding(&lines, file, &findings.items[i]);
        gp_text_add(&lines, "\n");
    }
    gp_policy_free(policy);
    gp_findings_free(&findings);
    return gp_text_string(&lines);
}

gp_policy *policy_from(const char *json)
{
    size_t length = strlen(json);
    char *bytes = gp_arena_copy(&arena, json, length);
    for (char *quote = bytes; (quote = strchr(quote, '\''));)
        *quote = '"';
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(bytes, length, &findings);
    gp_findings_free(&findings);
    if (!policy)
        fail_msg("%s", findings_in((gp_span){bytes, length}, "policy"));
    memset(bytes, '?', length); /* the policy must not point into its source */
    return policy;
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (*seed >> 24) % bound;
}
