/* The system tables $files and $file_key_ranges, which show the live data files of every level. */
#include "engine/data/text/cast.h"
#include "engine/data/text/java_string.h"
#include "engine/data/text/java_text.h"
#include "engine/data/text/text.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/paths/paths.h"
#include "engine/read/system/table_builder.h"
#include "engine/scan/live.h"

/* A column of the table, and where the current file has statistics for it. */
typedef struct column {
  const pm_field *field;
  const paimon_type *stored; /* Its type in the file, or NULL if the file lacks it. */
  size_t position;           /* Its position in the statistics, or PM_ABSENT. */
} column;

typedef struct lister {
  pm_table_builder *builder;
  column *columns; /* In the table's order; NULL if statistics are not shown. */
  column **by_name;
} lister;

/* Prints a value as Java does, except that bytes are in hex. Java prints their address. */
static void print_value(pm_buffer *out, const paimon_type *type, pm_value value) {
  if (value.null) {
    pm_buffer_text(out, "null");
  } else if (type->layout == PAIMON_LAYOUT_BYTES && !pm_type_is_string(type)) {
    pm_hex_print(out, value.bytes);
  } else {
    pm_java_to_string(out, type, &value);
  }
}

static void put_key(pm_table_builder *builder, const pm_schema *schema, pm_slice key) {
  if (pm_row_field_count(key) == 0) {
    pm_cell_null(builder);
    return;
  }
  pm_buffer_byte(&builder->text, '[');
  for (size_t i = 0; i < schema->key_row->field_count; i++) {
    const paimon_type *type = schema->key_row->fields[i].type;
    pm_buffer_text(&builder->text, i == 0 ? "" : ", ");
    print_value(&builder->text, type, pm_table_builder_field(builder, key, i, type));
  }
  pm_buffer_byte(&builder->text, ']');
  pm_cell_text(builder);
}

/* Finds the table's column with the id of `stored`, and records that its statistics are at
 * `position`. Returns where the search for the next field should start. */
static size_t place_field(const lister *l, const pm_field *stored, size_t position, size_t hint) {
  const size_t found = pm_type_find_id(l->builder->store->schema->row, stored->id, hint);
  if (found == PM_ABSENT) {
    return hint;
  }
  l->columns[found].stored = stored->type;
  l->columns[found].position = position;
  return found;
}

/* Calls place_field for the fields of `row` that `names` lists, or for all if it has no items. If
 * `numbered`, the statistics are in that order; otherwise the fields get no position. With `dense`,
 * a listed name that `row` lacks takes up a position too. */
static void place_fields(const lister *l, const paimon_type *row, const pm_names *names,
                         bool numbered, bool dense) {
  const size_t count = names->items != NULL ? names->count : row->field_count;
  size_t hint = 0;
  size_t last = 0;
  size_t known = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t field = names->items != NULL ? pm_type_find_name(row, names->items[i], last) : i;
    if (field != PM_ABSENT) {
      last = field;
      hint = place_field(l, &row->fields[field], !numbered ? PM_ABSENT : dense ? i : known++, hint);
    }
  }
}

static void locate_stats(const lister *l, const pm_schema *schema, const pm_data_file *file) {
  const bool dense = file->stats_columns.items != NULL;
  for (size_t i = 0; i < l->builder->store->schema->row->field_count; i++) {
    l->columns[i].stored = NULL;
    l->columns[i].position = PM_ABSENT;
  }
  place_fields(l, schema->row, pm_written_columns(file, schema), !dense, false);
  if (dense) {
    place_fields(l, schema->row, &file->stats_columns, true, true);
  }
}

