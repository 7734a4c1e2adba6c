/* A refusal speaks of the user's own figures, and says why where Slurm's differ. */
#include "sentences.h"

#include "advice.h"
#include "policy/fit/size.h"
#include "policy/slurm/notation.h"

enum { MIB_IN_GIB = 1024 };

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* "2 a100 GPUs on 2 nodes" */
static void add_gpus(gp_sentence *s)
{
    const gp_candidate *where = s->where;
    if (!where) {
        gp_text_add(&s->text, "these GPUs");
        return;
    }
    const gp_request *request = where->request;
    bool is_named = where->kind == GP_ONE_MODEL && request->gres[0].name;
    bool has_shards = gp_is_shard_job(request);
    uint64_t count = has_shards ? gp_gres_gpus(request, &request->shards, where->asked.nodes)
                                : where->asked.gpus;
    gp_text_printf(&s->text, "%ju %s%s%s%s", count, is_named ? where->node_gpus->model->key : "",
                   is_named ? " " : "", has_shards ? "shard" : "GPU", plural(count));
    if (where->asked.nodes > 1)
        gp_text_printf(&s->text, " on %ju nodes", where->asked.nodes);
}

void gp_say_unclear_gpus(gp_sentence *s)
{
    const gp_diagnostic *fault = s->diagnostic;
    switch (fault->variant) {
    case GP_OWN_ORDER:
        gp_text_printf(&s->text,
                       "with this %s, Slurm could give a node any number of tasks or GPUs.",
                       gp_option_name(fault->option));
        break;
    case GP_OVERCOMMITTED:
        gp_text_printf(&s->text,
                       "with --overcommit beside %s, Slurm could give the job too few GPUs.",
                       fault->other);
        break;
    case GP_FEW_TASKS:
        gp_text_printf(&s->text,
                       "the job has fewer tasks (%ju) than nodes (%ju), and each node needs one.",
                       fault->asked, fault->allowed);
        break;
    case GP_TASKS_LEFT_OVER:
        gp_text_printf(&s->text, "--ntasks-per-node leaves no room for %ju tasks on %ju node%s.",
                       fault->asked, fault->allowed, plural(fault->allowed));
        break;
    default:
        gp_text_printf(
            &s->text,
            "with this %s, a job needs the same GPUs and tasks on each node. Its options do "
            "not give that for %ju GPU%s on %ju node%s.",
            gp_option_name(fault->option), fault->asked, plural(fault->asked), fault->allowed,
            plural(fault->allowed));
    }
}

void gp_say_too_many_gpus(gp_sentence *s)
{
    static const char *const wholes[] = {
        [GP_IN_ALL] = "job", [GP_ON_A_NODE] = "node", [GP_ON_A_SOCKET] = "socket"};
    const gp_diagnostic *fault = s->diagnostic;
    gp_text_printf(&s->text, "%ju %s%sGPUs is too many for one %s; the limit is %ju.", fault->asked,
                   fault->subject ? fault->subject : "", fault->subject ? " " : "",
                   wholes[fault->variant], fault->allowed);
}

void gp_say_gpu_count(gp_sentence *s)
{
    uint64_t counts = s->diagnostic->rule->values[GP_SET_ALLOWED_GPUS_PER_NODE].number;
    gp_text_printf(&s->text,
                   s->diagnostic->variant == GP_ON_A_NODE
                       ? "%ju GPU%s on a node is not allowed; take "
                       : "%ju GPU%s cannot be split so that each node gives ",
                   s->diagnostic->asked, plural(s->diagnostic->asked));
    for (; counts; counts &= counts - 1) {
        uint64_t rest = counts & (counts - 1);
        gp_text_printf(&s->text, "%u%s", (unsigned)__builtin_ctzll(counts) + 1,
                       !rest               ? "."
                       : rest & (rest - 1) ? ", "
                                           : " or ");
    }
}

void gp_say_too_few_gpus(gp_sentence *s)
{
    gp_text_printf(&s->text, "%ju GPU%s is too few for a job here; the least is %ju.",
                   s->diagnostic->asked, plural(s->diagnostic->asked), s->diagnostic->allowed);
}

void gp_say_too_many_nodes(gp_sentence *s)
{
    const gp_diagnostic *fault = s->diagnostic;
    if (fault->variant == GP_PAST_MAX_NODES || !s->where) {
        gp_text_printf(&s->text, "%ju nodes is too many for one job; the limit is %ju.",
                       fault->asked, fault->allowed);
    } else if (fault->variant == GP_PAST_NEEDED) {
        gp_text_printf(&s->text, "%ju nodes is too many for %ju GPUs, which fit on %ju.",
                       fault->asked, s->where->asked.gpus, fault->allowed);
    } else {
        gp_text_printf(&s->text,
                       "a job on several nodes must take all %u GPUs of each; this one asks for ",
                       s->where->node->gpus);
        add_gpus(s);
        gp_text_add(&s->text, ".");
    }
}

