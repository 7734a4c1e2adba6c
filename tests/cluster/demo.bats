# make demo and make demo-shell, as a newcomer runs them.
# shellcheck disable=SC2030,SC2031 # bats sets $output in the test that calls a helper

load helpers

setup() {
    unset MAKEFLAGS MAKELEVEL POLICY
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/gpu-policy.XXXXXX")
    chmod 755 "$scratch"
    mkdir --mode=1777 "$scratch/tmp"
    export TMPDIR=$scratch/tmp
}

teardown() {
    rm -rf "$scratch"
}

daemons() {
    grep -ls "SANDBOX_DAEMON=$TMPDIR" /proc/[0-9]*/environ
}

no_daemon_runs() {
    [[ -z $(daemons) ]]
}

assert_nothing_is_left() {
    assert_equal "$(ls -A "$TMPDIR")" ""
    assert_equal "$(daemons)" ""
}

assert_whole_tour() {
    assert_contains "$output" "gave it v100 #0; CPUs: 1; memory: 1024M"
    assert_contains "$output" "[renamed]"
    assert_contains "$output" "[too-many-cpus]"
    assert_contains "$output" "--cpus-per-task=16 --cpus-per-task=6 job.sh"
    assert_contains "$output" "gave it v100 #0; CPUs: 6;"
    assert_contains "$output" "GPUs 2 and 3 are an NVLink pair"
    assert_equal "$(grep -c 'srun step ran' <<<"$output")" 4
    assert_nothing_is_left
}

@test "the demo shows a job accepted, one renamed, one refused and fixed, and a pair" {
    run -0 make --silent demo 3>&-
    assert_whole_tour
}

@test "the demo works for a user who is not root" {
    local user=()
    mkdir "$scratch/clone"
    cp -a --parents Makefile cli packaging plugin policy tests "$scratch/clone"
    mkdir -p "$scratch/clone/${BUILD:-build}"
    cp -a "${BUILD:-build}"/{flags,cli,plugin,policy} "$scratch/clone/${BUILD:-build}"
    if ((UID == 0)); then
        chown -R daemon "$scratch/clone"
        user=(setpriv --reuid=daemon --regid=daemon --init-groups env PATH=/usr/bin:/bin)
    fi
    run -0 "${user[@]}" make --silent -C "$scratch/clone" demo 3>&-
    assert_whole_tour
}

@test "the demo takes any policy" {
    run -0 make --silent demo POLICY=examples/small-teaching.json 3>&-
    assert_contains "$output" "gave it k20 #0"
    assert_contains "$output" "No node type of this policy has NVLink"
    assert_nothing_is_left
}

@test "demo-shell gives a prompt on the nodes of the admin's own policy" {
    echo '{"version": 1, "node_types": {"mine": {"gpus": {"h100": 2}, "cpus": 10}}}' >"$scratch/my site.json"
    run -0 make --silent demo-shell POLICY="$scratch/my site.json" 3>&- <<'SHELL'
srun --gres=gpu:H100:1 -c5 printenv SLURMD_NODENAME </dev/null | sed 's/^/ran on /'
sbatch --gres=gpu:1 -c6 --wrap=true
sbatch --gres=gpu:1 --wrap='sleep 600'
SHELL
    assert_contains "$output" "ran on mine-1"
    assert_contains "$output" "[too-many-cpus]"
    assert_nothing_is_left
    [[ -s "$scratch/my site.json" ]]
}

@test "a policy that is not valid starts nothing, and its fault is shown" {
    echo '{"version": 1, "node_typse": {}}' >"$scratch/bad.json"
    run -2 make --silent demo-shell POLICY="$scratch/bad.json" 3>&- </dev/null
    assert_contains "$output" "bad.json:1:16"
    assert_nothing_is_left
}

# signal_demo SIGNAL: sent by the demo's shell, whose parent is the demo. The tests may be under nohup.
signal_demo() {
    run -2 env --default-signal make --silent demo-shell 3>&- \
        <<<"sinfo; kill -$1 \$PPID; while kill -0 \$PPID; do sleep 0.1; done"
    assert_contains "$output" idle
}

@test "closing the terminal stops the cluster, and so does SIGTERM" {
    for signal in HUP TERM; do
        signal_demo $signal
        assert_nothing_is_left
    done
}

@test "the cluster of a program that is killed outright stops by itself" {
    signal_demo KILL
    wait_until no_daemon_runs
}
