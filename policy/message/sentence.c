/* Finds the words for each code, and has those for the faults that are not of size. */
#include "sentences.h"

#include "policy/fit/fit.h"
#include "policy/request/constraint.h"

static void add_partition(gp_sentence *s)
{
    if (s->diagnostic->subject)
        gp_text_printf(&s->text, "partition %s", GP_ESCAPED(s->diagnostic->subject));
    else
        gp_text_add(&s->text, "this partition");
}

static void add_models(gp_sentence *s)
{
    const gp_policy *policy = s->decision->policy;
    gp_text list = gp_text_in(s->text.arena);
    gp_sender sender = gp_sender_of(s->decision);
    size_t count = 0;
    for (const gp_model *model = policy->models;
         count <= GP_MOST_LISTED && model < policy->models + policy->model_count; model++)
        if (!model->retired && gp_may_name_model(&sender, model->key) && gp_may_list(&list, &count))
            gp_text_add_item(&list, ", ", gp_span_of(model->key));
    if (list.length)
        gp_text_printf(&s->text, " Available: %s.", list.bytes);
}

static void bad_request(gp_sentence *s)
{
    const char *subject = GP_ESCAPED(s->diagnostic->subject);
    switch (s->diagnostic->variant) {
    case GP_UNREADABLE:
        gp_text_printf(&s->text,
                       "'%s' cannot be read. A GPU request looks like --gres=gpu:TYPE:COUNT, "
                       "and a constraint like 'a&(b|c)&gpu_mem:40G'.",
                       subject);
        break;
    case GP_OVER_LONG:
        gp_text_printf(&s->text, "%s is longer than the policy can judge.", subject);
        break;
    case GP_OVER_MANY:
        gp_text_printf(&s->text, "this job names more %s than the policy can judge.", subject);
        break;
    case GP_MIXED_TYPES:
        gp_text_add(&s->text,
                    "GPUs with a type and GPUs without one cannot be asked for together.");
        break;
    default:
        gp_text_printf(&s->text,
                       "in the constraint '%s', put GPU properties in `&` terms of "
                       "their own, apart from other features.",
                       subject);
    }
}

static void unknown_model(gp_sentence *s)
{
    gp_text_printf(&s->text, "there is no GPU model '%s'", GP_ESCAPED(s->diagnostic->subject));
    gp_sender sender = gp_sender_of(s->decision);
    if (s->diagnostic->other && gp_may_name_model(&sender, s->diagnostic->other))
        gp_text_printf(&s->text, "; did you mean %s?", s->diagnostic->other);
    else
        gp_text_add(&s->text, ".");
    add_models(s);
}

static void retired_model(gp_sentence *s)
{
    gp_text_printf(&s->text, "'%s' is retired. %s", GP_ESCAPED(s->diagnostic->subject),
                   s->diagnostic->other);
}

static void legacy_name(gp_sentence *s)
{
    gp_text_printf(&s->text, "the steps of an interactive job would ask for '%s', but Slurm knows ",
                   GP_ESCAPED(s->diagnostic->subject));
    if (gp_is_empty(s->diagnostic->other))
        gp_text_add(&s->text, "these GPUs by no type.");
    else
        gp_text_printf(&s->text, "these GPUs as %s.", s->diagnostic->other);
}

static void model_required(gp_sentence *s)
{
    gp_text_add(&s->text,
                s->diagnostic->variant == GP_FOR_SRUN ? "an srun of this shape in " : "a job in ");
    add_partition(s);
    gp_text_add(&s->text, " must name its GPU model.");
    add_models(s);
}

static void wrong_partition(gp_sentence *s)
{
    add_partition(s);
    gp_text_add(&s->text, " has no such GPUs");
    if (s->diagnostic->other)
        gp_text_printf(&s->text, "; they are in %s", s->diagnostic->other);
    else if (s->diagnostic->causes)
        gp_text_printf(&s->text, "; they are in %s, where Slurm would not run this job",
                       s->diagnostic->causes->subject);
    gp_text_add(&s->text, ".");
}

