/* gpu-policy cluster: what the policy is fitted to, as a file that a site can keep. */
#include "cli/cluster/live.h"

static cli_status run(void)
{
    gp_text text = cli_text();
    gp_text_add_cluster(&text, cluster_ask().facts);
    cli_need_arena(&cli_arena);
    if (cli_flag("--json"))
        cli_json_print(CLI_OBJECT("facts", JSON(gp_text_string(&text))));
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
