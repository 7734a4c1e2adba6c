/* Reads and shows what the controller's plugin, which can answer no RPC, left in its files. */
#include "live.h"
#include "plugin/state/state_files.h"

static const char *string_field(const json_t *status, const char *key)
{
    const char *value = json_string_value(json_object_get(status, key));
    return value ? cli_copy(gp_span_of(value)) : NULL;
}

static const char *read_status(const char *path, policy_in_force *state)
{
    gp_span bytes;
    const char *why = gp_file_read(path, &cli_arena, &bytes);
    if (why)
        return cli_format("%s: %s; run this on the controller, as root or SlurmUser", path, why);
    json_t *status = json_loadb(bytes.start, bytes.length, 0, NULL);
    const json_t *checksum = json_object_get(status, STATUS_CHECKSUM);
    state->host = string_field(status, STATUS_HOST);
    state->path = string_field(status, STATUS_POLICY_PATH);
    state->source = string_field(status, STATUS_SOURCE);
    state->has_policy = json_is_integer(checksum);
    state->is_off = json_is_true(json_object_get(status, STATUS_SWITCHED_OFF));
    state->checksum = (uint32_t)json_integer_value(checksum);
    state->loaded_at = json_integer_value(json_object_get(status, STATUS_LOADED_AT));
    state->file_error = string_field(status, STATUS_FILE_ERROR);
    state->kept_error = string_field(status, STATUS_KEPT_ERROR);
    state->load_errors = (uint64_t)json_integer_value(json_object_get(status, STATUS_LOAD_ERRORS));
    const json_t *backups = json_object_get(status, STATUS_STALE_BACKUPS);
    for (size_t i = 0; i < json_array_size(backups); i++) {
        const char *host = string_field(json_array_get(backups, i), STATUS_HOST);
        CLI_APPEND(&state->stale_backups, host ? host : "?");
    }
    json_decref(status);
    if (!state->host || !state->path || !state->source)
        return cli_format("%s is damaged; the next load of a policy writes it anew", path);
    return NULL;
}

static bool holds_policy(const char *path, const policy_in_force *state)
{
    gp_span bytes;
    return state->has_policy && !gp_file_read(path, &cli_arena, &bytes) &&
           gp_checksum(bytes) == state->checksum;
}

policy_in_force in_force_read(gp_span config)
{
    policy_in_force state = {0};
    state.plugin_is_loaded = scontrol_plugins(config, "JobSubmitPlugins").has_ours;
    if (!state.plugin_is_loaded)
        return state;
    const char *folder = cli_copy(scontrol_setting(config, "StateSaveLocation"));
    const char *why = read_status(cli_format("%s/" STATE_STATUS_FILE, folder), &state);
    if (why)
        return (policy_in_force){.plugin_is_loaded = true, .unknown = why};
    state.state_dir = folder;
    const char *kept = cli_format("%s/" STATE_KEPT_FILE, folder);
    state.file_differs = !holds_policy(state.path, &state);
    state.copy = !state.file_differs ? state.path : holds_policy(kept, &state) ? kept : NULL;
    return state;
}

static const char *policy_text(const policy_in_force *state)
{
    if (!state->plugin_is_loaded)
        return "none, as JobSubmitPlugins lacks gpu_policy; all jobs pass";
    if (state->unknown)
        return cli_format("unknown: %s", state->unknown);
    if (state->has_policy)
        return cli_format("checksum %u, loaded by %s at %s from %s", state->checksum, state->host,
                          cli_local_time(state->loaded_at),
                          strcmp(state->source, SOURCE_KEPT) ? "the file" : "the kept copy");
    if (strcmp(state->source, SOURCE_LOST) != 0)
        return "none yet; all jobs pass";
    return cli_format("none, as the policy was lost%s",
                      state->is_off ? "" : "; GPU jobs are refused");
}

void in_force_print(const policy_in_force *state)
{
    if (state->is_off)
        printf("Switched off: no job is refused or steered until `gpu-policy on`\n");
    printf("In force: %s\n", cli_safe(policy_text(state)));
    if (!state->path)
        return;
    const char *path = cli_safe(state->path);
    if (state->file_error)
        printf("File: %s was not loaded: %s\n", path, cli_safe(state->file_error));
    else if (state->file_differs)
        printf("File: %s differs; it is new, or not the file that the controller sees\n", path);
    else
        printf("File: %s is the same\n", path);
    if (state->kept_error)
        printf("No copy is kept for a restart: %s\n", cli_safe(state->kept_error));
    GP_EACH (host, state->stale_backups)
        printf("Drift: the backup controller %s has another policy, which a takeover would put in "
               "force\n",
               cli_safe(host));
}

json_t *in_force_json(const policy_in_force *state)
{
    const char *source = state->unknown ? "unknown" : state->source ? state->source : SOURCE_NONE;
    return CLI_OBJECT(
        "plugin_loaded", JSON(state->plugin_is_loaded), "switched_off", JSON(state->is_off),
        "source", JSON(source), "why_unknown", JSON(state->unknown), "host", JSON(state->host),
        "checksum", state->has_policy ? json_integer(state->checksum) : json_null(), "loaded_at",
        state->has_policy ? json_integer(state->loaded_at) : json_null(), "file", JSON(state->path),
        "file_differs", state->path ? json_boolean(state->file_differs) : json_null(), "file_error",
        JSON(state->file_error), "kept_error", JSON(state->kept_error), "load_errors",
        JSON(state->load_errors), "stale_backups", JSON(state->stale_backups));
}
