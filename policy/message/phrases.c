/* What the names in a sentence stand for. A refusal speaks of the user's own figures. */
#include "words.h"

#include "advice.h"
#include "policy/fit/fit.h"
#include "policy/fit/size.h"
#include "policy/slurm/notation.h"

enum { MOST_LISTED = 24, MIB_IN_GIB = 1024 };

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Adds an item to a list that has `*count` so far, or ends a list that is too long. */
static void add_listed(gp_sentence *s, size_t *count, const char *separator, const char *item)
{
    if (*count <= MOST_LISTED)
        gp_text_printf(&s->text, "%s%s", *count ? separator : "",
                       *count < MOST_LISTED ? item : "...");
    ++*count;
}

const char *gp_diagnostic_figure(const gp_diagnostic *diagnostic, uint64_t figure, gp_arena *arena)
{
    /* These may blame an option for memory, and still count CPUs or GPUs. */
    const uint64_t counts =
        GP_BIT(GP_TOO_MANY_CPUS) | GP_BIT(GP_TOO_FEW_CPUS) | GP_BIT(GP_WHOLE_NODE);
    bool is_count = counts & GP_BIT(diagnostic->code);
    return gp_figure_text(is_count ? GP_OPT_NTASKS : diagnostic->option, figure, arena);
}

