/* Finds an example request for each row by trying requests on the policy. */
#include "offer.h"

#include "cli/job/totals.h"
#include "cli/job/verdict.h"

static const gp_identity *nobody_special(void *context)
{
    static const gp_identity identity = {.user = ""};
    (void)context;
    return &identity;
}

typedef struct {
    const gp_policy *policy;
    gp_site site;
    gp_arena *arena;
    cli_offer *offer;
} search;

static bool may_run_on(const gp_decision *decision, const gp_node_type *node)
{
    GP_EACH (each, decision->kept)
        if (each->node == node)
            return true;
    return decision->mode == GP_MODE_OFF;
}

static bool passes(const search *trial, const gp_options *options, const char *type)
{
    cli_offer *offer = trial->offer;
    gp_arena scratch = {0};
    gp_job job;
    gp_decision decision = {0};
    bool passed = !gp_options_to_job(options, &trial->site.quirks, &scratch, &job);
    if (passed)
        gp_decide(trial->policy, &trial->site, &job, &scratch, &decision);
    cli_need_arena(&scratch);
    if (decision.faults && !offer->note)
        offer->note = cli_copy(trial->arena, gp_span_of(gp_diagnostic_sentence(
                                                 &decision, decision.nearest, decision.faults)));
    /* Where the policy makes no edits, Slurm has to know the type as it stands. */
    passed = passed && !decision.faults && may_run_on(&decision, offer->node_gpus->node) &&
             (gp_decision_edits(&decision) || gp_same_text(type, offer->node_gpus->gres_type));
    gp_arena_free(&scratch);
    return passed;
}

/* Asks for the full share of `size.gpus` GPUs, by the model's name or else by Slurm's. */
static bool try_size(const search *trial, const gp_options *who, gp_size size)
{
    cli_offer *offer = trial->offer;
    const char *types[] = {offer->node_gpus->model->key, offer->node_gpus->gres_type};
    for (size_t i = 0; i < GP_COUNT_OF(types); i++) {
        cli_totals totals = {.size = size,
                             .typed = {{gp_span_of(types[i]), size.gpus}},
                             .typed_count = *types[i] != '\0'};
        gp_options options = *who;
        cli_totals_spell(&totals, gp_setting_number(&offer->settings, GP_SET_FORBID), trial->arena,
                         &options);
        if (passes(trial, &options, types[i])) {
            offer->example = cli_command_line(&options, trial->arena);
            return true;
        }
    }
    return false;
}

static uint32_t fewest_gpus(const gp_settings *settings)
{
    uint64_t allowed = gp_setting_number(settings, GP_SET_ALLOWED_GPUS_PER_NODE);
    uint32_t count = 1;
    for (; allowed && !(allowed & 1); allowed >>= 1)
        count++;
    return count;
}

static bool try_client(const search *trial, gp_options who, gp_client client)
{
    cli_offer *offer = trial->offer;
    gp_job job;
    who.client = client;
    gp_options_to_job(&who, &trial->site.quirks, trial->arena, &job);
    gp_settings_for(trial->policy, &trial->site, &job, offer->partition, offer->node_gpus,
                    trial->arena, &offer->settings);
    gp_holding holding = {offer->node_gpus, fewest_gpus(&offer->settings)};
    gp_size share = gp_share_of(trial->policy, &trial->site, &job, &holding, 1, trial->arena);
    gp_size bare = {.nodes = 1, .gpus = holding.gpus}, full = bare;
    full.cpus = share.cpus == GP_NO_LIMIT ? 0 : share.cpus;
    full.memory_mib = share.memory_mib == GP_NO_LIMIT ? 0 : share.memory_mib;
    return try_size(trial, &who, full) || try_size(trial, &who, bare);
}

cli_offer cli_offer_of(const gp_policy *policy, const gp_node_gpus *node_gpus,
                       const gp_options *who, gp_arena *arena)
{
    cli_offer offer = {.node_gpus = node_gpus, .partition = who->values[GP_OPT_PARTITION]};
    search trial = {policy, {.quirks = cli_quirks(), .identity = nobody_special}, arena, &offer};
    if (try_client(&trial, *who, GP_SBATCH))
        offer.note = NULL;
    else if (try_client(&trial, *who, GP_SALLOC))
        offer.note = "interactive jobs only";
    return offer;
}

const char *cli_offer_share(const cli_offer *offer, gp_resource resource, gp_arena *arena)
{
    const gp_node_type *node = offer->node_gpus->node;
    bool cpus = resource == GP_CPUS;
    void (*add)(gp_text *, uint64_t) = cpus ? gp_text_add_thousandths : gp_text_add_size;
    uint64_t share = gp_setting_number(&offer->settings,
                                       cpus ? GP_SET_MAX_CPUS_PER_GPU : GP_SET_MAX_MEMORY_PER_GPU);
    gp_text text = gp_text_in(arena);
    if (!share && node->by_gpu_count[resource]) {
        for (uint32_t i = 0; i < node->gpus; i++) {
            gp_text_add(&text, i ? ", " : "");
            add(&text, node->by_gpu_count[resource][i]);
        }
        gp_text_printf(&text, " for 1-%u", node->gpus);
        return gp_text_string(&text);
    }
    share = share ? share : offer->node_gpus->per_gpu[resource];
    share = share ? share : (cpus ? node->cpus * UINT64_C(1000) : node->memory_mib) / node->gpus;
    if (share)
        add(&text, share);
    return gp_text_string(&text);
}
