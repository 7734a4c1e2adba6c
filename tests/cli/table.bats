# gpu-policy table.

load helpers

setup() { enter_site; }

# assert_examples_pass POLICY
assert_examples_pass() {
    gpu-policy table --json "$1" | jq -r '.rows[].example | values + " => accept"' >examples.cases
    run -0 gpu-policy test --policy "$1" examples.cases
}

@test "each model has a row for each kind of node, and columns with nothing to say are left out" {
    run -0 gpu-policy table
    assert_equal "$(sed -E 's/  +/|/g' <<<"$output")" "\
specifier|old names|GPU|partitions|GPUs/node|CPUs/GPU|memory/GPU|GPU memory|capability|CUDA|features|charge/hour|example
a100|A100-PCIE-40GB|gpu, long|4|12|128G|40G|8.0|big|1.5|sbatch --gres=gpu:a100:1 --cpus-per-task=12 --mem=128G --partition=gpu
a100|A100-PCIE-40GB|gpu|8|6|96G|40G|8.0|dense|1.5|sbatch --gres=gpu:a100:1 --cpus-per-task=6 --mem=96G --partition=gpu
v100|Tesla V100|gpu, short|8|4|48G|16G or more|7.0|from 9.0|sbatch --gres=gpu:v100:1 --cpus-per-task=4 --mem=48G --partition=gpu

Shares are rounded down here. Several GPUs together may get a little more.

Retired: k80. Use a v100.

Help: https://hpc.example.org/gpus"
}

@test "the mixed fleet has its published shares and old names" {
    run -0 gpu-policy table --json "$PROJECT/examples/mixed-fleet.json"
    assert_json '[.rows[].cpus_per_gpu] | join(" ")' '4.5 16 16 16 16 8 6 5 6 4.8'
    assert_json '[.rows[].memory_per_gpu] | join(" ")' '48G 64G 64G 64G 64G 64G 96G 64G 96G 96G'
    assert_json '.rows[0] | [.old_names, .cuda]' '[["GeForceRTX2080Ti","NVIDIAGeForceRTX2080Ti"],"10.0 to 11.0"]'
}

