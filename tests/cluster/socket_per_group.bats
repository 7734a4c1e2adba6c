# The lines of `gpu-policy topology --socket-per-group`, on a node whose slurmd sees two packages of
# 16 cores. The kernel numbers the first package's CPUs 0, 2, 4... and the second's 1, 3, 5...
# shellcheck disable=SC2154 # helpers.bash sets $job and $gpu_indices

load helpers

plan() {
    "${BUILD:-build}/gpu-policy" topology --json --socket-per-group --hosts big --model a100 \
        --memory 64M --cpus 32 --sockets 2 --threads-per-core 1 tests/cli/matrices/four-bridges.txt \
        2>/dev/null | jq --raw-output "$1"
}

node_has_registered() {
    scontrol show node big | grep -q 'SlurmdStartTime=[0-9]'
}

# restart_on SED-SCRIPT: the planned lines, so edited, replace the sandbox's own.
restart_on() {
    local lines place
    lines=$(plan '.slurm_conf[]' | grep -E '^(NodeName|SlurmdParameters)=' | sed "$1")
    place=$(grep -Eo ' (NodeAddr|Port)=\S+' "$SANDBOX/slurm.conf" | tr -d '\n')
    sandbox stop-controller
    kill -KILL "$(<"$SANDBOX/run/slurmd-big.own-pid")"
    rm "$SANDBOX"/state/node_state*
    plan '.gres_conf[]' | sed "s|/dev/nvidia|$SANDBOX/dev/gpu|" >"$SANDBOX/gres.conf"
    sed -Ei '/^(NodeName|SlurmdParameters)=/d' "$SANDBOX/slurm.conf"
    sed "/^NodeName/s/$/$place/" <<<"$lines" >>"$SANDBOX/slurm.conf"
    sandbox start-controller
    SANDBOX_DAEMON=$SANDBOX slurmd -N big 3>&- # by that variable, the sandbox stops it
    wait_until node_has_registered
}

setup_file() {
    HWLOC_SYNTHETIC="package:2 core:16 pu:1(indexes=$(seq -s, 0 2 30),$(seq -s, 1 2 31))"
    export HWLOC_SYNTHETIC HWLOC_THISSYSTEM=1
    start_cluster - --conf TaskPlugin=task/affinity --conf SlurmdDebug=debug --conf DefMemPerCPU=1 \
        <<<"$(plan .policy)"
    restart_on ''
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

@test "check --cluster sees that each group has a socket" {
    run -0 gpu-policy check --cluster
    assert_lacks "$output" nvlink
}

# The test's own machine may lack these CPUs, so the step may fail; slurmd logs its mask before that.
@test "each of four jobs gets a bridge, and task/affinity binds it to that bridge's package" {
    local -A masks=([0,1]=00005555 [2,3]=55550000 [4,5]=0000AAAA [6,7]=AAAA0000)
    for _ in 1 2 3 4; do
        allocate --gres=gpu:2 -c8
        srun --jobid="$job" -c8 --cpu-bind=cores true || true
        assert_contains "$(grep 'mask_cpu.* 0x' "$SANDBOX/log/slurmd-big.log" | tail -n 1)" \
            "0x${masks[$gpu_indices]:-no-bridge}"
    done
}

@test "without config_overrides, check --cluster says so wherever Slurm keeps the real sockets" {
    restart_on 's/\S*Parameters=config_overrides//'
    if [[ $(scontrol show node big) == *'(S:0-3)'* ]]; then
        run -0 gpu-policy check --cluster
    else
        run -1 gpu-policy check --cluster
        assert_contains "$output" 'nvlink: '
    fi
}
