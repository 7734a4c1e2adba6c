# Slurm's own settings count as part of a job. A GPU's share here is 8 CPUs and 64G.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

# The cluster itself has no default for memory, so each partition that needs one has its own.
setup_file() {
    local little=DefMemPerCPU=100
    start_cluster - --nodes-per-type 3 --conf DefMemPerCPU= \
        --partition "cpus DefCpuPerGPU=16 $little" \
        --partition 'node DefMemPerNode=200000' \
        --partition 'gpu DefMemPerGPU=100000' \
        --partition 'cpu DefMemPerCPU=16000' \
        --partition 'modest DefCpuPerGPU=4 DefMemPerGPU=10000' \
        --partition "ceiling MaxMemPerCPU=4000 $little" \
        --partition 'both MaxMemPerCPU=4000 DefMemPerNode=60000' \
        --partition 'above MaxMemPerCPU=4000 DefMemPerCPU=10000' \
        --partition "wide MinNodes=2 $little" \
        --partition "idlest LLN=YES DefCpuPerGPU=4 $little" \
        --partition 'socket SelectTypeParameters=CR_Socket' \
        --partition "whole OverSubscribe=EXCLUSIVE $little" <<'EOF'
{"version": 1, "node_types": {"n": {"gpus": {"a100": 4}, "cpus": 32, "memory": "256G", "sockets": 2,
  "nvlink": [{"gpus": [0, 1], "socket": 0}, {"gpus": [2, 3], "socket": 1}]}}}
EOF
}

teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

assert_lowered() {
    assert_gets "$@" && assert_told lowered
}

assert_left_alone() {
    assert_gets "$@" && assert_told_nothing
}

@test "DefCpuPerGPU is lowered to the share, in every spelling" {
    assert_lowered cpus=8 -p cpus --gres=gpu:1
    assert_contains "$said" 'DefCpuPerGPU'
    assert_lowered 'gpus=2 cpus=16 gpu_indices=@(0,1|2,3)' -p cpus --gpus=2
    assert_lowered 'gpus=3 cpus=24' -p cpus --gpus-per-task=a100:1 -n3
    assert_lowered cpus=8 -p cpus --gres=gpu:1 -n2 --mincpus=3
    assert_lowered 'cpus=4 memory=65536' -p cpus --gres=gpu:1 --mem-per-cpu=16G
    assert_lowered 'cpus=1 memory=196608' -p cpus --gres=gpu:3 --mem-per-cpu=192G
    assert_contains "$said" '--cpus-per-task=1.'
    use_rules '{"max_cpus_per_gpu": 4.5}'
    assert_lowered cpus=9 -p cpus --gres=gpu:2 --mincpus=9
    use_rules
    assert_left_alone cpus=2 -p cpus --gres=gpu:1 -c2
    assert_left_alone cpus=2 -p cpus -n2 --ntasks-per-gpu=2
    assert_left_alone 'gpus=2 cpus=14' -p cpus -N2 --ntasks-per-gpu=7
}

@test "each default for memory is lowered to the share, and so is the lack of one" {
    assert_lowered memory=65536 -p node --gres=gpu:1
    assert_lowered memory=65536 -p gpu --gres=gpu:1
    assert_lowered 'cpus=8 memory=65536' -p cpu --gres=gpu:1 -c8
    assert_lowered memory=196608 -p main --gres=gpu:3
    assert_left_alone memory=100 -p gpu --gres=gpu:1 --mem=100
}

@test "a DefMemPerCPU that comes to more than a node has is replaced, also by fill" {
    assert_lowered 'cpus=20 memory=262144' -p cpu --gres=gpu:4 -c20
    use_rules '{"fill": ["cpus", "memory"]}'
    assert_gets 'cpus=24 memory=196608' -p cpu --gres=gpu:3
}

@test "a default within the share is left alone" {
    assert_left_alone 'cpus=4 memory=10000' -p modest --gres=gpu:1
    assert_left_alone memory=64000 -p cpu --gres=gpu:1 -c4
    assert_left_alone memory=200000 -p node --gres=gpu:4
    assert_left_alone memory=262144 -p main --gres=gpu:4
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_left_alone cpus=4 -p modest --gres=gpu:1
}

@test "a default for the node is not multiplied by spreading" {
    allocate -p modest -N3 --gres=gpu:1
    assert_waits -p node --gpus=4
}

@test "the steps of a job with lowered defaults run" {
    run_batch 'srun echo one && srun --exact -n1 --gres=gpu:1 echo two' -p cpus,node --gres=gpu:2
    assert_equal "$(xargs <<<"$printed")" 'one two'
    run -0 srun -p node --gres=gpu:1 true
    run -0 srun -p both --gres=gpu:1 true
}

