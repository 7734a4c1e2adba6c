/* gpu-policy init: a first policy, from the nodes that Slurm has. */
#include "cli/cluster/live.h"

static json_t *model_entry(const gp_node_gpus *gpus)
{
    if (!*gpus->gres_type)
        return json_pack("{ss}", "comment",
                         "Slurm knows no type for these GPUs. Give each kind its own name here.");
    const gp_model *model = gpus->model;
    const char *memory = model->gpu_memory_mib ? cli_size(model->gpu_memory_mib) : NULL;
    if (model->slice)
        return json_pack("{sb ss*}", "slice", true, "gpu_memory", memory);
    if (model->most_gpu_memory_mib > model->gpu_memory_mib)
        return json_pack("{ss}", "comment",
                         cli_format("Sold with %s to %s. Counts as %s until you give gpu_memory.",
                                    memory, cli_size(model->most_gpu_memory_mib), memory));
    return json_pack("{s[]}", "aliases");
}

static json_t *first_rules(const gp_cluster *cluster)
{
    json_t *rules = json_pack("[{ss ss}]", "mode", "audit", "comment",
                              "Only logs. Change to warn, and then to enforce.");
    bool lacks_default = false;
    GP_EACH (each, cluster->partitions)
        if (each->node_count > each->nodes_without_gpus && each->tracks_memory)
            lacks_default |=
                !each->def_mem_per_cpu && !each->def_mem_per_node && !each->def_mem_per_gpu;
    if (lacks_default)
        cli_json_append(rules,
                        json_pack("{s[s] ss}", "fill", "memory", "comment",
                                  "Or Slurm gives a job without --mem all the node's memory."));
    return rules;
}

static json_t *policy_of(const slurm_cluster *cluster, entry_list entries)
{
    json_t *types = gres_node_types(entries, cli_flag("--gres"), cluster), *models = json_object();
    GP_EACH (nodes, entries)
        GP_EACH_OF (gpus, nodes->like->models, nodes->like->model_count)
            cli_json_set(models, entry_model_key(gpus->gres_type, NULL), model_entry(gpus));
    return json_pack("{si sb so so so}", "version", 1, "discover", true, "models", models,
                     "node_types", types, "rules", first_rules(cluster->facts));
}

static cli_status run(void)
{
    slurm_cluster cluster = cluster_ask();
    entry_list entries = entry_list_of(cluster.facts, NULL);
    if (!entries.count)
        cli_fault("no node in any partition has Gres=gpu; `gpu-policy topology` writes the lines "
                  "for slurm.conf and gres.conf");
    const char *text = entry_laid_out(policy_of(&cluster, entries));

    /* Slurm allows some things that a policy does not, such as types that differ only in case. */
    const cli_policy_file *file = cli_policy_of("", gp_span_of(text));
    puts(text);
    if (file->policy)
        return CLI_GOOD;
    GP_EACH_OF (finding, file->findings.items, file->findings.count)
        cli_error("line %u needs fixing by hand: %s", finding->place.line, finding->text);
    return CLI_FAULTS;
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
