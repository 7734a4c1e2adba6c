/*
 * Preloaded into a sanitized slurmctld. Slurm 22.05 never frees the --prefer of a request. To
 * suppress that report would also hide any other text of a request that the plugin loses.
 */
#include <dlfcn.h>
#include <slurm/slurm.h>

void slurm_xfree(void **pointer);
typedef void request_freer(job_desc_msg_t *request);
request_freer slurm_free_job_desc_msg;

void slurm_free_job_desc_msg(job_desc_msg_t *request)
{
    request_freer *real;
    *(void **)&real = dlsym(RTLD_NEXT, "slurm_free_job_desc_msg");
    if (request)
        slurm_xfree((void **)&request->prefer);
    real(request);
}