@test "the CPUs that MaxMemPerCPU adds count" {
    assert_fixable too-many-cpus -p ceiling --gres=gpu:1 --mem=60G
    ((cpus <= 8 * gpus))
    assert_refused too-many-cpus -p ceiling --gres=gpu:1 -c3 --mem-per-cpu=9000
    assert_contains "$said" MaxMemPerCPU
    assert_contains "$(controller_log | grep verdict= | tail -n 1)" ' limit=8 '
    assert_refused too-many-cpus -p ceiling --gres=gpu:1 -N1 -n6 --overcommit --mem-per-cpu=8000
    assert_refused too-many-cpus -p ceiling -N1 --gpus-per-task=2 --cpus-per-gpu=4 --mem-per-cpu=9000
    assert_left_alone cpus=6 -p ceiling -N1 --gpus-per-task=1 --cpus-per-gpu=2 --mem-per-cpu=9000
    assert_left_alone 'cpus=8 memory=32000' -p ceiling --gres=gpu:1 --mem=32000
    assert_left_alone 'cpus=1 memory=61440' -p ceiling --gres=gpu:1 --mem-per-gpu=60G
    assert_left_alone 'cpus=32 memory=96000' -p ceiling --gres=gpu:4 --exclusive --mem-per-cpu=9000
    assert_lowered 'cpus=8 memory=32000' -p both --gres=gpu:1
    assert_lowered 'cpus=8 memory=32000' -p above --gres=gpu:1 -c4
    assert_refused too-many-cpus -p both --gres=gpu:1 --mem-per-gpu=1G
    assert_contains "$said" 'Try: without --mem-per-gpu'
}

@test "and leave room on the node for the CPUs that are filled" {
    use_rules '{"fill": ["cpus"]}'
    assert_gets 'gpus=4 cpus=2[78]' -p ceiling --gres=gpu:4 --mem-per-cpu=12000
    assert_gets 'gpus=4 cpus=2[78]' -p ceiling --gres=gpu:4 -n2 --mem-per-cpu=12000
    assert_gets 'gpus=8 cpus=5[46]' -p ceiling --gpus=8 -N2 --mem-per-cpu=12000
    assert_gets 'gpus=3 cpus=20' -p ceiling --gres=gpu:3 --mem-per-cpu=80000
    assert_gets 'gpus=4 cpus=32' -p ceiling --gres=gpu:4 --mem-per-cpu=16000
}

@test "and bring no whole socket where tasks are dealt out in blocks" {
    local order
    for order in block:block plane=2; do
        assert_gets 'gpus=2 cpus=8' -p ceiling --gres=gpu:1 -N2 -n4 -c1 --ntasks-per-core=1 \
            --mem-per-cpu=6000 --distribution=$order
    done
}

@test "under LLN a job of two nodes starts with its CPUs for each GPU" {
    local tasks
    for tasks in -N2 '-N2 -n4' '-N2 --ntasks-per-node=3'; do
        # shellcheck disable=SC2086 # several options
        assert_gets 'gpus=4 cpus=24' -p idlest --gres=gpu:2 --cpus-per-gpu=6 $tasks
    done
    assert_gets 'gpus=4 cpus=16' -p idlest --gres=gpu:2 -N2
    assert_gets 'gpus=4 gpu_indices=@(0,1|2,3)*' -p idlest --gres=gpu:2 -N2 -c4
    use_rules '{"fill": "cpus"}'
    assert_gets 'gpus=4 cpus=32' -p idlest --gres=gpu:2 -N2
    use_rules '{"allowed_gpus_per_node": [2]}'
    assert_gets 'gpus=4 cpus=24' -p idlest --gpus=4 -N2 --cpus-per-gpu=6
}

@test "MinNodes counts, and is not undercut by a cap on the nodes" {
    assert_fixable too-much-memory -p wide --gpus=2 --mem=128G
    assert_left_alone 'node_count=2 memory=262144' -p wide --gpus=4 --mem=128G
    assert_left_alone 'node_count=2 gpus=4' -p wide --gres=gpu:2
}

@test "under CR_Socket a job may have one socket, and more only within its share" {
    assert_left_alone cpus=16 -p socket --gres=gpu:1
    assert_refused too-many-cpus -p socket --gres=gpu:1 -c9
    assert_fixable too-many-cpus -p socket --gres=gpu:3 -c20
    assert_left_alone cpus=32 -p socket --gres=gpu:4 -c20
    # Older releases give such a job cores on each socket that its GPUs are on.
    slurm_at_least 23.02 && held=16 || held=32
    assert_left_alone "cpus=$held" -p socket --gres=gpu:3 --ntasks-per-node=12
    if ! slurm_at_least 23.02; then
        assert_refused too-much-memory -p socket --gres=gpu:3 --ntasks-per-node=12 --mem-per-cpu=8G
    fi
    assert_refused too-many-cpus -p socket --gpus-per-task=1 -n5 -c9
    assert_refused too-many-cpus -p socket --gres=gpu:2 --gres-flags=enforce-binding
    assert_refused too-many-cpus -p socket --gres=gpu:3 --sockets-per-node=1 --gres-flags=enforce-binding
    assert_contains "$said" 'Try: without --gres-flags'
    assert_refused too-many-cpus -p socket -N1 --gres=gpu:1 -n2 --ntasks-per-socket=1
    assert_contains "$said" 'and Slurm gives all of each socket that the job uses'
}

