#include "engine/data/text/lossless.h"

#include "engine/base/options/options.h"
#include "engine/data/text/calendar.h"
#include "engine/data/text/cast.h"
#include "engine/data/text/java_text.h"
#include "engine/data/text/number.h"
#include "engine/data/text/parse.h"
#include "engine/data/type/type_text.h"
#include "paimonlite/sys/rows.h"

static bool is_exact_number(const paimon_type *type) {
  return pm_type_is_integer(type) || type->kind == PAIMON_DECIMAL;
}

/* Finds the child of `from` that becomes the child `index` of `to`, or gives PM_ABSENT. */
static size_t source_child(const paimon_type *from, const paimon_type *to, size_t index) {
  return to->kind == PAIMON_ROW ? pm_cast_source_field(from, to, index) : index;
}

/* ---- Types ---- */

int32_t pm_whole_digits(const paimon_type *type) {
  static const int32_t digits[] = {
      [PAIMON_TINYINT] = 3, [PAIMON_SMALLINT] = 5, [PAIMON_INT] = 10, [PAIMON_BIGINT] = 19};
  return pm_type_is_integer(type) ? digits[type->kind] : type->precision - type->scale;
}

static bool holds_every_scalar(const paimon_type *from, const paimon_type *to) {
  switch (to->kind) {
    case PAIMON_TINYINT:
    case PAIMON_SMALLINT:
    case PAIMON_INT:
    case PAIMON_BIGINT:
      return from->kind <= to->kind;
    case PAIMON_FLOAT:
      return from->kind <= PAIMON_SMALLINT;
    case PAIMON_DOUBLE:
      return from->kind <= PAIMON_INT || from->kind == PAIMON_FLOAT;
    case PAIMON_DECIMAL:
      return is_exact_number(from) && from->scale <= to->scale &&
             pm_whole_digits(from) <= pm_whole_digits(to);
    /* By default Flink does not enforce VARCHAR(n), so stored text may be longer than n. A cast to
     * any other length would cut it, so only a type with no limit is sure to keep it. */
    case PAIMON_VARCHAR:
      return to->precision == PM_UNBOUNDED && (pm_type_is_string(from) || is_exact_number(from));
    case PAIMON_VARBINARY:
      return to->precision == PM_UNBOUNDED && from->layout == PAIMON_LAYOUT_BYTES;
    /* More precision can lose values: 64 bits hold fewer years of microseconds than of millis. */
    case PAIMON_TIMESTAMP:
    case PAIMON_TIMESTAMP_LTZ:
      return pm_type_is_timestamp(from) && from->precision <= to->precision &&
             (to->layout == PAIMON_LAYOUT_INT128 ||
              pm_type_unit_nanos(from) == pm_type_unit_nanos(to));
    default:
      return false;
  }
}

bool pm_cast_is_lossless(const paimon_type *from, const paimon_type *to) {
  if (!pm_type_is_nested(from) || from->kind != to->kind) {
    return pm_type_equal(from, to) || holds_every_scalar(from, to);
  }
  for (size_t i = 0; i < to->field_count; i++) {
    const size_t at = source_child(from, to, i);
    if (at != PM_ABSENT && !pm_cast_is_lossless(from->fields[at].type, to->fields[i].type)) {
      return false;
    }
  }
  return true;
}

/* ---- Scalars ---- */

typedef struct scalar {
  pm_value value;
  const paimon_type *type;
} scalar;

static paimon_type widest_decimal(int32_t scale) {
  return (paimon_type){.kind = PAIMON_DECIMAL,
                       .layout = PAIMON_LAYOUT_INT128,
                       .precision = PM_MAX_DIGITS,
                       .scale = scale};
}

/* Whether a double and a decimal are the same number to an SQL user. SQL shows all the digits of a
 * decimal of scale 0, so the double must equal it exactly. It shows any other decimal as the
 * nearest double, so it is enough that each converts to the other. */
static bool real_equals(double real, scalar exact) {
  const int32_t scale = exact.type->scale;
  if (scale == 0) {
    return fabs(real) < 0x1p127 && real == floor(real) && (pm_int128)real == exact.value.integer;
  }
  const paimon_type type = widest_decimal(scale);
  pm_int128 back;
  return paimon_decimal_to_double(exact.value.integer, scale) == real &&
         pm_decimal_of_real(&back, real, &type) && back == exact.value.integer;
}