@test "every row of every example site has an example request, which passes" {
    local policy
    for policy in "$PROJECT"/examples/*.json; do
        assert_equal "$(gpu-policy table --json "$policy" | jq '[.rows[].example] | all')" true
        assert_examples_pass "$policy"
    done
}

@test "a partition whose rules differ gets a row of its own, and --partition narrows the table" {
    set_rules '{"when": {"partition": "long"}, "max_cpus_per_gpu": 2, "max_time": "7-0"}'
    run -0 gpu-policy table --json
    assert_json '[.rows[:2][] | [.partitions, .cpus_per_gpu, .max_time]]' \
        '[[["gpu"],"12",null],[["long"],"2","7-00:00:00"]]'
    run -0 gpu-policy table --json --partition short
    assert_json '[.rows[].example]' '["sbatch --gres=gpu:v100:1 --cpus-per-task=4 --mem=48G --partition=short"]'
    run -1 gpu-policy table --partition shrot
    assert_contains "$output" "the policy has no GPUs in partition 'shrot'; did you mean short?"
}

@test "where node types list no partitions, those that rules name are shown apart" {
    jq 'del(.node_types[].partitions)' "$PROJECT/tests/cli/site.json" >gpu_policy.json
    set_rules '{"when": {"partition": "debug", "model": "v100"}, "max_cpus_per_gpu": 2}'
    run -0 gpu-policy table --json
    assert_json '[.rows[] | [.partitions, .cpus_per_gpu]]' '[[[],"12"],[[],"6"],[[],"4.5"],[["debug"],"2"]]'
}

@test "an example keeps to the rules: counts, forbidden options, and the kind of job" {
    set_rules '{"when": {"node_type": "big"}, "allowed_gpus_per_node": [2, 4], "forbid": ["--mem", "--cpus-per-task"]}' \
        '{"when": {"model": "v100", "job_type": "batch"}, "deny": "Interactive only."}'
    run -0 gpu-policy table --json
    assert_json '.rows[0].example' 'sbatch --gres=gpu:a100:2 --cpus-per-gpu=12 --mem-per-gpu=128G --partition=gpu'
    assert_json '.rows[2].example' 'salloc --gres=gpu:v100:1 --cpus-per-task=4 --mem=48G --partition=gpu'
    assert_json '.rows[2].note' 'interactive jobs only'
    assert_examples_pass gpu_policy.json
}

@test "GPUs that are not for everyone have the reason in place of an example" {
    set_rules '{"when": {"model": "v100"}, "unless": {"account": "physics"}, "deny": "For physics only."}'
    run -0 gpu-policy table --json
    assert_json '.rows[2].example' null
    assert_contains "$(jq -r '.rows[2].note' <<<"$output")" "For physics only."
    run -0 gpu-policy table --json --account physics
    assert_contains "$(jq -r '.rows[2].example' <<<"$output")" "--account=physics"
}

@test "shares by the number of GPUs are listed" {
    jq '.node_types.big.cpus_by_gpu_count = [8, 20, 32, 48]' gpu_policy.json >counted.json
    run -0 gpu-policy table --json counted.json
    assert_json '.rows[0].cpus_per_gpu' '8, 20, 32, 48 for 1-4'
    assert_examples_pass counted.json
}

@test "in Markdown, every row has the heading's cells, and the site's text stays text" {
    jq '.models.v100.description = "a|b <b>*c*</b>"' gpu_policy.json >marked.json
    run -0 gpu-policy table --markdown - <marked.json
    assert_equal "$(grep '^|' <<<"$output" | sed 's/\\|//g' | tr -cd '|\n' | uniq -c | xargs)" "5 ||||||||||||||"
    assert_contains "${lines[1]}" "|---|---|---|---|--:|"
    # shellcheck disable=SC2016 # the backticks are Markdown's
    assert_contains "$output" '| `v100` |  | a\|b \<b\>\*c\*\</b\> |'
}

@test "shares are what one GPU really gets, and rows that look alike are joined or show their hosts" {
    jq '.node_types = ({a: ["2610664M", "a[1-2]"], b: ["2610700M", "b1"], c: ["60000M", "c1"]} | map_values(
        {gpus: {v100: 7}, cpus: 96, threads_per_core: 2, memory: .[0], hosts: .[1]})) | del(.models.a100)' \
        gpu_policy.json >odd.json
    run -0 gpu-policy table --json odd.json
    assert_json '[.rows[] | [.hosts, .one_gpu.cpus, .one_gpu.memory, .cpus_per_gpu]]' \
        '[["a[1-2], b1","12","364G","13.714"],["c1","12","8500M","13.714"]]'
    run -0 gpu-policy table odd.json
    assert_contains "$(tr -s ' ' <<<"$output")" 'a[1-2], b1 7 12 364G'
    assert_contains "$output" '--cpus-per-task=12 --mem=364G'
    assert_examples_pass odd.json
}

@test "--user, --group and --reservation bring their rules, and the caller's own do not count" {
    set_rules "{\"when\": {\"user\": \"$(id -un)\"}, \"max_cpus_per_gpu\": 3}" \
        '{"when": {"group": "daemon"}, "allow_cpus_per_gpu": 20}' \
        '{"when": {"reservation": "course"}, "max_cpus_per_gpu": 2}'
    local asked
    for asked in 12:--json "3:--user=$(id -un)" 20:--user=daemon 20:--group=staff,daemon 2:--reservation=course; do
        run -0 gpu-policy table --json "${asked#*:}"
        assert_json '.rows[0].one_gpu.cpus' "${asked%%:*}"
        assert_contains "$(jq -r '.rows[0].example' <<<"$output")" "--cpus-per-task=${asked%%:*} "
    done
}

@test "a policy that discovers its nodes takes them from saved facts" {
    echo '{"version": 1, "discover": true}' >gpu_policy.json
    printf '%s\n' 'NodeName=g[1-2] CPUs=32 RealMemory=262144 Gres=gpu:h200:4' \
        'PartitionName=gpu Nodes=g[1-2] Default=YES' >cluster.facts
    run -0 gpu-policy table --json --facts cluster.facts
    assert_json '[.rows[] | .specifier, .one_gpu.cpus, .one_gpu.memory]' '["h200","8","64G"]'
    run -1 gpu-policy explain --facts cluster.facts -- -G1 -c 9
    assert_contains "$(tr -s ' ' <<<"$output")" 'the limit is 8 as Slurm has the node'
    run -0 gpu-policy replay --json --facts cluster.facts - <<<$'Partition|ReqTRES\ngpu|cpu=9,gres/gpu=1'
    assert_json '.by_code[].name' too-many-cpus
}

@test "minimums are shown, and an example keeps to them and states what is required" {
    set_rules '{"when": {"node_type": "big"}, "min_gpus_per_job": 6, "multi_node": "all_gpus", "min_time": "2:00:00"}' \
        '{"when": {"node_type": "old"}, "min_gpus_per_job": 3, "allowed_gpus_per_node": [1, 4]}' \
        '{"when": {"model": "v100"}, "require": ["--time", "--ntasks"], "max_time": "0:30:00", "until": "2098-12-31"}'
    run -0 gpu-policy table --json
    assert_json '.rows[0] | [.min_gpus_per_job, .min_time]' '["6","02:00:00"]'
    assert_json '.rows[0].example' 'sbatch --gres=gpu:a100:4 --nodes=2 --cpus-per-task=48 --mem=512G --partition=gpu --time=02:00:00'
    assert_json '.rows[2].example' 'sbatch --gres=gpu:v100:4 --ntasks=1 --cpus-per-task=18 --mem=192G --partition=gpu --time=00:30:00'
    assert_examples_pass gpu_policy.json
    run -0 gpu-policy table --json --date 2099-01-01
    assert_json '.rows[2].max_time' null
}
