/* Decodes Parquet's RLE hybrid and delta encodings. The input must be followed by PM_PADDING
 * readable bytes. Each function returns false if the input is malformed or ends early. */
#pragma once

#include "engine/base/bytes.h"

/* A reader of the RLE hybrid encoding, in which each run is either repeated or bit-packed. */
typedef struct pq_runs {
  pm_input in;
  unsigned bits;         /* The width of a number, up to 32. */
  const uint8_t *packed; /* NULL if the current run repeats `value`. */
  uint32_t value;
  size_t start; /* The current run holds the numbers from position `start` up to `end`. */
  size_t end;
  size_t next;
} pq_runs;

static inline pq_runs pq_runs_of(pm_slice bytes, unsigned bits) {
  return (pq_runs){.in = pm_input_of(bytes), .bits = bits};
}

static inline unsigned pq_bits_for(uint32_t max) {
  return max == 0 ? 0 : 32 - (unsigned)__builtin_clz(max);
}

/* Reads the next `count` numbers. `to` must have room for 8 more than that. */
bool pm_pq_runs_read(uint32_t *to, pq_runs *runs, size_t count);
/* Reads the numbers at `positions`, which must ascend, also from one call to the next. */
bool pm_pq_runs_pick(uint32_t *to, pq_runs *runs, const uint32_t *positions, size_t count);
/* Reads the next `count` numbers as bytes, and fails if one exceeds `max`. */
bool pm_pq_runs_read_bytes(uint8_t *to, pq_runs *runs, size_t count, uint8_t max);
/* Whether the input starts with a run of at least `count` times `value`. */
bool pm_pq_runs_constant(pq_runs runs, size_t count, uint32_t value);

/* Reads DELTA_BINARY_PACKED numbers of `width` bytes, 4 or 8, and moves past them. There must be
 * exactly `count`. */
bool pm_pq_delta_read(void *to, size_t width, pm_input *in, size_t count);
