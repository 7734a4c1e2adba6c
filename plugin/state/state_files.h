/*
 * What the controller keeps in StateSaveLocation. Every later release must read these files, so
 * a field may be added, but never dropped or given another meaning. Readers skip unknown fields.
 */
#ifndef GP_STATE_FILES_H
#define GP_STATE_FILES_H

/* The last good policy, byte for byte as it was saved; its own "version" says how to read it. */
#define STATE_KEPT_FILE "gpu_policy.kept.json"

/* The cluster as it was last known, in the form of policy/slurm/cluster.h. */
#define STATE_CLUSTER_FILE "gpu_policy.cluster.conf"

/* `gpu-policy off` makes this file, and `on` removes it. The controllers only look for it. */
#define STATE_OFF_FILE "gpu_policy.off"

/* One JSON object, padded with spaces, from the controller in control. Its fields follow. */
#define STATE_STATUS_FILE "gpu_policy.status.json"
enum { STATE_STATUS_VERSION = 1 };

/* The same from a backup on standby, by its place among SlurmctldHost: 1 for the first. */
#define STATE_BACKUP_FILE "gpu_policy.backup%u.json"

#define STATUS_VERSION "version"               /* STATE_STATUS_VERSION */
#define STATUS_PLUGIN_VERSION "plugin_version" /* "1.0.0" */
#define STATUS_SLURM_VERSION "slurm_version"   /* that the plugin was built for: "24.11.5" */
#define STATUS_HOST "host"                     /* of the controller */
#define STATUS_POLICY_PATH "policy_path"       /* the file that it watches */
#define STATUS_SOURCE "source"                 /* of the policy in force; one of the four below */
#define STATUS_CHECKSUM "checksum"             /* its `cksum`, a number; null with no policy */
#define STATUS_LOADED_AT "loaded_at"           /* seconds since 1970; null with no policy */
#define STATUS_FILE_ERROR "file_error"         /* why the file is not in force; null if it is */
#define STATUS_KEPT_ERROR "kept_error"         /* why no copy could be kept; null if one was */
#define STATUS_LOAD_ERRORS "load_errors"       /* how many files did not load since the start */
#define STATUS_STALE_BACKUPS "stale_backups"   /* with another policy: [{"host", "checksum"}] */
#define STATUS_SWITCHED_OFF "switched_off"     /* whether it has seen STATE_OFF_FILE */

#define SOURCE_FILE "file" /* the policy file, now or before it went bad */
#define SOURCE_KEPT "kept" /* the kept copy */
#define SOURCE_NONE "none" /* there has never been a policy: all jobs pass */
#define SOURCE_LOST "lost" /* there has been one, and it is gone: GPU jobs are refused */

/* What the hooks have decided since the plugin started, for `gpu-policy status --prometheus`. */
#define STATE_COUNTERS_FILE "gpu_policy.counters.json"

#define COUNTERS_SINCE "since"       /* seconds since 1970 */
#define COUNTERS_VERDICTS "verdicts" /* {"accept": 9, "refuse": 2, "warn": 0, "audit": 0} */
#define COUNTERS_CODES "codes"       /* by verdict: {"refuse": {"too-long": 2}}, with no zeros */
#define COUNTERS_CALLS "hook_calls"  /* but for those that the policy does not concern */
#define COUNTERS_NANOSECONDS "hook_nanoseconds" /* spent in those calls */

#endif
