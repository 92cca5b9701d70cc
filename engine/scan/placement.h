/* Whether files lie in the buckets that their keys hash to. pypaimon 1.3 used another hash than
 * Java, and 1.4 hashed some types wrongly. A manifest has each file's first and last key, so such a
 * table shows without a data file being read. */
#pragma once

#include "engine/meta/bucket.h"
#include "engine/scan/live.h"

/* For one thread at a time. */
typedef struct pm_placement {
  const pm_store *store;
  pm_bucket_function function;
  const paimon_type *key; /* The bucket key as a ROW; NULL if nothing can be told. */
  bool hashes_bytes;      /* Whether a stored key is the very bytes that are hashed. */
  pm_value *values;
  pm_buffer scratch;
} pm_placement;

/* Release it in any case. It must not outlive `arena`. */
paimon_status pm_placement_init(pm_placement *out, pm_arena *arena, const pm_store *store,
                                paimon_error *err);
void pm_placement_release(pm_placement *placement);

/* Whether the file's bounds show a row that belongs in another bucket. A table with no primary key
 * has only its statistics to go by, which may be cut short, so there it is no proof. */
paimon_status pm_is_misplaced(bool *out, pm_placement *placement, const pm_entry *entry,
                              paimon_error *err);

/* The first of the files of a key table that is misplaced, or NULL. A write would not find the rows
 * that it is to replace, and a compaction could wipe out the evidence, so both are refused. */
paimon_status pm_find_misplaced(const pm_entry **out, const pm_store *store, const pm_live *live,
                                paimon_error *err);
paimon_status pm_refuse_misplaced(const pm_store *store, const pm_entry *entry, paimon_error *err);

/* Whether the bucket key reads back from the table's files as it was hashed. */
bool pm_bucket_key_reads_as_hashed(const pm_store *store);
/* Whether the file was written with the same bucket key, of the same types. */
paimon_status pm_has_same_bucket_key(bool *out, const pm_store *store, const pm_entry *entry,
                                     paimon_error *err);
