#include "ext/query/view/view.h"

#include "ext/plan/replan.h"
#include "ext/plan/row_value_in.h"
#include "ext/query/rows/row_stream.h"
#include "ext/query/view/definition.h"
#include "ext/query/view/filters.h"
#include "ext/query/view/kept_rewrite.h"
#include "ext/query/view/row_index.h"

/* A table's SELECT may read other such tables, or after schema changes even itself. */
enum { MOST_NESTED_VIEWS = 16 };

/* What a connection's paimon_query tables share. */
typedef struct view_module {
  connection *connection;
  int depth; /* How many of them are preparing or running their SELECT. */
} view_module;

typedef struct view_cursor {
  sqlite3_vtab_cursor base;
  row_stream *stream; /* NULL before the first xFilter. */
  int plan_number;    /* The idxNum for which the stream was opened. */
  char *condition;    /* The stream has only the rows that meet this. It may be NULL. */
  row_index *index;   /* If not NULL, it chooses the stream's rows. */
  bool tried_index;
} view_cursor;

typedef struct view {
  sqlite3_vtab base;
  view_module *module;
  connection *connection;
  char *schema;
  char *name;
  char *sql;
  char *declaration; /* NULL if the table could not connect, and `failure` then says why. */
  paimon_error failure;
  kept_rewrite kept;
  /* Set from when a row-value IN has a statement planned again until a scan starts. */
  bool declines_equalities;
  view_cursor *unused; /* The cursor that was opened last, until it is used or closed. */
} view;

static paimon_status check_depth(const view *v, paimon_error *err) {
  return v->module->depth <= MOST_NESTED_VIEWS
             ? PAIMON_OK
             : fail(err, PAIMON_INVALID, "'%s' reads itself, or is nested too deeply", v->name);
}

/* ---- The table ---- */

static int view_disconnect(sqlite3_vtab *vtab) {
  view *v = (view *)vtab;
  kept_rewrite_release(&v->kept);
  sqlite3_free(v->schema);
  sqlite3_free(v->name);
  sqlite3_free(v->sql);
  sqlite3_free(v->declaration);
  connection_release(v->connection);
  free(v);
  return SQLITE_OK;
}

static paimon_status declare(view *v, int count, const char *const *texts, paimon_error *err) {
  sqlite3 *db = v->connection->db;
  TRY(check_depth(v, err));
  TRY(definition_parse(&v->sql, count, texts, err));
  TRY(definition_declare(&v->declaration, v->connection, v->schema, v->sql, err));
  return host_status(db, sqlite3_declare_vtab(db, v->declaration), err);
}

static paimon_status set_up(view *v, int argc, const char *const *argv, bool creating,
                            paimon_error *err) {
  ALLOCATED(v->schema = sqlite3_mprintf("%s", argv[1]));
  ALLOCATED(v->name = sqlite3_mprintf("%s", argv[2]));
  v->module->depth++;
  const paimon_status status = declare(v, argc - 3, argv + 3, err);
  v->module->depth--;
  if (status != PAIMON_OK &&
      (creating || status == PAIMON_NO_MEMORY || status == PAIMON_INTERRUPTED)) {
    return status;
  }
  if (status != PAIMON_OK) {
    /* A table that fails to connect cannot even be dropped. So its queries fail instead. */
    sqlite3 *db = v->connection->db;
    describe_failure(&v->failure, PAIMON_INVALID,
                     "cannot open '%s': %s; once that is mended, run SELECT paimon_refresh()",
                     v->name, err->message);
    sqlite3_free(v->declaration);
    v->declaration = NULL;
    TRY(host_status(db, sqlite3_declare_vtab(db, "CREATE TABLE x(unavailable)"), err));
  }
  table_declare_trust(v->connection, argv[1], v->sql, creating);
  return PAIMON_OK;
}

static int construct(view_module *module, int argc, const char *const *argv, bool creating,
                     sqlite3_vtab **out, char **message) {
  view *v = calloc(1, sizeof *v);
  if (v == NULL) {
    return SQLITE_NOMEM;
  }
  v->module = module;
  v->connection = connection_retain(module->connection);
  paimon_error err;
  const paimon_status status = set_up(v, argc, argv, creating, &err);
  if (status != PAIMON_OK) {
    view_disconnect(&v->base);
    *message = sqlite3_mprintf("%s", err.message);
    return result_code(status);
  }
  *out = &v->base;
  return SQLITE_OK;
}

