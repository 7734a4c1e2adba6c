#!/usr/bin/env bats
# Every way in which a job can reach the controller, and nodes that hold several models.
# shellcheck disable=SC2030,SC2031,SC2154 # the helpers and bats set and read these variables

load helpers

setup_file() {
    local policy
    policy=$(jq '.node_types.mixed = {hosts: "mx1", partitions: ["mixed"], features: ["mixed"],
        gpus: {a100: 2, v100: 2}, cpus: 20, memory: "200G", cpus_per_gpu: {a100: 8, v100: 2}}' \
        tests/cluster/site.json)
    start_cluster - --nodes-per-type 2 --rest --conf ScronParameters=enable <<<"$policy"
    "${CC:-cc}" -I. ${SLURM_PREFIX:+-I"$SLURM_PREFIX/include" -L"$SLURM_PREFIX/lib" -Wl,-rpath,"$SLURM_PREFIX/lib"} \
        -o "$SANDBOX/bin/api_submit" tests/cluster/api_submit.c -lslurm
}
teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

# rest_submit TRES_PER_NODE CPUS_PER_TASK: sets $said to the reply, and $job.
rest_submit() {
    local curl=(curl --silent --unix-socket "$SANDBOX_REST_SOCKET") version body
    version=$("${curl[@]}" http://localhost/openapi/v3 |
        jq -r '.paths | keys | map(select(endswith("/job/submit"))) | last')
    body=$(jq -n --arg tres "$1" --argjson cpus "$2" --arg script $'#!/bin/sh\ntrue' '{script: $script,
        job: {tres_per_node: $tres, cpus_per_task: $cpus, hold: true, current_working_directory: "/",
              environment: ["PATH=/bin"]}}')
    # The oldest API has other names for two fields.
    slurm_at_least 23.02 || body=$(jq '.job |= (.gres = .tres_per_node | del(.tres_per_node) |
        .environment = {PATH: "/bin"})' <<<"$body")
    said=$("${curl[@]}" --header 'Content-Type: application/json' --data "$body" "http://localhost$version")
    job=$(jq '.job_id // 0' <<<"$said") || fail "$version: $said"
}

queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

last_decision() {
    controller_log | grep 'gpu_policy: submit' | tail -n 1
}

@test "every task of an array is renamed, steered and run" {
    assert_refused too-many-cpus --array=1-3 --gres=gpu:1 -c13
    # shellcheck disable=SC2016 # the job's own variables
    SCRIPT='srun sh -c "echo \$SLURMD_NODENAME" >array.$SLURM_ARRAY_TASK_ID' submit --array=1-3 --gpus=A100:1 -c10
    wait_until queue_is_empty
    assert_equal "$(cut -c1-2 "$SANDBOX"/work/array.[1-3] | sort | uniq -c | xargs)" "3 nv"
}

@test "each part of a heterogeneous job is judged" {
    assert_refused too-many-cpus --gres=gpu:1 : --gres=gpu:1 -c13
    assert_refused too-many-cpus -c30 : --gres=gpu:1 -c13
    assert_refused too-much-memory --gres=gpu:1 --mem=200G : -c1
}

@test "the parts of a heterogeneous job are renamed, and their steps run" {
    SCRIPT='srun --het-group=0,1,2 true' submit -n1 : --gpus=A100:1 -c10 : -p smt --gpus-per-task=Tesla_V100:1 -n1
    wait_until job_is 'COMPLETED|FAILED'
    job_is COMPLETED || fail "$(<"$SANDBOX/work/slurm-$job.out")"
    assert_contains "$(scontrol show job "$job+1")" NodeList=nv
}

@test "every part of a heterogeneous batch job is a batch job" {
    use_rules '{"when": {"job_type": "interactive"}, "deny": "Batch only."}'
    assert_accepted --gres=gpu:1 : --gres=gpu:1
    run ! salloc --no-shell -n1 : --gres=gpu:1
    assert_contains "$output" "[denied]"
    use_rules
}

@test "a requeued job keeps its steering and its pair" {
    start_job --gres=gpu:2 -c20 --requeue
    local requeued=$job
    scontrol requeuehold "$job"
    wait_until job_is PENDING
    allocate --gres=gpu:1 -w nv1
    allocate --gres=gpu:4 -w nv2
    job=$requeued
    sleep 2 # slurmd refuses a launch in the second of the requeue, and the job then waits minutes
    scontrol update JobId="$job" StartTime=now
    scontrol release "$job"
    wait_until job_is RUNNING
    read_allocation
    assert_got nodes=nv1 gpu_indices=2,3 cpus=20
}

