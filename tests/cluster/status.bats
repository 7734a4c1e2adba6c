# gpu-policy status. The policy only audits, so that jobs can get more than it allows.
# shellcheck disable=SC2154 # helpers.bash sets $job and $gpu_indices

load helpers

setup_file() {
    start_cluster - --nodes-per-type 2 <<<"$(jq '.rules = [{mode: "audit"}]' tests/cluster/survey.json)"
    cp "$SANDBOX/gpu_policy.json" "$SANDBOX/first.json"
}

teardown_file() { stop_cluster; }

teardown() {
    cp "$SANDBOX/first.json" "$SANDBOX/gpu_policy.json"
    cancel_jobs && wait_until shows '.in_force | [.file_error, .file_differs]' '[null,false]'
}

shown() {
    gpu-policy status --json | jq --compact-output --raw-output "$1"
}

shows() {
    [[ $(shown "$1") == "$2" ]]
}

@test "it names the policy in force by the checksum that cksum prints" {
    run -0 gpu-policy status
    assert_contains "$output" "In force: checksum $(cksum <"$SANDBOX/gpu_policy.json" | cut -d ' ' -f 1),"
    assert_contains "$output" "File: $SANDBOX/gpu_policy.json is the same"
    assert_contains "$output" '0 running GPU jobs'
}

@test "jobs at their share, with a whole node or with no GPU are in order" {
    allocate -w gpu09 --gres=gpu:1 -c 12 --mem=128G
    allocate -w gpu09 -c 20
    allocate -w gpu10 --gres=gpu:4 --exclusive --mem=0
    allocate -w smt1 --gres=gpu:1 -c 14
    allocate -w mig1 --gres=gpu:3g.40gb:1,gpu:1g.10gb:1 -c 5
    allocate -p teach --gres=gpu:1 -c 4
    run -0 gpu-policy status
    assert_contains "$output" '5 running GPU jobs: 0 over their share, 0 off their pair'
}

@test "a job whose totals are in order shows for one node that is not" {
    allocate -w gpu10 --gres=gpu:2
    allocate -w gpu09,gpu10 --gpus=6 --mem=384G
    run -1 gpu-policy status
    assert_contains "$output" 'has 384G of memory on gpu10; the share of its 2 GPUs is 256G'
    release
    allocate -w gpu09,gpu10 --gpus=6 -c30
    run -1 gpu-policy status
    assert_contains "$output" 'has 30 CPUs on gpu10; the share of its 2 GPUs is 24'
}

@test "a job over its share shows with the GPUs that it leaves unusable" {
    allocate -w gpu09 --gres=gpu:1 -c 30 --mem=200G
    run -1 gpu-policy status
    assert_contains "$output" "Job $job of $(id -un), on gpu09
  has 30 CPUs; the share of its 1 GPU is 12
  has 200G of memory; the share of its 1 GPU is 128G
  leaves too little for the share of 2 idle GPUs"
    allocate -w gpu09 --gres=gpu:1 -c 12
    run ! salloc --no-shell --immediate=1 -w gpu09 --gres=gpu:1 -c 12
}

@test "GPUs that jobs without GPUs leave unusable are counted, and are nobody's fault" {
    local first
    allocate -w gpu09 -c 20
    first=$job
    allocate -w gpu09 -c 10
    run -0 gpu-policy status --strict
    assert_contains "$output" "gpu09: 3 GPUs, beside jobs $first, $job"
    assert_contains "$output" '3 GPUs left unusable'
    allocate -w gpu09 --gres=gpu:1 -c 12
    run ! salloc --no-shell --immediate=1 -w gpu09 --gres=gpu:1 -c 12
}

@test "drift is listed, and exits 1 only with --strict" {
    use_policy <<<"$(jq '.node_types.linked.memory = "600G"' "$SANDBOX/first.json")"
    run -0 gpu-policy status
    assert_contains "$(tr -s ' ' <<<"$output")" 'linked gpu[09-10] memory 600G 512G'
    run -1 gpu-policy status --strict --json
    assert_equal "$(jq -c '[.drift[].key]' <<<"$output")" '["memory"]'
}

@test "a job over its allowance shows, and one within it does not" {
    allocate -w gpu09 --gres=gpu:1 -c 20
    allocate -w gpu10 --gres=gpu:1 -c 21
    jq '.rules = {allow_cpus_per_gpu: 20}' "$SANDBOX/first.json" >"$SANDBOX/other.json"
    run -1 gpu-policy status --json --policy "$SANDBOX/other.json"
    assert_equal "$(jq -c '[.running.jobs[] | .job, .share_cpus]' <<<"$output")" "[\"$job\",20]"
}

