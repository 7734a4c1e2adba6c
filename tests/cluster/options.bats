# The model of sbatch, salloc and srun, on which explain and every Try: line rest, against the real
# ones. A plugin sends each job's fields back as its message. OPTION_SETS and SEED vary the round.
# shellcheck disable=SC2030,SC2031 # bats runs each test in a subshell

load helpers

setup_file() {
    start_cluster tests/cli/site.json --plugins mirror --node-gres scratch:8 --nodes-per-type 3 \
        --plugin-dir "$(realpath "${BUILD:-build}/tests/cluster")" --conf AllowSpecResourcesUsage=yes
}
teardown_file() { stop_cluster; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

# try CLIENT WORD...: notes what the client sends, and what the model says that it does.
try() {
    local said
    said=$("$@" 2>&1 </dev/null 3>&-) && fail "the mirror let this in: $*" && return
    echo "$*" >>requests
    awk '/mirror: / { sub(/.*mirror: /, ""); all = all sep $0; sep = " : " }
        END { print all ? all : "refused" }' <<<"$said" >>real
    gpu-policy explain --offline --json -- "$@" >>modelled 2>/dev/null || (($? == 1)) || echo '{}' >>modelled
}

assert_model_holds() {
    jq -r 'if .job then [(.components[]? // .).job | to_entries | map("\(.key)=\(.value)") | join(" ")] | join(" : ")
        else "refused" end' modelled >model
    # The clients respell a host list, which the model has no need to.
    sed -i -E 's/=v1,v\[1-3\]/=v[1-3]/; s/=(v1,v1,v2|v\[1,1-2\]|v1,v2 ?|v\[1-2\]) /=v[1-2] /' real model
    assert_equal "$(wc -l <model)" "$(wc -l <requests)"
    assert_equal "$(paste requests real model | awk -F '\t' '$2 != $3 { print $1 "\n  real:  " $2 "\n  model: " $3 }')" ""
    (($(grep -cvx refused real) * 3 > $(wc -l <real))) || fail "too few requests reached the controller"
}

SIZES=(
    '--gres gpu gpu:1 gpu:2 gpu:4 gpu:a100:2 gpu:a100:1,gpu:v100:1 scratch:1,gpu:2 none gpu:0'
    '--gpus 1 2 4 6 8 a100:4 a100:2,v100:2' '--gpus-per-node 1 2 a100:2' '--gpus-per-socket 1 2 a100:1'
    '--gpus-per-task 1 2 a100:1' '--nodes 1 2 3 1-2 2-4 1-8' '--ntasks 1 2 3 4 8' '--ntasks-per-node 1 2 4'
    '--ntasks-per-gpu 1 2 3' '--cpus-per-task 1 2 6' '--cpus-per-gpu 1 3' '--sockets-per-node 1 2'
)
OTHERS=(
    '--tres-per-task cpu=2 gres/gpu:1 gres/gpu=1,cpu=2' '--gres-flags enforce-binding disable-binding'
    '--ntasks-per-socket 1 2' '--ntasks-per-core 1 2' '--mincpus 1 4 20' '--cores-per-socket 1 4'
    '--threads-per-core 1 2' '--extra-node-info 1 2:2 1:2:1 2:*:2' '--nodes 1,2,4 2-8:3'
    '--hint nomultithread multithread compute_bound memory_bound' '--mem 0 100 48G 1025k 1.5G'
    '--mem-per-cpu 0 2G' '--mem-per-gpu 1500M 1T' '--exclusive' '--exclusive user mcs topo'
    '--oversubscribe' '--switches 1 2@10:00 0' '--segment 1' '--distribution cyclic plane=1'
    '--core-spec 1' '--thread-spec 2' '--overcommit' '--spread-job' '--use-min-nodes'
    '--partition gpu gpu,long' '--account a' '--qos q' '--reservation r' '--constraint big big|dense'
    '--prefer big' '--nodelist v1 v[1-2] v1,v[1-3]' '--exclude v3' '--time 5 1-12 90:30 0'
)

# Sets $drawn. Not $RANDOM, whose sequence differs between versions of bash.
draw() {
    seed=$(((seed * 1103515245 + 12345) % 2147483648))
    drawn=$((seed / 65536 % $1))
}

# add_option CHOICE...: one option of these, with one of its values.
add_option() {
    local choice
    draw $#
    read -ra choice <<<"${*:drawn+1:1}"
    ((${#choice[@]} > 1)) || { words+=("${choice[0]}") && return; }
    draw $((${#choice[@]} - 1))
    words+=("${choice[0]}=${choice[drawn + 1]}")
}

@test "random options give the job that each client sends, or are refused by both" {
    local seed=${SEED:-1} round left words clients=(sbatch salloc srun) ends=(--wrap=true true true)
    for ((round = 0; round < ${OPTION_SETS:-200}; round++)); do
        words=()
        draw 6
        for ((left = drawn + 1; left; left--)); do
            if ((left % 3)); then add_option "${SIZES[@]}"; else add_option "${OTHERS[@]}"; fi
        done
        try "${clients[round % 3]}" "${words[@]}" "${ends[round % 3]}"
    done
    assert_model_holds
}

@test "short forms, repeats, host files and --no-shell" {
    printf 'v1\nv2 # two\n' >hosts
    try sbatch -G2 -N2 -n4 -c3 -pgpu -t 10 -A a -q q -C big -x v4 -O --wrap true
    try sbatch -HQG 1 --cpus-per-t 2 -c 4 --tasks-per-node=2 -B 1:2 -S 1 -J -c9 --wrap=true
    try sbatch --gres=gpu:1 --gres=gpu:2 --mem=1G --mem=2G -w v1 -w v2 --wrap=true
    try sbatch -G2 --nodefile=hosts --wrap=true
    try sbatch -G1 --exclude=./hosts --wrap=true
    try sbatch -G2 -m arbitrary -w v1,v1,v2 --wrap=true
    try sbatch -G2 -m plane=2 -N2 -n3 --wrap=true
    try sbatch -G2 -m plane=2 -N2 -n2 --wrap=true
    try salloc --no-shell -G1
    try srun -l -G1 true -c 9
    try salloc -N 1 --no-she -G1
    try salloc -G1 true --no-shell --gpus-per-node=1
    try srun --gres gpu:1 true --gpus-per-node=1
    try sbatch --sockets-per-node=1 --cores-per-socket=3 --threads-per-core=1 -B 2:4 --cores-per-socket=2 --wrap=true
    try sbatch --mem=1.5G --mem=2G --wrap=true
    try sbatch --switches=2@5 --exclusive=topo --wrap=true
    try sbatch --switches=1 --exclusive=mcs --wrap=true
    try sbatch -N2 --segment=2 --wrap=true
    try sbatch --gpu=1 --wrap=true
    assert_model_holds
}

@test "a script, the environment and the command line take precedence as in the clients" {
    printf '%s\n' '#!/bin/sh' '# a comment' '' '#SBATCH --gres=gpu:1 -p short # -c 9' "#SBATCH -C 'big|dense' -t" \
        '#SBATCH 5 -J "a b"' ' #SBATCH -c 8' '#SBATCH-c2' true '#SBATCH -c 7' >job.sh
    try sbatch job.sh -c 6
    SBATCH_GRES=gpu:2 SBATCH_PARTITION=long SBATCH_TIMELIMIT=9 SBATCH_EXCLUSIVE=exclusive try sbatch -p gpu job.sh
    SBATCH_MEM_PER_CPU=1G try sbatch --mem=2G job.sh
    SBATCH_MEM_PER_NODE=1G SBATCH_OVERCOMMIT=1 SBATCH_SPREAD_JOB=0 SLURM_HINT=nomultithread try sbatch job.sh
    SBATCH_CPUS_PER_GPU=2 try sbatch job.sh
    SBATCH_HINT=nomultithread try sbatch --threads-per-core=2 job.sh
    SBATCH_HINT=nomultithread try sbatch --sockets-per-node=2 job.sh
    try sbatch --hint=nomultithread --sockets-per-node=2 --cores-per-socket=2 job.sh
    SBATCH_GPUS=3 SALLOC_GPUS=2 SALLOC_ACCOUNT=a try salloc true
    SBATCH_GPUS=3 SLURM_GPUS=4 SLURM_PARTITION=long try srun true
    assert_model_holds
}

@test "a heterogeneous job's components inherit as in the clients" {
    local first=(--comment=first -G1 -c2 -N1 -p gpu -A a -q q -t 5 --mem=1G -C big -x v4 --prefer=big --exclusive)
    printf '%s\n' '#!/bin/sh' "#SBATCH ${first[*]}" '#SBATCH hetjob' '#SBATCH --gres=gpu:2' true >job.sh
    try sbatch job.sh
    try sbatch -c 3 job.sh
    SBATCH_GPUS=2 try sbatch -c 3 : -n 2 job.sh
    try sbatch "${first[@]}" : -G2 --wrap=true
    try salloc --comment=first -G1 -c2 -p gpu -t 5 --mem=1G : -G2 true
    assert_model_holds
}
