/* Detects files that are not in the bucket that their keys hash to. pypaimon 1.3 used a different
 * hash from Java's, and 1.4 hashed some types wrongly. A manifest has each file's first and last
 * key, so this needs no data file. */
#pragma once

#include "engine/meta/bucket.h"
#include "engine/scan/live.h"

/* The state of a check of many files. Use it from one thread at a time. */
typedef struct pm_placement {
  const pm_store *store;
  pm_bucket_function function;
  const paimon_type *key; /* The bucket key as a ROW; NULL if this table cannot be checked. */
  bool hashes_bytes;      /* Whether a manifest's key has exactly the bytes that are hashed. */
  pm_value *values;
  pm_buffer scratch;
} pm_placement;

/* The result must not outlive `arena`. After a failure it holds nothing, and releasing it is
 * harmless. */
paimon_status pm_placement_init(pm_placement *out, pm_arena *arena, const pm_store *store,
                                paimon_error *err);
void pm_placement_release(pm_placement *placement);

/* Whether the file's bounds show a row that belongs in another bucket. Without a primary key the
 * bounds come from statistics, which may be truncated, so a true result is then not certain. */
paimon_status pm_is_misplaced(bool *out, pm_placement *placement, const pm_entry *entry,
                              paimon_error *err);

/* The first misplaced file of a primary-key table, or NULL. In such a table a write would not find
 * the rows that it replaces, and a compaction could make the fault undetectable, so both are
 * refused. */
paimon_status pm_find_misplaced(const pm_entry **out, const pm_store *store, const pm_live *live,
                                paimon_error *err);
paimon_status pm_refuse_misplaced(const pm_store *store, const pm_entry *entry, paimon_error *err);

/* Whether the values of the bucket key are read from the table's files exactly as they were
 * hashed. */
bool pm_bucket_key_reads_as_hashed(const pm_store *store);
/* Whether the file was written with the same bucket key, of the same types. */
paimon_status pm_has_same_bucket_key(bool *out, const pm_store *store, const pm_entry *entry,
                                     paimon_error *err);
