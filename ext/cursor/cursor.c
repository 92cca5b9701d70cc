/* The cursor callbacks of a Paimon table. Rows come from a scan, or a join index (join_index.h). */
#include "ext/cursor/fast_values.h"
#include "ext/cursor/plan_state.h"
#include "ext/module.h"
#include "ext/plan/late_filter.h"
#include "ext/plan/lone_min.h"
#include "ext/plan/row_value_in.h"
#include "ext/transaction/writer.h"
#include "ext/values/rounding.h"

typedef struct cursor {
  sqlite3_vtab_cursor base;
  /* The current row is `row` of the batch that `values` point at. When it reaches `end`, xNext must
   * fetch more. After the last row the two are equal. */
  size_t row;
  size_t end;
  size_t width; /* The number of declared columns. */
  /* The columns that SQLite has read: column n is bit n % 64. end_scan adds them to `state`. */
  uint64_t asked;
  table *table;
  pin *pinned; /* The open snapshot that is being read; it owns `state`. */
  plan_state *state;
  /* A copy of the version argument if it is not an integer, as in t('tag'); otherwise NULL. */
  sqlite3_value *version;
  bool may_update;
  bool is_unusual; /* Set if `may_update` or `hides_last_column` is, so xColumn tests one flag. */
  /* Every bit of colUsed is set, in a transaction that writes this table. That means an UPDATE,
   * unless the table has 64 or more columns. */
  bool is_update;
  bool may_read_argument;
  uint64_t examined; /* The columns that only_passes_through has been asked about. */
  uint64_t passing;  /* The columns for which it answered true. */
  bool gave_rowids;
  bool probing; /* The rows come from `probe` and not from `scan`. */
  scan scan;
  join_probe probe;
  fast_values fast_values;
  rounding_guard rounding;
  cell_room room;
  paimon_error error;
  /* One item for each declared column, one for the rowid, and a spare, since xColumn also indexes
   * this by the two hidden columns. The item of a column that is not being read is all zeros. */
  column_values values[];
} cursor;

int cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  table *t = (table *)vtab;
  cursor *c = calloc(1, sizeof *c + (t->column_count + 2) * sizeof *c->values);
  if (c == NULL) {
    return SQLITE_NOMEM;
  }
  c->table = t;
  c->fast_values.pool = &t->texts;
  c->width = t->column_count;
  c->may_update = t->joined;
  c->is_unusual = c->may_update || t->hides_last_column;
  t->cursor_count++;
  pins_enter(t->connection);
  *out = &c->base;
  return SQLITE_OK;
}

static void end_scan(cursor *c) {
  if (c->scan.connection != NULL) {
    const bool is_lookup = c->scan.is_lookup;
    c->state->asked |= c->asked;
    plan_state_charge(c->state, is_lookup, scan_close(&c->scan));
  }
  c->row = c->end = 0;
}

static void unbind(cursor *c) {
  memset(c->values, 0, (c->width + 1) * sizeof *c->values);
}

static void bind_index(cursor *c) {
  join_index_bind(c->values, c->state->index);
  fast_values_choose(&c->fast_values, c->values, &c->state->projection, false);
}

static void use_state(cursor *c, plan_state *state) {
  if (state == c->state) {
    return;
  }
  if (c->state != NULL) {
    join_probe_close(&c->probe);
    unbind(c);
    c->asked = 0;
    c->state->users--;
  }
  c->state = state;
  if (state != NULL) {
    state->users++;
  }
}

int cursor_close(sqlite3_vtab_cursor *base) {
  cursor *c = (cursor *)base;
  end_scan(c);
  watcher_end_reading(c->table->connection);
  use_state(c, NULL);
  fast_values_release(&c->fast_values);
  long_numbers_release(&c->rounding.numbers);
  paimon_text_free(&c->room.json);
  sqlite3_value_free(c->version);
  c->table->cursor_count--;
  pins_leave(c->table->connection);
  free(c);
  return SQLITE_OK;
}

static int report(cursor *c, paimon_status status) {
  return report_to_table(c->base.pVtab, status, &c->error);
}

/* Points the cursor at the rows that its scan or join probe has just moved to. `status` is the
 * result of that move, and is returned. */
static paimon_status take_position(cursor *c, paimon_status status) {
  const projection *p = &c->state->projection;
  if (status != PAIMON_OK || (c->probing ? c->probe.at_end : c->scan.batch == NULL)) {
    /* xUpdate finds the snapshot of a rowid through `rowid_pin`, so set that again. A function in
     * the UPDATE may have run another scan of this table, and so changed it. */
    if (c->gave_rowids) {
      c->table->rowid_pin = c->pinned->serial;
    }
    end_scan(c);
    return status;
  }
  if (c->probing) {
    c->row = c->probe.row;
    c->end = c->row + 1;
  } else {
    c->row = 0;
    c->end = c->scan.length;
    projection_bind(c->values, p, c->scan.batch, c->scan.column_count);
    fast_values_choose(&c->fast_values, c->values, p, true);
  }
  return PAIMON_OK;
}

