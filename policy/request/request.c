/* Reads every spelling of a GPU request into one form, and writes that form back. */
#include "request.h"

#include <string.h>

#include "policy/slurm/notation.h"

/* Two names of one model are one type, as they will be once renamed. NULL: there are too many. */
static gp_gres_request *gres_for(gp_request *request, gp_span type, const gp_gpu_name *name)
{
    gp_gres_request *gres = request->gres;
    for (; gres < request->gres + request->gres_count; gres++)
        if (name && gres->name ? name->model == gres->name->model
                               : gp_span_equals(type, gres->type))
            return gres;
    if (request->gres_count == GP_MAX_GPU_TYPES)
        return NULL;
    request->gres_count++;
    *gres = (gp_gres_request){.type = type, .name = name};
    return gres;
}

/* As in Slurm, the last count that is not 0 wins. */
static gp_diagnostic *read_scope(const gp_policy *policy, gp_scope scope, gp_arena *arena,
                                 gp_request *request)
{
    gp_span rest = gp_span_of(request->job.tres[scope]);
    for (gp_tres item; gp_tres_next(&rest, &item);) {
        if (item.kind == GP_TRES_BROKEN_GPU)
            return gp_bad_request(arena, GP_UNREADABLE, item.whole);
        gp_span name = item.bare;
        request->gpu_part |= item.kind == GP_TRES_GPU_PART;
        request->gpus_said |= item.kind != GP_TRES_OTHER || gp_span_is_any_case(name, "none");
        if (item.kind == GP_TRES_GPU_PART && policy->index->has_shards &&
            gp_span_skip(&name, "shard")) {
            request->shards.name = gp_map_find(&policy->index->gpu_names, item.type);
            request->shards.per[scope] = item.count;
        }
        if (item.kind != GP_TRES_GPU || !item.count)
            continue;
        gp_gres_request *gres =
            gres_for(request, item.type, gp_map_find(&policy->index->gpu_names, item.type));
        if (!gres)
            return gp_bad_request(arena, GP_OVER_MANY, gp_span_of("GPU types"));
        gres->per[scope] = item.count;
    }
    return NULL;
}

/* Slurm also ties CPUs and memory to other resources, which would escape the share. */
static gp_diagnostic *read_per_gpu(const char *list, gp_arena *arena, uint64_t *amount)
{
    gp_span rest = gp_span_of(list);
    for (gp_tres item; gp_tres_next(&rest, &item);) {
        if (item.kind != GP_TRES_GPU)
            return gp_bad_request(arena, GP_UNREADABLE, item.whole);
        *amount = gp_max(*amount, item.count);
    }
    return NULL;
}

static gp_diagnostic *check_lengths(const gp_job *job, gp_arena *arena)
{
    const struct {
        const char *text, *name;
    } fields[] = {
        {job->tres[GP_PER_JOB], "--gpus"},
        {job->tres[GP_PER_NODE], "--gres"},
        {job->tres[GP_PER_SOCKET], "--gpus-per-socket"},
        {job->tres[GP_PER_TASK], "--gpus-per-task"},
        {job->constraint, "--constraint"},
        {job->prefer, "--prefer"},
        {job->partition, "--partition"},
        {job->account, "--account"},
        {job->qos, "--qos"},
        {job->reservation, "--reservation"},
    };
    for (size_t i = 0; i < GP_COUNT_OF(fields); i++)
        if (fields[i].text && strnlen(fields[i].text, GP_MAX_FIELD_BYTES + 1) > GP_MAX_FIELD_BYTES)
            return gp_bad_request(arena, GP_OVER_LONG, gp_span_of(fields[i].name));
    return NULL;
}

static const char *nearest_model(const gp_policy *policy, gp_span typed)
{
    gp_speller speller = {.typed = typed};
    GP_EACH_OF (model, policy->models, policy->model_count) {
        if (model->retired)
            continue;
        gp_speller_offer(&speller, model->key);
        for (size_t i = 0; i < model->aliases.count; i++)
            gp_speller_offer(&speller, model->aliases.items[i]);
    }
    GP_EACH (gpus, policy->index->all_gpus)
        if (!gpus->model->retired && *gpus->gres_type)
            gp_speller_offer(&speller, gpus->gres_type);
    const char *guess = gp_speller_guess(&speller);
    return guess ? gp_policy_model(policy, gp_span_of(guess))->key : NULL;
}

