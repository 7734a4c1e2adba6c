/*
 * What the hooks have decided since the plugin started. The hooks only add to numbers in memory;
 * the watcher writes them to the state folder, for `gpu-policy status --prometheus`.
 */
#ifndef GP_COUNTERS_H
#define GP_COUNTERS_H

#include "policy/gpu_policy.h"

#define STATE_COUNTERS_FILE "gpu_policy.counters.json"

#define COUNTERS_SINCE "since"       /* seconds since 1970 */
#define COUNTERS_VERDICTS "verdicts" /* {"accept": 9, "refuse": 2, "warn": 0, "audit": 0} */
#define COUNTERS_CODES "codes"       /* by verdict: {"refuse": {"too-long": 2}}, with no zeros */
#define COUNTERS_CALLS "hook_calls"  /* but for those that the policy does not concern */
#define COUNTERS_NANOSECONDS "hook_nanoseconds" /* spent in those calls */

void counters_start(void);

/* `codes` has the GP_BIT of each fault and notice. */
void counters_add_decision(gp_verdict verdict, uint64_t codes);

/* Take counters_clock() at the start of a call, and pass it here at its end. */
uint64_t counters_clock(void);
void counters_add_call(uint64_t started);

/* It moves whenever any counter has. */
uint64_t counters_calls(void);

/* The file's text. It is whole unless the arena has failed. */
gp_span counters_json(gp_arena *arena);

#endif
