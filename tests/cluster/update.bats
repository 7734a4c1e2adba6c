#!/usr/bin/env bats
# What an owner can and cannot do to a job with `scontrol update`.
# shellcheck disable=SC2030,SC2031,SC2154 # the helpers and bats set and read these variables

load helpers

setup_file() { start_cluster tests/cluster/site.json --nodes-per-type 2; }
teardown_file() { stop_cluster; }
setup() { use_rules; }
teardown() { cancel_jobs; }

hold() {
    AS=as-owner submit --hold "$@"
}

update() {
    said=$(as-owner scontrol update JobId="$job" "$@" 2>&1)
}

assert_updated() {
    update "$@" || fail "this update failed: $*" "$said" "$(controller_log | tail -n 5)"
}

# Before 23.02 Slurm passes on no message, so the code is read from the log.
assert_update_refused() {
    local before
    before=$(scontrol show job "$job" | grep -vE 'LastSchedEval|AccrueTime|Reason|RunTime')
    ! update "${@:2}" || fail "this update passed: ${*:2}" || return
    assert_contains "$(controller_log | grep "gpu_policy: update job=$job " | tail -n 1)" "$1" || return
    assert_equal "$(scontrol show job "$job" | grep -vE 'LastSchedEval|AccrueTime|Reason|RunTime')" "$before" || return
    ! slurm_at_least 23.02 || assert_told "$1"
}

# Lets the job run, and reads what Slurm gave it.
let_run() {
    scontrol release "$job" && wait_until job_is RUNNING && read_allocation
}

@test "no field raises the CPUs past the share" {
    hold --gres=gpu:1 -c4
    for change in NumCPUs=13 MinCPUsNode=13 NumTasks=13 CPUsPerTask=13 CpusPerTres=gres:gpu:13; do
        slurm_at_least 23.11 && change=${change/gres:/gres/}
        assert_update_refused too-many-cpus "$change"
    done
    let_run
    assert_got cpus=4 gpus=1
}

@test "a total that only the update names is not blamed on the job's options" {
    slurm_at_least 23.02 || return 0 # no message gets through
    hold --gres=gpu:1 -c4
    assert_update_refused too-many-cpus NumCPUs=13
    assert_contains "$said" 'the limit is 12. That is NumCPUs=13.'
}

@test "no field raises the memory past the share" {
    hold --gres=gpu:1 -c4 --mem=10G
    assert_update_refused too-much-memory MinMemoryNode=131073
    assert_update_refused too-much-memory MinMemoryCPU=40000
    assert_update_refused too-much-memory MemPerTres=gpu:131073
    assert_update_refused whole-node MinMemoryNode=0
    let_run
    assert_got memory=10240
}

@test "fewer GPUs cannot keep the CPUs of more" {
    hold --gres=gpu:4 -c40
    assert_update_refused too-many-cpus Gres=gpu:1
    assert_update_refused too-many-cpus TresPerNode=gpu:3
    assert_update_refused resubmit Gres=gpu:0
}

@test "GPUs that the tasks implied still count" {
    hold -n3 --ntasks-per-gpu=1
    assert_update_refused too-much-memory MinMemoryNode=500000
    assert_update_refused resubmit NumTasks=4 NumCPUs=4 # Slurm works them out only once
    assert_update_refused resubmit TresPerNode=
    assert_updated MinMemoryNode=1000
}

@test "a job without GPUs is judged once it is given some, and not before" {
    hold -c30
    assert_updated MinMemoryNode=400000
    assert_update_refused too-many-cpus Gres=gpu:1
}

@test "idling the threads of a core counts as more CPUs" {
    hold -p smt --gres=gpu:1 -c6
    assert_update_refused too-many-cpus ReqThreads=1
}

@test "more nodes cannot multiply the memory" {
    hold --gpus=4 --mem=500G
    assert_update_refused too-much-memory NumNodes=2
    let_run
    assert_got node_count=1 memory=512000
}

@test "a partition, a constraint or a host cannot move the job where it does not fit" {
    hold --gres=gpu:1 -c10
    assert_update_refused too-many-cpus Partition=short
    assert_update_refused too-many-cpus Features=pcie
    assert_update_refused too-many-cpus ReqNodeList=pc1
}

@test "steering that the owner clears or walks round is set again" {
    hold --gres=gpu:1 -c10
    assert_updated Features=
    assert_updated Features=ib
    assert_updated Prefer=pcie
    scontrol update NodeName='pc[1-2]' Weight=1
    scontrol update NodeName='nv[1-2]' Weight=9
    let_run
    scontrol update NodeName='nv[1-2]' Weight=1
    assert_got 'nodes=nv*' cpus=10
}

