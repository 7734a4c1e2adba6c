/* gpu-policy init: a first policy, from the nodes that Slurm has. */
#include "cli/cluster/live.h"

static json_t *model_entry(const gp_node_gpus *gpus, gp_arena *arena)
{
    if (!*gpus->gres_type)
        return json_pack("{ss}", "comment",
                         "Slurm knows no type for these GPUs. Give each kind its own name here.");
    const gp_model *model = gpus->model;
    const char *memory = model->gpu_memory_mib ? cli_size(arena, model->gpu_memory_mib) : NULL;
    if (model->slice)
        return json_pack("{sb ss*}", "slice", true, "gpu_memory", memory);
    if (model->most_gpu_memory_mib > model->gpu_memory_mib)
        return json_pack("{ss}", "comment",
                         gp_format(arena,
                                   "Sold with %s to %s. Counts as %s until you give gpu_memory.",
                                   memory, cli_size(arena, model->most_gpu_memory_mib), memory));
    return json_pack("{s[]}", "aliases");
}

/* Whether Slurm gives all of a node's memory to a GPU job that names no amount, anywhere. */
static bool lacks_default_memory(const gp_cluster *cluster)
{
    GP_EACH (each, cluster->partitions) {
        bool has_default = each->def_mem_per_cpu || each->def_mem_per_node || each->def_mem_per_gpu;
        if (each->node_count > each->nodes_without_gpus && each->tracks_memory && !has_default)
            return true;
    }
    return false;
}

static json_t *first_rules(const gp_cluster *cluster)
{
    json_t *rules = cli_need(json_pack("[{ss ss}]", "mode", "audit", "comment",
                                       "Only logs. Change to warn, and then to enforce."));
    if (lacks_default_memory(cluster))
        cli_json_append(rules,
                        json_pack("{s[s] ss}", "fill", "memory", "comment",
                                  "Or Slurm gives a job without --mem all the node's memory."));
    return rules;
}

static json_t *policy_of(const gp_cluster *cluster, entry_list entries, gp_arena *arena)
{
    json_t *models = cli_need(json_object()), *types = cli_need(json_object());
    for (size_t i = 0; i < entries.count; i++) {
        const gp_node_type *like = entries.items[i]->like;
        for (size_t j = 0; j < like->model_count; j++)
            cli_json_set(models, entry_model_key(like->models[j].gres_type, NULL, arena),
                         model_entry(&like->models[j], arena));
        cli_json_set(types, like->name, entry_of_nodes(entries.items[i], NULL, arena));
    }
    return cli_need(json_pack("{si sb so so so}", "version", 1, "discover", true, "models", models,
                              "node_types", types, "rules", first_rules(cluster)));
}

/* Slurm allows some things that a policy does not, such as two types that differ only in case. */
static bool report_errors(const char *text)
{
    gp_findings findings = {0};
    bool valid = cli_policy_of(gp_span_of(text), &findings) != NULL;
    for (size_t i = 0; !valid && i < findings.count; i++)
        cli_error("line %u needs fixing by hand: %s", findings.items[i].place.line,
                  findings.items[i].text);
    gp_findings_free(&findings);
    return valid;
}

static cli_status run(const cli_call *call)
{
    slurm_cluster cluster;
    const char *why = cluster_ask(call->arena, &cluster);
    if (why)
        return cli_error("%s", why);
    entry_list entries = entry_list_of(cluster.facts, NULL, call->arena);
    if (!entries.count) {
        cli_error("no node in any partition has Gres=gpu; `gpu-policy topology` writes the lines "
                  "for slurm.conf and gres.conf");
        return CLI_FAULTS;
    }
    json_t *policy = policy_of(cluster.facts, entries, call->arena);
    cli_status status = gres_add_links(json_object_get(policy, "node_types"),
                                       cli_flag_value(call, "--gres"), &cluster, call->arena);
    const char *text = entry_laid_out(policy, call->arena);
    json_decref(policy);
    cli_need_arena(call->arena);
    if (status == CLI_WRONG_CALL)
        return status;
    printf("%s\n", text);
    return report_errors(text) ? status : CLI_FAULTS;
}

const cli_command cli_init = {
    .name = "init",
    .summary = "write a first policy from the live cluster",
    .details =
        "Prints a policy with a node type for each kind of GPU node that Slurm has, and that\n"
        "discovers those to come. It is in audit mode, so it only logs until you change that.",
    .example = "gpu-policy init > gpu_policy.json",
    .flags = {{"--gres", "FILE", "take links from this gres.conf, or saved output of slurmd -G"},
              {"--json", NULL, "changes nothing: a policy is JSON already"}},
    .run = run,
};
