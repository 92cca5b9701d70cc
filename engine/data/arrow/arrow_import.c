/* Copies Arrow arrays into vectors, checking and converting their values. */
#include "engine/data/arrow/arrow.h"
#include "engine/data/arrow/arrow_format.h"
#include "engine/data/text/calendar.h"
#include "engine/data/text/decimal.h"
#include "engine/data/text/parse.h"
#include "engine/data/type/type_text.h"
#include "engine/data/variant/variant.h"

/* An Arrow array that has been checked, with the Paimon type to which it is being converted. */
typedef struct source {
  const struct ArrowArray *array;
  pm_arrow_format format;
  const paimon_type *type;
  bool required;
  const uint8_t *validity;
  struct source *dictionary;
  struct source *children; /* One for each field of the type. */
  /* For a map, Arrow wraps the keys and values in a struct array. This is that array's `offset`. */
  int64_t entries_offset;
} source;

static paimon_status malformed(paimon_error *err, const char *cause) {
  return pm_invalid(err, "the Arrow array is malformed: %s", cause);
}

/* ---- Pairing arrays with types ---- */

static bool converts(const pm_arrow_format *from, const paimon_type *to) {
  const paimon_kind kind = from->kind;
  if (from->shape == PM_ARROW_NULL || kind == to->kind) {
    return true;
  }
  if (from->shape == PM_ARROW_UNSIGNED || (kind >= PAIMON_TINYINT && kind <= PAIMON_BIGINT)) {
    return pm_type_is_number(to);
  }
  switch (to->kind) {
    case PAIMON_FLOAT:
    case PAIMON_DOUBLE:
      return from->shape == PM_ARROW_REAL;
    case PAIMON_TIMESTAMP_LTZ:
      return kind == PAIMON_TIMESTAMP;
    case PAIMON_ARRAY:
    case PAIMON_VECTOR:
      return kind == PAIMON_ARRAY || kind == PAIMON_VECTOR;
    case PAIMON_MULTISET:
      return kind == PAIMON_MAP;
    case PAIMON_VARIANT:
      return kind == PAIMON_ROW;
    default:
      return to->layout == PAIMON_LAYOUT_BYTES && kind >= PAIMON_CHAR && kind <= PAIMON_VARBINARY;
  }
}

static paimon_status check_array(const struct ArrowArray *array, const struct ArrowSchema *schema,
                                 pm_arrow_shape shape, paimon_error *err) {
  static const int8_t buffer_counts[] = {0, 2, 2, 2, 2, 3, 2, 3, 2, 1, 3, 1};
  if (array == NULL || array->length < 0 || array->offset < 0 || array->length > INT64_MAX / 64 ||
      array->offset > INT64_MAX / 64) {
    return malformed(err, "it is missing, or its length or offset is out of range");
  }
  if (array->n_buffers < buffer_counts[shape] || (array->n_buffers > 0 && array->buffers == NULL) ||
      array->n_children != schema->n_children ||
      (array->n_children > 0 && array->children == NULL) ||
      (array->dictionary == NULL) != (schema->dictionary == NULL)) {
    return malformed(err, "it does not match its schema");
  }
  if (array->length > 0 && ((buffer_counts[shape] > 1 && array->buffers[1] == NULL) ||
                            (shape == PM_ARROW_LIST_VIEW && array->buffers[2] == NULL))) {
    return malformed(err, "a buffer is missing");
  }
  return PAIMON_OK;
}

static paimon_status pair(source *out, pm_arena *arena, const struct ArrowArray *array,
                          const struct ArrowSchema *schema, int depth, paimon_error *err);

static paimon_status pair_fields(source *out, pm_arena *arena, const struct ArrowSchema *schema,
                                 int depth, paimon_error *err) {
  const paimon_type *type = out->type;
  for (size_t i = 0; i < (size_t)schema->n_children; i++) {
    const char *name = pm_arrow_name(schema->children[i]);
    const size_t field = pm_type_find_name(type, name, i);
    if (field == PM_ABSENT || out->children[field].array != NULL) {
      return pm_invalid(err, "the Arrow field '%s' is %s", name,
                        field == PM_ABSENT ? "not expected" : "given twice");
    }
    PM_TRY(pm_within(pair(&out->children[field], arena, out->array->children[i],
                          schema->children[i], depth + 1, err),
                     err, "field '%s'", name));
  }
  for (size_t i = 0; i < type->field_count; i++) {
    if (out->children[i].array == NULL) {
      return pm_invalid(err, "the Arrow data lacks the field '%s'", type->fields[i].name);
    }
  }
  return PAIMON_OK;
}

