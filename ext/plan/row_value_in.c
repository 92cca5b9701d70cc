#include "ext/plan/row_value_in.h"

#include "ext/plan/replan.h"

bool row_value_in_declines(const table *t, size_t column) {
  return t->declined_epoch == t->connection->replan.epoch && (t->declined >> column % 64 & 1);
}

/* Returns a bit for each term whose value may come from a loop over a row-value IN. */
static uint32_t possible_terms(const table *t, plan *p, sqlite3_value **values) {
  if (p->found.knows_row_values) {
    return p->found.row_values.looped;
  }
  uint32_t terms = 0;
  for (size_t i = 0; i < p->term_count; i++) {
    if ((p->terms[i].uses & TERM_JOINS) && p->terms[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
        !sqlite3_value_frombind(values[i])) {
      terms |= (uint32_t)1 << i;
    }
  }
  if (terms != 0 && !plan_traits(p, t).has_row_value_in) {
    p->found.knows_row_values = true;
    return 0;
  }
  return terms;
}

/* Fills in the plan's `row_values` from the bytecode of the running statements. Sets `*owner` to
 * the statement that runs the plan, or to NULL if that is unclear. EXPLAIN prepares a statement
 * again without its bound values, and may choose other plans. If ours is missing, and another one
 * loops over an IN, we assume that all the terms in `possible` do. */
static paimon_status find_row_values(sqlite3_stmt **owner, sqlite3 *db, plan *p, const char *text,
                                     uint32_t possible, paimon_error *err) {
  in_loops all = {0};
  size_t owners = 0;
  for (sqlite3_stmt *s = NULL; (s = host_next_running(db, s)) != NULL;) {
    in_loops found = {0};
    const paimon_status status = bytecode_find_in_loops(&found, s, text, err);
    if (status != PAIMON_INVALID) { /* Not every statement can be explained. */
      TRY(status);
    }
    all.has_call |= found.has_call;
    all.other_call_loops |= found.other_call_loops || status != PAIMON_OK;
    all.looped |= found.looped;
    all.misread |= found.misread;
    if (found.looped != 0) {
      owners++;
      *owner = s;
    }
  }
  if (owners != 1) {
    sqlite3_stmt *first = host_next_running(db, NULL);
    *owner = host_next_running(db, first) == NULL ? first : NULL;
  }
  if (all.has_call) {
    all.looped &= possible;
  } else {
    all.looped = all.other_call_loops ? possible : 0;
  }
  p->found.row_values = all;
  p->found.knows_row_values = true;
  return PAIMON_OK;
}

/* Returns a column of a row-value IN that SQLite would test wrongly with these values, or
 * ABSENT. */
static size_t wrong_column(const table *t, const plan *p, sqlite3_value **values) {
  for (size_t i = 0; i < p->term_count; i++) {
    if (!(p->found.row_values.looped >> i & 1)) {
      continue;
    }
    const form shown = table_column_form(t, p->terms[i].column);
    const int type = sqlite3_value_type(values[i]);
    const bool meets_number =
        shown != FORM_TEMPORAL && (type == SQLITE_INTEGER || type == SQLITE_FLOAT);
    if ((p->found.row_values.misread >> i & 1) ||
        (form_is_text(shown) && (meets_number || p->found.traits.collates_row_value))) {
      return p->terms[i].column;
    }
  }
  return ABSENT;
}

static void decline_row_values(table *t, const plan *p) {
  const uint64_t epoch = t->connection->replan.epoch;
  if (t->declined_epoch != epoch) {
    t->declined = 0;
    t->declined_epoch = epoch;
  }
  for (size_t i = 0; i < p->term_count; i++) {
    if (p->found.row_values.looped >> i & 1) {
      t->declined |= (uint64_t)1 << p->terms[i].column % 64;
    }
  }
}

int row_value_in_check(table *t, plan *p, const char *text, sqlite3_value **values) {
  const uint32_t possible = possible_terms(t, p, values);
  if (possible == 0 || (p->found.knows_row_values && wrong_column(t, p, values) == ABSENT)) {
    return SQLITE_OK;
  }
  connection *c = t->connection;
  paimon_error err;
  sqlite3_stmt *statement = NULL;
  paimon_status status = find_row_values(&statement, c->db, p, text, possible, &err);
  const size_t column = status == PAIMON_OK ? wrong_column(t, p, values) : ABSENT;
  bool start_over = false;
  if (column != ABSENT) {
    status = replan_is_possible(&start_over, c, p, statement, &err);
  }
  if (status != PAIMON_OK || column == ABSENT) {
    return report_to_table(&t->base, status, &err);
  }
  const int code = report_to_table(
      &t->base,
      fail(&err, PAIMON_UNSUPPORTED,
           "SQLite would test column '%s' of '%s' wrongly in this row-value IN; put a plus before "
           "the whole test, as in +((a, b) IN (SELECT ...))",
           table_column_name(t, column), t->name),
      &err);
  if (!start_over) {
    return code;
  }
  decline_row_values(t, p);
  return replan_request(c, statement);
}

int row_value_in_avoid(sqlite3_vtab *vtab, connection *c, const char *schema, const char *name,
                       const char *text, uint32_t possible) {
  if (possible == 0 || !statement_traits_find(c->db, schema).has_row_value_in) {
    return SQLITE_OK;
  }
  paimon_error err;
  plan p = {0};
  sqlite3_stmt *statement = NULL;
  bool start_over = false;
  paimon_status status = find_row_values(&statement, c->db, &p, text, possible, &err);
  if (status == PAIMON_OK && p.found.row_values.looped != 0) {
    status = replan_is_possible(&start_over, c, &p, statement, &err);
    if (status == PAIMON_OK) {
      status = fail(&err, PAIMON_UNSUPPORTED,
                    "SQLite might test the columns of '%s' wrongly in this row-value IN; put a "
                    "plus before the whole test, as in +((a, b) IN (SELECT ...))",
                    name);
    }
  }
  const int code = report_to_table(vtab, status, &err);
  return start_over ? replan_request(c, statement) : code;
}