@test "a job that grows is steered, and one that shrinks is let go" {
    hold --gres=gpu:1 -c2 --mem=10G
    assert_updated MinMemoryNode=120000
    assert_equal "$(job_field Features)" nvlink
    assert_updated MinMemoryNode=20000
    assert_equal "$(job_field Features)" '(null)'
    assert_updated ReqNodeList=pc1
    let_run
    assert_got nodes=pc1 memory=20000
}

@test "an update that Slurm would apply only in part is refused whole" {
    hold --gres=gpu:1 --mem=10G --time=60
    assert_update_refused resubmit MinMemoryNode=400000 Features=typo TresPerNode=gpu:4
    assert_update_refused resubmit MinMemoryNode=400000 Nice=-5 TresPerNode=gpu:4
    assert_update_refused resubmit MinCPUsNode=40 TimeLimit=9000 TresPerNode=gpu:4
    assert_update_refused resubmit MinMemoryNode=400000 'Features=((nvlink))' TresPerNode=gpu:4
    let_run
    assert_got gpus=1 memory=10240 cpus=1
    hold --gres=gpu:1 --time=60 --time-min=50
    assert_update_refused resubmit MinCPUsNode=40 TimeLimit=10 TresPerNode=gpu:4
}

@test "an update of segments is judged, where Slurm has one" {
    use_rules '{"forbid": "--segment"}'
    hold --gres=gpu:1 --mem=10G
    if slurm_at_least 26.11; then
        assert_update_refused forbidden-option SegmentSize=1
        assert_update_refused resubmit MinCPUsNode=40 SpreadSegments=yes SpreadSegments=no TresPerNode=gpu:4
        assert_updated SpreadSegments=no
    else
        run ! as-owner scontrol update JobId="$job" SegmentSize=1
        assert_contains "$output" 'not supported'
    fi
    let_run
    assert_got gpus=1 cpus=1
}

@test "more GPUs and their memory pass together, where nothing between them can fail" {
    hold --gres=gpu:1 --mem=10G
    assert_updated MinMemoryNode=400000 Gres=gpu:4
    let_run
    assert_got gpus=4 memory=400000 'nodes=nv*'
}

@test "harmless changes pass, even on a job that a newer policy would refuse" {
    hold --gres=gpu:1 -c10 -t 60
    use_rules '{"max_cpus_per_gpu": 2}'
    assert_updated JobName=other Comment=hello
    assert_updated TimeLimit=30
    assert_updated Nice=10
    assert_equal "$(job_field TimeLimit)" 00:30:00
}

@test "a legacy name in an update is renamed" {
    hold --gres=gpu:a100:1
    assert_updated Gres=gpu:A100-PCIE-40GB:3
    let_run
    assert_got gpus=3 gpu_types=a100
}

@test "the model can change from 23.02; before, Slurm would keep the old one too" {
    hold --gres=gpu:a100:1
    if slurm_at_least 23.02; then
        assert_updated Gres=gpu:v100:1 Partition=smt
        let_run
        assert_got gpus=1 gpu_types=v100
    else
        assert_update_refused resubmit Gres=gpu:v100:1 Partition=smt
    fi
}

@test "a pair job keeps its pair through a change of memory" {
    hold --gres=gpu:2 -c4 --mem=10G
    local pair_job=$job
    allocate --gres=gpu:1 -w nv1
    allocate --gres=gpu:4 -w nv2
    job=$pair_job
    assert_updated MinMemoryNode=20000
    let_run
    assert_got nodes=nv1 gpu_indices=2,3 cpus=4 memory=20000
}

@test "the counts of a pair job stay as they are, and it starts on its pair" {
    hold --gres=gpu:2 -n2 -c2
    for change in Gres=gpu:1 Gres=gpu:4 NumCPUs=8 MinCPUsNode=8 NumTasks=4 NumNodes=2 CPUsPerTask=4; do
        assert_update_refused resubmit "$change"
    done
    let_run
    assert_got gpus=2 cpus=4 'gpu_indices=@(0,1|2,3)'
}

