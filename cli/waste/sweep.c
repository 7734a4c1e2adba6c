/* Follows each GPU node through the period, from one start or end of a job to the next. */
#include "study.h"

/* Of sums of fractions of a GPU. */
static const double ROUNDING = 1e-4;

/* The times at which some job waited, in order, and how long that had been so before each. */
typedef struct {
    waste_spans spans;
    uint64_t *seconds_before;
} waiting;

/* A stay that has begun, with the GPUs that it found. */
typedef struct {
    const waste_stay *stay;
    double gpus[GP_MAX_MODELS_PER_NODE];
} tenant;

typedef struct {
    waste_study *study;
    waste_spans months; /* one for each row of that table */

    /* For the node type in hand. */
    const gp_node_type *type;
    waste_row *models[GP_MAX_MODELS_PER_NODE];
    waiting waits[GP_MAX_MODELS_PER_NODE];

    /* For the node in hand. */
    const waste_node *node;
    tenant *tenants;
    size_t tenant_count, month;
    double busy[GP_MAX_MODELS_PER_NODE];
} sweep;

static int by_start_and_end(const void *a, const void *b)
{
    const waste_span *first = a, *second = b;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    return (first->end > second->end) - (first->end < second->end);
}

static bool waits_for(const waste_queue *queue, const gp_node_gpus *model)
{
    if (*queue->gres_type && !gp_span_is_any_case(gp_span_of(queue->gres_type), model->gres_type))
        return false;
    const gp_names *partitions = &model->node->partitions;
    for (size_t i = 0; i < partitions->count; i++)
        if (gp_list_has(gp_span_of(queue->partitions), partitions->items[i]))
            return true;
    return !partitions->count || !*queue->partitions;
}

static waiting waiting_for(const waste_study *study, const gp_node_gpus *model, gp_arena *arena)
{
    waste_spans all = {0};
    GP_EACH (queue, study->queues)
        for (size_t i = waits_for(queue, model) ? queue->waits.count : 0; i > 0; i--)
            GP_APPEND(arena, &all, queue->waits.items[i - 1]);
    CLI_SORT(all, by_start_and_end);
    waiting joined = {{all.items, all.count > 0}, cli_need(GP_NEW(arena, uint64_t, all.count))};
    for (size_t i = 1; i < all.count; i++) {
        size_t at = joined.spans.count - 1;
        waste_span *last = &all.items[at];
        if (all.items[i].start <= last->end) {
            last->end = (uint32_t)gp_max(last->end, all.items[i].end);
            continue;
        }
        joined.seconds_before[at + 1] = joined.seconds_before[at] + (last->end - last->start);
        all.items[joined.spans.count++] = all.items[i];
    }
    return joined;
}

static uint64_t seconds_waited_until(const waiting *waits, uint32_t time)
{
    size_t begun = 0;
    for (size_t high = waits->spans.count; begun < high;) {
        size_t middle = (begun + high) / 2;
        if (waits->spans.items[middle].start <= time)
            begun = middle + 1;
        else
            high = middle;
    }
    if (!begun)
        return 0;
    waste_span last = waits->spans.items[begun - 1];
    return waits->seconds_before[begun - 1] + gp_min(last.end, time) - last.start;
}

/* Histories that were saved at different times, and then joined, have some jobs twice. */
static bool is_here_already(const sweep *at, const waste_stay *stay)
{
    for (size_t i = 0; stay->id && i < at->tenant_count; i++)
        if (at->tenants[i].stay->id == stay->id &&
            at->tenants[i].stay->span.start == stay->span.start)
            return true;
    return false;
}

static void move_in(sweep *at, const waste_stay *stay)
{
    tenant *added = &at->tenants[at->tenant_count++];
    double left = stay->gpus;
    added->stay = stay;
    for (size_t i = 0; i < at->type->model_count; i++) {
        double room = stay->models >> i & 1 ? at->type->models[i].count - at->busy[i] : 0;
        added->gpus[i] = left < room ? left : room;
        at->busy[i] += added->gpus[i];
        left -= added->gpus[i];
    }
    at->study->assumed.too_large += left > ROUNDING;
}

