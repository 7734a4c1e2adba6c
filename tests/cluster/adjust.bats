# `adjust` and `default_qos`: a job that is fixed instead of refused must run, and so must its steps.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/site_rules.json --accounting --conf AccountingStorageEnforce=associations,qos
    {
        sacctmgr -i add qos day,week,month
        sacctmgr -i add account physics
        sacctmgr -i add user "$SANDBOX_OWNER" Account=physics QOS=normal,day,week DefaultQOS=normal
    } >/dev/null
    export AS=as-owner
    wait_until submit --hold --qos=week 2>/dev/null
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

adjust_all() {
    use_rules '{"max_time": "4:00:00", "adjust": ["time", "cpus", "memory", "partition", "whole_node"]}'
}

STEPS='srun echo step && srun --exact -n1 echo exact'

@test "a batch job is lowered to the limits, and its steps run" {
    adjust_all
    run_batch "$STEPS; echo \$SLURM_CPUS_PER_TASK" --gres=gpu:1 -c16 --mem=100G -t 8:00:00
    assert_told adjusted
    assert_got cpus=8 memory=65536
    assert_equal "$(job_field TimeLimit)" 04:00:00
    assert_equal "$printed" $'step\nexact\n8'
    run_batch "$STEPS" --gres=gpu:1 --cpus-per-gpu=20 --mem-per-gpu=100G
    assert_got cpus=8 memory=65536
}

@test "--exclusive and --mem=0 become the GPUs' share" {
    adjust_all
    run_batch "$STEPS" --gres=gpu:2 --exclusive --mem=0
    assert_got gpus=2 cpus=16 memory=131072
    run_interactive "$STEPS" --gres=gpu:1 --mem=0 -c2
    assert_got cpus=2 memory=65536
}

@test "an interactive job is adjusted only where its steps follow" {
    adjust_all
    for options in '--mem=100G -t 1-0' --mem-per-cpu=100G --exclusive --mem=0 '-p old'; do
        # shellcheck disable=SC2086 # several words
        run -0 as-owner srun --chdir=/ --gres=gpu:a100:1 $options echo ran 3>&-
        assert_contains "$output" "[adjusted]"
        assert_equal "$(grep -c '^ran$' <<<"$output")" 1
    done
    run_interactive "$STEPS" --gres=gpu:1 --mem=100G
    assert_got memory=65536
    run ! as-owner srun --gres=gpu:1 -c16 true 3>&-
    assert_contains "$output" "[too-many-cpus]"
}

@test "a job with another kind of fault is refused" {
    use_rules '{"max_time": "4:00:00", "adjust": "time"}'
    assert_refused too-long --gres=gpu:1 -c16 -t 8:00:00
}

@test "an update is adjusted too" {
    adjust_all
    submit --hold --gres=gpu:1 --mem=1G
    as-owner scontrol update JobId="$job" MinMemoryNode=100000
    assert_equal "$(job_field MinMemoryNode)" 64G
}

@test "a job that names no QOS gets the first that it fits and may use" {
    use_rules '{"default_qos": ["month", "day", "week"]}' '{"when": {"qos": "day"}, "max_time": "24:00:00"}' \
        '{"when": {"qos": ["week", "normal"]}, "max_time": "7-0"}'
    for expected in '5:00:00 day' '3-0 week'; do
        assert_gets gpus=1 -G1 -t "${expected% *}"
        assert_equal "$(job_field QOS)" "${expected#* }"
        assert_told_nothing
    done
    assert_fixable too-long -G1 -t 8-0
    submit --hold -G1 -t 60 --qos=week
    assert_equal "$(job_field QOS)" week
    submit --hold -t 60
    assert_equal "$(job_field QOS)" normal
}
