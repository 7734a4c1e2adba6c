#!/usr/bin/env bats
# A job that is bound to sockets, by its pair or by its own option, gets just what it asked for.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers
load table

setup_file() { start_fleet; }
teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

@test "a pair job has its pairs and its CPUs, in every form" {
    assert_table <<'END'
gpus=4 pairs                | -C nvlink -N2 --gpus=4
gpus=4 pairs                | -C nvlink -N2 --gpus-per-task=1 -n4
gpus=4 pairs                | -C nvlink -N2 --gpus=4 --ntasks-per-gpu=1
gpus=4 cpus=44 pairs        | -C nvlink -N2 --gpus-per-task=a100:1 -n4 --cpus-per-gpu=11
cpus=7 pairs                | -C nvlink --gres=gpu:2 --mincpus=7
cpus=13 nodes=nv* pairs     | --gres=gpu:2 -c13 --ntasks-per-core=1
gpus=2 cpus=2 pairs         | -p ceiling --gres=gpu:2 -c1 --mincpus=8 --mem-per-cpu=8000
gpus=2 cpus=14 pairs        | -p ceiling --gres=gpu:2 -c1 --mincpus=12 --mem=56000
gpus=4 cpus=48 pairs        | -p ceiling --gres=gpu:2 -N2 --cpus-per-gpu=12 --mem-per-cpu=8000
node_sizes=ht?:2:*ht?:2:*   | --gpus=v100:4 -N2
END
}

@test "pairs on two nodes bring no task count" {
    for cpus_each in -c10 --cpus-per-gpu=5 --mincpus=10; do
        run_batch 'echo "tasks=${SLURM_NTASKS:-}"' -C nvlink -N2 --gres=gpu:2 "$cpus_each"
        assert_got cpus=20 'gpu_indices=+(0,1|2,3|[[:space:]])'
        assert_equal "$printed" tasks=
    done
}

@test "a job whose options rule out a pair runs as it would, and is told" {
    use_rules '{"notices": true}'
    local options
    for options in --ntasks-per-socket=2 --sockets-per-node=1 '-n5 --mincpus=8' '-N1 -n6 --cpus-per-gpu=1'; do
        # shellcheck disable=SC2086 # several words
        assert_gets gpus=2 -C nvlink --gres=gpu:2 $options
        assert_told no-pair
    done
}

@test "the user's own binding brings no more CPUs, and loses no GPU" {
    assert_table <<'END'
gpus=1 cpus=4    | -C nvlink --gres-flags=enforce-binding --gres=gpu:1 -c4
gpus=1 cpus=1    | -C nvlink --gres-flags=enforce-binding --gpus=1
gpus=8 cpus=16   | -p mig --gres-flags=enforce-binding --gpus=1g.10gb:8 -N2 -c8
gpus=1 cpus=11   | -C nvlink --gres-flags=enforce-binding --gres=gpu:1 -N1-3 -n2 --cpus-per-gpu=11
gpus=2 cpus=14   | -C nvlink --gres-flags=enforce-binding --ntasks-per-gpu=7 -N2
gpus=2 cpus=20   | -C smt --gres-flags=enforce-binding --gpus=2 -N2 --cpus-per-gpu=10
gpus=4 cpus=44   | -C smt --gres-flags=enforce-binding --gpus=4 --cpus-per-gpu=11
gpus=4 cpus=36   | -C smt --gres-flags=enforce-binding --gpus-per-task=v100:1 -N1 --ntasks-per-node=4 -c9
gpus=8           | -C nvlink --gres-flags=enforce-binding --gpus=8 -N2-3 --gpus-per-task=1 -c1 --ntasks-per-core=2
END
    run -0 srun -C pcie --gpus-per-task=1 -N1 -n4 -c2 --gres-flags=enforce-binding printenv CUDA_VISIBLE_DEVICES
    assert_equal "$(sort <<<"$output" | xargs)" '0 1 2 3'
    run_batch 'srun echo task' -C nvlink --gres=gpu:1 -N2 --mincpus=4 --gres-flags=enforce-binding
    assert_got gpus=2 cpus=8
    assert_equal "$(xargs <<<"$printed")" 'task task'
}

@test "a bound job with all of a node's GPUs keeps the CPUs that Slurm throws in" {
    local request=(-C pcie --gres=gpu:8 -N2 -c12 --gres-flags=enforce-binding)
    use_rules '{"mode": "off"}'
    allocate "${request[@]}"
    release
    use_rules
    assert_gets "gpus=16 cpus=$cpus" "${request[@]}"
}
