#!/usr/bin/env bats
# The manual has a section for each message code, and for no other.

@test "docs/messages.md and the engine have the same codes" {
    cd "$BATS_TEST_DIRNAME/../.."
    codes=$(sed -nE 's/.*\[GP_[A-Z_]+\] = \{"([a-z-]+)".*/\1/p' policy/request/diagnostic.c | sort)
    [[ $codes == *too-many-cpus* ]]
    diff <(echo "$codes") <(sed -n 's/^### //p' docs/messages.md | sort)
}
