#!/usr/bin/env bats
# One small case for each way in which Slurm's allocation is not what a request reads, on the
# oracle's cluster. An a100 has 12 CPUs on nv and 6 on pc; a v100 has 11, with hyperthreads.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() { start_cluster tests/oracle/site.json --nodes-per-type 3; }
teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

PAIRS='gpu_indices=+(0,1|2,3|[[:space:]])'

@test "a pair on each of two nodes is two GPUs on each, in every form" {
    for form in --gpus=4 '--gpus-per-task=1 -n4' '--gpus=4 --ntasks-per-gpu=1'; do
        # shellcheck disable=SC2086 # several words
        assert_gets "gpus=4 $PAIRS" -C nvlink -N2 $form
    done
}

@test "pairs on two nodes have just the CPUs that were asked for, and no task count" {
    for cpus_each in -c10 --cpus-per-gpu=5 --mincpus=10; do
        run_batch 'echo "tasks=${SLURM_NTASKS:-}"' -C nvlink -N2 --gres=gpu:2 "$cpus_each"
        assert_got cpus=20 "$PAIRS"
        assert_equal "$printed" tasks=
    done
}

@test "the user's own binding brings no more CPUs on several nodes" {
    run_batch true -p mig --gpus=1g.10gb:8 -N2 -c8 --gres-flags=enforce-binding
    assert_got cpus=16
}

@test "a pair job keeps its --mincpus" {
    assert_gets "cpus=7 $PAIRS" -C nvlink --gres=gpu:2 --mincpus=7
}

@test "typed GPUs for each task, with CPUs for each GPU, are what was asked" {
    assert_gets 'gpus=1 cpus=2' --gpus-per-task=a100:1 -n1 --cpus-per-gpu=2
    assert_gets "gpus=4 cpus=44 $PAIRS" --gpus-per-task=a100:1 -n4 -N2 --cpus-per-gpu=11
}

@test "CPUs for each GPU are not multiplied by an uneven split" {
    assert_gets 'gpus=6 cpus=72' -C nvlink --gpus=6 --cpus-per-gpu=12
    allocate -w nv1 --gres=gpu:1
    allocate -w nv2 --gres=gpu:3
    allocate -w nv3 --gres=gpu:4
    if allocate_now -C nvlink --gpus=4 --cpus-per-gpu=12; then
        assert_got cpus=48
    else
        assert_accepted -C nvlink --gpus=4 --cpus-per-gpu=12
    fi
}

@test "a task that shares no core is rounded up by itself" {
    assert_fixable too-many-cpus --gres=gpu:v100:1 -n3 -c3 --ntasks-per-core=1
}

@test "--overcommit with no CPU count is one CPU" {
    assert_gets cpus=1 -C pcie --gres=gpu:1 --overcommit -n30
}

@test "GPUs for each socket are not doubled by tasks, or by CPUs for each GPU" {
    assert_gets 'gpus=1 cpus=5' -p mig --gpus-per-socket=3g.40gb:1 --sockets-per-node=1 --cpus-per-gpu=5
    assert_gets gpus=1 -C pcie --gpus-per-socket=1 --sockets-per-node=1 -n4
    use_rules '{"fill": "cpus"}'
    assert_gets 'gpus=2 cpus=22' --gpus-per-socket=v100:2 --sockets-per-node=1
}

@test "more GPUs than a socket has are refused in our words" {
    assert_fixable too-many-gpus -C nvlink --gpus-per-socket=4 --sockets-per-node=1
}

@test "a job that needs more hosts than it fits is refused in our words" {
    assert_refused too-many-cpus -p gpu --gres=gpu:a100:1 -N4 -c10
}

@test "a GPU total on one node does not wait on nodes that are too small" {
    assert_gets 'gpus=8 nodes=rt*' -p long --gpus=8 -N1 -c18
}

@test "srun's own step runs where only a type can steer it" {
    run -0 srun -p mig --gpus-per-node=1 -c3 true
    run ! srun -p mig --gpus-per-node=1 -c3 -N2 false
    if slurm_at_least 23.02; then
        assert_contains "$output" "Try: --gpus-per-node=3g.40gb:1"
    fi
    run -0 srun -p mig --gpus-per-node=3g.40gb:1 -c3 -N2 true
}

