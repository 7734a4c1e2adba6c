# Rules on accounts and QOS, against a real slurmdbd. Leaving one unsaid is no way round.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers
load matching

setup_file() {
    start_cluster tests/cluster/site.json --default-partition short --accounting \
        --conf AccountingStorageEnforce=associations,qos
    local user=$SANDBOX_OWNER
    {
        sacctmgr -i add qos low,high
        sacctmgr -i add account physics,biology
        sacctmgr -i add user "$user" Account=physics,biology DefaultAccount=physics QOS=low,high DefaultQOS=low
        sacctmgr -i add user "$user" Account=physics Partition=long QOS=low,high DefaultQOS=high
        sacctmgr -i modify user "$user" where Account=biology set DefaultQOS=high
    } >/dev/null
    export AS=as-owner
    wait_until slurm_chooses "biology high" -A biology
    wait_until slurm_chooses "physics high" -p long
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

# slurm_chooses 'ACCOUNT QOS' OPTION...: for a job without GPUs, which the policy leaves alone.
slurm_chooses() {
    submit --hold "${@:2}" 2>/dev/null && [[ "$(job_field Account) $(job_field QOS)" == "$1" ]]
}

@test "a job that names no account has its user's default" {
    slurm_chooses "physics low"
    limit '"when": {"account": "physics"}'
    assert_limited -A physics
    assert_limited
    assert_free -A biology
}

@test "accounts and QOS match in any letter case" {
    limit '"when": {"account": "Bio*", "qos": "HIGH"}'
    assert_limited -A BIOLOGY --qos=High
    assert_free -A biology --qos=low
}

@test "a job that names no QOS has the default of its account and partition" {
    limit '"when": {"qos": "high"}'
    assert_free
    assert_limited --qos=high
    assert_limited -A biology
    assert_limited -p long
    assert_free -p long --qos=low
}

@test "unless sees the defaults too" {
    limit '"unless": {"account": "physics", "qos": "low"}'
    assert_free
    assert_limited -A biology --qos=low
    assert_limited -p long
}

@test "each QOS of a list is judged" {
    limit '"when": {"qos": "high"}'
    assert_limited --qos=low,high
    assert_limited --qos=high,low
}

@test "a mode can be set for an account" {
    use_rules '{"when": {"account": "physics"}, "mode": "warn"}'
    assert_gets cpus=20 --gres=gpu:1 -c20
    assert_told too-many-cpus
    assert_refused too-many-cpus --gres=gpu:1 -c20 -A biology
}

@test "a new default account counts as soon as Slurm has it" {
    limit '"when": {"account": "biology"}'
    assert_free
    sacctmgr -i modify user "$SANDBOX_OWNER" set DefaultAccount=biology
    wait_until slurm_chooses "biology high"
    assert_limited
}

@test "check --cluster names the accounts and QOS that slurmdbd lacks" {
    use_rules '{"when": {"account": ["Bio*", "fysics"], "qos": ["HIGH", "hi"]}, "max_nodes": 1}'
    run gpu-policy check --cluster
    assert_contains "$output" 'rules[0].when.account: Slurm has no account "fysics"; did you mean physics?'
    assert_contains "$output" 'rules[0].when.qos: Slurm has no QOS "hi"'
    assert_equal "$(grep -c 'Slurm has no' <<<"$output")" 2
}

@test "why finds a job's note in accounting once slurmctld has forgotten the job" {
    use_rules
    run_batch true -p gpu --gres=gpu:1 -c10 -C 'ib|volta'
    wait_until eval 'sacct -n -X -j "$job" -o AdminComment%20 | grep -q gpu_policy'
    # It purges jobs only once a minute.
    printf '#!/bin/sh\ncase "$*" in *"show job"*) exit 1 ;; esac\nexec %q "$@"\n' "$(command -v scontrol)" \
        >"$BATS_TEST_TMPDIR/scontrol"
    chmod +x "$BATS_TEST_TMPDIR/scontrol"
    PATH=$BATS_TEST_TMPDIR:$PATH run -0 gpu-policy why --json "$job"
    assert_equal "$(jq -r '.state, .edits[0].to' <<<"$output")" $'COMPLETED\nib|volta&nvlink'
}
