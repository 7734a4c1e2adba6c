/* The words for each fault and notice: what was asked, and what is allowed. */
#include "sentence.h"

#include "policy/edit/rename.h"
#include "policy/request/constraint.h"
#include "policy/request/diagnostic.h"
#include "policy/slurm/units.h"
#include "size_sentence.h"
#include "suggest.h"

enum { MOST_LISTED = 24 };

static void add_partition(gp_sentence *s)
{
    gp_text_printf(&s->text, s->diagnostic->subject ? "partition %s" : "this partition",
                   GP_ESCAPED(s->diagnostic->subject));
}

/* Whether it is worth adding one more item to a list; if not, ends the list. */
static bool may_list(gp_text *list, size_t *count)
{
    if (++*count == MOST_LISTED + 1)
        gp_text_add(list, ", ...");
    return *count <= MOST_LISTED;
}

static void add_models(gp_sentence *s)
{
    const gp_policy *policy = s->decision->policy;
    gp_text list = gp_text_in(s->text.arena);
    size_t count = 0;
    for (const gp_model *model = policy->models;
         count <= MOST_LISTED && model < policy->models + policy->model_count; model++)
        if (!model->retired && may_list(&list, &count))
            gp_text_add_item(&list, ", ", gp_span_of(model->key));
    gp_text_printf(&s->text, " Available: %s.", gp_text_string(&list));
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
    gp_text_printf(&s->text, s->diagnostic->other ? "; did you mean %s?" : ".",
                   s->diagnostic->other);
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
    gp_text_printf(&s->text,
                   gp_is_empty(s->diagnostic->other) ? "these GPUs by no type."
                                                     : "these GPUs as %s.",
                   s->diagnostic->other);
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
    gp_text_printf(&s->text, s->diagnostic->other ? "; they are in %s." : ".",
                   s->diagnostic->other);
}

