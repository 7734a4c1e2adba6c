# Linked groups that init takes from gres.conf or `slurmd -G`, and groups that the cluster contradicts.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

PAIRS='[{"gpus":[0,2],"socket":0},{"gpus":[1,3],"socket":1}]'

setup_file() {
    start_cluster - --cpu-nodes 0 --nodes-per-type 2 <<END
{"version": 1, "node_types": {
  "bridged": {"hosts": "b[1-2]", "gpus": {"a100": 4}, "cpus": 16, "memory": "64G", "sockets": 2,
              "threads_per_core": 2, "nvlink": $PAIRS},
  "board": {"hosts": "sxm", "gpus": {"h100": 4}, "cpus": 16, "memory": "64G", "sockets": 2, "nvlink": "all"},
  "quad": {"hosts": "quad", "gpus": {"a100": 4}, "cpus": 16, "memory": "64G", "sockets": 4}}}
END
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

# links [OPTION...]: each node type's hosts and groups, as init writes them.
links() {
    gpu-policy init "$@" | jq -r '[.node_types[] | "\(.hosts) \(.nvlink)"] | sort | join("; ")'
}

@test "init writes the groups of gres.conf, and they pass check --cluster" {
    assert_equal "$(links)" "b[1-2] $PAIRS; quad null; sxm all"
    gpu-policy init | gpu-policy check --cluster -
}

@test "gres.conf may be in any order and letter case, with comments, joined lines and Include" {
    tac "$SANDBOX/gres.conf" | sed -E 's/Cores=(\S+)/\\\r\n  cores = "\1"/; s/$/ # Links=9\r/' >"$BATS_TEST_TMPDIR/more.conf"
    printf 'AutoDetect=nvml\ninclude more.conf\n' >"$BATS_TEST_TMPDIR/gres.conf"
    run -0 --separate-stderr links --gres "$BATS_TEST_TMPDIR/gres.conf"
    assert_equal "$output" "b[1-2] $PAIRS; quad null; sxm all"
    assert_contains "$stderr" 'slurmd -G'
}

@test "a like node with no links gets an entry of its own, and links that cannot be kept are told" {
    assert_equal "$(sed '/=b2 /s/Links=\S*//' "$SANDBOX/gres.conf" | links --gres -)" \
        "b1 $PAIRS; b2 null; quad null; sxm all"
    run -0 links --gres <(grep -v 'gpu3' "$SANDBOX/gres.conf")
    assert_contains "$output" 'no groups for b[1-2], as Links= does not have one line'
    run -0 links --gres <(sed -n 's/=b1 /=quad /; T; s/Cores=\S*//; s/gpu\([0-3]\)/& Cores=\1,15/p' "$SANDBOX/gres.conf")
    assert_contains "$output" "no groups for quad, as a GPU's Cores= are not those of one socket"
    run -1 gpu-policy init --gres - <<<'NodeName=b1 Name=gpu Links=0,2,0,0'
    assert_contains "$output" '<stdin>:1: error: Links= needs'
    run -2 gpu-policy init --gres /dev/null
}

@test "one node's slurmd -G stands for its like, once something names the node" {
    slurmd -G -N b2 >"$BATS_TEST_TMPDIR/saved" 2>&1
    assert_equal "$(sed 's/^/b2: /' "$BATS_TEST_TMPDIR/saved" | links --gres -)" "b[1-2] $PAIRS; quad null; sxm null"
    assert_equal "$(links --gres <(slurmd -C | sed 's/NodeName=\S*/NodeName=b2/' && cat "$BATS_TEST_TMPDIR/saved"))" \
        "b[1-2] $PAIRS; quad null; sxm null"
    run -2 gpu-policy init --gres "$BATS_TEST_TMPDIR/saved"
    assert_contains "$output" 'names no node, and fits 2 kinds'
    assert_equal "$(slurmd -G -N sxm 2>&1 | links --gres -)" 'b[1-2] null; quad null; sxm all'
}

@test "pairs declared across Slurm's sockets are drift and an error, and 2-GPU jobs still run" {
    wait_until cluster_is_known
    use_policy <<<"$(jq ".discover = true | .node_types.quad.nvlink = $PAIRS" "$SANDBOX/gpu_policy.json")"
    run -1 gpu-policy check --cluster
    assert_contains "$output" 'Slurm has the GPUs of quad on 4 sockets, but these groups are on 2'
    assert_contains "$(controller_log)" 'drift node=quad node_type=quad key=nvlink policy=2 cluster=4'
    allocate --gres=gpu:2 -w quad
    assert_got gpus=2
}
