# A cluster that is configured by `gpu-policy topology` gives pairs. The matrix is the judge.
# shellcheck disable=SC2154,SC2030,SC2031 # helpers.bash sets $job, $printed and $gpu_indices

load helpers

MATRICES=tests/cli/matrices
LAYOUTS=(e-mail crossed-bridges alternating-sockets two-bridges cube-mesh one-bridge rocm-smi eight-pcie)

# Each matrix has one node and one model, both of its own name.
plans() {
    local name
    local -A flag=([eight-pcie]=--by-socket)
    for name in "${LAYOUTS[@]}"; do
        gpu-policy topology --json --hosts "$name" --model "$name" --memory 64G ${flag[$name]:+"${flag[$name]}"} \
            "$MATRICES/$name.txt"
    done
}

node_is_idle() {
    [[ $(sinfo --noheader --nodes="$1" --format=%t) == idle ]]
}

# The sandbox writes its own node lines. These replace them, but for addresses and device files.
restart_on_planned_lines() {
    local name line
    sandbox stop-controller
    rm "$SANDBOX"/state/node_state*
    jq -r '.gres_conf[] | sub("dri/renderD(?<n>[0-9]+)"; "nvidia\(.n | tonumber - 128)")' <<<"$1" |
        sed "s|/dev/nvidia|$SANDBOX/dev/gpu|" >"$SANDBOX/gres.conf"
    for name in "${LAYOUTS[@]}"; do
        line=$(jq -r '.slurm_conf[]' <<<"$1" | grep "^NodeName=$name ")
        sed -Ei "s|^NodeName=$name (NodeAddr=\S+).* (Port=\S+)|$line \1 \2|" "$SANDBOX/slurm.conf"
        kill -KILL "$(<"$SANDBOX/run/slurmd-$name.pid")"
    done
    sandbox start-controller
    for name in "${LAYOUTS[@]}"; do
        SANDBOX_DAEMON=$SANDBOX slurmd -N "$name" 3>&- # by that variable, the sandbox stops it
        wait_until node_is_idle "$name"
    done
}

setup_file() {
    local planned
    planned=$(PATH=${BUILD:-build}:$PATH plans)
    start_cluster - <<<"$(jq --slurp 'map(.policy) |
        {version: 1, node_types: map(.node_types) | add, rules: map(.rules) | add}' <<<"$planned")"
    restart_on_planned_lines "$planned"
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

# assert_linked MATRIX 0,2
assert_linked() {
    local link
    link=$(awk -v row="GPU${2%,*}" -v column="${2#*,}" '$1 == row && / X /{print $(column + 2)}' \
        "$MATRICES/$1.txt")
    [[ $link == NV* ]] || fail "on $1, GPUs $2 are joined by '$link'"
}

@test "check --cluster finds no drift in what topology wrote" {
    run -0 gpu-policy check --cluster
    assert_lacks "$output" Cores=
}

@test "a pair on each socket without Cores= is drift" {
    run -1 gpu-policy check --cluster - <<<"$(
        jq '.node_types["4x-one-bridge"].nvlink += [{gpus: [0, 1], socket: 0}]' "$SANDBOX/gpu_policy.json"
    )"
    assert_contains "$output" 'gives the GPUs of one-bridge no Cores='
}

@test "beside a 1-GPU job, a 2-GPU job sees two linked GPUs" {
    local name
    for name in e-mail crossed-bridges alternating-sockets two-bridges cube-mesh; do
        allocate --gres="gpu:$name:1"
        # shellcheck disable=SC2016 # for the job's shell
        run_batch 'echo $CUDA_VISIBLE_DEVICES' --gres="gpu:$name:2"
        assert_linked "$name" "$printed"
        assert_linked "$name" "$gpu_indices"
    done
}

@test "with two unlinked GPUs free, a 2-GPU job waits for a pair" {
    local name jobs waiting
    for name in e-mail crossed-bridges; do
        jobs=()
        for _ in 1 2 3 4; do
            allocate --gres="gpu:$name:1"
            jobs[gpu_indices]=$job
        done
        job=${jobs[0]} release
        job=${jobs[3]} release
        run ! salloc --no-shell --immediate=1 --gres="gpu:$name:2"
        submit --gres="gpu:$name:2"
        waiting=$job
        job=${jobs[1]} release
        job=$waiting
        wait_until job_is RUNNING
        read_allocation
        assert_linked "$name" "$gpu_indices"
    done
}

@test "on a node with one bridge, a 2-GPU job gets it while it is free" {
    allocate --gres=gpu:one-bridge:2
    assert_got gpu_indices=2,3
}

@test "an AMD job gets two GPUs of one XGMI group, and only ROCm's list of them" {
    for _ in 1 2 3; do allocate --gres=gpu:rocm-smi:1; done
    # shellcheck disable=SC2016 # for the job's shell
    run_batch 'echo "$ROCR_VISIBLE_DEVICES/$CUDA_VISIBLE_DEVICES"' --gres=gpu:rocm-smi:2
    [[ $printed =~ ^([0-3],[0-3]|[4-7],[4-7])/$ ]] || fail "it saw $printed"
}

@test "--by-socket keeps four GPUs on one socket, where Slurm alone takes both" {
    local jobs=()
    for _ in {1..8}; do
        allocate --gres=gpu:eight-pcie:1
        jobs[gpu_indices]=$job
    done
    for job in "${jobs[@]:2:5}"; do release; done
    allocate --gres=gpu:eight-pcie:4 --gres-flags=disable-binding
    release
    run ! allocate_now --gres=gpu:eight-pcie:4
    job=${jobs[7]} release
    allocate --gres=gpu:eight-pcie:4
    assert_got gpu_indices=4,5,6,7
}
