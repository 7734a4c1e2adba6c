# Owners, access and hidden partitions, from saved facts. tests/cluster/places.bats asks a real Slurm.
# shellcheck disable=SC2154 # bats sets these

load helpers

setup() {
    cd "$BATS_TEST_DIRNAME/places" || return
}

# message OPTION...: what a user in no group is told, on the cluster in $FACTS.
message() {
    gpu-policy explain --json --policy site.json --facts "${FACTS:-site.facts}" --user stranger -- "$@" 2>/dev/null |
        jq --raw-output .message
}

@test "a job keeps the places that its cases state" {
    run -0 gpu-policy test --policy site.json --facts site.facts site.cases
    [[ $output == *" 0 failed" ]]
}

@test "no message names a partition that sinfo hides, or a model that only it has" {
    for request in '-G b200:1' '-G l4:1' '-G b201:1' '-G1 -C gpu_mem:500G' '-G1 -c8 -n9'; do
        # shellcheck disable=SC2086 # several options
        run -0 message $request
        [[ $output == "GPU policy: "* && ! $output =~ secret_lab|members|b200|l4[^0] ]]
    done
    run -0 message -p secret_lab -G b201:1
    [[ $output == *"did you mean b200?"* ]]
}

@test "under PrivateData, only the job's own partitions and their models are named" {
    run -0 message -G h100:1
    [[ $output == *"they are in by_model, mig."*"Try: --partition=by_model"* ]]
    FACTS=$BATS_TEST_TMPDIR/private
    sed '/=DEFAULT/s/$/ PrivateData=jobs,partitions/' site.facts >"$FACTS"
    run -0 message -G h100:1
    [[ $output == *"partition gpu has no such GPUs. "* && ! $output =~ by_model|mig ]]
    run -0 message -G nonesuch:1
    [[ $output == *"Available: a100. "* ]]
}

@test "a partition that would not run the job is named as such, and not advised" {
    run -0 message -A biology -G t4:1
    [[ $output == *"they are in paid, where Slurm would not run this job."* && $output != *--partition* ]]
}

@test "a partition that is off is advised only if it has a node for the job" {
    run -0 message -G v100:1 -c48
    [[ $output == *"Try: --partition=far"* ]]
    run -0 message -G v100:1 -c49
    [[ $output == *"[wrong-partition]"* && $output != *--partition* ]]
}

@test "a job that is kept off a model is told what opens it" {
    run -0 message -p mig --gpus=1 -C 'a100|H100'
    [[ $output == "GPU policy: the job fits a100 too, but is kept off those GPUs; --gpus=a100:1 opens them. [narrowed]" ]]
}
