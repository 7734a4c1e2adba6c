#!/usr/bin/env bats
# The manual has a section for each message code, and for no other.

@test "docs/messages.md and the engine have the same codes" {
    cd "$BATS_TEST_DIRNAME/../.."
    codes=$(grep -Pzo '\[GP_[A-Z_]+\] =\s*\{"\K[a-z-]+' policy/message/sentence.c | tr '\0' '\n' | sort)
    [[ $codes == *too-many-cpus* ]]
    diff <(echo "$codes") <(sed -n 's/^### //p' docs/messages.md | sort)
}
