/* A policy on a cluster: the node types that come of the two, and the drift between them. */
#include "sample.h"
#include "support.h"

#include "policy/config/index.h"
#include "policy/load/adoption.h"

#define FACTS " CPUs=32 Sockets=2 RealMemory=1000"
#define ALL "PartitionName=p Nodes=n[1-3]\n"
#define THREE "NodeName=n[1-3]" FACTS " Gres=gpu:a:4\n" ALL
#define TWO_AND(third) "NodeName=n[1-2]" FACTS " Gres=gpu:a:4\nNodeName=n3" third "\n" ALL
#define TYPE(more) "'node_types': {'t': {'gpus': {'a': 4}, " more "}}"
#define LISTED TYPE("'hosts': 'n[1-3]', 'cpus': 32, 'memory': '1000M'")
#define UNLISTED TYPE("'cpus': 32, 'memory': '1000M'")
#define DISCOVER "'discover': true"
#define PAIRS "'nvlink': [{'gpus': [0, 1], 'socket': 0}, {'gpus': [2, 3], 'socket': 1}]"

/* "NAME HOSTS PARTITIONS", then for each model "COUNTxMODEL CPUS MEMORY" of one GPU's share. */
static void describe(gp_text *text, const gp_node_type *node)
{
    gp_text_printf(text, "%s %s%s ", node->name, node->hosts ? node->hosts : "?",
                   node->may_have_more_hosts ? "+" : "");
    for (size_t i = 0; i < node->partitions.count; i++)
        gp_text_printf(text, "%s%s", i ? "," : "", node->partitions.items[i]);
    for (size_t i = 0; i < node->model_count; i++) {
        const gp_node_gpus *gpus = &node->models[i];
        gp_text_printf(text, " %ux%s ", gpus->count, gpus->model->key);
        gp_text_add_thousandths(text, gp_share_times_gpus(gpus, GP_CPUS) / node->gpus);
        gp_text_printf(text, " %ju", gp_share_times_gpus(gpus, GP_MEMORY) / node->gpus);
    }
    if (node->by_gpu_count[GP_MEMORY])
        gp_text_printf(text, " up to %ju", node->by_gpu_count[GP_MEMORY][node->gpus - 1]);
    if (node->shards_per_gpu)
        gp_text_printf(text, " /%u", node->shards_per_gpu);
    if (node->nvlink)
        gp_text_add(text, node->nvlink == GP_NVLINK_PER_SOCKET ? " pairs" : " linked");
    for (size_t i = 0; i < node->features.count; i++)
        gp_text_printf(text, " +%s", node->features.items[i]);
}

/* `expected` has the node types and then the drift, each closed by "; ". */
static void assert_adopted(const char *keys, const char *cluster_text, const char *expected)
{
    const char *why;
    const gp_cluster *cluster = gp_cluster_read(gp_span_of(cluster_text), scratch(), &why);
    gp_policy *policy = policy_from(gp_format(scratch(), "{'version': 1, %s}", keys));
    assert_null(why);
    assert_true(gp_policy_adopt_cluster(policy, cluster));
    gp_text text = gp_text_in(scratch());
    for (size_t i = 0; i < policy->node_type_count; i++) {
        describe(&text, &policy->node_types[i]);
        gp_text_add(&text, "; ");
    }
    for (size_t i = 0; i < policy->drift.count; i++) {
        gp_text_add_drift(&text, &policy->drift.items[i]);
        gp_text_add(&text, "; ");
    }
    gp_policy_free(policy);
    assert_string_equal(gp_text_string(&text), expected);
}

static void a_true_table_only_gains_hosts_and_partitions(void **state)
{
    (void)state;
    assert_adopted(LISTED, THREE, "t n[1-3] p 4xa 8 250; ");
    assert_adopted(UNLISTED, THREE, "t n[1-3] p 4xa 8 250; ");
    assert_adopted(TYPE("'cpus': 32"), THREE, "t n[1-3] p 4xa 8 0; ");
    assert_adopted(UNLISTED, THREE "PartitionName=course Nodes=n2",
                   "t n[1,3] p 4xa 8 250; t n2 p,course 4xa 8 250; ");
}

static void the_cluster_wins_only_where_it_is_smaller(void **state)
{
    (void)state;
    assert_adopted(LISTED, TWO_AND(" CPUs=32 Sockets=2 RealMemory=996 Gres=gpu:a:4"),
                   "t n[1-3] p 4xa 8 249; "
                   "node=n[1-3] node_type=t key=memory policy=1000M cluster=996M; ");
    assert_adopted(UNLISTED, TWO_AND(" CPUs=64 Sockets=2 RealMemory=500 Gres=gpu:a:4"),
                   "t n[1-2] p 4xa 8 250; t n3 p 4xa 8 125; "
                   "node=n3 node_type=t key=cpus policy=32 cluster=64; "
                   "node=n3 node_type=t key=memory policy=1000M cluster=500M; ");
}

