/* Warnings about one node type: its shares, its figures and its NVLink layout. */
#include "linter.h"
#include "policy/fit/size.h"

static const uint64_t odd_counts = UINT64_C(0x5555555555555555); /* in allowed_gpus_per_node */

/* With shares by count, the most that jobs of one size can take when they fill the node's GPUs. */
static uint64_t sum_of_shares(const gp_node_type *node, gp_resource resource)
{
    const uint64_t *by_count = node->by_gpu_count[resource];
    uint64_t sum = 0;
    for (size_t i = 0; !by_count && i < node->model_count; i++)
        sum += node->models[i].count * gp_lint_share(&node->models[i], resource);
    for (uint32_t size = 1; by_count && size <= node->gpus; size++) {
        uint64_t rest = node->gpus % size ? by_count[node->gpus % size - 1] : 0;
        sum = gp_max(sum, node->gpus / size * by_count[size - 1] + rest);
    }
    return sum;
}

static void check_shares(gp_linter *linter, const gp_node_type *node, gp_resource resource)
{
    uint64_t total = gp_node_total(node, resource), sum = sum_of_shares(node, resource);
    if (total && sum > total)
        gp_warn(linter, "",
                "the shares add up to %s, but the node has %s, so jobs within their share can "
                "leave GPUs unusable; lower '%s_%s'",
                gp_lint_amount(linter, resource, sum), gp_lint_amount(linter, resource, total),
                resource == GP_CPUS ? "cpus" : "memory",
                node->by_gpu_count[resource] ? "by_gpu_count" : "per_gpu");
}

static void check_cores(gp_linter *linter, const gp_node_type *node)
{
    uint32_t cores = node->cpus / node->threads_per_core;
    if (node->cpus % node->threads_per_core)
        gp_warn(linter, "cpus",
                "%u CPUs are not whole cores of %u threads; take 'cpus' and 'threads_per_core' "
                "from scontrol show node",
                node->cpus, node->threads_per_core);
    else if (node->cpus && cores < node->gpus)
        gp_warn(linter, "cpus",
                "each job takes at least a core, and there are %u for %u GPUs, so some GPUs can be "
                "left unusable; check 'cpus' and 'threads_per_core'",
                cores, node->gpus);
}

static void check_node_gpus(gp_linter *linter, const gp_node_gpus *node_gpus)
{
    const gp_node_type *node = node_gpus->node;
    const gp_model *model = node_gpus->model;
    if (node->max_cuda.text && node->max_cuda.number < model->min_cuda.number)
        gp_warn(linter, "max_cuda",
                "its driver runs CUDA up to %s, but %s needs %s or later, so no -C cuda:VERSION "
                "can choose it; correct 'max_cuda' or 'min_cuda'",
                node->max_cuda.text, model->key, model->min_cuda.text);
    for (const gp_node_gpus *other = node->models; other < node_gpus; other++) {
        if (!gp_same_text(other->gres_type, node_gpus->gres_type))
            continue;
        gp_warn(linter, "gres_type",
                "Slurm cannot tell its %s from its %s, so a job may get either; give each its own "
                "Type in gres.conf, and say so in 'gres_type'",
                other->model->key, model->key);
        return;
    }
}

/* Whether the rules want links here for an ordinary job, and let others leave them broken. */
static bool lacks_guarantee(gp_linter *linter, const gp_node_type *node, bool evens_suffice)
{
    for (size_t i = 0; i < gp_max(node->partitions.count, 1); i++)
        GP_EACH_OF (gpus, node->models, node->model_count) {
            const char *partition = node->partitions.count ? node->partitions.items[i] : NULL;
            gp_settings settings;
            gp_settings_for(linter->policy, &(gp_site){0}, &(gp_job){0}, partition, gpus,
                            &linter->arena, &settings);
            uint64_t allowed = gp_setting_number(&settings, GP_SET_ALLOWED_GPUS_PER_NODE);
            bool keeps_pairs = evens_suffice && allowed && !(allowed & odd_counts);
            if (gp_wants_link(node, &settings, 3) ||
                (gp_wants_link(node, &settings, 2) && !keeps_pairs))
                return true;
        }
    return false;
}

static void check_nvlink(gp_linter *linter, const gp_node_type *node)
{
    bool has_pairs = node->nvlink == GP_NVLINK_PAIRS;
    if ((!has_pairs && node->nvlink != GP_NVLINK_PARTIAL) ||
        !lacks_guarantee(linter, node, has_pairs))
        return;
    gp_warn(
        linter, "nvlink",
        "linked pairs are not guaranteed: %s; for a guarantee, use the lines of `gpu-policy "
        "topology --socket-per-group`",
        has_pairs
            ? "a socket holds several, so jobs with one GPU can leave two that are not linked"
            : "some GPUs are unlinked, so a job gets a pair only if one is free beside its CPUs");
}

void gp_lint_hardware(gp_linter *linter)
{
    GP_EACH_OF (node, linter->policy->node_types, linter->policy->node_type_count) {
        gp_lint_enter(linter, node->place, "node_types", node->name);
        check_shares(linter, node, GP_CPUS);
        check_shares(linter, node, GP_MEMORY);
        check_cores(linter, node);
        for (size_t j = 0; j < node->model_count; j++)
            check_node_gpus(linter, &node->models[j]);
        check_nvlink(linter, node);
    }
}
