# A job without GPUs comes out as it does from a Slurm without the plugin.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    local shape=(tests/cluster/site.json --cpu-nodes 2)
    start_cluster "${shape[@]}" --no-plugin
    export STOCK=$SANDBOX
    start_cluster "${shape[@]}"
}

teardown_file() {
    SANDBOX=${STOCK:-} stop_cluster && stop_cluster
}

teardown() {
    cancel_jobs
}

# All that a cluster has recorded of a held job, but for what differs between any two jobs.
record_on() {
    local -x SLURM_CONF=$1/slurm.conf
    submit --hold "${@:2}" || return
    echo "$said"
    scontrol --details show job "$job" | tr ' ' '\n' | grep -vE '^(JobId|SLUID|Std...?|.*Time|LastSchedEval|AllocNode:Sid)='
    scontrol show job "$job" | grep -o 'TimeLimit=[^ ]*'
    scancel "$job"
}

assert_untouched() {
    local with without
    with=$(record_on "$SANDBOX" "$@") && without=$(record_on "$STOCK" "$@") || return
    diff <(echo "$without") <(echo "$with") || fail "for: $*"
}

assert_all_untouched() {
    assert_untouched
    assert_untouched -c48 --mem=700G
    assert_untouched --exclusive --mem=0 -N2
    assert_untouched -n60 --mem-per-cpu=2G -p gpu,long -t 90
    assert_untouched -N1-2 -C 'nvlink|pcie' --prefer=ib -x cpu-1
    assert_untouched --gres=gpu:0 -c40
    assert_untouched --gres=none -c40
    assert_untouched --job-name=gpu:a100:1 --comment=--gres=gpu:8
}

@test "jobs without GPUs are untouched, whatever their size" {
    assert_all_untouched
}

@test "rules for GPU jobs leave them untouched too" {
    use_rules '{"fill": ["cpus", "memory"], "default_model": "a100", "route": true, "max_nodes": 1,
        "max_time": "1:00:00", "min_cpus_per_gpu": 2, "forbid": ["--mem"], "whole_node": "reject"}' \
        '{"when": {"partition": "long"}, "deny": "Closed."}'
    assert_all_untouched
}

@test "the comparison sees an edit" {
    run ! assert_untouched --gres=gpu:2
    assert_contains "$output" '> TresPerSocket='
}

@test "such a job may take a whole GPU node, and its environment is its own" {
    SLURM_GPUS=A100:1 run_batch 'echo $SLURM_GPUS' -w pc1 --exclusive --mem=0
    assert_got cpus=48 memory=786432
    assert_equal "$printed" A100:1
    assert_told_nothing
}
