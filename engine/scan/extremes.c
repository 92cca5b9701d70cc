#include "engine/scan/extremes.h"

#include "engine/format/registry.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/history/generations.h"
#include "engine/scan/statistics.h"

/* Whether writers record bounds that are values of the column. They cut strings short, differ on
 * NaN and on the two zeros, and some shift or round times and long decimals. */
static bool has_exact_bounds(const paimon_type *type) {
  return pm_type_is_integer(type) || type->kind == PAIMON_DATE ||
         (type->kind == PAIMON_DECIMAL && type->layout == PAIMON_LAYOUT_INT64);
}

static pm_extremes extremes_of_partition(const pm_schema *schema, pm_slice partition, size_t at) {
  const paimon_type *type = schema->partition_row->fields[at].type;
  pm_value value = PM_NULL_VALUE;
  const bool is_known = !pm_layout_is_real(type->layout) && pm_row_get(&value, partition, at, type);
  return (pm_extremes){is_known, value, value};
}

static pm_extremes extremes_of_bounds(pm_bounds bounds) {
  const bool is_known = bounds.may_have_value ? !bounds.min.null && !bounds.max.null &&
                                                    bounds.min.integer <= bounds.max.integer
                                              : bounds.min.null && bounds.max.null;
  return (pm_extremes){is_known, bounds.min, bounds.max};
}

static paimon_status extremes_of_file(pm_extremes *out, const pm_store *store,
                                      const pm_live_file *live, size_t column, paimon_error *err) {
  const pm_schema *schema = store->schema;
  const pm_data_file *file = &live->entry->file;
  const pm_field *field = &schema->row->fields[column];
  const size_t in_partition = pm_columns_position(&schema->partition, column);
  *out = (pm_extremes){false, PM_NULL_VALUE, PM_NULL_VALUE};
  if (file->rows <= 0 || live->deletion_range != NULL ||
      pm_row_has_short_form(live->entry->partition, schema->partition_row)) {
    return PAIMON_OK;
  }
  if (in_partition != PM_ABSENT) {
    *out = extremes_of_partition(schema, live->entry->partition, in_partition);
    return PAIMON_OK;
  }
  const pm_schema *written;
  PM_TRY(pm_store_schema(&written, store, file->schema_id, err));
  PM_TRY(pm_store_check_file_generation(store, file->name, file->schema_id, err));
  const size_t stored = pm_type_find_id(written->row, field->id, column);
  if (stored == PM_ABSENT) {
    out->is_known = true; /* The column was added later, so it is NULL in these rows. */
  } else if (has_exact_bounds(field->type) &&
             pm_type_keeps_values(written->row->fields[stored].type, field->type) &&
             !pm_format_may_change(pm_format_of_file(file->name), field->type)) {
    *out = extremes_of_bounds(pm_file_column_bounds(written, file, stored));
  }
  return PAIMON_OK;
}

static void include(pm_extremes *all, const pm_extremes *part, paimon_layout layout) {
  all->is_known = part->is_known;
  if (!part->is_known || part->min.null) {
    return;
  }
  if (all->min.null || pm_value_compare(layout, &part->min, &all->min) < 0) {
    all->min = part->min;
  }
  if (pm_value_compare(layout, &part->max, &all->max) > 0) {
    all->max = part->max;
  }
}

paimon_status pm_scan_extremes(pm_extremes *out, const paimon_scan *scan, const pm_store *store,
                               size_t column, paimon_error *err) {
  const pm_schema *schema = store->schema;
  const paimon_layout layout = schema->row->fields[column].type->layout;
  const bool clashes = schema->clashes != NULL && schema->clashes[column] != NULL;
  *out = (pm_extremes){store->listing == NULL && !clashes, PM_NULL_VALUE, PM_NULL_VALUE};
  const paimon_split *const *splits;
  const size_t count = paimon_scan_splits(scan, &splits);
  for (size_t i = 0; out->is_known && i < count; i++) {
    /* If the manifests can count a split, each of its sections is one file with no retraction. */
    pm_split_sure_rows(splits[i], &out->is_known);
    out->is_known &= splits[i]->store == store && !pm_split_is_uncommitted(splits[i]);
    for (size_t s = 0; out->is_known && s < splits[i]->section_count; s++) {
      pm_extremes part;
      PM_TRY(extremes_of_file(&part, store, splits[i]->sections[s].files.files, column, err));
      include(out, &part, layout);
    }
  }
  return PAIMON_OK;
}
