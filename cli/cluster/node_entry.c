/* What init, topology and check --cluster all write: node types. */
#include "node_entry.h"

#include <stdlib.h>
#include <string.h>

enum { SLICES_OF_A_GPU = 7, LINE_COLUMNS = 96, INDENT = 2, MAX_SLICE_GIB = 1 << 16 };

typedef struct {
    uint64_t sevenths, gib;
} mig_profile;

/* Finds "3g.20gb" in a type such as "nvidia_a100_3g.20gb" or "1g.10gb+me". */
static bool read_profile(const char *type, mig_profile *profile)
{
    for (const char *g = type; (g = strstr(g, "g.")); g++) {
        gp_span gib = {g + 2, strspn(g + 2, "0123456789")};
        if (g > type && gp_read_count((gp_span){g - 1, 1}, &profile->sevenths) &&
            profile->sevenths && gp_read_count(gib, &profile->gib) && profile->gib &&
            profile->gib < MAX_SLICE_GIB && !strncmp(gib.start + gib.length, "gb", 2))
            return true;
    }
    return false;
}

static uint64_t sevenths_of(const char *type)
{
    mig_profile profile;
    return read_profile(type, &profile) ? profile.sevenths : SLICES_OF_A_GPU;
}

static json_t *entry_size(uint64_t mib, gp_arena *arena)
{
    return json_string(cli_size(arena, mib));
}

json_t *entry_of_slice(const char *gres_type, gp_arena *arena)
{
    mig_profile profile;
    if (!read_profile(gres_type, &profile))
        return NULL;
    return cli_need(
        json_pack("{sb so}", "slice", true, "gpu_memory", entry_size(profile.gib << 10, arena)));
}

/* Lower case, since a policy's names match in any case and Slurm's do not. */
const char *entry_model_key(const char *gres_type, const gp_policy *policy, gp_arena *arena)
{
    if (!*gres_type)
        return UNTYPED_MODEL;
    const gp_model *known = policy ? gp_policy_model(policy, gp_span_of(gres_type)) : NULL;
    if (known)
        return known->key;
    char *key = cli_copy(arena, gp_span_of(gres_type));
    for (char *letter = key; *letter; letter++)
        *letter = gp_lower(*letter);
    return key;
}

static void set_gpus(json_t *entry, const slurm_gres *gres, const gp_policy *policy,
                     gp_arena *arena)
{
    json_t *counts = cli_need(json_object()), *types = cli_need(json_object());
    bool renamed = false;
    for (size_t i = 0; i < gres->count; i++) {
        const char *key = entry_model_key(gres->items[i].type, policy, arena);
        cli_json_set(counts, key, json_integer(gres->items[i].count));
        cli_json_set(types, key, cli_json_string(gres->items[i].type));
        renamed |= strcmp(key, gres->items[i].type) != 0;
    }
    cli_json_set(entry, "gpus", counts);
    if (renamed)
        cli_json_set(entry, "gres_type",
                     gres->count == 1 ? cli_json_string(gres->items[0].type) : json_incref(types));
    json_decref(types);
}

/* Equal shares would give the smallest MIG slice as much as a whole GPU beside it. */
static void set_slice_shares(json_t *entry, const node_group *group, const gp_policy *policy,
                             gp_arena *arena)
{
    const slurm_gres *gres = &group->like->gpus;
    uint64_t total = 0;
    bool unequal = false;
    for (size_t i = 0; i < gres->count; i++) {
        total += gres->items[i].count * sevenths_of(gres->items[i].type);
        unequal |= sevenths_of(gres->items[i].type) != sevenths_of(gres->items[0].type);
    }
    if (!unequal || !total)
        return;
    json_t *cpus = cli_need(json_object()), *memory = cli_need(json_object());
    for (size_t i = 0; i < gres->count; i++) {
        const char *key = entry_model_key(gres->items[i].type, policy, arena);
        uint64_t part = sevenths_of(gres->items[i].type);
        uint64_t thousandths = part * group->like->cpus * 1000 / total;
        uint64_t mib = part * group->least_mib / total;
        cli_json_set(cpus, key,
                     thousandths % 1000 ? json_real((double)thousandths / 1000)
                                        : json_integer((json_int_t)thousandths / 1000));
        cli_json_set(memory, key, entry_size(mib ? mib : 1, arena));
    }
    cli_json_set(entry, "cpus_per_gpu", cpus);
    cli_json_set(entry, "memory_per_gpu", memory);
}

