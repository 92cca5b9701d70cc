/* The inner loops of expressions: arithmetic, comparisons, conversions and masks. As in kernels.h,
 * a mask holds a byte for each row, and the portable and tuned forms give the same results. An
 * output never overlaps an input. */
#pragma once

#include "engine/data/vector/value.h"

typedef enum pm_arithmetic_op {
  PM_ADD_INTEGERS,
  PM_SUBTRACT_INTEGERS,
  PM_MULTIPLY_INTEGERS,
  PM_ADD_REALS,
  PM_SUBTRACT_REALS,
  PM_MULTIPLY_REALS,
  PM_DIVIDE_REALS, /* It takes a divisor of zero as 1. */
  PM_ARITHMETIC_OPS,
} pm_arithmetic_op;

/* Says which operand, if any, is one value for all rows. */
typedef enum pm_operands {
  PM_TWO_COLUMNS,
  PM_FIRST_IS_CONSTANT,
  PM_SECOND_IS_CONSTANT,
} pm_operands;

typedef enum pm_comparison {
  PM_IS_EQUAL,
  PM_IS_NOT_EQUAL,
  PM_IS_LESS,
  PM_IS_LESS_OR_EQUAL,
} pm_comparison;

/* Works on 64-bit integers or on doubles. Returns false if an integer has overflowed or a real is
 * not finite. */
typedef bool (*pm_arithmetic_kernel)(void *to, const void *a, const void *b, size_t count,
                                     pm_operands operands);
typedef void (*pm_compare_kernel)(uint8_t *mask, const void *a, const void *b, size_t count,
                                  pm_comparison comparison);

typedef struct pm_arithmetic {
  pm_arithmetic_kernel combine[PM_ARITHMETIC_OPS];
  pm_compare_kernel compare[PAIMON_LAYOUT_BYTES]; /* Only for INT32, INT64 and DOUBLE. */

  /* Widens integers of 1, 2 or 4 bytes. */
  void (*widen)(int64_t *to, const void *from, size_t width, size_t count);
  /* Converts integers to doubles, and divides them by `divisor`. Returns false, with a useless
   * result, unless all of them lie from -2^51 up to, but not including, 2^51. */
  bool (*to_reals)(double *to, const int64_t *from, double divisor, size_t count);
  bool (*are_finite)(const double *values, size_t count);

  /* Sets `to[i] = from[i]` where the mask is 1, for values of 1, 4 or 8 bytes. With `is_constant`,
   * `from` is one value. */
  void (*blend)(void *to, const void *from, bool is_constant, size_t width, const uint8_t *mask,
                size_t count);
  /* Sets `to[i] &= mask[i] ^ flip`, and returns how many of `to` are then 1. */
  size_t (*intersect)(uint8_t *to, const uint8_t *mask, bool flip, size_t count);
  /* Sets `to[i] = mask[i] ^ 1`. Here alone, `to` may be `mask`. */
  void (*invert)(uint8_t *to, const uint8_t *mask, size_t count);
  /* Makes a mask from numbers that are 1 or 0. */
  void (*narrow)(uint8_t *mask, const uint32_t *from, size_t count);
} pm_arithmetic;

extern const pm_arithmetic pm_portable_arithmetic;
/* Gives NULL if this processor has no AVX2. */
const pm_arithmetic *pm_avx2_arithmetic(void);
const pm_arithmetic *pm_best_arithmetic(void);

/* Gives eight bytes of a mask as bits, the first byte lowest. Only each byte's lowest bit counts,
 * so the eight may reach into a vector's padding. */
static inline uint8_t pm_mask_bits(const uint8_t *mask) {
  const uint64_t lowest_bits = pm_load_le64(mask) & UINT64_C(0x0101010101010101);
  return (uint8_t)((lowest_bits * UINT64_C(0x0102040810204080)) >> 56);
}

/* A divisor that is prepared for use on many numbers. Multiplying by its reciprocal, as a
 * fixed-point number that is rounded up, is several times faster than dividing. */
typedef struct pm_divisor {
  uint64_t reciprocal;
  unsigned shift;
} pm_divisor;

/* `divisor` must be from 1 to 2^63. */
static inline pm_divisor pm_divisor_of(uint64_t divisor) {
  if (divisor == 1) {
    return (pm_divisor){0, 0};
  }
  const unsigned shift = 63 - (unsigned)__builtin_clzll(divisor - 1);
  const pm_uint128 one = (pm_uint128)1 << (64 + shift);
  return (pm_divisor){(uint64_t)((one + divisor - 1) / divisor), shift};
}

/* The result is exact for any `number` up to 2^63. */
static inline uint64_t pm_divide(uint64_t number, pm_divisor divisor) {
  if (divisor.reciprocal == 0) {
    return number;
  }
  return (uint64_t)(((pm_uint128)number * divisor.reciprocal) >> 64) >> divisor.shift;
}

/* Divides a number that may be negative, rounding down. */
static inline int64_t pm_divide_down(int64_t number, pm_divisor divisor) {
  const uint64_t sign = (uint64_t)(number >> 63);
  return (int64_t)(pm_divide((uint64_t)number ^ sign, divisor) ^ sign);
}
