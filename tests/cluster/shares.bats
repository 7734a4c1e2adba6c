# The table of examples/mixed-fleet.json holds at each limit, and refuses one CPU or MiB more.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster examples/mixed-fleet.json
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

# assert_limits HOST MODEL GPUS CPUS GIB
assert_limits() {
    local where=(-w "$1" --gres=gpu:"$2:$3") mib=$(($5 * 1024))
    assert_gets "nodes=$1 gpus=$3 cpus=$4 memory=$mib" "${where[@]}" -c"$4" --mem=$mib &&
        assert_refused too-many-cpus "${where[@]}" -c$(($4 + 1)) &&
        assert_refused too-much-memory "${where[@]}" --mem=$((mib + 1))
}

@test "one GPU's share, on each node type" {
    assert_limits rtx2080a1 rtx_2080_ti 1 4 48
    assert_limits rtx2080b1 rtx_2080_ti 1 16 64
    assert_limits rtx3090n1 rtx_3090 1 16 64
    assert_limits rtx4090n1 rtx_4090 1 16 64
    assert_limits titan1 titan_rtx 1 16 64
    assert_limits quadro1 quadro_rtx_6000 1 8 64
    assert_limits v100a1 v100 1 6 96
    assert_limits v100b1 v100 1 5 64
    assert_limits a100a1 a100-pcie-40gb 1 6 96
    assert_limits a100b1 a100_80gb 1 4 96
}

@test "fractions add up before they are rounded down" {
    assert_limits rtx2080a1 rtx_2080_ti 2 9 96
    assert_limits rtx2080a1 rtx_2080_ti 3 13 144
    assert_limits a100b1 a100_80gb 4 19 384
    assert_limits a100b1 a100_80gb 5 24 480
}

@test "a share that is less than the node's holds with all of its GPUs" {
    assert_limits quadro1 quadro_rtx_6000 8 64 512
    assert_limits a100b1 a100_80gb 10 48 960
}

@test "a model on two node types has the larger share, on the node type that gives it" {
    assert_kept_on v100a1 --gres=gpu:v100:1 -c6
    assert_kept_on v100a1 --gres=gpu:v100:1 --mem=65G
    assert_kept_on rtx2080b1 --gres=gpu:rtx_2080_ti:1 -c5
}

@test "a request that names no model runs only where it fits" {
    assert_kept_on rtx2080b1,rtx3090n1,rtx4090n1,titan1 --gpus=1 -c9
    assert_kept_on v100a1,a100a1 --gpus=1 -c5 --mem=96G
    assert_refused too-many-cpus --gpus=1 -c17
}

@test "a share of memory ends at its last MiB" {
    assert_gets memory=98304 --gres=gpu:v100:1 -c6 --mem=96G --time=5
    assert_refused too-much-memory --gres=gpu:v100:1 -c6 --mem=98305M --time=5
}
