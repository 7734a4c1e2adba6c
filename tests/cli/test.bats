# gpu-policy test.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets $stderr, and runs each test in a subshell

load helpers

setup() {
    enter_site
    cat >site.cases <<'CASES'
# Shares.
default partition=short
--gres=gpu:v100:1 -c 4             => accept unchanged
--gres=gpu:v100:1 -c 5             => refuse too-many-cpus !too-much-memory
-p gpu -G A100-PCIE-40GB:1 -J 'a b' => accept renamed tres_per_job=gpu:a100:1 features=
CASES
}

@test "cases that hold are counted" {
    run -0 gpu-policy test site.cases
    assert_equal "$output" "site.cases: 3 passed, 0 failed"
    run -0 gpu-policy test --json - <site.cases
    assert_json '[.passed, .failed, .cases[1].line, .cases[1].result.codes]' '[3,0,4,["too-many-cpus"]]'
}

@test "every kind of difference fails its case, and is named" {
    cat >site.cases <<'CASES'
-p short -G1 -c 5               => accept
-p short -G1 -c 5               => refuse whole-node !too-many-cpus
-p gpu -G A100-PCIE-40GB:1      => accept unchanged features=big
-G1 --mem=1G --mem-per-cpu=1G   => refuse
-p short -G1                    => accept
CASES
    run -1 gpu-policy test site.cases
    assert_equal "$(grep -v '^    | ' <<<"$output")" "site.cases:1: failed: sbatch -p short -G1 -c 5
    the verdict is refuse, not accept
site.cases:2: failed: sbatch -p short -G1 -c 5
    [whole-node] is missing
    [too-many-cpus] should be absent
site.cases:3: failed: sbatch -p gpu -G A100-PCIE-40GB:1
    features is unset, not big
    tres_per_job is changed to gpu:a100:1
site.cases:4: failed: sbatch -G1 --mem=1G --mem-per-cpu=1G
    sbatch itself refuses this: --mem and --mem-per-cpu cannot be used together
site.cases: 1 passed, 4 failed"
    assert_contains "$output" "    | Try: --cpus-per-task=4"
}

@test "users, groups, clients and defaults come from the file, and nothing from the machine" {
    set_rules '{"when": {"group": "staff"}, "mode": "warn"}' '{"when": {"user": "ada"}, "mode": "audit"}' \
        '{"when": {"account": "guests", "qos": "low"}, "deny": "No."}' \
        '{"when": {"job_type": "interactive"}, "max_time": "1:00:00"}'
    cat >site.cases <<'CASES'
default partition=short
group=users,staff -G1 -c 5 => warn too-many-cpus
user=ada -G1 -c 5          => audit
-G1                        => accept unchanged
srun -G1                   => accept time_limit=01:00:00
default time=30
salloc -G1                 => accept unchanged
default account=guests qos=low
-G1                        => refuse denied
-G1 -A physics             => accept
default account=
-G1                        => accept
CASES
    SBATCH_GRES=gpu:99 run -0 gpu-policy test site.cases
    assert_equal "$output" "site.cases: 8 passed, 0 failed"
}

@test "a file gives one result however it was saved" {
    local form
    for form in "${FORMS[@]}"; do
        run -0 gpu-policy test - < <(save_as "$form" <site.cases)
        assert_equal "$output" "<stdin>: 3 passed, 0 failed"
    done
    run -0 gpu-policy test - < <(sed 's/ /\xc2\xa0/g' site.cases)
    assert_equal "$output" "<stdin>: 3 passed, 0 failed"
    run -0 gpu-policy test - < <(sed -E 's/ +/\t/g; s/accept|refuse|default|too-many-cpus/\U&/g' site.cases)
    assert_equal "$output" "<stdin>: 3 passed, 0 failed"
}

# assert_bad_case LINE ERROR
assert_bad_case() {
    run -1 --separate-stderr gpu-policy test - < <(cat site.cases && printf '%b\n' "$1")
    assert_equal "$output" ""
    assert_contains "$stderr" "<stdin>:6: error: $2"
}

@test "a line that cannot be read is an error with its number, and no case runs" {
    assert_bad_case 'Our GPU cases' 'a case is OPTIONS => VERDICT'
    assert_bad_case '-G1 => acept' "'acept' is not accept, refuse, warn or audit; did you mean accept?"
    assert_bad_case '-G1 => refuse too-many-cpu' "'too-many-cpu' is not a code; did you mean too-many-cpus?"
    assert_bad_case '-G1 => accept feature=a' "'feature' is not a field of a job; did you mean features?"
    assert_bad_case '--gress=gpu => accept' 'sbatch has no option --gress; did you mean --gres?'
    assert_bad_case '-G1 job.sh => accept' "'job.sh' is not an option"
    assert_bad_case '-G1 -F hosts => accept' 'a case reads no other file'
    assert_bad_case "-C 'a => accept" "a ' is never closed"
    assert_bad_case 'default time=soon' "'soon' is not a time"
    assert_bad_case 'default colour=red' "'colour=red' is not a default"
    assert_bad_case '-G1\0 => accept' 'this line holds a NUL byte'
}