static paimon_status pair_children(source *out, pm_arena *arena, const struct ArrowSchema *schema,
                                   int depth, paimon_error *err) {
  const paimon_type *type = out->type;
  const struct ArrowArray *array = out->array;
  PM_ALLOCATED(out->children = PM_NEW(arena, source, type->field_count));
  for (size_t i = 0; i < type->field_count; i++) {
    out->children[i].type = type->fields[i].type;
    out->children[i].required = pm_child_is_required(type, i);
  }
  if (type->layout == PAIMON_LAYOUT_ROW) {
    return pair_fields(out, arena, schema, depth, err);
  }
  if (out->format.kind == PAIMON_MAP) {
    schema = schema->children[0];
    array = array->children[0];
    PM_TRY(check_array(array, schema, PM_ARROW_STRUCT, err));
    out->entries_offset = array->offset;
  }
  for (size_t i = 0; i < type->field_count; i++) {
    PM_TRY(pair(&out->children[i], arena, array->children[i], schema->children[i], depth + 1, err));
  }
  return PAIMON_OK;
}

/* Checks an array against its schema, and fills in `out`. The caller has already set the type in
 * `out`, and whether it refuses NULL. */
static paimon_status pair(source *out, pm_arena *arena, const struct ArrowArray *array,
                          const struct ArrowSchema *schema, int depth, paimon_error *err) {
  PM_TRY(pm_arrow_format_of(&out->format, schema, depth, err));
  PM_TRY(check_array(array, schema, out->format.shape, err));
  out->array = array;
  if (out->format.shape == PM_ARROW_NULL) {
    return PAIMON_OK;
  }
  out->validity = array->null_count == 0 ? NULL : array->buffers[0];
  if (schema->dictionary != NULL) {
    PM_ALLOCATED(out->dictionary = PM_NEW(arena, source, 1));
    *out->dictionary = (source){.type = out->type, .required = out->required};
    return pair(out->dictionary, arena, array->dictionary, schema->dictionary, depth + 1, err);
  }
  if (!converts(&out->format, out->type)) {
    return pm_invalid(err, "%s does not take the Arrow format '%.40s'",
                      pm_type_label_of(out->type).text, schema->format);
  }
  return pm_type_is_nested(out->type) ? pair_children(out, arena, schema, depth, err) : PAIMON_OK;
}

/* ---- Fixed-width values. From here on, a position includes its array's offset. ---- */

/* Reads an integer. One beyond 128 bits gives a value that is out of range for every type. */
static inline pm_int128 integer_at(const source *from, size_t buffer, size_t position) {
  const size_t width = (size_t)from->format.width;
  const uint8_t *at = (const uint8_t *)from->array->buffers[buffer] + position * width;
  const bool is_signed = from->format.shape != PM_ARROW_UNSIGNED;
  switch (width) {
    case 1:
      return is_signed ? (pm_int128)(int8_t)*at : *at;
    case 2:
      return is_signed ? (pm_int128)(int16_t)pm_load_le16(at) : pm_load_le16(at);
    case 4:
      return is_signed ? (pm_int128)(int32_t)pm_load_le32(at) : pm_load_le32(at);
    case 8:
      return is_signed ? (pm_int128)(int64_t)pm_load_le64(at) : pm_load_le64(at);
    default: {
      pm_int128 low;
      pm_int128 high;
      memcpy(&low, at, sizeof low);
      memcpy(&high, at + width - sizeof high, sizeof high);
      return width == sizeof low || high == low >> 127 ? low : PM_INT128_MAX;
    }
  }
}

static double real_at(const source *from, size_t position) {
  const uint8_t *at = (const uint8_t *)from->array->buffers[1] + position * from->format.width;
  if (from->format.width == 2) {
    const int exponent = pm_load_le16(at) >> 10 & 31;
    const int fraction = pm_load_le16(at) & 1023;
    const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                             : exponent == 0 ? ldexp(fraction, -24)
                                             : ldexp(fraction + 1024, exponent - 25);
    return at[1] >= 0x80 ? -magnitude : magnitude;
  }
  float narrow;
  double wide;
  memcpy(from->format.width == 4 ? (void *)&narrow : &wide, at, (size_t)from->format.width);
  return from->format.width == 4 ? narrow : wide;
}

