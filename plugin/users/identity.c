/* A bounded cache of users' names, and the worker that fills it. */
#include "identity.h"

#include <stdlib.h>
#include <string.h>

#include "plugin/common/worker.h"

enum {
    ENTRIES = 32768,
    WAYS = 8,             /* places where one user may be kept */
    FRESH_MS = 60 * 1000, /* an older answer is still served, and asked for again */
    RETRY_MS = 1000,      /* after the name service failed */
    FIRST_LISTING_PAUSE_MS = 1000,
    LONGEST_LISTING_PAUSE_MS = 60 * 1000,
    STOP_MS = 2000,
};

typedef struct entry {
    uint32_t uid, gid;
    char *names; /* as name_service_list gives them; NULL until the first answer */
    size_t name_bytes, name_count;
    uint64_t used_ms, expires_ms; /* 0: a free entry */
    bool queued;                  /* it is the worker's, so nobody may evict it */
    struct entry *next_queued;
} entry;

static void serve(void);

static worker resolver = {
    .name = "gpu_policy_id", .work = serve, .lock = PTHREAD_MUTEX_INITIALIZER};

/* All under the resolver's lock, which is never held across a look-up. */
static struct {
    entry *entries;
    entry *misses, *refreshes; /* a job was turned away for each miss, so those go first */
    identity_uids (*list_users)(gp_arena *arena);
    gp_arena listing;
    identity_uids expected; /* those of the last listing that are still to be looked at */
    uint64_t next_listing_ms, listing_pause_ms;
} cache;

/* The WAYS entries in which a user may be. NULL where memory lacks. */
static entry *ways_for(uint32_t uid)
{
    /* Only the pages of it that are used take up memory. */
    if (!cache.entries)
        cache.entries = calloc(ENTRIES, sizeof(entry));
    size_t set = (uid * 0x9e3779b1U >> 16) % (ENTRIES / WAYS);
    return cache.entries ? cache.entries + set * WAYS : NULL;
}

/* The user's entry, made in place of the longest unused one if need be. NULL where none is free. */
static entry *entry_for(uint32_t uid, uint32_t gid)
{
    entry *ways = ways_for(uid), *oldest = NULL;
    for (entry *way = ways; ways && way < ways + WAYS; way++) {
        if (way->used_ms && way->uid == uid && way->gid == gid)
            return way;
        if (!way->queued && (!oldest || way->used_ms < oldest->used_ms))
            oldest = way;
    }
    if (oldest) {
        free(oldest->names);
        *oldest = (entry){.uid = uid, .gid = gid};
    }
    return oldest;
}

/* The user's entry, if it has an answer. One that is missing or old is asked for. */
static const entry *ask_for(uint32_t uid, uint32_t gid)
{
    entry *user = resolver.joinable && !resolver.stopping ? entry_for(uid, gid) : NULL;
    if (!user)
        return NULL;
    user->used_ms = worker_now_ms();
    if (!user->queued && user->used_ms >= user->expires_ms) {
        entry **queue = user->names ? &cache.refreshes : &cache.misses;
        user->queued = true;
        user->next_queued = *queue;
        *queue = user;
        pthread_cond_broadcast(&resolver.changed);
    }
    return user->names ? user : NULL;
}

static void resolve_next(entry **queue)
{
    entry *user = *queue;
    uint32_t uid = user->uid, gid = user->gid;
    *queue = user->next_queued;
    pthread_mutex_unlock(&resolver.lock);

    gp_arena scratch = {0};
    gp_text listed = gp_text_in(&scratch);
    size_t count = name_service_list(uid, gid, &listed);
    char *names = count ? malloc(listed.length) : NULL;
    if (names)
        memcpy(names, listed.bytes, listed.length);
    gp_arena_free(&scratch);

    pthread_mutex_lock(&resolver.lock);
    if (names) {
        free(user->names);
        user->names = names;
        user->name_bytes = listed.length;
        user->name_count = count;
    }
    user->expires_ms = worker_now_ms() + (names ? FRESH_MS : RETRY_MS);
    user->queued = false;
}

