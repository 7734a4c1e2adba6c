#!/usr/bin/env bats
# Rare options that together let Slurm add a node, CPUs or memory, or leave out a GPU. The cluster
# is the oracle's: an a100 has 12 CPUs and 128G on nv, a v100 has 11 CPUs, and a 1g.10gb has 2.
# shellcheck disable=SC2154 # the helpers set these variables

load helpers

setup_file() {
    local nv='Nodes=nv[1-3]'
    start_cluster tests/oracle/site.json --nodes-per-type 3 \
        --partition "cpus $nv DefCpuPerGPU=8" \
        --partition "ceiling $nv DefCpuPerGPU=12 MaxMemPerCPU=4000" \
        --partition "capped Nodes=rt[1-2] MaxMemPerCPU=4000" \
        --partition "memory $nv DefMemPerGPU=16000" \
        --partition "quiet Nodes=qd[1-2] MaxMemPerCPU=4000" \
        --partition "rich $nv DefMemPerCPU=16000" \
        --partition "both $nv DefMemPerCPU=16000 DefMemPerGPU=16000" \
        --partition "wide $nv MinNodes=2" \
        --partition "slices Nodes=mg[1-2] DefCpuPerGPU=16" \
        --partition "topo $nv$(! has_exclusive_topo || echo ' ExclusiveTopo=YES')"
}

# From the headers, since no client answers before there is a cluster.
has_exclusive_topo() {
    grep -q PART_FLAG_EXCLUSIVE_TOPO "${SLURM_PREFIX:-/usr}/include/slurm/slurm.h"
}

teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

leave_one_gpu_on_each_nv() {
    allocate -C nvlink -N3 --gres=gpu:3
}

# assert_at_most CPUS-A-GPU OPTION...: for a request that some releases refuse, or leave waiting.
assert_at_most() {
    if allocate_now "${@:2}"; then
        ((cpus <= $1 * gpus)) || fail "$cpus CPUs for $gpus GPUs: ${*:2}" || return
        release
    else
        grep -E 'Try: |node configuration is not available|nodes are busy' <<<"$said"
    fi
}

@test "options for hosts, sockets, cores and the order of tasks add no node to a GPU total" {
    assert_gets 'node_count=1 gpus=1' -w nv3 --gpus=1 --ntasks-per-socket=2 --ntasks-per-node=3 -c4
    allocate -w nv3 -c40 --mem=1G
    assert_waits -w nv3 --gpus=1 --sockets-per-node=2 -c6
    cancel_jobs
    leave_one_gpu_on_each_nv
    assert_waits -C nvlink --gpus=3 -n2 -m plane=1
    assert_waits -w nv1 --gpus=4 -m arbitrary
    assert_at_most 12 -C nvlink --gpus=2 -n1 -c12 --overcommit --gres-flags=disable-binding \
        --hint=compute_bound -m plane=2
}

@test "--spread-job takes a GPU total to no more nodes than --nodes, or than it has GPUs" {
    assert_gets 'node_count=2 memory=786432' --gpus=a100:8 -N2-4 --spread-job --mem=384G
    assert_gets node_count=1 --gpus=1 --spread-job --ntasks-per-node=2 -c3
}

@test "--spread-job beside --ntasks-per-node is kept off nodes that it does not fit" {
    assert_gets 'nodes=+(nv?|[[:space:]])' -w nv3 --gres=gpu:a100:2 --spread-job -B 1:2 --ntasks-per-node=4 --mem=256G
}

@test "--cores-per-socket counts where --overcommit makes Slurm give them all" {
    assert_at_most 4 -p short --gres=gpu:rtx:1 --cores-per-socket=8 --overcommit -c4
}

@test "a bound job with a range of nodes has the CPUs of just its GPUs" {
    assert_gets 'gpus=1 cpus=11' --gres=gpu:1 -N1-3 -n2 --cpus-per-gpu=11 --gres-flags=enforce-binding
    assert_at_most 2 -p mig --gres=gpu:1g.10gb:1 -N1-3 --ntasks-per-node=3 --cpus-per-gpu=2 \
        --overcommit --gres-flags=enforce-binding
}

