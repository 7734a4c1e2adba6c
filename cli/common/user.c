/* From a user's name to the plugin's own look-up, which starts from a number. */
#include <pwd.h>

#include "common.h"
#include "plugin/users/name_service.h"

bool cli_user_find(const char *name, gp_identity *identity)
{
    *identity = (gp_identity){.user = name ? name : cli_format("%u", (unsigned)getuid())};
    const struct passwd *entry = name ? getpwnam(name) : NULL;
    uint64_t number;
    if (!entry && gp_read_count(gp_span_of(name), &number) && number < UINT32_MAX)
        entry = getpwuid((uid_t)number);
    if (name && !entry)
        return false;
    gp_text names = cli_text();
    size_t count = entry ? name_service_list(entry->pw_uid, entry->pw_gid, &names)
                         : name_service_list(getuid(), getgid(), &names);
    const char *next = names.bytes;
    if (count)
        identity->user = next;
    for (size_t i = 1; i < count; i++) {
        next += strlen(next) + 1;
        CLI_APPEND(&identity->groups, next);
    }
    return count > 0;
}

static const gp_identity *identity_of(void *sender)
{
    return &((const cli_sender *)sender)->identity;
}

static const char *account_of(void *sender, const char *partition)
{
    (void)partition;
    return ((const cli_sender *)sender)->account;
}

static const char *qos_of(void *sender, const char *partition, const char *account)
{
    (void)partition, (void)account;
    return ((const cli_sender *)sender)->qos;
}

static uint32_t minutes_of(void *sender, const char *partition)
{
    (void)partition;
    return ((const cli_sender *)sender)->minutes;
}

gp_site cli_site_for(cli_sender *sender, time_t now)
{
    return (gp_site){.quirks = cli_quirks(),
                     .now = now,
                     .context = sender,
                     .identity = identity_of,
                     .default_account = account_of,
                     .default_qos = qos_of,
                     .default_minutes = minutes_of};
}

gp_settings cli_settings(const gp_policy *policy, const gp_site *site, const gp_job *job,
                         const gp_node_gpus *gpus)
{
    gp_settings settings;
    gp_settings_for(policy, site, job, job->partition, gpus, &cli_arena, &settings);
    return settings;
}
