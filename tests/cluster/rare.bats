#!/usr/bin/env bats
# A rare request is held to its fewest nodes, made even, and counts the most CPUs that any option
# asks. An a100 has 12 CPUs and 128G on nv, a v100 has 11 with hyperthreads, and a 1g.10gb has 2.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers
load table

setup_file() { start_fleet; }
teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

@test "it counts the most CPUs that any of its options asks" {
    assert_table <<'END'
cpus=12            | -C nvlink --gres=gpu:1 --mincpus=12
cpus=12            | -C nvlink --gpus=1 --ntasks-per-gpu=12
gpus=1             | -C nvlink --gres=gpu:1 --cores-per-socket=20
gpus=1             | -C nvlink --gres=gpu:1 --sockets-per-node=2
gpus=1 cpus=8      | -C nvlink --gres=gpu:1 -N1 --ntasks-per-node=1 -c8 --ntasks-per-socket=2
gpus=1             | -C nvlink --gres=gpu:1 --overcommit -n12
gpus=1 cpus=6      | -C smt --gres=gpu:1 -n1 -c5 --ntasks-per-core=2 --gres-flags=enforce-binding
[too-many-cpus]    | -C nvlink --gres=gpu:1 --mincpus=20
[too-many-cpus]    | -C nvlink --gpus=1 --ntasks-per-gpu=20
[too-many-cpus]    | -C nvlink -n28 --ntasks-per-gpu=14
[too-many-cpus]    | -C nvlink --gres=gpu:1 --overcommit -n30
[too-many-cpus]    | -C nvlink --gres=gpu:1 --ntasks-per-socket=17 --cpus-per-gpu=2
[too-many-cpus]    | -C smt --gres=gpu:1 -n3 -c3 --ntasks-per-core=1
[too-many-cpus]    | -C smt --gres=gpu:1 --ntasks-per-core=1 -c5 --mincpus=10
[too-much-memory]  | -C nvlink --gres=gpu:1 --mincpus=6 --mem-per-cpu=30G
END
    assert_refused too-many-cpus -C nvlink --gpus=1 --mincpus=20
    assert_contains "$said" 'Try: --gpus=2'
    assert_refused too-many-cpus -C nvlink --gres=gpu:1 -n2 --ntasks-per-node=8 -c6
}

@test "it takes its fewest nodes, with the same GPUs and tasks on each" {
    assert_table <<'END'
node_count=1 gpus=3              | -C nvlink --gpus=3 -N1-3 --mem=384G
node_count=2 gpus=8              | -C nvlink --gres=gpu:4 -N2-3
node_count=2 gpus=5              | -C nvlink --gpus=5 -N2-3
node_count=1 gpus=3 cpus=36      | -C nvlink --gpus=3 --cpus-per-gpu=12 --spread-job
node_count=1 gpus=3 cpus=6       | -C nvlink --gpus-per-task=1 -n3 -c2 --spread-job
node_count=2 gpus=8              | -C nvlink --gpus=8 -N2-3 --spread-job --mem=512G
node_count=2 gpus=6 cpus=36      | -C nvlink --gres=gpu:3 -N2 -n2 -c18 -m plane=1
node_sizes=nv?:3:36:*nv?:3:36:*  | -C nvlink --gpus=6 --ntasks-per-gpu=2 -c6
node_sizes=nv?:3:36:*nv?:3:36:*  | -C nvlink -n6 --ntasks-per-gpu=1 -c12
node_sizes=nv?:1:12:*nv?:1:12:*  | -C nvlink -N2 -n4 --ntasks-per-gpu=2 -c6
node_count=3 gpus=3              | -C nvlink --gres=gpu:1 -n6 --ntasks-per-gpu=2 -c2
node_count=1 gpus=1              | -w nv3 --gpus=1 --ntasks-per-socket=2 --ntasks-per-node=3 -c4
node_count=1 gpus=1 cpus=8       | -C nvlink --gpus=1 -n8 --cpus-per-gpu=4 --mem=128G
node_count=1 gpus=1              | -C pcie --gpus-per-socket=1 --sockets-per-node=1 -n4
node_count=2 gpus=4              | -C nvlink --gpus-per-task=1 -N2 -n4 --ntasks-per-node=3
node_count=1 gpus=3              | -p mig --gres=gpu:1g.10gb:2,gpu:3g.40gb:1
END
}

@test "and waits for those on a crowded cluster" {
    allocate -C nvlink -N3 --gres=gpu:3
    assert_table <<'END'
waits  | -C nvlink --gpus=3 -n2 -m plane=1
waits  | -C nvlink --gpus-per-task=1 -n3 --spread-job
waits  | -C nvlink --gpus=2 --ntasks-per-gpu=2
END
}

@test "a list of node counts takes its least" {
    use_rules '{"max_nodes": 2}'
    if slurm_at_least 23.02; then
        assert_table <<<'node_count=1 | -C nvlink -N1,3 --gres=gpu:4'
    else
        run ! salloc --no-shell -N1,3 --gres=gpu:4
        assert_contains "$output" 'not a valid node count'
    fi
}

