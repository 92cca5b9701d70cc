/* The system tables $manifests and $table_indexes, which show the entries of a snapshot's manifest
 * lists and of its index manifest. */
#include "engine/meta/history/generations.h"
#include "engine/read/system/table_builder.h"

static paimon_status put_manifest(pm_table_builder *builder, const pm_manifest_meta *meta) {
  bool has_bounds;
  PM_TRY(pm_store_same_partition_types(&has_bounds, builder->store, meta->schema_id, builder->err));
  pm_cell_string(builder, meta->file.name);
  pm_cell_integer(builder, meta->file.size);
  pm_cell_integer(builder, meta->added);
  pm_cell_integer(builder, meta->deleted);
  pm_cell_integer(builder, meta->schema_id);
  if (has_bounds) {
    pm_cell_partition(builder, meta->partition_stats.min);
    pm_cell_partition(builder, meta->partition_stats.max);
  } else {
    pm_cell_null(builder);
    pm_cell_null(builder);
  }
  pm_cell_count(builder, meta->min_row_id);
  pm_cell_count(builder, meta->max_row_id);
  return pm_table_builder_end_row(builder);
}

static paimon_status fill_manifests(pm_table_builder *builder) {
  const pm_snapshot *snapshot = builder->store->snapshot;
  if (snapshot == NULL) {
    return PAIMON_OK;
  }
  const pm_manifest_name names[] = {snapshot->base, snapshot->delta, snapshot->changelog};
  for (size_t n = 0; n < PM_COUNT(names); n++) {
    const pm_manifest *list;
    PM_TRY(pm_table_builder_manifest(&list, builder, PM_MANIFEST_LIST, names[n]));
    for (size_t i = 0; i < list->count; i++) {
      PM_TRY(put_manifest(builder, &PM_ITEMS(list->lines, pm_manifest_meta)[i]));
    }
  }
  return PAIMON_OK;
}

const pm_system_table pm_manifests_table = {
    "manifests",
    "ROW<file_name STRING NOT NULL, file_size BIGINT NOT NULL, "
    "num_added_files BIGINT NOT NULL, num_deleted_files BIGINT NOT NULL, "
    "schema_id BIGINT NOT NULL, min_partition_stats STRING, max_partition_stats STRING, "
    "min_row_id BIGINT, max_row_id BIGINT>",
    fill_manifests, .needs_no_snapshot = false};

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

/* The fields of an index manifest's column `_GLOBAL_INDEX`: which rows and columns are indexed. */
enum { RANGE_START, RANGE_END, FIELD_ID, EXTRA_FIELD_IDS };

static bool append_field_name(pm_table_builder *builder, const paimon_vector *ids, size_t row) {
  const paimon_type *columns = builder->store->schema->row;
  const size_t column = pm_type_find_id(columns, (int32_t)pm_vector_integer(ids, row), 0);
  if (column != PM_ABSENT) {
    pm_buffer_text(&builder->text, columns->fields[column].name);
  }
  return column != PM_ABSENT;
}

/* Adds the names of the indexed columns, or NULL if one of them has been dropped. */
static void put_indexed_names(pm_table_builder *builder, const paimon_vector *global, size_t row) {
  const paimon_vector *extra = global->children[EXTRA_FIELD_IDS];
  bool known = append_field_name(builder, global->children[FIELD_ID], row);
  for (size_t i = pm_vector_offset(extra, row); i < pm_vector_offset(extra, row + 1); i++) {
    pm_buffer_byte(&builder->text, ',');
    known &= append_field_name(builder, extra->children[0], i);
  }
  if (known) {
    pm_cell_text(builder);
  } else {
    builder->text.size = 0;
    pm_cell_null(builder);
  }
}

static paimon_status put_index(pm_table_builder *builder, const pm_index_entry *entry) {
  pm_cell_partition(builder, entry->partition);
  pm_cell_integer(builder, entry->bucket);
  pm_cell_string(builder, entry->type);
  pm_cell_string(builder, entry->name);
  pm_cell_integer(builder, entry->size);
  pm_cell_integer(builder, entry->rows);
  PM_TRY(append_ranges(pm_cell_nested(builder), entry, builder->err));
  if (pm_vector_is_null(entry->global, entry->global_row)) {
    while (builder->column < builder->batch->child_count) {
      pm_cell_null(builder);
    }
    return pm_table_builder_end_row(builder);
  }
  for (size_t i = RANGE_START; i <= FIELD_ID; i++) {
    pm_cell_integer(builder,
                    (int64_t)pm_vector_integer(entry->global->children[i], entry->global_row));
  }
  put_indexed_names(builder, entry->global, entry->global_row);
  return pm_table_builder_end_row(builder);
}

static paimon_status fill_table_indexes(pm_table_builder *builder) {
  if (builder->store->snapshot == NULL) {
    return PAIMON_OK;
  }
  const pm_manifest *index;
  PM_TRY(pm_table_builder_manifest(&index, builder, PM_MANIFEST_INDEX,
                                   builder->store->snapshot->index));
  for (size_t i = 0; i < index->count; i++) {
    PM_TRY(put_index(builder, &PM_ITEMS(index->lines, pm_index_entry)[i]));
  }
  return PAIMON_OK;
}

const pm_system_table pm_table_indexes_table = {
    "table_indexes",
    "ROW<partition STRING, bucket INT NOT NULL, index_type STRING NOT NULL, "
    "file_name STRING NOT NULL, file_size BIGINT NOT NULL, row_count BIGINT NOT NULL, "
    "dv_ranges ARRAY<ROW<f0 STRING NOT NULL, f1 INT NOT NULL, f2 INT NOT NULL, "
    "_CARDINALITY BIGINT>>, row_range_start BIGINT, row_range_end BIGINT, index_field_id INT, "
    "index_field_name STRING>",
    fill_table_indexes, .needs_no_snapshot = false};
