#include "engine/data/text/cast.h"

#include "engine/data/text/calendar.h"
#include "engine/data/text/java_parse.h"
#include "engine/data/text/java_text.h"
#include "engine/data/text/number.h"
#include "engine/data/text/parse.h"
#include "engine/data/type/type_text.h"
#include "paimonlite/sys/rows.h"

/* Casts a value that is not NULL to a fixed-width type, in place. Returns false where Java throws.
 * An integer result may be too wide for its type, and loses its high bits when it is stored. */
typedef bool (*scalar_rule)(pm_value *value, const paimon_type *from, const paimon_type *to);

const paimon_type pm_type_null = {
    .kind = PAIMON_BIGINT, .layout = PAIMON_LAYOUT_INT64, .nullable = true};

static bool counts_seconds(const paimon_type *type) {
  return type->kind == PAIMON_INT || type->kind == PAIMON_BIGINT;
}

/* ---- To fixed-width types ---- */

static bool from_integer(pm_value *value, const paimon_type *from, const paimon_type *to) {
  const int64_t number = (int64_t)value->integer;
  (void)from;
  if (to->kind == PAIMON_BOOLEAN) {
    value->integer = number != 0;
  } else if (pm_layout_is_real(to->layout)) {
    value->real = to->kind == PAIMON_FLOAT ? (double)(float)number : (double)number;
  } else if (to->kind == PAIMON_DECIMAL) {
    value->null = !pm_decimal_rescale(&value->integer, number, 0, to);
  }
  return true;
}

static bool from_real(pm_value *value, const paimon_type *from, const paimon_type *to) {
  const double number = value->real;
  (void)from;
  if (to->kind == PAIMON_DECIMAL) {
    value->null = !pm_decimal_of_real(&value->integer, number, to);
    return isfinite(number);
  }
  if (pm_type_is_integer(to)) {
    /* As in Java, a cast to a narrow integer first clamps to the range of INT, and then wraps. */
    const int64_t max = to->kind == PAIMON_BIGINT ? INT64_MAX : INT32_MAX;
    value->integer = isnan(number)            ? 0
                     : number >= (double)max  ? max
                     : number <= (double)~max ? ~max
                                              : (int64_t)number;
  }
  return true;
}

static bool from_decimal(pm_value *value, const paimon_type *from, const paimon_type *to) {
  const pm_int128 unscaled = value->integer;
  const pm_int128 one = pm_powers_of_ten[from->scale];
  if (to->kind == PAIMON_DECIMAL) {
    value->null = !pm_decimal_rescale(&value->integer, unscaled, from->scale, to);
  } else if (pm_type_is_integer(to)) {
    value->integer = unscaled / one;
  } else if (from->layout == PAIMON_LAYOUT_INT64) {
    /* Like Java, we round both operands to doubles first, and then the quotient. */
    value->real = (double)(int64_t)unscaled / (double)(int64_t)one;
  } else {
    value->real = paimon_decimal_to_double(unscaled, from->scale);
  }
  return true;
}

static bool from_string(pm_value *value, const paimon_type *from, const paimon_type *to) {
  (void)from;
  return pm_java_parse(value, to, value->bytes);
}

/* The nanoseconds since 1970 that a number of seconds, a date, a time or a timestamp stands for. */
static pm_int128 nanos_of(pm_int128 stored, const paimon_type *type) {
  if (pm_type_is_integer(type)) {
    return (pm_int128)(int64_t)((uint64_t)stored * 1000) * PM_NANOS_PER_MILLI;
  }
  return stored * (type->kind == PAIMON_DATE ? PM_NANOS_PER_DAY : pm_type_unit_nanos(type));
}

static bool to_timestamp(pm_value *value, const paimon_type *from, const paimon_type *to) {
  pm_int128 nanos = nanos_of(value->integer, from);
  if (pm_type_is_timestamp(from) && from->precision > to->precision) {
    const int64_t step = (int64_t)pm_powers_of_ten[9 - to->precision];
    nanos = pm_floor_divide(nanos, step) * step;
  }
  value->integer = pm_floor_divide(nanos, pm_type_unit_nanos(to));
  return pm_magnitude(value->integer) <= (pm_uint128)pm_layout_max(to->layout);
}

static bool from_timestamp(pm_value *value, const paimon_type *from, const paimon_type *to) {
  const pm_moment moment = pm_moment_of(from, value->integer);
  if (to->kind == PAIMON_TIME) {
    value->integer = moment.nanos / pm_type_unit_nanos(to);
  } else if (to->kind == PAIMON_DATE) {
    value->integer = moment.days;
  } else {
    value->integer = pm_floor_divide(nanos_of(value->integer, from), PM_NANOS_PER_SECOND);
  }
  return true;
}

