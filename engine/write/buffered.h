/* Turns a bucket's buffered rows into the batches that a data writer takes. */
#pragma once

#include "engine/format/format.h"
#include "engine/write/write_rules.h"

/* Consecutive rows of one bucket's buffer. The buffer has the schema's columns, and then one for
 * row kinds in a primary-key table, or one for row ids if the bucket `keeps_row_ids`. */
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

/* Passes the rows to `data`. In a primary-key table it sorts them and passes one merged record for
 * each key; `changelog`, if its `visit` is set, gets all the records unmerged. The batches may
 * borrow from the buffer. */
paimon_status pm_buffered_emit(const pm_write_rules *rules, pm_buffered rows, pm_receiver data,
                               pm_receiver changelog, paimon_error *err);