/* Prints a minimum or maximum in the column's current type, or null if it cannot be cast. */
static paimon_status print_cast(pm_buffer *out, const column *c, pm_value value,
                                paimon_error *err) {
  paimon_vector *stored = NULL;
  paimon_vector *present = NULL;
  PM_TRY(pm_vector_repeat(&stored, c->stored, value, 1, err));
  paimon_error refusal;
  const paimon_status status = pm_cast(&present, stored, c->stored, c->field->type, &refusal);
  const bool known = status == PAIMON_OK && !pm_type_is_nested(c->field->type);
  print_value(out, c->field->type, known ? pm_vector_get(present, 0) : PM_NULL_VALUE);
  pm_release(stored);
  pm_release(present);
  return status == PAIMON_NO_MEMORY ? pm_no_memory(err) : PAIMON_OK;
}

static void print_bound(pm_table_builder *builder, const column *c, pm_slice bounds) {
  pm_value value = PM_NULL_VALUE;
  if (c->position < pm_row_field_count(bounds) && !pm_type_is_nested(c->stored)) {
    value = pm_table_builder_field(builder, bounds, c->position, c->stored);
  }
  if (value.null || pm_type_equal(c->stored, c->field->type)) {
    print_value(&builder->text, c->field->type, value);
  } else {
    pm_table_builder_note(builder, print_cast(&builder->text, c, value, builder->err));
  }
}

static void print_null_count(pm_buffer *out, const column *c, const pm_data_file *file) {
  const pm_stats *stats = &file->value_stats;
  const int64_t count = c->stored == NULL                       ? file->rows
                        : c->position < stats->null_count_count ? stats->null_counts[c->position]
                                                                : -1;
  print_value(out, &pm_type_bigint, (pm_value){.integer = count, .null = count < 0});
}

/* Adds the values of `bounds` as "{a=1, b=null}". If `bounds` is NULL, adds the null counts. */
static void put_stats(const lister *l, const pm_data_file *file, const pm_slice *bounds) {
  pm_table_builder *builder = l->builder;
  const bool none =
      file->stats_columns.items == NULL && pm_row_field_count(file->value_stats.min) == 0;
  pm_buffer_byte(&builder->text, '{');
  for (size_t i = 0; !none && i < builder->store->schema->row->field_count; i++) {
    const column *c = l->by_name[i];
    pm_buffer_text(&builder->text, i == 0 ? "" : ", ");
    pm_buffer_text(&builder->text, c->field->name);
    pm_buffer_byte(&builder->text, '=');
    if (bounds != NULL) {
      print_bound(builder, c, *bounds);
    } else {
      print_null_count(&builder->text, c, file);
    }
  }
  pm_buffer_byte(&builder->text, '}');
  pm_cell_text(builder);
}

static paimon_status append_names(paimon_vector *list, const pm_names *names, paimon_error *err) {
  if (names->items == NULL) {
    return pm_vector_append_nulls(list, 1, err);
  }
  for (size_t i = 0; i < names->count; i++) {
    PM_TRY(pm_vector_append_bytes(list->children[0], pm_slice_of(names->items[i]), err));
  }
  return pm_vector_end_row(list, err);
}

static paimon_status put_details(const lister *l, const pm_schema *schema,
                                 const pm_data_file *file) {
  pm_table_builder *builder = l->builder;
  locate_stats(l, schema, file);
  put_stats(l, file, NULL);
  put_stats(l, file, &file->value_stats.min);
  put_stats(l, file, &file->value_stats.max);
  pm_cell_integer(builder, file->min_sequence);
  pm_cell_integer(builder, file->max_sequence);
  pm_cell_count(builder, file->creation_time);
  pm_cell_count(builder, file->delete_rows);
  pm_cell_string(builder, file->source == PM_SOURCE_APPEND    ? "APPEND"
                          : file->source == PM_SOURCE_COMPACT ? "COMPACT"
                                                              : NULL);
  pm_cell_count(builder, file->first_row_id);
  return append_names(pm_cell_nested(builder), &file->write_columns, builder->err);
}

