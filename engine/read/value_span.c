/* Gives the query planner an upper bound on the number of distinct values in an integer or date
 * column, from its minimum and maximum in the manifests. */
#include "engine/read/read_builder.h"
#include "engine/scan/statistics.h"
#include "paimonlite/sys/planner.h"

typedef struct span {
  pm_int128 low;
  pm_int128 high;
} span;

/* Widens `all` to cover the files of `run`. False if a file's bounds are unknown. */
static bool cover_run(span *all, const pm_schema *schema, pm_run run, size_t column) {
  for (size_t i = 0; i < run.count; i++) {
    const pm_data_file *file = &run.files[i].entry->file;
    if (file->schema_id != schema->id) {
      return false;
    }
    const pm_bounds bounds = pm_file_column_bounds(schema, file, column);
    if (!bounds.may_have_value) {
      continue;
    }
    if (bounds.min.null || bounds.max.null) {
      return false;
    }
    all->low = PM_MIN(all->low, bounds.min.integer);
    all->high = PM_MAX(all->high, bounds.max.integer);
  }
  return true;
}

int64_t paimon_scan_most_values(const paimon_scan *scan, const paimon_table *table, size_t column) {
  if (table->view != PM_VIEW_ROWS || column >= table->type->field_count) {
    return 0;
  }
  const paimon_type *type = table->type->fields[column].type;
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan, &splits);
  span all = {INT64_MAX, INT64_MIN};
  bool known = pm_type_is_integer(type) || type->kind == PAIMON_DATE;
  for (size_t i = 0; known && i < count; i++) {
    known = splits[i]->store == table->store;
    for (size_t s = 0; known && s < splits[i]->section_count; s++) {
      known = cover_run(&all, table->store->schema, splits[i]->sections[s].files, column);
    }
  }
  const pm_int128 values = all.high - all.low + 1;
  return known && values > 0 && values <= INT64_MAX ? (int64_t)values : 0;
}