@test "an update is of the job above it, as the updates before have left it" {
    cat >site.cases <<'CASES'
-p short --gres=gpu:v100:2 -c 8 => accept
update Gres=gpu:v100:1          => refuse too-many-cpus tres_per_node=gpu:v100:2
UPDATE cpuspertask=4 MinCPUsNode=4 NumCPUs=4 => accept
update Gres=gpu:v100:1          => accept tres_per_node=gpu:v100:1 cpus_per_task=4
user=root update MinCPUsNode=9  => audit too-many-cpus
update NumCPUs=10               => accept
-p short -G1 -c 5               => accept
update NumCPUs=1                => accept
CASES
    run -1 gpu-policy test site.cases
    assert_equal "$(grep -v '^    | ' <<<"$output")" "site.cases:6: failed: update NumCPUs=10
    the verdict is refuse, not accept
site.cases:7: failed: sbatch -p short -G1 -c 5
    the verdict is refuse, not accept
site.cases:8: failed: update NumCPUs=1
    there is no job to update
site.cases: 5 passed, 3 failed"
    run -1 gpu-policy test --json site.cases
    assert_json '.cases[4] | [.client, .user, .arguments]' '["scontrol","root",["MinCPUsNode=9"]]'
}

@test "an update that cannot be read is an error" {
    assert_bad_case 'update => accept' 'an update needs something to change'
    assert_bad_case 'update -c4 => accept' "'-c4' is not KEY=VALUE"
    assert_bad_case 'update NumCPU=4 => accept' "a case cannot update 'NumCPU'; did you mean NumCPUs?"
    assert_bad_case 'update MinMemoryNode=4G => accept' "MinMemoryNode takes a whole number of MiB, not '4G'"
    assert_bad_case 'update NumNodes=1-x => accept' 'NumNodes takes a number, or a range'
    assert_bad_case 'update TimeLimit=soon => accept' 'TimeLimit takes a time'
    assert_bad_case 'user=ada update NumCPUs=4 => accept' "an update is by the job's owner, or by user=root"
    run -1 gpu-policy test - <<<$'-G1 -c99 => refuse\nupdate NumCPUs=4 => accept'
    assert_equal "$output" "<stdin>:2: error: an update must follow a job that is not refused"
}

@test "the rules are those of --date, or of a date in the file" {
    set_rules '{"max_gpus_per_job": 1, "from": "2090-01-01", "until": "2090-01-31"}'
    cat >site.cases <<'CASES'
default partition=short
-G2                => refuse too-many-gpus
default date=2089-12-31
-G1                => accept
default date=2090-01-31T23:00
update TresPerJob=gpu:2 => refuse too-many-gpus
default date=2090-02-01
update TresPerJob=gpu:2 => accept
CASES
    run -0 gpu-policy test --date 2090-01-15 site.cases
    run -1 gpu-policy test site.cases
    assert_contains "$output" "3 passed, 1 failed"
    run -1 gpu-policy test - <<<'default date=tomorrow'
    assert_contains "$output" "'tomorrow' is not a date"
}

@test "a saved cluster gives its nodes and its default partition" {
    echo '{"version": 1, "discover": true}' >discover.json
    cat >facts.conf <<'FACTS'
NodeName=g[1-2] CPUs=16 RealMemory=64000 Gres=gpu:t4:4
NodeName=h1 CPUs=64 RealMemory=64000 Gres=gpu:t4:4
PartitionName=big Nodes=h1
PartitionName=main Nodes=g[1-2] Default=YES
FACTS
    printf '%s\n' '-G1 -c5 => refuse too-many-cpus' '-p big -G1 -c16 => accept' >site.cases
    run -0 gpu-policy test --policy discover.json --facts facts.conf site.cases
    run -1 gpu-policy test --policy discover.json site.cases
    assert_contains "$output" "the cluster is unknown"
}

@test "a file with no case does not pass" {
    run -1 gpu-policy test - <<<'# nothing yet'
    assert_equal "$output" "<stdin>: error: it holds no case"
}

@test "the hosts that we exclude do not count against the job's owner" {
    jq -n '{version: 1, node_types: [range(120) | {key: "t\(.)", value: {hosts: "r\(.)n[01-84]",
        partitions: "p\(. % 40)", gpus: {a100: 4}, cpus: (if . < 67 then 32 else 64 end)}}] | from_entries}' >wide.json
    run -0 gpu-policy test --policy wide.json - <<CASES
-p $(seq -s, -f 'p%g' 0 39) --gres=gpu:1 -c16 --mem=8G => accept narrowed
update MinMemoryNode=1000                    => accept unchanged
update CPUsPerTask=8 MinCPUsNode=8 NumCPUs=8 => accept exc_nodes=
CASES
}

@test "--release judges as that release of Slurm would" {
    echo '-p short --gres=gpu:v100:1 --segment=1 => accept' >site.cases
    run -0 gpu-policy test --release 24.11 site.cases
    run -1 gpu-policy test --release 22.05 site.cases
    [[ $output == *segment* ]]
    run -2 gpu-policy test --release 24.1 site.cases
    [[ $output == *"'24.1' is not one of the Slurm releases 22.05 23.02 "* ]]
}
