/* For each fault, the smallest change to the option behind it. suggest.c tests what comes of it. */
#include "advice.h"

#include <string.h>

#include "policy/edit/rename.h"
#include "policy/fit/size.h"

/* Options in the order in which to try them. */
#define OPTIONS(...) ((const gp_option[]){__VA_ARGS__, GP_OPTION_COUNT})

typedef struct {
    const gp_decision *decision;
    const gp_options *options;
    gp_advice *advice;
} fixing;

static bool set(const gp_options *options, gp_option option, const char *value, gp_advice *advice)
{
    if (gp_same_text(value, options->values[option]))
        return false;
    advice->added.values[option] = value;
    return true;
}

static bool set_gpus(const gp_options *options, gp_option option, const char *value,
                     gp_arena *arena, gp_advice *advice)
{
    return !gp_same_text(value, options->values[option]) &&
           set(options, option, gp_tidy_gpus(option, value, arena), advice);
}

static bool set_number(const fixing *fix, gp_option option, uint64_t number)
{
    return set(fix->options, option, gp_figure_text(option, number, fix->decision->arena),
               fix->advice);
}

static bool leave_out(const fixing *fix, gp_option option)
{
    fix->advice->added.values[option] = NULL;
    fix->advice->removed |= UINT64_C(1) << option;
    return fix->options->values[option];
}

typedef struct {
    const char *from, *to;
} retyping;

static void retype(gp_tres *gpu, void *context)
{
    const retyping *names = context;
    if (gpu->count && (!names->from || gp_span_is(gpu->type, names->from)))
        gpu->type = gp_span_of(names->to);
}

bool gp_advise_type(const gp_options *options, const char *from, const char *type, gp_arena *arena,
                    gp_advice *advice)
{
    bool changed = false;
    for (int each = GP_FIRST_GPU_OPTION; each <= GP_LAST_GPU_OPTION; each++) {
        gp_option option = (gp_option)each;
        const char *value =
            gp_edit_gpus(option, options->values[option], retype, &(retyping){from, type}, arena);
        changed |= set_gpus(options, option, value, arena, advice);
    }
    return changed;
}

typedef struct {
    uint64_t asked, allowed; /* with no `asked`, `allowed` is the new figure */
} ratio;

static uint64_t scaled(uint64_t figure, ratio by)
{
    if (!by.asked)
        return by.allowed;
    uint64_t product = gp_times(figure, by.allowed);
    return gp_max(product == UINT64_MAX ? by.allowed / gp_max(gp_over(by.asked, figure), 1)
                                        : product / by.asked,
                  1);
}

static void scale_gpu(gp_tres *gpu, void *by)
{
    if (gpu->count)
        gpu->count = scaled(gpu->count, *(const ratio *)by);
}

static bool scale_gpus(const gp_options *options, gp_option option, ratio by, gp_arena *arena,
                       gp_advice *advice)
{
    const char *value = gp_edit_gpus(option, options->values[option], scale_gpu, &by, arena);
    return set_gpus(options, option, value, arena, advice);
}

bool gp_advise_count(const gp_options *options, gp_option option, uint64_t count, gp_arena *arena,
                     gp_advice *advice)
{
    return scale_gpus(options, option, (ratio){0, count}, arena, advice);
}

/* The figure that an option starts with: 2 for "--nodes=2-4". 0 where it is absent. */
static uint64_t figure_of(const fixing *fix, gp_option option)
{
    const char *value = fix->options->values[option];
    uint64_t figure = 0;
    if (value && gp_option_is_memory(option))
        gp_option_read_memory(gp_span_of(value), &figure);
    else if (value)
        gp_read_count((gp_span){value, strspn(value, "0123456789")}, &figure);
    return figure;
}

/* Scales the first of these options that the user typed, and that scaling changes. */
static bool scale_first(const fixing *fix, const gp_option *options, ratio by)
{
    for (const gp_option *option = options; *option != GP_OPTION_COUNT; option++) {
        uint64_t figure = figure_of(fix, *option);
        if ((int)*option <= GP_LAST_GPU_OPTION
                ? scale_gpus(fix->options, *option, by, fix->decision->arena, fix->advice)
                : figure && scaled(figure, by) != figure &&
                      set_number(fix, *option, scaled(figure, by)))
            return true;
    }
    return false;
}

