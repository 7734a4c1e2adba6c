# Slurm's own settings, from saved facts. tests/cluster/defaults.bats holds these to a real Slurm.

load helpers

@test "defaults, ceilings and filled tasks give the verdicts and edits that their cases state" {
    cd "$BATS_TEST_DIRNAME/defaults"
    run -0 gpu-policy test --policy site.json --facts site.facts site.cases
    [[ $output == *" 0 failed" ]]
}

@test "facts with quoted values, tabs or no-break spaces give the same verdicts" {
    cd "$BATS_TEST_DIRNAME/defaults"
    local edit
    for edit in 's/=([^ ]+)/="\1"/g' 's/ /\t/g' 's/ /\xc2\xa0/g'; do
        sed -E "$edit" site.facts >"$BATS_TEST_TMPDIR/saved.facts"
        run -0 gpu-policy test --policy site.json --facts "$BATS_TEST_TMPDIR/saved.facts" site.cases
    done
}

@test "a slip that would make nodes vanish from the facts is an error, with its line" {
    cd "$BATS_TEST_DIRNAME/defaults"
    run -1 gpu-policy table site.json --facts <(sed 's/CPUs=/cpus=/' site.facts)
    assert_contains "$output" ':1: error: these nodes need CPUs='
    run -1 gpu-policy table site.json --facts <(sed 's/Gres=/Gres = /' site.facts)
    assert_contains "$output" ':1: error: expected Key=value with no space in it, not "Gres"'
}
