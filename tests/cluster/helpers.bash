# Helpers for tests on a private Slurm. A file starts with
#
#   load helpers
#   setup_file() { start_cluster examples/mixed-fleet.json; }
#   teardown_file() { stop_cluster; }
#   teardown() { cancel_jobs; }
#
# Tests run in the project's root, with Slurm's commands and gpu-policy on PATH. $SANDBOX is the
# cluster's folder. Put `as-owner` before a command to run it as neither root nor SlurmUser. Unless
# the suite runs as root, the owner's jobs are the owner's only to Slurm: the kernel sees one user.
#
# Three things pass in bats whatever happens: `! command`, any but the last command of a teardown,
# and `a && b` where a fails and more lines follow.
#
# shellcheck shell=bash disable=SC2034,SC2154 # the tests read these variables, and bats sets those

bats_require_minimum_version 1.5.0

PROJECT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$PROJECT" || exit
PATIENCE_SECONDS=${PATIENCE_SECONDS:-120}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# wait_until COMMAND...: of its complaints, only the last is shown.
wait_until() {
    local deadline=$((SECONDS + PATIENCE_SECONDS)) pauses=(0.02 0.03 0.05 0.1) looks=0
    local complaint=$BATS_RUN_TMPDIR/complaint.$BASHPID
    until "$@" 2>"$complaint"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" "$(<"$complaint")" || return
        sleep "${pauses[looks++]:-0.2}"
    done
}

# --- The cluster

# sandbox ACTION: restart, stop-controller, start-controller...
sandbox() {
    "${SANDBOX_PYTHON:-python3}" "$PROJECT/tests/sandbox" "$@" --dir "$SANDBOX" 3>&-
}

# start_cluster POLICY [OPTION...]: the options of `python3 tests/sandbox start`. With - as
# POLICY, the policy is on stdin.
start_cluster() {
    local policy=$1
    # Not under bats's own folder, which the owner cannot enter.
    SANDBOX=$(mktemp -d "${TMPDIR:-/tmp}/gpu-policy.XXXXXX")
    export SANDBOX
    unset "${!SBATCH_@}" "${!SALLOC_@}" "${!SRUN_@}" "${!SLURM_JOB@}" GPU_POLICY_FILE
    if [[ $policy == - ]]; then
        policy=$SANDBOX/first-policy.json
        cat >"$policy"
    fi
    sandbox start --policy "$policy" --ends-with $$ "${@:2}" || return
    # shellcheck source=/dev/null
    source "$SANDBOX/env"
}

# Fails on any report of a sanitizer, which tells of leaks only as slurmctld ends. KEEP_SANDBOX=1
# keeps the folder, with its logs.
stop_cluster() {
    [[ ${SANDBOX:-} && -d $SANDBOX/run ]] || return 0
    sandbox stop || return
    local crash
    crash=$(grep -hE -A20 'Sanitizer|runtime error:' "$SANDBOX/log/slurmctld.out" || true)
    [[ ${KEEP_SANDBOX:-} ]] || rm -rf "$SANDBOX"
    [[ -z $crash ]] || fail "$crash"
}

no_jobs_left() {
    local jobs
    jobs=$(squeue --all --noheader --format=%F) || return
    [[ $jobs ]] || return 0
    xargs scancel --quiet <<<"$jobs"
    return 1
}

controller_runs() {
    local file
    for file in "$SANDBOX"/run/{slurmctld,backup}.pid; do
        [[ -e $file ]] && grep -qsE '^State:\s+[^Z[:space:]]' "/proc/$(<"$file")/status" && return 0
    done
    return 1
}

# Fails if slurmctld has died, and then starts it again for the next test.
cancel_jobs() {
    if ! controller_runs; then
        tail "$SANDBOX/log/slurmctld.out" >&2
        sandbox start-controller && wait_until no_jobs_left
        fail "slurmctld was not running" || return
    fi
    wait_until no_jobs_left
}