/* A job with GPUs for each task gets fewer tasks, unless even one task has too many. */
static bool fix_gpus_of_tasks(const fixing *fix, const gp_request *request, ratio by)
{
    const gp_option *for_each_task = OPTIONS(GP_OPT_GPUS_PER_TASK, GP_OPT_TRES_PER_TASK);
    const gp_job *job = &request->job;
    if (request->gres[0].per[GP_PER_TASK] > by.allowed)
        return scale_first(fix, for_each_task, by);
    /* The job does not show which counts of tasks were typed, so advice must hold if all were. */
    bool changed = false;
    if (job->tasks > 1)
        changed |= set_number(fix, GP_OPT_NTASKS, scaled(job->tasks, by));
    if (fix->decision->asked.tasks_per_node > 1)
        changed |= set_number(fix, GP_OPT_NTASKS_PER_NODE, scaled(job->tasks_per_node, by));
    return changed || scale_first(fix, for_each_task, by);
}

static bool fix_gpus(const fixing *fix, const gp_diagnostic *fault, uint64_t allowed)
{
    const gp_candidate *where = fix->decision->nearest;
    ratio by = {fault->asked, allowed};
    bool is_total = fault->code == GP_TOO_MANY_GPUS && fault->variant == GP_IN_ALL;
    bool needs_fewer_nodes = is_total && allowed < where->asked.nodes;
    if (needs_fewer_nodes && !fix->options->values[GP_OPT_GPUS] &&
        scale_first(fix, OPTIONS(GP_OPT_NODES), by))
        return true;
    bool changed = false; /* each that the user typed, since their counts must go on agreeing */
    for (gp_option option = GP_OPT_GRES; option <= GP_OPT_GPUS_PER_SOCKET; option++)
        changed |= scale_first(fix, OPTIONS(option), by);
    if (where->request->gres[0].per[GP_PER_TASK] || !changed)
        changed |= fix_gpus_of_tasks(fix, where->request, by);
    return changed;
}

/* The nearest allowed count below, or above where that would leave the job too few. */
static uint64_t allowed_count(const gp_candidate *where, uint64_t asked)
{
    uint64_t count = gp_min(asked - 1, where->gpus);
    while (count && !gp_count_is_allowed(where->settings, count))
        count--;
    count = gp_max(count, gp_over_up(gp_setting_number(where->settings, GP_SET_MIN_GPUS_PER_JOB),
                                     where->asked.nodes));
    while (count < GP_MAX_ALLOWED_COUNT && !gp_count_is_allowed(where->settings, count))
        count++;
    return count;
}

static bool fix_nodes(const fixing *fix, uint64_t nodes)
{
    uint64_t room = gp_times(figure_of(fix, GP_OPT_NTASKS_PER_NODE), nodes);
    if (room && figure_of(fix, GP_OPT_NTASKS) > room)
        set_number(fix, GP_OPT_NTASKS, room);
    return set_number(fix, GP_OPT_NODES, nodes);
}

/* Asks for at least this many GPUs, on the fewest nodes that hold them. */
static bool repack(const fixing *fix, uint64_t gpus)
{
    const gp_option *tasks = OPTIONS(GP_OPT_NTASKS_PER_NODE, GP_OPT_NTASKS, GP_OPT_GPUS_PER_TASK);
    const gp_candidate *where = fix->decision->nearest;
    uint64_t nodes = gp_over_up(gpus, where->gpus);
    if (nodes > 1 && gp_setting_number(where->settings, GP_SET_MULTI_NODE) == GP_MULTI_ALL_GPUS) {
        uint64_t most = gp_setting_number(where->settings, GP_SET_MAX_GPUS_PER_JOB);
        nodes = gp_tighter(nodes, most / where->gpus);
        gpus = gp_times(nodes, where->gpus);
    }
    uint64_t each = gp_over_up(gpus, nodes);
    bool changed = scale_first(fix, OPTIONS(GP_OPT_GPUS), (ratio){0, gpus});
    changed |= scale_first(fix, OPTIONS(GP_OPT_GRES, GP_OPT_GPUS_PER_NODE), (ratio){0, each});
    uint64_t on_a_socket = gp_over_up(each, gp_max(where->request->job.sockets_per_node, 1));
    changed |= scale_first(fix, OPTIONS(GP_OPT_GPUS_PER_SOCKET), (ratio){0, on_a_socket});
    if (!changed && where->request->gres[0].per[GP_PER_TASK] &&
        fix->options->values[GP_OPT_NTASKS_PER_NODE])
        changed =
            scale_first(fix, tasks, (ratio){where->asked.gpus, gp_times(each, where->asked.nodes)});
    else if (!changed && gpus > where->asked.gpus)
        changed = scale_first(fix, tasks, (ratio){where->asked.gpus, gpus});
    if (nodes != where->asked.nodes)
        changed |= set_number(fix, GP_OPT_NODES, nodes);
    return changed;
}