@test "and so has one that a rule splits over two nodes" {
    use_rules '{"allowed_gpus_per_node": [2, 4]}'
    allocate -p quad -w qd1 --gres=gpu:2
    allocate -p quad -w qd1 --gres=gpu:2 -c9
    assert_gets 'gpus=8 cpus=64' -p quad --gpus=8 -n16 --cpus-per-gpu=8 --gres-flags=enforce-binding
}

@test "a bound job pays for a core on each socket that its GPUs are on" {
    assert_refused too-much-memory -C smt --gpus-per-socket=1 --sockets-per-node=2 -N2 \
        --gres-flags=enforce-binding --mem-per-cpu=96G
}

@test "bound tasks get all of their GPUs" {
    assert_gets 'gpus=4 cpus=36' --gpus-per-task=v100:1 -N1 --ntasks-per-node=4 -c9 --gres-flags=enforce-binding
    assert_at_most 12 -C nvlink --gpus-per-task=3 -n1 -c36 --gres-flags=enforce-binding
    run -0 srun -C pcie --gpus-per-task=1 -N1 -n4 -c2 --gres-flags=enforce-binding printenv CUDA_VISIBLE_DEVICES
    assert_equal "$(sort <<<"$output" | xargs)" '0 1 2 3'
    allocate -C smt -N3 --gres=gpu:1
    assert_gets gpus=3 -C smt --gpus-per-task=1 -n3 --gres-flags=enforce-binding
    run -0 srun -C smt --gpus-per-task=1 -n3 --gres-flags=enforce-binding printenv CUDA_VISIBLE_DEVICES
    assert_equal "$(sort <<<"$output" | xargs)" '1 2 3'
}

@test "--ntasks-per-core brings back DefCpuPerGPU, and holds CPUs beside filled ones" {
    assert_gets 'cpus=7 memory=131068' -p cpus -N1 --ntasks-per-gpu=7 --ntasks-per-core=1 --mem-per-cpu=18724M
    use_rules '{"fill": "cpus"}'
    assert_gets memory=61440 -p mig --gpus-per-socket=3g.40gb:1 --sockets-per-node=1 --ntasks-per-core=2 \
        --mem-per-cpu=60G
}

@test "the CPUs that MaxMemPerCPU adds are not given for each task of a socket" {
    assert_at_most 12 -p ceiling --gpus=1 --ntasks-per-socket=2 --mem=47000M
}

@test "a lowered DefCpuPerGPU holds for tasks with GPUs of two types" {
    assert_at_most 5 -p slices -n1 --gpus-per-task=1g.10gb:1 --gres=gpu:1g.10gb:1,gpu:3g.40gb:2
    assert_at_most 4 -p slices -n1 --gpus-per-task=1g.10gb:1,3g.40gb:1
}

@test "a job that no one GPU type could keep within its share is refused" {
    assert_refused too-many-cpus -p short -w mg1 -N2-3 -n36 --ntasks-per-gpu=6
}

@test "min_cpus_per_gpu holds beside a --mincpus that Slurm drops, and a default that is lowered" {
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_gets 'gpus=2 cpus=22' -C smt --gpus=2 --gpus-per-task=1 --mincpus=22
    assert_fixable too-much-memory -p cpus --gpus=1 --mem-per-cpu=96G
}

@test "and is not met by CPUs that Slurm gives only at times" {
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_refused too-few-cpus -C smt --gres=gpu:2 --cpus-per-gpu=1 --gres-flags=enforce-binding
    assert_refused too-few-cpus -p mig --gres=gpu:1g.10gb:4 -n2 --ntasks-per-node=8 -c1
    assert_refused too-few-cpus -p quad --gres=gpu:2 -n3 -c1 --mincpus=16
    assert_refused too-few-cpus -C smt --gres=gpu:2 -N2 -n6 -c1
}

@test "allowed_gpus_per_node counts the GPUs of tasks that Slurm only makes room for" {
    use_rules '{"allowed_gpus_per_node": [1, 2, 4]}'
    assert_refused gpu-count -p wide --gpus-per-task=1 -n3 --ntasks-per-node=3
    assert_refused gpu-count -p short --gpus=rtx:2 --gpus-per-task=rtx:1 --ntasks-per-core=1 --mincpus=9
}

@test "max_gpus_per_job counts those that --mincpus makes room for on one node" {
    use_rules '{"max_gpus_per_job": 2}'
    assert_refused too-many-gpus -C nvlink --gpus-per-task=1 -n2 -c6 --mincpus=24
    assert_gets gpus=2 -C nvlink --gpus-per-task=1 -n2 -c6 --mincpus=12
}

