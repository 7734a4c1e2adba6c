/*
 * Fixes one fault at a time, and judges the job again, since each fix may change the others.
 * A figure is lowered only where the job's steps will follow.
 */
#include "layers.h"

#include "policy/fit/size.h"
#include "policy/slurm/notation.h"

enum { MOST_ROUNDS = 8 };

typedef struct {
    gp_job job;
    gp_pass pass;

    gp_diagnostic *notices;
} adjusting;

static bool is_adjustable(const gp_decision *decision)
{
    static const unsigned kinds[GP_CODE_COUNT] = {[GP_TOO_LONG] = 1U << GP_ADJUST_TIME,
                                                  [GP_TOO_SHORT] = 1U << GP_ADJUST_TIME,
                                                  [GP_TOO_MANY_CPUS] = 1U << GP_ADJUST_CPUS,
                                                  [GP_TOO_MUCH_MEMORY] = 1U << GP_ADJUST_MEMORY,
                                                  [GP_WRONG_PARTITION] = 1U << GP_ADJUST_PARTITION,
                                                  [GP_WHOLE_NODE] = 1U << GP_ADJUST_WHOLE_NODE};
    if (!decision->faults || !decision->wants_gpu || !decision->settings)
        return false;
    uint64_t allowed = gp_setting_number(decision->settings, GP_SET_ADJUST);
    for (const gp_diagnostic *fault = decision->faults; fault; fault = fault->next)
        if (!(kinds[fault->code] & allowed))
            return false;
    return true;
}

/* One notice for each option, however many rounds it takes. Returns whether the figure changed. */
static bool tell(adjusting *state, gp_option option, uint64_t from, uint64_t to)
{
    gp_diagnostic *notice = state->notices;
    while (notice && notice->option != option)
        notice = notice->next;
    if (notice && notice->variant == GP_NEW_FIGURE)
        notice->allowed = to;
    else
        gp_diagnostic_add(state->pass.arena, &state->notices,
                          (gp_diagnostic){.code = GP_ADJUSTED,
                                          .variant = GP_NEW_FIGURE,
                                          .option = option,
                                          .asked = from,
                                          .allowed = to});
    return to && to != from;
}

/* The clients export CPUs and --mem-per-gpu to the steps, and only sbatch's pass through us. */
static bool steps_will_follow(const adjusting *state)
{
    uint32_t flags = state->job.flags;
    if (state->pass.kind != GP_SUBMISSION || flags & GP_JOB_COMPONENT)
        return false;
    return !(flags & GP_JOB_INTERACTIVE) || flags & GP_JOB_DETACHED;
}

static uint64_t scaled(uint64_t figure, uint64_t from, uint64_t to)
{
    return gp_over(gp_times(figure, to), from);
}

/* From 23.11, -c stands in tres_per_task as well. */
static const char *with_task_cpus(const adjusting *state, const char *mark, uint64_t cpus)
{
    gp_text list = gp_text_in(state->pass.arena);
    gp_span rest = gp_span_of(state->job.tres[GP_PER_TASK]);
    for (gp_span item; gp_span_next(&rest, ',', &item);) {
        gp_span name = item;
        if (mark && gp_span_skip(&name, "cpu"))
            item = gp_span_of(gp_format(state->pass.arena, "cpu%s%ju", mark, cpus));
        gp_text_add_item(&list, ",", item);
    }
    return list.bytes;
}

/* The client worked out the job's two least counts of CPUs from the figure, so they follow it. */
static bool lower_cpus(adjusting *state, const gp_decision *decision, const gp_diagnostic *fault)
{
    gp_job *job = &state->job;
    uint64_t from = job->min_cpus_per_node;
    if (fault->option == GP_OPT_CPUS_PER_TASK)
        from = job->cpus_per_task;
    else if (fault->option == GP_OPT_CPUS_PER_GPU)
        from = decision->nearest->request->cpus_per_gpu;
    else if (fault->option != GP_OPT_MINCPUS)
        return false;
    uint64_t to = scaled(from, gp_total_before_rounding(fault, decision->nearest), fault->allowed);
    if (!steps_will_follow(state) || !tell(state, fault->option, from, to))
        return false;
    if (fault->option == GP_OPT_CPUS_PER_TASK) {
        job->cpus_per_task = (uint32_t)to;
        job->tres[GP_PER_TASK] =
            with_task_cpus(state, decision->site->quirks.client.task_count_mark, to);
    } else if (fault->option == GP_OPT_CPUS_PER_GPU) {
        job->cpus_per_tres =
            gp_tres_for_each_gpu(state->pass.arena, decision->site->quirks.gres_prefix, to);
    }
    uint64_t tasks = gp_max(gp_max(job->tasks, job->min_nodes), 1);
    if (job->min_cpus > tasks)
        job->min_cpus = (uint32_t)gp_max(scaled(job->min_cpus, from, to), tasks);
    if (job->min_cpus_per_node > 1)
        job->min_cpus_per_node = (uint32_t)gp_max(scaled(job->min_cpus_per_node, from, to), 1);
    return true;
}

