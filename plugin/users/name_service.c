/* A user's name and groups, from the C library. */
#include "name_service.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

/* A group's record lists all its members, so it may be very large. */
enum { FIRST_RECORD_BYTES = 1024, MAX_RECORD_BYTES = 64 << 20, FIRST_GROUPS = 64 };

typedef struct {
    gp_text *names;
    size_t count;
    char *record;
    size_t record_bytes;
} listing;

static bool grow_record(listing *list)
{
    list->record_bytes = list->record_bytes ? 4 * list->record_bytes : FIRST_RECORD_BYTES;
    if (list->record_bytes > MAX_RECORD_BYTES)
        return false;
    list->record = gp_arena_alloc(list->names->arena, list->record_bytes, 1);
    return list->record;
}

/* Some back ends report "no such id" as an error. */
static bool is_answer(int error)
{
    return error == 0 || error == ENOENT || error == ESRCH;
}

static void add_name(listing *list, const char *name, uint32_t id)
{
    if (name)
        gp_text_add(list->names, name);
    else
        gp_text_add_number(list->names, id);
    gp_text_add_span(list->names, (gp_span){"", 1});
    list->count++;
}

static bool add_group(listing *list, gid_t gid)
{
    struct group group, *found = NULL;
    int error;
    do
        error = getgrgid_r(gid, &group, list->record, list->record_bytes, &found);
    while (error == ERANGE && grow_record(list));
    add_name(list, found ? found->gr_name : NULL, gid);
    return is_answer(error);
}

static bool add_memberships(listing *list, const struct passwd *user, uint32_t already_listed)
{
    gid_t *gids;
    int count = FIRST_GROUPS, room;
    do {
        room = count;
        gids = GP_NEW(list->names->arena, gid_t, (size_t)room);
        if (!gids)
            return false;
    } while (getgrouplist(user->pw_name, user->pw_gid, gids, &count) < 0 && count > room);

    for (int i = 0; i < count; i++)
        if (gids[i] != already_listed && !add_group(list, gids[i]))
            return false;
    return true;
}

static bool find_user(listing *list, uint32_t uid, struct passwd *user, struct passwd **found)
{
    int error = ERANGE;
    while (error == ERANGE && grow_record(list))
        error = getpwuid_r(uid, user, list->record, list->record_bytes, found);
    return is_answer(error);
}

uint32_t name_service_first_group(uint32_t uid)
{
    gp_arena arena = {0};
    gp_text unused = gp_text_in(&arena);
    struct passwd user, *found = NULL;
    bool is_known = find_user(&(listing){.names = &unused}, uid, &user, &found) && found;
    gp_arena_free(&arena);
    return is_known ? user.pw_gid : IDENTITY_NO_GID;
}

size_t name_service_list(uint32_t uid, uint32_t gid, gp_text *names)
{
    listing list = {.names = names};
    struct passwd user, *found = NULL;
    if (!find_user(&list, uid, &user, &found))
        return 0;
    add_name(&list, found ? found->pw_name : NULL, uid);
    bool whole = (!found || add_memberships(&list, found, gid)) &&
                 (gid == IDENTITY_NO_GID || add_group(&list, gid));
    return whole && !names->arena->failed ? list.count : 0;
}