static void stated_shares_shrink_unless_they_were_meant_to_overlap(void **state)
{
    (void)state;
    assert_adopted(TYPE("'memory_per_gpu': '252M'"), THREE, "t n[1-3] p 4xa 0 250; ");
    assert_adopted(TYPE("'memory_by_gpu_count': ['200M', '500M', '750M', '1004M']"), THREE,
                   "t n[1-3] p 4xa 0 250 up to 1000; ");
    assert_adopted(TYPE("'cpus': 40, 'cpus_per_gpu': 9"), THREE,
                   "t n[1-3] p 4xa 8 0; node=n[1-3] node_type=t key=cpus policy=40 cluster=32; ");
    assert_adopted(TYPE("'cpus_per_gpu': 12"), THREE, "t n[1-3] p 4xa 12 0; ");
    assert_adopted(TYPE("'cpus': 32, 'cpus_per_gpu': 12"), THREE, "t n[1-3] p 4xa 12 0; ");
}

static void a_node_has_lost_a_gpu_only_where_the_table_has_more(void **state)
{
    (void)state;
    static const char lost[] = TWO_AND(FACTS " Gres=gpu:a:3");
    static const char told[] = "t n[1-2] p 4xa 8 250; t n3 p 3xa 8 250; "
                               "node=n3 node_type=t key=gpus policy=gpu:a:4 cluster=gpu:a:3; ";
    assert_adopted(LISTED, lost, told);
    assert_adopted(UNLISTED, lost, told);
    assert_adopted(DISCOVER, lost, "4x-a n[1-2] p 4xa 8 250; 3x-a n3 p 3xa 10.666 333; ");
    assert_adopted(DISCOVER ", 'node_types': {'t': {'hosts': 'n[1-3]', " PAIRS "}}", lost,
                   "t n[1-2] p 4xa 8 250 pairs; t n3 p 3xa 10.666 333; ");
    assert_adopted(DISCOVER ", " LISTED, lost, told);
}

static void groups_that_the_cluster_contradicts_bind_no_job(void **state)
{
    (void)state;
    static const char paired[] = DISCOVER ", 'node_types': {'t': {'hosts': 'n[1-3]', " PAIRS "}}";
    assert_adopted(paired, TWO_AND(FACTS " Gres=gpu:a:4(S:0-1)"), "t n[1-3] p 4xa 8 250 pairs; ");
    assert_adopted(paired, TWO_AND(FACTS " Gres=gpu:a:4(S:1)"),
                   "t n[1-2] p 4xa 8 250 pairs; t n3 p 4xa 8 250 linked; "
                   "node=n3 node_type=t key=nvlink policy=2 cluster=1; ");
    assert_adopted(paired, TWO_AND(" CPUs=32 Sockets=4 RealMemory=1000 Gres=gpu:a:4(S:0-3)"),
                   "t n[1-2] p 4xa 8 250 pairs; t n3 p 4xa 8 250 linked; "
                   "node=n3 node_type=t key=nvlink policy=2 cluster=4; ");
    assert_adopted(paired, TWO_AND(" CPUs=32 Sockets=4 RealMemory=1000 Gres=gpu:a:4(S:1,3)"),
                   "t n[1-2] p 4xa 8 250 pairs; t n3 p 4xa 8 250 pairs; ");
}

static void unlisted_nodes_are_discovered_or_else_left_alone(void **state)
{
    (void)state;
    static const char cluster[] =
        THREE "NodeName=new CPUs=64 RealMemory=800 Gres=gpu:H200:8\nPartitionName=q Nodes=new";
    assert_adopted(UNLISTED, cluster,
                   "t n[1-3]+ p,q 4xa 8 250; "
                   "node=new node_type=none key=gpus policy=none cluster=gpu:H200:8; ");
    assert_adopted(DISCOVER ", " UNLISTED, cluster,
                   "t n[1-3] p 4xa 8 250; 8x-h200 new q 8xH200 8 100; ");
    assert_adopted(DISCOVER ", 'models': {'hopper': {'aliases': 'h200'}, 'absent': {}}", cluster,
                   "4x-a n[1-3] p 4xa 8 250; 8x-h200 new q 8xhopper 8 100; ");
}

