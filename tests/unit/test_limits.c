/* Each stated limit holds at its figure, and one more gets a refusal that names it. */
#include "support.h"

#include "sample.h"

static gp_arena arena;

/* A text that holds `limit` of something. In `item`, each %u is its number, from 1. */
typedef struct {
    unsigned limit;
    const char *head, *item, *separator, *tail;
} sized_text;

/* Single quotes stand for double ones. With no `item`, the size is a number. */
static char *text_of(const sized_text *form, unsigned size)
{
    gp_text text = gp_text_in(&arena);
    gp_text_add(&text, form->head);
    if (!form->item)
        gp_text_add_number(&text, size);
    for (unsigned i = 1; form->item && i <= size; i++) {
        gp_text_add(&text, i > 1 ? form->separator : "");
        const char *item = form->item;
        if (strchr(item, '%')) /* others come by the million, and must not each take memory */
            item = with_blanks_filled(item, "%u", gp_format(&arena, "%u", i), &arena);
        gp_text_add(&text, item);
    }
    gp_text_add(&text, form->tail);
    for (char *quote = text.bytes; (quote = strchr(quote, '\''));)
        *quote = '"';
    return text.bytes;
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in: %s", part, text);
}

/* The first error, or "". */
static const char *load_error(const char *json)
{
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(json, strlen(json), &findings);
    assert_true(policy || findings.count);
    const char *error = gp_format(&arena, "%s", policy ? "" : findings.items[0].text);
    gp_findings_free(&findings);
    gp_policy_free(policy);
    return error;
}

#define TOP "{'version': 1, 'node_types': {"
#define NODE TOP "'n': {'gpus': {'a': 1}"
#define AFTER_NODE NODE "}}, "

static void a_policy_loads_at_each_limit_and_not_past_it(void **state)
{
    (void)state;
    static const sized_text forms[] = {
        {GP_MAX_NODE_TYPES, TOP, "'n%u': {'gpus': {'a': 1}}", ",", "}}"},
        {GP_MAX_MODELS, TOP "'n': {'gpus': {'m1': 1}}, 'o': {'gpus': {'m2': 1}}}, 'models': {",
         "'m%u': {'retired': 'Gone.'}", ",", "}}"},
        {GP_MAX_RULES, AFTER_NODE "'rules': [", "{'when': {'user': 'u%u'}, 'max_nodes': 1}", ",",
         "]}"},
        {GP_MAX_ALIASES, AFTER_NODE "'models': {'a': {'aliases': [", "'a%u'", ",", "]}}}"},
        {GP_MAX_ALIASES, TOP, "'n%u': {'gpus': {'a': 1}, 'gres_type': 'a%u'}", ",", "}}"},
        {GP_MAX_NAMED_PARTITIONS, NODE ", 'partitions': [", "'p%u'", ",", "]}}}"},
        {GP_MAX_FEATURES, NODE ", 'features': [", "'f%u'", ",", "]}}}"},
        {GP_MAX_MODELS_PER_NODE, TOP "'n': {'gpus': {", "'m%u': 1", ",", "}}}}"},
        {GP_MAX_GPUS_PER_NODE, TOP "'n': {'gpus': {'a': ", NULL, NULL, "}}}}"},
        {GP_MAX_CPUS_PER_NODE, NODE ", 'cpus': ", NULL, NULL, "}}}"},
        {GP_MAX_SOCKETS, NODE ", 'sockets': ", NULL, NULL, "}}}"},
        {GP_MAX_MEMORY_MIB >> 20, NODE ", 'memory': '", NULL, NULL, "T'}}}"},
        {GP_MAX_HOSTS, NODE ", 'hosts': 'h[1-", NULL, NULL, "]'}}}"},
        {GP_MAX_NAME_BYTES, TOP "'n': {'gpus': {'", "a", "", "': 1}}}}"},
        {GP_MAX_SENTENCE_BYTES, AFTER_NODE "'help': '", "a", "", "'}"},
        {GP_MAX_ALLOWED_COUNT, AFTER_NODE "'rules': {'allowed_gpus_per_node': ", NULL, NULL, "}}"},
    };
    for (const sized_text *form = forms; form < forms + GP_COUNT_OF(forms); form++) {
        assert_string_equal(load_error(text_of(form, form->limit)), "");
        assert_holds(load_error(text_of(form, form->limit + 1)),
                     gp_format(&arena, "%u", form->limit));
    }
}

