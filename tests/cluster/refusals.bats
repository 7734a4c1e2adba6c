# A refusal says what was asked and what is allowed, and each Try: line gets the job in.
# shellcheck disable=SC2016,SC2154 # jobs expand their own scripts; the helpers set variables

load helpers

setup_file() {
    start_cluster tests/cluster/site.json --nodes-per-type 2 --default-partition short
}

teardown_file() {
    stop_cluster
}

teardown() {
    cancel_jobs
}

@test "a refusal has the figures, a code, Try: lines and the site's help, all on stderr" {
    run -1 --separate-stderr sbatch -p smt --gres=gpu:v100:1 -c16 --wrap=true
    assert_equal "$output" ""
    assert_equal "$(sed -nE 's/^(sbatch: )?(error: )?((GPU policy|Try|Help): )/\3/p' <<<"$stderr")" \
        "GPU policy: 16 CPUs is too many for 1 v100 GPU; the limit is 6. [too-many-cpus]
Try: --cpus-per-task=6
Try: --gres=gpu:v100:3
Help: https://hpc.example.org/gpus"
}

@test "salloc and srun are told the same" {
    run ! salloc --gres=gpu:1 -c16 true
    assert_contains "$output" "[too-many-cpus]"
    run ! srun --gres=gpu:1 -c16 true
    assert_contains "$output" "Try: --cpus-per-task=6"
}

@test "each fault has a line, and each Try: line fixes them all" {
    assert_refused too-many-cpus --gres=gpu:1 -c16 --mem=200G
    assert_told too-much-memory
    assert_fixable too-many-cpus --gres=gpu:1 -c16 --mem=200G
}

@test "Try: lines speak in the options that the user chose" {
    assert_refused too-many-cpus --gpus=1 --cpus-per-gpu=9
    assert_contains "$(try_lines)" --cpus-per-gpu=6
    assert_refused too-much-memory --gpus-per-node=1 -c4 --mem-per-cpu=30G
    assert_contains "$(try_lines)" --mem-per-cpu=24G
    assert_contains "$(try_lines)" --gpus-per-node=2
    assert_refused too-much-memory --gres=gpu:1 --mem-per-gpu=100G
    assert_contains "$(try_lines)" --mem-per-gpu=96G
}

@test "Try: lines fix too many CPUs" {
    assert_fixable too-many-cpus --gpus=1 --cpus-per-gpu=9
    assert_fixable too-many-cpus --gres=gpu:1 --ntasks-per-node=8
    assert_fixable too-many-cpus --gpus-per-task=1 -n2 -c8
    assert_fixable too-many-cpus --gres=gpu:1 --mincpus=20
}

@test "Try: lines fix too much memory, too many GPUs and the wrong partition" {
    assert_fixable too-much-memory --gpus-per-node=1 -c4 --mem-per-cpu=30G
    assert_fixable too-many-gpus --gres=gpu:12
    assert_fixable wrong-partition --gres=gpu:v100:1
    assert_fixable whole-node --gres=gpu:1 --exclusive
}

@test "advice that is no option says what to leave out" {
    assert_refused whole-node --gres=gpu:1 --exclusive
    assert_contains "$said" "Try: without --exclusive"
}

@test "an unknown model gets the nearest name, and those that there are" {
    assert_refused unknown-model --gres=gpu:a1000:1
    assert_contains "$said" v100
    assert_contains "$(try_lines)" --gres=gpu:a100:1
    assert_fixable unknown-model --gres=gpu:a1000:1
}

@test "a request that cannot be read is refused" {
    for gres in gpu:a100:many gpu:a100:1:2 gpu:a100:-1 gpu:a100:99999999999999999999999 gpu::; do
        run ! submit --hold --gres="$gres" # most never leave the client
    done
    assert_refused bad-request --gres=gpu:1 -C 'gpu_mem:99999999999999999999999G'
    assert_gets gpus=1 --gres=gpu:1
}

@test "the user's text is cut to length, escaped, and never a format" {
    assert_refused unknown-model --gres='gpu:%n%s%x:1'
    assert_contains "$said" '%n%s%x'
    assert_refused unknown-model --gres=$'gpu:a\e[2Jb:1'
    assert_lacks "$said" $'\e'
    assert_refused unknown-model --gres="gpu:$(printf 'x%.0s' {1..2000}):1"
    ((${#said} < 1000))
}