void gp_say_whole_node(gp_sentence *s)
{
    const gp_diagnostic *fault = s->diagnostic;
    gp_text_printf(&s->text,
                   fault->option == GP_OPT_MEM ? "%s=0 takes all of a node's memory"
                                               : "%s takes a whole node",
                   gp_option_name(fault->option));
    if (fault->variant == GP_NEEDS_ALL_GPUS)
        gp_text_printf(&s->text, ", which needs all %ju of its GPUs; this job asks for %ju.",
                       fault->allowed, fault->asked);
    else
        gp_text_add(&s->text, fault->variant == GP_NEVER_WHOLE
                                  ? ", which is not allowed here."
                                  : ", which a job without GPUs may not do here.");
}

/* "... 1 v100 GPU; the limit is 6." */
static void add_limit(gp_sentence *s, const char *limit)
{
    if (s->diagnostic->variant == GP_ON_A_NODE) {
        gp_text_printf(&s->text, "one node, which has %s.", limit);
        return;
    }
    uint64_t gpus = s->diagnostic->gpus;
    if (s->diagnostic->variant == GP_WITHOUT_GPUS)
        gp_text_add(&s->text, "a job without GPUs on GPU nodes");
    else if (s->diagnostic->variant == GP_IN_A_SPLIT)
        gp_text_printf(&s->text, "a node that gives %ju GPU%s", gpus, plural(gpus));
    else
        add_gpus(s);
    gp_text_printf(&s->text, "; the limit is %s.", limit);
    if (s->diagnostic->variant == GP_IN_A_SPLIT && s->where)
        gp_text_printf(&s->text, " This job does not divide evenly over its %ju nodes.",
                       s->where->asked.nodes);
}

void gp_say_too_many_tasks(gp_sentence *s)
{
    gp_text_printf(&s->text, "%ju tasks is too many for ", s->diagnostic->asked);
    add_limit(s, gp_format(s->text.arena, "%ju", s->diagnostic->allowed));
}

/* One figure that the user typed, and how many times Slurm takes it. */
typedef struct {
    uint64_t figure, times;
    const char *unit;
} product;

static product product_behind(const gp_sentence *s)
{
    const gp_request *request = s->where->request;
    const gp_job *job = &request->job;
    const gp_size *asked = &s->where->asked;
    uint64_t tasks = gp_max(gp_request_tasks(request, asked->nodes),
                            gp_times(job->tasks_per_node, asked->nodes));
    switch (s->diagnostic->option) {
    case GP_OPT_CPUS_PER_TASK:
        return (product){job->cpus_per_task, tasks, "tasks"};
    case GP_OPT_CPUS_PER_GPU:
        return (product){request->cpus_per_gpu, asked->gpus, "GPUs"};
    case GP_OPT_MINCPUS:
        return (product){job->min_cpus_per_node, asked->nodes, "nodes"};
    case GP_OPT_NTASKS_PER_SOCKET:
        return (product){job->tasks_per_socket, asked->nodes, "nodes"};
    case GP_OPT_NTASKS_PER_CORE:
        return (product){job->tasks_per_core, asked->nodes, "nodes"};
    case GP_OPT_MEM:
        return (product){job->mem_per_node_mib, asked->nodes, "nodes"};
    case GP_OPT_MEM_PER_GPU:
        return (product){request->memory_per_gpu_mib, asked->gpus, "GPUs"};
    case GP_OPT_MEM_PER_CPU:
        return (product){job->mem_per_cpu_mib, gp_over(s->diagnostic->asked, job->mem_per_cpu_mib),
                         "CPUs"};
    default:
        return (product){1, tasks, "tasks"};
    }
}

