/* Turns a line of words into a job, for the tests that need many jobs and no cluster. */
#include "sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/gpu_policy.h"

static void give_up(const char *path, const char *why)
{
    (void)fprintf(stderr, "%s: %s\n", path, why);
    exit(EXIT_FAILURE);
}

gp_span sample_file(const char *path, gp_arena *arena)
{
    gp_span bytes;
    const char *error = gp_file_read(path, arena, &bytes);
    if (error)
        give_up(path, error);
    return bytes;
}

gp_policy *sample_policy(const char *path)
{
    gp_arena arena = {0};
    gp_findings findings = {0};
    gp_span bytes = sample_file(path, &arena);
    gp_policy *policy = gp_policy_load(bytes.start, bytes.length, &findings);
    if (!policy)
        give_up(path, findings.count ? findings.items[0].text : "out of memory");
    gp_findings_free(&findings);
    gp_arena_free(&arena);
    return policy;
}

static const gp_identity *ada(void *context)
{
    (void)context;
    static const char *groups[] = {"users", "physics"};
    static const gp_identity identity = {"ada", {groups, GP_COUNT_OF(groups)}};
    return &identity;
}

static const char *physics(void *context, const char *partition)
{
    (void)context, (void)partition;
    return "physics";
}

gp_site sample_site(uint32_t release)
{
    return (gp_site){.quirks = gp_quirks_of(release, GP_LAST_MICRO),
                     .default_partition = "gpu",
                     .identity = ada,
                     .default_account = physics};
}

typedef enum { TEXT, COUNT, SIZE } field_kind;

#define NAMED(field) #field, offsetof(gp_job, field)
static const struct {
    const char *name;
    size_t offset;
    field_kind kind;
} fields[] = {
    {NAMED(tres[0]), TEXT},
    {NAMED(tres[1]), TEXT},
    {NAMED(tres[2]), TEXT},
    {NAMED(tres[3]), TEXT},
    {NAMED(cpus_per_tres), TEXT},
    {NAMED(mem_per_tres), TEXT},
    {NAMED(partition), TEXT},
    {NAMED(constraint), TEXT},
    {NAMED(nodelist), TEXT},
    {NAMED(exclude), TEXT},
    {NAMED(mem_per_node_mib), SIZE},
    {NAMED(mem_per_cpu_mib), SIZE},
    {NAMED(min_nodes), COUNT},
    {NAMED(max_nodes), COUNT},
    {NAMED(tasks), COUNT},
    {NAMED(tasks_per_node), COUNT},
    {NAMED(tasks_per_socket), COUNT},
    {NAMED(tasks_per_core), COUNT},
    {NAMED(tasks_per_gpu), COUNT},
    {NAMED(cpus_per_task), COUNT},
    {NAMED(min_cpus), COUNT},
    {NAMED(min_cpus_per_node), COUNT},
    {NAMED(sockets_per_node), COUNT},
    {NAMED(cores_per_socket), COUNT},
    {NAMED(threads_per_core), COUNT},
    {NAMED(minutes), COUNT},
    {NAMED(flags), COUNT},
};

/* The value of "name=value", or "" for a bare name; NULL where the word has another name. */
static const char *value_of(gp_span word, const char *name, gp_arena *arena)
{
    if (!gp_span_skip(&word, name) || (word.length && !gp_span_skip(&word, "=")))
        return NULL;
    return gp_arena_copy(arena, word.start, word.length);
}

static void set_field(gp_span word, gp_arena *arena, gp_job *job)
{
    for (size_t i = 0; i < GP_COUNT_OF(fields); i++) {
        const char *value = value_of(word, fields[i].name, arena);
        void *field = (char *)job + fields[i].offset;
        if (value && fields[i].kind == TEXT)
            *(const char **)field = value;
        else if (value && fields[i].kind == COUNT)
            *(uint32_t *)field = (uint32_t)strtoull(value, NULL, 0);
        else if (value)
            *(uint64_t *)field = strtoull(value, NULL, 0);
    }
}

static void set_option(gp_span word, gp_arena *arena, gp_options *options)
{
    if (gp_span_is(word, "salloc") || gp_span_is(word, "srun"))
        options->client = gp_span_is(word, "srun") ? GP_SRUN : GP_SALLOC;
    for (gp_option option = 0; option < GP_OPTION_COUNT; option++) {
        const char *value = value_of(word, gp_option_name(option), arena);
        options->values[option] = value ? value : options->values[option];
    }
}

bool sample_job(gp_span words, const gp_slurm_quirks *quirks, gp_arena *arena, gp_job *job)
{
    gp_options options = {0};
    for (gp_span rest = words, word; gp_span_next(&rest, ' ', &word);)
        set_option(word, arena, &options);
    if (gp_options_to_job(&options, quirks, arena, job))
        return false;
    for (gp_span word; gp_span_next(&words, ' ', &word);)
        set_field(word, arena, job);
    return true;
}

const char *with_blanks_filled(const char *text, const char *blank, const char *value,
                               gp_arena *arena)
{
    gp_text filled = gp_text_in(arena);
    for (const char *next; (next = strstr(text, blank)); text = next + strlen(blank))
        gp_text_printf(&filled, "%.*s%s", (int)(next - text), text, value);
    gp_text_add(&filled, text);
    return gp_text_string(&filled);
}
