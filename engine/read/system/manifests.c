/* $manifests and $table_indexes: the lines of a snapshot's lists and of its index manifest. */
#include "engine/meta/history/generations.h"
#include "engine/read/system/table_builder.h"

static paimon_status put_manifest(pm_table_builder *sheet, const pm_manifest_meta *meta) {
  bool has_bounds;
  PM_TRY(pm_store_same_partition_types(&has_bounds, sheet->store, meta->schema_id, sheet->err));
  pm_cell_string(sheet, meta->file.name);
  pm_cell_integer(sheet, meta->file.size);
  pm_cell_integer(sheet, meta->added);
  pm_cell_integer(sheet, meta->deleted);
  pm_cell_integer(sheet, meta->schema_id);
  if (has_bounds) {
    pm_cell_partition(sheet, meta->partition_stats.min);
    pm_cell_partition(sheet, meta->partition_stats.max);
  } else {
    pm_cell_null(sheet);
    pm_cell_null(sheet);
  }
  pm_cell_count(sheet, meta->min_row_id);
  pm_cell_count(sheet, meta->max_row_id);
  return pm_table_builder_end_row(sheet);
}

paimon_status pm_list_manifests(pm_table_builder *sheet) {
  const pm_snapshot *snapshot = sheet->store->snapshot;
  if (snapshot == NULL) {
    return PAIMON_OK;
  }
  const pm_manifest_name names[] = {snapshot->base, snapshot->delta, snapshot->changelog};
  for (size_t n = 0; n < PM_COUNT(names); n++) {
    const pm_manifest *list;
    PM_TRY(pm_table_builder_manifest(&list, sheet, PM_MANIFEST_LIST, names[n]));
    for (size_t i = 0; i < list->count; i++) {
      PM_TRY(put_manifest(sheet, &PM_ITEMS(list->lines, pm_manifest_meta)[i]));
    }
  }
  return PAIMON_OK;
}

static paimon_status append_ranges(paimon_vector *list, const pm_index_entry *entry,
                                   paimon_error *err) {
  if (entry->ranges == NULL) {
    return pm_vector_append_nulls(list, 1, err);
  }
  paimon_vector *rows = list->children[0];
  for (size_t i = 0; i < entry->range_count; i++) {
    const pm_deletion_range *range = &entry->ranges[i];
    const pm_value fields[] = {{.bytes = pm_slice_of(range->data_file)},
                               {.integer = range->offset},
                               {.integer = range->length},
                               {.integer = range->cardinality, .null = range->cardinality < 0}};
    for (size_t f = 0; f < PM_COUNT(fields); f++) {
      PM_TRY(pm_vector_append(rows->children[f], fields[f], err));
    }
    PM_TRY(pm_vector_end_row(rows, err));
  }
  return pm_vector_end_row(list, err);
}

/* The fields of `_GLOBAL_INDEX`. */
enum { RANGE_START, RANGE_END, FIELD_ID, EXTRA_FIELD_IDS };

static bool append_field_name(pm_table_builder *sheet, const paimon_vector *ids, size_t row) {
  const paimon_type *columns = sheet->store->schema->row;
  const size_t column = pm_type_find_id(columns, (int32_t)pm_vector_integer(ids, row), 0);
  if (column != PM_ABSENT) {
    pm_buffer_text(&sheet->text, columns->fields[column].name);
  }
  return column != PM_ABSENT;
}

/* The names of the indexed columns; NULL if one of them was dropped. */
static void put_indexed_names(pm_table_builder *sheet, const paimon_vector *global, size_t row) {
  const paimon_vector *extra = global->children[EXTRA_FIELD_IDS];
  bool known = append_field_name(sheet, global->children[FIELD_ID], row);
  for (size_t i = pm_vector_offset(extra, row); i < pm_vector_offset(extra, row + 1); i++) {
    pm_buffer_byte(&sheet->text, ',');
    known &= append_field_name(sheet, extra->children[0], i);
  }
  if (known) {
    pm_cell_text(sheet);
  } else {
    sheet->text.size = 0;
    pm_cell_null(sheet);
  }
}

static paimon_status put_index(pm_table_builder *sheet, const pm_index_entry *entry) {
  pm_cell_partition(sheet, entry->partition);
  pm_cell_integer(sheet, entry->bucket);
  pm_cell_string(sheet, entry->type);
  pm_cell_string(sheet, entry->name);
  pm_cell_integer(sheet, entry->size);
  pm_cell_integer(sheet, entry->rows);
  PM_TRY(append_ranges(pm_cell_nested(sheet), entry, sheet->err));
  if (pm_vector_is_null(entry->global, entry->global_row)) {
    while (sheet->column < sheet->batch->child_count) {
      pm_cell_null(sheet);
    }
    return pm_table_builder_end_row(sheet);
  }
  for (size_t i = RANGE_START; i <= FIELD_ID; i++) {
    pm_cell_integer(sheet,
                    (int64_t)pm_vector_integer(entry->global->children[i], entry->global_row));
  }
  put_indexed_names(sheet, entry->global, entry->global_row);
  return pm_table_builder_end_row(sheet);
}

paimon_status pm_list_table_indexes(pm_table_builder *sheet) {
  if (sheet->store->snapshot == NULL) {
    return PAIMON_OK;
  }
  const pm_manifest *index;
  PM_TRY(
      pm_table_builder_manifest(&index, sheet, PM_MANIFEST_INDEX, sheet->store->snapshot->index));
  for (size_t i = 0; i < index->count; i++) {
    PM_TRY(put_index(sheet, &PM_ITEMS(index->lines, pm_index_entry)[i]));
  }
  return PAIMON_OK;
}
