/* How Slurm's structs and hooks differ by release. policy/slurm/quirks.c has its behaviour. */
#ifndef GP_COMPAT_H
#define GP_COMPAT_H

#include <slurm/slurm_version.h>

#include "policy/gpu_policy.h"

/* The release that we are built against: 2205, 2411... */
#define COMPAT_RELEASE \
    (SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) * 100 + SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER))
#define COMPAT_QUIRKS gp_quirks_of(COMPAT_RELEASE, SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER))

#if COMPAT_RELEASE < 2205
#error "slurm-gpu-policy needs Slurm 22.05 or later"
#endif

/* From 23.02, job_modify has a message, a node count may be a list, and sockets have a limit. */
#if COMPAT_RELEASE >= 2302
#define COMPAT_MESSAGE_PARAMETER , char **message
#define COMPAT_MESSAGE message
#define COMPAT_HAS_SIZE_LIST(description) ((description)->job_size_str != NULL)
#define COMPAT_MAX_CPUS_PER_SOCKET(partition) ((partition)->max_cpus_per_socket)
#else
#define COMPAT_MESSAGE_PARAMETER
#define COMPAT_MESSAGE NULL
#define COMPAT_HAS_SIZE_LIST(description) false
#define COMPAT_MAX_CPUS_PER_SOCKET(partition) INFINITE
#endif

/* From 23.11, a job may come with its owner's names. */
#if COMPAT_RELEASE >= 2311
#define COMPAT_IDENTITY(description) ((description)->id)
#else
#define COMPAT_IDENTITY(description) NULL
#endif

/* After 26.05 an update can clear these, and Slurm refuses one that sets them too. */
#ifdef RESET_SPREAD_SEGMENTS
#define COMPAT_SEGMENT_RESETS (RESET_SPREAD_SEGMENTS | RESET_CONSOLIDATE_SEGMENTS)
#else
#define COMPAT_SEGMENT_RESETS 0
#endif

/* --segment and --exclusive=topo came with the block topology of 24.05. */
#if COMPAT_RELEASE >= 2405
#define COMPAT_SEGMENT(description) ((description)->segment_size)
#define COMPAT_IS_SHARED_TOPO(shared) ((shared) == JOB_SHARED_TOPO)
#else
#define COMPAT_SEGMENT(description) 0
#define COMPAT_IS_SHARED_TOPO(shared) false
#endif

/* From 25.11, fini returns nothing, and a job goes by a step's id. */
#if COMPAT_RELEASE >= 2511
#define COMPAT_FINI_RESULT void
#define COMPAT_FINI_SUCCESS
#define COMPAT_JOB_NUMBER(description) ((description)->step_id.job_id)
#else
#define COMPAT_FINI_RESULT int
#define COMPAT_FINI_SUCCESS SLURM_SUCCESS
#define COMPAT_JOB_NUMBER(description) ((description)->job_id)
#endif

/* Texts of a shown job that these releases add, and that some of their versions never free. */
#if COMPAT_RELEASE < 2302 || COMPAT_RELEASE >= 2605
#define COMPAT_UNFREED_TEXTS(job)
#elif COMPAT_RELEASE < 2405
#define COMPAT_UNFREED_TEXTS(job) &(job)->container_id, &(job)->failed_node
#elif COMPAT_RELEASE < 2505
#define COMPAT_UNFREED_TEXTS(job) &(job)->resv_ports
#else
#define COMPAT_UNFREED_TEXTS(job) &(job)->resv_ports, &(job)->licenses_allocated
#endif

/* From 26.05, a job's record caps its nodes at its tasks, and marks that as Slurm's own doing. */
#if COMPAT_RELEASE >= 2605
#define COMPAT_IMPLICIT_MAX_NODES JOB_IMPLICIT_MAX_NODES
#else
#define COMPAT_IMPLICIT_MAX_NODES 0
#endif

#endif
