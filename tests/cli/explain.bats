# gpu-policy explain, with no Slurm. tests/cluster/explain.bats holds it to a real one.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets $stderr, and runs each test in a subshell

load helpers

setup() { enter_site; }

# explain STATUS WORD...
explain() {
    run "-$1" --separate-stderr gpu-policy explain --offline --json "${@:2}"
}

# script LINE...
script() {
    printf '%s\n' '#!/bin/bash' "$@" >job.sh
}

@test "a refusal shows the controller's message, and each candidate's limits and faults" {
    run -1 --separate-stderr gpu-policy explain --offline -- -p gpu --gres=gpu:a100:1 -c 16
    assert_equal "$stderr" ""
    assert_equal "${lines[0]}" "Request: sbatch --gres=gpu:a100:1 --cpus-per-task=16 --partition=gpu"
    assert_equal "${lines[1]}" "Verdict: refuse"
    assert_equal "${lines[3]}" "GPU policy: 16 CPUs is too many for 1 a100 GPU; the limit is 12. [too-many-cpus]"
    assert_equal "${lines[4]}" "Try: --cpus-per-task=6"
    assert_contains "$(tr -s ' ' <<<"$output")" "
 dense in partition gpu, 1 GPU (a100) on 1 node: does not fit
 cpus asks for 16; the limit is 6 node_types.dense, line 11
 memory asks for the default; the limit is 96G node_types.dense, line 11"
}

@test "an accepted job shows its edits, and where it may run" {
    run -0 gpu-policy explain --offline -- -p gpu --gpus=A100-PCIE-40GB:1 -c 10
    assert_contains "$output" "Verdict: accept"
    assert_contains "$output" "tres_per_job  gpu:A100-PCIE-40GB:1 -> gpu:a100:1"
    explain 0 -- -p gpu --gpus=A100-PCIE-40GB:1 -c 10
    assert_json .codes '["renamed","cost"]'
    assert_json '.edits[] | select(.field == "features") | .to' big
    assert_json '[.candidates[] | [.node_type, .fits, .kept, .share.cpus]]' \
        '[["big",true,true,12],["dense",false,false,6]]'
}

@test "each limit names the rule behind it" {
    set_rules '{"max_time": "12:00:00", "max_cpus_per_gpu": 2}' \
        '{"when": {"partition": "long"}, "max_cpus_per_gpu": 3}'
    local line
    line=$(($(grep -n '"when"' gpu_policy.json | cut -d : -f 1) - 1))
    explain 1 -- -p long --gres=gpu:1 -c 4
    assert_json '.candidates[0].limits.cpus' "{\"value\":\"3\",\"rule\":{\"index\":1,\"line\":$line}}"
    assert_json '.candidates[0].limits | [.memory.rule, .max_time.value, .max_time.rule.index]' \
        '[null,"12:00:00",0]'
    run -1 gpu-policy explain --offline -- -p long --gres=gpu:1 -c 4
    assert_contains "$(tr -s ' ' <<<"$output")" "cpus asks for 4; the limit is 3 rules[1], line $line"
}

@test "a job that its mode lets in exits 0, and its faults are still shown" {
    local mode
    for mode in warn audit; do
        set_rules "{\"mode\": \"$mode\"}"
        run -0 gpu-policy explain --offline -- -p short --gres=gpu:1 -c 16
        assert_contains "$output" "Verdict: $mode"
        assert_contains "${output%%Candidates:*}" "[too-many-cpus]"
    done
}

@test "a job without GPUs is accepted as it is" {
    explain 0 -- -c 64 --exclusive
    assert_json '[.verdict, .message, .edits]' '["accept","",[]]'
}

@test "the command line beats a variable, which beats the script" {
    script '#SBATCH --gres=gpu:1 -p short' '#SBATCH -c 2 --mem=1G' 'true'
    explain 0 -- job.sh
    assert_json '.options | [.["--gres"], .["--partition"]]' '["gpu:1","short"]'
    export SBATCH_GRES=gpu:2 SBATCH_PARTITION=long
    explain 0 -- -p gpu job.sh -c 99
    assert_json '.options | [.["--gres"], .["--partition"], .["--cpus-per-task"]]' '["gpu:2","gpu","2"]'
    assert_json .variables '["SBATCH_GRES","SBATCH_PARTITION"]'
}

