/* Keeping a job off some node types: by features that they lack, or by their hosts. */
#include "policy/fit/eval.h"

#include "policy/slurm/hostlist.h"

typedef struct {
    uint32_t good, bad; /* node types that have it */
    bool in_clause;
} tally;

typedef struct {
    const gp_policy *policy;
    gp_arena *arena;
    tally *tallies; /* by feature */
    struct {
        const gp_feature **items;
        size_t count;
    } clause;
} fencing;

static void count_features(fencing *fence, const gp_nodes *nodes, bool good)
{
    for (size_t i = 0; i < nodes->count; i++) {
        const gp_feature **features = gp_facts_of(fence->policy, nodes->items[i])->features;
        for (size_t j = 0; j < nodes->items[i]->features.count; j++)
            (*(good ? &fence->tallies[features[j]->id].good
                    : &fence->tallies[features[j]->id].bad))++;
    }
}

static bool meets_clause(const fencing *fence, const gp_node_type *node)
{
    const gp_feature **features = gp_facts_of(fence->policy, node)->features;
    for (size_t i = 0; i < node->features.count; i++)
        if (fence->tallies[features[i]->id].in_clause)
            return true;
    return false;
}

/* Of those that `bad` lacks, the one that bars the most others, and then serves the most. */
static const gp_feature *best_feature(const fencing *fence, const gp_node_type *good,
                                      const gp_node_type *bad)
{
    const gp_feature **features = gp_facts_of(fence->policy, good)->features, *best = NULL;
    for (size_t i = 0; i < good->features.count; i++) {
        const tally *this = &fence->tallies[features[i]->id];
        const tally *that = best ? &fence->tallies[best->id] : NULL;
        if (this->bad && gp_has_feature(fence->policy, bad, features[i]))
            continue;
        if (!that || this->bad < that->bad || (this->bad == that->bad && this->good > that->good))
            best = features[i];
    }
    return best;
}

/* Finds features of which every good node has one, and `bad` none. */
static bool build_clause(fencing *fence, const gp_nodes *good, const gp_node_type *bad)
{
    while (fence->clause.count)
        fence->tallies[fence->clause.items[--fence->clause.count]->id].in_clause = false;
    for (size_t i = 0; i < good->count; i++) {
        if (meets_clause(fence, good->items[i]))
            continue;
        const gp_feature *feature = best_feature(fence, good->items[i], bad);
        if (!feature)
            return false;
        fence->tallies[feature->id].in_clause = true;
        fence->clause.items[fence->clause.count++] = feature;
    }
    return true;
}

static void write_clause(const fencing *fence, gp_text *clauses)
{
    bool several = fence->clause.count > 1;
    gp_text_add_item(clauses, "&", gp_span_of(several ? "(" : ""));
    for (size_t i = 0; i < fence->clause.count; i++)
        gp_text_say(clauses, i ? "|%s" : "%s", fence->clause.items[i]->name);
    gp_text_add(clauses, several ? ")" : "");
}

void gp_fence_by_features(const gp_hearing *hearing, const gp_nodes *good, gp_nodes *bad,
                          gp_text *clauses)
{
    const gp_policy *policy = hearing->policy;
    fencing fence = {policy,
                     hearing->arena,
                     GP_NEW(hearing->arena, tally, policy->index->features.count + 1),
                     {GP_NEW(hearing->arena, const gp_feature *, good->count + 1), 0}};
    if (!fence.tallies || !fence.clause.items || !good->count)
        return;
    count_features(&fence, good, true);
    count_features(&fence, bad, false);
    for (size_t next = 0; next < bad->count;) {
        if (!build_clause(&fence, good, bad->items[next])) {
            next++;
            continue;
        }
        write_clause(&fence, clauses);
        size_t left = next;
        for (size_t i = next + 1; i < bad->count; i++)
            if (meets_clause(&fence, bad->items[i]))
                bad->items[left++] = bad->items[i];
        bad->count = left;
    }
}

bool gp_nodes_hold(const gp_nodes *nodes, const gp_node_type *node)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i] == node)
            return true;
    return false;
}

typedef struct {
    const gp_policy *policy;
    const gp_nodes *barred;
    gp_text kept;
} sieve;

static void keep_unless_barred(gp_span host, void *context)
{
    sieve *hosts = context;
    if (!gp_nodes_hold(hosts->barred, gp_policy_host(hosts->policy, host)))
        gp_text_add_item(&hosts->kept, ",", host);
}

const char *gp_hosts_without(const gp_policy *policy, const char *list, const gp_nodes *nodes,
                             gp_arena *arena)
{
    sieve hosts = {policy, nodes, gp_text_in(arena)};
    if (!nodes->count)
        return list;
    gp_hostlist_each(gp_span_of(list), keep_unless_barred, &hosts);
    return hosts.kept.bytes;
}

void gp_bar_hosts(const gp_hearing *hearing, const gp_nodes *barred, gp_job *job)
{
    if (!barred->count)
        return;
    /* Slurm refuses a host that is both listed and excluded. */
    if (hearing->wishes.is_pool)
        job->nodelist = gp_hosts_without(hearing->policy, job->nodelist, barred, hearing->arena);
    gp_text excluded = gp_text_in(hearing->arena);
    gp_text_add(&excluded, job->exclude);
    for (size_t i = 0; i < barred->count; i++)
        if (barred->items[i]->hosts)
            gp_text_add_item(&excluded, ",", gp_span_of(barred->items[i]->hosts));
    job->exclude = excluded.bytes;
}