static scalar_rule find_rule(const paimon_type *from, const paimon_type *to) {
  if (pm_type_is_string(from)) {
    return from_string;
  }
  if (pm_type_is_timestamp(to)) {
    const bool temporal = pm_type_is_temporal(from);
    return temporal || counts_seconds(from) ? to_timestamp : NULL;
  }
  if (pm_type_is_timestamp(from)) {
    const bool temporal = to->kind == PAIMON_DATE || to->kind == PAIMON_TIME;
    return temporal || counts_seconds(to) ? from_timestamp : NULL;
  }
  if (to->kind == PAIMON_BOOLEAN) {
    return pm_type_is_integer(from) ? from_integer : NULL;
  }
  if (!pm_type_is_number(to) || from->kind > PAIMON_DECIMAL) {
    return NULL;
  }
  return from->kind <= PAIMON_BIGINT    ? from_integer
         : from->kind == PAIMON_DECIMAL ? from_decimal
                                        : from_real;
}

static paimon_status uncastable(const paimon_type *from, const paimon_type *to, pm_value value,
                                paimon_error *err) {
  pm_buffer text = {0};
  pm_java_to_string(&text, from, &value);
  const pm_slice shown = {text.data, PM_MIN(text.size, (size_t)100)};
  const paimon_status status =
      pm_invalid(err, "the stored %s value '%.*s' cannot be cast to %s",
                 pm_type_label_of(from).text, (int)pm_utf8_valid_prefix(shown),
                 shown.size > 0 ? (const char *)shown.data : "", pm_type_label_of(to).text);
  pm_buffer_release(&text);
  return status;
}

/* ---- To strings and binary ---- */

static bool prints(const paimon_type *type) {
  if (type->kind != PAIMON_ARRAY && type->kind != PAIMON_MAP && type->kind != PAIMON_ROW) {
    return type->kind <= PAIMON_TIMESTAMP_LTZ;
  }
  for (size_t i = 0; i < type->field_count; i++) {
    if (!prints(type->fields[i].type)) {
      return false;
    }
  }
  return true;
}

static void print_value(pm_buffer *out, const paimon_vector *vector, size_t row,
                        const paimon_type *type) {
  if (pm_vector_is_null(vector, row)) {
    pm_buffer_text(out, "null");
    return;
  }
  if (!pm_type_is_nested(type)) {
    const pm_value value = pm_vector_get(vector, row);
    pm_java_cast_string(out, type, &value);
    return;
  }
  const bool list = type->layout == PAIMON_LAYOUT_LIST;
  const size_t start = list ? pm_vector_offset(vector, row) : row;
  const size_t end = list ? pm_vector_offset(vector, row + 1) : row + 1;
  pm_buffer_byte(out, type->kind == PAIMON_ARRAY ? '[' : '{');
  for (size_t item = start; item < end; item++) {
    for (size_t i = 0; i < type->field_count; i++) {
      pm_buffer_text(out, list && i > 0 ? " -> " : i > 0 || item > start ? ", " : "");
      print_value(out, vector->children[i], item, type->fields[i].type);
    }
  }
  pm_buffer_byte(out, type->kind == PAIMON_ARRAY ? ']' : '}');
}

/* Cuts or pads the bytes from `start` on to the length of `type`. */
static void fit_length(pm_buffer *bytes, size_t start, const paimon_type *type) {
  const pm_slice value = {bytes->data + start, bytes->size - start};
  size_t length = (size_t)type->precision;
  if (pm_type_is_string(type)) {
    bytes->size = start + pm_utf8_take(value, &length);
  } else {
    length = PM_MIN(length, value.size);
    bytes->size = start + length;
  }
  if (type->kind == PAIMON_CHAR || type->kind == PAIMON_BINARY) {
    const size_t missing = (size_t)type->precision - length;
    uint8_t *padding = pm_buffer_extend(bytes, missing);
    if (padding != NULL) {
      memset(padding, type->kind == PAIMON_CHAR ? ' ' : 0, missing);
    }
  }
}

/* Java ignores the target's length when it prints a nested value, or casts binary to a string. */
static bool length_applies(const paimon_type *from, const paimon_type *to) {
  const bool padded = to->kind == PAIMON_CHAR || to->kind == PAIMON_BINARY;
  return (padded || to->precision != PM_UNBOUNDED) && !pm_type_is_nested(from) &&
         !(pm_type_is_binary(from) && pm_type_is_string(to));
}

