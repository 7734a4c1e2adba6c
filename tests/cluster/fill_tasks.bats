# `fill` with `tasks`, and what a filled job's script and steps see. A GPU here has 8 CPUs.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster - --nodes-per-type 2 <<'EOF'
{"version": 1, "node_types": {"n": {"gpus": {"a100": 4}, "cpus": 32, "memory": "256G", "sockets": 2,
  "nvlink": [{"gpus": [0, 1], "socket": 0}, {"gpus": [2, 3], "socket": 1}]}}}
EOF
}

teardown_file() { stop_cluster; }
setup() { use_rules '{"fill": ["tasks", "cpus"]}'; }
teardown() { cancel_jobs; }

# The two variables, and how many tasks a plain step starts on each node.
SEEN='echo "${SLURM_NTASKS:--} ${SLURM_CPUS_PER_TASK:--}" $(srun printenv SLURMD_NODENAME | sort | uniq -c | cut -c1-7)'

queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

assert_sees() {
    run_batch "$SEEN" "${@:2}" && assert_equal "$printed" "$1"
}

@test "a job with no task count gets a task for each GPU, each with a GPU's CPUs" {
    assert_sees '2 8 2' --gres=gpu:2
    assert_got cpus=16 'gpu_indices=@(0,1|2,3)'
    assert_sees '6 8 3 3' --gpus=6
    assert_got cpus=48
    assert_sees '1 8 1' --gres=gpu:1 -N1-2
    assert_got cpus=8
}

@test "the user's own counts stay, and tasks that would pass the share are not given" {
    assert_sees '3 2 3' --gres=gpu:3 -c2
    assert_sees '- 24 1' --gres=gpu:3 -c24
    assert_sees '1 - 1' --gres=gpu:3 -n1
    assert_got cpus=24
}

@test "tasks alone leave the CPUs to Slurm" {
    use_rules '{"fill": "tasks"}'
    assert_sees '3 - 3' --gres=gpu:3
    assert_got cpus=3
}

@test "an interactive job gets its CPUs, and no tasks that its client would not know of" {
    run_interactive "$SEEN" --gres=gpu:3
    assert_equal "$printed" '- - 1'
    assert_got cpus=24
}

# With SLURM_CPUS_PER_GPU exported, the steps of both would fail.
@test "a job sent from a filled job inherits nothing that breaks its steps" {
    use_rules '{"fill": "cpus"}'
    run_batch 'echo $SLURM_CPUS_ON_NODE
        sbatch -Q -o gpu.out --gres=gpu:1 -c2 --wrap="srun echo ran"
        sbatch -Q -o cpu.out --wrap="srun echo ran"' --gres=gpu:2
    assert_equal "$printed" 16
    wait_until queue_is_empty
    assert_equal "$(cat "$SANDBOX"/work/{gpu,cpu}.out | xargs)" 'ran ran'
}

@test "filled tasks count as typed in an update, so fewer GPUs need fewer of them" {
    AS=as-owner SCRIPT=$SEEN submit --hold --gres=gpu:3
    run ! as-owner scontrol update JobId="$job" Gres=gpu:1
    as-owner scontrol update JobId="$job" MinMemoryNode=1000
    scontrol release "$job"
    wait_until job_is COMPLETED
    assert_equal "$(<"$SANDBOX/work/slurm-$job.out")" '3 8 3'
}
