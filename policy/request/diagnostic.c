/* The codes by name. Scripts match on these, so none ever changes. */
#include "diagnostic.h"

const char *gp_code_name(gp_code code)
{
    static const char *const names[GP_CODE_COUNT] = {
        [GP_BAD_REQUEST] = "bad-request",
        [GP_UNKNOWN_MODEL] = "unknown-model",
        [GP_RETIRED_MODEL] = "retired-model",
        [GP_LEGACY_NAME] = "legacy-name",
        [GP_MODEL_REQUIRED] = "model-required",
        [GP_WRONG_PARTITION] = "wrong-partition",
        [GP_NO_SUCH_GPU] = "no-such-gpu",
        [GP_DENIED] = "denied",
        [GP_FORBIDDEN_OPTION] = "forbidden-option",
        [GP_OPTION_REQUIRED] = "option-required",
        [GP_UNCLEAR_GPUS] = "unclear-gpus",
        [GP_TOO_MANY_GPUS] = "too-many-gpus",
        [GP_TOO_FEW_GPUS] = "too-few-gpus",
        [GP_GPU_COUNT] = "gpu-count",
        [GP_TOO_MANY_NODES] = "too-many-nodes",
        [GP_WHOLE_NODE] = "whole-node",
        [GP_TOO_MANY_TASKS] = "too-many-tasks",
        [GP_TOO_MANY_CPUS] = "too-many-cpus",
        [GP_TOO_FEW_CPUS] = "too-few-cpus",
        [GP_TOO_MUCH_MEMORY] = "too-much-memory",
        [GP_TOO_LONG] = "too-long",
        [GP_TOO_SHORT] = "too-short",
        [GP_GPU_REQUIRED] = "gpu-required",
        [GP_CANNOT_STEER] = "cannot-steer",
        [GP_PARTITION_LIST] = "partition-list",
        [GP_RESUBMIT] = "resubmit",
        [GP_TRY_AGAIN] = "try-again",
        [GP_NO_POLICY] = "no-policy",
        [GP_RENAMED] = "renamed",
        [GP_ADJUSTED] = "adjusted",
        [GP_MOVED] = "moved",
        [GP_GPU_ADDED] = "gpu-added",
        [GP_LOWERED] = "lowered",
        [GP_NARROWED] = "narrowed",
        [GP_PAIR] = "pair",
        [GP_NO_PAIR] = "no-pair",
        [GP_COST] = "cost",
        [GP_SITE_NOTICE] = "notice",
    };
    return names[code];
}
