# Requests of the kinds that have gone wrong at other sites and in workflow tools.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/requests.json --nodes-per-type 2 \
        --node-gres gpumem:100G,gpu_scratch:4,shard:16,mps:800
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

@test "GPUs asked for without --gres are judged alike" {
    for spelling in --gres=gpu:1 --gpus=1 '--gpus-per-task=1 -n1' \
        '--gpus-per-socket=1 --sockets-per-node=1' '-n2 --ntasks-per-gpu=2'; do
        read -ra gpu <<<"$spelling"
        assert_gets 'gpus=1 memory=131072 nodes=nvlink-?' "${gpu[@]}" --mem=128G
        assert_refused too-much-memory "${gpu[@]}" --mem=129G
    done
}

@test "no GPUs is no GPU job" {
    for none in --gres=gpu:0 --gpus-per-node=0 --gres=none; do
        assert_gets 'gpus=0 cpus=48' "$none" -c48 --mem=500G
        assert_told_nothing
    done
    if slurm_at_least 23.02; then
        assert_accepted --gres= -c48 --mem=500G
    else
        run ! submit --gres= -c48 --mem=500G
        said=$output
        assert_contains "$said" 'Invalid Trackable RESource'
    fi
    assert_told_nothing
}

@test "other resources whose names begin with gpu are left alone" {
    assert_gets 'gpus=0 cpus=48' --gres=gpumem:20G -c48
    assert_gets 'gpus=0 cpus=48' --gres=gpu_scratch:1 -c48
    assert_refused too-many-cpus --gres=gpumem:20G,gpu:1,gpu_scratch:1 -c13
    start_job --gres=gpumem:20G,gpu:A100:1,gpu_scratch:1
    assert_got gpus=1
    assert_equal "$(job_field TresPerNode | sed 's,gres[:/],,g' | tr , '\n' | LC_ALL=C sort | xargs)" \
        "gpu:a100:1 gpu_scratch:1 gpumem:20G"
}

@test "--gres=gpu is one GPU" {
    assert_gets 'gpus=1 cpus=12' --gres=gpu -c12
    assert_refused too-many-cpus --gres=gpu -c13
}

@test "a model in another letter case, or under an old name, is accepted with a notice" {
    for gpu in --gres=gpu:A100:1 --gpus=a100-pcie-40gb:1; do
        start_job $gpu
        assert_got gpu_types=a100
        assert_told renamed
    done
}

@test "types with dots, dashes or only digits are read whole" {
    for type in 3g.20gb a100-sxm4-80gb 2080; do
        assert_gets "gpus=1 gpu_types=$type cpus=4" -p others --gres=gpu:$type:1 -c4
        assert_refused too-many-cpus -p others --gres=gpu:$type:1 -c5
    done
}

@test "a slice is renamed too" {
    start_job -p others --gres=gpu:3g.40gb:1
    assert_got gpu_types=3g.39gb
    assert_told renamed
}

@test "memory for each GPU or CPU can be too much" {
    assert_refused too-much-memory --gpus=1 --mem-per-gpu=200G
    assert_refused too-much-memory --gpus=1 -c8 --mem-per-cpu=20G
}

@test "cores sent as tasks are too many" {
    assert_fixable too-many-cpus --gres=gpu:1 -n24
}

@test "--exclusive and --mem=0 are a whole node" {
    assert_refused whole-node --gres=gpu:1 --exclusive
    assert_refused whole-node --gres=gpu:1 --mem=0
}

@test "ten CPUs never land on the node type with six" {
    assert_kept_on 'nvlink-[1-2]' --gres=gpu:1 -c10
    assert_kept_on 'nvlink-[1-2]' --gres=gpu:1 -c10 --prefer=pcie
    assert_refused too-many-cpus --gres=gpu:1 -c10 -C pcie
}

@test "a constraint in parentheses keeps its meaning" {
    scontrol update NodeName=nvlink-1 AvailableFeatures=nvlink,x ActiveFeatures=nvlink,x
    scontrol update NodeName=nvlink-2 AvailableFeatures=nvlink,x,y ActiveFeatures=nvlink,x,y
    scontrol update NodeName=pcie-1 AvailableFeatures=pcie,x,y ActiveFeatures=pcie,x,y
    assert_kept_on nvlink-2 --gres=gpu:2 -C '(x)&(y)'
}

@test "many GPUs with no node count are accepted" {
    assert_gets gpus=16 --gpus=16
}

@test "a step may leave out the type, or ask in another option" {
    run_batch 'srun --gres=gpu:1 echo ran' --gres=gpu:a100:1
    assert_equal "$printed" ran
    run_batch 'srun --gres=gpu:a100:1 echo ran' --gpus=a100:1
    assert_equal "$printed" ran
    run_batch 'srun --gres=gpu:1 echo one && srun --gres=gpu:2 echo two' --gres=gpu:a100:2
    assert_equal "$(xargs <<<"$printed")" "one two"
}

@test "a typed step in an untyped job runs where it does without the plugin" {
    slurm_at_least 23.02 && step=--gres=gpu:a100:1 || step=--gres=gpu:1 # 22.05 has no such step
    run_batch "srun $step echo one && srun --gpus=2 echo two" --gres=gpu:2
    assert_equal "$(xargs <<<"$printed")" "one two"
    run_batch "srun $step echo ran" --gres=gpu:1 -c10
    assert_equal "$printed" ran
}

@test "shards and MPS have no share, and count as a GPU where one is required" {
    use_rules '{"without_gpu": "reject"}'
    assert_refused gpu-required -c1
    assert_gets cpus=40 --gres=shard:1 -c40
    assert_gets cpus=40 --gres=mps:50 -c40
}

@test "a pair job with more CPUs than a socket runs on any node type that fits, and is told" {
    use_rules '{"max_cpus_per_gpu": 15, "notices": true}'
    allocate --gres=gpu:4 -N2 -C nvlink
    assert_gets 'nodes=pcie-? gpus=2 cpus=30' --gres=gpu:2 -c30
    assert_told no-pair
    cancel_jobs
    assert_gets 'nodes=nvlink-? gpus=2 cpus=30' --gres=gpu:2 -c30 -C nvlink
}

@test "with notices off, a tool can read the job's id from merged output" {
    use_rules '{"notices": false}'
    run -0 sbatch --parsable --hold --gres=gpu:A100:2 --wrap=true
    [[ $output =~ ^[0-9]+$ ]]
    assert_refused too-many-cpus --gres=gpu:1 -c13
}
