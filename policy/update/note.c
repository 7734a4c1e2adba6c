/* Writes the note on a job. The command reads it, in cli/job/job_note.c. */
#include "change.h"

enum { MOST_VALUE_BYTES = 1024 };

/* A user's text must not pass for an entry of its own. */
static void add_value(gp_text *note, const char *before, const char *value)
{
    gp_text_add(note, before);
    gp_text_add_word(note, *value ? value : GP_NOTE_UNSET, MOST_VALUE_BYTES);
}

const char *gp_note_of(const gp_job *before, const gp_job *after, gp_arena *arena)
{
    gp_text note = gp_text_in(arena);
    gp_edit *edits;
    size_t count = gp_job_edits(before, after, arena, &edits);
    for (size_t i = 0; i < count; i++) {
        gp_text_add(&note, i ? "; " : GP_NOTE_START " ");
        gp_text_add(&note, edits[i].field);
        add_value(&note, " ", edits[i].from);
        add_value(&note, " -> ", edits[i].to);
    }
    return gp_text_string(&note);
}

bool gp_note_has_room(const char *comment)
{
    gp_span text = gp_span_of(comment);
    return !text.length || gp_span_skip(&text, GP_NOTE_START);
}
