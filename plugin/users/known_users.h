/* Who may be expected to send a job, so that their names can be looked up before they do. */
#ifndef GP_KNOWN_USERS_H
#define GP_KNOWN_USERS_H

#include "identity.h"

/* The users of /etc/passwd and of Slurm's accounting. It reads a file, so no hook may call it. */
identity_uids known_users(gp_arena *arena);

#endif
