/* A load from end to end: syntax, then each value by itself, then the policy as a whole. */

#include "adoption.h"
#include "loader.h"
#include "policy/config/index.h"

static bool ran_out(const gp_loader *loader)
{
    return loader->policy->arena.failed || loader->document.arena.failed ||
           loader->document.findings->arena.failed;
}

static void build(gp_loader *loader)
{
    static void (*const parts[])(gp_loader *) = {gp_load_models, gp_load_node_types,
                                                 gp_load_unheld_models, gp_load_rules};
    const gp_json *root = loader->document.root;
    loader->policy->help = gp_load_text(loader, gp_json_get(root, "help"));
    loader->policy->discover = gp_load_number(gp_json_get(root, "discover"));
    const gp_json *notes = gp_json_get(root, "admin_comment");
    loader->policy->admin_comment = !notes || gp_load_number(notes);
    loader->policy->log = (gp_log_level)gp_load_number(gp_json_get(root, "log"));
    for (size_t i = 0; i < GP_COUNT_OF(parts) && !ran_out(loader); i++)
        parts[i](loader);
}

gp_policy *gp_policy_load(const char *bytes, size_t length, gp_findings *findings)
{
    size_t earlier_findings = findings->count;
    gp_arena arena = {0}; /* the policy lives in its own */
    gp_loader loader = {.document.findings = findings,
                        .policy = GP_NEW(&arena, gp_policy, 1),
                        .models.any_case = true,
                        .gres_types.any_case = true};
    if (loader.policy)
        loader.policy->arena = arena;
    if (loader.policy &&
        gp_document_read(&loader.document, (gp_span){bytes ? bytes : "", length})) {
        gp_json_validate(&loader.document, loader.document.root, &gp_policy_key);
        build(&loader);
    }
    bool failed = !loader.policy || ran_out(&loader);
    bool valid = findings->count == earlier_findings && !gp_findings_are_full(findings);
    gp_arena_free(&loader.document.arena);
    if (!failed && valid)
        gp_complete_models(loader.policy);
    if (!failed && valid && gp_policy_index(loader.policy))
        return loader.policy;

    gp_policy_free(loader.policy);
    if (failed || valid) {
        gp_findings_add(findings, (gp_finding){.text = "out of memory"});
        findings->arena.failed = true;
    }
    gp_findings_sort(findings);
    return NULL;
}

bool gp_policy_switch_off(gp_policy *policy)
{
    static const gp_rule anything_goes = {
        .values = {[GP_SET_MODE] = {.number = GP_MODE_WARN},
                   [GP_SET_NOTICES] = {.number = GP_NOTICES_NONE},
                   [GP_SET_PAIRS] = {.number = 1},
                   [GP_SET_WHOLE_NODE] = {.number = GP_WHOLE_ALLOW},
                   [GP_SET_ALLOW_CPUS_PER_GPU] = {.number = UINT64_C(1000) * GP_MAX_CPUS_PER_NODE},
                   [GP_SET_ALLOW_MEMORY_PER_GPU] = {.number = GP_MAX_MEMORY_MIB}}};
    gp_rule *rule = GP_NEW(&policy->arena, gp_rule, 1);
    if (!rule)
        return false;
    *rule = anything_goes;
    for (gp_setting setting = 0; setting < GP_SETTING_COUNT; setting++)
        rule->named |= rule->values[setting].number ? GP_BIT(setting) : 0;
    policy->rules = rule;
    policy->rule_count = 1;
    policy->log = GP_LOG_NONE;
    policy->is_off = true;
    return gp_policy_index(policy);
}

void gp_policy_free(gp_policy *policy)
{
    gp_arena arena = policy ? policy->arena : (gp_arena){0};
    gp_arena_free(&arena);
}
