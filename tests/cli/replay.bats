# gpu-policy replay, on files. tests/cluster/replay.bats runs it on a real sacct.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets $stderr, and runs each test in a subshell

load helpers

setup() {
    enter_site
    cp "$PROJECT/tests/cli/history.txt" .
}

# replay LINE...
replay() {
    run -0 gpu-policy replay --json - < <(printf '%s\n' "$@")
}

# assert_judged REQUEST CODES REQ-TRES [ALLOC-TRES [SUBMIT-LINE]]: of one job with faults.
assert_judged() {
    replay 'JobID|Partition|ReqTRES|AllocTRES|SubmitLine' "1|short|$3|${4:-}|${5:-}"
    assert_json '[.by_code[].name] | join(" ")' "$2"
    assert_json '.by_code[0].examples[0].request' "$1"
}

# assert_passes REQ-TRES [ALLOC-TRES [SUBMIT-LINE]]
assert_passes() {
    replay 'JobID|Partition|ReqTRES|AllocTRES|SubmitLine' "1|short|$1|${2:-}|${3:-}"
    assert_json '[.refused, .changed + .unchanged]' '[0,1]'
}

@test "jobs are counted by outcome, code, edit, partition and user, and steps are not" {
    run -0 gpu-policy replay --json history.txt
    assert_json '[.jobs, .gpu_jobs, .refused, .changed, .unchanged, .skipped]' '[5,4,2,1,2,0]'
    assert_json '[.by_code[] | [.name, .refused]]' '[["too-many-cpus",2],["too-much-memory",1]]'
    assert_json '.by_edit[] | select(.name == "features") | .examples[0] | [.job, .finding]' '["104+1","unset -> big"]'
    assert_json '[.by_partition[] | [.name, .refused, .changed]]' '[["short",2,0],["gpu",0,1],["cpu",0,0]]'
    assert_json '[.by_user[] | [.name, .refused, .changed]]' '[["bob",1,1],["ada",1,0],["eve",0,0]]'
}

@test "the report has examples, and says what was not judged" {
    run -0 --separate-stderr gpu-policy replay history.txt
    assert_equal "$stderr" ""
    assert_equal "${lines[0]}" "5 jobs, 4 with GPUs"
    assert_equal "${lines[1]}" "  refused    2  40.0%"
    assert_contains "$output" "  too-many-cpus: job 102 of ada
    sbatch --gres=gpu:1 --cpus-per-task=16 --mem=16G --partition=short --time=2880
    16 CPUs is too many for 1 "
    output=$(tr -s ' \n' ' ' <<<"${output#*Not judged:}")
    assert_contains "$output" "the history lacks them: Group, Reservation, Constraints, SubmitLine."
    assert_contains "$output" "The options of 5 jobs: accounting does not record #SBATCH lines"
    replay 'JobID|ReqTRES' '1|cpu=1,node=1' '2|'
    assert_json .skipped 1
    assert_contains "$output" "AccountingStorageTRES lists gres/gpu"
}

@test "rules see the recorded user, group, account, QOS and time, and modes are counted apart" {
    set_rules '{"when": {"account": "physics"}, "mode": "warn"}' '{"when": {"user": "bob"}, "mode": "audit"}'
    run -0 gpu-policy replay --json history.txt
    assert_json '[.refused, .warned, .audited, .changed]' '[0,1,1,0]'
    set_rules '{"when": {"group": "guests"}, "deny": "No."}' '{"when": {"qos": "low"}, "max_time": "1:00:00"}'
    replay 'JobID|User|Group|QOS|Timelimit|ReqTRES' '1|ada|guests|normal||gres/gpu=1' \
        '2|ada|staff|low|02:00:00|gres/gpu=1' '3|ada|staff|low|365-00:00:00|gres/gpu=1'
    assert_json '[.by_code[] | [.name, .examples[0].job]]' '[["denied","1"],["too-long","2"]]'
    assert_json '[.by_edit[].name]' '["time_limit"]'
}

