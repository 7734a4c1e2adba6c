/* From accounting's TRES lists to totals, and from totals to options. */
#include "job.h"

/* The length rules out most names, and the compiler knows that of a literal. */
static inline bool is_named(gp_span name, const char *literal)
{
    return name.length == strlen(literal) && gp_span_is_any_case(name, literal);
}

static bool skip_any_case(gp_span *span, const char *prefix)
{
    size_t length = strlen(prefix);
    bool has_prefix =
        span->length >= length && gp_span_is_any_case((gp_span){span->start, length}, prefix);
    return has_prefix && gp_span_take(span, length).length;
}

/* sacct may round to two decimals, and what it adds so must not put a job over its share. */
static bool read_memory(gp_span text, uint64_t *mib)
{
    if (gp_read_count(text, mib))
        return true;
    if (!gp_read_size(text, mib))
        return false;
    gp_span_until(&text, ".");
    if (text.length == strlen(".25G") && !gp_span_skip(&text, ".00") &&
        !gp_span_skip(&text, ".50")) {
        char unit = gp_lower(text.start[3]);
        *mib -= (unit == 't' ? 1 << 20 : unit == 'g' ? 1 << 10 : 0) / 200;
    }
    return true;
}

static bool read_item(gp_span name, gp_span value, cli_totals *totals)
{
    if (is_named(name, "cpu"))
        return gp_read_count(value, &totals->size.cpus);
    if (is_named(name, "node"))
        return gp_read_count(value, &totals->size.nodes);
    if (is_named(name, "mem"))
        return read_memory(value, &totals->size.memory_mib);
    if (!skip_any_case(&name, "gres/"))
        return true;
    if (is_named(name, "gpu"))
        return gp_read_count(value, &totals->size.gpus);
    if (is_named(name, "shard"))
        return gp_read_count(value, &totals->shards);
    if (!totals->shards && skip_any_case(&name, "shard:"))
        return gp_read_count(value, &totals->shards);
    if (!skip_any_case(&name, "gpu:")) {
        totals->has_mps |= skip_any_case(&name, "mps");
        return true;
    }
    if (totals->typed_count == GP_MAX_GPU_TYPES)
        return true;
    totals->typed[totals->typed_count].type = name;
    return gp_read_count(value, &totals->typed[totals->typed_count++].count);
}

bool cli_totals_read(gp_span list, cli_totals *totals)
{
    *totals = (cli_totals){0};
    for (gp_span item; gp_span_next(&list, ',', &item);) {
        const char *equals = memchr(item.start, '=', item.length);
        if (!equals)
            return false;
        gp_span name = {item.start, (size_t)(equals - item.start)};
        gp_span value = {equals + 1, item.length - name.length - 1};
        if (!read_item(gp_span_trim(name), gp_span_trim(value), totals))
            return false;
    }

    /* A site may track types without their sum, or only some of its types. */
    uint64_t typed = 0;
    for (size_t i = 0; i < totals->typed_count; i++)
        typed += totals->typed[i].count;
    if (typed < totals->size.gpus)
        totals->typed_count = 0;
    else
        totals->size.gpus = typed;
    return true;
}

/* "a100:2,v100:1", each count divided, and each item after `name`. */
static const char *gpu_list(const cli_totals *totals, const char *name, uint64_t divisor,
                            gp_arena *arena)
{
    gp_text list = gp_text_in(arena);
    GP_EACH_OF (each, totals->typed, totals->typed_count)
        gp_text_printf(&list, "%s%s%.*s:%ju", list.length ? "," : "", name, (int)each->type.length,
                       each->type.start, each->count / divisor);
    if (!totals->typed_count)
        gp_text_printf(&list, "%s%ju", name, totals->size.gpus / divisor);
    return gp_text_string(&list);
}

/* Only a task for each GPU keeps its CPUs beside it, in a job that does not divide. */
static bool needs_tasks(const cli_totals *totals)
{
    return totals->size.nodes > 1 && totals->typed_count <= 1 &&
           totals->size.gpus % totals->size.nodes;
}

static void spell_gpus(const cli_totals *totals, gp_arena *arena, const char **values)
{
    uint64_t nodes = totals->size.nodes;
    bool divides = nodes && totals->size.gpus % nodes == 0;
    for (size_t i = 0; divides && i < totals->typed_count; i++)
        divides = totals->typed[i].count % nodes == 0;
    if (needs_tasks(totals)) {
        values[GP_OPT_GPUS_PER_TASK] = gpu_list(totals, "", totals->size.gpus, arena);
        values[GP_OPT_NTASKS] = gp_format(arena, "%ju", totals->size.gpus);
    } else if (divides) {
        values[GP_OPT_GRES] = gpu_list(totals, "gpu:", nodes, arena);
    } else {
        values[GP_OPT_GPUS] = gpu_list(totals, "", 1, arena);
    }
}

/* An option that states an amount for each of `divisor` things. */
typedef struct {
    gp_option option;
    uint64_t divisor;
} way;

enum { WAY_COUNT = 3 };

static const way *first_allowed(const way *ways, uint64_t amount, uint64_t forbidden)
{
    GP_EACH_OF (each, ways, WAY_COUNT)
        if (each->divisor && !(forbidden >> each->option & 1))
            return amount >= each->divisor ? each : NULL;
    return NULL;
}

void cli_totals_spell(const cli_totals *totals, uint64_t forbidden, gp_arena *arena,
                      gp_options *options)
{
    const gp_size *size = &totals->size;
    const char **values = options->values;
    if (size->gpus)
        spell_gpus(totals, arena, values);
    else if (totals->shards)
        values[GP_OPT_GRES] =
            gp_format(arena, "shard:%ju", gp_over_up(totals->shards, gp_max(size->nodes, 1)));
    else if (totals->has_mps)
        values[GP_OPT_GRES] = "mps:1";
    if (size->nodes > 1)
        values[GP_OPT_NODES] = gp_format(arena, "%ju", size->nodes);

    uint64_t tasks = needs_tasks(totals) ? size->gpus : size->nodes;
    const way cpu_ways[WAY_COUNT] = {
        {GP_OPT_CPUS_PER_TASK, tasks}, {GP_OPT_CPUS_PER_GPU, size->gpus}, {GP_OPT_NTASKS, 1}};
    const way memory_ways[WAY_COUNT] = {{GP_OPT_MEM, needs_tasks(totals) ? 0 : size->nodes},
                                        {GP_OPT_MEM_PER_GPU, size->gpus},
                                        {GP_OPT_MEM_PER_CPU, size->cpus}};
    /* One CPU a node is what a job gets by saying nothing. */
    const way *cpus = size->cpus > tasks ? first_allowed(cpu_ways, size->cpus, forbidden) : NULL;
    const way *memory = first_allowed(memory_ways, size->memory_mib, forbidden);
    if (cpus)
        values[cpus->option] = gp_format(arena, "%ju", size->cpus / cpus->divisor);
    if (memory)
        values[memory->option] = gp_size_text(arena, size->memory_mib / memory->divisor);
}
