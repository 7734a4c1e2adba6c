/* gpu-policy check: every error and warning in a policy, in one run. */
#include "cli/cluster/drift.h"

static void print_summary(const cli_policy_file *file, size_t errors, size_t warnings)
{
    const gp_policy *policy = file->policy;
    if (errors || !policy)
        printf("%s: %s", file->path, cli_counted(errors, "error"));
    else
        printf("%s: valid, with %s, %s and %s%s", file->path,
               cli_counted(policy->model_count, "model"),
               cli_counted(policy->table.count, "node type"),
               cli_counted(policy->rule_count, "rule"),
               policy->discover ? "; it discovers the rest" : "");
    if (warnings)
        printf("; %s", cli_counted(warnings, "warning"));
    printf("\n");
}

static json_t *file_json(const cli_policy_file *file)
{
    json_t *findings = json_array();
    GP_EACH_OF (each, file->findings.items, file->findings.count)
        cli_json_append(findings,
                        CLI_OBJECT("severity", json_string(each->is_warning ? "warning" : "error"),
                                   "line", JSON(gp_tighter(each->place.line, GP_NO_LIMIT)),
                                   "column", JSON(gp_tighter(each->place.column, GP_NO_LIMIT)),
                                   "key", JSON(each->key), "message", JSON(each->text)));
    return CLI_OBJECT("file", JSON(file->path), "valid", json_boolean(file->policy), "findings",
                      findings);
}

static cli_status run(void)
{
    cli_policy_file *file = cli_policy_read(cli_operand());
    if (file->policy && cli_flag("--cluster"))
        drift_find(file->policy, &file->findings);
    else if (file->policy)
        gp_policy_lint(file->policy, &file->findings);
    cli_need_arena(&file->findings.arena);

    size_t warnings = 0;
    GP_EACH_OF (finding, file->findings.items, file->findings.count)
        warnings += finding->is_warning;
    size_t errors = file->findings.count - warnings;
    if (cli_flag("--json")) {
        cli_json_print(file_json(file));
    } else {
        cli_findings_print(stdout, file);
        print_summary(file, errors, warnings);
    }
    return !file->policy || errors || (warnings && cli_flag("--strict")) ? CLI_FAULTS : CLI_GOOD;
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
