/* What `gpu-policy explain` found, and its two ways of showing that. */
#ifndef CLI_EXPLANATION_H
#define CLI_EXPLANATION_H

#include "cli/job/job.h"

/* A job, or one component of a heterogeneous job. */
typedef struct {
    gp_options options;
    const char *client_notice; /* what the client plugin says of its renaming; NULL for nothing */
    const char *client_error;  /* why the client would refuse it; there is then no decision */
    gp_decision decision;
} cli_component;

typedef struct {
    const cli_site *site;
    const char *policy_path;
    cli_component *components;
    size_t count;
    const cli_component *deciding; /* the first of those that fare worst */
    const char *message;           /* for the whole job */
    gp_names variables;
} cli_explanation;

void cli_explanation_print(const cli_explanation *found);
json_t *cli_explanation_json(const cli_explanation *found);

#endif