json_t *entry_of_group(const node_group *group, const gp_policy *policy, gp_arena *arena)
{
    const slurm_node *node = group->like;
    json_t *entry = cli_need(json_object());
    if (group->hosts.count)
        cli_json_set(entry, "hosts", cli_json_string(host_list_of(group->hosts, arena)));
    set_gpus(entry, &node->gpus, policy, arena);
    cli_json_set(entry, "cpus", json_integer(node->cpus));
    /* 1 MiB is Slurm's figure for a node whose RealMemory nobody gave. */
    if (group->least_mib > 1)
        cli_json_set(entry, "memory", entry_size(group->least_mib, arena));
    set_slice_shares(entry, group, policy, arena);
    if (group->least_mib <= 1)
        json_object_del(entry, "memory_per_gpu");
    cli_json_set(entry, "sockets", json_integer(node->sockets));
    if (node->threads_per_core > 1)
        cli_json_set(entry, "threads_per_core", json_integer(node->threads_per_core));
    if (node->partitions.count)
        cli_json_set(entry, "partitions", cli_json_names(node->partitions));
    if (group->features.count)
        cli_json_set(entry, "features", cli_json_names(group->features));
    return entry;
}

const char *entry_name(const node_group *group, gp_map *taken, gp_arena *arena)
{
    const slurm_gres *gres = &group->like->gpus;
    gp_text stem = gp_text_in(arena);
    for (size_t i = 0; i < gres->count; i++)
        gp_text_printf(&stem, "%s%ux-%s", i ? "-" : "", gres->items[i].count,
                       entry_model_key(gres->items[i].type, NULL, arena));
    const char *name = gp_text_string(&stem);
    for (unsigned number = 2; !name_set_add(taken, name, arena); number++)
        name = gp_format(arena, "%s-%u", gp_text_string(&stem), number);
    return name;
}

const char *entry_on_one_line(const json_t *value, gp_arena *arena)
{
    char *dumped = cli_need(json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9)));
    const char *line = cli_copy(arena, gp_span_of(dumped));
    free(dumped);
    return line;
}

static void start_line(gp_text *text, size_t depth)
{
    gp_text_add(text, "\n");
    for (size_t i = 0; i < depth * INDENT; i++)
        gp_text_add(text, " ");
}

static void lay_out(gp_text *text, const json_t *value, size_t depth)
{
    const char *whole = entry_on_one_line(value, text->arena);
    const char *line = strrchr(gp_text_string(text), '\n');
    bool is_object = json_is_object(value);
    if (!(is_object || json_is_array(value)) ||
        (line && strlen(line) + strlen(whole) < LINE_COLUMNS)) {
        gp_text_add(text, whole);
        return;
    }
    gp_text_add(text, is_object ? "{" : "[");
    void *member = json_object_iter((json_t *)value);
    for (size_t i = 0; i < json_object_size(value) + json_array_size(value); i++) {
        gp_text_add(text, i ? "," : "");
        start_line(text, depth + 1);
        if (!is_object) {
            lay_out(text, json_array_get(value, i), depth + 1);
            continue;
        }
        json_t *key = cli_json_string(json_object_iter_key(member));
        gp_text_printf(text, "%s: ", entry_on_one_line(key, text->arena));
        json_decref(key);
        lay_out(text, json_object_iter_value(member), depth + 1);
        member = json_object_iter_next((json_t *)value, member);
    }
    start_line(text, depth);
    gp_text_add(text, is_object ? "}" : "]");
}

const char *entry_laid_out(const json_t *value, gp_arena *arena)
{
    gp_text text = gp_text_in(arena);
    lay_out(&text, value, 0);
    return gp_text_string(&text);
}
