/* Asks only what any user may: scontrol at once, and sacctmgr when a rule needs its answer. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cluster/live.h"
#include "site.h"

/* Someone is waiting, and Slurm's commands retry a silent controller for up to a minute. */
enum { PATIENCE_SECONDS = 20 };

#define ASK(site, output, ...) \
    cli_run((const char *const[]){__VA_ARGS__, NULL}, PATIENCE_SECONDS, (site)->arena, output)

#define SACCTMGR(site, output, ...) \
    ASK(site, output, "sacctmgr", "--noheader", "--parsable2", "show", __VA_ARGS__)

#define WARN(site, ...) cli_names_printf(&(site)->warnings, (site)->arena, __VA_ARGS__)

static const char *this_cluster(const cli_site *site)
{
    gp_span name = scontrol_setting(site->config, "ClusterName");
    return gp_format(site->arena, "cluster=%s", cli_copy(site->arena, name));
}

/* Moves one field of a line of sacctmgr's from `rest`; unlike gp_span_next, it may be empty. */
static gp_span take_field(gp_span *rest)
{
    const char *bar = memchr(rest->start, '|', rest->length);
    gp_span field = {rest->start, bar ? (size_t)(bar - rest->start) : rest->length};
    size_t taken = field.length + (bar != NULL);
    *rest = (gp_span){rest->start + taken, rest->length - taken};
    return field;
}

static void ask_accounting(cli_site *site)
{
    gp_span storage = scontrol_setting(site->config, "AccountingStorageType"), defaults;
    if (site->accounting.asked || !gp_span_is(storage, "accounting_storage/slurmdbd"))
        return;
    site->accounting.asked = true;
    const char *user = gp_format(site->arena, "user=%s", site->sender.identity.user);
    const char *cluster = this_cluster(site);
    const char *why = SACCTMGR(site, &defaults, "assoc", "onlydefaults", "where", user, cluster,
                               "format=Account");
    if (!why)
        why = SACCTMGR(site, &site->accounting.associations, "assoc", "where", user, cluster,
                       "format=Account,Partition,MaxTRES,DefaultQOS,QOS");
    gp_span account;
    if (why)
        WARN(site, "the default account and QOS are unknown: %s", why);
    else if (gp_span_next(&defaults, '\n', &account))
        site->accounting.default_account = cli_copy(site->arena, account);
}

static const char *default_account(void *context, const char *partition)
{
    cli_site *site = context;
    (void)partition;
    ask_accounting(site);
    return site->accounting.default_account;
}

/* MaxTRES and the QOS fields of the association for this partition, or else of the one for any
 * partition. */
static gp_span find_association(const cli_site *site, const char *partition, const char *account)
{
    gp_span rest = site->accounting.associations, found = gp_span_of(NULL);
    for (gp_span line; account && gp_span_next(&rest, '\n', &line);) {
        if (!gp_span_is_any_case(take_field(&line), account))
            continue;
        gp_span its_partition = take_field(&line);
        if (partition && gp_span_is_any_case(its_partition, partition))
            return line;
        if (!its_partition.length)
            found = line;
    }
    return found;
}

/* An account that is not the user's counts as their default one. */
static gp_span association_in_effect(const cli_site *site, const char *partition,
                                     const char *account)
{
    gp_span found = find_association(site, partition, account);
    return found.length ? found
                        : find_association(site, partition, site->accounting.default_account);
}

/* Slurm takes the association's default, else its only QOS, else "normal". */
static const char *default_qos(void *context, const char *partition, const char *account)
{
    cli_site *site = context;
    ask_accounting(site);
    if (!site->accounting.asked)
        return NULL;
    gp_span allowed = association_in_effect(site, partition, account);
    take_field(&allowed);
    gp_span preferred = take_field(&allowed);
    if (!preferred.length && !memchr(allowed.start, ',', allowed.length))
        preferred = allowed;
    return preferred.length ? cli_copy(site->arena, preferred) : "normal";
}

/* Any QOS that exists will do, unless AccountingStorageEnforce has `qos`. */
static bool may_use_qos(void *context, const char *partition, const char *account, const char *qos)
{
    cli_site *site = context;
    if (!site->is_live)
        return true;
    ask_accounting(site);
    if (!site->accounting.asked)
        return false;
    gp_span allowed = association_in_effect(site, partition, account);
    if (allowed.length &&
        gp_list_has(scontrol_setting(site->config, "AccountingStorageEnforce"), "qos")) {
        take_field(&allowed);
        take_field(&allowed);
        return gp_list_has(allowed, qos);
    }
    gp_span found;
    return !SACCTMGR(site, &found, "qos", "where", gp_format(site->arena, "name=%s", qos),
                     "format=Name") &&
           found.length;
}

/* Empty for the root, and where sacctmgr will not say. */
static const char *parent_of(cli_site *site, const char *account)
{
    gp_span rows;
    if (SACCTMGR(site, &rows, "assoc", "where", gp_format(site->arena, "account=%s", account),
                 this_cluster(site), "format=ParentName"))
        return "";
    gp_span parent = gp_span_of("");
    gp_span_next(&rows, '\n', &parent); /* the rows of its users are empty */
    return cli_copy(site->arena, parent);
}

