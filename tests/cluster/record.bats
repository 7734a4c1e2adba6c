#!/usr/bin/env bats
# The note on an edited job, and `gpu-policy refresh`. An a100 has 12 CPUs on nv and 6 on pc, which
# features tell apart. A v100 has 16, 8 or 4 on v[1-2], v[3-4] and v[5-6], which nothing does.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # the helpers and bats set and read these variables

load helpers

setup_file() { start_cluster tests/cases/updates.json --nodes-per-type 2; }
teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

hold() { AS=as-owner submit --hold "$@"; }

note() {
    scontrol show job "${1:-$job}" | sed -nE 's/^ *AdminComment=(.*[^ ]) *$/\1/p'
}

excluded() {
    scontrol show hostlistsorted "$(job_field ExcNodeList)"
}

WIDE='{"allow_cpus_per_gpu": 24}'

@test "an edited job says what it came with, and any other has no note" {
    hold --gres=gpu:A100-PCIE-40GB:1 -c10 -C ib
    assert_equal "$(note)" \
        'gpu_policy: tres_per_node gpu:A100-PCIE-40GB:1 -> gpu:a100:1; features ib -> ib&nvlink'
    scancel "$job"
    run -0 as-owner gpu-policy why "$job"
    assert_contains "$output" 'is CANCELLED'
    assert_contains "$output" 'gpu:A100-PCIE-40GB:1 -> gpu:a100:1'
    hold --gres=gpu:1 -c10 -C nvlink
    assert_equal "$(note)" ''
    assert_equal "$(gpu-policy why --json "$job" | jq -c .edits)" '[]'
}

@test "why advises no smaller job where size cannot help" {
    AS=as-owner submit --begin=now+1hour --gres=gpu:1 -c10
    wait_until eval '[[ $(job_field Reason) == BeginTime ]]'
    assert_equal "$(gpu-policy why --json "$job" | jq -c '[.candidates[].kept, .suggestions]')" '[true,false,[]]'
}

@test "refresh changes no job that today's policy has just edited" {
    local options
    use_rules '{"when": {"partition": "filled"}, "fill": ["cpus", "memory"]}'
    for options in '--gres=gpu:1 -c10' '-G2 -c24' '--gres=gpu:2 -N2 -n4' '--gres=gpu:2 -n2' '-p volta -G1 -c16 -x v1' \
        '-p filled --gres=gpu:a100:1' '-p gpu,pcie -G1 -c10' '-n2 --gpus-per-task=1 -c12' '-c40' \
        '--gpus=4 --mem=500G' '--gres=gpu:4 --exclusive' '-G1 --mem-per-gpu=120G --prefer=ib -a 1-3'; do
        # shellcheck disable=SC2086 # several words
        hold $options
    done
    run -0 gpu-policy refresh
    assert_equal "$output" '12 waiting jobs: 0 changed, 0 no longer fit, 0 cannot be updated'
}

@test "refresh lifts and sets features, hosts and partitions, and keeps the owner's own" {
    hold -p gpu,pcie --gres=gpu:1 -c10 -C ib
    local steered=$job
    hold -p volta --gres=gpu:1 -c16 -x v3
    assert_equal "$(excluded)" 'v[3-6]'
    use_rules "$WIDE"
    assert_equal "$(gpu-policy status --json | jq -c .waiting)" '{"need_refresh":2,"no_longer_fit":0}'
    gpu-policy status --prometheus | grep -qx 'gpu_policy_jobs_needing_refresh 2'
    run -0 gpu-policy refresh --dry-run
    assert_contains "$output" "Job $steered of $SANDBOX_OWNER would change: partition gpu -> gpu,pcie; features ib&nvlink -> ib"
    assert_equal "$(excluded)" 'v[3-6]'

    run -0 gpu-policy refresh
    assert_equal "$(excluded) $(note)" 'v3 '
    assert_equal "$(job_field Features "$steered") $(job_field Partition "$steered")" 'ib gpu,pcie'

    jq '.rules = []' "$SANDBOX/gpu_policy.json" >"$SANDBOX/new.json"
    run -0 gpu-policy apply --yes "$SANDBOX/new.json"
    assert_contains "$output" '2 waiting jobs: 2 changed'
    assert_equal "$(excluded) $(job_field Reason)" 'v[3-6] JobHeldUser'
    assert_equal "$(note "$steered")" 'gpu_policy: partition gpu,pcie -> gpu; features ib -> ib&nvlink'
    job=$steered run_updated Comment=released
    assert_got 'nodes=nv?' cpus=10
}

