/* Allocates for a command that ends when memory runs out, so that no caller has to check. */
#include "common.h"

gp_arena cli_arena;

gp_arena cli_arena_swap(gp_arena other)
{
    gp_arena before = cli_arena;
    cli_arena = other;
    return before;
}

/* The engine carries on after a failure in the arena, so each call here looks for that too. */
void *cli_need(void *allocated)
{
    if (allocated && !cli_arena.failed)
        return allocated;
    fputs("gpu-policy: error: out of memory\n", stderr);
    exit(CLI_WRONG_CALL);
}

void cli_need_arena(const gp_arena *arena)
{
    if (arena->failed)
        cli_need(NULL);
}

void cli_arena_end(gp_arena arena)
{
    cli_need_arena(&arena);
    gp_arena_free(&arena);
}

char *cli_copy(gp_span text)
{
    return cli_need(gp_arena_copy(&cli_arena, text.start, text.length));
}

const char *cli_format(const char *format, ...)
{
    gp_text text = cli_text();
    va_list values;
    va_start(values, format);
    gp_text_vprintf(&text, format, values);
    va_end(values);
    cli_need_arena(&cli_arena);
    return gp_text_string(&text);
}

void cli_names_add_once(gp_names *names, const char *name)
{
    if (!gp_names_hold(names, gp_span_of(name)))
        CLI_APPEND(names, name);
}

void *cli_entry(gp_map *map, gp_span key, size_t size)
{
    void *entry = gp_map_find(map, key);
    return entry ? entry : cli_need(gp_map_entry_for(map, &cli_arena, cli_copy(key), size));
}

bool cli_is_new(gp_map *set, const char *key)
{
    return !gp_map_claim(set, &cli_arena, key, set);
}

void cli_add_hosts(gp_map *set, gp_span list)
{
    GP_EACH_HOST (host, list)
        cli_is_new(set, cli_copy(host->name));
}
