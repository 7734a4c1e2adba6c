# The commands for the year after the roll-out, on a real controller: why, report, apply, metrics.
# shellcheck disable=SC2154,SC2030,SC2031 # the helpers and bats set these

load helpers

setup_file() {
    start_cluster tests/cluster/site.json --host nv2 --conf LogTimeFormat=thread_id
    mkdir "$SANDBOX/drafts"
    cp "$SANDBOX/gpu_policy.json" "$SANDBOX/first.json"
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs && use_policy <"$SANDBOX/first.json"; }

# assert_why JQ-FILTER EXPECTED: as the owner sees it.
assert_why() {
    assert_equal "$(as-owner gpu-policy why --json "$job" | jq --compact-output --raw-output "$1")" "$2"
}

@test "why names the node types that a job was kept off, and a request that starts there" {
    allocate -w 'nv[1-2]' --gres=gpu:4
    AS=as-owner submit -p gpu --gres=gpu:1 -c 10 -J 'a Partition=smt' --comment='b TresPerNode=gres:gpu:4'
    run -0 as-owner gpu-policy why "$job"
    assert_contains "$output" "Job $job of $SANDBOX_OWNER is PENDING"
    assert_contains "$output" 'features  unset -> nvlink'
    assert_contains "$output" 'a100-pcie in partition gpu, 1 GPU (a100) on 1 node: kept off; 8 GPUs idle
    Its share there is 6 CPUs and 96G.
    10 CPUs is too many for 1 GPU; the limit is 6. [too-many-cpus]'
    assert_why '[.candidates[] | .kept, .idle_gpus], .suggestions[]' $'[true,0,false,8]\n--cpus-per-task=6'
    release
    allocate_now -p gpu --gres=gpu:1 --cpus-per-task=6
}

@test "why sees a wait for a pair while unlinked GPUs are free, and only then" {
    local singles=() waiting
    allocate -w nv2 --gres=gpu:4
    for _ in 0 1 2 3; do
        allocate -p long --gres=gpu:1
        singles[gpu_indices]=$job
    done
    submit -p long --gres=gpu:2
    waiting=$job
    assert_why .waits_for_links false
    job=${singles[1]} release
    job=${singles[2]} release
    assert_why '.waits_for_links, .suggestions[], (.edits[] | select(.field == "enforce_binding").to)' \
        $'true\n--gres-flags=disable-binding\n1'
    assert_contains "$(gpu-policy why "$waiting")" 'It waits for linked GPUs, while unlinked ones are free.'
    scancel "$waiting"
    allocate_now -p long --gres=gpu:2 --gres-flags=disable-binding
}

@test "why finds no fault in a job that the policy let in, and finds its edits, however it was spelled" {
    # Slurm itself fills in these two for a job that leaves them out.
    local options edits EDITED='.edits[].field | select(. != "min_nodes" and . != "tres_per_job")'
    for options in '-G2 -c 24' '--gres=gpu:2 -n 2 --mem=256G' '--gpus-per-node=1 --mem-per-gpu=96G' \
        '-n2 --gpus-per-task=1 -c 12' '-G1 --cpus-per-gpu=12' '-N2 --gres=gpu:2' '-n 4 --ntasks-per-gpu=2' \
        '--gres=gpu:4 --exclusive --mem=0' '-p smt -G1 -c 6' '-p gpu,short -G1 -a 1-2' '-c 40'; do
        # shellcheck disable=SC2086 # several words
        submit --hold $options
        # shellcheck disable=SC2086
        edits=$(gpu-policy explain --json -- $options | jq -c "[$EDITED]")
        assert_why "[.policy_is_newer, .faults, [$EDITED]]" "[false,[],$edits]" || fail "for $options"
    done
    run -2 gpu-policy why 999999
    assert_contains "$output" 'cannot see job 999999'
}

newer_than() {
    touch "$SANDBOX/gpu_policy.json" && (($(stat -c %Z "$SANDBOX/gpu_policy.json") > $1))
}

