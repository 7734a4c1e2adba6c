# gpu-policy check --cluster. The cluster stays as it is, and the policy drifts.

load helpers

POLICY=tests/cluster/survey.json

setup_file() {
    start_cluster "$POLICY" --nodes-per-type 2 --cpu-nodes 1
    cp "$SANDBOX/slurm.conf" "$SANDBOX/first.conf"
    mkdir "$SANDBOX/other"
}

teardown_file() { stop_cluster; }

teardown() {
    rm -f "$SANDBOX"/other/*
    { cmp -s "$SANDBOX/first.conf" "$SANDBOX/slurm.conf" || restart_with ''; } && cancel_jobs
}

# restart_with SED-SCRIPT: for slurm.conf
restart_with() {
    sed "$1" "$SANDBOX/first.conf" >"$SANDBOX/slurm.conf"
    sandbox restart
}

check_edited() {
    jq "$1" "$POLICY" | gpu-policy check --cluster "${@:2}" -
}

# assert_drift JQ-EDIT MESSAGE
assert_drift() {
    run -1 check_edited "$1"
    assert_contains "$(grep ': error: ' <<<"$output")" "$2"
}

# assert_warned MESSAGE [JQ-EDIT]
assert_warned() {
    run -0 check_edited "${2:-.}"
    assert_contains "$(grep ': warning: ' <<<"$output")" "$1"
}

@test "a true policy has no drift, with its hosts or without" {
    gpu-policy check --cluster --strict
    as-owner gpu-policy check --cluster --strict
    check_edited 'del(.node_types[].hosts)'
}

@test "drift in types, counts, CPUs, memory, sockets and threads" {
    assert_drift '.node_types.threaded.gres_type = "tesla_v100"' 'gpu:Tesla_V100:2, but the policy says gpu:tesla_v100:2'
    assert_drift '.node_types.untyped |= del(.gres_type)' 'old1 gpu:2, but the policy says gpu:k20:2'
    assert_drift '.node_types["set-aside"].gpus.a100 = 3' 'spare1 gpu:a100:2, but the policy says gpu:a100:3'
    assert_drift '.node_types["set-aside"].cpus = 16' 'spare1 15 usable CPUs, but the policy says 16'
    assert_drift '.node_types.linked.memory = "513G"' 'gpu[09-10] 512G for jobs, but the policy says 513G'
    assert_drift '.node_types.linked.memory = "400G"' 'node_types.linked.memory'
    assert_drift '.node_types.threaded.sockets = 1' 'smt1 2 sockets, but the policy says 1'
    assert_drift 'del(.node_types.threaded.threads_per_core)' 'smt1 2 CPUs a core'
}

@test "drift in features, partitions and hosts" {
    assert_drift '.node_types.linked.features += ["ib"]' 'gpu[09-10] no feature ib'
    assert_drift '.node_types.sliced.features = "pcie" | del(.node_types["set-aside"].features)' 'spare1 the feature pcie'
    assert_drift '.node_types.linked.partitions = "gpu"' 'a place in the partition long'
    assert_drift '.node_types.sliced.partitions = ["gpu", "lonk"]' 'no partition "lonk"; did you mean long?'
    assert_drift '.node_types.sliced.partitions = ["gpu", "long"]' 'the partition long holds none of these'
    assert_drift '.node_types.linked.hosts = "gpu[09-12]"' 'Slurm does not know gpu[11-12]'
    assert_drift '.node_types.linked.hosts = "gpu09"' 'node_types.linked.hosts: gpu10 would fit here'
    assert_warned 'node_types.linked.hosts: gpu10 would fit here' '.discover = true | .node_types.linked.hosts = "gpu09"'
    assert_drift '.node_types.linked.hosts += ",cpu-1"' 'cpu-1 no GPUs'
    assert_warned 'rules[0].when.partition: Slurm has no partition "short*"' \
        '.rules = {when: {partition: "short*"}, max_nodes: 1}'
}

@test "Cores= is named where it would draw jobs away from the only bridge" {
    assert_warned 'gpu[09-10] Cores=, so a job' 'del(.node_types.linked.nvlink[0])'
}

@test "without hosts, nodes are known by what they have" {
    assert_drift 'del(.node_types[].hosts) | .node_types.linked.cpus = 40' 'node_types.linked.cpus: Slurm gives gpu[09-10] 48'
    assert_drift '.node_types.new = {gpus: {h100: 8}}' 'node_types.new: Slurm has no node like this'
}

@test "GPU nodes that the policy lacks come with an entry, which mends it" {
    local type entry
    for type in linked threaded untyped; do
        run -1 check_edited "del(.node_types.$type)" --json
        entry=$(jq -r '.findings[].message | capture("add to node_types: (?<entry>.*)").entry' <<<"$output")
        check_edited "del(.node_types.$type) | .node_types += {$entry}"
    done
}

@test "with discover, what is left out is no drift, drift short of a slip is a warning, and a model that no node has is named" {
    check_edited '{version: 1, discover: true}' --strict
    check_edited '.discover = true | .node_types[] |= {hosts, nvlink} | del(.. | nulls)' --strict
    assert_warned 'Slurm gives gpu[09-10] 48 usable CPUs' '.discover = true | .node_types.linked.cpus = 50'
    assert_drift '.discover = true | .node_types.linked.memory = "512M"' 'but the policy says 512M'
    assert_warned 'Slurm has no GPU model "a101"; did you mean a100?' \
        '{version: 1, discover: true, rules: {when: {model: "a101"}, max_nodes: 1}}'
}

@test "users and groups that do not exist are named" {
    assert_warned 'rules[0].when.user: this machine knows no user "rooot"' \
        '.rules = {when: {user: ["root", "rooot", "r*"]}, unless: {group: "no-such"}, max_nodes: 1}'
    assert_contains "$output" 'rules[0].unless.group: this machine knows no group "no-such"'
    assert_contains "$output" '2 warnings'
}

@test "an exclusive partition is named, unless the policy is off there" {
    restart_with 's/^PartitionName=long/& OverSubscribe=EXCLUSIVE/'
    assert_warned 'in the partition long, OverSubscribe=EXCLUSIVE gives every job whole nodes'
    check_edited '.rules = {when: {partition: "long"}, mode: "off"}' --strict
    assert_gets cpus=48 --partition=long --gres=gpu:1
}

@test "untracked memory and a plugin that is not loaded are named" {
    restart_with 's/CR_Core_Memory/CR_Core/; /^JobSubmitPlugins/d'
    assert_warned 'does not set memory aside'
    assert_warned 'no job is judged'
}

@test "a cloud node that is powered down is no drift, though 22.05 hides it" {
    restart_with '1i SuspendProgram=/bin/true\nResumeProgram=/bin/true\nSuspendTime=100000
/^NodeName=gpu10 /{p; s/gpu10/gpu11/; s/Port=[0-9]*/State=CLOUD/}
/^PartitionName=/s/gpu10/&,gpu11/'
    run check_edited '.node_types.linked.hosts = "gpu[09-11]"'
    assert_equal "$status" 0
    slurm_at_least 23.02 || assert_contains "$output" PrivateData=cloud
}