@test "a job with fewer tasks than nodes gets no node without a GPU" {
    local request=(--gres=gpu:1 -c12 -m block:block)
    if slurm_at_least 24.11; then
        assert_fixable unclear-gpus -C nvlink "${request[@]}" --gpus=3 -n2
        assert_fixable unclear-gpus -p wide "${request[@]}" -n1
        AS=as-owner submit --hold -C nvlink "${request[@]}" -N2 -n2
        run ! as-owner scontrol update JobId="$job" NumTasks=1
        assert_contains "$output" 'fewer tasks (1) than nodes (2)'
    else
        assert_at_most 12 -C nvlink "${request[@]}" --gpus=3 -n2
        assert_at_most 12 -p wide "${request[@]}" -n1
    fi
    assert_gets 'node_count=2 gpus=2' -p wide --gres=gpu:1 --ntasks-per-gpu=1
    assert_gets 'node_count=1 gpus=1' -w nv3 "${request[@]}" --ntasks-per-gpu=1 -N1-2
}

@test "srun with fewer tasks than nodes is refused, and does not end slurmctld" {
    if slurm_at_least 24.11 || ! slurm_at_least 23.02; then
        run ! timeout 60 srun -p wide -n1 --gpus-per-task=a100:2 --cpus-per-gpu=12 true
        assert_contains "$output" 'fewer tasks (1) than nodes (2)'
    fi
    run -0 srun -p wide -n2 --gres=gpu:1 true
}

@test "GPUs that --ntasks-per-gpu implies stay unwritten beside a figure for each, so small steps run" {
    local steps='srun -n1 --exact echo task' own
    for own in --mem-per-gpu=10G --cpus-per-gpu=4; do
        run_batch "$steps" -C nvlink -n2 --ntasks-per-gpu=1 $own
        assert_got gpus=2
        assert_equal "$printed" task
    done
    use_rules '{"fill": "memory"}'
    AS=as-owner submit --hold -C nvlink -n2 --ntasks-per-gpu=1
    run_updated TimeLimit=5
    assert_got gpus=2 memory=262144
}

@test "more CPUs for each GPU of a pair on two nodes are given or refused, and strand no job" {
    local gres=gres:gpu
    ! slurm_at_least 23.11 || gres=gres/gpu
    AS=as-owner submit --hold -C nvlink --gres=gpu:2 -N2 --cpus-per-gpu=2
    if slurm_at_least 23.02; then
        run_updated CpusPerTres=$gres:6
        assert_got gpus=4 cpus=24
    else
        run ! as-owner scontrol update JobId="$job" CpusPerTres=$gres:6
        run_updated CpusPerTres=$gres:1
        assert_got gpus=4
    fi
}

@test "a node that an update adds gets a task, and so its GPU" {
    local order
    for order in cyclic block:block plane=2; do
        AS=as-owner submit --hold -C nvlink --gres=gpu:1 -n1 -c6 -m $order
        run_updated NumNodes=2
        assert_got node_count=2 gpus=2 cpus=12
        release
    done
}

@test "a job that is moved off its pair is still bound, and held to its share as such" {
    AS=as-owner submit --hold -p short,quad --gpus=4 -N2 --ntasks-per-node=4
    run_updated Partition=mig
    assert_got gpus=4 cpus=8
}

@test "an update does not strand a job of one node with more CPUs than its tasks take" {
    AS=as-owner submit --hold -C nvlink --gpus=2 -n2
    run ! as-owner scontrol update JobId="$job" MinCPUsNode=23
    run ! as-owner scontrol update JobId="$job" NumCPUs=20
    run_updated CPUsPerTask=10 MinCPUsNode=10 NumCPUs=20
    assert_got gpus=2 cpus=20
}

@test "no update gives a job a node that has no task, and so no GPU" {
    AS=as-owner submit --hold -p gpu -w nv3 --gres=gpu:a100:1 -n1 -c12
    run_updated NumNodes=1-3
    assert_got node_count=1 gpus=1
    AS=as-owner submit --hold -p quad --gres=gpu:3 -N1-2
    run_updated CPUsPerTask=13
    assert_got "gpus=$((3 * node_count))"
}

