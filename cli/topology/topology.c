/* gpu-policy topology: from a node's table of links to the lines that give jobs linked GPUs. */
#include <string.h>
#include <unistd.h>

#include "cli/cluster/live.h"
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
    [GP_NVLINK_PER_SOCKET] = {"per-socket",
                              "Each socket's GPUs are linked: a 2-GPU job always gets a pair, and "
                              "waits until one is free."},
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

static node_facts facts_from_slurmd(gp_span text, gp_arena *arena)
{
    gp_span host = gp_word_value(text, "NodeName");
    slurm_gres gres = scontrol_read_gres(gp_word_value(text, "Gres"), arena);
    uint64_t boards = scontrol_number(text, "Boards");
    return (node_facts){
        .hosts = host.length ? cli_copy(arena, host) : NULL,
        .type = gres.count == 1 ? gres.items[0].type : "",
        .memory_mib = scontrol_number(text, "RealMemory"),
        .shape = {.cpus = (uint32_t)scontrol_number(text, "CPUs"),
                  .sockets = (uint32_t)(boards * scontrol_number(text, "SocketsPerBoard")),
                  .threads_per_core = (uint32_t)scontrol_number(text, "ThreadsPerCore")},
    };
}

static bool read_count_flag(const cli_call *call, const char *flag, uint32_t *count)
{
    const char *value = cli_flag_value(call, flag);
    uint64_t number = *count;
    if (value &&
        (!gp_read_count(gp_span_of(value), &number) || !number || number > GP_MAX_CPUS_PER_NODE)) {
        cli_wrong_call(call, "%s takes a number from 1 to %u, not \"%s\"", flag,
                       GP_MAX_CPUS_PER_NODE, GP_ESCAPED(value));
        return false;
    }
    *count = (uint32_t)number;
    return true;
}

static cli_status apply_flags(const cli_call *call, node_facts *facts)
{
    const char *memory = cli_flag_value(call, "--memory");
    if (memory && !gp_read_size(gp_span_of(memory), &facts->memory_mib))
        return cli_wrong_call(call, "--memory takes a size such as 512G, not \"%s\"",
                              GP_ESCAPED(memory));
    if (cli_flag_value(call, "--hosts"))
        facts->hosts = cli_flag_value(call, "--hosts");
    if (cli_flag_value(call, "--model"))
        facts->type = cli_flag_value(call, "--model");
    if (facts->hosts && !IS_MADE_OF(facts->hosts, "[],"))
        return cli_wrong_call(call, "\"%s\" is not a host list such as gpu[01-08]",
                              GP_ESCAPED(facts->hosts));
    if (!IS_MADE_OF(facts->type, "+"))
        return cli_wrong_call(call, "\"%s\" is not a GPU type such as a100",
                              GP_ESCAPED(facts->type));
    facts->shape.numa_as_socket = cli_flag_value(call, "--numa-as-socket") != NULL;
    facts->shape.socket_per_group = cli_flag_value(call, "--socket-per-group") != NULL;
    facts->shape.by_socket = cli_flag_value(call, "--by-socket") != NULL;
    if (facts->shape.by_socket && facts->shape.socket_per_group)
        return cli_wrong_call(call, "give --socket-per-group or --by-socket, not both");
    if (facts->shape.numa_as_socket && facts->shape.socket_per_group)
        return cli_wrong_call(call, "give --socket-per-group or --numa-as-socket, not both");
    return read_count_flag(call, "--cpus", &facts->shape.cpus) &&
                   read_count_flag(call, "--sockets", &facts->shape.sockets) &&
                   read_count_flag(call, "--threads-per-core", &facts->shape.threads_per_core)
               ? CLI_GOOD
               : CLI_WRONG_CALL;
}

static cli_status read_topology(const cli_call *call, node_plan *node)
{
    cli_input input;
    if (!cli_operand(call) && isatty(STDIN_FILENO))
        cli_note(
            "paste the output of `nvidia-smi topo -m` or `rocm-smi --showtopo`, then press Ctrl-D");
    if (!cli_input_open(&input, cli_operand(call) ? cli_operand(call) : "-"))
        return CLI_WRONG_CALL;
    gp_text text = gp_text_in(node->arena);
    for (gp_span line; cli_input_line(&input, &line);) {
        gp_text_printf(&text, "%s\n", line.start);
        if (text.length > MAX_MATRIX_BYTES)
            cli_input_fail(&input, "this is over 1 MiB long, which no matrix is");
    }
    gp_span whole = gp_span_of(gp_text_string(&text));
    node->facts = facts_from_slurmd(whole, node->arena);
    if (apply_flags(call, &node->facts) != CLI_GOOD) {
        cli_input_discard(&input);
        return CLI_WRONG_CALL;
    }
    uint32_t line;
    const char *fault = xgmi_is_in(whole) ? xgmi_read(whole, node->arena, &node->matrix, &line)
                                          : matrix_read(whole, node->arena, &node->matrix, &line);
    input.line = fault ? line : 0;
    if (!fault)
        fault = layout_of(&node->matrix, node->facts.shape, node->arena, &node->layout);
    if (!fault && node->facts.shape.socket_per_group && node->layout.group_count)
        fault = give_each_group_a_socket(&node->matrix, node->arena, &node->layout);
    if (fault)
        cli_input_fail(&input, "%s", fault);
    return cli_input_close(&input);
}

static void print_section(const char *heading, gp_names lines)
{
    printf("# %s\n", heading);
    for (size_t i = 0; i < lines.count; i++)
        printf("%s\n", lines.items[i]);
}

static void print_text(const node_plan *node, const char *policy, gp_nvlink nvlink)
{
    print_section("gres.conf", plan_gres_conf(node));
    printf("\n");
    print_section("slurm.conf", plan_slurm_conf(node));
    printf("\n# gpu_policy.json\n%s\n\n# Guarantee\n%s\n\n", policy, guarantee_of(node, nvlink));
    print_section("What users type", plan_usage(node));
    fflush(stdout);
    GP_EACH (note, node->notes)
        cli_note("%s", note);
}

static cli_status run(const cli_call *call)
{
    node_plan node = {.arena = call->arena};
    cli_status status = read_topology(call, &node);
    if (status != CLI_GOOD)
        return status;
    json_t *policy = plan_policy(&node);
    plan_add_notes(&node);

    /* The loader vets the names, and has the last word on the layout. */
    const char *text = entry_laid_out(policy, call->arena);
    gp_findings findings = {0};
    gp_policy *loaded = cli_policy_of(gp_span_of(text), &findings);
    gp_nvlink nvlink = loaded ? loaded->node_types[0].nvlink : GP_NVLINK_NONE;
    const char *warning = plan_warning(&node);
    if (!loaded)
        status = cli_wrong_call(call, "%s: %s", findings.items[0].key, findings.items[0].text);
    else if (cli_flag_value(call, "--json"))
        cli_json_print(json_pack("{so so sO ss ss so so ss?}", "gres_conf",
                                 cli_json_names(plan_gres_conf(&node)), "slurm_conf",
                                 cli_json_names(plan_slurm_conf(&node)), "policy", policy, "layout",
                                 layouts[nvlink].name, "guarantee", guarantee_of(&node, nvlink),
                                 "usage", cli_json_names(plan_usage(&node)), "notes",
                                 cli_json_names(node.notes), "warning", warning));
    else
        print_text(&node, text, nvlink);
    if (loaded && warning)
        cli_warning("%s", warning);
    json_decref(policy);
    gp_findings_free(&findings);
    return status;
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
