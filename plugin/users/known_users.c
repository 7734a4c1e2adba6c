/*
 * Lists users without getpwent, which keeps one position for the whole process, and which
 * slurmctld uses itself.
 */
#include <pwd.h>
#include <stdio.h>

#include "identity.h"
#include "plugin/common/slurmctld.h"

extern void *assoc_mgr_user_list;

typedef struct {
    gp_arena *arena;
    identity_uids uids;
} listing;

static void add_local_users(listing *list)
{
    char line[4096];
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return;
    for (struct passwd user, *found; fgetpwent_r(file, &user, line, sizeof(line), &found) == 0;)
        GP_APPEND(list->arena, &list->uids, user.pw_uid);
    (void)fclose(file);
}

static int add_accounted_user(void *item, void *context)
{
    const slurmdb_user_rec_t *user = item;
    listing *list = context;
    if (user->uid != NO_VAL)
        GP_APPEND(list->arena, &list->uids, user->uid);
    return 0;
}

identity_uids known_users(gp_arena *arena)
{
    listing list = {.arena = arena};
    struct assoc_locks locks = {.user = ASSOC_READ_LOCK};
    add_local_users(&list);
    assoc_mgr_lock(&locks);
    if (assoc_mgr_user_list)
        slurm_list_for_each(assoc_mgr_user_list, add_accounted_user, &list);
    assoc_mgr_unlock(&locks);
    return list.uids;
}
