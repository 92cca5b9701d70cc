/* Small steps of decoding that the readers of several formats share. */
#pragma once

#include "engine/data/vector/vector.h"

/* Inserts NULL rows, as empty values, into the offsets of strings or lists, in place. The row count
 * grows from `dense` to `rows`. A clear bit in `present` marks a NULL. */
static inline void pm_spread_offsets(int32_t *restrict offsets, size_t dense,
                                     const uint8_t *restrict present, size_t rows) {
  size_t row = rows;
  for (; row % 8 != 0; row--) {
    offsets[row] = offsets[dense];
    dense -= pm_bit(present, row - 1);
  }
  for (; row > dense; row -= 8) {
    const unsigned bits = present[row / 8 - 1];
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; i++) {
      offsets[row - i] = offsets[dense];
      dense -= (bits >> (7 - i)) & 1;
    }
  }
}

/* Decodes a varint of up to 8 bytes, loaded as a little-endian word with later bytes zeroed. */
static inline __attribute__((always_inline)) uint64_t pm_varint_value(uint64_t word) {
  word = (word & UINT64_C(0x007F007F007F007F)) | (word & UINT64_C(0x7F007F007F007F00)) >> 1;
  word = (word & UINT64_C(0x00003FFF00003FFF)) | (word & UINT64_C(0x3FFF00003FFF0000)) >> 2;
  return (word & UINT64_C(0x000000000FFFFFFF)) | (word >> 32) << 28;
}
