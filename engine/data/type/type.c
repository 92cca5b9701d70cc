#include "engine/data/type/type.h"

#include "engine/base/options/options.h"

#define PLAIN_TYPE(kind_name, layout_name, size)                                         \
  {                                                                                      \
    .kind = PAIMON_##kind_name, .layout = PAIMON_LAYOUT_##layout_name, .nullable = true, \
    .precision = (size)                                                                  \
  }

const paimon_type pm_type_boolean = PLAIN_TYPE(BOOLEAN, INT8, 0);
const paimon_type pm_type_tinyint = PLAIN_TYPE(TINYINT, INT8, 0);
const paimon_type pm_type_smallint = PLAIN_TYPE(SMALLINT, INT16, 0);
const paimon_type pm_type_int = PLAIN_TYPE(INT, INT32, 0);
const paimon_type pm_type_bigint = PLAIN_TYPE(BIGINT, INT64, 0);
const paimon_type pm_type_float = PLAIN_TYPE(FLOAT, FLOAT, 0);
const paimon_type pm_type_double = PLAIN_TYPE(DOUBLE, DOUBLE, 0);
const paimon_type pm_type_string = PLAIN_TYPE(VARCHAR, BYTES, PM_UNBOUNDED);
const paimon_type pm_type_bytes = PLAIN_TYPE(VARBINARY, BYTES, PM_UNBOUNDED);
const paimon_type pm_type_date = PLAIN_TYPE(DATE, INT32, 0);
const paimon_type pm_type_time_nanos = PLAIN_TYPE(TIME, INT64, 9);

static const pm_field variant_fields[] = {{.name = "value", .type = &pm_type_bytes, .id = -1},
                                          {.name = "metadata", .type = &pm_type_bytes, .id = -1}};
const paimon_type pm_type_variant = {.kind = PAIMON_VARIANT,
                                     .layout = PAIMON_LAYOUT_ROW,
                                     .nullable = true,
                                     .fields = variant_fields,
                                     .field_count = 2};

static paimon_layout scalar_layout(paimon_kind kind, int32_t precision) {
  switch (kind) {
    case PAIMON_BOOLEAN:
    case PAIMON_TINYINT:
      return PAIMON_LAYOUT_INT8;
    case PAIMON_SMALLINT:
      return PAIMON_LAYOUT_INT16;
    case PAIMON_INT:
    case PAIMON_DATE:
    case PAIMON_TIME:
      return PAIMON_LAYOUT_INT32;
    case PAIMON_BIGINT:
      return PAIMON_LAYOUT_INT64;
    case PAIMON_FLOAT:
      return PAIMON_LAYOUT_FLOAT;
    case PAIMON_DOUBLE:
      return PAIMON_LAYOUT_DOUBLE;
    case PAIMON_DECIMAL:
      return precision <= 18 ? PAIMON_LAYOUT_INT64 : PAIMON_LAYOUT_INT128;
    case PAIMON_TIMESTAMP:
    case PAIMON_TIMESTAMP_LTZ:
      return precision <= 6 ? PAIMON_LAYOUT_INT64 : PAIMON_LAYOUT_INT128;
    default:
      return PAIMON_LAYOUT_BYTES;
  }
}

static paimon_type *keep(pm_arena *arena, paimon_type type) {
  return pm_arena_copy(arena, &type, sizeof type);
}

const paimon_type *pm_type_scalar(pm_arena *arena, paimon_kind kind, int32_t precision,
                                  int32_t scale) {
  return keep(arena,
              (paimon_type){kind, scalar_layout(kind, precision), true, precision, .scale = scale});
}

static const paimon_type *list_of(pm_arena *arena, paimon_kind kind, int32_t length,
                                  const pm_field *children, size_t count) {
  const pm_field *fields = pm_arena_copy(arena, children, count * sizeof *children);
  if (fields == NULL || children[0].type == NULL || children[count - 1].type == NULL) {
    return NULL;
  }
  return keep(arena, (paimon_type){kind, PAIMON_LAYOUT_LIST, true, length, .fields = fields,
                                   .field_count = count});
}

const paimon_type *pm_type_array(pm_arena *arena, const paimon_type *element) {
  const pm_field child = {.name = "element", .type = element, .id = -1};
  return list_of(arena, PAIMON_ARRAY, 0, &child, 1);
}

const paimon_type *pm_type_vector(pm_arena *arena, const paimon_type *element, int32_t length) {
  const pm_field child = {.name = "element", .type = element, .id = -1};
  return list_of(arena, PAIMON_VECTOR, length, &child, 1);
}

static const paimon_type *entries_of(pm_arena *arena, paimon_kind kind, const paimon_type *key,
                                     const paimon_type *value) {
  const pm_field children[] = {{.name = "key", .type = key, .id = -1},
                               {.name = "value", .type = value, .id = -1}};
  return list_of(arena, kind, 0, children, 2);
}

