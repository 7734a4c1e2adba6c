#!/usr/bin/env bats
# The commonest node: four GPUs in two pairs, 64 threads on 32 cores, and a DefMemPerCPU.
# shellcheck disable=SC2154 # the helpers set these variables

load helpers

setup_file() { start_cluster tests/cluster/threads.json --nodes-per-type 4 --conf DefMemPerCPU=4000; }
teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

@test "tasks that end halfway through a core run on their pair" {
    local pairs='gpu_indices=+(0,1|2,3|[[:space:]])'
    assert_gets "cpus=6 $pairs" --gres=gpu:2 -n2 -c3
    assert_gets "cpus=28 $pairs" --gres=gpu:2 -N1 --ntasks-per-node=4 -c7
    assert_gets "cpus=36 $pairs" --gres=gpu:2 -N2 -n4 -c9 --mem-per-cpu=1G
    assert_gets "cpus=22 $pairs" --gpus-per-task=1 -n2 -c11
    run_batch 'srun echo task' --gres=gpu:2 -n2 -c3
    assert_equal "$(xargs <<<"$printed")" 'task task'
}

@test "a task for each socket is filled" {
    use_rules '{"fill": "cpus"}'
    assert_gets cpus=16 --gres=gpu:1 -n1 --ntasks-per-socket=1
}

@test "a refusal counts the nodes that --ntasks-per-node gives" {
    assert_fixable too-many-cpus --gpus-per-task=1 -n8 --ntasks-per-node=4 -c32
    assert_refused too-many-cpus --gpus-per-task=1 -n8 --ntasks-per-node=4 -c32
    assert_contains "$said" '256 CPUs is too many'
    assert_equal "$(try_lines)" --cpus-per-task=16
}

@test "too many GPUs for a task are advised down in each option that counts them" {
    assert_refused too-many-gpus -N2 --gpus-per-task=8 -n2
    assert_equal "$(try_lines)" --gpus-per-task=4
    assert_fixable too-many-gpus -N1 --gres=gpu:8 --gpus-per-task=8
    assert_fixable too-many-gpus -N1 --gres=gpu:8 --gpus-per-task=1 --ntasks-per-node=8
    assert_fixable too-many-gpus -N1 --gres=gpu:8 --gpus=8
}
