/* Renames GPU types from the policy alone, with no decision: for clients and for environments. */
#include "rename.h"

#include <string.h>

#include "policy/config/rules.h"

/* --gpus and its kin leave out the "gpu:" that --gres spells out. */
static bool is_bare(gp_option option)
{
    return option != GP_OPT_GRES && option != GP_OPT_TRES_PER_TASK;
}

static void add_gpu(gp_text *text, const gp_tres *gpu, bool bare)
{
    gp_text_add_item(text, ",", gpu->prefix);
    gp_text_add(text, bare ? "" : "gpu");
    if (gpu->type.length) {
        gp_text_add(text, bare ? "" : ":");
        gp_text_add_span(text, gpu->type);
    }
    if (!bare || gpu->type.length)
        gp_text_add(text, memchr(gpu->whole.start, '=', gpu->whole.length) ? "=" : ":");
    gp_text_add_number(text, gpu->count);
}

/* False when memory runs out. */
static bool read_item(gp_option option, gp_span typed, gp_arena *arena, gp_tres *item)
{
    gp_span full = gp_span_of(
        gp_format(arena, "%s%.*s", is_bare(option) ? "gpu:" : "", (int)typed.length, typed.start));
    return gp_tres_next(&full, item);
}

const char *gp_edit_gpus(gp_option option, const char *value, gp_gpu_editor *edit, void *context,
                         gp_arena *arena)
{
    gp_text edited = gp_text_in(arena);
    bool changed = false;
    gp_span rest = gp_span_of(value);
    gp_tres before;
    for (gp_span typed;
         gp_span_next(&rest, ',', &typed) && read_item(option, typed, arena, &before);) {
        gp_tres after = before;
        if (before.kind == GP_TRES_GPU)
            edit(&after, context);
        if (after.count == before.count && gp_span_equals(after.type, before.type)) {
            gp_text_add_item(&edited, ",", typed);
            continue;
        }
        add_gpu(&edited, &after, is_bare(option));
        changed = true;
    }
    return changed && !arena->failed ? edited.bytes : value;
}

/* From the end, since of two counts for one type Slurm takes the later. */
const char *gp_tidy_gpus(gp_option option, const char *value, gp_arena *arena)
{
    gp_names items = {0};
    gp_map types = {0};
    gp_span rest = gp_span_of(value);
    for (gp_span typed; gp_span_next(&rest, ',', &typed);)
        GP_APPEND(arena, &items, gp_span_copy(arena, typed));
    gp_tres item;
    for (size_t i = items.count;
         i-- && read_item(option, gp_span_of(items.items[i]), arena, &item);) {
        if (item.kind != GP_TRES_GPU)
            continue;
        const char *type = gp_format(arena, "%.*s", (int)item.type.length, item.type.start);
        bool *is_counted = gp_map_entry_for(&types, arena, type, sizeof(*is_counted));
        if (is_counted && item.count && !*is_counted)
            *is_counted = true;
        else
            items.items[i] = NULL;
    }
    gp_text tidy = gp_text_in(arena);
    for (size_t i = 0; i < items.count; i++)
        if (items.items[i])
            gp_text_add_item(&tidy, ",", gp_span_of(items.items[i]));
    return tidy.bytes;
}

typedef struct {
    const gp_policy *policy;
    gp_arena *arena;
    const gp_model *lost;    /* one that its new type no longer selects */
    const gp_model *renamed; /* one that the user did not call by its key */
    const char *typed;       /* and what they called it */
    size_t types;
} renaming;

static void rename_gpu(gp_tres *gpu, void *context)
{
    renaming *state = context;
    const gp_map *names = &state->policy->index->gpu_names;
    const gp_gpu_name *name = gp_map_find(names, gpu->type);
    /* Only the cluster knows the type of a model that is yet to be discovered. */
    if (!name || !name->found_on.count || name->model->retired ||
        gp_span_is(gpu->type, name->gres_type ? name->gres_type : ""))
        return;
    gp_span type = gp_span_of(name->gres_type);
    const gp_gpu_name *selected = gp_map_find(names, type);
    if (!selected || selected->found_on.count != name->found_on.count) {
        state->types += state->lost != name->model;
        state->lost = name->model;
    }
    if (!gp_span_is(gpu->type, name->model->key)) {
        state->renamed = name->model;
        state->typed = gp_span_copy(state->arena, gpu->type);
    }
    gpu->type = type;
}

const char *gp_rename_gpus(const gp_policy *policy, gp_option option, const char *value,
                           gp_arena *arena)
{
    return gp_edit_gpus(option, value, rename_gpu, &(renaming){.policy = policy, .arena = arena},
                        arena);
}

/* Only the controller can take a model's name out again, and only where it edits every job. */
static bool may_constrain(const gp_policy *policy, const gp_options *options, const gp_model *model)
{
    const char *constraint = options->values[GP_OPT_CONSTRAINT];
    if (constraint && strchr(constraint, '*'))
        return false;
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].values[GP_SET_MODE].number >= GP_MODE_AUDIT)
            return false;
    return !gp_map_find(&policy->index->features, gp_span_of(model->key));
}

static const char *notice_of(const renaming *state, const gp_options *options)
{
    const char *const *values = options->values;
    gp_job job = {
        .account = values[GP_OPT_ACCOUNT], .qos = values[GP_OPT_QOS], .flags = GP_JOB_INTERACTIVE};
    gp_settings settings;
    gp_settings_for(state->policy, &(gp_site){0}, &job, values[GP_OPT_PARTITION], NULL,
                    state->arena, &settings);
    if (gp_setting_number(&settings, GP_SET_NOTICES) == GP_NOTICES_NONE)
        return "";
    return gp_format(state->arena, "GPU policy: GPU type '%s' is now called %s. [renamed]",
                     GP_ESCAPED(state->typed), state->renamed->key);
}

const char *gp_rename_options(const gp_policy *policy, gp_options *options, bool is_step,
                              gp_arena *arena)
{
    renaming state = {.policy = policy, .arena = arena};
    gp_options renamed = *options;
    for (int option = GP_FIRST_GPU_OPTION; option <= GP_LAST_GPU_OPTION; option++)
        renamed.values[option] =
            gp_edit_gpus((gp_option)option, options->values[option], rename_gpu, &state, arena);
    if (state.lost && !is_step) {
        const char *constraint = options->values[GP_OPT_CONSTRAINT];
        if (state.types > 1 || !may_constrain(policy, options, state.lost))
            return "";
        renamed.values[GP_OPT_CONSTRAINT] =
            gp_is_empty(constraint) ? state.lost->key
                                    : gp_format(arena, "%s&%s", constraint, state.lost->key);
    }
    const char *notice = state.renamed && !is_step ? notice_of(&state, options) : "";
    if (arena->failed)
        return "";
    *options = renamed;
    return notice;
}
