#include "ext/plan/replan.h"

#include "ext/statement/prepare_flags.h"

static int steps_of(sqlite3_stmt *statement) {
  return sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 0);
}

/* A checksum of the step counts of the statements that are not running, and of `running`. */
static uint64_t checksum_of_steps(sqlite3 *db, const sqlite3_stmt *running) {
  uint64_t sum = 0;
  for (sqlite3_stmt *s = NULL; (s = sqlite3_next_stmt(db, s)) != NULL;) {
    if (s == running || !sqlite3_stmt_busy(s)) {
      sum += (uint64_t)(uintptr_t)s * (uint32_t)steps_of(s);
    }
  }
  return sum;
}

void replan_note_planning(connection *c, plan *p) {
  if (p->sorts) {
    p->steps_checksum = checksum_of_steps(c->db, NULL);
  }
  if (c->replan.stage != REPLAN_REQUESTED) {
    return;
  }
  c->replan.stage = REPLAN_PLANNED;
  for (sqlite3_stmt *s = NULL; (s = sqlite3_next_stmt(c->db, s)) != NULL;) {
    if (s == c->replan.statement) {
      c->replan.steps = steps_of(s);
    }
  }
}

/* SQLite adds to a statement's count of steps each time sqlite3_step returns, and never resets it.
 * So the statement has returned no row if the count is 0, or is what it was when the plan was made.
 * If SQLite itself chose to prepare an old statement again, we could not tell which one that was,
 * and so have only a checksum of all the counts. */
static bool has_returned_no_row(const connection *c, const plan *p, sqlite3_stmt *statement) {
  const bool started_over = c->replan.stage == REPLAN_PLANNED && c->replan.statement == statement;
  return steps_of(statement) == 0 || (started_over && steps_of(statement) == c->replan.steps) ||
         (p->sorts && p->steps_checksum == checksum_of_steps(c->db, statement));
}

/* A statement's writes are undone if it is the whole transaction, or if it writes a virtual table,
 * since SQLite then keeps a statement journal. */
paimon_status replan_is_possible(bool *out, const connection *c, const plan *p,
                                 sqlite3_stmt *statement, paimon_error *err) {
  *out = statement != NULL && has_returned_no_row(c, p, statement);
  if (!*out || sqlite3_stmt_readonly(statement)) {
    return PAIMON_OK;
  }
  *out = host_next_running(c->db, NULL) == statement && host_next_running(c->db, statement) == NULL;
  return !*out || sqlite3_get_autocommit(c->db)
             ? PAIMON_OK
             : bytecode_writes_virtual_table(out, statement, err);
}

/* Undoing a write would call the application's rollback hook, and needs a journal, which it may
 * have turned off. */
bool replan_is_harmless(const connection *c, const plan *p, sqlite3_stmt *statement) {
  return sqlite3_stmt_readonly(statement) && has_returned_no_row(c, p, statement) &&
         statement_is_prepared_again(statement);
}

int replan_request(connection *c, sqlite3_stmt *statement) {
  c->replan.stage = REPLAN_REQUESTED;
  c->replan.statement = statement;
  return SQLITE_SCHEMA;
}
