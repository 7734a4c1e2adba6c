/* Finding and reading the policy file. */
#ifndef GP_FILE_H
#define GP_FILE_H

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

#endif
