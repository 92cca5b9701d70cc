#include "ext/plan/late_filter.h"

#include "ext/plan/pushdown.h"
#include "ext/plan/replan.h"
#include "ext/statement/scan_loop.h"

/* Sorting fewer rows takes about as long as preparing the statement twice more. */
enum { FEWEST_ROWS = 2000 };

/* The tests that SQLite makes for the plan's own terms. They reject few rows or none. */
static row_tests rechecks_of(const table *t, const plan *p) {
  row_tests tests = {0};
  for (const term *e = p->terms; e < p->terms + p->term_count; e++) {
    if (!(e->uses & TERM_OMITTED) && e->column < t->column_count) {
      tests.count++;
      tests.columns |= (uint64_t)1 << e->column % 64;
    }
  }
  return tests;
}

static bool uses_every_term(const table *t, plan *p, sqlite3_value **values) {
  plan_prepare_pushdown(p, t);
  return pushdown_uses_all(&(pushdown){t, t->declared, t->columns, p, values, 0, false});
}

/* EXPLAIN prepares a statement without its bound values, and so may miss the plan that it has. */
static bool may_run_plan(sqlite3_stmt *statement, const scan_loop *loop) {
  return loop->has_call || (loop->has_other_call && sqlite3_bind_parameter_count(statement) > 0);
}

/* Returns the statement to plan again, or NULL. Several running statements may seem to have the
 * plan. We cannot tell which of them SQLite would restart, so each must be able to start over. */
static sqlite3_stmt *statement_to_replan(const table *t, plan *p, const char *text,
                                         sqlite3_value **values) {
  connection *c = t->connection;
  const row_tests rechecks = rechecks_of(t, p);
  const bool has_unused_term = !uses_every_term(t, p, values);
  sqlite3_stmt *chosen = NULL;
  for (sqlite3_stmt *s = NULL; (s = host_next_running(c->db, s)) != NULL;) {
    paimon_error ignored;
    scan_loop loop;
    if (scan_loop_find(&loop, s, text, rechecks, &ignored) != PAIMON_OK) {
      return NULL;
    }
    if (!may_run_plan(s, &loop)) {
      continue;
    }
    const bool may_filter = has_unused_term || loop.filters || !loop.has_call;
    if (!may_filter || !replan_is_harmless(c, p, s) || scan_loop_may_follow_effects(c, s, text)) {
      return NULL;
    }
    chosen = s;
  }
  return chosen;
}

int late_filter_check(table *t, plan *p, const char *text, sqlite3_value **values) {
  if (!p->sorts || p->found.has_checked_sort) {
    return SQLITE_OK;
  }
  p->found.has_checked_sort = true;
  sqlite3_stmt *statement =
      p->stored_rows >= FEWEST_ROWS ? statement_to_replan(t, p, text, values) : NULL;
  if (statement == NULL) {
    return SQLITE_OK;
  }
  t->connection->replan.declines_sort = true;
  return replan_request(t->connection, statement);
}
