/* A mutex and a count of leases. The mutex is never held for more than a few assignments. */
#include "in_force.h"

#include "plugin/common/worker.h"

static struct {
    pthread_mutex_t lock;
    policy_lease in_force;
    unsigned leases, old_leases; /* on the policy in force, and on the one before */
    pthread_cond_t old_is_free;
    bool awaits_cluster;
    uint64_t patience_ends_ms; /* 0 until a job has come */
} shelf = {.lock = PTHREAD_MUTEX_INITIALIZER, .old_is_free = PTHREAD_COND_INITIALIZER};

/* It counts from the first job, since slurmctld may take minutes to recover its state. */
static bool is_patient(void)
{
    if (!shelf.patience_ends_ms)
        shelf.patience_ends_ms = worker_now_ms() + UINT64_C(1000) * CLUSTER_PATIENCE_SECONDS;
    return worker_now_ms() < shelf.patience_ends_ms;
}

policy_lease policy_cache_acquire(void)
{
    pthread_mutex_lock(&shelf.lock);
    policy_lease lease = shelf.in_force;
    lease.awaits_cluster = shelf.awaits_cluster && is_patient();
    if (lease.policy)
        shelf.leases++;
    pthread_mutex_unlock(&shelf.lock);
    return lease;
}

void policy_cache_release(policy_lease *lease)
{
    if (!lease->policy)
        return;
    pthread_mutex_lock(&shelf.lock);
    if (lease->policy == shelf.in_force.policy)
        shelf.leases--;
    else if (--shelf.old_leases == 0)
        pthread_cond_signal(&shelf.old_is_free);
    pthread_mutex_unlock(&shelf.lock);
    lease->policy = NULL;
}

void policy_publish(gp_policy *policy, bool had_policy)
{
    bool concerns_all = policy && gp_policy_concerns(policy, &(gp_job){0});

    pthread_mutex_lock(&shelf.lock);
    const gp_policy *old = shelf.in_force.policy;
    shelf.in_force =
        (policy_lease){.policy = policy, .had_policy = had_policy, .concerns_all = concerns_all};
    shelf.old_leases = shelf.leases;
    shelf.leases = 0;
    while (shelf.old_leases)
        pthread_cond_wait(&shelf.old_is_free, &shelf.lock);
    pthread_mutex_unlock(&shelf.lock);

    gp_policy_free((gp_policy *)old);
}

void policy_await_cluster(bool awaits)
{
    pthread_mutex_lock(&shelf.lock);
    shelf.awaits_cluster = awaits;
    if (!awaits)
        shelf.patience_ends_ms = 0;
    pthread_mutex_unlock(&shelf.lock);
}