/* Where the total is not a figure that the user typed, says how Slurm comes to it. */
static void add_derivation(gp_sentence *s)
{
    const gp_diagnostic *fault = s->diagnostic;
    if (!s->where || fault->variant != GP_IN_ALL)
        return;
    product typed = product_behind(s);
    if (!typed.figure || typed.figure == fault->asked)
        return;
    gp_text_add(&s->text, " That is ");
    /* An update can set a total that none of the job's options gives. */
    uint32_t total = s->where->request->job.min_cpus;
    if (s->decision->is_update && fault->code == GP_TOO_MANY_CPUS &&
        total > gp_times(typed.figure, typed.times)) {
        typed = (product){total, 1, NULL};
        gp_text_printf(&s->text, "NumCPUs=%u", total);
    } else if (fault->code == GP_TOO_MUCH_MEMORY) {
        gp_text_printf(&s->text, "%s=%s", gp_option_name(fault->option),
                       gp_figure_text(GP_OPT_MEM, typed.figure, s->text.arena));
    } else if (typed.figure > 1 || fault->option == GP_OPT_CPUS_PER_GPU) {
        gp_text_printf(&s->text, "%s=%ju", gp_option_name(fault->option), typed.figure);
    } else {
        gp_text_add(&s->text, "a CPU");
    }
    if (typed.times > 1)
        gp_text_printf(&s->text, " for each of %ju %s", typed.times, typed.unit);
    uint32_t threads = s->where->node->threads_per_core;
    bool is_rounded = gp_times(typed.figure, typed.times) < fault->asked;
    bool is_by_core = fault->option == GP_OPT_MEM_PER_CPU &&
                      (!s->where->live->single_threads || typed.times % threads == 0);
    if (is_rounded && s->where->live->whole_sockets)
        gp_text_add(&s->text, ", and Slurm gives all of each socket that the job uses");
    else if (threads > 1 && (is_rounded || is_by_core))
        gp_text_printf(&s->text, ", in whole cores of %u CPUs", threads);
    else if (is_rounded && s->where->asked.nodes > 1)
        gp_text_add(&s->text, ", and Slurm may give each node as much as the fullest");
    gp_text_add(&s->text, ".");
    if (s->where->live->min_nodes > gp_max(s->where->request->job.min_nodes, 1))
        gp_text_printf(&s->text, " A job here has at least %u nodes.", s->where->live->min_nodes);
}

void gp_say_too_many_cpus(gp_sentence *s)
{
    gp_text_printf(&s->text, "%ju CPUs is too many for ", s->diagnostic->asked);
    add_limit(s, gp_format(s->text.arena, "%ju", s->diagnostic->allowed));
    gp_option option = s->diagnostic->option;
    if (s->where && option >= GP_OPT_MEM && option <= GP_OPT_MEM_PER_GPU)
        gp_text_printf(&s->text, " Slurm gives a CPU for each %s of %s (MaxMemPerCPU).",
                       gp_figure_text(GP_OPT_MEM, s->where->live->max_mem_per_cpu, s->text.arena),
                       option == GP_OPT_MEM_PER_GPU ? "its default memory" : "memory");
    else
        add_derivation(s);
}

void gp_say_too_few_cpus(gp_sentence *s)
{
    gp_text_printf(&s->text, "%ju CPU%s is too few for ", s->diagnostic->asked,
                   plural(s->diagnostic->asked));
    add_gpus(s);
    gp_text_printf(&s->text, "; the least is %ju.", s->diagnostic->allowed);
}

/* Both sides are in one unit. */
void gp_say_too_much_memory(gp_sentence *s)
{
    uint64_t asked = s->diagnostic->asked, allowed = s->diagnostic->allowed;
    uint64_t unit = asked % MIB_IN_GIB || allowed % MIB_IN_GIB ? 1 : MIB_IN_GIB;
    char letter = unit == 1 ? 'M' : 'G';
    gp_text_printf(&s->text, "%ju%c of memory is too much for ", asked / unit, letter);
    add_limit(s, gp_format(s->text.arena, "%ju%c", allowed / unit, letter));
    gp_option option = s->diagnostic->option;
    if (s->where && s->diagnostic->variant == GP_ON_A_NODE && option != GP_OPT_MEM &&
        gp_gets_whole_nodes(s->where->request, s->where))
        gp_text_printf(&s->text, " The job gets whole nodes, so %s counts for all of their %s.",
                       gp_option_name(option), option == GP_OPT_MEM_PER_CPU ? "CPUs" : "GPUs");
    add_derivation(s);
}

void gp_say_too_long(gp_sentence *s)
{
    gp_text_printf(&s->text, "a time of %s is too long; the limit is %s.",
                   gp_figure_text(GP_OPT_TIME, s->diagnostic->asked, s->text.arena),
                   gp_figure_text(GP_OPT_TIME, s->diagnostic->allowed, s->text.arena));
}

void gp_say_too_short(gp_sentence *s)
{
    gp_text_printf(&s->text, "a time of %s is too short here; the least is %s.",
                   gp_figure_text(GP_OPT_TIME, s->diagnostic->asked, s->text.arena),
                   gp_figure_text(GP_OPT_TIME, s->diagnostic->allowed, s->text.arena));
}
