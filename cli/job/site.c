/* Answers the engine's questions from sacctmgr, as any user may, and only when a rule needs it. */
#include "job.h"

/* The columns that it asks for: of associations, and of QOS. */
enum { ACCOUNT, PARTITION, MAX_TRES, DEFAULT_QOS, ALLOWED_QOS };
enum { QOS_NAME, QOS_FLAGS, QOS_PER_JOB, QOS_PER_USER };

#define SACCTMGR(output, ...) \
    SLURM_ASK_BRIEFLY(output, "sacctmgr", "--noheader", "--parsable2", "show", __VA_ARGS__)

/* Unlike an item of gp_span_next, it may be empty. */
static gp_span field_of(gp_span row, size_t column)
{
    for (; column; column--) {
        gp_span_until(&row, "|");
        gp_span_skip(&row, "|");
    }
    return gp_span_until(&row, "|");
}

static const char *this_cluster(const cli_site *site)
{
    return cli_format("cluster=%s", cli_copy(scontrol_setting(site->config, "ClusterName")));
}

static bool enforces(const cli_site *site, const char *what)
{
    return gp_list_has(scontrol_setting(site->config, "AccountingStorageEnforce"), what);
}

/* False where the cluster has none. */
static bool ask_accounting(cli_site *site)
{
    if (site->has_accounting || !scontrol_has_accounting(site->config))
        return site->has_accounting;
    const char *user = cli_format("user=%s", site->sender.identity.user),
               *cluster = this_cluster(site);
    gp_span defaults, account;
    const char *why =
        SACCTMGR(&defaults, "assoc", "onlydefaults", "where", user, cluster, "format=Account");
    if (!why)
        why = SACCTMGR(&site->associations, "assoc", "where", user, cluster,
                       "format=Account,Partition,MaxTRES,DefaultQOS,QOS");
    if (why)
        cli_warning("the default account and QOS are unknown: %s", why);
    else if (gp_span_next(&defaults, '\n', &account))
        site->default_account = cli_copy(account);
    return site->has_accounting = true;
}

static const char *default_account(void *context, const char *partition)
{
    cli_site *site = context;
    (void)partition;
    return ask_accounting(site) ? site->default_account : NULL;
}

/* That for this partition, or else the one for any partition. */
static gp_span find_association(const cli_site *site, const char *partition, const char *account)
{
    gp_span rest = site->associations, found = gp_span_of(NULL);
    for (gp_span row; account && gp_span_next(&rest, '\n', &row);) {
        if (!gp_span_is_any_case(field_of(row, ACCOUNT), account))
            continue;
        if (partition && gp_span_is_any_case(field_of(row, PARTITION), partition))
            return row;
        if (!field_of(row, PARTITION).length)
            found = row;
    }
    return found;
}

/* An account that is not the user's counts as their default one. */
static gp_span association_of(const cli_site *site, const char *partition, const char *account)
{
    gp_span found = find_association(site, partition, account);
    return found.length ? found : find_association(site, partition, site->default_account);
}

/* Slurm takes the association's default, else its only QOS, else "normal". */
static const char *default_qos(void *site, const char *partition, const char *account)
{
    if (!ask_accounting(site))
        return NULL;
    gp_span association = association_of(site, partition, account);
    gp_span preferred = field_of(association, DEFAULT_QOS),
            all = field_of(association, ALLOWED_QOS);
    if (!preferred.length && !memchr(all.start, ',', all.length))
        preferred = all;
    return preferred.length ? cli_copy(preferred) : "normal";
}

/* Its row; empty where there is no such QOS, or sacctmgr will not say. */
static gp_span qos_named(cli_site *site, const char *name)
{
    if (!site->qos.start && SACCTMGR(&site->qos, "qos", "format=Name,Flags,MaxTRES,MaxTRESPU"))
        site->qos = gp_span_of("");
    for (gp_span rest = site->qos, row; name && gp_span_next(&rest, '\n', &row);)
        if (gp_span_is_any_case(field_of(row, QOS_NAME), name))
            return row;
    return gp_span_of("");
}

/* Any QOS that exists will do, unless AccountingStorageEnforce has `qos`. */
static bool may_use_qos(void *context, const char *partition, const char *account, const char *qos)
{
    cli_site *site = context;
    if (!ask_accounting(site))
        return !site->config.length; /* a cluster that was not asked may have any */
    gp_span association = association_of(site, partition, account);
    if (association.length && enforces(site, "qos"))
        return gp_list_has(field_of(association, ALLOWED_QOS), qos);
    return qos_named(site, qos).length;
}

