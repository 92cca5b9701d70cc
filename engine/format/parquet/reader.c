/* Defines Parquet's pm_format, and hands each column to the flat or the nested reader. */
#include "engine/format/parquet/reader.h"
#include "engine/format/parquet/flat.h"
#include "engine/format/parquet/nested.h"

typedef enum column_kind { UNOPENED, ABSENT, FLAT, NESTED } column_kind;

typedef struct column_reader {
  column_kind kind;
  union {
    pq_flat flat;
    pq_nested *nested;
  };
} column_reader;

struct pm_group_reader {
  pq_reading reading;
  size_t column_count;
  column_reader columns[];
};

static paimon_status open_group(pm_group_reader **out, const pm_source *source, size_t group,
                                paimon_error *err) {
  const size_t count = source->columns->field_count;
  PM_ALLOCATED(*out = calloc(1, sizeof **out + count * sizeof(column_reader)));
  (*out)->reading = (pq_reading){.source = source, .group = group};
  (*out)->column_count = count;
  return PAIMON_OK;
}

static paimon_status open_column(column_reader *column, const pq_schema *schema,
                                 const pm_field *field, paimon_error *err) {
  const pq_node *node = pm_pq_child(schema, schema->nodes, pm_slice_of(field->name));
  if (node == NULL || (node->logical == PQ_ALWAYS_NULL && node->repeat == 0)) {
    column->kind = ABSENT;
  } else if (node->physical == PQ_GROUP || node->repeat > 0 || pm_type_is_nested(field->type)) {
    PM_TRY(pm_pq_nested_open(&column->nested, schema, node, field->type, err));
    column->kind = NESTED;
  } else {
    PM_TRY(pm_pq_conversion(&column->flat.column.conversion, node, field->type, err));
    column->kind = FLAT;
  }
  return PAIMON_OK;
}

static paimon_status read_rows(paimon_vector **out, column_reader *column, pq_reading *reading,
                               const pm_field *field, const pm_window *window, paimon_error *err) {
  if (column->kind == UNOPENED) {
    PM_TRY(open_column(column, &pq_footer_of(reading->source)->schema, field, err));
  }
  if (column->kind == FLAT) {
    return pm_pq_flat_read(out, &column->flat, reading, window, err);
  }
  if (column->kind == NESTED) {
    return pm_pq_nested_read(out, column->nested, reading, window, err);
  }
  return pm_vector_repeat(out, field->type, PM_NULL_VALUE, pm_window_wanted(window), err);
}

static paimon_status read_column(paimon_vector **out, pm_group_reader *reader, size_t column,
                                 const pm_window *window, paimon_error *err) {
  const pm_field *field = &reader->reading.source->columns->fields[column];
  *out = NULL;
  reader->reading.limit = window->limit;
  return pm_within(read_rows(out, &reader->columns[column], &reader->reading, field, window, err),
                   err, "column '%s'", field->name);
}

static size_t row_cost(pm_group_reader *reader, size_t column, int64_t row) {
  const pm_source *source = reader->reading.source;
  column_reader *state = &reader->columns[column];
  paimon_error ignored; /* The error is reported when the column is read. */
  if (state->kind == UNOPENED &&
      open_column(state, &pq_footer_of(source)->schema, &source->columns->fields[column],
                  &ignored) != PAIMON_OK) {
    return 0;
  }
  return state->kind == FLAT ? pm_pq_flat_cost(&state->flat, &reader->reading, row) : 0;
}

static void close_group(pm_group_reader *reader) {
  if (reader == NULL) {
    return;
  }
  for (size_t i = 0; i < reader->column_count; i++) {
    column_reader *column = &reader->columns[i];
    if (column->kind == FLAT) {
      pm_pq_flat_release(&column->flat);
    } else if (column->kind == NESTED) {
      pm_pq_nested_free(column->nested);
    }
  }
  pm_pq_reading_release(&reader->reading);
  free(reader);
}

static pm_slice other_name(const pm_footer *footer, const pm_field *field) {
  const pq_schema *schema = &((const pq_footer *)footer)->schema;
  const pq_node *root = schema->nodes;
  if (pm_pq_child(schema, root, pm_slice_of(field->name)) != NULL) {
    return (pm_slice){0};
  }
  for (const pq_node *node = root + 1; node < root + root->span; node += node->span) {
    if (node->id == field->id) {
      return node->name;
    }
  }
  return (pm_slice){0};
}

const pm_format pm_parquet_format = {
    .name = "parquet",
    .title = "Parquet",
    .holds = PM_HOLDS_ROWS | PM_HOLDS_SHREDDED_MAPS | PM_HOLDS_SHREDDED_VARIANTS,
    .seeks = true,
    .writer = &pm_parquet_writer,
    .tails = {PQ_MAGIC, PQ_ENCRYPTED_MAGIC},
    .read_footer = pm_pq_read_footer,
    .describe = pm_pq_describe,
    .other_name = other_name,
    .prune = pm_pq_prune,
    .open_group = open_group,
    .read_column = read_column,
    .row_cost = row_cost,
    .close_group = close_group,
    .locate_indexes = pm_pq_locate_indexes,
    .locate = pm_pq_locate,
};
