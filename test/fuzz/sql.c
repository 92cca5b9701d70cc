/* The fuzz target for SQL: the tokenizer, the parser, name resolution and the printer. */
#define SQLITE_CORE 1
#include "ext/query/syntax/catalog.h"
#include "ext/query/syntax/print.h"
#include "ext/statement/sql_text.h"
#include "test/fuzz/fuzz.h"

/* Stands in for SQLite's schema. Every table has the columns a, b and c, and `v` is a view. */
paimon_status catalog_find(catalog_view *view, sql_source *source, connection *c,
                           paimon_arena *arena, paimon_error *err) {
  static const sql_column columns[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
  (void)c;
  *view = (catalog_view){.schema = "main"};
  if (strcmp(source->name, "v") == 0) {
    view->sql = "CREATE VIEW v AS SELECT a, b + 1 AS b, c FROM t";
  }
  ALLOCATED(source->columns = paimon_arena_copy(arena, columns, sizeof columns));
  source->column_count = COUNT(columns);
  return PAIMON_OK;
}

/* There is no authorizer to hide a column. */
paimon_status catalog_check_visible(const sql_source *source, const char *context, sqlite3 *db,
                                    paimon_error *err) {
  (void)source;
  (void)context;
  (void)db;
  (void)err;
  return PAIMON_OK;
}

static void read_tokens(const char *sql) {
  const char *end = sql + strlen(sql);
  sql_token token = sql_token_read(sql);
  for (; token.kind != TOKEN_END; token = sql_token_read(token.start + token.size)) {
    fuzz_require(token.size > 0 && token.size <= (size_t)(end - token.start),
                 "a token lies within the text");
  }
  fuzz_require(token.start == end, "the tokens reach the end of the text");
}

void fuzz_sql(pm_slice input, pm_arena *arena) {
  const char *sql = fuzz_text(arena, input);
  read_tokens(sql);
  sql_statement *statement;
  if (sql_statement_read(&statement, NULL, sql, ERR) != PAIMON_OK) {
    return;
  }
  sql_printer printer = {.text = sqlite3_str_new(NULL)};
  sql_print_select(&printer, statement->select, NULL);
  char *printed = sqlite3_str_finish(printer.text);
  if (printed != NULL) {
    read_tokens(printed);
  }
  sqlite3_free(printed);
  sql_statement_free(statement);
}
