/* idxStr ends with the filters in the order of their values, as in
 * "; for column1 >= ?, column3 = constant". */
#include "ext/query/view/filters.h"

#include "ext/plan/plan.h"
#include "ext/values/record.h"

static bool is_comparison(int op) {
  return op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_LT ||
         op == SQLITE_INDEX_CONSTRAINT_LE || op == SQLITE_INDEX_CONSTRAINT_GT ||
         op == SQLITE_INDEX_CONSTRAINT_GE;
}

static bool has_bit(uint64_t bits, long column) {
  return column >= 0 && column < 64 && (bits >> column & 1) != 0;
}

/* SQLite does not tell whether it will compare text as a number. That cannot affect a time, nor an
 * equality with text that is no number, but it can affect a range of strings. */
static bool can_pass(sqlite3_index_info *info, int index, group_keys keys) {
  const struct sqlite3_index_constraint *c = &info->aConstraint[index];
  if (!c->usable || !is_comparison(c->op) || sqlite3_vtab_in(info, index, -1)) {
    return false;
  }
  const char *collation = sqlite3_vtab_collation(info, index);
  if (has_bit(keys.times, c->iColumn)) {
    return sqlite3_stricmp(collation, TIME_COLLATION) == 0;
  }
  return has_bit(keys.integers, c->iColumn) ||
         (has_bit(keys.strings, c->iColumn) && c->op == SQLITE_INDEX_CONSTRAINT_EQ &&
          sqlite3_stricmp(collation, "BINARY") == 0);
}

/* Whether an index can serve the constraint. One on a key of strings would also be passed on, and
 * so it must compare as that key does. */
static bool can_index(sqlite3_index_info *info, int index, group_keys keys) {
  const struct sqlite3_index_constraint *c = &info->aConstraint[index];
  if (!c->usable || c->iColumn < 0 || sqlite3_vtab_in(info, index, -1)) {
    return false;
  }
  const char *collation = sqlite3_vtab_collation(info, index);
  return sqlite3_stricmp(collation, "BINARY") == 0 ||
         (sqlite3_stricmp(collation, TIME_COLLATION) == 0 && !has_bit(keys.strings, c->iColumn));
}

paimon_status filters_choose(sqlite3_index_info *info, group_keys keys, bool takes_equalities,
                             paimon_error *err) {
  /* A rowid counts the rows that a filter would leave out. */
  if (info->nOrderBy > 0 && info->aOrderBy[0].iColumn < 0) {
    return PAIMON_OK;
  }
  int count = 0;
  /* After the first MOST_TERMS constraints, an IN looks like an equality. */
  for (int i = 0; i < MIN(info->nConstraint, MOST_TERMS) && count < MOST_FILTERS; i++) {
    const struct sqlite3_index_constraint *c = &info->aConstraint[i];
    sqlite3_value *literal;
    const bool is_literal = sqlite3_vtab_rhs_value(info, i, &literal) == SQLITE_OK;
    const bool may_join = c->op == SQLITE_INDEX_CONSTRAINT_EQ && !is_literal;
    const bool is_useful = can_pass(info, i, keys) || (may_join && can_index(info, i, keys));
    if (is_useful && (takes_equalities || !may_join)) {
      if (may_join) {
        /* At the same cost, SQLite prefers the plan with fewer rows. */
        info->estimatedRows = MAX(info->estimatedRows / 10, 1);
      }
      info->idxStr =
          sqlite3_mprintf("%z%s column%d %s %s", info->idxStr, count > 0 ? "," : "; for",
                          c->iColumn + 1, operator_text(c->op), is_literal ? "constant" : "?");
      ALLOCATED(info->idxStr);
      info->aConstraintUsage[i].argvIndex = ++count;
    }
  }
  return PAIMON_OK;
}

/* Finds the first filter after `text`, and gives its column. */
static const char *next_filter(long *column, const char *text) {
  const char *filter = strstr(text + 1, "column");
  *column = strtol(filter + strlen("column"), NULL, 10) - 1;
  return filter;
}

