/* Runs the SELECT of paimon_rows, and hands out its rows. */
#include "ext/query/rows/row_stream.h"

#include "ext/statement/sql_text.h"
#include "ext/transaction/read_sets.h"

/* Few streams are ever rewound, so at first they get only this part of the memory budget. */
enum { FIRST_SHARE_OF_BUDGET = 32 };

/* ---- Starting ---- */

/* Some statements take effect while they are prepared, so the text is looked at first. */
static paimon_status prepare(row_stream *s, const char *sql, paimon_error *err) {
  sqlite3 *db = s->connection->db;
  const sql_token first = sql_token_read(sql);
  const char *rest = "";
  if (sql_token_is(first, "SELECT") || sql_token_is(first, "WITH") ||
      sql_token_is(first, "VALUES")) {
    TRY(host_status(db, sqlite3_prepare_v2(db, sql, -1, &s->statement, &rest), err));
  }
  if (s->statement == NULL || !sqlite3_stmt_readonly(s->statement) || *sql_skip_blanks(rest) != 0) {
    return fail(err, PAIMON_INVALID, "the first argument of paimon_rows must be one SELECT");
  }
  const int count = sqlite3_column_count(s->statement);
  if ((size_t)count != s->shape.count) {
    return fail(err, PAIMON_INVALID,
                "the SELECT of paimon_rows has %d results, but its layout has %zu", count,
                s->shape.count);
  }
  return PAIMON_OK;
}

static paimon_status take_parameters(row_stream *s, sqlite3_value *const *packs, size_t pack_count,
                                     paimon_error *err) {
  size_t count = 0;
  for (size_t i = 0; i < pack_count; i++) {
    const cell pack = cell_of_value(packs[i]);
    ALLOCATED(pack.bytes);
    const uint8_t *at = pack.bytes;
    if (pack.type != SQLITE_BLOB || !packed_is_valid((packed){at, pack.size})) {
      return fail(err, PAIMON_INVALID,
                  "give paimon_rows its parameters as paimon_parameters(value, ...)");
    }
    for (const uint8_t *end = at + pack.size; at < end; count++) {
      cell value = {0};
      at = packed_read(&value, at);
      TRY(record_append_exactly(&s->parameters, &value, err));
    }
  }
  const size_t wanted = (size_t)sqlite3_bind_parameter_count(s->statement);
  if (count < wanted) {
    return fail(err, PAIMON_INVALID,
                "the SELECT of paimon_rows has %zu parameters, but was given %zu", wanted, count);
  }
  return host_status(s->connection->db,
                     packed_bind(s->statement, record_bytes(&s->parameters), wanted), err);
}

/* SQL around paimon_rows compares a result as its pool does. If the text was written when a table's
 * column had another type, that would now be the wrong way. */
static paimon_status check_pools(const layout *shape, const sql_select *select, paimon_error *err) {
  for (size_t i = 0; select->arm_count == 0 && i < MIN(shape->count, select->result_count); i++) {
    const sql_expr *expr = select->results[i].expr;
    while (expr->kind == SQL_COLUMN && expr->source->select != NULL &&
           expr->source->select->arm_count == 0 &&
           expr->column < expr->source->select->result_count) {
      expr = expr->source->select->results[expr->column].expr;
    }
    const table *t = expr->kind == SQL_COLUMN ? expr->source->table : NULL;
    const column_pool pool = shape->items[i].pool;
    if (t != NULL && expr->column < t->column_count && pool != POOL_VALUE &&
        pool != pool_of_form(table_column_form(t, expr->column))) {
      return fail(err, PAIMON_INVALID,
                  "column '%s' of '%s' does not have the type that the layout of paimon_rows "
                  "expects; rewrite the query again",
                  table_column_name(t, expr->column), t->name);
    }
  }
  return PAIMON_OK;
}

static paimon_status bind_text(row_stream *s, const char *sql, paimon_error *err) {
  builtins host = {.connection = s->connection};
  sql_statement *statement;
  paimon_status status;
  STEP(sql_statement_read(&statement, s->connection, sql, err));
  STEP(check_pools(&s->shape, statement->select, err));
  if (statement->select->result_count != s->shape.count) {
    STEP(fail(err, PAIMON_UNSUPPORTED, "the results of the SELECT are not known"));
  }
  STEP(bind_select(&s->bound, &host, statement, &s->shape, record_bytes(&s->parameters), err));

done:
  sql_statement_free(statement);
  builtins_release(&host);
  return status;
}

static paimon_status bind_and_run(row_stream *s, const char *sql, paimon_error *err) {
  paimon_context *context = s->connection->context;
  TRY(bind_text(s, sql, err));
  const paimon_status status =
      paimon_select_run(&s->result, s->bound.select, context, poll_interrupted, &s->poll, err);
  if (status != PAIMON_UNSUPPORTED || !s->shape.is_partial) {
    return status;
  }
  /* Combining is optional, and the engine gives the plain rows much faster than SQLite would. */
  bound_select_release(&s->bound);
  s->shape.is_partial = false;
  return bind_and_run(s, sql, err);
}

