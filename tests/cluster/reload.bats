#!/usr/bin/env bats
# The life of a policy in a real slurmctld, while jobs stream in. Policy N allows N CPUs a GPU
# and has "policy-N" as its help, so a refusal shows by what, and by whether one policy, it was judged.
# shellcheck disable=SC2030,SC2031 # bats runs a test and its teardown in one shell

load helpers

policy() {
    cat <<JSON
{"version": 1, "help": "policy-$1", "rules": [${2:-}],
 "node_types": {"n": {"gpus": {"a100": 2}, "cpus": 32, "memory": "64G", "cpus_per_gpu": $1}}}
JSON
}

start() {
    start_cluster - --controller-env "LD_PRELOAD=$TROUBLE/trouble.so" "$@" < <(policy 4)
    export FILE=$SANDBOX/gpu_policy.json KEPT=$SANDBOX/state/gpu_policy.kept.json
}

setup_file() {
    export TROUBLE=$BATS_FILE_TMPDIR
    cc -D_GNU_SOURCE -shared -fPIC -o "$TROUBLE/trouble.so" tests/cluster/trouble.c -ldl
    start
}

teardown_file() {
    stop_cluster
}

setup() {
    policy 4 | save
    wait_until judged_by 4
    wait_until cmp -s "$FILE" "$KEPT"
    : >"$SANDBOX/log/slurmctld.log"
}

teardown() {
    rm -f "$TROUBLE"/{slow,full}-*
    stop_stream || true
    [[ ! ${backup:-} ]] || stop_cluster
}

# The answer to a job that every policy here refuses, on one line.
ask() {
    sbatch --hold --gres=gpu:1 -c16 --wrap=true 2>&1 | tr '\n' ' '
    echo
}

judged_by() {
    [[ $(ask) == *"Help: policy-$1 "* ]]
}

start_stream() {
    : >"$SANDBOX/answers"
    touch "$SANDBOX/streaming"
    while [[ -e $SANDBOX/streaming ]]; do
        ask >>"$SANDBOX/answers"
        sleep 0.02
    done 3>&- &
    streamer=$!
    stream_flows
}

stop_stream() {
    [[ ${streamer:-} ]] && rm "$SANDBOX/streaming" && wait "$streamer" && streamer=
}

answers_pass() {
    (($(wc -l <"$SANDBOX/answers") > $1))
}

stream_flows() {
    wait_until answers_pass $(($(wc -l <"$SANDBOX/answers") + 2))
}

# assert_stream N...: each job met one whole policy, and they met these, in this order.
# Where the controller went away, LOST=1 allows jobs that reached none.
assert_stream() {
    local met
    stream_flows
    stop_stream
    met=$(sed -E -e 's/.*the limit is ([0-9]+)\..*Help: policy-\1 .*/\1/' \
        -e "${LOST:+/GPU policy|Submitted|^[0-9]+$/!d}" "$SANDBOX/answers" | uniq | xargs -d '\n')
    assert_equal "$met" "$*"
}

save() {
    cat >"$SANDBOX/draft"
    mv -T "$SANDBOX/draft" "$FILE"
}

# Waits for policy N, and lets the stream meet it.
comes_into_force() {
    wait_until judged_by "$1"
    stream_flows
}

logged() {
    grep -qF -- "$1" "$SANDBOX/log/${2:-slurmctld}.log"
}

assert_logged_once() {
    wait_until logged "$1"
    sleep 0.7 # two more looks at the file
    assert_equal "$(controller_log | grep -cF -- "$1")" 1
}

status_has() {
    [[ $(jq -r ".$1" "$SANDBOX/state/gpu_policy.status.json") == *"$2"* ]]
}

hang() {
    touch "$TROUBLE/$1.ahead" "$TROUBLE/$1"
}

is_hung() {
    [[ ! -e $TROUBLE/$1.ahead ]]
}

