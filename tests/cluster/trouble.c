/*
 * Preloaded into slurmctld, this gives the plugin's threads a bad day. Each kind of trouble lasts
 * while a file of its name is in the folder $TROUBLE; one that hangs a thread removes NAME.ahead.
 */
#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *flag(char path[PATH_MAX], const char *name, const char *end)
{
    const char *folder = getenv("TROUBLE");
    (void)snprintf(path, PATH_MAX, "%s/%s%s", folder ? folder : "", name, end);
    return path;
}

static bool troubled(const char *name)
{
    char thread[16] = "", path[PATH_MAX];
    prctl(PR_GET_NAME, thread);
    return strncmp(thread, "gpu_policy", strlen("gpu_policy")) == 0 &&
           access(flag(path, name, ""), F_OK) == 0;
}

static void hang_during(const char *name)
{
    char path[PATH_MAX];
    while (troubled(name)) {
        unlink(flag(path, name, ".ahead"));
        usleep(20000);
    }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int close(int fd)
{
    hang_during("slow-disk");
    return (int)syscall(SYS_close, fd);
}

/* A full disk has no new blocks to give, but still takes a write to an old one. */
ssize_t write(int fd, const void *bytes, size_t count)
{
    struct stat file;
    if (troubled("full-disk") && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && !file.st_size) {
        errno = ENOSPC;
        return -1;
    }
    return syscall(SYS_write, fd, bytes, count);
}

int getgrouplist(const char *user, gid_t group, gid_t *groups, int *count)
{
    int (*real)(const char *, gid_t, gid_t *, int *);
    *(void **)&real = dlsym(RTLD_NEXT, "getgrouplist");
    hang_during("slow-groups");
    return real(user, group, groups, count);
}

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
    hang_during("slow-answer");
    return (int)syscall(SYS_connect, fd, address, length);
}

/* The controller's host knows only root. Unlike the others, this troubles Slurm's threads too. */
int getpwuid_r(uid_t uid, struct passwd *user, char *bytes, size_t size, struct passwd **found)
{
    char path[PATH_MAX];
    int (*real)(uid_t, struct passwd *, char *, size_t, struct passwd **);
    *(void **)&real = dlsym(RTLD_NEXT, "getpwuid_r");
    *found = NULL;
    if (uid != 0 && access(flag(path, "no-directory", ""), F_OK) == 0)
        return 0;
    return real(uid, user, bytes, size, found);
}

/* Always: as at a site whose users are all in LDAP, nobody's names are looked up ahead of need. */
int fgetpwent_r(FILE *file, struct passwd *user, char *bytes, size_t size, struct passwd **found)
{
    (void)file, (void)user, (void)bytes, (void)size;
    *found = NULL;
    return ENOENT;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* So that a file's mode keeps slurmctld out even where the tests run as root. */
__attribute__((constructor)) static void obey_file_modes(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, sets) != 0)
        return;
    sets[0].effective &= ~(1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH);
    syscall(SYS_capset, &header, sets);
}
