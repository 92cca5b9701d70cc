#include "ext/plan/comparison.h"

#include <math.h>

#include "ext/plan/stored_order.h"
#include "ext/values/numeric_text.h"
#include "ext/values/time_collation.h"

#define EQ SQLITE_INDEX_CONSTRAINT_EQ
#define NE SQLITE_INDEX_CONSTRAINT_NE
#define LT SQLITE_INDEX_CONSTRAINT_LT
#define LE SQLITE_INDEX_CONSTRAINT_LE
#define GT SQLITE_INDEX_CONSTRAINT_GT
#define GE SQLITE_INDEX_CONSTRAINT_GE

/* The values that a comparison allows, as predicates to be joined by OR. Each allow_ function adds
 * some. Single values are gathered in `points`, and become one IN at the end. */
typedef struct choices {
  const operand *column;
  paimon_predicate **parts;
  size_t part_count;
  paimon_literal *points;
  size_t point_count;
  sqlite3_value **values; /* Copies of the SQL values, which own the bytes of the points. */
  size_t value_count;
  size_t capacity;
  bool unknown; /* We cannot tell which rows match, so there will be no predicate. */
  sqlite3_stmt *echo;
  paimon_error *err;
} choices;

enum { MOST_PARTS_OF_A_VALUE = 3 };

bool is_utf8(sqlite3 *db) {
  sqlite3_stmt *statement = NULL;
  const bool utf8 = sqlite3_prepare_v2(db, "SELECT ''", -1, &statement, NULL) == SQLITE_OK &&
                    sqlite3_step(statement) == SQLITE_ROW &&
                    sqlite3_value_encoding(sqlite3_column_value(statement, 0)) == SQLITE_UTF8;
  sqlite3_finalize(statement);
  return utf8;
}

/* Reallocates the array that `array` points to, and leaves it as it was on failure. */
static bool resize(void *array, size_t count, size_t size) {
  void *grown = realloc(*(void **)array, count * size);
  if (grown != NULL) {
    *(void **)array = grown;
  }
  return grown != NULL;
}

/* Makes room for what one more value can add, and for the IN at the end. */
static paimon_status make_room(choices *c) {
  if (c->value_count < c->capacity) {
    return PAIMON_OK;
  }
  const size_t capacity = 2 * c->capacity + 1;
  if (!resize(&c->parts, MOST_PARTS_OF_A_VALUE * capacity + 1, sizeof *c->parts) ||
      !resize(&c->points, capacity, sizeof *c->points) ||
      !resize(&c->values, capacity, sizeof *c->values)) {
    return no_memory(c->err);
  }
  c->capacity = capacity;
  return PAIMON_OK;
}

static paimon_status test(paimon_predicate **out, const choices *c, paimon_operator op,
                          paimon_literal literal) {
  return paimon_predicate_new(out, c->column->opened, c->column->position, op, &literal,
                              op > PAIMON_IN, c->err);
}

static paimon_status allow(choices *c, paimon_operator op, paimon_literal literal) {
  if (op == PAIMON_EQUAL) {
    c->points[c->point_count++] = literal;
    return PAIMON_OK;
  }
  return test(&c->parts[c->part_count++], c, op, literal);
}

static paimon_status allow_null(choices *c) {
  TRY(allow(c, PAIMON_IS_NULL, (paimon_literal){0}));
  return c->column->shown == FORM_REAL ? allow(c, PAIMON_IS_NAN, (paimon_literal){0}) : PAIMON_OK;
}

static paimon_status allow_not_null(choices *c) {
  return allow(c, c->column->shown == FORM_REAL ? PAIMON_GREATER_OR_EQUAL : PAIMON_IS_NOT_NULL,
               (paimon_literal){.real = -INFINITY});
}

