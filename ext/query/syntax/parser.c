/* The parser's handling of tokens, names and parameters, and its entry points. */
#include "ext/query/syntax/parser.h"

/* SQLite's default limit on a parameter's number. */
enum { MOST_PARAMETERS = 32766 };

paimon_status sql_array_grow(void *array, size_t count, size_t size, paimon_arena *arena,
                             paimon_error *err) {
  /* The capacity is the next power of two, and at least 2. */
  if (count == 1 || (count & (count - 1)) != 0) {
    return PAIMON_OK;
  }
  void *larger = paimon_arena_array(arena, MAX(2 * count, 2), size);
  ALLOCATED(larger);
  if (count > 0) {
    const void *items;
    memcpy((void *)&items, array, sizeof items);
    memcpy(larger, items, count * size);
  }
  memcpy(array, (const void *)&larger, sizeof larger);
  return PAIMON_OK;
}

void parser_advance(parser *p) {
  p->taken_end = p->token.start + p->token.size;
  p->token = sql_token_read(p->taken_end);
}

sql_token parser_peek(const parser *p) {
  return sql_token_read(p->token.start + p->token.size);
}

bool parser_take(parser *p, const char *text) {
  const bool found = sql_token_is(p->token, text);
  if (found) {
    parser_advance(p);
  }
  return found;
}

paimon_status parser_decline(const parser *p, paimon_error *err) {
  describe_failure(err, PAIMON_UNSUPPORTED, "the syntax near '%.*s' is left to SQLite",
                   (int)MIN(p->token.size, 40), p->token.start);
  return PAIMON_UNSUPPORTED;
}

paimon_status parser_expect(parser *p, const char *text, paimon_error *err) {
  return parser_take(p, text) ? PAIMON_OK : parser_decline(p, err);
}

sql_span parser_span(const parser *p, const char *start) {
  return (sql_span){start, (size_t)(p->taken_end - start)};
}

bool token_may_be_name(sql_token token) {
  static const char *const reserved[] = {
      "AND",    "AS",      "CROSS",  "ELSE",      "EXCEPT", "FROM",  "FULL",   "GROUP",
      "HAVING", "INDEXED", "INNER",  "INTERSECT", "JOIN",   "LEFT",  "LIMIT",  "NATURAL",
      "NOT",    "ON",      "OR",     "ORDER",     "OUTER",  "RIGHT", "SELECT", "THEN",
      "UNION",  "USING",   "VALUES", "WHEN",      "WHERE"};
  for (size_t i = 0; token.kind == TOKEN_WORD && i < COUNT(reserved); i++) {
    if (sql_token_is(token, reserved[i])) {
      return false;
    }
  }
  return token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME || token.kind == TOKEN_STRING;
}

bool token_starts_select(sql_token token) {
  return sql_token_is(token, "SELECT") || sql_token_is(token, "WITH") ||
         sql_token_is(token, "VALUES");
}

paimon_status parse_name(const char **out, parser *p, paimon_error *err) {
  const sql_token token = p->token;
  if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED_NAME && token.kind != TOKEN_STRING) {
    return parser_decline(p, err);
  }
  char *name = paimon_arena_copy(p->statement->arena, token.start, token.size);
  ALLOCATED(name);
  unquote_in_place(name);
  *out = name;
  parser_advance(p);
  return PAIMON_OK;
}

/* The number of the parameter `name`, or the next free number if it is new. */
static size_t number_of_named(const sql_statement *statement, const char *name) {
  for (size_t i = 0; i < statement->parameter_count; i++) {
    if (statement->parameter_names[i] != NULL && strcmp(statement->parameter_names[i], name) == 0) {
      return i + 1;
    }
  }
  return statement->parameter_count + 1;
}

paimon_status parse_parameter(int *out, parser *p, paimon_error *err) {
  sql_statement *statement = p->statement;
  const char *name = NULL;
  size_t number = statement->parameter_count + 1;
  if (p->token.size > 1) {
    name = paimon_arena_copy(statement->arena, p->token.start, p->token.size);
    ALLOCATED(name);
    number = name[0] == '?' ? strtoull(name + 1, NULL, 10) : number_of_named(statement, name);
  }
  if (number == 0 || number > MOST_PARAMETERS) {
    return parser_decline(p, err);
  }
  while (statement->parameter_count < number) {
    SQL_APPEND(statement->arena, statement->parameter_names, statement->parameter_count, NULL);
  }
  if (statement->parameter_names[number - 1] == NULL) {
    statement->parameter_names[number - 1] = name;
  }
  *out = (int)number;
  parser_advance(p);
  return PAIMON_OK;
}

static paimon_status parse_to_end(sql_select **out, parser *p, paimon_error *err) {
  TRY(parse_select(out, p, err));
  return *sql_skip_blanks(p->token.start) == 0 ? PAIMON_OK : parser_decline(p, err);
}

static paimon_status parse_statement(sql_statement *statement, const char *sql, paimon_error *err) {
  parser p = {.statement = statement, .token = sql_token_read(sql), .taken_end = sql};
  const char *start = p.token.start;
  if (parser_take(&p, "EXPLAIN")) {
    if (parser_take(&p, "QUERY")) {
      TRY(parser_expect(&p, "PLAN", err));
    }
    statement->explain = parser_span(&p, start);
  }
  if (!token_starts_select(p.token)) {
    return fail(err, PAIMON_UNSUPPORTED, "the statement is not a SELECT");
  }
  return parse_to_end(&statement->select, &p, err);
}

paimon_status parse_view(sql_select **out, sql_statement *statement, const char *sql,
                         paimon_error *err) {
  parser p = {.statement = statement, .token = sql_token_read(sql), .taken_end = sql};
  while (p.token.kind != TOKEN_END && !parser_take(&p, "AS")) {
    parser_advance(&p);
  }
  return parse_to_end(out, &p, err);
}

paimon_status sql_statement_parse(sql_statement **out, const char *sql, paimon_error *err) {
  *out = NULL;
  paimon_arena *arena = paimon_arena_new();
  ALLOCATED(arena);
  sql_statement *statement = paimon_arena_array(arena, 1, sizeof *statement);
  paimon_status status = statement != NULL ? PAIMON_OK : no_memory(err);
  if (status == PAIMON_OK) {
    statement->arena = arena;
    status = parse_statement(statement, sql, err);
  }
  if (status != PAIMON_OK) {
    paimon_arena_free(arena);
    return status;
  }
  *out = statement;
  return PAIMON_OK;
}

void sql_statement_free(sql_statement *statement) {
  if (statement != NULL) {
    paimon_arena_free(statement->arena);
  }
}
