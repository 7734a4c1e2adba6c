# What a pair may cost a job in its other partitions, and on nodes without links.
# shellcheck disable=SC2154 # the helpers set these

load helpers

setup_file() {
    start_cluster - --host pair2 --partition 'gpu Nodes=pair1 DefCpuPerGPU=4' \
        --partition 'lab Nodes=pair2' --partition 'spare Nodes=pair[1-2]' <<'POLICY'
{"version": 1, "discover": true, "node_types": {
  "bridged": {"hosts": "pair[1-2]", "partitions": ["mixed"], "gpus": {"h200": 4}, "cpus": 32, "memory": "64G",
              "sockets": 2, "nvlink": [{"gpus": [0, 2], "socket": 0}, {"gpus": [1, 3], "socket": 1}]},
  "plain": {"hosts": "plain1", "partitions": "mixed", "gpus": {"l40s": 4}, "cpus": 32, "memory": "64G", "sockets": 2}}}
POLICY
    wait_until cluster_is_known
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

@test "a pair job gets the CPUs that each partition would give it, even one that is off" {
    use_rules '{"when": {"partition": "lab"}, "mode": "off"}'
    allocate -w pair1 -p gpu --gres=gpu:4
    assert_gets 'partition=lab cpus=1' -p lab,gpu --gres=gpu:2
    cancel_jobs
    allocate -p lab --gres=gpu:4
    allocate -p lab,gpu --gres=gpu:2 --gres-flags=disable-binding
    release
    assert_gets "partition=gpu cpus=$cpus gpu_indices=@(0,2|1,3)" -p lab,gpu --gres=gpu:2
}

@test "a job that a pair keeps off a model is told what opens it" {
    use_rules
    allocate -p mixed -w 'pair[1-2]' --gres=gpu:4
    assert_waits -p mixed --gpus=2
    assert_contains "$said" 'kept off those GPUs to get linked ones; --gres-flags=disable-binding opens them. [narrowed]'
    assert_gets nodes=plain1 -p mixed --gpus=2 --gres-flags=disable-binding
}

@test "where_linked gives a pair where there are links, and loses no node" {
    use_rules '{"pairs": "where_linked"}'
    allocate -p mixed -w 'pair[1-2]' --gres=gpu:4
    assert_gets 'nodes=plain1 gpus=2 cpus=1' -p mixed --gpus=2
    assert_told_nothing
    assert_gets 'nodes=plain1 gpus=2 cpus=16' -p mixed --gres=gpu:2 -c16
    cancel_jobs
    allocate -p mixed -w plain1,pair2 --gres=gpu:4
    allocate -p mixed --gres=gpu:1
    assert_gets 'nodes=pair1 gpu_indices=@(0,2|1,3)' -p mixed --gpus=2
}

@test "a partition whose one node has lost a GPU is kept" {
    use_rules
    sed -i '/^NodeName=pair1 /s/h200:4/h200:3/' "$SANDBOX/slurm.conf"
    sed -i -e '/^NodeName=pair1 .*gpu3 /d' -e '/^NodeName=pair1 /s/ Links=[^ ]*//' "$SANDBOX/gres.conf"
    sandbox restart
    wait_until cluster_is_known
    submit --hold -p gpu,spare --gres=gpu:h200:2
    assert_equal "$(job_field Partition) $(job_field ExcNodeList)" 'gpu,spare (null)'
}
