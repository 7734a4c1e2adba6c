# NVLink pairs on sockets that slurm.conf makes smaller: 32 CPUs, and a pair on each of two sockets.
# shellcheck disable=SC2154 # the helpers set variables

load helpers

setup_file() {
    local pairs='[{"gpus": [0, 1], "socket": 0}, {"gpus": [2, 3], "socket": 1}]'
    local node='"gpus": {"a100": 4}, "cpus": 32, "memory": "256G", "sockets": 2, "nvlink": '$pairs
    start_cluster - --node 'spec1 CpuSpecList=0-3' --node 'smt1 CpuSpecList=1,3' <<NODES
{"version": 1, "discover": true, "rules": {"notices": true}, "node_types": {
  "spec": {"hosts": "spec1", "partitions": "spec", $node},
  "threaded": {"hosts": "smt1", "partitions": "smt", "threads_per_core": 2, $node},
  "plain": {"hosts": "plain1", "partitions": "plain", $node}}}
NODES
    wait_until cluster_is_known
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

@test "under CpuSpecList, two jobs that pass the smaller socket both run, and are told" {
    for where in spec spec smt smt; do
        allocate_now -p $where --gres=gpu:2 -c14
        assert_got cpus=14
        assert_told no-pair
        assert_contains "$said" 'at most 12 CPUs'
    done
}

@test "under CpuSpecList, two jobs that fit the smaller socket both get a pair" {
    for where in spec spec smt smt; do
        allocate_now -p $where --gres=gpu:2 -c12
        assert_got cpus=12 'gpu_indices=@(0,1|2,3)'
        assert_told pair
    done
}

@test "a job that passes MaxCPUsPerSocket runs without a pair, and is filled no further" {
    slurm_at_least 23.02 || skip "MaxCPUsPerSocket is from 23.02"
    scontrol update PartitionName=plain MaxCPUsPerSocket=12
    wait_until cluster_is_known
    assert_gets cpus=16 -p plain --gres=gpu:2 -c16
    assert_told no-pair
    assert_gets 'cpus=12 gpu_indices=@(0,1|2,3)' -p plain --gres=gpu:2 -c12
    use_rules '{"fill": "cpus"}'
    assert_gets 'cpus=12 gpu_indices=@(0,1|2,3)' -p plain --gres=gpu:2
}
