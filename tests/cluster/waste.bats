# gpu-policy waste on what a real slurmdbd recorded of a cluster with no plugin and no policy.
# shellcheck disable=SC2154 # the helpers and bats set these

load helpers

setup_file() {
    start_cluster - --no-plugin --no-policy --accounting --conf AccountingStorageTRES=gres/gpu <<'NODES'
{"version": 1, "node_types": {
  "a": {"gpus": {"a100": 4}, "cpus": 16, "memory": "64G", "hosts": "a1", "partitions": ["a"]},
  "v": {"gpus": {"v100": 2}, "cpus": 8, "memory": "32G", "hosts": "v1", "partitions": ["v"]}}}
NODES
}
teardown_file() { stop_cluster; }

# recorded JOB COLUMN: of its first run, with times in seconds.
recorded() {
    SLURM_TIME_FORMAT=%s sacct --duplicates --allocations --noheader --parsable2 --jobs="$1" --format="$2" | head -1
}

has_ended() { [[ $(recorded "$1" End) == [0-9]* ]]; }

# assert_seconds JQ-PATH EXPECTED: of GPU hours in $output.
assert_seconds() { assert_equal "$(jq "$1 * 3600 | round" <<<"$output")" "$2"; }

@test "its hours are the GPUs that status calls unusable, times the seconds that sacct has" {
    local hog waiter crowder
    AS=as-owner start_job -p a --gres=gpu:1 -c 12 --mem=1G
    hog=$job
    start_job -p v --mem=20G --requeue
    crowder=$job
    submit -p a --gres=gpu:4 --mem=1G
    waiter=$job
    submit -p v --gres=gpu:1 --mem=1G --hold
    run --separate-stderr gpu-policy status --json --policy - <<<'{"version": 1, "discover": true}'
    assert_equal "$(jq -c '.running | [.jobs[0].unusable_gpus, .crowded_nodes[0].unusable_gpus]' <<<"$output")" '[2,2]'

    sleep 2
    scancel "$waiter"
    sleep 1
    scancel "$hog"
    # Unless it is asked, sacct shows only the last run of a requeued job.
    scontrol requeuehold "$crowder"
    for job in "$hog" "$waiter" "$crowder"; do wait_until has_ended "$job"; done

    local hogged=$(($(recorded "$hog" End) - $(recorded "$hog" Start)))
    local crowded=$(($(recorded "$crowder" End) - $(recorded "$crowder" Start)))
    local waited=$(($(recorded "$waiter" End) - $(recorded "$waiter" Eligible)))
    run -0 as-owner gpu-policy waste --json
    assert_seconds .gpu_hours.used "$hogged"
    assert_seconds .gpu_hours.stranded $((2 * hogged + 2 * crowded))
    assert_seconds .gpu_hours.stranded_while_jobs_waited $((2 * waited))
    assert_seconds "(.by_user[] | select(.name == \"$SANDBOX_OWNER\").gpu_hours.stranded)" $((2 * hogged))

    local live=$output
    run -0 gpu-policy waste --json - < <(sacct --allusers --duplicates --parsable2 --starttime=now-1hours \
        --format=JobID,User,Account,Partition,ReqTRES,AllocTRES,NodeList,Eligible,Start,End)
    assert_equal "$output" "$live"
}

@test "a period that is given is all counted, and sacct is asked for it" {
    run -0 gpu-policy waste --json --since now-2hours
    assert_equal "$(jq '.gpu_hours | .used + .stranded + .idle | round' <<<"$output")" 12
    run -1 gpu-policy waste --since now-9days --until now-8days
    assert_contains "$output" 'no job of the history ran in the period'
}
