/* A fixed table, in which each request has one place that it may take. */
#include "job_memo.h"

#include <stdatomic.h>
#include <string.h>

enum { PLACES = 1024, ANSWER_WORDS = 192 };

typedef struct {
    atomic_bool is_in_use; /* a hook that finds it so does without it */
    uint32_t last_hash;    /* of the last request to come here: only one that repeats moves in */
    uint64_t serial;       /* 0: it is free */
    time_t from, until;    /* while the same rules are in force; `until` is 0 for ever */
    job_answer answer;
    uint64_t key[JOB_KEY_WORDS];
    uint64_t room[ANSWER_WORDS]; /* for what the answer points to */
} entry;

static entry entries[PLACES];

void job_memo_start(void)
{
    memset(entries, 0, sizeof(entries));
}

static const char *copy_text(const char *text, gp_arena *arena)
{
    return text ? gp_arena_copy(arena, text, strlen(text)) : NULL;
}

GP_HOT static const gp_job *copy_job(const gp_job *job, gp_arena *arena)
{
    gp_job *copy = job ? GP_NEW(arena, gp_job, 1) : NULL;
    if (!copy)
        return NULL;
    *copy = *job;
    for (gp_field field = 0; field < GP_TEXT_FIELD_COUNT; field++)
        gp_job_set_text(copy, field, copy_text(gp_job_text(job, field), arena));
    return copy;
}

GP_HOT static job_answer copy_answer(job_answer answer, gp_arena *arena)
{
    answer.reply.message = copy_text(answer.reply.message, arena);
    answer.reply.logged = copy_text(answer.reply.logged, arena);
    answer.edited = copy_job(answer.edited, arena);
    return answer;
}

job_answer job_answer_from(const gp_decision *decision)
{
    const gp_job *asked = &decision->asked, *edited = &decision->edited;
    job_answer answer = {.reply = job_reply_to(decision), .retypes = decision->retypes};
    if (gp_decision_edits(decision) &&
        (asked->flags != edited->flags || !gp_job_same(asked, edited)))
        answer.edited = copy_job(edited, decision->arena);
    return answer;
}

/* A job's numbers as they lie in memory, and then its texts. False where they do not fit. */
static bool write_key(job_question *question)
{
    enum {
        NUMBERS = GP_TEXT_FIELD_COUNT * sizeof(char *),
        NUMBER_BYTES = sizeof(gp_job) - NUMBERS
    };
    _Static_assert(offsetof(gp_job, mem_per_node_mib) == NUMBERS, "a job's texts come first");
    char *start = (char *)question->key, *end = start + sizeof(question->key);
    char *at = mempcpy(start, (const char *)question->job + NUMBERS, NUMBER_BYTES);
    for (gp_field field = 0; at && field <= GP_TEXT_FIELD_COUNT; field++) {
        const char *text = field < GP_TEXT_FIELD_COUNT ? gp_job_text(question->job, field)
                                                       : question->site->default_partition;
        at = memccpy(at, text ? text : "", '\0', (size_t)(end - at));
    }
    if (at)
        question->key_words = gp_over_up((uint64_t)(at - start), sizeof(uint64_t));
    return at;
}

static uint32_t hash_of(const job_question *question)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < question->key_words; i++)
        hash = ((hash ^ hash >> 32) + question->key[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static bool answers(const entry *known, const job_question *question)
{
    time_t now = question->site->now;
    if (known->serial != question->serial || now < known->from)
        return false;
    if (known->until && now >= known->until)
        return false;
    return memcmp(known->key, question->key, question->key_words * sizeof(uint64_t)) == 0;
}

GP_HOT bool job_memo_find(job_question *question, gp_arena *arena, job_answer *answer)
{
    if (!write_key(question))
        return false;
    uint32_t hash = hash_of(question);
    question->place = hash % PLACES;
    entry *known = &entries[question->place];
    if (atomic_exchange(&known->is_in_use, true))
        return false;
    question->is_repeated = known->last_hash == hash;
    known->last_hash = hash;
    bool is_known = answers(known, question);
    if (is_known)
        *answer = copy_answer(known->answer, arena);
    known->is_in_use = false;
    return is_known;
}

void job_memo_keep(const job_question *question, const job_answer *answer)
{
    entry *kept = &entries[question->place];
    if (!question->is_repeated || atomic_exchange(&kept->is_in_use, true))
        return;
    gp_arena room = gp_arena_over(kept->room, sizeof(kept->room));
    memcpy(kept->key, question->key, sizeof(kept->key));
    kept->from = question->site->now;
    kept->until = gp_policy_next_change(question->policy, kept->from);
    kept->answer = copy_answer(*answer, &room);
    bool fits = !room.heap_bytes && !room.failed;
    kept->serial = fits ? question->serial : 0;
    gp_arena_free(&room);
    kept->is_in_use = false;
}
