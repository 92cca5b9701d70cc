/* Parses the operands of an expression: literals, names, calls, CASE, CAST and subqueries. */
#include "ext/query/syntax/parser.h"

static bool is_among(const char *name, const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (strcmp(name, names[i]) == 0) {
      return true;
    }
  }
  return false;
}

static bool is_aggregate(const sql_expr *call) {
  static const char *const extremes[] = {"min", "max"};
  static const char *const others[] = {"count",
                                       "sum",
                                       "total",
                                       "avg",
                                       "group_concat",
                                       "string_agg",
                                       "json_group_array",
                                       "json_group_object",
                                       "jsonb_group_array",
                                       "jsonb_group_object",
                                       "paimon_decimal_sum"};
  return is_among(call->name, others, COUNT(others)) ||
         (call->argument_count == 1 && is_among(call->name, extremes, COUNT(extremes)));
}

static paimon_status parse_function_name(sql_expr *call, parser *p, paimon_error *err) {
  const char *written;
  TRY(parse_name(&written, p, err));
  char *name = paimon_arena_copy(p->statement->arena, written, strlen(written));
  ALLOCATED(name);
  sql_fold_case(name);
  call->kind = SQL_FUNCTION;
  call->name = name;
  return PAIMON_OK;
}

void parse_direction(sql_order_term *term, parser *p) {
  term->is_descending = !parser_take(p, "ASC") && parser_take(p, "DESC");
  if (parser_take(p, "NULLS")) {
    term->has_nulls_reversed = sql_token_is(p->token, "FIRST") == term->is_descending;
    parser_advance(p);
  }
}

static bool starts_frame(sql_token token) {
  return sql_token_is(token, "ROWS") || sql_token_is(token, "RANGE") ||
         sql_token_is(token, "GROUPS");
}

static paimon_status parse_frame_bound(sql_expr *parent, parser *p, paimon_error *err) {
  if (!parser_take(p, "UNBOUNDED") && !parser_take(p, "CURRENT")) {
    TRY(parse_argument(parent, p, err));
  }
  parser_advance(p); /* PRECEDING, FOLLOWING or ROW. */
  return PAIMON_OK;
}

static paimon_status parse_frame(sql_expr *parent, parser *p, paimon_error *err) {
  parser_advance(p);
  if (parser_take(p, "BETWEEN")) {
    TRY(parse_frame_bound(parent, p, err));
    TRY(parser_expect(p, "AND", err));
  }
  TRY(parse_frame_bound(parent, p, err));
  /* Only the words of an EXCLUDE clause can follow. */
  while (p->token.kind == TOKEN_WORD) {
    parser_advance(p);
  }
  return PAIMON_OK;
}

paimon_status parse_window(sql_expr *parent, parser *p, paimon_error *err) {
  TRY(parser_expect(p, "(", err));
  if (token_may_be_name(p->token) && !sql_token_is(p->token, "PARTITION") &&
      !starts_frame(p->token)) {
    parser_advance(p); /* The window on which this one is based. */
  }
  if (parser_take(p, "PARTITION")) {
    TRY(parser_expect(p, "BY", err));
    TRY(parse_arguments(parent, p, err));
  }
  if (parser_take(p, "ORDER")) {
    TRY(parser_expect(p, "BY", err));
    do {
      sql_order_term term = {0};
      TRY(parse_argument(parent, p, err));
      parse_direction(&term, p);
    } while (parser_take(p, ","));
  }
  if (starts_frame(p->token)) {
    TRY(parse_frame(parent, p, err));
  }
  return parser_expect(p, ")", err);
}

/* Parses FILTER and OVER. Either word is an alias unless the right token follows it. */
static paimon_status parse_call_suffix(sql_expr *call, parser *p, paimon_error *err) {
  if (sql_token_is(p->token, "FILTER") && sql_token_is(parser_peek(p), "(")) {
    parser_advance(p);
    parser_advance(p);
    TRY(parser_expect(p, "WHERE", err));
    TRY(parse_expr(&call->filter, p, err));
    TRY(parser_expect(p, ")", err));
  }
  if (!sql_token_is(p->token, "OVER") ||
      (!sql_token_is(parser_peek(p), "(") && !token_may_be_name(parser_peek(p)))) {
    call->kind = is_aggregate(call) ? SQL_AGGREGATE : SQL_FUNCTION;
    return PAIMON_OK;
  }
  parser_advance(p);
  call->kind = SQL_WINDOW_CALL;
  if (call->filter != NULL) {
    SQL_APPEND(p->statement->arena, call->arguments, call->argument_count, call->filter);
    call->filter = NULL;
  }
  if (sql_token_is(p->token, "(")) {
    return parse_window(call, p, err);
  }
  parser_advance(p);
  return PAIMON_OK;
}

static paimon_status parse_call(sql_expr *call, parser *p, paimon_error *err) {
  TRY(parse_function_name(call, p, err));
  TRY(parser_expect(p, "(", err));
  call->is_distinct = !parser_take(p, "ALL") && parser_take(p, "DISTINCT");
  if (!parser_take(p, "*") && !sql_token_is(p->token, ")")) {
    TRY(parse_arguments(call, p, err));
  }
  TRY(parser_expect(p, ")", err));
  return parse_call_suffix(call, p, err);
}

