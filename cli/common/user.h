/* Who sends a job: as this machine knows them, or as a file says. */
#ifndef CLI_USER_H
#define CLI_USER_H

#include "command.h"

/*
 * Looks up a user by name or number, or the caller for NULL. False where the system knows no such
 * user; `identity` then has that name and no group.
 */
bool cli_user_find(const char *name, gp_arena *arena, gp_identity *identity);

/* NULL and 0 mean that there is no such default. */
typedef struct {
    gp_identity identity;
    const char *account, *qos;
    uint32_t minutes;
} cli_sender;

/* A site that answers from `sender`, which is its context. `now` is 0 for the clock's time. */
gp_site cli_site_for(cli_sender *sender, time_t now);

#endif
