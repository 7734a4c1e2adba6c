/* The decision, its message and its log line, for any job that a client or the API can send. */
#include "judge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint32_t releases[] = {2205, 2411, 2605};
    static gp_policy *policy;
    if (!policy)
        policy = sample_policy(SAMPLE_POLICY);

    gp_site site = sample_site(releases[size % GP_COUNT_OF(releases)]);
    if (size % 5 == 0)
        site = (gp_site){.quirks = site.quirks}; /* a cluster of which nothing is known */
    gp_arena arena = {0};
    gp_job job;
    if (sample_job((gp_span){(const char *)data, size}, &site.quirks, &arena, &job))
        judge(policy, &site, &job, &arena);
    gp_arena_free(&arena);
    return 0;
}
