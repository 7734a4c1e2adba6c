/* A remembered answer is the one that a full decision gives, whatever has changed in between. */
#include "support.h"

#include "plugin/job_memo.h"
#include "sample.h"

enum { TURNS = 40000, REQUESTS = 1500, TURNS_BETWEEN_CHANGES = 2000, DAY = 24 * 60 * 60 };

/* job_reply.c calls these only to send a reply. */
void slurm_xstrcat(char **string, const char *more)
{
    (void)string;
    fail_msg("%s was sent", more);
}

void slurm_info(const char *form, ...)
{
    fail_msg("%s was logged", form);
}

#define ONE_OF(seed, ...) \
    (const char *[]){     \
        __VA_ARGS__}[random_below(seed, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]

/* Many differ in one field alone, and so does one that is too long to be remembered. */
static const char *random_request(uint64_t *seed)
{
    return gp_format(
        scratch(), "%s %s %s %s",
        ONE_OF(seed, "--gres=gpu:1", "--gres=gpu:2", "--gpus=A100:2", "--gpus=v100:1"),
        ONE_OF(seed, "", "--cpus-per-task=4", "--cpus-per-task=10", "--cpus-per-task=40",
               "--mem=200G", "--exclusive"),
        ONE_OF(seed, "", "", "--partition=gpu", "--partition=short", "--partition=short,gpu"),
        ONE_OF(seed, "", "", "--time=30", "--time=600", "--exclude=pc1", "--constraint=ib",
               "--spread-job", "--ntasks=2", gp_format(scratch(), "--account=%02000u", 1U)));
}

static gp_policy *policy_with(const char *rule)
{
    return policy_from(gp_format(
        scratch(),
        "{'version': 1, 'log': 'all', 'models': {'a100': {'aliases': 'A100-PCIE'}}, 'node_types': {"
        " 'nv': {'hosts': 'nv[1-4]', 'partitions': 'gpu', 'features': 'ib', 'gpus': {'a100': 4},"
        "  'cpus': 48, 'memory': '512G', 'sockets': 2,"
        "  'nvlink': [{'gpus': [0, 1], 'socket': 0}, {'gpus': [2, 3], 'socket': 1}]},"
        " 'pc': {'hosts': 'pc[1-4]', 'gpus': {'a100': 8}, 'cpus': 48, 'memory': '768G'},"
        " 'old': {'hosts': 'old1', 'partitions': 'short', 'gpus': {'v100': 4}, 'cpus': 16}},"
        "'rules': [{'when': {'job_type': 'interactive'}, 'max_time': '60'},"
        " {'max_gpus_per_job': 1, 'from': '2030-01-03', 'until': '2030-01-04'}, %s]}",
        rule));
}

static void assert_same_answer(const job_answer *remembered, const job_answer *full)
{
    assert_int_equal(remembered->reply.verdict, full->reply.verdict);
    assert_int_equal(remembered->reply.status, full->reply.status);
    assert_int_equal(remembered->reply.codes, full->reply.codes);
    assert_true(gp_same_text(remembered->reply.message, full->reply.message));
    assert_true(gp_same_text(remembered->reply.logged, full->reply.logged));
    assert_int_equal(remembered->retypes, full->retypes);
    assert_int_equal(!remembered->edited, !full->edited);
    if (!remembered->edited || !full->edited)
        return;
    assert_int_equal(gp_job_differences(remembered->edited, full->edited), 0);
    assert_int_equal(remembered->edited->flags, full->edited->flags);
}

static void a_remembered_answer_is_that_of_a_full_decision(void **state)
{
    (void)state;
    const time_t new_year_2030 = 1893456000;
    gp_policy *policies[] = {policy_with("{'fill': ['cpus', 'memory']}"),
                             policy_with("{'mode': 'warn'}")};
    gp_site site = {.quirks = compat_quirks(COMPAT_RELEASE), .now = new_year_2030};
    uint64_t seed = 1, serial = 1, hits[GP_AUDIT + 1] = {0};
    const char *requests[REQUESTS];
    for (size_t i = 0; i < REQUESTS; i++)
        requests[i] = random_request(&seed);

    for (unsigned turn = 1; turn <= TURNS; turn++) {
        /* Each comes alone, or a new policy would hide the others. The clock may be set back. */
        serial += turn % (4 * TURNS_BETWEEN_CHANGES) == 0;
        if (turn % TURNS_BETWEEN_CHANGES == TURNS_BETWEEN_CHANGES / 2)
            site.now = new_year_2030 + DAY * (time_t)random_below(&seed, 6);
        site.default_partition = random_below(&seed, 20) ? "gpu" : "short";

        gp_arena arena = {0};
        gp_job job;
        gp_span words = gp_span_of(requests[random_below(&seed, REQUESTS)]);
        assert_true(sample_job(words, &site.quirks, &arena, &job));
        job.flags |= random_below(&seed, 20) ? 0 : GP_JOB_INTERACTIVE;
        job_question question = {
            .policy = policies[serial % 2], .serial = serial, .site = &site, .job = &job};
        gp_decision decision;
        gp_decide(question.policy, &site, &job, &arena, &decision);
        job_answer full = job_answer_from(&decision), remembered;
        if (job_memo_find(&question, &arena, &remembered)) {
            assert_same_answer(&remembered, &full);
            hits[full.reply.verdict]++;
        } else {
            job_memo_keep(&question, &full);
        }
        gp_arena_free(&arena);
    }
    for (gp_verdict verdict = GP_ACCEPT; verdict <= GP_WARN; verdict++)
        assert_true(hits[verdict] >= TURNS / 100);
    gp_policy_free(policies[0]);
    gp_policy_free(policies[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_remembered_answer_is_that_of_a_full_decision)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
