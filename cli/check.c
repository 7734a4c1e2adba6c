/* gpu-policy check: every error and warning in a policy, in one run. */
#include "cli/cluster/drift_check.h"

static void print_summary(const cli_policy_file *file, size_t errors, size_t warnings,
                          gp_arena *arena)
{
    const gp_policy *policy = file->policy;
    size_t node_types = policy ? policy->table.count : 0;
    if (errors || !policy)
        printf("%s: %s", file->path, cli_counted(arena, errors, "error"));
    else
        printf("%s: valid, with %s, %s and %s", file->path,
               cli_counted(arena, policy->model_count, "model"),
               cli_counted(arena, node_types, "node type"),
               cli_counted(arena, policy->rule_count, "rule"));
    if (!errors && policy && policy->discover)
        printf("; it discovers the rest");
    if (warnings)
        printf("; %s", cli_counted(arena, warnings, "warning"));
    printf("\n");
}

static cli_status run(const cli_call *call)
{
    cli_policy_file file;
    cli_status status = cli_policy_read(&file, cli_operand(call), call->arena);
    if (status != CLI_GOOD)
        return status;
    if (file.policy)
        gp_policy_lint(file.policy, &file.findings);
    if (file.policy && cli_flag_value(call, "--cluster") &&
        !drift_find(file.policy, &file.findings, call->arena)) {
        gp_findings_free(&file.findings);
        return CLI_WRONG_CALL;
    }
    cli_need_arena(&file.findings.arena);

    size_t warnings = 0;
    for (size_t i = 0; i < file.findings.count; i++)
        warnings += file.findings.items[i].is_warning;
    size_t errors = file.findings.count - warnings;
    if (cli_flag_value(call, "--json")) {
        cli_json_print(json_pack("{so sb so}", "file", cli_json_string(file.path), "valid",
                                 file.policy != NULL, "findings", cli_findings_json(&file)));
    } else {
        if (file.policy && file.policy->cluster)
            drift_suggest_a_feature(file.policy);
        cli_findings_print(stdout, &file);
        print_summary(&file, errors, warnings, call->arena);
    }
    bool failed = !file.policy || errors || (warnings && cli_flag_value(call, "--strict"));
    gp_findings_free(&file.findings);
    return failed ? CLI_FAULTS : CLI_GOOD;
}

const cli_command cli_check = {
    .name = "check",
    .operands = "[FILE]",
    .summary = "find the errors in a policy, and what is probably not meant",
    .details = "Reports every error and warning in a policy as file:line:column. FILE defaults to\n"
               "the installed policy; - is standard input.",
    .example = "gpu-policy check new.json && mv new.json /etc/slurm/gpu_policy.json",
    .flags = {{"--cluster", NULL, "also compare it with the live nodes, partitions and settings"},
              {"--strict", NULL, "exit 1 for warnings too"},
              {"--json", NULL, "print the findings for a program"}},
    .max_operands = 1,
    .run = run,
};
