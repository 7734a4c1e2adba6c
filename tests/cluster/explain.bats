# gpu-policy explain says what a real slurmctld does, with the cluster's own defaults. The oracle
# compares the two on random requests.
# shellcheck disable=SC2154,SC2030,SC2031 # the helpers and bats set these

load helpers

setup_file() {
    start_cluster tests/cli/site.json --accounting --client-plugin --nodes-per-type 2 \
        --default-partition short --partition 'short DefaultTime=30' --partition 'long MaxTime=2-0'
    {
        sacctmgr --immediate add qos low,high
        sacctmgr --immediate add account physics,guests
        sacctmgr --immediate add user "$SANDBOX_OWNER" account=physics,guests defaultaccount=guests
        sacctmgr --immediate modify user "$SANDBOX_OWNER" where account=guests set qos=low
        sacctmgr --immediate add user "$SANDBOX_OWNER" account=guests partition=long qos=low,high defaultqos=high
    } >/dev/null
    wait_until controller_knows_owner
}
teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

controller_knows_owner() {
    scontrol show assoc_mgr flags=assoc users="$SANDBOX_OWNER" | grep -q 'Partition=long'
}

# assert_foretold PART CLIENT WORD...: as the owner, the client prints the message that explain
# gives, which holds PART, and is refused where explain says so.
assert_foretold() {
    local foretold=0 refused=0 message said
    message=$(as-owner gpu-policy explain --json -- "${@:2}") || foretold=$?
    message=$(jq -r '.client_notice // empty, .message' <<<"$message")
    said=$(cd "$SANDBOX/work" && as-owner "${@:2}" 2>&1 3>&-) || refused=1
    assert_equal "$(grep -E 'GPU policy: |Try: |Help: ' <<<"$said" | sed -E "s/^$2: (error: )?//")" "$message"
    assert_equal "$refused" "$foretold"
    assert_contains "$message" "$1"
}

@test "it knows the release, and the default partition" {
    use_rules
    run -0 --separate-stderr as-owner gpu-policy explain --json -- -G1
    assert_equal "$stderr" ""
    assert_equal "$(jq -r '.cluster | "\(.live) \(.release) \(.default_partition)"' <<<"$output")" \
        "true $(sinfo --version | grep -Eo '[0-9]+\.[0-9]+') short"
    assert_foretold '[too-many-cpus]' sbatch -H -G1 -c 5 --wrap=true
    assert_foretold '[wrong-partition]' sbatch -H -G a100:1 --wrap=true
    assert_foretold '[renamed]' sbatch -H -p gpu -t 60 -G A100-PCIE-40GB:1 --wrap=true
}

@test "it knows a reservation's partition" {
    use_rules '{"when": {"partition": "long"}, "deny": "Long."}'
    scontrol create reservation Reservation=course PartitionName=long NodeCnt=1 StartTime=now+1days \
        Duration=60 Users="$SANDBOX_OWNER"
    wait_until cluster_is_known
    assert_foretold Long. sbatch -H --reservation=course -G1 --wrap=true
}

@test "it knows each partition's default time" {
    use_rules '{"max_time": "7-0"}'
    local partition
    for partition in gpu long; do
        assert_foretold '[cost]' sbatch -H -p "$partition" -G a100:1 --wrap=true
    done
    submit -H -G1
    assert_equal "$(job_field TimeLimit)" 00:30:00
    assert_equal "$(gpu-policy explain --json -- -G1 | jq -c .edits)" '[]'
}

@test "it knows the default account and QOS, also of another user" {
    use_rules '{"when": {"qos": "low"}, "deny": "Low."}' '{"when": {"qos": "high"}, "deny": "High."}' \
        '{"when": {"qos": "normal", "account": "physics"}, "deny": "Normal."}' \
        '{"when": {"account": "guests", "partition": "gpu"}, "deny": "Guests."}'
    assert_foretold Guests. sbatch -H -p gpu -G1 --wrap=true
    assert_foretold Low. sbatch -H -G1 --wrap=true
    assert_foretold High. sbatch -H -p long -G1 --wrap=true
    assert_foretold Normal. sbatch -H -p long -A Physics -G1 --wrap=true
    assert_foretold Low. sbatch -H -A unknown -G1 --wrap=true
    run -1 gpu-policy explain --user "$SANDBOX_OWNER" -- -p long -G1
    assert_contains "$output" High.
}

@test "a heterogeneous job's message is numbered, and ends at the first refusal" {
    use_rules
    assert_foretold '1: Try: ' sbatch -H -p gpu -G A100-PCIE-40GB:1 --wrap=true : -G1 -c 9 : -G1 -c 8
    assert_foretold '1: GPU policy: ' sbatch -H -G1 --wrap=true : -p gpu -G A100-PCIE-40GB:1
    assert_foretold '1: Try: ' salloc --no-shell -G1 : -G1 -c 9
}

@test "it knows that the client plugin renames an interactive job's GPUs" {
    use_rules
    assert_foretold '[renamed]' salloc -p gpu -G A100-PCIE-40GB:1 true
    assert_foretold '[too-many-cpus]' srun -p gpu -G A100-PCIE-40GB:1 -c 13 true
    run -1 gpu-policy explain --offline -- salloc -p gpu -G A100-PCIE-40GB:1 true
    assert_contains "$output" '[legacy-name]'
}

@test "it takes the options that the site's SPANK plugins add" {
    use_rules
    cc -I"${SLURM_PREFIX:-/usr}/include" -shared -fPIC -o "$SANDBOX/plugins/spank.so" tests/cluster/spank.c
    run -2 gpu-policy explain -- --image x -G1
    echo "required $SANDBOX/plugins/spank.so" >"$SANDBOX/plugstack.conf"
    assert_foretold '[too-many-cpus]' sbatch -H --image x --no-home -G1 --image=y -c 9 --wrap=true
    rm "$SANDBOX/plugstack.conf"
}

@test "it reads odd #SBATCH lines as sbatch does" {
    python3 tests/cluster/headers.py 1 "${HEADERS:-60}"
}

@test "it knows whether the clients bind GPUs to cores by default" {
    local bound=null
    if slurm_at_least 24.11; then
        sed -i 's/^SelectTypeParameters=.*/&,ENFORCE_BINDING_GRES/' "$SANDBOX/slurm.conf"
        sandbox restart
        bound=1
    fi
    submit -H -G1 -n1
    assert_equal "$(job_field GresEnforceBind | grep -c Yes)" "${bound/null/0}"
    assert_equal "$(gpu-policy explain --json -- -G1 -n1 | jq -r .job.enforce_binding)" "$bound"
}