static void move_out_by(sweep *at, uint32_t time)
{
    for (size_t i = at->tenant_count; i-- > 0;) {
        if (at->tenants[i].stay->span.end > time)
            continue;
        for (size_t model = 0; model < at->type->model_count; model++)
            at->busy[model] -= at->tenants[i].gpus[model];
        at->tenants[i] = at->tenants[--at->tenant_count];
    }
}

/* How much of the node a job holds beyond its share, of whatever the free GPUs lack. */
static double blame_of(const sweep *at, const waste_stay *stay, const stranded_gpus *stranded)
{
    double blame = 0;
    for (gp_resource resource = 0; resource < GP_RESOURCE_COUNT; resource++)
        if (stranded->lacks[resource])
            blame += stay->excess[resource] / (double)at->node->size[resource];
    return blame;
}

static void charge(waste_row *row, const double *seconds, double part)
{
    row->seconds[WASTE_STRANDED] += part * seconds[WASTE_STRANDED];
    row->seconds[WASTE_WAITED] += part * seconds[WASTE_WAITED];
}

/* A policy may give out shares that add up to more than the node. Then no job is to blame. */
static void share_blame(const sweep *at, const stranded_gpus *stranded, const double *seconds)
{
    waste_study *study = at->study;
    double all = 0;
    for (size_t i = 0; i < at->tenant_count; i++)
        all += blame_of(at, at->tenants[i].stay, stranded);
    for (size_t view = 0; all == 0 && view < OWNER_VIEWS; view++)
        charge(waste_row_of(study, view, "(within their share)"), seconds, 1);
    for (size_t i = 0; all > 0 && i < at->tenant_count; i++) {
        const waste_stay *stay = at->tenants[i].stay;
        double part = blame_of(at, stay, stranded) / all;
        for (size_t view = 0; view < OWNER_VIEWS; view++)
            charge(stay->owners[view], seconds, part);
        if (stay->gpus > 0)
            study->stranded_by_greed[stay->greed] += part * seconds[WASTE_STRANDED];
        else
            study->stranded_without_gpus += part * seconds[WASTE_STRANDED];
    }
}

static stranded_gpus stranded_now(const sweep *at, uint32_t now)
{
    if (!at->tenant_count)
        return (stranded_gpus){0};
    node_room room = {at->type, {0}, at->node->size[GP_CPUS], at->node->size[GP_MEMORY]};
    for (size_t i = 0; i < at->type->model_count; i++)
        room.gpus[i] = (uint32_t)(at->type->models[i].count - at->busy[i] + ROUNDING);
    for (size_t i = 0; i < at->tenant_count; i++) {
        room.cpus -= gp_min(room.cpus, at->tenants[i].stay->held[GP_CPUS]);
        room.memory_mib -= gp_min(room.memory_mib, at->tenants[i].stay->held[GP_MEMORY]);
    }
    gp_arena scratch = {0};
    stranded_gpus stranded =
        stranded_in(&room, at->study->judge.policy, at->tenants[0].stay->owners[BY_PARTITION]->name,
                    now, &scratch);
    cli_arena_end(scratch);
    return stranded;
}

