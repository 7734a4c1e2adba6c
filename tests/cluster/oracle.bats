# Short rounds of the oracle. `make oracle` and `make oracle-shares` run longer ones.

load helpers

@test "plain requests get what the policy promises, as judged by a Slurm without the plugin" {
    python3 tests/oracle --seed 1 --requests 100 3>&-
}

@test "rare requests keep their share on each node, and run or are told why not" {
    python3 tests/oracle --shares --seed 1 --requests 320 3>&-
}

@test "on a cluster with owners, a job keeps each place where it may run, or is told" {
    python3 tests/oracle --owners --seed 1 --requests 25 3>&-
}
