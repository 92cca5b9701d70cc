/* A batch is the set of rows in one commit of paimon_ship. Each row is identified by a digest of
 * its values, because SQLite reuses rowids and VACUUM changes them. Duplicates repeat a digest. */
#pragma once

#include "ext/sync/outbox.h"

/* XXH3's 128 bits, most significant byte first. */
typedef struct row_digest {
  unsigned char bytes[16];
} row_digest;

/* Zero-initialised is empty. The owner frees `digests`, which are sorted by their bytes. */
typedef struct ship_batch {
  row_digest *digests;
  size_t count;
} ship_batch;

/* Makes a batch of the first rows of `o`, at most `most` of them. */
paimon_status ship_batch_choose(ship_batch *out, const outbox *o, size_t most, paimon_error *err);

/* Calls `action` on each row of `o` that is in the batch, in order, and counts them in `*found`. */
paimon_status ship_batch_apply(size_t *found, const ship_batch *batch, const outbox *o,
                               paimon_status (*action)(const outbox *, paimon_error *),
                               paimon_error *err);