static void a_file_too_large_deep_or_full_is_refused_before_it_is_parsed(void **state)
{
    (void)state;
    const sized_text blanks = {0, NODE "}}}", " ", "", ""};
    unsigned room = GP_MAX_FILE_BYTES - strlen(blanks.head);
    assert_string_equal(load_error(text_of(&blanks, room)), "");
    assert_holds(load_error(text_of(&blanks, room + 1)), "8 MiB");

    const sized_text nested = {0, "", "[", "", ""}, values = {0, "[", "0", ",", "]"};
    assert_holds(load_error(text_of(&nested, 1 << 20)), gp_format(&arena, "%u", GP_MAX_NESTING));
    assert_holds(load_error(text_of(&values, 1 << 20)), gp_format(&arena, "%u", GP_MAX_VALUES));
}

static void a_host_list_is_counted_before_it_is_expanded(void **state)
{
    (void)state;
    const sized_text huge = {0, NODE ", 'hosts': '", "h[0-9999999999]", "", "'}}}"};
    assert_holds(load_error(text_of(&huge, 8)), gp_format(&arena, "%u", GP_MAX_HOSTS));
}

static gp_decision decide(const gp_policy *policy, const char *words)
{
    static gp_site site;
    site = sample_site(2411);
    gp_job job;
    gp_decision decision;
    assert_true(sample_job(gp_span_of(words), &site.quirks, &arena, &job));
    gp_decide(policy, &site, &job, &arena, &decision);
    assert_false(arena.failed);
    return decision;
}

static const char *message_for(const gp_policy *policy, const char *words)
{
    gp_decision decision = decide(policy, words);
    return gp_decision_message(&decision);
}

static bool names_a_limit(const char *message)
{
    return strstr(message, "[bad-request]") ||
           strstr(message, gp_format(&arena, "the limit is %u.", GP_MAX_JOB_GPUS));
}

static void a_request_is_judged_at_each_limit_and_refused_past_it(void **state)
{
    (void)state;
    static const sized_text forms[] = {
        {GP_MAX_GPU_TYPES, "tres[1]=", "gpu:m%u:1", ",", ""},
        {GP_MAX_PARTITIONS, "--gpus=1 partition=", "p%u", ",", ""},
        {GP_MAX_CHOICES, "--gpus=1 --qos=", "q%u", ",", ""},
        {GP_MAX_JOB_GPUS, "--partition=gpu tres[0]=gpu:", NULL, NULL, ""},
        {GP_MAX_JOB_GPUS, "--gres=gpu:1 --partition=gpu min_nodes=", NULL, NULL, ""},
        {GP_MAX_FIELD_BYTES, "--gpus=1 constraint=", "a", "", ""},
        {GP_MAX_FIELD_BYTES, "--gpus=1 partition=", "a", "", ""},
        {GP_MAX_FIELD_BYTES, "--gpus=1 --account=", "a", "", ""},
        {GP_MAX_FIELD_BYTES, "--gpus=1 tres[1]=", "a", "", ""},
        {GP_MAX_HOSTS_BYTES, "--gpus=1 exclude=", ",", "", ""},
        {GP_MAX_HOSTS_BYTES, "--gpus=1 nodelist=", ",", "", ""},
        {GP_MAX_HOST_NAME, "--gpus=1 exclude=", "h", "", ""},
        {GP_MAX_HOSTS, "--gpus=1 exclude=h[1-", NULL, NULL, "]"},
    };
    gp_policy *policy = sample_policy(SAMPLE_POLICY);
    for (const sized_text *form = forms; form < forms + GP_COUNT_OF(forms); form++) {
        if (names_a_limit(message_for(policy, text_of(form, form->limit))))
            fail_msg("%s is refused at its limit of %u", form->head, form->limit);
        gp_decision past = decide(policy, text_of(form, form->limit + 1));
        if (!gp_decision_refuses(&past))
            fail_msg("%s passes its limit of %u", form->head, form->limit);
        assert_true(names_a_limit(gp_decision_message(&past)));
        assert_true(strlen(gp_decision_message(&past)) < 400);
    }
    gp_policy_free(policy);
}

/* 256 partitions of 100 node types are more work than one job may take. */
static gp_verdict verdict_past_the_work_limit(const char *rules)
{
    static const sized_text types = {100, "{'version': 1, 'node_types': {",
                                     "'t%u': {'gpus': {'a': 1}}", ",", "}, 'rules': "};
    static const sized_text job = {GP_MAX_PARTITIONS, "--gpus=1 partition=", "p%u", ",", ""};
    const char *text = gp_format(&arena, "%s%s}", text_of(&types, types.limit), rules);
    gp_policy *policy = policy_from(text);
    gp_decision decision = decide(policy, text_of(&job, job.limit));
    gp_verdict verdict = gp_verdict_of(&decision);
    gp_policy_free(policy);
    return verdict;
}

