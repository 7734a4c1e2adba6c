# gpu-policy topology, on the shapes in which nvidia-smi prints a matrix and people pass it on.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

MATRICES=tests/cli/matrices

# plan MATRIX JQ-FILTER [OPTION...]
plan() {
    gpu-policy topology --json "${@:3}" "$MATRICES/$1.txt" | jq --compact-output --raw-output "$2"
}

# The Cores= of each GPU.
cores() {
    plan "$1" '[.gres_conf[] | capture("Cores=(?<list>\\S+)").list] | join(" ")' "${@:2}"
}

# The layout's name, and the node type's `nvlink`.
links() {
    plan "$1" '"\(.layout) \(.policy.node_types[].nvlink)"' "${@:2}"
}

# assert_read_alike COMMAND...: the command's version of a matrix gives what the original gives.
assert_read_alike() {
    local matrix
    for matrix in "$MATRICES"/{two-bridges,e-mail}.txt; do
        assert_equal "$("$@" <"$matrix" | gpu-policy topology 2>&1)" "$(gpu-policy topology "$matrix" 2>&1)"
    done
}

# assert_unreadable MESSAGE SED-SCRIPT
assert_unreadable() {
    run -1 --separate-stderr gpu-policy topology - < <(sed "$2" "$MATRICES/e-mail.txt")
    assert_equal "$output" ''
    assert_contains "$stderr" "$1"
}

@test "two bridges, with CPUs dealt out to the sockets in turn" {
    run -0 --separate-stderr gpu-policy topology --model a100 --hosts 'gpu[01-04]' --memory 256G \
        "$MATRICES/e-mail.txt"
    assert_contains "$output" '# gres.conf
NodeName=gpu[01-04] AutoDetect=off Name=gpu Type=a100 File=/dev/nvidia0 Cores=0-5 Links=-1,2,0,0
NodeName=gpu[01-04] AutoDetect=off Name=gpu Type=a100 File=/dev/nvidia1 Cores=0-5 Links=2,-1,0,0
NodeName=gpu[01-04] AutoDetect=off Name=gpu Type=a100 File=/dev/nvidia2 Cores=6-11 Links=0,0,-1,2
NodeName=gpu[01-04] AutoDetect=off Name=gpu Type=a100 File=/dev/nvidia3 Cores=6-11 Links=0,0,2,-1'
    assert_contains "$output" 'NodeName=gpu[01-04] Sockets=2 CoresPerSocket=6 ThreadsPerCore=1 RealMemory=262144 Gres=gpu:a100:4 Features=nvlink'
    assert_contains "$output" '"nvlink": [{"gpus": [0, 1], "socket": 0}, {"gpus": [2, 3], "socket": 1}]'
    assert_contains "$output" 'always gets a pair'
    assert_contains "$output" 'sbatch --gres=gpu:a100:2 job.sh'
    assert_contains "$stderr" 'slurmd -C'
}

