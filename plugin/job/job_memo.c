/* A fixed table of drawers. All of a request but its --mem and --time picks the drawer. */
#include "job_memo.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { DRAWERS = 128, PLACES = 8, ANSWER_WORDS = 192, HUGE_PAGE = 2 << 20 };

typedef struct {
    gp_leeway leeway;
    job_answer answer;
    uint64_t key[JOB_KEY_WORDS];
} entry;

typedef struct job_drawer {
    atomic_bool is_open; /* a hook that finds it so does without it */
    uint32_t last_miss;  /* a hash */
    uint64_t added;      /* entries, of which the newest are kept */
    uint64_t serial;
    time_t from, until; /* while the same rules are in force; `until` is 0 for ever */
    uint32_t hashes[PLACES];
    entry entries[PLACES];
    uint64_t rooms[PLACES][ANSWER_WORDS]; /* for what each answer points to */
} drawer;

_Static_assert(DRAWERS * sizeof(drawer) <= HUGE_PAGE, "the table lies on one huge page");

static drawer *drawers;

bool job_memo_start(void)
{
    drawers = aligned_alloc(HUGE_PAGE, HUGE_PAGE);
    if (!drawers)
        return false;
    (void)madvise(drawers, HUGE_PAGE, MADV_HUGEPAGE); /* small pages are only slower */
    memset(drawers, 0, HUGE_PAGE);
    return true;
}

void job_memo_stop(void)
{
    free(drawers);
    drawers = NULL;
}

job_answer job_answer_from(const gp_decision *decision)
{
    job_answer answer = {.reply = job_reply_to(decision),
                         .retypes = decision->retypes,
                         .changed = gp_decision_changes(decision)};
    bool has_new_flags =
        gp_decision_edits(decision) && decision->asked.flags != decision->edited.flags;
    if (answer.changed || has_new_flags)
        answer.edited = &decision->edited;
    return answer;
}

/* A job's numbers as they lie in memory, and then its texts. False where they do not fit. */
static bool write_key(job_question *question)
{
    gp_job job = *question->job;
    job.mem_per_node_mib = job.minutes = 0;
    char *start = (char *)question->key, *end = start + sizeof(question->key);
    char *at = mempcpy(start, (char *)&job + sizeof(job.texts), sizeof(job) - sizeof(job.texts));
    for (gp_field field = 0; field <= GP_TEXT_FIELD_COUNT; field++) {
        const char *text =
            field < GP_TEXT_FIELD_COUNT ? job.texts[field] : question->default_partition;
        while (text && *text && at < end)
            *at++ = *text++;
        if (at++ == end)
            return false;
    }
    question->key_words = gp_over_up((uint64_t)(at - start), sizeof(uint64_t));
    return true;
}

static uint64_t mixed(uint64_t sum, uint64_t word)
{
    return ((sum ^ sum >> 32) + word) * UINT64_C(0x9e3779b97f4a7c15);
}

static uint32_t hash_of(const job_question *question)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < question->key_words; i++)
        sum = mixed(sum, question->key[i]);
    return (uint32_t)(mixed(sum, 0) >> 32);
}

static bool is_current(const drawer *kept, const job_question *question)
{
    return kept->serial == question->serial && question->now >= kept->from &&
           (!kept->until || question->now < kept->until);
}

static bool answers(const entry *known, const job_question *question)
{
    for (size_t i = 0; i < question->key_words; i++)
        if (known->key[i] != question->key[i])
            return false;
    return gp_is_within(question->job, &known->leeway);
}

GP_HOT const job_answer *job_memo_open(job_question *question)
{
    if (!write_key(question))
        return NULL;
    question->hash = hash_of(question);
    drawer *kept = &drawers[question->hash % DRAWERS];
    if (atomic_exchange(&kept->is_open, true))
        return NULL;
    question->drawer = kept;
    if (!is_current(kept, question))
        kept->added = 0;
    for (size_t i = 0; i < gp_min(kept->added, PLACES); i++)
        if (kept->hashes[i] == question->hash && answers(&kept->entries[i], question))
            return &kept->entries[i].answer;
    return NULL;
}

GP_HOT void job_memo_close(job_question *question)
{
    if (question->drawer)
        question->drawer->is_open = false;
    question->drawer = NULL;
}

static const char *copy_text(const char *text, gp_arena *arena)
{
    return text ? gp_arena_copy(arena, text, strlen(text)) : NULL;
}

/* False where it does not fit. */
static bool copy_answer(entry *into, uint64_t words[ANSWER_WORDS], const job_answer *answer)
{
    gp_arena room = gp_arena_over(words, ANSWER_WORDS * sizeof(*words));
    gp_job *edited = answer->edited ? GP_NEW(&room, gp_job, 1) : NULL;
    if (edited)
        *edited = *answer->edited;
    for (gp_field field = 0; edited && field < GP_TEXT_FIELD_COUNT; field++)
        edited->texts[field] = copy_text(edited->texts[field], &room);
    into->answer = *answer;
    into->answer.edited = edited;
    into->answer.reply.message = copy_text(answer->reply.message, &room);
    into->answer.reply.logged = copy_text(answer->reply.logged, &room);
    bool fits = !room.heap_bytes && !room.failed;
    gp_arena_free(&room);
    return fits;
}

/* Requests that come only once must not push out those that come all day. */
static bool earns_a_place(drawer *kept, uint32_t hash)
{
    bool is_repeated = kept->last_miss == hash;
    kept->last_miss = hash;
    return kept->added < PLACES || is_repeated;
}

void job_memo_keep(const job_question *question, const gp_decision *decision,
                   const job_answer *answer)
{
    drawer *kept = question->drawer;
    const gp_job *job = question->job;
    /* A log line has the job's figures in it. */
    bool has_leeway = !answer->reply.logged && gp_may_have_leeway(decision);
    uint64_t figures = has_leeway ? 0 : mixed(job->mem_per_node_mib, 0) + job->minutes;
    if (!kept || !earns_a_place(kept, question->hash + (uint32_t)figures))
        return;
    if (!kept->added) {
        kept->serial = question->serial;
        kept->from = question->now;
        kept->until = gp_policy_next_change(decision->policy, question->now);
    }
    size_t place = kept->added++ % PLACES;
    entry *new = &kept->entries[place];
    /* One that does not fit gets a hash that leads to another drawer, and so is never found. */
    kept->hashes[place] = question->hash + !copy_answer(new, kept->rooms[place], answer);
    memcpy(new->key, question->key, sizeof(new->key));
    new->leeway = has_leeway ? gp_leeway_of(decision) : gp_no_leeway(job);
}
