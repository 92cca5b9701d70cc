/* Remembering a table's state, and finding what has changed since.
 * Like all of sys/, it is for ext/ alone: it is not installed or exported, and may change. */
#pragma once

#include "paimonlite/paimon_stream.h"

/* Names the rows that a paimon_table has. It may be stored, and used by a later process or
 * release: whatever else a release must know goes into `digest`. */
typedef struct paimon_bookmark {
  int64_t origin; /* Differs for a table made anew, whose field ids mean other columns. */
  int64_t snapshot_id;
  int64_t schema_id;
  int64_t highest_field_id;
  int64_t digest; /* Equal bookmarks mean equal rows, unless this is 0. */
} paimon_bookmark;

paimon_status paimon_table_bookmark(paimon_bookmark *out, const paimon_table *table,
                                    paimon_error *err);

/* As paimon_table_shares_ids, for the table as it was at the bookmark. */
paimon_status paimon_bookmark_shares_ids(bool *out, const paimon_bookmark *since,
                                         const paimon_table *table, paimon_error *err);

/* A table with the columns of $changes: as -D the records that `table` has lost since the bookmark,
 * then those that it has gained. Without a primary key they add up to the change of its rows; with
 * one, they have every key whose row may differ. A compaction shows on both sides.
 *
 * `*out` is NULL if only comparing all rows can tell, as after expiry, a rollback or a change of
 * types. Reading it fails with PAIMON_NOT_FOUND if the bookmark's snapshot expires meanwhile. */
paimon_status paimon_table_difference(paimon_table **out, const paimon_table *table,
                                      const paimon_bookmark *since, paimon_error *err);