/* Allows the stored integers from `start` up to, but not including, `end`. */
static paimon_status allow_range(choices *c, paimon_int128 start, paimon_int128 end) {
  if (end <= start + 1) {
    return end <= start ? PAIMON_OK : allow(c, PAIMON_EQUAL, (paimon_literal){.integer = start});
  }
  paimon_predicate *ends[2] = {0};
  paimon_status status;
  STEP(test(&ends[0], c, PAIMON_GREATER_OR_EQUAL, (paimon_literal){.integer = start}));
  STEP(test(&ends[1], c, PAIMON_LESS, (paimon_literal){.integer = end}));
  STEP(paimon_predicate_and(&c->parts[c->part_count++], ends, 2, c->err));

done:
  paimon_predicate_free(ends[0]);
  paimon_predicate_free(ends[1]);
  return status;
}

static paimon_operator operator_of(int op) {
  switch (op) {
    case NE:
      return PAIMON_NOT_EQUAL;
    case LT:
      return PAIMON_LESS;
    case LE:
      return PAIMON_LESS_OR_EQUAL;
    case GT:
      return PAIMON_GREATER;
    case GE:
      return PAIMON_GREATER_OR_EQUAL;
    default:
      return PAIMON_EQUAL;
  }
}

/* Allows the stored integers for which `stored op value` holds. `ties` is the range of stored
 * integers that equal the value. */
static paimon_status allow_around(choices *c, int op, span ties) {
  if (op == EQ) {
    return allow_range(c, ties.start, ties.end);
  }
  if (op == LT || op == LE || op == NE) {
    TRY(allow(c, PAIMON_LESS, (paimon_literal){.integer = op == LE ? ties.end : ties.start}));
  }
  return op == LT || op == LE
             ? PAIMON_OK
             : allow(c, PAIMON_GREATER_OR_EQUAL,
                     (paimon_literal){.integer = op == GE ? ties.start : ties.end});
}

/* The same, but the rows equal to the value always pass, since only SQLite can judge those. */
static paimon_status allow_around_and_ties(choices *c, int op, span ties) {
  return op == NE ? allow_not_null(c) : allow_around(c, op == LT ? LE : op == GT ? GE : op, ties);
}

/* Allows dates or times by comparing the bytes of their text. */
static paimon_status allow_time_text(choices *c, int op, const cell *value, bool as_prefix) {
  const span plain = stored_plain_times(c->column->type);
  const span ties = stored_ties_of_text(c->column->type, value, as_prefix);
  const bool below = op == LT || op == LE;
  /* `plain` is the years 0 to 9999, or 00:00 to 24:00. Outside it, text order is not time order: a
   * signed year sorts before any digit, and a TIME may sort anywhere. If any value outside might
   * match, allow them all. */
  const bool is_time = paimon_type_kind(c->column->type) == PAIMON_TIME;
  const uint8_t lead = value->size > 0 ? *(const uint8_t *)value->bytes : 0;
  if (below || lead < '0' || (is_time && (op != EQ || ties.start + 1 != ties.end))) {
    TRY(allow(c, PAIMON_LESS, (paimon_literal){.integer = plain.start}));
    TRY(allow(c, PAIMON_GREATER_OR_EQUAL, (paimon_literal){.integer = plain.end}));
  }
  const paimon_int128 edge = op == LT || op == GE ? ties.start : ties.end;
  return op == EQ ? allow_range(c, ties.start, ties.end)
         : below  ? allow_range(c, plain.start, edge)
                  : allow_range(c, edge, plain.end);
}

/* Allows dates or times as the collation paimon_time compares them. */
static paimon_status allow_time(choices *c, int op, const cell *value) {
  time_key_room room;
  const cell key = time_key(&room, value);
  return paimon_type_kind(c->column->type) == PAIMON_TIME
             ? allow_time_text(c, op, &key, false)
             : allow_around(c, op, stored_ties_of_moment(c->column->type, &key));
}

static paimon_status allow_real(choices *c, int op, const cell *value) {
  const paimon_literal nearest = {.real = cell_to_double(value)};
  /* Above 0 if the value is an integer that was rounded up, and below 0 if it was rounded down. */
  const int rounding =
      cell_compare_numbers(&(cell){.type = SQLITE_FLOAT, .real = nearest.real}, value);
  if (rounding == 0) {
    return allow(c, operator_of(op), nearest);
  }
  if (op == EQ || op == NE) {
    return op == EQ ? PAIMON_OK : allow_not_null(c);
  }
  if (op == LT || op == LE) {
    return allow(c, rounding < 0 ? PAIMON_LESS_OR_EQUAL : PAIMON_LESS, nearest);
  }
  return allow(c, rounding > 0 ? PAIMON_GREATER_OR_EQUAL : PAIMON_GREATER, nearest);
}

