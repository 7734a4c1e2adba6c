/*
 * Slurm's client for the benchmarks that send too many jobs to start a command for each.
 * It answers each line of its input with one line:
 *
 *   allocate PARTITION GPUS CPUS MIB MINUTES   the job's id, or 0 if it is refused
 *   hold GRES CPUS MIB MINUTES                 nothing, once the batch job is queued
 *   cancel ID                                  nothing
 *   list                                       "ID NODE CPUS GRES;" for each running job
 */
#include <signal.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/compat.h"

static char *next_word(void)
{
    char *word = strtok(NULL, " \n");
    if (!word)
        exit(2);
    return word;
}

static uint32_t next_number(void)
{
    return (uint32_t)strtoul(next_word(), NULL, 10);
}

static void read_size(job_desc_msg_t *job)
{
    job->min_cpus = job->cpus_per_task = (uint16_t)next_number();
    job->bitflags |= JOB_CPUS_SET;
    job->pn_min_memory = next_number();
    job->time_limit = next_number();
    job->user_id = getuid();
    job->group_id = getgid();
}

static void allocate(void)
{
    char gres[32];
    job_desc_msg_t job;
    resource_allocation_response_msg_t *response;
    slurm_init_job_desc_msg(&job);
    job.partition = next_word();
    snprintf(gres, sizeof(gres), "%sgpu:%u", COMPAT_QUIRKS.gres_prefix, next_number());
    job.tres_per_node = gres;
    read_size(&job);
    if (slurm_allocate_resources(&job, &response) != SLURM_SUCCESS) {
        printf("0");
        return;
    }
    printf("%u", COMPAT_JOB_NUMBER(response));
    slurm_free_resource_allocation_response_msg(response);
}

static int hold(void)
{
    char gres[64], script[] = "#!/bin/sh\n", folder[] = "/", variable[] = "PATH=/bin";
    char *environment[] = {variable, NULL};
    job_desc_msg_t job;
    submit_response_msg_t *response;
    slurm_init_job_desc_msg(&job);
    snprintf(gres, sizeof(gres), "%s%s", COMPAT_QUIRKS.gres_prefix, next_word());
    job.tres_per_node = gres;
    read_size(&job);
    job.priority = 0;
    job.script = script;
    job.work_dir = folder;
    job.environment = environment;
    job.env_size = 1;
    if (slurm_submit_batch_job(&job, &response) != SLURM_SUCCESS)
        return SLURM_ERROR;
    slurm_free_submit_response_response_msg(response);
    return SLURM_SUCCESS;
}

static int list(void)
{
    job_info_msg_t *jobs;
    if (slurm_load_jobs(0, &jobs, SHOW_DETAIL) != SLURM_SUCCESS)
        return SLURM_ERROR;
    for (const slurm_job_info_t *job = jobs->job_array; job < jobs->job_array + jobs->record_count;
         job++)
        if (job->job_state == JOB_RUNNING && job->gres_detail_cnt)
            printf("%u %s %u %s;", COMPAT_JOB_NUMBER(job), job->nodes, job->num_cpus,
                   job->gres_detail_str[0]);
    slurm_free_job_info_msg(jobs);
    return SLURM_SUCCESS;
}

int main(void)
{
    slurm_init(NULL);
    for (char line[256]; fgets(line, sizeof(line), stdin);) {
        const char *verb = strtok(line, " \n");
        int status = SLURM_SUCCESS;
        if (!verb)
            return 2;
        if (!strcmp(verb, "allocate"))
            allocate();
        else if (!strcmp(verb, "hold"))
            status = hold();
        else if (!strcmp(verb, "cancel"))
            status = slurm_kill_job2(next_word(), SIGKILL, 0, NULL);
        else
            status = list();
        if (status != SLURM_SUCCESS) {
            slurm_perror(verb);
            return 1;
        }
        printf("\n");
        fflush(stdout);
    }
    return 0;
}
