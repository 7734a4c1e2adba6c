/* Ways into a refused job. Each is turned into a job as its client would, and decided on again. */
#include "words.h"

#include <limits.h>
#include <string.h>

#include "advice.h"
#include "policy/edit/rename.h"
#include "policy/fit/fit.h"
#include "policy/fit/size.h"

/* slurmctld waits while we search, so the search is short. */
enum { MOST_LINES = 3, MOST_ROUNDS = 8, MOST_DECISIONS = 48, MOST_OPENINGS = 8, MOST_PLACES = 16 };

typedef struct {
    const gp_decision *refused;
    gp_options readings[2]; /* of what the user typed: the likeliest, and the fullest */
    size_t reading_count;
    gp_advice none; /* to start from */
    int decisions_left;
    gp_effort *effort;
    const char *lines[MOST_LINES]; /* the one that leaves the job the most GPUs comes first */
    uint64_t gpus[MOST_LINES];
    size_t line_count;
} adviser;

static bool same_options(const gp_options *a, const gp_options *b)
{
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++)
        if (!a->values[option] != !b->values[option] ||
            !gp_same_text(a->values[option], b->values[option]))
            return false;
    return true;
}

static void add_line(adviser *search, const gp_advice *advice, const gp_decision *passed)
{
    const gp_decision *refused = search->refused;
    const char *line = gp_advice_text(search->readings, advice, refused->arena);
    if (!line || gp_names_hold(&(gp_names){search->lines, search->line_count}, gp_span_of(line)))
        return;
    uint64_t gpus = gp_count_gpus(refused->policy, passed->kept, refused->arena, &(bool){true});
    size_t at = search->line_count++;
    for (; at && search->gpus[at - 1] < gpus; at--) {
        search->lines[at] = search->lines[at - 1];
        search->gpus[at] = search->gpus[at - 1];
    }
    search->lines[at] = line;
    search->gpus[at] = gpus;
}

/* False where the client would refuse the options, or the search is over. */
static bool decide(adviser *search, const gp_options *options, gp_decision *decision)
{
    const gp_decision *refused = search->refused;
    gp_job job;
    if (search->decisions_left-- <= 0 ||
        gp_options_to_job(options, &refused->site->quirks, refused->arena, &job))
        return false;
    gp_pass pass = {
        refused->policy,          refused->site,
        refused->arena,           .tests_advice = true,
        .effort = search->effort, .trials = refused->faults ? refused->faults->trial : GP_NO_TRIAL};
    *decision = gp_decide_on(pass, &job);
    return !refused->arena->failed && gp_spend(pass.effort, 0);
}

/* What keeps Slurm from starting the job in any of its places. */
static unsigned bars_on(const gp_decision *decision)
{
    gp_sender sender = gp_sender_of(decision);
    sender.job = &decision->edited;
    if (!decision->kept.count)
        return gp_bars_in(&sender, decision->partition, decision->nearest);
    unsigned bars = UINT_MAX;
    for (size_t i = 0; bars && i < gp_min(decision->kept.count, MOST_PLACES); i++)
        bars &= gp_bars_in(&sender, decision->kept.items[i]->partition, decision->kept.items[i]);
    return bars;
}

/* Advice must not lead to a job that waits for ever. What bars it as it is, is not our doing. */
static bool would_run(const adviser *search, const gp_advice *advice, const gp_decision *passed)
{
    unsigned bars = bars_on(passed);
    if (!bars)
        return true;
    return !advice->added.values[GP_OPT_PARTITION] && !(bars & ~bars_on(search->refused));
}

/* Fixes what is still wrong until the job passes, however the user had typed it. */
static bool complete(adviser *search, gp_advice *advice, gp_decision *passed)
{
    size_t reading = 0;
    for (int round = 0; reading < search->reading_count;) {
        gp_options options = gp_advised_options(&search->readings[reading], advice);
        if (!decide(search, &options, passed))
            return false;
        if (!passed->faults) {
            reading++;
            continue;
        }
        if (++round == MOST_ROUNDS || !gp_fix_faults(passed, &options, advice))
            return false;
        reading = 0;
    }
    return would_run(search, advice, passed);
}

static void follow(adviser *search, gp_advice advice)
{
    gp_decision passed;
    if (search->line_count < MOST_LINES && complete(search, &advice, &passed))
        add_line(search, &advice, &passed);
}