@test "every matrix gives a valid policy, with a model and without" {
    local matrix
    for matrix in "$MATRICES"/*.txt; do
        gpu-policy topology --json "$matrix" | jq .policy | gpu-policy check -
        gpu-policy topology --json --model A100-PCIE "$matrix" | jq .policy | gpu-policy check -
    done
}

@test "Cores= counts cores, not threads; a prompt, colours, NICs and legends are passed over" {
    assert_equal "$(cores two-bridges)" '0-23 0-23 24-47 24-47'
    assert_equal "$(plan two-bridges '.policy.node_types[] | [.gpus[], .cpus, .threads_per_core]')" '[4,96,2]'
    assert_contains "$(plan two-bridges '.gres_conf[2]')" 'Links=0,0,-1,12'
}

@test "an NVSwitch links all, and a mesh is cut between the sockets" {
    assert_equal "$(links nvswitch)" 'all all'
    assert_equal "$(links cube-mesh)" 'per-socket [{"gpus":[0,1,2,3],"socket":0},{"gpus":[4,5,6,7],"socket":1}]'
    assert_contains "$(plan cube-mesh '.gres_conf[1]')" 'Links=1,-1,1,1,0,2,0,0'
}

@test "bridges between GPUs 0 and 2, and 1 and 3" {
    local groups='per-socket [{"gpus":[0,2],"socket":0},{"gpus":[1,3],"socket":1}]'
    assert_equal "$(links alternating-sockets)" "$groups"
    assert_lacks "$(plan alternating-sockets .notes)" wired
    assert_equal "$(links crossed-bridges)" "$groups"
    assert_equal "$(cores crossed-bridges)" '0-5 6-11 0-5 6-11'
    assert_contains "$(plan crossed-bridges .notes)" 'GPU2 is wired to socket 1'
}

@test "one bridge gives no guarantee, and no Cores= to draw a job to the other socket" {
    assert_equal "$(cores one-bridge)" ''
    assert_equal "$(links one-bridge)" 'partial [{"gpus":[2,3],"socket":1}]'
    assert_contains "$(plan one-bridge .guarantee)" 'no guarantee'
}

@test "without NVLink there are no links, no feature and no pairs" {
    assert_equal "$(links no-nvlink)" 'none null'
    assert_equal "$(links one-gpu)" 'none null'
    assert_equal "$(cores no-nvlink)" '0-5 0-5 6-11 6-11'
    assert_lacks "$(plan no-nvlink .gres_conf)" Links
    assert_lacks "$(plan no-nvlink .slurm_conf)" nvlink
}

@test "slurmd -C above the matrix gives the node's name, sockets, memory and model" {
    assert_equal "$(plan numa-bridges '.slurm_conf[-1]')" \
        'NodeName=big01 Sockets=2 CoresPerSocket=32 ThreadsPerCore=2 RealMemory=1031000 Gres=gpu:a100:8 Features=nvlink'
    assert_equal "$(cores numa-bridges)" '0-31 0-31 0-31 0-31 32-63 32-63 32-63 32-63'
    assert_equal "$(plan numa-bridges .layout)" pairs
    assert_lacks "$(plan numa-bridges .slurm_conf)" numa_node_as_socket
}

@test "NUMA nodes as sockets turn several pairs on a socket into a guarantee" {
    assert_equal "$(plan numa-bridges .layout --numa-as-socket)" per-socket
    assert_equal "$(cores numa-bridges --numa-as-socket)" '24-31 24-31 8-15 8-15 56-63 56-63 40-47 40-47'
    assert_contains "$(plan numa-bridges .slurm_conf --numa-as-socket)" numa_node_as_socket
}

@test "GPUs that are all linked, or not at all, need no NUMA nodes for sockets" {
    assert_equal "$(links eight-numa-nodes)" 'all all'
    assert_equal "$(cores eight-numa-nodes)" '0-63 0-63 0-63 0-63 64-127 64-127 64-127 64-127'
    run -0 gpu-policy topology "$MATRICES/eight-numa-nodes.txt"
    assert_lacks "$output" numa_node_as_socket
    assert_lacks "$output" warning
    run -0 gpu-policy topology - < <(sed 's/NV12/SYS/g' "$MATRICES/eight-numa-nodes.txt")
    assert_lacks "$output" numa_node_as_socket
}

# apart MATRIX JQ-FILTER [OPTION...]
apart() {
    plan "$1" "$2" --socket-per-group "${@:3}"
}

@test "a socket for each group: each bridge gets the part of its socket that has its CPUs" {
    assert_equal "$(cores numa-bridges --socket-per-group)" '16-31 16-31 0-15 0-15 48-63 48-63 32-47 32-47'
    assert_equal "$(apart numa-bridges .layout)" per-socket
    assert_contains "$(apart numa-bridges .slurm_conf)" 'Sockets=4 CoresPerSocket=16 ThreadsPerCore=2'
    assert_contains "$(apart numa-bridges .slurm_conf)" Parameters=config_overrides
    assert_contains "$(apart numa-bridges .notes)" 'at most 32 CPUs'
    assert_contains "$(plan numa-bridges .guarantee)" --socket-per-group
}

@test "a socket for each group: an unlinked GPU is a group of its own" {
    assert_equal "$(links one-bridge --socket-per-group)" \
        'per-socket [{"gpus":[2,3],"socket":2},{"gpus":[0],"socket":0},{"gpus":[1],"socket":1}]'
    assert_equal "$(cores one-bridge --socket-per-group)" '0-2 3-5 6-8 6-8'
}

@test "a socket for each group: odd cores make a spare socket, or failing that are left over" {
    local facts=(--socket-per-group --sockets 2 --threads-per-core 1)
    assert_equal "$(cores four-bridges "${facts[@]}" --cpus 30)" '0-4 0-4 5-9 5-9 15-19 15-19 20-24 20-24'
    assert_contains "$(plan four-bridges .slurm_conf "${facts[@]}" --cpus 26)" 'Sockets=4 CoresPerSocket=6'
    assert_equal "$(plan four-bridges '.policy.node_types[].cpus' "${facts[@]}" --cpus 26)" 24
    assert_contains "$(plan four-bridges .notes "${facts[@]}" --cpus 26)" 'last 2 unused'
    run -1 gpu-policy topology "${facts[@]}" --cpus 2 "$MATRICES/four-bridges.txt"
    assert_contains "$output" 'a socket of 1 core cannot be cut into 2'
}

@test "a socket for each group: where the real ones will do, nothing is overridden" {
    local matrix
    for matrix in e-mail cube-mesh nvswitch no-nvlink; do
        assert_equal "$(apart $matrix .)" "$(plan $matrix .)"
    done
}

@test "a CPU Affinity that cannot be the node's is warned of" {
    local matrix
    run -0 --separate-stderr gpu-policy topology - < <(sed -E 's/ [0-9,]+ [01]$/ 0 0/' "$MATRICES/e-mail.txt")
    assert_contains "$stderr" "warning: this CPU Affinity cannot be the node's, as it has 1 core for 4 GPUs"
    assert_contains "$(plan two-bridges .warning --cpus 48 2>/dev/null)" 'names CPU 95 of a node with 48'
    assert_contains "$(plan one-bridge .warning --cpus 192 --sockets 2 2>/dev/null)" "only 6 of the node's 192"
    for matrix in "$MATRICES"/*.txt; do
        assert_equal "$(gpu-policy topology --json "$matrix" | jq .warning)" null
    done
}

@test "options outrank what the matrix hints at, and must add up" {
    assert_equal "$(cores e-mail --cpus 48 --threads-per-core 2)" '0-11 0-11 12-23 12-23'
    run -1 gpu-policy topology --cpus 13 "$MATRICES/e-mail.txt"
    assert_contains "$output" '13 CPUs do not divide into 2 sockets'
}

@test "a matrix reads alike however it was saved or passed on" {
    assert_read_alike expand
    assert_read_alike tr '\t' ' '
    assert_read_alike sed 's/$/\r/'
    assert_read_alike sed '1s/^/\xef\xbb\xbf/'
    assert_read_alike iconv -t UTF-16
    assert_read_alike sed 's/^/> /'
    assert_read_alike sed G
    assert_read_alike sed 's/ /\xc2\xa0/g'
    assert_read_alike tr '[:upper:]' '[:lower:]'
    assert_read_alike tr -d '\033'
    assert_read_alike fold --spaces --width 30
    assert_read_alike sed '1i Our GPU0 and GPU1 are bridged:'
    assert_read_alike sed 's/^/gpu01: /'
    assert_read_alike sed 's/^/2026-01-05 job 7 /'
    assert_read_alike sed 's/,/, /g'
    assert_read_alike sed -E 's/([0-9])-/\1–/g'
}

@test "a broken matrix gives its line and the cause, and no output" {
    assert_unreadable '<stdin>: error: no matrix here' d
    assert_unreadable ':1: error: the line of column names above this row is missing' 1d
    assert_unreadable ':4: error: the text ends where the row of GPU3 should be' 5d
    assert_unreadable ':3: error: the rows of GPU0 and GPU1 disagree' 3s/NV2/SYS/
    assert_unreadable ':4: error: expected link 2 of GPU2' '4s/SYS X/FOO X/'
    assert_unreadable ":2: error: expected GPU0's CPU Affinity" '2s/0,2,4/4,2,0/'
    assert_unreadable ':7: error: a second matrix starts here' "5r $MATRICES/e-mail.txt"
    assert_unreadable 'give --cpus' 's| [0-9,]* [01]$| N/A N/A|'
}

@test "where a paste has lost something, the line that lost it is blamed" {
    assert_unreadable ':3: error: the row of GPU1 ends after 3 of its 4 links' '3s/ SYS [0-9].*//'
    assert_unreadable ':3: error: expected link 4 of GPU1' '3s/ SYS//'
    assert_unreadable ":4: error: expected GPU2's X" '4s/ SYS//'
    assert_unreadable ':1: error: the column names have lost one' '1s/ GPU3//'
    assert_unreadable ':1: error: the column names have lost their first' '1s/ GPU0//'
    assert_unreadable ':2: error: the row of GPU0 is missing above this one' 2d
    assert_unreadable ':2: error: the row of GPU0 has lost the X' '2s/ X//'
    assert_unreadable ':3: error: expected the row of GPU1, but found "GPU2"' 3d
    assert_unreadable ':4: error: expected the row of GPU2' '4s/GPU2//'
    assert_unreadable ':3: error: the row of GPU1 lacks the list of CPUs' '3s/ 0,[0-9,]*//'
    assert_unreadable ':3: error: the row of GPU1 lacks the list of CPUs' '3s/ 0,.*//'
    assert_unreadable ':5: error: the row of GPU3 lacks the list of CPUs' '5s/ 1,.*//'
}