@test "a job of one node with a plane still runs after more CPUs or nodes" {
    AS=as-owner submit --hold -C pcie --gres=gpu:1 -m plane=2
    run_updated CPUsPerTask=6
    assert_got gpus=1
    AS=as-owner submit --hold -C pcie --gres=gpu:1 -N1 -n2 -c3 -m plane=2
    run_updated NumNodes=2-2
    assert_got gpus=2 cpus=6
}

@test "a new count of tasks or nodes keeps the GPUs that --ntasks-per-gpu implied" {
    AS=as-owner submit --hold -C nvlink -n14 --ntasks-per-gpu=7
    run_updated NumNodes=1
    assert_got gpus=2
    AS=as-owner submit --hold -C nvlink -n14 --ntasks-per-gpu=7
    run_updated NumTasks=21
    assert_got gpus=3
    AS=as-owner submit --hold -p ceiling -N1 -n14 --ntasks-per-gpu=7
    run_updated NumTasks=12
    assert_got gpus=2 cpus=14
}

@test "an update is held to a job's --exclusive=topo, but not to its partition's" {
    has_exclusive_topo || return 0
    AS=as-owner submit --hold -C nvlink --gres=gpu:4 --exclusive=topo
    run ! as-owner scontrol update JobId="$job" TresPerNode=gres/gpu:1
    assert_contains "$output" '[whole-node]'
    assert_contains "$output" 'Try: a new job, without --exclusive'
    AS=as-owner submit --hold -p topo --gres=gpu:3
    as-owner scontrol update JobId="$job" TresPerNode=gres/gpu:1
    assert_equal "$(job_field TresPerNode)" gres/gpu:1
}

@test "neither CPUs for each GPU nor a distribution take a job to more nodes than it has tasks" {
    leave_one_gpu_on_each_nv
    assert_waits -C nvlink --gpus=3 -n1 -c12 -m block:block
    assert_waits -C nvlink --gpus=3 -n1 -c12 -m plane=1
    allocate -C smt -N3 --gres=gpu:3
    assert_waits --gpus=v100:2 -n1 --cpus-per-gpu=10 --mem=192G
}

@test "overcommitted tasks of named hosts are not spread to a node with a smaller share" {
    assert_gets 'node_count=3 gpus=12' -w nv2,nv3 --gpus-per-node=a100:4 --ntasks-per-node=2 \
        --overcommit --spread-job --mem=512G
}

@test "MaxMemPerCPU does not multiply the slots that a pair job is given" {
    assert_gets 'gpus=2 cpus=2' -p ceiling --gres=gpu:2 -c1 --mincpus=8 --mem-per-cpu=8000
    assert_gets 'gpus=2 cpus=14' -p ceiling --gres=gpu:2 -c1 --mincpus=12 --mem=56000
    assert_gets 'gpus=4 cpus=48' -p ceiling --gres=gpu:2 -N2 --cpus-per-gpu=12 --mem-per-cpu=8000
    assert_gets gpus=4 -p ceiling --gres=gpu:2 -N2 --cpus-per-gpu=5 --mem-per-cpu=9000
}

@test "a try in a partition with DefMemPerGPU leaves no job with all the memory of the next" {
    allocate -C nvlink -N3 --gres=gpu:4
    assert_gets 'gpus=1 memory=98304' -p memory,gpu --gres=gpu:a100:1
}

@test "an arbitrary distribution that repeats a host gets no second node" {
    local three=(--gpus=a100:3 -m arbitrary -w 'nv2,nv2,nv2' -c4)
    leave_one_gpu_on_each_nv
    assert_waits "${three[@]}"
    cancel_jobs
    assert_gets 'node_count=1 gpus=3' "${three[@]}"
    assert_gets 'node_count=2 gpus=3' --gpus=3 -m arbitrary -w nv1,nv2,nv1
}

@test "--ntasks-per-gpu keeps DefCpuPerGPU away from a job that is held and released" {
    AS=as-owner submit --hold -p cpus -N1 --gpus=3 --ntasks-per-gpu=1
    run_updated Comment=released
    assert_got gpus=3 cpus=3
}

