/*
 * The words for each fault and notice. A sentence is all the rows of its code and variant, in
 * order. phrases.c gives each {name} its text. What stands in [brackets] is left out where a name
 * in it has none; a | there gives the words to use then.
 */
#include "words.h"

enum { ALL = -1 }; /* variants */

static const struct {
    gp_code code;
    int variant;
    const char *words;
} rows[] = {
    {GP_BAD_REQUEST, GP_UNREADABLE,
     "'{subject}' cannot be read. A GPU request looks like --gres=gpu:TYPE:COUNT, and a constraint "
     "like 'a&(b|c)&gpu_mem:40G'."},
    {GP_BAD_REQUEST, GP_OVER_LONG, "{subject} is longer than the policy can judge."},
    {GP_BAD_REQUEST, GP_OVER_MANY, "this job names more {subject} than the policy can judge."},
    {GP_BAD_REQUEST, GP_MIXED_TYPES,
     "GPUs with a type and GPUs without one cannot be asked for together."},
    {GP_BAD_REQUEST, GP_MIXED_TERMS,
     "in the constraint '{subject}', put GPU properties in `&` terms of their own, apart from "
     "other features."},
    {GP_UNKNOWN_MODEL, ALL,
     "there is no GPU model '{subject}'[; did you mean {guess}?|.][ Available: {models}.]"},
    {GP_RETIRED_MODEL, ALL, "'{subject}' is retired. {other}"},
    {GP_LEGACY_NAME, ALL,
     "the steps of an interactive job would ask for '{subject}', but Slurm knows these GPUs [as "
     "{other}|by no type]."},
    {GP_MODEL_REQUIRED, GP_BY_RULE, "a job"},
    {GP_MODEL_REQUIRED, GP_FOR_SRUN, "an srun of this shape"},
    {GP_MODEL_REQUIRED, ALL,
     " in [partition {subject}|this partition] must name its GPU model.[ Available: {models}.]"},
    {GP_WRONG_PARTITION, ALL,
     "[partition {subject}|this partition] has no such GPUs[; they are in {other}][; they are in "
     "{causes}, where Slurm would not run this job]."},
    {GP_NO_SUCH_GPU, GP_NONE_KNOWN, "no node is known to have GPUs."},
    {GP_NO_SUCH_GPU, GP_BY_SHARDS, "these GPUs have no shards."},
    {GP_NO_SUCH_GPU, GP_BY_OTHER_GRES,
     "no node with these GPUs has the other resources in --gres."},
    {GP_NO_SUCH_GPU, GP_BY_PROPERTY,
     "none of the GPUs asked for meets the constraint '{constraint}'."},
    {GP_NO_SUCH_GPU, GP_BY_MODELS, "no node holds these GPU models together."},
    {GP_NO_SUCH_GPU, GP_BY_CONSTRAINT,
     "none of the GPUs asked for meets the constraint '{constraint}'."},
    {GP_NO_SUCH_GPU, GP_BY_RESERVATION,
     "no node of the reservation '{reservation}' has the GPUs asked for."},
    {GP_NO_SUCH_GPU, GP_BY_HOSTS,
     "no host that --nodelist and --exclude leave has the GPUs asked for."},
    {GP_NO_SUCH_GPU, ALL, "{properties}"},
    {GP_DENIED, ALL, "{other}"},
    {GP_FORBIDDEN_OPTION, ALL, "a GPU job may not use {subject} here."},
    {GP_OPTION_REQUIRED, ALL, "a GPU job must give {subject} here."},
    {GP_UNCLEAR_GPUS, GP_UNEVEN_GPUS,
     "with this {option}, a job needs the same GPUs and tasks on each node. Its options do not "
     "give that for {asked} GPU{s} on {allowed} node{s}."},
    {GP_UNCLEAR_GPUS, GP_OWN_ORDER,
     "with this {option}, Slurm could give a node any number of tasks or GPUs."},
    {GP_UNCLEAR_GPUS, GP_OVERCOMMITTED,
     "with --overcommit beside {other}, Slurm could give the job too few GPUs."},
    {GP_UNCLEAR_GPUS, GP_FEW_TASKS,
     "the job has fewer tasks ({asked}) than nodes ({allowed}), and each node needs one."},
    {GP_UNCLEAR_GPUS, GP_TASKS_LEFT_OVER,
     "--ntasks-per-node leaves no room for {asked} tasks on {allowed} node{s}."},
    {GP_TOO_MANY_GPUS, ALL, "{asked} [{subject} ]GPUs is too many for one "},
    {GP_TOO_MANY_GPUS, GP_IN_ALL, "job; the limit is {allowed}."},
    {GP_TOO_MANY_GPUS, GP_ON_A_NODE, "node; the limit is {allowed}."},
    {GP_TOO_MANY_GPUS, GP_ON_A_SOCKET, "socket; the limit is {allowed}."},
    {GP_TOO_FEW_GPUS, ALL, "{asked} GPU{s} is too few for a job here; the least is {allowed}."},
    {GP_GPU_COUNT, GP_IN_ALL, "{asked} GPU{s} cannot be split so that each node gives {counts}."},
    {GP_GPU_COUNT, GP_ON_A_NODE, "{asked} GPU{s} on a node is not allowed; take {counts}."},
    {GP_TOO_MANY_NODES, GP_PAST_MAX_NODES,
     "{asked} nodes is too many for one job; the limit is {allowed}."},
    {GP_TOO_MANY_NODES, GP_PAST_NEEDED,
     "{asked} nodes is too many for {count} GPUs, which fit on {allowed}."},
    {GP_TOO_MANY_NODES, GP_NOT_FULL,
     "a job on several nodes must take all {count} GPUs of each; this one asks for {gpus}."},
    {GP_WHOLE_NODE, ALL, "{option}[{=0} takes all of a node's memory| takes a whole node], which "},
    {GP_WHOLE_NODE, GP_NEEDS_ALL_GPUS,
     "needs all {allowed} of its GPUs; this job asks for {asked}."},
    {GP_WHOLE_NODE, GP_NEVER_WHOLE, "is not allowed here."},
    {GP_WHOLE_NODE, GP_NEEDS_A_GPU, "a job without GPUs may not do here."},
    {GP_TOO_MANY_TASKS, ALL, "{asked} tasks is too many for {limit}"},
    {GP_TOO_MANY_CPUS, ALL, "{asked} CPUs is too many for {limit}[{ceiling}|{derivation}]"},
    {GP_TOO_FEW_CPUS, ALL, "{asked} CPU{s} is too few for {gpus}; the least is {allowed}."},
    {GP_TOO_MUCH_MEMORY, ALL,
     "{asked} of memory is too much for {limit}[ The job gets whole nodes, so {option} counts for "
     "all of their {units}.]{derivation}"},
    {GP_TOO_LONG, ALL, "a time of {asked} is too long; the limit is {allowed}."},
    {GP_TOO_SHORT, ALL, "a time of {asked} is too short here; the least is {allowed}."},
    {GP_GPU_REQUIRED, GP_MATCH_PARTITION, "[a job on {names}|a job in partition {subject}]"},
    {GP_GPU_REQUIRED, GP_MATCH_QOS, "a job with QOS {subject}[ on {names}]"},
    {GP_GPU_REQUIRED, GP_MATCH_ACCOUNT, "a job of account {subject}[ on {names}]"},
    {GP_GPU_REQUIRED, GP_MATCH_RESERVATION, "a job in reservation {subject}[ on {names}]"},
    {GP_GPU_REQUIRED, GP_MATCH_COUNT, "[a job on {names}|this job]"},
    {GP_GPU_REQUIRED, ALL, " must ask for a GPU."},
    {GP_CANNOT_STEER, ALL,
     "this job fits only some nodes, and Slurm cannot be told so beside the counts in "
     "'{constraint}'. Write the constraint without `*`."},
    {GP_PARTITION_LIST, ALL, "a job must fit every partition that it names, and {losses}."},
    {GP_RESUBMIT, GP_HALF_APPLIED,
     "Slurm may apply only part of this update, and the job would then be past the policy. Change "
     "one thing at a time, or"},
    {GP_RESUBMIT, GP_CANNOT_EDIT,
     "Slurm cannot make this change, or one that it would need, to a waiting job. Please"},
    {GP_RESUBMIT, GP_IS_BOUND,
     "this job's CPUs are bound to its GPUs, and it might not start as updated. Please"},
    {GP_RESUBMIT, GP_COUNTS_DISAGREE,
     "the job's counts would no longer agree. Set NumNodes, NumTasks, CPUsPerTask, MinCPUsNode and "
     "NumCPUs to match, or"},
    {GP_RESUBMIT, GP_HAS_STARTED,
     "if this job were requeued, it could start past the policy. Please"},
    {GP_RESUBMIT, ALL, " cancel the job and resubmit it."},
    {GP_TRY_AGAIN, ALL, "this job could not be judged just now. Please send it again in a moment."},
    {GP_NO_POLICY, ALL,
     "the site's policy cannot be loaded, so no GPU job is taken. Please tell the administrators."},

    {GP_RENAMED, ALL, "GPU type '{subject}' is now called {other}."},
    {GP_ADJUSTED, GP_NEW_FIGURE,
     "{option}={asked} is past the limit here, so the job gets {allowed}."},
    {GP_ADJUSTED, GP_TAKEN_OFF,
     "{option}{=0} is taken off, and the job gets its GPUs' share of the node."},
    {GP_ADJUSTED, GP_NEW_PARTITION, "the job's partition has no such GPUs, so it goes to {names}."},
    {GP_MOVED, ALL, "the job [is kept to partition {names}: {losses}|goes to partition {names}]."},
    {GP_GPU_ADDED, GP_ONE_GPU, "the job is given one GPU on each node."},
    {GP_GPU_ADDED, GP_ALL_GPUS,
     "the job takes whole nodes, and is given all {asked} GPUs of each."},
    {GP_LOWERED, ALL,
     "Slurm's default ({subject}) is more than this job's share, so it gets {option}={allowed}."},
    {GP_NARROWED, GP_BY_SIZE,
     "at this size the job can use only {asked} of {allowed} GPUs, and may wait longer[; "
     "{widening} opens the rest]."},
    {GP_NARROWED, GP_OFF_MODELS, "the job fits {causes} too, but is kept off those GPUs{opening}."},
    {GP_NARROWED, GP_IN_A_PARTITION,
     "the edits for its other partitions leave the job fewer nodes or less time in {subject}; "
     "--partition={subject} has them all."},
    {GP_PAIR, GP_WHERE_LINKED, "on nodes that have links, "},
    {GP_PAIR, ALL,
     "the job gets [{group} GPUs of one linked group, and may wait for them|a linked pair, and may "
     "wait for one]; --gres-flags=disable-binding takes any [{group}|two GPUs]."},
    {GP_NO_PAIR, ALL, "a linked {link} is not guaranteed for this job: "},
    {GP_NO_PAIR, GP_PAST_SOCKET,
     "its CPUs are more than one socket holds; with at most {allowed} CPUs on a node it would be."},
    {GP_NO_PAIR, GP_UNEVEN_TASKS,
     "its tasks do not divide evenly over its nodes; with --ntasks-per-node for --ntasks it would "
     "be."},
    {GP_NO_PAIR, GP_IF_FREE, "it gets one only if one is free beside its CPUs."},
    {GP_NO_PAIR, GP_MANY_NODES, "on these nodes only a one-node job can be given one."},
    {GP_NO_PAIR, GP_RARE_OPTION, "Slurm cannot keep it to one with this {option}."},
    {GP_NO_PAIR, GP_UNSTEERED, "it cannot be kept to the GPUs that have one."},
    {GP_NO_PAIR, GP_HARMS_TASKS,
     "Slurm cannot give it one and leave each task its GPUs; ask with --gres=gpu:{asked} instead."},
    {GP_NO_PAIR, GP_BINDING_IGNORED, "this release of Slurm does not enforce binding to a socket."},
    {GP_NO_PAIR, GP_LEAST_LOADED,
     "on several nodes of this partition it needs --cpus-per-task for that."},
    {GP_NO_PAIR, GP_WHOLE_CORES,
     "it would then have whole cores, and too much --mem-per-cpu for those."},
    {GP_COST, GP_IN_TOTAL,
     "this job can cost at most {charge}, if it runs for its whole {allowed}."},
    {GP_COST, GP_AN_HOUR, "this job can cost at most {charge} an hour."},
    {GP_SITE_NOTICE, ALL, "{other}"},
};

