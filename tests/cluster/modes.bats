# Rolling a policy out: the modes, what users are told, and the decision log.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/site.json --default-partition short
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

setup() {
    LOG_START=$(($(controller_log | wc -l) + 1))
}

# The decisions logged since the test began.
decisions() {
    controller_log | tail -n +"$LOG_START" | grep 'gpu_policy: .*verdict=' || true
}

# Sends a job that is accepted, one that is renamed and one that is refused.
count_logged_at() {
    use_policy <<<"$(jq --arg level "$1" '.log = $level' tests/cluster/site.json)" &&
        assert_accepted --gres=gpu:1 && assert_accepted --gres=gpu:A100:1 &&
        assert_refused too-many-cpus --gres=gpu:1 -c7 && decisions | wc -l
}

@test "warn lets a job in, tells its user, and edits as usual" {
    use_rules '{"mode": "warn"}'
    assert_gets cpus=20 --gres=gpu:1 -c20
    assert_told too-many-cpus
    assert_contains "$(decisions)" verdict=warn
    start_job --gres=gpu:A100:1 -c20
    assert_got gpu_types=a100 cpus=20
    assert_kept_on nv1 -p gpu --gres=gpu:1 -c10
}

@test "audit only logs" {
    use_rules '{"mode": "audit", "fill": "memory"}'
    assert_gets 'cpus=20 memory=2000' --gres=gpu:1 -c20
    assert_told_nothing
    assert_contains "$(decisions)" verdict=audit
    assert_contains "$(decisions)" too-many-cpus
    assert_gets memory=100 --gres=gpu:1
    run ! submit --gres=gpu:A100:1
    assert_lacks "$output" "GPU policy"
}

@test "audit logs an accepted job that it would have moved, and report counts it" {
    use_rules '{"mode": "audit"}'
    submit --hold -J stays -p long --gres=gpu:1 -c2
    submit --hold -J moves -p long,short --gres=gpu:1 -c10
    assert_equal "$(job_field Partition)" long,short
    assert_lacks "$(decisions)" 'name="stays"'
    run -0 gpu-policy report --json "$SANDBOX/log/slurmctld.log"
    assert_equal "$(jq -r '.by_edit[] | select(.name == "moved") | .examples[].job' <<<"$output")" moves
}

@test "off does nothing" {
    use_rules '{"mode": "off", "fill": "memory"}'
    assert_gets 'cpus=20 memory=2000' --gres=gpu:1 -c20
    assert_told_nothing
    assert_equal "$(decisions)" ""
}

@test "a mode can be set for a partition or a user" {
    use_rules '{"when": {"partition": "long"}, "mode": "audit"}' \
        "{\"when\": {\"user\": \"$SANDBOX_OWNER\"}, \"mode\": \"warn\"}"
    assert_refused too-many-cpus --gres=gpu:1 -c20
    assert_gets cpus=20 -p long --gres=gpu:1 -c20
    AS=as-owner assert_gets cpus=20 --gres=gpu:1 -c20
    assert_told too-many-cpus
}

@test "a partition that the job fits beats one that only warns" {
    use_rules '{"when": {"partition": "short"}, "mode": "warn"}'
    assert_kept_on nv1 -p short,long --gres=gpu:1 -c10
}

@test "a lenient partition in a list does not carry a job into a strict one" {
    for mode in warn audit off; do
        use_rules "{\"when\": {\"partition\": \"short\"}, \"mode\": \"$mode\"}"
        assert_kept_on pc1 -p long,short --gres=gpu:1 -c20
        assert_kept_on pc1 -p short,long --gres=gpu:1 -c20
    done
}

@test "message and notice are added where their rule applies" {
    use_rules '{"when": {"partition": "long"}, "message": "Ask for the big queue.", "notice": "Down on Friday."}'
    assert_refused too-many-cpus -p long --gres=gpu:1 -c20
    assert_contains "$said" "Ask for the big queue."
    assert_accepted -p long --gres=gpu:1
    assert_contains "$said" "Down on Friday."
    assert_lacks "$said" "big queue"
    assert_refused too-many-cpus --gres=gpu:1 -c20
    assert_lacks "$said" "big queue"
    assert_accepted --gres=gpu:1
    assert_told_nothing
}

@test "with notices off an accepted job is edited, and told nothing" {
    use_rules '{"notices": false, "notice": "Down on Friday."}'
    start_job --gres=gpu:A100:1
    assert_got gpu_types=a100
    assert_equal "$said" ""
}

@test "log: none" {
    assert_equal "$(count_logged_at none)" 0
}

@test "log: refusals" {
    assert_equal "$(count_logged_at refusals)" 1
}

@test "log: changes" {
    assert_equal "$(count_logged_at changes)" 2
}

@test "log: all" {
    assert_equal "$(count_logged_at all)" 3
}

@test "a decision is one line, with the user, the request, the verdict, the codes and the edits" {
    use_policy <<<"$(jq '.log = "changes"' tests/cluster/site.json)"
    AS=as-owner assert_refused too-many-cpus --gres=gpu:a100:1 -c7
    for field in "uid=$(id -u "$SANDBOX_OWNER")" verdict=refuse too-many-cpus gpu:a100:1; do
        assert_contains "$(decisions | tail -n 1)" "$field"
    done
    assert_accepted --gres=gpu:A100:1
    for field in verdict=accept renamed gpu:A100:1 tres_per_node=gpu:a100:1; do
        assert_contains "$(decisions | tail -n 1)" "$field"
    done
}

@test "every refusal of a flood is logged" {
    use_policy <tests/cluster/site.json
    run ! xargs -P 16 -I{} sbatch --gres=gpu:1 -c7 --job-name=flood{} --wrap=true < <(seq 200)
    assert_equal "$(decisions | grep -o 'name="flood[0-9]*"' | sort -u | wc -l)" 200
}
