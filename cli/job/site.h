/* What slurmctld would tell the engine about a job's surroundings, asked of Slurm's commands. */
#ifndef CLI_SITE_H
#define CLI_SITE_H

#include "cli/common/command.h"

/* It must not move once it is set up: `engine` points back to it. */
typedef struct {
    gp_site engine;
    gp_arena *arena;
    gp_identity identity;
    const gp_cluster *cluster; /* NULL where it is unknown */
    bool is_live;
    gp_names warnings; /* about what could not be asked, or what else bears on a job */

    /* Private. */
    gp_span config;
    struct {
        bool asked;
        const char *default_account;
        gp_span associations, qos;
    } accounting;
} cli_site;

/* A site of which nothing is known but the user: a name, or NULL for the caller. */
void cli_site_start(cli_site *site, const char *user, gp_arena *arena);

/* Adds what the live cluster says. Where it does not answer, that becomes a warning. */
void cli_site_ask(cli_site *site);

/*
 * In its place: the cluster in a file from `gpu-policy cluster`. It says what is wrong with that.
 */
cli_status cli_site_load(cli_site *site, const char *path);

/* Makes a policy that has just been loaded what the controller would have in force. */
void cli_site_apply(cli_site *site, gp_policy *policy);

/* Whether the clients load our plugin. */
bool cli_site_has_client_plugin(const cli_site *site);

/* Whether the clients make --gres-flags=enforce-binding the default. */
bool cli_site_binds_gres(const cli_site *site);

/* The options that the site's SPANK plugins add to a client, as cli_request takes them. */
gp_names cli_site_plugin_options(const cli_site *site, gp_client client);

#endif
