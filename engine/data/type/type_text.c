/* Prints and parses types as SQL text. type_json.c has the form in schema files. */
#include "engine/data/type/type_text.h"

#include "engine/base/limits.h"
#include "engine/base/options/options.h"
#include "engine/data/text/decimal.h"
#include "engine/data/text/text.h"
#include "engine/data/type/spatial.h"

static const char *const kind_names[] = {
    "BOOLEAN", "TINYINT", "SMALLINT",  "INT",           "BIGINT", "FLOAT",
    "DOUBLE",  "DECIMAL", "CHAR",      "VARCHAR",       "BINARY", "VARBINARY",
    "DATE",    "TIME",    "TIMESTAMP", "TIMESTAMP_LTZ", "BLOB",   "VARIANT",
    "ARRAY",   "VECTOR",  "MAP",       "MULTISET",      "ROW"};
_Static_assert(PM_COUNT(kind_names) == PAIMON_ROW + 1, "a name for each kind");

const char *pm_kind_name(paimon_kind kind) {
  return kind_names[kind];
}

static bool has_length(paimon_kind kind) {
  return kind >= PAIMON_CHAR && kind <= PAIMON_VARBINARY;
}

/* ---- Printing ---- */

static void print_quoted(pm_buffer *out, const char *text, uint8_t quote) {
  pm_buffer_byte(out, quote);
  for (; *text != 0; text++) {
    if (*text == quote) {
      pm_buffer_byte(out, quote);
    }
    pm_buffer_byte(out, (uint8_t)*text);
  }
  pm_buffer_byte(out, quote);
}

static void print_field(pm_buffer *out, const pm_field *field) {
  print_quoted(out, field->name, '`');
  pm_buffer_byte(out, ' ');
  pm_type_print(out, field->type);
  if (field->description != NULL && field->description[0] != 0) {
    pm_buffer_text(out, " COMMENT ");
    print_quoted(out, field->description, '\'');
  }
  if (field->default_value != NULL) {
    pm_buffer_format(out, " DEFAULT %s", field->default_value);
  }
}

static void print_nested(pm_buffer *out, const paimon_type *type) {
  pm_buffer_format(out, "%s<", kind_names[type->kind]);
  for (size_t i = 0; i < (type->kind == PAIMON_MULTISET ? 1 : type->field_count); i++) {
    pm_buffer_text(out, i > 0 ? ", " : "");
    if (type->kind == PAIMON_ROW) {
      print_field(out, &type->fields[i]);
    } else {
      pm_type_print(out, type->fields[i].type);
    }
  }
  if (type->kind == PAIMON_VECTOR) {
    pm_buffer_format(out, ", %d", type->precision);
  }
  pm_buffer_byte(out, '>');
}

void pm_type_print(pm_buffer *out, const paimon_type *type) {
  const paimon_kind kind = type->kind;
  if (kind >= PAIMON_ARRAY) {
    print_nested(out, type);
  } else if (type->spatial != NULL) {
    pm_buffer_text(out, type->spatial);
  } else if ((kind == PAIMON_VARCHAR || kind == PAIMON_VARBINARY) &&
             type->precision == PM_UNBOUNDED) {
    pm_buffer_text(out, kind == PAIMON_VARCHAR ? "STRING" : "BYTES");
  } else if (kind == PAIMON_DECIMAL) {
    pm_buffer_format(out, "DECIMAL(%d, %d)", type->precision, type->scale);
  } else if (kind == PAIMON_TIMESTAMP_LTZ) {
    pm_buffer_format(out, "TIMESTAMP(%d) WITH LOCAL TIME ZONE", type->precision);
  } else if (has_length(kind) || kind == PAIMON_TIME || kind == PAIMON_TIMESTAMP) {
    pm_buffer_format(out, "%s(%d)", kind_names[kind], type->precision);
  } else {
    pm_buffer_text(out, kind_names[kind]);
  }
  pm_buffer_text(out, type->nullable ? "" : " NOT NULL");
}

void pm_text_shorten(char *out, size_t room, pm_slice whole) {
  const size_t size = pm_utf8_valid_prefix((pm_slice){whole.data, PM_MIN(whole.size, room - 4)});
  memset(out, 0, room);
  pm_copy(out, whole.data, size);
  memset(out + size, '.', size < whole.size ? 3 : 0);
}

pm_type_label pm_type_label_of(const paimon_type *type) {
  pm_type_label label;
  paimon_type nullable = *type;
  nullable.nullable = true;
  pm_buffer text = {0};
  pm_type_print(&text, &nullable);
  const pm_slice whole = text.failed ? pm_slice_of(kind_names[type->kind]) : pm_buffer_slice(&text);
  pm_text_shorten(label.text, sizeof label.text, whole);
  pm_buffer_release(&text);
  return label;
}

paimon_status paimon_type_text(paimon_text *out, const paimon_type *type, paimon_error *err) {
  pm_buffer text = pm_text_begin(out);
  pm_type_print(&text, type);
  return pm_text_end(out, &text, PAIMON_OK, err);
}

