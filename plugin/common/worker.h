/* A thread of ours inside slurmctld, with the lock and the clock that it waits on. */
#ifndef GP_WORKER_H
#define GP_WORKER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct worker {
    const char *name;   /* as `ps` shows it; at most 15 bytes */
    void (*work)(void); /* runs with `lock` held, and returns once `stopping` is set */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping;
    bool joinable, finished;
    pthread_t thread;
} worker;

#define WORKER_NO_DEADLINE UINT64_MAX

/* Milliseconds on a clock that nobody can set. */
uint64_t worker_now_ms(void);

/* The thread blocks every signal, since they are all meant for slurmctld. */
bool worker_start(worker *self);

/* With `lock` held: sleeps until `changed` is signalled. False once the deadline has passed. */
bool worker_wait(worker *self, uint64_t deadline_ms);

/* With `lock` held: sleeps for this long. False, at once, when the thread is to stop. */
bool worker_pause(worker *self, unsigned ms);

/*
 * Joins the thread. If it is still stuck in a call at the deadline, returns false and pins this
 * library in memory, so that the thread can end safely later, or be taken up by the next start.
 */
bool worker_stop(worker *self, uint64_t deadline_ms);

#endif