/* Returns false if the value is out of range. */
static bool convert_integer(pm_value *out, const source *from, pm_int128 value) {
  const paimon_type *type = from->type;
  if (type->kind == PAIMON_DECIMAL) {
    return pm_decimal_rescale(&out->integer, value, from->format.scale, type);
  }
  if (pm_layout_is_real(type->layout)) {
    out->real = type->kind == PAIMON_FLOAT ? (double)(float)value : (double)value;
    return true;
  }
  const pm_int128 nanos = value * from->format.unit_nanos;
  if (type->kind == PAIMON_TIME) {
    const int64_t unit = pm_type_unit_nanos(type);
    out->integer = pm_floor_divide(nanos, unit);
    return nanos >= 0 && nanos < PM_NANOS_PER_DAY;
  }
  if (type->kind == PAIMON_DATE) {
    value = pm_floor_divide(nanos, PM_NANOS_PER_DAY);
  } else if (pm_type_is_timestamp(type)) {
    const int64_t step = (int64_t)pm_powers_of_ten[9 - type->precision];
    value = pm_floor_divide(nanos, step) * (step / pm_type_unit_nanos(type));
  }
  out->integer = value;
  return value <= pm_layout_max(type->layout) && value >= ~pm_layout_max(type->layout);
}

/* Whether the values can be copied unchanged: they have our layout, and none needs a check. */
static bool copies_as_is(const source *from) {
  const pm_arrow_format *format = &from->format;
  const paimon_type *type = from->type;
  if ((size_t)format->width != pm_layout_width(type->layout) ||
      format->shape == PM_ARROW_UNSIGNED) {
    return false;
  }
  if (pm_type_is_timestamp(type)) {
    return format->unit_nanos == pm_type_unit_nanos(type) && format->precision == type->precision;
  }
  return format->kind == type->kind && type->kind != PAIMON_DECIMAL && type->kind != PAIMON_TIME;
}

/* A fast path for a decimal that has the column's scale and fits 64 bits. Returns false if any
 * value has too many digits. */
static bool narrow_decimals(int64_t *out, const source *from, size_t start, size_t count) {
  bool fit = true;
  for (size_t i = 0; i < count; i++) {
    const pm_int128 value = integer_at(from, 1, start + i);
    fit &= pm_decimal_fits(value, from->type->precision);
    out[i] = (int64_t)value;
  }
  return fit;
}

static paimon_status append_fixed(paimon_vector *out, const source *from, size_t start,
                                  size_t count, paimon_error *err) {
  const uint8_t *values = from->array->buffers[1];
  const paimon_type *type = from->type;
  const size_t width = pm_layout_width(out->layout);
  PM_TRY(pm_vector_reserve(out, count, err));
  void *to = (uint8_t *)out->values + out->length * width;
  if (copies_as_is(from)) {
    memcpy(to, values + start * width, count * width);
    out->length += count;
    return PAIMON_OK;
  }
  if (type->kind == PAIMON_DECIMAL && width == sizeof(int64_t) &&
      type->scale == from->format.scale && narrow_decimals(to, from, start, count)) {
    out->length += count;
    return PAIMON_OK;
  }
  for (size_t position = start; position < start + count; position++) {
    pm_value value = {0};
    if (from->format.shape == PM_ARROW_BITS) {
      value.integer = pm_bit(values, position);
    } else if (from->format.shape == PM_ARROW_REAL) {
      PM_TRY(pm_value_of_real(&value, type, real_at(from, position), err));
    } else if (!convert_integer(&value, from, integer_at(from, 1, position))) {
      return pm_invalid(err, "a value is out of range for %s", pm_type_label_of(type).text);
    }
    PM_TRY(pm_vector_append(out, value, err));
  }
  return PAIMON_OK;
}

/* ---- Strings and binary ---- */

static paimon_status viewed_bytes(pm_slice *out, const struct ArrowArray *array, size_t position,
                                  paimon_error *err) {
  enum { VIEW_SIZE = 16, MOST_INLINE = 12 };
  const uint8_t *view = (const uint8_t *)array->buffers[1] + position * VIEW_SIZE;
  *out = (pm_slice){view + 4, pm_load_le32(view)};
  if (out->size <= MOST_INLINE) {
    return PAIMON_OK;
  }
  const size_t buffer = pm_load_le32(view + 8);
  const size_t offset = pm_load_le32(view + 12);
  const uint8_t *sizes = array->buffers[array->n_buffers - 1];
  if (buffer >= (size_t)array->n_buffers - 3 || sizes == NULL ||
      array->buffers[2 + buffer] == NULL || offset + out->size > pm_load_le64(sizes + 8 * buffer)) {
    return malformed(err, "a view lies outside its buffers");
  }
  out->data = (const uint8_t *)array->buffers[2 + buffer] + offset;
  return PAIMON_OK;
}