static paimon_status find_state(cursor *c, const plan *p, sqlite3_value *version) {
  pin *pinned = c->pinned;
  plan_state *state =
      version == NULL && pinned == NULL ? plan_state_resume(&pinned, c->table, p) : NULL;
  /* Unless the query names a version, as in t(3), a cursor stays on the snapshot that it first
   * read. Its rowids are positions in that snapshot, and must keep their meaning despite writes. */
  if (version != NULL || pinned == NULL || pinned->is_time_travel) {
    if (version == NULL) {
      TRY(writer_refuse_hidden_rows(c->table, &c->error));
    }
    TRY(pin_get(&pinned, c->table, version, &c->error));
  }
  if (state == NULL) {
    TRY(plan_state_get(&state, pinned, c->table, p, version != NULL, &c->error));
  }
  use_state(c, state);
  c->pinned = pinned;
  return PAIMON_OK;
}

static paimon_status refuse_argument(cursor *c) {
  return fail(&c->error, PAIMON_INVALID,
              "the version argument of '%s' is not known when that table is read; put the table "
              "that gives the argument before it in the join, or read '%s' in a subquery",
              c->table->name, c->table->name);
}

static paimon_status filter(cursor *c, plan *p, sqlite3_value **values) {
  paimon_error *err = &c->error;
  const table *t = c->table;
  if (plan_misses_argument(p, t)) {
    return refuse_argument(c);
  }
  c->is_update = c->may_update && p->columns_used == UINT64_MAX;
  c->may_read_argument =
      plan_names_version(p) || t->version_column == t->column_count || c->is_update;
  plan_prepare_pushdown(p, t);
  TRY(rounding_start(&c->rounding, t, p, values, err));
  const bool writes_paimon = c->rounding.writes_paimon;
  c->room.finds_every_loss = c->fast_values.avoids_decimals = writes_paimon;
  /* A statement that writes Paimon must not round decimals, but a join index built for a plain read
   * may not record which ones lose digits. One prepared query can run both ways, if a function in
   * an INSERT calls it. A new serial gives the plan a new plan_state, and so a new index. */
  if (p->writes_paimon != writes_paimon) {
    p->writes_paimon = writes_paimon;
    p->serial = ++t->connection->plan_count;
  }
  sqlite3_value *version = plan_names_version(p) ? values[0] : NULL;
  if (version != NULL && sqlite3_value_type(version) == SQLITE_NULL) {
    return PAIMON_OK;
  }
  sqlite3_value_free(c->version);
  c->version = NULL;
  if (version != NULL && sqlite3_value_type(version) != SQLITE_INTEGER) {
    ALLOCATED(c->version = sqlite3_value_dup(version));
  }
  if (version != NULL || c->state == NULL || c->state->serial != p->serial) {
    TRY(find_state(c, p, version));
  }
  if (c->state->index == NULL && plan_state_narrow(c->state, c->table, p)) {
    unbind(c);
  }
  const projection *columns = &c->state->projection;
  const pushdown request = {c->table, columns->opened, columns->positions, p, values,
                            0,        writes_paimon};
  TRY(plan_state_consider_index(c->state, &request, err));
  c->probing = c->state->index != NULL;
  if (!c->probing) {
    return take_position(c, scan_open(&c->scan, &request, columns, err));
  }
  TRY(plan_state_record_index(c->state, &request, err));
  if (c->probe.index == NULL) {
    unbind(c);
    bind_index(c);
  }
  return take_position(c, join_probe_start(&c->probe, c->state->index, &request, err));
}

int cursor_filter(sqlite3_vtab_cursor *base, int number, const char *text, int argc,
                  sqlite3_value **argv) {
  (void)argc;
  cursor *c = (cursor *)base;
  plan *p = plan_of(number, text);
  end_scan(c);
  TRY_SQLITE(row_value_in_check(c->table, p, text, argv));
  TRY_SQLITE(late_filter_check(c->table, p, text, argv));
  lone_min_detect(p, c->table, text);
  return report(c, filter(c, p, argv));
}

static __attribute__((noinline)) int next_batch(cursor *c) {
  return report(c, take_position(c, c->probing ? join_probe_next(&c->probe, &c->error)
                                               : scan_next(&c->scan, &c->error)));
}

int cursor_next(sqlite3_vtab_cursor *base) {
  cursor *c = (cursor *)base;
  return ++c->row < c->end ? SQLITE_OK : next_batch(c);
}

