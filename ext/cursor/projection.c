#include "ext/cursor/projection.h"

paimon_status projection_init(projection *out, const table *t, const paimon_table *opened,
                              bool is_time_travel, paimon_error *err) {
  const size_t size = t->column_count + 1;
  *out = (projection){
      .opened = opened, .exact_decimals = t->args.exact_decimals, .width = t->column_count};
  ALLOCATED(out->positions = calloc(4 * size, sizeof *out->positions));
  out->places = out->positions + size;
  out->columns = out->places + size;
  out->asked = out->columns + size;
  projection_clear(out);
  out->positions[out->width] = PAIMON_ROW_LOCATOR;
  const paimon_status status = table_map_columns(out->positions, t, opened, is_time_travel, err);
  if (status != PAIMON_OK) {
    projection_release(out);
  }
  return status;
}

void projection_release(projection *p) {
  free(p->positions);
  *p = (projection){0};
}

void projection_add(projection *p, size_t column) {
  if (p->places[column] == ABSENT && p->positions[column] != ABSENT) {
    p->places[column] = p->count;
    p->columns[p->count] = column;
    p->asked[p->count++] = p->positions[column];
  }
}

void projection_add_from(projection *p, size_t first) {
  for (size_t column = first; column < p->width; column++) {
    projection_add(p, column);
  }
}

void projection_clear(projection *p) {
  memset(p->places, 0xFF, (p->width + 1) * sizeof *p->places);
  p->count = 0;
}

void projection_bind(column_values *values, const projection *p, const paimon_vector *batch,
                     size_t count) {
  const paimon_type *row = paimon_table_type(p->opened);
  for (size_t i = 0; i < count; i++) {
    column_values *bound = &values[p->columns[i]];
    const bool is_locator = p->columns[i] == p->width;
    bound->vector = paimon_vector_child(batch, i);
    bound->view = paimon_vector_view(bound->vector);
    bound->type = is_locator ? NULL : paimon_type_field_type(row, p->asked[i]);
    bound->shown = is_locator ? FORM_INTEGER : form_of(bound->type, p->exact_decimals);
  }
}
