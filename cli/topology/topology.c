/* gpu-policy topology: from a node's table of links to the lines that give jobs linked GPUs. */
#include "node.h"

enum { MAX_MATRIX_BYTES = 1 << 20 };

/* Slurm's files have no quoting, so a name must be one plain word. */
#define IS_MADE_OF(name, signs) (!(name)[strspn(name, CLI_ALPHANUMERIC "._-" signs)])

#define IF_FREE                                                                                    \
    "a 2-GPU job gets a pair whenever its node has one free; with Cores=, whenever the socket of " \
    "its CPUs has.\nFor a pair every time, run this again with --socket-per-group."

static const struct {
    const char *name, *guarantee;
} layouts[] = {
    [GP_NVLINK_NONE] = {"none",
                        "These GPUs have no links between them, so there are no pairs. To keep a "
                        "job's GPUs on one socket, run this again with --by-socket."},
    [GP_NVLINK_ALL] = {"all", "Any two of these GPUs are linked: a 2-GPU job always gets a pair."},
    [GP_NVLINK_PER_SOCKET] = {"per-socket", "Each socket's GPUs are linked: a 2-GPU job always "
                                            "gets a pair, and waits until one is free."},
    [GP_NVLINK_PAIRS] = {"pairs",
                         "A socket has several linked groups, so there is no guarantee: " IF_FREE},
    [GP_NVLINK_PARTIAL] = {"partial",
                           "Some GPUs are not linked, so there is no guarantee: " IF_FREE},
};

static const char *guarantee_of(const node_plan *node, gp_nvlink layout)
{
    if (node->facts.shape.by_socket)
        return "A job whose GPUs one socket could hold always gets them from one, and waits until "
               "it can.";
    return layouts[layout].guarantee;
}

static node_facts facts_from_slurmd(gp_span text)
{
    gp_span host = gp_word_value(text, "NodeName");
    slurm_gres gres = scontrol_read_gres(gp_word_value(text, "Gres"));
    uint64_t boards = scontrol_number(text, "Boards");
    return (node_facts){
        .hosts = host.length ? cli_copy(host) : NULL,
        .type = gres.count == 1 ? gres.items[0].type : "",
        .memory_mib = scontrol_number(text, "RealMemory"),
        .shape = {.cpus = (uint32_t)scontrol_number(text, "CPUs"),
                  .sockets = (uint32_t)(boards * scontrol_number(text, "SocketsPerBoard")),
                  .threads_per_core = (uint32_t)scontrol_number(text, "ThreadsPerCore")},
    };
}

static void read_count_flag(const char *flag, uint32_t *count)
{
    const char *value = cli_flag(flag);
    uint64_t number = *count;
    if (value &&
        (!gp_read_count(gp_span_of(value), &number) || !number || number > GP_MAX_CPUS_PER_NODE))
        cli_wrong_call("%s takes a number from 1 to %u, not \"%s\"", flag, GP_MAX_CPUS_PER_NODE,
                       GP_ESCAPED(value));
    *count = (uint32_t)number;
}

static void apply_flags(node_facts *facts)
{
    const char *memory = cli_flag("--memory");
    if (memory && !gp_read_size(gp_span_of(memory), &facts->memory_mib))
        cli_wrong_call("--memory takes a size such as 512G, not \"%s\"", GP_ESCAPED(memory));
    if (cli_flag("--hosts"))
        facts->hosts = cli_flag("--hosts");
    if (cli_flag("--model"))
        facts->type = cli_flag("--model");
    if (facts->hosts && !IS_MADE_OF(facts->hosts, "[],"))
        cli_wrong_call("\"%s\" is not a host list such as gpu[01-08]", GP_ESCAPED(facts->hosts));
    if (!IS_MADE_OF(facts->type, "+"))
        cli_wrong_call("\"%s\" is not a GPU type such as a100", GP_ESCAPED(facts->type));
    cli_not_both("--socket-per-group", "--by-socket");
    cli_not_both("--socket-per-group", "--numa-as-socket");
    facts->shape.numa_as_socket = cli_flag("--numa-as-socket");
    facts->shape.socket_per_group = cli_flag("--socket-per-group");
    facts->shape.by_socket = cli_flag("--by-socket");
    read_count_flag("--cpus", &facts->shape.cpus);
    read_count_flag("--sockets", &facts->shape.sockets);
    read_count_flag("--threads-per-core", &facts->shape.threads_per_core);
}