/* What the job would get in any case, or its share. Other options have no value that we know. */
static bool add_required(const fixing *fix, gp_option option)
{
    enum { AN_HOUR = 60 };
    const gp_candidate *where = fix->decision->nearest;
    const gp_size *share = &where->fair_share;
    uint64_t tasks = gp_max(where->request->job.tasks, share->nodes);
    uint64_t cpus = share->cpus == GP_NO_LIMIT ? where->asked.cpus : share->cpus;
    uint64_t memory = share->memory_mib == GP_NO_LIMIT ? 0 : share->memory_mib;
    const uint64_t figures[GP_OPTION_COUNT] = {
        [GP_OPT_TIME] = AN_HOUR,
        [GP_OPT_NODES] = share->nodes,
        [GP_OPT_NTASKS] = tasks,
        [GP_OPT_NTASKS_PER_NODE] = gp_over_up(tasks, share->nodes),
        [GP_OPT_CPUS_PER_TASK] = gp_over(cpus, tasks),
        [GP_OPT_CPUS_PER_GPU] = gp_over(cpus, share->gpus),
        [GP_OPT_MEM] = gp_over(memory, share->nodes),
        [GP_OPT_MEM_PER_CPU] = gp_over(memory, where->asked.cpus),
        [GP_OPT_MEM_PER_GPU] = gp_over(memory, share->gpus)};
    /* The clients take only one option for memory. */
    for (gp_option other = GP_OPT_MEM; gp_option_is_memory(option) && gp_option_is_memory(other);
         other++)
        if (other != option && fix->options->values[other])
            leave_out(fix, other);
    if (figures[option])
        return set_number(fix, option, figures[option]);
    const gp_site *site = fix->decision->site;
    const char *name = option == GP_OPT_PARTITION ? where->partition : NULL;
    if (option == GP_OPT_ACCOUNT && site->default_account)
        name = site->default_account(site->context, where->partition);
    if (option == GP_OPT_QOS && site->default_qos)
        name = site->default_qos(site->context, where->partition, fix->decision->asked.account);
    return name && set(fix->options, option, name, fix->advice);
}

static bool fix_too_few_cpus(const fixing *fix, const gp_diagnostic *fault)
{
    const gp_job *job = &fix->decision->asked;
    const gp_size *asked = &fix->decision->nearest->asked;
    uint64_t tasks = job->tasks ? job->tasks : asked->nodes * gp_max(job->tasks_per_node, 1);
    if (fix->options->values[GP_OPT_CPUS_PER_GPU])
        return set_number(fix, GP_OPT_CPUS_PER_GPU, fault->allowed / asked->gpus);
    /* Under MaxMemPerCPU, Slurm may replace a figure that reads as enough, but not a larger one. */
    uint64_t more = figure_of(fix, GP_OPT_CPUS_PER_TASK) + 1;
    return set_number(fix, GP_OPT_CPUS_PER_TASK, gp_max(gp_over_up(fault->allowed, tasks), more));
}

static bool fix_whole_node(const fixing *fix, const gp_diagnostic *fault)
{
    const gp_candidate *where = fix->decision->nearest;
    if (fault->option == GP_OPT_MEM && where && where->share.memory_mib != GP_NO_LIMIT)
        return set_number(fix, GP_OPT_MEM, where->share.memory_mib / where->share.nodes);
    return leave_out(fix, fault->option);
}