static void an_entry_with_hosts_may_leave_the_rest_to_slurm(void **state)
{
    (void)state;
    assert_adopted(DISCOVER ", 'node_types': {'t': {'hosts': 'n1', 'cpus_per_gpu': 2}}", THREE,
                   "t n1 p 4xa 2 250; 4x-a n[2-3] p 4xa 8 250; ");
    assert_adopted(DISCOVER ", 'node_types': {'t': {'hosts': 'm', 'cpus_per_gpu': {'1g.5gb': 1}}}",
                   "NodeName=m CPUs=14 RealMemory=700 Gres=gpu:1g.5gb:4,gpu:3g.20gb:1\n"
                   "PartitionName=p Nodes=m",
                   "t m p 4x1g.5gb 1 87 1x3g.20gb 7 350; ");
}

static void shards_are_discovered_or_else_drift(void **state)
{
    (void)state;
    static const char cluster[] = TWO_AND(FACTS " Gres=gpu:a:4,shard:32");
    assert_adopted(DISCOVER, cluster, "4x-a n[1-2] p 4xa 8 250; 4x-a-2 n3 p 4xa 8 250 /8; ");
    assert_adopted(DISCOVER, TWO_AND(FACTS " Gres=gpu:a:2,gpu:b:2,shard:b:6(S:1)"),
                   "4x-a n[1-2] p 4xa 8 250; 2x-a-2x-b n3 p 2xa 8 250 2xb 8 250 /3; ");
    assert_adopted(LISTED, cluster,
                   "t n[1-2] p 4xa 8 250; t n3 p 4xa 8 250; "
                   "node=n3 node_type=t key=shards_per_gpu policy=none cluster=8; ");
    assert_adopted(DISCOVER ", " TYPE("'hosts': 'n3', 'shards_per_gpu': 4"), cluster,
                   "t n3 p 4xa 8 250 /4; 4x-a n[1-2] p 4xa 8 250; "
                   "node=n3 node_type=t key=shards_per_gpu policy=4 cluster=8; ");
}

static void hosts_that_slurm_does_not_know_are_dropped(void **state)
{
    (void)state;
    assert_adopted(TYPE("'hosts': 'n[1-5]'"), THREE "NodeName=n4",
                   "t n[1-4] p 4xa 0 0; node=n5 node_type=t key=hosts policy=n5 cluster=none; ");
    assert_adopted(TYPE("'hosts': 'cloud', 'cpus': 16"), "PartitionName=p Nodes=cloud",
                   "t cloud p 4xa 4 0; ");
}

static void node_types_that_slurm_cannot_tell_apart_stay_as_written(void **state)
{
    (void)state;
    assert_adopted("'node_types': {'old': {'gpus': {'a': 4}, 'driver': '470'},"
                   " 'new': {'gpus': {'a': 4}, 'driver': '550'}}",
                   THREE, "old ?  4xa 0 0; new ?  4xa 0 0; ");
}

static void features_of_racks_make_no_node_types(void **state)
{
    (void)state;
    gp_text cluster = gp_text_in(scratch());
    for (unsigned i = 1; i <= 5; i++)
        gp_text_printf(&cluster, "NodeName=n%u" FACTS " Gres=gpu:a:4 Features=ib,rack%u\n", i, i);
    gp_text_add(&cluster, "PartitionName=p Nodes=n[1-5]");
    assert_adopted(DISCOVER, cluster.bytes, "4x-a n[1-5] p 4xa 8 250 +ib; ");
    assert_adopted(DISCOVER, TWO_AND(FACTS " Gres=gpu:a:4 Features=ib"),
                   "4x-a n[1-2] p 4xa 8 250; 4x-a-2 n3 p 4xa 8 250 +ib; ");
}

static const char *random_cluster(uint64_t *seed)
{
    static const char *const gres[] = {
        "gpu:a:4", "gpu:a:3", "gpu:a:8", "gpu:b:2", "gpu:2", "gpu:a:2,gpu:1g.5gb:7", "shard:4"};
    static const unsigned mib[] = {1, 500, 990, 1000, 2000};
    gp_text text = gp_text_in(scratch());
    for (unsigned i = 1; i <= 6; i++)
        if (random_below(seed, 8))
            gp_text_printf(&text, "NodeName=n%u CPUs=%ju RealMemory=%u Gres=%s Features=f%ju\n", i,
                           16 * random_below(seed, 4), mib[random_below(seed, GP_COUNT_OF(mib))],
                           gres[random_below(seed, GP_COUNT_OF(gres))], random_below(seed, 2));
    gp_text_printf(&text, "PartitionName=p Nodes=n[1-%ju]\nPartitionName=q Nodes=n[%ju-6]\n",
                   1 + random_below(seed, 6), 1 + random_below(seed, 6));
    return text.bytes;
}

