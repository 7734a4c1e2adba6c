# Slurm's own settings, from saved facts. tests/cluster/defaults.bats holds these to a real Slurm.

load helpers

@test "defaults, ceilings and filled tasks give the verdicts and edits that their cases state" {
    cd "$BATS_TEST_DIRNAME/defaults"
    run -0 gpu-policy test --policy site.json --facts site.facts site.cases
    [[ $output == *" 0 failed" ]]
}
