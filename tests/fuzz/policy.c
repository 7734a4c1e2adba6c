/* The loader, the index and the linter; and a few decisions under whatever loads. */
#include "cli/lint/linter.h"
#include "judge.h"

static void judge_some_jobs(const gp_policy *policy, size_t dice, gp_arena *arena)
{
    static const char *const requests[] = {
        "--exclusive",
        "--gpus=1 --time=600",
        "--gres=gpu:%s:2 --ntasks=2",
        "--gpus=%s:3 --cpus-per-task=60 --mem=900G",
    };
    const gp_site site = sample_site(dice % 2 ? 2205 : 2605);
    const char *model = policy->model_count ? policy->models[dice % policy->model_count].key : "";
    for (size_t i = 0; i < GP_COUNT_OF(requests); i++) {
        gp_job job;
        if (sample_job(gp_span_of(with_blanks_filled(requests[i], "%s", model, arena)),
                       &site.quirks, arena, &job))
            judge(policy, &site, &job, arena);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gp_arena arena = {0};
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load((const char *)data, size, &findings);
    REQUIRE(policy || findings.count);
    if (policy) {
        gp_policy_lint(policy, &findings);
        judge_some_jobs(policy, size, &arena);
    }
    for (size_t i = 0; i < findings.count; i++) {
        gp_text line = gp_text_in(&arena);
        gp_text_add_finding(&line, "policy", &findings.items[i]);
        REQUIRE(fuzz_is_printable(gp_text_string(&line), false));
        REQUIRE(!policy || findings.items[i].is_warning);
    }
    gp_arena_free(&arena);
    gp_findings_free(&findings);
    gp_policy_free(policy);
    return 0;
}
