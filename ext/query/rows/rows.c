/* The virtual table behind paimon_rows, and the function paimon_parameters. */
#include "ext/query/rows/rows.h"

#include "ext/query/rows/row_stream.h"

enum {
  MOST_ARGUMENTS = 2 + MOST_PACKS,
  /* A SELECT may itself call paimon_rows. Each level takes some of the stack. */
  MOST_NESTED_CALLS = 16,
  NO_RESULT = UINT8_MAX,
};
_Static_assert((int)POOLED_COLUMNS < (int)NO_RESULT, "the number of a result fits in a byte");

/* One call, with the arguments and the place in a statement that identify it. */
typedef struct rows_call {
  int plan;
  sqlite3_value *arguments[MOST_ARGUMENTS];
  size_t argument_count;
  uint8_t results[POOLED_COLUMNS]; /* The result that each column shows, or NO_RESULT. */
  const column_values *numbers[POOLED_COLUMNS + MOST_ARGUMENTS]; /* See row_stream_numbers. */
  row_stream stream;
} rows_call;

typedef struct rows_cursor {
  sqlite3_vtab_cursor base;
  rows_call *call; /* NULL before the first xFilter. */
} rows_cursor;

typedef struct rows_table {
  sqlite3_vtab base;
  connection *connection;
  int depth;
  rows_cursor *unused; /* The cursor that was opened last, until it is used or closed. */
} rows_table;

/* ---- The table ---- */

static int rows_connect(sqlite3 *db, void *aux, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **message) {
  (void)argc;
  (void)argv;
  (void)message;
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(");
  pools_declare(text);
  sqlite3_str_appendall(text, "_paimon_sql HIDDEN,_paimon_layout HIDDEN");
  for (int i = 1; i <= MOST_PACKS; i++) {
    sqlite3_str_appendf(text, ",_paimon_pack%d HIDDEN", i);
  }
  sqlite3_str_appendall(text, ")");
  char *sql = sqlite3_str_finish(text);
  const int code = sql != NULL ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  TRY_SQLITE(code);
  rows_table *t = calloc(1, sizeof *t);
  if (t == NULL) {
    return SQLITE_NOMEM;
  }
  sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  t->connection = connection_retain(aux);
  *out = &t->base;
  return SQLITE_OK;
}

static int rows_disconnect(sqlite3_vtab *vtab) {
  connection_release(((rows_table *)vtab)->connection);
  free(vtab);
  return SQLITE_OK;
}

static const char *literal_argument(sqlite3_index_info *info, int constraint) {
  sqlite3_value *value = NULL;
  return sqlite3_vtab_rhs_value(info, constraint, &value) == SQLITE_OK &&
                 sqlite3_value_type(value) == SQLITE_TEXT
             ? (const char *)sqlite3_value_text(value)
             : NULL;
}

/* The line that EXPLAIN QUERY PLAN shows. */
static int explain(sqlite3_index_info *info, int sql_constraint, int layout_constraint) {
  const char *sql = literal_argument(info, sql_constraint);
  const char *shape = literal_argument(info, layout_constraint);
  if (sql == NULL || shape == NULL) {
    return SQLITE_OK;
  }
  const bool is_partial = strncmp(shape, "partial ", strlen("partial ")) == 0;
  info->idxStr = sqlite3_mprintf("%s: %s", is_partial ? "engine, partial groups" : "engine", sql);
  info->needToFreeIdxStr = true;
  return info->idxStr != NULL ? SQLITE_OK : SQLITE_NOMEM;
}

/* xFilter gets the arguments in order. idxNum is a number that no other plan has. */
static int rows_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  int constraints[MOST_ARGUMENTS];
  int count = 0;
  for (; count < MOST_ARGUMENTS; count++) {
    bool is_given = false;
    constraints[count] = -1;
    for (int i = 0; i < info->nConstraint; i++) {
      const struct sqlite3_index_constraint *c = &info->aConstraint[i];
      if (c->iColumn == POOLED_COLUMNS + count && c->op == SQLITE_INDEX_CONSTRAINT_EQ) {
        is_given = true;
        constraints[count] = c->usable ? i : constraints[count];
      }
    }
    if (!is_given) {
      break;
    }
    if (constraints[count] < 0) {
      return SQLITE_CONSTRAINT;
    }
    info->aConstraintUsage[constraints[count]].argvIndex = count + 1;
    info->aConstraintUsage[constraints[count]].omit = true;
  }
  info->idxNum = (int)(++((rows_table *)vtab)->connection->plan_count & INT32_MAX);
  /* The high cost puts this table first in a join, where its rows are read only once. */
  info->estimatedCost = count >= 2 ? 1e9 : 1e30;
  info->estimatedRows = 1000;
  return count >= 2 ? explain(info, constraints[0], constraints[1]) : SQLITE_OK;
}