/* Gives the digits of a value: those typed, or 15 for a REAL. `room` must outlive `*out`. */
static bool digits_of(numeric_text *out, printed_real *room, const cell *value) {
  if (value->type == SQLITE_TEXT) {
    return numeric_text_parse(out, value->bytes, value->size);
  }
  if (value->type == SQLITE_INTEGER) {
    sqlite3_snprintf(sizeof room->text, room->text, "%lld", (long long)value->integer);
  } else {
    *room = print_real(value->real);
  }
  return numeric_text_parse(out, room->text, strlen(room->text));
}

/* For a decimal column that is shown as a number, where several stored decimals may round to
 * `number`. If SQLite rechecks the rows, we let all of those through, and xColumn fails on any that
 * must not be rounded. If it does not (TERM_OMITTED), we compare by exact digits in a write, or
 * where whole digits are at stake. `given` is `number` before it got numeric affinity. */
static paimon_status allow_decimal(choices *c, const term *t, int op, const cell *number,
                                   const cell *given) {
  const paimon_type *type = c->column->type;
  const span ties = stored_ties_of_number(type, number);
  if (!(t->uses & TERM_OMITTED)) {
    return ties.end - ties.start > 1 ? allow_around_and_ties(c, op, ties)
                                     : allow_around(c, op, ties);
  }
  printed_real room;
  numeric_text digits;
  const int32_t scale = paimon_type_scale(type);
  const bool by_digits =
      (given->type != SQLITE_FLOAT || (scale > 0 && decimals_share_double(given->real, scale))) &&
      (c->column->writes_paimon || decimal_loss(ties.start, scale) == LOSES_WHOLE_DIGITS);
  return allow_around(
      c, op,
      by_digits && digits_of(&digits, &room, given) ? stored_ties_of_digits(type, &digits) : ties);
}

static paimon_status allow_number(choices *c, const term *t, int op, const cell *value,
                                  const cell *given) {
  /* Text and blobs sort above every number. */
  if (value->type == SQLITE_TEXT || value->type == SQLITE_BLOB) {
    return op == LT || op == LE || op == NE ? allow_not_null(c) : PAIMON_OK;
  }
  if (c->column->shown == FORM_REAL) {
    return allow_real(c, op, value);
  }
  return c->column->shown == FORM_INTEGER
             ? allow_around(c, op, stored_ties_of_number(c->column->type, value))
             : allow_decimal(c, t, op, value, given);
}

/* For a decimal column that is shown as text. SQLite compares it with a number either as text of 15
 * digits or as doubles, and does not tell us which. So we allow a margin that covers both. */
static paimon_status allow_text_decimal(choices *c, const term *t, int op, const cell *value) {
  const paimon_type *type = c->column->type;
  const bool is_number = value->type == SQLITE_INTEGER || value->type == SQLITE_FLOAT;
  const double number = is_number ? cell_to_double(value) : 0;
  numeric_text digits;
  if ((op != EQ && !(t->uses & TERM_CONSTANT)) || isinf(number)) {
    c->unknown = true;
  } else if (is_number) {
    const double margin = fabs(number) * SAME_AS_TEXT;
    const cell low = {.type = SQLITE_FLOAT, .real = number - margin};
    const cell high = {.type = SQLITE_FLOAT, .real = number + margin};
    return allow_around_and_ties(
        c, op,
        (span){stored_ties_of_number(type, &low).start, stored_ties_of_number(type, &high).end});
  } else if (value->type == SQLITE_TEXT && numeric_text_parse(&digits, value->bytes, value->size)) {
    return allow_around(c, op, stored_ties_of_digits(type, &digits));
  } else {
    c->unknown |= op != EQ;
  }
  return PAIMON_OK;
}

