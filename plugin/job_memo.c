/* A fixed table, in which each request has one place that it may take. */
#include "job_memo.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { PLACES = 1024, TEXT_WORDS = 192 };

typedef struct {
    uint64_t serial;    /* 0: it is free */
    time_t from, until; /* while the same rules are in force; `until` is 0 for ever */
    const char *default_partition;
    gp_job asked;
    job_answer answer;
    uint64_t texts[TEXT_WORDS];
} entry;

/* A hook that finds the lock taken does without the table. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry entries[PLACES];

/* The hash of the last request for each place. One that never comes again touches no entry. */
static _Atomic uint32_t last_seen[PLACES];

job_answer job_answer_from(const gp_decision *decision)
{
    return (job_answer){job_reply_to(decision), gp_decision_edits(decision), decision->retypes,
                        decision->edited};
}

static uint64_t mixed(uint64_t hash, uint64_t value)
{
    return (hash + value) * UINT64_C(0x9e3779b97f4a7c15);
}

static uint32_t hash_of(const gp_job *job)
{
    uint64_t hash = job->flags;
    for (gp_field field = 0; field < GP_TEXT_FIELD_COUNT; field++) {
        const char *text = gp_job_text(job, field);
        for (size_t i = 0; text && text[i] && i < sizeof(entries->texts); i++)
            hash = mixed(hash, (unsigned char)text[i]);
        hash = mixed(hash, field);
    }
    for (gp_field field = GP_TEXT_FIELD_COUNT; field < GP_FIELD_COUNT; field++)
        hash = mixed(hash, gp_job_number(job, field));
    return (uint32_t)(hash >> 32);
}

static const char *copy_text(const char *text, gp_arena *arena)
{
    return text ? gp_arena_copy(arena, text, strlen(text)) : NULL;
}

static gp_job copy_job(gp_job job, gp_arena *arena)
{
    for (gp_field field = 0; field < GP_TEXT_FIELD_COUNT; field++)
        gp_job_set_text(&job, field, copy_text(gp_job_text(&job, field), arena));
    return job;
}

static job_answer copy_answer(job_answer answer, gp_arena *arena)
{
    answer.reply.message = copy_text(answer.reply.message, arena);
    answer.reply.logged = copy_text(answer.reply.logged, arena);
    answer.edited = copy_job(answer.edited, arena);
    return answer;
}

static bool answers(const entry *known, const job_question *question)
{
    time_t now = question->site->now;
    if (known->serial != question->serial || now < known->from)
        return false;
    if (known->until && now >= known->until)
        return false;
    return known->asked.flags == question->job->flags &&
           gp_job_same(&known->asked, question->job) &&
           gp_same_text(known->default_partition, question->site->default_partition);
}

bool job_memo_find(job_question *question, gp_arena *arena, job_answer *answer)
{
    uint32_t hash = hash_of(question->job);
    question->place = hash % PLACES;
    question->is_repeated = atomic_exchange(&last_seen[question->place], hash) == hash;
    if (!question->is_repeated || pthread_mutex_trylock(&lock) != 0)
        return false;
    const entry *known = &entries[question->place];
    bool is_known = answers(known, question);
    if (is_known)
        *answer = copy_answer(known->answer, arena);
    pthread_mutex_unlock(&lock);
    return is_known;
}

void job_memo_keep(const job_question *question, const job_answer *answer)
{
    if (!question->is_repeated || pthread_mutex_trylock(&lock) != 0)
        return;
    entry *kept = &entries[question->place];
    gp_arena texts = gp_arena_over(kept->texts, sizeof(kept->texts));
    kept->from = question->site->now;
    kept->until = gp_policy_next_change(question->policy, kept->from);
    kept->default_partition = copy_text(question->site->default_partition, &texts);
    kept->asked = copy_job(*question->job, &texts);
    kept->answer = copy_answer(*answer, &texts);
    bool fits = !texts.heap_bytes && !texts.failed;
    kept->serial = fits ? question->serial : 0;
    gp_arena_free(&texts);
    pthread_mutex_unlock(&lock);
}
