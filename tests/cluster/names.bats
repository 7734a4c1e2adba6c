# Legacy names, retired models, and a driver change with both type names side by side.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster - <<'POLICY'
{
  "version": 1,
  "models": {
    "a100": {"aliases": ["A100-PCIE-40GB"]},
    "rtx_2080_ti": {},
    "k80": {"aliases": ["Tesla_K80"], "retired": "The K80s went to the museum."}
  },
  "node_types": {
    "a100": {"hosts": "amp1", "gpus": {"a100": 4}, "cpus": 24, "features": ["ampere"]},
    "old": {
      "hosts": "old1", "gpus": {"rtx_2080_ti": 4}, "cpus": 24, "features": ["old_driver"],
      "gres_type": "GeForceRTX2080Ti", "driver": "450.80.02"
    },
    "new": {
      "hosts": "new1", "gpus": {"rtx_2080_ti": 4}, "cpus": 24, "features": ["new_driver"],
      "gres_type": "NVIDIAGeForceRTX2080Ti", "driver": "495.29.05"
    }
  }
}
POLICY
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

# Runs a batch job whose plain step must see one GPU.
assert_step_runs() {
    run_batch 'srun sh -c "echo step sees \$SLURM_GPUS_ON_NODE"' "$@"
    assert_equal "$printed" "step sees 1"
}

@test "a legacy name is rewritten in every option, and a plain srun still runs" {
    for spelling in --gres=gpu:A100-PCIE-40GB:1 --gpus=a100-pcie-40gb:1 --gpus-per-node=A100:1 \
        '--gpus-per-task=A100-pcie-40GB:1 -n1' '--gpus-per-socket=A100:1 --sockets-per-node=1'; do
        read -ra gpu <<<"$spelling"
        assert_step_runs "${gpu[@]}"
        assert_got gpu_types=a100 gpus=1
        assert_told renamed
    done
}

@test "the notice goes to stderr, and stdout holds just the job's id" {
    run -0 --separate-stderr sbatch --parsable --hold --gres=gpu:A100:1 --wrap=true
    [[ $output =~ ^[0-9]+$ ]]
    assert_contains "$stderr" "[renamed]"
}

@test "the current name passes in silence" {
    assert_gets gpu_types=a100 --gres=gpu:a100:1
    assert_told_nothing
}

@test "a renamed job is held to its model's share" {
    assert_fixable too-many-cpus --gres=gpu:A100-PCIE-40GB:1 -c7
}

@test "a retired model is refused under any of its names, in the site's words" {
    for name in k80 K80 tesla_k80; do
        assert_refused retired-model --gres=gpu:$name:1
        assert_contains "$said" "The K80s went to the museum."
    done
}

@test "during a driver change, a job under any name runs on old and new nodes" {
    for name in rtx_2080_ti GeForceRTX2080Ti NVIDIAGeForceRTX2080Ti; do
        allocate --gres=gpu:$name:3
        first=$nodes
        allocate --gres=gpu:$name:3
        assert_equal "$(printf '%s\n' "$first" "$nodes" | sort | xargs)" "new1 old1"
        assert_waits --gres=gpu:$name:3 # though the a100 node is idle
        cancel_jobs
    done
}

@test "its steps run on both" {
    assert_step_runs --gpus=GeForceRTX2080Ti:1 -w new1
    assert_step_runs --gpus-per-task=NVIDIAGeForceRTX2080Ti:1 -n1 -w old1
    assert_step_runs --gpus-per-node=rtx_2080_ti:1
}

@test "the old name with a newer driver runs on the new nodes" {
    assert_kept_on new1 --gres=gpu:GeForceRTX2080Ti:1 -C gpu_driver:460
    assert_step_runs --gres=gpu:GeForceRTX2080Ti:1 -C gpu_driver:460
    assert_got nodes=new1
}

@test "a model's names in --constraint select the model" {
    assert_kept_on old1,new1 --gres=gpu:1 -C 'GeForceRTX2080Ti|NVIDIAGeForceRTX2080Ti'
    assert_kept_on amp1 --gres=gpu:1 -C A100-PCIE-40GB
}
