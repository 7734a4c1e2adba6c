/* Reads, evaluates and writes constraints. */
#include "filter.h"

#include <string.h>

#include "policy/slurm/notation.h"

enum { DEEPEST = 8 };

static bool name_term(const gp_policy *policy, gp_term *term)
{
    if ((term->feature = gp_map_find(&policy->index->features, term->text)))
        term->kind = GP_TERM_FEATURE;
    else if ((term->model = gp_map_find(&policy->index->gpu_names, term->text)))
        term->kind = GP_TERM_MODEL;
    else if (!gp_property_read(term->text, &term->property))
        return false;
    else
        term->kind = term->property.kind ? GP_TERM_PROPERTY : GP_TERM_UNLISTED;
    return term->text.length;
}

/* Reads a name or a bracket, and any count after it. Returns where that ends, or NULL. */
static const char *read_term(const gp_policy *policy, const char *text, gp_term *term)
{
    term->text = (gp_span){text, 1};
    if (*text == '(' || *text == '[') {
        term->kind = GP_TERM_OPEN;
        return text + 1;
    }
    if (*text == ')' || *text == ']') {
        term->kind = GP_TERM_CLOSE;
    } else {
        term->text.length = strcspn(text, "&,|()[]*");
        if (!name_term(policy, term))
            return NULL;
    }
    text += term->text.length;
    if (*text != '*')
        return text;
    gp_span digits = {text + 1, strspn(text + 1, "0123456789")};
    return gp_read_count(digits, &term->nodes) && term->nodes ? digits.start + digits.length : NULL;
}

bool gp_constraint_read(const gp_policy *policy, const char *text, gp_arena *arena,
                        gp_constraint *constraint)
{
    *constraint = (gp_constraint){0};
    int depth = 0;
    bool after_value = false;
    while (!gp_is_empty(text)) {
        gp_term term = {.after_or = *text == '|'};
        bool joined = after_value && strchr("&,|", *text);
        if (!(text = read_term(policy, text + joined, &term)))
            return false;
        depth += (term.kind == GP_TERM_OPEN) - (term.kind == GP_TERM_CLOSE);
        bool follows_directly = after_value && !joined;
        if (follows_directly != (term.kind == GP_TERM_CLOSE) || depth < 0 || depth >= DEEPEST)
            return false;
        after_value = term.kind != GP_TERM_OPEN;
        GP_APPEND(arena, constraint, term);
    }
    return depth == 0 && !arena->failed;
}

bool gp_constraint_has(const gp_constraint *constraint, gp_term_kind kind)
{
    for (size_t i = 0; i < constraint->count; i++)
        if (constraint->items[i].kind == kind)
            return true;
    return false;
}

bool gp_constraint_is_counted(const gp_constraint *constraint)
{
    for (size_t i = 0; i < constraint->count; i++)
        if (constraint->items[i].nodes)
            return true;
    return false;
}

/* Where the `&` part that starts at `first` ends. A `|` takes in all that stands before it. */
static size_t end_of_part(const gp_constraint *constraint, size_t first)
{
    size_t end = 0;
    int depth = 0;
    bool in_part = true;
    for (size_t i = first; i < constraint->count; i++) {
        const gp_term *term = &constraint->items[i];
        if (depth == 0 && i > first)
            in_part = term->after_or;
        depth += (term->kind == GP_TERM_OPEN) - (term->kind == GP_TERM_CLOSE);
        if (in_part)
            end = i + 1;
        else if (first > 0)
            break;
    }
    return end;
}

static bool is_ours(const gp_constraint *part)
{
    return gp_constraint_has(part, GP_TERM_MODEL) || gp_constraint_has(part, GP_TERM_PROPERTY);
}

/*
 * Beside a feature that only Slurm knows, or with a count, a model's name can only be meant as a
 * feature too: many sites have `v100` and `a100` among theirs.
 */
static void read_models_as_features(gp_constraint *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (part->items[i].kind == GP_TERM_MODEL)
            part->items[i].kind = GP_TERM_UNLISTED;
}

bool gp_constraint_split(gp_constraint *constraint, gp_arena *arena, gp_constraint *ours)
{
    gp_constraint theirs = {0};
    *ours = (gp_constraint){0};
    if (!is_ours(constraint))
        return true;
    for (size_t first = 0, end; first < constraint->count; first = end) {
        end = end_of_part(constraint, first);
        gp_constraint part = {constraint->items + first, end - first};
        bool is_slurms =
            gp_constraint_has(&part, GP_TERM_UNLISTED) || gp_constraint_is_counted(&part);
        if (is_slurms && gp_constraint_has(&part, GP_TERM_PROPERTY))
            return false;
        if (is_slurms)
            read_models_as_features(&part);
        gp_constraint *into = is_ours(&part) ? ours : &theirs;
        for (size_t i = 0; i < part.count; i++)
            GP_APPEND(arena, into, part.items[i]);
    }
    *constraint = theirs;
    return !arena->failed;
}

static bool term_holds(const gp_policy *policy, const gp_term *term, const gp_node_gpus *node_gpus)
{
    switch (term->kind) {
    case GP_TERM_FEATURE:
        return GP_HOLDS(gp_facts_of(policy, node_gpus->node)->features, term->feature);
    case GP_TERM_MODEL:
        return GP_HOLDS(term->model->found_on, node_gpus);
    case GP_TERM_PROPERTY:
        return gp_property_holds(term->property, node_gpus);
    default:
        return true;
    }
}

bool gp_constraint_holds(const gp_policy *policy, const gp_constraint *constraint,
                         const gp_node_gpus *node_gpus, uint64_t nodes)
{
    struct {
        bool value, after_or;
    } groups[DEEPEST] = {{true, false}}, *group = groups;
    GP_EACH_OF (term, constraint->items, constraint->count) {
        bool after_or = term->after_or, value;
        if (term->kind == GP_TERM_OPEN) {
            group++;
            group->value = true;
            group->after_or = after_or;
            continue;
        }
        if (term->kind == GP_TERM_CLOSE) {
            value = group->value;
            after_or = group->after_or;
            group--;
        } else {
            value = term_holds(policy, term, node_gpus);
        }
        /* "a*1" leaves the other nodes of a larger job free. */
        value |= term->nodes && term->nodes < nodes;
        group->value = after_or ? group->value || value : group->value && value;
    }
    return groups[0].value;
}

const char *gp_constraint_write(const gp_constraint *constraint, bool with_counts, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    for (size_t i = 0; i < constraint->count; i++) {
        const gp_term *term = &constraint->items[i];
        bool bracket = *term->text.start == '[' || *term->text.start == ']';
        if (i && term[-1].kind != GP_TERM_OPEN && term->kind != GP_TERM_CLOSE)
            gp_text_add(&text, term->after_or || (term[-1].nodes && !with_counts) ? "|" : "&");
        if (with_counts || !bracket)
            gp_text_add_span(&text, term->text);
        if (with_counts && term->nodes)
            gp_text_printf(&text, "*%ju", term->nodes);
    }
    return text.bytes;
}