static bool same_number(scalar a, scalar b) {
  const bool a_is_real = pm_layout_is_real(a.type->layout);
  const bool b_is_real = pm_layout_is_real(b.type->layout);
  if (a_is_real && b_is_real) {
    return a.value.real == b.value.real || (isnan(a.value.real) && isnan(b.value.real));
  }
  if (a_is_real || b_is_real) {
    return a_is_real ? real_equals(a.value.real, b) : real_equals(b.value.real, a);
  }
  const scalar *coarse = a.type->scale <= b.type->scale ? &a : &b;
  const scalar *fine = coarse == &a ? &b : &a;
  const pm_int128 step = pm_powers_of_ten[fine->type->scale - coarse->type->scale];
  return fine->value.integer % step == 0 && fine->value.integer / step == coarse->value.integer;
}

static pm_int128 nanos_of(scalar time) {
  return time.value.integer *
         (time.type->kind == PAIMON_DATE ? PM_NANOS_PER_DAY : pm_type_unit_nanos(time.type));
}

static bool same_time(scalar a, scalar b) {
  return (a.type->kind == PAIMON_TIME) == (b.type->kind == PAIMON_TIME) &&
         nanos_of(a) == nanos_of(b);
}

/* Whether text spells the number. Leading zeros or a plus, as in a postal code or a phone number,
 * would be lost, so they count as a difference. */
static bool spells_number(pm_slice text, scalar number) {
  pm_number numeral;
  if (!pm_number_scan(&numeral, text) || text.data[0] == '+' ||
      (numeral.whole.size > 1 && numeral.whole.data[0] == '0')) {
    return false;
  }
  const int64_t digits = PM_MAX((int64_t)numeral.fraction.size - numeral.exponent, (int64_t)0);
  const paimon_type type = widest_decimal((int32_t)PM_MIN(digits, (int64_t)PM_MAX_DIGITS));
  scalar spelled = {.type = &type};
  bool exact;
  return pm_number_round(&spelled.value.integer, &exact, &numeral, type.scale) && exact &&
         same_number(spelled, number);
}

static bool spells_time(pm_slice text, scalar time) {
  static const paimon_type finest = {
      .kind = PAIMON_TIMESTAMP_LTZ, .layout = PAIMON_LAYOUT_INT128, .precision = 9};
  scalar spelled = {.type = time.type->kind == PAIMON_TIME ? &pm_type_time_nanos : &finest};
  paimon_error ignored;
  return pm_value_parse(&spelled.value, spelled.type, text, &ignored) == PAIMON_OK &&
         !spelled.value.null && same_time(spelled, time);
}

static bool spells(pm_slice text, scalar s) {
  if (pm_trim(text).size != text.size) {
    return false;
  }
  if (pm_type_is_temporal(s.type)) {
    return spells_time(text, s);
  }
  if (s.type->kind == PAIMON_BOOLEAN && pm_slice_is(text, s.value.integer ? "true" : "false")) {
    return true;
  }
  if (pm_layout_is_real(s.type->layout)) {
    char own[PM_REAL_TEXT_SIZE];
    const size_t size = pm_java_real_text(own, s.value.real, s.type->kind == PAIMON_FLOAT);
    if (pm_slice_equal(text, (pm_slice){(const uint8_t *)own, size})) {
      return true;
    }
  }
  return spells_number(text, s);
}

static bool same_scalar(scalar before, scalar after) {
  const bool was_bytes = before.type->layout == PAIMON_LAYOUT_BYTES;
  const bool is_bytes = after.type->layout == PAIMON_LAYOUT_BYTES;
  if (was_bytes && is_bytes) {
    /* Java casts binary to a string without checking that it is UTF-8, so we check here. */
    paimon_error ignored;
    return pm_slice_equal(before.value.bytes, after.value.bytes) &&
           (pm_type_is_string(before.type) || !pm_type_is_string(after.type) ||
            pm_bytes_check(after.type, after.value.bytes, &ignored) == PAIMON_OK);
  }
  if (was_bytes || is_bytes) {
    return was_bytes ? spells(before.value.bytes, after) : spells(after.value.bytes, before);
  }
  if (pm_type_is_temporal(before.type) != pm_type_is_temporal(after.type)) {
    return false;
  }
  return (pm_type_is_temporal(before.type) ? same_time : same_number)(before, after);
}

