/* Remembering a table's state, and finding what has changed since. Like all of sys/, this header is
 * only for ext/: it is not installed, and may change. */
#pragma once

#include "paimonlite/paimon_stream.h"

/* Identifies one version of a table. paimon_sync stores bookmarks in users' databases for later
 * releases to read, so do not add members: put any further state into `digest`. */
typedef struct paimon_bookmark {
  int64_t origin; /* When the first schema was written. It changes if the table is recreated. */
  int64_t snapshot_id;
  int64_t schema_id;
  int64_t highest_field_id;
  /* A hash of the state. Unless it is 0, equal bookmarks mean equal rows. */
  int64_t digest;
} paimon_bookmark;

paimon_status paimon_table_bookmark(paimon_bookmark *out, const paimon_table *table,
                                    paimon_error *err);

/* Tells whether field ids (Paimon's column numbers, which survive renames) still mean the columns
 * that they did at the bookmark. They do not if the table has been replaced or created again. */
paimon_status paimon_bookmark_shares_ids(bool *out, const paimon_bookmark *since,
                                         const paimon_table *table, paimon_error *err);

/* Gives the changes since the bookmark, as a table with the columns of the system table $changes.
 * It lists the stored records that `table` has lost, with the row kind -D (delete), and then those
 * that it has gained. Without a primary key, these add up to the change in its rows. With one, they
 * include every key whose row may have changed. A compaction's records are both lost and gained.
 *
 * `*out` is NULL if the caller must compare all rows instead, as after expiry, a rollback or a
 * change of types. Reading `*out` fails with PAIMON_NOT_FOUND if the bookmark's snapshot
 * expires. */
paimon_status paimon_table_difference(paimon_table **out, const paimon_table *table,
                                      const paimon_bookmark *since, paimon_error *err);
