/* Until policy/update includes limits.h itself. */
#include "limits.h"
