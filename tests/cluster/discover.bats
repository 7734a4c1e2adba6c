# One line of policy, on whole GPUs, slices, shards and other GRES, under CR_CPU_Memory.
# shellcheck disable=SC2154 # the helpers set variables

load helpers

setup_file() {
    start_cluster - --conf GresTypes=gpu,shard,gpumem --conf SelectTypeParameters=CR_CPU_Memory \
        --node 'hopper1 Gres=shard:16' --node 'large1 Gres=gpumem:no_consume:80G' \
        --node 'small1 Gres=gpumem:no_consume:40G' \
        --partition 'ceiling Nodes=hopper1 MaxMemPerCPU=7000' <<'NODES'
{"version": 1, "node_types": {
  "hopper": {"hosts": "hopper1", "gpus": {"h100": 4}, "cpus": 64, "memory": "512G", "partitions": "gpu"},
  "sliced": {"hosts": "mig1", "gpus": {"h100_3g.40gb": 4, "h100_2g.20gb": 4, "h100_1g.10gb": 8},
             "cpus": 64, "memory": "512G", "partitions": "gpu"},
  "large": {"hosts": "large1", "gpus": {"a100": 4}, "cpus": 64, "memory": "512G", "partitions": "ampere"},
  "small": {"hosts": "small1", "gpus": {"a100": 2}, "cpus": 112, "memory": "512G", "partitions": "ampere"},
  "threaded": {"hosts": "smt1", "gpus": {"mi210": 4}, "cpus": 32, "memory": "256G", "threads_per_core": 2,
               "partitions": "amd", "sockets": 2,
               "nvlink": [{"gpus": [0, 1], "socket": 0}, {"gpus": [2, 3], "socket": 1}]}}}
NODES
    use_policy <<<'{"version": 1, "discover": true}'
    wait_until cluster_is_known
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

@test "a GPU's name gives its memory and compute capability" {
    assert_gets gpu_types=h100 --gres=gpu:1 -C gpu_mem:80G
    assert_kept_on hopper1 --gres=gpu:1 -C 'gpu_mem:40G&gpu_cc:9.0'
    assert_gets gpu_types=mi210 -p amd --gres=gpu:1 -C gpu_mem:64G
    assert_refused no-such-gpu -p ampere --gres=gpu:a100:1 -C gpu_mem:80G
    assert_contains "$said" 'a100 40G or more'
}

@test "slices share their node by their memory, and all of them run with their share" {
    local slice
    for slice in 3g.40gb:4:8:64 2g.20gb:4:4:32 1g.10gb:8:2:16; do
        IFS=: read -r profile count share gib <<<"$slice"
        assert_refused too-many-cpus --gres="gpu:h100_$profile:1" -c$((share + 1))
        allocate_now --gres="gpu:h100_$profile:$count" -c$((count * share)) --mem=$((count * gib))G
    done
    assert_contains "$(scontrol show node mig1)" 'CPUAlloc=64 '
}

@test "a job that is too large for its slice is sent to the next larger one, never to two" {
    assert_fixable too-many-cpus --gres=gpu:h100_1g.10gb:1 -c4
    assert_refused too-many-cpus --gres=gpu:h100_1g.10gb:1 -c4
    assert_equal "$(try_lines | sort)" $'--cpus-per-task=2\n--gres=gpu:h100_2g.20gb:1'
}

@test "a shard has its part of a GPU's share" {
    assert_gets 'nodes=hopper1 cpus=4 memory=32768' --gres=shard:1 -c4 --mem=32G
    assert_fixable too-many-cpus --gres=shard:1 -c32 --mem=500G
}

@test "check --cluster warns of shards that have no share" {
    run -0 gpu-policy check --cluster - <<<"$(jq 'del(.node_types[].partitions)' "$SANDBOX/first-policy.json")"
    assert_contains "$output" 'Slurm gives hopper1 4 shards a GPU, but the policy gives them no share'
}

@test "a job is judged only on the nodes that have its other GRES" {
    assert_fixable too-many-cpus -p ampere --gres=gpu:a100:1,gpumem:80G -c24
    assert_refused too-many-cpus -p ampere --gres=gpu:a100:1,gpumem:80G -c24
    assert_contains "$said" 'the limit is 16.'
    assert_gets 'nodes=large1 cpus=16' -p ampere --gres=gpu:a100:1,gpumem:80G -c16
    assert_kept_on small1 -p ampere --gres=gpu:a100:1,gpumem:40G -c24
    assert_refused no-such-gpu -p ampere --gres=gpu:a100:1,gpumem:81G
    assert_contains "$said" 'the other resources in --gres'
}

@test "under CR_CPU, memory goes by the threads that a job asks for" {
    assert_gets memory=61440 -p amd --gres=gpu:1 -c1 --mem-per-cpu=60G
    assert_gets memory=64512 -p amd --gres=gpu:1 -c3 --mem-per-cpu=21G
    assert_refused too-much-memory -p amd --gres=gpu:1 -c2 --mem-per-cpu=60G
    # Later releases round these up to whole cores.
    assert_refused too-much-memory -p amd --gres=gpu:1 --cpus-per-gpu=3 --mem-per-cpu=21G
}

@test "the table shows the memory that passes under MaxMemPerCPU" {
    run -0 gpu-policy table --cluster --json --partition ceiling
    assert_equal "$(jq -r '.rows[0] | "\(.memory_per_gpu) \(.one_gpu.memory)"' <<<"$output")" '112000M 109G'
    assert_contains "$output" '--cpus-per-task=16 --mem=109G'
    assert_gets 'cpus=16 memory=112000' -p ceiling --gres=gpu:1 -c16 --mem=112000M
    assert_refused too-many-cpus -p ceiling --gres=gpu:1 -c16 --mem=112001M
}

@test "under CR_CPU, neither a pair nor filled CPUs take a job past its memory" {
    use_policy <<<"$(jq '{version, discover: true, node_types: {t: .node_types.threaded},
                          rules: {notices: true, fill: "cpus"}}' "$SANDBOX/first-policy.json")"
    assert_gets memory=61440 -p amd --gres=gpu:1 --mem-per-cpu=60G
    assert_gets memory=129024 -p amd --gres=gpu:2 -c3 --mem-per-cpu=42G
    assert_told no-pair
    assert_gets 'memory=@(98304|131072) gpu_indices=@(0,1|2,3)' -p amd --gres=gpu:2 -c3 --mem-per-cpu=32G
}
