# Two GPUs are an NVLink pair, on the node of examples/nvlink-pairs.json: two sockets of six
# CPUs, with a pair on each.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster examples/nvlink-pairs.json --nodes-per-type 2
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

# Each with the CPUs that it asks for.
SPELLINGS=(
    '1 --gres=gpu:2'
    '4 --gres=gpu:a100:2 -c4'
    '4 --gres=gpu:2 -N1 -n2 -c2'
    '2 --gres=gpu:2 -n2'
    '3 --gres=gpu:2 -n1 -c3 --ntasks-per-core=1'
    '2 --gres=gpu:2 -n2 --ntasks-per-core=2'
    '4 --gres=gpu:2 --ntasks-per-node=4'
    '1 --gpus=2'
    '5 --gpus=a100:2 -c5'
    '4 --gpus=2 --cpus-per-gpu=2'
    '3 --gpus-per-node=2 -c3'
    '2 --gpus-per-task=2 -n1 -c2'
    '2 --gpus-per-task=1 -n2'
    '4 --gpus-per-task=1 -n2 -c2'
    '4 -n4 --ntasks-per-gpu=2'
    '2 --gpus=2 --ntasks-per-gpu=1'
)

# Leaves GPUs 1 and 3 of each node free, which are no pair. Sets $blockers to the jobs on GPU 0.
leave_no_pair() {
    local host each
    blockers=()
    for host in gpu1 gpu2; do
        for each in 1 2 3 4; do
            allocate --gres=gpu:1 -w $host
        done
    done
    for each in $(squeue --noheader --format=%i); do
        read_allocation "$each"
        case $gpu_indices in
        0) blockers+=("$each") ;;
        1 | 3) job=$each release ;;
        esac
    done
}

free_a_pair_on_each_node() {
    local each
    for each in "${blockers[@]}"; do
        job=$each release
    done
}

@test "however two GPUs are asked for, the job waits for a pair, and gets just its CPUs" {
    leave_no_pair
    for spelling in "${SPELLINGS[@]}"; do
        read -ra words <<<"$spelling"
        assert_waits "${words[@]:1}"
    done
    free_a_pair_on_each_node
    for spelling in "${SPELLINGS[@]}"; do
        read -ra words <<<"$spelling"
        assert_gets "gpu_indices=0,1 cpus=${words[0]}" "${words[@]:1}"
    done
}

@test "a waiting job is told nothing unless a rule says so, and starts once a pair is free" {
    leave_no_pair
    submit --hold --gres=gpu:2
    assert_equal "$said" ''
    use_rules '{"notices": true}'
    submit --gres=gpu:2
    assert_told pair
    scancel "${blockers[0]}"
    wait_until job_is RUNNING
    read_allocation
    assert_got gpu_indices=0,1
}

@test "two GPUs on each of two nodes are two pairs" {
    local requests=('2 -c1' '2 -n2' '4 -n4' '6 --ntasks-per-node=3')
    leave_no_pair
    for request in "${requests[@]}"; do
        assert_waits -N2 --gres=gpu:2 "${request#* }"
    done
    free_a_pair_on_each_node
    for request in "${requests[@]}"; do
        allocate -N2 --gres=gpu:2 "${request#* }"
        assert_got 'gpu_indices=0,1 0,1' "cpus=${request% *}"
        release
    done
}

@test "a pair job's plain srun runs once, and sees both GPUs" {
    for gpu in --gres=gpu:2 --gpus=2 --gpus-per-node=2; do
        run_batch 'srun sh -c "echo \$SLURM_GPUS_ON_NODE"' $gpu -c2
        assert_equal "$printed" 2
        assert_got cpus=2
    done
    run_interactive 'srun echo task' --gres=gpu:2 -c3
    assert_equal "$printed" task
    run -0 --separate-stderr srun --gres=gpu:2 -c3 echo task
    assert_equal "$output" task
}

@test "a pair job keeps its tasks, and each task sees the peer GPU" {
    run_batch 'srun sh -c "echo \$SLURM_GPUS_ON_NODE"' --gres=gpu:2 -N1 -n2
    assert_equal "$(xargs <<<"$printed")" "2 2"
}

@test "a job whose tasks imply its GPUs can still run a step of one task" {
    run_batch 'srun -n1 --exact echo task' -n2 --ntasks-per-gpu=1
    assert_equal "$printed" task
}

@test "an exclusive partition's job is not bound to one pair" {
    scontrol create PartitionName=whole Nodes=gpu1 OverSubscribe=EXCLUSIVE
    use_rules '{"whole_node": "allow"}'
    wait_until cluster_is_known
    allocate -p whole --gres=gpu:2
    assert_got gpus=4 cpus=12
    assert_equal "$(job_field TresPerSocket)" ''
}

@test "a job that gave no task count is not told of one, which some frameworks act on" {
    run_batch 'echo "${SLURM_NTASKS:-none} ${SLURM_GPUS_PER_TASK:-none}"' --gres=gpu:2 -c2
    assert_equal "$printed" "none none"
}

@test "a user can opt out" {
    leave_no_pair
    assert_gets gpu_indices=1,3 --gres=gpu:2 --gres-flags=disable-binding
    assert_gets gpu_indices=1,3 --gpus-per-socket=1 --sockets-per-node=2 -N1 -n2
}

@test "a job that cannot have the guarantee is told, and runs" {
    use_rules '{"notices": true}'
    assert_gets 'gpus=4 cpus=3' --gres=gpu:2 -N2 -n3
    assert_told no-pair
}

@test "under random load no job is split" {
    "$SANDBOX_PYTHON" tests/churn.py --dir "$SANDBOX" --expect always 3>&-
}
