#include "engine/data/kernels/kernels.h"

#define DEFINE_BETWEEN(name, type, member)                                             \
  static void name(uint8_t *restrict mask, const void *restrict values, size_t length, \
                   const pm_value *low, const pm_value *high) {                        \
    const type least = (type)low->member;                                              \
    const type most = (type)high->member;                                              \
    for (size_t i = 0; i < length; i++) {                                              \
      const type value = ((const type *)values)[i];                                    \
      mask[i] |= (value >= least) & (value <= most);                                   \
    }                                                                                  \
  }
DEFINE_BETWEEN(between_int8, int8_t, integer)
DEFINE_BETWEEN(between_int16, int16_t, integer)
DEFINE_BETWEEN(between_int32, int32_t, integer)
DEFINE_BETWEEN(between_int64, int64_t, integer)
DEFINE_BETWEEN(between_int128, pm_int128, integer)
DEFINE_BETWEEN(between_float, float, real)
DEFINE_BETWEEN(between_double, double, real)

static void set_nulls(uint8_t *mask, const uint8_t *validity, size_t length, bool match) {
  for (size_t i = 0; i < length; i++) {
    mask[i] = pm_bit(validity, i) ? mask[i] : match;
  }
}

static size_t select_rows(uint32_t *rows, const uint8_t *mask, size_t length, uint32_t first) {
  size_t count = 0;
  for (size_t i = 0; i < length; i++) {
    rows[count] = first + (uint32_t)i;
    count += mask[i] != 0;
  }
  return count;
}

static void unpack(uint32_t *to, const uint8_t *from, unsigned bits, size_t count) {
  for (size_t i = 0; i < count; i++) {
    to[i] = pm_unpack_one(from, bits, i);
  }
}

static uint32_t largest(const uint32_t *numbers, size_t count) {
  uint32_t result = 0;
  for (size_t i = 0; i < count; i++) {
    result = numbers[i] > result ? numbers[i] : result;
  }
  return result;
}

#define GATHER(type)                                           \
  _Pragma("GCC unroll 8") for (size_t i = 0; i < count; i++) { \
    ((type *)to)[i] = ((const type *)from)[indexes[i]];        \
  }

void pm_gather_values(void *restrict to, const void *restrict from, size_t width,
                      const uint32_t *restrict indexes, size_t count) {
  PM_FOR_WIDTH(width, GATHER)
}

#define EXPAND(type)                                                          \
  for (size_t i = 0, next = 0; i < count; i++) {                              \
    const bool present = pm_bit(validity, i);                                 \
    ((type *)to)[i] = ((const type *)from)[next] & (type)(0 - (type)present); \
    next += present;                                                          \
  }

static void expand(void *restrict to, const void *restrict from, size_t width,
                   const uint8_t *validity, size_t count) {
  PM_FOR_WIDTH(width, EXPAND)
}

static void widen(pm_int128 *restrict to, const int64_t *restrict from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    to[i] = from[i];
  }
}

const pm_kernels pm_portable_kernels = {
    .between = {between_int8, between_int16, between_int32, between_int64, between_int128,
                between_float, between_double},
    .set_nulls = set_nulls,
    .select = select_rows,
    .unpack = unpack,
    .largest = largest,
    .expand = expand,
    .widen = widen,
};

const pm_kernels *pm_best_kernels(void) {
  const pm_kernels *tuned = pm_avx2_kernels();
  return tuned != NULL ? tuned : &pm_portable_kernels;
}

size_t pm_mask_select(uint32_t *rows, const uint8_t *mask, size_t length) {
  return pm_best_kernels()->select(rows, mask, length, 0);
}

/* Works from the last row back. `dense` counts the values that have yet to move. Once it equals
 * `row`, no earlier row is NULL, so the remaining values are already in place. */
#define SPREAD(type)                                       \
  for (size_t row = count; row > dense;) {                 \
    const bool set = pm_bit(present, --row);               \
    dense -= set;                                          \
    ((type *)values)[row] = ((type *)values)[dense] * set; \
  }

void pm_spread_in_place(void *values, size_t width, size_t dense, const uint8_t *present,
                        size_t count) {
  PM_FOR_WIDTH(width, SPREAD)
}