# plugin_for_other_release job_submit|cli_filter [NAME]: prints the file's path.
plugin_for_other_release() {
    cc -shared -fPIC -x c -o "$SANDBOX/other/$1_gpu_policy.so" ${SLURM_PREFIX:+"-I$SLURM_PREFIX/include"} - <<PLUGIN
#include <slurm/slurm_version.h>
#undef SLURM_VERSION_NUMBER
#define SLURM_VERSION_NUMBER 0x150803
#include "$PROJECT/plugin/common/marker.h"
const char plugin_name[] = ${2:-MARKER_PLUGIN_NAME}, plugin_type[] = "$1/gpu_policy";
const unsigned plugin_version = SLURM_VERSION_NUMBER;
PLUGIN
    echo "$SANDBOX/other/$1_gpu_policy.so"
}

@test "a plugin file for another release is drift" {
    local plugin
    restart_with "s|^PluginDir=|&$SANDBOX/other:|"
    plugin=$(plugin_for_other_release cli_filter)
    assert_drift . "$plugin was built for Slurm 21.08.3"
    assert_contains "$output" "but $(sinfo --version | cut -d ' ' -f 2) is installed"
    plugin_for_other_release cli_filter '"GPU policy"'
    assert_drift . "$plugin is from an older gpu-policy"
    echo 'not a library' >"$plugin"
    assert_drift . "$plugin is not a Slurm plugin"
}

@test "slurmctld does not start with such a plugin, and the check then says why" {
    local plugin
    plugin=$(plugin_for_other_release job_submit)
    run ! restart_with "s|^PluginDir=$SANDBOX/plugins|PluginDir=$SANDBOX/other|; s/^MessageTimeout=.*/MessageTimeout=1/"
    run -2 gpu-policy check --cluster
    assert_contains "$output" "$plugin was built for Slurm"
}