@test "a preference that steering rules out does not get the job refused" {
    assert_gets 'nodes=rt*' -p short --gres=gpu:5 --prefer=smt
}

@test "a job that contradicts itself runs as it would, with no pair forced on it" {
    assert_gets 'gpus=2' -p long --gres=gpu:rtx:2 -n5 --mincpus=8
    use_rules '{"notices": true}'
    allocate -C nvlink --gres=gpu:2 -N1 -n6 --cpus-per-gpu=1
    assert_told no-pair
}

@test "--spread-job with a GPU total leaves slurmctld running" {
    assert_gets gpus=3 -C nvlink --gpus=3 --spread-job
    scontrol ping
}

@test "--spread-job takes no more nodes than a rule allows" {
    use_rules '{"max_nodes": 1}'
    assert_gets node_count=1 --gpus=1 --spread-job
    assert_gets node_count=1 --gres=gpu:1 --spread-job
}

@test "--ntasks-per-node beside CPUs for each GPU holds its CPUs" {
    assert_refused too-many-cpus -p short --gres=gpu:rtx:2 -n4 --ntasks-per-node=16 --cpus-per-gpu=2
}

@test "four GPUs on two nodes that are all linked are two on each" {
    assert_gets 'gpu_indices=?,?[[:space:]]?,?' --gpus=v100:4 -N2
}

@test "a bound job is kept off linked nodes whose sockets it does not fit" {
    assert_gets "nodes=nv* cpus=13 $PAIRS" --gres=gpu:2 -c13 --ntasks-per-core=1
}

@test "advice on --ntasks-per-gpu keeps the job's GPUs" {
    assert_fixable too-many-cpus -p long -C nvlink -n28 --ntasks-per-gpu=14
    assert_got gpus=2
}

@test "GPUs on each of two sockets are on both, and wait while one socket has none" {
    assert_gets 'gpu_indices=[01],[23]' -C nvlink --gpus-per-socket=1 --sockets-per-node=2 -c24
    allocate -C nvlink -N3 --gres=gpu:2
    assert_waits -C nvlink --gpus-per-socket=1 --sockets-per-node=2 -c24
}

@test "a plane that would leave a node without a task is dropped, and any other is kept" {
    assert_gets 'gpus=6 cpus=36' -C nvlink --gres=gpu:3 -N1-2 -n2 -c18 -m plane=2
    if ! slurm_at_least 23.02; then # later releases give each task its CPUs all the same
        assert_gets gpus=4 -C nvlink --gpus-per-task=1 -n4 --overcommit -c12 -m plane=2
    fi
    allocate -C nvlink --gres=gpu:3 -N2 -n5 -c2 -m plane=4
    assert_contains "$(scontrol --details show job "$job")" 'Mem=800 '
}

@test "a GPU total beside GPUs for each socket or task is given in full, or refused" {
    assert_gets 'gpus=2 memory=262144' -C nvlink --gpus=2 --gpus-per-socket=1 --sockets-per-node=1 --mem=128G
    assert_gets 'gpus=4 cpus=24' -C nvlink --gpus=4 --gpus-per-task=1 -c6 --mem=512G
    assert_refused unclear-gpus --gpus=3 --gpus-per-socket=2 --sockets-per-node=1
    assert_contains "$said" 'Try: without --gpus-per-socket'
}

@test "GPUs for each task are not lost to --overcommit or --ntasks-per-socket" {
    assert_refused too-many-cpus -C nvlink --gpus-per-task=1 --gres=gpu:1 -N2 -n3 -c18 --overcommit
    assert_refused unclear-gpus --gpus-per-task=1 -N2 -n4 --overcommit --sockets-per-node=1
    assert_contains "$said" 'Try: without --overcommit'
    assert_refused unclear-gpus --gpus=1 --ntasks-per-gpu=7 -B 2:4 --overcommit
    assert_refused unclear-gpus --gpus-per-task=2 -n1 -c12 --overcommit --gres-flags=enforce-binding
    ! slurm_at_least 24.05 || return 0 # Slurm itself refuses the next
    assert_gets gpus=4 --gpus-per-task=v100:1 -n4 --ntasks-per-socket=1 --mem=192G --mincpus=22
}