@test "why shows what a running job holds, and says so when the policy has changed since" {
    allocate -p long --gres=gpu:1 -c 10 --mem=100G
    assert_contains "$(gpu-policy why "$job")" 'It holds 1 GPU on nv1, with 10 CPUs and 100G. Its share is 12 CPUs and 128G.'
    wait_until newer_than "$EPOCHSECONDS"
    use_rules '{"max_cpus_per_gpu": 4}'
    assert_why '[.policy_is_newer, .allocation.over_share, .faults[].rule.index]' '[true,true,0]'
}

metric_is() {
    gpu-policy status --prometheus | grep -qxF "gpu_policy_$1 $2"
}

@test "report and the metrics count what the controller decided" {
    use_rules '{"when": {"partition": "smt"}, "mode": "warn"}' '{"when": {"partition": "long"}, "max_time": "1:00:00"}'
    run ! as-owner sbatch -p long -G1 -t 90 -J 'my run' --wrap=true
    allocate -p smt -G1 -c 48
    run -0 gpu-policy report --json </dev/null
    assert_equal "$(jq -c '[.refused, .warned, .by_rule[].name, (.by_day | length > 0), .by_code[0].examples[0]]
        | .[-1] |= [.user, .job, .finding]' <<<"$output")" \
        "[1,1,\"no rule\",\"rules[1]\",true,[\"$SANDBOX_OWNER\",\"my?run\",\"too-long, limit 01:00:00\"]]"

    wait_until metric_is 'decisions_total{verdict="warn"}' 1
    metric_is 'codes_total{verdict="refuse",code="too-long"}' 1
    metric_is stranded_gpus 7
    metric_is checksum "$(cksum <"$SANDBOX/gpu_policy.json" | cut -d ' ' -f 1)"
    gpu-policy status --prometheus >"$SANDBOX/metrics"
    promtool check metrics <"$SANDBOX/metrics"
    promtool check rules examples/prometheus-alerts.yml
    grep -Eo 'gpu_policy_[a-z_]+' examples/prometheus-alerts.yml | while read -r name; do
        grep -q "^${name}[ {]" "$SANDBOX/metrics" || fail "no metric $name" || return
    done
}

# draft JQ-FILTER
draft() {
    jq "$1" "$SANDBOX/first.json" >"$SANDBOX/drafts/new.json"
}

@test "apply installs nothing that fails its check or its cases, or that nobody agreed to" {
    cd "$SANDBOX/drafts"
    run -2 gpu-policy apply --undo
    draft '.node_types.v100.memory = "506M"'
    run -1 gpu-policy apply --yes new.json
    assert_contains "$output" 'node_types.v100.memory'
    draft '.rules = [{max_cpus_per_gpu: 2}]'
    echo '-G1 -c 4 => accept' >gpu_policy.cases
    run -1 gpu-policy apply --yes new.json
    assert_contains "$output" 'gpu_policy.cases:1'
    rm gpu_policy.cases
    run -1 gpu-policy apply new.json <<<n
    assert_contains "$(tr -s ' ' <<<"$output")" 'v100 v100 smt cpus_per_gpu 6 2'
    run -1 gpu-policy apply new.json </dev/null
    run -2 gpu-policy apply --yes <(cat new.json)
    cmp "$SANDBOX"/{first,gpu_policy}.json
}

@test "apply returns with the policy in force, and --undo brings back the last good one" {
    cd "$SANDBOX/drafts"
    draft '.rules = [{max_cpus_per_gpu: 2}] | .discover = true | del(.node_types.v100)'
    echo '-p smt -G1 -c 4 => refuse too-many-cpus' >new.cases
    gpu-policy cluster >new.facts
    chmod 640 "$SANDBOX/gpu_policy.json"
    echo '{"broken' >>"$SANDBOX/gpu_policy.json"
    run -0 gpu-policy apply new.json <<<y
    run ! sbatch --test-only -G1 -c 4 --wrap=true
    assert_equal "$(stat -c %a "$SANDBOX/gpu_policy.json")" 640
    grep -q broken "$SANDBOX/gpu_policy.json.rejected"

    run -0 gpu-policy apply --yes new.json
    run -0 gpu-policy apply --yes --undo
    sbatch --test-only -G1 -c 4 --wrap=true
    cmp "$SANDBOX"/{first,gpu_policy}.json
    cmp new.json "$SANDBOX/gpu_policy.json.previous"
}