static int view_create(sqlite3 *db, void *aux, int argc, const char *const *argv,
                       sqlite3_vtab **out, char **message) {
  (void)db;
  return construct(aux, argc, argv, true, out, message);
}

static int view_connect(sqlite3 *db, void *aux, int argc, const char *const *argv,
                        sqlite3_vtab **out, char **message) {
  (void)db;
  return construct(aux, argc, argv, false, out, message);
}

/* Sets the line that EXPLAIN QUERY PLAN shows. */
static paimon_status explain(sqlite3_index_info *info, view *v, paimon_error *err) {
  v->module->depth++;
  const paimon_status status =
      kept_rewrite_make(&v->kept, &info->idxStr, v->connection, v->sql, info->idxNum, err);
  v->module->depth--;
  info->needToFreeIdxStr = true;
  return status == PAIMON_OK ? filters_choose(info, v->kept.keys, !v->declines_equalities, err)
                             : status;
}

/* idxNum is a number that no other plan has. */
static int view_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  view *v = (view *)vtab;
  if (v->declaration == NULL) {
    return report_to_table(vtab, v->failure.status, &v->failure);
  }
  paimon_error err;
  info->idxNum = (int)(++v->connection->plan_count & INT32_MAX);
  /* The high cost puts this table first in a join, where its rows are read only once. */
  info->estimatedCost = 1e9;
  info->estimatedRows = 1000;
  replan_note_planning(v->connection, &(plan){0});
  /* Nobody sees the plans of the statements that another such table prepares. */
  const paimon_status status = v->module->depth == 0 ? explain(info, v, &err) : PAIMON_OK;
  v->connection->last_planned = NULL; /* This table must not be taken for one that it reads. */
  return report_to_table(vtab, status, &err);
}

/* ---- Running the SELECT ---- */

/* SQLite keeps a virtual table's columns until it connects the table again. */
static paimon_status check_columns(const view *v, paimon_error *err) {
  char *declaration;
  TRY(definition_declare(&declaration, v->connection, v->schema, v->sql, err));
  const bool is_same = strcmp(declaration, v->declaration) == 0;
  sqlite3_free(declaration);
  return is_same ? PAIMON_OK
                 : fail(err, PAIMON_INVALID,
                        "the columns of '%s' have changed since the table was opened; run SELECT "
                        "paimon_refresh()",
                        v->name);
}

/* Brings `v->kept` up to date. */
static paimon_status refresh(view *v, int plan_number, paimon_error *err) {
  TRY(check_depth(v, err));
  const bool is_kept = kept_rewrite_holds(&v->kept, v->connection, plan_number);
  if (!is_kept || !v->kept.has_same_columns) {
    TRY(check_columns(v, err));
  }
  /* A SELECT that reads its own table may have replaced what was kept. */
  if (!is_kept || v->kept.plan != plan_number) {
    char *report;
    const paimon_status status =
        kept_rewrite_make(&v->kept, &report, v->connection, v->sql, plan_number, err);
    sqlite3_free(report);
    TRY(status);
  }
  v->kept.has_same_columns = true;
  return PAIMON_OK;
}

static paimon_status prepare_filtered(sqlite3_stmt **out, const view *v, const char *condition,
                                      bool only_marks, paimon_error *err) {
  char *sql = filters_apply(v->sql, v->kept.keys.result_count, condition, only_marks);
  ALLOCATED(sql);
  rewritten result;
  paimon_status status = rewrite_statement(&result, v->connection, sql, err);
  if (status == PAIMON_OK) {
    status = host_prepare(out, v->connection->db, err, "%s", result.sql != NULL ? result.sql : sql);
  }
  rewritten_release(&result);
  sqlite3_free(sql);
  return status;
}

static void close_stream(view_cursor *c) {
  row_index_free(c->index);
  c->index = NULL;
  sqlite3_free(c->condition);
  c->condition = NULL;
  if (c->stream != NULL) {
    row_stream_close(c->stream);
    free(c->stream);
    c->stream = NULL;
  }
}

