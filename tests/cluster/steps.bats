# What the programs in an edited job need: frameworks that read its variables, and steps that repeat
# its options. A GPU here has 8 CPUs.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster - --nodes-per-type 2 --client-plugin <<'END'
{"version": 1, "node_types": {"n": {"gpus": {"a100": 4}, "cpus": 32, "memory": "256G", "sockets": 2}}}
END
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

@test "a job that is given its tasks knows how many each node has, as PyTorch Lightning demands" {
    local seen='srun sh -c "echo \$SLURM_NTASKS \${SLURM_NTASKS_PER_NODE:--}" | uniq'
    use_rules '{"fill": "tasks"}'
    run_batch "$seen" --gres=gpu:2
    assert_equal "$printed" '2 2'
    run_batch "$seen" --gpus=6
    assert_equal "$printed" '6 3'
    run_batch "$seen" --gres=gpu:2 -n2
    assert_equal "$printed" '2 -'
    run_batch 'srun -n1 echo one 2>/dev/null; sbatch -QW -o cpu.out -n1 --wrap="srun echo ran"; grep -c ran cpu.out' --gres=gpu:2
    assert_equal "$printed" $'one\n1'
}

@test "a step that repeats the CPUs that its job was lowered from is lowered too" {
    use_rules '{"adjust": "cpus"}'
    run_batch 'srun -c16 printenv SLURM_CPUS_PER_TASK; srun -n1 -c2 printenv SLURM_CPUS_PER_TASK' --gpus=1 -c16
    assert_contains "$printed" $'srun: GPU policy: --cpus-per-task=16 is lowered to 8, as it was for the job. [adjusted]\n8\n2'
    run_batch 'srun -n1 --cpus-per-gpu=16 echo ran' --gpus=1 --cpus-per-gpu=16
    assert_contains "$printed" $'is lowered to 8, as it was for the job. [adjusted]\nran'
}

@test "the steps of a job that was not lowered stay, even if a lowered job sent it" {
    use_rules '{"adjust": "cpus"}'
    run_batch 'sbatch -QW -o inner.out --gpus=2 -N1 -n4 -c4 --wrap="srun -n1 -c16 scontrol show step" &&
        grep -o " CPUs=[0-9]*" inner.out | tail -n 1' --gpus=1 -c16
    assert_equal "$printed" ' CPUs=16'
}

@test "check --cluster warns of adjusted CPUs only where the client plugin is not loaded" {
    use_rules '{"adjust": "cpus"}'
    gpu-policy check --cluster --strict
    sed -i /^CliFilterPlugins/d "$SANDBOX/slurm.conf"
    sandbox restart
    run -1 gpu-policy check --cluster --strict
    assert_contains "$output" 'rules[0] adjusts cpus'
}