static void too_much_work_is_refused_only_where_some_job_could_be(void **state)
{
    (void)state;
    assert_int_equal(verdict_past_the_work_limit("[]"), GP_REFUSE);
    assert_int_equal(verdict_past_the_work_limit("{'mode': 'audit'}"), GP_AUDIT);
    assert_int_equal(verdict_past_the_work_limit("{'mode': 'off'}"), GP_ACCEPT);
    assert_int_equal(verdict_past_the_work_limit("{'when': {'partition': 'p1'}, 'mode': 'off'}"),
                     GP_REFUSE);
    assert_int_equal(verdict_past_the_work_limit(
                         "[{'mode': 'audit'}, {'when': {'partition': 'p1'}, 'mode': 'enforce'}]"),
                     GP_REFUSE);
}

/* Each product is a multiple of 2^32 or 2^64, and so would wrap round to nothing. */
static void no_count_wraps_round_into_a_small_one(void **state)
{
    (void)state;
    static const char *const requests[] = {
        "--gres=gpu:a100:1 min_nodes=1 tasks=0x10000 cpus_per_task=0x10000",
        "--gres=gpu:a100:1 tasks_per_node=0x10000 cpus_per_task=0x10000",
        "--gres=gpu:a100:1 --cpus-per-task=4 mem_per_cpu_mib=0x4000000000000000",
        "--gres=gpu:a100:4 mem_per_tres=gres/gpu:4611686018427387904",
        "--gres=gpu:a100:4 cpus_per_tres=gres/gpu:4611686018427387904",
        "tres[1]=gpu:4294967296",
        "tres[1]=gpu:18446744073709551616",
        "tres[1]=gpu:16384p",
        "tres[3]=gpu:4294967296 tasks=1",
        "tres[2]=gpu:9223372036854775808 sockets_per_node=2",
    };
    gp_policy *policy = sample_policy(SAMPLE_POLICY);
    for (size_t i = 0; i < GP_COUNT_OF(requests); i++) {
        gp_decision decision = decide(policy, requests[i]);
        if (!gp_decision_refuses(&decision))
            fail_msg("this is accepted: %s", requests[i]);
    }
    gp_policy_free(policy);
}

static void a_site_of_10000_nodes_and_200_node_types_is_within_them(void **state)
{
    (void)state;
    gp_text types = gp_text_in(&arena), rules = gp_text_in(&arena);
    for (unsigned i = 0; i < 200; i++) {
        gp_text_printf(&types,
                       "%s't%u': {'gpus': {'m%u': 4}, 'cpus': %u, 'memory': '512G', "
                       "'partitions': ['gpu', 'p%u'], 'hosts': 'r%un[01-50]'}",
                       i ? "," : "", i, i % 40, 4 * (i + 1), i, i);
        gp_text_printf(&rules, "%s{'when': {'partition': 'p%u'}, 'max_nodes': 8}", i ? "," : "", i);
    }
    const sized_text site = {
        0, gp_format(&arena, TOP "%s}, 'rules': [%s]}", types.bytes, rules.bytes), "", "", ""};
    const char *json = text_of(&site, 0);
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(json, strlen(json), &findings);
    assert_non_null(policy);

    gp_decision steered = decide(policy, "--gpus=1 --cpus-per-task=200");
    assert_null(steered.faults);
    GP_EACH (candidate, steered.candidates)
        assert_int_equal(GP_HOLDS(steered.kept, candidate),
                         candidate->node == &policy->node_types[199]);
    assert_holds(message_for(policy, "--gpus=1 --cpus-per-task=200 --exclude=r199n[01-50]"),
                 "the limit is 199.");

    /* Each list is within its own limit, but together they would hold slurmctld too long. */
    const sized_text lists = {0, "--gpus=1 --exclude=r[0-199]n[01-40] partition=", "p%u", ",", ""};
    assert_string_equal(message_for(policy, text_of(&lists, 20)), "");
    const char *features = text_of(&(sized_text){0, "constraint=", "f%u", "|", ""}, 40);
    const char *all = gp_format(&arena, "%s %s", text_of(&lists, GP_MAX_PARTITIONS), features);
    assert_holds(message_for(policy, all), "[bad-request]");
    gp_findings_free(&findings);
    gp_policy_free(policy);
}

static int free_arena(void **state)
{
    (void)state;
    gp_arena_free(&arena);
    return 0;
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, free_arena)
    const struct CMUnitTest tests[] = {
        TEST(a_policy_loads_at_each_limit_and_not_past_it),
        TEST(a_file_too_large_deep_or_full_is_refused_before_it_is_parsed),
        TEST(a_host_list_is_counted_before_it_is_expanded),
        TEST(a_request_is_judged_at_each_limit_and_refused_past_it),
        TEST(too_much_work_is_refused_only_where_some_job_could_be),
        TEST(no_count_wraps_round_into_a_small_one),
        TEST(a_site_of_10000_nodes_and_200_node_types_is_within_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
