#include "ext/statement/statement_text.h"

#include "ext/statement/sql_text.h"

/* Text whose parentheses nest deeper than this is not read, and counts as having every trait. */
enum { MOST_DEPTH = 200 };

typedef struct clues {
  int depth;
  bool unreadable;
  statement_traits *traits;
  bool in_query; /* There is an IN with a subquery on its right. */
  bool or_operator;
} clues;

/* What we have found between a pair of parentheses. */
typedef struct group {
  bool has_comma;
  bool collate;
  bool collate_in_results; /* There is a COLLATE before the group's FROM or WHERE. */
} group;

static bool is_keyword(const char *sql, const char *keyword) {
  return (*sql | 0x20) == (*keyword | 0x20) && sql_is_word(sql, keyword);
}

static bool starts_query(const char *sql) {
  return is_keyword(sql, "SELECT") || is_keyword(sql, "WITH") || is_keyword(sql, "VALUES") ||
         *sql == '(';
}

/* Reads up to the parenthesis that closes the group, or to the end of the text. The ORDER BY of a
 * whole query affects no comparison, so with `ends_at_order` its COLLATE clauses do not count. */
static group read_group(clues *found, const char **sql, bool ends_at_order) {
  group whole = {0};
  group last = {0};
  bool in_results = true;
  bool in_order = false;
  for (const char *before = ""; **sql != 0 && **sql != ')' && !found->unreadable;) {
    const char *token = *sql;
    bool collate = !in_order && is_keyword(token, "COLLATE");
    *sql = sql_next_token(token);
    if (*token == '(') {
      const bool after_in = is_keyword(before, "IN");
      found->in_query |= after_in && starts_query(*sql);
      found->unreadable = ++found->depth > MOST_DEPTH;
      const group inner = read_group(found, sql, false);
      found->depth--;
      if (**sql != 0) {
        *sql = sql_next_token(*sql);
      }
      found->traits->collates_row_value |= after_in && last.has_comma && inner.collate_in_results;
      collate = inner.collate;
      whole.has_comma |= inner.has_comma;
      last = inner;
    } else if (!is_keyword(token, "IN")) {
      last = (group){0};
    } else {
      found->traits->has_row_value_in |= last.has_comma;
      found->traits->collates_row_value |= last.has_comma && last.collate;
    }
    whole.has_comma |= *token == ',';
    whole.collate |= collate;
    whole.collate_in_results |= collate && in_results;
    in_results &= !is_keyword(token, "WHERE") &&
                  (!is_keyword(token, "FROM") || is_keyword(before, "DISTINCT"));
    in_order |= ends_at_order && is_keyword(token, "ORDER");
    found->or_operator |= is_keyword(token, "OR");
    found->traits->has_outer_join |=
        is_keyword(token, "LEFT") || is_keyword(token, "RIGHT") || is_keyword(token, "FULL");
    found->traits->has_long_number |= long_number_at(&(long_number){0}, token);
    before = token;
  }
  return whole;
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

/* Gets the text of each statement, view or trigger, or NULL for one that cannot be read. */
typedef void (*text_visitor)(void *context, const char *sql, bool is_query);

/* Visits the views and triggers that may lead to a table of `schema`. Only those in the same
 * schema, and temporary ones, can name it. We visit them all if a running statement names any of
 * them, or if it writes and so may fire a trigger. An authorizer may make their names and text read
 * as NULL. */
static void visit_schema(sqlite3 *db, const char *schema, text_visitor visit, void *context) {
  sqlite3_stmt *query;
  paimon_error ignored;
  bool reached = host_next_writing(db, NULL) != NULL;
  if (host_prepare(&query, db, &ignored,
                   "SELECT name, sql FROM \"%w\".sqlite_schema "
                   "WHERE type IS NOT 'table' AND type IS NOT 'index' UNION ALL "
                   "SELECT name, sql FROM temp.sqlite_schema "
                   "WHERE type IS NOT 'table' AND type IS NOT 'index'",
                   schema) != PAIMON_OK) {
    visit(context, NULL, false);
    return;
  }
  while (!reached && sqlite3_step(query) == SQLITE_ROW) {
    reached = is_named_by_running(db, (const char *)sqlite3_column_text(query, 0));
  }
  const int searched = sqlite3_reset(query);
  while (reached && sqlite3_step(query) == SQLITE_ROW) {
    visit(context, (const char *)sqlite3_column_text(query, 1), false);
  }
  if (sqlite3_finalize(query) != SQLITE_OK || searched != SQLITE_OK) {
    visit(context, NULL, false);
  }
}

static void visit_texts(sqlite3 *db, const char *schema, text_visitor visit, void *context) {
  visit_schema(db, schema, visit, context);
  for (sqlite3_stmt *s = NULL; (s = host_next_running(db, s)) != NULL;) {
    visit(context, sqlite3_sql(s), sqlite3_stmt_readonly(s));
  }
}

static void add_traits(void *context, const char *sql, bool is_query) {
  statement_traits *traits = context;
  clues found = {.unreadable = sql == NULL, .traits = traits};
  sql = sql_skip_blanks(sql != NULL ? sql : "");
  const bool collate = read_group(&found, &sql, is_query).collate;
  traits->collates_list |= collate && (found.in_query || found.or_operator);
  if (found.unreadable) {
    *traits = (statement_traits){true, true, true, true, true};
  }
}

statement_traits statement_traits_find(sqlite3 *db, const char *schema) {
  statement_traits found = {0};
  visit_texts(db, schema, add_traits, &found);
  return found;
}

static void add_numbers(void *list, const char *sql, bool is_query) {
  (void)is_query;
  long_numbers_add(list, sql != NULL ? sql : "", false);
}

void statement_add_numbers(long_numbers *to, sqlite3 *db, const char *schema) {
  visit_texts(db, schema, add_numbers, to);
}

void statement_add_bound_numbers(long_numbers *to, sqlite3 *db) {
  for (sqlite3_stmt *s = NULL; (s = host_next_writing(db, s)) != NULL;) {
    /* This is NULL if the bound values make the text longer than SQLite allows. */
    char *expanded = sqlite3_bind_parameter_count(s) > 0 ? sqlite3_expanded_sql(s) : NULL;
    long_numbers_add(to, expanded != NULL ? expanded : "", true);
    sqlite3_free(expanded);
  }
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
  if (sql_take_word(&sql, "OR")) {
    sql = sql_next_token(sql);
  }
  const char *after = sql_next_token(sql);
  return sql_is_word(*after == '.' ? sql_next_token(after) : sql, table) && !names(text, column);
}
