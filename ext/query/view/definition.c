#include "ext/query/view/definition.h"

#include "ext/query/bind/builtins.h"
#include "ext/query/syntax/parser.h"
#include "ext/statement/bytecode.h"

static sql_token token_after(sql_token token) {
  return sql_token_read(token.start + token.size);
}

paimon_status definition_parse(char **out, int count, const char *const *texts, paimon_error *err) {
  *out = NULL;
  if (count != 1 || texts[0][0] != '\'' || quoted_length(texts[0]) != strlen(texts[0])) {
    return fail(err, PAIMON_INVALID,
                "usage: CREATE VIRTUAL TABLE name USING paimon_query('SELECT ...')");
  }
  char *sql = unquote(texts[0], strlen(texts[0]));
  ALLOCATED(sql);
  sql_token token = sql_token_read(sql);
  /* Some other statements take effect while they are prepared. */
  const bool is_select = token_starts_select(token);
  while (token.kind != TOKEN_END && !sql_token_is(token, ";")) {
    token = token_after(token);
  }
  if (!is_select || *sql_skip_blanks(token.start) != 0) {
    sqlite3_free(sql);
    return fail(err, PAIMON_INVALID, "the argument of paimon_query must be one SELECT");
  }
  sql[token.start - sql] = 0;
  *out = sql;
  return PAIMON_OK;
}

/* Whether the token calls the function of that name without a parenthesis. */
static bool is_implicit_call(sql_token token) {
  static const char *const calls[] = {"LIKE",         "GLOB",         "REGEXP",
                                      "MATCH",        "->",           "->>",
                                      "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP"};
  for (size_t i = 0; i < COUNT(calls); i++) {
    if (sql_token_is(token, calls[i])) {
      return true;
    }
  }
  return false;
}

/* `is_called` tells whether the name stands where a function's would. */
static paimon_status check_name(sql_token token, bool is_called, bool is_trusted, builtins *host,
                                paimon_error *err) {
  char *name = unquote(token.start, token.size);
  ALLOCATED(name);
  sql_fold_case(name);
  const bool is_refused = strcmp(name, "paimon_rows") == 0 ||
                          (is_called && builtins_may_be_unsafe(host, name, is_trusted));
  const paimon_status status =
      is_refused ? fail(err, PAIMON_INVALID, "unsafe use of %s() in paimon_query", name)
                 : PAIMON_OK;
  sqlite3_free(name);
  return status;
}

/* Whether a view may use the table-valued function. SQLite does not tell, so we list those that are
 * known to be safe. Others, such as the shell's fsdir, can read any file. */
static bool is_safe_module(const char *name, bool is_trusted) {
  static const char *const innocuous[] = {"json_each", "json_tree", "jsonb_each", "jsonb_tree",
                                          "generate_series"};
  for (size_t i = 0; i < COUNT(innocuous); i++) {
    if (sqlite3_stricmp(name, innocuous[i]) == 0) {
      return true;
    }
  }
  return is_trusted && sqlite3_strnicmp(name, "pragma_", strlen("pragma_")) == 0;
}

/* Tells whether the token names a table, by seeing how SQLite takes an unknown name in its place.
 */
static paimon_status names_table(bool *out, sql_token token, const char *sql, sqlite3 *db,
                                 paimon_error *err) {
  sqlite3_stmt *probe = NULL;
  const paimon_status status =
      host_prepare(&probe, db, err, "%.*s \"unknown#\" %s", (int)(token.start - sql), sql,
                   token.start + token.size);
  sqlite3_finalize(probe);
  *out = status == PAIMON_INVALID && strstr(err->message, "no such table") == err->message;
  return status == PAIMON_INVALID ? PAIMON_OK : status;
}

/* Whether the token is `name`, with or without quotes. */
static bool spells(sql_token token, const char *name) {
  const size_t quote = token.kind == TOKEN_QUOTED_NAME || token.kind == TOKEN_STRING ? 1 : 0;
  const size_t size = strlen(name);
  return token.size == size + 2 * quote &&
         sqlite3_strnicmp(token.start + quote, name, (int)size) == 0;
}

static paimon_status refuse_module(const char *module, const char *sql, sqlite3 *db,
                                   paimon_error *err) {
  /* A real table of that name comes first, unless the name has a schema that lacks it. */
  const bool has_table = sqlite3_table_column_metadata(db, NULL, module, NULL, NULL, NULL, NULL,
                                                       NULL, NULL) == SQLITE_OK;
  bool has_schema = false;
  for (sql_token token = sql_token_read(sql); token.kind != TOKEN_END; token = token_after(token)) {
    bool is_used = spells(token, module) && (has_schema || !has_table);
    if (is_used) {
      TRY(names_table(&is_used, token, sql, db, err));
    }
    if (is_used) {
      return fail(err, PAIMON_INVALID,
                  "unsafe use of %s in paimon_query; create the table in temp, or run SELECT "
                  "paimon_config('trust_schema', true)",
                  module);
    }
    has_schema = sql_token_is(token, ".");
  }
  return PAIMON_OK;
}