/* Counts a stretch of time in which nothing changes on the node. */
static void count_span(const sweep *at, waste_span span)
{
    waste_row *month = at->study->tables[BY_MONTH].items[at->month];
    stranded_gpus stranded = stranded_now(at, span.start);
    double length = span.end - span.start, on_node[WASTE_KINDS] = {0};
    for (size_t i = 0; i < at->type->model_count; i++) {
        double seconds[WASTE_KINDS] = {
            [WASTE_USED] = at->busy[i] * length,
            [WASTE_STRANDED] = stranded.gpus[i] * length,
            [WASTE_IDLE] = (at->type->models[i].count - at->busy[i] - stranded.gpus[i]) * length,
        };
        if (stranded.gpus[i])
            seconds[WASTE_WAITED] =
                stranded.gpus[i] * (double)(seconds_waited_until(&at->waits[i], span.end) -
                                            seconds_waited_until(&at->waits[i], span.start));
        for (waste_kind kind = 0; kind < WASTE_KINDS; kind++) {
            at->study->total.seconds[kind] += seconds[kind];
            at->models[i]->seconds[kind] += seconds[kind];
            month->seconds[kind] += seconds[kind];
            on_node[kind] += seconds[kind];
        }
        GP_EACH_OF (each, at->tenants, at->tenant_count)
            for (size_t view = 0; view < OWNER_VIEWS; view++)
                each->stay->owners[view]->seconds[WASTE_USED] += each->gpus[i] * length;
    }
    if (stranded.total)
        share_blame(at, &stranded, on_node);
}

static void sweep_node(sweep *at, const waste_node *node)
{
    size_t count = 0, next = 0;
    for (const waste_stay *stay = node->stays; stay; stay = stay->next)
        count++;
    waste_stay *stays = cli_need(calloc(count + 1, sizeof(*stays)));
    for (const waste_stay *stay = node->stays; stay; stay = stay->next)
        stays[next++] = *stay;
    qsort(stays, count, sizeof(*stays), by_start_and_end);

    at->node = node;
    at->tenants = cli_need(calloc(count + 1, sizeof(*at->tenants)));
    at->tenant_count = at->month = next = 0;
    memset(at->busy, 0, sizeof(at->busy));
    for (uint32_t now = at->study->since; at->month < at->months.count;) {
        move_out_by(at, now);
        for (; next < count && stays[next].span.start <= now; next++)
            if (stays[next].span.end > now && !is_here_already(at, &stays[next]))
                move_in(at, &stays[next]);
        uint64_t end = at->months.items[at->month].end;
        if (next < count)
            end = gp_min(end, stays[next].span.start);
        for (size_t i = 0; i < at->tenant_count; i++)
            end = gp_min(end, at->tenants[i].stay->span.end);
        count_span(at, (waste_span){now, (uint32_t)end});
        now = (uint32_t)end;
        at->month += now == at->months.items[at->month].end;
    }
    free(at->tenants);
    free(stays);
}

static waste_spans list_months(waste_study *study)
{
    waste_spans months = {0};
    for (time_t start = study->since; start < study->until;) {
        struct tm day = *localtime(&start);
        waste_row_of(study, BY_MONTH, cli_format("%.7s", cli_local_time(start)));
        day = (struct tm){
            .tm_year = day.tm_year, .tm_mon = day.tm_mon + 1, .tm_mday = 1, .tm_isdst = -1};
        uint32_t end = (uint32_t)gp_min((uint64_t)mktime(&day), study->until);
        CLI_APPEND(&months, (waste_span){(uint32_t)start, end});
        start = end;
    }
    return months;
}

static int by_stranded(const void *a, const void *b)
{
    const waste_row *first = *(waste_row *const *)a, *second = *(waste_row *const *)b;
    double more = second->seconds[WASTE_STRANDED] - first->seconds[WASTE_STRANDED];
    if (more == 0)
        return strcmp(first->name, second->name);
    return more > 0 ? 1 : -1;
}

void waste_sweep(waste_study *study)
{
    sweep at = {.study = study, .months = list_months(study)};
    gp_arena arena = {0}; /* for the node type in hand */
    GP_EACH (node, study->nodes) {
        if (node->type != at.type)
            gp_arena_free(&arena);
        for (size_t i = 0; node->type != at.type && i < node->type->model_count; i++) {
            at.models[i] = waste_row_of(study, BY_MODEL, node->type->models[i].model->key);
            at.waits[i] = waiting_for(study, &node->type->models[i], &arena);
        }
        cli_need_arena(&arena);
        at.type = node->type;
        sweep_node(&at, node);
    }
    gp_arena_free(&arena);
    GP_EACH_OF (table, study->tables, BY_MONTH)
        CLI_SORT(*table, by_stranded);
}
