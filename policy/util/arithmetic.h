/* Arithmetic that stops at UINT64_MAX, so that no request can wrap round into a small one. */
#ifndef GP_ARITHMETIC_H
#define GP_ARITHMETIC_H

#include <stdint.h>

/* Sets of options, settings and codes have a bit for each. */
#define GP_BIT(number) (UINT64_C(1) << (number))

static inline uint64_t gp_plus(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t gp_times(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Both give 0 for a divisor of 0, which throughout the engine means "unset". */
static inline uint64_t gp_over(uint64_t a, uint64_t b)
{
    return b ? a / b : 0;
}

static inline uint64_t gp_over_up(uint64_t a, uint64_t b)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it misses `b &&`. */
    return a && b ? (a - 1) / b + 1 : 0;
}

static inline uint64_t gp_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t gp_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The lower of two limits, where 0 is no limit. */
static inline uint64_t gp_tighter(uint64_t a, uint64_t b)
{
    return a && (!b || a < b) ? a : b;
}

#endif