@test "an update cannot have MaxMemPerCPU multiply new CPUs by a factor that it hides" {
    AS=as-owner submit --hold -p ceiling --gres=gpu:1 -c2 --mem-per-cpu=16000
    run ! as-owner scontrol update JobId="$job" CPUsPerTask=6
    run ! as-owner scontrol update JobId="$job" CPUsPerTask=6 MinMemoryCPU=4000
    run_updated CPUsPerTask=1
    assert_got gpus=1 cpus=4
    AS=as-owner submit --hold -p ceiling --gres=gpu:1 -c2 --mem-per-cpu=16000
    run_updated CPUsPerTask=6 NumCPUs=6 MinCPUsNode=6 MinMemoryCPU=3000
    assert_got gpus=1 cpus=6
}

@test "GPUs that Slurm throws in bring no more memory than a node has" {
    use_rules '{"max_memory_per_gpu": "150G"}'
    assert_refused too-much-memory -C smt -N2 --gpus-per-task=2 --mincpus=5 --mem-per-gpu=150G
}

@test "tasks that are dealt out unevenly on hyperthreads add no memory past the share" {
    allocate -C smt -N3 --gres=gpu:3
    if allocate_now -C smt --gpus=2 --ntasks-per-gpu=2 -B 2:4 -c5 --mem-per-cpu=9830M; then
        assert_got memory=196600
    else
        assert_contains "$said" 'nodes are busy'
    fi
}

@test "min_cpus_per_gpu does not count on the CPUs of MaxMemPerCPU in a list of partitions" {
    use_rules '{"min_cpus_per_gpu": 2}'
    allocate -p mig,capped --gpus-per-task=rtx:2 -n1 --mem=24G
    ((cpus >= 4))
}

@test "nor on those of --ntasks-per-gpu on a second node" {
    use_rules '{"min_cpus_per_gpu": 2}'
    if allocate_now -p mig --gres=gpu:1g.10gb:2,gpu:3g.40gb:1 -N1-3 --ntasks-per-gpu=3; then
        ((cpus == 3 * gpus))
    else
        assert_contains "$said" 'node configuration is not available'
    fi
    assert_gets 'node_count=1 gpus=1 cpus=2' --gres=gpu:a100:1 -N1-2 --ntasks-per-gpu=2 -c1
    assert_gets 'node_count=2 gpus=2 cpus=4' --gres=gpu:a100:1 -N2-3 --ntasks-per-gpu=2 -c1
    assert_gets 'node_count=2 gpus=2 cpus=4' --gres=gpu:a100:1 -N1-2 --ntasks-per-gpu=2 -c2
    assert_gets 'node_count=2 gpus=2 cpus=4' -C nvlink --gres=gpu:a100:1 -n4 --ntasks-per-gpu=2
    use_rules '{"min_cpus_per_gpu": 4}'
    assert_gets 'node_count=2 gpus=2 cpus=8' -C nvlink --gres=gpu:a100:1 -n4 --ntasks-per-gpu=2
}

@test "an allowance lets no GPU total book more memory than its node has" {
    local request=(-C nvlink --gpus=a100:4 --ntasks-per-node=2 --mem-per-gpu=200G)
    use_rules '{"allow_memory_per_gpu": "400G"}'
    if slurm_at_least 26.05; then
        assert_fixable too-much-memory "${request[@]}"
    else
        assert_gets 'node_count=2 memory=819200' "${request[@]}"
    fi
    assert_gets 'node_count=2 memory=819200' "${request[@]}" -n4
    assert_gets 'node_count=2 memory=819200' "${request[@]}" -N1-2
}

@test "the CPUs that the policy gives do not break a job with several GPU types" {
    local types='--gres=gpu:1g.10gb:2,gpu:3g.40gb:1'
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_gets 'node_count=1 gpus=3 cpus=6' -p mig "$types"
    assert_gets 'node_count=1 gpus=3 cpus=6' -p mig "$types" -n1
    assert_gets 'node_count=1 gpus=2 cpus=4' -p mig --gpus=1g.10gb:1,3g.40gb:1
    use_rules '{"fill": ["cpus"]}'
    assert_gets 'node_count=1 gpus=3 cpus=9' -p mig "$types"
    use_rules
    assert_gets 'node_count=1 gpus=3 cpus=9' -p slices "$types"
}

@test "neither --spread-job with --mincpus nor tasks for each node add a node past the share" {
    assert_gets 'node_count=1 cpus=12' -w nv3 --gres=gpu:1 --spread-job --mincpus=12
    run ! allocate_now -C smt --gpus=2 -n3 --ntasks-per-node=1
}

