/* Writes the note on a job. The command reads it, in cli/job/job_note.c. */
#include "note.h"

enum { MOST_VALUE_BYTES = 1024 };

/* With no blank in it, a user's text cannot pass for an entry of its own. */
static void add_value(gp_text *note, const char *value)
{
    size_t start = note->length;
    gp_text_add_escaped(note, gp_span_of(*value ? value : GP_NOTE_UNSET), MOST_VALUE_BYTES);
    for (size_t at = start; at < note->length; at++)
        if (note->bytes[at] == ' ')
            note->bytes[at] = '?';
}

const char *gp_note_of(const gp_job *before, const gp_job *after, gp_arena *arena)
{
    gp_text note = gp_text_in(arena);
    gp_edit *edits;
    size_t count = gp_job_edits(before, after, arena, &edits);
    for (size_t i = 0; i < count; i++) {
        gp_text_add(&note, i ? "; " : GP_NOTE_START " ");
        gp_text_add(&note, edits[i].field);
        gp_text_add(&note, " ");
        add_value(&note, edits[i].from);
        gp_text_add(&note, " -> ");
        add_value(&note, edits[i].to);
    }
    return gp_text_string(&note);
}

bool gp_note_has_room(const char *comment)
{
    gp_span text = gp_span_of(comment);
    return !text.length || gp_span_skip(&text, GP_NOTE_START);
}