static bool is_schema_trusted(sqlite3 *db, const char *schema) {
  int is_trusted = 1;
  if (sqlite3_stricmp(schema, "temp") != 0) {
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, -1, &is_trusted);
  }
  return is_trusted != 0;
}

/* Refuses table-valued functions that a stored view might not use. Call it once `sql` has been
 * prepared, since SQLite lists a pragma's function only after its first use. */
static paimon_status check_modules(connection *c, const char *schema, const char *sql,
                                   paimon_error *err) {
  if (c->trust_schema || sqlite3_stricmp(schema, "temp") == 0) {
    return PAIMON_OK;
  }
  sqlite3_stmt *list;
  TRY(host_prepare(&list, c->db, err, "PRAGMA module_list"));
  paimon_status status;
  int code;
  while ((code = sqlite3_step(list)) == SQLITE_ROW) {
    const char *module = (const char *)sqlite3_column_text(list, 0);
    STEP(module != NULL ? PAIMON_OK : no_memory(err));
    if (!is_safe_module(module, is_schema_trusted(c->db, schema))) {
      STEP(refuse_module(module, sql, c->db, err));
    }
  }
  status = host_status(c->db, code, err);
done:
  sqlite3_finalize(list);
  return status;
}

/* A database file may come from anyone, so its tables must not call what its views could not. */
static paimon_status check_calls(connection *c, const char *schema, const char *sql,
                                 paimon_error *err) {
  const bool is_trusted = is_schema_trusted(c->db, schema);
  builtins host = {.connection = c};
  paimon_status status = PAIMON_OK;
  for (sql_token token = sql_token_read(sql); status == PAIMON_OK && token.kind != TOKEN_END;
       token = token_after(token)) {
    if (is_implicit_call(token)) {
      status = check_name(token, true, is_trusted, &host, err);
    } else if (token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME ||
               token.kind == TOKEN_STRING) {
      status = check_name(token, sql_token_is(token_after(token), "("), is_trusted, &host, err);
    }
  }
  builtins_release(&host);
  return status;
}

/* Declares one column. As in a view, a name that an earlier result has gets a number. */
static paimon_status declare_column(sqlite3_str *text, sqlite3_stmt *query, int column,
                                    const result_traits *traits, paimon_error *err) {
  const char *name = sqlite3_column_name(query, column);
  ALLOCATED(name);
  int repeats = 0;
  for (int i = 0; i < column; i++) {
    const char *earlier = sqlite3_column_name(query, i);
    ALLOCATED(earlier);
    repeats += sqlite3_stricmp(earlier, name) == 0;
  }
  sqlite3_str_appendf(text, "%s\"%w", column > 0 ? ", " : "", name);
  if (repeats > 0) {
    sqlite3_str_appendf(text, ":%d", repeats);
  }
  sqlite3_str_appendall(text, "\"");
  const char *type = sqlite3_column_decltype(query, column);
  /* That word in a type would hide the column. */
  if (type == NULL || sqlite3_strlike("%hidden%", type, 0) == 0) {
    type = traits->type;
  }
  if (type[0] != 0) {
    sqlite3_str_appendf(text, " \"%w\"", type);
  }
  if (traits->collation[0] != 0) {
    sqlite3_str_appendf(text, " COLLATE \"%w\"", traits->collation);
  }
  return PAIMON_OK;
}

paimon_status definition_declare(char **out, connection *c, const char *schema, const char *sql,
                                 paimon_error *err) {
  sqlite3_stmt *query = NULL;
  result_traits *traits = NULL;
  sqlite3_str *text = sqlite3_str_new(NULL);
  paimon_status status;
  *out = NULL;
  STEP(check_calls(c, schema, sql, err));
  STEP(host_prepare(&query, c->db, err, "%s", sql));
  if (!sqlite3_stmt_readonly(query)) {
    STEP(fail(err, PAIMON_INVALID, "the argument of paimon_query must be one SELECT"));
  }
  STEP(check_modules(c, schema, sql, err));
  if (sqlite3_bind_parameter_count(query) > 0) {
    STEP(fail(err, PAIMON_INVALID, "parameters are not allowed in paimon_query"));
  }
  const int count = sqlite3_column_count(query);
  traits = calloc((size_t)count, sizeof *traits);
  STEP(traits != NULL ? bytecode_find_result_traits(traits, query, err) : no_memory(err));
  sqlite3_str_appendall(text, "CREATE TABLE x(");
  for (int i = 0; i < count; i++) {
    STEP(declare_column(text, query, i, &traits[i], err));
  }
  sqlite3_str_appendall(text, ")");

done:
  sqlite3_finalize(query);
  free(traits);
  char *declaration = sqlite3_str_finish(text);
  if (status != PAIMON_OK) {
    sqlite3_free(declaration);
    return status;
  }
  ALLOCATED(*out = declaration);
  return PAIMON_OK;
}
