/*
 * Rebuilds a past job from its row of sacct's, and judges it.
 *
 * Accounting keeps a job's totals and its command line, but not its script's #SBATCH lines. So the
 * command line is believed where it is all there was and the totals bear it out. Otherwise the job
 * is rebuilt from its totals.
 */
#include "job.h"

static const gp_identity *identity(void *context)
{
    const past_job *job = context;
    gp_span user = gp_span_of(job->row->fields[SACCT_USER]);
    gp_identity *today = cli_entry(&job->judge->identities, user, sizeof(*today));
    if (!today->user)
        cli_user_find(cli_copy(user), today);
    const char *group = job->row->fields[SACCT_GROUP];
    if (!group || gp_names_hold(&today->groups, gp_span_of(group)))
        return today;
    gp_identity *then = cli_need(GP_NEW(job->arena, gp_identity, 1));
    then->user = today->user;
    GP_APPEND(job->arena, &then->groups, group);
    GP_EACH (other, today->groups)
        GP_APPEND(job->arena, &then->groups, other);
    return then;
}

/* sacct joins the words with blanks, less their quotes. True where these are all the options. */
static bool read_submit_line(const sacct_row *row, gp_arena *arena, cli_request *request)
{
    gp_names words = {0};
    gp_span line = gp_span_of(row->fields[SACCT_SUBMIT_LINE]);
    char *rest = cli_need(gp_arena_copy(arena, line.start, line.length));
    for (const char *word; (word = strtok_r(rest, " \n", &rest));)
        GP_APPEND(arena, &words, word);
    const char *slash = words.count ? strrchr(words.items[0], '/') : NULL;
    gp_client client = GP_SBATCH;
    bool named = words.count && cli_client_named(slash ? slash + 1 : words.items[0], &client);
    *request = cli_request_for(client);
    request->arena = arena;
    request->forgiving = true;

    /* The components of a heterogeneous job share one line. */
    size_t at = 1;
    if (!named || strchr(gp_span_of(row->fields[SACCT_JOB_ID]).start, '+') ||
        cli_request_read(request, words, &at))
        return false;
    const char **values = request->options.values;
    bool whole = !request->node_file;
    for (gp_option hosts = GP_OPT_NODELIST; hosts <= GP_OPT_EXCLUDE; hosts++) {
        bool names_file = values[hosts] && strchr(values[hosts], '/');
        whole &= !names_file;
        if (names_file)
            values[hosts] = NULL;
    }
    while (client == GP_SBATCH && at < words.count)
        whole &= words.items[at++][0] != '-'; /* it may be the wrapped command's, or sbatch's */
    return whole && (client != GP_SBATCH || request->wrapped);
}

static void fill_in(const char **value, const char *recorded)
{
    *value = *value ? *value : recorded;
}

static bool decide(past_job *job)
{
    return cli_decide(job->judge->policy, &job->site, &job->options, job->arena, &job->decision);
}

static bool judge_as_typed(past_job *job, const gp_options *typed)
{
    const char *const *fields = job->row->fields;
    job->options = *typed;
    fill_in(&job->options.values[GP_OPT_RESERVATION], fields[SACCT_RESERVATION]);
    fill_in(&job->options.values[GP_OPT_CONSTRAINT], fields[SACCT_CONSTRAINTS]);
    if (strchr(gp_span_of(fields[SACCT_PARTITION]).start, ','))
        fill_in(&job->options.values[GP_OPT_PARTITION], fields[SACCT_PARTITION]);
    else if (!typed->values[GP_OPT_PARTITION])
        job->site.default_partition = fields[SACCT_PARTITION];
    return decide(job);
}

/* What the totals do not show. The command line beats the script, so these were in force. */
static gp_options options_beside_totals(const past_job *job, const gp_options *typed)
{
    static const gp_option kept[] = {GP_OPT_EXCLUSIVE, GP_OPT_CORE_SPEC,  GP_OPT_THREAD_SPEC,
                                     GP_OPT_NODELIST,  GP_OPT_EXCLUDE,    GP_OPT_PREFER,
                                     GP_OPT_PARTITION, GP_OPT_CONSTRAINT, GP_OPT_GRES_FLAGS};
    const sacct_row *row = job->row;
    gp_options options = {.client = typed->client};
    const char **values = options.values;
    for (size_t i = 0; i < GP_COUNT_OF(kept); i++)
        values[kept[i]] = typed->values[kept[i]];
    fill_in(&values[GP_OPT_PARTITION], row->fields[SACCT_PARTITION]);
    fill_in(&values[GP_OPT_CONSTRAINT], row->fields[SACCT_CONSTRAINTS]);
    fill_in(&values[GP_OPT_RESERVATION], row->fields[SACCT_RESERVATION]);
    if (row->minutes)
        values[GP_OPT_TIME] = gp_format(job->arena, "%u", row->minutes);

    const gp_size *asked = &row->requested.size, *given = &row->allocated.size;
    if (asked->gpus && given->gpus > asked->gpus && given->nodes == asked->nodes)
        fill_in(&values[GP_OPT_EXCLUSIVE], "");
    return options;
}