/* Of the candidates that a job misses only by size, and only with these codes, the tightest. */
static const gp_candidate *farthest_miss(const gp_decision *decision, uint64_t codes)
{
    const gp_candidate *farthest = NULL;
    GP_EACH (each, decision->candidates) {
        uint32_t hosts = gp_facts_of(decision->policy, each->node)->hosts;
        bool has_enough_hosts = !hosts || hosts >= each->asked.nodes;
        if (!has_enough_hosts || !gp_misses_by_size(each) || gp_codes_in(each->faults) & ~codes)
            continue;
        if (!farthest || gp_is_nearer(farthest->faults, each->faults))
            farthest = each;
    }
    return farthest;
}

/* Lowers the figures of a job that has `passed`, until they shut it out of no node type. */
static void widen(adviser *search, gp_advice advice, gp_decision passed, uint64_t codes)
{
    gp_advice widest = advice;
    gp_decision best = {0};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        gp_options options = gp_advised_options(search->readings, &advice);
        passed.nearest = farthest_miss(&passed, codes);
        if (!passed.nearest)
            break;
        passed.faults = passed.nearest->faults;
        if (!gp_fix_faults(&passed, &options, &advice) || !complete(search, &advice, &passed))
            break;
        widest = advice;
        best = passed;
    }
    if (best.policy)
        add_line(search, &widest, &best);
}

/* The smallest count in this scope at which the job fits a candidate, or 0. */
static uint64_t count_that_fits(const gp_candidate *where, gp_scope scope)
{
    /* Sites refuse several slices, and most programs can use only one. */
    if (gp_has_slice(where))
        return 0;
    gp_request request = *where->request;
    uint64_t *count = &request.gres[0].per[scope];
    uint64_t most = gp_times(where->gpus, scope == GP_PER_JOB ? where->asked.nodes : 1);
    if (scope == GP_PER_SOCKET)
        most /= gp_max(where->node->sockets, 1);
    if (scope == GP_PER_TASK)
        most = gp_over(most, gp_over_up(gp_max(request.job.tasks, 1), where->asked.nodes));
    for (int tries = 0; *count < most && tries < GP_MAX_ALLOWED_COUNT; tries++) {
        ++*count;
        if (!gp_faults_if_even(&request, where, gp_fewest_nodes(&request, where)))
            return *count;
    }
    return 0;
}

/* Only where one option gives the GPUs; with several, their counts must agree. */
static void try_more_gpus(adviser *search)
{
    static const gp_option options[GP_SCOPE_COUNT][2] = {
        [GP_PER_JOB] = {GP_OPT_GPUS, GP_OPT_GPUS},
        [GP_PER_NODE] = {GP_OPT_GPUS_PER_NODE, GP_OPT_GRES},
        [GP_PER_SOCKET] = {GP_OPT_GPUS_PER_SOCKET, GP_OPT_GPUS_PER_SOCKET},
        [GP_PER_TASK] = {GP_OPT_GPUS_PER_TASK, GP_OPT_TRES_PER_TASK}};
    const gp_decision *refused = search->refused;
    const gp_request *request = refused->nearest->request;
    gp_scope scope = 0;
    if (request->gres_count > 1 || request->job.tasks_per_gpu ||
        request->job.flags & GP_JOB_ENFORCE_BINDING)
        return;
    while (scope < GP_PER_TASK && !request->gres[0].per[scope])
        scope++;
    uint64_t count = count_that_fits(refused->nearest, scope);
    for (size_t i = 0; !count && i < gp_min(refused->candidates.count, MOST_OPENINGS); i++)
        if (refused->candidates.items[i] != refused->nearest)
            count = count_that_fits(refused->candidates.items[i], scope);
    gp_advice advice = search->none;
    const gp_options *typed = search->readings;
    gp_option option = options[scope][!typed->values[options[scope][0]]];
    /* A total that the user typed may be a count for each node by now. */
    if (scope == GP_PER_NODE && typed->values[GP_OPT_GPUS]) {
        option = GP_OPT_GPUS;
        count = gp_times(count, refused->nearest->asked.nodes);
    }
    if (count && gp_advise_count(typed, option, count, refused->arena, &advice))
        follow(search, advice);
}

/* Beside a line that keeps the job where it is, only a move that needs no other change is news. */
static void try_partition(adviser *search, gp_span name)
{
    gp_sender sender = gp_sender_of(search->refused);
    const char *partition = gp_span_copy(sender.arena, name);
    if (!gp_may_name_partition(&sender, partition))
        return;
    gp_advice advice = search->none;
    advice.added.values[GP_OPT_PARTITION] = partition;
    if (!search->refused->wants_gpu && search->line_count) {
        gp_options options = gp_advised_options(search->readings, &advice);
        gp_decision moved;
        if (!decide(search, &options, &moved) || moved.faults)
            return;
    }
    follow(search, advice);
}