static void assert_fits(const gp_policy *policy, const gp_live_node *live)
{
    const gp_node_type *node = gp_policy_host(policy, gp_span_of(live->name));
    if (!live->gpus.total || !live->partitions.count)
        return;
    assert_true(node || !policy->discover);
    if (!node)
        return;
    for (size_t i = 0; i < live->partitions.count; i++)
        assert_true(gp_node_in_partition(node, live->partitions.items[i]));
    assert_true(!policy->discover || gp_has_gpus(node, &live->gpus));
    uint64_t cpus = 0, mib = 0;
    for (size_t i = 0; i < node->model_count; i++) {
        cpus += gp_share_times_gpus(&node->models[i], GP_CPUS) * node->models[i].count;
        mib += gp_share_times_gpus(&node->models[i], GP_MEMORY) * node->models[i].count;
    }
    assert_in_range(cpus, 1, UINT64_C(1000) * live->cpus * node->gpus);
    assert_true(live->memory_mib == 1 || (mib && mib <= live->memory_mib * node->gpus));
}

static void on_any_cluster_all_shares_together_fit_each_node(void **state)
{
    (void)state;
    static const char *const policies[] = {
        LISTED,
        UNLISTED,
        DISCOVER,
        DISCOVER ", " LISTED,
        DISCOVER ", " UNLISTED,
        DISCOVER ", 'node_types': {'t': {'hosts': 'n[2-4]', " PAIRS "}}",
        TYPE("'hosts': 'n[1-4]', 'cpus': 32, 'cpus_per_gpu': 8, 'memory': '1000M'"),
    };
    uint64_t seed = 12;
    for (size_t round = 0; round < 1400; round++) {
        const char *why;
        const gp_cluster *cluster =
            gp_cluster_read(gp_span_of(random_cluster(&seed)), scratch(), &why);
        gp_policy *policy = policy_from(
            gp_format(scratch(), "{'version': 1, %s}", policies[round % GP_COUNT_OF(policies)]));
        assert_true(gp_policy_adopt_cluster(policy, cluster));
        for (size_t i = 0; i < cluster->nodes.count; i++)
            assert_fits(policy, cluster->nodes.items[i]);
        gp_policy_free(policy);
    }
}

/* A discovering policy may have no node type at all, and any may lose models that rules name. */
static void any_request_is_answered_on_any_cluster(void **state)
{
    (void)state;
    const gp_site site = sample_site(2411);
    gp_span requests = contents_of(SAMPLE_REQUESTS), sample = contents_of(SAMPLE_POLICY);
    uint64_t seed = 13;
    for (size_t round = 0; round < 40; round++) {
        const char *why, *text = round < 2 ? "" : random_cluster(&seed);
        text = with_blanks_filled(text, "gpu:a:", "gpu:a100:", scratch());
        text = with_blanks_filled(text, "PartitionName=p", "PartitionName=gpu", scratch());
        gp_findings findings = {0};
        gp_policy *policy =
            round % 2 ? gp_policy_load(sample.start, sample.length, &findings)
                      : policy_from("{'version': 1, " DISCOVER ", 'rules': {'default_model': 'b',"
                                    " 'route': true, 'without_gpu': 'add', 'fill': 'cpus'}}");
        assert_true(
            gp_policy_adopt_cluster(policy, gp_cluster_read(gp_span_of(text), scratch(), &why)));
        for (gp_span rest = requests, words; gp_span_next(&rest, '\n', &words);) {
            gp_arena arena = {0};
            gp_job job;
            gp_decision decision;
            assert_true(sample_job(words, &site.quirks, &arena, &job));
            gp_decide(policy, &site, &job, &arena, &decision);
            assert_true(*gp_decision_message(&decision) || !gp_decision_refuses(&decision));
            assert_false(arena.failed);
            gp_arena_free(&arena);
        }
        gp_policy_free(policy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_true_table_only_gains_hosts_and_partitions),
        cmocka_unit_test(the_cluster_wins_only_where_it_is_smaller),
        cmocka_unit_test(stated_shares_shrink_unless_they_were_meant_to_overlap),
        cmocka_unit_test(a_node_has_lost_a_gpu_only_where_the_table_has_more),
        cmocka_unit_test(groups_that_the_cluster_contradicts_bind_no_job),
        cmocka_unit_test(unlisted_nodes_are_discovered_or_else_left_alone),
        cmocka_unit_test(an_entry_with_hosts_may_leave_the_rest_to_slurm),
        cmocka_unit_test(shards_are_discovered_or_else_drift),
        cmocka_unit_test(hosts_that_slurm_does_not_know_are_dropped),
        cmocka_unit_test(node_types_that_slurm_cannot_tell_apart_stay_as_written),
        cmocka_unit_test(features_of_racks_make_no_node_types),
        cmocka_unit_test(any_request_is_answered_on_any_cluster),
        cmocka_unit_test(on_any_cluster_all_shares_together_fit_each_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