static void add_what_there_is(gp_sentence *s, const gp_term *term)
{
    const gp_node_gpus_list *models = &s->decision->policy->index->all_gpus;
    gp_arena *arena = s->text.arena;
    gp_text list = gp_text_in(arena);
    gp_names listed = {0};
    for (size_t i = 0, count = 0; i < models->count && count <= MOST_LISTED; i++) {
        const gp_model *model = models->items[i]->model;
        const char *value = gp_property_of(term->property.kind, models->items[i], arena);
        const char *entry = gp_format(arena, "%s %s", model->key, value);
        if (!*value || model->retired || gp_names_hold(&listed, gp_span_of(entry)) ||
            !may_list(&list, &count))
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

static void gpu_added(gp_sentence *s)
{
    if (s->diagnostic->asked > 1)
        gp_text_printf(&s->text, "the job takes whole nodes, and is given all %ju GPUs of each.",
                       s->diagnostic->asked);
    else
        gp_text_add(&s->text, "the job is given one GPU on each node.");
}

/* `subject` is the setting, and `allowed` the job's figure for `option`. */
static void lowered(gp_sentence *s)
{
    const gp_diagnostic *notice = s->diagnostic;
    gp_text_printf(&s->text, "Slurm's default (%s) is more than this job's share, so it gets %s=",
                   notice->subject, gp_option_name(notice->option));
    if (notice->option == GP_OPT_CPUS_PER_GPU)
        gp_text_add_number(&s->text, notice->allowed);
    else
        gp_text_add_size(&s->text, notice->allowed);
    gp_text_add(&s->text, ".");
}

static void narrowed(gp_sentence *s)
{
    const char *way = gp_decision_widening(s->decision);
    gp_text_printf(&s->text,
                   "at this size the job can use only %ju of %ju GPUs, and may wait longer",
                   s->diagnostic->asked, s->diagnostic->allowed);
    if (way)
        gp_text_printf(&s->text, "; %s opens the rest", way);
    gp_text_add(&s->text, ".");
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
    if (s->diagnostic->variant == GP_HALF_APPLIED)
        gp_text_add(&s->text, "Slurm may apply only part of this update, and the job would then be "
                              "past the policy. Change one thing at a time, or");
    else if (s->diagnostic->variant == GP_CANNOT_EDIT)
        gp_text_add(&s->text, "Slurm cannot make this change, or one that it would need, to a "
                              "waiting job. Please");
    else
        gp_text_add(&s->text,
                    "this job is bound to an NVLink pair, and could not start as updated. Please");
    gp_text_add(&s->text, " cancel the job and resubmit it.");
}

static void renamed(gp_sentence *s)
{
    gp_text_add(&s->text,
                gp_renamed_sentence(s->diagnostic->subject, s->diagnostic->other, s->text.arena));
}

static void add_losses(gp_sentence *s)
{
    size_t count = 0;
    for (const gp_diagnostic *loss = s->diagnostic->causes; loss && may_list(&s->text, &count);
         loss = loss->next) {
        const char *name = GP_ESCAPED(loss->subject);
        gp_text_add(&s->text, count > 1 ? "; " : "");
        if (loss->code == GP_WRONG_PARTITION)
            gp_text_printf(&s->text, "%s has no such GPUs", name);
        else if (loss->code == GP_MOVED)
            gp_text_printf(&s->text, "the edits that it needs would not do for %s", name);
        else
            gp_text_printf(&s->text, "it does not fit %s (%s)", name, gp_code_name(loss->code));
    }
}

static void partition_list(gp_sentence *s)
{
    gp_text_add(&s->text, "a job must fit every partition that it names, and ");
    add_losses(s);
    gp_text_add(&s->text, ".");
}

static void moved(gp_sentence *s)
{
    const char *names = GP_ESCAPED(s->diagnostic->other);
    if (!s->diagnostic->causes) {
        gp_text_printf(&s->text, "the job goes to partition %s.", names);
        return;
    }
    gp_text_printf(&s->text, "the job is kept to partition %s: ", names);
    add_losses(s);
    gp_text_add(&s->text, ".");
}

static void pair(gp_sentence *s)
{
    uint64_t gpus = s->diagnostic->asked;
    if (gpus <= 2)
        gp_text_add(&s->text, "the job gets an NVLink pair, and may wait for one; "
                              "--gres-flags=disable-binding takes any two GPUs.");
    else
        gp_text_printf(&s->text,
                       "the job gets %ju GPUs of one NVLink group, and may wait for them; "
                       "--gres-flags=disable-binding takes any %ju.",
                       gpus, gpus);
}

static void no_pair(gp_sentence *s)
{
    static const char *const reasons[] = {
        [GP_PAST_SOCKET] = "its CPUs are more than one socket holds",
        [GP_UNEVEN_TASKS] = "its tasks do not divide evenly over its nodes",
        [GP_IF_FREE] = "it gets one only if one is free beside its CPUs",
        [GP_MANY_NODES] = "on these nodes only a one-node job can be given one",
        [GP_CONTRADICTS] = "its options give two different numbers of CPUs or tasks",
        [GP_UNSTEERED] = "it cannot be kept to the GPUs that have one",
        [GP_HARMS_TASKS] = "Slurm cannot give it one and keep --gpus-per-task as it is",
        [GP_BINDING_IGNORED] = "this release of Slurm does not enforce binding to a socket",
    };
    const gp_diagnostic *why = s->diagnostic;
    gp_text_printf(&s->text, "an NVLink %s is not guaranteed for this job: %s",
                   why->asked > 2 ? "group" : "pair", reasons[why->variant]);
    if (why->variant == GP_PAST_SOCKET && why->allowed)
        gp_text_printf(&s->text, "; with at most %ju CPUs on a node it would be", why->allowed);
    if (why->variant == GP_UNEVEN_TASKS)
        gp_text_add(&s->text, "; with --ntasks-per-node for --ntasks it would be");
    if (why->variant == GP_HARMS_TASKS)
        gp_text_printf(&s->text, "; ask with --gres=gpu:%ju instead", why->asked);
    gp_text_add(&s->text, ".");
}

static void cost(gp_sentence *s)
{
    gp_text_add(&s->text, "this job can cost at most ");
    gp_text_add_thousandths(&s->text, s->diagnostic->asked);
    if (s->diagnostic->variant == GP_AN_HOUR) {
        gp_text_add(&s->text, " an hour.");
        return;
    }
    gp_text_add(&s->text, ", if it runs for its whole ");
    gp_text_add_minutes(&s->text, (uint32_t)s->diagnostic->allowed);
    gp_text_add(&s->text, ".");
}

static const struct {
    const char *name;
    void (*write)(gp_sentence *);
    const char *fixed; /* where there is no `write` */
} codes[GP_CODE_COUNT] = {
    [GP_BAD_REQUEST] = {"bad-request", bad_request, NULL},
    [GP_UNKNOWN_MODEL] = {"unknown-model", unknown_model, NULL},
    [GP_RETIRED_MODEL] = {"retired-model", retired_model, NULL},
    [GP_LEGACY_NAME] = {"legacy-name", legacy_name, NULL},
    [GP_MODEL_REQUIRED] = {"model-required", model_required, NULL},
    [GP_WRONG_PARTITION] = {"wrong-partition", wrong_partition, NULL},
    [GP_NO_SUCH_GPU] = {"no-such-gpu", no_such_gpu, NULL},
    [GP_DENIED] = {"denied", as_the_site_says, NULL},
    [GP_FORBIDDEN_OPTION] = {"forbidden-option", forbidden_option, NULL},
    [GP_OPTION_REQUIRED] = {"option-required", option_required, NULL},
    [GP_UNCLEAR_GPUS] = {"unclear-gpus", NULL,
                         "--gpus-per-socket times --sockets-per-node does not agree with the job's "
                         "other GPU options, so Slurm could give it any number of GPUs."},
    [GP_TOO_MANY_GPUS] = {"too-many-gpus", gp_say_too_many_gpus, NULL},
    [GP_TOO_FEW_GPUS] = {"too-few-gpus", gp_say_too_few_gpus, NULL},
    [GP_GPU_COUNT] = {"gpu-count", gp_say_gpu_count, NULL},
    [GP_TOO_MANY_NODES] = {"too-many-nodes", gp_say_too_many_nodes, NULL},
    [GP_WHOLE_NODE] = {"whole-node", gp_say_whole_node, NULL},
    [GP_TOO_MANY_TASKS] = {"too-many-tasks", gp_say_too_many_tasks, NULL},
    [GP_TOO_MANY_CPUS] = {"too-many-cpus", gp_say_too_many_cpus, NULL},
    [GP_TOO_FEW_CPUS] = {"too-few-cpus", gp_say_too_few_cpus, NULL},
    [GP_TOO_MUCH_MEMORY] = {"too-much-memory", gp_say_too_much_memory, NULL},
    [GP_TOO_LONG] = {"too-long", gp_say_too_long, NULL},
    [GP_TOO_SHORT] = {"too-short", gp_say_too_short, NULL},
    [GP_GPU_REQUIRED] = {"gpu-required", gpu_required, NULL},
    [GP_CANNOT_STEER] = {"cannot-steer", cannot_steer, NULL},
    [GP_PARTITION_LIST] = {"partition-list", partition_list, NULL},
    [GP_RESUBMIT] = {"resubmit", resubmit, NULL},
    [GP_TRY_AGAIN] = {"try-again", NULL,
                      "this job could not be judged just now. Please send it again in a moment."},
    [GP_NO_POLICY] = {"no-policy", NULL,
                      "the site's policy cannot be loaded, so no GPU job is taken. Please tell the "
                      "administrators."},
    [GP_RENAMED] = {"renamed", renamed, NULL},
    [GP_ADJUSTED] = {"adjusted", gp_say_adjusted, NULL},
    [GP_MOVED] = {"moved", moved, NULL},
    [GP_GPU_ADDED] = {"gpu-added", gpu_added, NULL},
    [GP_LOWERED] = {"lowered", lowered, NULL},
    [GP_NARROWED] = {"narrowed", narrowed, NULL},
    [GP_PAIR] = {"pair", pair, NULL},
    [GP_NO_PAIR] = {"no-pair", no_pair, NULL},
    [GP_COST] = {"cost", cost, NULL},
    [GP_SITE_NOTICE] = {"notice", as_the_site_says, NULL},
};

const char *gp_code_name(gp_code code)
{
    return codes[code].name;
}

const char *gp_diagnostic_sentence(const gp_decision *decision, const gp_candidate *where,
                                   const gp_diagnostic *diagnostic)
{
    gp_sentence s = {gp_text_in(decision->arena), decision, where, diagnostic};
    if (!codes[diagnostic->code].write)
        return codes[diagnostic->code].fixed;
    codes[diagnostic->code].write(&s);
    return gp_text_string(&s.text);
}
