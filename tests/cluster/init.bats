# gpu-policy init, and the way from its output to an enforced policy.

load helpers

setup_file() {
    start_cluster tests/cluster/survey.json --no-policy --nodes-per-type 2 --cpu-nodes 1 \
        --partition 'teach Hidden=YES' --partition 'course Nodes=gpu09' --conf DefMemPerCPU= --node-gres shard:20
    # Like nodes differ a little in memory, and some of it is set aside.
    sed -i -e '/^NodeName=gpu10 /s/RealMemory=524288/RealMemory=524100/' \
        -e '/^NodeName=spare1 /s/$/ MemSpecLimit=2048/' "$SANDBOX/slurm.conf"
    # A node that is only announced gets no jobs, though a partition lists it.
    sed -i -e '/^NodeName=gpu09 /{p;s/gpu09/later1/g;s/Port=[0-9]*//;s/$/ State=FUTURE/}' \
        -e '/^PartitionName=course /s/Nodes=gpu09/&,later1/' "$SANDBOX/slurm.conf"
    sandbox restart
    gpu-policy init >"$SANDBOX/init.json"
}

teardown_file() { stop_cluster; }
teardown() { cancel_jobs; }

# figures POLICY: of each kind of GPU. The 128G of gpu09 are left out: init gives it gpu10's.
figures() {
    gpu-policy table --cluster --json --partition gpu "$1" |
        jq -c '[.rows[] | select(.memory_per_gpu != "128G") | del(.example, .hosts, .old_names, .nvlink)
                | .specifier |= ascii_downcase] | sort'
}

# written HOSTS JQ-FILTER: of the node type with these hosts.
written() {
    jq -c --arg hosts "$1" ".node_types[] | select(.hosts == \$hosts) | $2" "$SANDBOX/init.json"
}

@test "like nodes become one node type whatever their partitions, and nodes without GPUs none" {
    assert_equal "$(jq -c '[.node_types[].hosts] | sort' "$SANDBOX/init.json")" \
        '["gpu[09-10]","mig1","old1","smt1","spare1"]'
    assert_equal "$(written 'gpu[09-10]' '[.gpus, .cpus, .memory, .sockets, .features]')" \
        '[{"a100":4},48,"524100M",2,null]'
}

@test "a FUTURE node is known by its name alone" {
    assert_equal "$(gpu-policy cluster | grep '^NodeName.*later1')" NodeName=later1
}

@test "cores and memory that are set aside are left out" {
    assert_equal "$(written spare1 '[.cpus, .memory]')" '[15,"94G"]'
}

@test "hyperthreads, a type in capitals and GPUs with no type are known" {
    assert_equal "$(written smt1 '[.gpus, .gres_type, .cpus, .threads_per_core]')" \
        '[{"tesla_v100":2},"Tesla_V100",28,2]'
    assert_equal "$(written old1 '[.gpus, .gres_type]')" '[{"generic":2},""]'
}

@test "MIG slices are marked, and share the node by their size" {
    assert_equal "$(jq -c '.models["3g.40gb"]' "$SANDBOX/init.json")" '{"slice":true,"gpu_memory":"40G"}'
    assert_equal "$(written mig1 '[.cpus_per_gpu, .memory_per_gpu]')" \
        '[{"1g.10gb":1.75,"3g.40gb":7},{"1g.10gb":"8960M","3g.40gb":"35G"}]'
}

@test "it says where a name could be several sizes, and writes the shards" {
    assert_equal "$(jq -r .models.a100.comment "$SANDBOX/init.json")" \
        'Sold with 40G to 80G. Counts as 40G until you give gpu_memory.'
    assert_equal "$(written 'gpu[09-10]' .shards_per_gpu)" 5
}

@test "its shares and properties are those of discover alone" {
    local written
    written=$(figures "$SANDBOX/init.json")
    assert_equal "$(jq length <<<"$written")" 5
    assert_equal "$written" "$(figures - <<<'{"version": 1, "discover": true}')"
}

@test "the policy passes check --cluster with no warning, and is laid out for a person" {
    gpu-policy check --cluster --strict "$SANDBOX/init.json"
    (($(wc --max-line-length <"$SANDBOX/init.json") <= 100))
    assert_contains "$(<"$SANDBOX/init.json")" '      "gpus": {"a100": 4},'
    assert_equal "$(jq .discover "$SANDBOX/init.json")" true
}

@test "an ordinary user's settings, and a node's free text, change nothing" {
    scontrol update NodeName=gpu09 Comment=$'x\nNodeName=smt1 Gres=gpu:h100:8\n   BootTime=None'
    scontrol update NodeName=gpu10 Comment=$'x\nNodeName=new1 CPUEfctv=8 Gres=gpu:h100:8\n   BootTime=None'
    assert_equal "$(SLURM_TIME_FORMAT=relative as-owner gpu-policy init --json)" \
        "$(<"$SANDBOX/init.json")"
}

@test "it only audits, until one word is changed" {
    use_policy <"$SANDBOX/init.json"
    assert_accepted --gres=gpu:a100:1 -c 13
    use_policy <<<"$(sed 's/"audit"/"enforce"/' "$SANDBOX/init.json")"
    assert_refused too-many-cpus --gres=gpu:a100:1 -c 13
    allocate --gres=gpu:a100:1 -c 12
    assert_got cpus=12 memory=131025 'nodes=gpu*'
}
