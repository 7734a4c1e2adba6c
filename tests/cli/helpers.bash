# Helpers for tests of the command that need no Slurm. They have the assertions of the cluster
# tests, and the gpu-policy of $BUILD on PATH.
#
# shellcheck shell=bash

# shellcheck source=../cluster/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../cluster/helpers.bash"

PATH=$(cd "${BUILD:-build}" && pwd):$PATH
unset "${!SBATCH_@}" "${!SALLOC_@}" "${!SLURM_@}" GPU_POLICY_FILE NO_COLOR

# Moves to the test's own folder, in which site.json is the installed gpu_policy.json.
enter_site() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$PROJECT/tests/cli/site.json" gpu_policy.json
    # Slurm's commands give up at once on this, and so never reach a machine's own Slurm.
    touch slurm.conf
    export SLURM_CONF=$PWD/slurm.conf
}

# set_rules RULE...: gives the installed policy these JSON objects as its rules.
set_rules() {
    local IFS=,
    jq --argjson rules "[$*]" '.rules = $rules' gpu_policy.json >next.json && mv next.json gpu_policy.json
}

# assert_json JQ-FILTER EXPECTED: of $output, with strings bare and all else compact.
assert_json() {
    # shellcheck disable=SC2154 # bats sets it
    assert_equal "$(jq --raw-output --compact-output "$1" <<<"$output")" "$2"
}

# on_terminal COMMAND...: runs it with a terminal as its stdout and stderr.
on_terminal() {
    TERM=xterm python3 -c 'import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) != 0)' "$@" </dev/null
}

# save_as FORM <CLEAN >SAVED: the same text as another program might save it.
# shellcheck disable=SC2034 # the tests read it
FORMS=(bom crlf cr utf-16le utf-16be blank-lines no-last-newline trailing-blanks)
save_as() {
    case $1 in
    bom) printf '\xef\xbb\xbf' && cat ;;
    crlf) sed 's/$/\r/' ;;
    cr) tr '\n' '\r' ;;
    utf-16*) { printf '\xef\xbb\xbf' && cat; } | iconv -f utf-8 -t "$1" ;;
    blank-lines) sed '1!s/^/\n/' ;;
    no-last-newline) head -c -1 ;;
    trailing-blanks) sed 's/$/  /' ;;
    esac
}