static paimon_status bytes_at(pm_slice *out, const source *from, size_t position,
                              paimon_error *err) {
  const struct ArrowArray *array = from->array;
  if (from->format.shape == PM_ARROW_BYTES_VIEW) {
    return viewed_bytes(out, array, position, err);
  }
  if (from->format.shape == PM_ARROW_FIXED_BYTES) {
    const size_t width = (size_t)from->format.width;
    *out = (pm_slice){(const uint8_t *)array->buffers[1] + position * width, width};
    return PAIMON_OK;
  }
  const int64_t start = (int64_t)integer_at(from, 1, position);
  const int64_t end = (int64_t)integer_at(from, 1, position + 1);
  const int64_t last = (int64_t)integer_at(from, 1, (size_t)(array->offset + array->length));
  if (start < 0 || start > end || end > last || (end > start && array->buffers[2] == NULL)) {
    return malformed(err, "its offsets do not ascend");
  }
  *out = end == start
             ? (pm_slice){0}
             : (pm_slice){(const uint8_t *)array->buffers[2] + start, (size_t)(end - start)};
  return PAIMON_OK;
}

/* A fast path that copies many strings at once, if they are ASCII, have 32-bit offsets, and are not
 * too long. */
static bool append_plain_bytes(paimon_vector *out, const source *from, size_t start, size_t count) {
  if (from->format.shape != PM_ARROW_BYTES || from->format.width != sizeof(int32_t) || count < 4 ||
      from->array->buffers[2] == NULL) {
    return false;
  }
  const uint8_t *offsets = (const uint8_t *)from->array->buffers[1] + 4 * start;
  const uint32_t first = pm_load_le32(offsets);
  const uint32_t last = pm_load_le32(offsets + 4 * count);
  uint32_t *to = PM_VALUES(out, uint32_t) + out->length;
  const uint32_t shift = to[0] - first;
  uint32_t longest = 0;
  uint32_t bits = first;
  for (size_t i = 1; i <= count; i++) {
    const uint32_t offset = pm_load_le32(offsets + 4 * i);
    const uint32_t size = offset - pm_load_le32(offsets + 4 * i - 4);
    longest = PM_MAX(longest, size);
    bits |= offset;
    to[i] = offset + shift;
  }
  if (bits > INT32_MAX || longest > (uint32_t)from->type->precision || to[count] > INT32_MAX ||
      last > integer_at(from, 1, (size_t)(from->array->offset + from->array->length))) {
    return false;
  }
  const pm_slice bytes = {(const uint8_t *)from->array->buffers[2] + first, last - first};
  if ((pm_type_is_string(from->type) && !pm_is_ascii(bytes)) ||
      !pm_buffer_reserve(&out->bytes, bytes.size)) {
    return false;
  }
  pm_buffer_append(&out->bytes, bytes.data, bytes.size);
  out->length += count;
  return true;
}

static paimon_status append_bytes(paimon_vector *out, const source *from, size_t start,
                                  size_t count, paimon_error *err) {
  PM_TRY(pm_vector_reserve(out, count, err));
  if (append_plain_bytes(out, from, start, count)) {
    return PAIMON_OK;
  }
  for (size_t position = start; position < start + count; position++) {
    pm_slice value;
    PM_TRY(bytes_at(&value, from, position, err));
    PM_TRY(pm_bytes_check(from->type, value, err));
    PM_TRY(pm_vector_append_bytes(out, value, err));
  }
  return PAIMON_OK;
}

/* ---- Nested values ---- */

static paimon_status append_rows(paimon_vector *out, const source *from, pm_int128 start,
                                 pm_int128 count, paimon_error *err);

