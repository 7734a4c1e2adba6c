/*
 * The engine's public header: all that the plugins and the command include.
 *
 * The engine is pure C and jansson. It has no global state and ignores the locale, so any number
 * of threads may decide against one loaded policy.
 */
#ifndef GP_GPU_POLICY_H
#define GP_GPU_POLICY_H

#include "policy/config/keys.h"
#include "policy/edit/rename.h"
#include "policy/fit/size.h"
#include "policy/load/loading.h"
#include "policy/message/words.h"
#include "policy/slurm/notation.h"
#include "policy/update/change.h"

#endif
