/* Binds the functions on text, and LIKE and GLOB. */
#include "ext/query/bind/binder.h"
#include "paimonlite/sys/text.h"

static const paimon_expr *on_text(binder *b, paimon_expr_op op, const paimon_expr *text) {
  return node_of(b, op, PAIMON_DOMAIN_BYTES, text, NULL);
}

bound_value bind_text_operation(binder *b, const bound_call *call) {
  const paimon_expr_op op = (paimon_expr_op)call->variant;
  const paimon_expr *text = value_to_text(b, call->arguments[0]);
  return op == PAIMON_EXPR_LENGTH ? value_of(VALUE_INTEGER, node_test(b, op, text, NULL))
                                  : value_of(VALUE_TEXT, on_text(b, op, text));
}

bound_value bind_instr(binder *b, const bound_call *call) {
  return value_of(VALUE_INTEGER,
                  node_test(b, PAIMON_EXPR_POSITION, value_to_text(b, call->arguments[0]),
                            value_to_text(b, call->arguments[1])));
}

/* Whether `v` is constant text that has no NUL, or may become that. */
static bool is_constant_text(bound_value v, bool must_be_ascii) {
  const cell text = constant_cell(v);
  const uint8_t *bytes = text.bytes;
  bool is = text.type == SQLITE_TEXT;
  for (size_t i = 0; is && i < text.size; i++) {
    is = bytes[i] != 0 && (bytes[i] <= INT8_MAX || !must_be_ascii);
  }
  return is || v.is_placeholder;
}

bound_value bind_trim(binder *b, const bound_call *call) {
  if (call->count == 2 && !is_constant_text(call->arguments[1], true)) {
    return binder_decline_expr(b, call->expr);
  }
  const paimon_expr *characters = call->count == 2 ? value_to_text(b, call->arguments[1]) : NULL;
  const paimon_expr *text = value_to_text(b, call->arguments[0]);
  if (call->variant & TRIM_START) {
    text = node_of(b, PAIMON_EXPR_TRIM_START, PAIMON_DOMAIN_BYTES, text, characters);
  }
  if (call->variant & TRIM_END) {
    text = node_of(b, PAIMON_EXPR_TRIM_END, PAIMON_DOMAIN_BYTES, text, characters);
  }
  return value_of(VALUE_TEXT, text);
}

bound_value bind_replace(binder *b, const bound_call *call) {
  const bound_value *v = call->arguments;
  if (!is_constant_text(v[1], false) || (!v[1].is_placeholder && constant_cell(v[1]).size == 0)) {
    return binder_decline_expr(b, call->expr);
  }
  const paimon_expr *operands[] = {value_to_text(b, v[0]), value_to_text(b, v[1]),
                                   value_to_text(b, v[2])};
  return value_of(VALUE_TEXT,
                  node_like(b, PAIMON_EXPR_REPLACE, operands[0], operands, COUNT(operands)));
}

/* Older versions of SQLite cut a position to 32 bits. */
static bool read_position(int64_t *out, bound_value v) {
  enum { LARGEST = 1 << 29 };
  const cell number = constant_cell(v);
  *out = number.integer;
  return number.type == SQLITE_INTEGER && *out > -LARGEST && *out < LARGEST;
}

/* Notes that `prefix` is the first `size` characters of `whole`, if that is a time's text. */
static void note_prefix(bound_value *prefix, bound_value whole, size_t size) {
  if (size == 0) {
    return;
  }
  if (whole.prefix_of != NULL) {
    prefix->prefix_of = whole.prefix_of;
    prefix->prefix_size = MIN(size, whole.prefix_size);
  } else if (whole.kind == VALUE_TIME) {
    prefix->prefix_of = whole.expr;
    prefix->prefix_size = size;
  }
}

static bound_value substr_at_computed_positions(binder *b, const bound_call *call) {
  const bound_value start = call->arguments[1];
  const bound_value last = call->arguments[call->count - 1];
  if (start.kind != VALUE_INTEGER || last.kind != VALUE_INTEGER) {
    return binder_decline_expr(b, call->expr);
  }
  const paimon_expr *operands[] = {value_to_text(b, call->arguments[0]), start.expr, last.expr};
  return value_of(VALUE_TEXT,
                  node_like(b, PAIMON_EXPR_SUBSTRING, operands[0], operands, call->count));
}

