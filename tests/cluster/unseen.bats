# What the controller has not seen yet: its cluster at a first start, a node that joins, and a
# newer Slurm. A GPU's share is 8 CPUs.
# shellcheck disable=SC2154 # the helpers set variables

load helpers

setup_file() {
    export TROUBLE=$BATS_FILE_TMPDIR
    cc -D_GNU_SOURCE -shared -fPIC -o "$TROUBLE/trouble.so" tests/cluster/trouble.c -ldl
    start_cluster - --partition 'gpu Nodes=ALL' --conf MaxNodeCount=8 --conf TreeWidth=65533 \
        --conf PrivateData=cloud --controller-env "LD_PRELOAD=$TROUBLE/trouble.so" \
        --gres-conf 'NodeName=late Name=gpu Type=h200 File=/dev/null,/dev/zero' <<'NODES'
{"version": 1, "node_types": {"n": {"gpus": {"a100": 4}, "cpus": 32, "memory": "256G", "partitions": "gpu"}}}
NODES
    use_policy <<<'{"version": 1, "discover": true}'
}

teardown_file() { stop_cluster; }
teardown() { rm -f "$TROUBLE/slow-answer" && cancel_jobs; }

# With --test-only, sbatch does not send the job again.
answer_is() {
    [[ $(sbatch --test-only "${@:2}" --wrap=true 2>&1) == *"[$1]"* ]]
}

# Starts the controller, and keeps Slurm's description of the cluster from the plugin.
start_unanswered() {
    touch "$TROUBLE/slow-answer"
    sandbox start-controller &
    starter=$!
    wait_until sinfo >/dev/null
}

answer() {
    rm "$TROUBLE/slow-answer" && wait "$starter"
}

@test "at a first start no job passes unjudged, and the client sends it again" {
    sandbox stop-controller
    rm "$SANDBOX"/state/gpu_policy.*
    start_unanswered
    sbatch --hold --gres=gpu:1 -c9 --wrap=true >"$SANDBOX/out" 2>&1 3>&- &
    local client=$!
    wait_until grep -q '\[try-again\]' "$SANDBOX/out"
    answer
    wait "$client" || true
    assert_contains "$(<"$SANDBOX/out")" '[too-many-cpus]'
}

@test "a damaged saved cluster gives try-again, and not for ever" {
    wait_until test -s "$SANDBOX/state/gpu_policy.kept.json"
    sandbox stop-controller
    truncate --size=20 "$SANDBOX/state/gpu_policy.cluster.conf"
    start_unanswered
    answer_is try-again --gres=gpu:a100:1
    wait_until answer_is no-policy --gres=gpu:a100:1
    answer
    assert_accepted --gres=gpu:a100:1
}

@test "a node that joins has its share" {
    # Past the second in which the partitions were stamped, as they are then asked for again.
    sleep 2
    # It stays powered down, and has the address of the sandbox's own slurmd only so as to have one.
    scontrol create NodeName=late NodeAddr=127.0.0.1 "$(grep -om1 '\bPort=[0-9]*' "$SANDBOX/slurm.conf")" \
        CPUs=8 RealMemory=65536 Gres=gpu:h200:2 State=CLOUD
    wait_until answer_is too-many-cpus --gres=gpu:h200:1 -c5
    assert_accepted --gres=gpu:h200:1 -c4
}

@test "the log and check --cluster say that a newer Slurm is untested" {
    local future=${BUILD:-build}/tests/future/job_submit_gpu_policy.so
    local warning='Slurm 99.11 is untested, and is taken to allocate as '
    assert_lacks "$(controller_log)" 'Slurm 99.11'
    MAKEFLAGS='' make --silent "$future"
    sandbox stop-controller
    cp "$future" "$SANDBOX/plugins"
    sandbox start-controller
    assert_contains "$(controller_log)" "gpu_policy: $warning"

    assert_lacks "$(gpu-policy check --cluster 2>&1)" 'Slurm 99.11'
    printf '#!/bin/sh\n%s "$@" | sed -E "s/^(SLURM_VERSION *= ).*/\\199.11.0/"\n' "$(command -v scontrol)" \
        >"$BATS_TEST_TMPDIR/scontrol"
    chmod +x "$BATS_TEST_TMPDIR/scontrol"
    assert_contains "$(PATH=$BATS_TEST_TMPDIR:$PATH gpu-policy check --cluster 2>&1)" "$warning"
}
