/* slurmctld sees a job's fields, so the options that made it are worked out from those. */
#include "fit.h"

static uint64_t used_options(gp_eval *eval)
{
    if (!eval->used_options)
        eval->used_options = gp_options_used(&eval->request.job, &eval->site->quirks, eval->arena);
    return eval->used_options;
}

static void add_faults(const gp_eval *eval, gp_candidate *where, gp_code code, gp_setting setting,
                       uint64_t options)
{
    for (; options; options &= options - 1) {
        int option = __builtin_ctzll(options);
        bool is_all_memory = option == GP_OPT_ALL_MEMORY;
        gp_diagnostic_add(eval->arena, &where->faults,
                          (gp_diagnostic){.code = code,
                                          .option = is_all_memory ? GP_OPT_MEM : (gp_option)option,
                                          .variant = is_all_memory,
                                          .subject = gp_rule_option_name((uint64_t)option),
                                          .rule = where->settings->source[setting]});
    }
}

/* An update need not bring what the job never had, unless it may move the job under the rule. */
static uint64_t options_to_require(const gp_pass *pass, const gp_rule *rule)
{
    if (!rule || pass->excused_options == UINT64_MAX)
        return 0;
    bool is_for_hardware = (rule->when.named | rule->unless.named) & GP_MATCHES_HARDWARE;
    bool may_be_new = pass->has_moved || (pass->has_new_nodes && is_for_hardware);
    return pass->kind == GP_SUBMISSION || may_be_new ? UINT64_MAX : pass->excused_options;
}

void gp_check_options(gp_eval *eval, gp_candidate *where)
{
    const gp_pass *pass = &eval->pass;
    /* Our own edits would pass for the user's options. */
    if (pass->is_settled && pass->kind == GP_SUBMISSION)
        return;
    uint64_t forbidden = gp_setting_number(where->settings, GP_SET_FORBID) & ~pass->excused_options;
    uint64_t required = gp_setting_number(where->settings, GP_SET_REQUIRE) &
                        options_to_require(pass, where->settings->source[GP_SET_REQUIRE]);
    if (forbidden)
        add_faults(eval, where, GP_FORBIDDEN_OPTION, GP_SET_FORBID, forbidden & used_options(eval));
    if (required)
        add_faults(eval, where, GP_OPTION_REQUIRED, GP_SET_REQUIRE, required & ~used_options(eval));
}