static paimon_status run_in_engine(row_stream *s, const char *sql, paimon_error *err) {
  connection *c = s->connection;
  s->poll = (host_poll){.connection = c};
  TRY(bind_and_run(s, sql, err));
  for (const bound_table *read = s->bound.tables; read != NULL; read = read->next) {
    c->stats.scans++;
    TRY(read_sets_add(&c->transaction, read->pinned->opened, read->builder, err));
  }
  ALLOCATED(s->columns = calloc(s->bound.select->output_count, sizeof *s->columns));
  for (size_t i = 0; i < s->shape.count; i++) {
    const bound_result *result = &s->bound.results[i];
    s->columns[result->output] = (column_values){.shown = result->shown, .type = result->type};
    if (result->is_mixed) {
      s->columns[result->output + 1].shown = FORM_REAL;
    }
  }
  return PAIMON_OK;
}

static paimon_status use_statement(row_stream *s, paimon_error *err) {
  s->cell_count = (size_t)sqlite3_column_count(s->statement);
  ALLOCATED(s->cells = calloc(s->cell_count, sizeof *s->cells));
  return PAIMON_OK;
}

static paimon_status start(row_stream *s, const char *sql, paimon_error *err) {
  scan_stats *stats = &s->connection->stats;
  const paimon_status status = run_in_engine(s, sql, err);
  if (status != PAIMON_UNSUPPORTED) {
    stats->engine_runs += status == PAIMON_OK;
    return status;
  }
  stats->engine_declines++;
  sqlite3_snprintf(sizeof stats->decline_reason, stats->decline_reason, "%s", err->message);
  paimon_result_free(s->result);
  s->result = NULL;
  bound_select_release(&s->bound);
  return use_statement(s, err);
}

static void initialize(row_stream *s, connection *c, bool is_repeated) {
  paimon_budget *budget = paimon_context_budget(c->context);
  *s = (row_stream){
      .connection = c,
      .keeps_rows = true,
      .is_repeated = is_repeated,
      .most_kept_bytes = paimon_budget_limit(budget) / (is_repeated ? 2 : FIRST_SHARE_OF_BUDGET),
      .reservation = paimon_reservation_of(budget)};
}

paimon_status row_stream_of_statement(row_stream *out, connection *c, sqlite3_stmt *statement,
                                      bool is_repeated, paimon_error *err) {
  initialize(out, c, is_repeated);
  out->statement = statement;
  TRY(use_statement(out, err));
  return row_stream_rewind(out, err);
}

paimon_status row_stream_open(row_stream *out, connection *c, sqlite3_value *const *values,
                              size_t count, bool is_repeated, paimon_error *err) {
  initialize(out, c, is_repeated);
  if (count < 2 || sqlite3_value_type(values[0]) != SQLITE_TEXT ||
      sqlite3_value_type(values[1]) != SQLITE_TEXT) {
    return fail(err, PAIMON_INVALID,
                "usage: paimon_rows('SELECT ...', 'layout' [, paimon_parameters(value, ...)])");
  }
  const char *sql = (const char *)sqlite3_value_text(values[0]);
  const char *layout_text = (const char *)sqlite3_value_text(values[1]);
  ALLOCATED(sql);
  ALLOCATED(layout_text);
  TRY(layout_parse(&out->shape, layout_text, err));
  TRY(prepare(out, sql, err));
  TRY(take_parameters(out, values + 2, count - 2, err));
  TRY(start(out, sql, err));
  return row_stream_rewind(out, err);
}

/* ---- Keeping rows ---- */

static void free_batches(row_stream *s) {
  for (size_t i = 0; i < s->batch_count; i++) {
    paimon_vector_free(s->batches[i]);
  }
  s->batch_count = s->next_batch = 0;
}

/* Drops the kept rows, now and from now on, unless there is room for `bytes` in all. */
static void make_room(row_stream *s, size_t bytes) {
  enum { STEP_BYTES = 64 << 10 };
  s->kept_bytes = bytes;
  if (s->keeps_rows && bytes > s->reservation.size) {
    s->keeps_rows =
        bytes <= MAX(s->most_kept_bytes, STEP_BYTES) &&
        paimon_reservation_resize(&s->reservation, STEP_BYTES, bytes + STEP_BYTES) >= bytes;
  }
  if (!s->keeps_rows) {
    free_batches(s);
    free(s->kept_rows.data);
    s->kept_rows = (record){0};
    s->next_kept = 0;
    paimon_reservation_release(&s->reservation);
  }
}

/* ---- The engine's rows ---- */

static size_t size_of_batch(const paimon_vector *batch, size_t column_count) {
  size_t size = 0;
  for (size_t i = 0; i < column_count; i++) {
    const paimon_view view = paimon_vector_view(paimon_vector_child(batch, i));
    size += view.length * sizeof(int64_t);
    if (view.layout != PAIMON_LAYOUT_BYTES || view.length == 0) {
      continue;
    }
    size_t string_count = view.indexes != NULL ? 0 : view.length;
    for (size_t row = 0; view.indexes != NULL && row < view.length; row++) {
      string_count =
          view_is_null(&view, row) ? string_count : MAX(string_count, view.indexes[row] + 1U);
    }
    size += string_count > 0 ? (size_t)((const int32_t *)view.values)[string_count] : 0;
  }
  return size;
}

