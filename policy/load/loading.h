/* From the policy file to a policy on one cluster, or to every error in that file. */
#ifndef GP_LOADING_H
#define GP_LOADING_H

#include "policy/config/policy.h"

/*
 * Reads a regular file of at most GP_MAX_FILE_BYTES into `arena`, and never waits for a FIFO.
 * Returns NULL, or why it could not.
 */
const char *gp_file_read(const char *path, gp_arena *arena, gp_span *contents);

/*
 * The policy that a client should read: GPU_POLICY_FILE, else the one beside slurm.conf, else the
 * path set at build time.
 */
const char *gp_policy_path(gp_arena *arena);

/* The number that `cksum` prints for these bytes. */
uint32_t gp_checksum(gp_span bytes);

typedef struct {
    gp_place place;   /* line 0: the file as a whole */
    const char *key;  /* its full path, "node_types.a100.cpus"; "" where there is none */
    const char *text; /* one line, safe to print */
    bool is_warning;
} gp_finding;

/* A zeroed value is empty. Where `arena.failed` is set, findings are missing. */
typedef struct {
    gp_finding *items;
    size_t count;
    gp_arena arena;
} gp_findings;

/* Adds a copy of `finding`. Past GP_MAX_FINDINGS, a last one says that the rest are left out. */
void gp_findings_add(gp_findings *findings, gp_finding finding);

static inline bool gp_findings_are_full(const gp_findings *findings)
{
    return findings->count > GP_MAX_FINDINGS || findings->arena.failed;
}

void gp_findings_sort(gp_findings *findings); /* into file order */
void gp_findings_free(gp_findings *findings);

/* Adds "file:line:column: error: key: text". */
void gp_text_add_finding(gp_text *text, const char *file, const gp_finding *finding);

/*
 * The policy, or NULL with its errors added to `findings`, in file order. Keeps no part of
 * `bytes`. Where memory ran out, it gives NULL and sets `findings->arena.failed`.
 */
gp_policy *gp_policy_load(const char *bytes, size_t length, gp_findings *findings);
void gp_policy_free(gp_policy *policy); /* takes NULL too */

/*
 * Leaves a policy only its table, so that it refuses and steers no job but still knows old names
 * and properties. False when memory runs out; the policy is then fit only to be freed.
 */
bool gp_policy_switch_off(gp_policy *policy);

/* The model of GPUs that Slurm knows no type for. */
#define GP_UNTYPED_MODEL "generic"

/*
 * Replaces the node types of a policy that has just been loaded by those that the cluster really
 * has, and lists the drift between the two. One entry of the table may become several node types
 * of the same name, where its nodes differ. The cluster must outlive the policy.
 *
 * False when memory runs out; the policy is then fit only to be freed.
 */
bool gp_policy_adopt_cluster(gp_policy *policy, const gp_cluster *cluster);

/* Adds `node=gpu09 node_type=big key=memory policy=256G cluster=250G`, safe for a log. */
void gp_text_add_drift(gp_text *text, const gp_drift *drift);

#endif
