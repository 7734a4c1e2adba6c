# The settings of a rule that refuse jobs.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/site.json --nodes-per-type 3 --default-partition short \
        --cpu-nodes 1 --cpu-partition gpu
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

@test "deny refuses GPU jobs in the site's words, and keeps the rest off those nodes" {
    use_rules '{"when": {"node_type": "a100-pcie"}, "deny": "Closed for 100% of %s week."}'
    assert_refused denied --gres=gpu:1
    assert_contains "$said" "Closed for 100% of %s week."
    assert_kept_on 'nv[1-3]' -p gpu --gres=gpu:1
    assert_gets 'nodes=pc?' -c1
}

@test "max_cpus_per_gpu and max_memory_per_gpu replace the share, up or down" {
    use_rules '{"max_cpus_per_gpu": 7.5, "max_memory_per_gpu": "10G"}'
    assert_gets 'cpus=7 memory=10240' --gres=gpu:1 -c7 --mem=10G
    assert_gets cpus=15 --gres=gpu:2 -c15
    assert_refused too-many-cpus --gres=gpu:1 -c8
    assert_refused too-much-memory --gres=gpu:1 --mem=10241M
}

@test "min_cpus_per_gpu raises a job that is silent, and refuses one that asks for less" {
    use_rules '{"min_cpus_per_gpu": 3}'
    run_batch 'srun echo task' --gres=gpu:2
    assert_got cpus=6
    assert_equal "$printed" task
    assert_gets cpus=4 --gres=gpu:1 -c4
    assert_fixable too-few-cpus --gres=gpu:2 -c5
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_gets cpus=8 -p smt --gres=gpu:2 -N2 -n6
}

@test "max_tasks_per_gpu" {
    use_rules '{"max_tasks_per_gpu": 2}'
    assert_gets cpus=4 --gres=gpu:2 -N1 -n4
    assert_fixable too-many-tasks --gres=gpu:2 -N1 -n5
    assert_refused too-many-tasks --gres=gpu:1 --ntasks-per-node=3
    assert_refused too-many-tasks --gpus=1 --ntasks-per-gpu=3
}

@test "max_gpus_per_job holds however far Slurm may spread the job" {
    use_rules '{"max_gpus_per_job": 6}'
    assert_gets gpus=6 --gres=gpu:3 -N2
    assert_fixable too-many-gpus --gpus=7
    assert_refused too-many-gpus --gres=gpu:3 -N3
    assert_refused too-many-gpus --gpus-per-task=1 -n7
    assert_gets 'gpus=[36]' --gres=gpu:3 -N1-3
    assert_gets 'gpus=[36]' --gres=gpu:3 -N1-3 -n3
}

@test "max_nodes" {
    use_rules '{"max_nodes": 2}'
    assert_gets node_count=2 --gres=gpu:1 -N2
    assert_fixable too-many-nodes --gres=gpu:1 -N3
    assert_refused too-many-nodes --gpus=17
    assert_gets 'node_count=[12]' --gres=gpu:1 -N1-3
    allocate -N2 --gres=gpu:7
    allocate --gres=gpu:7
    assert_waits --gpus=3
}

@test "allowed_gpus_per_node refuses other counts, and pins a job that could be split otherwise" {
    use_rules '{"allowed_gpus_per_node": [1, 2, 4]}'
    assert_gets gpus=4 --gres=gpu:4
    assert_fixable gpu-count --gres=gpu:3
    assert_gets 'gpu_indices=?,?,?,?[[:space:]]?,?,?,?' --gpus=8 -N2
    assert_gets 'gpu_indices=?,?[[:space:]]?,?' --gpus=4 -N2
    assert_refused gpu-count --gpus=3 -N1
}

@test "whole_node can allow any GPU job a whole node, or none" {
    use_rules '{"whole_node": "allow"}' '{"when": {"partition": "long"}, "whole_node": "reject"}'
    assert_gets cpus=48 --gres=gpu:1 --exclusive
    assert_gets memory=786432 --gres=gpu:1 --mem=0
    assert_refused too-many-cpus --gres=gpu:1 -c7
    assert_refused whole-node -p long --gres=gpu:4 --exclusive
    assert_refused whole-node -p long --gres=gpu:4 --mem=0
}

@test "forbid refuses a GPU job that uses an option" {
    use_rules '{"forbid": ["--mem", "--cpus-per-task", "--gpus", "--nodelist"]}'
    assert_refused forbidden-option --gres=gpu:1 --mem=1G
    assert_contains "$said" "Try: without --mem"
    assert_refused forbidden-option --gres=gpu:1 -c2
    assert_refused forbidden-option --gpus=1
    assert_refused forbidden-option --gres=gpu:1 -w pc1
    assert_gets 'cpus=2 memory=1024' --gres=gpu:1 --cpus-per-gpu=2 --mem-per-gpu=1G
    assert_gets 'cpus=2 memory=1024' -c2 --mem=1G
}

@test "untyped: reject wants a model" {
    use_rules '{"untyped": "reject"}'
    assert_fixable model-required --gres=gpu:1
    assert_refused model-required -n2 --ntasks-per-gpu=1
}

@test "without_gpu: reject drops the partition, and refuses a job with none left" {
    use_rules '{"when": {"partition": "short"}, "without_gpu": "reject"}'
    assert_refused gpu-required -c1
    assert_refused gpu-required --gres=gpu:0
    assert_kept_on 'nv[1-3]' -p short,long
    assert_gets gpus=1 --gres=gpu:1
}

@test "without_gpu: reject for node types keeps jobs off their hosts" {
    use_rules '{"when": {"node_type": "a100-*"}, "without_gpu": "reject"}'
    assert_kept_on cpu-1 -p gpu
    assert_refused gpu-required -p gpu -w nv1
}

@test "without_gpu: no_whole_node does so only to --exclusive and --mem=0" {
    use_rules '{"when": {"node_type": "a100-*"}, "without_gpu": "no_whole_node"}'
    assert_gets nodes=nv1 -p gpu -w nv1 -c40
    assert_kept_on cpu-1 -p gpu --exclusive
    assert_kept_on cpu-1 -p gpu --mem=0
}

@test "the advice meets a least and an allowed count of GPUs at once" {
    use_rules '{"min_gpus_per_job": 3, "allowed_gpus_per_node": [1, 4]}'
    assert_fixable too-few-gpus --gpus=1
    assert_fixable gpu-count --gres=gpu:2 -N2
}

@test "the advice lowers --ntasks along with --ntasks-per-node" {
    use_rules '{"max_cpus_per_gpu": 4}'
    assert_refused too-many-cpus --gpus=1 -n5 --ntasks-per-node=5
    assert_contains "$said" 'Try: --ntasks=4 --ntasks-per-node=4'
    assert_gets 'gpus=1 cpus=4' --gpus=1 -n4 --ntasks-per-node=4
}
