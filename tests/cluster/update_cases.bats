#!/usr/bin/env bats
# The updates that `gpu-policy test` judges, on a real controller: the command models Slurm rightly.

load helpers

setup_file() { start_cluster tests/cases/updates.json --nodes-per-type 2; }
teardown_file() { stop_cluster; }

@test "each update has the verdict and the fields of its case, and leaves a job that starts" {
    "$SANDBOX_PYTHON" tests/cluster_cases.py --dir "$SANDBOX" tests/cases/updates.cases 3>&-
}
