#include "engine/data/arrow/arrow_format.h"

#include "engine/base/limits.h"
#include "engine/data/arrow/arrow.h"
#include "engine/data/text/calendar.h"
#include "engine/data/text/number.h"
#include "engine/data/type/type_text.h"

#define FORMAT(text, shape, kind, width, precision, unit)        \
  {                                                              \
    text, {                                                      \
      PM_ARROW_##shape, PAIMON_##kind, width, precision, unit, 0 \
    }                                                            \
  }

/* Arrow's format strings. One that ends in a colon is followed by parameters. */
static const struct {
  const char *text;
  pm_arrow_format format;
} formats[] = {
    FORMAT("n", NULL, BIGINT, 0, 0, 0),
    FORMAT("b", BITS, BOOLEAN, 0, 0, 0),
    FORMAT("c", SIGNED, TINYINT, 1, 0, 0),
    FORMAT("s", SIGNED, SMALLINT, 2, 0, 0),
    FORMAT("i", SIGNED, INT, 4, 0, 0),
    FORMAT("l", SIGNED, BIGINT, 8, 0, 0),
    FORMAT("C", UNSIGNED, SMALLINT, 1, 0, 0),
    FORMAT("S", UNSIGNED, INT, 2, 0, 0),
    FORMAT("I", UNSIGNED, BIGINT, 4, 0, 0),
    FORMAT("L", UNSIGNED, DECIMAL, 8, 20, 0),
    FORMAT("e", REAL, FLOAT, 2, 0, 0),
    FORMAT("f", REAL, FLOAT, 4, 0, 0),
    FORMAT("g", REAL, DOUBLE, 8, 0, 0),
    FORMAT("d:", SIGNED, DECIMAL, 16, 0, 0),
    FORMAT("u", BYTES, VARCHAR, 4, PM_UNBOUNDED, 0),
    FORMAT("U", BYTES, VARCHAR, 8, PM_UNBOUNDED, 0),
    FORMAT("vu", BYTES_VIEW, VARCHAR, 16, PM_UNBOUNDED, 0),
    FORMAT("z", BYTES, VARBINARY, 4, PM_UNBOUNDED, 0),
    FORMAT("Z", BYTES, VARBINARY, 8, PM_UNBOUNDED, 0),
    FORMAT("vz", BYTES_VIEW, VARBINARY, 16, PM_UNBOUNDED, 0),
    FORMAT("w:", FIXED_BYTES, BINARY, 0, 0, 0),
    FORMAT("tdD", SIGNED, DATE, 4, 0, PM_NANOS_PER_DAY),
    FORMAT("tdm", SIGNED, DATE, 8, 0, PM_NANOS_PER_MILLI),
    FORMAT("tts", SIGNED, TIME, 4, 0, PM_NANOS_PER_SECOND),
    FORMAT("ttm", SIGNED, TIME, 4, 3, PM_NANOS_PER_MILLI),
    FORMAT("ttu", SIGNED, TIME, 8, 3, 1000),
    FORMAT("ttn", SIGNED, TIME, 8, 3, 1),
    FORMAT("tss:", SIGNED, TIMESTAMP, 8, 0, PM_NANOS_PER_SECOND),
    FORMAT("tsm:", SIGNED, TIMESTAMP, 8, 3, PM_NANOS_PER_MILLI),
    FORMAT("tsu:", SIGNED, TIMESTAMP, 8, 6, 1000),
    FORMAT("tsn:", SIGNED, TIMESTAMP, 8, 9, 1),
    FORMAT("+l", LIST, ARRAY, 4, 0, 0),
    FORMAT("+L", LIST, ARRAY, 8, 0, 0),
    FORMAT("+vl", LIST_VIEW, ARRAY, 4, 0, 0),
    FORMAT("+vL", LIST_VIEW, ARRAY, 8, 0, 0),
    FORMAT("+w:", FIXED_LIST, VECTOR, 0, 0, 0),
    FORMAT("+m", LIST, MAP, 4, 0, 0),
    FORMAT("+s", STRUCT, ROW, 0, 0, 0),
};

static bool take_number(int32_t *out, pm_slice *text, int32_t low, int32_t high) {
  const pm_slice digits = pm_take_digits(text);
  const int64_t value = pm_digits_value(digits);
  *out = (int32_t)PM_MIN(value, high);
  return digits.size > 0 && value >= low && value <= high;
}

static bool read_parameters(pm_arrow_format *format, pm_slice text) {
  if (format->kind == PAIMON_TIMESTAMP) {
    format->kind = text.size > 0 ? PAIMON_TIMESTAMP_LTZ : PAIMON_TIMESTAMP;
    return true;
  }
  if (format->kind != PAIMON_DECIMAL) {
    const bool valid = take_number(&format->width, &text, 1, INT32_MAX);
    format->precision = format->width;
    return valid && text.size == 0;
  }
  int32_t bits = 128;
  const bool valid = take_number(&format->precision, &text, 1, PM_MAX_DIGITS) &&
                     pm_take_character(&text, ',') &&
                     take_number(&format->scale, &text, 0, format->precision) &&
                     (!pm_take_character(&text, ',') || take_number(&bits, &text, 32, 256));
  format->width = bits / 8;
  return valid && text.size == 0 && (bits & (bits - 1)) == 0;
}