@test "a pair job that is given a range of nodes is not split unevenly while it is bound" {
    AS=as-owner submit --hold -C nvlink --gpus=4 -N2 --ntasks-per-node=24
    run_updated NumNodes=1-3
    assert_got gpus=4
    ((cpus <= 48))
}

@test "a job gets no mix of node types on which it would pass its share" {
    allocate -C smt -N2 -w ht2,ht3 --gres=gpu:4
    allocate -w ht1 --gres=gpu:2
    allocate -p short -w rt2 --gres=gpu:8
    assert_waits -p short --gpus=6 -N2 --mem-per-cpu=144G
    assert_gets 'nodes=ht1?rt1' -p short --gres=gpu:1 -N2 --mem-per-cpu=48G
}

@test "overcommitted tasks on one thread of each core lose no GPU" {
    allocate -w ht1 --gres=gpu:3 -c24
    allocate -w ht2 --gres=gpu:4
    allocate -w ht3 --gres=gpu:2 -c14
    assert_at_most 11 --gpus-per-task=v100:1 -n3 --cpus-per-gpu=4 --overcommit --hint=memory_bound
}

@test "tasks that --ntasks-per-node has no room for give no node the CPUs of all GPUs" {
    assert_at_most 12 -C nvlink --gpus=2 -N2 -n9 --ntasks-per-node=4 --cpus-per-gpu=8 -m plane=1
    assert_at_most 12 -C nvlink --gpus=2 -N1-2 -n9 --ntasks-per-node=4 --cpus-per-gpu=8 -m plane=1
}

@test "a bound total that is held to one node has the CPUs of both sockets" {
    assert_gets 'node_count=1 gpus=4 cpus=44' --gpus=4 --cpus-per-gpu=11 --gres-flags=enforce-binding
}

@test "filled CPUs leave each task on the node of its GPU" {
    use_rules '{"fill": "cpus"}'
    # shellcheck disable=SC2016 # the job expands it
    run_batch 'echo $SLURM_TASKS_PER_NODE' -C nvlink --gpus-per-task=1 -n6
    assert_got 'gpu_indices=0,1,2,3 ?,?'
    assert_equal "$printed" 4,2
    ((cpus >= 54))
}

@test "a default model gives way to a named host, also for a job that could take more nodes" {
    use_rules '{"default_model": "v100"}'
    assert_gets 'nodes=rt2 gpus=2' -p short -w rt2 --gpus=2 -n6
}

@test "a bound job with all of a node's GPUs keeps the CPUs that Slurm throws in" {
    local request=(-C pcie --gres=gpu:8 -N2 -c12 --gres-flags=enforce-binding)
    use_rules '{"mode": "off"}'
    allocate "${request[@]}"
    release
    use_rules
    assert_gets "gpus=16 cpus=$cpus" "${request[@]}"
}

@test "CPUs for each GPU that do not divide over the tasks of two nodes still start" {
    start_job -C smt -N2 -n6 --gres=gpu:4 --cpus-per-gpu=4 --mem=0 --hint=nomultithread
    assert_got gpus=8
    ((cpus >= 64))
}

@test "an exclusive job starts under a DefMemPerCPU that no whole node could give" {
    assert_gets 'gpus=4 memory=524288' -p rich --gres=gpu:4 --exclusive
    assert_gets 'gpus=4 memory=524288' -p both --gres=gpu:4 --exclusive
}

@test "a bound job with --mincpus on two nodes runs one task on each" {
    run_batch 'srun echo task' -C nvlink --gres=gpu:1 -N2 --mincpus=4 --gres-flags=enforce-binding
    assert_got gpus=2 cpus=8
    assert_equal "$(xargs <<<"$printed")" 'task task'
}

@test "tasks that do not fit their nodes or their GPU total are not trusted to bring their GPUs" {
    assert_refused unclear-gpus -w ht3 -N1 --gpus-per-task=1 -n3 --ntasks-per-node=2 --mem=288G
    AS=as-owner submit --hold -C smt -N1 -n4 --gpus=4 --gpus-per-task=1 --mem=384G
    run ! as-owner scontrol update JobId="$job" NumTasks=2
    run_updated Comment=unchanged
    assert_got gpus=4
}

