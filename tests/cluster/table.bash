# Tables of requests, on the oracle's cluster with partitions that have Slurm's own settings.
#
# shellcheck shell=bash disable=SC2154 # the helpers set these variables

start_fleet() {
    local nv='Nodes=nv[1-3]'
    start_cluster tests/oracle/site.json --nodes-per-type 3 --conf AllowSpecResourcesUsage=YES \
        --partition "cpus $nv DefCpuPerGPU=8" \
        --partition "ceiling $nv DefCpuPerGPU=12 MaxMemPerCPU=4000" \
        --partition "capped Nodes=rt[1-2] MaxMemPerCPU=4000" \
        --partition "memory $nv DefMemPerGPU=16000" \
        --partition "lavish $nv DefMemPerGPU=150000" \
        --partition "rich $nv DefMemPerCPU=16000" \
        --partition "both $nv DefMemPerCPU=16000 DefMemPerGPU=16000" \
        --partition "wide $nv MinNodes=2" \
        --partition "slices Nodes=mg[1-2] DefCpuPerGPU=16"
}

# The GPUs, CPUs and gigabytes of each kind of node. Slices count as the largest.
declare -gA HARDWARE=([nv]='4 48 512' [pc]='8 48 768' [ht]='4 44 384' [rt]='8 36 384'
    [qd]='8 64 1024' [mg]='1 6 60')

assert_each_node_within_share() {
    local size host its_gpus its_cpus its_mib all_gpus all_cpus all_gib
    for size in $node_sizes; do
        IFS=: read -r host its_gpus its_cpus its_mib <<<"$size"
        read -r all_gpus all_cpus all_gib <<<"${HARDWARE[${host:0:2}]}"
        ((its_cpus * all_gpus <= all_cpus * its_gpus && its_mib * all_gpus <= all_gib * 1024 * its_gpus)) ||
            fail "$host gives $its_cpus CPUs and ${its_mib}M beside $its_gpus GPUs" || return
    done
}

assert_runs() {
    local expected
    read -ra expected <<<"${1/pairs/gpu_indices=+(0,1|2,3|[[:space:]])}"
    allocate_now "${@:2}" || fail "did not start:" "$said" || return
    assert_got "${expected[@]}" && assert_each_node_within_share && release
}

# The first Try: line that reads "without A, with B" or just "B", laid over the options, must run.
assert_advice_runs() {
    local line words option options=("${@:2}") i
    assert_refused "$@" || return
    line=$(sed -nE '0,/Try: /s/.*Try: //p' <<<"$said")
    [[ $line ]] || fail "no Try: line:" "$said" || return
    while [[ $line =~ ^without\ (--[a-z-]+)(,\ )?(.*) ]]; do
        option=${BASH_REMATCH[1]} line=${BASH_REMATCH[3]}
        for i in "${!options[@]}"; do
            [[ ${options[i]%%=*} != "$option" ]] || unset 'options[i]'
        done
    done
    read -ra words <<<"${line#with }"
    assert_runs 'gpus=[1-9]*' "${options[@]}" "${words[@]}"
}

# Each line of stdin is "OUTCOME | OPTIONS", and all are tried. An outcome is one of:
#
#   NAME=PATTERN...   it starts at once with this, and within its share on each node
#   pairs             among those: each node gives a linked pair
#   waits             it is valid, but takes nothing that is free now
#   [CODE]            it is refused, and runs once it takes the advice
assert_table() {
    local outcome line options status=0
    while IFS='|' read -r -u 4 outcome line; do
        read -ra options <<<"$line"
        read -r outcome <<<"$outcome"
        case $outcome in
        waits) assert_waits "${options[@]}" ;;
        \[*\]) assert_advice_runs "${outcome//[][]/}" "${options[@]}" ;;
        *) assert_runs "$outcome" "${options[@]}" ;;
        esac && continue
        status=1
        echo "^ for:$line" >&2
        [[ -z ${job:-} ]] || scancel "$job"
    done 4<&0 </dev/null
    return $status
}
