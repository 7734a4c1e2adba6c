# A job that fits only some nodes is kept on those, whatever else it asks for.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/site.json --nodes-per-type 2
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

# Ten CPUs fit an nv node's GPU, and not a pc node's.
BIG=(--gres=gpu:1 -c10)
NV='nv[1-2]'

# Puts the policy in force, changed by a jq program.
use_site() {
    use_policy <<<"$(jq "$1" tests/cluster/site.json)"
}

@test "a job that fits everywhere may run everywhere" {
    allocate --gres=gpu:4 -N2 -w "$NV"
    assert_gets 'nodes=pc?' --gres=gpu:1 -c6
}

@test "a job that fits one node type waits for it" {
    assert_kept_on "$NV" "${BIG[@]}"
    assert_kept_on "$NV" --gpus=a100:1 --mem=100G
    assert_kept_on "$NV" --gpus-per-task=1 -n3 -c10
}

@test "the user's constraint, in any form, does not lead it elsewhere" {
    for constraint in ib 'pcie|nvlink' 'nvlink|pcie' ib,ib '(ib&pcie)|(ib&nvlink)' '[pcie|nvlink]' '(ib)&(ib)'; do
        assert_kept_on "$NV" "${BIG[@]}" -C "$constraint"
    done
}

@test "the user's constraint keeps its meaning" {
    scontrol update NodeName=nv2 AvailableFeatures=nvlink,ib,big ActiveFeatures=nvlink,ib,big
    scontrol update NodeName=pc1 AvailableFeatures=pcie,ib,big ActiveFeatures=pcie,ib,big
    assert_kept_on nv2 "${BIG[@]}" -C big
    assert_kept_on nv2 "${BIG[@]}" -C 'big|pcie'
    assert_kept_on nv2 "${BIG[@]}" -C 'big&ib'
}

@test "--prefer does not lead it elsewhere" {
    assert_kept_on "$NV" "${BIG[@]}" --prefer=pcie
    assert_kept_on "$NV" "${BIG[@]}" --prefer=ib
    assert_kept_on "$NV" "${BIG[@]}" --prefer=pcie -C nvlink
}

@test "nor does it when the scheduler starts the job later" {
    allocate --gres=gpu:4 -N2 -w "$NV"
    blocker=$job
    submit "${BIG[@]}" --prefer=pcie
    waiting=$job
    start_job --gres=gpu:1 -p short # the scheduler has now seen both
    scancel "$blocker"
    job=$waiting
    wait_until job_is RUNNING
    read_allocation
    assert_got 'nodes=nv?'
}

@test "a job that names only nodes that it does not fit is refused" {
    assert_refused too-many-cpus "${BIG[@]}" -C pcie
    assert_refused too-many-cpus "${BIG[@]}" -w pc1
    assert_refused too-many-cpus "${BIG[@]}" -x 'nv[1-3]'
    assert_refused too-many-cpus "${BIG[@]}" -p short
    assert_refused too-many-cpus "${BIG[@]}" -w nv1,pc1
}

@test "--nodelist and --exclude keep their meaning" {
    assert_kept_on nv2 "${BIG[@]}" -x nv1
    assert_kept_on nv2 "${BIG[@]}" -w nv2
    assert_kept_on "$NV" "${BIG[@]}" -w nv2 -N2
}

@test "of a list of partitions, it keeps those that it fits" {
    assert_kept_on "$NV" "${BIG[@]}" -p short,long
    assert_got partition=long
    assert_kept_on "$NV" "${BIG[@]}" -p short,gpu,smt
    assert_kept_on 'ht[1-2]' --gres=gpu:v100:1 -p gpu,smt
}

@test "a counted constraint is no way round" {
    for constraint in 'ib*1' '[ib*1&nvlink*1]'; do
        if submit --hold "${BIG[@]}" -N2 -C "$constraint" 2>/dev/null; then
            assert_kept_on "$NV" "${BIG[@]}" -N2 -C "$constraint"
        else
            assert_told cannot-steer
        fi
    done
}

@test "with no features to go by, the other nodes are excluded" {
    use_site 'del(.node_types[].features)'
    assert_kept_on "$NV" "${BIG[@]}"
    assert_kept_on nv2 "${BIG[@]}" -x nv1
    assert_kept_on "$NV" "${BIG[@]}" --prefer=pcie
}

@test "where the policy lists no hosts, the cluster gives them" {
    use_site 'del(.node_types[].hosts)'
    assert_kept_on "$NV" "${BIG[@]}"
    assert_kept_on "$NV" "${BIG[@]}" --prefer=pcie
    assert_kept_on "$NV" "${BIG[@]}" -C 'ib*1'
}

@test "in a new partition, the job is kept on the model that it fits, and its steps run" {
    scontrol create PartitionName=all Nodes=pc1,pc2,ht1,ht2
    wait_until cluster_is_known
    use_site '.node_types |= (del(.["a100-nvlink"]) | map_values(del(.hosts, .features, .partitions)))'
    assert_kept_on 'pc[1-2]' -p all --gres=gpu:1 --mem=90G
    assert_kept_on 'pc[1-2]' -p all --gpus=1 --mem=90G
    run_batch 'srun echo plain && srun --gres=gpu:1 echo untyped' -p all --gpus=1 --mem=90G
    assert_equal "$(xargs <<<"$printed")" "plain untyped"
}

@test "where nothing tells two node types apart, the job is accepted and check has warned" {
    use_site 'del(.node_types[] | .hosts, .features, .partitions)'
    assert_accepted "${BIG[@]}"
    run -1 gpu-policy check --strict
    assert_contains "$output" a100-pcie
}
