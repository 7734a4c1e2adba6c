/* The calls to the name service, any of which may block for as long as LDAP likes. */
#ifndef GP_NAME_SERVICE_H
#define GP_NAME_SERVICE_H

#include "policy/gpu_policy.h"

#define IDENTITY_NO_GID UINT32_MAX

/*
 * Adds the user's name and then each group's, every one ended by a zero byte. Returns the number
 * of names, or 0 where the name service or the arena failed.
 */
size_t name_service_list(uint32_t uid, uint32_t gid, gp_text *names);

/* The group that the user's jobs have unless they choose another; IDENTITY_NO_GID for no answer. */
uint32_t name_service_first_group(uint32_t uid);

#endif
