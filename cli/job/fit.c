/* Finds the cluster that a policy is to be fitted to: the live one, or one that was saved. */
#include "job.h"

static void ask_slurm(cli_site *site)
{
    slurm_cluster live = {0};
    /* Slurm's commands would wait a minute for this file to appear. */
    const char *conf = getenv("SLURM_CONF"), *why = "SLURM_CONF names no file that can be read";
    if (!conf || access(conf, R_OK) == 0)
        why = SLURM_ASK_BRIEFLY(&live.config, "scontrol", "show", "config");
    if (!why)
        why = cluster_ask_facts(&live);
    if (!live.facts) {
        cli_warning("Slurm's defaults, such as the partition, are unknown: %s", why);
        return;
    }
    if (why)
        cli_warning("Slurm's nodes are unknown: %s", why);
    site->cluster = live.facts;
    site->config = live.config;
    gp_span slurm_user = scontrol_setting(site->config, "SlurmUser"); /* "slurm(64030)" */
    site->engine.sender_is_admin =
        gp_span_skip(&slurm_user, site->sender.identity.user) && gp_span_skip(&slurm_user, "(");
    site->engine.default_partition = site->cluster->default_partition;
    cli_read_release(scontrol_setting(site->config, "SLURM_VERSION"), &site->engine.quirks);
}

/* slurm.conf allows quotes round a value, and text from a web page has no-break spaces. */
static gp_span plain_line(gp_span line)
{
    line = gp_span_of(cli_replaced(line, CLI_NO_BREAK_SPACE, " "));
    line = gp_span_of(cli_replaced(line, "\t", " "));
    return gp_span_of(cli_format("%s\n", cli_replaced(line, "\"", "")));
}

/* A node without CPUs gets no jobs, so a slip in its line would make it vanish. */
static void check_node_line(const cli_input *input, gp_span line)
{
    gp_span words = gp_span_trim(line), word;
    if (!gp_span_skip(&words, "NodeName="))
        return;
    gp_span_next(&words, ' ', &word);
    bool is_described = false;
    for (; gp_span_next(&words, ' ', &word) && word.start[0] != '#'; is_described = true) {
        gp_span key = gp_span_until(&word, "=");
        if (!key.length || !word.length)
            cli_input_fail(input, "expected Key=value with no space in it, not \"%s\"",
                           GP_ESCAPED(cli_copy(key.length ? key : word)));
    }
    if (is_described && !gp_word_value(line, "CPUs").start)
        cli_input_fail(input, "these nodes need CPUs=, as `gpu-policy cluster` writes it");
}

/* The cluster in a file from `gpu-policy cluster`. */
static void load_facts(cli_site *site, const char *path)
{
    cli_input input = cli_input_open(path);
    gp_text text = cli_text();
    for (gp_span line; cli_input_line(&input, &line);) {
        line = plain_line(line);
        gp_text_add_span(&text, line);
        check_node_line(&input, line);
    }
    cli_input_close(&input);
    const char *why;
    site->cluster = gp_cluster_read(gp_span_of(text.bytes), &cli_arena, &why);
    if (!site->cluster)
        cli_fault_at(input.name, 0, "%s", why);
    if (!site->cluster->nodes.count || !site->cluster->partitions.count)
        cli_fault_at(input.name, 0,
                     "it lacks nodes or partitions; `gpu-policy cluster` writes such a file");
    site->engine.default_partition = site->cluster->default_partition;
}

void cli_policy_fit(gp_policy *policy, cli_site *site, bool must_ask)
{
    const char *date = cli_flag("--date");
    if (date && !gp_read_date(date, false, &site->engine.now))
        cli_wrong_call("'%s' is not a date, such as 2030-01-31 or 2030-01-31T08:00",
                       GP_ESCAPED(date));
    if (site->lacks_user)
        cli_warning("this machine knows no user '%s', who is taken to be in no group",
                    GP_ESCAPED(site->sender.identity.user));
    if (!site->cluster && cli_flag("--facts"))
        load_facts(site, cli_flag("--facts"));
    else if (!site->cluster && (must_ask || cli_flag("--cluster")))
        ask_slurm(site);
    if (site->cluster)
        cli_policy_adopt(policy, site->cluster);
    else if (policy->discover)
        cli_warning("the policy discovers its nodes, and the cluster is unknown; `gpu-policy "
                    "cluster` saves it to a file for --facts");
}