# slurm_at_least 24.11
slurm_at_least() {
    [[ $(sinfo --version) =~ ([0-9]+)\.([0-9]+) ]] && ((BASH_REMATCH[1] * 100 + 10#${BASH_REMATCH[2]} >= ${1/./}))
}

controller_log() {
    cat "$SANDBOX/log/slurmctld.log"
}

policy_loads() {
    grep -c 'gpu_policy: loaded ' "$SANDBOX/log/slurmctld.log" || true
}

more_loads_than() {
    (($(policy_loads) > $1))
}

# Installs the policy on stdin, and returns once the controller has it in force.
use_policy() {
    local loads
    cat >"$SANDBOX/next.json"
    cmp -s "$SANDBOX/next.json" "$SANDBOX/gpu_policy.json" && return 0
    gpu-policy check "$SANDBOX/next.json" >"$SANDBOX/check.out" 2>&1 || fail "$(<"$SANDBOX/check.out")" || return
    loads=$(policy_loads)
    mv "$SANDBOX/next.json" "$SANDBOX/gpu_policy.json"
    wait_until more_loads_than "$loads"
}

# The controller judges by the cluster as it is now. Wait for this after changing it with scontrol.
cluster_is_known() {
    gpu-policy cluster | cmp -s - "$SANDBOX/state/gpu_policy.cluster.conf"
}

# use_rules RULE...: the policy in force, with these JSON objects as its rules.
use_rules() {
    local rules
    rules=$(IFS=, && echo "[$*]")
    use_policy <<<"$(jq --argjson rules "$rules" '.rules = $rules' "$SANDBOX/gpu_policy.json")"
}

# --- Jobs. Each of these sets $job, and $said to what the client wrote on stderr. With
# AS=as-owner before it, the job is the owner's.

# job_field NAME [JOB]: a value from `scontrol show job`.
job_field() {
    scontrol show job "${2:-$job}" | sed -nE "/^(.* )?$1=([^ ]*).*/{s//\2/p;q}"
}

job_is() {
    [[ $(job_field JobState) =~ ^($1)$ ]]
}

# submit SBATCH-OPTION...: fails where sbatch does. The job sleeps, or runs $SCRIPT.
submit() {
    local status=0
    job=$(${AS:+"$AS"} sbatch --parsable --chdir="$SANDBOX/work" "$@" \
        --wrap="${SCRIPT:-sleep 600}" 2>"$SANDBOX/said") || status=$?
    said=$(<"$SANDBOX/said")
    ((status == 0)) || fail "sbatch $* failed:" "$said"
}

# read_allocation [JOB|FILE]: sets what Slurm gave $job: $nodes (names), $node_count, $cpus,
# $memory (MiB) and $gpus in all, $gpu_types, $gpu_indices ("0,1 2,3": a word a node) and $partition.
read_allocation() {
    local shown which=${1:-$job}
    if [[ $which == */* ]]; then shown=$(<"$which"); else shown=$(scontrol --details show job "$which"); fi || return
    eval "$(awk -f "$PROJECT/tests/cluster/allocation.awk" <<<"$shown")"
}

granted_job() {
    sed -nE 's/.*Granted job allocation ([0-9]+).*/\1/p' <<<"$said"
}

# allocate SALLOC-OPTION...: takes an allocation, which is quicker than a batch job, and reads it.
# Slurm counts it as interactive.
allocate() {
    said=$(${AS:+"$AS"} timeout "$PATIENCE_SECONDS" salloc --no-shell "$@" 2>&1 3>&-) ||
        fail "salloc $* failed:" "$said" || return
    job=$(granted_job)
    read_allocation
}

# As allocate, but fails at once, and in silence, where the job would have to wait.
allocate_now() {
    allocate --immediate=1 "$@" 2>/dev/null
}

# start_job SBATCH-OPTION...: submits, waits until the job runs, and reads its allocation.
start_job() {
    submit "$@" && wait_until job_is RUNNING && read_allocation
}

# run_updated FIELD=VALUE...: the owner changes $job, which is held, and it then runs.
run_updated() {
    as-owner scontrol update JobId="$job" "$@" && scontrol release "$job" &&
        wait_until job_is RUNNING && read_allocation
}

# run_batch SCRIPT SBATCH-OPTION...: runs a job to its end, and fails if it does. Sets $printed to
# its output, and reads its allocation.
run_batch() {
    SCRIPT="scontrol -d show job \$SLURM_JOB_ID >\$SLURM_JOB_ID.allocation; $1" submit "${@:2}" || return
    wait_until job_is 'COMPLETED|FAILED|CANCELLED|TIMEOUT' || return
    printed=$(<"$SANDBOX/work/slurm-$job.out")
    job_is COMPLETED || fail "the job failed:" "$printed" || return
    read_allocation "$SANDBOX/work/$job.allocation"
}

# run_interactive SCRIPT SALLOC-OPTION...: as run_batch, through salloc.
run_interactive() {
    local status=0
    printed=$(timeout "$PATIENCE_SECONDS" salloc "${@:2}" sh -c \
        "exec 2>&1; scontrol -d show job \$SLURM_JOB_ID >$SANDBOX/allocation; $1" \
        2>"$SANDBOX/said" 3>&-) || status=$?
    said=$(<"$SANDBOX/said")
    ((status == 0)) || fail "salloc ${*:2} failed:" "$said" "$printed" || return
    job=$(granted_job)
    read_allocation "$SANDBOX/allocation" && wait_until job_is COMPLETED
}

# Ends $job, and returns once its nodes are free.
release() {
    scancel "$job" && wait_until job_is 'CANCELLED|COMPLETED'
}

# shellcheck source=assertions.bash
source "$PROJECT/tests/cluster/assertions.bash"
