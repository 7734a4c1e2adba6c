# Each example's cases, on a private cluster of its shape. Accepted jobs start and run a step.

load helpers

teardown() {
    stop_cluster
}

# run_cases EXAMPLE [CLUSTER-OPTION...]
run_cases() {
    start_cluster "examples/$1.json" --nodes-per-type 2 "${@:2}" &&
        "$SANDBOX_PYTHON" tests/cluster_cases.py --dir "$SANDBOX" "examples/$1.cases" 3>&-
}

@test "mixed-fleet" {
    run_cases mixed-fleet
}

@test "nvlink-pairs" {
    run_cases nvlink-pairs
}

@test "mig-and-charging" {
    run_cases mig-and-charging
}

@test "shared-testbed" {
    run_cases shared-testbed --cpu-nodes 2 --cpu-partition shared
}

@test "owners" {
    run_cases owners --partition 'lab PriorityTier=10' --partition 'gpu PriorityTier=10' \
        --partition 'spare PreemptMode=REQUEUE' --conf PreemptType=preempt/partition_prio --conf PreemptMode=REQUEUE
}

@test "small-teaching" {
    run_cases small-teaching
    run -0 script --quiet --return /dev/null \
        --command "srun -p gpu --pty sh -c 'printenv SLURM_GPUS_ON_NODE >$SANDBOX/gpus'" 3>&-
    assert_equal "$(<"$SANDBOX/gpus")" 1
}

@test "every example is run above" {
    for policy in examples/*.json; do
        grep -q "^    run_cases $(basename "$policy" .json)\b" "$BATS_TEST_FILENAME"
    done
}

@test "a case that the cluster contradicts fails" {
    start_cluster examples/nvlink-pairs.json
    printf '%s\n' '-G1 -c4 => accept' 'salloc -G1 => refuse' 'salloc -G1 => accept features=x' >"$SANDBOX/wrong.cases"
    run -1 "$SANDBOX_PYTHON" tests/cluster_cases.py --dir "$SANDBOX" "$SANDBOX/wrong.cases" 3>&-
    assert_contains "$output" "3 cases, 3 failed"
}
