#!/usr/bin/env bats
# Each allocation of the hooks fails in turn, in a real slurmctld; starved.c says how.
# shellcheck disable=SC2154 # helpers.bash sets $job and $said

load helpers

setup_file() {
    local starved=${BUILD:-build}/tests/starved
    MAKEFLAGS='' make --silent "$starved/job_submit_gpu_policy.so" >&2
    BUILD=$starved start_cluster tests/unit/sample.json
}

teardown_file() {
    stop_cluster
}

# assert_starved submit|update: the last such call met at least five failures.
assert_starved() {
    local failures
    failures=$(controller_log | sed -nE "s/.*starved: $1 after ([0-9]+) failures.*/\1/p" | tail -n 1)
    ((failures >= 5)) || fail "only $failures allocations failed"
}

@test "a job that gets edits gets none while memory lacks, and all of them in the end" {
    run_batch 'printenv SLURM_GPUS' --partition=short --gpus=Tesla_V100:2
    assert_starved submit
    assert_equal "$printed" v100:2
    assert_got gpus=2 cpus=20
    assert_contains "$(job_field TimeLimit)" 04:00:00
}

@test "so does a job that is steered, paired, routed or given a GPU" {
    local request
    for request in '-p gpu --gres=gpu:a100:2 -c14' '--gres=gpu:GeForceRTX:1 -C gpu_driver:460' \
        '-p teach' '-p short,long -c1' '--gres=gpu:1 -c40 -A staff'; do
        # shellcheck disable=SC2086 # several words
        assert_accepted $request
        assert_starved submit
    done
}

@test "a refusal is whole, or asks the user to try again" {
    assert_refused too-many-cpus -p gpu --gres=gpu:v100:1 -c16
    assert_starved submit
    assert_contains "$said" "Try: --cpus-per-task=8"
}

@test "an update is refused while memory lacks, and judged in the end" {
    AS=as-owner submit --hold -p gpu --gres=gpu:a100:1 -c2
    as-owner scontrol update JobId="$job" CPUsPerTask=10 MinCPUsNode=10 NumCPUs=10
    assert_starved update
    [[ $(job_field Features) == @(nvlink|ib) ]] # either is had by the larger nodes alone
    run ! as-owner scontrol update JobId="$job" MinCPUsNode=40
    assert_starved update
}
