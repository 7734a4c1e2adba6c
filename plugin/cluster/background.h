/* The two threads that keep the policy in force: one follows its file, and one the cluster. */
#ifndef GP_BACKGROUND_H
#define GP_BACKGROUND_H

#include <stdbool.h>

/* Makes the first load too. False, with nothing to stop, for want of memory or of a thread. */
bool background_start(void);
void background_stop(void);

#endif
