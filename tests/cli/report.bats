# gpu-policy report, on saved logs. tests/cluster/living.bats has it read a real one.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

setup() {
    enter_site
    cp "$PROJECT/tests/cli/slurmctld.log" .
}

COUNTS='[.[] | [.name, .refused, .warned, .audited]]'

@test "faults are counted by code, user, rule, day and request" {
    run -0 gpu-policy report --json slurmctld.log
    assert_json '[.refused, .warned, .audited, .accepted, .test_only]' '[1,1,1,1,1]'
    assert_json ".by_code | $COUNTS" '[["too-many-cpus",1,1,0],["too-long",0,0,1],["too-much-memory",1,0,0]]'
    assert_json ".by_user | $COUNTS" '[["1002",0,0,1],["ada",1,0,0],["bob",0,1,0]]'
    assert_json ".by_rule | $COUNTS" '[["no rule",0,1,0],["rules[2]",1,0,0]]'
    assert_json ".by_day | $COUNTS" '[["2025-03-01",0,1,1],["2025-03-02",1,0,0]]'
    run -0 gpu-policy report slurmctld.log
    assert_contains "$output" "  2 jobs: too-many-cpus, limit 6, from ada (train), bob (lr=0.1?rule=7)
    tres_per_job=gpu:1 cpus_per_task=40"
}

@test "it reads every LogTimeFormat, syslog and the journal" {
    local stamp
    while IFS='|' read -r stamp day; do
        run -0 gpu-policy report --json < <(sed "s/^\[[^]]*\] /$stamp/" slurmctld.log)
        assert_json '[.refused, .warned, .audited, .by_day[].name] | join(" ")' "1 1 1$day"
    done <<'END'
[2025-12-26T08:20:46] | 2025-12-26
[2025-12-26T08:20:47+00:00] | 2025-12-26
[2025-12-26T08:20:48.803-05:00] | 2025-12-26
[2025-12-26T08:20:48Z] | 2025-12-26
[30595] |
[Dec 26 08:20:50] | Dec 26
[Dec  6 08:20:51.587505  5739 srvcn        0x7f359f3fa6c0] | Dec  6
Dec 06 08:20:50 head slurmctld[7]: slurmctld: | Dec 06
2025-12-26T08:20:46+0100 head slurmctld[7]: [30595] | 2025-12-26
slurmctld: |
|
END
}

@test "days without a year go by their months" {
    run -0 gpu-policy report --json < <(sed 's/^.2025-03-01T/[Mar 01 /; s/^.2025-03-02T/[Apr 02 /' slurmctld.log)
    assert_json '[.by_day[].name]' '["Mar 01","Apr 02"]'
}

@test "a log gives one result however it was saved, split or torn by a crash" {
    local form clean
    clean=$(gpu-policy report slurmctld.log)
    for form in "${FORMS[@]}"; do
        assert_equal "$(save_as "$form" <slurmctld.log | gpu-policy report)" "$clean"
    done
    assert_equal "$(gpu-policy report <(head -2 slurmctld.log) <(tail -n +3 slurmctld.log))" "$clean"
    assert_equal "$(sed '3s/^/\x00\x00\x00/' slurmctld.log | gpu-policy report)" "$clean"
}

@test "a log that is packed or absent is an error, and gives no report" {
    gzip --no-name --keep slurmctld.log
    run -1 --separate-stderr gpu-policy report slurmctld.log slurmctld.log.gz
    assert_equal "$output" ""
    assert_contains "$stderr" "slurmctld.log.gz:1: error: "
    assert_contains "$stderr" "unpack"
    run -2 gpu-policy report absent.log
    run -0 gpu-policy report <<<"sched: nothing of ours"
    assert_contains "$output" "<stdin> holds no decision"
}

@test "a common request outlasts a flood of rare ones, and the other counts stay exact" {
    seq 30000 | sed 's/.*/gpu_policy: submit user=eve uid=1 verdict=warn code=denied request="num_tasks=&"/' >flood.log
    run -0 gpu-policy report --json slurmctld.log flood.log slurmctld.log
    assert_json '[.warned, .dropped_requests, .by_request[0].refused, (.by_request | length < 20000)]' \
        '[30002,true,2,true]'
}

@test "what a log holds cannot reach the terminal as control codes" {
    run -0 gpu-policy report < <(sed $'s/ada/a\e[31m/; s/train/\e[0m/; s/gpu:1/\e/; s/too-long/\e/' slurmctld.log)
    assert_lacks "$output" $'\e'
}

@test "accepted jobs that audit would have narrowed or moved are counted apart" {
    local fields
    for fields in 'audit code=renamed,narrowed' 'audit code=moved,narrowed' 'enforce code=narrowed'; do
        sed -n "s/enforce code=pair/$fields/p" slurmctld.log
    done >edits.log
    run -0 gpu-policy report --json edits.log
    assert_json '[.audited, .accepted, (.by_edit[] | .name, .audited)]' '[0,3,"narrowed",2,"moved",1]'
    run -0 gpu-policy report edits.log
    assert_contains "$output" $'2 jobs would be narrowed, such as\n    ada: tres_per_job=gpu:2'
}
