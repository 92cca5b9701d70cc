/* Turns rows as they were written into batches as a data writer takes them. */
#pragma once

#include "engine/format/format.h"
#include "engine/write/write_rules.h"

/* Consecutive rows of one bucket's buffer. The buffer has the schema's columns and then, in a
 * primary-key table, the kinds, or in a bucket of rows that keep their ids, those. */
typedef struct pm_buffered {
  const paimon_vector *buffer;
  size_t start;
  size_t count;
  int64_t first_sequence;
} pm_buffered;

typedef struct pm_receiver {
  pm_batch_visitor visit;
  void *context;
} pm_receiver;

/* In a primary-key table, sorts the rows; `data` gets one merged record for each key, and
 * `changelog`, unless its visitor is NULL, every record. Batches may borrow from the buffer. */
paimon_status pm_buffered_emit(const pm_write_rules *rules, pm_buffered rows, pm_receiver data,
                               pm_receiver changelog, paimon_error *err);
