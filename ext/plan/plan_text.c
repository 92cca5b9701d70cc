/* A plan in words, which EXPLAIN QUERY PLAN shows. */
#include "ext/plan/plan.h"

const char *operator_text(int op) {
  switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return "=";
    case SQLITE_INDEX_CONSTRAINT_NE:
      return "!=";
    case SQLITE_INDEX_CONSTRAINT_LT:
      return "<";
    case SQLITE_INDEX_CONSTRAINT_LE:
      return "<=";
    case SQLITE_INDEX_CONSTRAINT_GT:
      return ">";
    case SQLITE_INDEX_CONSTRAINT_GE:
      return ">=";
    case SQLITE_INDEX_CONSTRAINT_IS:
      return "IS";
    case SQLITE_INDEX_CONSTRAINT_LIKE:
      return "LIKE";
    case SQLITE_INDEX_CONSTRAINT_GLOB:
      return "GLOB";
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
      return "IS NULL";
    case SQLITE_INDEX_CONSTRAINT_ISNOTNULL:
      return "IS NOT NULL";
    default:
      return NULL;
  }
}

static const char *column_name(const table *t, size_t column) {
  return column < t->column_count ? table_column_name(t, column) : "rowid";
}

static void describe_term(sqlite3_str *text, const table *t, const term *e, sqlite3_value *value) {
  const int type = value == NULL ? SQLITE_BLOB : sqlite3_value_type(value);
  sqlite3_str_appendf(text, "%s %s", e->uses & TERM_VERSION ? "version" : column_name(t, e->column),
                      e->uses & TERM_LIST ? "IN (...)" : operator_text(e->op));
  if (type == SQLITE_TEXT || type == SQLITE_NULL) {
    sqlite3_str_appendf(text, " %Q", sqlite3_value_text(value));
  } else if (!is_null_test(e->op) && !(e->uses & TERM_LIST)) {
    sqlite3_str_appendf(text, " %s",
                        type == SQLITE_BLOB ? "?" : (const char *)sqlite3_value_text(value));
  }
}

/* With `pushed`, describes the terms that reach the engine. Otherwise it describes the rest, which
 * only a join index can use. `joint` goes before the first. */
static void describe_terms(sqlite3_str *text, const table *t, const plan *p,
                           sqlite3_value *const *constants, const char *joint, bool pushed) {
  for (size_t i = 0; i < p->term_count; i++) {
    if (((p->terms[i].uses & (TERM_PUSHED | TERM_VERSION | TERM_ROWID)) != 0) == pushed) {
      sqlite3_str_appendall(text, joint);
      describe_term(text, t, &p->terms[i], constants[i]);
      joint = " AND ";
    }
  }
}

void plan_describe(sqlite3_str *text, const table *t, const plan *p,
                   sqlite3_value *const *constants) {
  const char *joint = "columns ";
  for (size_t c = 0; c < t->column_count && c < 64; c++) {
    if (p->columns_used >> c & 1) {
      sqlite3_str_appendf(text, "%s%s", joint,
                          c < 63 ? table_column_name(t, c) : "later ones on demand");
      joint = ", ";
    }
  }
  sqlite3_str_appendall(text, sqlite3_str_length(text) == 0 ? "no columns" : "");
  describe_terms(text, t, p, constants, p->lookup_term != ABSENT ? "; key lookup " : "; filter ",
                 true);
  describe_terms(text, t, p, constants, "; join index on ", false);
  for (size_t i = 0; i < p->order_count; i++) {
    sqlite3_str_appendf(text, "%s%s%s",
                        i > 0      ? ", "
                        : p->sorts ? "; sorted by "
                                   : "; in order of ",
                        column_name(t, p->order[i].column), p->order[i].descending ? " DESC" : "");
  }
}