/* Whether the cursor's rows include all that meet the filters in xFilter's arguments. */
static bool has_rows_for(const view_cursor *c, const char *text, int argc, sqlite3_value **argv) {
  const view *v = (view *)c->base.pVtab;
  char *condition = NULL;
  paimon_error ignored;
  const bool has =
      c->condition == NULL ||
      (filters_condition(&condition, text, v->kept.keys, argc, argv, &ignored) == PAIMON_OK &&
       condition != NULL && strcmp(condition, c->condition) == 0);
  sqlite3_free(condition);
  return has;
}

static paimon_status try_index(view_cursor *c, const char *text, int argc, paimon_error *err) {
  if (c->tried_index) {
    return PAIMON_OK;
  }
  c->tried_index = true;
  const equalities keys = filters_equalities(text, argc);
  return keys.count > 0 ? row_index_new(&c->index, c->stream, &keys, err) : PAIMON_OK;
}

/* A cursor that starts again with other values reads all the rows, and keeps them. */
static paimon_status start(view_cursor *c, int plan_number, const char *text, int argc,
                           sqlite3_value **argv, paimon_error *err) {
  view *v = (view *)c->base.pVtab;
  const bool is_repeated = c->stream != NULL && c->plan_number == plan_number;
  if (is_repeated && c->stream->keeps_rows && has_rows_for(c, text, argc, argv)) {
    TRY(try_index(c, text, argc, err));
    if (c->index != NULL) {
      return row_index_find(c->index, c->stream, argv, err);
    }
    if (c->stream->keeps_rows) {
      return row_stream_rewind(c->stream, err);
    }
  }
  /* A repeated stream gets more memory, so an index that did not fit is worth one more try. */
  c->tried_index &= is_repeated && c->stream->is_repeated;
  close_stream(c);
  c->plan_number = plan_number;
  ALLOCATED(c->stream = calloc(1, sizeof *c->stream));
  TRY(refresh(v, plan_number, err));
  if (!is_repeated && v->kept.keys.result_count > 0) {
    TRY(filters_condition(&c->condition, text, v->kept.keys, argc, argv, err));
  }
  sqlite3_stmt *statement = NULL;
  const paimon_status status = c->condition != NULL
                                   ? prepare_filtered(&statement, v, c->condition, false, err)
                                   : PAIMON_INVALID;
  if (status != PAIMON_INVALID) {
    TRY(status);
  } else {
    /* A SELECT that is at one of SQLite's limits has no room for a filter. */
    sqlite3_free(c->condition);
    c->condition = NULL;
    TRY(host_prepare(&statement, v->connection->db, err, "%s",
                     v->kept.sql != NULL ? v->kept.sql : v->sql));
  }
  return row_stream_of_statement(c->stream, v->connection, statement, is_repeated, err);
}

/* A rowid is a place among all the rows. This reads them up to the current one, and goes on from
 * there with no filter. */
static paimon_status drop_filter(view_cursor *c, paimon_error *err) {
  const view *v = (view *)c->base.pVtab;
  row_stream *stream = c->stream;
  int64_t rows_to_pass = stream->row_number;
  sqlite3_stmt *statement;
  TRY(prepare_filtered(&statement, v, c->condition, true, err));
  sqlite3_free(c->condition);
  c->condition = NULL;
  row_index_free(c->index);
  c->index = NULL;
  c->tried_index = false;
  row_stream_close(stream);
  TRY(row_stream_of_statement(stream, v->connection, statement, false, err));
  while (!stream->is_at_end) {
    const cell *mark = &stream->cells[stream->cell_count - 1];
    if (mark->type == SQLITE_INTEGER && mark->integer != 0 && --rows_to_pass == 0) {
      return PAIMON_OK;
    }
    row_stream_advance(stream);
    TRY(row_stream_fetch(stream, err));
  }
  return fail(err, PAIMON_INVALID, "the rows of '%s' have changed while it was read", v->name);
}

/* ---- Cursors ---- */

static int view_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  view *v = (view *)vtab;
  view_cursor *c = calloc(1, sizeof *c);
  if (c == NULL) {
    return SQLITE_NOMEM;
  }
  pins_enter(v->connection);
  v->unused = c;
  *out = &c->base;
  return SQLITE_OK;
}

