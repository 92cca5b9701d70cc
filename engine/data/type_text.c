/* Types in SQL; type_json.c has the form of schema files. */
#include "engine/data/type_text.h"

#include "engine/base/limits.h"
#include "engine/base/options.h"
#include "engine/data/decimal.h"
#include "engine/data/text.h"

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

pm_type_label pm_type_label_of(const paimon_type *type) {
  pm_type_label label = {{0}};
  paimon_type nullable = *type;
  nullable.nullable = true;
  pm_buffer text = {0};
  pm_type_print(&text, &nullable);
  const pm_slice whole = text.failed ? pm_slice_of(kind_names[type->kind]) : pm_buffer_slice(&text);
  const pm_slice start = {whole.data, PM_MIN(whole.size, sizeof label.text - 4)};
  const size_t size = pm_utf8_valid_prefix(start);
  pm_copy(label.text, whole.data, size);
  memset(label.text + size, '.', size < whole.size ? 3 : 0);
  pm_buffer_release(&text);
  return label;
}

paimon_status paimon_type_text(paimon_text *out, const paimon_type *type, paimon_error *err) {
  pm_buffer text = pm_text_begin(out);
  pm_type_print(&text, type);
  return pm_text_end(out, &text, PAIMON_OK, err);
}

/* ---- Tokens ---- */

typedef struct parser {
  pm_slice rest;
  pm_arena *arena;
  int32_t *next_id;
  bool sqlite_names;
  paimon_error *err;
} parser;

static void advance(parser *p, size_t size) {
  if (size > 0) {
    p->rest = (pm_slice){p->rest.data + size, p->rest.size - size};
  }
}

/* Skips space, and gives the next byte or -1. */
static int peek(parser *p) {
  while (p->rest.size > 0 && (p->rest.data[0] == ' ' || p->rest.data[0] - 9U <= 4)) {
    advance(p, 1);
  }
  return p->rest.size > 0 ? p->rest.data[0] : -1;
}

static bool take(parser *p, int character) {
  const bool found = peek(p) == character;
  advance(p, found);
  return found;
}

static bool is_word_byte(uint8_t byte) {
  return (byte | 0x20U) - 'a' < 26 || byte - (unsigned)'0' < 10 || byte == '_' || byte == '$' ||
         byte >= 0x80;
}

static pm_slice take_any_word(parser *p) {
  peek(p);
  pm_slice word = {p->rest.data, 0};
  while (word.size < p->rest.size && is_word_byte(word.data[word.size])) {
    word.size++;
  }
  advance(p, word.size);
  return word;
}

/* Takes all of the NULL-terminated `words`, or nothing. */
static bool take_words(parser *p, const char *const *words) {
  parser ahead = *p;
  for (; *words != NULL; words++) {
    if (!pm_same_word(take_any_word(&ahead), *words)) {
      return false;
    }
  }
  *p = ahead;
  return true;
}
#define TAKE(p, ...) take_words((p), (const char *const[]){__VA_ARGS__, NULL})

static paimon_status expected(parser *p, const char *what) {
  if (peek(p) < 0) {
    return pm_invalid(p->err, "the type ends where %s should follow", what);
  }
  const pm_slice shown = {p->rest.data, PM_MIN(p->rest.size, (size_t)40)};
  return pm_invalid(p->err, "expected %s at '%.*s'", what, (int)pm_utf8_valid_prefix(shown),
                    shown.data);
}

static paimon_status require(parser *p, char character) {
  const char quoted[] = {'\'', character, '\'', 0};
  return take(p, character) ? PAIMON_OK : expected(p, quoted);
}

static paimon_status parse_number(int32_t *out, parser *p, const char *what, int32_t low,
                                  int32_t high) {
  parser before = *p;
  int64_t number;
  if (!pm_parse_int64(&number, take_any_word(p))) {
    return expected(&before, "a number");
  }
  if (number < low || number > high) {
    return pm_invalid(p->err, "the %s must be from %d to %d, not %lld", what, low, high,
                      (long long)number);
  }
  *out = (int32_t)number;
  return PAIMON_OK;
}

/* The text between the quotes that come next, in which a doubled quote stands for itself. */
static paimon_status parse_quoted(const char **out, parser *p) {
  paimon_error *err = p->err;
  const uint8_t *from = p->rest.data;
  size_t end = 1;
  while (end < p->rest.size && from[end] != 0 &&
         (from[end] != from[0] || (end + 1 < p->rest.size && from[end + 1] == from[0]))) {
    end += from[end] == from[0] ? 2 : 1;
  }
  if (end >= p->rest.size || from[end] == 0) {
    return pm_invalid(err, "a quote in the type is not closed");
  }
  char *to = PM_NEW(p->arena, char, end);
  PM_ALLOCATED(*out = to);
  for (size_t i = 1; i < end; i += from[i] == from[0] ? 2 : 1) {
    *to++ = (char)from[i];
  }
  advance(p, end + 1);
  return PAIMON_OK;
}

/* ---- Parsing ---- */

static paimon_status parse_type(const paimon_type **out, parser *p, int depth);

