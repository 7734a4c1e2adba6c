/* gpu-policy init: a first policy, from the nodes that Slurm has. */
#include <string.h>

#include "cli/cluster/drift.h"
#include "cli/cluster/node_entry.h"

/* More kinds than this of the same hardware come from features that name racks or switches. */
enum { MAX_KINDS_BY_FEATURE = 4 };

static gp_map all_features(const slurm_cluster *cluster, gp_arena *arena)
{
    gp_map features = {0};
    for (size_t i = 0; i < cluster->nodes.count; i++)
        for (size_t j = 0; j < cluster->nodes.items[i].features.count; j++)
            name_set_add(&features, cluster->nodes.items[i].features.items[j], arena);
    return features;
}

/* How many groups have the hardware of `group`, and also `feature` unless that is NULL. */
static size_t count_kinds(node_groups groups, const node_group *group, const char *feature)
{
    size_t kinds = 0;
    for (size_t i = 0; i < groups.count; i++)
        kinds += !strcmp(groups.items[i].hardware, group->hardware) &&
                 (!feature || gp_names_hold(&groups.items[i].features, gp_span_of(feature)));
    return kinds;
}

/* A feature that a policy lists nowhere may hold anywhere, so leaving one out is always safe. */
static node_groups group_for_people(const slurm_cluster *cluster, gp_arena *arena)
{
    gp_map counted = all_features(cluster, arena);
    node_groups fine = node_groups_of(cluster, NULL, &counted, arena);
    for (const node_group *group = fine.items; group < fine.items + fine.count; group++) {
        size_t kinds = count_kinds(fine, group, NULL);
        for (size_t i = 0; kinds > MAX_KINDS_BY_FEATURE && i < group->features.count; i++) {
            const char *feature = group->features.items[i];
            if (gp_map_find(&counted, gp_span_of(feature)) &&
                count_kinds(fine, group, feature) < kinds)
                *(void **)cli_need(gp_map_place(&counted, arena, feature)) = NULL;
        }
    }
    return node_groups_of(cluster, NULL, &counted, arena);
}

static json_t *model_entry(const char *gres_type, gp_arena *arena)
{
    if (!*gres_type)
        return json_pack("{ss}", "comment",
                         "Slurm knows no type for these GPUs. Give each kind its own name here.");
    json_t *slice = entry_of_slice(gres_type, arena);
    return slice ? slice : json_pack("{s[]}", "aliases");
}

static json_t *first_rules(const slurm_cluster *cluster, node_groups groups)
{
    json_t *rules = cli_need(json_pack("[{ss ss}]", "mode", "audit", "comment",
                                       "Only logs. Change to warn, and then to enforce."));
    bool takes_all = false;
    for (size_t i = 0; i < groups.count; i++)
        for (size_t j = 0; j < groups.items[i].like->partitions.count; j++)
            takes_all |= default_memory_is_whole_node(
                cluster, cluster_partition(cluster, groups.items[i].like->partitions.items[j]));
    if (takes_all)
        cli_json_append(rules,
                        json_pack("{s[s] ss}", "fill", "memory", "comment",
                                  "Or Slurm gives a job without --mem all the node's memory."));
    return rules;
}

static json_t *policy_of(const slurm_cluster *cluster, node_groups groups, gp_arena *arena)
{
    json_t *models = cli_need(json_object()), *types = cli_need(json_object());
    gp_map names = {0};
    for (const node_group *group = groups.items; group < groups.items + groups.count; group++) {
        const slurm_gres *gres = &group->like->gpus;
        for (size_t i = 0; i < gres->count; i++)
            cli_json_set(models, entry_model_key(gres->items[i].type, NULL, arena),
                         model_entry(gres->items[i].type, arena));
        cli_json_set(types, entry_name(group, &names, arena), entry_of_group(group, NULL, arena));
    }
    return cli_need(json_pack("{si ss so so so}", "version", 1, "comment",
                              "Slurm does not show NVLink: add that from `gpu-policy topology`.",
                              "models", models, "node_types", types, "rules",
                              first_rules(cluster, groups)));
}

/* Slurm allows some things that a policy does not, such as two types that differ only in case. */
static bool report_errors(const char *text)
{
    gp_findings findings = {0};
    gp_policy *policy = gp_policy_load(text, strlen(text), &findings);
    bool valid = policy != NULL;
    for (size_t i = 0; !valid && i < findings.count; i++)
        cli_error("line %u needs fixing by hand: %s", findings.items[i].place.line,
                  findings.items[i].text);
    gp_policy_free(policy);
    gp_findings_free(&findings);
    return valid;
}

static cli_status run(const cli_call *call)
{
    slurm_cluster cluster;
    const char *why = cluster_ask(call->arena, &cluster);
    if (why) {
        cli_error("%s", why);
        return CLI_WRONG_CALL;
    }
    node_groups groups = group_for_people(&cluster, call->arena);
    if (!groups.count) {
        cli_error("no node in any partition has Gres=gpu; `gpu-policy topology` writes the lines "
                  "for slurm.conf and gres.conf");
        return CLI_FAULTS;
    }
    json_t *policy = policy_of(&cluster, groups, call->arena);
    const char *text = entry_laid_out(policy, call->arena);
    json_decref(policy);
    cli_need_arena(call->arena);
    printf("%s\n", text);
    return report_errors(text) ? CLI_GOOD : CLI_FAULTS;
}

const cli_command cli_init = {
    .name = "init",
    .summary = "write a first policy from the live cluster",
    .details =
        "Prints a policy with a node type for each kind of GPU node that Slurm has. It is in\n"
        "audit mode, so it only logs until you change that.",
    .example = "gpu-policy init > gpu_policy.json",
    .flags = {{"--json", NULL, "changes nothing: a policy is JSON already"}},
    .run = run,
};
