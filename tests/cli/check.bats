# gpu-policy check, and what the commands that ask the cluster do where there is none.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

setup() {
    enter_site
    cat >gpu_policy.json <<'POLICY'
{
  "version": 1,
  "node_types": {
    "big": {"gpus": {"a100": 4}, "cpus": 48, "memory": "512G", "sockets": 2}
  },
  "rules": []
}
POLICY
}

# assert_warns JQ-EDIT START-OF-WARNING
assert_warns() {
    jq "$1" gpu_policy.json >edited.json
    run -0 gpu-policy check edited.json
    [[ ${lines[0]} == edited.json:[1-9]*:[1-9]*": warning: $2"* ]]
    run -1 gpu-policy check --strict edited.json
}

@test "a valid policy is summed up: by name, on standard input, and as the installed one" {
    local summary='valid, with 1 model, 1 node type and 0 rules'
    assert_equal "$(gpu-policy check --strict gpu_policy.json)" "gpu_policy.json: $summary"
    assert_equal "$(gpu-policy check - <gpu_policy.json)" "<stdin>: $summary"
    assert_equal "$(gpu-policy check)" "$PWD/gpu_policy.json: $summary"
}

@test "one run shows every error, each under its line and with the nearest key" {
    sed -i 's/"cpus"/"cpu"/; s/"512G"/512/; s/\[\]/[{"mode": "enforc"}]/' gpu_policy.json
    run -1 gpu-policy check gpu_policy.json
    [[ ${lines[0]} == 'gpu_policy.json:4:34: error: node_types.big.cpu: '*cpus* ]]
    assert_equal "${lines[1]}" '    4 |     "big": {"gpus": {"a100": 4}, "cpu": 48, "memory": 512, "sockets": 2}'
    assert_equal "${lines[2]}" '      |                                  ^'
    [[ ${lines[3]} == 'gpu_policy.json:4:'*': error: node_types.big.memory: '* ]]
    [[ ${lines[6]} == 'gpu_policy.json:6:'*': error: rules[0].mode: '*enforce* ]]
    assert_equal "${lines[-1]}" 'gpu_policy.json: 3 errors'
}

@test "--json gives the same findings to a program" {
    sed -i 's/"cpus"/"cpu"/' gpu_policy.json
    run -1 gpu-policy check --json gpu_policy.json
    assert_equal "$(jq -c '[.valid, (.findings[] | .severity, .line, .column, .key)]' <<<"$output")" \
        '[false,"error",4,34,"node_types.big.cpu"]'
}

@test "each kind of doubtful policy gets a warning, which fails only --strict" {
    assert_warns '.node_types.small = (.node_types.big | .cpus = 24)' "node_types.big: nothing tells it apart from 'small'"
    assert_warns '.node_types.big.cpus_per_gpu = 13' node_types.big
    assert_warns '.rules = [{max_nodes: 1}, {max_nodes: 2}]' 'rules[0]'
    assert_warns '.node_types.big.nvlink = [{gpus: [0, 1], socket: 0}]' 'node_types.big.nvlink: linked pairs'
}

@test "a policy on one long line is shown only around the error" {
    jq -c '.comment = "x" * 5000 | .modles = {}' gpu_policy.json >long.json
    run -1 gpu-policy check long.json
    ((${#output} < 600))
    local caret=${lines[2]%^}
    assert_equal "${lines[1]:${#caret}:8}" '"modles"'
}

@test "a byte-order mark and CRLF move no error" {
    sed -i 's/"cpus"/"cpu"/' gpu_policy.json
    assert_equal "$(sed '1s/^/\xef\xbb\xbf/; s/$/\r/' gpu_policy.json | gpu-policy check -)" \
        "$(gpu-policy check - <gpu_policy.json)"
}

@test "a policy's own text cannot drive the terminal" {
    printf '{"version": 1, "\033[2Jx": 1}' >escape.json
    run -1 gpu-policy check escape.json
    assert_lacks "$output" $'\033'
}

@test "a file that cannot be read is a wrong call" {
    run -2 gpu-policy check absent.json
    assert_contains "$output" 'absent.json: No such file'
    run -2 gpu-policy check .
    assert_contains "$output" 'Is a directory'
}

@test "with no cluster, the calls that need one say why, and print no result" {
    local call words
    for call in init status 'status --json' 'check --cluster'; do
        read -ra words <<<"$call"
        run -2 --separate-stderr gpu-policy "${words[@]}"
        assert_equal "$output" ''
        assert_contains "$stderr" 'scontrol failed: '
        run -2 env PATH=/nonexistent "$(command -v gpu-policy)" "${words[@]}"
        assert_contains "$output" 'cannot run scontrol: it is not in PATH'
    done
}