/* ---- Calls ---- */

static void call_free(rows_call *call) {
  if (call == NULL) {
    return;
  }
  row_stream_close(&call->stream);
  for (size_t i = 0; i < call->argument_count; i++) {
    sqlite3_value_free(call->arguments[i]);
  }
  free(call);
}

static bool call_is(const rows_call *call, int plan, sqlite3_value **values, size_t count) {
  bool is_same = call != NULL && call->plan == plan && call->argument_count == count;
  for (size_t i = 0; is_same && i < count; i++) {
    const cell a = cell_of_value(call->arguments[i]);
    const cell b = cell_of_value(values[i]);
    is_same = a.type == b.type && (a.type == SQLITE_TEXT || a.type == SQLITE_BLOB) &&
              a.bytes != NULL && b.bytes != NULL && cell_compare_bytes(&a, &b) == 0;
  }
  return is_same;
}

static paimon_status call_start(rows_cursor *c, int plan, sqlite3_value **values, size_t count,
                                paimon_error *err) {
  const bool is_repeated = call_is(c->call, plan, values, count);
  if (is_repeated && c->call->stream.keeps_rows) {
    return row_stream_rewind(&c->call->stream, err);
  }
  call_free(c->call);
  rows_call *call = c->call = calloc(1, sizeof *call);
  ALLOCATED(call);
  call->plan = plan;
  for (; call->argument_count < count; call->argument_count++) {
    ALLOCATED(call->arguments[call->argument_count] =
                  sqlite3_value_dup(values[call->argument_count]));
  }
  connection *host = ((rows_table *)c->base.pVtab)->connection;
  TRY(row_stream_open(&call->stream, host, call->arguments, count, is_repeated, err));
  memset(call->results, NO_RESULT, sizeof call->results);
  for (size_t i = 0; i < call->stream.shape.count; i++) {
    const size_t column = call->stream.shape.items[i].column;
    call->results[column] = (uint8_t)i;
    call->numbers[column] = row_stream_numbers(&call->stream, i);
  }
  return PAIMON_OK;
}

/* ---- Cursors ---- */

static int rows_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  rows_table *t = (rows_table *)vtab;
  rows_cursor *c = calloc(1, sizeof *c);
  if (c == NULL) {
    return SQLITE_NOMEM;
  }
  pins_enter(t->connection);
  t->unused = c;
  *out = &c->base;
  return SQLITE_OK;
}

static int rows_close(sqlite3_vtab_cursor *base) {
  rows_cursor *c = (rows_cursor *)base;
  rows_table *t = (rows_table *)base->pVtab;
  rows_cursor *heir = t->unused;
  t->unused = NULL;
  /* For each run of a correlated subquery, SQLite may open a new cursor and then close the old one.
   * So the new one inherits the rows. If it turns out to have another plan, it drops them. */
  if (heir != NULL && heir != c) {
    heir->call = c->call;
  } else {
    call_free(c->call);
  }
  watcher_end_reading(t->connection);
  pins_leave(t->connection);
  free(c);
  return SQLITE_OK;
}

static int rows_filter(sqlite3_vtab_cursor *base, int plan, const char *text, int argc,
                       sqlite3_value **argv) {
  (void)text;
  rows_cursor *c = (rows_cursor *)base;
  rows_table *t = (rows_table *)base->pVtab;
  paimon_error err;
  t->unused = NULL;
  t->depth++;
  const paimon_status status =
      t->depth > MOST_NESTED_CALLS
          ? fail(&err, PAIMON_INVALID, "calls of paimon_rows are nested too deeply")
          : call_start(c, plan, argv, (size_t)argc, &err);
  t->depth--;
  const int code =
      row_stream_report(c->call != NULL ? &c->call->stream : NULL, base->pVtab, status, &err);
  if (status != PAIMON_OK) {
    call_free(c->call);
    c->call = NULL;
  }
  return code;
}

