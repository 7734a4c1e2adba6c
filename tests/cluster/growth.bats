# Options that make an allocation larger than it reads are no way round a share.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/site.json --nodes-per-type 3 --default-partition short \
        --conf AllowSpecResourcesUsage=YES
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

# Every GPU here has 6 CPUs; an a100 has 96G, and a v100 64G.
assert_allocation_within_share() {
    local mib=98304
    [[ $gpu_types != v100 ]] || mib=65536
    ((cpus <= 6 * gpus && memory <= mib * gpus)) ||
        fail "$cpus CPUs and ${memory}M for $gpus GPUs on $nodes: $*"
}

assert_runs_within_share() {
    allocate "$@" && assert_allocation_within_share "$@" && release
}

# For a request whose size depends on Slurm's release.
assert_never_over_share() {
    if allocate_now "$@"; then
        assert_allocation_within_share "$@" && release
    else
        grep -E 'Try: |node configuration is not available|nodes are busy' <<<"$said"
    fi
}

# Leaves two GPUs free on each pc node, so that Slurm would spread a larger job.
crowd() {
    allocate -N3 --gres=gpu:6
}

@test "--mincpus and --ntasks-per-gpu count" {
    assert_refused too-many-cpus --gres=gpu:1 --mincpus=20
    assert_gets cpus=6 --gres=gpu:1 --mincpus=6
    assert_refused too-many-cpus --gpus=1 --ntasks-per-gpu=20
    assert_gets cpus=6 --gpus=1 --ntasks-per-gpu=6
    assert_refused too-much-memory --gres=gpu:1 --mincpus=6 --mem-per-cpu=20G
}

@test "--ntasks-per-node beside fewer tasks, and --overcommit" {
    assert_never_over_share --gres=gpu:1 -n2 --ntasks-per-node=20
    assert_never_over_share --gres=gpu:1 -O -n30 -c4
    assert_never_over_share --gres=gpu:1 -N1 -O -n30
    allocate -N3 --gres=gpu:7
    assert_never_over_share --gpus=2 -n1 --ntasks-per-node=4 --cpus-per-gpu=2 --mincpus=4 --mem=192G
}

@test "GPUs that need more nodes bring a task on each" {
    assert_refused too-many-cpus -p long --gpus=5 -c40
    assert_gets 'node_count=2 cpus=80' -p long --gpus=8 -c40
}

@test "a node range cannot multiply memory or CPUs" {
    assert_runs_within_share --gpus=3 -N1-3 --mem=200G
    assert_runs_within_share --gpus=3 -N1-3 -c18
    assert_runs_within_share --gres=gpu:1 -N1-3 -c6 --mem=96G
}

@test "nor can --spread-job" {
    assert_runs_within_share --gres=gpu:1 -n3 --spread-job --mem=96G
    assert_runs_within_share -p long --gres=gpu:2 --spread-job
    if slurm_at_least 24.05 && ! slurm_at_least 25.05; then
        return # the requests below crash that slurmctld, with no plugin loaded
    fi
    assert_runs_within_share --gpus=3 --spread-job --mem=288G
    assert_runs_within_share --gpus=3 -n3 --spread-job --mem=288G
}

@test "on a crowded cluster, a job that would pass its share by spreading waits" {
    crowd
    assert_waits --gpus=4 --mem=300G
    assert_waits --gpus=4 -c20
    assert_waits --gpus=5 -n2 -c15
    assert_waits --gpus-per-task=1 -n4 --mem=300G
}

@test "and one that stays within it still spreads" {
    crowd
    assert_gets 'gpus=4 node_count=[23]' --gpus=4 -n4 --mem-per-gpu=96G
    assert_gets 'gpus=4 node_count=2' --gpus=4 -n2 --mem=190G
}

@test "a cap on the nodes does not grow a job" {
    assert_gets 'node_count=1 gpus=1 cpus=4' --gres=gpu:1 -n4
    assert_gets 'node_count=1 gpus=4' --gpus=4 -n4 --mem=190G
}

@test "--gres-flags=enforce-binding does not bring a whole socket" {
    assert_runs_within_share --gres=gpu:1 -c4 --gres-flags=enforce-binding
    assert_runs_within_share --gpus=1 --gres-flags=enforce-binding
}

@test "a job that uses one thread of each core pays for both" {
    for option in --hint=nomultithread --threads-per-core=1; do
        assert_refused too-many-cpus -p smt --gres=gpu:1 -c4 $option
        assert_gets cpus=6 -p smt --gres=gpu:1 -c3 $option
    done
    assert_refused too-many-cpus -p smt --gres=gpu:1 -N1 -n4 --ntasks-per-core=1
    assert_gets cpus=6 -p smt --gres=gpu:1 -N1 -n3 --ntasks-per-core=1
}

@test "memory for each CPU counts for the whole core" {
    assert_refused too-much-memory -p smt --gres=gpu:1 --mem-per-cpu=40G
    assert_gets memory=65536 -p smt --gres=gpu:1 --mem-per-cpu=32G
    assert_refused too-much-memory -p smt --gres=gpu:1 -c3 --mem-per-cpu=20G
}

@test "--core-spec and --thread-spec take the whole node" {
    assert_refused whole-node --gres=gpu:1 --core-spec=1
    assert_refused whole-node -p smt --gres=gpu:1 --thread-spec=2
    assert_gets gpus=8 --gres=gpu:8 --core-spec=1
}

@test "socket and core counts add nothing, and are not refused" {
    assert_runs_within_share --gres=gpu:1 --ntasks-per-socket=20
    assert_runs_within_share --gres=gpu:1 --cores-per-socket=20
    assert_runs_within_share --gres=gpu:1 --sockets-per-node=2
}

@test "a list of two hosts is two nodes" {
    assert_refused too-much-memory --gpus=2 -w pc1,pc2 --mem=100G
    assert_gets 'node_count=2 memory=196608' --gpus=2 -w pc1,pc2 --mem=96G
}