/* Adds words up to one of the marks in `ends`. False where a name among them had no text. */
static bool add_words(gp_sentence *s, gp_span *words, const char *ends)
{
    bool is_whole = true;
    gp_span part = gp_span_until(words, ends);
    while (part.length) {
        gp_text_add_span(&s->text, gp_span_until(&part, "{"));
        if (!gp_span_skip(&part, "{"))
            break;
        size_t before = s->text.length;
        gp_add_phrase(s, gp_span_until(&part, "}"));
        gp_span_skip(&part, "}");
        is_whole &= s->text.length > before;
    }
    return is_whole;
}

static void add_row(gp_sentence *s, gp_span words)
{
    for (add_words(s, &words, "["); gp_span_skip(&words, "["); add_words(s, &words, "[")) {
        size_t before = s->text.length;
        if (!add_words(s, &words, "|]")) {
            gp_text_cut(&s->text, before);
            gp_span_skip(&words, "|");
            add_words(s, &words, "]");
        }
        gp_span_until(&words, "]");
        gp_span_skip(&words, "]");
    }
}

const char *gp_diagnostic_sentence(const gp_decision *decision, const gp_candidate *where,
                                   const gp_diagnostic *diagnostic)
{
    gp_sentence s = {gp_text_in(decision->arena), decision, where, diagnostic, 0};
    for (size_t i = 0; i < GP_COUNT_OF(rows); i++)
        if (rows[i].code == diagnostic->code &&
            (rows[i].variant == ALL || rows[i].variant == (int)diagnostic->variant))
            add_row(&s, gp_span_of(rows[i].words));
    return gp_text_string(&s.text);
}
