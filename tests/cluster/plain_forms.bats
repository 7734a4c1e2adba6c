#!/usr/bin/env bats
# Plain requests for which Slurm allocates other than they read, on one node or by its own settings.
# An a100 has 12 CPUs and 128G on nv. A v100 has 11 CPUs and 96G, with hyperthreads.
# shellcheck disable=SC2154 # the helpers set these variables

load helpers
load table

setup_file() { start_fleet; }
teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

@test "a job pays for whole cores, and for their memory" {
    assert_table <<'END'
cpus=10            | -C smt --gres=gpu:1 -c5 --hint=nomultithread
memory=98304       | -C smt --gres=gpu:1 --mem-per-cpu=48G
gpus=8             | -C smt -N2 -n6 --gres=gpu:4 --cpus-per-gpu=4 --mem=0 --hint=nomultithread
[too-many-cpus]    | -C smt --gres=gpu:1 -c6 --hint=nomultithread
[too-many-cpus]    | -C smt --gres=gpu:1 -c6 --threads-per-core=1
[too-much-memory]  | -C smt --gres=gpu:1 --mem-per-cpu=50G
[too-much-memory]  | -C smt --gres=gpu:1 -c3 --mem-per-cpu=30G
END
}

@test "GPUs for each task are given in full, with the CPUs that were asked" {
    assert_table <<'END'
gpus=1 cpus=2   | -C nvlink --gpus-per-task=a100:1 -n1 --cpus-per-gpu=2
gpus=4 cpus=24  | -C nvlink --gpus=4 --gpus-per-task=1 -c6 --mem=512G
END
}

@test "each way to close a node needs all of its GPUs" {
    assert_table <<'END'
[whole-node]  | -C nvlink --gres=gpu:1 --exclusive=user
[whole-node]  | -C nvlink --gres=gpu:1 --core-spec=1
[whole-node]  | -C smt --gres=gpu:1 --thread-spec=2
gpus=4        | -C nvlink --gres=gpu:4 --exclusive=user
gpus=4        | -C nvlink --gres=gpu:4 --core-spec=1
END
    local kind kinds=(user mcs)
    ! slurm_at_least 24.05 || kinds+=(topo)
    use_rules '{"whole_node": "reject"}'
    for kind in "${kinds[@]}"; do
        assert_refused whole-node -C nvlink --gres=gpu:4 --exclusive="$kind"
    done
    use_rules '{"whole_node": "allow", "forbid": "--exclusive"}'
    for kind in "${kinds[@]}"; do
        assert_refused forbidden-option --gres=gpu:1 --exclusive="$kind"
    done
    use_rules '{"adjust": "whole_node"}'
    submit --hold -C nvlink --gres=gpu:1 --exclusive=user
    assert_lacks "$(scontrol show job "$job")" =USER
}

@test "a default for memory that no node could give is replaced" {
    assert_table <<'END'
gpus=4 memory=524288  | -p rich --gres=gpu:4 --exclusive
gpus=4 memory=524288  | -p both --gres=gpu:4 --exclusive
gpus=4 cpus=48        | -p rich,memory --gres=gpu:4 -c48
END
    # A try in a partition with DefMemPerGPU would leave the job all the memory of the next.
    allocate -C nvlink -N3 --gres=gpu:4
    assert_table <<<'gpus=1 memory=98304 | -p memory,gpu --gres=gpu:a100:1'
}

@test "min_cpus_per_gpu does not count on the CPUs that MaxMemPerCPU adds" {
    use_rules '{"min_cpus_per_gpu": 2}'
    allocate -p mig,capped --gpus-per-task=rtx:2 -n1 --mem=24G
    ((cpus >= 4))
    assert_table <<<'[too-much-memory] | -p cpus --gpus=1 --mem-per-cpu=96G'
}

@test "a job is sent only to nodes that can hold it" {
    assert_table <<'END'
gpus=8 nodes=rt*  | -p long --gpus=8 -N1 -c18
nodes=rt*         | -p short --gres=gpu:5 --prefer=smt
END
    assert_refused too-many-cpus -p gpu --gres=gpu:a100:1 -N4 -c10
    use_rules '{"default_model": "v100"}'
    assert_table <<<'nodes=rt2 gpus=2 | -p short -w rt2 --gpus=2 -n6'
}

@test "srun's own step runs where only a type can steer it" {
    run -0 srun -p mig --gpus-per-node=1 -c3 true
    run ! srun -p mig --gpus-per-node=1 -c3 -N2 false
    if slurm_at_least 23.02; then
        assert_contains "$output" "Try: --gpus-per-node=3g.40gb:1"
    fi
    run -0 srun -p mig --gpus-per-node=3g.40gb:1 -c3 -N2 true
}

@test "a route drops a preference that none of its nodes meets, and keeps one that some do" {
    use_rules '{"when": {"partition": "short"}, "route": true}'
    assert_table <<'END'
nodes=[hr]t*  | --gres=gpu:1 --prefer=nvlink
nodes=ht*     | --gres=gpu:1 --prefer=smt
END
}

@test "beside --mem, a node gives no more GPUs than it has DefMemPerGPU for" {
    assert_table <<'END'
node_count=2 gpus=4  | -p lavish --gpus=4 --mem=200G
node_count=2 gpus=4  | -p lavish --gpus-per-task=1 -n4 -c12 --mem=200G
node_count=1 gpus=4  | -p lavish --gpus=4 --mem-per-gpu=100G
[too-much-memory]    | -p lavish --gpus=4 --mem=500G
END
}
