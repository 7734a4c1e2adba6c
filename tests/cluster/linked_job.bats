# A job that is put on linked GPUs sees what it sees unedited. Each node is in two partitions, and
# the policy is off in the one whose name ends in "-stock".
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster - --nodes-per-type 2 --partition 'tight MaxMemPerCPU=1000' \
        --partition 'usual DefCpuPerGPU=4' --partition 'usual-stock DefCpuPerGPU=4' <<'EOF'
{
  "version": 1,
  "node_types": {
    "pair": {
      "partitions": ["pair", "pair-stock", "usual", "usual-stock", "tight"],
      "gpus": {"a": 4}, "cpus": 32, "sockets": 2,
      "nvlink": [{"gpus": [0, 1], "socket": 0}, {"gpus": [2, 3], "socket": 1}]
    },
    "quad": {
      "partitions": ["quad", "quad-stock"],
      "gpus": {"a": 8}, "cpus": 64, "sockets": 2, "threads_per_core": 2,
      "nvlink": [{"gpus": [0, 1, 2, 3], "socket": 0}, {"gpus": [4, 5, 6, 7], "socket": 1}]
    },
    "eight": {
      "partitions": ["eight", "eight-stock"], "gpus": {"a": 8}, "cpus": 64, "sockets": 2,
      "nvlink": [
        {"gpus": [0, 1], "socket": 0}, {"gpus": [2, 3], "socket": 0},
        {"gpus": [4, 5], "socket": 1}, {"gpus": [6, 7], "socket": 1}
      ]
    }
  },
  "rules": [{"links": "require"}, {"when": {"partition": "*-stock"}, "mode": "off"}]
}
EOF
    wait_until cluster_is_known
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

VARIABLES='echo slots=$SLURM_TASKS_PER_NODE cpus=$SLURM_JOB_CPUS_PER_NODE \
    tasks=$SLURM_NTASKS each=$SLURM_CPUS_PER_TASK'

# assert_sees PARTITION EXPECTED OPTION...: the job is bound, and sees this here and unedited.
assert_sees() {
    local partition
    for partition in "$1-stock" "$1"; do
        run_interactive "$VARIABLES" --partition="$partition" "${@:3}"
        assert_contains "$partition ${*:3}: $printed" ": $2"
    done
    assert_contains "$(<"$SANDBOX/allocation")" TresPerSocket=
}

@test "a job with no task count keeps a slot for each CPU" {
    assert_sees pair 'slots=8 cpus=8 tasks= each=' --gres=gpu:2 --cpus-per-gpu=4
    assert_sees pair 'slots=8 cpus=8 tasks= each=' --gpus=2 --mincpus=8
    assert_sees pair 'slots=3 cpus=' --gpus=2 --mincpus=7 -c2
    assert_sees pair 'slots=8(x2) cpus=8(x2) tasks= each=' --gres=gpu:2 --cpus-per-gpu=4 -N2
    assert_sees quad 'slots=2 cpus=2 tasks= each=' --gres=gpu:2
    assert_sees quad 'slots=12 cpus=12 tasks= each=' --gres=gpu:3 --cpus-per-gpu=4
}

@test "so it does where its CPUs come from Slurm's own settings" {
    assert_sees usual 'slots=8 cpus=8 tasks= each=' --gres=gpu:2
    assert_sees usual 'slots=8(x2) cpus=8(x2) tasks= each=' --gres=gpu:2 -N2
    assert_sees usual 'slots=1 cpus=2 tasks= each=2' --gpus=2 -c2
    assert_gets cpus=12 -p tight --gres=gpu:2 -N2 --mem=6000
}

@test "Open MPI starts a rank in each slot" {
    # Open MPI 5 now and then hangs once its ranks have ended, above all after quick ones.
    local launch='timeout 60 mpirun --allow-run-as-root --bind-to none sh -c "echo rank; sleep 1"'
    run_batch "$launch || [ \$? = 124 ]" -p pair --gres=gpu:2 --cpus-per-gpu=4
    assert_equal "$(grep -c '^rank$' <<<"$printed")" 8
    assert_equal "$(job_field TresPerSocket | grep -o 'gpu.*')" gpu:2
}

@test "a lone task with --mincpus is not bound, which could change its CPUs" {
    assert_gets gpus=2 --gres=gpu:2 -n1 --mincpus=8
    assert_equal "$(job_field TresPerSocket)" ''
}

@test "tasks that share one CPU still do" {
    assert_gets cpus=1 -p pair --gres=gpu:2 --overcommit -n4
}

@test "srun's task sees one GPU for each task, though the job has a pair" {
    run -0 --separate-stderr srun -p pair --gpus=2 --gpus-per-task=1 sh -c \
        'echo $CUDA_VISIBLE_DEVICES; scontrol show job $SLURM_JOB_ID >"$SANDBOX/allocation"'
    [[ $output != *,* && $output ]]
    assert_contains "$(<"$SANDBOX/allocation")" TresPerSocket=
}

@test "on several pairs to a socket, steps with a GPU each still run side by side" {
    # Each step waits for the other to have started.
    local step='touch met.$1; until [ -e met.$2 ]; do sleep 0.1; done; echo $CUDA_VISIBLE_DEVICES'
    run_batch "for names in 'a b' 'b a'; do
        timeout 60 srun -n1 -c4 --exact --mem=100 sh -c '$step' - \$names & done; wait" \
        -p eight -n2 --gpus-per-task=1 -c4
    assert_equal "$(grep -x '[0-7]' <<<"$printed" | sort -u | wc -l)" 2
}

@test "there, a job whose GPUs give its task count does not wait for ever" {
    assert_gets 'gpus=2 cpus=8' -p eight --immediate=1 --gpus=2 --gpus-per-task=1 -c4
}
