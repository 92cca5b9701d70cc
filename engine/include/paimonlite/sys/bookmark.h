/* Remembering a table's state, and finding what has changed since. Like all of sys/, this header is
 * only for ext/: it is not installed, and may change. */
#pragma once

#include "paimonlite/paimon_stream.h"

/* Identifies the rows that a paimon_table has. A bookmark may be stored and used by a later process
 * or release, so do not add members: put any further state into `digest`. */
typedef struct paimon_bookmark {
  int64_t origin; /* When the first schema was written. It changes if the table is recreated. */
  int64_t snapshot_id;
  int64_t schema_id;
  int64_t highest_field_id;
  int64_t digest; /* A hash of the state. Unless it is 0, equal bookmarks mean equal rows. */
} paimon_bookmark;

paimon_status paimon_table_bookmark(paimon_bookmark *out, const paimon_table *table,
                                    paimon_error *err);

/* Tells whether field ids mean the same columns in `table` as they did at the bookmark. */
paimon_status paimon_bookmark_shares_ids(bool *out, const paimon_bookmark *since,
                                         const paimon_table *table, paimon_error *err);

/* Gives a table with the columns of $changes. It lists first, with the row kind -D, the records
 * that `table` has lost since the bookmark, and then those that it has gained. Without a primary
 * key, these add up to the change in its rows. With one, they include every key whose row may have
 * changed. Records that a compaction has rewritten appear as both lost and gained.
 *
 * `*out` is NULL if the caller must compare all rows instead, as after expiry, a rollback or a
 * change of types. Reading `*out` fails with PAIMON_NOT_FOUND if the bookmark's snapshot
 * expires. */
paimon_status paimon_table_difference(paimon_table **out, const paimon_table *table,
                                      const paimon_bookmark *since, paimon_error *err);
