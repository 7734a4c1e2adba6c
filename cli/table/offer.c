/* Finds an example request for each row by trying requests on the policy. */
#include "gpu_table.h"

static bool passes(cli_offer *offer, const gp_options *options, const char *type)
{
    gp_arena scratch = {0};
    gp_decision decision = {0};
    bool passed = cli_decide(offer->policy, offer->site, options, &scratch, &decision);
    if (decision.faults && !offer->note)
        offer->note = cli_copy(gp_span_of(cli_first_fault(&decision)));
    passed &= !decision.faults;
    passed &= decision.mode == GP_MODE_OFF ||
              gp_candidates_have_node(decision.kept, offer->node_gpus->node);
    /* Where the policy makes no edits, Slurm has to know the type as it stands. */
    passed &= gp_decision_edits(&decision) || gp_same_text(type, offer->node_gpus->gres_type);
    cli_arena_end(scratch);
    return passed;
}

/* The fewest nodes and GPUs that the rules let a job have. */
static gp_size least_size(const cli_offer *offer)
{
    uint64_t in_all = gp_max(gp_setting_number(&offer->settings, GP_SET_MIN_GPUS_PER_JOB), 1);
    uint64_t allowed = gp_setting_number(&offer->settings, GP_SET_ALLOWED_GPUS_PER_NODE);
    uint64_t most = offer->node_gpus->count, nodes = gp_over_up(in_all, most);
    uint64_t each = nodes > 1 ? most : in_all;
    while (allowed && each < gp_min(most, GP_MAX_ALLOWED_COUNT) && !(allowed & GP_BIT(each - 1)))
        each++;
    return (gp_size){.nodes = nodes, .gpus = nodes * each};
}

/* Adds what the rules ask every job to state, where the table can know it. */
static void add_required(const gp_settings *settings, gp_options *options)
{
    static const gp_option counts[] = {GP_OPT_NODES, GP_OPT_NTASKS, GP_OPT_NTASKS_PER_NODE,
                                       GP_OPT_CPUS_PER_TASK};
    uint64_t required = gp_setting_number(settings, GP_SET_REQUIRE);
    for (size_t i = 0; i < GP_COUNT_OF(counts); i++)
        if (required & GP_BIT(counts[i]) && !options->values[counts[i]])
            options->values[counts[i]] = "1";
    uint64_t minutes = gp_setting_number(settings, GP_SET_MIN_TIME);
    if (!minutes && required & GP_BIT(GP_OPT_TIME))
        minutes = gp_tighter(gp_setting_number(settings, GP_SET_MAX_TIME), 60);
    gp_text time = cli_text();
    if (minutes)
        gp_text_add_minutes(&time, (uint32_t)minutes);
    options->values[GP_OPT_TIME] = time.bytes;
}

/* Asks for the full share of `size.gpus` GPUs, by the model's name or else by Slurm's. */
static bool try_size(cli_offer *offer, const gp_options *who, gp_size size)
{
    const char *types[] = {offer->node_gpus->model->key, offer->node_gpus->gres_type};
    for (size_t i = 0; i < GP_COUNT_OF(types); i++) {
        cli_totals totals = {.size = size,
                             .typed = {{gp_span_of(types[i]), size.gpus}},
                             .typed_count = *types[i] != '\0'};
        gp_options options = *who;
        cli_totals_spell(&totals, gp_setting_number(&offer->settings, GP_SET_FORBID), &cli_arena,
                         &options);
        add_required(&offer->settings, &options);
        if (passes(offer, &options, types[i])) {
            offer->example = cli_command_line(&options);
            return true;
        }
    }
    return false;
}

/* Down to whole gigabytes; or for a small share, which would lose too much, to a hundred MiB. */
static uint64_t rounded(uint64_t mib)
{
    enum { GIB = 1024, LARGE = 10 * GIB, SMALL_STEP = 100 };
    if (mib == GP_NO_LIMIT || mib % GIB == 0 || mib < GIB)
        return mib;
    return mib - mib % (mib >= LARGE ? GIB : SMALL_STEP);
}