/* ---- Parsing ---- */

static paimon_status parse_number(int32_t *out, pm_parser *p, const char *what, int32_t low,
                                  int32_t high) {
  pm_parser before = *p;
  int64_t number;
  if (!pm_parse_int64(&number, pm_take_word(p))) {
    return pm_expected(&before, "a number");
  }
  if (number < low || number > high) {
    return pm_invalid(p->err, "the %s must be from %d to %d, not %lld", what, low, high,
                      (long long)number);
  }
  *out = (int32_t)number;
  return PAIMON_OK;
}

static paimon_status parse_type(const paimon_type **out, pm_parser *p, int depth);

static paimon_status parse_scalar(const paimon_type **out, pm_parser *p, paimon_kind kind) {
  paimon_error *err = p->err;
  int32_t precision = 0;
  int32_t scale = 0;
  if (has_length(kind) || kind == PAIMON_DECIMAL) {
    precision = has_length(kind) ? 1 : 10;
    if (pm_take(p, '(')) {
      PM_TRY(has_length(kind) ? parse_number(&precision, p, "length", 1, PM_UNBOUNDED)
                              : parse_number(&precision, p, "precision", 1, PM_MAX_DIGITS));
      if (kind == PAIMON_DECIMAL && pm_take(p, ',')) {
        PM_TRY(parse_number(&scale, p, "scale", 0, precision));
      }
      PM_TRY(pm_require(p, ')'));
    } else if (p->names == PM_SQLITE_NAMES) {
      if (kind == PAIMON_DECIMAL) {
        return pm_invalid(err,
                          "a decimal needs its precision and scale, as in DECIMAL(18, 2); for "
                          "numbers of any size use REAL, and for whole ones INTEGER");
      }
      precision = kind == PAIMON_VARCHAR || kind == PAIMON_VARBINARY ? PM_UNBOUNDED : precision;
    }
  } else if (kind >= PAIMON_TIME && kind <= PAIMON_TIMESTAMP_LTZ) {
    precision = kind == PAIMON_TIME ? 0 : 6;
    if (pm_take(p, '(')) {
      PM_TRY(parse_number(&precision, p, "precision", 0, 9));
      PM_TRY(pm_require(p, ')'));
    }
    if (kind != PAIMON_TIMESTAMP_LTZ && !PM_TAKE(p, "WITHOUT", "TIME", "ZONE") &&
        kind == PAIMON_TIMESTAMP && PM_TAKE(p, "WITH", "LOCAL", "TIME", "ZONE")) {
      kind = PAIMON_TIMESTAMP_LTZ;
    }
  } else if (kind == PAIMON_DOUBLE) {
    PM_TAKE(p, "PRECISION");
  }
  PM_ALLOCATED(*out = pm_type_scalar(p->arena, kind, precision, scale));
  return PAIMON_OK;
}

/* A nested field gets its id after the fields within it, as in Java. */
static paimon_status parse_field(pm_field *out, pm_parser *p, int depth) {
  paimon_error *err = p->err;
  PM_TRY(pm_take_name(&out->name, p));
  pm_take(p, ':');
  PM_TRY(parse_type(&out->type, p, depth));
  if (*p->next_id == INT32_MAX) {
    return pm_invalid(err, "no field id is left");
  }
  out->id = (*p->next_id)++;
  const bool comment = PM_TAKE(p, "COMMENT");
  if (pm_peek(p) == '\'') {
    return pm_take_quoted(&out->description, p);
  }
  return comment ? pm_expected(p, "a quoted comment") : PAIMON_OK;
}

static paimon_status parse_row(const paimon_type **out, pm_parser *p, int depth) {
  paimon_error *err = p->err;
  pm_buffer fields = {0};
  paimon_status status = PAIMON_OK;
  const char closer = pm_take(p, '(') ? ')' : '>';
  if (closer == '>') {
    PM_STEP(pm_require(p, '<'));
  }
  for (bool more = pm_peek(p) != closer; more; more = pm_take(p, ',')) {
    pm_field field = {0};
    PM_STEP(parse_field(&field, p, depth));
    pm_buffer_append(&fields, &field, sizeof field);
  }
  PM_STEP(pm_require(p, closer));
  PM_STEP(pm_buffer_check(&fields, err));
  const pm_field *kept = pm_arena_copy(p->arena, fields.data, fields.size);
  *out = kept == NULL ? NULL : pm_type_row(p->arena, kept, PM_ITEM_COUNT(fields, pm_field));
  status = *out == NULL ? pm_no_memory(err) : pm_row_check(*out, PAIMON_INVALID, err);

done:
  pm_buffer_release(&fields);
  return status;
}

