# The controller judges by the cluster as it is. The cluster changes, and the policy is left alone.
# A GPU's share is 8 CPUs and 64G on n1 and n2, and 4 CPUs on small1.
# shellcheck disable=SC2154 # the helpers set variables

load helpers

setup_file() {
    start_cluster - --nodes-per-type 2 --conf PrivateData=partitions,reservations <<'NODES'
{"version": 1, "node_types": {
  "large": {"hosts": "n[1-2]", "gpus": {"a100": 4}, "cpus": 32, "memory": "256G", "partitions": "gpu"},
  "small": {"hosts": "small1", "gpus": {"a100": 2}, "cpus": 8, "memory": "64G", "partitions": "gpu"},
  "lost": {"hosts": "lost1", "gpus": {"a100": 3}, "cpus": 32, "memory": "256G", "partitions": "new"},
  "new": {"hosts": "new1", "gpus": {"h200": 2}, "cpus": 24, "memory": "96G", "partitions": "new"}}}
NODES
    # A kernel update has taken 0.05% of the memory.
    sed -i 's/RealMemory=262144/RealMemory=262013/' "$SANDBOX/slurm.conf"
    jq 'del(.node_types.lost, .node_types.new)' "$SANDBOX/first-policy.json" >"$SANDBOX/table.json"
    cp "$SANDBOX/table.json" "$SANDBOX/gpu_policy.json"
    sandbox restart
}

teardown_file() { stop_cluster; }

teardown() {
    cancel_jobs &&
        scontrol --oneliner show reservation | sed -nE 's/^(ReservationName=[^ ]*).*/\1/p' |
        xargs -r scontrol delete
}

# use_table JQ-EDIT
use_table() {
    use_policy <<<"$(jq "$1" "$SANDBOX/table.json")"
}

# change SCONTROL-ARGUMENT...: returns once the controller knows of it.
change() {
    scontrol "$@" && wait_until cluster_is_known
}

# reserve HOSTS [OPTION...]
reserve() {
    change create reservation ReservationName=lab StartTime=now Duration=60 Users="$(id -un)" \
        Nodes="$1" "${@:2}"
}

@test "with a little less memory than the table says, every GPU still runs, and the log says so once" {
    use_table '.rules = {fill: ["cpus", "memory"]}'
    for _ in 1 2 3 4; do
        allocate --gres=gpu:1 -w n1
        assert_got cpus=8 memory=65503
    done
    allocate --gres=gpu:4 -w n2
    assert_got cpus=32 'memory=26201[23]'
    cancel_jobs
    assert_fixable too-much-memory --gres=gpu:1 --mem=64G -w n1
    assert_equal "$(controller_log | grep -c 'drift node=n\[1-2\] node_type=large key=memory policy=256G cluster=262013M')" 1
}

@test "a partition that the policy never names holds its nodes, and jobs there have their share" {
    use_table .
    change create PartitionName=course Nodes=n2 Hidden=YES
    assert_gets 'nodes=n2 cpus=8' -p course --gres=gpu:a100:1 -c8
    assert_fixable too-many-cpus -p course --gres=gpu:1 -c9
    change update PartitionName=course Nodes=small1
    assert_fixable too-many-cpus -p course --gres=gpu:1 -c8
    change delete PartitionName=course
}

@test "a job in a reservation is judged by the reservation's nodes" {
    use_table .
    reserve small1
    assert_gets 'nodes=small1 cpus=4' --reservation=lab --gres=gpu:1 -c4
    assert_fixable too-many-cpus --reservation=lab --gres=gpu:1 -c8
    use_table '.rules = {mode: "warn"}'
    assert_gets 'nodes=small1 cpus=8' --reservation=lab --gres=gpu:1 -c8
    assert_told too-many-cpus
}

@test "a reservation without the GPUs is named, and a flexible one binds no job" {
    use_table '.discover = true'
    reserve new1
    assert_refused no-such-gpu --reservation=lab -p gpu,new --gres=gpu:a100:1
    assert_contains "$said" "reservation 'lab'"
    change update ReservationName=lab Nodes=small1 Flags=FLEX
    assert_gets 'nodes=n* cpus=8' --reservation=lab --gres=gpu:1 -c8
}

@test "a magnetic reservation runs jobs that no rule on it has seen, and check warns of that" {
    use_table '.rules = {when: {reservation: "lab"}, max_cpus_per_gpu: 2}'
    reserve n1 Flags=MAGNETIC
    assert_refused too-many-cpus --reservation=lab --gres=gpu:1 -c8
    allocate --gres=gpu:1 -c8 -w n1 -t 5
    assert_equal "$(job_field Reservation)" lab
    run gpu-policy check --cluster
    assert_contains "$output" 'warning: rules[0].when.reservation: the reservation "lab" is magnetic'
}

@test "a new model is unknown and told as drift, until the policy discovers it" {
    use_table .
    assert_refused unknown-model -p new --gres=gpu:h200:1
    assert_contains "$(controller_log)" 'drift node=new1 node_type=none key=gpus policy=none cluster=gpu:h200:2'
    use_table '.discover = true | .models.h200.aliases = "hopper" | .rules = {when: {model: "h200"}, max_gpus_per_job: 1}'
    assert_gets 'nodes=new1 cpus=12' -p new --gres=gpu:hopper:1 -c12
    assert_fixable too-many-cpus -p new --gres=gpu:h200:1 -c13 --mem=1G
    assert_refused too-many-gpus -p new --gres=gpu:h200:2
}

@test "discover alone is a whole policy, and a node has lost a GPU only where the table has more" {
    use_policy <<<'{"version": 1, "discover": true}'
    assert_gets 'nodes=n* cpus=8' --gres=gpu:a100:1 -c8
    assert_fixable too-many-cpus --gres=gpu:a100:1 -c9
    assert_gets 'nodes=lost1 cpus=10' -p new --gres=gpu:a100:1 -c10
    assert_refused too-many-cpus -p new --gres=gpu:a100:1 -c11
    use_table '.discover = true | .node_types.large.hosts = "n[1-2],lost1"'
    assert_fixable too-many-cpus -p new --gres=gpu:a100:1 -c9
}

@test "a node type with hosts needs only what Slurm does not know" {
    use_policy <<<'{"version": 1, "discover": true, "node_types": {"mine": {"hosts": "n1", "cpus_per_gpu": 2}}}'
    assert_kept_on n2 --gres=gpu:1 -c8
    assert_fixable too-many-cpus --gres=gpu:1 -c3 -w n1
}

@test "a host that Slurm does not know breaks no job that is steered off its node type" {
    use_table '.node_types.small.hosts = "small[1-2]"'
    assert_gets 'nodes=n* cpus=8' --gres=gpu:1 -c8
}

@test "a change to a node is known after a reconfigure" {
    use_policy <<<'{"version": 1, "discover": true}'
    sed -i '/^NodeName=new1 /s/RealMemory=98304/RealMemory=49152/' "$SANDBOX/slurm.conf"
    change reconfigure
    assert_fixable too-much-memory -p new --gres=gpu:h200:1 --mem=25G
}
