/* Reads names as sites spell them: "nvidia_a100-sxm4-80gb", "h100_3g.40gb", "v100-32". */
#include "adoption.h"

#include <stdlib.h>
#include <string.h>

#include "policy/slurm/notation.h"

typedef struct {
    const char *name;       /* without the marks between its words */
    const char *capability; /* the least; NULL for AMD */
    unsigned least_gib, most_gib;
    bool has_mig;
} card;

/* The size in "gh200_480gb" is not the GPU's. Slurm sees each half of an MI250 as a GPU. */
static const card cards[] = {
    {"k40", "3.5", 12, 12, false},       {"k80", "3.7", 12, 12, false},
    {"p100", "6.0", 12, 16, false},      {"p40", "6.1", 24, 24, false},
    {"1080", "6.1", 8, 11, false},       {"1080ti", "6.1", 11, 11, false},
    {"v100", "7.0", 16, 32, false},      {"v100s", "7.0", 32, 32, false},
    {"t4", "7.5", 16, 16, false},        {"2080", "7.5", 8, 11, false},
    {"2080ti", "7.5", 11, 11, false},    {"titanrtx", "7.5", 24, 24, false},
    {"rtx6000", "7.5", 24, 96, false},   {"rtx8000", "7.5", 48, 48, false},
    {"a10", "8.6", 24, 24, false},       {"a16", "8.6", 16, 16, false},
    {"a40", "8.6", 48, 48, false},       {"3090", "8.6", 24, 24, false},
    {"a4000", "8.6", 16, 16, false},     {"a5000", "8.6", 24, 24, false},
    {"a6000", "8.6", 48, 48, false},     {"l4", "8.9", 24, 24, false},
    {"l40", "8.9", 48, 48, false},       {"4090", "8.9", 24, 24, false},
    {"6000ada", "8.9", 48, 48, false},   {"rtx6000ada", "8.9", 48, 48, false},
    {"5090", "12.0", 32, 32, false},     {"a30", "8.0", 24, 24, true},
    {"a100", "8.0", 40, 80, true},       {"h100", "9.0", 80, 94, true},
    {"h100nvl", "9.0", 94, 94, true},    {"h200", "9.0", 141, 141, true},
    {"gh200", "9.0", 96, 144, true},     {"b200", "10.0", 180, 192, true},
    {"gb200", "10.0", 186, 192, true},   {"pro6000", "12.0", 96, 96, true},
    {"gh200120gb", "9.0", 96, 96, true}, {"gh200480gb", "9.0", 96, 96, true},
    {"mi50", NULL, 16, 32, false},       {"mi100", NULL, 32, 32, false},
    {"mi210", NULL, 64, 64, false},      {"mi250", NULL, 64, 64, false},
    {"mi300", NULL, 128, 192, false},    {"mi300a", NULL, 128, 128, false},
    {"mi300x", NULL, 192, 192, false},   {"mi325", NULL, 256, 256, false},
    {"mi355", NULL, 288, 288, false},
};

enum { MOST_GIB = 512, WHOLE_PROFILE = 7 };

/* Each is 0 or NULL where the name does not tell. */
typedef struct {
    const card *card;
    uint64_t gib;
    uint64_t profile; /* the 3 of "3g.40gb" */
    bool says_mig;
} reading;

static bool is_mark(char c)
{
    return c == '_' || c == '-' || c == '.' || c == '+';
}

/* What follows `name` at the front of `text`, or NULL. "a10" is not the front of "a100". */
static const char *after(const char *text, const char *name)
{
    for (const char *letter = name; *letter; letter++, text++) {
        if (letter > name && is_mark(*text))
            text++;
        if (gp_lower(*text) != *letter)
            return NULL;
    }
    return gp_is_digit(text[-1]) && gp_is_digit(*text) ? NULL : text;
}

/* Takes the longest card's name that starts a word, and returns what follows it. */
static const char *read_card(const char *name, reading *read)
{
    const char *rest = name;
    for (const char *at = name; *at; at++) {
        bool follows_brand = at - name >= 3 && (after(at - 3, "rtx") || after(at - 3, "gtx"));
        if (at > name && !is_mark(at[-1]) && !follows_brand)
            continue;
        GP_EACH_OF (each, cards, GP_COUNT_OF(cards)) {
            const char *end = after(at, each->name);
            if (end && (!read->card || strlen(each->name) > strlen(read->card->name))) {
                read->card = each;
                rest = end;
            }
        }
    }
    return rest;
}

/* How many slices of a profile fill a card's memory: "3g.40gb" is half of 80G. */
static uint64_t slices_in_card(uint64_t profile)
{
    static const uint64_t slices[WHOLE_PROFILE + 1] = {8, 8, 4, 2, 2, 1, 1, 1};
    return slices[profile];
}

/* "a100_80" and "h100-47" have a size, but "a100_8" and "v100-2" have some other number. */
static bool could_be_size(uint64_t number, const card *kind)
{
    enum { SMALL_SLICE_GIB = 10, ROUNDING_GIB = 2 };
    uint64_t least = kind->has_mig ? SMALL_SLICE_GIB : kind->least_gib;
    return number >= least && number <= kind->most_gib + ROUNDING_GIB;
}

