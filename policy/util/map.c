/* Open addressing with FNV-1a, never more than half full. */
#include "map.h"

enum { FIRST_CAPACITY = 16 };

struct gp_map_entry {
    const char *key;
    void *value;
};

static size_t hash(gp_span key)
{
    uint32_t sum = 2166136261U;
    for (size_t i = 0; i < key.length; i++)
        sum = (sum ^ (unsigned char)gp_lower(key.start[i])) * 16777619U;
    return sum ^ (sum >> 16);
}

/* The entry that holds `key`, or the empty one where it belongs. */
static struct gp_map_entry *probe(const gp_map *map, gp_span key)
{
    for (size_t at = hash(key);; at++) {
        struct gp_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key ||
            (map->any_case ? gp_span_is_any_case(key, entry->key) : gp_span_is(key, entry->key)))
            return entry;
    }
}

static bool grow(gp_map *map, gp_arena *arena)
{
    gp_map grown = *map;
    grown.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY;
    grown.entries = GP_NEW(arena, struct gp_map_entry, grown.capacity);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *probe(&grown, gp_span_of(map->entries[i].key)) = map->entries[i];
    *map = grown;
    return true;
}

void *gp_map_find(const gp_map *map, gp_span key)
{
    return map->count ? probe(map, key)->value : NULL;
}

void **gp_map_place(gp_map *map, gp_arena *arena, const char *key)
{
    if (2 * map->count >= map->capacity && !grow(map, arena))
        return NULL;
    struct gp_map_entry *entry = probe(map, gp_span_of(key));
    if (!entry->key) {
        entry->key = key;
        map->count++;
    }
    return &entry->value;
}

void *gp_map_claim(gp_map *map, gp_arena *arena, const char *key, const void *value)
{
    void **place = gp_map_place(map, arena, key);
    void *earlier = place ? *place : NULL;
    if (place && !earlier)
        *place = (void *)value;
    return earlier;
}

void *gp_map_entry_for(gp_map *map, gp_arena *arena, const char *key, size_t size)
{
    void **place = gp_map_place(map, arena, key);
    if (place && !*place)
        *place = gp_arena_alloc(arena, 1, size);
    return place ? *place : NULL;
}
