/* A merge engine combines a key's records (the stored versions of its row) into one row. Reading,
 * flushing a write buffer and compacting all call it, on sorted records. A "retraction" is a DELETE
 * or UPDATE_BEFORE record. engines/partial_update.c explains sequence groups. */
#pragma once

#include "engine/base/options/merge_engines.h"
#include "engine/data/vector/vector.h"
#include "engine/meta/store.h"

/* An engine lives in an arena and never changes, so threads may share it. */
typedef struct pm_engine pm_engine;

/* Reads `merge-engine` and the options that go with it; `schema` must outlive the engine. Fails on
 * an unknown engine or aggregate function, and names it. hll_sketch and theta_sketch are accepted
 * here, and fail later if two of their values have to be merged. */
paimon_status pm_engine_new(const pm_engine **out, pm_arena *arena, const pm_schema *schema,
                            const pm_options *options, paimon_error *err);
/* The same for a table. It follows Java 2.0 or 2.1, as the snapshot says (docs/support.md). */
paimon_status pm_engine_of_store(const pm_engine **out, pm_arena *arena, const pm_store *store,
                                 paimon_error *err);

bool pm_engine_has(const pm_engine *engine, pm_merge_flag flag);
/* Whether a delete record can remove a row, given the table's options. */
bool pm_engine_can_delete(const pm_engine *engine);
/* Whether the column is one by which a sequence group tells newer records from older. */
bool pm_engine_orders_by(const pm_engine *engine, size_t column);

/* Whether the result is always the last record, even a retraction, so a caller may just take it. */
bool pm_engine_keeps_last(const pm_engine *engine);

/* Whether merging only copies the column's value from one record, or gives NULL, and never looks
 * inside the value. A read may then leave out nested fields that it does not need. */
bool pm_engine_only_picks(const pm_engine *engine, size_t column);

/* `needed` has a flag for each of the schema's columns. This also flags the columns that the
 * engine must read in order to merge the flagged ones. */
void pm_engine_add_inputs(const pm_engine *engine, bool *needed);

/* The input of a merge. Each key's records are adjacent, oldest first, and form a "group". */
typedef struct pm_records {
  paimon_vector *const *columns; /* One for each column of the schema; NULL if not needed. */
  const int8_t *kinds;
  const uint32_t *group_starts; /* It has `group_count` + 1 entries. */
  size_t group_count;
  /* Whether a key whose only record is a retraction goes through the engine too, which may then
   * drop or refuse it. Otherwise a key's only record passes unchanged. */
  bool lone_retractions;
} pm_records;

/* The row kind of a group whose records were all ignored. pm_kind_retracts is true for it. */
#define PM_NO_RECORD ((int8_t)-1)

/* Merges each group into one record, as Java does. Sets `columns[c]` for each column of the input;
 * the caller releases them even on failure. For each group, `kinds` gets the result's row kind, and
 * `sources` the index of the input record whose sequence number the result should carry. */
paimon_status pm_engine_merge(paimon_vector **columns, int8_t *kinds, uint32_t *sources,
                              const pm_engine *engine, const pm_records *records,
                              paimon_error *err);
