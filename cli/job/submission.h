/* One call of sbatch, salloc or srun: a request for each component of its job. */
#ifndef CLI_SUBMISSION_H
#define CLI_SUBMISSION_H

#include "request.h"
#include "site.h"

typedef struct {
    cli_request *components;
    size_t count;
    gp_names variables; /* of the environment, which gave options */
    gp_names warnings;
} cli_submission;

/*
 * Reads the call's operands as a client would, and the script and variables that go with them. The
 * first operand may name the client; otherwise it is sbatch, or with `interactive` salloc or srun.
 * Anything but CLI_GOOD has been explained on stderr, to which `warnings` may have more to add.
 */
cli_status cli_submission_read(const cli_call *call, const cli_site *site, bool interactive,
                               cli_submission *submission);

#endif