static paimon_status put_file(const lister *l, const pm_entry *entry) {
  pm_table_builder *builder = l->builder;
  const pm_data_file *file = &entry->file;
  const pm_schema *schema;
  PM_TRY(pm_store_schema(&schema, builder->store, file->schema_id, builder->err));
  pm_cell_partition(builder, entry->partition);
  pm_cell_integer(builder, entry->bucket);
  PM_TRY(pm_path_of_data(&builder->text, builder->store, entry, NULL, builder->err));
  pm_cell_text(builder);
  pm_cell_string(builder, pm_path_extension(file->name));
  pm_cell_integer(builder, file->schema_id);
  pm_cell_integer(builder, file->level);
  pm_cell_integer(builder, file->rows);
  pm_cell_integer(builder, file->size);
  put_key(builder, schema, file->min_key);
  put_key(builder, schema, file->max_key);
  if (l->columns != NULL) {
    PM_TRY(put_details(l, schema, file));
  } else {
    pm_cell_count(builder, file->first_row_id);
  }
  return pm_table_builder_end_row(builder);
}

static paimon_status put_files(const lister *l) {
  const pm_store *store = l->builder->store;
  pm_live live = {0};
  paimon_status status = pm_live_add_snapshot(&live, store, store->snapshot, NULL, l->builder->err);
  for (size_t i = 0; status == PAIMON_OK && i < pm_live_count(&live); i++) {
    const pm_entry *entry = PM_ITEMS(live.files, pm_live_file)[i].entry;
    if (entry->bucket != PM_BUCKET_POSTPONE) {
      status = put_file(l, entry);
    }
  }
  pm_live_release(&live);
  return status;
}

static int compare_names(const void *a, const void *b) {
  return pm_java_string_compare(pm_slice_of((*(column *const *)a)->field->name),
                                pm_slice_of((*(column *const *)b)->field->name));
}

static paimon_status fill_files(pm_table_builder *builder) {
  paimon_error *err = builder->err;
  const paimon_type *row = builder->store->schema->row;
  lister l = {.builder = builder};
  PM_ALLOCATED(l.columns = PM_NEW(&builder->arena, column, row->field_count));
  PM_ALLOCATED(l.by_name = PM_NEW(&builder->arena, column *, row->field_count));
  for (size_t i = 0; i < row->field_count; i++) {
    l.columns[i].field = &row->fields[i];
    l.by_name[i] = &l.columns[i];
  }
  qsort(l.by_name, row->field_count, sizeof(column *), compare_names);
  return put_files(&l);
}

const pm_system_table pm_files_table = {
    "files",
    "ROW<partition STRING, bucket INT NOT NULL, file_path STRING NOT NULL, "
    "file_format STRING NOT NULL, schema_id BIGINT NOT NULL, level INT NOT NULL, "
    "record_count BIGINT NOT NULL, file_size_in_bytes BIGINT NOT NULL, min_key STRING, "
    "max_key STRING, null_value_counts STRING NOT NULL, min_value_stats STRING NOT NULL, "
    "max_value_stats STRING NOT NULL, min_sequence_number BIGINT, max_sequence_number BIGINT, "
    "creation_time TIMESTAMP(3), deleteRowCount BIGINT, file_source STRING, "
    "first_row_id BIGINT, write_cols ARRAY<STRING>>",
    fill_files, .needs_no_snapshot = false};

static paimon_status fill_file_key_ranges(pm_table_builder *builder) {
  const lister l = {.builder = builder};
  return put_files(&l);
}

const pm_system_table pm_file_key_ranges_table = {
    "file_key_ranges",
    "ROW<partition STRING, bucket INT NOT NULL, file_path STRING NOT NULL, "
    "file_format STRING NOT NULL, schema_id BIGINT NOT NULL, level INT NOT NULL, "
    "record_count BIGINT NOT NULL, file_size_in_bytes BIGINT NOT NULL, min_key STRING, "
    "max_key STRING, first_row_id BIGINT>",
    fill_file_key_ranges, .needs_no_snapshot = false};