has_threads() {
    [[ $(cat /proc/"$(<"$SANDBOX/run/slurmctld.pid")"/task/*/comm | grep -c '^gpu_policy') == "$1" ]]
}

@test "saves by rename, in place and by a swapped link come into force, each logged by its cksum" {
    start_stream
    policy 5 | save
    comes_into_force 5
    assert_logged_once "checksum $(cksum <"$FILE" | cut -d' ' -f1)"
    policy 6 1<>"$FILE"
    comes_into_force 6
    for n in 7 8; do
        policy $n >"$SANDBOX/$n.json"
        ln -s "$n.json" "$SANDBOX/link"
        mv "$SANDBOX/link" "$FILE"
        comes_into_force $n
    done
    assert_stream 4 5 6 7 8
}

@test "a half-written file is reported once, with its place, and loads when it is whole" {
    start_stream
    policy 5 | head -c 100 >"$FILE"
    assert_logged_once "$FILE:2:"
    wait_until status_has file_error "$FILE:2:"
    policy 5 | tail -c +101 >>"$FILE"
    comes_into_force 5
    assert_stream 4 5
}

@test "an unreadable or deleted file, a FIFO and a folder leave the policy in force" {
    start_stream
    chmod 0 "$FILE"
    assert_logged_once "$FILE: Permission denied"
    rm -f "$FILE"
    assert_logged_once "$FILE: No such file"
    mkfifo "$FILE"
    assert_logged_once "$FILE: it is not a regular file"
    rm "$FILE" && mkdir "$FILE"
    assert_logged_once "$FILE: it is a folder"
    rmdir "$FILE" && policy 5 | save
    comes_into_force 5
    assert_stream 4 5
}

@test "the last good policy outlasts a reconfigure and a restart with a bad file" {
    start_stream
    policy 5 | save
    comes_into_force 5
    wait_until cmp -s "$FILE" "$KEPT"
    echo '{"version": 1, "node_typs": {}}' | save
    scontrol reconfigure
    comes_into_force 5
    sandbox restart
    comes_into_force 5
    status_has source kept
    policy 6 | save
    comes_into_force 6
    LOST=1 assert_stream 4 5 6
}

@test "jobs pass before a first policy, and GPU jobs are refused once it is lost" {
    sandbox stop-controller
    rm "$FILE" "$SANDBOX"/state/gpu_policy.*
    sandbox start-controller
    assert_logged_once "all jobs pass"
    sandbox restart
    assert_accepted --gres=gpu:1 -c16
    policy 4 | save
    wait_until judged_by 4

    sandbox stop-controller
    echo garbage | tee "$KEPT" >"$FILE"
    sandbox start-controller
    logged "GPU jobs are refused"
    assert_refused no-policy --gres=gpu:1
    assert_refused no-policy --gpus=1
    assert_accepted -c16
    policy 5 | save
    wait_until judged_by 5
}

@test "a backup that never saw the last good file is told of, and takes over with the kept copy" {
    start --backup
    backup=$(<"$SANDBOX/run/backup.pid")
    start_stream
    wait_until test -e "$SANDBOX/state/gpu_policy.backup1.json"
    kill -STOP "$backup"
    policy 5 | save
    comes_into_force 5
    wait_until cmp -s "$FILE" "$KEPT"
    echo garbage | save
    wait_until status_has file_error "$FILE:1:"
    wait_until logged "drift node=127.0.0.2 key=policy policy=$(cksum <"$KEPT" | cut -d' ' -f1) backup="
    wait_until status_has 'stale_backups[0].host' 127.0.0.2
    kill -CONT "$backup"
    wait_until logged "loaded gpu_policy.kept.json" backup
    wait_until status_has 'stale_backups == []' true
    status_has source file # still the primary's

    sandbox stop-controller
    wait_until status_has source kept
    comes_into_force 5
    policy 6 | save
    comes_into_force 6
    wait_until cmp -s "$FILE" "$KEPT"
    LOST=1 assert_stream 4 5 6
}

@test "a full state folder stops no load, spoils no kept copy, and is made good" {
    start_stream
    touch "$TROUBLE/full-disk"
    policy 5 | save
    comes_into_force 5
    assert_logged_once "$KEPT: No space left on device"
    cmp "$KEPT" <(policy 4)
    status_has kept_error "No space left"
    rm "$TROUBLE/full-disk"
    wait_until cmp -s "$FILE" "$KEPT"
    assert_stream 4 5
}

@test "no submission waits for a disk that hangs" {
    start_stream
    hang slow-disk
    wait_until is_hung slow-disk
    policy 5 | save
    stream_flows
    assert_accepted --gres=gpu:1 -c4
    judged_by 4
    rm "$TROUBLE/slow-disk"
    comes_into_force 5
    assert_stream 4 5
}

@test "a group look-up that hangs holds up only the jobs that need it" {
    policy 5 "{\"when\": {\"group\": \"$(id -gn "$SANDBOX_OWNER")\"}, \"max_cpus_per_gpu\": 2}" | save
    wait_until judged_by 5
    start_stream
    hang slow-groups
    # sbatch sends the job again by itself, for as long as it is told to try again.
    AS=as-owner assert_refused too-many-cpus --gres=gpu:1 -c3 3>&- &
    local patient=$!
    wait_until is_hung slow-groups
    wait_until logged code=try-again
    as-owner sbatch --hold -c4 --wrap=true
    assert_stream 5
    rm "$TROUBLE/slow-groups"
    wait "$patient"
}

@test "no thread outlives the plugin, which can be taken out and put back" {
    wait_until has_threads 3
    sed -i 's/^JobSubmitPlugins/#&/' "$SANDBOX/slurm.conf"
    scontrol reconfigure
    wait_until assert_accepted --gres=gpu:1 -c16
    wait_until has_threads 0
    sed -i 's/^#JobSubmitPlugins/JobSubmitPlugins/' "$SANDBOX/slurm.conf"
    scontrol reconfigure
    policy 5 | save
    wait_until judged_by 5
    wait_until has_threads 3
}

# Last, since it leaves no controller behind.
@test "the watcher runs in a slurmctld that has forked into the background" {
    sandbox stop-controller
    SANDBOX_DAEMON=$SANDBOX slurmctld 3>&-
    wait_until judged_by 4
    policy 5 | save
    wait_until judged_by 5
    scontrol reconfigure
    policy 6 | save
    wait_until judged_by 6
    scontrol shutdown slurmctld
}