int cursor_eof(sqlite3_vtab_cursor *base) {
  const cursor *c = (cursor *)base;
  return c->row == c->end;
}

/* Adds a column to the running scan. SQLite may ask for one that we are not reading: the rowid, a
 * column from the 64th on, or one that plan_state_narrow has dropped. */
static paimon_status fetch_late(cursor *c, size_t column) {
  const projection *p = &c->state->projection;
  plan_state_widen(c->state, column);
  size_t row = c->row;
  TRY(take_position(c, scan_widen(&c->scan, &row, p, &c->error)));
  c->row = row;
  return PAIMON_OK;
}

static paimon_status index_late(cursor *c, size_t column) {
  if (join_index_place(c->state->index, column) == JOIN_NOWHERE) {
    TRY(plan_state_extend_index(c->state, column, c->pinned->is_time_travel, &c->error));
  }
  if (join_index_place(c->state->index, column) == JOIN_IN_MEMORY) {
    bind_index(c);
  }
  return PAIMON_OK;
}

/* `column` is the number of a declared column, or `c->width` for the rowid. */
static paimon_status read_cell(cell *out, cursor *c, size_t column) {
  const projection *p = &c->state->projection;
  if (c->values[column].view.length == 0 && p->positions[column] != ABSENT) {
    TRY(c->probing ? index_late(c, column) : fetch_late(c, column));
    if (c->probing && c->values[column].view.length == 0) {
      return join_probe_read(out, &c->probe, column, &c->error);
    }
  }
  return cell_read(out, &c->values[column], c->row, &c->room, &c->error);
}

static paimon_status give_version(cursor *c, sqlite3_context *context, size_t column) {
  if (column == c->width && !c->may_read_argument) {
    return refuse_argument(c);
  }
  /* For t('tag'), give the tag and not its snapshot id. SQLite may check the hidden column against
   * the argument, as it does under an OR, and would drop every row if they differed. */
  if (c->version != NULL) {
    sqlite3_result_value(context, c->version);
  } else {
    sqlite3_result_int64(context, paimon_table_snapshot_id(c->state->projection.opened));
  }
  return PAIMON_OK;
}

/* Whether SQLite reads the column only to hand it back to xUpdate. Before SQLite 3.43, UPDATE ...
 * FROM does that with the columns that it does not set. xUpdate sees that the value is unchanged
 * and keeps the stored one, so it does no harm if SQLite's copy is rounded. */
static bool only_passes_through(cursor *c, size_t column) {
  const table *t = c->table;
  if (!c->is_update || t->column_count >= 63) {
    return false;
  }
  if (!(c->examined >> column & 1) &&
      statement_updates_without(t->connection->db, t->name, table_column_name(t, column))) {
    c->passing |= (uint64_t)1 << column;
  }
  c->examined |= (uint64_t)1 << column;
  return c->passing >> column & 1;
}

static paimon_status give_cell(cursor *c, sqlite3_context *context, size_t column) {
  cell value;
  TRY(read_cell(&value, c, column));
  const bool is_doubtful =
      value.loss == LOSES_WHOLE_DIGITS ||
      (c->rounding.writes_paimon && form_is_decimal(table_column_form(c->table, column)));
  if (is_doubtful && !only_passes_through(c, column)) {
    TRY(rounding_check_read(&c->rounding, column, &value, &c->error));
  }
  cell_result(context, &value);
  return PAIMON_OK;
}

static __attribute__((noinline)) int any_column(cursor *c, sqlite3_context *context,
                                                size_t column) {
  const paimon_status status =
      column < c->width ? give_cell(c, context, column) : give_version(c, context, column);
  if (status == PAIMON_OK) {
    return SQLITE_OK;
  }
  report_to_function(context, status, &c->error);
  return result_code(status);
}

int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  cursor *c = (cursor *)base;
  if (c->is_unusual) {
    if (c->may_update && sqlite3_vtab_nochange(context)) {
      return SQLITE_OK;
    }
    column = table_column_number(c->table, column);
  }
  c->asked |= (uint64_t)1 << (unsigned)column % 64;
  return fast_value_result(context, &c->fast_values, &c->values[column], c->row)
             ? SQLITE_OK
             : any_column(c, context, (size_t)column);
}

int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  cursor *c = (cursor *)base;
  cell value = {0};
  const paimon_status status = read_cell(&value, c, c->width);
  /* A negative rowid tells xUpdate that the row comes from time travel, as in t(3). */
  *out = c->pinned->is_time_travel ? ~value.integer : value.integer;
  c->gave_rowids = !c->pinned->is_time_travel;
  if (c->gave_rowids) {
    c->table->rowid_pin = c->pinned->serial;
  }
  return report(c, status);
}
