/* The files in the state folder, written so that a crash or a full disk spoils none. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <slurm/slurm_version.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The status has a fixed size, so that it fits in its own blocks when the folder is full. */
enum { STATUS_BYTES = 4096, STATUS_TEXT_LIMIT = 1024 };

/* Too long a path becomes "", which no call accepts. */
static const char *path_in(char path[PATH_MAX], const char *dir, const char *name, const char *end)
{
    if (snprintf(path, PATH_MAX, "%s/%s%s", dir, name, end) >= PATH_MAX)
        path[0] = '\0';
    return path;
}

static int write_file(const char *path, int flags, mode_t mode, gp_span bytes)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | flags, mode);
    if (fd < 0)
        return errno;
    (void)fchmod(fd, mode); /* whatever slurmctld's umask */
    int error = 0;
    for (size_t done = 0; done < bytes.length && !error;) {
        ssize_t written = write(fd, bytes.start + done, bytes.length - done);
        if (written > 0)
            done += (size_t)written;
        else
            error = written ? errno : EIO;
    }
    if (!error && fsync(fd) != 0)
        error = errno;
    if (close(fd) != 0 && !error)
        error = errno;
    return error;
}

int state_write(const char *state_dir, const char *name, mode_t mode, gp_span bytes)
{
    char draft[PATH_MAX], path[PATH_MAX];
    unlink(path_in(draft, state_dir, name, ".new"));
    int error = write_file(draft, O_CREAT | O_EXCL, mode, bytes);
    if (!error && rename(draft, path_in(path, state_dir, name, "")) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

const char *state_read(const char *state_dir, const char *name, gp_arena *arena, gp_span *bytes)
{
    char path[PATH_MAX];
    return gp_file_read(path_in(path, state_dir, name, ""), arena, bytes);
}

static const char *status_name(char name[NAME_MAX], unsigned backup)
{
    (void)snprintf(name, NAME_MAX, STATE_BACKUP_FILE, backup);
    return backup ? name : STATE_STATUS_FILE;
}

/* NULL where it cannot be read. */
static json_t *read_status(const char *state_dir, unsigned backup)
{
    char name[NAME_MAX];
    gp_arena arena = {0};
    gp_span bytes;
    json_t *status = NULL;
    if (!state_read(state_dir, status_name(name, backup), &arena, &bytes))
        status = json_loadb(bytes.start, bytes.length, 0, NULL);
    gp_arena_free(&arena);
    return status;
}

bool state_read_backup(const char *state_dir, unsigned backup, state_backup *found)
{
    json_t *status = read_status(state_dir, backup);
    const char *host = json_string_value(json_object_get(status, STATUS_HOST));
    const json_t *checksum = json_object_get(status, STATUS_CHECKSUM);
    (void)snprintf(found->host, sizeof(found->host), "%s", host ? host : "");
    found->has_policy = json_is_integer(checksum);
    found->checksum = (uint32_t)json_integer_value(checksum);
    json_decref(status);
    return found->host[0] != '\0';
}

/* JSON holds only valid UTF-8, which a path need not be, nor a text cut short. */
static json_t *json_text(const char *string)
{
    if (!string)
        return json_null();
    size_t length = strnlen(string, STATUS_TEXT_LIMIT);
    json_t *text = json_stringn(string, length);
    while (!text && length)
        text = json_stringn(string, --length);
    return text;
}

static json_t *stale_backups(const state_status *status)
{
    json_t *list = json_array();
    GP_EACH_OF (backup, status->stale_backups, STATE_MOST_CONTROLLERS) {
        if (!backup->host[0])
            continue;
        json_t *checksum = backup->has_policy ? json_integer(backup->checksum) : json_null();
        json_array_append_new(list, json_pack("{so so}", STATUS_HOST, json_text(backup->host),
                                              STATUS_CHECKSUM, checksum));
    }
    return list;
}

static json_t *status_object(const state_status *status)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    json_t *slurm_version = json_sprintf("%d.%02d.%d", SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
                                         SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER),
                                         SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER));
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {STATUS_VERSION, json_integer(STATE_STATUS_VERSION)},
        {STATUS_PLUGIN_VERSION, json_text(GP_VERSION)},
        {STATUS_SLURM_VERSION, slurm_version},
        {STATUS_HOST, json_text(host)},
        {STATUS_POLICY_PATH, json_text(status->policy_path)},
        {STATUS_SOURCE, json_text(status->source)},
        {STATUS_CHECKSUM, status->loaded_at ? json_integer(status->checksum) : json_null()},
        {STATUS_LOADED_AT, status->loaded_at ? json_integer(status->loaded_at) : json_null()},
        {STATUS_FILE_ERROR, json_text(status->file_error)},
        {STATUS_KEPT_ERROR, json_text(status->kept_error)},
        {STATUS_LOAD_ERRORS, json_integer(status->load_errors)},
        {STATUS_STALE_BACKUPS, stale_backups(status)},
        {STATUS_SWITCHED_OFF, json_boolean(status->is_off)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < GP_COUNT_OF(fields); i++) {
        if (json_object_set_new(object, fields[i].key, fields[i].value) != 0) {
            json_decref(object);
            object = NULL;
        }
    }
    return object;
}

int state_write_status(const char *state_dir, unsigned backup, const state_status *status)
{
    char bytes[STATUS_BYTES], path[PATH_MAX], buffer[NAME_MAX];
    const char *name = status_name(buffer, backup);
    json_t *object = status_object(status);
    size_t length = object ? json_dumpb(object, bytes, sizeof(bytes), JSON_INDENT(2)) : 0;
    json_decref(object);
    if (!length || length >= sizeof(bytes))
        return length ? EOVERFLOW : ENOMEM;
    memset(bytes + length, ' ', sizeof(bytes) - length);
    bytes[sizeof(bytes) - 1] = '\n';

    const gp_span padded = {bytes, sizeof(bytes)};
    int error = state_write(state_dir, name, STATE_PUBLIC, padded);
    /* A reader may now catch half a write, which is better than reading a stale status for days. */
    if (error && !write_file(path_in(path, state_dir, name, ""), 0, STATE_PUBLIC, padded))
        return 0;
    return error;
}

static bool is_absent(const char *state_dir, const char *name)
{
    char path[PATH_MAX];
    struct stat info;
    return lstat(path_in(path, state_dir, name, ""), &info) != 0 &&
           (errno == ENOENT || errno == ENOTDIR);
}

bool state_shows_a_policy(const char *state_dir)
{
    if (!is_absent(state_dir, STATE_KEPT_FILE))
        return true;
    if (is_absent(state_dir, STATE_STATUS_FILE))
        return false;
    json_t *status = read_status(state_dir, 0);
    bool never =
        gp_same_text(json_string_value(json_object_get(status, STATUS_SOURCE)), SOURCE_NONE);
    json_decref(status);
    return !never;
}

bool state_is_off(const char *state_dir, bool was_off)
{
    char path[PATH_MAX];
    if (access(path_in(path, state_dir, STATE_OFF_FILE, ""), F_OK) == 0)
        return true;
    return was_off && errno != ENOENT;
}
