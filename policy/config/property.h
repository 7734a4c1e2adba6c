/* Choosing GPUs by what they can do: "gpu_mem:40G", "gpu_cc:8.0", "gpu_driver:460", "cuda:11.2". */
#ifndef GP_PROPERTY_H
#define GP_PROPERTY_H

#include "policy.h"

typedef enum { GP_NO_PROPERTY, GP_GPU_MEM, GP_GPU_CC, GP_GPU_DRIVER, GP_CUDA } gp_property_kind;

typedef struct {
    gp_property_kind kind;
    uint64_t value; /* MiB, or a version's number */
} gp_property;

const char *gp_property_name(gp_property_kind kind); /* "gpu_mem" */

/* A term that is no property reads as GP_NO_PROPERTY. False where a property has a bad value. */
bool gp_property_read(gp_span text, gp_property *property);

/* GPUs of which the policy does not state the property never have it. */
bool gp_property_holds(gp_property property, const gp_node_gpus *node_gpus);

/* What a node's GPUs of one model has of this kind, as "40G" or "11.0 to 12.2"; "" where the policy
 * is silent. */
const char *gp_property_of(gp_property_kind kind, const gp_node_gpus *node_gpus, gp_arena *arena);

#endif
