# gpu-policy diff.

load helpers

setup() { enter_site; }

# diff_to JQ-FILTER [OPTION...]: from the installed policy to one that the filter makes of it.
diff_to() {
    jq "$1" gpu_policy.json >new.json
    run -0 gpu-policy diff "${@:2}" gpu_policy.json new.json
}

ROWS='[.changes[] | [.model, .node_type, .partition, .for, .what, .old, .new] | map(. // "-") | join("|")] | join("\n")'

@test "a policy that is written otherwise, and means the same, changes nothing" {
    diff_to '.node_types.big.memory = "524288M" | .rules = [{mode: "warn"}, {mode: "enforce", comment: "x"},
        {when: {node_type: "big"}, max_cpus_per_gpu: 12}]
        | .node_types |= with_entries(.key |= ({old: "volta", dense: "8x"}[.] // .))'
    assert_equal "$output" "Nothing changes for users."
}

@test "shares, names and limits are listed by model and partition" {
    diff_to '.node_types.dense.memory = "768M" | .node_types.old.cpus = 39 | .models.a100.aliases = []
        | .rules = [{when: {partition: "long"}, max_time: "1-0"}]' --json
    assert_json "$ROWS" "a100|-|-|-|aliases|A100-PCIE-40GB|-
a100|big|long|-|max_time|-|1-00:00:00
a100|dense|gpu|-|memory_per_gpu|96G|96M
v100|old|gpu|-|cpus_per_gpu|4 (36 for 8)|4 (39 for 8)
v100|old|short|-|cpus_per_gpu|4 (36 for 8)|4 (39 for 8)"
}

@test "a change that holds everywhere takes one row, and partitions share theirs" {
    diff_to '.rules = [{mode: "warn", max_gpus_per_job: 2}] | .node_types.big.cpus = 44'
    assert_equal "$(sed -E 's/  +/|/g' <<<"$output")" "model|node type|partitions|what|old|new
all|all|mode|enforce|warn
a100|big|gpu, long|cpus_per_gpu|12|11
all|all|max_gpus_per_job|unset|2"
}

@test "GPUs that come and go show with their shares" {
    diff_to '.node_types.big.partitions = ["gpu", "new"]' --json
    assert_json '[.changes[] | select(.what == "cpus_per_gpu") | [.partition, .old, .new]]' \
        '[["long","12",null],["new",null,"12"]]'
}

@test "those whom a rule names are listed where they fare otherwise, or are spared" {
    diff_to '.rules = [{when: {node_type: "dense"}, unless: {group: "staff"}, max_nodes: 1},
        {when: {account: "phys*", node_type: "dense"}, allow_cpus_per_gpu: 9},
        {when: {job_type: "interactive", node_type: "dense"}, deny: "No."}]' --json
    assert_json "$ROWS" "a100|dense|gpu|-|max_nodes|-|1
a100|dense|gpu|job_type interactive|deny|false|No.
a100|dense|gpu|group staff|max_nodes|-|-
a100|dense|gpu|account phys*|cpus_per_gpu|6|9 (48 for 8)"
}

@test "with a history, the jobs whose verdict changes are counted in both directions" {
    diff_to '.rules = [{max_cpus_per_gpu: 8, max_memory_per_gpu: "100G"}]' --json --history "$PROJECT/tests/cli/history.txt"
    assert_json '.history | [.jobs, .other_verdict, (.by_verdict[] | .name, .examples[].job)]' \
        '[5,2,"accept -> refuse","104+1","refuse -> accept","103_7"]'
    diff_to '.rules = [{max_cpus_per_gpu: 8, max_memory_per_gpu: "100G"}]' --history "$PROJECT/tests/cli/history.txt"
    assert_contains "$output" "The verdict changes for 2 of 5 past jobs."
    assert_contains "$output" "No longer: 16 CPUs is too many"
}

@test "a policy that is not valid gives its errors, and no diff" {
    run -1 --separate-stderr gpu-policy diff gpu_policy.json - <<<'{"version": 2}'
    assert_equal "$output" ""
    run -2 gpu-policy diff gpu_policy.json
}

@test "a rule that is yet to start, and one on trial, are told too" {
    diff_to '.rules = [{when: {node_type: "dense"}, from: "2099-01-31", max_nodes: 1},
        {trial: "warn", max_gpus_per_job: 2}, {until: "2001-01-01", max_nodes: 2}]' --json
    assert_json "$ROWS" "-|-|-|-|trial|-|warn of max_gpus_per_job 2
a100|dense|gpu|from 2099-01-31 00:00|max_nodes|-|1"
}

@test "a node type that is renamed and changed, or that takes another's name, is the same nodes" {
    diff_to '.node_types |= {large: (.big | .cpus = 44), eight: .dense, dense: (.old | .hosts = "v[1-5]")}' --json
    assert_json "$ROWS" "a100|large|gpu|-|cpus_per_gpu|12|11
a100|large|long|-|cpus_per_gpu|12|11
v100|dense|-|-|hosts|v[1-4]|v[1-5]"
}

LOSSES='[.losses[] | [.request, .partition, .model, .old, .new] | join("|")] | join("\n")'

@test "kinds of job that lose GPUs are listed: by links, by a share, and by the end of audit" {
    diff_to '.node_types.big.nvlink = "all"' --json
    assert_json "$LOSSES" $'sbatch --gres=gpu:2|gpu|a100|12|4\nsbatch --gres=gpu:2|gpu|v100|32|0'
    diff_to '.node_types.dense.cpus = 40'
    assert_contains "$(tr -s ' ' <<<"$output")" '--cpus-per-task=6 --mem=96G gpu a100 12 4'
    diff_to '.node_types.old.hosts = "v1" | .rules = [{mode: "audit", max_gpus_per_job: 1}]' --json
    assert_json .losses '[]'
    run -0 gpu-policy diff --json <(jq '.rules = [{mode: "audit"}]' gpu_policy.json) gpu_policy.json
    assert_contains "$(jq -r "$LOSSES" <<<"$output")" '--cpus-per-task=12 --mem=128G|gpu|v100|32|0'
}