/* None where the way up to the root is hidden, so that the partition counts as open. */
static gp_names accounts_from(const cli_site *site, const char *account)
{
    gp_names accounts = {0};
    while (account && !gp_names_hold(&accounts, gp_span_of(account))) {
        CLI_APPEND(&accounts, account);
        if (!strcmp(account, "root"))
            return accounts;
        gp_span rows, parent;
        const char *why = SACCTMGR(&rows, "assoc", "where", cli_format("account=%s", account),
                                   this_cluster(site), "format=ParentName");
        /* The rows of its users are empty. */
        account = !why && gp_span_next(&rows, '\n', &parent) ? cli_copy(parent) : NULL;
    }
    return (gp_names){0};
}

/* The limit on `tres` in the first of three lists, such as "cpu=8,gres/gpu=1", that has one. */
static uint64_t first_limit(const gp_span lists[3], const char *tres)
{
    uint64_t limit;
    for (size_t i = 0; i < 3; i++)
        for (gp_span rest = lists[i], item; gp_span_next(&rest, ',', &item);)
            if (gp_read_count(gp_word_value(item, tres), &limit))
                return limit;
    return GP_NO_LIMIT;
}

/* As the plugin works it out from slurmctld's own records. */
static void standing(void *context, const gp_live_partition *partition, const char *account,
                     const char *qos, const char *gres_type, gp_standing *allowed)
{
    cli_site *site = context;
    bool lists_accounts = partition->account_door.allowed || partition->account_door.denied;
    if (site->config.length && site->engine.quirks.accounts_admit_children && lists_accounts)
        allowed->accounts = accounts_from(site, enforces(site, "associations") ? account : NULL);
    if (!ask_accounting(site))
        return;
    gp_span own = qos_named(site, qos), its = qos_named(site, partition->qos);
    gp_span flags = field_of(own, QOS_FLAGS);
    allowed->may_pass_max_time = gp_list_has(flags, "PartitionTimeLimit");
    allowed->may_pass_node_limits =
        gp_list_has(flags, "PartitionMinNodes") || gp_list_has(flags, "PartitionMaxNodes");
    if (!enforces(site, "limits"))
        return;
    bool own_comes_first = gp_list_has(flags, "OverPartQOS");
    gp_span first = own_comes_first ? own : its, second = own_comes_first ? its : own;
    gp_span per_job[3] = {field_of(first, QOS_PER_JOB), field_of(second, QOS_PER_JOB),
                          field_of(association_of(site, partition->name, account), MAX_TRES)};
    gp_span per_user[3] = {field_of(first, QOS_PER_USER), field_of(second, QOS_PER_USER)};
    const char *names[] = {"gres/gpu", cli_format("gres/gpu:%s", gres_type ? gres_type : "")};
    for (size_t i = 0; i < GP_COUNT_OF(names); i++) {
        allowed->most_gpus = gp_min(allowed->most_gpus, first_limit(per_job, names[i]));
        allowed->most_gpus = gp_min(allowed->most_gpus, first_limit(per_user, names[i]));
    }
}

cli_site *cli_site_new(void)
{
    cli_site *site = CLI_NEW(cli_site, 1);
    site->sender.identity.user = "";
    site->engine = cli_site_for(&site->sender, time(NULL));
    return site;
}

cli_site *cli_site_of(const char *user)
{
    static gp_map sites;
    cli_site *site = cli_entry(&sites, gp_span_of(user), sizeof(*site));
    if (site->engine.context)
        return site;
    site->engine = cli_site_for(&site->sender, time(NULL));
    site->engine.default_account = default_account;
    site->engine.default_qos = default_qos;
    site->engine.may_use_qos = may_use_qos;
    site->engine.standing = standing;
    site->lacks_user =
        !cli_user_find(user ? cli_copy(gp_span_of(user)) : NULL, &site->sender.identity);
    return site;
}

gp_names cli_site_plugin_options(const cli_site *site, const char *client)
{
    gp_names options = {0};
    gp_span help;
    if (!site->config.length || SLURM_ASK_BRIEFLY(&help, client, "--help"))
        return options;
    bool listing = false;
    for (gp_span line, word; gp_span_next(&help, '\n', &line);) {
        if (line.start[0] != ' ')
            listing = gp_span_is(line, "Options provided by plugins:");
        else if (listing && gp_span_skip(&line, "      --") && gp_span_next(&line, ' ', &word))
            CLI_APPEND(&options, cli_copy(word));
    }
    return options;
}