static bool lower_memory(adjusting *state, const gp_decision *decision, const gp_diagnostic *fault)
{
    gp_job *job = &state->job;
    uint64_t per_gpu = decision->nearest->request->memory_per_gpu_mib;
    uint64_t *figure = &per_gpu;
    if (fault->option == GP_OPT_MEM)
        figure = &job->mem_per_node_mib;
    else if (fault->option == GP_OPT_MEM_PER_CPU)
        figure = &job->mem_per_cpu_mib;
    else if (!steps_will_follow(state))
        return false;
    uint64_t from = *figure;
    *figure = scaled(from, fault->asked, fault->allowed);
    if (figure == &per_gpu)
        job->mem_per_tres =
            gp_tres_for_each_gpu(state->pass.arena, decision->site->quirks.gres_prefix, per_gpu);
    return tell(state, fault->option, from, *figure);
}

/* No update can take these off. */
static bool take_off_whole_node(adjusting *state, const gp_diagnostic *fault)
{
    if (state->pass.kind != GP_SUBMISSION)
        return false;
    bool wanted_all_cpus = state->job.flags & GP_JOB_WHOLE_NODE & ~(uint32_t)GP_JOB_ALL_MEMORY;
    state->pass.wants_share = 1U << GP_MEMORY | (wanted_all_cpus ? 1U << GP_CPUS : 0);
    state->job.flags &= ~(uint32_t)GP_JOB_WHOLE_NODE;
    gp_diagnostic_add(
        state->pass.arena, &state->notices,
        (gp_diagnostic){.code = GP_ADJUSTED, .variant = GP_TAKEN_OFF, .option = fault->option});
    return true;
}

static bool move(adjusting *state, const gp_diagnostic *fault)
{
    gp_text names = gp_text_in(state->pass.arena);
    gp_span rest = gp_span_of(fault->other);
    for (gp_span name; gp_span_next(&rest, ',', &name);)
        gp_text_add_item(&names, ",", gp_span_trim(name));
    state->job.partition = names.bytes;
    state->pass.is_adjusted = true;
    state->pass.excused_options |= GP_BIT(GP_OPT_PARTITION);
    gp_diagnostic_add(state->pass.arena, &state->notices,
                      (gp_diagnostic){.code = GP_ADJUSTED,
                                      .variant = GP_NEW_PARTITION,
                                      .option = GP_OPT_PARTITION});
    return names.length;
}

static bool fix_first_fault(adjusting *state, const gp_decision *decision)
{
    const gp_diagnostic *fault = decision->faults;
    switch (fault->code) {
    case GP_WRONG_PARTITION:
        return move(state, fault);
    case GP_WHOLE_NODE:
        return take_off_whole_node(state, fault);
    case GP_TOO_MANY_CPUS:
        return lower_cpus(state, decision, fault);
    case GP_TOO_MUCH_MEMORY:
        return lower_memory(state, decision, fault);
    default:
        /* An owner may not raise a time limit, and so neither may we. */
        if (fault->code == GP_TOO_SHORT && state->pass.kind != GP_SUBMISSION)
            return false;
        state->job.minutes = (uint32_t)fault->allowed;
        return tell(state, GP_OPT_TIME, fault->asked, fault->allowed);
    }
}

gp_decision gp_decide_adjusted(gp_pass pass, const gp_job *job)
{
    gp_decision unadjusted = gp_decide_with_qos(pass, job);
    if (!is_adjustable(&unadjusted) || pass.tests_advice || pass.kind == GP_RECHECK)
        return unadjusted;
    adjusting state = {*job, pass, NULL};
    gp_decision decision = unadjusted;
    for (int round = 0; round < MOST_ROUNDS && is_adjustable(&decision); round++) {
        if (!fix_first_fault(&state, &decision))
            return unadjusted;
        decision = gp_decide_with_qos(state.pass, &state.job);
    }
    if (decision.faults)
        return unadjusted;
    /* A job that we moved is told only of the partitions that it ends up with. */
    for (gp_diagnostic *notice = state.notices; notice; notice = notice->next)
        if (notice->variant == GP_NEW_PARTITION)
            notice->other = decision.edited.partition;
    for (const gp_diagnostic *notice = decision.notices; notice; notice = notice->next)
        if (notice->code != GP_MOVED || !state.pass.is_adjusted)
            gp_diagnostic_add(pass.arena, &state.notices, *notice);
    decision.asked = *job;
    decision.notices = state.notices;
    return decision;
}
