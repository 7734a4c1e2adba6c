/* What slurmctld would tell the engine about a job's surroundings, asked of Slurm's commands. */
#ifndef CLI_SITE_H
#define CLI_SITE_H

#include "cli/common/common.h"

/* It must not move once it is set up: `engine` points back to it. */
typedef struct {
    cli_sender sender; /* first, so that the engine's context is the site too */
    gp_site engine;
    gp_arena *arena;
    const gp_cluster *cluster; /* NULL where it is unknown */
    bool is_live;
    gp_span config;    /* for scontrol_setting; empty unless it is live */
    gp_names warnings; /* about what could not be asked, or what else bears on a job */

    /* Private. */
    struct {
        bool asked;
        const char *default_account;
        gp_span associations, qos;
    } accounting;
} cli_site;

/* A site of which nothing is known but the user: a name, or NULL for the caller. */
void cli_site_start(cli_site *site, const char *user, gp_arena *arena);

/* Such a site for each of many users, kept in `sites`: looking a user up can be slow. */
const gp_site *cli_site_of(const char *user, gp_map *sites, gp_arena *arena);

/* Adds what the live cluster says. Where it does not answer, that becomes a warning. */
void cli_site_ask(cli_site *site);

/* Makes a policy that has just been loaded what the controller would have in force. */
void cli_site_apply(cli_site *site, gp_policy *policy);

/* The options that the site's SPANK plugins add to a client, as cli_request takes them. */
gp_names cli_site_plugin_options(const cli_site *site, const char *client);

/* clang-format off */
#define CLI_FACTS_FLAG {"--facts", "FILE", "take the cluster from what `gpu-policy cluster` saved"}
#define CLI_CLUSTER_FLAG {"--cluster", NULL, "ask Slurm for its nodes, as \"discover\" also does"}
#define CLI_DATE_FLAG {"--date", "DATE", "with the rules of this day, such as 2030-01-31"}
/* clang-format on */

/*
 * Makes `policy` what the controller would have: on the cluster of --facts; or else on the live
 * one, if `must_ask` or --cluster is given. A site that already has a cluster keeps it. The
 * site's time becomes that of --date.
 */
cli_status cli_policy_fit(const cli_call *call, bool must_ask, cli_site *site, gp_policy *policy);

void cli_site_print_warnings(const cli_site *site);

#endif
