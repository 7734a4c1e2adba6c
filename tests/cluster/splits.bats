#!/usr/bin/env bats
# A plain request keeps its share on each node, however Slurm splits it. An a100 has 12 CPUs and
# 128G on nv, and 6 and 96G on pc. A v100 has 11 CPUs and 96G, with hyperthreads.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers
load table

setup_file() { start_fleet; }
teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

@test "a job is split evenly where an uneven split could pass a share" {
    assert_table <<'END'
node_sizes=nv?:3:*:384000?nv?:3:*  | -C nvlink -N2 --gpus=6 --mem=375G
gpus=6 cpus=72                     | -C nvlink --gpus=6 --cpus-per-gpu=12
node_sizes=nv?:3:36:*nv?:3:36:*    | -C nvlink -N2 --gpus=6 -n6 -c12
node_sizes=nv?:3:*nv?:3:*          | -C nvlink --gpus-per-task=1 -n6 --mem=384G
node_sizes=nv?:1:12:*nv?:1:12:*    | -C nvlink -N2 -n8 -c3 --gres=gpu:1
node_sizes=pc?:4:*pc?:4:*          | -C pcie -N2 --gpus=8 --mem=384G
node_count=2 memory=262144         | --gpus=2 -w nv1,nv2 --mem=128G
gpus=2 cpus=20                     | -C smt -N2 --gpus=2 --cpus-per-gpu=10 --ntasks-per-node=3
END
}

@test "and is left to Slurm where every split keeps it" {
    submit --hold -C nvlink -N2 --gpus=6 --mem=256G
    assert_equal "$(job_field TresPerNode)" ''
    assert_table <<'END'
gpus=5 memory=655360  | -C nvlink -N2 --gpus=5 --mem-per-gpu=128G
gpus=5 cpus=60        | -C nvlink --gpus-per-task=1 -n5 -c12
node_count=1 gpus=1   | --gres=gpu:1 -n4
node_count=2 cpus=96  | -C nvlink --gpus=8 -c48
END
}

@test "a job that does not divide is judged by its worst split" {
    assert_table <<'END'
[too-much-memory]  | -C nvlink -N2 --gpus=5 --mem=300G
[too-much-memory]  | -C nvlink --gpus-per-task=1 -n5 --mem=200G
[too-many-cpus]    | -C nvlink -N2 --gpus=5 --cpus-per-task=24
[too-many-cpus]    | -C nvlink -N2 -n3 --gres=gpu:1 -c8
[too-many-cpus]    | -C smt -N2 --gres=gpu:1 -c11
[too-many-cpus]    | -C nvlink -N3 --gpus=4 --ntasks-per-node=1 --cpus-per-gpu=11
[too-much-memory]  | --gpus=2 -w pc1,pc2 --mem=100G
END
    assert_refused too-much-memory -C nvlink -N2 --gpus=5 --mem=300G
    assert_contains "$said" 'a node that gives 1 GPU; the limit is 128G'
    assert_contains "$said" 'Try: without --mem, with --mem-per-gpu=120G'
}

@test "on a crowded cluster a job spreads only where it keeps its share" {
    allocate -C nvlink -N3 --gres=gpu:2
    assert_table <<'END'
waits                   | -C nvlink --gpus=4 --mem=300G
waits                   | -C nvlink --gpus=4 -c20
waits                   | -C nvlink --gpus=3 -n2 -c15
waits                   | -C nvlink --gpus-per-task=1 -n4 --mem=300G
gpus=4 node_count=[23]  | -C nvlink --gpus=4 -n4 --mem-per-gpu=128G
gpus=4 node_count=2     | -C nvlink --gpus=4 -n2 --mem=128G
END
}

@test "a GPU total takes no node that gives it no GPU or no task" {
    allocate -C nvlink -N3 --gres=gpu:3
    allocate -C smt -N3 --gres=gpu:3
    assert_table <<'END'
waits                | -C nvlink --gpus=3 -n1 -c12 -m block:block
waits                | --gpus=v100:2 -n1 --cpus-per-gpu=10 --mem=192G
node_count=1 cpus=9  | -p cpus --gpus=1 -n9
END
    local outcome='node_count=2 gpus=2'
    ! slurm_at_least 24.11 || outcome='[unclear-gpus]'
    assert_table <<<"$outcome | -p wide --gres=gpu:1 -n1 -c6 -m block:block"
    run ! timeout 60 srun -p wide -n1 --gres=gpu:1 true
    assert_contains "$output" 'fewer tasks (1) than nodes (2)'
}

@test "a job gets no mix of node types on which one node would pass its share" {
    allocate -C smt -N2 -w ht2,ht3 --gres=gpu:4
    allocate -w ht1 --gres=gpu:2
    allocate -p short -w rt2 --gres=gpu:8
    allocate -p mig -N2 --gres=gpu:6
    assert_table <<'END'
waits           | -p short --gpus=6 -N2 --mem=144G
nodes=ht1?rt1   | -p short --gres=gpu:1 -N2 --mem-per-cpu=48G
END
}

@test "a partition whose MinNodes the job does not meet is no place for it" {
    assert_table <<<'[too-many-cpus] | -p wide,quad -N1 --gres=gpu:1 -c10'
    assert_table <<<'partition=wide | -p wide,quad -N2 --gres=gpu:1 -c10'
}

@test "CPUs that the policy gives keep the share on each node, and each task beside its GPU" {
    use_rules '{"fill": "cpus"}'
    assert_table <<'END'
gpus=6 cpus=72         | -C nvlink --gpus=6
gpus=6 cpus=72         | -C nvlink --gpus-per-task=1 -n6
gpus=5 cpus=60         | -C nvlink --gpus-per-task=1 -n5
gpus=1 cpus=[18]*     | -C smt --gres=gpu:1 -N1 -n2 --threads-per-core=1
END
}

@test "rules on counts hold however far Slurm would spread a job" {
    use_rules '{"max_gpus_per_job": 4}'
    allocate -C smt --gres=gpu:1 -c10
    assert_table <<<'node_count=2 gpus=4 | -C smt --gres=gpu:2 --ntasks-per-node=2 -n4 -c11'
    use_rules '{"allowed_gpus_per_node": [2, 4]}'
    assert_refused gpu-count -w nv1,nv2,nv3 --gpus=8 -c24
    use_rules '{"max_tasks_per_gpu": 1}'
    assert_refused too-many-tasks --gpus=a100:4 --gpus-per-node=a100:2 --ntasks-per-node=4
    use_rules '{"allow_memory_per_gpu": "400G"}'
    assert_gets 'node_count=2 memory=819200' -C nvlink --gpus=a100:4 --ntasks-per-node=2 -n4 --mem-per-gpu=200G
    use_rules '{"max_cpus_without_gpu": 12}'
    assert_fixable too-many-cpus -p quad -N1-2 -c9
    assert_gets 'node_count=2 cpus=12' -p quad -N1-2 -c6
}
