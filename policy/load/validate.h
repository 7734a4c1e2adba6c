/* Checking each value of a document against the table of keys. */
#ifndef GP_VALIDATE_H
#define GP_VALIDATE_H

#include "document.h"

/*
 * Holds a document to the table: reports each value that does not fit, and gives the others their
 * `valid` and `number`. A list or an object can be valid though some of its children are not.
 */
void gp_document_validate(gp_document *document);

#endif