@test "three GPUs off their group show only where the rules require links" {
    allocate -w gpu09 --gres=gpu:1
    local held=$gpu_indices single=$job
    allocate -w gpu09 --gres=gpu:3
    job=$single release
    jq --argjson alone "$(((held + 1) % 4))" '.node_types.linked.nvlink =
        [{gpus: ([0, 1, 2, 3] - [$alone]), socket: 0}]' "$SANDBOX/first.json" >"$SANDBOX/other.json"
    gpu-policy status --policy "$SANDBOX/other.json"
    run -1 gpu-policy status --policy <(jq '.rules = {links: "require"}' "$SANDBOX/other.json")
    assert_contains "$output" 'has 3 GPUs on gpu09 that are not one linked group'
}

@test "jobs on several nodes, on slices and on untyped GPUs are judged too" {
    allocate -N 2 -w 'gpu[09-10]' --gres=gpu:1 --mem=129G
    allocate -w mig1 --gres=gpu:1g.10gb:2 -c 6
    allocate -p teach --gres=gpu:1 -c 5
    assert_equal "$(shown '[.running.jobs[] | [.hosts, .gpus, .share_cpus, .share_memory_mib]]')" \
        '[[["gpu09","gpu10"],2,24,262144],[["mig1"],2,5,28672],[["old1"],1,4,16384]]'
}

@test "array tasks and components of a heterogeneous job go by the ids that users know" {
    local array
    submit -w gpu09 --array=7 --gres=gpu:1 -c 13
    array=$job
    submit -w gpu10 --gres=gpu:1 : -w spare1 --gres=gpu:1 -c 8
    wait_until shows '[.running.jobs[].job] | join(" ")' "${array}_7 $job+1"
}

@test "a job off its pair shows with the GPUs that it leaves without a partner" {
    local jobs=()
    for _ in 0 1 2 3; do
        allocate -w gpu09 --gres=gpu:1
        jobs[gpu_indices]=$job
    done
    job=${jobs[1]} release
    job=${jobs[2]} release
    allocate -w gpu09 --gres=gpu:2
    assert_got gpu_indices=1,2
    scancel "${jobs[0]}" "${jobs[3]}"
    wait_until shows '[.running.jobs[] | .job, .over_share, .off_pair_on, .unpaired_gpus]' \
        "[\"$job\",false,[\"gpu09\"],2]"
    run -1 gpu-policy status
    assert_contains "$output" 'has two GPUs on gpu09 that are not a linked pair'
}

@test "rules for one user count, and --policy judges by another policy" {
    AS=as-owner allocate -w gpu09 --gres=gpu:1 -c 8
    allocate -w gpu09 --gres=gpu:1 -c 8
    jq --arg group "$(id -gn "$SANDBOX_OWNER")" '.rules = {when: {group: $group}, max_cpus_per_gpu: 6}' \
        "$SANDBOX/first.json" >"$SANDBOX/stricter.json"
    gpu-policy status
    run -1 gpu-policy status --json --policy "$SANDBOX/stricter.json"
    assert_equal "$(jq -c '[.running.jobs[] | .user, .share_cpus]' <<<"$output")" "[\"$SANDBOX_OWNER\",6]"
}

@test "a job's name or comment that looks like Slurm's listing changes nothing" {
    local text=$'x\n\nJobId=1 JobName=y\n   Nodes=gpu09 CPU_IDs=0 Mem=1 GRES=gpu:a100:4(IDX:0-3)\n   MinCPUsNode=1'
    allocate -w gpu09 --gres=gpu:1 -c 13
    scontrol update JobId="$job" JobName="$text" Comment="$text"
    assert_equal "$(shown '[.running.jobs[] | .job, .gpus, .cpus]')" "[\"$job\",1,13]"
}

@test "away from the controller's state, it says so, and still judges the jobs" {
    allocate -w gpu09 --gres=gpu:1 -c 13
    mv "$SANDBOX"/{state/,}gpu_policy.status.json
    run gpu-policy status
    mv "$SANDBOX"/{,state/}gpu_policy.status.json
    assert_equal "$status" 2
    assert_contains "$output" 'In force: unknown'
    assert_contains "$output" '1 over their share'
}

# Last, as Slurm 22.05 can lose count of GPUs that it hands out just after a restart.
@test "a bad edit shows with its reason, and jobs are judged by the policy that stayed" {
    local checksum
    checksum=$(shown .in_force.checksum)
    sed -i 's/"cpus"/"cpu"/' "$SANDBOX/gpu_policy.json"
    wait_until shows '.in_force.file_error != null' true
    allocate -w gpu09 --gres=gpu:1 -c 13
    run -1 gpu-policy status
    assert_contains "$output" "In force: checksum $checksum,"
    [[ $output == *'was not loaded: '*node_types.linked.cpu* ]]
    assert_contains "$output" '1 over their share'
    cancel_jobs
    sandbox restart
    assert_equal "$(shown '.in_force | [.source, .checksum, .file_differs]')" "[\"kept\",$checksum,true]"
}
