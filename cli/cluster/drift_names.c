/* The names in rules, against those that Slurm and this machine know. A typo disables a rule. */
#include <grp.h>
#include <pwd.h>

#include "drift.h"

/* All that sacctmgr has; none if no rule asks. Without slurmdbd, any word is an account. */
static gp_names ask_accounting(const drift_check *check, gp_match key, const char *format)
{
    gp_span lines;
    const char *entity = gp_match_keys[key].name;
    if (!(check->policy->index->rules.all_matches & 1U << key) ||
        !scontrol_has_accounting(check->cluster->config))
        return (gp_names){0};
    const char *why =
        SLURM_ASK(&lines, "sacctmgr", "--noheader", "--parsable2", "show", entity, format);
    if (why)
        cli_warning("the rules' names of this kind are not checked: %s: %s", entity, why);
    return why ? (gp_names){0} : cli_split(lines, '\n');
}

/* What is wrong with a pattern, or NULL. `known` is empty where its kind cannot be listed. */
static const char *fault_of(const drift_check *check, gp_match key, const char *pattern,
                            gp_names known)
{
    const char *noun = key == GP_MATCH_QOS ? "QOS" : gp_match_keys[key].name;
    /* A directory service need not list its people, so only whole names can be looked up. */
    if (gp_pattern_is_literal(pattern) && ((key == GP_MATCH_USER && !getpwnam(pattern)) ||
                                           (key == GP_MATCH_GROUP && !getgrnam(pattern))))
        return cli_format("this machine knows no %s \"%s\"", noun, GP_ESCAPED(pattern));
    /* Slurm picks a job for such a reservation when it schedules, long after it was judged. */
    GP_EACH (each, check->cluster->facts->reservations)
        if (key == GP_MATCH_RESERVATION && each->is_magnetic &&
            gp_pattern_matches(pattern, each->name, false))
            return cli_format(
                "the reservation \"%s\" is magnetic, so it also runs jobs that do not name it, and "
                "this match misses those; remove its MAGNETIC flag, or match its users or accounts",
                GP_ESCAPED(each->name));
    GP_EACH (name, known)
        if (gp_pattern_matches(pattern, name, key != GP_MATCH_PARTITION))
            return NULL;
    return known.count ? drift_no_such(noun, pattern, known) : NULL;
}

static void check_condition(const drift_check *check, const gp_rule *rule,
                            const gp_condition *condition, const gp_names *known)
{
    const char *path = cli_format("rules[%td].%s", rule - check->policy->rules,
                                  condition == &rule->when ? "when" : "unless");
    for (gp_match key = 0; key < GP_MATCH_COUNT; key++)
        GP_EACH (pattern, condition->patterns[key]) {
            gp_finding finding = {rule->place, cli_format("%s.%s", path, gp_match_keys[key].name),
                                  fault_of(check, key, pattern, known[key]), true};
            if (finding.text)
                gp_findings_add(check->findings, finding);
        }
}

void drift_in_names(const drift_check *check)
{
    gp_names known[GP_MATCH_COUNT] = {[GP_MATCH_PARTITION] = check->partitions};
    known[GP_MATCH_ACCOUNT] = ask_accounting(check, GP_MATCH_ACCOUNT, "format=Account");
    known[GP_MATCH_QOS] = ask_accounting(check, GP_MATCH_QOS, "format=Name");
    GP_EACH_OF (rule, check->policy->rules, check->policy->rule_count) {
        check_condition(check, rule, &rule->when, known);
        check_condition(check, rule, &rule->unless, known);
    }
}
