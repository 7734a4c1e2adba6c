/* Finding, reading and summing the policy file. */
#include "loading.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char file_name[] = "gpu_policy.json";

static const char *system_error(gp_arena *arena)
{
    char buffer[128];
    const char *reason = gp_format(arena, "%s", strerror_r(errno, buffer, sizeof(buffer)));
    return *reason ? reason : "out of memory";
}

/* Asks for a byte more than the file's size, to notice one that is still being written. */
static const char *read_bytes(int file, size_t size, gp_arena *arena, gp_span *contents)
{
    char *bytes = gp_arena_alloc(arena, size + 1, 1);
    if (!bytes)
        return "out of memory";
    size_t length = 0;
    for (ssize_t got; (got = read(file, bytes + length, size + 1 - length)) != 0;) {
        if (got < 0 && errno != EINTR)
            return system_error(arena);
        length += got > 0 ? (size_t)got : 0;
        if (length > size)
            return "it grew while it was being read";
    }
    *contents = (gp_span){bytes, length};
    return NULL;
}

static const char *read_regular(int file, gp_arena *arena, gp_span *contents)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return system_error(arena);
    if (S_ISDIR(status.st_mode))
        return "it is a folder, not a file";
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file";
    _Static_assert(GP_MAX_FILE_BYTES == 8 << 20, "the message names the limit");
    if (status.st_size > GP_MAX_FILE_BYTES)
        return "it is larger than the limit of 8 MiB";
    return read_bytes(file, (size_t)status.st_size, arena, contents);
}

const char *gp_file_read(const char *path, gp_arena *arena, gp_span *contents)
{
    *contents = gp_span_of(NULL);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return system_error(arena);
    const char *reason = read_regular(file, arena, contents);
    close(file);
    return reason;
}

const char *gp_policy_path(gp_arena *arena)
{
    const char *chosen = getenv("GPU_POLICY_FILE");
    if (!gp_is_empty(chosen))
        return chosen;
    const char *slurm_conf = getenv("SLURM_CONF");
    if (gp_is_empty(slurm_conf))
        return GP_POLICY_PATH;
    const char *slash = strrchr(slurm_conf, '/');
    gp_text beside = gp_text_in(arena);
    gp_text_add_span(&beside, (gp_span){slurm_conf, slash ? (size_t)(slash + 1 - slurm_conf) : 0});
    gp_text_add(&beside, file_name);
    /* A file that is there but closed to us is still the policy: another must not stand in. */
    bool absent = access(gp_text_string(&beside), F_OK) != 0 && errno == ENOENT;
    return absent && access(GP_POLICY_PATH, F_OK) == 0 ? GP_POLICY_PATH : gp_text_string(&beside);
}

static uint32_t crc_add(uint32_t crc, unsigned char byte)
{
    crc ^= (uint32_t)byte << 24;
    for (int bit = 0; bit < 8; bit++)
        crc = crc << 1 ^ (crc >> 31) * 0x04c11db7U;
    return crc;
}

/* POSIX's CRC covers the bytes, and then their number. */
uint32_t gp_checksum(gp_span bytes)
{
    uint32_t crc = 0;
    for (size_t i = 0; i < bytes.length; i++)
        crc = crc_add(crc, (unsigned char)bytes.start[i]);
    for (size_t length = bytes.length; length; length >>= 8)
        crc = crc_add(crc, (unsigned char)length);
    return ~crc;
}
