/* The names in rules, against those that Slurm and this machine know. A typo disables a rule. */
#include <grp.h>
#include <pwd.h>

#include "drift.h"

/* One list of patterns in one rule. */
typedef struct {
    const drift_check *check;
    const gp_rule *rule;
    const gp_condition *condition;
    gp_match key;
} match_place;

/* The names that a kind of match can take, where they can be listed. */
typedef struct {
    bool is_asked, is_known;
    gp_names names;
} name_list;

static void warn(const match_place *place, const char *text)
{
    const drift_check *check = place->check;
    const char *path = cli_format("rules[%td].%s.%s", place->rule - check->policy->rules,
                                  place->condition == &place->rule->when ? "when" : "unless",
                                  gp_match_keys[place->key].name);
    gp_findings_add(check->findings, (gp_finding){place->rule->place, path, text, true});
}

/* Without slurmdbd, any word is an account. */
static name_list ask_accounting(const drift_check *check, const char *entity, const char *format)
{
    gp_span lines;
    if (!scontrol_has_accounting(check->cluster->config))
        return (name_list){.is_asked = true};
    const char *why =
        SLURM_ASK(&lines, "sacctmgr", "--noheader", "--parsable2", "show", entity, format);
    if (why)
        cli_warning("the rules' names of this kind are not checked: %s: %s", entity, why);
    return (name_list){true, !why, cli_split(lines, '\n')};
}

static void check_listed(const match_place *place, const char *pattern, name_list *list)
{
    const drift_check *check = place->check;
    if (!list->is_asked && place->key == GP_MATCH_ACCOUNT)
        *list = ask_accounting(check, "account", "format=Account");
    if (!list->is_asked && place->key == GP_MATCH_QOS)
        *list = ask_accounting(check, "qos", "format=Name");
    if (!list->is_known)
        return;
    for (size_t i = 0; i < list->names.count; i++)
        if (gp_pattern_matches(pattern, list->names.items[i], place->key != GP_MATCH_PARTITION))
            return;
    const char *noun = place->key == GP_MATCH_QOS ? "QOS" : gp_match_keys[place->key].name;
    warn(place, drift_no_such(noun, pattern, list->names));
}

/* A directory service need not list its people, so only whole names can be looked up. */
static void check_person(const match_place *place, const char *name)
{
    if (!gp_pattern_is_literal(name))
        return;
    bool exists = place->key == GP_MATCH_USER ? getpwnam(name) != NULL : getgrnam(name) != NULL;
    if (!exists)
        warn(place, cli_format("this machine knows no %s \"%s\"", gp_match_keys[place->key].name,
                               GP_ESCAPED(name)));
}

/* Slurm picks a job for such a reservation when it schedules, long after the job was judged. */
static void check_magnetic(const match_place *place, const char *pattern)
{
    GP_EACH (reservation, place->check->cluster->facts->reservations) {
        if (reservation->is_magnetic && gp_pattern_matches(pattern, reservation->name, false))
            warn(place, cli_format("the reservation \"%s\" is magnetic, so it also runs jobs that "
                                   "do not name it, and this match misses those; remove its "
                                   "MAGNETIC flag, or match its users or accounts",
                                   GP_ESCAPED(reservation->name)));
    }
}

static void check_condition(match_place place, name_list lists[GP_MATCH_COUNT])
{
    for (place.key = 0; place.key < GP_MATCH_COUNT; place.key++)
        GP_EACH (pattern, place.condition->patterns[place.key]) {
            if (place.key == GP_MATCH_USER || place.key == GP_MATCH_GROUP)
                check_person(&place, pattern);
            else if (place.key == GP_MATCH_RESERVATION)
                check_magnetic(&place, pattern);
            else
                check_listed(&place, pattern, &lists[place.key]);
        }
}

void drift_in_names(const drift_check *check)
{
    name_list lists[GP_MATCH_COUNT] = {
        [GP_MATCH_PARTITION] = {true, true, drift_partitions(check)}};
    GP_EACH_OF (rule, check->policy->rules, check->policy->rule_count) {
        check_condition((match_place){check, rule, .condition = &rule->when}, lists);
        check_condition((match_place){check, rule, .condition = &rule->unless}, lists);
    }
}
