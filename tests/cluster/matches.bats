# What a rule matches, and how rules combine. Accounts and QOS are in accounts.bats.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers
load matching

setup_file() {
    start_cluster tests/cluster/site.json --default-partition short
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

@test "partition, by patterns; a job that names none has the default" {
    limit '"when": {"partition": ["sh*", "[k-m]on?"]}'
    assert_limited -p short
    assert_limited -p long
    assert_limited
    assert_free -p gpu
    assert_free -p short,smt
    assert_got partition=smt
}

@test "the default partition is the one of the moment" {
    limit '"when": {"partition": "long"}'
    assert_free
    scontrol update PartitionName=long Default=YES
    run assert_limited
    scontrol update PartitionName=short Default=YES
    assert_equal "$status $output" "0 "
}

@test "user" {
    limit "\"when\": {\"user\": \"$SANDBOX_OWNER\"}"
    AS=as-owner assert_limited
    assert_free
}

@test "group" {
    limit "\"when\": {\"group\": \"$(id -gn "$SANDBOX_OWNER")\"}"
    AS=as-owner assert_limited
    assert_free
}

@test "job_type" {
    limit '"when": {"job_type": "batch"}'
    assert_limited
    assert_free
    limit '"when": {"job_type": "interactive"}'
    assert_accepted --gres=gpu:1 -c4
    run ! salloc --gres=gpu:1 -c4 true
    assert_contains "$output" "[too-many-cpus]"
    run ! srun --gres=gpu:1 -c4 true
    assert_contains "$output" "[too-many-cpus]"
}

@test "model, whether or not the job names it" {
    limit '"when": {"model": "v*"}'
    assert_limited -p smt
    assert_limited -p smt --gres=gpu:Tesla_V100:1
    assert_free
}

@test "node_type" {
    limit '"when": {"node_type": "*-nvlink"}'
    assert_limited -p long
    assert_kept_on pc1 -p gpu --gres=gpu:1 -c4
}

@test "all of when must match" {
    limit '"when": {"partition": "gpu", "node_type": "a100-pcie"}'
    assert_limited -p gpu -C pcie
    assert_free -p gpu -C nvlink
    assert_free -p short
}

@test "all of unless must match to lift a rule" {
    limit "\"unless\": {\"partition\": \"long\", \"user\": \"$SANDBOX_OWNER\"}"
    AS=as-owner assert_free -p long
    AS=as-owner assert_limited -p short
    assert_limited -p long
}

@test "a later rule overrides just the settings that it names, and null is the default" {
    use_rules '{"max_cpus_per_gpu": 2, "max_memory_per_gpu": "1G"}' \
        '{"when": {"partition": "long"}, "max_cpus_per_gpu": 4}' \
        '{"when": {"partition": "smt"}, "max_cpus_per_gpu": null}'
    assert_limited
    assert_free -p long
    assert_refused too-much-memory -p long --gres=gpu:1 --mem=2G
    assert_gets cpus=6 -p smt --gres=gpu:1 -c6
    assert_refused too-many-cpus -p smt --gres=gpu:1 -c7
}

@test "reservation" {
    scontrol create reservation ReservationName=course StartTime=now Duration=60 Nodes=pc1 \
        Users="$(id -un)" Flags=IGNORE_JOBS
    wait_until cluster_is_known
    limit '"when": {"reservation": "cour*"}'
    assert_limited --reservation=course
    assert_free -p long
    scontrol delete ReservationName=course
}
