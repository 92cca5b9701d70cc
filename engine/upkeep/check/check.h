/* paimon_table_check reads a whole snapshot and reports the faults that it finds. check.c drives
 * it, and the other files here check manifests, files, rows and keys. */
#pragma once

#include "engine/base/map.h"
#include "engine/scan/live.h"
#include "engine/upkeep/call.h"
#include "engine/write/route/hash_index.h"

typedef struct pm_check {
  const pm_store *store;
  const pm_store *uncached; /* A copy of `store` that looks for each file even if it is cached. */
  paimon_upkeep how;
  /* The report so far, as the text of a JSON array with an object for each fault. Every file of a
   * table may have a fault, and a JSON tree of them all would take several times the memory. */
  pm_buffer report;
  size_t faults;
  bool unreadable; /* Whether some file is missing or damaged. */

  /* The rest is for checking that each key is in its dynamic bucket's index of key hashes. */
  pm_manifest *indexes; /* The snapshot's index manifest; NULL in other tables. */
  pm_map hash_indexes;  /* From a bucket to the position of its hash index in that manifest. */
  size_t loaded_index;  /* The position of the index that `hashes` holds, or PM_ABSENT. */
  pm_hash_table hashes;
} pm_check;

/* Adds a fault to the report. `file` may be NULL. */
void pm_check_fault(pm_check *check, const char *problem, const char *file, const char *format, ...)
    PM_PRINTF(4);

/* Adds a failure to read `file` to the report, and returns PAIMON_OK. A failure that says nothing
 * about the file, such as an interrupt, is returned instead. */
paimon_status pm_check_absorb(pm_check *check, const char *file, paimon_status status,
                              const paimon_error *err);

/* Makes the predicate `column = value`, or `column IS NULL` for a NULL value. */
paimon_status pm_check_point(const pm_predicate **out, pm_arena *arena, const pm_schema *schema,
                             size_t column, pm_value value, paimon_error *err);

/* Gives the hash index of the entry's dynamic bucket. It is valid until the next call. */
paimon_status pm_check_hashes(const pm_hash_table **out, pm_check *check, const pm_entry *entry,
                              paimon_error *err);

/* Checks that a list's manifests are readable, and their entries within the bounds it gives. */
paimon_status pm_check_manifests(pm_check *check, pm_manifest_name list_name, paimon_error *err);
/* Checks that the data and index files exist with the right sizes, and then checks their rows. */
paimon_status pm_check_files(pm_check *check, const paimon_table *table, paimon_error *err);
/* Reads one data file, and compares its rows with what its manifest says of them. */
paimon_status pm_check_rows(pm_check *check, const pm_live_file *file, paimon_error *err);
/* Looks for primary keys that a scan returns twice. `stored_rows` is used to plan the memory. */
paimon_status pm_check_keys(pm_check *check, const paimon_table *table, int64_t stored_rows,
                            paimon_error *err);