/* ---- Which pairs have a rule ---- */

size_t pm_cast_source_field(const paimon_type *from, const paimon_type *to, size_t index) {
  const size_t source = pm_type_find_id(from, to->fields[index].id, index);
  return source != PM_ABSENT && pm_cast_keeps_any(from->fields[source].type, to->fields[index].type)
             ? source
             : PM_ABSENT;
}

bool pm_cast_keeps_any(const paimon_type *from, const paimon_type *to) {
  if (from->kind != to->kind || from->outlives_fields) {
    return true;
  }
  if (to->kind == PAIMON_ROW) {
    for (size_t i = 0; i < to->field_count; i++) {
      if (pm_cast_source_field(from, to, i) != PM_ABSENT) {
        return true;
      }
    }
    return false;
  }
  for (size_t i = 0; (to->kind == PAIMON_ARRAY || to->kind == PAIMON_MAP) && i < to->field_count;
       i++) {
    if (!pm_cast_keeps_any(from->fields[i].type, to->fields[i].type)) {
      return false;
    }
  }
  return true;
}

static bool has_rule(const paimon_type *from, const paimon_type *to) {
  if (pm_type_equal(from, to)) {
    return true;
  }
  if (from->spatial != NULL || to->spatial != NULL) {
    return false;
  }
  if (pm_layout_is_fixed(to->layout)) {
    return find_rule(from, to) != NULL;
  }
  if (pm_type_is_string(to)) {
    return prints(from);
  }
  if (pm_type_is_binary(to)) {
    return pm_type_is_string(from) || pm_type_is_binary(from);
  }
  return from->kind == to->kind &&
         (to->kind == PAIMON_ROW || to->kind == PAIMON_ARRAY ||
          (to->kind == PAIMON_MAP && pm_type_equal(from->fields[0].type, to->fields[0].type)));
}

paimon_status pm_cast_check(const paimon_type *from, const paimon_type *to, paimon_error *err) {
  if (from == &pm_type_null) {
    return PAIMON_OK;
  }
  if (!has_rule(from, to)) {
    return pm_unsupported(err, "Paimon has no cast from %s to %s", pm_type_label_of(from).text,
                          pm_type_label_of(to).text);
  }
  for (size_t i = 0; i < to->field_count; i++) {
    const size_t source = to->kind == PAIMON_ROW ? pm_cast_source_field(from, to, i) : i;
    if (source != PM_ABSENT) {
      PM_TRY(pm_cast_check(from->fields[source].type, to->fields[i].type, err));
    }
  }
  return PAIMON_OK;
}

/* Whether the cast leaves the stored bytes of every value as they are. */
static bool changes_nothing(const paimon_type *from, const paimon_type *to) {
  if (pm_type_equal(from, to)) {
    return true;
  }
  if (from->layout != to->layout) {
    return false;
  }
  if (to->layout == PAIMON_LAYOUT_BYTES) {
    return !length_applies(from, to);
  }
  if (pm_type_is_timestamp(from) && pm_type_is_timestamp(to)) {
    return from->precision <= to->precision && pm_type_unit_nanos(from) == pm_type_unit_nanos(to);
  }
  return from->kind == PAIMON_DECIMAL && to->kind == PAIMON_DECIMAL && from->scale == to->scale &&
         from->precision <= to->precision;
}

/* ---- Vectors ---- */

typedef struct span {
  const paimon_vector *vector;
  const paimon_type *type;
  size_t start;
  size_t end;
} span;

static paimon_status append_cast(paimon_vector *out, span from, const paimon_type *to,
                                 paimon_error *err);

static paimon_status append_fixed(paimon_vector *out, span from, const paimon_type *to,
                                  paimon_error *err) {
  if (from.type->kind == PAIMON_INT && to->kind == PAIMON_BIGINT) {
    PM_TRY(pm_vector_reserve(out, from.end - from.start, err));
    int64_t *target = PM_VALUES(out, int64_t) + out->length;
    const int32_t *source = PM_VALUES(from.vector, int32_t) + from.start;
    for (size_t i = 0; i < from.end - from.start; i++) {
      target[i] = source[i];
    }
    out->length += from.end - from.start;
    return PAIMON_OK;
  }
  const scalar_rule rule = find_rule(from.type, to);
  for (size_t row = from.start; row < from.end; row++) {
    pm_value value = pm_vector_get(from.vector, row);
    if (!rule(&value, from.type, to)) {
      return uncastable(from.type, to, pm_vector_get(from.vector, row), err);
    }
    PM_TRY(pm_vector_append(out, value, err));
  }
  return PAIMON_OK;
}