/* Only where the table knows of GPUs: elsewhere a job could pass the policy and still never run. */
static void try_other_partitions(adviser *search)
{
    const gp_decision *refused = search->refused;
    const gp_diagnostic *wrong = gp_diagnostic_find(refused->faults, GP_WRONG_PARTITION);
    const gp_names *known = &refused->policy->index->partitions;
    gp_span rest = gp_span_of(wrong ? wrong->other : NULL);
    for (gp_span name; gp_span_next(&rest, ',', &name);)
        try_partition(search, gp_span_trim(name));
    if (!refused->wants_gpu && refused->site->default_partition &&
        !gp_is_empty(refused->asked.partition))
        try_partition(search, gp_span_of(refused->site->default_partition));
    for (size_t i = 0; refused->nearest && i < gp_min(known->count, MOST_OPENINGS); i++)
        if (!gp_same_text(known->items[i], refused->nearest->partition) &&
            gp_names_hold(&refused->nearest->node->partitions, gp_span_of(known->items[i])))
            try_partition(search, gp_span_of(known->items[i]));
}

/* False where the user's options have no place for a type. */
static bool advise_model(const adviser *search, const char *model, gp_advice *advice)
{
    const gp_decision *refused = search->refused;
    const gp_options *typed = search->readings;
    if (gp_advise_type(typed, NULL, model, refused->arena, advice))
        return true;
    if (!refused->asked.tasks_per_gpu || typed->values[GP_OPT_GPUS])
        return false;
    uint64_t gpus = gp_over_up(refused->asked.tasks, refused->asked.tasks_per_gpu);
    advice->added.values[GP_OPT_GPUS] = gp_format(refused->arena, "%s:%ju", model, gpus);
    return true;
}

/* The one partition that the job can be in; NULL where there may be several. */
static const char *only_partition(const gp_decision *refused)
{
    const char *partition = refused->asked.partition;
    if (refused->policy->index->rules.all_settings & GP_BIT(GP_SET_ROUTE))
        return NULL;
    if (gp_is_empty(partition))
        return gp_default_partition(refused->policy, refused->site, &refused->asked);
    return strchr(partition, ',') ? NULL : partition;
}

static void try_other_models(adviser *search)
{
    const gp_decision *refused = search->refused;
    const char *partition = only_partition(refused);
    gp_sender sender = gp_sender_of(refused);
    gp_names tried = {0};
    GP_EACH (gpus, refused->policy->index->all_gpus) {
        const gp_model *model = gpus->model;
        if (tried.count == MOST_OPENINGS)
            return;
        if (model->retired || gp_names_hold(&tried, gp_span_of(model->key)))
            continue;
        if (!gp_node_in_partition(gpus->node, partition) || !gp_may_name_nodes(&sender, gpus->node))
            continue;
        GP_APPEND(refused->arena, &tried, model->key);
        gp_advice advice = search->none;
        if (advise_model(search, model->key, &advice))
            follow(search, advice);
    }
}

/* Whether the job passes with just this change, and may then run on the model. */
static bool opens(adviser *search, const gp_advice *advice, const char *model)
{
    gp_options options = gp_advised_options(search->readings, advice);
    gp_decision passed;
    if (!decide(search, &options, &passed) || passed.faults)
        return false;
    GP_EACH (each, passed.kept)
        if (gp_same_text(each->parts[0].node_gpus->model->key, model))
            return true;
    return false;
}

/* Slices by their memory, and then whole GPUs. No two models have the same rank. */
static uint64_t rank_of(const gp_policy *policy, const gp_model *model)
{
    uint64_t size = model->gpu_memory_mib + (model->slice ? 0 : GP_MAX_MEMORY_MIB);
    return size * policy->model_count + (uint64_t)(model - policy->models);
}

