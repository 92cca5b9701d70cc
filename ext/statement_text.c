#include "ext/statement_text.h"

#include "ext/sql_text.h"
#include "ext/values.h"

/* Text that nests deeper is not read, and counts as having every trait. */
enum { MOST_DEPTH = 200 };

typedef struct clues {
  int depth;
  bool too_deep;
  bool outer_join;
  bool long_number;
  bool in_query; /* An IN that is followed by a query. */
  bool or_operator;
  bool row_value_in;
  bool row_value_collate;
} clues;

/* What stands between two parentheses. */
typedef struct group {
  bool exists;
  bool collate;
  bool collate_in_results; /* Before its FROM or WHERE. */
} group;

static bool is_keyword(const char *sql, const char *keyword) {
  return (*sql | 0x20) == (*keyword | 0x20) && sql_is_word(sql, keyword);
}

static bool starts_query(const char *sql) {
  return is_keyword(sql, "SELECT") || is_keyword(sql, "WITH") || is_keyword(sql, "VALUES") ||
         *sql == '(';
}

/* Whether a real of more than 15 significant digits starts here. */
static bool is_long_number(const char *sql) {
  int digits = 0;
  int significant = 0;
  bool has_point = false;
  for (; (*sql >= '0' && *sql <= '9') || *sql == '.' || (*sql == '_' && digits > 0); sql++) {
    has_point |= *sql == '.';
    digits += (*sql >= '1' && *sql <= '9') || (*sql == '0' && digits > 0);
    significant = *sql >= '1' && *sql <= '9' ? digits : significant;
  }
  return significant > DIGITS_OF_A_DOUBLE && (has_point || (*sql | 0x20) == 'e');
}

/* Reads up to the parenthesis that closes the group, or to the end. The ORDER BY of a whole query
 * decides no comparison, so with `ends_at_order` its own COLLATE clauses do not count. */
static group read_group(clues *found, const char **sql, bool ends_at_order) {
  group whole = {.exists = true};
  group last = {0};
  bool in_results = true;
  bool in_order = false;
  for (const char *before = ""; **sql != 0 && **sql != ')' && !found->too_deep;) {
    const char *token = *sql;
    bool collate = !in_order && is_keyword(token, "COLLATE");
    *sql = sql_next_token(token);
    if (*token == '(') {
      const bool after_in = is_keyword(before, "IN");
      found->in_query |= after_in && starts_query(*sql);
      found->too_deep = ++found->depth > MOST_DEPTH;
      const group inner = read_group(found, sql, false);
      found->depth--;
      *sql = **sql != 0 ? sql_next_token(*sql) : *sql;
      found->row_value_collate |= after_in && last.exists && inner.collate_in_results;
      collate = inner.collate;
      last = inner;
    } else if (!is_keyword(token, "IN")) {
      last = (group){0};
    } else {
      found->row_value_in |= last.exists;
      found->row_value_collate |= last.collate;
    }
    whole.collate |= collate;
    whole.collate_in_results |= collate && in_results;
    in_results &= !is_keyword(token, "WHERE") &&
                  (!is_keyword(token, "FROM") || is_keyword(before, "DISTINCT"));
    in_order |= ends_at_order && is_keyword(token, "ORDER");
    found->or_operator |= is_keyword(token, "OR");
    found->outer_join |=
        is_keyword(token, "LEFT") || is_keyword(token, "RIGHT") || is_keyword(token, "FULL");
    found->long_number |= is_long_number(token);
    before = token;
  }
  return whole;
}

static void add_traits(statement_traits *to, statement_traits more) {
  to->collates_list |= more.collates_list;
  to->collates_row_value |= more.collates_row_value;
  to->has_row_value_in |= more.has_row_value_in;
  to->has_outer_join |= more.has_outer_join;
  to->has_long_number |= more.has_long_number;
}

static statement_traits read_text(const char *sql, bool is_query) {
  static const statement_traits all = {true, true, true, true, true};
  if (sql == NULL) {
    return all;
  }
  clues found = {0};
  sql = sql_skip_blanks(sql);
  const bool collate = read_group(&found, &sql, is_query).collate;
  return found.too_deep ? all
                        : (statement_traits){collate && (found.in_query || found.or_operator),
                                             found.row_value_collate, found.row_value_in,
                                             found.outer_join, found.long_number};
}

static bool names(const char *sql, const char *name) {
  for (sql = sql_skip_blanks(sql); *sql != 0; sql = sql_next_token(sql)) {
    if (sql_is_word(sql, name)) {
      return true;
    }
  }
  return false;
}

static bool is_named_by_running(sqlite3 *db, const char *name) {
  bool named = name == NULL;
  for (sqlite3_stmt *s = NULL; !named && (s = host_next_running(db, s)) != NULL;) {
    named = sqlite3_sql(s) == NULL || names(sqlite3_sql(s), name);
  }
  return named;
}

/* Only the views and triggers of a table's own schema, and temporary ones, can name it. They all
 * count as soon as a statement names a view, or writes and so may fire a trigger. */
static statement_traits read_schema(sqlite3 *db, const char *schema) {
  /* If the schema cannot be read, these cost only speed. */
  static const statement_traits unknown = {.collates_list = true, .has_outer_join = true};
  sqlite3_stmt *query;
  paimon_error ignored;
  const bool writes = host_next_writing(db, NULL) != NULL;
  if (host_prepare(&query, db, &ignored,
                   "SELECT name, sql FROM \"%w\".sqlite_schema WHERE type IN ('view', 'trigger') "
                   "UNION ALL "
                   "SELECT name, sql FROM temp.sqlite_schema WHERE type IN ('view', 'trigger')",
                   schema) != PAIMON_OK) {
    return unknown;
  }
  bool reached = writes;
  while (!reached && sqlite3_step(query) == SQLITE_ROW) {
    reached = is_named_by_running(db, (const char *)sqlite3_column_text(query, 0));
  }
  const int searched = sqlite3_reset(query);
  statement_traits found = {0};
  while (reached && sqlite3_step(query) == SQLITE_ROW) {
    add_traits(&found, read_text((const char *)sqlite3_column_text(query, 1), false));
  }
  if (sqlite3_finalize(query) != SQLITE_OK || searched != SQLITE_OK) {
    add_traits(&found, unknown);
  }
  return found;
}

statement_traits statement_traits_find(sqlite3 *db, const char *schema) {
  statement_traits found = read_schema(db, schema);
  for (sqlite3_stmt *s = NULL; (s = host_next_running(db, s)) != NULL;) {
    add_traits(&found, read_text(sqlite3_sql(s), sqlite3_stmt_readonly(s)));
  }
  return found;
}

bool statement_updates_without(sqlite3 *db, const char *table, const char *column) {
  sqlite3_stmt *statement = host_next_writing(db, NULL);
  const char *text = statement != NULL ? sqlite3_sql(statement) : NULL;
  if (text == NULL || host_next_writing(db, statement) != NULL) {
    return false;
  }
  const char *sql = sql_skip_blanks(text);
  if (!sql_take_word(&sql, "UPDATE")) {
    return false;
  }
  sql = sql_take_word(&sql, "OR") ? sql_next_token(sql) : sql;
  const char *after = sql_next_token(sql);
  return sql_is_word(*after == '.' ? sql_next_token(after) : sql, table) && !names(text, column);
}
