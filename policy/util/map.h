/* A hash map from names to pointers, in an arena. */
#ifndef GP_MAP_H
#define GP_MAP_H

#include "text.h"

/* A zeroed map is empty and tells letter cases apart. */
typedef struct {
    struct gp_map_entry *entries;
    size_t count, capacity;
    bool any_case;
} gp_map;

/* The value of `key`, or NULL. */
void *gp_map_find(const gp_map *map, gp_span key);

/*
 * Where the value of `key` is kept, until the next call; it holds NULL for a new key. The key is
 * not copied. Returns NULL when memory runs out.
 */
void **gp_map_place(gp_map *map, gp_arena *arena, const char *key);

/* Gives a new key this value, and returns NULL. Of a key that is there, returns the value. */
void *gp_map_claim(gp_map *map, gp_arena *arena, const char *key, const void *value);

/* The value of `key`, which a new key gets as `size` zeroed bytes. NULL when memory runs out. */
void *gp_map_entry_for(gp_map *map, gp_arena *arena, const char *key, size_t size);

#endif