/* Under MaxMemPerCPU, more memory than this would bring more CPUs than the share; else 0. */
static uint64_t most_memory(const cli_offer *offer, uint32_t gpus)
{
    const gp_live_partition *live = gp_cluster_partition(offer->policy->cluster, offer->partition);
    gp_size share = cli_share(offer->policy, offer->site, &offer->job, offer->node_gpus, gpus);
    return live ? gp_times(live->max_mem_per_cpu, share.cpus) : 0;
}

/* In whole cores, and with its memory rounded down to a round figure. */
static gp_size share_of(const cli_offer *offer, uint32_t gpus)
{
    gp_size share = cli_share(offer->policy, offer->site, &offer->job, offer->node_gpus, gpus);
    share.memory_mib = rounded(gp_tighter(share.memory_mib, most_memory(offer, gpus)));
    return share;
}

static bool try_client(cli_offer *offer, gp_options who, gp_client client)
{
    who.client = client;
    gp_options_to_job(&who, &offer->site->quirks, &cli_arena, &offer->job);
    offer->job.partition = offer->partition;
    offer->settings = cli_settings(offer->policy, offer->site, &offer->job, offer->node_gpus);
    gp_size bare = least_size(offer), full = bare;
    gp_size share = share_of(offer, (uint32_t)gp_over(bare.gpus, bare.nodes));
    full.cpus = share.cpus == GP_NO_LIMIT ? 0 : share.cpus * bare.nodes;
    full.memory_mib = share.memory_mib == GP_NO_LIMIT ? 0 : share.memory_mib * bare.nodes;
    return try_size(offer, &who, full) || try_size(offer, &who, bare);
}

cli_offer cli_offer_of(const gp_policy *policy, const gp_site *site, gp_options who,
                       const gp_node_gpus *node_gpus)
{
    cli_offer offer = {policy, site, node_gpus, .partition = who.values[GP_OPT_PARTITION]};
    if (try_client(&offer, who, GP_SBATCH))
        offer.note = NULL;
    else if (try_client(&offer, who, GP_SALLOC))
        offer.note = "interactive jobs only";
    return offer;
}

const char *cli_offer_share(const cli_offer *offer, gp_resource resource, bool exact)
{
    const gp_node_type *node = offer->node_gpus->node;
    bool cpus = resource == GP_CPUS;
    void (*add)(gp_text *, uint64_t) = cpus ? gp_text_add_thousandths : gp_text_add_size;
    uint64_t by_rule = gp_setting_number(&offer->settings, cpus ? GP_SET_MAX_CPUS_PER_GPU
                                                                : GP_SET_MAX_MEMORY_PER_GPU);
    uint64_t allowed = gp_setting_number(&offer->settings, cpus ? GP_SET_ALLOW_CPUS_PER_GPU
                                                                : GP_SET_ALLOW_MEMORY_PER_GPU);
    gp_text text = cli_text();
    if (!by_rule && node->by_gpu_count[resource]) {
        for (uint32_t i = 0; i < node->gpus; i++) {
            uint64_t share = gp_max(node->by_gpu_count[resource][i],
                                    gp_min(allowed * (i + 1), gp_node_total(node, resource)));
            gp_text_add(&text, i ? ", " : "");
            if (!cpus)
                share = gp_tighter(share, most_memory(offer, i + 1));
            add(&text, exact || cpus ? share : rounded(share));
        }
        gp_text_printf(&text, " for 1-%u", node->gpus);
        return gp_text_string(&text);
    }
    gp_size one = share_of(offer, 1);
    uint64_t share = cpus ? gp_times(one.cpus, 1000) : one.memory_mib;
    if (share == GP_NO_LIMIT)
        return "";
    if (exact && !allowed)
        share = by_rule ? by_rule : gp_share_times_gpus(offer->node_gpus, resource) / node->gpus;
    add(&text, cpus ? share : gp_tighter(share, most_memory(offer, 1)));
    return gp_text_string(&text);
}
