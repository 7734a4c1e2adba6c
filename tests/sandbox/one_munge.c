/*
 * Preloaded into the sandbox's slurmds. They share one munged, which takes a message to two of them
 * for a replay. Only a Slurm built with --enable-multiple-slurmd overlooks that by itself.
 */
#include <dlfcn.h>
#include <sys/types.h>

/* As in munge.h, which a machine that only runs Slurm lacks. */
enum { MUNGE_SUCCESS = 0, MUNGE_REPLAYED = 17 };
typedef int decoder(const char *credential, void *context, void **payload, int *length, uid_t *user,
                    gid_t *group);
decoder munge_decode;

int munge_decode(const char *credential, void *context, void **payload, int *length, uid_t *user,
                 gid_t *group)
{
    decoder *real;
    *(void **)&real = dlsym(dlopen("libmunge.so.2", RTLD_LAZY), "munge_decode");
    int error = real(credential, context, payload, length, user, group);
    return error == MUNGE_REPLAYED ? MUNGE_SUCCESS : error;
}
