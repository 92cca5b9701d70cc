/* The second half of planning: cuts the files that gather.h has listed into sections, drops those
 * that the filter rules out, and packs the rest into splits. */
#pragma once

#include "engine/scan/gather.h"
#include "paimonlite/paimon_read.h"

/* How to show a split's records in $changes, the system table of each snapshot's changes. */
typedef struct pm_stamp {
  int64_t snapshot_id;
  bool drops_retractions;
  bool as_deletions;
} pm_stamp;

struct paimon_split {
  const paimon_scan *scan; /* Whoever keeps a split retains this. */
  const pm_store *store;
  const pm_section *sections;
  size_t section_count;
  int64_t stored_rows;
  pm_stamp stamp; /* Used only when reading the $changes table. */
  bool is_realtime;
  atomic_bool taken; /* If `is_realtime` (uncommitted): whether it has its one allowed reader. */
};

/* Reference-counted (engine/base/object.h). It does not change once planning has ended. */
struct paimon_scan {
  pm_object object;
  pm_arena arena;
  pm_live live;
  pm_held stores;
  /* If the scan includes uncommitted rows, the store of the table that it was asked for, which
   * lacks those rows. pm_builder_admits lets that table's readers read the scan. Else NULL. */
  const pm_store *planned_for;
  pm_buffer splits; /* Of `const paimon_split *`. */
};

paimon_status pm_scan_new(paimon_scan **out, paimon_error *err);
/* Plans the request, and adds its splits. It skips the partitions in `taken`, which may be NULL. */
paimon_status pm_scan_add(paimon_scan *scan, const pm_scan_request *request, const pm_map *taken,
                          paimon_error *err);
/* Adds one split, with a copy of `sections`. */
paimon_status pm_scan_add_split(paimon_scan *scan, const pm_store *store,
                                const pm_section *sections, size_t count, paimon_error *err);

/* Whether all records of a key have the same value in the column. Where files overlap, only a
 * filter on such columns may skip records. Any other could skip the newest and expose an older
 * one. */
static inline bool pm_is_key_column(const pm_schema *schema, size_t column) {
  return pm_columns_position(&schema->key, column) != PM_ABSENT ||
         pm_columns_position(&schema->partition, column) != PM_ABSENT;
}

/* Gives the part of `filter` that is on key and partition columns, keeping its column numbers. */
paimon_status pm_key_part_of_filter(const pm_predicate **out, pm_arena *arena,
                                    const pm_schema *schema, const pm_predicate *filter,
                                    paimon_error *err);
/* Narrows `files` to those whose statistics allow a record that passes `filter`, and counts the
 * others as skipped. `counters` may be NULL. */
paimon_status pm_keep_matching_files(pm_run *files, pm_arena *arena, const pm_store *store,
                                     const pm_predicate *filter, pm_counters *counters,
                                     paimon_error *err);

/* Whether a section may yield a matching row. The statistics of its files can rule that out only if
 * each row is a single record of one file, and is not combined from several. */
paimon_status pm_section_may_match(bool *out, const pm_store *store, const pm_section *section,
                                   const pm_predicate *filter, paimon_error *err);

void pm_count_skipped_file(pm_counters *counters, const pm_data_file *file);
void pm_count_skipped_split(pm_counters *counters, const paimon_split *split);

/* The number of rows, before any filter, in those sections of the split that can be counted from
 * the manifests alone. Sets `*whole` if all its sections can. */
int64_t pm_split_sure_rows(const paimon_split *split, bool *whole);
/* Whether the split has rows, or deletions, that a write has not committed. */
bool pm_split_is_uncommitted(const paimon_split *split);