@test "a name that would break a line of slurm.conf is a wrong call" {
    local option
    for option in --hosts=$'a\nNodeName=b' '--hosts=gpu[1-' '--model=a100 File=/dev/sda' --model=a:b \
        --memory=lots --sockets=0; do
        run -2 --separate-stderr gpu-policy topology "$option" "$MATRICES/e-mail.txt"
        assert_equal "$output" ''
    done
}

@test "rocm-smi's XGMI groups become groups, with AMD's device files and no word of NVLink" {
    assert_equal "$(links rocm-smi)" 'per-socket [{"gpus":[0,1,2,3],"socket":0},{"gpus":[4,5,6,7],"socket":1}]'
    assert_equal "$(plan rocm-smi '.gres_conf[4]' --model mi210)" \
        'NodeName=amd01 AutoDetect=off Name=gpu Type=mi210 File=/dev/dri/renderD132 Flags=amd_gpu_env Cores=32-63 Links=0,0,0,0,-1,1,1,1'
    run -0 gpu-policy topology "$MATRICES/rocm-smi.txt"
    assert_contains "$output" Features=xgmi
    assert_lacks "$output" NVLink
    assert_lacks "$output" nvidia
    assert_equal "$(sed 's/^/amd01: /; s/$/\r/' "$MATRICES/rocm-smi.txt" | gpu-policy topology 2>&1)" "$output"
}

