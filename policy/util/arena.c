/* A bump allocator over a chain of blocks. */
#include "arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = sizeof(uint64_t), SMALLEST_BLOCK = 4096, FIRST_CAPACITY = 4 };

/* A block for each allocation, so that a sanitizer sees every overrun and a test can fail each. */
#ifndef GP_ARENA_EXACT
#define GP_ARENA_EXACT 0
#endif

struct gp_block {
    struct gp_block *previous;
    uint64_t bytes[];
};

gp_arena gp_arena_over(void *buffer, size_t size)
{
    return (gp_arena){.next = buffer, .end = (char *)buffer + size};
}

/* Blocks grow with the arena: few calls to malloc, and at most a quarter unused. */
static bool add_block(gp_arena *arena, size_t needed)
{
    size_t size = SMALLEST_BLOCK + arena->heap_bytes / 4;
    if (size < needed || GP_ARENA_EXACT)
        size = needed;
    struct gp_block *block = malloc(sizeof(*block) + size);
    if (!block)
        return false;
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->heap_bytes += size;
    arena->next = (char *)block->bytes;
    arena->end = arena->next + size;
    return true;
}

void *gp_arena_alloc(gp_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) {
        arena->failed = true;
        return NULL;
    }
    if (!GP_ARENA_EXACT)
        size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    bool fits = !GP_ARENA_EXACT && arena->next && size <= (size_t)(arena->end - arena->next);
    if (!fits && !add_block(arena, size)) {
        arena->failed = true;
        return NULL;
    }
    void *memory = arena->next;
    arena->next += size;
    return memset(memory, 0, size);
}

char *gp_arena_copy(gp_arena *arena, const char *bytes, size_t length)
{
    char *copy = gp_arena_alloc(arena, length + 1, 1);
    return copy && length ? memcpy(copy, bytes, length) : copy;
}

/* The capacity needs no field: an array is full when its count is a power of two. */
void *gp_arena_grow(gp_arena *arena, void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return gp_arena_alloc(arena, FIRST_CAPACITY, item_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)))
        return items;
    void *grown = gp_arena_alloc(arena, 2 * count, item_size);
    return grown ? memcpy(grown, items, count * item_size) : NULL;
}

bool gp_holds(const void *const *items, size_t count, const void *item)
{
    while (count && items[count - 1] != item)
        count--;
    return count;
}

void gp_arena_free(gp_arena *arena)
{
    struct gp_block *block = arena->blocks;
    *arena = (gp_arena){0};
    while (block) {
        struct gp_block *previous = block->previous;
        free(block);
        block = previous;
    }
}
