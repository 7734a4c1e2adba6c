# What a user is told, word for word.

load helpers

# told OPTION... <<<MESSAGE
told() {
    local explanation
    explanation=$(gpu-policy explain --offline --json --policy "$PROJECT/tests/cases/words.json" -- "$@") ||
        (($? == 1))
    diff - <(jq -r .message <<<"$explanation")
}

@test "the first Try: line leaves the job the most GPUs" {
    told -p gpu --gres=gpu:a100:1 -c64 <<'X'
GPU policy: 64 CPUs is too many for 1 a100 GPU; the limit is 32. [too-many-cpus]
Try: --cpus-per-task=30
Try: --gres=gpu:a100:3
Try: --cpus-per-task=32
X
}

@test "a job that is kept off most GPUs is told how to open them" {
    told -p gpu --gres=gpu:a100:1 -c32 <<'X'
GPU policy: at this size the job can use only 1 of 9 GPUs, and may wait longer; --cpus-per-task=30 opens the rest. [narrowed]
X
}

@test "one task is not spread over two nodes" {
    told -p volta --gres=gpu:v100:1 -c128 <<'X'
GPU policy: 128 CPUs is too many for 1 v100 GPU; the limit is 6. [too-many-cpus]
Try: --cpus-per-task=6
X
}

@test "a total that the user did not type is explained, and compared in one unit" {
    told -p gpu --gpus=a100:8 --mem=600G <<'X'
GPU policy: 1228800M of memory is too much for 8 a100 GPUs on 2 nodes; the limit is 1013616M. That is --mem=600G for each of 2 nodes. [too-much-memory]
Try: --mem=506808M
X
    told -p hopper --gres=gpu:1 -n3 -c3 <<'X'
GPU policy: 10 CPUs is too many for 1 GPU; the limit is 6. That is --cpus-per-task=3 for each of 3 tasks, in whole cores of 2 CPUs. [too-many-cpus]
Try: --cpus-per-task=2
Try: --gres=gpu:2
X
}

@test "a name that holds the user's word comes first, and a distant one is no guess" {
    told -p hopper --gres=gpu:h100:1 <<'X'
GPU policy: there is no GPU model 'h100'; did you mean nvidia_h100_80gb_hbm3? Available: a100, nvidia_h100_80gb_hbm3, v100. [unknown-model]
Try: --gres=gpu:nvidia_h100_80gb_hbm3:1
X
    told -p volta --gres=gpu:h200:1 <<'X'
GPU policy: there is no GPU model 'h200'. Available: a100, nvidia_h100_80gb_hbm3, v100. [unknown-model]
Try: --gres=gpu:v100:1
X
}

@test "a Try: line names its GPUs once" {
    told -p volta --gres=gpu:v100:1,gpu:v100:1 -c16 <<'X'
GPU policy: 16 CPUs is too many for 1 v100 GPU; the limit is 6. [too-many-cpus]
Try: --cpus-per-task=6
Try: --gres=gpu:v100:3
X
}

@test "a rule that matched on a QOS blames the QOS" {
    told -p volta --qos=gpu-only --gres=gpu:0 <<'X'
GPU policy: a job with QOS gpu-only must ask for a GPU. [gpu-required]
Try: --gres=gpu:1
X
}

@test "a job that loses a partition is told why" {
    told -p volta,gpu,hopper -G1 -c20 <<'X'
GPU policy: the job is kept to partition gpu: it does not fit volta (too-many-cpus); it does not fit hopper (too-many-cpus). [moved]
X
}

@test "a pair is told only where a rule asks for notices" {
    told -p hopper --gres=gpu:2 <<<""
    told -p hopper --gres=gpu:2 -A chatty <<'X'
GPU policy: the job gets a linked pair, and may wait for one; --gres-flags=disable-binding takes any two GPUs. [pair]
X
}