static paimon_status append_lists(paimon_vector *out, const source *from, size_t start,
                                  size_t count, paimon_error *err) {
  const pm_arrow_shape shape = from->format.shape;
  for (size_t position = start; position < start + count; position++) {
    const pm_int128 first = shape == PM_ARROW_FIXED_LIST ? (pm_int128)position * from->format.width
                                                         : integer_at(from, 1, position);
    const pm_int128 items = shape == PM_ARROW_FIXED_LIST ? from->format.width
                            : shape == PM_ARROW_LIST_VIEW
                                ? integer_at(from, 2, position)
                                : integer_at(from, 1, position + 1) - first;
    for (size_t i = 0; i < out->child_count; i++) {
      PM_TRY(append_rows(out->children[i], &from->children[i], from->entries_offset + first, items,
                         err));
    }
    PM_TRY(pm_item_count_check(from->type, (size_t)items, err));
    PM_TRY(pm_vector_end_row(out, err));
  }
  return PAIMON_OK;
}

static paimon_status check_variants(const paimon_vector *variants, size_t start,
                                    paimon_error *err) {
  pm_buffer json = {0};
  paimon_status status = PAIMON_OK;
  for (size_t row = start; status == PAIMON_OK && row < variants->length; row++) {
    json.size = 0;
    status = pm_variant_json(&json, pm_vector_bytes(variants->children[0], row),
                             pm_vector_bytes(variants->children[1], row), err);
  }
  pm_buffer_release(&json);
  return pm_blame_caller(status, err);
}

static paimon_status append_structs(paimon_vector *out, const source *from, size_t start,
                                    size_t count, paimon_error *err) {
  PM_TRY(pm_vector_reserve(out, count, err));
  for (size_t i = 0; i < out->child_count; i++) {
    PM_TRY(pm_within(append_rows(out->children[i], &from->children[i], start, count, err), err,
                     "field '%s'", from->type->fields[i].name));
  }
  out->length += count;
  return from->type->kind == PAIMON_VARIANT ? check_variants(out, out->length - count, err)
                                            : PAIMON_OK;
}

static paimon_status append_values(paimon_vector *out, const source *from, size_t start,
                                   size_t count, paimon_error *err) {
  if (from->dictionary != NULL) {
    for (size_t position = start; position < start + count; position++) {
      PM_TRY(append_rows(out, from->dictionary, integer_at(from, 1, position), 1, err));
    }
    return PAIMON_OK;
  }
  return (out->layout == PAIMON_LAYOUT_ROW     ? append_structs
          : out->layout == PAIMON_LAYOUT_LIST  ? append_lists
          : out->layout == PAIMON_LAYOUT_BYTES ? append_bytes
                                               : append_fixed)(out, from, start, count, err);
}

/* Appends `count` rows from row `start`, which does not include the array's offset. Stretches of
 * values and of NULLs are handled separately, because the data under a NULL may be anything. */
static paimon_status append_rows(paimon_vector *out, const source *from, pm_int128 start,
                                 pm_int128 count, paimon_error *err) {
  if (start < 0 || count < 0 || start + count > from->array->length) {
    return malformed(err, "an offset or an index is out of range");
  }
  const size_t end = (size_t)(from->array->offset + start + count);
  for (size_t first = end - (size_t)count, next; first < end; first = next) {
    const bool valid = from->validity == NULL ? from->format.shape != PM_ARROW_NULL
                                              : pm_bit(from->validity, first);
    next = from->validity == NULL ? end : first + 1;
    while (next < end && pm_bit(from->validity, next) == valid) {
      next++;
    }
    if (!valid && from->required) {
      return pm_null_refused(err);
    }
    PM_TRY(valid ? append_values(out, from, first, next - first, err)
                 : pm_vector_append_nulls(out, next - first, err));
  }
  return PAIMON_OK;
}

paimon_status pm_arrow_import(paimon_vector **out, const struct ArrowArray *array,
                              const struct ArrowSchema *schema, const paimon_type *type,
                              paimon_error *err) {
  *out = NULL;
  if (array == NULL || array->release == NULL) {
    return pm_invalid(err, "the Arrow array is missing or was released");
  }
  pm_arena arena = {0};
  source root = {.type = type, .required = !type->nullable};
  paimon_vector *vector = NULL;
  paimon_status status;
  PM_STEP(pair(&root, &arena, array, schema, 0, err));
  PM_STEP(pm_vector_of_type(&vector, type, (size_t)array->length, err));
  PM_STEP(append_rows(vector, &root, 0, array->length, err));
  *out = pm_retain(vector);

done:
  pm_release(vector);
  pm_arena_release(&arena);
  return status;
}