static paimon_status parse_case(sql_expr *expr, parser *p, paimon_error *err) {
  expr->kind = SQL_CASE;
  expr->has_operand = !sql_token_is(p->token, "WHEN");
  if (expr->has_operand) {
    TRY(parse_argument(expr, p, err));
  }
  TRY(parser_expect(p, "WHEN", err));
  do {
    TRY(parse_argument(expr, p, err));
    TRY(parser_expect(p, "THEN", err));
    TRY(parse_argument(expr, p, err));
  } while (parser_take(p, "WHEN"));
  expr->has_else = parser_take(p, "ELSE");
  if (expr->has_else) {
    TRY(parse_argument(expr, p, err));
  }
  return parser_expect(p, "END", err);
}

static paimon_status parse_cast(sql_expr *expr, parser *p, paimon_error *err) {
  expr->kind = SQL_CAST;
  TRY(parser_expect(p, "(", err));
  TRY(parse_argument(expr, p, err));
  TRY(parser_expect(p, "AS", err));
  if (p->token.kind != TOKEN_WORD) {
    return parser_decline(p, err);
  }
  const char *start = p->token.start;
  while (p->token.kind == TOKEN_WORD) {
    parser_advance(p);
  }
  if (parser_take(p, "(")) {
    while (p->token.kind == TOKEN_NUMBER || sql_token_is(p->token, ",")) {
      parser_advance(p);
    }
    TRY(parser_expect(p, ")", err));
  }
  expr->name = paimon_arena_copy(p->statement->arena, start, parser_span(p, start).size);
  ALLOCATED(expr->name);
  return parser_expect(p, ")", err);
}

static paimon_status parse_column(sql_expr *expr, parser *p, paimon_error *err) {
  expr->kind = SQL_COLUMN;
  TRY(parse_name(&expr->name, p, err));
  while (expr->schema_name == NULL && parser_take(p, ".")) {
    expr->schema_name = expr->table_name;
    expr->table_name = expr->name;
    TRY(parse_name(&expr->name, p, err));
  }
  return PAIMON_OK;
}

static paimon_status parse_subquery(sql_expr *expr, parser *p, paimon_error *err) {
  expr->kind = parser_take(p, "EXISTS") ? SQL_EXISTS : SQL_SUBQUERY;
  TRY(parser_expect(p, "(", err));
  TRY(parse_select_of(expr, p, err));
  return parser_expect(p, ")", err);
}

/* Parses an operand that starts with a keyword, a name or a string. */
static paimon_status parse_worded(sql_expr *expr, parser *p, paimon_error *err) {
  const sql_token token = p->token;
  if (parser_take(p, "NULL")) {
    expr->kind = SQL_NULL;
    return PAIMON_OK;
  }
  if (parser_take(p, "CASE")) {
    return parse_case(expr, p, err);
  }
  if (parser_take(p, "CAST")) {
    return parse_cast(expr, p, err);
  }
  if (sql_token_is(token, "EXISTS")) {
    return parse_subquery(expr, p, err);
  }
  if (sql_token_is(token, "CURRENT_DATE") || sql_token_is(token, "CURRENT_TIME") ||
      sql_token_is(token, "CURRENT_TIMESTAMP")) {
    return parse_function_name(expr, p, err);
  }
  if (!token_may_be_name(token)) {
    return parser_decline(p, err);
  }
  const sql_token next = parser_peek(p);
  if (token.kind == TOKEN_STRING && !sql_token_is(next, ".")) {
    expr->kind = SQL_STRING;
    return parse_name(&expr->name, p, err);
  }
  return sql_token_is(next, "(") ? parse_call(expr, p, err) : parse_column(expr, p, err);
}

paimon_status parse_primary(sql_expr **out, parser *p, paimon_error *err) {
  const sql_token token = p->token;
  sql_expr *expr;
  TRY(parser_begin_expr(&expr, p, SQL_ROW, token.start, err));
  *out = expr;
  if (token.kind == TOKEN_NUMBER || token.kind == TOKEN_BLOB) {
    expr->kind = token.kind == TOKEN_NUMBER ? SQL_NUMBER : SQL_BLOB;
    parser_advance(p);
  } else if (token.kind == TOKEN_PARAMETER) {
    expr->kind = SQL_PARAMETER;
    TRY(parse_parameter(&expr->number, p, err));
  } else if (!sql_token_is(token, "(")) {
    TRY(parse_worded(expr, p, err));
  } else if (token_starts_select(parser_peek(p))) {
    TRY(parse_subquery(expr, p, err));
  } else {
    parser_advance(p);
    TRY(parse_arguments(expr, p, err));
    TRY(parser_expect(p, ")", err));
    if (expr->argument_count == 1) {
      *out = expr->arguments[0];
      return PAIMON_OK;
    }
  }
  return parser_end_expr(p, expr, err);
}
