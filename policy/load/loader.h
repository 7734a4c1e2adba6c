/*
 * What the parts of a load share. They build the policy from a validated document, and check what
 * no single value shows. They skip what is not valid, so that one run finds every error.
 */
#ifndef GP_LOADER_H
#define GP_LOADER_H

#include "json.h"

/* A model that has a certain gres_type, which others may have too. */
typedef struct gp_type_holder {
    const gp_model *model;
    struct gp_type_holder *next;
} gp_type_holder;

/* What the node types have said of a model. */
typedef struct {
    bool is_held;
    gp_names gres_types;
} gp_model_use;

typedef struct {
    gp_document document;
    gp_policy *policy;
    gp_map models;            /* by key and by alias */
    gp_map gres_types;        /* to a gp_type_holder */
    gp_map node_types, hosts; /* to a node type */
    gp_map partitions;        /* all that are spelled out */
    gp_model_use *uses;       /* by the model's index */
    bool hardware_has_gaps;   /* an error hides some names, so none can be called unknown */
    size_t host_count, pattern_count, names_spelled;
} gp_loader;

/* The parts, in the order in which they run. */
void gp_load_models(gp_loader *loader);
void gp_load_node_types(gp_loader *loader);
void gp_load_unheld_models(gp_loader *loader);
void gp_load_rules(gp_loader *loader);

/* Parts of a node type, once its GPUs are known, or known to be left to Slurm. */
void gp_load_shares(gp_loader *loader, const gp_json *entry, gp_node_type *node);
void gp_load_nvlink(gp_loader *loader, const gp_json *entry, gp_node_type *node);

/* The model that a member of `gpus` names, perhaps a new one. NULL past the limit. */
const gp_model *gp_load_held_model(gp_loader *loader, const gp_json *member);

/* Sets `values[i]` to what a key of GP_SHAPE_PER_MODEL gives model number i, or to NULL. */
void gp_load_per_model(gp_loader *loader, const gp_json *value, const gp_node_type *node,
                       const gp_json *values[GP_MAX_MODELS_PER_NODE]);

/* Counts the partitions that a list spells out against the limit for the whole policy. */
void gp_load_count_partitions(gp_loader *loader, const gp_json *list);

/* These copy into the policy. Each gives 0 or NULL for a value that is NULL, or without memory. */
const char *gp_load_copy(gp_loader *loader, const char *text);
const char *gp_load_text(gp_loader *loader, const gp_json *value);
gp_names gp_load_names(gp_loader *loader, const gp_json *list);
gp_version gp_load_version(gp_loader *loader, const gp_json *value);

/* Rations did-you-mean, so that many errors among many names still take no time. */
static inline bool gp_load_may_spell(gp_loader *loader)
{
    return loader->names_spelled++ < 16 * (size_t)GP_MAX_MODELS;
}

static inline uint64_t gp_load_number(const gp_json *value)
{
    return value ? value->number : 0;
}

#endif
