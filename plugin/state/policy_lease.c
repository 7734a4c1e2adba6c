/* A mutex and a count of leases. The mutex is never held for more than a few assignments. */
#include "policy_lease.h"

#include <pthread.h>

static struct {
    pthread_mutex_t lock;
    policy_lease in_force;
    unsigned leases, old_leases; /* on the policy in force, and on the one before */
    pthread_cond_t old_is_free;
} shelf = {.lock = PTHREAD_MUTEX_INITIALIZER, .old_is_free = PTHREAD_COND_INITIALIZER};

policy_lease policy_cache_acquire(void)
{
    pthread_mutex_lock(&shelf.lock);
    policy_lease lease = shelf.in_force;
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
    shelf.in_force = (policy_lease){policy, had_policy, concerns_all};
    shelf.old_leases = shelf.leases;
    shelf.leases = 0;
    while (shelf.old_leases)
        pthread_cond_wait(&shelf.old_is_free, &shelf.lock);
    pthread_mutex_unlock(&shelf.lock);

    gp_policy_free((gp_policy *)old);
}
