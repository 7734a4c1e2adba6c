/* Judges a job under each QOS of a rule in turn, and last under Slurm's own default. */
#include "layers.h"

static const char *list_for(const gp_decision *plain, gp_pass pass)
{
    bool has_no_qos = pass.kind == GP_SUBMISSION && gp_is_empty(plain->asked.qos);
    if (!has_no_qos || !plain->wants_gpu || !plain->settings || plain->mode == GP_MODE_OFF)
        return NULL;
    return gp_setting_text(plain->settings, GP_SET_DEFAULT_QOS);
}

static bool may_use(const gp_decision *plain, const char *qos)
{
    const gp_site *site = plain->site;
    return qos && (!site->may_use_qos ||
                   site->may_use_qos(site->context, plain->partition, plain->asked.account, qos));
}

gp_decision gp_decide_with_qos(gp_pass pass, const gp_job *job)
{
    gp_decision plain = gp_decide_choices(pass, job), best = plain;
    gp_span rest = gp_span_of(list_for(&plain, pass));
    pass.excused_options |= GP_BIT(GP_OPT_QOS);
    for (gp_span name; gp_span_next(&rest, ',', &name);) {
        gp_job given = *job;
        name = gp_span_trim(name);
        given.qos = gp_span_copy(pass.arena, name);
        if (!may_use(&plain, given.qos))
            continue;
        gp_decision under = gp_decide_choices(pass, &given);
        under.asked = *job;
        if (gp_decision_refuses(&under))
            under.edited = *job;
        if (!under.faults)
            return under;
        if (best.faults && gp_is_nearer(under.faults, best.faults))
            best = under;
    }
    return best;
}