@test "an update on the short list gives the allocation that was judged" {
    local request change expected gres=gres:gpu
    ! slurm_at_least 23.11 || gres=gres/gpu
    use_rules '{"when": {"partition": "long"}, "fill": ["cpus", "memory"]}'
    while IFS='|' read -r request change expected; do
        # shellcheck disable=SC2086 # each is several words
        { hold $request && assert_updated $change && let_run && assert_got $expected; } </dev/null ||
            fail "for $request, after $change"
        release </dev/null
    done <<EOF
--gres=gpu:1 -c4                          | NumCPUs=8                              | gpus=1 cpus=8 nodes=nv?
--gres=gpu:1 -c4                          | CPUsPerTask=3 MinCPUsNode=3 NumCPUs=3  | gpus=1 cpus=3
--gres=gpu:1 -c4                          | NumNodes=2-2                           | gpus=2 cpus=8
--gres=gpu:1 -N1 -n2 -c2                  | NumTasks=4 NumCPUs=8                   | gpus=1 cpus=8 nodes=nv?
--gres=gpu:1 -N2 --ntasks-per-node=2 -c3  | CPUsPerTask=2 MinCPUsNode=2 NumCPUs=8  | gpus=2 cpus=8
--gres=gpu:3 --cpus-per-gpu=2             | CpusPerTres=$gres:3                    | gpus=3 cpus=9
--gpus=4                                  | MinMemoryNode=500000                   | gpus=4 memory=500000
--gres=gpu:a100:1                         | Partition=long                         | cpus=12 memory=131072
--gres=gpu:2 -c4                          | Partition=short                        | gpus=2 cpus=4 nodes=pc?
EOF
}

@test "GPUs with a type do not take their filled CPUs and memory to a smaller share" {
    use_rules '{"fill": ["cpus", "memory"]}'
    hold -C nvlink --gres=gpu:a100:1
    if slurm_at_least 23.02; then
        assert_updated Features=pcie
        let_run
        assert_got 'nodes=pc?' cpus=6 memory=98304
    else
        assert_update_refused resubmit Features=pcie
    fi
}

@test "a job that loses its constraint is kept off the node types whose required option it lacks" {
    use_rules '{"when": {"node_type": "a100-pcie"}, "require": "--mem"}'
    hold -C nvlink --gres=gpu:1
    assert_update_refused option-required Features=pcie
    assert_updated Features=
    assert_equal "$(job_field Features)" nvlink
}

@test "an update cannot have MaxMemPerCPU multiply new CPUs by a factor that it hides" {
    scontrol create PartitionName=ceiling Nodes='nv[1-2]' MaxMemPerCPU=4000
    wait_until cluster_is_known
    hold -p ceiling --gres=gpu:1 -c2 --mem-per-cpu=16000
    assert_update_refused resubmit CPUsPerTask=6 MinCPUsNode=6 NumCPUs=6
    let_run
    assert_got gpus=1 cpus=8
}

@test "an update is held to a job's --exclusive=topo, but not to its partition's" {
    slurm_at_least 24.05 || return 0 # there is no such option
    hold -C nvlink --gres=gpu:4 --exclusive=topo
    assert_update_refused whole-node TresPerNode=gres/gpu:1
    scontrol create PartitionName=topo Nodes='nv[1-2]' ExclusiveTopo=YES
    wait_until cluster_is_known
    hold -p topo --gres=gpu:3
    assert_updated TresPerNode=gres/gpu:1
}

@test "filled memory follows the GPUs, and gives way to the owner's figure" {
    use_rules '{"fill": ["memory"]}'
    hold --gres=gpu:1 -C nvlink
    assert_updated Features=pcie
    let_run
    assert_got 'nodes=pc*' memory=98304
    hold --gres=gpu:1
    assert_updated MinMemoryNode=5000
    let_run
    assert_got memory=5000
}

@test "the owner's memory is known in later updates, though squeue hides it from 24.11" {
    use_rules '{"fill": ["memory"]}'
    hold --gres=gpu:3 -C nvlink
    assert_updated MinMemoryNode=200000
    assert_update_refused too-much-memory Gres=gpu:1
    assert_updated MinMemoryNode=5000
    assert_updated Gres=gpu:1
    let_run
    assert_got gpus=1 memory=5000
}

@test "filled CPUs follow the GPUs" {
    use_rules '{"fill": ["cpus"]}'
    hold --gres=gpu:3 -C pcie
    assert_updated Gres=gpu:1
    let_run
    assert_got gpus=1 cpus=6
}

@test "the rules of a new partition apply" {
    use_rules '{"when": {"partition": "short"}, "max_time": "1:00:00"}' \
        '{"when": {"partition": "long"}, "without_gpu": "reject", "forbid": "--mem"}'
    hold --gres=gpu:1 -t 120 --mem=1G
    assert_update_refused too-long Partition=short
    assert_update_refused forbidden-option Partition=long
    assert_updated Partition=short TimeLimit=60
    assert_equal "$(job_field Partition)" short
    hold -c1
    assert_update_refused gpu-required Partition=long
}

@test "each task of an array is held to its share" {
    hold --gres=gpu:1 -c2 --array=1-3
    run ! as-owner scontrol update JobId="${job}_2" MinCPUsNode=20
    as-owner scontrol update JobId="$job" MinMemoryNode=120000
    assert_equal "$(squeue -h -r -j "$job" -o '%c %f' | sort -u)" "2 nvlink"
}

