/* A remembered answer is the one that a full decision gives, whatever has changed in between. */
#include "support.h"

#include "plugin/job/job_memo.h"
#include "policy/load/adopt.h"
#include "policy/slurm/cluster_text.h"
#include "sample.h"

enum { TURNS = 40000, REQUESTS = 1500, TURNS_BETWEEN_CHANGES = 2000, DAY = 24 * 60 * 60 };

/* job_reply.c calls these only to send a reply. */
void slurm_xstrcat(char **string, const char *more)
{
    (void)string;
    fail_msg("%s was sent", more);
}

char *slurm_xstrdup_printf(const char *form, ...)
{
    fail_msg("%s was written", form);
    return NULL;
}

void slurm_xfree(void **pointer)
{
    fail_msg("%p was freed", *pointer);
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

static gp_policy *policy_with(const char *log, const char *rule)
{
    return policy_from(gp_format(
        scratch(),
        "{'version': 1, 'log': '%s', 'models': {'a100': {'aliases': 'A100-PCIE'},"
        " 'v100': {'charge_per_hour': 1.5}}, 'node_types': {"
        " 'nv': {'hosts': 'nv[1-4]', 'partitions': 'gpu', 'features': 'ib', 'gpus': {'a100': 4},"
        "  'cpus': 48, 'memory': '512G', 'sockets': 2,"
        "  'nvlink': [{'gpus': [0, 1], 'socket': 0}, {'gpus': [2, 3], 'socket': 1}]},"
        " 'pc': {'hosts': 'pc[1-4]', 'gpus': {'a100': 8}, 'cpus': 48, 'memory': '768G'},"
        " 'old': {'hosts': 'old1', 'partitions': 'short', 'gpus': {'v100': 4}, 'cpus': 16}},"
        "'rules': [{'when': {'job_type': 'interactive'}, 'max_time': '60'},"
        " {'max_gpus_per_job': 1, 'from': '2030-01-03', 'until': '2030-01-04'}, %s]}",
        log, rule));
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
    assert_int_equal(remembered->changed, full->changed);
    assert_int_equal(gp_job_differences(remembered->edited, full->edited) & full->changed, 0);
    assert_int_equal(remembered->edited->flags, full->edited->flags);
}

/* Returns whether the memo had an answer, which must be the full one. */
static bool ask(const gp_policy *policy, uint64_t serial, const gp_site *site, const gp_job *job,
                gp_verdict *verdict)
{
    gp_arena arena = {0};
    gp_decision decision;
    gp_decide(policy, site, job, &arena, &decision);
    job_answer full = job_answer_from(&decision);
    job_question question = {.serial = serial,
                             .now = site->now,
                             .default_partition = site->default_partition,
                             .job = job};
    const job_answer *remembered = job_memo_open(&question);
    if (remembered)
        assert_same_answer(remembered, &full);
    else
        job_memo_keep(&question, &decision, &full);
    job_memo_close(&question);
    *verdict = full.reply.verdict;
    gp_arena_free(&arena);
    return remembered;
}

static void a_remembered_answer_is_that_of_a_full_decision(void **state)
{
    (void)state;
    const time_t new_year_2030 = 1893456000;
    gp_policy *policies[] = {policy_with("all", "{'fill': ['cpus', 'memory']}"),
                             policy_with("refusals", "{'mode': 'warn'}")};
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
        gp_verdict verdict;
        bool is_known = ask(policies[serial % 2], serial, &site, &job, &verdict);
        hits[verdict] += is_known;
        gp_arena_free(&arena);
    }
    for (gp_verdict verdict = GP_ACCEPT; verdict <= GP_WARN; verdict++)
        assert_true(hits[verdict] >= TURNS / 100);
    gp_policy_free(policies[0]);
    gp_policy_free(policies[1]);
}

