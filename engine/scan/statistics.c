#include "engine/scan/statistics.h"

#include "engine/format/registry.h"
#include "engine/meta/binary_row.h"

bool pm_type_keeps_values(const paimon_type *from, const paimon_type *to) {
  if (pm_type_is_integer(from) && pm_type_is_integer(to)) {
    return from->kind <= to->kind;
  }
  if (from->kind == to->kind && (from->kind == PAIMON_VARCHAR || from->kind == PAIMON_VARBINARY)) {
    return from->precision <= to->precision;
  }
  return pm_type_equal(from, to);
}

static pm_value bound(pm_slice row, size_t index, const paimon_type *type) {
  pm_value value;
  return pm_row_get(&value, row, index, type) ? value : PM_NULL_VALUE;
}

static pm_bounds bounds_of(const pm_stats *stats, size_t index, const paimon_type *type,
                           int64_t rows) {
  const int64_t nulls = index < stats->null_count_count ? stats->null_counts[index] : -1;
  if (!pm_null_count_is_possible(nulls, rows, type->nullable)) {
    return PM_UNKNOWN_BOUNDS;
  }
  return (pm_bounds){bound(stats->min, index, type), bound(stats->max, index, type), nulls != 0,
                     nulls < 0 || nulls != rows};
}

typedef struct subject {
  const pm_schema *schema;
  const pm_manifest_meta *meta;
  pm_slice partition;
  const pm_data_file *file;
  const pm_schema *file_schema;
} subject;

static bool test_manifest(const pm_leaf *leaf, void *context) {
  const subject *s = context;
  const size_t at = pm_columns_position(&s->schema->partition, leaf->column);
  if (at == PM_ABSENT) {
    return true;
  }
  const pm_bounds bounds =
      bounds_of(&s->meta->partition_stats, at, s->schema->partition_row->fields[at].type,
                s->meta->added + s->meta->deleted);
  /* A partition column has no minimum only if all its values are NULL. pypaimon 1.3 recorded a NULL
   * count of 0 even then. If the two disagree like that, we keep the manifest. */
  return (bounds.min.null && bounds.may_have_value) || pm_leaf_may_match(leaf, &bounds);
}

bool pm_manifest_may_match(const pm_schema *schema, const pm_manifest_meta *meta,
                           const pm_predicate *predicate) {
  return pm_predicate_may_match(predicate, test_manifest, &(subject){schema, .meta = meta});
}

static bool test_partition(const pm_leaf *leaf, void *context) {
  const subject *s = context;
  const size_t at = pm_columns_position(&s->schema->partition, leaf->column);
  pm_value value;
  /* A malformed partition is reported when it is read. */
  return at == PM_ABSENT ||
         !pm_row_get(&value, s->partition, at, s->schema->partition_row->fields[at].type) ||
         pm_leaf_contains(leaf, &value);
}

bool pm_partition_may_match(const pm_schema *schema, pm_slice partition,
                            const pm_predicate *predicate) {
  return pm_predicate_may_match(predicate, test_partition,
                                &(subject){schema, .partition = partition});
}

/* The position of a column of `schema` in the file's statistics of values, or PM_ABSENT. */
static size_t stats_position(const pm_data_file *file, const pm_schema *schema, size_t column) {
  const char *name = schema->row->fields[column].name;
  const pm_names *names =
      file->stats_columns.items != NULL ? &file->stats_columns : pm_written_columns(file, schema);
  for (size_t i = 0; i < names->count; i++) {
    if (strcmp(names->items[i], name) == 0) {
      return i;
    }
    /* A dotted name is a field within a ROW. All fields of one ROW share one position in the
     * statistics, so the positions of the later names are unknown. */
    if (strchr(names->items[i], '.') != NULL &&
        pm_type_find_name(schema->row, names->items[i], i) == PM_ABSENT) {
      break;
    }
  }
  return names->items == NULL ? column : PM_ABSENT;
}

static pm_bounds file_bounds(const subject *s, size_t column) {
  const pm_data_file *file = s->file;
  const pm_field *field = &s->file_schema->row->fields[column];
  const size_t in_key = pm_columns_position(&s->file_schema->key, column);
  const size_t in_values = stats_position(file, s->file_schema, column);
  pm_bounds bounds = PM_UNKNOWN_BOUNDS;
  if (in_key != PM_ABSENT) {
    bounds = bounds_of(&file->key_stats, in_key, field->type, file->rows);
  } else if (in_values != PM_ABSENT) {
    bounds = bounds_of(&file->value_stats, in_values, field->type, file->rows);
  }
  if (in_key == 0 && (bounds.min.null || bounds.max.null) &&
      !pm_layout_is_real(field->type->layout)) {
    bounds.min = bound(file->min_key, 0, field->type);
    bounds.max = bound(file->max_key, 0, field->type);
  }
  pm_format_widen_bounds(pm_format_of_file(file->name), &bounds, field->type);
  /* Ignore bounds on geometries. Java records none, and another writer's may not be bytewise. */
  if (field->type->spatial != NULL) {
    bounds.min = bounds.max = PM_NULL_VALUE;
  }
  return bounds;
}

static bool test_file(const pm_leaf *leaf, void *context) {
  const subject *s = context;
  if (pm_columns_position(&s->schema->partition, leaf->column) != PM_ABSENT) {
    return test_partition(leaf, context);
  }
  const pm_field *field = &s->schema->row->fields[leaf->column];
  const size_t column = pm_type_find_id(s->file_schema->row, field->id, leaf->column);
  if (column == PM_ABSENT) {
    return leaf->null;
  }
  if (!pm_type_keeps_values(s->file_schema->row->fields[column].type, field->type)) {
    return true;
  }
  const pm_bounds bounds = file_bounds(s, column);
  return pm_leaf_may_match(leaf, &bounds);
}

paimon_status pm_file_may_match(bool *out, const pm_store *store, const pm_entry *entry,
                                const pm_predicate *predicate, paimon_error *err) {
  subject s = {store->schema, .partition = entry->partition, .file = &entry->file};
  *out = true;
  if (predicate != NULL) {
    PM_TRY(pm_store_schema(&s.file_schema, store, entry->file.schema_id, err));
    *out = pm_predicate_may_match(predicate, test_file, &s);
  }
  return PAIMON_OK;
}

pm_bounds pm_file_column_bounds(const pm_schema *schema, const pm_data_file *file, size_t column) {
  return file_bounds(&(subject){schema, .file = file, .file_schema = schema}, column);
}
