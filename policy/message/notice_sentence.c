/* A notice says what changed, and where the user has a choice, how to make it. */
#include "sentences.h"

#include "advice.h"
#include "policy/edit/rename.h"
#include "suggest.h"

static void add_losses(gp_sentence *s)
{
    size_t count = 0;
    for (const gp_diagnostic *loss = s->diagnostic->causes; loss && gp_may_list(&s->text, &count);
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

void gp_say_gpu_added(gp_sentence *s)
{
    if (s->diagnostic->asked > 1)
        gp_text_printf(&s->text, "the job takes whole nodes, and is given all %ju GPUs of each.",
                       s->diagnostic->asked);
    else
        gp_text_add(&s->text, "the job is given one GPU on each node.");
}

/* `subject` is the setting, and `allowed` the job's figure for `option`. */
void gp_say_lowered(gp_sentence *s)
{
    const gp_diagnostic *notice = s->diagnostic;
    gp_text_printf(&s->text,
                   "Slurm's default (%s) is more than this job's share, so it gets %s=%s.",
                   notice->subject, gp_option_name(notice->option),
                   gp_figure_text(notice->option, notice->allowed, s->text.arena));
}

static void narrowed_by_size(gp_sentence *s)
{
    const char *way = gp_decision_widening(s->decision);
    gp_text_printf(&s->text,
                   "at this size the job can use only %ju of %ju GPUs, and may wait longer",
                   s->diagnostic->asked, s->diagnostic->allowed);
    if (way)
        gp_text_printf(&s->text, "; %s opens the rest", way);
    gp_text_add(&s->text, ".");
}

static void narrowed_off_models(gp_sentence *s)
{
    const gp_diagnostic *lost = s->diagnostic->causes;
    const char *first = lost->subject;
    gp_text names = gp_text_in(s->text.arena);
    size_t count = 0;
    for (const gp_diagnostic *each = lost; each && gp_may_list(&names, &count); each = each->next)
        gp_text_add_item(&names, ", ", gp_span_of(each->subject));
    gp_text_printf(&s->text, "the job fits %s too, but is kept off those GPUs",
                   gp_text_string(&names));
    if (gp_diagnostic_find(s->decision->notices, GP_PAIR))
        gp_text_add(&s->text, " to get linked ones");
    const char *way = gp_decision_opening(s->decision, first);
    if (way)
        gp_text_printf(&s->text, "; %s opens %s", way, count > 1 ? first : "them");
    gp_text_add(&s->text, ".");
}

void gp_say_narrowed(gp_sentence *s)
{
    const char *partition = GP_ESCAPED(s->diagnostic->subject);
    if (s->diagnostic->variant == GP_BY_SIZE)
        narrowed_by_size(s);
    else if (s->diagnostic->variant == GP_OFF_MODELS)
        narrowed_off_models(s);
    else
        gp_text_printf(&s->text,
                       "the edits for its other partitions leave the job fewer nodes or less time "
                       "in %s; --partition=%s has them all.",
                       partition, partition);
}

void gp_say_renamed(gp_sentence *s)
{
    gp_text_add(&s->text,
                gp_renamed_sentence(s->diagnostic->subject, s->diagnostic->other, s->text.arena));
}

void gp_say_partition_list(gp_sentence *s)
{
    gp_text_add(&s->text, "a job must fit every partition that it names, and ");
    add_losses(s);
    gp_text_add(&s->text, ".");
}

void gp_say_moved(gp_sentence *s)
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

void gp_say_pair(gp_sentence *s)
{
    uint64_t gpus = s->diagnostic->asked;
    if (s->diagnostic->variant == GP_WHERE_LINKED)
        gp_text_add(&s->text, "on nodes that have links, ");
    if (gpus <= 2)
        gp_text_add(&s->text, "the job gets a linked pair, and may wait for one; "
                              "--gres-flags=disable-binding takes any two GPUs.");
    else
        gp_text_printf(&s->text,
                       "the job gets %ju GPUs of one linked group, and may wait for them; "
                       "--gres-flags=disable-binding takes any %ju.",
                       gpus, gpus);
}

void gp_say_no_pair(gp_sentence *s)
{
    static const char *const reasons[] = {
        [GP_PAST_SOCKET] = "its CPUs are more than one socket holds",
        [GP_UNEVEN_TASKS] = "its tasks do not divide evenly over its nodes",
        [GP_IF_FREE] = "it gets one only if one is free beside its CPUs",
        [GP_MANY_NODES] = "on these nodes only a one-node job can be given one",
        [GP_RARE_OPTION] = "Slurm cannot keep it to one with this ",
        [GP_UNSTEERED] = "it cannot be kept to the GPUs that have one",
        [GP_HARMS_TASKS] = "Slurm cannot give it one and leave each task its GPUs",
        [GP_BINDING_IGNORED] = "this release of Slurm does not enforce binding to a socket",
        [GP_LEAST_LOADED] = "on several nodes of this partition it needs --cpus-per-task for that",
        [GP_WHOLE_CORES] = "it would then have whole cores, and too much --mem-per-cpu for those",
    };
    const gp_diagnostic *why = s->diagnostic;
    gp_text_printf(&s->text, "a linked %s is not guaranteed for this job: %s",
                   why->asked > 2 ? "group" : "pair", reasons[why->variant]);
    if (why->variant == GP_RARE_OPTION)
        gp_text_add(&s->text, gp_option_name(why->option));
    if (why->variant == GP_PAST_SOCKET && why->allowed)
        gp_text_printf(&s->text, "; with at most %ju CPUs on a node it would be", why->allowed);
    if (why->variant == GP_UNEVEN_TASKS)
        gp_text_add(&s->text, "; with --ntasks-per-node for --ntasks it would be");
    if (why->variant == GP_HARMS_TASKS)
        gp_text_printf(&s->text, "; ask with --gres=gpu:%ju instead", why->asked);
    gp_text_add(&s->text, ".");
}

void gp_say_cost(gp_sentence *s)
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

void gp_say_adjusted(gp_sentence *s)
{
    const gp_diagnostic *change = s->diagnostic;
    const char *option = gp_option_name(change->option);
    gp_arena *arena = s->text.arena;
    if (change->variant == GP_NEW_FIGURE)
        gp_text_printf(&s->text, "%s=%s is past the limit here, so the job gets %s.", option,
                       gp_figure_text(change->option, change->asked, arena),
                       gp_figure_text(change->option, change->allowed, arena));
    else if (change->variant == GP_TAKEN_OFF)
        gp_text_printf(&s->text, "%s%s is taken off, and the job gets its GPUs' share of the node.",
                       option, change->option == GP_OPT_MEM ? "=0" : "");
    else
        gp_text_printf(&s->text, "the job's partition has no such GPUs, so it goes to %s.",
                       GP_ESCAPED(change->other));
}