/* Both sizes of a refusal are in one unit. */
static const char *figure(gp_sentence *s, uint64_t number)
{
    const gp_diagnostic *fault = s->diagnostic;
    s->last_count = number;
    if (fault->code == GP_TOO_MUCH_MEMORY && (fault->asked | fault->allowed) % MIB_IN_GIB)
        return gp_format(s->text.arena, "%juM", number);
    return gp_diagnostic_figure(fault, number, s->text.arena);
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

/* "1 v100 GPU; the limit is 6." */
static void add_limit(gp_sentence *s)
{
    const gp_diagnostic *fault = s->diagnostic;
    if (fault->variant == GP_ON_A_NODE) {
        gp_text_printf(&s->text, "one node, which has %s.", figure(s, fault->allowed));
        return;
    }
    if (fault->variant == GP_WITHOUT_GPUS)
        gp_text_add(&s->text, "a job without GPUs on GPU nodes");
    else if (fault->variant == GP_IN_A_SPLIT)
        gp_text_printf(&s->text, "a node that gives %ju GPU%s", fault->gpus, plural(fault->gpus));
    else
        add_gpus(s);
    gp_text_printf(&s->text, "; the limit is %s.", figure(s, fault->allowed));
    if (fault->variant == GP_IN_A_SPLIT && s->where)
        gp_text_printf(&s->text, " This job does not divide evenly over its %ju nodes.",
                       s->where->asked.nodes);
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

static void add_ceiling(gp_sentence *s)
{
    gp_option option = s->diagnostic->option;
    if (s->where && gp_option_is_memory(option))
        gp_text_printf(&s->text, " Slurm gives a CPU for each %s of %s (MaxMemPerCPU).",
                       gp_size_text(s->text.arena, s->where->live->max_mem_per_cpu),
                       option == GP_OPT_MEM_PER_GPU ? "its default memory" : "memory");
}

/* What a job that gets whole nodes is charged memory for. */
static void add_units(gp_sentence *s)
{
    gp_option option = s->diagnostic->option;
    if (s->where && s->diagnostic->variant == GP_ON_A_NODE && option != GP_OPT_MEM &&
        gp_gets_whole_nodes(s->where->request, s->where))
        gp_text_add(&s->text, option == GP_OPT_MEM_PER_CPU ? "CPUs" : "GPUs");
}

/* "1, 2 or 4" */
static void add_counts(gp_sentence *s)
{
    uint64_t all = s->diagnostic->rule->values[GP_SET_ALLOWED_GPUS_PER_NODE].number;
    for (uint64_t rest = all; rest; rest &= rest - 1) {
        const char *separator = rest & (rest - 1) ? ", " : " or ";
        gp_text_printf(&s->text, "%s%d", rest == all ? "" : separator, __builtin_ctzll(rest) + 1);
    }
}

static void add_guess(gp_sentence *s)
{
    gp_sender sender = gp_sender_of(s->decision);
    if (gp_may_name_model(&sender, s->diagnostic->other))
        gp_text_add(&s->text, s->diagnostic->other);
}

static void add_models(gp_sentence *s)
{
    const gp_policy *policy = s->decision->policy;
    gp_sender sender = gp_sender_of(s->decision);
    for (size_t i = 0, count = 0; count <= MOST_LISTED && i < policy->model_count; i++)
        if (!policy->models[i].retired && gp_may_name_model(&sender, policy->models[i].key))
            add_listed(s, &count, ", ", policy->models[i].key);
}

static void add_what_there_is(gp_sentence *s, gp_property_kind kind)
{
    gp_sender sender = gp_sender_of(s->decision);
    gp_map listed = {0};
    size_t count = 0;
    gp_text_printf(&s->text, " Here, %s is: ", gp_property_name(kind));
    GP_EACH (gpus, s->decision->policy->index->all_gpus) {
        if (count > MOST_LISTED)
            break;
        const char *value = gp_property_of(kind, gpus, sender.arena);
        const char *entry = gp_format(sender.arena, "%s %s", gpus->model->key, value);
        if (*value && !gpus->model->retired && gp_may_name_nodes(&sender, gpus->node) &&
            !gp_map_claim(&listed, sender.arena, entry, gpus))
            add_listed(s, &count, ", ", entry);
    }
    gp_text_add(&s->text, count ? "." : "not known for any GPU.");
}

static void add_properties(gp_sentence *s)
{
    const gp_decision *decision = s->decision;
    gp_constraint terms;
    uint64_t told = 0;
    if (s->diagnostic->variant >= GP_BY_RESERVATION ||
        !gp_constraint_read(decision->policy, decision->asked.constraint, decision->arena, &terms))
        return;
    GP_EACH_OF (term, terms.items, terms.count) {
        if (term->kind != GP_TERM_PROPERTY || told & GP_BIT(term->property.kind))
            continue;
        told |= GP_BIT(term->property.kind);
        add_what_there_is(s, term->property.kind);
    }
}

static void add_losses(gp_sentence *s)
{
    size_t count = 0;
    for (const gp_diagnostic *loss = s->diagnostic->causes; loss; loss = loss->next) {
        const char *name = GP_ESCAPED(loss->subject), *why;
        if (loss->code == GP_WRONG_PARTITION)
            why = gp_format(s->text.arena, "%s has no such GPUs", name);
        else if (loss->code == GP_MOVED)
            why = gp_format(s->text.arena, "the edits that it needs would not do for %s", name);
        else
            why =
                gp_format(s->text.arena, "it does not fit %s (%s)", name, gp_code_name(loss->code));
        add_listed(s, &count, "; ", why);
    }
}

static void add_causes(gp_sentence *s)
{
    size_t count = 0;
    for (const gp_diagnostic *cause = s->diagnostic->causes; cause; cause = cause->next)
        add_listed(s, &count, ", ", cause->subject);
}

/* Why a job is kept off models that it fits, and what would open the first of them. */
static void add_opening(gp_sentence *s)
{
    const gp_diagnostic *lost = s->diagnostic->causes;
    const char *way = gp_decision_opening(s->decision, lost->subject);
    if (gp_diagnostic_find(s->decision->notices, GP_PAIR))
        gp_text_add(&s->text, " to get linked ones");
    if (way)
        gp_text_printf(&s->text, "; %s opens %s", way, lost->next ? lost->subject : "them");
}

void gp_add_phrase(gp_sentence *s, gp_span name)
{
    static const struct {
        const char *name;
        void (*add)(gp_sentence *);
    } long_ones[] = {
        {"gpus", add_gpus},       {"limit", add_limit},   {"derivation", add_derivation},
        {"ceiling", add_ceiling}, {"units", add_units},   {"counts", add_counts},
        {"guess", add_guess},     {"models", add_models}, {"properties", add_properties},
        {"losses", add_losses},   {"causes", add_causes}, {"opening", add_opening}};
    const gp_diagnostic *about = s->diagnostic;
    const gp_job *job = &s->decision->asked;
    const struct {
        const char *name, *text;
        bool is_users; /* and so is escaped */
    } texts[] = {
        {"subject", about->subject, true},
        {"names", about->other, true},
        {"constraint", job->constraint, true},
        {"reservation", job->reservation, true},
        {"other", about->other, false},
        {"option", about->option < GP_OPTION_COUNT ? gp_option_name(about->option) : NULL, false},
        {"=0", about->option == GP_OPT_MEM ? "=0" : NULL, false},
        {"link", about->asked > 2 ? "group" : "pair", false},
        {"s", plural(s->last_count), false},
    };
    GP_EACH_OF (each, long_ones, GP_COUNT_OF(long_ones))
        if (gp_span_is(name, each->name))
            each->add(s);
    GP_EACH_OF (each, texts, GP_COUNT_OF(texts))
        if (gp_span_is(name, each->name))
            gp_text_add(&s->text, each->is_users ? GP_ESCAPED(each->text) : each->text);
    if (gp_span_is(name, "asked") || (gp_span_is(name, "group") && about->asked > 2))
        gp_text_add(&s->text, figure(s, about->asked));
    else if (gp_span_is(name, "allowed"))
        gp_text_add(&s->text, figure(s, about->allowed));
    else if (gp_span_is(name, "count"))
        gp_text_add_number(&s->text, about->gpus);
    else if (gp_span_is(name, "charge"))
        gp_text_add_thousandths(&s->text, about->asked);
    else if (gp_span_is(name, "widening"))
        gp_text_add(&s->text, gp_decision_widening(s->decision));
}
