/* Showing the counts of a replay. */
#ifndef CLI_TALLY_REPORT_H
#define CLI_TALLY_REPORT_H

#include "tally.h"

/* As text, it lists at most `most` partitions and users. */
void tally_print(const cli_tally *tally, size_t most);
json_t *tally_json(const cli_tally *tally);

#endif
