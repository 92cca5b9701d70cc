#include "ext/plan/lone_min.h"

#include "ext/plan/sorting.h"
#include "ext/query/bind/builtins.h"
#include "ext/statement/scan_loop.h"
#include "paimonlite/sys/planner.h"

/* Reading fewer rows takes about as long as examining the statement. */
enum { FEWEST_ROWS = 20000 };

/* Whether the engine applies all of the plan's terms exactly, and at most one other column is used.
 */
static bool has_form_of_min(const plan *p) {
  uint64_t others = p->columns_used;
  for (const term *e = p->terms; e < p->terms + p->term_count; e++) {
    if (!(e->uses & TERM_OMITTED) || !(e->uses & TERM_CONSTANT)) {
      return false;
    }
    others &= e->column < 63 ? ~((uint64_t)1 << e->column) : UINT64_MAX;
  }
  return p->order_count == 0 && p->term_count < MOST_TERMS && p->columns_used != 0 &&
         __builtin_popcountll(others) <= 1;
}

/* Returns the running statement if it probably calls min(), and if its EXPLAIN listing is sure to
 * be that of the program that runs our plan. Bound values could change the program. */
static sqlite3_stmt *statement_with_min(sqlite3 *db) {
  sqlite3_stmt *statement = host_next_running(db, NULL);
  const bool is_sure = statement != NULL && host_next_running(db, statement) == NULL &&
                       sqlite3_stmt_readonly(statement) &&
                       sqlite3_bind_parameter_count(statement) == 0;
  const char *sql = is_sure ? sqlite3_sql(statement) : NULL;
  return sql != NULL && sqlite3_strlike("%min%(%", sql, 0) == 0 ? statement : NULL;
}

static const char *collation_of(form shown) {
  return shown == FORM_TEMPORAL        ? TIME_COLLATION
         : shown == FORM_EXACT_DECIMAL ? DECIMAL_COLLATION
                                       : "BINARY";
}

void lone_min_detect(plan *p, const table *t, const char *text) {
  if (p->found.knows_lone_min) {
    return;
  }
  p->found.knows_lone_min = true;
  if (!has_form_of_min(p) || !paimon_table_can_order(t->declared) || p->stored_rows < FEWEST_ROWS) {
    return;
  }
  sqlite3_stmt *statement = statement_with_min(t->connection->db);
  min_call call;
  if (statement == NULL || !scan_loop_only_feeds_min(&call, statement, text) ||
      call.column >= t->column_count ||
      sqlite3_stricmp(call.collation, collation_of(table_column_form(t, call.column))) != 0) {
    return;
  }
  p->found.min_column = call.column;
  plan sorted;
  lone_min_plan(&sorted, p);
  builtins host = {.connection = t->connection};
  p->found.is_lone_min =
      sorting_is_possible(&sorted, t) && builtins_have(&host, "min") && builtins_order_text(&host);
  builtins_release(&host);
}

void lone_min_plan(plan *out, const plan *p) {
  const uint32_t column = p->found.min_column;
  *out = *p;
  out->terms[out->term_count++] =
      (term){column, SQLITE_INDEX_CONSTRAINT_ISNOTNULL, TERM_PUSHED | TERM_CONSTANT | TERM_OMITTED};
  out->order[0] = (order_term){column, false};
  out->order_count = 1;
  out->sorts = true;
  out->expected_rows = 1;
  out->limit_argument = 0;
  out->offset_argument = 0;
}
