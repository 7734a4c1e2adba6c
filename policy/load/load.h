/* From a policy file's bytes to a policy, or to every error in it. */
#ifndef GP_LOAD_H
#define GP_LOAD_H

#include "policy/config/policy.h"

/* With those of table.h and hostlist.h, the limits that docs/policy.md states. */
enum {
    GP_MAX_FILE_BYTES = 8 << 20,
    GP_MAX_NESTING = 16,
    GP_MAX_VALUES = 500000,
    GP_MAX_MODELS = 4096,
    GP_MAX_NODE_TYPES = 4096,
    GP_MAX_ALIASES = 64, /* of one model; and as many gres_types */
    GP_MAX_NAMED_PARTITIONS = 1024,
    GP_MAX_FEATURES = 256, /* of one node type */
    GP_MAX_SOCKETS = 1024,
    GP_MAX_NAME_BYTES = 128,
    GP_MAX_SENTENCE_BYTES = 1024,
    GP_MAX_FINDINGS = 500,
};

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

const char *gp_setting_key(gp_setting setting); /* "max_cpus_per_gpu" */

/* Adds a value as a policy writes it, less quotes and brackets: "reject", "48G", "1, 2, 4". */
void gp_text_add_setting(gp_text *text, gp_setting setting, gp_value value);

#endif