bound_value bind_substr(binder *b, const bound_call *call) {
  if (!value_is_constant(&call->arguments[1]) ||
      !value_is_constant(&call->arguments[call->count - 1])) {
    return substr_at_computed_positions(b, call);
  }
  int64_t start;
  int64_t length = 0;
  const bool has_length = call->count == 3;
  if (!read_position(&start, call->arguments[1]) ||
      (has_length && (!read_position(&length, call->arguments[2]) || length < 0))) {
    return binder_decline_expr(b, call->expr);
  }
  /* Position 0 is a character before the first, which counts towards the length. */
  if (start == 0) {
    start = 1;
    length = MAX(length - 1, 0);
  }
  const paimon_expr *operands[] = {value_to_text(b, call->arguments[0]), node_integer(b, start),
                                   node_integer(b, length)};
  bound_value result =
      value_of(VALUE_TEXT, node_like(b, PAIMON_EXPR_SUBSTRING, operands[0], operands, call->count));
  if (start == 1 && has_length) {
    note_prefix(&result, call->arguments[0], (size_t)length);
    /* The year of a date. The engine declines the sign of one that has more digits. */
    result.is_numeral = result.prefix_of != NULL && result.prefix_size == strlen("2000") &&
                        paimon_type_kind(result.prefix_of->type) != PAIMON_TIME;
  }
  return result;
}

/* ---- LIKE and GLOB ---- */

static bool is_clean_text(cell text) {
  return text.type == SQLITE_TEXT && memchr(text.bytes, 0, text.size) == NULL &&
         paimon_is_utf8(text.bytes, text.size);
}

/* A pattern such as '2026-03%' on a time asks for a range. Otherwise this returns NULL. */
static const paimon_expr *match_time(binder *b, paimon_expr_op op, bound_value v, cell pattern,
                                     bool is_filter) {
  const char *text = pattern.bytes;
  const size_t size = strspn(text, "0123456789-:. ");
  bound_value prefix = value_null();
  if (size + 1 == pattern.size && text[size] == (op == PAIMON_EXPR_LIKE ? '%' : '*')) {
    note_prefix(&prefix, v, size);
  }
  pattern.size = size;
  return time_compare(b, COLLATION_BINARY, PAIMON_EXPR_EQUAL, prefix, pattern, is_filter);
}

/* `escape` may be NULL. */
static const paimon_expr *match(binder *b, const bound_call *call, bound_value text,
                                bound_value pattern, const bound_value *escape, bool is_filter) {
  const paimon_expr_op op = (paimon_expr_op)call->variant;
  if (pattern.kind == VALUE_NULL && escape == NULL && text.kind != VALUE_BLOB) {
    return pattern.expr;
  }
  const paimon_expr *operands[] = {value_to_text(b, text), value_to_text(b, pattern),
                                   escape != NULL ? value_to_text(b, *escape) : NULL};
  const cell written = constant_cell(value_of(VALUE_TEXT, operands[1]));
  const size_t longest = (size_t)sqlite3_limit(b->db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, -1);
  bool is_supported = !binder_failed(b) && is_clean_text(written) && written.size <= longest;
  if (op == PAIMON_EXPR_LIKE && HOST_HAS(compileoption_used) &&
      sqlite3_compileoption_used("CASE_SENSITIVE_LIKE")) {
    is_supported = false;
  }
  if (escape != NULL) {
    /* An escape that is also a wildcard has rules of its own. */
    const cell character = constant_cell(value_of(VALUE_TEXT, operands[2]));
    is_supported = is_supported && is_clean_text(character) && character.size == 1 &&
                   strchr("%_", *(const char *)character.bytes) == NULL;
  }
  if (!is_supported) {
    return binder_decline_expr(b, call->expr).expr;
  }
  const paimon_expr *range = escape == NULL ? match_time(b, op, text, written, is_filter) : NULL;
  return range != NULL ? range
                       : node_like(b, op, value_null().expr, operands, escape != NULL ? 3 : 2);
}

/* The functions take the pattern first. */
bound_value bind_like_function(binder *b, const bound_call *call) {
  const bound_value *v = call->arguments;
  return value_of(VALUE_INTEGER, match(b, call, v[1], v[0], call->count > 2 ? &v[2] : NULL, false));
}

const paimon_expr *bind_like_operator(binder *b, scope *s, const sql_expr *expr, bool is_filter) {
  const bool is_like = strcmp(expr->name, "like") == 0;
  if (!is_like && (strcmp(expr->name, "glob") != 0 || expr->argument_count > 2)) {
    return binder_decline_expr(b, expr).expr;
  }
  function_stand_in(b, expr->name, is_like ? "like('','')" : "glob('','')");
  const bound_call call = {expr, bind_arguments(b, s, expr), expr->argument_count,
                           is_like ? PAIMON_EXPR_LIKE : PAIMON_EXPR_GLOB};
  const bound_value *v = call.arguments;
  return v != NULL ? match(b, &call, v[0], v[1], call.count > 2 ? &v[2] : NULL, is_filter)
                   : value_null().expr;
}
