/* Checking one number, string or truth value against its key. */
#ifndef GP_VALIDATE_SCALAR_H
#define GP_VALIDATE_SCALAR_H

#include "document.h"
#include "policy/config/keys.h"

/* Gives a value that fits its `valid` and `number`, and reports one that does not. */
bool gp_scalar_validate(gp_document *document, gp_json *value, const gp_key *key);

/* Reports that a value is not what its key takes, and returns false. */
bool gp_scalar_mismatch(gp_document *document, const gp_json *value, const gp_key *key);

/* Why `text` does not fit an alphabet, or NULL. */
const char *gp_alphabet_fault(const gp_alphabet *alphabet, const char *text, gp_arena *arena);

/* "; did you mean 'x'?" for a speller whose nearest name is near enough; otherwise "". */
const char *gp_speller_hint(const gp_speller *speller, gp_arena *arena);

#endif
