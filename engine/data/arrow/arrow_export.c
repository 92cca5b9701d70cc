/* Exports types and vectors to the Arrow C Data Interface. Every node owns its own memory, since a
 * consumer may move a child out and release the parent. */
#include <stdio.h>

#include "engine/data/arrow/arrow.h"
#include "engine/data/kernels/kernels.h"
#include "paimonlite/sys/rows.h"

/* ---- Schemas ---- */

typedef struct schema_memory {
  char format[32];
  char *name;
  struct ArrowSchema children[]; /* An array of pointers to the children follows them. */
} schema_memory;

static void release_schema(struct ArrowSchema *schema) {
  schema_memory *memory = schema->private_data;
  for (int64_t i = 0; i < schema->n_children; i++) {
    if (memory->children[i].release != NULL) {
      memory->children[i].release(&memory->children[i]);
    }
  }
  free(memory->name);
  free(memory);
  schema->release = NULL;
}

/* Makes a struct schema. The caller fills in its children. */
static paimon_status new_schema(struct ArrowSchema *out, const char *name, size_t child_count,
                                paimon_error *err) {
  schema_memory *memory =
      calloc(1, sizeof *memory + child_count * (sizeof(struct ArrowSchema) + sizeof(void *)));
  PM_ALLOCATED(memory);
  *memory = (schema_memory){"+s", strdup(name)};
  *out = (struct ArrowSchema){.format = memory->format,
                              .name = memory->name,
                              .n_children = (int64_t)child_count,
                              .children = (struct ArrowSchema **)(memory->children + child_count),
                              .release = release_schema,
                              .private_data = memory};
  for (size_t i = 0; i < child_count; i++) {
    out->children[i] = &memory->children[i];
  }
  return memory->name == NULL ? pm_no_memory(err) : PAIMON_OK;
}

static void write_format(schema_memory *out, const paimon_type *type) {
  static const char *const formats[] = {
      [PAIMON_BOOLEAN] = "b", [PAIMON_TINYINT] = "c",   [PAIMON_SMALLINT] = "s",
      [PAIMON_INT] = "i",     [PAIMON_BIGINT] = "l",    [PAIMON_FLOAT] = "f",
      [PAIMON_DOUBLE] = "g",  [PAIMON_CHAR] = "u",      [PAIMON_VARCHAR] = "u",
      [PAIMON_BINARY] = "z",  [PAIMON_VARBINARY] = "z", [PAIMON_DATE] = "tdD",
      [PAIMON_BLOB] = "z",    [PAIMON_VARIANT] = "+s",  [PAIMON_ARRAY] = "+l",
      [PAIMON_MAP] = "+m",    [PAIMON_MULTISET] = "+m", [PAIMON_ROW] = "+s"};
  const size_t room = sizeof out->format;
  if (type->kind == PAIMON_DECIMAL) {
    snprintf(out->format, room, "d:%d,%d", type->precision, type->scale);
  } else if (type->kind == PAIMON_VECTOR) {
    snprintf(out->format, room, "+w:%d", type->precision);
  } else if (type->kind == PAIMON_TIME || pm_type_is_timestamp(type)) {
    const int64_t nanos = pm_type_unit_nanos(type);
    const bool time = type->kind == PAIMON_TIME;
    snprintf(out->format, room, "t%c%c%s", time ? 't' : 's',
             nanos == 1      ? 'n'
             : nanos == 1000 ? 'u'
                             : 'm',
             time                             ? ""
             : type->kind == PAIMON_TIMESTAMP ? ":"
                                              : ":UTC");
  } else {
    snprintf(out->format, room, "%s", formats[type->kind]);
  }
}

static bool has_entries(const paimon_type *type) {
  return type->kind == PAIMON_MAP || type->kind == PAIMON_MULTISET;
}

static paimon_status export_type(struct ArrowSchema *out, const char *name, const paimon_type *type,
                                 bool nullable, paimon_error *err) {
  PM_TRY(new_schema(out, name, has_entries(type) ? 1 : type->field_count, err));
  write_format(out->private_data, type);
  out->flags = nullable ? ARROW_FLAG_NULLABLE : 0;
  if (has_entries(type)) {
    out = out->children[0];
    PM_TRY(new_schema(out, "entries", 2, err));
  }
  for (size_t i = 0; i < type->field_count; i++) {
    const pm_field *field = &type->fields[i];
    const bool key = has_entries(type) && i == 0;
    PM_TRY(export_type(out->children[i], field->name, field->type, field->type->nullable && !key,
                       err));
  }
  return PAIMON_OK;
}

paimon_status paimon_type_export(struct ArrowSchema *out, const paimon_type *type,
                                 paimon_error *err) {
  *out = (struct ArrowSchema){0};
  const paimon_status status = export_type(out, "", type, type->nullable, err);
  if (status != PAIMON_OK && out->release != NULL) {
    out->release(out);
  }
  return status;
}