static void read_topology(node_plan *node)
{
    if (!cli_operand() && isatty(STDIN_FILENO))
        cli_note(
            "paste the output of `nvidia-smi topo -m` or `rocm-smi --showtopo`, then press Ctrl-D");
    cli_input input = cli_input_open(cli_operand() ? cli_operand() : "-");
    gp_text text = cli_text();
    for (gp_span line; cli_input_line(&input, &line);) {
        gp_text_printf(&text, "%s\n", line.start);
        if (text.length > MAX_MATRIX_BYTES)
            cli_input_fail(&input, "this is over 1 MiB long, which no matrix is");
    }
    cli_input_close(&input);
    gp_span whole = gp_span_of(gp_text_string(&text));
    node->facts = facts_from_slurmd(whole);
    apply_flags(&node->facts);
    node->matrix.file = input.name;
    if (!xgmi_read(whole, &node->matrix))
        matrix_read(whole, &node->matrix);
    node->layout = layout_of(&node->matrix, node->facts.shape);
    if (node->facts.shape.socket_per_group && node->layout.group_count)
        give_each_group_a_socket(&node->matrix, &node->layout);
}

static void print_text(const node_plan *node, const char *policy, gp_nvlink nvlink)
{
    puts("# gres.conf");
    cli_print_lines("", plan_gres_conf(node));
    puts("\n# slurm.conf");
    cli_print_lines("", plan_slurm_conf(node));
    printf("\n# gpu_policy.json\n%s\n\n# Guarantee\n%s\n", policy, guarantee_of(node, nvlink));
    puts("\n# What users type");
    cli_print_lines("", plan_usage(node));
    gp_names notes = plan_notes(node);
    GP_EACH (note, notes)
        cli_note("%s", note);
}

static cli_status run(void)
{
    node_plan node = {0};
    read_topology(&node);
    const char *text = entry_laid_out(plan_policy(&node)), *warning = NULL;
    if (node.layout.doubt)
        warning = cli_format(
            "this CPU Affinity cannot be the node's, as %s, so the sockets and Cores= are likely "
            "wrong; run nvidia-smi outside any job or container, and copy all of its columns",
            node.layout.doubt);

    /* The loader vets the names, and has the last word on the layout. */
    const cli_policy_file *loaded = cli_policy_of("", gp_span_of(text));
    if (!loaded->policy)
        cli_wrong_call("%s: %s", loaded->findings.items[0].key, loaded->findings.items[0].text);
    gp_nvlink nvlink = loaded->policy->node_types[0].nvlink;
    if (cli_flag("--json"))
        cli_json_print(CLI_OBJECT(
            "gres_conf", JSON(plan_gres_conf(&node)), "slurm_conf", JSON(plan_slurm_conf(&node)),
            "policy", plan_policy(&node), "layout", JSON(layouts[nvlink].name), "guarantee",
            JSON(guarantee_of(&node, nvlink)), "usage", JSON(plan_usage(&node)), "notes",
            JSON(plan_notes(&node)), "warning", JSON(warning)));
    else
        print_text(&node, text, nvlink);
    if (warning)
        cli_warning("%s", warning);
    return CLI_GOOD;
}

const cli_command cli_topology = {
    .name = "topology",
    .operands = "[MATRIX-FILE]",
    .summary = "write gres.conf, slurm.conf and policy lines for linked GPUs",
    .details =
        "Reads the output of `nvidia-smi topo -m`, `rocm-smi --showtopo` or `amd-smi topology`,\n"
        "by default from standard input, and says what to configure so that jobs get GPUs that\n"
        "are linked. From `slurmd -C` above it, it takes the node's name, CPUs and memory.",
    .example = "ssh gpu01 'slurmd -C; nvidia-smi topo -m' | gpu-policy topology --model a100",
    .flags = {{"--model", "NAME", "the GPUs' type in Slurm (default: none)"},
              {"--hosts", "LIST", "the nodes that are built like this one"},
              {"--memory", "SIZE", "a node's memory, such as 512G"},
              {"--cpus", "N", "a node's CPUs, counting each thread"},
              {"--sockets", "N", "its sockets"},
              {"--threads-per-core", "N", "the threads of each core"},
              {"--socket-per-group", NULL,
               "give each linked group a Slurm socket, for a guarantee"},
              {"--by-socket", NULL, "without links, make a group of each socket's GPUs"},
              {"--numa-as-socket", NULL, "have Slurm take each NUMA node for a socket"},
              {"--json", NULL, "print the result for a program"}},
    .max_operands = 1,
    .run = run,
};
