/*
 * Names for a uid and its groups. The name service may hang for minutes, so only a worker thread
 * asks it, and the controller's threads read that worker's cache.
 */
#ifndef GP_IDENTITY_H
#define GP_IDENTITY_H

#include "name_service.h"

typedef struct {
    uint32_t *items;
    size_t count;
} identity_uids;

/* The users of /etc/passwd and of Slurm's accounting. It reads a file, so no hook may call it. */
identity_uids known_users(gp_arena *arena);

typedef struct {
    /* Who is to be looked up before they send a job; called ever more seldom. NULL: nobody. */
    identity_uids (*list_users)(gp_arena *arena);
    /* The name service may lack users, so one whom it does not know has no answer. */
    bool clients_send_names;
} identity_config;

/* False where no thread could be started. Stop may be called twice, and start may follow it. */
bool identity_start(identity_config config);
void identity_stop(void);

/* Keeps names that Slurm vouches for, in place of any from the name service. */
void identity_learn(uint32_t uid, uint32_t gid, const gp_identity *told, gp_arena *scratch);

/*
 * The user's name and the names of all their groups, `gid` among them, copied into the arena. An
 * id with no name goes by its number. An old answer is served while it is being refreshed.
 *
 * It never waits. NULL means "ask again soon": the worker has no answer yet, or the arena failed.
 */
const gp_identity *identity_find(uint32_t uid, uint32_t gid, gp_arena *copy_into);

/* The same for the user's name alone, cut to fit `name`. False where it is not known yet. */
bool identity_name(uint32_t uid, uint32_t gid, char *name, size_t size);

#endif
