/* Starts an evaluation, and answers the questions that several stages have of it. */
#include "eval.h"

gp_eval *gp_eval_start(gp_pass pass, const gp_job *job)
{
    gp_eval *eval = GP_NEW(pass.arena, gp_eval, 1);
    if (!eval)
        return NULL;
    eval->policy = pass.policy;
    eval->site = pass.site;
    eval->arena = pass.arena;
    eval->pass = pass;
    eval->sender = (gp_sender){pass.policy,           pass.site,
                               &eval->request.job,    pass.arena,
                               .trials = pass.trials, .effort = pass.effort};
    eval->faults =
        gp_request_read(pass.policy, &pass.site->quirks, job, pass.arena, &eval->request);
    eval->request.wants_share = pass.wants_share;
    eval->request.has_our_edits = pass.kind != GP_SUBMISSION || pass.is_settled;
    return eval;
}

uint32_t gp_minutes_in(const gp_pass *pass, const gp_job *job, const char *partition)
{
    const gp_site *site = pass->site;
    if (job->minutes || pass->time_is_unknown)
        return job->minutes;
    const gp_live_partition *live = gp_cluster_partition(pass->policy->cluster, partition);
    if (live)
        return live->default_minutes;
    return site->default_minutes ? site->default_minutes(site->context, partition) : 0;
}

bool gp_step_repeats(const gp_gres_request *gres, uint32_t flags)
{
    return gres->per[GP_PER_SOCKET] || gres->per[GP_PER_TASK] || gres->per[GP_PER_JOB] ||
           flags & GP_JOB_GPUS_PER_NODE;
}

bool gp_type_is_fixed(const gp_eval *eval, const gp_gres_request *gres)
{
    uint32_t flags = eval->request.job.flags;
    if (!gres->type.length)
        return false;
    if (eval->pass.is_settled)
        return gp_map_find(&eval->policy->index->gres_types, gres->type);
    if (!(flags & GP_JOB_INTERACTIVE) || flags & GP_JOB_DETACHED)
        return false;
    /* Before 23.02, srun's step asks for the --gres that the user typed, not for the job's. */
    bool srun_repeats_gres = flags & GP_JOB_SRUN && !eval->site->quirks.srun_takes_job_gres;
    return srun_repeats_gres || gp_step_repeats(gres, flags);
}

bool gp_has_enough_hosts(const gp_eval *eval, gp_candidates candidates)
{
    const gp_candidate *previous = NULL;
    uint64_t hosts = 0;
    GP_EACH (each, candidates) {
        bool starts_partition = !previous || previous->partition != each->partition;
        if (starts_partition)
            hosts = 0;
        if (starts_partition || previous->node != each->node)
            hosts = gp_plus(hosts, gp_hosts_open(eval->policy, &eval->filter, each->node));
        if (hosts >= each->asked.nodes)
            return true;
        previous = each;
    }
    return false;
}

uint64_t gp_options_used(const gp_job *job, const gp_slurm_quirks *quirks, gp_arena *arena)
{
    gp_options options;
    uint64_t used = 0;
    gp_options_from_job(job, quirks, GP_LIKELIEST, arena, &options);
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        used |= (uint64_t)(options.values[option] != NULL) << option;
    return job->flags & GP_JOB_ALL_MEMORY ? used | GP_BIT(GP_OPT_ALL_MEMORY) : used;
}
