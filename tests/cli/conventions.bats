# What holds for every subcommand.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets $stderr, and runs each test in a subshell

load helpers

setup() {
    enter_site
    echo '-G1 -c 99 => accept' >site.cases
    mapfile -t commands < <(gpu-policy --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')
    # Each reads the policy from the path that follows it.
    readers=('check' 'table' 'test site.cases --policy' "replay $PROJECT/tests/cli/history.txt --policy"
        'explain --offline --policy')
}

@test "every subcommand is listed, and has help with an example on stdout" {
    local command
    for command in check apply diff explain test table replay status why report init cluster topology; do
        assert_contains " ${commands[*]} " " $command "
    done
    for command in "${commands[@]}"; do
        run -0 --separate-stderr gpu-policy "$command" --help
        assert_equal "$stderr" ""
        assert_contains "${lines[0]}" "Usage: gpu-policy $command "
        assert_contains "${output#*Example:}" "gpu-policy $command"
        assert_equal "$(gpu-policy help "$command")" "$output"
        assert_equal "$(gpu-policy "$command" -h)" "$output"
    done
}

@test "the manual has a section for every subcommand, which names each of its options" {
    local command flag section
    for command in "${commands[@]}"; do
        section=$(sed -n "/^## $command\$/,/^## /p" "$PROJECT/docs/command.md")
        assert_contains "$section" "gpu-policy $command"
        for flag in $(gpu-policy "$command" --help | sed -nE '/^Options:/,/^$/s/^  (--[a-z-]+).*/\1/p'); do
            assert_contains "$section" "$flag"
        done
    done
}

@test "--version names ours and Slurm's" {
    run -0 gpu-policy --version
    [[ $output =~ ^gpu-policy\ [0-9]+\.[0-9]+\.[0-9]+\ \(built\ for\ Slurm\ [0-9]{2}\.[0-9]{2}\)$ ]]
}

# assert_wrong_call COMPLAINT WORD...
assert_wrong_call() {
    run -2 --separate-stderr gpu-policy "${@:2}" </dev/null
    assert_equal "$output" ""
    assert_contains "$stderr" "$1"
}

@test "a wrong call exits 2, and says what is wrong on stderr" {
    local command
    assert_wrong_call "Usage: gpu-policy COMMAND"
    assert_wrong_call "there is no command 'explian'; did you mean explain?" explian
    assert_wrong_call "table has no option --markdwon; did you mean --markdown?" table --markdwon
    assert_wrong_call "--json takes no value" table --json=yes
    assert_wrong_call "--policy needs a value" replay --policy
    assert_wrong_call "table has no option --mark" table --mark
    assert_wrong_call "--policy needs a value" explain --policy -- -G1
    assert_wrong_call "apply takes either" apply --undo new.json
    assert_wrong_call "is not a job's id" why -- -a
    assert_wrong_call "test needs CASES" test
    assert_wrong_call "check does not expect 'b'" check a b
    assert_wrong_call "cannot both be standard input" test --policy - -
    assert_wrong_call "cannot both be standard input" replay --policy - -
    assert_wrong_call "cannot both be standard input" explain --offline --policy - -- -
    for command in "${commands[@]}"; do
        assert_wrong_call "Try 'gpu-policy $command --help'." "$command" --no-such-option
    done
}

@test "the policy may be a file, standard input or GPU_POLICY_FILE, and --json is all of stdout" {
    local reader
    mv gpu_policy.json other.json
    for reader in "${readers[@]}"; do
        read -ra words <<<"$reader"
        run --separate-stderr gpu-policy "${words[@]}" other.json --json
        expected=$(jq --exit-status 'del(.file, .policy)' <<<"$output")
        run --separate-stderr gpu-policy "${words[@]}" - --json <other.json
        assert_equal "$(jq 'del(.file, .policy)' <<<"$output")" "$expected"
        GPU_POLICY_FILE=other.json run --separate-stderr gpu-policy "${words[@]/#--policy/--json}" --json
        assert_equal "$(jq 'del(.file, .policy)' <<<"$output")" "$expected"
    done
}

@test "a policy that is absent exits 2; one that is not valid exits 1, with its place" {
    local reader
    sed 's/"cpus"/"cpu"/' gpu_policy.json >bad.json
    for reader in "${readers[@]}"; do
        read -ra words <<<"$reader"
        assert_wrong_call "cannot read absent.json: No such file or directory" "${words[@]}" absent.json
        assert_wrong_call "cannot read .: Is a directory" "${words[@]}" .
        run -1 --separate-stderr gpu-policy "${words[@]}" bad.json
        [[ $reader == check ]] || assert_equal "$output" ""
        assert_contains "$output$stderr" "bad.json:10:34: error: "
    done
}

@test "colour goes only to a terminal, and NO_COLOR turns it off" {
    local call
    for call in 'table' 'test site.cases' 'explain --offline -G1' "replay $PROJECT/tests/cli/history.txt" 'nothing'; do
        read -ra words <<<"$call"
        assert_contains "$(on_terminal gpu-policy "${words[@]}")" $'\e['
        assert_lacks "$(NO_COLOR=1 on_terminal gpu-policy "${words[@]}")" $'\e'
        assert_lacks "$(TERM=xterm gpu-policy "${words[@]}" 2>&1)" $'\e'
    done
    assert_lacks "$(on_terminal gpu-policy table --markdown)" $'\e'
}

@test "output that cannot be written is no success" {
    run -2 bash -c 'gpu-policy table >/dev/full'
    assert_contains "$output" "cannot write the output: No space left on device"
}