const paimon_type *pm_type_map(pm_arena *arena, const paimon_type *key, const paimon_type *value) {
  return entries_of(arena, PAIMON_MAP, key, value);
}

const paimon_type *pm_type_multiset(pm_arena *arena, const paimon_type *element) {
  return entries_of(arena, PAIMON_MULTISET, element,
                    pm_type_with_nullable(arena, &pm_type_int, false));
}

const paimon_type *pm_type_row(pm_arena *arena, const pm_field *fields, size_t count) {
  return keep(arena, (paimon_type){PAIMON_ROW, PAIMON_LAYOUT_ROW, true, .fields = fields,
                                   .field_count = count});
}

const paimon_type *pm_type_with_nullable(pm_arena *arena, const paimon_type *type, bool nullable) {
  if (type == NULL || type->nullable == nullable) {
    return type;
  }
  paimon_type changed = *type;
  changed.nullable = nullable;
  return keep(arena, changed);
}

static bool copy_text(pm_arena *arena, const char **text) {
  return *text == NULL || (*text = pm_arena_text(arena, *text)) != NULL;
}

static const paimon_type *copy_type(pm_arena *arena, const paimon_type *type, bool outliving) {
  paimon_type *copy = keep(arena, *type);
  pm_field *fields = pm_arena_copy(arena, type->fields, type->field_count * sizeof *fields);
  if (copy == NULL || fields == NULL || !copy_text(arena, &copy->spatial)) {
    return NULL;
  }
  for (size_t i = 0; i < type->field_count; i++) {
    fields[i].type = copy_type(arena, fields[i].type, outliving);
    if (fields[i].type == NULL || !copy_text(arena, &fields[i].name) ||
        !copy_text(arena, &fields[i].description) || !copy_text(arena, &fields[i].default_value)) {
      return NULL;
    }
  }
  copy->fields = fields;
  copy->outlives_fields |= outliving && type->kind == PAIMON_ROW;
  return copy;
}

const paimon_type *pm_type_copy(pm_arena *arena, const paimon_type *type) {
  return copy_type(arena, type, false);
}

const paimon_type *pm_type_outliving_fields(pm_arena *arena, const paimon_type *type) {
  return copy_type(arena, type, true);
}

/* Paimon compares coordinate reference systems in any letter case. */
static bool same_spatial(const char *a, const char *b) {
  return a == b || (a != NULL && b != NULL && pm_same_word(pm_slice_of(a), b));
}

bool pm_type_equal(const paimon_type *a, const paimon_type *b) {
  if (a->kind != b->kind || a->layout != b->layout || a->precision != b->precision ||
      a->scale != b->scale || a->field_count != b->field_count ||
      !same_spatial(a->spatial, b->spatial)) {
    return false;
  }
  for (size_t i = 0; a != b && i < a->field_count; i++) {
    if (a->fields[i].id != b->fields[i].id || strcmp(a->fields[i].name, b->fields[i].name) != 0 ||
        !pm_type_equal(a->fields[i].type, b->fields[i].type)) {
      return false;
    }
  }
  return true;
}

size_t pm_type_find_name(const paimon_type *row, const char *name, size_t hint) {
  for (size_t i = 0; i < row->field_count; i++) {
    const size_t at = (hint + i) % row->field_count;
    if (strcmp(row->fields[at].name, name) == 0) {
      return at;
    }
  }
  return PM_ABSENT;
}

size_t pm_type_find_id(const paimon_type *row, int32_t id, size_t hint) {
  for (size_t i = 0; i < row->field_count; i++) {
    const size_t at = (hint + i) % row->field_count;
    if (row->fields[at].id == id) {
      return at;
    }
  }
  return PM_ABSENT;
}

paimon_kind paimon_type_kind(const paimon_type *type) {
  return type->kind;
}

paimon_layout paimon_type_layout(const paimon_type *type) {
  return type->layout;
}

bool paimon_type_nullable(const paimon_type *type) {
  return type->nullable;
}

int32_t paimon_type_precision(const paimon_type *type) {
  return type->precision;
}

int32_t paimon_type_scale(const paimon_type *type) {
  return type->scale;
}

size_t paimon_type_field_count(const paimon_type *type) {
  return type->field_count;
}

const char *paimon_type_field_name(const paimon_type *type, size_t index) {
  return type->fields[index].name;
}

int32_t paimon_type_field_id(const paimon_type *type, size_t index) {
  return type->fields[index].id;
}

const paimon_type *paimon_type_field_type(const paimon_type *type, size_t index) {
  return type->fields[index].type;
}

bool pm_type_contains(const paimon_type *type, paimon_kind kind) {
  for (size_t i = 0; i < type->field_count; i++) {
    if (pm_type_contains(type->fields[i].type, kind)) {
      return true;
    }
  }
  return type->kind == kind;
}
