/* A site that uses every key, and requests that between them reach most of the engine. */
#ifndef GP_TESTS_SAMPLE_H
#define GP_TESTS_SAMPLE_H

#include "policy/gpu_policy.h"

/* Paths are from the project's root. The requests are one a line. */
#define SAMPLE_POLICY "tests/unit/sample.json"
#define SAMPLE_REQUESTS "tests/unit/sample.requests"

/* These two end the program where the file is missing or not valid. */
gp_span sample_file(const char *path, gp_arena *arena);
gp_policy *sample_policy(const char *path);

/* A cluster of that release, where the job is ada's and the default partition is "gpu". */
gp_site sample_site(uint32_t release);

/*
 * Reads words: "--gres=gpu:1" is an option of the clients, and "min_cpus=7" then sets a field of
 * the job as only the API could. Other words are skipped. False where the client would refuse.
 */
bool sample_job(gp_span words, const gp_slurm_quirks *quirks, gp_arena *arena, gp_job *job);

/* `text`, with `value` in place of each `blank`. */
const char *with_blanks_filled(const char *text, const char *blank, const char *value,
                               gp_arena *arena);

#endif