equalities filters_equalities(const char *plan_text, int argument_count) {
  equalities found = {0};
  const char *filter = argument_count > 0 ? strrchr(plan_text, ';') : NULL;
  for (int i = 0; i < argument_count; i++) {
    long column;
    filter = next_filter(&column, filter);
    if (strncmp(strchr(filter, ' '), " = ?", strlen(" = ?")) == 0) {
      found.columns[found.count] = (size_t)column;
      found.arguments[found.count++] = (size_t)i;
    }
  }
  return found;
}

/* A date is made of a number's characters, but in a number no minus follows a digit. */
static bool may_be_number(const char *text, size_t size) {
  bool follows_digit = false;
  for (size_t i = 0; i < size; i++) {
    if (strchr("0123456789+-.eE \t\n\v\f\r", text[i]) == NULL ||
        (follows_digit && text[i] == '-')) {
      return false;
    }
    follows_digit = text[i] >= '0' && text[i] <= '9';
  }
  return true;
}

/* Appends the filter that starts at `filter`, with its value, if that is safe. */
static paimon_status add_filter(sqlite3_str *text, const char *filter, long column, group_keys keys,
                                sqlite3_value *given, paimon_error *err) {
  if (!has_bit(keys.integers | keys.strings | keys.times, column)) {
    return PAIMON_OK;
  }
  const int size = 1 + (int)strcspn(filter + 1, "?c");
  /* Any other value may come from a loop, for which it is better to read all the rows once. */
  if (filter[size] == '?' && !sqlite3_value_frombind(given)) {
    return PAIMON_OK;
  }
  const char *before = sqlite3_str_length(text) > 0 ? " AND " : "";
  if (sqlite3_value_type(given) == SQLITE_INTEGER && has_bit(keys.integers, column)) {
    sqlite3_str_appendf(text, "%s%.*s%lld", before, size, filter, sqlite3_value_int64(given));
  }
  if (sqlite3_value_type(given) != SQLITE_TEXT) {
    return PAIMON_OK;
  }
  const cell string = cell_of_value(given);
  ALLOCATED(string.bytes);
  enum { LONGEST = 1000 };
  if (string.size <= LONGEST && memchr(string.bytes, 0, string.size) == NULL &&
      !may_be_number(string.bytes, string.size)) {
    sqlite3_str_appendf(text, "%s%.*s'%.*q'", before, size, filter, (int)string.size,
                        (const char *)string.bytes);
  }
  return PAIMON_OK;
}

paimon_status filters_condition(char **out, const char *plan_text, group_keys keys, int count,
                                sqlite3_value **values, paimon_error *err) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  paimon_status status = PAIMON_OK;
  const char *filter = count > 0 ? strrchr(plan_text, ';') : NULL;
  for (int i = 0; status == PAIMON_OK && i < count; i++) {
    long column;
    filter = next_filter(&column, filter);
    status = add_filter(text, filter, column, keys, values[i], err);
  }
  if (sqlite3_str_errcode(text) != SQLITE_OK) {
    status = no_memory(err);
  }
  if (status != PAIMON_OK) {
    sqlite3_str_reset(text);
  }
  *out = sqlite3_str_finish(text);
  return status;
}

char *filters_apply(const char *sql, size_t column_count, const char *condition, bool only_marks) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  for (size_t i = 0; i < column_count; i++) {
    sqlite3_str_appendf(text, "%scolumn%d", i > 0 ? ", " : "WITH \"query#\"(", (int)i + 1);
  }
  /* The SELECT may end with a comment. */
  sqlite3_str_appendf(text, ") AS (%s\n) ", sql);
  sqlite3_str_appendf(
      text, only_marks ? "SELECT *, %s FROM \"query#\"" : "SELECT * FROM \"query#\" WHERE %s",
      condition);
  return sqlite3_str_finish(text);
}
