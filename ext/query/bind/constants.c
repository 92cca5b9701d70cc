/* Binds the parts of a query that do not depend on any row. SQLite evaluates them, so they can use
 * any of its functions, and a real literal has the very bits that SQLite's parser gives it. */
#include <math.h>

#include "ext/query/bind/binder.h"
#include "ext/query/syntax/print.h"

/* An aggregate of a later SQLite would look like a scalar function to the parser. It knows min and
 * max, which can be either. */
static bool is_pure_call(binder *b, const sql_expr *call) {
  return builtins_have_pure(b->host, call->name) &&
         (!builtins_may_aggregate(b->host, call->name) || strcmp(call->name, "min") == 0 ||
          strcmp(call->name, "max") == 0);
}

bool constant_is(binder *b, const sql_expr *expr) {
  if (!binder_step(b)) {
    return false;
  }
  switch (expr->kind) {
    case SQL_COLUMN:
    case SQL_AGGREGATE:
    case SQL_WINDOW_CALL:
    case SQL_OTHER:
    case SQL_ROW:
    case SQL_EXISTS:
    case SQL_SUBQUERY:
    case SQL_IN_SELECT:
      return false;
    default:
      break;
  }
  for (size_t i = 0; i < expr->argument_count; i++) {
    if (!constant_is(b, expr->arguments[i])) {
      return false;
    }
  }
  return (expr->kind != SQL_FUNCTION && expr->kind != SQL_LIKE) || is_pure_call(b, expr);
}

static bool is_not_parameter(sql_expr *expr, void *unused) {
  (void)unused;
  return expr->kind != SQL_PARAMETER;
}

static bool lacks_value(const binder *b, const sql_expr *expr) {
  return b->is_checking && !sql_walk_expr((sql_expr *)expr, is_not_parameter, NULL);
}

static bool read_short_integer(cell *out, sql_span digits) {
  enum { MOST_SAFE_DIGITS = 18 };
  *out = (cell){.type = SQLITE_INTEGER};
  for (size_t i = 0; i < digits.size; i++) {
    if (i == MOST_SAFE_DIGITS || digits.start[i] < '0' || digits.start[i] > '9') {
      return false;
    }
    out->integer = 10 * out->integer + (digits.start[i] - '0');
  }
  return true;
}

/* Reads a constant that needs no help from SQLite. */
static bool read_literal(cell *out, const binder *b, const sql_expr *expr) {
  *out = (cell){.type = SQLITE_NULL};
  switch (expr->kind) {
    case SQL_NULL:
      return true;
    case SQL_NUMBER:
      return read_short_integer(out, expr->span);
    case SQL_STRING:
      *out = (cell){.type = SQLITE_TEXT, .bytes = expr->name, .size = strlen(expr->name)};
      return true;
    case SQL_BOOLEAN:
      *out = (cell){.type = SQLITE_INTEGER, .integer = expr->number};
      return true;
    case SQL_PARAMETER:
      if ((size_t)expr->number <= b->parameter_count) {
        *out = b->parameters[expr->number - 1];
      }
      return true;
    default:
      return false;
  }
}

/* Gives the cell a copy of its bytes that lasts as long as the binder's arena. */
static cell keep(binder *b, cell value) {
  if (value.type != SQLITE_TEXT && value.type != SQLITE_BLOB) {
    return value;
  }
  char *copy = binder_allocate(b, value.size + 1, 1);
  if (copy == NULL || value.bytes == NULL) {
    paimon_error err;
    binder_accept(b, no_memory(&err), &err);
    return (cell){.type = SQLITE_NULL};
  }
  value.bytes = memcpy(copy, value.bytes, value.size);
  return value;
}

static bound_value value_of_cell(binder *b, cell value) {
  value = keep(b, value);
  switch (value.type) {
    case SQLITE_INTEGER:
      return value_of(VALUE_INTEGER, node_integer(b, value.integer));
    case SQLITE_FLOAT:
      return isnan(value.real) ? value_null() : value_of(VALUE_REAL, node_real(b, value.real));
    case SQLITE_TEXT:
      return value_of(VALUE_TEXT, node_bytes(b, value.bytes, value.size));
    case SQLITE_BLOB:
      return value_of(VALUE_BLOB, node_bytes(b, value.bytes, value.size));
    default:
      return value_null();
  }
}

