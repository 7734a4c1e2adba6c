# AuthInfo=use_client_ids, with a controller that has no user directory. The sockets of auth/slurm
# have fixed paths, so the whole cluster lives in a mount namespace with a /run of its own.
# shellcheck disable=SC2154 # the helpers set variables

load helpers

judge_by_client_ids() {
    export TROUBLE=$BATS_FILE_TMPDIR
    cc -D_GNU_SOURCE -shared -fPIC -o "$TROUBLE/trouble.so" tests/cluster/trouble.c -ldl
    touch "$TROUBLE/no-directory"
    SANDBOX=$(mktemp -d "${TMPDIR:-/tmp}/gpu-policy.XXXXXX")
    (umask 077 && head -c 1024 /dev/urandom >"$SANDBOX/slurm.key")
    echo '{"version": 1, "node_types": {"n": {"gpus": {"a100": 4}, "cpus": 32}}}' >"$SANDBOX/nodes.json"
    trap stop_cluster EXIT
    sandbox start --policy "$SANDBOX/nodes.json" --ends-with $$ --controller-env "LD_PRELOAD=$TROUBLE/trouble.so" \
        --conf AuthType=auth/slurm --conf CredType=cred/slurm --conf AuthInfo=use_client_ids
    # shellcheck source=/dev/null
    source "$SANDBOX/env"
    use_rules "{\"when\": {\"user\": \"$SANDBOX_OWNER\"}, \"max_cpus_per_gpu\": 2}" \
        "{\"when\": {\"group\": \"$(id -gn "$SANDBOX_OWNER")\"}, \"max_time\": \"1:00:00\"}"

    assert_accepted --gres=gpu:1 -c3 -t 90
    assert_contains "$(as-owner sbatch --test-only --gres=gpu:1 -c3 --wrap=true 2>&1)" '[too-many-cpus]'
    export AS=as-owner
    assert_contains "$(controller_log)" "submit user=$SANDBOX_OWNER "
    assert_refused too-long --gres=gpu:1 -c2 -t 90
    submit --hold --gres=gpu:1 -c2 -t 30
    assert_contains "$(as-owner scontrol update JobId="$job" CPUsPerTask=3 2>&1)" '[too-many-cpus]'

    # An update brings no names, so after a restart the owner is unknown, and is not nobody.
    sandbox restart
    assert_contains "$(as-owner scontrol update JobId="$job" CPUsPerTask=3 2>&1)" '[try-again]'
}

@test "rules on user and group match the names that come with a job" {
    [[ ! $(slurmd -V) =~ \ (22\.05|23\.02) ]] || skip "auth/slurm came with 23.11"
    ((EUID == 0)) || skip "a mount namespace takes root"
    declare -f >"$BATS_TEST_TMPDIR/functions"
    export PROJECT PATIENCE_SECONDS
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount bash -ec 'mount -t tmpfs -o mode=755 none /run; source "$1"; judge_by_client_ids' \
        - "$BATS_TEST_TMPDIR/functions"
}
