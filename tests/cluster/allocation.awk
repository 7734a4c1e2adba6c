# Turns `scontrol --details show job` into the shell assignments of read_allocation.

# "0-2,5" as "0,1,2,5".
function spelled_out(ranges,    spans, ends, count, i, number, list) {
    count = split(ranges, spans, ",")
    for (i = 1; i <= count; i++) {
        if (split(spans[i], ends, "-") == 1)
            ends[2] = ends[1]
        for (number = ends[1] + 0; number <= ends[2] + 0; number++)
            list = joined(list, number, ",")
    }
    return list
}

function joined(list, item, separator) {
    return list == "" ? item : list separator item
}

function length_of(list,    items) {
    return split(list, items, ",")
}

function value(field) {
    return substr(field, index(field, "=") + 1)
}

# The indices in "gpu:a100:2(IDX:0-1),gpu:v100:0(IDX:N/A)". Notes their types.
function read_gpus(gres,    parts, count, indices) {
    while (match(gres, /(^|,)gpu(:[^:(]+)?:[0-9]+\(IDX:[0-9,-]+/)) {
        count = split(substr(gres, RSTART, RLENGTH), parts, ":")
        gres = substr(gres, RSTART + RLENGTH)
        indices = joined(indices, spelled_out(parts[count]), ",")
        if (count == 4 && !seen[parts[2]]++)
            gpu_types = joined(gpu_types, parts[2], " ")
    }
    return indices
}

$1 ~ /^Partition=/ { partition = value($1) }

$1 ~ /^Nodes=/ && $2 ~ /^CPU_IDs=/ {
    indices = read_gpus(value($4))
    hosts = value($1)
    lister = hosts ~ /[[,]/ ? "scontrol show hostnames '" hosts "'" : "echo " hosts
    while ((lister | getline host) > 0) {
        nodes = joined(nodes, host, " ")
        gpu_indices = node_count++ ? gpu_indices " " indices : indices
        gpus += length_of(indices)
        cpus += length_of(spelled_out(value($2)))
        memory += value($3)
        size = host ":" length_of(indices) ":" length_of(spelled_out(value($2))) ":" value($3)
        node_sizes = joined(node_sizes, size, " ")
    }
    close(lister)
}

END {
    printf "node_sizes='%s'\n", node_sizes
    printf "partition='%s' nodes='%s' node_count=%d cpus=%d memory=%d gpus=%d gpu_types='%s' gpu_indices='%s'\n",
        partition, nodes, node_count, cpus, memory, gpus, gpu_types, gpu_indices
}