static paimon_status parse_collection(const paimon_type **out, pm_parser *p, paimon_kind kind,
                                      int depth) {
  paimon_error *err = p->err;
  const paimon_type *first;
  const paimon_type *second;
  int32_t length;
  PM_TRY(pm_require(p, '<'));
  PM_TRY(parse_type(&first, p, depth));
  if (kind == PAIMON_MAP) {
    PM_TRY(pm_require(p, ','));
    PM_TRY(parse_type(&second, p, depth));
    *out = pm_type_map(p->arena, first, second);
  } else if (kind == PAIMON_VECTOR) {
    PM_TRY(pm_require(p, ','));
    PM_TRY(parse_number(&length, p, "length", 1, INT32_MAX));
    if (first->kind > PAIMON_DOUBLE) {
      return pm_invalid(err, "a VECTOR holds booleans, integers or floats, not %s",
                        kind_names[first->kind]);
    }
    *out = pm_type_vector(p->arena, first, length);
  } else {
    *out = (kind == PAIMON_ARRAY ? pm_type_array : pm_type_multiset)(p->arena, first);
  }
  PM_ALLOCATED(*out);
  return pm_require(p, '>');
}

/* Finds a type by an alias that takes no parameters, such as STRING, or gives NULL. */
static const paimon_type *type_named(pm_slice word, bool sqlite_names) {
  static const struct {
    const char *name;
    const paimon_type *in_paimon;
    const paimon_type *in_sqlite;
  } names[] = {{"STRING", &pm_type_string, &pm_type_string},
               {"BYTES", &pm_type_bytes, &pm_type_bytes},
               {"VARIANT", &pm_type_variant, &pm_type_variant},
               {"INTEGER", &pm_type_int, &pm_type_bigint},
               {"TEXT", NULL, &pm_type_string},
               {"REAL", NULL, &pm_type_double},
               {"BLOB", NULL, &pm_type_bytes}};
  for (size_t i = 0; i < PM_COUNT(names); i++) {
    if (pm_same_word(word, names[i].name)) {
      return sqlite_names ? names[i].in_sqlite : names[i].in_paimon;
    }
  }
  return NULL;
}

static paimon_status parse_bare_type(const paimon_type **out, pm_parser *p, int depth) {
  const pm_slice word = pm_take_word(p);
  if (word.size == 0) {
    return pm_expected(p, "a type");
  }
  *out = type_named(word, p->names != PM_JAVA_NAMES);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  if (pm_spatial_is_named(word)) {
    return pm_spatial_parse(out, p, word);
  }
  if (pm_same_word(word, "NUMERIC") || pm_same_word(word, "DEC")) {
    return parse_scalar(out, p, PAIMON_DECIMAL);
  }
  for (paimon_kind kind = 0; kind <= PAIMON_ROW; kind++) {
    if (pm_same_word(word, kind_names[kind])) {
      return kind == PAIMON_ROW     ? parse_row(out, p, depth + 1)
             : kind >= PAIMON_ARRAY ? parse_collection(out, p, kind, depth + 1)
                                    : parse_scalar(out, p, kind);
    }
  }
  return pm_invalid(p->err, "unknown type '%.*s'%s", (int)PM_MIN(word.size, (size_t)100), word.data,
                    p->names != PM_JAVA_NAMES
                        ? "; the usual ones are INTEGER, REAL, DECIMAL(p, s), TEXT, "
                          "BLOB, BOOLEAN, DATE and TIMESTAMP"
                        : "");
}

static const paimon_type *take_nullability(pm_parser *p, const paimon_type *type) {
  return PM_TAKE(p, "NULL") || !PM_TAKE(p, "NOT", "NULL")
             ? type
             : pm_type_with_nullable(p->arena, type, false);
}

static paimon_status parse_type(const paimon_type **out, pm_parser *p, int depth) {
  paimon_error *err = p->err;
  if (depth > PM_MAX_DEPTH) {
    return pm_invalid(err, "the type is nested more than %d deep", PM_MAX_DEPTH);
  }
  PM_TRY(parse_bare_type(out, p, depth));
  *out = take_nullability(p, *out);
  if (PM_TAKE(p, "ARRAY")) {
    *out = take_nullability(p, pm_type_array(p->arena, *out));
  } else if (PM_TAKE(p, "MULTISET")) {
    *out = take_nullability(p, pm_type_multiset(p->arena, *out));
  }
  PM_ALLOCATED(*out);
  return PAIMON_OK;
}

paimon_status pm_take_type(const paimon_type **out, pm_parser *p) {
  return parse_type(out, p, 0);
}

paimon_status pm_type_parse(const paimon_type **out, pm_arena *arena, pm_slice *text,
                            int32_t *next_id, bool sqlite_names, paimon_error *err) {
  pm_parser p = {*text, arena, next_id, sqlite_names ? PM_SQLITE_NAMES : PM_JAVA_NAMES, err};
  const paimon_type *type;
  *out = NULL;
  PM_TRY(parse_type(&type, &p, 0));
  pm_peek(&p);
  *out = type;
  *text = p.rest;
  return PAIMON_OK;
}
