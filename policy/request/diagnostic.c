/* A row for each code. Scripts match on the names, so none ever changes. */
#include "diagnostic.h"

enum {
    OTHER_REQUEST = GP_HAS_ADVICE | GP_CHANGES_ALL,
    OTHER_COUNT = OTHER_REQUEST | GP_MORE_GPUS_HELP,
    OTHER_AMOUNT = GP_HAS_ADVICE | GP_MORE_GPUS_HELP,
};

static const struct {
    const char *name;
    unsigned traits;
} codes[GP_CODE_COUNT] = {
    [GP_BAD_REQUEST] = {"bad-request", 0},
    [GP_UNKNOWN_MODEL] = {"unknown-model", OTHER_REQUEST},
    [GP_RETIRED_MODEL] = {"retired-model", OTHER_REQUEST},
    [GP_LEGACY_NAME] = {"legacy-name", OTHER_REQUEST},
    [GP_MODEL_REQUIRED] = {"model-required", OTHER_REQUEST},
    [GP_WRONG_PARTITION] = {"wrong-partition", OTHER_REQUEST},
    [GP_NO_SUCH_GPU] = {"no-such-gpu", OTHER_REQUEST},
    [GP_DENIED] = {"denied", OTHER_REQUEST},
    [GP_FORBIDDEN_OPTION] = {"forbidden-option", OTHER_REQUEST},
    [GP_OPTION_REQUIRED] = {"option-required", OTHER_REQUEST},
    [GP_UNCLEAR_GPUS] = {"unclear-gpus", OTHER_REQUEST},
    [GP_TOO_MANY_GPUS] = {"too-many-gpus", OTHER_REQUEST},
    [GP_TOO_FEW_GPUS] = {"too-few-gpus", OTHER_REQUEST},
    [GP_GPU_COUNT] = {"gpu-count", OTHER_COUNT},
    [GP_TOO_MANY_NODES] = {"too-many-nodes", OTHER_COUNT},
    [GP_WHOLE_NODE] = {"whole-node", OTHER_COUNT},
    [GP_TOO_MANY_TASKS] = {"too-many-tasks", OTHER_COUNT},
    [GP_TOO_MANY_CPUS] = {"too-many-cpus", OTHER_AMOUNT},
    [GP_TOO_FEW_CPUS] = {"too-few-cpus", OTHER_AMOUNT},
    [GP_TOO_MUCH_MEMORY] = {"too-much-memory", OTHER_AMOUNT},
    [GP_TOO_LONG] = {"too-long", GP_HAS_ADVICE},
    [GP_TOO_SHORT] = {"too-short", GP_HAS_ADVICE},
    [GP_GPU_REQUIRED] = {"gpu-required", GP_HAS_ADVICE},
    [GP_CANNOT_STEER] = {"cannot-steer", GP_HAS_ADVICE},
    [GP_PARTITION_LIST] = {"partition-list", GP_HAS_ADVICE},
    [GP_RESUBMIT] = {"resubmit", 0},
    [GP_TRY_AGAIN] = {"try-again", 0},
    [GP_NO_POLICY] = {"no-policy", 0},
    [GP_RENAMED] = {"renamed", GP_A_NOTICE},
    [GP_ADJUSTED] = {"adjusted", GP_A_NOTICE},
    [GP_MOVED] = {"moved", GP_A_NOTICE},
    [GP_GPU_ADDED] = {"gpu-added", GP_A_NOTICE},
    [GP_LOWERED] = {"lowered", GP_A_NOTICE},
    [GP_NARROWED] = {"narrowed", GP_A_NOTICE},
    [GP_PAIR] = {"pair", GP_A_NOTICE},
    [GP_NO_PAIR] = {"no-pair", GP_A_NOTICE},
    [GP_COST] = {"cost", GP_A_NOTICE},
    [GP_SITE_NOTICE] = {"notice", GP_A_NOTICE},
};

const char *gp_code_name(gp_code code)
{
    return codes[code].name;
}

bool gp_code_is(gp_code code, gp_code_trait trait)
{
    return codes[code].traits & trait;
}
