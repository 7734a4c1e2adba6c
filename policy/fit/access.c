/* Slurm checks these only after the hook, and by default leaves a job that fails them waiting. */
#include "fit.h"

#include "policy/slurm/notation.h"

static bool lists_any(const char *list, gp_names names)
{
    GP_EACH (name, names)
        if (gp_list_has(gp_span_of(list), name))
            return true;
    return false;
}

/* Beside a list of those allowed, Slurm ignores the list of those denied. */
static bool admits(gp_live_door door, gp_names names)
{
    if (!names.count)
        return true;
    if (door.allowed)
        return lists_any(door.allowed, names);
    return !lists_any(door.denied, names);
}

static bool is_admin(gp_sender *sender)
{
    if (sender->site->sender_is_admin)
        return true;
    const gp_identity *identity = gp_identity_if_known(sender);
    return identity && gp_same_text(identity->user, "root");
}

static bool admits_groups(gp_sender *sender, const gp_live_partition *live)
{
    if (!live->allowed_groups || is_admin(sender))
        return true;
    const gp_identity *identity = gp_identity_if_known(sender);
    return !identity || lists_any(live->allowed_groups, identity->groups);
}

/* NULL where it is still open: a rule may yet give the job one. */
static const char *qos_of(gp_subject *subject)
{
    const gp_sender *sender = subject->sender;
    bool rules_give_qos = sender->policy->index->rules.all_settings & GP_BIT(GP_SET_DEFAULT_QOS);
    if (rules_give_qos && gp_is_empty(sender->job->qos))
        return NULL;
    return gp_name_matched(subject, GP_MATCH_QOS);
}

/* A job may list several, and needs only one. */
static bool admits_qos(gp_subject *subject, gp_live_door door)
{
    if (!door.allowed && !door.denied)
        return true;
    gp_span rest = gp_span_of(qos_of(subject));
    if (!rest.length)
        return true;
    for (gp_span qos; gp_span_next(&rest, ',', &qos);) {
        const char *name = gp_span_copy(subject->sender->arena, qos);
        if (admits(door, (gp_names){&name, 1}))
            return true;
    }
    return false;
}

static bool admits_sender(gp_subject *subject, const gp_live_partition *live)
{
    gp_sender *sender = subject->sender;
    if (live->is_closed)
        return false;
    if (live->is_root_only && !is_admin(sender))
        return false;
    if (live->needs_reservation && gp_is_empty(sender->job->reservation))
        return false;
    return admits_groups(sender, live) && admits_qos(subject, live->qos_door);
}

/* Slurm cuts a job with --time-min to the partition's limit. */
static bool is_past_max_time(const gp_job *job, const gp_live_partition *live)
{
    return job->minutes > live->max_minutes && !(job->flags & GP_JOB_TIME_MIN);
}

static bool is_past_node_limits(const gp_job *job, const gp_live_partition *live)
{
    if (job->max_nodes && job->max_nodes < live->min_nodes)
        return true;
    return live->max_nodes && job->min_nodes > live->max_nodes;
}

unsigned gp_bars_in(gp_sender *sender, const char *partition, const gp_candidate *where)
{
    const gp_site *site = sender->site;
    const gp_live_partition *live = gp_cluster_partition(sender->policy->cluster, partition);
    if (!live)
        return 0;
    gp_subject subject = {.sender = sender, .partition = partition};
    unsigned bars = admits_sender(&subject, live) ? 0 : GP_BARRED_SENDER;
    if (is_past_max_time(sender->job, live))
        bars |= GP_BARRED_TIME;
    if (is_past_node_limits(sender->job, live))
        bars |= GP_BARRED_NODES;
    bool lists_accounts = live->account_door.allowed || live->account_door.denied;
    if (!bars && !lists_accounts && !where)
        return bars;

    const char *account = gp_name_matched(&subject, GP_MATCH_ACCOUNT);
    gp_standing standing = {.accounts = {&account, account != NULL}, .most_gpus = GP_NO_LIMIT};
    if (site->standing)
        site->standing(site->context, live, account, qos_of(&subject),
                       where ? gp_type_for(where, 0) : NULL, &standing);
    if (!admits(live->account_door, standing.accounts))
        bars |= GP_BARRED_SENDER;
    if (standing.may_pass_max_time)
        bars &= ~(unsigned)GP_BARRED_TIME;
    if (standing.may_pass_node_limits)
        bars &= ~(unsigned)GP_BARRED_NODES;
    if (where && !gp_is_shard_job(where->request) && where->asked.gpus > standing.most_gpus)
        bars |= GP_BARRED_GPUS;
    return bars;
}

static bool is_jobs_own(const gp_sender *sender, const char *partition)
{
    if (gp_is_empty(sender->job->partition))
        return gp_same_text(partition, sender->site->default_partition);
    return gp_list_has(gp_span_of(sender->job->partition), partition);
}

bool gp_may_name_partition(gp_sender *sender, const char *partition)
{
    const gp_live_partition *live = gp_cluster_partition(sender->policy->cluster, partition);
    if (!live || is_jobs_own(sender, partition))
        return true;
    return !live->is_hidden && admits_groups(sender, live);
}

bool gp_may_name_nodes(gp_sender *sender, const gp_node_type *node)
{
    GP_EACH (partition, node->partitions)
        if (gp_may_name_partition(sender, partition))
            return true;
    return !node->partitions.count;
}

bool gp_may_name_model(gp_sender *sender, const char *name)
{
    const gp_gpu_name *found = gp_map_find(&sender->policy->index->gpu_names, gp_span_of(name));
    if (!found)
        return true;
    GP_EACH (gpus, found->found_on)
        if (gp_may_name_nodes(sender, gpus->node))
            return true;
    return !found->found_on.count;
}
