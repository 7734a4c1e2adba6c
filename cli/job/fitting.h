/* The options by which a subcommand is told of the cluster and the date, and what they do to its
 * policy. */
#ifndef CLI_FITTING_H
#define CLI_FITTING_H

#include "site.h"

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
