/* A user's groups, found as the plugin finds them. */
#ifndef CLI_USER_H
#define CLI_USER_H

#include "command.h"

/*
 * Looks up a user by name or number, or the caller for NULL. False where the system knows no such
 * user; `identity` then has that name and no group.
 */
bool cli_user_find(const char *name, gp_arena *arena, gp_identity *identity);

#endif
