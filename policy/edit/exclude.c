/* Writes the constraints and host lists that keep a job off some node types. */
#include "steps.h"

typedef struct {
    uint32_t good, bad; /* node types that have it */
    bool in_clause;
} tally;

typedef struct {
    const gp_policy *policy;
    tally *tallies; /* by feature */
    gp_features clause;
} feature_search;

static void count_features(feature_search *search, const gp_node_types *nodes, bool good)
{
    GP_EACH (node, *nodes)
        GP_EACH (feature, gp_facts_of(search->policy, node)->features) {
            search->tallies[feature->id].good += good;
            search->tallies[feature->id].bad += !good;
        }
}

static bool meets_clause(const feature_search *search, const gp_node_type *node)
{
    GP_EACH (feature, gp_facts_of(search->policy, node)->features)
        if (search->tallies[feature->id].in_clause)
            return true;
    return false;
}

/* The better feature excludes more bad node types, or else serves more good ones. */
static bool is_better(const tally *this, const tally *than)
{
    if (this->bad != than->bad)
        return this->bad < than->bad;
    return this->good > than->good;
}

/* Among those that `bad` lacks. */
static const gp_feature *best_feature(const feature_search *search, const gp_node_type *good,
                                      const gp_node_type *bad)
{
    const gp_feature *best = NULL;
    GP_EACH (feature, gp_facts_of(search->policy, good)->features) {
        const tally *this = &search->tallies[feature->id];
        if (!feature->steers)
            continue;
        if (this->bad && GP_HOLDS(gp_facts_of(search->policy, bad)->features, feature))
            continue;
        if (!best || is_better(this, &search->tallies[best->id]))
            best = feature;
    }
    return best;
}

/* Finds features of which every good node has one, and `bad` none. */
static bool build_clause(feature_search *search, const gp_node_types *good, const gp_node_type *bad)
{
    while (search->clause.count)
        search->tallies[search->clause.items[--search->clause.count]->id].in_clause = false;
    for (size_t i = 0; i < good->count; i++) {
        if (meets_clause(search, good->items[i]))
            continue;
        const gp_feature *feature = best_feature(search, good->items[i], bad);
        if (!feature)
            return false;
        search->tallies[feature->id].in_clause = true;
        search->clause.items[search->clause.count++] = feature;
    }
    return true;
}

static void write_clause(const feature_search *search, gp_text *clauses)
{
    bool several = search->clause.count > 1;
    gp_text_add_item(clauses, "&", gp_span_of(several ? "(" : ""));
    for (size_t i = 0; i < search->clause.count; i++) {
        gp_text_add(clauses, i ? "|" : "");
        gp_text_add(clauses, search->clause.items[i]->name);
    }
    gp_text_add(clauses, several ? ")" : "");
}

void gp_exclude_by_features(const gp_eval *eval, const gp_node_types *good, gp_node_types *bad,
                            gp_text *clauses)
{
    const gp_policy *policy = eval->policy;
    feature_search search = {policy,
                             GP_NEW(eval->arena, tally, policy->index->features.count + 1),
                             {GP_NEW(eval->arena, const gp_feature *, good->count + 1), 0}};
    if (eval->arena->failed || !good->count)
        return;
    count_features(&search, good, true);
    count_features(&search, bad, false);
    for (size_t next = 0; next < bad->count;) {
        uint64_t features = bad->items[next]->features.count;
        if (!gp_spend(eval->pass.effort, good->count * (1 + features * features / 16) / 16))
            return;
        if (!build_clause(&search, good, bad->items[next])) {
            next++;
            continue;
        }
        write_clause(&search, clauses);
        size_t left = next;
        for (size_t i = next + 1; i < bad->count; i++)
            if (meets_clause(&search, bad->items[i]))
                bad->items[left++] = bad->items[i];
        bad->count = left;
    }
}

void gp_exclude_hosts(const gp_eval *eval, const gp_node_types *excluded, gp_job *job)
{
    if (!excluded->count)
        return;
    /* Slurm refuses a host that is both listed and excluded. */
    bool *is_excluded =
        eval->filter.is_pool ? GP_NEW(eval->arena, bool, eval->policy->node_type_count) : NULL;
    if (is_excluded) {
        GP_EACH (node, *excluded)
            is_excluded[gp_node_id(eval->policy, node)] = true;
        job->nodelist = gp_hosts_without(eval->policy, job->nodelist, is_excluded, eval->arena);
    }
    gp_text hosts = gp_text_in(eval->arena);
    gp_text_add(&hosts, job->exclude);
    GP_EACH (node, *excluded)
        if (node->hosts)
            gp_text_add_item(&hosts, ",", gp_span_of(node->hosts));
    job->exclude = hosts.bytes;
}
