/* check --cluster: where the policy and the live cluster disagree. */
#ifndef CLI_DRIFT_H
#define CLI_DRIFT_H

#include "cli/lint/linter.h"
#include "live.h"

/*
 * Lints a policy that has just been loaded, and fits it to the cluster. Adds an error for each
 * drift (with `discover`, a warning), and a warning for each setting or name that works against it.
 */
void drift_find(gp_policy *policy, gp_findings *findings);

/* What its parts share. */
typedef struct {
    const gp_policy *policy; /* on the cluster */
    const slurm_cluster *cluster;
    gp_findings *findings;
    gp_names partitions;
} drift_check;

void drift_in_nodes(const drift_check *check);
void drift_in_names(const drift_check *check);
void drift_in_hosts(const drift_check *check);
void drift_in_settings(const drift_check *check);
void drift_in_plugins(const drift_check *check);

/* A plugin from before an upgrade is a likely reason for a controller that is down: says so. */
void drift_hint_at_upgrade(void);

/* A finding at a node type's key, or, with both NULL, of the whole file. */
void drift_report(const drift_check *check, bool is_warning, const gp_node_type *type,
                  const char *key, const char *text);
#define drift_error(check, type, key, ...) \
    drift_report(check, false, type, key, cli_format(__VA_ARGS__))
#define drift_warning(check, type, key, ...) \
    drift_report(check, true, type, key, cli_format(__VA_ARGS__))

/* `Slurm has no partition "lonk"; did you mean long?` */
const char *drift_no_such(const char *noun, const char *name, gp_names known);

#endif