static paimon_status allow_text(choices *c, const term *t, int op, cell value) {
  const bool temporal = c->column->shown == FORM_TEMPORAL;
  if (is_pattern_match(op)) {
    /* LIKE ignores case, so its prefix has only the characters of a time that are not letters. */
    value.size = op == SQLITE_INDEX_CONSTRAINT_GLOB ? strcspn(value.bytes, "*?[")
                                                    : strspn(value.bytes, "0123456789+-:. ");
    return temporal ? allow_time_text(c, EQ, &value, true)
                    : allow(c, PAIMON_STARTS_WITH,
                            (paimon_literal){.bytes = value.bytes, .size = value.size});
  }
  /* If the value comes from a column with numeric affinity, which we are not told, SQLite turns
   * those of our strings that look like numbers into numbers, and they sort below any text. They
   * all start with a character before ':', so for < and <= we allow every string that does. */
  if (op != EQ && !(t->uses & TERM_CONSTANT)) {
    if (numeric_text_parse(&(numeric_text){0}, value.bytes, value.size)) {
      c->unknown = true;
      return PAIMON_OK;
    }
    if (!temporal && (op == LT || op == LE)) {
      TRY(allow(c, PAIMON_LESS, (paimon_literal){.bytes = ":", .size = 1}));
    }
  }
  if (!temporal) {
    return allow(c, operator_of(op), (paimon_literal){.bytes = value.bytes, .size = value.size});
  }
  /* In (a, b) IN (...), SQLite reports every column with the collation of the first. So we treat
   * each equality as if under paimon_time, even one that is reported as BINARY. */
  return op == EQ || (t->uses & TERM_TIMES) ? allow_time(c, op, &value)
                                            : allow_time_text(c, op, &value, false);
}

/* Gives text numeric affinity. We must not change the caller's value, and recent versions of SQLite
 * crash when asked to convert a copy from sqlite3_value_dup. So we pass the text through a
 * statement, and convert the result. */
static paimon_status text_as_number(cell *value, choices *c, sqlite3_value *text) {
  sqlite3 *db = c->column->db;
  if (c->echo == NULL) {
    TRY(host_status(db, sqlite3_prepare_v2(db, "SELECT ?", -1, &c->echo, NULL), c->err));
  }
  sqlite3_reset(c->echo);
  TRY(host_status(db, sqlite3_bind_value(c->echo, 1, text), c->err));
  TRY(host_status(db, sqlite3_step(c->echo), c->err));
  sqlite3_value *converted = sqlite3_column_value(c->echo, 0);
  if (sqlite3_value_numeric_type(converted) != SQLITE_TEXT) {
    *value = cell_of_value(converted);
  }
  return PAIMON_OK;
}

static paimon_status allow_value(choices *c, const term *t, sqlite3_value *given) {
  paimon_error *err = c->err;
  const form shown = c->column->shown;
  TRY(make_room(c));
  sqlite3_value *copy = sqlite3_value_dup(given);
  ALLOCATED(c->values[c->value_count++] = copy);
  cell value = cell_of_value(copy);
  ALLOCATED(value.bytes);
  const cell before = value;
  if (form_is_number(shown) && value.type == SQLITE_TEXT) {
    TRY(text_as_number(&value, c, given));
  }
  const int op = t->op == SQLITE_INDEX_CONSTRAINT_IS ? EQ : t->op;
  if (value.type == SQLITE_NULL) {
    return t->op == SQLITE_INDEX_CONSTRAINT_IS ? allow_null(c) : PAIMON_OK;
  }
  if (form_is_number(shown)) {
    return allow_number(c, t, op, &value, &before);
  }
  /* Without the collation paimon_decimal, < and > follow text order, which we cannot filter by.
   * That happens when a column declared as a string held decimals in the version being read. */
  if (shown == FORM_EXACT_DECIMAL && (op == EQ || (t->uses & TERM_DECIMALS))) {
    return allow_text_decimal(c, t, op, &value);
  }
  if (shown == FORM_BLOB && value.type == SQLITE_BLOB) {
    return allow(c, operator_of(op), (paimon_literal){.bytes = value.bytes, .size = value.size});
  }
  if ((shown == FORM_STRING || shown == FORM_TEMPORAL) && value.type == SQLITE_TEXT) {
    return allow_text(c, t, op, value);
  }
  /* The value has another type than the column. A blob equals only a blob, and a time never looks
   * like a number. But a number may equal '5', '05' and '5.0', or none of them, depending on an
   * affinity that we are not told. */
  c->unknown |=
      op != EQ || (shown != FORM_BLOB && shown != FORM_TEMPORAL && value.type != SQLITE_BLOB);
  return PAIMON_OK;
}