@test "the tasks of --ntasks-per-gpu are not heaped on one node past the share" {
    assert_at_most 8 -p quiet --gres=gpu:2 -N2 --ntasks-per-gpu=3 -c2 --mem=63550M
    use_rules '{"max_cpus_per_gpu": 2}'
    allocate -C smt -N3 --gres=gpu:3
    assert_at_most 2 --gpus=v100:2 --gres-flags=disable-binding -c1 --ntasks-per-gpu=2
}

@test "overcommitted tasks on several cores do not end slurmctld" {
    local cores
    for cores in --cores-per-socket=2 --sockets-per-node=2; do
        assert_at_most 12 -C nvlink -n1 --gpus-per-task=2 --overcommit $cores
        assert_at_most 12 -C nvlink -n1 --gpus-per-task=2 --overcommit $cores --gres=gpu:2
    done
}

@test "the tasks that --mincpus makes room for are each rounded up to cores" {
    use_rules
    assert_fixable too-many-cpus -C smt --gres=gpu:1 --ntasks-per-core=1 -c5 --mincpus=10
}

@test "bound tasks keep their GPUs with two to a core" {
    use_rules
    assert_gets gpus=8 -C nvlink --gpus=8 -N2-4 --gpus-per-task=1 -c1 --ntasks-per-core=2 \
        --gres-flags=enforce-binding
}

@test "min_gpus_per_job counts on no node that has no task" {
    use_rules '{"min_gpus_per_job": 3}'
    assert_fixable unclear-gpus -C nvlink --gpus=3 -n2 --overcommit --gpus-per-socket=1 \
        --sockets-per-node=1
}

@test "max_gpus_per_job holds where tasks that share cores meet a busy node" {
    use_rules '{"max_gpus_per_job": 4}'
    allocate -C smt --gres=gpu:1 -c10
    assert_gets 'node_count=2 gpus=4' -C smt --gres=gpu:2 --ntasks-per-node=2 -n4 -c11
}

@test "a typed GPU for a task with its own cores starts with an odd number of CPUs" {
    use_rules
    assert_gets 'gpus=1 cpus=6' --gpus-per-task=v100:1 -n1 --cpus-per-gpu=5 --ntasks-per-core=1
}

@test "--spread-job takes tasks with their own GPUs to no more than their nodes" {
    use_rules
    allocate -C nvlink -N3 --gres=gpu:2
    assert_waits -C nvlink --gpus-per-task=2 -n3 -N2 --spread-job --mem=256G
}

@test "min_cpus_per_gpu holds for the tasks that --ntasks-per-gpu makes of a GPU total" {
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_gets 'gpus=2 cpus=4' -p long --gpus=rtx:2 --ntasks-per-gpu=1 -c2
}

@test "and for a --cpus-per-gpu beside two GPU types" {
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_gets 'gpus=4 cpus=8' -p mig -N2 -n2 --gres=gpu:1g.10gb:1,gpu:3g.40gb:1 --cpus-per-gpu=2
}

@test "the advice lowers a --mincpus that min_cpus_per_gpu has turned into CPUs for each GPU" {
    use_rules '{"min_cpus_per_gpu": 2}'
    assert_refused too-many-cpus -p quad --gres=gpu:1 --ntasks-per-node=9 --mincpus=16
    assert_contains "$said" 'Try: --ntasks-per-node=8 --mincpus=8'
}

@test "an overcommitted GPU total that is split into pairs starts on partly full nodes" {
    allocate -C smt -N3 --gres=gpu:1
    assert_gets 'node_count=2 gpus=4' -w 'ht[2-3]' --gpus=4 -N2 --overcommit
}

@test "so does one with --spread-job" {
    assert_gets 'gpus=4 cpus=20' -p short --gpus=v100:4 -N2 -n9 --cpus-per-gpu=5 --spread-job
}

@test "the advice lowers tasks that outnumber their GPUs' CPUs, and raises --gpus-per-socket" {
    assert_fixable too-many-cpus --gpus=v100:1 -n12 --cpus-per-gpu=11
    use_rules '{"min_gpus_per_job": 3}'
    assert_fixable too-few-gpus -p short --gpus-per-socket=rtx:1 --sockets-per-node=1
}

@test "max_cpus_without_gpu counts the top of a range of nodes" {
    use_rules '{"max_cpus_without_gpu": 12}'
    assert_fixable too-many-cpus -p quad -N1-2 -c9
    assert_gets 'node_count=2 cpus=12' -p quad -N1-2 -c6
    assert_gets cpus=12 -p quad -N1-2 -n4 -c3
}

