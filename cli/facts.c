/* gpu-policy cluster: what the policy is fitted to, as a file that a site can keep. */
#include "cli/cluster/live.h"

static cli_status run(const cli_call *call)
{
    slurm_cluster cluster;
    const char *why = cluster_ask(call->arena, &cluster);
    if (why)
        return cli_error("%s", why);
    gp_text text = gp_text_in(call->arena);
    gp_text_add_cluster(&text, cluster.facts);
    cli_need_arena(call->arena);
    if (cli_flag_value(call, "--json"))
        cli_json_print(json_pack("{so}", "facts", cli_json_string(gp_text_string(&text))));
    else
        fputs(gp_text_string(&text), stdout);
    return CLI_GOOD;
}

const cli_command cli_cluster = {
    .name = "cluster",
    .summary = "print the facts of the live cluster, to use without it",
    .details =
        "Prints the nodes, partitions and reservations that jobs are judged by, in the words\n"
        "of slurm.conf. Other commands take such a file with --facts.",
    .example = "gpu-policy cluster > cluster.facts",
    .flags = {{"--json", NULL, "print the same text as a JSON string"}},
    .run = run,
};
