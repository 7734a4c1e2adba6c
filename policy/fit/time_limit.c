/* Holds a job's time limit between the least and the most. An unknown default is no limit. */
#include "fit.h"

#include "policy/slurm/notation.h"

gp_diagnostic gp_time_fault(const gp_eval *eval, const gp_job *job, const gp_candidate *where)
{
    uint64_t least = gp_setting_number(where->settings, GP_SET_MIN_TIME);
    uint64_t most = gp_setting_number(where->settings, GP_SET_MAX_TIME);
    gp_diagnostic fault = {.code = GP_CODE_COUNT, .option = GP_OPT_TIME};
    if (!least && !most)
        return fault;
    fault.asked = gp_tighter(gp_minutes_in(&eval->pass, job, where->partition), GP_FOREVER);
    if (most && fault.asked > most) {
        fault.code = GP_TOO_LONG;
        fault.allowed = most;
        fault.rule = where->settings->source[GP_SET_MAX_TIME];
    } else if (fault.asked < least) {
        fault.code = GP_TOO_SHORT;
        fault.allowed = least;
        fault.rule = where->settings->source[GP_SET_MIN_TIME];
    }
    return fault;
}