static gp_diagnostic *check_names(const gp_policy *policy, const gp_request *request,
                                  gp_arena *arena)
{
    gp_diagnostic *faults = NULL;
    GP_EACH_OF (gres, request->gres, request->gres_count) {
        if (!gres->type.length && request->gres_count > 1)
            return gp_bad_request(arena, GP_MIXED_TYPES, gres->type);
        if (!gres->type.length || (gres->name && !gres->name->model->retired))
            continue;
        gp_diagnostic_add(arena, &faults,
                          (gp_diagnostic){.code = gres->name ? GP_RETIRED_MODEL : GP_UNKNOWN_MODEL,
                                          .subject = gp_span_copy(arena, gres->type),
                                          .other = gres->name ? gres->name->model->retired
                                                              : nearest_model(policy, gres->type)});
    }
    return faults;
}

/* Clients fill in a CPU for each task or node by themselves; that is not the user speaking. */
static bool says_cpus(const gp_request *request)
{
    const gp_job *job = &request->job;
    uint64_t nodes = gp_max(job->min_nodes, 1);
    uint64_t tasks = gp_max(job->tasks, nodes * gp_max(job->tasks_per_node, 1));
    return job->flags & GP_JOB_CPUS_SET || job->cpus_per_task > 1 || request->cpus_per_gpu ||
           job->min_cpus_per_node > 1 || job->min_cpus > tasks;
}

gp_diagnostic *gp_request_read(const gp_policy *policy, const gp_slurm_quirks *quirks,
                               const gp_job *job, gp_arena *arena, gp_request *request)
{
    memset(request, 0, offsetof(gp_request, gres));
    request->job = *job;
    request->quirks = quirks;
    gp_diagnostic *faults = NULL;
    for (gp_scope scope = 0; !faults && scope < GP_SCOPE_COUNT; scope++)
        faults = read_scope(policy, scope, arena, request);
    if (request->gres_count)
        request->shards = (gp_gres_request){0}; /* Slurm refuses the two together */
    else if (gp_is_shard_job(request))
        gres_for(request, gp_span_of(""), request->shards.name)->per[GP_PER_NODE] = 1;
    else if (job->tasks_per_gpu)
        gres_for(request, gp_span_of(""), NULL)->per[GP_PER_JOB] =
            gp_over_up(gp_max(job->tasks, 1), job->tasks_per_gpu);

    gp_diagnostic *odd_cpus = read_per_gpu(job->cpus_per_tres, arena, &request->cpus_per_gpu);
    gp_diagnostic *odd_memory =
        read_per_gpu(job->mem_per_tres, arena, &request->memory_per_gpu_mib);
    if (job->nodelist && !job->max_nodes)
        gp_hostlist_count(gp_span_of(job->nodelist), &request->listed_hosts);
    request->cpus_said = says_cpus(request);

    if (faults || !request->gres_count)
        return faults;
    if (odd_cpus || odd_memory)
        return odd_cpus ? odd_cpus : odd_memory;
    faults = check_lengths(job, arena);
    return faults ? faults : check_names(policy, request, arena);
}

/* Whether Slurm would read in a list just these counts, each once, under these types. */
static bool says_just(const char *list, const gp_gres_request *all, size_t count, gp_scope scope,
                      const char *prefix)
{
    gp_span rest = gp_span_of(list);
    const gp_gres_request *gres = all, *end = all + count;
    for (gp_tres item;; gres++) {
        while (gres < end && !gres->per[scope])
            gres++;
        bool found = false;
        while (!found && gp_tres_next(&rest, &item))
            found = item.kind == GP_TRES_GPU && item.count;
        if (!found || gres == end)
            return !found && gres == end;
        if (!gp_span_is(item.prefix, prefix) || !gp_span_equals(item.type, gres->type) ||
            item.count != gres->per[scope])
            return false;
    }
}

