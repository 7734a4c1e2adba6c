# The bash completion.

load helpers

setup() {
    enter_site
    # shellcheck source=/dev/null
    source "$PROJECT/packaging/gpu-policy.bash"
}

# assert_offers LINE WORDS: for Tab at the end of the line.
assert_offers() {
    local function
    function=$(complete -p gpu-policy | sed -E 's/.*-F ([^ ]+).*/\1/')
    COMP_LINE="gpu-policy $1"
    # As in a shell, a command in there may fail.
    COMP_POINT=${#COMP_LINE} COMP_WORDBREAKS=' =:' "$function" gpu-policy || true
    assert_equal "${COMPREPLY[*]}" "$2"
}

@test "subcommands and their own options" {
    assert_offers 'ex' explain
    assert_offers 'help repl' replay
    assert_offers '--v' --version
    assert_offers 'apply --' '--yes --undo --help'
    assert_offers 'status --p' '--policy --prometheus'
    assert_offers 'explain --json --in' --interactive
}

@test "files, users, and the installed policy's partitions" {
    assert_offers 'check gpu_' gpu_policy.json
    assert_offers 'replay --policy gpu_' gpu_policy.json
    assert_offers 'replay --policy=gpu_' gpu_policy.json
    assert_offers 'diff --history gpu_' gpu_policy.json
    assert_offers 'table --group daemo' daemon
    assert_offers 'explain --user daemo' daemon
    assert_offers 'table --partition ' 'gpu long short'
    assert_offers 'replay --since ' ''
}

@test "after explain's --, a job's options and the site's GPUs" {
    assert_offers 'explain -- --mem-per' '--mem-per-cpu --mem-per-gpu'
    assert_offers 'explain -- --gres=' 'gpu:a100: gpu:v100:'
    assert_offers 'explain -- --gres=gpu:v' 'v100:'
    assert_offers 'explain -- -G a' 'a100:'
    assert_offers 'explain -- -p s' short
}

@test "every job option that is offered is one of sbatch's" {
    local option
    for option in $(_gpu_policy_job_options); do
        run gpu-policy explain --offline -- "$option=1"
        assert_contains "$output" "Verdict: "
    done
}

@test "with no policy it offers no GPUs, and says nothing" {
    rm gpu_policy.json
    GPU_POLICY_FILE=absent.json run -0 assert_offers 'explain -- -G ' ''
    assert_equal "$output" ""
}