@test "totals become a request that is no larger than they are" {
    assert_judged 'sbatch --gres=gpu:2 --nodes=2 --cpus-per-task=10 --mem=1G --partition=short' too-many-cpus \
        cpu=20,gres/gpu=4,mem=2G,node=2
    assert_passes cpu=18,gres/gpu=4,mem=192G,node=2
    assert_passes cpu=13,gres/gpu=3,mem=100G,node=2
    assert_passes cpu=1,gres/gpu=16,mem=100M,node=1 cpu=2,gres/gpu=16,mem=200M,node=2
    assert_judged 'sbatch --gres=gpu:9 --partition=short' too-many-gpus cpu=1,gres/gpu=9,node=1 gres/gpu=9,node=1
    assert_judged 'sbatch --gres=gpu:1 --exclusive --partition=short' whole-node \
        cpu=1,gres/gpu=1,node=1 cpu=36,gres/gpu=8,node=1
    set_rules '{"max_memory_per_gpu": "47000M", "forbid": "--mem", "without_gpu": "reject"}'
    assert_passes cpu=1,gres/gpu=1,mem=45.90G,node=1
    assert_passes cpu=1,gres/shard=1,node=1
    assert_judged 'sbatch --gres=gpu:1 --mem-per-gpu=48G --partition=short' too-much-memory gres/gpu=1,mem=48G
}

@test "a command line is believed where it is whole and the totals bear it out" {
    local one=cpu=1,gres/gpu=1,mem=384G,node=1
    assert_passes $one '' '/usr/bin/srun -G1 --site-option python -u train.py'
    assert_json .as_typed 1
    assert_judged 'sbatch --gpus=1 --cpus-per-gpu=9' too-many-cpus $one '' 'sbatch -G1 --cpus-per-gpu=9 --wrap sleep 9'
    assert_judged 'sbatch --gres=gpu:1 --mem=384G --partition=short' too-much-memory $one '' \
        'sbatch -G1 --wrap sleep 9 --mem=384G'
    assert_judged 'sbatch --gres=gpu:1 --mem=0 --partition=short' whole-node $one '' 'sbatch --mem=0 job.sh'
    assert_judged 'sbatch --gres=gpu:k80:1 --partition=short' retired-model gres/gpu=1 '' 'sbatch -G k80:1 job.sh'
    assert_judged 'srun --gres=gpu:1 --cpus-per-task=9 --partition=short' too-many-cpus cpu=9,gres/gpu=1 '' \
        'srun -G1 -J two words -c 9 true'
}

@test "bars and line ends in names, constraints and commands stay in their fields, or the row is counted as unclear" {
    local tres=cpu=13,gres/gpu=1,node=1
    replay 'JobID|JobName|ReqTRES|User|Constraints|SubmitLine' \
        "1|a|$tres|ada|big|sbatch -C big --wrap a" \
        "2|two" "lines|$tres|bob||sbatch --wrap one" 'two | three' '' 'four' \
        "3|c|$tres|eve||sbatch job.sh"
    assert_json '[.jobs, .refused, [.by_user[].name]]' '[3,3,["ada","bob","eve"]]'
    replay 'JobID|Constraints|User|ReqTRES' "1|big|dense|ada|$tres"
    assert_contains "$(jq -r '.by_code[0].examples[0].request' <<<"$output")" "--constraint='big|dense'"
    replay 'JobID|JobName|User|Constraints|ReqTRES' "1|a|ada|big|dense|$tres"
    assert_json '[.refused, .skipped]' '[0,1]'
    assert_contains "$output" "1 job whose fields cannot be told apart"
}

# assert_same_report <HISTORY
assert_same_report() {
    assert_equal "$(gpu-policy replay - 2>&1)" "$(gpu-policy replay history.txt)"
}

@test "a history gives one result however it was saved" {
    local form
    for form in "${FORMS[@]}"; do
        save_as "$form" <history.txt | assert_same_report
    done
    for form in 's/$/|/' 's/|/;/g' 's/|/\t/g' 's/|/ | /g' 's/|/^|^/g' 's/|/","/g; s/.*/"&"/' '1s/.*/\U&/' \
        '1s/.*/\L&/' '1i GPU jobs, March\n$ sacct -P -o JobID,User,ReqTRES\n' '3a |||||||' '1h; 4G' \
        's/\([^|]*\)|\(.*\)/\2|\1/' '1s/$/|State/; 1!s/$/|CANCELLED by 0/'; do
        sed "$form" history.txt | assert_same_report || fail "after: $form"
    done
}