@test "under CR_Socket a pair job has a slot for each CPU of its socket" {
    run_batch 'echo $SLURM_TASKS_PER_NODE; srun echo task' -p socket --gres=gpu:2
    assert_got cpus=16 'gpu_indices=@(0,1|2,3)'
    assert_equal "$(xargs <<<"$printed")" '16 task'
}

@test "all of a node's memory is no way round max_cpus_without_gpu under MaxMemPerCPU" {
    use_rules '{"max_cpus_without_gpu": 12}'
    assert_refused whole-node -p ceiling --mem=0
    assert_gets cpus=1 -p cpus --mem=0
}

@test "shares do not bind in an exclusive partition" {
    assert_left_alone 'gpus=4 cpus=32' -p whole --gres=gpu:1 -c20 --mem=200G
    assert_left_alone gpus=4 -p whole --gres=gpu:1 --exclusive
}

@test "there, memory counts for all CPUs or GPUs of a node" {
    assert_refused too-much-memory -p whole --gres=gpu:1 --mem-per-gpu=65G
    assert_contains "$said" 'whole nodes, so --mem-per-gpu counts for all of their GPUs.'
    assert_fixable too-much-memory -p whole --gres=gpu:1 --mem-per-cpu=9G
    assert_left_alone 'gpus=4 memory=262144' -p whole --gres=gpu:1 --mem-per-gpu=64G
    use_rules '{"whole_node": "allow"}'
    assert_fixable too-much-memory -p modest --gres=gpu:1 --exclusive --mem-per-gpu=65G
}

@test "min_cpus_per_gpu counts what MaxMemPerCPU leaves of --cpus-per-task" {
    local request=(-p ceiling --gres=gpu:4 -N2 -n4 -c5 --mem=24000)
    use_rules '{"min_cpus_per_gpu": 2}'
    if slurm_at_least 24.11; then
        assert_fixable too-few-cpus "${request[@]}"
    else
        allocate "${request[@]}"
    fi
    ((cpus >= 16))
}

@test "an update is held to the share with its defaults, and is not refused for them" {
    AS=as-owner submit --hold -p cpu --gres=gpu:1 -c2
    run -1 as-owner scontrol update JobId="$job" CPUsPerTask=8 MinCPUsNode=8 NumCPUs=8
    run_updated CPUsPerTask=8 MinCPUsNode=8 NumCPUs=8 MinMemoryNode=65536
    assert_got cpus=8 memory=65536
    AS=as-owner submit --hold -p gpu --gres=gpu:1 --mem=1G
    run_updated MinMemoryNode=2048
    assert_got memory=2048
    AS=as-owner submit --hold -p modest --gres=gpu:1
    run_updated Partition=cpus
    assert_got cpus=8
    AS=as-owner submit --hold -p cpus --gres=gpu:1
    run_updated CPUsPerTask=1
    assert_got cpus=8
    AS=as-owner submit --hold -p cpus --gres=gpu:1
    run_updated MinMemoryCPU=65536
    assert_got cpus=1 memory=65536
    AS=as-owner submit --hold -p cpus --gres=gpu:3
    run -1 as-owner scontrol update JobId="$job" MinMemoryCPU=196608
    assert_contains "$(controller_log | grep "update job=$job ")" resubmit
}

@test "no update brings a GPU job under CR_Socket, where its tasks would take every socket" {
    AS=as-owner submit --hold -p modest --gres=gpu:3 -n4 --mem=1G
    run -1 as-owner scontrol update JobId="$job" Partition=socket
    assert_contains "$(controller_log | grep "update job=$job ")" resubmit
    AS=as-owner submit --hold -p socket -N1 -n4 --mem=1G
    run -1 as-owner scontrol update JobId="$job" Gres=gpu:3
    assert_contains "$(controller_log | grep "update job=$job ")" resubmit
    AS=as-owner submit --hold -p socket --gres=gpu:1 -n4 --mem=1G
    run_updated Gres=gpu:3
    assert_got gpus=3 cpus=16
}

@test "under CR_Socket, tasks that --ntasks-per-gpu overrules take no second socket" {
    assert_gets 'node_count=3 cpus=48' -p socket --gres=gpu:1 -n3 --ntasks-per-gpu=1 \
        --ntasks-per-socket=2 --mem=1G
}
