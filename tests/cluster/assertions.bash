# What the cluster tests assert of jobs. helpers.bash loads this.
#
# shellcheck shell=bash disable=SC2154 # the helpers set these variables

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || fail "expected: $2" "but got:  $1"
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

assert_lacks() {
    [[ $1 != *"$2"* ]] || fail "did not expect: $2" "in: $1"
}

# assert_got NAME=PATTERN...: of the last allocation, as in `assert_got cpus=6 'nodes=v100-*'`.
assert_got() {
    local expected name
    for expected; do
        name=${expected%%=*}
        # shellcheck disable=SC2053 # it is a pattern
        [[ ${!name} == ${expected#*=} ]] ||
            fail "expected $expected, but job $job got $name=${!name}" "$said" || return
    done
}

# assert_gets 'NAME=PATTERN...' SALLOC-OPTION...: takes an allocation, checks it and gives it back.
assert_gets() {
    local expectations
    read -ra expectations <<<"$1"
    allocate "${@:2}" && assert_got "${expectations[@]}" && release && return 0
    fail "for: ${*:2}"
}

# assert_waits SALLOC-OPTION...: the job is valid, but takes nothing that is free now.
assert_waits() {
    if allocate_now "$@"; then
        fail "expected to wait, but got GPUs $gpu_indices on $nodes: $*"
    else
        assert_accepted "$@"
    fi
}

# After UNDRAIN, Slurm takes up to two seconds to hear from a node. IDLE is at once, for one that is.
undrain() {
    local state=UNDRAIN
    [[ $(squeue --all --noheader --nodelist="$1") ]] || state=IDLE
    scontrol update NodeName="$1" State=$state
}

# assert_kept_on HOSTS OPTION...: the job runs on these hosts, and waits while they take no jobs.
assert_kept_on() {
    local status=0 host
    scontrol update NodeName="$1" State=DRAIN Reason=test || return
    assert_waits "${@:2}" || status=$?
    undrain "$1" || return
    ((status == 0)) && allocate "${@:2}" || return
    for host in $nodes; do
        scontrol show hostnames "$1" | grep -qx "$host" || fail "got $host for: ${*:2}" || return
    done
    release
}

# assert_told CODE: the last job's user got this notice, or this fault.
assert_told() {
    assert_contains "$said" "[$1]"
}

assert_told_nothing() {
    assert_lacks "$said" "GPU policy"
}

# assert_accepted SBATCH-OPTION...: the job is taken. It is held, so it never runs.
assert_accepted() {
    submit --hold "$@" && scancel "$job"
}

# assert_refused CODE SBATCH-OPTION...
assert_refused() {
    if submit --hold "${@:2}" 2>/dev/null; then
        fail "expected [$1], but this was accepted: ${*:2}" "$said"
    else
        [[ $said == *"[$1]"* ]] || fail "expected [$1] for: ${*:2}" "$said"
    fi
}

# The options of each Try: line in $said, a line each.
try_lines() {
    sed -nE 's/^(.*: )?Try: (--.*)/\2/p' <<<"$said"
}

# assert_fixable CODE OPTION...: sbatch is refused, with at least one Try: line of options. With any
# such line added, sbatch is accepted and salloc gets an allocation.
assert_fixable() {
    local lines line advice
    assert_refused "$@" || return
    mapfile -t lines < <(try_lines)
    ((${#lines[@]})) || fail "no Try: line with options for: ${*:2}" "$said" || return
    for line in "${lines[@]}"; do
        mapfile -t advice < <(xargs -n 1 printf '%s\n' <<<"$line")
        assert_accepted "${@:2}" "${advice[@]}" && allocate "${@:2}" "${advice[@]}" && release || return
    done
}
