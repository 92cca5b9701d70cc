#include "ext/hidden_collations.h"

#include "ext/sql_text.h"

typedef struct clues {
  bool in_query; /* An IN that is followed by a query. */
  bool or_operator;
  bool row_value_collate;
} clues;

/* What stands between two parentheses. */
typedef struct group {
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

/* Reads up to the parenthesis that closes the group, or to the end. The ORDER BY of a whole query
 * decides no comparison, so with `ends_at_order` its own COLLATE clauses do not count. */
static group read_group(clues *found, const char **sql, bool ends_at_order) {
  group whole = {0};
  group last = {0};
  bool in_results = true;
  bool in_order = false;
  for (const char *before = ""; **sql != 0 && **sql != ')';) {
    const char *token = *sql;
    bool collate = !in_order && is_keyword(token, "COLLATE");
    *sql = sql_next_token(token);
    if (*token == '(') {
      const bool after_in = is_keyword(before, "IN");
      found->in_query |= after_in && starts_query(*sql);
      const group inner = read_group(found, sql, false);
      *sql = **sql != 0 ? sql_next_token(*sql) : *sql;
      found->row_value_collate |= after_in && (last.collate || inner.collate_in_results);
      collate = inner.collate;
      last = inner;
    } else if (!is_keyword(token, "IN")) {
      last = (group){0};
    }
    whole.collate |= collate;
    whole.collate_in_results |= collate && in_results;
    in_results &= !is_keyword(token, "WHERE") &&
                  (!is_keyword(token, "FROM") || is_keyword(before, "DISTINCT"));
    in_order |= ends_at_order && is_keyword(token, "ORDER");
    found->or_operator |= is_keyword(token, "OR");
    before = token;
  }
  return whole;
}

static void read_text(hidden_collations *out, const char *sql, bool is_query) {
  if (sql == NULL) {
    *out = (hidden_collations){true, true};
  } else if (sqlite3_strlike("%collate%", sql, 0) == 0) {
    clues found = {0};
    sql = sql_skip_blanks(sql);
    const bool collate = read_group(&found, &sql, is_query).collate;
    out->in_list |= collate && (found.in_query || found.or_operator);
    out->in_row_value |= found.row_value_collate;
  }
}

static bool is_named_by_running(sqlite3 *db, const char *name) {
  for (sqlite3_stmt *s = NULL; (s = host_next_running(db, s)) != NULL;) {
    const char *sql = sqlite3_sql(s);
    for (sql = sql_skip_blanks(sql != NULL ? sql : ""); *sql != 0; sql = sql_next_token(sql)) {
      if (name == NULL || sql_is_word(sql, name)) {
        return true;
      }
    }
  }
  return false;
}

/* Only the views and triggers of a table's own schema, and temporary ones, can name it. */
static void read_schema(hidden_collations *out, sqlite3 *db, const char *schema) {
  sqlite3_stmt *query;
  paimon_error ignored;
  if (host_prepare(&query, db, &ignored,
                   "SELECT name, sql FROM \"%w\".sqlite_schema WHERE type IN ('view', 'trigger') "
                   "UNION ALL "
                   "SELECT name, sql FROM temp.sqlite_schema WHERE type IN ('view', 'trigger')",
                   schema) != PAIMON_OK) {
    out->in_list = true;
    return;
  }
  hidden_collations stored = {0};
  while (sqlite3_step(query) == SQLITE_ROW) {
    read_text(&stored, (const char *)sqlite3_column_text(query, 1), false);
  }
  out->in_list |= sqlite3_reset(query) != SQLITE_OK;
  bool reached = host_next_writing(db, NULL) != NULL;
  while ((stored.in_list || stored.in_row_value) && !reached && sqlite3_step(query) == SQLITE_ROW) {
    reached = is_named_by_running(db, (const char *)sqlite3_column_text(query, 0));
  }
  reached |= sqlite3_finalize(query) != SQLITE_OK;
  out->in_list |= reached && stored.in_list;
  out->in_row_value |= reached && stored.in_row_value;
}

hidden_collations hidden_collations_find(sqlite3 *db, const char *schema) {
  hidden_collations found = {0};
  for (sqlite3_stmt *s = NULL; (s = host_next_running(db, s)) != NULL;) {
    read_text(&found, sqlite3_sql(s), sqlite3_stmt_readonly(s));
  }
  read_schema(&found, db, schema);
  return found;
}
