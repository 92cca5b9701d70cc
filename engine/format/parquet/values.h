/* Decoding the values of a page, which are those of its rows that are not NULL. */
#pragma once

#include "engine/format/parquet/convert.h"
#include "engine/format/parquet/runs.h"

typedef struct pq_values {
  const pq_conversion *conversion;
  int32_t encoding;
  size_t count;
  pm_slice bytes;    /* Followed by PM_PADDING readable bytes. */
  const void *owner; /* The shared object that holds `bytes`; a result may borrow from it. */
  const paimon_vector *dictionary; /* Borrowed; set if the encoding needs it. */
  /* How far picking has come. */
  pq_runs runs;
  pm_input strings;
  size_t strings_passed;
} pq_values;

static inline bool pq_uses_dictionary(int32_t encoding) {
  return encoding == PQ_PLAIN_DICTIONARY || encoding == PQ_RLE_DICTIONARY;
}

paimon_status pm_pq_values_decode(paimon_vector **out, const pq_values *values, paimon_error *err);

/* Whether some values can be had for less than all of them. */
bool pm_pq_values_can_pick(const pq_values *values);
/* The values at `positions`, which are below the count and ascend from one call to the next. */
paimon_status pm_pq_values_pick(paimon_vector **out, pq_values *values, const uint32_t *positions,
                                size_t count, paimon_error *err);

/* `count` rows: NULL where `validity` has no bit, and else the next row of `dense`, which has as
 * many as there are bits. */
paimon_status pm_pq_spread(paimon_vector **out, const paimon_vector *dense, const uint8_t *validity,
                           size_t count, paimon_error *err);
