/* A load from end to end: syntax, then each value by itself, then the policy as a whole. */
#include "load.h"

#include "known_gpus.h"
#include "loader.h"
#include "policy/config/index.h"
#include "validate.h"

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
    loader->policy->log = (gp_log_level)gp_load_number(gp_json_get(root, "log"));
    for (size_t i = 0; i < GP_COUNT_OF(parts) && !ran_out(loader); i++)
        parts[i](loader);
}

/* The policy lives in its own arena. */
static gp_policy *new_policy(void)
{
    gp_arena arena = {0};
    gp_policy *policy = GP_NEW(&arena, gp_policy, 1);
    if (policy)
        policy->arena = arena;
    return policy;
}

gp_policy *gp_policy_load(const char *bytes, size_t length, gp_findings *findings)
{
    size_t earlier_findings = findings->count;
    gp_loader loader = {.document.findings = findings,
                        .policy = new_policy(),
                        .models.any_case = true,
                        .gres_types.any_case = true};
    if (loader.policy &&
        gp_document_read(&loader.document, (gp_span){bytes ? bytes : "", length})) {
        gp_document_validate(&loader.document);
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

void gp_policy_free(gp_policy *policy)
{
    gp_arena arena = policy ? policy->arena : (gp_arena){0};
    gp_arena_free(&arena);
}