paimon_status pm_arrow_relabel(struct ArrowSchema *schema, const char *name, const char *zone,
                               paimon_error *err) {
  schema_memory *memory = schema->private_data;
  pm_buffer both = {0};
  pm_buffer_format(&both, "%s%c%.4s%s", name, 0, memory->format, zone != NULL ? zone : "");
  PM_TRY(pm_buffer_check(&both, err));
  char *text = (char *)both.data;
  schema->format = zone != NULL ? text + strlen(name) + 1 : memory->format;
  free(memory->name);
  schema->name = memory->name = text;
  return PAIMON_OK;
}

/* ---- Arrays ---- */

typedef struct array_memory {
  const paimon_vector *vector; /* It is retained, because the buffers point into it. */
  paimon_vector *flattened;
  void *converted;
  const void *buffers[3];
  struct ArrowArray children[]; /* An array of pointers to the children follows them. */
} array_memory;

static void release_array(struct ArrowArray *array) {
  array_memory *memory = array->private_data;
  for (int64_t i = 0; i < array->n_children; i++) {
    if (memory->children[i].release != NULL) {
      memory->children[i].release(&memory->children[i]);
    }
  }
  pm_release(memory->vector);
  pm_release(memory->flattened);
  free(memory->converted);
  free(memory);
  array->release = NULL;
}

/* Makes a struct array with no NULLs. The caller fills in its children. */
static paimon_status new_array(struct ArrowArray *out, size_t length, size_t child_count,
                               paimon_error *err) {
  array_memory *memory =
      calloc(1, sizeof *memory + child_count * (sizeof(struct ArrowArray) + sizeof(void *)));
  PM_ALLOCATED(memory);
  *out = (struct ArrowArray){.length = (int64_t)length,
                             .n_buffers = 1,
                             .n_children = (int64_t)child_count,
                             .buffers = memory->buffers,
                             .children = (struct ArrowArray **)(memory->children + child_count),
                             .release = release_array,
                             .private_data = memory};
  for (size_t i = 0; i < child_count; i++) {
    out->children[i] = &memory->children[i];
  }
  return PAIMON_OK;
}

/* Gives the array a new buffer of values, for the caller to fill, in place of the vector's. */
static void *replace_values(array_memory *memory, size_t size) {
  memory->buffers[1] = memory->converted = malloc(size + PM_PADDING);
  return memory->converted;
}

static paimon_status export_fixed(array_memory *memory, const paimon_type *type,
                                  paimon_error *err) {
  const paimon_vector *vector = memory->vector;
  if (type->kind == PAIMON_BOOLEAN) {
    uint8_t *bits = replace_values(memory, vector->length / 8 + 1);
    PM_ALLOCATED(bits);
    memset(bits, 0, vector->length / 8 + 1);
    for (size_t i = 0; i < vector->length; i++) {
      bits[i / 8] |= (uint8_t)((PM_VALUES(vector, uint8_t)[i] != 0) << (i % 8));
    }
  } else if (type->kind == PAIMON_DECIMAL && type->layout == PAIMON_LAYOUT_INT64) {
    pm_int128 *wide = replace_values(memory, vector->length * sizeof *wide);
    PM_ALLOCATED(wide);
    pm_best_kernels()->widen(wide, vector->values, vector->length);
  } else if (pm_type_is_timestamp(type) && type->layout == PAIMON_LAYOUT_INT128) {
    int64_t *nanos = replace_values(memory, vector->length * sizeof *nanos);
    PM_ALLOCATED(nanos);
    for (size_t i = 0; i < vector->length; i++) {
      const pm_int128 value = PM_VALUES(vector, pm_int128)[i];
      nanos[i] = (int64_t)value;
      if (nanos[i] != value && !pm_vector_is_null(vector, i)) {
        char text[PAIMON_SCALAR_TEXT_SIZE];
        paimon_scalar_text(text, type, value);
        return pm_unsupported(err, "the timestamp %s does not fit Arrow's 64-bit nanoseconds",
                              text);
      }
    }
  }
  return PAIMON_OK;
}

static paimon_status export_bytes(array_memory *memory, paimon_error *err) {
  const paimon_vector *vector = memory->vector;
  if (vector->dictionary != NULL) {
    PM_TRY(pm_vector_new(&memory->flattened, PAIMON_LAYOUT_BYTES, 0, vector->length, err));
    PM_TRY(pm_vector_append_range(memory->flattened, vector, 0, vector->length, err));
    vector = memory->flattened;
  }
  memory->buffers[1] = vector->values;
  memory->buffers[2] = vector->bytes.data;
  return PAIMON_OK;
}

