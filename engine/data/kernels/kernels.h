/* The inner loops of filtering and decoding. Each has a portable form and, where the processor
 * allows, a tuned one with the same result. A mask holds a byte for each row: 1 or 0. */
#pragma once

#include "engine/data/vector/value.h"

/* Writes the numbers of the rows whose mask is 1 into `rows`, in order, and returns how many there
 * are. `rows` must have room for `length` + 8. */
size_t pm_mask_select(uint32_t *rows, const uint8_t *mask, size_t length);

/* Sets the mask where `low` <= value <= `high`, and leaves the other rows alone. The bounds must be
 * in order, and within the layout's range. */
typedef void (*pm_between_kernel)(uint8_t *mask, const void *values, size_t length,
                                  const pm_value *low, const pm_value *high);

typedef struct pm_kernels {
  pm_between_kernel between[PAIMON_LAYOUT_BYTES]; /* One for each fixed-width layout. */
  /* Stores `match` for each row that `validity` marks as NULL. */
  void (*set_nulls)(uint8_t *mask, const uint8_t *validity, size_t length, bool match);
  /* As pm_mask_select, numbering the rows from `first`. */
  size_t (*select)(uint32_t *rows, const uint8_t *mask, size_t length, uint32_t first);

  /* The functions below may read up to 32 bytes beyond their input and write up to 32 beyond their
   * output, which PM_PADDING allows for. */

  /* Reads `count` numbers of `bits` bits each (0 to 32), packed low bit first. */
  void (*unpack)(uint32_t *to, const uint8_t *from, unsigned bits, size_t count);
  /* The largest of the numbers, or 0 if there are none. */
  uint32_t (*largest)(const uint32_t *numbers, size_t count);
  /* Spreads values over `count` rows: a row takes the next of `from` if valid, and 0 if NULL. */
  void (*expand)(void *to, const void *from, size_t width, const uint8_t *validity, size_t count);
  void (*widen)(pm_int128 *to, const int64_t *from, size_t count);
} pm_kernels;

extern const pm_kernels pm_portable_kernels;
/* Gives NULL if this processor has no AVX2. */
const pm_kernels *pm_avx2_kernels(void);
const pm_kernels *pm_best_kernels(void);

/* Sets `to[i] = from[indexes[i]]`, for values of 1, 2, 4, 8 or 16 bytes. It has no tuned form,
 * because AVX2's gather instructions measured slower. */
void pm_gather_values(void *to, const void *from, size_t width, const uint32_t *indexes,
                      size_t count);

/* Like `expand`, but in place. At first, the `dense` non-NULL values are packed at the front. */
void pm_spread_in_place(void *values, size_t width, size_t dense, const uint8_t *present,
                        size_t count);

/* Reads the number at `index` from packed numbers of `bits` bits each. */
static inline uint32_t pm_unpack_one(const uint8_t *from, unsigned bits, size_t index) {
  const size_t at = index * bits;
  return (uint32_t)((pm_load_le64(from + at / 8) >> (at % 8)) & ((UINT64_C(1) << bits) - 1));
}

/* Runs `LOOP(type)` with the unsigned integer type of `width` bytes. */
#define PM_FOR_WIDTH(width, LOOP) \
  if ((width) == 1) {             \
    LOOP(uint8_t)                 \
  } else if ((width) == 2) {      \
    LOOP(uint16_t)                \
  } else if ((width) == 4) {      \
    LOOP(uint32_t)                \
  } else if ((width) == 8) {      \
    LOOP(uint64_t)                \
  } else {                        \
    LOOP(pm_uint128)              \
  }
