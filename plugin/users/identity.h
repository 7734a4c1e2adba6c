/*
 * Names for a uid and its groups. The name service may hang for minutes, so only a worker thread
 * asks it, and the controller's threads read that worker's cache.
 */
#ifndef GP_IDENTITY_H
#define GP_IDENTITY_H

#include "name_service.h"

/* False where no thread could be started. Stop may be called twice, and start may follow it. */
bool identity_start(void);
void identity_stop(void);

typedef struct {
    uint32_t *items;
    size_t count;
} identity_uids;

/*
 * Has the worker look up the users that `list` gives before any of them sends a job. It calls
 * `list` at once, and then ever more seldom.
 */
void identity_look_ahead(identity_uids (*list)(gp_arena *arena));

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
