# gpu-policy replay on what a real slurmdbd recorded of a cluster without the plugin.
# shellcheck disable=SC2154 # the helpers and bats set these

load helpers

# past_script NAME DIRECTIVE: a job whose options accounting never sees.
past_script() {
    printf '#!/bin/sh\n#SBATCH %s\ntrue\n' "$2" >"$SANDBOX/work/$1.sh"
    sbatch --quiet "$1.sh"
}

# slurmdbd may hear of a job's end before it has the rest.
all_recorded() {
    (($(sacct --allocations --parsable2 --starttime=now-1hours --format=State,AllocTRES | grep -c '^COMPLETED|.*cpu=') == 12))
}

setup_file() {
    start_cluster tests/cli/site.json --no-plugin --accounting --nodes-per-type 2 \
        --conf AccountingStorageTRES=gres/gpu,gres/gpu:a100
    cd "$SANDBOX/work" || return
    past_script fits '--gres=gpu:a100:2 -N2 -c 24 --mem=256G -p long'
    past_script spread '--gpus=16 -p short'
    past_script plain '-c 30'
    past_script steered '--gres=gpu:a100:1 -c 7'
    past_script cpus '--gres=gpu:1 -n 5 -p short'
    past_script memory '--gpus=1 --mem-per-gpu=49153M -p short'
    past_script whole '--gres=gpu:1 --exclusive -p short'
    sbatch --quiet --gpus=1 --cpus-per-gpu=13 -C 'big|dense' -J 'a|b' --wrap=$'true | true\ntrue'
    sbatch --quiet -p short --gpus=1 -c 4 --wrap=true : -p short --gpus=1 -c 5
    srun --quiet -p short --gpus=1 --mem=0 true 3>&-
    salloc --quiet -p short --gpus=1 -c 4 srun true 3>&-
    wait_until all_recorded
}
teardown_file() { stop_cluster; }

assert_counts() {
    assert_equal "$(jq -c '[.jobs, .gpu_jobs, .refused, .changed, .unchanged, .skipped]' <<<"$output")" \
        '[12,11,6,1,5,0]'
    assert_equal "$(jq -c '[.by_code[] | select(.refused > 0) | [.name, .refused]]' <<<"$output")" \
        '[["too-many-cpus",3],["whole-node",2],["too-much-memory",1]]'
}

@test "it runs sacct, whatever format the user has set for that" {
    SACCT_FORMAT=JobName SLURM_TIME_FORMAT=relative run -0 gpu-policy replay --json
    assert_counts
    run -0 gpu-policy replay --json --since now-9days --until now-8days
    assert_equal "$(jq .jobs <<<"$output")" 0
}

@test "it reads sacct's own --parsable2 and --parsable, with steps, and bars in jobs' texts" {
    local flag fields=JobID,JobName,ReqTRES,User,Partition,State,AllocTRES,Constraints,Timelimit,SubmitLine
    for flag in --parsable2 --parsable; do
        run -0 gpu-policy replay --json - < <(sacct --starttime=now-1hours "$flag" --delimiter='^|^' --format="$fields")
        assert_counts
    done
}

@test "sacct's aligned columns, and its own errors, are named" {
    run -1 gpu-policy replay - < <(sacct --format=JobID,ReqTRES)
    assert_contains "$output" "run sacct with --parsable2"
    run -2 --separate-stderr gpu-policy replay --since soon
    assert_equal "$output" ""
    assert_contains "$stderr" "sacct failed: "
}

@test "diff --since counts the past jobs whose verdict changes" {
    jq '.rules += [{mode: "warn"}]' "$PROJECT/tests/cli/site.json" >"$SANDBOX/warn.json"
    run -0 --separate-stderr gpu-policy diff --json --since now-1hours "$PROJECT/tests/cli/site.json" "$SANDBOX/warn.json"
    assert_equal "$(jq -c '.history | [.jobs, .other_verdict]' <<<"$output")" '[12,6]'
}

# assert_uses_the_cluster ARGUMENT...
assert_uses_the_cluster() {
    local live
    live=$(gpu-policy "$@" --json --cluster)
    assert_equal "$live" "$(gpu-policy "$@" --json --facts site.facts)"
    [[ $live != "$(gpu-policy "$@" --json)" ]] || fail "--cluster changes nothing in: $*"
}

@test "--cluster lowers a table that claims too much, as saved facts do" {
    cd "$SANDBOX"
    gpu-policy cluster >site.facts
    jq '.node_types[].cpus += 16' "$PROJECT/tests/cli/site.json" >larger.json
    assert_uses_the_cluster table larger.json
    assert_uses_the_cluster replay --policy larger.json
    assert_uses_the_cluster diff "$PROJECT/tests/cli/site.json" larger.json
}
