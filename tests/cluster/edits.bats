# The settings of a rule that edit jobs. After each, steps run and see what the job was given.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/site.json --nodes-per-type 2 --cpu-nodes 1 --cpu-partition cpu \
        --default-partition cpu --partition 'long DefaultTime=30' \
        --partition 'all Nodes=pc[1-2],ht[1-2]'
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

# A plain step prints its GPUs and CPUs.
STEP='srun sh -c "echo \$SLURM_GPUS_ON_NODE \$SLURM_CPUS_ON_NODE"'

@test "fill gives a silent job its share, and its plain step runs once with all of it" {
    use_rules '{"fill": ["cpus", "memory"]}'
    run_batch "$STEP" -p long --gres=gpu:1
    assert_got cpus=12 memory=131072
    assert_equal "$printed" "1 12"
    run_batch "$STEP" -p short --gpus=3
    assert_got gpus=3 cpus=18 memory=294912
    assert_equal "$printed" "3 18"
    run_interactive "$STEP" -p short --gres=gpu:1
    assert_equal "$printed" "1 6"
}

@test "fill takes the smallest share among the job's candidates" {
    use_rules '{"fill": ["cpus", "memory"]}'
    assert_gets 'cpus=6 memory=98304' -p gpu --gres=gpu:1
}

@test "fill leaves alone what the user said" {
    use_rules '{"fill": ["cpus", "memory"]}'
    assert_gets 'cpus=2 memory=98304' -p short --gres=gpu:1 -c2
    assert_gets 'cpus=6 memory=1024' -p short --gres=gpu:1 --mem=1G
    assert_gets 'cpus=2 memory=81920' -p short --gres=gpu:1 --mem-per-cpu=40G
}

@test "a filled pair job still gets its pair" {
    use_rules '{"fill": ["cpus", "memory"]}'
    allocate -p long --gres=gpu:1 -w nv1
    run_batch "$STEP" -p long --gres=gpu:2 -w nv1
    assert_got 'gpu_indices=@(0,1|2,3)' cpus=24 memory=262144
    assert_equal "$printed" "2 24"
}

@test "steps of a filled job run side by side" {
    use_rules '{"fill": ["cpus", "memory"]}'
    meet='touch $SLURM_JOB_ID.$0; until [ -e $SLURM_JOB_ID.$1 ]; do sleep 0.1; done'
    step="srun --exact -n1 --gpus=1 sh -c '$meet'"
    run_batch "$step a b & $step b a && wait" -p short --gpus=2 -N1 -n2
}

@test "fill can be for memory alone, or CPUs alone" {
    use_rules '{"fill": "memory"}' '{"when": {"partition": "long"}, "fill": "cpus"}'
    assert_gets 'cpus=1 memory=98304' -p short --gres=gpu:1
    assert_gets 'cpus=12 memory=1200' -p long --gres=gpu:1
}

@test "default_model is given to a request that names none" {
    use_policy <<<"$(jq '.node_types[].partitions += ["all"] | .rules = [{"default_model": "v100"}]' tests/cluster/site.json)"
    for spelling in --gres=gpu:1 --gpus=1 '--gpus-per-task=1 -n1' '-n2 --ntasks-per-gpu=2'; do
        read -ra gpu <<<"$spelling"
        assert_kept_on 'ht[1-2]' -p all "${gpu[@]}"
    done
    assert_gets gpu_types=a100 -p all --gres=gpu:a100:1
    run_batch 'srun echo plain && srun --gres=gpu:1 echo untyped' -p all --gpus=1
    assert_equal "$(xargs <<<"$printed")" "plain untyped"
    run_batch 'srun echo plain && srun --gres=gpu:1 echo untyped' -p all --gpus-per-task=1 -n1
    assert_equal "$(xargs <<<"$printed")" "plain untyped"
    use_policy <tests/cluster/site.json
}

@test "without_gpu: add gives one GPU a node to a job that says nothing of GPUs" {
    use_rules '{"when": {"partition": "short"}, "without_gpu": "add"}'
    run_batch "$STEP" -p short
    assert_got gpus=1
    assert_equal "$printed" "1 1"
    assert_told gpu-added
    run -0 --separate-stderr srun -p short printenv SLURM_GPUS_ON_NODE
    assert_equal "$output" 1
    assert_gets 'node_count=2 gpus=2' -p short -N2
    assert_gets gpus=0 -p short --gres=gpu:0
    assert_gets gpus=0 -p long
    assert_refused too-many-cpus -p short -c7
}

@test "route sends a GPU job that names no partition to those that it fits" {
    use_rules '{"when": {"partition": ["long", "short", "smt"]}, "route": true}'
    run_batch "$STEP" --gres=gpu:v100:1 -c2
    assert_got partition=smt
    assert_equal "$printed" "1 2"
    assert_told moved
    assert_kept_on 'nv[1-2]' --gres=gpu:1 -c10
    submit --hold --gres=gpu:a100:1
    assert_equal "$(job_field Partition)" long,short
    assert_gets partition=cpu -c1
    assert_refused wrong-partition -p cpu --gres=gpu:1
}

@test "without route, such a job is told where the GPUs are" {
    use_rules
    assert_fixable wrong-partition --gres=gpu:v100:1
}

@test "max_time refuses a longer job, and is given to one with no limit" {
    use_rules '{"max_time": "2:00:00"}'
    assert_accepted -p short --gres=gpu:1 -t 120
    assert_fixable too-long -p short --gres=gpu:1 -t 121
    assert_refused too-long -p short --gres=gpu:1 -t UNLIMITED
    run_batch "$STEP" -p short --gres=gpu:1
    assert_equal "$(job_field TimeLimit) $printed" "02:00:00 1 1"
}

@test "a partition's shorter default time stands" {
    use_rules '{"max_time": "2:00:00"}'
    allocate -p long --gres=gpu:1
    assert_equal "$(job_field TimeLimit)" 00:30:00
}

@test "partitions that one set of edits serves are all kept" {
    use_rules '{"when": {"partition": "short"}, "fill": "memory"}'
    for list in short,long long,short; do
        assert_gets 'partition=short memory=98304' -p $list --gres=gpu:1 -w pc1
        assert_gets 'partition=long memory=98304' -p $list --gres=gpu:1 -x 'pc[1-2]'
        submit --hold -p $list --gres=gpu:1
        assert_contains "$(job_field Partition)" ,
    done
}

@test "of partitions that would edit a job differently, the first wins" {
    use_rules '{"when": {"partition": "short"}, "max_time": "1:00:00"}'
    assert_kept_on 'nv[1-2]' -p long,short --gres=gpu:1
    assert_equal "$(job_field TimeLimit)" 00:30:00
}
