/* Memory with one owner: many allocations, one free. */
#ifndef GP_ARENA_H
#define GP_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#define GP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Makes an enum of a table whose rows are X(ENUMERATOR, ...). */
#define GP_ENUMERATOR(name, ...) name,

/*
 * A zeroed arena is empty and ready. `failed` stays set once an allocation has failed, so a long
 * computation may carry on with what it has and check once, at its end.
 */
typedef struct {
    char *next, *end;
    struct gp_block *blocks;
    size_t heap_bytes;
    bool failed;
} gp_arena;

/* An arena that uses up `buffer`, which must be aligned for a pointer, before it calls malloc. */
gp_arena gp_arena_over(void *buffer, size_t size);

/* `count` zeroed items, or NULL when memory runs out. */
void *gp_arena_alloc(gp_arena *arena, size_t count, size_t item_size);
#define GP_NEW(arena, type, count) ((type *)gp_arena_alloc(arena, count, sizeof(type)))

/* A terminated copy of `length` bytes, or NULL when memory runs out. */
char *gp_arena_copy(gp_arena *arena, const char *bytes, size_t length);

/*
 * Makes room for item number `count` of an array that only this function has grown. Returns the
 * array, perhaps moved, or NULL when memory runs out.
 */
void *gp_arena_grow(gp_arena *arena, void *items, size_t count, size_t item_size);

void gp_arena_free(gp_arena *arena);

/* Appends to any `{items, count}` list in an arena; when memory runs out, the arena says so. */
#define GP_APPEND(arena, list, item)                                                              \
    do {                                                                                          \
        void *grown = gp_arena_grow(arena, (list)->items, (list)->count, sizeof(*(list)->items)); \
        if (grown)                                                                                \
            ((list)->items = grown)[(list)->count++] = (item);                                    \
    } while (0)

/* Walks such a list of pointers. */
#define GP_EACH(item, list)                                                    \
    for (__typeof__(**(list).items) *const *item##_at = (list).items, *(item); \
         item##_at != (list).items + (list).count && ((item) = *item##_at); item##_at++)

/* Whether such a list holds this pointer. */
#define GP_HOLDS(list, item) gp_holds((const void *const *)(list).items, (list).count, item)
bool gp_holds(const void *const *items, size_t count, const void *item);

/* Walks an array, by a pointer to each item. */
#define GP_EACH_OF(item, array, count) \
    for (__typeof__(*(array)) *(item) = (array); (item) != (array) + (count); (item)++)

#endif
