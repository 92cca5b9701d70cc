/* The loops of arithmetic.h, written without branches so that compilers vectorize them. This file
 * is compiled once for each kind of processor: the file that includes it first defines TARGET as
 * the attributes of the functions, and then uses ARITHMETIC_TABLE. */
#pragma once

#include "engine/data/kernels/arithmetic.h"

#define SIGN_BIT (UINT64_C(1) << 63)

TARGET static inline uint64_t bits_of(double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits;
}

TARGET static inline double real_of(uint64_t bits) {
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

/* The result's top bit is set for infinity and NaN: only their exponent carries into it. */
TARGET static inline uint64_t real_fault(double real) {
  return (bits_of(real) & ~SIGN_BIT) + (UINT64_C(1) << 52);
}

/* Each of these stores one result, and returns a word whose top bit is set if that is faulty. */

TARGET static inline uint64_t add_integer(int64_t *to, int64_t a, int64_t b) {
  const int64_t sum = (int64_t)((uint64_t)a + (uint64_t)b);
  *to = sum;
  return (uint64_t)((a ^ sum) & (b ^ sum));
}

TARGET static inline uint64_t subtract_integer(int64_t *to, int64_t a, int64_t b) {
  const int64_t difference = (int64_t)((uint64_t)a - (uint64_t)b);
  *to = difference;
  return (uint64_t)((a ^ b) & (a ^ difference));
}

TARGET static inline uint64_t multiply_integer(int64_t *to, int64_t a, int64_t b) {
  return __builtin_mul_overflow(a, b, to) ? SIGN_BIT : 0;
}

TARGET static inline uint64_t add_real(double *to, double a, double b) {
  *to = a + b;
  return real_fault(*to);
}

TARGET static inline uint64_t subtract_real(double *to, double a, double b) {
  *to = a - b;
  return real_fault(*to);
}

TARGET static inline uint64_t multiply_real(double *to, double a, double b) {
  *to = a * b;
  return real_fault(*to);
}

TARGET static inline uint64_t divide_real(double *to, double a, double b) {
  const uint64_t ones_if_zero = 0 - (uint64_t)((bits_of(b) & ~SIGN_BIT) == 0);
  *to = a / real_of(bits_of(b) | (ones_if_zero & bits_of(1.0)));
  return real_fault(*to);
}

#define DEFINE_COMBINE(name, type, one)                                                      \
  TARGET static bool name(void *restrict to, const void *restrict a, const void *restrict b, \
                          size_t count, pm_operands operands) {                              \
    const type first = *(const type *)a;                                                     \
    const type second = *(const type *)b;                                                    \
    uint64_t faults = 0;                                                                     \
    if (operands == PM_FIRST_IS_CONSTANT) {                                                  \
      for (size_t i = 0; i < count; i++) {                                                   \
        faults |= one((type *)to + i, first, ((const type *)b)[i]);                          \
      }                                                                                      \
    } else if (operands == PM_SECOND_IS_CONSTANT) {                                          \
      for (size_t i = 0; i < count; i++) {                                                   \
        faults |= one((type *)to + i, ((const type *)a)[i], second);                         \
      }                                                                                      \
    } else {                                                                                 \
      for (size_t i = 0; i < count; i++) {                                                   \
        faults |= one((type *)to + i, ((const type *)a)[i], ((const type *)b)[i]);           \
      }                                                                                      \
    }                                                                                        \
    return (faults & SIGN_BIT) == 0;                                                         \
  }
DEFINE_COMBINE(add_integers, int64_t, add_integer)
DEFINE_COMBINE(subtract_integers, int64_t, subtract_integer)
DEFINE_COMBINE(multiply_integers, int64_t, multiply_integer)
DEFINE_COMBINE(add_reals, double, add_real)
DEFINE_COMBINE(subtract_reals, double, subtract_real)
DEFINE_COMBINE(multiply_reals, double, multiply_real)
DEFINE_COMBINE(divide_reals, double, divide_real)

#define COMPARE(type, operator)                                  \
  for (size_t i = 0; i < count; i++) {                           \
    mask[i] = ((const type *)a)[i] operator((const type *)b)[i]; \
  }

#define DEFINE_COMPARE(name, type)                                                                \
  TARGET static void name(uint8_t *restrict mask, const void *restrict a, const void *restrict b, \
                          size_t count, pm_comparison comparison) {                               \
    if (comparison == PM_IS_EQUAL) {                                                              \
      COMPARE(type, ==)                                                                           \
    } else if (comparison == PM_IS_NOT_EQUAL) {                                                   \
      COMPARE(type, !=)                                                                           \
    } else if (comparison == PM_IS_LESS) {                                                        \
      COMPARE(type, <)                                                                            \
    } else {                                                                                      \
      COMPARE(type, <=)                                                                           \
    }                                                                                             \
  }
DEFINE_COMPARE(compare_int32, int32_t)
DEFINE_COMPARE(compare_int64, int64_t)
DEFINE_COMPARE(compare_double, double)

#define WIDEN(type)                    \
  for (size_t i = 0; i < count; i++) { \
    to[i] = ((const type *)from)[i];   \
  }

TARGET static void widen(int64_t *restrict to, const void *restrict from, size_t width,
                         size_t count) {
  if (width == 1) {
    WIDEN(int8_t)
  } else if (width == 2) {
    WIDEN(int16_t)
  } else {
    WIDEN(int32_t)
  }
}

/* AVX2 cannot convert 64-bit integers. But the doubles around 1.5 * 2^52 are 1 apart, so adding a
 * small integer to the bits of that number adds it to the value too. */
TARGET static bool to_reals(double *restrict to, const int64_t *restrict from, double divisor,
                            size_t count) {
  const double offset = 0x1.8p52;
  uint64_t changed_bits = 0;
  if (divisor == 1) {
    for (size_t i = 0; i < count; i++) {
      const uint64_t sum = (uint64_t)from[i] + bits_of(offset);
      changed_bits |= sum ^ bits_of(offset);
      to[i] = real_of(sum) - offset;
    }
  } else {
    for (size_t i = 0; i < count; i++) {
      const uint64_t sum = (uint64_t)from[i] + bits_of(offset);
      changed_bits |= sum ^ bits_of(offset);
      to[i] = (real_of(sum) - offset) / divisor;
    }
  }
  return changed_bits >> 52 == 0;
}

TARGET static bool are_finite(const double *values, size_t count) {
  uint64_t faults = 0;
  for (size_t i = 0; i < count; i++) {
    faults |= real_fault(values[i]);
  }
  return (faults & SIGN_BIT) == 0;
}

/* The values may be doubles, so they are moved with memcpy. */
#define BLEND_FROM(type, position)                                             \
  for (size_t i = 0; i < count; i++) {                                         \
    type kept;                                                                 \
    type taken;                                                                \
    memcpy(&kept, (const type *)to + i, sizeof kept);                          \
    memcpy(&taken, (const type *)from + (position), sizeof taken);             \
    const type chosen = (type)(kept ^ ((kept ^ taken) & (0 - (type)mask[i]))); \
    memcpy((type *)to + i, &chosen, sizeof chosen);                            \
  }

#define BLEND(type)     \
  if (is_constant) {    \
    BLEND_FROM(type, 0) \
  } else {              \
    BLEND_FROM(type, i) \
  }

TARGET static void blend(void *restrict to, const void *restrict from, bool is_constant,
                         size_t width, const uint8_t *restrict mask, size_t count) {
  if (width == 1) {
    BLEND(uint8_t)
  } else if (width == 4) {
    BLEND(uint32_t)
  } else {
    BLEND(uint64_t)
  }
}

TARGET static size_t intersect(uint8_t *restrict to, const uint8_t *restrict mask, bool flip,
                               size_t count) {
  /* A block is the most registers of 32 rows whose count fits in a byte. Counting in bytes saves
   * widening the mask. */
  enum { BLOCK = 7 * 32 };
  size_t total = 0;
  for (size_t start = 0; start < count; start += BLOCK) {
    const size_t end = PM_MIN(count, start + BLOCK);
    uint8_t ones = 0;
    for (size_t i = start; i < end; i++) {
      to[i] &= mask[i] ^ (uint8_t)flip;
      ones += to[i];
    }
    total += ones;
  }
  return total;
}

TARGET static void invert(uint8_t *to, const uint8_t *mask, size_t count) {
  for (size_t i = 0; i < count; i++) {
    to[i] = mask[i] ^ 1;
  }
}

TARGET static void narrow(uint8_t *restrict mask, const uint32_t *restrict from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    mask[i] = (uint8_t)from[i];
  }
}

#define ARITHMETIC_TABLE                                                            \
  {                                                                                 \
    .combine = {add_integers,   subtract_integers, multiply_integers, add_reals,    \
                subtract_reals, multiply_reals,    divide_reals},                   \
    .compare = {[PAIMON_LAYOUT_INT32] = compare_int32,                              \
                [PAIMON_LAYOUT_INT64] = compare_int64,                              \
                [PAIMON_LAYOUT_DOUBLE] = compare_double},                           \
    .widen = widen, .to_reals = to_reals, .are_finite = are_finite, .blend = blend, \
    .intersect = intersect, .invert = invert, .narrow = narrow,                     \
  }
