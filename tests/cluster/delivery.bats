#!/usr/bin/env bats
# An accepted update leaves the job that was judged, where Slurm would pass over a part of it. The
# cluster is the oracle's: an a100 has 12 CPUs and 128G on nv, and 6 CPUs and 96G on pc.
# shellcheck disable=SC2154 # the helpers set these variables

load helpers

setup_file() { start_cluster tests/oracle/site.json --nodes-per-type 3; }
teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

setup() {
    gres=gres:gpu
    ! slurm_at_least 23.11 || gres=gres/gpu
}

has_been_tried() { [[ $(job_field JobState) == RUNNING || $(job_field Reason) != None ]]; }

@test "GPUs with a type do not take their old CPUs and memory to a smaller share" {
    use_rules '{"fill": ["cpus", "memory"]}'
    SCRIPT='srun echo task; sleep 600' AS=as-owner submit --hold -C nvlink --gres=gpu:a100:1
    run_updated Features=pcie
    assert_got 'nodes=pc?' cpus=6 memory=98304
    wait_until grep -qx task "$SANDBOX/work/slurm-$job.out"
    AS=as-owner submit --hold -C nvlink --gres=gpu:a100:1 --cpus-per-gpu=12 --mem-per-gpu=128G
    as-owner scontrol update JobId="$job" CpusPerTres="$gres":8
    run_updated Features=pcie CpusPerTres="$gres":5 MemPerTres="$gres":5000
    assert_got 'nodes=pc?' cpus=5 memory=5000
}

@test "a figure of 0 for each GPU takes the old one away" {
    use_rules
    local type
    for type in '' a100:; do
        AS=as-owner submit --hold -C nvlink --gres=gpu:${type}1 --cpus-per-gpu=12 --mem-per-gpu=128G
        run_updated Features=pcie CpusPerTres="$gres":0 MemPerTres="$gres":0
        assert_got 'nodes=pc?' cpus=1 memory=100
    done
}

@test "a pair job that is cut to one node loses the tasks of the other, and starts" {
    use_rules
    AS=as-owner submit --hold -p short --gpus-per-node=rtx:2 -N2 --ntasks-per-node=3 --cpus-per-gpu=2
    run_updated NumNodes=1-1
    assert_got node_count=1 gpus=2 cpus=4
    assert_equal "$(job_field NumTasks)" 3
}

@test "more tasks get their CPUs where the filled ones come off" {
    use_rules '{"fill": "cpus"}'
    AS=as-owner submit --hold -p quad --gpus=2 -N2
    run_updated NumTasks=12
    assert_got gpus=2 cpus=12
}

@test "a filled job starts after an update to just the CPUs that it was given" {
    use_rules '{"fill": "cpus"}'
    local tasks
    for tasks in --ntasks=12 --ntasks-per-node=12; do
        AS=as-owner submit --hold -C nvlink -N1 --gres=gpu:4 $tasks
        run_updated CPUsPerTask=4 MinCPUsNode=4 NumCPUs=48
        assert_got gpus=4 cpus=48
    done
}

@test "a total of more CPUs than the GPUs bring adds no node" {
    use_rules
    AS=as-owner submit --hold -C nvlink --gpus=2 --cpus-per-gpu=4
    run_updated NumCPUs=9
    assert_got node_count=1 gpus=2 cpus=10
    AS=as-owner submit --hold -p long --gpus=rtx:2 -n1 --ntasks-per-node=4 --cpus-per-gpu=4
    run ! as-owner scontrol update JobId="$job" NumCPUs=9 NumTasks=1
    assert_contains "$output" 'CPU count specification invalid'
}

@test "a pair job that is given two tasks on one node starts, or is told to resubmit" {
    use_rules
    AS=as-owner submit --hold -p long --gres=gpu:a100:2 -N2-4 -c6
    if as-owner scontrol update JobId="$job" NumNodes=1-1 NumTasks=2; then
        run_updated Comment=released
        assert_got node_count=1 gpus=2 cpus=12
    else
        controller_log | grep "update job=$job .*code=resubmit"
    fi
}

@test "no field about GPUs takes away those that --ntasks-per-gpu implies" {
    use_rules
    local field
    for field in CpusPerTres= TresPerNode=; do
        AS=as-owner submit --hold -p quad -N1-2 -n2 --ntasks-per-gpu=1 --cpus-per-gpu=2
        run_updated $field
        assert_got gpus=2
    done
    use_rules '{"when": {"partition": "gpu"}, "fill": "memory"}'
    AS=as-owner submit --hold -p gpu -n1 --ntasks-per-gpu=1
    wait_until as-owner scontrol update JobId="$job" Partition=quad
    run_updated Comment=moved
    assert_got gpus=1
}