static paimon_status export_vector(struct ArrowArray *out, const paimon_vector *vector,
                                   const paimon_type *type, paimon_error *err);

/* Only the items that the rows use are exported, so a slice's offsets are rebased to start at 0. */
static paimon_status export_list(struct ArrowArray *out, const paimon_type *type,
                                 paimon_error *err) {
  array_memory *memory = out->private_data;
  const paimon_vector *vector = memory->vector;
  const size_t first = pm_vector_offset(vector, 0);
  const size_t count = pm_vector_offset(vector, vector->length) - first;
  if (first > 0) {
    int32_t *offsets = replace_values(memory, (vector->length + 1) * sizeof *offsets);
    PM_ALLOCATED(offsets);
    for (size_t i = 0; i <= vector->length; i++) {
      offsets[i] = (int32_t)(pm_vector_offset(vector, i) - first);
    }
  }
  if (has_entries(type)) {
    out = out->children[0];
    PM_TRY(new_array(out, count, 2, err));
  }
  for (size_t i = 0; i < type->field_count; i++) {
    paimon_vector *items;
    PM_TRY(pm_vector_slice(&items, vector->children[i], first, count, err));
    const paimon_status status = export_vector(out->children[i], items, type->fields[i].type, err);
    pm_release(items);
    PM_TRY(status);
  }
  if (has_entries(type) && out->children[0]->null_count > 0) {
    return pm_unsupported(err, "a map has a NULL key, which Arrow does not allow");
  }
  return PAIMON_OK;
}

/* In an Arrow fixed list, a NULL row takes up as many items as any other row. */
static paimon_status export_fixed_list(struct ArrowArray *out, const paimon_type *type,
                                       paimon_error *err) {
  array_memory *memory = out->private_data;
  const paimon_vector *vector = memory->vector;
  const size_t width = (size_t)type->precision;
  for (size_t row = 0; row < vector->length; row++) {
    const size_t count = pm_vector_offset(vector, row + 1) - pm_vector_offset(vector, row);
    if (count != width && !pm_vector_is_null(vector, row)) {
      return pm_corrupt(err, "a VECTOR of length %zu has %zu elements", width, count);
    }
  }
  if (out->null_count == 0) {
    PM_TRY(pm_vector_slice(&memory->flattened, vector->children[0], pm_vector_offset(vector, 0),
                           vector->length * width, err));
  } else {
    PM_TRY(pm_vector_like(&memory->flattened, vector->children[0], vector->length * width, err));
  }
  for (size_t row = 0; out->null_count > 0 && row < vector->length; row++) {
    PM_TRY(pm_vector_is_null(vector, row)
               ? pm_vector_append_nulls(memory->flattened, width, err)
               : pm_vector_append_range(memory->flattened, vector->children[0],
                                        pm_vector_offset(vector, row), width, err));
  }
  return export_vector(out->children[0], memory->flattened, type->fields[0].type, err);
}

static paimon_status export_vector(struct ArrowArray *out, const paimon_vector *vector,
                                   const paimon_type *type, paimon_error *err) {
  if (vector->layout != type->layout || vector->child_count != type->field_count) {
    return pm_invalid(err, "the vector is not of the given type");
  }
  PM_TRY(new_array(out, vector->length, has_entries(type) ? 1 : type->field_count, err));
  array_memory *memory = out->private_data;
  memory->vector = pm_retain(vector);
  if (vector->validity != NULL) {
    out->null_count = (int64_t)(vector->length - pm_bits_count(vector->validity, vector->length));
    memory->buffers[0] = vector->validity;
  }
  if (type->kind == PAIMON_VECTOR) {
    return export_fixed_list(out, type, err);
  }
  if (type->layout == PAIMON_LAYOUT_ROW) {
    for (size_t i = 0; i < type->field_count; i++) {
      PM_TRY(
          pm_within(export_vector(out->children[i], vector->children[i], type->fields[i].type, err),
                    err, "field '%s'", type->fields[i].name));
    }
    return PAIMON_OK;
  }
  out->n_buffers = type->layout == PAIMON_LAYOUT_BYTES ? 3 : 2;
  memory->buffers[1] = vector->values;
  return type->layout == PAIMON_LAYOUT_LIST    ? export_list(out, type, err)
         : type->layout == PAIMON_LAYOUT_BYTES ? export_bytes(memory, err)
                                               : export_fixed(memory, type, err);
}

paimon_status paimon_vector_export(struct ArrowArray *out, const paimon_vector *vector,
                                   const paimon_type *type, paimon_error *err) {
  *out = (struct ArrowArray){0};
  const paimon_status status = export_vector(out, vector, type, err);
  if (status != PAIMON_OK && out->release != NULL) {
    out->release(out);
  }
  return status;
}
