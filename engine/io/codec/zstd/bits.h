/* Reads zstd's entropy-coded bit streams, which run from their last byte to their first. */
#pragma once

#include "engine/base/buffer.h"

/* After a refill, this many bits can be taken. */
enum { ZS_REFILL_BITS = 56 };

/* The reader loads up to 7 bytes from before the stream. In a frame, the headers lie there. */
typedef struct zs_bits {
  const uint8_t *start;
  int64_t base;    /* The position in the stream of the lowest bit of `window`. */
  uint64_t window; /* Its lowest `unread` bits are the next to be taken, the highest first. */
  uint64_t unread;
} zs_bits;

/* The number of bits left. It is negative if more were taken than the stream has. */
static inline int64_t zs_bits_left(const zs_bits *bits) {
  return bits->base + (int64_t)bits->unread;
}

/* Returns false, and loads nothing, if more bits were taken than the stream has. */
static inline bool zs_bits_refill(zs_bits *bits) {
  const int64_t left = zs_bits_left(bits);
  if (left < 0) {
    return false;
  }
  bits->window = pm_load_le64(bits->start + (left >> 3) - 7);
  bits->unread = ZS_REFILL_BITS + (uint64_t)(left & 7);
  bits->base = left - (int64_t)bits->unread;
  return true;
}

static inline unsigned zs_highest_bit(uint32_t nonzero) {
  return 31 - (unsigned)__builtin_clz(nonzero);
}

/* Starts below the highest set bit of the last byte, which marks the end. False if there is none.
 */
static inline bool zs_bits_open(zs_bits *bits, pm_slice stream) {
  if (stream.size == 0 || stream.data[stream.size - 1] == 0) {
    return false;
  }
  *bits = (zs_bits){.start = stream.data,
                    .base = 8 * ((int64_t)stream.size - 1),
                    .unread = zs_highest_bit(stream.data[stream.size - 1])};
  return zs_bits_refill(bits);
}

static inline uint64_t zs_bits_peek(const zs_bits *bits, uint64_t count) {
  return bits->window >> (bits->unread - count) & ((UINT64_C(1) << count) - 1);
}

static inline uint64_t zs_bits_take(zs_bits *bits, uint64_t count) {
  bits->unread -= count;
  return bits->window >> bits->unread & ((UINT64_C(1) << count) - 1);
}
