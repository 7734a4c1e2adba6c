/* The log's `drift` lines. `gpu-policy status` has the whole list, so the log may stop short. */
#include "state.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_LINES = 100,
    LOOKS_TO_CATCH_UP = 8, /* a saved policy reaches each controller in its own time */
};

void drift_log_nodes(drift_log *drift, const gp_policy *policy)
{
    gp_arena arena = {0};
    gp_map told = {0};
    for (size_t i = 0; i < policy->drift.count && i < MOST_LINES; i++) {
        gp_text line = gp_text_in(&arena);
        gp_text_add(&line, "drift ");
        gp_text_add_drift(&line, &policy->drift.items[i]);
        if (arena.failed || !gp_map_entry_for(&told, &arena, line.bytes, 1))
            break;
        if (!gp_map_find(&drift->told, gp_span_of(line.bytes)))
            slurm_info("gpu_policy: %s", line.bytes);
    }
    gp_arena_free(&drift->arena);
    drift->arena = arena;
    drift->told = told;
}

static void log_backup(const state_backup *backup, uint32_t in_force)
{
    char checksum[sizeof("4294967295")] = "none";
    if (backup->has_policy)
        (void)snprintf(checksum, sizeof(checksum), "%u", backup->checksum);
    slurm_info("gpu_policy: drift node=%s key=policy policy=%u backup=%s", GP_ESCAPED(backup->host),
               in_force, checksum);
}

static bool same_backup(const state_backup *a, const state_backup *b)
{
    return !strcmp(a->host, b->host) && a->has_policy == b->has_policy &&
           a->checksum == b->checksum;
}

bool drift_log_backups(drift_log *drift, const char *state_dir, unsigned controller,
                       unsigned controller_count, state_status *status)
{
    bool has_changed = false;
    for (unsigned other = 1; other < gp_min(controller_count, STATE_MOST_CONTROLLERS); other++) {
        state_backup backup = {0};
        bool differs = other != controller && status->loaded_at &&
                       state_read_backup(state_dir, other, &backup) &&
                       !(backup.has_policy && backup.checksum == status->checksum);
        unsigned *looks = &drift->looks_apart[other];
        *looks = differs ? (unsigned)gp_min(*looks + 1, LOOKS_TO_CATCH_UP) : 0;
        if (*looks < LOOKS_TO_CATCH_UP)
            backup = (state_backup){0};
        if (same_backup(&backup, &status->stale_backups[other]))
            continue;
        if (*backup.host)
            log_backup(&backup, status->checksum);
        status->stale_backups[other] = backup;
        has_changed = true;
    }
    return has_changed;
}
