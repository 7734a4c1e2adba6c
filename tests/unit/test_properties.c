/* What must hold of every decision, on seeded random requests under seeded random rules. */
#include "support.h"

#include "policy/gpu_policy.h"

enum { POLICIES = 60, REQUESTS = 150 };

static const char table[] =
    "'models': {'a100': {'aliases': 'A100-PCIE', 'gpu_memory': '40G'}, 'mig': {'slice': true}},"
    "'node_types': {"
    " 'nv': {'hosts': 'nv[1-40]', 'partitions': ['gpu', 'long'], 'features': ['nvlink', 'ib'],"
    "  'gpus': {'a100': 4}, 'cpus': 48, 'memory': '512G', 'sockets': 2,"
    "  'nvlink': [{'gpus': [0, 1], 'socket': 0}, {'gpus': [2, 3], 'socket': 1}]},"
    " 'pc': {'hosts': 'pc[1-40]', 'partitions': 'gpu', 'gpus': {'a100': 8}, 'cpus': 48, 'memory': "
    "'768G'},"
    " 'ht': {'hosts': 'ht[1-40]', 'partitions': ['gpu', 'short'], 'features': 'ib', 'nvlink': "
    "'all',"
    "  'gpus': {'v100': 4}, 'cpus': 44, 'memory': '384G', 'threads_per_core': 2},"
    " 'old': {'hosts': 'old[1-40]', 'partitions': ['short', 'long'], 'gres_type': 'Old',"
    "  'gpus': {'rtx': 8}, 'cpus': 36, 'memory': '384G'},"
    " 'new': {'hosts': 'new[1-40]', 'partitions': 'short', 'gres_type': 'New', 'gpus': {'rtx': 4},"
    "  'cpus_by_gpu_count': [4, 10, 16, 24]},"
    " 'mixed': {'hosts': 'mx[1-40]', 'partitions': 'short', 'gpus': {'mig': 4, 'v100': 2},"
    "  'cpus': 20, 'cpus_per_gpu': {'mig': 2, 'v100': 6}}}";

typedef struct {
    uint64_t seed;
    gp_arena arena;
    gp_policy *policy;
    gp_policy *extended; /* with one more rule */
    const char *rules;
    gp_site site;
} trial;