static void add_what_there_is(gp_sentence *s, const gp_term *term)
{
    const gp_node_gpus_list *models = &s->decision->policy->index->all_gpus;
    gp_arena *arena = s->text.arena;
    gp_text list = gp_text_in(arena);
    gp_sender sender = gp_sender_of(s->decision);
    gp_names listed = {0};
    for (size_t i = 0, count = 0; i < models->count && count <= GP_MOST_LISTED; i++) {
        const gp_model *model = models->items[i]->model;
        const char *value = gp_property_of(term->property.kind, models->items[i], arena);
        const char *entry = gp_format(arena, "%s %s", model->key, value);
        if (!*value || model->retired || gp_names_hold(&listed, gp_span_of(entry)))
            continue;
        if (!gp_may_name_nodes(&sender, models->items[i]->node) || !gp_may_list(&list, &count))
            continue;
        GP_APPEND(arena, &listed, entry);
        gp_text_add_item(&list, ", ", gp_span_of(entry));
    }
    gp_text_printf(&s->text, " Here, %s is: %s.", gp_property_name(term->property.kind),
                   list.length ? list.bytes : "not known for any GPU");
}

static void no_such_gpu(gp_sentence *s)
{
    const gp_job *job = &s->decision->asked;
    if (!s->decision->policy->node_type_count)
        gp_text_add(&s->text, "no node is known to have GPUs.");
    else if (s->diagnostic->variant == GP_BY_SHARDS)
        gp_text_add(&s->text, "these GPUs have no shards.");
    else if (s->diagnostic->variant == GP_BY_OTHER_GRES)
        gp_text_add(&s->text, "no node with these GPUs has the other resources in --gres.");
    else if (s->diagnostic->variant == GP_BY_RESERVATION)
        gp_text_printf(&s->text, "no node of the reservation '%s' has the GPUs asked for.",
                       GP_ESCAPED(job->reservation));
    else if (s->diagnostic->variant == GP_BY_MODELS)
        gp_text_add(&s->text, "no node holds these GPU models together.");
    else if (s->diagnostic->variant == GP_BY_HOSTS)
        gp_text_add(&s->text,
                    "no host that --nodelist and --exclude leave has the GPUs asked for.");
    else
        gp_text_printf(&s->text, "none of the GPUs asked for meets the constraint '%s'.",
                       GP_ESCAPED(job->constraint));
    gp_constraint constraint;
    if (s->diagnostic->variant >= GP_BY_RESERVATION ||
        !gp_constraint_read(s->decision->policy, job->constraint, s->text.arena, &constraint))
        return;
    unsigned told = 0;
    for (const gp_term *term = constraint.items; term && term < constraint.items + constraint.count;
         term++) {
        if (term->kind != GP_TERM_PROPERTY || told & 1U << term->property.kind)
            continue;
        told |= 1U << term->property.kind;
        add_what_there_is(s, term);
    }
}

static void as_the_site_says(gp_sentence *s)
{
    gp_text_add(&s->text, s->diagnostic->other);
}

static void forbidden_option(gp_sentence *s)
{
    gp_text_printf(&s->text, "a GPU job may not use %s here.", s->diagnostic->subject);
}

static void option_required(gp_sentence *s)
{
    gp_text_printf(&s->text, "a GPU job must give %s here.", s->diagnostic->subject);
}

static void gpu_required(gp_sentence *s)
{
    static const char *const by_key[GP_MATCH_COUNT] = {[GP_MATCH_PARTITION] = "in partition",
                                                       [GP_MATCH_QOS] = "with QOS",
                                                       [GP_MATCH_ACCOUNT] = "of account",
                                                       [GP_MATCH_RESERVATION] = "in reservation"};
    const gp_diagnostic *fault = s->diagnostic;
    gp_text_add(&s->text, fault->subject || fault->other ? "a job" : "this job");
    if (fault->subject && !(fault->other && fault->variant == GP_MATCH_PARTITION))
        gp_text_printf(&s->text, " %s %s", by_key[fault->variant], GP_ESCAPED(fault->subject));
    if (fault->other)
        gp_text_printf(&s->text, " on %s", GP_ESCAPED(fault->other));
    gp_text_add(&s->text, " must ask for a GPU.");
}

static void cannot_steer(gp_sentence *s)
{
    gp_text_printf(
        &s->text,
        "this job fits only some nodes, and Slurm cannot be told so beside the counts in "
        "'%s'. Write the constraint without `*`.",
        GP_ESCAPED(s->decision->asked.constraint));
}

