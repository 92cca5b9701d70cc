/* Detects files that are not in the bucket that their keys hash to. pypaimon 1.3 used a different
 * hash from Java's, and 1.4 hashed some types wrongly. The check hashes each file's first and last
 * key, which the manifest has, so it opens no data file. */
#pragma once

#include "engine/meta/bucket.h"
#include "engine/scan/live.h"

/* The state of a check of many files. Use it from one thread at a time. */
typedef struct pm_placement {
  const pm_store *store;
  pm_bucket_function function;
  const paimon_type *key; /* The bucket key as a ROW; NULL if this table cannot be checked. */
  bool hashes_bytes;      /* Whether a key's bytes in a manifest can be hashed as they are. */
  pm_value *values;
  pm_buffer scratch;
} pm_placement;

/* The result must not outlive `arena`. After a failure it holds nothing, and releasing it is
 * harmless. */
paimon_status pm_placement_init(pm_placement *out, pm_arena *arena, const pm_store *store,
                                paimon_error *err);
void pm_placement_release(pm_placement *placement);

/* Whether the file's lowest or highest bucket key belongs in another bucket. Without a primary key
 * those come from statistics, which may be truncated, so a true result is then not certain. */
paimon_status pm_is_misplaced(bool *out, pm_placement *placement, const pm_entry *entry,
                              paimon_error *err);

/* Finds the first misplaced file of a primary-key table, or NULL. If there is one, writes are
 * refused, since they would miss the rows that they replace. So is compaction, which could hide the
 * fault from this check. */
paimon_status pm_find_misplaced(const pm_entry **out, const pm_store *store, const pm_live *live,
                                paimon_error *err);
paimon_status pm_refuse_misplaced(const pm_store *store, const pm_entry *entry, paimon_error *err);

/* False if the table's format may alter a bucket key, which then reads back with another hash. */
bool pm_bucket_key_reads_as_hashed(const pm_store *store);
/* Whether the file was written with the table's current bucket key, of the same types. */
paimon_status pm_has_same_bucket_key(bool *out, const pm_store *store, const pm_entry *entry,
                                     paimon_error *err);
