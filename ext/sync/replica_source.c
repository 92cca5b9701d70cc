/* Reads the Paimon table that paimon_sync copies, and packs each row as the copy would store it. */
#include "ext/sync/apply_job.h"
#include "paimonlite/sys/planner.h"

/* A paimon_table_difference has two columns before the table's own; the second is the row kind. */
enum { CHANGE_COLUMNS = 2 };

paimon_status source_plan(source_read *read, const apply_job *j) {
  const replica *r = j->replica;
  const size_t offset = read->table == r->source ? 0 : CHANGE_COLUMNS;
  paimon_error *err = j->err;
  scan *s = &read->scan;
  s->connection = r->connection;
  s->connection->stats.scans++;
  TRY(paimon_read_builder_new(&s->builder, read->table, err));
  size_t *positions = calloc(read->count + 1, sizeof *positions);
  ALLOCATED(positions);
  for (size_t c = 0; c < read->count; c++) {
    positions[c] = r->columns[c].position + offset;
  }
  positions[read->count] = CHANGE_COLUMNS - 1;
  const paimon_status status =
      paimon_read_builder_set_projection(s->builder, positions, read->count + (offset > 0), err);
  free(positions);
  TRY(status);
  paimon_read_builder_set_filter(s->builder, read->filter);
  paimon_read_builder_set_interrupt(s->builder, connection_interrupted, r->connection);
  if (r->shard_count > 0) {
    TRY(paimon_read_builder_set_shard(s->builder, r->shard, r->shard_count, err));
  }
  return paimon_scan_plan(&s->planned, s->builder, err);
}

/* Fails for a decimal that would lose digits as a REAL. We tolerate losing digits after the point,
 * except in a key, where two rows could end up with the same key. */
static paimon_status refuse_rounded(const apply_job *j, size_t column, const cell *value) {
  return fail(j->err, PAIMON_INVALID,
              "column '%s' holds a decimal near %s with more digits than a number in '%s' would "
              "keep; open the source with decimals=text",
              j->replica->columns[column].name, print_real(value->real).text, j->replica->name);
}

/* `visit` may start another read and change `j->values`, so we set that again for each row. */
static paimon_status visit_batch(apply_job *j, const source_read *read, column_values *values,
                                 row_visitor visit) {
  const replica *r = j->replica;
  const paimon_type *type = paimon_reader_type(read->scan.reader);
  const size_t width = paimon_type_field_count(type);
  for (size_t c = 0; c < width; c++) {
    const paimon_vector *vector = paimon_vector_child(read->scan.batch, c);
    values[c] = (column_values){.vector = vector,
                                .type = paimon_type_field_type(type, c),
                                .shown = c < read->count ? r->columns[c].shown : FORM_STRING,
                                .view = paimon_vector_view(vector)};
  }
  for (size_t row = 0; row < read->scan.length && !j->stops; row++) {
    j->values = values;
    j->row = row;
    j->source_row.size = 0;
    j->sign = 1;
    for (size_t c = 0; c < width; c++) {
      cell value;
      j->room.finds_every_loss = c < r->key_count;
      TRY(cell_read(&value, &values[c], row, &j->room, j->err));
      if (value.type == SQLITE_FLOAT && value.loss != LOSES_NOTHING) {
        return refuse_rounded(j, c, &value);
      }
      if (c == read->count) {
        j->sign = *(const char *)value.bytes == '-' ? -1 : 1;
      } else {
        TRY(record_append(&j->source_row, &value, j->err));
        j->key_size = c < r->key_count ? j->source_row.size : j->key_size;
      }
    }
    if (read->stage != NULL) {
      count_progress(j);
    }
    TRY(visit(j));
  }
  return PAIMON_OK;
}

paimon_status source_visit_planned(apply_job *j, source_read *read, row_visitor visit) {
  paimon_error *err = j->err;
  if (read->stage != NULL) {
    begin_stage(j, read->stage, paimon_scan_stored_rows(read->scan.planned));
  }
  TRY(scan_read_planned(&read->scan, err));
  column_values *values = calloc(read->count + 1, sizeof *values);
  ALLOCATED(values);
  paimon_status status = PAIMON_OK;
  while (read->scan.batch != NULL && !j->stops) {
    STEP(visit_batch(j, read, values, visit));
    STEP(scan_next(&read->scan, err));
  }

done:
  free(values);
  return status;
}

paimon_status source_visit(apply_job *j, const char *stage, size_t count,
                           const paimon_predicate *filter, row_visitor visit) {
  source_read read = {
      .table = j->replica->source, .count = count, .filter = filter, .stage = stage};
  paimon_status status;
  STEP(source_plan(&read, j));
  STEP(source_visit_planned(j, &read, visit));

done:
  scan_close(&read.scan);
  return status;
}
