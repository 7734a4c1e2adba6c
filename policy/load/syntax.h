/* Whether a file is JSON within our limits, and if not, why, in an admin's terms. */
#ifndef GP_SYNTAX_H
#define GP_SYNTAX_H

#include "findings.h"

/* True for one JSON value. Otherwise it adds the first fault. `text` has no byte-order mark. */
bool gp_syntax_check(gp_span text, gp_findings *findings);

#endif