static __attribute__((noinline)) int fetch(rows_cursor *c) {
  rows_table *t = (rows_table *)c->base.pVtab;
  paimon_error err;
  t->depth++;
  const paimon_status status = row_stream_fetch(&c->call->stream, &err);
  t->depth--;
  return row_stream_report(&c->call->stream, &t->base, status, &err);
}

static int rows_next(sqlite3_vtab_cursor *base) {
  rows_cursor *c = (rows_cursor *)base;
  return row_stream_advance(&c->call->stream) ? SQLITE_OK : fetch(c);
}

static int rows_eof(sqlite3_vtab_cursor *base) {
  const rows_call *call = ((rows_cursor *)base)->call;
  return call == NULL || call->stream.is_at_end;
}

static __attribute__((noinline)) int any_column(rows_call *call, sqlite3_context *context,
                                                int column) {
  if (column < POOLED_COLUMNS) {
    if (call->results[column] != NO_RESULT) {
      row_stream_give(&call->stream, context, call->results[column]);
    }
  } else if ((size_t)(column - POOLED_COLUMNS) < call->argument_count) {
    sqlite3_result_value(context, call->arguments[column - POOLED_COLUMNS]);
  }
  return SQLITE_OK;
}

static int rows_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  rows_call *call = ((rows_cursor *)base)->call;
  const column_values *numbers = call->numbers[column];
  const size_t row = call->stream.row;
  if (numbers == NULL || view_is_null(&numbers->view, row)) {
    return any_column(call, context, column);
  }
  /* Another thread has written these values, so they are seldom in this processor's cache. */
  __builtin_prefetch((const int64_t *)numbers->view.values + row + 16);
  if (numbers->shown == FORM_INTEGER) {
    sqlite3_result_int64(context, ((const int64_t *)numbers->view.values)[row]);
  } else {
    sqlite3_result_double(context, ((const double *)numbers->view.values)[row]);
  }
  return SQLITE_OK;
}

static int rows_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  *out = ((rows_cursor *)base)->call->stream.row_number;
  return SQLITE_OK;
}

/* ---- Installing and checking ---- */

/* Packs its arguments into one blob. They cannot be arguments of paimon_rows themselves: SQLite may
 * test such an argument against its hidden column with =, and a NULL would then lose every row. */
static void parameters_function(sqlite3_context *context, int argc, sqlite3_value **argv) {
  record pack = {0};
  paimon_error err;
  paimon_status status =
      argc > 0 ? PAIMON_OK : fail(&err, PAIMON_INVALID, "usage: paimon_parameters(value, ...)");
  for (int i = 0; status == PAIMON_OK && i < argc; i++) {
    const cell value = cell_of_value(argv[i]);
    status = value.bytes != NULL ? record_append_exactly(&pack, &value, &err) : no_memory(&err);
  }
  if (status == PAIMON_OK) {
    sqlite3_result_blob64(context, pack.data, pack.size, SQLITE_TRANSIENT);
  }
  report_to_function(context, status, &err);
  free(pack.data);
}

int rows_install(connection *c) {
  static const sqlite3_module module = {.xConnect = rows_connect,
                                        .xBestIndex = rows_best_index,
                                        .xDisconnect = rows_disconnect,
                                        .xOpen = rows_open,
                                        .xClose = rows_close,
                                        .xFilter = rows_filter,
                                        .xNext = rows_next,
                                        .xEof = rows_eof,
                                        .xColumn = rows_column,
                                        .xRowid = rows_rowid};
  TRY_SQLITE(sqlite3_create_module_v2(c->db, "paimon_rows", &module, connection_retain(c),
                                      connection_release));
  return sqlite3_create_function(c->db, "paimon_parameters", -1,
                                 SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
                                 parameters_function, NULL, NULL);
}

paimon_status rows_check(builtins *host, const char *sql, const char *layout_text,
                         paimon_error *err) {
  layout shape;
  sql_statement *statement;
  TRY(layout_parse(&shape, layout_text, err));
  TRY(sql_statement_read(&statement, host->connection, sql, err));
  const paimon_status status = bind_check_select(host, statement, &shape, err);
  sql_statement_free(statement);
  return status;
}