@test "a type that needs more nodes for a job's tasks is not mixed with one that needs fewer" {
    allocate -w ht1 --gres=gpu:1 -c6
    allocate -w 'ht[2-3]' --gres=gpu:2
    assert_gets 'cpus=72 nodes=nv*nv*' --gres=gpu:3 --use-min-nodes -n3 -c24
}

@test "a bound GPU total counts the CPUs of its fullest node for each" {
    local request=(-p short -N2 -n6 --gpus=1g.10gb:3 --gres-flags=enforce-binding)
    if slurm_at_least 23.11; then
        assert_fixable too-many-cpus "${request[@]}"
    else
        assert_gets 'gpus=3 cpus=6' "${request[@]}"
    fi
}

@test "bound tasks of one CPU have all their GPUs, where the sockets have unlike numbers free" {
    allocate -C pcie -N2 --gres=gpu:2
    if allocate_now -C pcie -n6 --gpus-per-task=1 --gres-flags=enforce-binding; then
        assert_got gpus=6
    else
        slurm_at_least 25.11
    fi
}

@test "a rule on nodes holds where --ntasks-per-socket leaves --ntasks-per-node short" {
    use_rules '{"multi_node": "fewest"}'
    if allocate_now -p long --gpus-per-node=rtx:3 --ntasks-per-socket=2 --ntasks-per-node=3; then
        assert_got node_count=1
    else
        slurm_at_least 23.02 # which may not start it without the plugin either
    fi
}

@test "DefCpuPerGPU does not outrank the --cpus-per-gpu of typed tasks with a core each" {
    local request=(-p slices --gpus-per-task=1g.10gb:1 -n1 --ntasks-per-core=1)
    assert_gets 'gpus=1 cpus=2' "${request[@]}" --cpus-per-gpu=2
    assert_gets 'gpus=1 cpus=2' "${request[@]}"
}

@test "an overcommitted job needs a task for each node, or one would give no GPU" {
    assert_fixable unclear-gpus -p wide --gres=gpu:2 -n1 --overcommit --distribution=block:block
    assert_got node_count=2 gpus=4
}

@test "the node that a GPU total adds to --nodelist is one that the job fits" {
    allocate -w 'nv[1-2]' --gres=gpu:4
    run ! allocate_now -w nv3 --gpus=a100:2 --gpus-per-socket=a100:1 --sockets-per-node=1 --mem=128G
}

@test "a DefMemPerCPU past the node is replaced, also in a list with DefMemPerGPU" {
    assert_gets 'gpus=4 cpus=48' -p rich,memory --gres=gpu:4 -c48
}

@test "the nodes of an --ntasks that --ntasks-per-gpu overrules all give their GPUs" {
    local request=(-C smt --gres=gpu:1 --distribution=block:block)
    if slurm_at_least 24.11; then
        assert_gets 'node_count=3 gpus=3' "${request[@]}" -n3 --ntasks-per-gpu=1
        assert_gets 'node_count=3 gpus=3' "${request[@]}" -n6 --ntasks-per-gpu=2 -c2
    else
        assert_at_most 2 "${request[@]}" -n3 --ntasks-per-gpu=1
    fi
}

@test "--spread-job adds no node to --nodelist for --cpus-per-task" {
    assert_gets 'node_count=2 cpus=24' -w 'nv[2-3]' --gres=gpu:1 --spread-job -c12
}

@test "max_tasks_per_gpu counts --ntasks-per-node on each node of a GPU total" {
    use_rules '{"max_tasks_per_gpu": 1}'
    assert_refused too-many-tasks --gpus=a100:4 --gpus-per-node=a100:2 --ntasks-per-node=4
    assert_accepted -N2 -n4 --gres=gpu:a100:2 --ntasks-per-node=4
}

@test "max_gpus_per_job counts those that MaxMemPerCPU makes room for under DefCpuPerGPU" {
    use_rules '{"max_gpus_per_job": 2}'
    local request=(-p ceiling --gpus-per-task=a100:2 -n1 --mem=80G)
    if slurm_at_least 24.11; then
        assert_gets gpus=2 "${request[@]}"
    else
        assert_refused too-many-gpus "${request[@]}"
    fi
}