/* Where Slurm knows no type, the constraint has to carry the model. */
static bool fix_name(const fixing *fix, const gp_diagnostic *fault)
{
    gp_arena *arena = fix->decision->arena;
    const char *constraint = fix->options->values[GP_OPT_CONSTRAINT];
    const gp_model *model = gp_policy_model(fix->decision->policy, gp_span_of(fault->subject));
    if (!fault->other ||
        !gp_advise_type(fix->options, fault->subject, fault->other, arena, fix->advice))
        return false;
    if (!*fault->other && model)
        fix->advice->added.values[GP_OPT_CONSTRAINT] =
            constraint ? gp_format(arena, "%s&%s", constraint, model->key) : model->key;
    return true;
}

/* Only figures for each GPU hold on every node of a job whose GPUs do not divide. */
static bool ask_for_each_gpu(const fixing *fix, const gp_diagnostic *fault)
{
    const gp_candidate *where = fix->decision->nearest;
    bool is_cpus = fault->code == GP_TOO_MANY_CPUS;
    gp_option option = is_cpus ? GP_OPT_CPUS_PER_GPU : GP_OPT_MEM_PER_GPU;
    if (fault->variant != GP_IN_A_SPLIT || fault->option == option)
        return false;
    if (gp_gpus_each(where->request, where->request->gres, where->asked.nodes))
        return false;
    /* Tasks with GPUs of their own have their CPUs beside those. */
    if (is_cpus && (fault->option != GP_OPT_CPUS_PER_TASK || !gp_has_free_total(where->request)))
        return false;
    uint64_t total = is_cpus ? where->asked.cpus : where->asked.memory_mib;
    uint64_t each = gp_min(gp_over_up(total, where->asked.gpus), fault->allowed / fault->gpus);
    return leave_out(fix, fault->option) && set_number(fix, option, each);
}

static bool fix_amount(const fixing *fix, const gp_diagnostic *fault)
{
    const gp_candidate *where = fix->decision->nearest;
    /* We give each GPU the CPUs of its tasks, or under `min_cpus_per_gpu` those of --mincpus. */
    bool is_ours = fault->option == GP_OPT_CPUS_PER_GPU && where &&
                   where->request->cpus_per_gpu > figure_of(fix, fault->option);
    gp_option blamed = is_ours ? GP_OPT_MINCPUS : fault->option;
    const gp_option *options = OPTIONS(blamed, GP_OPT_CPUS_PER_TASK, GP_OPT_NTASKS_PER_GPU,
                                       GP_OPT_NTASKS_PER_NODE, GP_OPT_NTASKS);
    const gp_option *of_tasks = OPTIONS(fault->option, GP_OPT_NTASKS_PER_NODE, GP_OPT_NTASKS);
    const char **added = fix->advice->added.values;
    const char *tasks_per_gpu = added[GP_OPT_NTASKS_PER_GPU];
    const char *tasks_per_node = added[GP_OPT_NTASKS_PER_NODE];
    ratio by = {gp_total_before_rounding(fault, fix->decision->nearest), fault->allowed};
    /* These CPUs are for Slurm's default memory, which only --mem replaces. */
    if (fault->code == GP_TOO_MANY_CPUS && fault->option == GP_OPT_MEM_PER_GPU)
        return leave_out(fix, fault->option);
    /* Under CR_Socket, binding may cost a socket for each GPU. */
    const gp_job *job = &fix->decision->asked;
    if (fault->code == GP_TOO_MANY_CPUS && where && where->live->whole_sockets &&
        job->flags & GP_JOB_ENFORCE_BINDING && gp_is_empty(job->tres[GP_PER_SOCKET]) &&
        where->asked.gpus > 1)
        return leave_out(fix, GP_OPT_GRES_FLAGS);
    if (!scale_first(fix, fault->code == GP_TOO_MANY_TASKS ? of_tasks : options, by))
        return false;
    if (!where || !fix->options->values[GP_OPT_NTASKS])
        return true;
    /* The tasks must still come to the same GPUs, and find room on the same nodes. */
    uint64_t room =
        gp_times(where->asked.nodes, scaled(figure_of(fix, GP_OPT_NTASKS_PER_NODE), by));
    if (added[GP_OPT_NTASKS_PER_GPU] != tasks_per_gpu)
        set_number(fix, GP_OPT_NTASKS,
                   gp_times(where->asked.gpus, scaled(figure_of(fix, GP_OPT_NTASKS_PER_GPU), by)));
    else if (added[GP_OPT_NTASKS_PER_NODE] != tasks_per_node &&
             figure_of(fix, GP_OPT_NTASKS) > room)
        set_number(fix, GP_OPT_NTASKS, room);
    return true;
}

