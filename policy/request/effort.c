/* Estimates the work in a decision from the lengths of a request's lists, before any is done. */
#include "effort.h"

#include <string.h>

#include "policy/config/index.h"
#include "policy/slurm/hostlist.h"

/* How much of each takes about as long as one candidate. */
enum { CONSTRAINT_BYTES = 256, HOSTS = 8 };

/* A longer list has a refusal of its own, and costs nothing. */
static uint64_t items_in(const char *list, uint64_t most)
{
    uint64_t count = 1;
    for (; list && (list = strchr(list, ',')); list++)
        count++;
    return count <= most ? count : 1;
}

static uint64_t choices_in(const gp_policy *policy, const char *list, gp_match key)
{
    return policy->index->rules.all_matches & 1U << key ? items_in(list, GP_MAX_CHOICES) : 1;
}

static uint64_t hosts_in(const char *list)
{
    size_t count = 0;
    if (list)
        gp_hostlist_count((gp_span){list, strnlen(list, GP_MAX_HOSTS_BYTES)}, &count);
    return count;
}

uint64_t gp_effort(const gp_policy *policy, const gp_job *job)
{
    uint64_t choices = choices_in(policy, job->qos, GP_MATCH_QOS) *
                       choices_in(policy, job->reservation, GP_MATCH_RESERVATION);
    uint64_t partitions = items_in(job->partition, GP_MAX_PARTITIONS);
    uint64_t bytes = gp_span_of(job->constraint).length + gp_span_of(job->prefer).length;
    uint64_t hosts = hosts_in(job->nodelist) + hosts_in(job->exclude);
    return choices * partitions *
           (policy->node_type_count * (1 + bytes / CONSTRAINT_BYTES) + hosts / HOSTS);
}