@test "what cannot be made even is refused, with advice in plain options" {
    assert_table <<'END'
[unclear-gpus]  | -C nvlink --gpus=5 --mincpus=2
[unclear-gpus]  | -C nvlink -n5 --ntasks-per-gpu=1
[unclear-gpus]  | -C nvlink --gpus=3 --gpus-per-socket=2 --sockets-per-node=1
[unclear-gpus]  | -C nvlink --gpus-per-task=1 -n8 --gpus-per-socket=2 --sockets-per-node=1
[unclear-gpus]  | -C nvlink --gpus=2 -N2 -n9 --overcommit --ntasks-per-core=1
[unclear-gpus]  | -C nvlink -N1 --gpus-per-task=1 -n3 --ntasks-per-node=2
[unclear-gpus]  | --gpus=3 --distribution=arbitrary -w nv1,nv2,nv1
[unclear-gpus]  | -C nvlink --gpus-per-task=1 -N2 -n4 --overcommit
[unclear-gpus]  | -C nvlink -n1 --gres=gpu:1 --gpus-per-task=1 --overcommit --cores-per-socket=2
[unclear-gpus]  | -p mig --gres=gpu:1g.10gb:2,gpu:3g.40gb:1 -c1 -n9 --ntasks-per-gpu=3
[unclear-gpus]  | -C nvlink --gres=gpu:1 -N2 -n3 --ntasks-per-core=1
[unclear-gpus]  | -C nvlink --gpus=4 -n2 --ntasks-per-node=4 -c6
[unclear-gpus]  | -C nvlink --gpus=2 -n13 --mincpus=24
[unclear-gpus]  | -C nvlink --gpus-per-task=1 -n2 -c2 --mincpus=10
[unclear-gpus]  | -C nvlink --gpus-per-task=1 -n3 --ntasks-per-socket=2 --gres-flags=enforce-binding
[too-many-cpus] | -C nvlink --gres=gpu:4 -N1 -n4 -c12 --core-spec=1
[too-many-gpus] | -C nvlink --gpus-per-socket=4 --sockets-per-node=1
END
}

@test "CPUs that the policy gives are in a form that Slurm takes beside it" {
    use_rules '{"fill": "cpus"}'
    assert_table <<'END'
gpus=1 cpus=12  | -C nvlink --gres=gpu:1 -n1 --ntasks-per-socket=1
gpus=4 cpus=48  | -C nvlink --gres=gpu:4 -N1 --ntasks-per-node=4 --ntasks-per-socket=2
gpus=2 cpus=24  | -C nvlink --gpus=2 --ntasks-per-gpu=2
gpus=4 cpus=47  | -C nvlink --gres=gpu:4 -N1 --thread-spec=1
gpus=2 cpus=22  | --gpus-per-socket=v100:2 --sockets-per-node=1
gpus=3 cpus=9   | -p mig --gres=gpu:1g.10gb:2,gpu:3g.40gb:1
END
    use_rules '{"fill": "cpus", "max_cpus_per_gpu": 12}'
    assert_gets 'gpus=2 cpus=18' -p long --gpus-per-socket=rtx:2 --sockets-per-node=1
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_table <<'END'
gpus=3 cpus=6    | -p mig --gres=gpu:1g.10gb:2,gpu:3g.40gb:1 -n1
gpus=2 cpus=4    | -p long --gpus=rtx:2 --ntasks-per-gpu=1 -c2
gpus=1 cpus=10   | -C smt --gpus=1 --gpus-per-task=1 --mincpus=10
[too-few-cpus]   | -p quad --gres=gpu:2 -n3 -c1 --mincpus=16
END
}

@test "Slurm's defaults do not take it past its share" {
    assert_table <<'END'
gpus=1          | -p cpus -N1 --ntasks-per-gpu=7 --ntasks-per-core=1 --mem-per-cpu=18724M
gpus=1          | -p ceiling --gpus=1 --ntasks-per-gpu=1 --mem=47000M
gpus=1 cpus=2   | -p slices --gpus-per-task=1g.10gb:1 -n1 --ntasks-per-core=1
gpus=3 cpus=9   | -p slices --gres=gpu:1g.10gb:2,gpu:3g.40gb:1
END
}

@test "GPUs that --ntasks-per-gpu implies stay unwritten, so small steps run" {
    run_batch 'srun -n1 --exact echo task' -C nvlink -n2 --ntasks-per-gpu=1 --mem-per-gpu=10G
    assert_got gpus=2
    assert_equal "$printed" task
}

@test "a job with implied GPUs starts once it is released" {
    if slurm_at_least 24.11 && ! slurm_at_least 25.05; then
        skip 'this release recounts its tasks and never starts it, with or without the plugin'
    fi
    submit --hold -C nvlink -n2 --ntasks-per-gpu=1
    scontrol release "$job"
    wait_until job_is RUNNING
}
