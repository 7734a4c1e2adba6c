#!/usr/bin/env bats
# The manual has a section for each message code, and the engine has words for each.

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
}

@test "docs/messages.md and the engine have the same codes" {
    codes=$(sed -nE 's/ *X\(GP_[A-Z_]+, "([a-z-]+)".*/\1/p' policy/request/diagnostic.h | sort)
    [[ $codes == *too-many-cpus* ]]
    diff <(echo "$codes") <(sed -n 's/^### //p' docs/messages.md | sort)
}

@test "each code has a sentence" {
    codes=$(sed -nE 's/ *X\((GP_[A-Z_]+),.*/\1/p' policy/request/diagnostic.h | sort)
    [[ $codes == *GP_TOO_MANY_CPUS* ]]
    diff <(echo "$codes") <(sed -nE 's/^    \{(GP_[A-Z_]+),.*/\1/p' policy/message/sentences.c | sort -u)
}

@test "each name in a sentence stands for a phrase, and each phrase is used" {
    used=$(grep -E '"' policy/message/sentences.c | grep -oE '\{[a-z=0]+\}' | tr -d '{}' | sort -u)
    [[ $used == *allowed* ]]
    diff <(echo "$used") \
        <(grep -oE '(\{|gp_span_is\(name, )"[a-z=0]+"' policy/message/phrases.c | cut -d'"' -f2 | sort -u)
}
