/* A cluster's text: what it means, what is wrong with it, and that it survives being saved. */
#include "support.h"

static const char site[] =
    "# A comment, and an empty line.\n\n"
    "NodeName=gpu[09-10] CPUs=32 Sockets=2 RealMemory=1000 Features=ib,amd"
    " Gres=gpu:a100:2(S:0),shard:8,gpu:a100:2(S:1),gpu:3(S:0,1),gpumem:no_consume:80G"
    " CpuSpecList=0-3,31\n"
    "NodeName=cpu1,spare CPUs=8\n"
    "NodeName=future\n"
    "PartitionName=DEFAULT SelectTypeParameters=CR_CORE_MEMORY DefMemPerCPU=100 MaxMemPerCPU=4000"
    " JobDefaults=DefCpuPerGPU=4,DefMemPerGPU=50\n"
    "PartitionName=gpu Nodes=gpu[09-10],cpu1,future,cloud1 Default=YES MaxTime=1-00:00:00"
    " DefaultTime=NONE SelectTypeParameters=NONE JobDefaults=(null) DefMemPerNode=UNLIMITED\n"
    "PartitionName=own Nodes=gpu10 DefaultTime=30 MaxTime=UNLIMITED MinNodes=2 MaxNodes=UNLIMITED"
    " JobDefaults=DefCpuPerGPU=16 DefMemPerNode=900 MaxMemPerNode=950 OverSubscribe=EXCLUSIVE"
    " SelectTypeParameters=CR_SOCKET State=DRAIN Alternate=gpu\n"
    "PartitionName=threads SelectTypeParameters=CR_CPU_MEMORY MaxCPUsPerSocket=12\n"
    "ReservationName=course Nodes=gpu09 PartitionName=(null) Flags=SPEC_NODES,MAGNETIC\n";

static const gp_cluster *cluster_of(const char *text)
{
    const char *why;
    const gp_cluster *cluster = gp_cluster_read(gp_span_of(text), scratch(), &why);
    assert_null(why);
    return cluster;
}

static const char *text_of(const gp_cluster *cluster)
{
    gp_text text = gp_text_in(scratch());
    gp_text_add_cluster(&text, cluster);
    return gp_text_string(&text);
}

static void each_partition_has_its_own_settings_or_else_the_clusters(void **state)
{
    (void)state;
    assert_string_equal(
        text_of(cluster_of(site)),
        "NodeName=cpu1 CPUs=8 Sockets=1 ThreadsPerCore=1 RealMemory=0\n"
        "NodeName=future,spare\n"
        "NodeName=gpu[09-10] CPUs=32 Sockets=2 ThreadsPerCore=1 RealMemory=1000"
        " CpuSpecList=0-3,31 Gres=gpu:a100:4,gpu:3(S:0,1),shard:8,gpumem:80G Features=amd,ib\n"
        "PartitionName=gpu Nodes=gpu[09-10],cpu1,future,cloud1 Default=YES MaxTime=1-00:00:00"
        " DefCpuPerGPU=4 DefMemPerGPU=50 DefMemPerCPU=100 MaxMemPerCPU=4000"
        " SelectTypeParameters=CR_Core_Memory\n"
        "PartitionName=own Nodes=gpu10 DefaultTime=00:30:00 MinNodes=2 DefCpuPerGPU=16"
        " DefMemPerGPU=50 DefMemPerNode=900 MaxMemPerNode=950 SelectTypeParameters=CR_Socket"
        " OverSubscribe=EXCLUSIVE State=INACTIVE Alternate=gpu\n"
        "PartitionName=threads MaxCPUsPerSocket=12 DefCpuPerGPU=4 DefMemPerGPU=50 DefMemPerCPU=100"
        " MaxMemPerCPU=4000 SelectTypeParameters=CR_CPU_Memory\n"
        "ReservationName=course Nodes=gpu09 Flags=MAGNETIC\n");
    assert_int_equal(gp_cluster_partition(cluster_of(site), "gpu")->default_minutes, 24 * 60);
}