static paimon_status append_bytes(paimon_vector *out, span from, const paimon_type *to,
                                  paimon_error *err) {
  const bool fitted = length_applies(from.type, to);
  for (size_t row = from.start; row < from.end; row++) {
    const size_t start = out->bytes.size;
    print_value(&out->bytes, from.vector, row, from.type);
    if (fitted) {
      fit_length(&out->bytes, start, to);
    }
    PM_TRY(pm_vector_end_row(out, err));
  }
  return PAIMON_OK;
}

static paimon_status append_lists(paimon_vector *out, span from, const paimon_type *to,
                                  paimon_error *err) {
  for (size_t row = from.start; row < from.end; row++) {
    for (size_t i = 0; i < to->field_count; i++) {
      const span items = {from.vector->children[i], from.type->fields[i].type,
                          pm_vector_offset(from.vector, row),
                          pm_vector_offset(from.vector, row + 1)};
      PM_TRY(append_cast(out->children[i], items, to->fields[i].type, err));
    }
    PM_TRY(pm_vector_end_row(out, err));
  }
  return PAIMON_OK;
}

static paimon_status append_rows(paimon_vector *out, span from, const paimon_type *to,
                                 paimon_error *err) {
  const size_t count = from.end - from.start;
  PM_TRY(pm_vector_reserve(out, count, err));
  for (size_t i = 0; i < to->field_count; i++) {
    const size_t source = pm_cast_source_field(from.type, to, i);
    if (source == PM_ABSENT) {
      PM_TRY(pm_vector_append_nulls(out->children[i], count, err));
      continue;
    }
    const span field = {from.vector->children[source], from.type->fields[source].type, from.start,
                        from.end};
    PM_TRY(append_cast(out->children[i], field, to->fields[i].type, err));
  }
  out->length += count;
  return PAIMON_OK;
}

/* Casts stretches of values and of NULLs separately, so the children of a NULL are never cast. */
static paimon_status append_cast(paimon_vector *out, span from, const paimon_type *to,
                                 paimon_error *err) {
  if (changes_nothing(from.type, to)) {
    return pm_vector_append_range(out, from.vector, from.start, from.end - from.start, err);
  }
  if (from.type == &pm_type_null) {
    return pm_vector_append_nulls(out, from.end - from.start, err);
  }
  for (span run = from; run.start < from.end; run.start = run.end) {
    const bool null = pm_vector_is_null(from.vector, run.start);
    run.end = from.vector->validity == NULL ? from.end : run.start + 1;
    while (run.end < from.end && pm_vector_is_null(from.vector, run.end) == null) {
      run.end++;
    }
    PM_TRY(null                              ? pm_vector_append_nulls(out, run.end - run.start, err)
           : to->layout == PAIMON_LAYOUT_ROW ? append_rows(out, run, to, err)
           : to->layout == PAIMON_LAYOUT_LIST  ? append_lists(out, run, to, err)
           : to->layout == PAIMON_LAYOUT_BYTES ? append_bytes(out, run, to, err)
                                               : append_fixed(out, run, to, err));
  }
  return PAIMON_OK;
}

paimon_status pm_cast_append(paimon_vector *out, pm_value value, const paimon_type *from,
                             const paimon_type *to, paimon_error *err) {
  if (changes_nothing(from, to)) {
    return pm_vector_append(out, value, err);
  }
  if (!has_rule(from, to) ||
      (pm_layout_is_fixed(to->layout) && !find_rule(from, to)(&value, from, to))) {
    return pm_invalid(err, "the value cannot be cast");
  }
  if (pm_layout_is_fixed(to->layout)) {
    return pm_vector_append(out, value, err);
  }
  const size_t start = out->bytes.size;
  pm_java_cast_string(&out->bytes, from, &value);
  if (length_applies(from, to)) {
    fit_length(&out->bytes, start, to);
  }
  return pm_vector_end_row(out, err);
}

paimon_status pm_cast(paimon_vector **out, const paimon_vector *vector, const paimon_type *from,
                      const paimon_type *to, paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_cast_check(from, to, err));
  if (changes_nothing(from, to)) {
    *out = pm_retain(vector);
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_of_type(out, to, vector->length, err));
  const paimon_status status = append_cast(*out, (span){vector, from, 0, vector->length}, to, err);
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}