static paimon_status take_batch(row_stream *s, paimon_error *err) {
  paimon_vector *batch;
  TRY(paimon_result_next(&batch, s->result, err));
  s->has_given_all = batch == NULL;
  if (batch == NULL) {
    return PAIMON_OK;
  }
  make_room(
      s, s->keeps_rows ? s->kept_bytes + size_of_batch(batch, s->bound.select->output_count) : 0);
  paimon_vector **batches = realloc(s->batches, (s->batch_count + 1) * sizeof(paimon_vector *));
  if (batches == NULL) {
    paimon_vector_free(batch);
    return no_memory(err);
  }
  s->batches = batches;
  s->batches[s->batch_count++] = batch;
  return PAIMON_OK;
}

/* Moves on to the batch that has the current row, of which `row` may count too many. */
static paimon_status fetch_batch(row_stream *s, paimon_error *err) {
  while (s->row >= s->end) {
    if (s->next_batch == s->batch_count && !s->has_given_all) {
      TRY(take_batch(s, err));
    }
    if (s->next_batch == s->batch_count) {
      s->is_at_end = true;
      return PAIMON_OK;
    }
    const paimon_vector *batch = s->batches[s->next_batch++];
    s->row -= s->end;
    s->end = paimon_vector_view(batch).length;
    for (size_t i = 0; i < s->bound.select->output_count; i++) {
      s->columns[i].view = paimon_vector_view(paimon_vector_child(batch, i));
    }
  }
  return PAIMON_OK;
}

/* ---- SQLite's rows ---- */

static paimon_status fetch_row(row_stream *s, paimon_error *err) {
  record *kept = &s->kept_rows;
  if (s->next_kept < kept->size) {
    const uint8_t *at = kept->data + s->next_kept;
    for (size_t i = 0; i < s->cell_count; i++) {
      at = packed_read(&s->cells[i], at);
    }
    s->next_kept = (size_t)(at - kept->data);
    return PAIMON_OK;
  }
  const int code = s->has_given_all ? SQLITE_DONE : sqlite3_step(s->statement);
  if (code != SQLITE_ROW) {
    s->is_at_end = s->has_given_all = true;
    s->failure_code = code != SQLITE_DONE ? sqlite3_extended_errcode(s->connection->db) : 0;
    return host_status(s->connection->db, code, err);
  }
  for (size_t i = 0; i < s->cell_count; i++) {
    s->cells[i] = cell_of_value(sqlite3_column_value(s->statement, (int)i));
    ALLOCATED(s->cells[i].bytes);
    if (s->keeps_rows) {
      TRY(record_append_exactly(kept, &s->cells[i], err));
    }
  }
  if (s->keeps_rows) {
    s->next_kept = kept->size;
    make_room(s, kept->capacity);
  }
  return PAIMON_OK;
}

/* ---- Either kind ---- */

paimon_status row_stream_fetch(row_stream *s, paimon_error *err) {
  const paimon_status status = s->result != NULL ? fetch_batch(s, err) : fetch_row(s, err);
  s->is_at_end |= status != PAIMON_OK;
  s->keeps_rows &= status == PAIMON_OK;
  return status;
}

paimon_status row_stream_rewind(row_stream *s, paimon_error *err) {
  s->is_at_end = false;
  s->row_number = 1;
  s->next_batch = s->next_kept = s->end = 0;
  s->row = (size_t)s->bound.offset;
  return row_stream_fetch(s, err);
}

void row_stream_give(row_stream *s, sqlite3_context *context, size_t result) {
  if (s->result == NULL) {
    cell_result(context, &s->cells[result]);
    return;
  }
  const bound_result *place = &s->bound.results[result];
  const column_values *column = &s->columns[place->output];
  if (place->is_mixed && view_is_null(&column->view, s->row)) {
    column++;
  }
  cell value;
  paimon_error unused; /* Only JSON can fail, and the engine gives none. */
  cell_read(&value, column, s->row, &s->room, &unused);
  cell_result(context, &value);
}

const column_values *row_stream_numbers(const row_stream *s, size_t result) {
  const bound_result *place = s->result != NULL ? &s->bound.results[result] : NULL;
  return place != NULL && form_is_number(place->shown) && !place->is_mixed
             ? &s->columns[place->output]
             : NULL;
}

int row_stream_report(const row_stream *s, sqlite3_vtab *vtab, paimon_status status,
                      const paimon_error *err) {
  const int code = report_to_table(vtab, status, err);
  return code == SQLITE_ERROR && s != NULL && s->failure_code != 0 ? s->failure_code : code;
}

void row_stream_close(row_stream *s) {
  sqlite3_finalize(s->statement);
  free(s->parameters.data);
  free(s->cells);
  free(s->kept_rows.data);
  free_batches(s);
  free(s->batches);
  free(s->columns);
  paimon_result_free(s->result);
  bound_select_release(&s->bound);
  poll_release(&s->poll);
  paimon_reservation_release(&s->reservation);
  *s = (row_stream){0};
}
