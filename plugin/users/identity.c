/* A bounded cache of users' names, and the worker that fills it. */
#include "identity.h"

#include <stdlib.h>
#include <string.h>

#include "plugin/common/worker.h"

enum {
    MOST_ENTRIES = 65536, /* then all are forgotten; looking ahead fills no more than half */
    FRESH_MS = 60 * 1000, /* an older answer is still served, and asked for again */
    RETRY_MS = 1000,      /* after the name service failed */
    FIRST_LISTING_PAUSE_MS = 1000,
    LONGEST_LISTING_PAUSE_MS = 60 * 1000,
    STOP_MS = 2000,
    KEY_LETTERS = 16,
};

typedef struct entry {
    char key[KEY_LETTERS + 1];
    uint32_t uid, gid;
    char *names; /* as name_service_list gives them; NULL until the first answer */
    size_t name_bytes, name_count;
    uint64_t expires_ms;
    bool is_queued, is_from_client;
    struct entry *next, *next_queued;
} entry;

static void serve(void);

static worker resolver = {
    .name = "gpu_policy_id", .work = serve, .lock = PTHREAD_MUTEX_INITIALIZER};

/* All under the resolver's lock, which is never held across a look-up. */
static identity_config settings;
static struct {
    gp_arena arena;
    gp_map by_key;
    gp_map expected_uids; /* those that were looked up ahead */
    entry *all;
    entry *misses, *refreshes; /* a job was turned away for each miss, so those go first */
} cache;

static bool is_full(void)
{
    return cache.by_key.count >= MOST_ENTRIES || cache.arena.failed;
}

/* A letter for each four bits of the two ids. */
static gp_span write_key(char key[KEY_LETTERS], uint32_t uid, uint32_t gid)
{
    uint64_t ids = (uint64_t)uid << 32 | gid;
    for (size_t i = 0; i < KEY_LETTERS; i++, ids >>= 4)
        key[i] = (char)('a' + (ids & 15));
    return (gp_span){key, KEY_LETTERS};
}

/* NULL where there is no room, until the worker has made some. */
static entry *entry_for(uint32_t uid, uint32_t gid)
{
    entry new = {.uid = uid, .gid = gid, .next = cache.all};
    entry *user = gp_map_find(&cache.by_key, write_key(new.key, uid, gid));
    if (user || !resolver.joinable || resolver.stopping)
        return user;
    pthread_cond_broadcast(&resolver.changed);
    user = is_full() ? NULL : GP_NEW(&cache.arena, entry, 1);
    if (!user)
        return NULL;
    *user = new;
    void **place = gp_map_place(&cache.by_key, &cache.arena, user->key);
    if (!place)
        return NULL;
    return *place = cache.all = user;
}

/* The user's entry, if it has an answer. One that is missing or old is asked for. */
static const entry *ask_for(uint32_t uid, uint32_t gid)
{
    entry *user = entry_for(uid, gid);
    if (!user)
        return NULL;
    if (!user->is_queued && !user->is_from_client && worker_now_ms() >= user->expires_ms) {
        entry **queue = user->names ? &cache.refreshes : &cache.misses;
        user->is_queued = true;
        user->next_queued = *queue;
        *queue = user;
        pthread_cond_broadcast(&resolver.changed);
    }
    return user->names ? user : NULL;
}

/* False, with the old names kept, for no names or no memory. */
static bool set_names(entry *user, const gp_text *listed, size_t count)
{
    char *names = count ? malloc(listed->length) : NULL;
    if (!names)
        return false;
    free(user->names);
    user->names = memcpy(names, listed->bytes, listed->length);
    user->name_bytes = listed->length;
    user->name_count = count;
    return true;
}

static void resolve_next(entry **queue)
{
    entry *user = *queue;
    *queue = user->next_queued;
    bool needs_a_name = settings.clients_send_names;
    pthread_mutex_unlock(&resolver.lock);

    gp_arena scratch = {0};
    gp_text listed = gp_text_in(&scratch);
    size_t count = 0;
    if (!needs_a_name || name_service_first_group(user->uid) != IDENTITY_NO_GID)
        count = name_service_list(user->uid, user->gid, &listed);

    pthread_mutex_lock(&resolver.lock);
    bool is_answered = !user->is_from_client && set_names(user, &listed, count);
    user->expires_ms = worker_now_ms() + (is_answered ? FRESH_MS : RETRY_MS);
    user->is_queued = false;
    gp_arena_free(&scratch);
}

/* Someone who has sent no job is looked up once. */
static void look_ahead(uint32_t uid)
{
    char key[KEY_LETTERS + 1] = "";
    if (cache.by_key.count >= MOST_ENTRIES / 2 ||
        gp_map_find(&cache.expected_uids, write_key(key, uid, 0)))
        return;
    pthread_mutex_unlock(&resolver.lock);
    uint32_t gid = name_service_first_group(uid);
    pthread_mutex_lock(&resolver.lock);
    if (gid == IDENTITY_NO_GID)
        return;
    ask_for(uid, gid);
    gp_map_entry_for(&cache.expected_uids, &cache.arena, gp_format(&cache.arena, "%s", key), 1);
}

static identity_uids list_expected_users(gp_arena *listing)
{
    identity_uids (*list_users)(gp_arena *) = settings.list_users;
    pthread_mutex_unlock(&resolver.lock);
    gp_arena_free(listing);
    identity_uids users = list_users ? list_users(listing) : (identity_uids){0};
    pthread_mutex_lock(&resolver.lock);
    return users;
}

static void forget_everyone(void)
{
    for (entry *user = cache.all; user; user = user->next)
        free(user->names);
    gp_arena_free(&cache.arena);
    memset(&cache, 0, sizeof(cache));
}

/* It lists users again and again, as slurmctld hears from its database only after it started us. */
static void serve(void)
{
    gp_arena listing = {0};
    identity_uids expected = {0};
    uint64_t next_listing_ms = 0, pause_ms = FIRST_LISTING_PAUSE_MS;
    while (!resolver.stopping) {
        if (is_full()) {
            forget_everyone();
        } else if (cache.misses) {
            resolve_next(&cache.misses);
        } else if (cache.refreshes) {
            resolve_next(&cache.refreshes);
        } else if (expected.count) {
            look_ahead(expected.items[--expected.count]);
        } else if (worker_now_ms() < next_listing_ms) {
            worker_wait(&resolver, next_listing_ms);
        } else {
            expected = list_expected_users(&listing);
            next_listing_ms = worker_now_ms() + pause_ms;
            pause_ms = gp_min(2 * pause_ms, LONGEST_LISTING_PAUSE_MS);
        }
    }
    forget_everyone();
    gp_arena_free(&listing);
}

bool identity_start(identity_config config)
{
    pthread_mutex_lock(&resolver.lock);
    settings = config;
    pthread_mutex_unlock(&resolver.lock);
    return worker_start(&resolver);
}

void identity_stop(void)
{
    worker_stop(&resolver, worker_now_ms() + STOP_MS);
}

void identity_learn(uint32_t uid, uint32_t gid, const gp_identity *told, gp_arena *scratch)
{
    gp_text listed = gp_text_in(scratch);
    for (size_t i = 0; i <= told->groups.count; i++) {
        const char *name = i ? told->groups.items[i - 1] : told->user;
        gp_text_add_span(&listed, (gp_span){name, strlen(name) + 1});
    }
    pthread_mutex_lock(&resolver.lock);
    entry *user = scratch->failed ? NULL : entry_for(uid, gid);
    if (user && set_names(user, &listed, 1 + told->groups.count))
        user->is_from_client = true;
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
