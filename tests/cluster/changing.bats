# A job is steered only by what will still be so when it starts.
# shellcheck disable=SC2154 # the helpers set these

load helpers

# The policy builds the nodes, and is then replaced by one that lists only "boosted".
setup_file() {
    start_cluster - --conf MaxNodeCount=16 --conf TreeWidth=65533 --conf PrivateData=partitions,cloud \
        --gres-conf 'NodeName=cloud1 Name=gpu Type=v100 File=/dev/absent[0-3]' \
        --partition 'gpu Nodes=ALL' --partition 'unseen Nodes=big1' <<'POLICY'
{"version": 1, "node_types": {
  "roomy": {"hosts": "big1", "partitions": "gpu", "features": ["a100", "boosted", "ib"], "gpus": {"a100": 4}, "cpus": 64},
  "tight": {"hosts": "thin1", "partitions": "gpu", "gpus": {"v100": 4}, "cpus": 16}}}
POLICY
    use_policy <<<'{"version": 1, "discover": true}'
    wait_until cluster_is_known
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

# assert_steered FEATURES EXCLUDED
assert_steered() {
    submit --hold --gres=gpu:1 -c12 && assert_equal "$(job_field Features) $(job_field ExcNodeList)" "$1 $2"
}

features_of_init() {
    gpu-policy init | jq --compact-output '[.node_types[].features // empty]'
}

@test "a model's name steers, and is the one feature that init writes" {
    assert_steered a100 '(null)'
    assert_equal "$(features_of_init)" '[["a100"]]'
}

@test "under PrivateData no other partition is advised" {
    scontrol update PartitionName=gpu Nodes=thin1
    wait_until cluster_is_known
    AS=as-owner assert_refused wrong-partition -G a100:1
    assert_lacks "$said" unseen
    scontrol update PartitionName=gpu Nodes=ALL
}

@test "a feature that a plugin can change does not steer, even if the policy lists it" {
    printf '#!/bin/sh\necho a100; echo boosted\n' >"$SANDBOX/helper"
    chmod +x "$SANDBOX/helper"
    printf 'Feature=%s Helper=%s\n' a100 "$SANDBOX/helper" boosted "$SANDBOX/helper" >"$SANDBOX/helpers.conf"
    echo NodeFeaturesPlugins=node_features/helpers >>"$SANDBOX/slurm.conf"
    sandbox restart
    use_policy <<<'{"version": 1, "discover": true, "node_types": {"roomy": {"hosts": "big1", "features": "boosted"}}}'
    wait_until cluster_is_known
    assert_steered '(null)' thin1
    assert_equal "$(features_of_init)" '[]'
}

@test "check --cluster suggests a feature where only hosts steer, and warns of dynamic nodes" {
    run gpu-policy check --cluster
    assert_contains "$output" 'only their hosts keep a job for big1 off thin1'
    assert_lacks "$output" dynamic
    scontrol create NodeName=cloud1 CPUs=8 RealMemory=1000 Gres=gpu:v100:4 State=CLOUD
    run gpu-policy check --cluster
    assert_contains "$output" 'warning: jobs are kept off the dynamic nodes cloud1 by name'
}

@test "a node that has just been deleted is not excluded" {
    scontrol update PartitionName=unseen MaxTime=60 # which makes the plugin look at the nodes too
    wait_until cluster_is_known
    assert_steered '(null)' cloud1,thin1
    cancel_jobs
    scontrol delete NodeName=cloud1
    assert_steered '(null)' thin1
}