@test "short forms, abbreviations and values in the next word are sbatch's" {
    local words
    for words in '-G1 -c4 -N1' '-G 1 -c 4 -N 1' '--gpus 1 --cpus-per-t=4 --nodes=1' '-HQG1 -c9 -c4 -N1' \
        '-J --gpus=5 -G1 -c4 -N1 -o out' '--runtime oci -G1 -c4 -N1'; do
        # shellcheck disable=SC2086 # several words
        explain 0 -- $words
        assert_json .options '{"--gpus":"1","--nodes":"1","--cpus-per-task":"4"}'
    done
    explain 0 -G1 -c4 -N1
    assert_json '.options | length' 3
}

@test "a script's quotes, comments and first command count as they do for sbatch" {
    script '# about it' '' "#SBATCH -J 'a b' -C \"big|dense\" # -c 99" '##SBATCH -c 98' '#SBATCH --gpus' \
        '#SBATCH 1' ' #SBATCH -c 97' 'module load cuda' '#SBATCH -c 96'
    explain 0 -- - <job.sh
    assert_json .options '{"--gpus":"1","--constraint":"big|dense"}'
    assert_contains "$stderr" "<stdin>:8: sbatch ignores this line: #SBATCH must start it"
    assert_contains "$stderr" "<stdin>:10: sbatch ignores this line: it follows the command on line 9"
    assert_json '.warnings | length' 2
}

@test "a script gives one result however it was saved, and a warning where sbatch would not take it" {
    local form clean
    script '#SBATCH -p short --gres=gpu:1' '#SBATCH -c 16'
    explain 1 -- job.sh
    assert_equal "$stderr" ""
    clean=$(jq 'del(.warnings)' <<<"$output")
    for form in "${FORMS[@]}"; do
        save_as "$form" <job.sh >saved.sh
        explain 1 -- saved.sh
        assert_equal "$(jq 'del(.warnings)' <<<"$output")" "$clean"
        case $form in
        bom) assert_contains "$stderr" "sbatch will not take this file: it starts with a byte-order mark" ;;
        cr*) assert_contains "$stderr" "sbatch will not take this file: its lines end in CRLF or CR" ;;
        *utf*) assert_contains "$stderr" "sbatch will not take this file: it is UTF-16" ;;
        *) assert_equal "$stderr" "" ;;
        esac
    done
    explain 1 -- - < <(tail -n +2 job.sh)
    assert_contains "$stderr" "its first line must name an interpreter"
}

# assert_bad_script ERROR LINE...
assert_bad_script() {
    script "${@:2}"
    explain 1 -- job.sh
    assert_equal "$output" ""
    assert_equal "$stderr" "$1"
}

@test "a script that cannot be read gives an error with its line, and no result" {
    assert_bad_script "job.sh:3: error: sbatch has no option --gress; did you mean --gres?" \
        '#SBATCH -c 1' '#SBATCH --gress=gpu:1'
    assert_bad_script "job.sh:2: error: a \" is never closed" '#SBATCH -J "a'
    assert_bad_script "job.sh:2: error: '–gres=gpu:1' is not an option of sbatch" '#SBATCH –gres=gpu:1'
    assert_bad_script "job.sh:2: error: --cpus-per-task needs a value" '#SBATCH -c'
    script $'#SBATCH\xc2\xa0--gres=gpu:1'
    explain 1 -- job.sh
    assert_contains "$stderr" "job.sh:2: this line holds a no-break space"
    : >job.sh
    explain 1 -- job.sh
    assert_equal "$stderr" "job.sh: error: the script is empty"
    explain 2 -- absent.sh
    assert_contains "$stderr" "cannot read absent.sh: No such file or directory"
}

@test "an option that the client lacks is a wrong call; a request that it refuses is a refusal" {
    explain 2 -- --gpu=1
    assert_contains "$stderr" "sbatch has no option --gpu; it could be --gpu-bind"
    explain 2 -- --pty
    explain 2 -- --wrap=true job.sh
    explain 1 -- -G1 --mem=1G --mem-per-cpu=1G
    assert_json '[.verdict, .message, .client_error]' \
        '["refuse","","--mem and --mem-per-cpu cannot be used together"]'
}

@test "each component of a heterogeneous job is judged, from a script or a command line" {
    script '#SBATCH -p gpu -G1 -t 5' '#SBATCH hetjob' '#SBATCH -p short -G1 -c 16'
    explain 1 -- job.sh
    assert_json '[.components[].verdict]' '["accept","refuse"]'
    assert_json '.components[1].options["--time"]' 5
    assert_contains "$(jq -r .message <<<"$output")" $'[too-many-cpus]\n1: Try: --cpus-per-task=4'
    explain 0 -- -c 2 : -c 4 job.sh
    assert_json '[.components[].job.cpus_per_task]' '["2","4"]'
    explain 0 -- srun -G1 first -x : -G2 second
    assert_json '[.components[].job.tres_per_job]' '["gpu:1","gpu:2"]'
}