/* The next larger GPU than a job's slice on which it passes as it is. */
static void try_larger_slice(adviser *search, const gp_model *slice)
{
    const gp_policy *policy = search->refused->policy;
    const char *partition = only_partition(search->refused);
    gp_sender sender = gp_sender_of(search->refused);
    for (int tries = 0; tries < MOST_OPENINGS; tries++) {
        const gp_model *next = NULL;
        GP_EACH (gpus, policy->index->all_gpus) {
            uint64_t rank = rank_of(policy, gpus->model);
            if (rank <= rank_of(policy, slice) || (next && rank >= rank_of(policy, next)))
                continue;
            if (gp_node_in_partition(gpus->node, partition) &&
                gp_may_name_nodes(&sender, gpus->node))
                next = gpus->model;
        }
        gp_advice advice = search->none;
        if (!next || !advise_model(search, next->key, &advice))
            return;
        if (opens(search, &advice, next->key)) {
            follow(search, advice);
            return;
        }
        slice = next;
    }
}

static void try_any_node(adviser *search)
{
    static const gp_option filter[] = {GP_OPT_CONSTRAINT, GP_OPT_NODELIST, GP_OPT_EXCLUDE};
    for (size_t i = 0; i < GP_COUNT_OF(filter); i++) {
        gp_advice advice = search->none;
        advice.removed = UINT64_C(1) << filter[i];
        if (search->readings[0].values[filter[i]])
            follow(search, advice);
    }
}

static void try_other_client(adviser *search)
{
    gp_advice advice = search->none;
    advice.added.client = advice.added.client == GP_SBATCH ? GP_SALLOC : GP_SBATCH;
    if (search->refused->policy->index->rules.all_matches & 1U << GP_MATCH_JOB_TYPE)
        follow(search, advice);
}

static adviser start_search(const gp_decision *decision)
{
    adviser search = {.refused = decision,
                      .decisions_left = MOST_DECISIONS,
                      .effort = gp_effort_new(decision->arena, GP_ADVICE_STEPS)};
    gp_options *readings = search.readings;
    gp_options_from_job(&decision->asked, &decision->site->quirks, GP_LIKELIEST, decision->arena,
                        &readings[0]);
    gp_options_from_job(&decision->asked, &decision->site->quirks, GP_FULLEST, decision->arena,
                        &readings[1]);
    search.none.added.client = readings[0].client;
    search.reading_count = same_options(&readings[0], &readings[1]) ? 1 : 2;
    return search;
}

/* The smallest change that gets the job in, and the one that opens every node type to it. */
static void try_fixes(adviser *search)
{
    const gp_decision *refused = search->refused;
    gp_advice advice = search->none;
    gp_decision passed;
    if (!gp_fix_faults(refused, search->readings, &advice) || !complete(search, &advice, &passed))
        return;
    add_line(search, &advice, &passed);
    widen(search, advice, passed, gp_codes_in(refused->faults));
}

gp_names gp_decision_suggestions(const gp_decision *decision)
{
    static void (*const elsewhere[])(adviser *) = {try_other_client, try_other_partitions,
                                                   try_other_models, try_any_node};
    gp_names lines = {0};
    if (!decision->faults || !gp_code_is(decision->faults->code, GP_HAS_ADVICE) ||
        decision->arena->failed)
        return lines;
    adviser search = start_search(decision);
    try_fixes(&search);
    if (decision->nearest && gp_code_is(decision->faults->code, GP_MORE_GPUS_HELP)) {
        try_more_gpus(&search);
        const gp_model *model = decision->nearest->parts[0].node_gpus->model;
        if (model->slice && decision->nearest->asked.gpus == 1)
            try_larger_slice(&search, model);
    }
    if (!decision->wants_gpu)
        try_other_partitions(&search);
    for (size_t i = 0; i < GP_COUNT_OF(elsewhere) && !search.line_count; i++)
        elsewhere[i](&search);
    for (size_t i = 0; i < search.line_count; i++)
        GP_APPEND(decision->arena, &lines, search.lines[i]);
    return lines;
}

const char *gp_decision_widening(const gp_decision *decision)
{
    adviser search = start_search(decision);
    widen(&search, search.none, *decision, UINT64_MAX);
    return search.line_count ? search.lines[0] : NULL;
}

const char *gp_decision_opening(const gp_decision *decision, const char *model)
{
    adviser search = start_search(decision);
    gp_advice unlinked = search.none, typed = search.none;
    unlinked.added.values[GP_OPT_GRES_FLAGS] = "disable-binding";
    if (gp_diagnostic_find(decision->notices, GP_PAIR) && opens(&search, &unlinked, model))
        return gp_advice_text(search.readings, &unlinked, decision->arena);
    if (advise_model(&search, model, &typed) && opens(&search, &typed, model))
        return gp_advice_text(search.readings, &typed, decision->arena);
    return NULL;
}
