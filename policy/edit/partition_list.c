/* A job's list of partitions is the last thing to be edited. */
#include "edit.h"

/* For each partition that the job named and loses: its first fault there, or else GP_MOVED. */
static gp_diagnostic *losses(const gp_eval *eval, gp_partitions partitions, gp_partitions kept)
{
    gp_diagnostic *lost = NULL;
    GP_EACH (each, partitions)
        if (!GP_HOLDS(kept, each))
            gp_diagnostic_add(eval->arena, &lost,
                              (gp_diagnostic){.code = each->faults ? each->faults->code : GP_MOVED,
                                              .subject = each->name});
    return lost;
}

static const char *names_of(const gp_eval *eval, gp_partitions partitions, gp_partitions kept)
{
    gp_text names = gp_text_in(eval->arena);
    GP_EACH (each, partitions)
        if (GP_HOLDS(kept, each))
            gp_text_add_item(&names, ",", gp_span_of(each->name));
    return names.bytes;
}

static void write_route(const gp_eval *eval, gp_partitions partitions, gp_edits *edits)
{
    const char *names = names_of(eval, partitions, edits->partitions);
    if (!names || gp_same_text(names, gp_default_partition(eval->policy, eval->site, &edits->job)))
        return;
    edits->job.partition = names;
    gp_diagnostic_add(eval->arena, &edits->notices,
                      (gp_diagnostic){.code = GP_MOVED, .other = names});
}

static const gp_rule *rule_against_trimming(const gp_eval *eval, gp_partitions partitions)
{
    if (eval->pass.kind == GP_RECHECK || eval->pass.is_adjusted)
        return NULL;
    GP_EACH (each, partitions)
        if (gp_mode_edits(each->mode) && gp_setting_number(&each->settings, GP_SET_PARTITION_LIST))
            return each->settings.source[GP_SET_PARTITION_LIST];
    return NULL;
}

void gp_write_partitions(const gp_eval *eval, gp_partitions partitions, const gp_partition *lead,
                         gp_edits *edits)
{
    if (lead->routed) {
        write_route(eval, partitions, edits);
        return;
    }
    if (gp_is_empty(eval->request.job.partition) || edits->partitions.count == partitions.count)
        return;
    const char *names = names_of(eval, partitions, edits->partitions);
    if (!names)
        return;
    edits->job.partition = names;
    gp_diagnostic trimmed = {.code = GP_MOVED,
                             .option = GP_OPT_PARTITION,
                             .other = names,
                             .causes = losses(eval, partitions, edits->partitions),
                             .rule = rule_against_trimming(eval, partitions)};
    if (trimmed.rule)
        trimmed.code = GP_PARTITION_LIST;
    gp_diagnostic_add(eval->arena, trimmed.rule ? &edits->fault : &edits->notices, trimmed);
}
