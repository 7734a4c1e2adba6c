# One line of policy, on saved facts. tests/cluster/discover.bats holds these to a real Slurm.
# shellcheck disable=SC2154 # bats sets these

load helpers

setup() {
    cd "$BATS_TEST_DIRNAME/discover" || return
}

@test "names, slices, shards and other GRES give the verdicts that their cases state" {
    run -0 gpu-policy test --policy site.json --facts site.facts site.cases
    [[ $output == *" 0 failed" ]]
}

@test "under MaxMemPerCPU, the table shows the memory that passes" {
    sed '/^PartitionName=half/s/$/ MaxMemPerCPU=7000/' site.facts >"$BATS_TEST_TMPDIR/facts"
    run -0 gpu-policy table --json --facts "$BATS_TEST_TMPDIR/facts" --partition half site.json
    assert_json '.rows[0] | [.memory_per_gpu, .one_gpu.memory]' '["224000M","218G"]'
    assert_contains "$output" '--cpus-per-task=32 --mem=218G'

    run -0 gpu-policy table --json --facts "$BATS_TEST_TMPDIR/facts" --partition half - <<<'{"version": 1,
        "discover": true, "node_types": {"t": {"hosts": "half1", "memory_by_gpu_count": ["200G", "500G"]}}}'
    assert_json '.rows[0].memory_per_gpu' '200G, 448000M for 1-2'
}

@test "the table says where a GPU may have more memory, and gives programs the least" {
    run -0 gpu-policy table --facts site.facts --partition ampere site.json
    assert_contains "$output" '40G or more'
    run -0 gpu-policy table --json --facts site.facts --partition ampere site.json
    assert_json '.rows[0].gpu_memory' 40G
}

# advice OPTION...: the Try: lines, sorted.
advice() {
    gpu-policy explain --policy site.json --facts site.facts -- "$@" | sed -n 's/^Try: //p' | sort | xargs
}

@test "the advice for a slice is the next larger GPU that holds the job, and never two slices" {
    assert_equal "$(advice --gres=gpu:1g.10gb:1 -c4)" '--cpus-per-task=2 --gres=gpu:2g.20gb:1'
    assert_equal "$(advice --gpus=1g.10gb:1 -c5)" '--cpus-per-task=2 --gpus=3g.40gb:1'
    assert_equal "$(advice --gres=gpu:3g.40gb:1 --mem=100G)" '--gres=gpu:h100:1 --mem=64G'
    assert_equal "$(advice --gres=gpu:3g.40gb:1 -c17)" '--cpus-per-task=8'
    assert_equal "$(advice --gres=gpu:1g.10gb:2 -c5)" '--cpus-per-task=4'
    assert_equal "$(advice --gres=gpu:1 -w mig1 -c9)" '--cpus-per-task=2 --cpus-per-task=8'
}