static void who_may_use_a_partition_is_kept_in_its_shortest_form(void **state)
{
    (void)state;
    assert_string_equal(
        text_of(cluster_of(
            "NodeName=n1 CPUs=1 Features=b,a ChangingFeatures=b,\n"
            "PartitionName=open Nodes=n1 AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL QoS=N/A"
            " PriorityTier=1 Hidden=NO RootOnly=NO ReqResv=NO\n"
            "PartitionName=DEFAULT PrivateData=jobs,partitions\n"
            "PartitionName=lab AllowGroups=a,b AllowAccounts=c DenyAccounts=d DenyQos=e QoS=f"
            " PriorityTier=0 RootOnly=YES ReqResv=YES\n")),
        "NodeName=n1 CPUs=1 Sockets=1 ThreadsPerCore=1 RealMemory=0 Features=a,b"
        " ChangingFeatures=b\n"
        "PartitionName=open Nodes=n1 SelectTypeParameters=CR_Core\n"
        "PartitionName=lab SelectTypeParameters=CR_Core PriorityTier=0 QoS=f AllowGroups=a,b"
        " AllowAccounts=c DenyQos=e RootOnly=YES ReqResv=YES Hidden=YES\n");
}

static void nodes_are_in_the_partitions_that_list_them(void **state)
{
    (void)state;
    const gp_cluster *cluster = cluster_of(site);
    assert_int_equal(gp_cluster_node(cluster, "gpu09")->partitions.count, 1);
    assert_int_equal(gp_cluster_node(cluster, "gpu10")->partitions.count, 2);
    assert_int_equal(gp_cluster_node(cluster, "future")->partitions.count, 0);
    assert_true(gp_cluster_node(cluster, "cloud1")->is_hidden);
    assert_int_equal(gp_cluster_partition(cluster, "gpu")->node_count, 5);
    assert_null(gp_cluster_node(cluster, "gpu11"));
}

static void cpus_that_are_set_aside_shrink_their_own_sockets(void **state)
{
    (void)state;
    static const struct {
        const char *words;
        uint32_t smallest;
    } nodes[] = {{"CPUs=32", 0},
                 {"CPUs=28 CpuSpecList=0-3", 12},
                 {"CPUs=28 CpuSpecList=14-17", 14},
                 {"CPUs=29 CpuSpecList=0,30,31", 14},
                 {"CPUs=16 CpuSpecList=0-15", 1},
                 {"CPUs=28 CpuSpecList=3-0", 0}};
    for (size_t i = 0; i < GP_COUNT_OF(nodes); i++) {
        const char *line = gp_format(scratch(), "NodeName=n Sockets=2 %s", nodes[i].words);
        assert_int_equal(gp_cluster_node(cluster_of(line), "n")->smallest_socket,
                         nodes[i].smallest);
    }
}

static void a_saved_cluster_reads_back_the_same_from_any_editor(void **state)
{
    (void)state;
    const char *saved = text_of(cluster_of(site));
    assert_string_equal(text_of(cluster_of(saved)), saved);

    gp_text windows = gp_text_in(scratch());
    gp_text_add(&windows, "\xef\xbb\xbf");
    gp_span rest = gp_span_of(saved);
    for (gp_span line; gp_span_next(&rest, '\n', &line);)
        gp_text_printf(&windows, "\t%.*s \r\n", (int)line.length, line.start);
    assert_string_equal(text_of(cluster_of(windows.bytes)), saved);
}

static void an_error_names_its_line_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\n\n{", "line 3: expected NodeName=, PartitionName= or ReservationName=, not \"{\""},
        {"NodeName=a CPUs=4G", "line 1: CPUs needs a whole number, not \"4G\""},
        {"NodeName=a[1- CPUs=4", "line 1: NodeName needs a host list, not \"a[1-\""},
        {"PartitionName=p MaxTime=soon", "line 1: MaxTime needs a time, not \"soon\""},
        {"NodeName=a[1-2]\nNodeName=a2", "line 2: an earlier line has the name \"a2\""},
    };
    for (size_t i = 0; i < GP_COUNT_OF(cases); i++) {
        const char *why;
        assert_null(gp_cluster_read(gp_span_of(cases[i][0]), scratch(), &why));
        assert_string_equal(why, cases[i][1]);
    }
}

static void names_fold_into_ranges(void **state)
{
    (void)state;
    const char *names[] = {"n10", "big", "n9", "gpu07", "gpu02", "gpu01", "gpu03", "r1n1"};
    assert_string_equal(gp_host_ranges((gp_names){names, GP_COUNT_OF(names)}, scratch()),
                        "big,gpu[01-03,07],n[9-10],r1n1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_partition_has_its_own_settings_or_else_the_clusters),
        cmocka_unit_test(who_may_use_a_partition_is_kept_in_its_shortest_form),
        cmocka_unit_test(nodes_are_in_the_partitions_that_list_them),
        cmocka_unit_test(cpus_that_are_set_aside_shrink_their_own_sockets),
        cmocka_unit_test(a_saved_cluster_reads_back_the_same_from_any_editor),
        cmocka_unit_test(an_error_names_its_line_and_cause),
        cmocka_unit_test(names_fold_into_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