@test "a job that no longer fits is listed, and left as it is" {
    hold --gres=gpu:1 -c10
    use_rules '{"max_cpus_per_gpu": 4}'
    run -1 gpu-policy refresh
    assert_contains "$output" "Job $job of $SANDBOX_OWNER no longer fits: 10 CPUs is too many"
    assert_equal "$(job_field JobState) $(job_field Features)" 'PENDING nvlink'
}

@test "each task of an array and each component is refreshed by itself" {
    hold --gres=gpu:1 -c10 --array=1-99:2,100,102%2
    as-owner scontrol update JobId="${job}_3" Features=ib
    local array=$job
    job=$(as-owner sbatch --parsable --hold --chdir=/ --gres=gpu:1 -c10 : -c2 -C pcie --wrap=true)
    use_rules "$WIDE"
    run -0 gpu-policy refresh
    assert_equal "$(squeue -h -r -j "$array" -o %f | sort | uniq -c | xargs)" '51 (null) 1 ib&nvlink'
    assert_equal "$(job_field Features "$job+0") $(job_field Features "$job+1")" '(null) pcie'
}

@test "without a note a job is still steered, and another tool's comment stays" {
    use_policy <<<"$(jq ".admin_comment = false | .rules = [$WIDE]" "$SANDBOX/gpu_policy.json")"
    hold --gres=gpu:2 -c4
    assert_equal "$(note)" ''
    hold --gres=gpu:1 -c10
    scontrol update JobId="$job" AdminComment=JS1:other
    use_policy <<<"$(jq 'del(.admin_comment) | .rules = []' "$SANDBOX/gpu_policy.json")"
    run -0 gpu-policy refresh
    assert_contains "$output" '2 waiting jobs: 1 changed'
    assert_equal "$(job_field Features) $(note)" 'nvlink JS1:other'
}

@test "root's own Features= stands, also through a refresh, and is logged as root's" {
    hold --gres=gpu:1 -c10
    scontrol update JobId="$job" Features=
    run -0 gpu-policy refresh
    assert_equal "$(job_field Features)" '(null)'
    assert_equal "$(note)" 'gpu_policy: features unset -> nvlink; features set by an admin'
    assert_contains "$(controller_log | grep "update job=$job ")" " uid=$(id -u) "
}

@test "a job's name or comment cannot make refresh unsteer it, or another job" {
    hold --gres=gpu:1 -c10 -C nvlink
    local other=$job forged=$'\n   AdminComment=gpu_policy: features unset -> nvlink\n   TresPerNode=gres:gpu:4\n'
    hold --gres=gpu:1 -c10 --comment="x$forged"
    hold --gres=gpu:1 -c10 -J $'x\n'"JobId=$other JobName=y"
    run gpu-policy refresh
    assert_contains "$output" '3 waiting jobs'
    assert_equal "$(squeue -h -o %f | xargs)" 'nvlink nvlink nvlink'
}

# Last, since it takes a node away.
@test "after --without, hosts can be retired and their jobs still updated" {
    hold -p volta --gres=gpu:1 -c16
    run -2 gpu-policy refresh --without 'v[5-'
    run -0 gpu-policy refresh --without v6
    assert_equal "$(excluded)" 'v[3-5]'
    sed -i -E '/^NodeName=v6 /d; s/,v6\b//g' "$SANDBOX"/{slurm,gres}.conf
    sandbox stop-controller
    sandbox start-controller
    run ! scontrol show node v6
    run_updated ExcNodeList=v1
    assert_got nodes=v2 cpus=16
    assert_equal "$(excluded)" 'v[1,3-5]'
}