static void resubmit(gp_sentence *s)
{
    static const char *const reasons[] = {
        [GP_HALF_APPLIED] = "Slurm may apply only part of this update, and the job would then be "
                            "past the policy. Change one thing at a time, or",
        [GP_CANNOT_EDIT] =
            "Slurm cannot make this change, or one that it would need, to a waiting job. Please",
        [GP_IS_BOUND] =
            "this job's CPUs are bound to its GPUs, and it might not start as updated. Please",
        [GP_COUNTS_DISAGREE] = "the job's counts would no longer agree. Set NumNodes, NumTasks, "
                               "CPUsPerTask, MinCPUsNode and NumCPUs to match, or",
        [GP_HAS_STARTED] = "if this job were requeued, it could start past the policy. Please"};
    gp_text_add(&s->text, reasons[s->diagnostic->variant]);
    gp_text_add(&s->text, " cancel the job and resubmit it.");
}

static const struct {
    void (*write)(gp_sentence *);
    const char *fixed; /* where there is no `write` */
} sentences[GP_CODE_COUNT] = {
    [GP_BAD_REQUEST] = {bad_request, NULL},
    [GP_UNKNOWN_MODEL] = {unknown_model, NULL},
    [GP_RETIRED_MODEL] = {retired_model, NULL},
    [GP_LEGACY_NAME] = {legacy_name, NULL},
    [GP_MODEL_REQUIRED] = {model_required, NULL},
    [GP_WRONG_PARTITION] = {wrong_partition, NULL},
    [GP_NO_SUCH_GPU] = {no_such_gpu, NULL},
    [GP_DENIED] = {as_the_site_says, NULL},
    [GP_FORBIDDEN_OPTION] = {forbidden_option, NULL},
    [GP_OPTION_REQUIRED] = {option_required, NULL},
    [GP_UNCLEAR_GPUS] = {gp_say_unclear_gpus, NULL},
    [GP_TOO_MANY_GPUS] = {gp_say_too_many_gpus, NULL},
    [GP_TOO_FEW_GPUS] = {gp_say_too_few_gpus, NULL},
    [GP_GPU_COUNT] = {gp_say_gpu_count, NULL},
    [GP_TOO_MANY_NODES] = {gp_say_too_many_nodes, NULL},
    [GP_WHOLE_NODE] = {gp_say_whole_node, NULL},
    [GP_TOO_MANY_TASKS] = {gp_say_too_many_tasks, NULL},
    [GP_TOO_MANY_CPUS] = {gp_say_too_many_cpus, NULL},
    [GP_TOO_FEW_CPUS] = {gp_say_too_few_cpus, NULL},
    [GP_TOO_MUCH_MEMORY] = {gp_say_too_much_memory, NULL},
    [GP_TOO_LONG] = {gp_say_too_long, NULL},
    [GP_TOO_SHORT] = {gp_say_too_short, NULL},
    [GP_GPU_REQUIRED] = {gpu_required, NULL},
    [GP_CANNOT_STEER] = {cannot_steer, NULL},
    [GP_PARTITION_LIST] = {gp_say_partition_list, NULL},
    [GP_RESUBMIT] = {resubmit, NULL},
    [GP_TRY_AGAIN] = {NULL,
                      "this job could not be judged just now. Please send it again in a moment."},
    [GP_NO_POLICY] = {NULL,
                      "the site's policy cannot be loaded, so no GPU job is taken. Please tell the "
                      "administrators."},
    [GP_RENAMED] = {gp_say_renamed, NULL},
    [GP_ADJUSTED] = {gp_say_adjusted, NULL},
    [GP_MOVED] = {gp_say_moved, NULL},
    [GP_GPU_ADDED] = {gp_say_gpu_added, NULL},
    [GP_LOWERED] = {gp_say_lowered, NULL},
    [GP_NARROWED] = {gp_say_narrowed, NULL},
    [GP_PAIR] = {gp_say_pair, NULL},
    [GP_NO_PAIR] = {gp_say_no_pair, NULL},
    [GP_COST] = {gp_say_cost, NULL},
    [GP_SITE_NOTICE] = {as_the_site_says, NULL},
};

const char *gp_diagnostic_sentence(const gp_decision *decision, const gp_candidate *where,
                                   const gp_diagnostic *diagnostic)
{
    gp_sentence s = {gp_text_in(decision->arena), decision, where, diagnostic};
    if (!sentences[diagnostic->code].write)
        return sentences[diagnostic->code].fixed;
    sentences[diagnostic->code].write(&s);
    return gp_text_string(&s.text);
}