/* None where the way up to the root is hidden, so that the partition counts as open. */
static gp_names accounts_from(cli_site *site, const char *account)
{
    gp_names accounts = {0};
    for (; !gp_is_empty(account); account = parent_of(site, account)) {
        if (gp_names_hold(&accounts, gp_span_of(account)))
            break;
        cli_names_add(&accounts, account, site->arena);
        if (!strcmp(account, "root"))
            return accounts;
    }
    return (gp_names){0};
}

typedef struct {
    gp_span flags, per_job, per_user;
} qos_limits;

static qos_limits limits_of_qos(cli_site *site, const char *name)
{
    gp_span *table = &site->accounting.qos;
    if (!table->start && SACCTMGR(site, table, "qos", "format=Name,Flags,MaxTRES,MaxTRESPU"))
        *table = gp_span_of("");
    qos_limits limits = {0};
    for (gp_span rest = *table, line; name && gp_span_next(&rest, '\n', &line);) {
        if (!gp_span_is_any_case(take_field(&line), name))
            continue;
        limits.flags = take_field(&line);
        limits.per_job = take_field(&line);
        limits.per_user = take_field(&line);
    }
    return limits;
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
    gp_span enforced = scontrol_setting(site->config, "AccountingStorageEnforce");
    bool lists_accounts = partition->account_door.allowed || partition->account_door.denied;
    if (site->is_live && site->engine.quirks.accounts_admit_children && lists_accounts)
        allowed->accounts =
            accounts_from(site, gp_list_has(enforced, "associations") ? account : NULL);
    ask_accounting(site);
    if (!site->accounting.asked)
        return;
    qos_limits own = limits_of_qos(site, qos), its = limits_of_qos(site, partition->qos);
    allowed->may_pass_max_time = gp_list_has(own.flags, "PartitionTimeLimit");
    allowed->may_pass_node_limits =
        gp_list_has(own.flags, "PartitionMinNodes") || gp_list_has(own.flags, "PartitionMaxNodes");
    if (!gp_list_has(enforced, "limits"))
        return;
    bool own_comes_first = gp_list_has(own.flags, "OverPartQOS");
    qos_limits first = own_comes_first ? own : its, second = own_comes_first ? its : own;
    gp_span association = association_in_effect(site, partition->name, account);
    gp_span per_job[3] = {first.per_job, second.per_job, take_field(&association)};
    gp_span per_user[3] = {first.per_user, second.per_user};
    const char *names[] = {"gres/gpu",
                           gp_format(site->arena, "gres/gpu:%s", gres_type ? gres_type : "")};
    for (size_t i = 0; i < GP_COUNT_OF(names); i++) {
        allowed->most_gpus = gp_min(allowed->most_gpus, first_limit(per_job, names[i]));
        allowed->most_gpus = gp_min(allowed->most_gpus, first_limit(per_user, names[i]));
    }
}

void cli_site_start(cli_site *site, const char *user, gp_arena *arena)
{
    *site = (cli_site){.arena = arena, .engine = cli_site_for(&site->sender, time(NULL))};
    site->engine.default_account = default_account;
    site->engine.default_qos = default_qos;
    site->engine.may_use_qos = may_use_qos;
    site->engine.standing = standing;
    if (!cli_user_find(user, arena, &site->sender.identity))
        WARN(site, "this machine knows no user '%s', who is taken to be in no group",
             GP_ESCAPED(site->sender.identity.user));
}

const gp_site *cli_site_of(const char *user, gp_map *sites, gp_arena *arena)
{
    cli_site *site = cli_need(gp_map_entry_for(sites, arena, user, sizeof(cli_site)));
    if (!site->arena)
        cli_site_start(site, user, arena);
    return &site->engine;
}

static void check_plugins(cli_site *site)
{
    plugin_list controller = scontrol_plugins(site->config, "JobSubmitPlugins", site->arena);
    plugin_list clients = scontrol_plugins(site->config, "CliFilterPlugins", site->arena);
    if (!controller.has_ours)
        WARN(site, "this cluster does not enforce the policy: JobSubmitPlugins lacks gpu_policy");
    gp_names others = controller.others;
    for (size_t i = 0; i < clients.others.count; i++)
        cli_names_add(&others, clients.others.items[i], site->arena);
    if (others.count)
        WARN(site, "other plugins may change or refuse the job too: %s",
             GP_ESCAPED(cli_joined(site->arena, others)));
}

static const char *ask_for_config(cli_site *site)
{
    /* Slurm's commands would wait a minute for this file to appear. */
    const char *conf = getenv("SLURM_CONF");
    if (conf && access(conf, R_OK) != 0)
        return "SLURM_CONF names no file that can be read";
    return ASK(site, &site->config, "scontrol", "show", "config");
}

