# Short rounds of the oracle. `make oracle` and `make oracle-shares` run longer ones.

load helpers

@test "random requests get what the policy promises, as judged by a Slurm without the plugin" {
    python3 tests/oracle --seed 1 --requests 80 3>&-
}

@test "no mix of options gets more than its share, on idle or on partly full nodes" {
    python3 tests/oracle --shares --seed 1 --requests 320 3>&-
}
