/* Reads and shows what the controller's plugin, which can answer no RPC, left in its files. */
#include <string.h>
#include <time.h>

#include "live.h"
#include "plugin/state/state_files.h"

static const char *string_field(const json_t *status, const char *key, gp_arena *arena)
{
    const char *value = json_string_value(json_object_get(status, key));
    return value ? cli_copy(arena, gp_span_of(value)) : NULL;
}

static const char *read_status(const char *path, gp_arena *arena, policy_in_force *state)
{
    gp_span bytes;
    const char *why = gp_file_read(path, arena, &bytes);
    if (why)
        return gp_format(arena, "%s: %s; run this on the controller, as root or SlurmUser", path,
                         why);
    json_t *status = json_loadb(bytes.start, bytes.length, 0, NULL);
    const json_t *checksum = json_object_get(status, STATUS_CHECKSUM);
    state->host = string_field(status, STATUS_HOST, arena);
    state->path = string_field(status, STATUS_POLICY_PATH, arena);
    state->source = string_field(status, STATUS_SOURCE, arena);
    state->has_policy = json_is_integer(checksum);
    state->is_off = json_is_true(json_object_get(status, STATUS_SWITCHED_OFF));
    state->checksum = (uint32_t)json_integer_value(checksum);
    state->loaded_at = json_integer_value(json_object_get(status, STATUS_LOADED_AT));
    state->file_error = string_field(status, STATUS_FILE_ERROR, arena);
    state->kept_error = string_field(status, STATUS_KEPT_ERROR, arena);
    state->load_errors = (uint64_t)json_integer_value(json_object_get(status, STATUS_LOAD_ERRORS));
    const json_t *backups = json_object_get(status, STATUS_STALE_BACKUPS);
    for (size_t i = 0; i < json_array_size(backups); i++) {
        const char *host = string_field(json_array_get(backups, i), STATUS_HOST, arena);
        cli_names_add(&state->stale_backups, host ? host : "?", arena);
    }
    json_decref(status);
    if (!state->host || !state->path || !state->source)
        return gp_format(arena, "%s is damaged; the next load of a policy writes it anew", path);
    return NULL;
}

static bool holds_policy(const char *path, const policy_in_force *state, gp_arena *arena)
{
    gp_span bytes;
    return state->has_policy && !gp_file_read(path, arena, &bytes) &&
           gp_checksum(bytes) == state->checksum;
}

policy_in_force in_force_read(const slurm_cluster *cluster, gp_arena *arena)
{
    policy_in_force state = {0};
    state.plugin_is_loaded = scontrol_plugins(cluster->config, "JobSubmitPlugins", arena).has_ours;
    if (!state.plugin_is_loaded)
        return state;
    const char *folder = cli_copy(arena, scontrol_setting(cluster->config, "StateSaveLocation"));
    const char *why = read_status(gp_format(arena, "%s/" STATE_STATUS_FILE, folder), arena, &state);
    if (why)
        return (policy_in_force){.plugin_is_loaded = true, .unknown = why};
    state.state_dir = folder;
    const char *kept = gp_format(arena, "%s/" STATE_KEPT_FILE, folder);
    state.file_differs = !holds_policy(state.path, &state, arena);
    state.copy = !state.file_differs ? state.path : holds_policy(kept, &state, arena) ? kept : NULL;
    return state;
}

bool in_force_is_sound(const policy_in_force *state)
{
    if (state->is_off)
        return false;
    return state->has_policy && !state->file_differs && !state->file_error && !state->kept_error;
}

static void print_policy(const policy_in_force *state, gp_arena *arena)
{
    char when[sizeof("2000-01-01 00:00:00")] = "";
    struct tm local;
    if (localtime_r(&(time_t){state->loaded_at}, &local))
        strftime(when, sizeof(when), "%F %T", &local);
    if (state->has_policy)
        printf("In force: checksum %u, loaded by %s at %s from %s\n", state->checksum,
               cli_safe(arena, state->host), when,
               strcmp(state->source, SOURCE_KEPT) ? "the file" : "the kept copy");
    else if (!strcmp(state->source, SOURCE_LOST))
        printf("In force: none, as the policy was lost%s\n",
               state->is_off ? "" : "; GPU jobs are refused");
    else
        printf("In force: none yet; all jobs pass\n");
}

void in_force_print(const policy_in_force *state, gp_arena *arena)
{
    if (!state->plugin_is_loaded) {
        printf("In force: none, as JobSubmitPlugins lacks gpu_policy; all jobs pass\n");
        return;
    }
    if (state->unknown) {
        printf("In force: unknown: %s\n", cli_safe(arena, state->unknown));
        return;
    }
    if (state->is_off)
        printf("Switched off: no job is refused or steered until `gpu-policy on`\n");
    print_policy(state, arena);
    const char *path = cli_safe(arena, state->path);
    if (state->file_error)
        printf("File: %s was not loaded: %s\n", path, cli_safe(arena, state->file_error));
    else if (state->file_differs)
        printf("File: %s differs; it is new, or not the file that the controller sees\n", path);
    else
        printf("File: %s is the same\n", path);
    if (state->kept_error)
        printf("No copy is kept for a restart: %s\n", cli_safe(arena, state->kept_error));
    for (size_t i = 0; i < state->stale_backups.count; i++)
        printf("Drift: the backup controller %s has another policy, which a takeover would put in "
               "force\n",
               cli_safe(arena, state->stale_backups.items[i]));
}

json_t *in_force_json(const policy_in_force *state)
{
    const char *source = state->unknown ? "unknown" : state->source ? state->source : SOURCE_NONE;
    return json_pack(
        "{sb sb so so so so so so so so so so so}", "plugin_loaded", state->plugin_is_loaded,
        "switched_off", state->is_off, "source", cli_json_string(source), "why_unknown",
        cli_json_string(state->unknown), "host", cli_json_string(state->host), "checksum",
        state->has_policy ? json_integer(state->checksum) : json_null(), "loaded_at",
        state->has_policy ? json_integer(state->loaded_at) : json_null(), "file",
        cli_json_string(state->path), "file_differs",
        state->path ? json_boolean(state->file_differs) : json_null(), "file_error",
        cli_json_string(state->file_error), "kept_error", cli_json_string(state->kept_error),
        "load_errors", cli_json_count(state->load_errors), "stale_backups",
        cli_json_names(state->stale_backups));
}