void cli_site_ask(cli_site *site)
{
    const char *why = ask_for_config(site);
    slurm_cluster live = {.config = site->config};
    if (!why)
        why = cluster_ask_facts(site->arena, &live);
    site->cluster = live.facts;
    if (!site->cluster) {
        site->config = gp_span_of("");
        WARN(site, "Slurm's defaults, such as the partition, are unknown: %s", why);
        return;
    }
    if (why)
        WARN(site, "Slurm's nodes are unknown: %s", why);
    site->is_live = true;
    gp_span slurm_user = scontrol_setting(site->config, "SlurmUser"); /* "slurm(64030)" */
    site->engine.sender_is_admin =
        gp_span_skip(&slurm_user, site->sender.identity.user) && gp_span_skip(&slurm_user, "(");
    site->engine.default_partition = site->cluster->default_partition;
    gp_read_release(scontrol_setting(site->config, "SLURM_VERSION"), &site->engine.quirks);
    check_plugins(site);
}

/* slurm.conf allows quotes round a value, and text from a web page has no-break spaces. */
static gp_span plain_line(gp_span line, gp_arena *arena)
{
    line = gp_span_of(cli_replaced(arena, line, CLI_NO_BREAK_SPACE, " "));
    line = gp_span_of(cli_replaced(arena, line, "\t", " "));
    return gp_span_of(gp_format(arena, "%s\n", cli_replaced(arena, line, "\"", "")));
}

/* A node without CPUs gets no jobs, so a slip in its line would make it vanish. */
static void check_node_line(cli_input *input, gp_span line)
{
    gp_span words = gp_span_trim(line), word;
    if (!gp_span_skip(&words, "NodeName="))
        return;
    gp_span_next(&words, ' ', &word);
    bool is_described = false;
    while (gp_span_next(&words, ' ', &word) && word.start[0] != '#') {
        is_described = true;
        gp_span key;
        if (!gp_span_next(&word, '=', &key) || !word.length)
            cli_input_fail(input, "expected Key=value with no space in it, not \"%s\"",
                           GP_ESCAPED(cli_copy(&input->arena, key)));
    }
    if (is_described && !gp_word_value(line, "CPUs").start)
        cli_input_fail(input, "these nodes need CPUs=, as `gpu-policy cluster` writes it");
}

/* The cluster in a file from `gpu-policy cluster`. */
static cli_status load_facts(cli_site *site, const char *path)
{
    cli_input input;
    if (!cli_input_open(&input, path))
        return CLI_WRONG_CALL;
    gp_text text = gp_text_in(site->arena);
    for (gp_span line; cli_input_line(&input, &line);) {
        line = plain_line(line, site->arena);
        gp_text_add_span(&text, line);
        check_node_line(&input, line);
    }
    const char *why;
    site->cluster = gp_cluster_read(gp_span_of(text.bytes), site->arena, &why);
    if (site->cluster && !(site->cluster->nodes.count && site->cluster->partitions.count))
        why = "it lacks nodes or partitions; `gpu-policy cluster` writes such a file";
    input.line = 0;
    if (why)
        cli_input_fail(&input, "%s", why);
    else if (site->cluster)
        site->engine.default_partition = site->cluster->default_partition;
    return cli_input_close(&input);
}

void cli_site_apply(cli_site *site, gp_policy *policy)
{
    if (site->cluster)
        cli_policy_adopt(policy, site->cluster);
    if (!site->cluster && policy->discover)
        WARN(site, "the policy discovers its nodes, and the cluster is unknown; `gpu-policy "
                   "cluster` saves it to a file for --facts");
}

cli_status cli_policy_fit(const cli_call *call, bool must_ask, cli_site *site, gp_policy *policy)
{
    const char *date = cli_flag_value(call, "--date");
    if (date && !gp_read_date(date, false, &site->engine.now))
        return cli_wrong_call(call, "'%s' is not a date, such as 2030-01-31 or 2030-01-31T08:00",
                              GP_ESCAPED(date));
    const char *facts = cli_flag_value(call, "--facts");
    cli_status status = CLI_GOOD;
    if (!site->cluster && facts)
        status = load_facts(site, facts);
    else if (!site->cluster && (must_ask || cli_flag_value(call, "--cluster")))
        cli_site_ask(site);
    if (status == CLI_GOOD)
        cli_site_apply(site, policy);
    return status;
}

void cli_site_print_warnings(const cli_site *site)
{
    for (size_t i = 0; i < site->warnings.count; i++)
        cli_warning("%s", site->warnings.items[i]);
}

gp_names cli_site_plugin_options(const cli_site *site, const char *client)
{
    gp_names options = {0};
    gp_span help;
    if (!site->is_live || ASK(site, &help, client, "--help"))
        return options;
    bool listing = false;
    for (gp_span line, word; gp_span_next(&help, '\n', &line);) {
        if (line.start[0] != ' ')
            listing = gp_span_is(line, "Options provided by plugins:");
        else if (listing && gp_span_skip(&line, "      --") && gp_span_next(&line, ' ', &word))
            cli_names_add(&options, cli_copy(site->arena, word), site->arena);
    }
    return options;
}