@test "a running job can be shortened and shrunk, but cannot grow" {
    hold --gres=gpu:1 -N2 -t 60
    let_run
    assert_updated TimeLimit=30
    assert_update_refused too-much-memory MinMemoryNode=400000
    (cd "$SANDBOX/work" && assert_updated NumNodes=1)
    assert_equal "$(job_field NumNodes)" 1
}

@test "a running job cannot leave the reservation that its share rests on, and be requeued" {
    use_rules '{"when": {"reservation": "class"}, "max_cpus_per_gpu": 24}' '{"fill": "memory"}'
    scontrol create reservation Reservation=class Nodes=nv1 Users="$SANDBOX_OWNER" StartTime=now Duration=60
    wait_until cluster_is_known
    AS=as-owner start_job --reservation=class --gres=gpu:1 -c20
    assert_update_refused too-many-cpus Reservation=
    release
    AS=as-owner start_job --reservation=class --gres=gpu:1 -c10 --mem=1G
    assert_update_refused resubmit Reservation= # pc has 6 CPUs for a GPU
    release
    AS=as-owner start_job --reservation=class --gres=gpu:1 -c4 --mem-per-gpu=1G
    assert_updated Reservation=
    release
    scontrol delete Reservation=class
}

@test "root is never refused" {
    hold --gres=gpu:1 -c2
    scontrol update JobId="$job" MinMemoryNode=400000
    let_run
    assert_got gpus=1 memory=400000
}

# One change message goes to the hook for each component or task in turn.

hold_components() {
    job=$(as-owner sbatch --parsable --hold --chdir="$SANDBOX/work" "$@" --wrap=true)
}

@test "what one component is given does not reach the next" {
    hold_components --gres=gpu:1 --mem=8G : -p smt -c2 --mem=8G
    assert_updated MinMemoryNode=120000
    assert_equal "$(job_field Features "$job+0") $(job_field Features "$job+1")" 'nvlink (null)'
    assert_equal "$(job_field MinMemoryNode "$job+1")" 120000M

    hold_components --gres=gpu:1 -c2 : -p smt --gres=gpu:v100:2 -c2
    assert_updated MinMemoryNode=120000
    assert_equal "$(job_field MinMemoryNode "$job+1") $(job_field Features "$job+1")" '120000M (null)'
}

@test "nor does what one is filled with, or relieved of" {
    use_rules '{"fill": ["cpus", "memory"]}'
    hold_components --gres=gpu:1 : -c2
    assert_updated Features=nvlink
    assert_equal "$(job_field CpusPerTres "$job+0" | sed 's/.*gpu/gpu/')" gpu:12
    assert_equal "$(squeue -h -j "$job" -o '%i %C %f' | grep -F +1)" "$job+1 2 nvlink"
    assert_equal "$(job_field CpusPerTres "$job+1")" ''

    hold_components --gres=gpu:1 --mem=120000 : -c2 -C pcie
    assert_updated MinMemoryNode=1000
    assert_equal "$(job_field Features "$job+0") $(job_field Features "$job+1")" '(null) pcie'
}

@test "an array task keeps a constraint of its own" {
    hold --gres=gpu:1 --mem=8G --array=1-4
    as-owner scontrol update JobId="${job}_1" Features=pcie
    as-owner scontrol update JobId="${job}_2" Features=ib
    as-owner scontrol update JobId="${job}_3" Comment=apart
    run ! as-owner scontrol update JobId="$job" MinMemoryNode=120000
    assert_equal "$(squeue -h -r -j "$job" -o '%K %m %f' | sort)" '1 8G pcie
2 120000M ib&nvlink
3 120000M nvlink
4 120000M nvlink'
}

@test "an update takes nothing from the one before" {
    hold --gres=gpu:1 --mem=8G
    assert_updated MinMemoryNode=120000
    assert_updated Comment=other NumCPUs=2
    assert_equal "$(job_field MinMemoryNode) $(job_field Features)" '120000M nvlink'
}

@test "a job is judged by the nodes that it asked for, not by those that squeue expects" {
    scontrol update PartitionName=long State=DOWN
    AS=as-owner submit -p long --gres=gpu:1 -N1-2 -n2
    assert_update_refused too-many-cpus NumCPUs=20
    AS=as-owner submit -p long --gpus=4
    assert_updated MinMemoryNode=500000
    nodes=$(job_field NumNodes) # a job that has started shows no range
    scontrol update PartitionName=long State=UP
    assert_equal "$nodes" 1-1
}

@test "a job that has run and is queued again is held to its share" {
    hold --gres=gpu:1 -N1-2 -n2
    let_run
    scontrol requeuehold "$job"
    wait_until job_is PENDING
    assert_update_refused too-many-cpus NumCPUs=20
    assert_updated MinMemoryNode=120000
    assert_equal "$(job_field Features)" nvlink
}