# assert_unreadable SED-SCRIPT ERROR
assert_unreadable() {
    run -1 --separate-stderr gpu-policy replay - < <(sed "$1" history.txt)
    assert_equal "$output" ""
    assert_contains "$stderr" "<stdin>$2"
}

@test "a history that cannot be read gives an error with its line, and no report" {
    assert_unreadable 1d ": error: there is no header line"
    assert_unreadable d ": error: there is no header line"
    assert_unreadable '1s/TRES/CPUS/g' ":1: error: the header has no ReqTRES column"
    assert_unreadable 's/|/    /g' ":1: error: these columns are aligned with blanks; run sacct with --parsable2"
    assert_unreadable 's/|/,/g' ":2: error: this row has 18 fields, but the header has 8; TRES lists hold commas"
    assert_unreadable '7s/|normal.*//' ":7: error: this row has 4 fields, but the header has 8"
    assert_unreadable '4s/cpu=16/cpu=many/' ":4: error: 'billing=16,cpu=many,"
    assert_unreadable '4s/2-00:00:00/2 days/' ":4: error: '2 days' is not a Timelimit"
    assert_unreadable 's/|/;/g; 5s/bob/"bob/' ":5: error: a \" is never closed"
    run -1 gpu-policy replay - < <(gzip <history.txt)
    assert_contains "$output" "unpack a compressed file"
    run -1 gpu-policy replay - < <(iconv -t utf-16le <history.txt)
    assert_contains "$output" "save UTF-16 as UTF-8"
}

@test "only the first ten users are listed, unless --all" {
    { echo 'JobID|User|ReqTRES' && seq 12 | sed 's/.*/&|user&|cpu=99,gres\/gpu=1/'; } >many.txt
    run -0 gpu-policy replay many.txt
    assert_contains "$output" "and 2 more, which --all shows"
    run -0 gpu-policy replay --all many.txt
    assert_equal "$(grep -c '^  user[0-9]' <<<"$output")" 12
}

@test "progress goes only to a terminal" {
    { echo 'JobID|ReqTRES' && seq 40000 | sed 's/$/|cpu=1/'; } >long.txt
    assert_contains "$(on_terminal gpu-policy replay long.txt)" $'\r40000 jobs (100%)'
    assert_lacks "$(gpu-policy replay long.txt 2>&1)" $'\r'
}

@test "with no file it needs sacct" {
    run -2 --separate-stderr env PATH=/nowhere "$(command -v gpu-policy)" replay
    assert_equal "$output" ""
    assert_equal "$stderr" "gpu-policy: error: cannot run sacct: it is not in PATH"
    run -2 gpu-policy replay --since now-1days history.txt
}

@test "each job is judged by the rules of its own day, or else by today's, with a word of that" {
    set_rules '{"deny": "Closed.", "from": "2020-03-01", "until": "2020-03-31"}'
    printf '%s|cpu=1,gres/gpu=1\n' 2020-02-29T23:59:59 2020-03-31T23:59:59 3/15/2020 | sed '1i Submit|ReqTRES' >dated.txt
    run -0 gpu-policy replay --json dated.txt
    assert_json '[.refused, .unchanged + .changed]' '[1,2]'
    assert_contains "$(jq -r '.not_judged[]' <<<"$output")" "The dates of 1 job,"
}

@test "a job with shards is held to as many shards' share" {
    jq '.node_types.big.shards_per_gpu = 4' gpu_policy.json >shards.json
    run -0 gpu-policy replay --json --policy shards.json - <<<'JobID|Partition|ReqTRES
1|long|cpu=9,gres/shard=3
2|long|cpu=9,gres/shard=2'
    assert_json '[.refused, .by_code[].examples[].job]' '[1,"2"]'
}