@test "more tasks than a GPU total brings CPUs for add no node" {
    assert_gets 'node_count=1 gpus=1 cpus=8' -C nvlink --gpus=1 -n8 --cpus-per-gpu=4 --mem=128G
    allocate -C nvlink -N3 --gres=gpu:2
    assert_gets 'node_count=1 gpus=1' -C nvlink --gpus=1 --ntasks-per-gpu=2 -n4 --mem=128G
}

@test "--spread-job does not repeat the CPUs of all GPUs on each node" {
    assert_gets 'gpus=3 cpus=36' -C nvlink --gpus=3 --cpus-per-gpu=12 --spread-job
    start_job -p short --gpus-per-task=1 -n3 -c2 --spread-job
    assert_got gpus=3 cpus=6
    use_rules '{"fill": "cpus"}'
    assert_gets 'gpus=3 cpus=36' -C nvlink --gpus=3 --spread-job
}

@test "--ntasks-per-node counts for absent tasks too, which a release or a GPU rule would show" {
    assert_refused too-many-cpus -C nvlink --gres=gpu:1 -n2 --ntasks-per-node=8 -c6
    use_rules '{"max_gpus_per_job": 4}'
    assert_refused too-many-gpus -C nvlink --gpus-per-task=1 -N2 -n4 --ntasks-per-node=3
    assert_refused too-many-gpus -C nvlink --gpus-per-task=2 -N2 -n2 -c12 --mincpus=24
}

@test "binding on several nodes brings no CPUs for GPUs that the job does not get" {
    assert_gets 'gpus=2 cpus=14' -C nvlink --ntasks-per-gpu=7 -N2 --gres-flags=enforce-binding
    assert_gets 'gpus=2 cpus=20' --gpus=v100:2 -N2 --cpus-per-gpu=10 --gres-flags=enforce-binding
}

@test "CPUs for each GPU beside --ntasks-per-node bring no odd core" {
    use_rules '{"max_cpus_per_gpu": 10}'
    assert_gets cpus=20 -C smt -N2 --gpus=2 --cpus-per-gpu=10 --ntasks-per-node=3
}

@test "CPUs for each GPU start on one thread of each core, typed or filled" {
    assert_gets cpus=24 -C smt -n4 --ntasks-per-gpu=1 --cpus-per-gpu=3 --hint=nomultithread
    use_rules '{"fill": "cpus"}'
    assert_gets 'cpus=@(8|10)' -C smt --gres=gpu:1 -N1 -n2 --threads-per-core=1
}

@test "a job with too many CPUs is not also told of a split that would be made for it" {
    use_rules '{"allowed_gpus_per_node": [2, 4]}'
    assert_fixable too-many-cpus -C nvlink -n8 --ntasks-per-gpu=2 -N2-3 --cpus-per-gpu=24
    assert_refused too-many-cpus -C nvlink -n8 --ntasks-per-gpu=2 -N2-3 --cpus-per-gpu=24
    assert_lacks "$said" gpu-count
}

@test "--ntasks-per-socket holds CPUs beside CPUs for each GPU" {
    if slurm_at_least 23.02; then
        assert_fixable too-many-cpus -C nvlink --gres=gpu:1 --ntasks-per-socket=17 --cpus-per-gpu=2
    else
        assert_gets cpus=2 -C nvlink --gres=gpu:1 --ntasks-per-socket=17 --cpus-per-gpu=2
    fi
}

@test "--exclusive=topo is a whole node, as far as the policy goes" {
    slurm_at_least 24.05 || skip 'this release has no --exclusive=topo'
    assert_refused whole-node --gres=gpu:1 --exclusive=topo
    assert_gets gpus=4 -C nvlink --gres=gpu:4 --exclusive=topo
    use_rules '{"whole_node": "reject"}'
    assert_refused whole-node -C nvlink --gres=gpu:4 --exclusive=topo
    use_rules '{"whole_node": "allow", "forbid": "--exclusive"}'
    assert_refused forbidden-option --gres=gpu:1 --exclusive=topo
}