/* ---- Cells ---- */

static pm_cell child_of(pm_cell parent, size_t index, size_t row) {
  return (pm_cell){parent.vector->children[index], parent.type->fields[index].type, row};
}

static bool children_are_kept(pm_cell *before, pm_cell *after) {
  const bool list = after->type->layout == PAIMON_LAYOUT_LIST;
  const size_t old_start = list ? pm_vector_offset(before->vector, before->row) : before->row;
  const size_t start = list ? pm_vector_offset(after->vector, after->row) : after->row;
  const size_t count = list ? pm_vector_offset(after->vector, after->row + 1) - start : 1;
  for (size_t i = 0; i < after->type->field_count; i++) {
    const size_t at = source_child(before->type, after->type, i);
    for (size_t item = 0; at != PM_ABSENT && item < count; item++) {
      pm_cell old_part = child_of(*before, at, old_start + item);
      pm_cell part = child_of(*after, i, start + item);
      if (!pm_cell_is_kept(&old_part, &part)) {
        *before = old_part;
        *after = part;
        return false;
      }
    }
  }
  return true;
}

bool pm_cell_is_kept(pm_cell *before, pm_cell *after) {
  const bool was_null = pm_vector_is_null(before->vector, before->row);
  const bool is_null = pm_vector_is_null(after->vector, after->row);
  if (was_null || is_null) {
    return was_null == is_null;
  }
  if (pm_type_is_nested(before->type) || pm_type_is_nested(after->type)) {
    /* Java prints a nested value without quotes, so a cast to text always loses something. */
    return before->type->kind == after->type->kind && children_are_kept(before, after);
  }
  return same_scalar((scalar){pm_vector_get(before->vector, before->row), before->type},
                     (scalar){pm_vector_get(after->vector, after->row), after->type});
}

typedef struct cell_label {
  char text[104];
} cell_label;

/* Spells the value as JSON for a message, cut if it is long. */
static cell_label label_of(pm_cell cell) {
  cell_label label = {"..."};
  paimon_text json = {0};
  paimon_error ignored;
  if (paimon_vector_json(&json, cell.vector, cell.row, cell.type, &ignored) == PAIMON_OK) {
    pm_text_shorten(label.text, sizeof label.text,
                    (pm_slice){(const uint8_t *)json.data, json.size});
  }
  paimon_text_free(&json);
  return label;
}

paimon_status pm_cell_refuse_change(pm_cell before, pm_cell after, paimon_error *err) {
  if (before.type->layout == PAIMON_LAYOUT_BYTES && !pm_type_is_string(before.type) &&
      pm_type_is_string(after.type)) {
    return pm_invalid(err, "the stored %s value %s is not valid as %s",
                      pm_type_label_of(before.type).text, label_of(before).text,
                      pm_type_label_of(after.type).text);
  }
  return pm_invalid(err, "the stored %s value %s would become %s as %s",
                    pm_type_label_of(before.type).text, label_of(before).text, label_of(after).text,
                    pm_type_label_of(after.type).text);
}

paimon_status pm_cast_exactly(paimon_vector **out, const paimon_vector *vector,
                              const paimon_type *from, const paimon_type *to, paimon_error *err) {
  PM_TRY(pm_cast(out, vector, from, to, err));
  const size_t doubtful = pm_cast_is_lossless(from, to) ? 0 : vector->length;
  for (size_t row = 0; row < doubtful; row++) {
    pm_cell before = {vector, from, row};
    pm_cell after = {*out, to, row};
    if (!pm_cell_is_kept(&before, &after)) {
      const paimon_status status = pm_cell_refuse_change(before, after, err);
      pm_release(*out);
      *out = NULL;
      return status;
    }
  }
  return PAIMON_OK;
}