/* Someone who has sent no job is looked up once, and takes nobody's place. */
static bool is_worth_expecting(uint32_t uid)
{
    const entry *ways = ways_for(uid);
    bool has_room = false;
    for (const entry *way = ways; ways && way < ways + WAYS; way++) {
        if (way->names && way->uid == uid)
            return false;
        has_room |= !way->used_ms;
    }
    return has_room;
}

static void expect_next(void)
{
    uint32_t uid = cache.expected.items[--cache.expected.count];
    if (!is_worth_expecting(uid))
        return;
    pthread_mutex_unlock(&resolver.lock);
    uint32_t gid = name_service_first_group(uid);
    pthread_mutex_lock(&resolver.lock);
    if (gid != IDENTITY_NO_GID)
        ask_for(uid, gid);
}

/* slurmctld hears from its database only some time after it has started us. */
static void list_expected_users(void)
{
    identity_uids (*list_users)(gp_arena *) = cache.list_users;
    pthread_mutex_unlock(&resolver.lock);
    gp_arena_free(&cache.listing);
    identity_uids users = list_users(&cache.listing);
    pthread_mutex_lock(&resolver.lock);
    cache.expected = users;
    cache.next_listing_ms = worker_now_ms() + cache.listing_pause_ms;
    cache.listing_pause_ms = gp_min(2 * cache.listing_pause_ms, LONGEST_LISTING_PAUSE_MS);
}

static void forget_everyone(void)
{
    for (size_t i = 0; cache.entries && i < ENTRIES; i++)
        free(cache.entries[i].names);
    free(cache.entries);
    gp_arena_free(&cache.listing);
    memset(&cache, 0, sizeof(cache));
}

static void serve(void)
{
    while (!resolver.stopping) {
        if (cache.misses)
            resolve_next(&cache.misses);
        else if (cache.refreshes)
            resolve_next(&cache.refreshes);
        else if (cache.expected.count)
            expect_next();
        else if (!cache.list_users)
            worker_wait(&resolver, WORKER_NO_DEADLINE);
        else if (worker_now_ms() < cache.next_listing_ms)
            worker_wait(&resolver, cache.next_listing_ms);
        else
            list_expected_users();
    }
    forget_everyone();
}

bool identity_start(void)
{
    return worker_start(&resolver);
}

void identity_stop(void)
{
    worker_stop(&resolver, worker_now_ms() + STOP_MS);
}

void identity_look_ahead(identity_uids (*list)(gp_arena *arena))
{
    pthread_mutex_lock(&resolver.lock);
    cache.list_users = list;
    cache.next_listing_ms = 0;
    cache.listing_pause_ms = FIRST_LISTING_PAUSE_MS;
    pthread_cond_broadcast(&resolver.changed);
    pthread_mutex_unlock(&resolver.lock);
}

static const gp_identity *copy_of(const entry *user, gp_arena *arena)
{
    gp_identity *identity = GP_NEW(arena, gp_identity, 1);
    const char **groups = GP_NEW(arena, const char *, user->name_count - 1);
    const char *name = gp_arena_copy(arena, user->names, user->name_bytes);
    if (!identity || !groups || !name)
        return NULL;
    *identity = (gp_identity){.user = name, .groups = {groups, user->name_count - 1}};
    for (size_t i = 0; i < identity->groups.count; i++) {
        name += strlen(name) + 1;
        groups[i] = name;
    }
    return identity;
}

const gp_identity *identity_find(uint32_t uid, uint32_t gid, gp_arena *copy_into)
{
    pthread_mutex_lock(&resolver.lock);
    const entry *user = ask_for(uid, gid);
    const gp_identity *identity = user ? copy_of(user, copy_into) : NULL;
    pthread_mutex_unlock(&resolver.lock);
    return identity;
}

bool identity_name(uint32_t uid, uint32_t gid, char *name, size_t size)
{
    pthread_mutex_lock(&resolver.lock);
    const entry *user = ask_for(uid, gid);
    if (user)
        *stpncpy(name, user->names, size - 1) = '\0';
    pthread_mutex_unlock(&resolver.lock);
    return user;
}
