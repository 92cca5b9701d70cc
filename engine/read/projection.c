#include "engine/read/projection.h"

#include "engine/read/read_schema.h"

static void projection_clear(void *self) {
  pm_projection *projection = self;
  pm_release(projection->table);
  pm_arena_release(&projection->arena);
}

static paimon_status take_columns(pm_projection *p, const size_t *columns, size_t count,
                                  paimon_error *err) {
  static const pm_field locator = {.name = "_LOCATOR", .type = &pm_type_bigint, .id = -1};
  const paimon_type *row = p->table->type;
  pm_field *fields = PM_NEW(&p->arena, pm_field, count);
  PM_ALLOCATED(fields);
  PM_ALLOCATED(p->columns = PM_NEW(&p->arena, size_t, count));
  for (size_t i = 0; i < count; i++) {
    const size_t column = p->columns[i] = columns != NULL ? columns[i] : i;
    if (column >= row->field_count && column != PAIMON_ROW_LOCATOR) {
      return pm_invalid(err, "the table has no column at position %zu", column);
    }
    fields[i] = column == PAIMON_ROW_LOCATOR ? locator : row->fields[column];
  }
  PM_ALLOCATED(p->type = pm_type_row(&p->arena, fields, count));
  return PAIMON_OK;
}

paimon_status pm_projection_new(pm_projection **out, const paimon_table *table,
                                const size_t *columns, size_t count, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, projection_clear));
  (*out)->table = pm_retain(table);
  return pm_release_if_failed(out, take_columns(*out, columns, count, err));
}

static paimon_status take_request(pm_projection *p, const paimon_type *request, paimon_error *err) {
  const pm_selection *selection;
  PM_ALLOCATED(p->request = pm_type_copy(&p->arena, request));
  PM_TRY(pm_request_resolve(&selection, &p->arena, p->request, p->table->type, err));
  p->type = selection->type;
  p->columns = (size_t *)selection->fields;
  p->parts = selection->parts;
  return PAIMON_OK;
}

paimon_status pm_projection_of_request(pm_projection **out, const paimon_table *table,
                                       const paimon_type *request, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, projection_clear));
  (*out)->table = pm_retain(table);
  return pm_release_if_failed(out, take_request(*out, request, err));
}