@test "a filled job gets the CPUs of a bare CPUsPerTask" {
    use_rules '{"fill": "cpus"}'
    AS=as-owner submit --hold -p quad --gres=gpu:1
    run_updated CPUsPerTask=6
    assert_got gpus=1 cpus=6
    AS=as-owner submit --hold -C nvlink --gpus-per-task=a100:1 --ntasks-per-node=2 -N2
    run_updated CPUsPerTask=6
    assert_got gpus=4 cpus=24
    use_rules '{"fill": ["cpus", "tasks"]}'
    AS=as-owner submit --hold -p quad --gres=gpu:1
    run_updated CPUsPerTask=1
    assert_got gpus=1 cpus=1
    AS=as-owner submit --hold -p quad --gres=gpu:1 -N2
    run_updated CPUsPerTask=3
    assert_got gpus=2 cpus=6
}

@test "a filled pair job on two nodes gets them too, or is told to resubmit" {
    use_rules '{"fill": "cpus"}'
    AS=as-owner submit --hold -C nvlink --gres=gpu:2 -N2
    if slurm_at_least 23.02; then
        run_updated CPUsPerTask=6
        assert_got gpus=4 cpus=12
    else
        run ! as-owner scontrol update JobId="$job" CPUsPerTask=6
        controller_log | grep "update job=$job .*code=resubmit"
    fi
}

@test "more CPUs than a lone task takes bring no node without a GPU" {
    use_rules
    local field
    for field in MinCPUsNode=3 NumCPUs=3; do
        AS=as-owner submit --hold -C smt --gres=gpu:1 -n1 -c1 --distribution=block:block
        as-owner scontrol update JobId="$job" $field
        as-owner scontrol release "$job"
        wait_until has_been_tried
        [[ $(job_field NumNodes) == @(1|1-1) ]]
        cancel_jobs
    done
}

@test "a job that loses its constraint is kept off the models whose required option it lacks" {
    use_rules '{"unless": {"model": "v100"}, "require": "--mem"}'
    AS=as-owner submit --hold -C smt --gres=gpu:1
    run ! as-owner scontrol update JobId="$job" Features=pcie
    run_updated Features=
    assert_got 'nodes=ht?'
}

@test "tasks with GPUs of their own keep their nodes through an update, and do not end slurmctld" {
    use_rules
    local tasks spellings=('-n2 --gpus-per-node=1')
    ! slurm_at_least 23.02 || spellings+=('--gpus=2 --ntasks-per-node=1')
    for tasks in "${spellings[@]}"; do
        # shellcheck disable=SC2086 # each is two options
        AS=as-owner submit --hold -C nvlink --gpus-per-task=1 -c6 $tasks
        run_updated CPUsPerTask=11 MinCPUsNode=11 NumCPUs=22
        assert_got node_count=2 gpus=2 cpus=22
    done
}

@test "a CPU total past the tasks brings a GPU total no second node" {
    use_rules
    AS=as-owner submit --hold -C nvlink --gpus=1 --ntasks-per-node=2 -c5
    run ! as-owner scontrol update JobId="$job" NumCPUs=11
    run_updated Comment=unchanged
    assert_got node_count=1 cpus=10
}

@test "a GPU total beside a count for each node keeps its nodes when their range is opened" {
    use_rules
    AS=as-owner submit --hold -p quad --gpus=2 -N2 --gpus-per-node=1 -c8
    run_updated NumNodes=1-3
    assert_got node_count=2 gpus=2 cpus=16
}

@test "a bare CPUsPerTask gives each task of a pair job just those CPUs" {
    use_rules
    AS=as-owner submit --hold -C nvlink --gres=gpu:2 -n2 -c8
    run_updated CPUsPerTask=4
    assert_got gpus=2 cpus=8
    AS=as-owner submit --hold -C nvlink --gres=gpu:2 -N2 -n4 -c8
    run_updated CPUsPerTask=4
    assert_got gpus=4 cpus=16
}

@test "tasks with typed GPUs keep them through a new figure for each task, or for each GPU" {
    use_rules
    local gres=gres:gpu
    ! slurm_at_least 23.11 || gres=gres/gpu
    AS=as-owner submit --hold -C nvlink --gpus-per-task=a100:1 -n3 --cpus-per-gpu=3
    run_updated CPUsPerTask=5
    assert_got gpus=3 cpus=15
    AS=as-owner submit --hold -C nvlink --gpus-per-task=a100:1 -n2 --cpus-per-gpu=3
    run_updated CpusPerTres=$gres:11
    assert_got gpus=2 cpus=22
}

@test "a pair job starts after an update to three GPUs, and after those that are refused" {
    use_rules
    local gres=gres:gpu
    ! slurm_at_least 23.11 || gres=gres/gpu
    AS=as-owner submit --hold -C nvlink --gpus=2 --cpus-per-gpu=4
    run_updated TresPerJob=$gres:3
    assert_got gpus=3 cpus=12
    AS=as-owner submit --hold -C nvlink -n2 --gpus-per-task=1 -c4
    run ! as-owner scontrol update JobId="$job" NumNodes=2
    run_updated Comment=unchanged
    assert_got gpus=2 cpus=8
    AS=as-owner submit --hold -C nvlink --gres=gpu:2 -N2 -n4 -c4
    run ! as-owner scontrol update JobId="$job" MinCPUsNode=10
    run_updated Comment=unchanged
    assert_got gpus=4 cpus=16
}