cell constant_cell(bound_value constant) {
  const paimon_literal *literal = &constant.expr->constant;
  if (!value_is_constant(&constant)) {
    return (cell){.type = SQLITE_NULL, .bytes = ""};
  }
  if (constant.kind == VALUE_INTEGER) {
    return (cell){.type = SQLITE_INTEGER, .integer = (int64_t)literal->integer, .bytes = ""};
  }
  if (constant.kind == VALUE_REAL) {
    return (cell){.type = SQLITE_FLOAT, .real = literal->real, .bytes = ""};
  }
  return (cell){.type = constant.kind == VALUE_BLOB ? SQLITE_BLOB : SQLITE_TEXT,
                .bytes = literal->bytes,
                .size = literal->size};
}

/* Runs `SELECT results` up to its one row. The caller finalizes the statement, which is NULL after
 * a failure. An ordinary error only declines, since SQLite might never reach that expression. */
static sqlite3_stmt *select_row(binder *b, const char *results, const cell *parameters,
                                size_t count) {
  sqlite3_stmt *statement = NULL;
  paimon_error err;
  paimon_status status;
  if (binder_failed(b)) {
    return NULL;
  }
  STEP(host_prepare(&statement, b->db, &err, "SELECT %s", results));
  count = MIN(count, (size_t)sqlite3_bind_parameter_count(statement));
  for (size_t i = 0; i < count; i++) {
    STEP(host_status(b->db, cell_bind(statement, (int)i + 1, &parameters[i]), &err));
  }
  const int code = sqlite3_step(statement);
  if (code == SQLITE_ROW) {
    return statement;
  }
  status = code == SQLITE_DONE ? fail(&err, PAIMON_INVALID, "there is no row")
                               : host_status(b->db, code, &err);

done:
  sqlite3_finalize(statement);
  if (status == PAIMON_INVALID) {
    binder_decline(b, "a constant cannot be evaluated: %s", err.message);
  }
  binder_accept(b, status, &err);
  return NULL;
}

static bound_value apply(binder *b, const char *sql, bound_value constant, bool is_numeric) {
  const cell given = constant_cell(constant);
  sqlite3_stmt *statement = select_row(b, sql, &given, 1);
  if (statement == NULL) {
    return value_null();
  }
  sqlite3_value *result = sqlite3_column_value(statement, 0);
  if (is_numeric) {
    sqlite3_value_numeric_type(result);
  }
  const bound_value converted = value_of_cell(b, cell_of_value(result));
  sqlite3_finalize(statement);
  return converted;
}

bound_value constant_apply(binder *b, const char *sql, bound_value constant) {
  return apply(b, sql, constant, false);
}

bound_value constant_with_numeric_affinity(binder *b, bound_value constant) {
  return apply(b, "?1", constant, true);
}

/* ---- Evaluating all the constants of a query together ---- */

static void collect_select(binder *b, const sql_select *select);

static bool collect(sql_expr *expr, void *state) {
  binder *b = state;
  evaluated_constant found = {.expr = expr};
  if (!constant_is(b, expr)) {
    sql_each_child(expr, collect, b);
    collect_select(b, expr->select);
  } else if (!read_literal(&found.value, b, expr) && !lacks_value(b, expr)) {
    APPEND(b, b->constants, b->constant_count, found);
  }
  return !binder_failed(b);
}

static void collect_select(binder *b, const sql_select *select) {
  if (select == NULL || !binder_step(b)) {
    return;
  }
  sql_each_clause(select, collect, b);
  for (size_t i = 0; i < select->source_count; i++) {
    collect_select(b, select->sources[i]->select);
  }
}

static char *list_constants(const binder *b) {
  sqlite3_str *list = sqlite3_str_new(NULL);
  bool is_whole = true;
  for (size_t i = 0; is_whole && i < b->constant_count; i++) {
    char *text = sql_expr_text(b->constants[i].expr);
    is_whole = text != NULL;
    sqlite3_str_appendf(list, "%s%s", i > 0 ? "," : "", text);
    sqlite3_free(text);
  }
  char *text = sqlite3_str_finish(list);
  if (!is_whole) {
    sqlite3_free(text);
    return NULL;
  }
  return text;
}

void constants_evaluate(binder *b, const sql_select *select, const sql_expr *expr) {
  if (select != NULL) {
    collect_select(b, select);
  } else {
    collect((sql_expr *)expr, b);
  }
  if (b->constant_count == 0 || binder_failed(b)) {
    return;
  }
  char *list = list_constants(b);
  if (list == NULL) {
    b->status = no_memory(b->err);
    return;
  }
  sqlite3_stmt *statement = select_row(b, list, b->parameters, b->parameter_count);
  evaluated_constant *constants = (evaluated_constant *)b->constants;
  for (size_t i = 0; statement != NULL && i < b->constant_count; i++) {
    constants[i].value = keep(b, cell_of_value(sqlite3_column_value(statement, (int)i)));
  }
  sqlite3_finalize(statement);
  sqlite3_free(list);
}