static paimon_status gather(choices *c, const term *t, sqlite3_value *value) {
  TRY(make_room(c));
  if (is_null_test(t->op)) {
    return t->op == SQLITE_INDEX_CONSTRAINT_ISNULL ? allow_null(c) : allow_not_null(c);
  }
  if (!(t->uses & TERM_LIST)) {
    return allow_value(c, t, value);
  }
  sqlite3_value *item;
  int code = sqlite3_vtab_in_first(value, &item);
  for (; code == SQLITE_OK && !c->unknown; code = sqlite3_vtab_in_next(value, &item)) {
    TRY(allow_value(c, t, item));
  }
  return code == SQLITE_OK || code == SQLITE_DONE
             ? PAIMON_OK
             : fail(c->err, PAIMON_INVALID, "cannot read an IN list: %s", sqlite3_errstr(code));
}

paimon_status comparison_predicate(paimon_predicate **out, const operand *column, const term *t,
                                   sqlite3_value *value, paimon_error *err) {
  choices c = {.column = column, .err = err};
  *out = NULL;
  paimon_status status;
  STEP(gather(&c, t, value));
  if (!c.unknown) {
    STEP(paimon_predicate_new(&c.parts[c.part_count++], column->opened, column->position, PAIMON_IN,
                              c.points, c.point_count, err));
    STEP(paimon_predicate_or(out, c.parts, c.part_count, err));
  }

done:
  for (size_t i = 0; i < c.part_count; i++) {
    paimon_predicate_free(c.parts[i]);
  }
  for (size_t i = 0; i < c.value_count; i++) {
    sqlite3_value_free(c.values[i]);
  }
  sqlite3_finalize(c.echo);
  free(c.parts);
  free(c.points);
  free(c.values);
  return status;
}

/* The rowids that equal a value that is not NULL. If none does, the range is empty and lies where
 * the value would be. */
static rowid_range rowids_equal_to(const cell *value) {
  const cell highest = {.type = SQLITE_INTEGER, .integer = INT64_MAX};
  if (value->type == SQLITE_TEXT || value->type == SQLITE_BLOB ||
      cell_compare_numbers(value, &highest) >= 0) {
    return (rowid_range){INT64_MAX, INT64_MAX};
  }
  if (cell_to_double(value) < 0) {
    return (rowid_range){0, 0};
  }
  if (value->type == SQLITE_INTEGER) {
    return (rowid_range){value->integer, value->integer + 1};
  }
  /* This avoids ceil(), which would make every process load libm. */
  const int64_t whole = (int64_t)value->real;
  return (rowid_range){(double)whole == value->real ? whole : whole + 1, whole + 1};
}

paimon_status comparison_narrow_rowids(rowid_range *range, sqlite3 *db, int op,
                                       sqlite3_value *value, paimon_error *err) {
  choices c = {.column = &(operand){.db = db}, .err = err};
  cell number = {.type = sqlite3_value_type(value)};
  paimon_status status = PAIMON_OK;
  if (number.type == SQLITE_TEXT) {
    status = text_as_number(&number, &c, value);
    sqlite3_finalize(c.echo);
  } else if (number.type != SQLITE_BLOB) {
    number = cell_of_value(value);
  }
  if (number.type == SQLITE_NULL) {
    range->end = 0;
    return status;
  }
  const rowid_range equal = rowids_equal_to(&number);
  if (op != LT && op != LE) {
    range->start = MAX(range->start, op == GT ? equal.end : equal.start);
  }
  if (op != GT && op != GE) {
    range->end = MIN(range->end, op == LT ? equal.start : equal.end);
  }
  return status;
}