static int view_close(sqlite3_vtab_cursor *base) {
  view_cursor *c = (view_cursor *)base;
  view *v = (view *)base->pVtab;
  view_cursor *heir = v->unused;
  v->unused = NULL;
  /* For each run of a correlated subquery, SQLite may open a new cursor and then close the old one.
   * So the new one inherits the rows. If it turns out to have another plan, it drops them. */
  if (heir != NULL && heir != c) {
    heir->stream = c->stream;
    heir->plan_number = c->plan_number;
    heir->condition = c->condition;
    heir->index = c->index;
    heir->tried_index = c->tried_index;
  } else {
    close_stream(c);
  }
  watcher_end_reading(v->connection);
  pins_leave(v->connection);
  free(c);
  return SQLITE_OK;
}

/* A row-value IN looks like equalities, which SQLite tests wrongly if a table takes them. */
static int avoid_row_value_in(view *v, const char *text, int argc, sqlite3_value **argv) {
  const equalities keys = filters_equalities(text, argc);
  uint32_t possible = 0;
  for (size_t i = 0; i < keys.count; i++) {
    if (!sqlite3_value_frombind(argv[keys.arguments[i]])) {
      possible |= (uint32_t)1 << keys.arguments[i];
    }
  }
  v->declines_equalities = false;
  const int code = row_value_in_avoid(&v->base, v->connection, v->schema, v->name, text, possible);
  v->declines_equalities = code == SQLITE_SCHEMA;
  return code;
}

static int view_filter(sqlite3_vtab_cursor *base, int plan_number, const char *text, int argc,
                       sqlite3_value **argv) {
  view_cursor *c = (view_cursor *)base;
  view *v = (view *)base->pVtab;
  paimon_error err;
  v->unused = NULL;
  if (c->stream == NULL || c->plan_number != plan_number) {
    TRY_SQLITE(avoid_row_value_in(v, text, argc, argv));
  }
  v->module->depth++;
  const paimon_status status = start(c, plan_number, text, argc, argv, &err);
  v->module->depth--;
  const int code = row_stream_report(c->stream, &v->base, status, &err);
  if (status != PAIMON_OK) {
    close_stream(c);
  }
  return code;
}

static int view_next(sqlite3_vtab_cursor *base) {
  row_stream *stream = ((view_cursor *)base)->stream;
  row_index *index = ((view_cursor *)base)->index;
  view *v = (view *)base->pVtab;
  if (row_stream_advance(stream)) {
    return SQLITE_OK;
  }
  paimon_error err;
  v->module->depth++;
  const paimon_status status =
      index != NULL ? row_index_next(index, stream, &err) : row_stream_fetch(stream, &err);
  v->module->depth--;
  return row_stream_report(stream, &v->base, status, &err);
}

static int view_eof(sqlite3_vtab_cursor *base) {
  const row_stream *stream = ((view_cursor *)base)->stream;
  return stream == NULL || stream->is_at_end;
}

static int view_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  row_stream_give(((view_cursor *)base)->stream, context, (size_t)column);
  return SQLITE_OK;
}

static int view_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  view_cursor *c = (view_cursor *)base;
  view *v = (view *)base->pVtab;
  paimon_error err;
  v->module->depth++;
  const paimon_status status = c->condition != NULL ? drop_filter(c, &err) : PAIMON_OK;
  v->module->depth--;
  *out = c->stream->row_number;
  return row_stream_report(c->stream, &v->base, status, &err);
}

static void free_module(void *module) {
  connection_release(((view_module *)module)->connection);
  free(module);
}

int view_install(connection *c) {
  static const sqlite3_module methods = {.xCreate = view_create,
                                         .xConnect = view_connect,
                                         .xBestIndex = view_best_index,
                                         .xDisconnect = view_disconnect,
                                         .xDestroy = view_disconnect,
                                         .xOpen = view_open,
                                         .xClose = view_close,
                                         .xFilter = view_filter,
                                         .xNext = view_next,
                                         .xEof = view_eof,
                                         .xColumn = view_column,
                                         .xRowid = view_rowid};
  view_module *module = calloc(1, sizeof *module);
  if (module == NULL) {
    return SQLITE_NOMEM;
  }
  module->connection = connection_retain(c);
  return sqlite3_create_module_v2(c->db, "paimon_query", &methods, module, free_module);
}
