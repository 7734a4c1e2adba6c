# gpu-policy off and on.
# shellcheck disable=SC2154 # the helpers set variables

load helpers

setup_file() {
    start_cluster - --backup --cpu-nodes 0 <<'END'
{"version": 1,
 "models": {"a100": {"aliases": ["old"], "gpu_memory": "80G"}, "t4": {"gpu_memory": "16G"}},
 "node_types": {
   "big": {"hosts": "big", "features": ["big"], "gpus": {"a100": 4}, "cpus": 32, "memory": "64G", "sockets": 2,
           "nvlink": [{"gpus": [0, 1], "socket": 0}, {"gpus": [2, 3], "socket": 1}]},
   "small": {"hosts": "small", "features": ["small"], "gpus": {"t4": 4}, "cpus": 16, "memory": "64G"}},
 "rules": [{"max_time": "1:00:00"}, {"when": {"account": "guests"}, "mode": "audit"}]}
END
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs && gpu-policy on; }

GREEDY=(--gres=gpu:1 -c12 -t 2:00:00)

assert_untouched() {
    submit --hold "$@"
    assert_told_nothing
    assert_equal "$(job_field Features) $(job_field ExcNodeList) $(job_field TresPerSocket)" '(null) (null) '
    assert_lacks "$(job_field TresPerNode)" a100
}

@test "off refuses and steers nothing, but old names and properties work; on brings it all back" {
    assert_contains "$(gpu-policy status)" $'Mode: enforce in main\nMode: audit for the jobs that rules[1] matches'
    run -0 gpu-policy off </dev/null
    assert_untouched "${GREEDY[@]}"
    assert_untouched --gres=gpu:1 -c8 -t 10
    assert_untouched --gres=gpu:2 -t 10
    run_batch 'srun true' --gres=gpu:old:1 -c20
    assert_got nodes=big cpus=20
    assert_told_nothing
    assert_kept_on big -C gpu_mem:40G "${GREEDY[@]}"
    AS=as-owner submit --hold --gres=gpu:1 -t 10
    as-owner scontrol update JobId="$job" CPUsPerTask=12

    run -1 gpu-policy status
    assert_contains "$output" 'Switched off'
    assert_contains "$(gpu-policy status --prometheus)" 'gpu_policy_switched_off 1'
    assert_contains "$(controller_log)" 'error: gpu_policy: switched off'
    run -0 gpu-policy on
    assert_refused too-many-cpus --gres=gpu:1 -c12 -t 10
    assert_contains "$(controller_log)" 'gpu_policy: switched on'
}

@test "waiting jobs lose their steering and get it back, and keep what they asked for themselves" {
    local steered choosy late
    submit --hold --gres=gpu:1 -c8 -t 10
    steered=$job
    submit --hold --gres=gpu:1 -C gpu_mem:40G -t 10
    choosy=$job
    assert_equal "$(job_field Features "$steered")" big
    gpu-policy off
    assert_equal "$(job_field Features "$steered")" '(null)'
    submit --hold --gres=gpu:1 -c8 -t 10
    late=$job
    [[ "$(job_field Features "$choosy") $(job_field TresPerNode "$choosy")" =~ big|a100 ]]
    gpu-policy on
    assert_equal "$(job_field Features "$steered") $(job_field Features "$late")" 'big big'
}

@test "off holds with a broken file, with no policy at all, and through a restart and a takeover" {
    cp "$SANDBOX/gpu_policy.json" "$BATS_TEST_TMPDIR/good.json"
    echo '{' >"$SANDBOX/gpu_policy.json"
    gpu-policy off
    assert_untouched "${GREEDY[@]}"
    sandbox stop-controller
    rm "$SANDBOX/state/gpu_policy.kept.json"
    sandbox start-controller
    assert_untouched "${GREEDY[@]}"
    use_policy <"$BATS_TEST_TMPDIR/good.json"
    assert_untouched "${GREEDY[@]}"
    scontrol takeover
    wait_until assert_untouched "${GREEDY[@]}"
    gpu-policy on
    assert_refused too-many-cpus --gres=gpu:1 -c12 -t 10
}
