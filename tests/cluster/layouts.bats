# Every NVLink layout under random load. Each has a partition, with an unlinked node in it too.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/layouts.json --nodes-per-type 2
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

# churn PARTITION always|by-link|if-free [OPTION...]
churn() {
    "$SANDBOX_PYTHON" tests/churn.py --dir "$SANDBOX" --partition "$1" --expect "${@:2}" 3>&-
}

@test "all GPUs linked: a pair, always" {
    churn switch by-link
}

@test "a pair on each socket: a pair, always" {
    churn two always
}

@test "a group of four on each socket: two, three or four of one group, always" {
    churn quads always --most-gpus 4
}

@test "several pairs on a socket: a pair whenever the socket has one free" {
    allocate -p many --gres=gpu:1 -w many1
    assert_gets 'gpu_indices=@(2,3|4,5|6,7)' -p many --gres=gpu:2 -w many1
    assert_told no-pair
    cancel_jobs
    churn many if-free
}

@test "several pairs on a socket, with odd counts kept off: a pair, always" {
    churn even by-link
}

@test "some GPUs unlinked: a pair whenever the node has one free" {
    assert_gets gpu_indices=2,3 -p partial --gres=gpu:2
    churn partial if-free
}

@test "some GPUs unlinked, each on a socket of its own: a pair, always" {
    churn apart always
}

@test "bridges that cross, 0 to 2 and 1 to 3: a pair, always" {
    churn crossed always
}

@test "the same load splits jobs where pairs are off" {
    run -1 churn off always --starts 30
    assert_contains "$output" "split: "
}

@test "a pair job prefers the nodes that always give one" {
    assert_kept_on 'two[1-2]' -p both --gres=gpu:2
}

@test "a job of one or three GPUs may use the unlinked nodes" {
    assert_gets nodes=plain1 -p two --gres=gpu:1 -w plain1
    assert_gets nodes=plain1 -p two --gres=gpu:3 -w plain1
}

@test "so may a pair job that asks for them, or opts out" {
    assert_gets 'nodes=plain?' -p two --gres=gpu:2 -C plain
    scontrol update 'NodeName=two[1-2]' State=DRAIN Reason=test
    run assert_gets 'nodes=plain?' -p two --gres=gpu:2 --gres-flags=disable-binding
    undrain 'two[1-2]'
    assert_equal "$status $output" "0 "
}
