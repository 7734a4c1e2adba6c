/* Spells the GPU options as the TRES lists that a client sends. */
#include "client.h"

#include <string.h>

#include "policy/slurm/notation.h"

/* "a100:2,v100:1" becomes "gres/gpu:a100:2,gres/gpu:v100:1". */
static void add_gpus(gp_text *list, const gp_client_state *state, gp_option option)
{
    gp_span rest = gp_span_of(state->options->values[option]);
    for (gp_span item; gp_span_next(&rest, ',', &item);) {
        gp_text_add_item(list, ",", gp_span_of(state->quirks->gres_prefix));
        gp_text_add(list, "gpu:");
        gp_text_add_span(list, item);
    }
}

static const char *gpu_list(const gp_client_state *state, gp_option option)
{
    gp_text list = gp_text_in(state->arena);
    add_gpus(&list, state, option);
    return list.bytes;
}

static const char *write_per_node(gp_client_state *state)
{
    const char *gres = state->options->values[GP_OPT_GRES];
    gp_text list = gp_text_in(state->arena);
    add_gpus(&list, state, GP_OPT_GPUS_PER_NODE);
    if (gres && gp_span_is_any_case(gp_span_of(gres), "none"))
        gres = NULL;
    for (; gres; gres = strchr(gres, ',') ? strchr(gres, ',') + 1 : NULL) {
        gp_span item = {gres, strcspn(gres, ",")};
        gp_span_skip(&item, state->quirks->gres_prefix);
        gp_text_add_item(&list, ",", gp_span_of(state->quirks->gres_prefix));
        gp_text_add_span(&list, item);
        if (state->quirks->client.refuses_two_per_node &&
            state->options->values[GP_OPT_GPUS_PER_NODE] && gp_span_skip(&item, "gpu"))
            return "--gres=gpu and --gpus-per-node cannot be used together";
    }
    state->job->tres[GP_PER_NODE] = list.bytes;
    return NULL;
}

bool gp_client_task_cpus(const char *list, uint64_t *cpus)
{
    gp_span rest = gp_span_of(list);
    for (gp_span item; gp_span_next(&rest, ',', &item);) {
        if (!gp_span_skip(&item, "cpu=") && !gp_span_skip(&item, "cpu:"))
            continue;
        if (!gp_read_count(item, cpus))
            *cpus = 0;
        return true;
    }
    return false;
}

static const char *read_task_cpus(gp_client_state *state)
{
    const char *const *values = state->options->values;
    const char *typed = values[GP_OPT_TRES_PER_TASK];
    uint64_t cpus;
    if (typed && values[GP_OPT_GPUS_PER_TASK] && strstr(typed, "gpu"))
        return "GPUs in --tres-per-task and --gpus-per-task cannot be used together";
    if (!gp_client_task_cpus(typed, &cpus))
        return NULL;
    if (values[GP_OPT_CPUS_PER_TASK] || values[GP_OPT_CPUS_PER_GPU])
        return "CPUs in --tres-per-task cannot be used with --cpus-per-task or --cpus-per-gpu";
    if (!cpus || cpus > INT32_MAX)
        return gp_client_invalid(state, GP_OPT_TRES_PER_TASK);
    state->job->cpus_per_task = (uint32_t)cpus;
    state->job->flags |= GP_JOB_CPUS_SET;
    return NULL;
}

/* Newer clients put each type in front of the last, and drop one whose count they cannot read. */
static void add_task_gpus(gp_text *list, const gp_client_state *state)
{
    const gp_client_quirks *client = &state->quirks->client;
    gp_span rest = gp_span_of(state->options->values[GP_OPT_GPUS_PER_TASK]);
    if (client->one_type_per_task && !gp_span_next(&(gp_span){rest.start, rest.length}, ',', &rest))
        return;
    while (rest.length) {
        const char *comma = memrchr(rest.start, ',', rest.length);
        const char *start = comma ? comma + 1 : rest.start;
        gp_span item = {start, (size_t)(rest.start + rest.length - start)};
        rest.length -= item.length + (comma != NULL);

        gp_span type = {item.start, strcspn(item.start, ":=,")};
        bool typed = type.length < item.length;
        gp_span digits = {typed ? type.start + type.length + 1 : item.start, 0};
        digits.length = strspn(digits.start, "0123456789");
        uint64_t count;
        if (!gp_read_count(digits, &count) || !count)
            continue;
        gp_text_add_item(list, ",", gp_span_of(typed ? "gres/gpu:" : "gres/gpu"));
        gp_text_add_span(list, (gp_span){type.start, typed ? type.length : 0});
        gp_text_printf(list, "%s%ju", client->task_count_mark, count);
    }
}

static const char *per_task_list(const gp_client_state *state)
{
    const char *const *values = state->options->values;
    const char *mark = state->quirks->client.task_count_mark;
    gp_text list = gp_text_in(state->arena);
    if (mark && values[GP_OPT_CPUS_PER_TASK])
        gp_text_printf(&list, "cpu%s%u", mark, state->job->cpus_per_task);
    if (mark)
        add_task_gpus(&list, state);

    gp_span rest = gp_span_of(values[GP_OPT_TRES_PER_TASK]);
    for (gp_span item; gp_span_next(&rest, ',', &item);) {
        bool respelled = mark && gp_span_skip(&item, "gres:");
        gp_text_add_item(&list, ",", gp_span_of(respelled ? "gres/" : ""));
        gp_text_add_span(&list, item);
    }
    if (!mark)
        add_gpus(&list, state, GP_OPT_GPUS_PER_TASK);
    return list.bytes;
}

const char *gp_client_write_tres(gp_client_state *state)
{
    gp_job *job = state->job;
    const char *refusal = read_task_cpus(state);
    if (refusal)
        return refusal;
    job->tres[GP_PER_JOB] = gpu_list(state, GP_OPT_GPUS);
    job->tres[GP_PER_SOCKET] = gpu_list(state, GP_OPT_GPUS_PER_SOCKET);
    job->tres[GP_PER_TASK] = per_task_list(state);
    if (state->cpus_per_gpu)
        job->cpus_per_tres =
            gp_tres_for_each_gpu(state->arena, state->quirks->gres_prefix, state->cpus_per_gpu);
    if (state->options->values[GP_OPT_MEM_PER_GPU])
        job->mem_per_tres =
            gp_tres_for_each_gpu(state->arena, state->quirks->gres_prefix, state->mem_per_gpu_mib);
    return write_per_node(state);
}
