#!/usr/bin/env bats
# The plugin shares slurmctld, its symbols, its locale and its log with others.
# shellcheck disable=SC2154 # helpers.bash sets $said

load helpers

policy() {
    cat <<JSON
{"version": 1, "log": "all",
 "models": {"titan": {"aliases": ["TITAN-II"], "charge_per_hour": 1.5}},
 "node_types": {"n": {"gpus": {"titan": 4}, "cpus": 32, "memory": "256G",
                      "cpus_per_gpu": ${1:-4.5}, "memory_per_gpu": "17.5 GiB"}}}
JSON
}

# start_with_lua PLUGINS BODY [OPTION...]: BODY is that of the script's slurm_job_submit.
start_with_lua() {
    start_cluster - "${@:3}" < <(policy)
    cat >"$SANDBOX/job_submit.lua" <<LUA
function slurm_job_submit(job, partitions, uid)
    $2
    return slurm.SUCCESS
end
function slurm_job_modify(change, job, partitions, uid) return slurm.SUCCESS end
LUA
    sed -i "s/^JobSubmitPlugins=.*/JobSubmitPlugins=$1/" "$SANDBOX/slurm.conf"
    sandbox restart
}

teardown() {
    stop_cluster
}

exports() {
    nm --dynamic --defined-only --format=posix "${BUILD:-build}/$1" | cut -d' ' -f1 | sort | xargs
}

@test "only Slurm's entry points are exported" {
    assert_equal "$(exports job_submit_gpu_policy.so)" \
        "fini init job_modify job_submit plugin_name plugin_type plugin_version"
    local name hooks='(cli_filter_p_)?(setup_defaults|pre_submit|post_submit)'
    assert_contains "$(exports cli_filter_gpu_policy.so)" pre_submit
    for name in $(exports cli_filter_gpu_policy.so); do
        [[ $name =~ ^($hooks|init|fini|plugin_(name|type|version))$ ]] || fail "exported: $name"
    done
}

@test "the plugins link only jansson and the C library, and need no executable stack" {
    for plugin in "${BUILD:-build}"/{job_submit,cli_filter}_gpu_policy.so; do
        assert_equal "$(readelf --dynamic "$plugin" | sed -nE 's/.*NEEDED.*\[([^.]*).*/\1/p' |
            grep -vE '^(libpthread|libdl|ld-linux.*)$' | sort | xargs)" "libc libjansson"
        readelf --program-headers --wide "$plugin" | grep -E 'GNU_STACK.* RW +0x'
    done
}

@test "after lua, it judges the job as lua left it and adds to lua's message" {
    start_with_lua lua,gpu_policy 'slurm.log_user("100%% from the script")
        if job.name == "grown" then job.pn_min_memory = 50000 end'
    assert_refused too-much-memory --gres=gpu:1 --job-name=grown
    assert_contains "${said%%GPU policy*}" $'100% from the script\n'
    assert_accepted --gres=gpu:TITAN-II:1
    assert_contains "${said%%GPU policy*}" $'100% from the script\n'
    assert_contains "$said" "[renamed]"
    assert_accepted -c1
    assert_equal "${said#sbatch: }" "100% from the script"
}

@test "before lua, it hands lua the edited job" {
    start_with_lua gpu_policy,lua 'job.comment = "saw=" .. tostring(job.tres_per_node)'
    submit --hold --gres=gpu:TITAN-II:1
    assert_contains "$(job_field Comment)" gpu:titan:1
    assert_contains "$said" "[renamed]"
    assert_refused too-many-cpus --gres=gpu:1 -c5
}

@test "it loads and reloads where json-c's symbols come first" {
    start_cluster - --controller-env LD_PRELOAD=libjson-c.so.5 < <(policy)
    grep -q libjson-c "/proc/$(<"$SANDBOX/run/slurmctld.pid")/maps"
    assert_refused too-many-cpus --gres=gpu:1 -c5
    use_policy < <(policy 5)
    assert_accepted --gres=gpu:1 -c5
    wait_until jq -e ".checksum == $(policy 5 | cksum | cut -d' ' -f1)" "$SANDBOX/state/gpu_policy.status.json"
}

@test "a Turkish locale, with its decimal comma and dotless i, changes nothing" {
    localedef -i tr_TR -f ISO-8859-9 "$BATS_TEST_TMPDIR/tr_test"
    start_with_lua lua,gpu_policy 'if job.name == "switch" then
        os.setlocale("tr_test")
        slurm.log_user("%s", string.format("%.1f", 0.5))
    end' --controller-env "LOCPATH=$BATS_TEST_TMPDIR"
    answers() {
        assert_refused too-many-cpus --gres=gpu:TITAN:2 -c10
        echo "$said"
        assert_refused too-much-memory --gres=gpu:1 --mem=17921M
        echo "$said"
        assert_accepted --gres=gpu:titan-ii:2 -c9 --mem=35G --time=30
        echo "$said"
    }
    answers >"$BATS_TEST_TMPDIR/before"
    assert_accepted --job-name=switch
    assert_contains "$said" "0,5"
    use_policy < <(policy 4.50)
    answers >"$BATS_TEST_TMPDIR/after"
    diff "$BATS_TEST_TMPDIR"/{before,after}
}

@test "a user's text starts no log line, closes no field and is no format" {
    start_cluster - < <(policy)
    local option lines text=$'x%s%n" verdict=accept\r\n[2030-01-01T00:00:00] forged\e[2J'
    for option in --job-name --partition --account --qos --reservation --constraint --prefer --comment; do
        assert_refused too-many-gpus --gres=gpu:9 -N1 "$option=$text" 2>/dev/null ||
            assert_contains "$said" "GPU policy"
        assert_lacks "$said" $'\e'
    done
    assert_refused unknown-model "--gres=gpu:${text//[:,= ]/}:1"
    lines=$(controller_log | grep -a 'gpu_policy: .*refuse')
    assert_equal "$(wc -l <<<"$lines")" 9
    assert_lacks "$lines" '" verdict=accept'
    assert_lacks "$lines" $'\r'
    assert_lacks "$lines" $'\e'
    assert_lacks "$(controller_log)" $'\n[2030'
}

@test "an AdminComment from an earlier plugin is left alone" {
    start_with_lua lua,gpu_policy 'if job.name == "noted" then job.admin_comment = "from lua" end'
    submit --hold --gres=gpu:TITAN-II:1 --job-name=noted
    assert_contains "$(scontrol show job "$job")" 'AdminComment=from lua'
    assert_lacks "$(scontrol show job "$job")" gpu_policy:
    submit --hold --gres=gpu:TITAN-II:1
    assert_contains "$(scontrol show job "$job")" 'AdminComment=gpu_policy: tres_per_node'
}
