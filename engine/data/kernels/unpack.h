/* The inner loops of decoding. Each has a portable version, and a tuned one chosen at run time.
 * All may read up to 32 bytes beyond their input and write up to 32 beyond their output, which
 * PM_PADDING allows for. */
#pragma once

#include "engine/base/bytes.h"

typedef struct pm_unpack_kernels {
  /* Reads `count` numbers of `bits` bits each (0 to 32), packed low bit first. */
  void (*unpack)(uint32_t *to, const uint8_t *from, unsigned bits, size_t count);
  /* The largest of the numbers, or 0 if there are none. */
  uint32_t (*largest)(const uint32_t *numbers, size_t count);
  /* `to[i] = from[indexes[i]]`, for values of 1, 2, 4, 8 or 16 bytes and indexes below 2^31. */
  void (*gather)(void *to, const void *from, size_t width, const uint32_t *indexes, size_t count);
  /* Fills `count` slots: those whose bit is set with the next value of `from`, others with zero. */
  void (*expand)(void *to, const void *from, size_t width, const uint8_t *validity, size_t count);
  /* Extends 64-bit integers to 128 bits. */
  void (*widen)(pm_int128 *to, const int64_t *from, size_t count);
} pm_unpack_kernels;

extern const pm_unpack_kernels pm_unpack_portable;
/* Gives the fastest set that this processor can run. */
const pm_unpack_kernels *pm_unpack_best(void);

/* Like `expand`, but in place: the `dense` values start out at the front of the `count` slots. */
void pm_spread_in_place(void *values, size_t width, size_t dense, const uint8_t *present,
                        size_t count);

/* Reads the number at `index` from packed numbers of `bits` bits each. */
static inline uint32_t pm_unpack_one(const uint8_t *from, unsigned bits, size_t index) {
  const size_t at = index * bits;
  return (uint32_t)((pm_load_le64(from + at / 8) >> (at % 8)) & ((UINT64_C(1) << bits) - 1));
}