/* Accounting has a GPU's type only where the site tracks that type. */
static void take_typed_type(const gp_job *typed, cli_totals *totals)
{
    for (gp_scope scope = 0; scope < GP_SCOPE_COUNT && !totals->typed_count; scope++) {
        gp_span rest = gp_span_of(typed->tres[scope]);
        size_t types = 0;
        for (gp_tres item; gp_tres_next(&rest, &item);)
            if (item.kind == GP_TRES_GPU && item.type.length && !types++)
                totals->typed[0].type = item.type;
        totals->typed[0].count = totals->size.gpus;
        totals->typed_count = types == 1;
    }
}

/* Where a fault may be no more than our own way of spelling the totals, another way is tried. */
static bool judge_by_totals(past_job *job, const gp_options *beside, cli_totals totals)
{
    const gp_decision *decision = &job->decision;
    uint64_t forbidden = 0;
    for (;;) {
        job->options = *beside;
        cli_totals_spell(&totals, forbidden, job->arena, &job->options);
        if (!decide(job))
            return false;
        uint64_t codes = gp_codes_in(decision->faults), more = 0;
        if (codes & GP_BIT(GP_FORBIDDEN_OPTION) && decision->nearest)
            more = gp_setting_number(decision->nearest->settings, GP_SET_FORBID);
        if (more & ~forbidden)
            forbidden |= more;
        else if (codes & GP_BIT(GP_TOO_MANY_GPUS) && totals.size.nodes == 1 &&
                 job->row->allocated.size.nodes != 1)
            totals.size.nodes = 0; /* --gpus=16 with no --nodes is recorded as one node */
        else
            return true;
    }
}

static past_basis judge_row(past_job *job)
{
    const sacct_row *row = job->row;
    cli_totals totals = row->fields[SACCT_REQ_TRES] ? row->requested : row->allocated;
    cli_request typed;
    gp_job sent;
    bool whole = read_submit_line(row, job->arena, &typed);
    bool valid = !cli_request_job(&typed, &sent);
    bool borne_out = valid && totals.size.cpus <= sent.min_cpus &&
                     (!totals.size.gpus || gp_job_mentions_gpu(&sent));
    if (whole && borne_out)
        return judge_as_typed(job, &typed.options) ? PAST_AS_TYPED : PAST_UNCLEAR;
    if (!row->fields[SACCT_REQ_TRES] && !row->fields[SACCT_ALLOC_TRES])
        return PAST_UNRECORDED;

    gp_options beside = options_beside_totals(job, &typed.options);
    if (!totals.size.nodes)
        totals.size.nodes = 1;
    if (valid && totals.size.gpus)
        take_typed_type(&sent, &totals);
    if (valid && sent.flags & GP_JOB_ALL_MEMORY) {
        beside.values[GP_OPT_MEM] = "0";
        totals.size.memory_mib = 0;
    }
    return judge_by_totals(job, &beside, totals) ? PAST_BY_TOTALS : PAST_UNCLEAR;
}

void past_job_start(past_judge *judge, const sacct_row *row, gp_arena *arena, past_job *job)
{
    *job = (past_job){.sender = {.account = row->fields[SACCT_ACCOUNT],
                                 .qos = row->fields[SACCT_QOS],
                                 .minutes = row->minutes},
                      .judge = judge,
                      .row = row,
                      .arena = arena,
                      .site = cli_site_for(&job->sender, 0)};
    job->site.identity = identity; /* groups are looked up only for a rule that needs them */
}

void past_job_judge(past_judge *judge, const sacct_row *row, gp_arena *arena, past_job *job)
{
    past_job_start(judge, row, arena, job);
    const char *date = row->fields[SACCT_SUBMIT_TIME];
    job->lacks_date = judge->has_dates && !(date && gp_read_date(date, false, &job->site.now));
    job->basis = row->is_unclear ? PAST_UNCLEAR : judge_row(job);
}

past_judge past_judge_for(const gp_policy *policy)
{
    past_judge judge = {.policy = policy};
    GP_EACH_OF (rule, policy->rules, policy->rule_count)
        judge.has_dates |= rule->from || rule->until;
    return judge;
}

cli_example past_job_example(const past_job *job, const char *finding)
{
    const char *id = job->row->fields[SACCT_JOB_ID];
    return (cli_example){id ? id : cli_format("on line %zu", job->row->line),
                         job->row->fields[SACCT_USER], cli_command_line(&job->options), finding};
}