static void read_number(const char *digits, reading *read)
{
    char *end;
    uint64_t number = strtoull(digits, &end, 10);
    bool has_unit = gp_lower(*end) == 'g';
    bool is_profile = number && (number <= 4 || number == WHOLE_PROFILE);
    bool stands_alone = read->card && is_mark(digits[-1]) && (!*end || is_mark(*end));
    if (has_unit && gp_lower(end[1]) != 'b' && is_profile) {
        read->profile = number;
        read->gib /= slices_in_card(number); /* an earlier size is the card's */
    } else if (has_unit ? number <= MOST_GIB : stands_alone && could_be_size(number, read->card)) {
        read->gib = number;
    }
}

static reading read_name(const char *name)
{
    reading read = {.says_mig = strcasestr(name, "mig")};
    for (const char *at = read_card(name, &read); *at; at++)
        if (gp_is_digit(*at) && (at == name || !gp_is_digit(at[-1])))
            read_number(at, &read);
    bool has_mig = read.card && read.card->has_mig;
    if (read.profile && !read.gib && has_mig)
        read.gib = read.card->least_gib / slices_in_card(read.profile);
    if (!read.gib)
        read.profile = 0;
    return read;
}

/* Slurm's type comes first, and the model's key tells what that does not. */
static reading read_names(const gp_node_gpus *gpus)
{
    reading type = read_name(gpus->gres_type), key = read_name(gpus->model->key);
    reading read = type.gib ? type : key;
    read.card = type.card ? type.card : key.card;
    read.says_mig = type.says_mig || key.says_mig;
    return read;
}

/* "a100_40g" may be a whole card, but not beside "a100" or "a100_20g". */
static bool has_kin_on_node(const gp_node_gpus *gpus, const card *kind)
{
    GP_EACH_OF (each, gpus->node->models, gpus->node->model_count) {
        reading other = read_names(each);
        if (each != gpus && other.card == kind && !other.profile)
            return true;
    }
    return false;
}

static bool is_slice(const gp_node_gpus *gpus)
{
    reading read = read_names(gpus);
    if (gpus->model->stated.slice)
        return gpus->model->slice;
    if (read.profile || read.says_mig)
        return true;
    if (!read.gib || !read.card || !read.card->has_mig || read.gib > read.card->most_gib / 2 + 1)
        return false;
    return read.gib < read.card->least_gib || has_kin_on_node(gpus, read.card);
}

/* The sizes that these GPUs could have, in MiB. Both are 0 where nothing tells. */
typedef struct {
    uint64_t least, most;
} size_range;

static size_range sizes_of(const gp_node_gpus *gpus)
{
    reading read = read_names(gpus);
    if (gpus->model->stated.gpu_memory)
        return (size_range){gpus->model->gpu_memory_mib, gpus->model->gpu_memory_mib};
    if (read.gib || !read.card || is_slice(gpus))
        return (size_range){read.gib << 10, read.gib << 10};
    return (size_range){(uint64_t)read.card->least_gib << 10, (uint64_t)read.card->most_gib << 10};
}

/* A whole GPU is taken to be such a card as the slices beside it were cut from. */
uint64_t gp_weight_of(const gp_node_gpus *gpus)
{
    uint64_t card_mib = 0;
    GP_EACH_OF (each, gpus->node->models, gpus->node->model_count)
        if (is_slice(each))
            card_mib = gp_tighter(card_mib,
                                  sizes_of(each).least * slices_in_card(read_names(each).profile));
    size_range sizes = sizes_of(gpus);
    if (!card_mib || (!sizes.least && is_slice(gpus)))
        return 0;
    bool suits_least = sizes.least && card_mib % sizes.least == 0 && card_mib % sizes.most;
    return suits_least ? sizes.least : gp_tighter(gp_max(card_mib, sizes.least), sizes.most);
}

/* A model that stands for several kinds of GPU has what the least of them has. */
static void complete(gp_model *model, const gp_node_gpus *gpus, bool is_first)
{
    const card *kind = read_names(gpus).card;
    size_range sizes = sizes_of(gpus);
    gp_version capability = {.text = kind ? kind->capability : NULL};
    gp_read_version(gp_span_of(capability.text), &capability.number);
    model->slice = is_slice(gpus) || (!is_first && model->slice);
    if (is_first || sizes.least < model->gpu_memory_mib)
        model->gpu_memory_mib = sizes.least;
    model->most_gpu_memory_mib = gp_max(is_first ? 0 : model->most_gpu_memory_mib, sizes.most);
    if (!model->stated.compute_capability &&
        (is_first || capability.number < model->compute_capability.number))
        model->compute_capability = capability;
}

void gp_complete_models(gp_policy *policy)
{
    bool *is_met = GP_NEW(&policy->arena, bool, policy->model_count + 1);
    for (size_t i = 0; is_met && i < policy->node_type_count; i++)
        GP_EACH_OF (gpus, policy->node_types[i].models, policy->node_types[i].model_count) {
            size_t at = (size_t)(gpus->model - policy->models);
            complete(&policy->models[at], gpus, !is_met[at]);
            is_met[at] = true;
        }
}