/* Takes away what makes the request rare, and keeps its GPUs. */
static bool make_plain(const fixing *fix, const gp_diagnostic *fault)
{
    const gp_request *request = fix->decision->nearest->request;
    if (fault->variant == GP_FEW_TASKS || fault->option == GP_OPT_NODES)
        return set_number(fix, fault->option, fault->allowed);
    if (fault->variant == GP_TASKS_LEFT_OVER)
        return set_number(fix, GP_OPT_NTASKS,
                          gp_times(request->job.tasks_per_node, fault->allowed));
    if (fault->option == GP_OPT_NTASKS_PER_GPU && gp_has_implied_gpus(request))
        set_number(fix, GP_OPT_GPUS, fault->asked);
    /* Several types cannot be made one, but each can be asked of every node. */
    if (fault->option == GP_OPT_GPUS && request->gres_count > 1)
        return scale_gpus(fix->options, GP_OPT_GPUS, (ratio){0, fault->allowed},
                          fix->decision->arena, fix->advice);
    return leave_out(fix, fault->option);
}

static bool add_a_gpu(const fixing *fix)
{
    gp_arena *arena = fix->decision->arena;
    const char *gres = fix->options->values[GP_OPT_GRES];
    if (gp_is_empty(gres) || gp_same_text(gres, "none"))
        return set(fix->options, GP_OPT_GRES, "gpu:1", fix->advice);
    return set_gpus(fix->options, GP_OPT_GRES, gp_format(arena, "%s,gpu:1", gres), arena,
                    fix->advice);
}

static bool fix_fault(const fixing *fix, const gp_diagnostic *fault)
{
    switch (fault->code) {
    case GP_UNKNOWN_MODEL:
    case GP_LEGACY_NAME:
        return fix_name(fix, fault);
    case GP_FORBIDDEN_OPTION:
        return fault->variant ? fix_whole_node(fix, fault) : leave_out(fix, fault->option);
    case GP_OPTION_REQUIRED:
        return add_required(fix, fault->option);
    case GP_TOO_FEW_GPUS:
        return repack(fix, fault->allowed);
    case GP_UNCLEAR_GPUS:
        return make_plain(fix, fault);
    case GP_TOO_MANY_GPUS:
        return fix_gpus(fix, fault, fault->allowed);
    case GP_GPU_COUNT:
        return fix_gpus(fix, fault, allowed_count(fix->decision->nearest, fault->asked));
    case GP_TOO_MANY_NODES:
        if (fault->variant == GP_PAST_MAX_NODES)
            return fix_nodes(fix, fault->allowed);
        return repack(fix, fix->decision->nearest->asked.gpus);
    case GP_WHOLE_NODE:
        return fix_whole_node(fix, fault);
    case GP_TOO_MANY_TASKS:
    case GP_TOO_MANY_CPUS:
    case GP_TOO_MUCH_MEMORY:
        return ask_for_each_gpu(fix, fault) || fix_amount(fix, fault);
    case GP_TOO_FEW_CPUS:
        return fix_too_few_cpus(fix, fault);
    case GP_TOO_LONG:
    case GP_TOO_SHORT:
        return set_number(fix, GP_OPT_TIME, fault->allowed);
    case GP_GPU_REQUIRED:
        return add_a_gpu(fix);
    case GP_CANNOT_STEER:
    case GP_PARTITION_LIST:
        return set(fix->options, fault->option, fault->other, fix->advice);
    default:
        return false;
    }
}

bool gp_fix_faults(const gp_decision *decision, const gp_options *options, gp_advice *advice)
{
    fixing fix = {decision, options, advice};
    for (const gp_diagnostic *fault = decision->faults; fault; fault = fault->next) {
        if (!fix_fault(&fix, fault))
            return fault != decision->faults;
        /* Fewer GPUs, nodes or tasks change every share, and fewer CPUs the memory by CPU. */
        bool is_by_cpu =
            options->values[GP_OPT_MEM_PER_CPU] || fault->option != GP_OPT_CPUS_PER_TASK;
        if (fault->code == GP_TOO_MANY_CPUS ? is_by_cpu : gp_code_is(fault->code, GP_CHANGES_ALL))
            break;
    }
    return true;
}