static const char *write_list(const char *list, const gp_gres_request *all, size_t count,
                              gp_scope scope, const char *prefix, gp_arena *arena)
{
    if (says_just(list, all, count, scope, prefix))
        return list;
    gp_text text = gp_text_in(arena);
    gp_span rest = gp_span_of(list);
    for (gp_tres item; gp_tres_next(&rest, &item);)
        if (item.kind != GP_TRES_GPU && !gp_span_is_any_case(item.bare, "none"))
            gp_text_add_item(&text, ",", item.whole);
    GP_EACH_OF (gres, all, count)
        if (gres->per[scope])
            gp_tres_add_gpu(&text, gp_span_of(prefix), gres->type, gres->per[scope]);
    return text.bytes;
}

static const char *write_per_gpu(const char *list, uint64_t amount, const char *prefix,
                                 gp_arena *arena)
{
    gp_gres_request any = {.type = gp_span_of(""), .per = {amount}};
    return list || amount ? write_list(list, &any, 1, 0, prefix, arena) : NULL;
}

/* Slurm works these out itself. Written down, they keep the job's smaller steps from starting. */
static bool has_only_implied_gpus(const gp_request *request)
{
    const gp_job *job = &request->job;
    const gp_gres_request *gres = &request->gres[0];
    if (!gp_has_implied_gpus(request) || gres->type.length)
        return false;
    /*
     * Slurm deals out CPUs or memory for each GPU better beside written GPUs. A script gets those
     * only where our own figure would keep it from being updated, or even released.
     */
    bool is_stuck =
        request->quirks->amounts_need_written_gpus && !job->cpus_per_tres && !job->mem_per_tres;
    if ((request->cpus_per_gpu || request->memory_per_gpu_mib) &&
        (is_stuck || !gp_must_keep_gpus_implied(request)))
        return false;
    return !gres->per[GP_PER_NODE] && !gres->per[GP_PER_SOCKET] && !gres->per[GP_PER_TASK] &&
           gres->per[GP_PER_JOB] * job->tasks_per_gpu == job->tasks;
}

/* Slurm gives nothing for each shard, so what the job is given for its one GPU goes by node. */
static gp_job shard_job(const gp_request *request)
{
    gp_job job = request->job;
    if (request->cpus_per_gpu && !job.cpus_per_tres)
        job.min_cpus_per_node = (uint32_t)request->cpus_per_gpu;
    if (request->memory_per_gpu_mib && !job.mem_per_tres)
        job.mem_per_node_mib = request->memory_per_gpu_mib;
    return job;
}

gp_job gp_request_write(const gp_request *request, gp_arena *arena)
{
    gp_job job = request->job;
    const char *prefix = request->quirks->gres_prefix;
    if (!request->gres_count)
        return job;
    if (gp_is_shard_job(request))
        return shard_job(request);
    if (!has_only_implied_gpus(request))
        for (gp_scope scope = 0; scope < GP_SCOPE_COUNT; scope++)
            job.tres[scope] = write_list(job.tres[scope], request->gres, request->gres_count, scope,
                                         prefix, arena);
    job.cpus_per_tres = write_per_gpu(job.cpus_per_tres, request->cpus_per_gpu, prefix, arena);
    job.mem_per_tres = write_per_gpu(job.mem_per_tres, request->memory_per_gpu_mib, prefix, arena);
    return job;
}

bool gp_request_same(const gp_request *a, const gp_request *b)
{
    if (a == b)
        return true;
    if (a->gres_count != b->gres_count || a->cpus_per_gpu != b->cpus_per_gpu)
        return false;
    for (size_t i = 0; i < a->gres_count; i++)
        if (a->gres[i].name != b->gres[i].name ||
            memcmp(a->gres[i].per, b->gres[i].per, sizeof(a->gres[i].per)) != 0)
            return false;
    return gp_job_same(&a->job, &b->job);
}