static paimon_status parse_scalar(const paimon_type **out, parser *p, paimon_kind kind) {
  paimon_error *err = p->err;
  int32_t precision = 0;
  int32_t scale = 0;
  if (has_length(kind) || kind == PAIMON_DECIMAL) {
    precision = has_length(kind) ? 1 : 10;
    if (take(p, '(')) {
      PM_TRY(has_length(kind) ? parse_number(&precision, p, "length", 1, PM_UNBOUNDED)
                              : parse_number(&precision, p, "precision", 1, PM_MAX_DIGITS));
      if (kind == PAIMON_DECIMAL && take(p, ',')) {
        PM_TRY(parse_number(&scale, p, "scale", 0, precision));
      }
      PM_TRY(require(p, ')'));
    }
  } else if (kind >= PAIMON_TIME && kind <= PAIMON_TIMESTAMP_LTZ) {
    precision = kind == PAIMON_TIME ? 0 : 6;
    if (take(p, '(')) {
      PM_TRY(parse_number(&precision, p, "precision", 0, 9));
      PM_TRY(require(p, ')'));
    }
    if (kind != PAIMON_TIMESTAMP_LTZ && !TAKE(p, "WITHOUT", "TIME", "ZONE") &&
        kind == PAIMON_TIMESTAMP && TAKE(p, "WITH", "LOCAL", "TIME", "ZONE")) {
      kind = PAIMON_TIMESTAMP_LTZ;
    }
  } else if (kind == PAIMON_DOUBLE) {
    TAKE(p, "PRECISION");
  }
  PM_ALLOCATED(*out = pm_type_scalar(p->arena, kind, precision, scale));
  return PAIMON_OK;
}

/* A nested field gets its id after the fields within it, as in Java. */
static paimon_status parse_field(pm_field *out, parser *p, int depth) {
  paimon_error *err = p->err;
  if (peek(p) == '`' || peek(p) == '"') {
    PM_TRY(parse_quoted(&out->name, p));
  } else {
    const pm_slice word = take_any_word(p);
    PM_ALLOCATED(out->name = pm_arena_copy(p->arena, word.data, word.size));
  }
  if (pm_trim(pm_slice_of(out->name)).size == 0) {
    return expected(p, "a field name");
  }
  take(p, ':');
  PM_TRY(parse_type(&out->type, p, depth));
  if (*p->next_id == INT32_MAX) {
    return pm_invalid(err, "no field id is left");
  }
  out->id = (*p->next_id)++;
  const bool comment = TAKE(p, "COMMENT");
  if (peek(p) == '\'') {
    return parse_quoted(&out->description, p);
  }
  return comment ? expected(p, "a quoted comment") : PAIMON_OK;
}

static paimon_status parse_row(const paimon_type **out, parser *p, int depth) {
  paimon_error *err = p->err;
  pm_buffer fields = {0};
  paimon_status status = PAIMON_OK;
  const char closer = take(p, '(') ? ')' : '>';
  if (closer == '>') {
    PM_STEP(require(p, '<'));
  }
  for (bool more = peek(p) != closer; more; more = take(p, ',')) {
    pm_field field = {0};
    PM_STEP(parse_field(&field, p, depth));
    pm_buffer_append(&fields, &field, sizeof field);
  }
  PM_STEP(require(p, closer));
  PM_STEP(pm_buffer_check(&fields, err));
  const pm_field *kept = pm_arena_copy(p->arena, fields.data, fields.size);
  *out = kept == NULL ? NULL : pm_type_row(p->arena, kept, PM_ITEM_COUNT(fields, pm_field));
  status = *out == NULL ? pm_no_memory(err) : pm_row_check(*out, PAIMON_INVALID, err);

done:
  pm_buffer_release(&fields);
  return status;
}

static paimon_status parse_collection(const paimon_type **out, parser *p, paimon_kind kind,
                                      int depth) {
  paimon_error *err = p->err;
  const paimon_type *first;
  const paimon_type *second;
  int32_t length;
  PM_TRY(require(p, '<'));
  PM_TRY(parse_type(&first, p, depth));
  if (kind == PAIMON_MAP) {
    PM_TRY(require(p, ','));
    PM_TRY(parse_type(&second, p, depth));
    *out = pm_type_map(p->arena, first, second);
  } else if (kind == PAIMON_VECTOR) {
    PM_TRY(require(p, ','));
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
  return require(p, '>');
}

/* The type of a name that takes no parameters and is not simply its kind's, or NULL. */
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

static paimon_status parse_bare_type(const paimon_type **out, parser *p, int depth) {
  const pm_slice word = take_any_word(p);
  if (word.size == 0) {
    return expected(p, "a type");
  }
  *out = type_named(word, p->sqlite_names);
  if (*out != NULL) {
    return PAIMON_OK;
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
  return pm_invalid(p->err, "unknown type '%.*s'", (int)PM_MIN(word.size, (size_t)100), word.data);
}

static const paimon_type *take_nullability(parser *p, const paimon_type *type) {
  return TAKE(p, "NULL") || !TAKE(p, "NOT", "NULL") ? type
                                                    : pm_type_with_nullable(p->arena, type, false);
}

static paimon_status parse_type(const paimon_type **out, parser *p, int depth) {
  paimon_error *err = p->err;
  if (depth > PM_MAX_DEPTH) {
    return pm_invalid(err, "the type is nested more than %d deep", PM_MAX_DEPTH);
  }
  PM_TRY(parse_bare_type(out, p, depth));
  *out = take_nullability(p, *out);
  if (TAKE(p, "ARRAY")) {
    *out = take_nullability(p, pm_type_array(p->arena, *out));
  } else if (TAKE(p, "MULTISET")) {
    *out = take_nullability(p, pm_type_multiset(p->arena, *out));
  }
  PM_ALLOCATED(*out);
  return PAIMON_OK;
}

paimon_status pm_type_parse(const paimon_type **out, pm_arena *arena, pm_slice *text,
                            int32_t *next_id, bool sqlite_names, paimon_error *err) {
  parser p = {*text, arena, next_id, sqlite_names, err};
  const paimon_type *type;
  *out = NULL;
  PM_TRY(parse_type(&type, &p, 0));
  peek(&p);
  *out = type;
  *text = p.rest;
  return PAIMON_OK;
}
