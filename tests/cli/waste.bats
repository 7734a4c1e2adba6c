# gpu-policy waste, on files. tests/cluster/waste.bats runs it on a real sacct.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets $stderr, and runs each test in a subshell
#
# Each GPU of site.facts comes with 4 CPUs and 16G. history.txt spans ten hours of ten GPUs:
#
#   job  node  holds             from  to    used  strands         while a job waits
#   1    g1    1 GPU, 12 CPUs    20:00 02:00 6     2 GPUs, 12 h    job 3, from 23:00: 6 h
#   2    g2    2 GPUs, 40G       22:00 00:00 4     1 GPU, 2 h      job 3, from 23:00: 1 h
#   3    both  8 GPUs, its share 02:00 05:00 24
#   4    v1    no GPU, 8 CPUs    04:00 06:00 0     2 GPUs, 4 h     job 5, for half an hour: 1 h

load helpers

setup() {
    enter_site
    cp "$PROJECT"/tests/cli/waste/* .
    export TZ=UTC
}

waste() { run -0 --separate-stderr gpu-policy waste --facts site.facts "$@"; }

# study ROW...: each is "USER PARTITION TRES NODES ELIGIBLE START END", with hours of one day.
study() {
    printf '%s\n' "$@" | awk -v OFS='|' '
        function at(hour) { return hour ~ /^[0-9]/ ? sprintf("2030-03-01T%02d:00:00", hour) : hour }
        BEGIN { print "JobID|User|Partition|AllocTRES|NodeList|Eligible|Start|End" }
        { print NR, $1, $2, $3, $4 == "-" ? "None assigned" : $4, at($5), at($6), at($7) }' >study.txt
    waste --json study.txt "${flags[@]}"
}

# assert_hours '[USED,STRANDED,WAITED,IDLE]'
assert_hours() { assert_json '[.gpu_hours[] + 0]' "$1"; }

# assert_table VIEW ROWS
assert_table() { assert_json "[.by_$1[] | [.name, .gpu_hours[] + 0]]" "$2"; }

assert_assumed() { assert_contains "$(jq -r '.assumptions[]' <<<"$output")" "$1"; }

@test "every GPU hour is used, stranded or idle, and each table adds up" {
    waste --json history.txt
    assert_json '[.since, .until, .nodes, .gpus, .jobs, .gpu_jobs]' '["2030-01-31T20:00:00","2030-02-01T06:00:00",3,10,4,3]'
    assert_json '.gpu_hours | keys_unsorted' '["used","stranded","stranded_while_jobs_waited","idle"]'
    assert_hours '[34,18,8,48]'
    assert_table account '[["physics",30,12,6],["biology",4,6,2]]'
    assert_table user '[["ada",6,12,6],["eve",0,4,1],["bob",4,2,1],["joe",24,0,0]]'
    assert_table partition '[["gpu",34,14,7],["old",0,4,1]]'
    assert_table model '[["a100",34,14,7,32],["v100",0,4,1,16]]'
    assert_table month '[["2030-01",8,10,3,22],["2030-02",26,8,5,26]]'
    assert_assumed '1 job on several nodes: split evenly'
}

@test "the choice of shares counts the jobs that pass each, and a job at a share passes none" {
    waste --json history.txt
    assert_json '[.shares[] | [.times + 0, (.part_of_jobs, .part_of_users | . * 3 | round), .stranded_hours + 0]]' \
        '[[1,2,2,14],[1.25,1,1,12],[1.5,1,1,12],[2,1,1,12]]'
    assert_json '.stranded_hours_without_gpus + 0' 4
}

@test "a period that is given cuts jobs off, and counts empty nodes" {
    waste --json --since 2030-02-01 --until 2030-02-01T01:00 history.txt
    assert_hours '[1,2,2,7]'
    assert_json .jobs 1
    waste --json --until 2030-02-02 history.txt
    assert_hours '[34,18,8,228]'
    TZ=JST-9 waste --json history.txt
    assert_table month '[["2030-01",8,10,3,22],["2030-02",26,8,5,26]]'
}

@test "stranded hours are owed by how far each job is over, in what the free GPUs lack" {
    study 'ada gpu cpu=10,gres/gpu=1 g1 0 0 4' 'bob gpu cpu=6,gres/gpu=1 g1 0 0 4'
    assert_table user '[["ada",4,6,0],["bob",4,2,0]]'
    study 'ada gpu cpu=8,gres/gpu=1,mem=1G g1 0 0 4' 'bob gpu cpu=4,gres/gpu=1,mem=20G g1 0 0 4'
    assert_table user '[["ada",4,4,0],["bob",4,0,0]]'
    study 'ada gpu cpu=7,gres/gpu=1 g1 0 0 4' 'bob gpu cpu=1,gres/gpu=1 g1 0 0 4'
    assert_hours '[8,0,0,32]'
}

@test "a wait counts only for a job that is eligible, and wants such a GPU in such a partition" {
    local hog='ada gpu cpu=16,gres/gpu=1 g1 0 0 4' waiter
    for waiter in 'old gres/gpu=1 - 1' 'all gres/gpu:v100=1 - 1' 'gpu cpu=1 - 1' 'gpu gres/gpu=1 - Unknown'; do
        study "$hog" "bob $waiter Unknown Unknown"
        assert_hours '[4,12,0,24]'
    done
    study "$hog" 'bob old,gpu gres/gpu=1 - 1 Unknown Unknown' 'bob all gres/gpu:a100=1 - 0 2 2'
    assert_hours '[4,12,12,24]'
    study "$hog" 'bob gpu gres/gpu=1 - 3 None 4' 'bob all gres/gpu=1 - 0 None 1'
    assert_hours '[4,12,6,24]'
}

@test "a policy's shares replace the natural ones, for its users and with no cluster at all" {
    echo '{"version": 1, "node_types": {"g": {"hosts": "g[1-2]", "gpus": {"a100": 4}, "cpus": 16}},
        "rules": [{"max_cpus_per_gpu": 2}, {"when": {"user": "bob"}, "max_cpus_per_gpu": 8}]}' >two.json
    study 'ada gpu cpu=6,gres/gpu=1 g1 0 0 4' 'bob gpu cpu=8,gres/gpu=1 g1 0 0 4'
    assert_table user '[["bob",4,5.333333,0],["ada",4,2.666667,0]]'
    run -0 --separate-stderr gpu-policy waste --json --policy two.json study.txt
    assert_hours '[8,4,0,20]'
    assert_table user '[["ada",4,4,0],["bob",4,0,0]]'
    assert_json '[.shares[].part_of_jobs + 0]' '[1,1,0.5,0]'
    echo '{"version": 1, "discover": true, "rules": [{"max_cpus_per_gpu": 8}]}' >eight.json
    flags=(--policy eight.json)
    study 'ada gpu cpu=8,gres/gpu=1 g1 0 0 1'
    assert_table user '[["(within their share)",0,2,0],["ada",1,0,0]]'
}

@test "memory that Slurm does not count strands nothing" {
    sed -i s/CR_CORE_MEMORY/CR_CORE/ site.facts
    waste --json history.txt
    assert_hours '[34,16,7,50]'
}

@test "a node with two models follows each, and shards are a part of a GPU" {
    sed -i 's/gpu:v100:2/gpu:v100:1,gpu:t4:1/' site.facts
    study 'ada old cpu=8,gres/gpu:t4=1 v1 0 0 2'
    assert_table model '[["v100",0,2,0,0],["a100",0,0,0,16],["t4",2,0,0,0]]'
    study 'ada old cpu=8,gres/gpu=1 v1 0 0 2'
    assert_assumed '1 job with no GPU type on record'
    echo '{"version": 1, "discover": true, "node_types": {"g": {"hosts": "g[1-2]", "gpus": {"a100": 4},
        "shards_per_gpu": 4}}}' >shards.json
    flags=(--policy shards.json)
    study 'ada gpu cpu=1,gres/shard=1 g1 0 0 4' 'bob gpu cpu=7,gres/shard=2 g1 0 0 4' 'eve gpu gres/gpu=1 g2 0 0 0'
    assert_table user '[["bob",2,4,0],["ada",1,0,0],["eve",0,0,0]]'
}

@test "jobs that still run, or that today's nodes could not hold, are counted and named" {
    study 'ada gpu cpu=16,gres/gpu=2 g1 0 0 Unknown' 'bob gpu cpu=4,gres/gpu=8 g2 0 0 3' 'eve gpu gres/gpu=1 g9 0 0 3'
    assert_hours '[18,6,0,6]'
    assert_assumed '1 job with no end yet'
    assert_assumed '1 job with more GPUs than the node has free today'
    assert_assumed '1 job on GPUs or shards that are not known today'
    study 'ada gpu cpu=16 g1 0 0 1'
    assert_contains "$stderr" 'AccountingStorageTRES lists gres/gpu'
    assert_assumed "All jobs are one user's. Under PrivateData=jobs"
}

@test "a history gives the same hours however it was saved, sorted or joined" {
    local form
    for form in "${FORMS[@]}"; do
        waste --json - < <(save_as "$form" <history.txt)
        assert_hours '[34,18,8,48]'
    done
    waste --json - < <(sed 1q history.txt && sed 1d history.txt | tac | tr T ' ' | sed 's/|/ | /g')
    assert_hours '[34,18,8,48]'
    waste --json - < <(cat history.txt history.txt)
    assert_hours '[34,18,8,48]'
}

@test "the text has the totals, ten rows of a table or with --by all, and no promise" {
    waste history.txt
    assert_equal "${lines[0]}" '4 jobs on 3 nodes with 10 GPUs, from 2030-01-31T20:00:00 to 2030-02-01T06:00:00'
    assert_contains "$(tr -s ' ' <<<"$output")" ' stranded 18.0 18.0%
 ... while GPU jobs waited 8.0 8.0%'
    assert_contains "$(tr -s ' ' <<<"$output")" ' ada 6.0 12.0 66.7% 6.0'
    assert_lacks "$output" sav
    study user{1..12}' gpu cpu=1 g1 0 0 1'
    waste study.txt
    assert_contains "$output" 'And 2 more, which --by user shows.'
    waste --by user study.txt
    assert_equal "$(grep -c '^  user[0-9]' <<<"$output")" 12
    assert_lacks "$output" 'by account'
}

@test "the page has every table and a bar for each month, and names stay text" {
    sed -i "s/ada/<script>\&'\\x1b\\xff/" history.txt
    waste --html history.txt
    assert_equal "$(grep -c '<table>' <<<"$output") $(grep -c 'class="month"' <<<"$output")" '7 2'
    assert_contains "$output" '<div class="waited" style="width: 7.50%"></div><div class="stranded" style="width: 17.50%">'
    assert_contains "$output" '<td>&#60;script&#62;&#38;&#39;??</td>'
    run ! grep -Ei '<script|src=|href=|url\(|@import' <<<"$output"
}

# assert_fails STATUS COMPLAINT SED-SCRIPT [FLAG...]
assert_fails() {
    run "-$1" --separate-stderr gpu-policy waste --facts site.facts "${@:4}" - < <(sed "$3" history.txt)
    assert_equal "$output" ""
    assert_contains "$stderr" "$2"
}

@test "what cannot be read gives its cause, and no report" {
    assert_fails 1 ':1: error: the header lacks NodeList, Start;' '1s/NodeList/Nodes/; 1s/Start/Submit/'
    assert_fails 1 ":2: error: '1/31/2030 20:00:00' is not a time" '2s|2030-01-31T|1/31/2030 |'
    assert_fails 1 ":2: error: '2030-02-30T02:00:00' is not a time" '2s|02-01|02-30|'
    assert_fails 1 ":2: error: '47514' is not a time" '2s|2030-01-31T20:00:00|47514|'
    assert_fails 1 ":5: error: 'g[1-' is not a NodeList" 's/2]//'
    assert_fails 1 'no job of the history ran in the period' '' --until 2030-01-01
    assert_fails 2 "--since needs a time such as" '' --since now-3months
    assert_fails 2 '--since must be before --until' '' --since 2030-01-02 --until 2030-01-01
    assert_fails 2 '--by takes account, user' '' --by job
    assert_fails 2 'choose --json or --html' '' --json --html
    run -2 gpu-policy waste history.txt
    assert_contains "$output" 'run this on the cluster, or give --facts'
}