@test "--interactive, or the client's name, makes the job interactive" {
    set_rules '{"when": {"job_type": "interactive"}, "deny": "Use sbatch."}'
    explain 0 -- sbatch -G1
    explain 1 --interactive -- -G1
    assert_json '[.client, .codes]' '["salloc",["denied"]]'
    explain 1 --interactive -- -G1 --pty bash -i
    assert_json .client srun
    SALLOC_GPUS=1 explain 1 -- salloc
    explain 2 --interactive -- sbatch -G1
}

@test "--user brings that user's groups, and the caller's are the default" {
    set_rules '{"when": {"group": "daemon"}, "deny": "Not for daemons."}' \
        "{\"when\": {\"user\": \"$(id -un)\"}, \"max_gpus_per_job\": 1}"
    explain 1 --user daemon -- -G1
    assert_json '[.user, .codes]' '["daemon",["denied"]]'
    explain 1 -- -G2
    assert_json .codes '["too-many-gpus"]'
    explain 0 --user no-such-user -- -G2
    assert_contains "$stderr" "this machine knows no user 'no-such-user'"
}

@test "host lists may be files" {
    printf 'v1 # the first\n\nv2\n' >hosts
    explain 0 -- --gres=gpu:1 --nodefile=hosts
    assert_json '.job | [.req_nodes, .min_nodes]' '["v1,v2","2"]'
    explain 0 -- --gres=gpu:1 -x ./hosts
    assert_json .job.exc_nodes v1,v2
}

@test "with no Slurm to ask, it says so and goes on" {
    local command
    command=$(command -v gpu-policy)
    run -0 --separate-stderr env PATH=/nowhere "$command" explain --json -- -G1
    assert_json '[.verdict, .cluster.live]' '["accept",false]'
    assert_contains "$stderr" "warning: Slurm's defaults, such as the partition, are unknown: cannot run scontrol"
    SLURM_CONF=$PWD/absent.conf run -0 gpu-policy explain --policy gpu_policy.json -- -G1
    assert_contains "$output" "SLURM_CONF names no file that can be read"
}

@test "a user's text cannot reach the terminal as control codes" {
    run -1 gpu-policy explain --offline -- --gres=$'gpu:\e[31m\xff:1' -p $'a\e[0m\nb'
    assert_lacks "$output" $'\e'
    explain 1 -- --gres=$'gpu:\e[31m\xff:1'
    assert_json .verdict refuse
}

@test "a job's id is sent on to why, while a job's name is still sbatch's" {
    local words
    for words in '--job 13' --job=13 '-j 13' 13; do
        # shellcheck disable=SC2086 # several words
        explain 2 $words
        assert_contains "$stderr" "gpu-policy why 13"
    done
    explain 0 --job 13 -G1
    explain 0 --j 13
}

@test "a notice that the user is spared is still shown" {
    run -0 gpu-policy explain --offline --policy "$PROJECT/tests/cluster/site.json" -- -p long -G2
    assert_lacks "$output" Message:
    assert_contains "$output" $'Notices that the user is not sent:\n  the job gets a linked pair'
}

@test "--date brings the rules of that day, and an allowance is named as the limit's rule" {
    set_rules '{"max_cpus_per_gpu": 2}' '{"allow_cpus_per_gpu": 8, "from": "2098-01-01", "until": "2098-01-31"}'
    explain 1 -- -G1 -c 8
    explain 1 --date 2098-02-01 -- -G1 -c 8
    explain 0 --date 2098-01-31T23:59 -- -G1 -c 8
    assert_json '.candidates[0].limits.cpus | [.value, .rule.index]' '["8",1]'
    explain 2 --date 31/01/2098 -- -G1
    assert_contains "$stderr" "'31/01/2098' is not a date"
}

@test "a job that is left without a pair is shown the spelling that gets one" {
    local policy=$PROJECT/tests/cases/pairs.json
    run -0 gpu-policy explain --offline --policy "$policy" -- -p several --gpus=2 --gpus-per-task=1
    assert_contains "$output" "ask with --gres=gpu:2 instead"
    explain 0 --policy "$policy" -- -p several --gpus=2 --gpus-per-task=1
    assert_json '[.message, .notices[].code]' '["","no-pair"]'
}