static const char *random_rule(uint64_t *seed)
{
    if (!random_below(seed, 5))
        return ONE_OF(seed, "{'notices': true}", "{'adjust': ['time', 'memory', 'cpus']}",
                      "{'when': {'partition': 'short'}, 'mode': 'audit'}");
    return gp_format(scratch(), "{%s %s}",
                     ONE_OF(seed, "", "'when': {'node_type': 'nv'},",
                            "'when': {'node_type': 'pc'},", "'when': {'partition': 'short'},"),
                     ONE_OF(seed, "'max_time': '100'", "'max_time': '300'", "'min_time': '20'",
                            "'min_time': '40'", "'max_memory_per_gpu': '50G'",
                            "'allow_memory_per_gpu': '150G'", "'min_cpus_per_gpu': 4",
                            "'max_cpus_per_gpu': 4", "'min_gpus_per_job': 2", "'fill': 'cpus'",
                            "'fill': ['cpus', 'tasks']", "'max_nodes': 1", "'notice': 'Hello.'",
                            "'max_time': '50', 'trial': 'warn'"));
}

/* Slurm's own settings tie a job's CPUs to its memory. */
static const gp_cluster *random_cluster(uint64_t *seed)
{
    const char *why,
        *text = gp_format(
            scratch(),
            "NodeName=nv[1-4] CPUs=48 Sockets=2 RealMemory=524288 Gres=gpu:a100:4 Features=ib\n"
            "NodeName=pc[1-4] CPUs=48 RealMemory=786432 Gres=gpu:a100:8\n"
            "NodeName=old1 CPUs=16 RealMemory=200000 Gres=gpu:v100:4\n"
            "PartitionName=DEFAULT SelectTypeParameters=CR_CORE_MEMORY DefMemPerCPU=100 %s\n"
            "PartitionName=gpu Nodes=nv[1-4],pc[1-4]\nPartitionName=short Nodes=pc[1-4],old1 %s",
            ONE_OF(seed, "", "MaxMemPerCPU=4000", "MaxMemPerCPU=12000"),
            ONE_OF(seed, "", "DefCpuPerGPU=8", "MinNodes=2"));
    const gp_cluster *cluster = gp_cluster_read(gp_span_of(text), scratch(), &why);
    assert_non_null(cluster);
    return cluster;
}

/* Half of them lie at a limit, or just beside it. */
static uint64_t random_figure(uint64_t *seed, const uint64_t *limits, size_t count)
{
    uint64_t limit = limits[random_below(seed, count)];
    return random_below(seed, 2) ? limit - 1 + random_below(seed, 3) : random_below(seed, limit);
}

static void so_is_one_that_serves_other_figures_of_memory_and_time(void **state)
{
    (void)state;
    enum { POLICIES = 60, SHAPES = 12, SIZES = 60, GIB = 1024 };
    static const uint64_t gib[] = {16, 50, 96, 100, 128, 150, 192, 256, 512},
                          minutes[] = {20, 40, 50, 100, 300, 1000};
    uint64_t seed = 2, accepted = 0, hits = 0;
    for (uint64_t round = 0; round < POLICIES; round++) {
        gp_site site = {compat_quirks(round % 2 ? 2205 : 2605), "gpu", .now = 1};
        gp_policy *policy =
            policy_with("refusals", gp_format(scratch(), "%s, %s, %s", random_rule(&seed),
                                              random_rule(&seed), random_rule(&seed)));
        assert_true(gp_policy_adopt_cluster(policy, random_cluster(&seed)));
        for (int shape = 0; shape < SHAPES; shape++) {
            gp_job job;
            assert_true(
                sample_job(gp_span_of(random_request(&seed)), &site.quirks, scratch(), &job));
            for (int size = 0; size < SIZES; size++) {
                job.mem_per_node_mib = random_figure(&seed, gib, GP_COUNT_OF(gib)) * GIB;
                job.mem_per_node_mib += job.mem_per_node_mib ? random_below(&seed, 3) - 1 : 0;
                job.minutes = (uint32_t)random_figure(&seed, minutes, GP_COUNT_OF(minutes));
                gp_verdict verdict;
                bool is_known = ask(policy, TURNS + round, &site, &job, &verdict);
                accepted += verdict == GP_ACCEPT;
                hits += verdict == GP_ACCEPT && is_known;
            }
        }
        gp_policy_free(policy);
    }
    assert_true(hits > accepted / 8 && accepted > POLICIES * SHAPES * SIZES / 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_remembered_answer_is_that_of_a_full_decision),
        cmocka_unit_test(so_is_one_that_serves_other_figures_of_memory_and_time)};
    if (!job_memo_start())
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    job_memo_stop();
    return failures;
}
