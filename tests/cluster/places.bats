# A job keeps the places where it may run, and is sent to none where Slurm would leave it waiting.
# shellcheck disable=SC2154 # the helpers set these

load helpers

setup_file() {
    start_cluster tests/cluster/places.json --default-partition gpu --accounting \
        --conf AccountingStorageEnforce=associations,limits,qos \
        --conf AccountingStorageTRES=gres/gpu,gres/gpu:a100 \
        --partition 'lab PriorityTier=10' --partition 'members AllowGroups=root' \
        --partition 'short MaxTime=60' --partition 'secret_lab Hidden=YES'
    {
        sacctmgr -i add qos high,one,typed,long
        sacctmgr -i modify qos one set MaxTRESPerJob=gres/gpu=1
        sacctmgr -i modify qos typed set MaxTRESPerUser=gres/gpu:a100=1
        sacctmgr -i modify qos long set Flags=PartitionTimeLimit
        sacctmgr -i add account science,arts
        sacctmgr -i add account physics Parent=science
        sacctmgr -i add user "$SANDBOX_OWNER" Account=arts,science,physics DefaultAccount=arts \
            QOS=normal,high,one,typed,long DefaultQOS=normal
        sacctmgr -i modify user "$SANDBOX_OWNER" where Account=physics set MaxTRES=gres/gpu=1
    } >/dev/null
    export AS=as-owner
    wait_until waits_for_limit -A physics
    scontrol update PartitionName=paid AllowAccounts=science
    scontrol update PartitionName=urgent AllowQos=high
    scontrol update PartitionName=small QoS=one
    wait_until cluster_is_known
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

waits_for_limit() {
    cancel_jobs && assert_accepted "$@" && ! allocate_now -G2 "$@"
}

# assert_explained OPTION...: the command says what the controller just did.
assert_explained() {
    local line lines
    lines=$(as-owner gpu-policy explain --json -- "$@" | jq --raw-output .message)
    assert_equal "$(grep -c 'Try: ' <<<"$lines")" "$(grep -c 'Try: ' <<<"$said")" || return
    while read -r line; do
        assert_contains "$said" "$line" || return
    done <<<"$lines"
}

# assert_no_place PARTITION OPTION...: Slurm does not start the job there, so it is held to gpu's share.
assert_no_place() {
    run ! allocate_now -p "$@" -G1 -c4
    assert_refused too-many-cpus -p "gpu,$1" "${@:2}" -G1 -c8 &&
        assert_contains "$said" 'Try: --cpus-per-task=4' && assert_explained -p "gpu,$1" "${@:2}" -G1 -c8
}

# assert_place PARTITION OPTION...
assert_place() {
    assert_gets "partition=$1" -p "gpu,$1" "${@:2}" -G1 -c8 && assert_explained -p "gpu,$1" "${@:2}" -G1 -c8
}

@test "an owner's job runs on the owner's node, whether that partition is off or audits" {
    for mode in audit off; do
        use_rules '{"when": {"partition": "lab"}, "mode": "'$mode'"}'
        assert_gets 'partition=lab nodes=own1 cpus=16' -p spare,lab --gres=gpu:1 -c16
        assert_told moved
    done
}

@test "a partition for another group is no place, but root may use any" {
    assert_no_place members
    scontrol update PartitionName=members AllowGroups="$(id -gn "$SANDBOX_OWNER")"
    wait_until cluster_is_known
    assert_place members
    AS='' assert_accepted -p gpu,members -G1 -c8
}

@test "a partition whose MaxTime the job passes is no place, unless Slurm lets it off" {
    assert_no_place short -t 61
    assert_place short -t 61 --time-min=30
    assert_place short -t 61 -q long
}

@test "a partition for other accounts is no place; from 23.02 it takes those below its own" {
    assert_no_place paid
    assert_place paid -A science
    if slurm_at_least 23.02; then assert_place paid -A physics; else assert_no_place paid -A physics; fi
}

@test "a partition for another QOS is no place" {
    assert_no_place urgent
    assert_place urgent -q high
}

@test "a partition whose QOS allows too few GPUs is no place" {
    run ! allocate_now -p small -G2
    assert_refused too-many-cpus -p gpu,small -G2 -c16
    assert_explained -p gpu,small -G2 -c16
    assert_place small
}

@test "no advice asks for more GPUs than a QOS or an association allows" {
    assert_refused too-many-cpus -G1 -c8
    assert_contains "$said" 'Try: --gpus=2'
    for limited in --qos=one --qos=typed --account=physics; do
        run ! allocate_now $limited -G a100:2
        assert_refused too-many-cpus $limited -G a100:1 -c8
        assert_contains "$said" 'Try: --cpus-per-task=4'
        assert_lacks "$said" --gpus=
        assert_explained $limited -G a100:1 -c8
    done
}

@test "a hidden partition and its model are not named" {
    assert_refused wrong-partition -G b200:1
    assert_lacks "$said" secret_lab
    assert_explained -G b200:1
    assert_refused unknown-model -G b201:1
    assert_lacks "$said" b200
    assert_gets nodes=secret1 -p secret_lab -G b200:1
}
