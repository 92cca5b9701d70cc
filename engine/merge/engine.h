/* Merge engines: what the records of one key add up to. Reading, flushing a write buffer and
 * compacting all come here once the records are in order. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/meta/store.h"

/* Never changes, so threads may share it. It lives in an arena. */
typedef struct pm_engine pm_engine;

/* Reads `merge-engine` and the options that go with it; `schema` must outlive the engine. Refuses
 * an unknown engine or aggregate function by name; a sketch only once two must be united. */
paimon_status pm_engine_new(const pm_engine **out, pm_arena *arena, const pm_schema *schema,
                            const pm_options *options, paimon_error *err);
/* The same for a table, with the rules of the Java release that its snapshot calls for. */
paimon_status pm_engine_of_store(const pm_engine **out, pm_arena *arena, const pm_store *store,
                                 paimon_error *err);

/* Whether the result is always the last record, whatever its kind, so that a caller may pick that
 * one itself. */
bool pm_engine_keeps_last(const pm_engine *engine);

/* Whether a merged value of the column is always that of one record, or NULL, and nothing depends
 * on what lies within it. */
bool pm_engine_only_picks(const pm_engine *engine, size_t column);

/* `needed` has a flag for each of the schema's columns. Raises the flags of the further columns
 * that merging the flagged ones depends on. */
void pm_engine_add_inputs(const pm_engine *engine, bool *needed);

/* Records, grouped by key, each group in ascending order of sequence. */
typedef struct pm_records {
  paimon_vector *const *columns; /* One for each column of the schema; NULL if not needed. */
  const int8_t *kinds;
  const uint32_t *group_starts; /* `group_count` + 1 of them. */
  size_t group_count;
  bool
      lone_retractions; /* Whether the engine gets a retraction even if it is alone in its group. */
} pm_records;

/* The kind of a group that leaves no record at all. It counts as retracting. */
#define PM_NO_RECORD ((int8_t)-1)

/* Merges each group into one record, as Java does; a group of one record passes unchanged. Sets
 * `columns[c]`, which the caller releases even on failure, for each column of the input, and for
 * each group its kind and `sources`, the record whose sequence number the result takes. */
paimon_status pm_engine_merge(paimon_vector **columns, int8_t *kinds, uint32_t *sources,
                              const pm_engine *engine, const pm_records *records,
                              paimon_error *err);