@test "salloc and srun are judged and steered" {
    run ! srun --gres=gpu:1 -c13 true
    assert_contains "$output" "[too-many-cpus]"
    run ! salloc --gpus=1 --mem=200G true
    assert_contains "$output" "[too-much-memory]"
    run -0 --separate-stderr srun --gres=gpu:2 -c20 printenv SLURMD_NODENAME CUDA_VISIBLE_DEVICES
    assert_equal "$output" $'nv1\n0,1'
}

@test "a scrontab entry is judged and edited" {
    slurm_at_least 23.02 || command -v scrontab || skip "Debian builds Slurm 22.05 without scrontab"
    printf '#SCRON --gres=gpu:1 -c13\n0 0 1 1 * true\n' >"$SANDBOX/over.cron"
    run scrontab "$SANDBOX/over.cron" </dev/null
    assert_contains "$(last_decision)" code=too-many-cpus
    assert_equal "$(squeue -h)" ""

    printf '#SCRON --gres=gpu:A100:1 -c10\n0 0 1 1 * true\n' >"$SANDBOX/within.cron"
    scrontab "$SANDBOX/within.cron" </dev/null
    job=$(squeue -h -o %i)
    assert_contains "$(job_field TresPerNode)" gpu:a100:1
    assert_equal "$(job_field Features)" nvlink
    scrontab -r
}

@test "a job from the C API is judged, with or without a prefix on its GPUs" {
    for tres in gpu:a100:1 gres:gpu:A100:1 gres/gpu:a100=1; do
        run ! api_submit "$tres" 13
        assert_contains "$(last_decision)" code=too-many-cpus
        job=$(api_submit "$tres" 10)
        wait_until job_is RUNNING
        read_allocation
        assert_got gpus=1 cpus=10 'nodes=nv*'
        release
    done
}

@test "a pair job from the C API gets a pair" {
    allocate --gres=gpu:1 -w nv1
    allocate --gres=gpu:4 -w nv2
    job=$(api_submit gpu:a100:2 6)
    wait_until job_is RUNNING
    read_allocation
    assert_got nodes=nv1 gpu_indices=2,3 cpus=6
}

@test "a request from the C API that cannot be read is refused" {
    for tres in gpu: gpu:a100:x gpu:a100:1:1 gpu:1,gpu:a100:1; do
        run ! api_submit "$tres" 1
        assert_contains "$(last_decision)" code=bad-request
    done
    run ! api_submit gpu:a100:18446744073709551617 1
    assert_contains "$(last_decision)" code=too-many-gpus
}

@test "a job from slurmrestd is judged and edited" {
    rest_submit gpu:a100:1 13
    assert_equal "$job" 0
    assert_contains "$(last_decision)" code=too-many-cpus
    rest_submit gpu:A100:1 10
    ((job)) || fail "$said"
    assert_contains "$(job_field TresPerNode)" gpu:a100:1
    assert_equal "$(job_field Features)" nvlink
}

@test "the shares of several models on one node add up" {
    assert_gets 'gpus=3 cpus=12' -p mixed --gres=gpu:A100:1,gpu:Tesla_V100:2 -c12
    assert_fixable too-many-cpus -p mixed --gres=gpu:a100:1,gpu:v100:2 -c13
    assert_refused too-many-gpus -p mixed --gres=gpu:a100:1,gpu:v100:3
    assert_refused wrong-partition -p gpu --gres=gpu:a100:1,gpu:v100:1
}

@test "a request for no model, on a node of several, gets only those whose share it fits" {
    assert_gets 'gpu_types=a100 cpus=8' -p mixed --gres=gpu:1 -c8
    assert_gets 'gpus=3 cpus=12' -p mixed --gres=gpu:3 -c12
    assert_refused too-many-cpus -p mixed --gres=gpu:3 -c19
    allocate -p mixed --gres=gpu:a100:2
    assert_waits -p mixed --gres=gpu:1 -c3
    assert_gets gpu_types=v100 -p mixed --gres=gpu:1 -c2
}