#define ONE_OF(trial, ...)                       \
    one_of(trial, (const char *[]){__VA_ARGS__}, \
           sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

static const char *one_of(trial *t, const char *const *choices, size_t count)
{
    return choices[random_below(&t->seed, count)];
}

static uint64_t from_one_to(trial *t, uint64_t most)
{
    return 1 + random_below(&t->seed, most);
}

static const char *number(trial *t, uint64_t value)
{
    return gp_format(&t->arena, "%ju", value);
}

/* None of these judges how a job was spelled, or refuses one for being small. */
static const char *random_rule(trial *t)
{
    const char *scope =
        ONE_OF(t, "", "", "'when': {'partition': 'gpu'},", "'unless': {'partition': 'short'},");
    const char *setting =
        ONE_OF(t, "'fill': 'cpus'", "'fill': ['cpus', 'memory']", "'max_cpus_per_gpu': 4.5",
               "'max_memory_per_gpu': '50G'", "'max_gpus_per_job': 6", "'max_nodes': 2",
               "'route': true", "'max_time': '2:00:00'", "'allowed_gpus_per_node': [1, 2, 4]",
               "'pairs': 'off'", "'default_model': 'a100'", "'whole_node': 'allow'");
    return gp_format(&t->arena, "{%s %s}", scope, setting);
}

static void with_each_policy_and(const char *rule, void (*check)(trial *))
{
    static const uint32_t releases[] = {2205, 2411, 2605};
    for (uint64_t round = 0; round < POLICIES; round++) {
        trial t = {.seed = round + 1,
                   .site = {gp_quirks_of(releases[round % 3], GP_LAST_MICRO), "gpu"}};
        t.rules = round < 6 ? "" : gp_format(&t.arena, "%s, %s", random_rule(&t), random_rule(&t));
        t.policy =
            policy_from(gp_format(&t.arena, "{'version': 1, %s, 'rules': [%s]}", table, t.rules));
        t.extended = policy_from(gp_format(&t.arena, "{'version': 1, %s, 'rules': [%s%s{%s}]}",
                                           table, t.rules, *t.rules ? ", " : "", rule));
        for (int i = 0; i < REQUESTS; i++)
            check(&t);
        gp_policy_free(t.extended);
        gp_policy_free(t.policy);
        gp_arena_free(&t.arena);
    }
}

static void with_each_policy(void (*check)(trial *))
{
    with_each_policy_and("", check);
}

static const char *random_type(trial *t)
{
    return ONE_OF(t, "", "", "a100:", "A100-pcie:", "v100:", "rtx:", "Old:", "mig:");
}

static gp_options random_place(trial *t)
{
    return (gp_options){
        .values = {[GP_OPT_PARTITION] = ONE_OF(t, NULL, "gpu", "short", "long,gpu", "short,gpu"),
                   [GP_OPT_CONSTRAINT] =
                       ONE_OF(t, NULL, NULL, NULL, NULL, "ib", "nvlink|ib", "gpu_mem:40G"),
                   [GP_OPT_PREFER] = ONE_OF(t, NULL, NULL, NULL, NULL, "nvlink"),
                   [GP_OPT_EXCLUDE] = ONE_OF(t, NULL, NULL, NULL, NULL, "nv[1-40]", "pc1")}};
}

static gp_options random_request(trial *t)
{
    gp_options options = random_place(t);
    const char **values = options.values;
    const char *gpus =
        gp_format(&t->arena, "%s%ju", random_type(t), from_one_to(t, from_one_to(t, 8)));
    static const gp_option forms[] = {GP_OPT_GPUS, GP_OPT_GPUS_PER_NODE, GP_OPT_GPUS_PER_TASK};
    static const gp_option cpus[] = {GP_OPT_CPUS_PER_TASK, GP_OPT_CPUS_PER_GPU, GP_OPT_MINCPUS};
    static const gp_option memory[] = {GP_OPT_MEM, GP_OPT_MEM_PER_CPU, GP_OPT_MEM_PER_GPU};
    values[forms[random_below(&t->seed, 3)]] = gpus;
    values[cpus[random_below(&t->seed, 3)]] = ONE_OF(t, NULL, "2", "5", "11", "20");
    values[memory[random_below(&t->seed, 3)]] = ONE_OF(t, NULL, NULL, "8G", "60G", "200G");
    values[GP_OPT_NODES] = ONE_OF(t, NULL, NULL, "1", "2", "1-3");
    values[GP_OPT_NTASKS] = ONE_OF(t, NULL, NULL, "1", "2", "4", "7");
    values[GP_OPT_EXCLUSIVE] = random_below(&t->seed, 20) ? NULL : "";
    return options;
}

/* False where the client itself would refuse. */
static bool decide(trial *t, const gp_options *options, gp_decision *decision)
{
    gp_job job;
    if (gp_options_to_job(options, &t->site.quirks, &t->arena, &job))
        return false;
    gp_decide(t->policy, &t->site, &job, &t->arena, decision);
    return true;
}

static void disagree(trial *t, const gp_decision *first, const gp_decision *second)
{
    gp_text lines = gp_text_in(&t->arena);
    gp_text_add_decision(&lines, first);
    gp_text_add(&lines, "\n");
    gp_text_add_decision(&lines, second);
    fail_msg("Slurm %u, rules [%s]\n%s", t->site.quirks.release, t->rules, gp_text_string(&lines));
}

/* A property that is never reached proves nothing, so each test counts its cases. */
static int reached;

static void check_second_decision(trial *t)
{
    gp_options options = random_request(t);
    gp_decision first, second;
    if (!decide(t, &options, &first) || first.faults)
        return;
    gp_job edited = first.edited;
    /* A default model cannot know that the policy itself took the type off. */
    gp_pass pass = {t->policy, &t->site, &t->arena,
                    .is_settled = strstr(t->rules, "default_model")};
    second = gp_decide_on(pass, &edited);
    if (second.faults || !gp_job_same(&edited, &second.edited))
        disagree(t, &first, &second);
    reached += !gp_job_same(&first.asked, &edited);
}

static void deciding_again_changes_nothing(void **state)
{
    (void)state;
    reached = 0;
    with_each_policy(check_second_decision);
    assert_true(reached > 1000);
}

typedef struct {
    const char *type;
    uint64_t gpus, cpus_each, gib_each; /* for each GPU, and for each CPU */
} one_node;

static void spell_gpus(trial *t, one_node job, const char **values)
{
    const char *gpus = gp_format(&t->arena, "%s%ju", job.type, job.gpus);
    switch (random_below(&t->seed, 4)) {
    case 0:
        values[GP_OPT_GRES] = gp_format(&t->arena, "gpu:%s", gpus);
        break;
    case 1:
        values[GP_OPT_GPUS] = gpus;
        break;
    case 2:
        values[GP_OPT_GPUS_PER_NODE] = gpus;
        break;
    default:
        values[GP_OPT_GPUS_PER_TASK] = gp_format(&t->arena, "%s1", job.type);
        values[GP_OPT_NTASKS] = number(t, job.gpus);
    }
}

static gp_options spelling_of(trial *t, gp_options options, one_node job)
{
    const char **values = options.values;
    uint64_t cpus = job.gpus * job.cpus_each, way = random_below(&t->seed, 4);
    values[GP_OPT_NODES] = "1";
    spell_gpus(t, job, values);
    if (way == 0)
        values[GP_OPT_CPUS_PER_GPU] = number(t, job.cpus_each);
    else if (way == 1 || values[GP_OPT_NTASKS])
        values[GP_OPT_CPUS_PER_TASK] = number(t, values[GP_OPT_NTASKS] ? job.cpus_each : cpus);
    else
        values[way == 2 ? GP_OPT_NTASKS : GP_OPT_NTASKS_PER_NODE] = number(t, cpus);

    way = random_below(&t->seed, 3);
    /* With hyperthreads, an odd CPU brings its twin's memory too. */
    if (way == 0 && cpus % 2 == 0)
        values[GP_OPT_MEM_PER_CPU] = gp_format(&t->arena, "%juG", job.gib_each);
    else if (way == 1)
        values[GP_OPT_MEM_PER_GPU] = gp_format(&t->arena, "%juG", job.gib_each * job.cpus_each);
    else
        values[GP_OPT_MEM] = gp_format(&t->arena, "%juG", job.gib_each * cpus);
    return options;
}

static one_node random_one_node(trial *t)
{
    return (one_node){random_type(t), from_one_to(t, 5), from_one_to(t, 13), from_one_to(t, 16)};
}

static void check_spellings(trial *t)
{
    gp_options place = random_place(t);
    one_node job = random_one_node(t);
    gp_options one = spelling_of(t, place, job), other = spelling_of(t, place, job);
    gp_decision first = {0}, second = {0};
    assert_true(decide(t, &one, &first));
    assert_true(decide(t, &other, &second));
    if (!first.faults != !second.faults)
        disagree(t, &first, &second);
    reached += !first.faults;
}

static void all_spellings_get_one_verdict(void **state)
{
    (void)state;
    reached = 0;
    with_each_policy(check_spellings);
    assert_true(reached > 1000 && reached < POLICIES * REQUESTS - 1000);
}

static void check_smaller_request(trial *t)
{
    static const gp_option sizes[] = {GP_OPT_CPUS_PER_TASK, GP_OPT_CPUS_PER_GPU,
                                      GP_OPT_MINCPUS,       GP_OPT_MEM,
                                      GP_OPT_MEM_PER_CPU,   GP_OPT_MEM_PER_GPU};
    gp_options larger = random_request(t), smaller = larger;
    for (size_t i = 0; i < GP_COUNT_OF(sizes); i++)
        if (larger.values[sizes[i]] && random_below(&t->seed, 3))
            smaller.values[sizes[i]] =
                sizes[i] < GP_OPT_MEM ? ONE_OF(t, "1", "2") : ONE_OF(t, "1G", "8G");
    gp_decision first, second;
    if (!decide(t, &larger, &first) || first.faults || !decide(t, &smaller, &second))
        return;
    /* CPUs or memory that need more nodes bring more GPUs, and so a larger share. */
    if (second.faults &&
        first.candidates.items[0]->asked.gpus == second.candidates.items[0]->asked.gpus)
        disagree(t, &first, &second);
    reached++;
}

static void a_smaller_request_passes_where_a_larger_does(void **state)
{
    (void)state;
    reached = 0;
    with_each_policy(check_smaller_request);
    assert_true(reached > 1000);
}

/* One random request, without the further rule and with it. */
static bool decide_both(trial *t, gp_decision *without, gp_decision *with)
{
    gp_options options = random_request(t);
    options.values[GP_OPT_TIME] = ONE_OF(t, NULL, "30", "600");
    if (!decide(t, &options, without))
        return false;
    gp_decide(t->extended, &t->site, &without->asked, &t->arena, with);
    return true;
}

static void check_trial(trial *t)
{
    gp_decision without, with;
    if (!decide_both(t, &without, &with))
        return;
    if (gp_decision_refuses(&without) != gp_decision_refuses(&with) ||
        !gp_job_same(&without.edited, &with.edited))
        disagree(t, &without, &with);
    reached += gp_verdict_of(&with) == GP_WARN;
}

static void a_rule_on_trial_changes_no_job(void **state)
{
    (void)state;
    reached = 0;
    with_each_policy_and(
        "'max_gpus_per_job': 2, 'max_time': '60', 'fill': 'memory', 'trial': 'warn'", check_trial);
    assert_true(reached > 1000);
}

static void check_adjustment(trial *t)
{
    gp_decision without, with, again;
    if (!decide_both(t, &without, &with))
        return;
    if (!gp_diagnostic_find(with.notices, GP_ADJUSTED)) {
        if (!without.faults != !with.faults || !gp_job_same(&without.edited, &with.edited))
            disagree(t, &without, &with);
        return;
    }
    gp_job edited = with.edited;
    again = gp_decide_on((gp_pass){t->policy, &t->site, &t->arena, .is_settled = true}, &edited);
    if (!without.faults || again.faults || (with.asked.tasks && edited.tasks != with.asked.tasks))
        disagree(t, &with, &again);
    reached++;
}

static void only_refused_jobs_are_adjusted_and_then_pass(void **state)
{
    (void)state;
    reached = 0;
    with_each_policy_and("'adjust': ['time', 'cpus', 'memory', 'partition', 'whole_node']",
                         check_adjustment);
    assert_true(reached > 1000);
}

static void check_allowance(trial *t)
{
    gp_decision without, with;
    if (!decide_both(t, &without, &with))
        return;
    if (!without.faults && with.faults)
        disagree(t, &without, &with);
    reached += without.faults && !with.faults;
}

static void an_exception_refuses_nobody(void **state)
{
    (void)state;
    reached = 0;
    with_each_policy_and("'allow_cpus_per_gpu': 8, 'allow_memory_per_gpu': '100G'",
                         check_allowance);
    assert_true(reached > 100);
}

static void check_advice(trial *t)
{
    gp_decision without, with;
    if (!decide_both(t, &without, &with) || without.faults || !with.faults)
        return;
    if (!gp_decision_suggestions(&with).count)
        disagree(t, &without, &with);
    reached++;
}

static void each_rule_says_how_to_get_in(void **state)
{
    (void)state;
    static const char *const rules[] = {
        "'min_gpus_per_job': 2", "'multi_node': 'fewest'",           "'multi_node': 'all_gpus'",
        "'min_time': '60'",      "'require': ['--time', '--nodes']", "'partition_list': 'refuse'"};
    for (size_t i = 0; i < GP_COUNT_OF(rules); i++) {
        reached = 0;
        with_each_policy_and(rules[i], check_advice);
        assert_true(reached > 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deciding_again_changes_nothing),
        cmocka_unit_test(all_spellings_get_one_verdict),
        cmocka_unit_test(a_smaller_request_passes_where_a_larger_does),
        cmocka_unit_test(a_rule_on_trial_changes_no_job),
        cmocka_unit_test(only_refused_jobs_are_adjusted_and_then_pass),
        cmocka_unit_test(an_exception_refuses_nobody),
        cmocka_unit_test(each_rule_says_how_to_get_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
