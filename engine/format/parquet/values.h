/* Decodes the values of a Parquet page. A page stores values only for rows that are not NULL. */
#pragma once

#include "engine/format/parquet/convert.h"
#include "engine/format/parquet/runs.h"

typedef struct pq_values {
  const pq_conversion *conversion;
  int32_t encoding;
  size_t count;
  pm_slice bytes;    /* Followed by PM_PADDING readable bytes. */
  const void *owner; /* The shared object that holds `bytes`; a result may borrow from it. */
  const paimon_vector *dictionary; /* Borrowed. It is set if the encoding needs it. */
  /* The position that pm_pq_values_pick has reached. */
  pq_runs runs;
  pm_input strings;
  size_t strings_passed;
} pq_values;

static inline bool pq_uses_dictionary(int32_t encoding) {
  return encoding == PQ_PLAIN_DICTIONARY || encoding == PQ_RLE_DICTIONARY;
}

paimon_status pm_pq_values_decode(paimon_vector **out, const pq_values *values, paimon_error *err);

/* Whether the encoding lets single values be decoded more cheaply than the whole page. */
bool pm_pq_values_can_pick(const pq_values *values);
/* Decodes the values at `positions`, which are below the count and ascend from call to call. */
paimon_status pm_pq_values_pick(paimon_vector **out, pq_values *values, const uint32_t *positions,
                                size_t count, paimon_error *err);

/* Makes a vector of `count` rows. Each row whose bit in `validity` is set gets the next value of
 * `dense`, and the others are NULL. */
paimon_status pm_pq_spread(paimon_vector **out, const paimon_vector *dense, const uint8_t *validity,
                           size_t count, paimon_error *err);
