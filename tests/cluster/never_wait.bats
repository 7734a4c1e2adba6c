#!/usr/bin/env bats
# No hook touches a file, asks a name service or sleeps; confined.c says how that is seen. The
# cluster has a slurmdbd, so that the rules which ask the most of slurmctld can be in force.
# shellcheck disable=SC2154 # helpers.bash sets $job and $said

load helpers

setup_file() {
    local confined=${BUILD:-build}/tests/confined
    MAKEFLAGS='' make --silent "$confined/job_submit_gpu_policy.so" >&2
    # With several arenas, malloc itself reads /proc and /sys once.
    BUILD=$confined start_cluster - --accounting --controller-env MALLOC_ARENA_MAX=1 < <(
        jq '.log = "all" | .rules = [
            {when: {group: "staff"}, max_time: "2:00:00"},
            {when: {account: "physics", qos: "big"}, max_cpus_per_gpu: 24}]' tests/cluster/site.json
    )
    {
        sacctmgr -i add qos big,small
        sacctmgr -i add account physics
        sacctmgr -i add user "$SANDBOX_OWNER" Account=physics QOS=big,small DefaultQOS=small
    } >/dev/null
    export AS=as-owner
    wait_until has_default_qos small
}

has_default_qos() {
    submit --hold 2>/dev/null && [[ $(job_field QOS) == "$1" ]]
}

teardown_file() { stop_cluster; }
setup() { seen=$(controller_log | wc -l); }
teardown() { cancel_jobs; }

new_lines() {
    controller_log | tail -n "+$((seen + 1))"
}

# assert_clean_calls COUNT: the hooks were called this often in this test, and never left memory.
assert_clean_calls() {
    assert_lacks "$(new_lines)" "confined: a hook made"
    assert_equal "$(new_lines | grep -c 'confined: a clean call')" "$1"
}

update() {
    as-owner scontrol update JobId="$job" "$@"
}

@test "a look at a file is seen, and so is a sleep" {
    submit --hold --comment='look at a file'
    update Comment=sleep
    assert_equal "$(new_lines | grep -c 'confined: a hook made system call')" 2
}

@test "no submission waits: accepted, edited or refused" {
    assert_accepted --gres=gpu:1
    assert_accepted --gres=gpu:A100-PCIE-40GB:2 -c20 -x pc1
    assert_refused too-many-cpus --gres=gpu:1 -c13 --job-name='a "b"'
    assert_refused too-many-cpus --gres=gpu:1 -c13 --test-only
    assert_accepted -c2
    assert_clean_calls 5
    assert_lacks "$(new_lines)" try-again
    new_lines | grep -E "submit user=$SANDBOX_OWNER .* verdict=refuse .* name=\"a\?[^ ]*b[^ ]*\"$"
    new_lines | grep -E ' verdict=refuse .* name="wrap" test=1$'
}

@test "no update waits: of a batch job, an array or an allocation" {
    submit --hold --gres=gpu:1 --array=1-3
    update MinMemoryNode=120000
    run ! update MinCPUsNode=13
    update TimeLimit=5
    allocate --gres=gpu:1
    update TimeLimit=5
    assert_clean_calls 6
    assert_lacks "$(new_lines)" "environment file"
}

@test "an update is held to the share of every QOS in its job's list" {
    submit --hold --qos=big --gres=gpu:1 -c2
    update CPUsPerTask=24 MinCPUsNode=24 NumCPUs=24
    run ! update QOS=small
    if slurm_at_least 24.11; then
        for list in big,small small,big; do
            submit --hold --qos="$list" --gres=gpu:1 -c2
            run ! update CPUsPerTask=24 MinCPUsNode=24 NumCPUs=24
            assert_contains "$output" "[too-many-cpus]"
            update CPUsPerTask=12 MinCPUsNode=12 NumCPUs=12
        done
    fi
    assert_lacks "$(new_lines)" "confined: a hook made"
}

@test "a repeated request is judged anew where the answer came from the user's account" {
    for _ in 1 2 3; do
        assert_refused too-many-cpus --gres=gpu:1 -c24
    done
    sacctmgr -i modify user "$SANDBOX_OWNER" set DefaultQOS=big >/dev/null
    wait_until has_default_qos big
    assert_accepted --gres=gpu:1 -c24
}