@test "amd-smi needs NUMA nodes only where not all GPUs are linked, and lscpu settles their number" {
    assert_equal "$(links amd-smi)" 'per-socket [{"gpus":[0,1],"socket":0},{"gpus":[2,3],"socket":1}]'
    assert_contains "$(plan amd-smi .notes)" 'to have 8 NUMA nodes'
    run -0 --separate-stderr gpu-policy topology --json < <(echo 'NUMA node(s): 16' && cat "$MATRICES/amd-smi.txt")
    assert_equal "$(jq -c '[.policy.node_types[].nvlink[].socket]' <<<"$output")" '[0,0]'
    run -1 gpu-policy topology < <(grep -v NODE: "$MATRICES/amd-smi.txt")
    assert_contains "$output" 'amd-smi static --numa'
    run -0 gpu-policy topology < <(sed '/NODE:/d; s/PCIE/XGMI/g' "$MATRICES/amd-smi.txt")
    assert_contains "$output" '"nvlink": "all"'
}

@test "a damaged table of AMD's is refused at its line" {
    local damage
    for damage in '18s/XGMI/PCIE/=:18: error: the rows of GPU0 and GPU1 disagree' \
        '19d=:19: error: expected the row of GPU2' '19s/PCIE$//=:20: error: expected XGMI or PCIE' \
        '20,99d=the text ends where the row of GPU3' '1d=give --cpus and --sockets' \
        "\$r $MATRICES/rocm-smi.txt=a second table"; do
        run -1 gpu-policy topology < <(sed "${damage%%=*}" "$MATRICES/rocm-smi.txt")
        assert_contains "$output" "${damage#*=}"
    done
}

@test "--by-socket groups GPUs that have no links, and no others" {
    assert_equal "$(links eight-pcie --by-socket)" \
        'per-socket [{"gpus":[0,1,2,3],"socket":0},{"gpus":[4,5,6,7],"socket":1}]'
    assert_equal "$(plan eight-pcie .policy.rules --by-socket)" '[{"when":{"node_type":"8x-generic"},"links":"require"}]'
    assert_lacks "$(plan eight-pcie .gres_conf --by-socket)" Links
    run -1 gpu-policy topology --by-socket "$MATRICES/e-mail.txt"
    assert_contains "$output" 'these GPUs have links'
    run -1 gpu-policy topology --by-socket --sockets 1 "$MATRICES/eight-pcie.txt"
    assert_contains "$output" 'no groups to make'
}
