#include "engine/format/mosaic/statistics.h"

#include "engine/data/type/type_text.h"
#include "engine/format/mosaic/page_writer.h"

typedef struct pm_mosaic_tracker {
  size_t column;
  const paimon_type *type;
  size_t null_count;
  pm_value bounds[2]; /* The least and the greatest value. They are NULL until there is one. */
  pm_buffer text[2];  /* The memory that the bounds of strings point to. */
} tracker;

static bool has_statistics(const paimon_type *type) {
  return !pm_type_is_nested(type) && (pm_mosaic_width(type) > 0 || pm_type_is_string(type));
}

paimon_status pm_mosaic_collector_init(pm_mosaic_collector *collector, pm_mosaic_schema *schema,
                                       const char *const *names, size_t name_count,
                                       paimon_error *err) {
  bool *chosen = PM_NEW(&schema->arena, bool, schema->column_count);
  PM_ALLOCATED(chosen);
  PM_ALLOCATED(collector->trackers = PM_NEW(&schema->arena, tracker, name_count));
  for (size_t i = 0; i < name_count; i++) {
    const size_t column = pm_mosaic_find(schema, names[i]);
    if (column == PM_ABSENT) {
      return pm_invalid(err, "there is no column '%s' to keep statistics of", names[i]);
    }
    const paimon_type *type = schema->columns[column].type->type;
    if (!has_statistics(type)) {
      return pm_invalid(err, "Mosaic keeps no statistics of '%s', which is %s", names[i],
                        pm_type_label_of(type).text);
    }
    chosen[column] = true;
  }
  for (size_t column = 0; column < schema->column_count; column++) {
    if (chosen[column]) {
      collector->trackers[collector->count++] = (tracker){
          column, schema->columns[column].type->type, .bounds = {{.null = true}, {.null = true}}};
    }
  }
  return PAIMON_OK;
}

static bool is_nan(const tracker *t, const pm_value *value) {
  return pm_layout_is_real(t->type->layout) && isnan(value->real);
}

/* Widens the bounds to include `value`. NaN is a bound only if there is no other value. */
static void widen(tracker *t, pm_value value) {
  if (t->bounds[0].null || is_nan(t, &t->bounds[0])) {
    t->bounds[0] = t->bounds[1] = value;
  } else if (pm_value_compare(t->type->layout, &value, &t->bounds[0]) < 0) {
    t->bounds[0] = value;
  } else if (pm_value_compare(t->type->layout, &value, &t->bounds[1]) > 0 && !is_nan(t, &value)) {
    t->bounds[1] = value;
  }
}

static paimon_status track(tracker *t, const paimon_vector *vector, paimon_error *err) {
  for (size_t row = 0; row < vector->length; row++) {
    if (pm_vector_is_null(vector, row)) {
      t->null_count++;
    } else {
      widen(t, pm_vector_get(vector, row));
    }
  }
  for (size_t i = 0; i < 2 && vector->layout == PAIMON_LAYOUT_BYTES; i++) {
    pm_slice *bytes = &t->bounds[i].bytes;
    if (!t->bounds[i].null && bytes->data != t->text[i].data) {
      t->text[i].size = 0;
      PM_TRY(pm_buffer_push(&t->text[i], bytes->data, bytes->size, err));
      *bytes = pm_buffer_slice(&t->text[i]);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_mosaic_collector_add(pm_mosaic_collector *collector,
                                      const paimon_vector *const *columns, paimon_error *err) {
  for (size_t i = 0; i < collector->count; i++) {
    PM_TRY(track(&collector->trackers[i], columns[collector->trackers[i].column], err));
  }
  return PAIMON_OK;
}

paimon_status pm_mosaic_collector_write(pm_buffer *out, pm_mosaic_collector *collector,
                                        paimon_error *err) {
  pm_buffer_varint(out, collector->count);
  for (tracker *t = collector->trackers; t < collector->trackers + collector->count; t++) {
    pm_buffer_varint(out, t->column);
    pm_buffer_varint(out, t->null_count);
    for (size_t i = 0; i < 2 && !t->bounds[i].null; i++) {
      PM_TRY(pm_mosaic_write_value(out, t->type, t->bounds[i], err));
      t->bounds[i] = PM_NULL_VALUE;
    }
    t->null_count = 0;
  }
  return pm_buffer_check(out, err);
}

void pm_mosaic_collector_release(pm_mosaic_collector *collector) {
  for (size_t i = 0; i < collector->count; i++) {
    pm_buffer_release(&collector->trackers[i].text[0]);
    pm_buffer_release(&collector->trackers[i].text[1]);
  }
}
