#include "ext/plan/pattern.h"

#include "paimonlite/sys/pattern.h"

/* PRAGMA case_sensitive_like replaces the function, so it counts as not built in. But SQLite can
 * also be compiled so that its own LIKE respects case. */
bool pattern_is_built_in(builtins *host, int op) {
  if (op == SQLITE_INDEX_CONSTRAINT_GLOB) {
    return builtins_have(host, "glob");
  }
  paimon_error ignored;
  int64_t ignores_case;
  return builtins_have(host, "like") &&
         host_integers(&ignores_case, 1, host->connection->db, &ignored, "SELECT 'a' LIKE 'A'") ==
             PAIMON_OK &&
         ignores_case == 1;
}

/* Whether `value` is text that is short enough for SQLite to accept as a pattern. */
static bool pattern_is_usable(sqlite3 *db, sqlite3_value *value) {
  return sqlite3_value_type(value) == SQLITE_TEXT &&
         sqlite3_value_bytes(value) <= sqlite3_limit(db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, -1);
}

/* If we omit a LIKE that has a prefix, SQLite may only put off its test. In the ON clause of an
 * outer join it then tests the rows of NULLs too, and loses them. */
bool pattern_may_be_omitted(sqlite3 *db, int op, sqlite3_value *literal) {
  const unsigned char *text = pattern_is_usable(db, literal) ? sqlite3_value_text(literal) : NULL;
  return text != NULL && (op == SQLITE_INDEX_CONSTRAINT_GLOB || *text == '%' || *text == '_');
}

paimon_status pattern_predicate(paimon_predicate **out, const operand *column, const term *t,
                                sqlite3_value *value, paimon_error *err) {
  *out = NULL;
  if (sqlite3_value_type(value) == SQLITE_NULL) {
    return paimon_predicate_or(out, NULL, 0, err);
  }
  if (!pattern_is_usable(column->db, value)) {
    /* An omitted pattern was usable when the statement was prepared, so the limit has fallen. */
    return t->uses & TERM_OMITTED ? fail(err, PAIMON_INVALID, "LIKE or GLOB pattern too complex")
                                  : PAIMON_OK;
  }
  paimon_pattern pattern = {.syntax = t->op == SQLITE_INDEX_CONSTRAINT_GLOB ? PAIMON_PATTERN_GLOB
                                                                            : PAIMON_PATTERN_LIKE};
  ALLOCATED(pattern.text = sqlite3_value_text(value));
  pattern.size = (size_t)sqlite3_value_bytes(value);
  return paimon_predicate_pattern(out, column->opened, column->position, &pattern, false, err);
}