bound_value constant_bind(binder *b, const sql_expr *expr) {
  if (lacks_value(b, expr)) {
    return (bound_value){.kind = VALUE_INTEGER, .expr = node_integer(b, 1), .is_placeholder = true};
  }
  cell literal;
  if (read_literal(&literal, b, expr)) {
    return value_of_cell(b, literal);
  }
  for (size_t i = 0; i < b->constant_count; i++) {
    if (b->constants[i].expr == expr) {
      return value_of_cell(b, b->constants[i].value);
    }
  }
  return binder_decline_expr(b, expr);
}

/* ---- The values of a subquery on an ordinary table ---- */

static bool is_simple_and_pure(sql_expr *expr, void *state) {
  return expr->select == NULL && expr->kind != SQL_COLLATE &&
         ((expr->kind != SQL_FUNCTION && expr->kind != SQL_LIKE) || is_pure_call(state, expr));
}

/* A parameter might be a pointer for a table-valued function, and paimon_parameters drops those. */
static bool can_list(binder *b, const sql_select *select) {
  return sql_walk_select(select, is_simple_and_pure, b) &&
         (sqlite3_stricmp(select->sources[0]->name, "json_each") == 0 ||
          sql_walk_select(select, is_not_parameter, NULL));
}

/* Every value must have the type `wanted`, or be NULL. */
static paimon_status list_values(const bound_value **items, size_t *count, binder *b,
                                 const sql_select *select, int wanted, paimon_error *err) {
  enum { MOST_VALUES = 20000 };
  sql_printer printer = {.text = sqlite3_str_new(NULL)};
  sql_print_select(&printer, select, NULL);
  char *sql = sqlite3_str_finish(printer.text);
  ALLOCATED(sql);
  sqlite3_stmt *statement = NULL;
  paimon_status status;
  STEP(host_prepare(&statement, b->db, err, "%s", sql));
  const size_t given = MIN(b->parameter_count, (size_t)sqlite3_bind_parameter_count(statement));
  for (size_t i = 0; i < given; i++) {
    STEP(host_status(b->db, cell_bind(statement, (int)i + 1, &b->parameters[i]), err));
  }
  int code = SQLITE_DONE;
  while (!binder_failed(b) && (code = sqlite3_step(statement)) == SQLITE_ROW) {
    const cell value = cell_of_value(sqlite3_column_value(statement, 0));
    if (*count == MOST_VALUES || (value.type != wanted && value.type != SQLITE_NULL)) {
      STEP(
          fail(err, PAIMON_UNSUPPORTED, "a subquery has too many values, or some of another type"));
    }
    const bound_value item = value_of_cell(b, value);
    APPEND(b, *items, *count, item);
  }
  status = code == SQLITE_ROW ? PAIMON_OK : host_status(b->db, code, err);

done:
  sqlite3_finalize(statement);
  sqlite3_free(sql);
  return status;
}

/* Unlike a list, a subquery has an affinity and a collation. But the column's collation comes
 * first, and no affinity changes the outcome if the values have the column's own type. */
const paimon_expr *constant_bind_in_select(binder *b, bound_value left, const sql_expr *expr) {
  binder_take_risk(b);
  if ((left.kind != VALUE_INTEGER && !value_is_text(&left)) || !can_list(b, expr->select)) {
    return binder_decline(b, "'%s' is not a Paimon table", expr->select->sources[0]->name).expr;
  }
  if (b->is_checking) {
    return node_test(b, PAIMON_EXPR_IS_NULL, left.expr, NULL); /* Any condition can stand in. */
  }
  const bound_value *items = NULL;
  size_t count = 0;
  paimon_error err;
  const int wanted = left.kind == VALUE_INTEGER ? SQLITE_INTEGER : SQLITE_TEXT;
  const paimon_status status = list_values(&items, &count, b, expr->select, wanted, &err);
  if (status == PAIMON_INVALID) {
    binder_decline(b, "a subquery cannot be evaluated: %s", err.message);
  }
  return binder_accept(b, status, &err) ? bind_in_list(b, left, items, count, false)
                                        : value_null().expr;
}
