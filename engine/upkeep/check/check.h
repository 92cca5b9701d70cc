/* The parts of paimon_table_check. */
#pragma once

#include "engine/base/map.h"
#include "engine/scan/live.h"
#include "engine/upkeep/call.h"
#include "engine/write/route/hash_index.h"

typedef struct pm_check {
  const pm_store *store;
  const pm_store *asking; /* The same, but each file that it opens is looked for anew. */
  paimon_upkeep how;
  pm_buffer report;
  size_t faults;
  bool unreadable; /* Some file is missing or damaged. */

  /* With dynamic buckets: the snapshot's index manifest, or else NULL; the line in it of each
   * bucket's hash index; and the hashes of the line that was asked for last. */
  pm_manifest *indexes;
  pm_map hash_indexes;
  size_t loaded_line;
  pm_hash_table hashes;
} pm_check;

/* Adds a fault to the report. `file` may be NULL. */
void pm_check_fault(pm_check *check, const char *problem, const char *file, const char *format, ...)
    PM_PRINTF(4);

/* The predicate that `column` is exactly `value`, which may be NULL. */
paimon_status pm_check_point(const pm_predicate **out, pm_arena *arena, const pm_schema *schema,
                             size_t column, pm_value value, paimon_error *err);

/* The key hashes that the index of a dynamic bucket has, until the next call. */
paimon_status pm_check_hashes(const pm_hash_table **out, pm_check *check, const pm_entry *entry,
                              paimon_error *err);

/* Reads one data file, and compares its rows with what its manifest says of them. */
paimon_status pm_check_rows(pm_check *check, const pm_live_file *file, paimon_error *err);
/* Looks for primary keys that a reader of the table gets twice. */
paimon_status pm_check_keys(pm_check *check, const paimon_table *table, int64_t stored_rows,
                            paimon_error *err);
