# A pair job behind a full node, with 1-GPU jobs queued after it. Whether those take each GPU that
# comes free is up to Slurm's backfill, which plans only as far ahead as bf_window: here two days.
# shellcheck disable=SC2154 # the helpers set variables

load helpers

setup_file() {
    start_cluster examples/nvlink-pairs.json --conf PriorityType=priority/basic \
        --conf SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1,bf_window=2880
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

backfill_cycles() {
    sdiag | sed -n '/^Backfilling stats/,$ s/.*Total cycles: //p'
}

# Backfill rests while no job changes.
backfill_is_past() {
    scontrol update JobId="$pair" Comment=$RANDOM
    (($(backfill_cycles) > $1))
}

no_small_job_waits() {
    [[ -z $(squeue --noheader --states=PENDING --name=small) ]]
}

# free_a_pair_slowly DAYS: ends the jobs on GPUs 0 and 1, with a round of backfill between them.
# Every job has that time limit, less an hour for those that are already running.
free_a_pair_slowly() {
    local holders=() pair
    for _ in 1 2 3 4; do
        allocate --gres=gpu:1 --time="$(($1 - 1))-23"
        holders[gpu_indices]=$job
    done
    submit --gres=gpu:2 --time="$1-0"
    pair=$job
    submit --gres=gpu:1 --time="$1-0" --array=1-2 --job-name=small
    job=${holders[0]} release
    wait_until backfill_is_past $(($(backfill_cycles) + 1))
    job=${holders[1]} release
    job=$pair
}

@test "with time limits past bf_window, 1-GPU jobs take each half of the pair in turn" {
    free_a_pair_slowly 3
    wait_until no_small_job_waits
    job_is PENDING
}

@test "with time limits within bf_window, the first half is kept for the pair job" {
    free_a_pair_slowly 2
    wait_until job_is RUNNING
    read_allocation
    assert_got gpu_indices=0,1
}