static bool read_format(pm_arrow_format *out, const char *text) {
  for (size_t i = 0; i < PM_COUNT(formats); i++) {
    const size_t size = strlen(formats[i].text);
    if (strncmp(text, formats[i].text, size) == 0) {
      *out = formats[i].format;
      return text[size - 1] == ':' ? read_parameters(out, pm_slice_of(text + size))
                                   : text[size] == 0;
    }
  }
  return false;
}

static bool has_children(const struct ArrowSchema *schema, int64_t count) {
  if (count < 0 || schema->n_children != count || (count > 0 && schema->children == NULL)) {
    return false;
  }
  for (int64_t i = 0; i < count; i++) {
    if (schema->children[i] == NULL) {
      return false;
    }
  }
  return true;
}

paimon_status pm_arrow_format_of(pm_arrow_format *out, const struct ArrowSchema *schema, int depth,
                                 paimon_error *err) {
  if (schema == NULL || schema->format == NULL || (depth == 0 && schema->release == NULL)) {
    return pm_invalid(err, "the Arrow schema is missing or was released");
  }
  if (depth > PM_MAX_DEPTH) {
    return pm_invalid(err, "the Arrow schema is nested more than %d deep", PM_MAX_DEPTH);
  }
  if (!read_format(out, schema->format)) {
    return pm_unsupported(err, "the Arrow format '%.40s' has no Paimon type", schema->format);
  }
  const bool indexes = out->shape == PM_ARROW_UNSIGNED ||
                       (out->shape == PM_ARROW_SIGNED && out->kind <= PAIMON_BIGINT);
  if (!has_children(schema, out->shape == PM_ARROW_STRUCT ? schema->n_children
                                                          : out->shape >= PM_ARROW_LIST) ||
      (out->kind == PAIMON_MAP && !has_children(schema->children[0], 2)) ||
      (schema->dictionary != NULL && !indexes)) {
    return pm_invalid(err, "the Arrow schema of format '%.40s' is malformed", schema->format);
  }
  return PAIMON_OK;
}

/* ---- Types ---- */

typedef struct typer {
  pm_arena *arena;
  int32_t next_id;
  paimon_error *err;
} typer;

static paimon_status type_of(const paimon_type **out, typer *t, const struct ArrowSchema *schema,
                             int depth);

/* Makes a ROW, and numbers its fields as Java does: a top-level column gets its id before the
 * fields within it, but a nested field gets its id after the fields within it. */
static paimon_status row_of(const paimon_type **out, typer *t, const struct ArrowSchema *schema,
                            int depth) {
  paimon_error *err = t->err;
  const size_t count = (size_t)schema->n_children;
  pm_field *fields = PM_NEW(t->arena, pm_field, count);
  PM_ALLOCATED(fields);
  for (size_t i = 0; i < count; i++) {
    PM_ALLOCATED(fields[i].name = pm_arena_text(t->arena, pm_arrow_name(schema->children[i])));
    if (depth == 0) {
      fields[i].id = t->next_id++;
    }
    PM_TRY(pm_within(type_of(&fields[i].type, t, schema->children[i], depth + 1), err, "field '%s'",
                     fields[i].name));
    if (depth > 0) {
      fields[i].id = t->next_id++;
    }
  }
  PM_ALLOCATED(*out = pm_type_row(t->arena, fields, count));
  return pm_row_check(*out, PAIMON_INVALID, err);
}

static paimon_status type_of(const paimon_type **out, typer *t, const struct ArrowSchema *schema,
                             int depth) {
  paimon_error *err = t->err;
  pm_arrow_format format;
  const paimon_type *type;
  const paimon_type *value;
  PM_TRY(pm_arrow_format_of(&format, schema, depth, err));
  if (schema->dictionary != NULL) {
    PM_TRY(type_of(&type, t, schema->dictionary, depth + 1));
  } else if (format.kind == PAIMON_ROW) {
    PM_TRY(row_of(&type, t, schema, depth));
  } else if (format.kind == PAIMON_MAP) {
    PM_TRY(type_of(&type, t, schema->children[0]->children[0], depth + 1));
    PM_TRY(type_of(&value, t, schema->children[0]->children[1], depth + 1));
    type = pm_type_map(t->arena, type, value);
  } else if (format.kind >= PAIMON_ARRAY) {
    PM_TRY(type_of(&value, t, schema->children[0], depth + 1));
    type = format.kind == PAIMON_VECTOR && value->kind <= PAIMON_DOUBLE
               ? pm_type_vector(t->arena, value, format.width)
               : pm_type_array(t->arena, value);
  } else {
    type = pm_type_scalar(t->arena, format.kind, format.precision, format.scale);
  }
  const bool nullable = (schema->flags & ARROW_FLAG_NULLABLE) != 0 || format.shape == PM_ARROW_NULL;
  PM_ALLOCATED(*out = pm_type_with_nullable(t->arena, type, nullable));
  return PAIMON_OK;
}

paimon_status pm_arrow_type(const paimon_type **out, pm_arena *arena,
                            const struct ArrowSchema *schema, paimon_error *err) {
  *out = NULL;
  return type_of(out, &(typer){arena, 0, err}, schema, 0);
}
