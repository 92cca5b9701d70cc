#include "ext/row_value_in.h"

#include "ext/bytecode.h"

bool row_value_in_declines(const table *t, size_t column) {
  return t->declined_epoch == t->connection->replan.epoch && (t->declined >> column % 64 & 1);
}

static int steps_of(sqlite3_stmt *statement) {
  return sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 0);
}

void row_value_in_note_planning(connection *c) {
  if (c->replan.stage != REPLAN_REQUESTED) {
    return;
  }
  c->replan.stage = REPLAN_PLANNED;
  for (sqlite3_stmt *s = NULL; (s = sqlite3_next_stmt(c->db, s)) != NULL;) {
    c->replan.steps = s == c->replan.statement ? steps_of(s) : c->replan.steps;
  }
}

/* The terms that would be tested wrongly if they were columns of a row-value IN. */
static uint32_t doubtful_terms(const table *t, plan *p, sqlite3_value **values) {
  uint32_t doubtful = 0;
  for (size_t i = 0; i < p->term_count; i++) {
    const term *e = &p->terms[i];
    if (!(e->uses & TERM_TEXT_JOINS) || sqlite3_value_frombind(values[i])) {
      continue;
    }
    const int type = sqlite3_value_type(values[i]);
    const bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    if (plan_traits(p, t).collates_row_value ||
        (is_number && table_column_form(t, e->column) != FORM_TEMPORAL)) {
      doubtful |= (uint32_t)1 << i;
    }
  }
  return doubtful;
}

/* Sets the plan's `row_value_terms`, and `*owner` to the statement that has them. If the plan is in
 * no running statement's bytecode, any of its terms may be one. */
static paimon_status find_row_values(sqlite3_stmt **owner, sqlite3 *db, plan *p, const char *text,
                                     paimon_error *err) {
  bool seen = false;
  size_t owners = 0;
  uint32_t terms = 0;
  for (sqlite3_stmt *s = NULL; (s = host_next_running(db, s)) != NULL;) {
    bool found = false;
    uint32_t looped = 0;
    const paimon_status status = bytecode_find_in_loops(&found, &looped, s, text, err);
    TRY(status == PAIMON_INVALID ? PAIMON_OK : status); /* Not every statement can be explained. */
    seen |= found;
    terms |= looped;
    owners += looped != 0;
    *owner = looped != 0 ? s : *owner;
  }
  sqlite3_stmt *first = host_next_running(db, NULL);
  *owner = owners == 1 ? *owner : host_next_running(db, first) == NULL ? first : NULL;
  p->found.row_value_terms = seen ? terms : UINT32_MAX;
  p->found.knows_row_values = true;
  return PAIMON_OK;
}

/* SQLite counts a statement's steps each time that it returns, so one with none has given no row.
 * What a statement has written is undone if it is the whole transaction, or writes a virtual table,
 * for which SQLite keeps a statement journal. */
static paimon_status can_start_over(bool *out, const connection *c, sqlite3_stmt *statement,
                                    paimon_error *err) {
  const bool started_over = c->replan.stage == REPLAN_PLANNED && c->replan.statement == statement;
  *out = statement != NULL &&
         (steps_of(statement) == 0 || (started_over && steps_of(statement) == c->replan.steps));
  if (!*out || sqlite3_stmt_readonly(statement)) {
    return PAIMON_OK;
  }
  *out = host_next_running(c->db, NULL) == statement && host_next_running(c->db, statement) == NULL;
  return !*out || sqlite3_get_autocommit(c->db)
             ? PAIMON_OK
             : bytecode_writes_virtual_table(out, statement, err);
}

static void decline_row_values(table *t, const plan *p) {
  const uint64_t epoch = t->connection->replan.epoch;
  t->declined = t->declined_epoch == epoch ? t->declined : 0;
  t->declined_epoch = epoch;
  for (size_t i = 0; i < p->term_count; i++) {
    if ((p->found.row_value_terms >> i & 1) && (p->terms[i].uses & TERM_TEXT_JOINS)) {
      t->declined |= (uint64_t)1 << p->terms[i].column % 64;
    }
  }
}

int row_value_in_check(table *t, plan *p, const char *text, sqlite3_value **values) {
  const uint32_t doubtful = doubtful_terms(t, p, values);
  if (doubtful == 0 || (p->found.knows_row_values && (p->found.row_value_terms & doubtful) == 0)) {
    return SQLITE_OK;
  }
  connection *c = t->connection;
  paimon_error err;
  sqlite3_stmt *statement = NULL;
  paimon_status status = find_row_values(&statement, c->db, p, text, &err);
  const uint32_t wrong = p->found.row_value_terms & doubtful;
  bool start_over = false;
  if (status == PAIMON_OK && wrong != 0) {
    status = can_start_over(&start_over, c, statement, &err);
  }
  if (status != PAIMON_OK || wrong == 0) {
    return report_to_table(&t->base, status, &err);
  }
  const int code = report_to_table(
      &t->base,
      fail(&err, PAIMON_UNSUPPORTED,
           "SQLite would compare column '%s' of '%s' wrongly in a row-value IN that has a number "
           "or a COLLATE for it; put a plus before that test, as in +((a, b) IN (SELECT ...))",
           table_column_name(t, p->terms[__builtin_ctz(wrong)].column), t->name),
      &err);
  if (!start_over) {
    return code;
  }
  decline_row_values(t, p);
  c->replan.stage = REPLAN_REQUESTED;
  c->replan.statement = statement;
  return SQLITE_SCHEMA;
}
