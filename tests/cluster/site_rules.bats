# Rules that give a minimum or an exception, rules with an end or on trial, and jobs without GPUs.
# shellcheck disable=SC2154 # the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/site_rules.json --nodes-per-type 2 --cpu-nodes 1 --cpu-partition gpu \
        --node-gres shard:32 --partition 'long DefaultTime=60' \
        --partition 'closed Nodes=a1 State=INACTIVE Alternate=old'
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

@test "min_time with route sorts jobs by length" {
    use_rules '{"when": {"partition": "short"}, "route": true, "max_time": "4:00:00"}' \
        '{"when": {"partition": "long"}, "route": true, "min_time": "4:01:00"}'
    assert_gets partition=short -G1 -t 60
    assert_gets partition=long -G1 -t 1-0
    assert_fixable too-short -p long -G1 -t 60
    allocate -p long -G1
    assert_equal "$(job_field TimeLimit)" 04:01:00
}

@test "min_gpus_per_job" {
    use_rules '{"min_gpus_per_job": 12}'
    assert_fixable too-few-gpus --gres=gpu:2
    assert_gets gpus=12 -G12
}

@test "multi_node" {
    use_rules '{"when": {"partition": "short"}, "multi_node": "fewest"}' \
        '{"when": {"partition": "long"}, "multi_node": "all_gpus"}'
    assert_fixable too-many-nodes -p short -N2 --gres=gpu:4
    assert_fixable too-many-nodes -p long -N2 --gres=gpu:4
    assert_gets 'node_count=2 gpus=10' -p short -N2 --gres=gpu:5
    assert_fixable too-many-nodes -p long -N2 --gres=gpu:5
    allocate -w a1 --gres=gpu:6
    allocate -w a2 --gres=gpu:6
    assert_waits -p short -G4
    assert_gets node_count=2 -G4
}

@test "forbid tells --mem=0 from --exclusive, and require is its opposite" {
    use_rules '{"forbid": ["--mem=0", "--switches"], "require": "--time", "whole_node": "allow"}'
    assert_fixable forbidden-option -G1 -t5 --mem=0
    assert_fixable forbidden-option -G1 -t5 --mem=0 -c2
    assert_refused forbidden-option -G1 -t5 --switches=1
    assert_fixable option-required -G1
    assert_gets cpus=64 -G1 -t5 --exclusive
    use_rules '{"require": "--mem"}'
    assert_refused option-required -G1 --mem-per-gpu=1G
    assert_contains "$said" 'without --mem-per-gpu'
}

@test "partition_list" {
    use_rules '{"partition_list": "refuse"}'
    assert_refused partition-list -p old,short -G a100:1
    assert_contains "$said" "old has no such GPUs"
    assert_fixable partition-list -p old,short -G a100:1
    assert_accepted -p old,short -G1
}

@test "one set of edits keeps a partition that is off" {
    use_rules '{"fill": "memory"}' '{"when": {"partition": "old"}, "mode": "off"}'
    for list in short,old old,short; do
        submit --hold -p $list -G1
        assert_told_nothing
        assert_contains "$(job_field Partition)" old
        assert_contains "$(job_field Partition)" short
    done
}

@test "a job for a closed partition is judged where Slurm sends it" {
    use_rules
    assert_gets 'partition=old cpus=4' -p closed -G1 -c4
    assert_refused too-many-cpus -p closed -G1 -c8
}

@test "a job that names a reservation is routed" {
    use_rules '{"when": {"partition": ["short", "old"]}, "route": true}'
    scontrol create reservation=course Nodes=v1 StartTime=now Duration=10 Users="$(id -un)" Flags=IGNORE_JOBS
    wait_until submit --hold --reservation=course -G1 -c4
    assert_gets 'nodes=v1 partition=old' --reservation=course -G v100:1
    cancel_jobs
    scontrol delete reservation=course
}

@test "a large job without GPUs is kept off the GPU nodes" {
    use_rules '{"max_cpus_without_gpu": 8, "max_memory_without_gpu": "32G"}'
    assert_kept_on cpu-1 -c9
    assert_kept_on cpu-1 --mem=33G
    assert_gets 'nodes=a1 cpus=8' -w a1 -c8
    assert_fixable too-many-cpus -w a1 -c48
    assert_fixable too-much-memory -p short --mem=100G
}

@test "no_whole_node guards only the GPU nodes" {
    use_rules '{"without_gpu": "no_whole_node"}'
    assert_kept_on cpu-1 --exclusive
    assert_refused whole-node -p short --exclusive
}

@test "a job that is given GPUs, and takes a whole node, gets them all" {
    use_rules '{"when": {"partition": "short"}, "without_gpu": "add"}'
    assert_gets 'gpus=8 cpus=64' -p short --exclusive
}

@test "shards have their part of a GPU's share" {
    use_rules '{"fill": ["cpus", "memory"]}'
    assert_fixable too-many-cpus -p short --gres=shard:1 -c48
    assert_gets 'cpus=4 memory=32768' -p short --gres=shard:2
    assert_kept_on a1,a2 -p old,short --gres=shard:1 -c2
}

@test "an exception raises the limit, and is not given unasked" {
    use_rules '{"fill": "memory"}' "{\"when\": {\"user\": \"$SANDBOX_OWNER\"}, \"allow_memory_per_gpu\": \"48G\"}"
    AS=as-owner assert_gets memory=49152 -p old -G1 --mem=48G
    AS=as-owner assert_gets memory=32768 -p old -G1
    AS=as-owner assert_gets memory=65536 -p short -G1 --mem=64G
    assert_refused too-much-memory -p old -G1 --mem=48G
}

@test "a rule on trial warns or logs, and the shares still bind" {
    use_rules '{"max_gpus_per_job": 2, "trial": "warn"}' '{"forbid": "--mem", "trial": "audit"}'
    assert_gets gpus=3 -G3
    assert_told too-many-gpus
    assert_gets memory=1024 -G1 --mem=1G
    assert_told_nothing
    assert_contains "$(controller_log | grep verdict= | tail -n 1)" "verdict=audit mode=enforce code=forbidden-option"
    assert_refused too-many-cpus -G3 -N1 -c25
}

@test "a rule ends when its time comes, with no new load" {
    use_rules '{"max_gpus_per_job": 1, "from": "2020-01-01"}' \
        "{\"max_gpus_per_job\": null, \"from\": \"$(date -d '+5 seconds' '+%FT%T')\"}" \
        '{"deny": "Over.", "until": "2020-01-31"}' "{\"max_nodes\": 1, \"until\": \"$(date -d '+1 hour' +%F)\"}"
    wait_until submit --hold -G2 2>/dev/null
    assert_refused too-many-nodes -N2 --gres=gpu:1
}
