/* Starting, waking and stopping a thread that lives in someone else's process. */
#include "worker.h"

#include <dlfcn.h>
#include <signal.h>
#include <time.h>

enum { MS_PER_SECOND = 1000, NS_PER_MS = 1000000 };

uint64_t worker_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * MS_PER_SECOND + (uint64_t)now.tv_nsec / NS_PER_MS;
}

bool worker_wait(worker *self, uint64_t deadline_ms)
{
    if (deadline_ms == WORKER_NO_DEADLINE)
        return pthread_cond_wait(&self->changed, &self->lock) == 0;
    const struct timespec deadline = {.tv_sec = (time_t)(deadline_ms / MS_PER_SECOND),
                                      .tv_nsec = (long)(deadline_ms % MS_PER_SECOND) * NS_PER_MS};
    return pthread_cond_timedwait(&self->changed, &self->lock, &deadline) == 0;
}

bool worker_pause(worker *self, unsigned ms)
{
    uint64_t deadline_ms = worker_now_ms() + ms;
    while (!self->stopping && worker_wait(self, deadline_ms))
        continue;
    return !self->stopping;
}

static void *run(void *argument)
{
    worker *self = argument;
    pthread_setname_np(pthread_self(), self->name);
    pthread_mutex_lock(&self->lock);
    self->work();
    self->finished = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static bool create_thread(worker *self)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    bool created = pthread_create(&self->thread, NULL, run, self) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return created;
}

static void join(worker *self)
{
    pthread_join(self->thread, NULL);
    pthread_cond_destroy(&self->changed);
    self->joinable = self->finished = false;
}

bool worker_start(worker *self)
{
    pthread_mutex_lock(&self->lock);
    if (self->finished)
        join(self);
    self->stopping = false;
    bool running = self->joinable || create_thread(self);
    self->joinable = running;
    pthread_mutex_unlock(&self->lock);
    return running;
}

static void pin_library(const void *address_in_it)
{
    Dl_info library;
    if (dladdr(address_in_it, &library))
        (void)dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

bool worker_stop(worker *self, uint64_t deadline_ms)
{
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    if (self->joinable)
        pthread_cond_broadcast(&self->changed);
    while (self->joinable && !self->finished && worker_wait(self, deadline_ms))
        continue;
    if (self->finished)
        join(self);
    bool stuck = self->joinable;
    pthread_mutex_unlock(&self->lock);
    if (stuck)
        pin_library(self);
    return !stuck;
}
