/* Parses the clauses of a SELECT. */
#include "ext/query/syntax/parser.h"

/* WINDOW is a keyword only where a window's definition follows. */
static bool starts_window_clause(const parser *p) {
  if (!sql_token_is(p->token, "WINDOW")) {
    return false;
  }
  const sql_token name = parser_peek(p);
  return token_may_be_name(name) && sql_token_is(sql_token_read(name.start + name.size), "AS");
}

static paimon_status parse_alias(const char **out, parser *p, paimon_error *err) {
  if (parser_take(p, "AS") || (token_may_be_name(p->token) && !starts_window_clause(p))) {
    return parse_name(out, p, err);
  }
  return PAIMON_OK;
}

/* Parses a list of names, from after its opening parenthesis. */
static paimon_status parse_names(const char ***names, size_t *count, parser *p, paimon_error *err) {
  do {
    const char *name;
    TRY(parse_name(&name, p, err));
    SQL_APPEND(p->statement->arena, *names, *count, name);
  } while (parser_take(p, ","));
  return parser_expect(p, ")", err);
}

static paimon_status parse_result(sql_result *result, parser *p, paimon_error *err) {
  if (parser_take(p, "*")) {
    return PAIMON_OK;
  }
  const sql_token next = parser_peek(p);
  if (sql_token_is(next, ".") && sql_token_is(sql_token_read(next.start + 1), "*")) {
    TRY(parse_name(&result->star_table, p, err));
    parser_advance(p);
    parser_advance(p);
    return PAIMON_OK;
  }
  const char *start = p->token.start;
  TRY(parse_expr(&result->expr, p, err));
  /* SQLite's name for a result includes any comment that follows it. */
  const char *end = p->token.start;
  while (end > p->taken_end && strchr(" \t\n\v\f\r", end[-1]) != NULL) {
    end--;
  }
  result->text = (sql_span){start, (size_t)(end - start)};
  return parse_alias(&result->alias, p, err);
}

static paimon_status parse_table(sql_source *source, parser *p, paimon_error *err) {
  TRY(parse_name(&source->name, p, err));
  if (parser_take(p, ".")) {
    source->schema_name = source->name;
    TRY(parse_name(&source->name, p, err));
  }
  if (parser_take(p, "(") && !parser_take(p, ")")) {
    sql_expr list = {0};
    TRY(parse_arguments(&list, p, err));
    source->arguments = list.arguments;
    source->argument_count = list.argument_count;
    return parser_expect(p, ")", err);
  }
  return PAIMON_OK;
}

static paimon_status parse_source(sql_source *source, parser *p, paimon_error *err) {
  if (parser_take(p, "(")) {
    TRY(parse_select(&source->select, p, err));
    TRY(parser_expect(p, ")", err));
  } else {
    TRY(parse_table(source, p, err));
  }
  TRY(parse_alias(&source->alias, p, err));
  const char *start = p->token.start;
  if (parser_take(p, "INDEXED")) {
    const char *index;
    TRY(parser_expect(p, "BY", err));
    TRY(parse_name(&index, p, err));
    source->index_clause = parser_span(p, start);
  } else if (parser_take(p, "NOT")) {
    TRY(parser_expect(p, "INDEXED", err));
    source->index_clause = parser_span(p, start);
  }
  if (parser_take(p, "ON")) {
    return parse_expr(&source->on, p, err);
  }
  if (parser_take(p, "USING")) {
    TRY(parser_expect(p, "(", err));
    return parse_names(&source->using_names, &source->using_count, p, err);
  }
  return PAIMON_OK;
}

/* Takes a comma or the words of a join, and returns false if there is neither. */
static bool parse_join(sql_join *join, bool *is_natural, parser *p) {
  *join = SQL_INNER_JOIN;
  *is_natural = false;
  if (parser_take(p, ",")) {
    return true;
  }
  parser after = *p;
  *is_natural = parser_take(&after, "NATURAL");
  if (parser_take(&after, "LEFT")) {
    *join = SQL_LEFT_JOIN;
  } else if (parser_take(&after, "RIGHT")) {
    *join = SQL_RIGHT_JOIN;
  } else if (parser_take(&after, "FULL")) {
    *join = SQL_FULL_JOIN;
  } else if (parser_take(&after, "CROSS")) {
    *join = SQL_CROSS_JOIN;
  } else {
    parser_take(&after, "INNER");
  }
  parser_take(&after, "OUTER");
  if (!parser_take(&after, "JOIN")) {
    return false;
  }
  *p = after;
  return true;
}

static paimon_status parse_from(sql_select *select, parser *p, paimon_error *err) {
  sql_join join = SQL_INNER_JOIN;
  bool is_natural = false;
  do {
    sql_source *source = paimon_arena_array(p->statement->arena, 1, sizeof *source);
    ALLOCATED(source);
    source->join = join;
    source->is_natural = is_natural;
    source->owner = select;
    source->number = p->statement->source_count++;
    SQL_APPEND(p->statement->arena, select->sources, select->source_count, source);
    TRY(parse_source(source, p, err));
  } while (parse_join(&join, &is_natural, p));
  return PAIMON_OK;
}

static paimon_status parse_window_clause(sql_select *select, parser *p, paimon_error *err) {
  TRY(parser_begin_expr(&select->windows, p, SQL_OTHER, p->token.start, err));
  parser_advance(p);
  do {
    parser_advance(p); /* The window's name. */
    TRY(parser_expect(p, "AS", err));
    TRY(parse_window(select->windows, p, err));
  } while (parser_take(p, ","));
  return parser_end_expr(p, select->windows, err);
}

static paimon_status parse_values(sql_select *select, parser *p, paimon_error *err) {
  TRY(parser_begin_expr(&select->values, p, SQL_OTHER, p->token.start, err));
  sql_expr *values = select->values;
  parser_advance(p);
  size_t width = 0;
  do {
    TRY(parser_expect(p, "(", err));
    TRY(parse_arguments(values, p, err));
    TRY(parser_expect(p, ")", err));
    width = width > 0 ? width : values->argument_count;
  } while (parser_take(p, ","));
  for (size_t i = 0; i < width; i++) {
    const sql_result result = {.expr = values->arguments[i]};
    SQL_APPEND(p->statement->arena, select->results, select->result_count, result);
  }
  return parser_end_expr(p, values, err);
}

/* Parses one arm of a compound select, which is everything up to ORDER BY. */
static paimon_status parse_arm(sql_select **out, parser *p, paimon_error *err) {
  sql_select *select = *out = paimon_arena_array(p->statement->arena, 1, sizeof *select);
  ALLOCATED(select);
  if (sql_token_is(p->token, "VALUES")) {
    return parse_values(select, p, err);
  }
  TRY(parser_expect(p, "SELECT", err));
  select->is_distinct = !parser_take(p, "ALL") && parser_take(p, "DISTINCT");
  do {
    sql_result result = {0};
    TRY(parse_result(&result, p, err));
    SQL_APPEND(p->statement->arena, select->results, select->result_count, result);
  } while (parser_take(p, ","));
  if (parser_take(p, "FROM")) {
    TRY(parse_from(select, p, err));
  }
  if (parser_take(p, "WHERE")) {
    TRY(parse_expr(&select->where, p, err));
  }
  if (parser_take(p, "GROUP")) {
    sql_expr list = {0};
    TRY(parser_expect(p, "BY", err));
    TRY(parse_arguments(&list, p, err));
    select->group_by = list.arguments;
    select->group_count = list.argument_count;
  }
  if (parser_take(p, "HAVING")) {
    TRY(parse_expr(&select->having, p, err));
  }
  return starts_window_clause(p) ? parse_window_clause(select, p, err) : PAIMON_OK;
}

/* Returns NULL if no compound operator follows. */
static const char *parse_compound_operator(parser *p) {
  if (parser_take(p, "UNION")) {
    return parser_take(p, "ALL") ? "UNION ALL" : "UNION";
  }
  if (parser_take(p, "EXCEPT")) {
    return "EXCEPT";
  }
  return parser_take(p, "INTERSECT") ? "INTERSECT" : NULL;
}

static paimon_status parse_arms(sql_select **out, parser *p, paimon_error *err) {
  paimon_arena *arena = p->statement->arena;
  TRY(parse_arm(out, p, err));
  const char *compound_operator = parse_compound_operator(p);
  if (compound_operator == NULL) {
    return PAIMON_OK;
  }
  sql_select *compound = paimon_arena_array(arena, 1, sizeof *compound);
  ALLOCATED(compound);
  SQL_APPEND(arena, compound->arms, compound->arm_count, *out);
  *out = compound;
  for (; compound_operator != NULL; compound_operator = parse_compound_operator(p)) {
    sql_select *arm;
    TRY(parse_arm(&arm, p, err));
    arm->compound_operator = compound_operator;
    SQL_APPEND(arena, compound->arms, compound->arm_count, arm);
  }
  return PAIMON_OK;
}

static paimon_status parse_cte(sql_cte **out, parser *p, paimon_error *err) {
  sql_cte *cte = *out = paimon_arena_array(p->statement->arena, 1, sizeof *cte);
  ALLOCATED(cte);
  cte->number = p->statement->cte_count++;
  TRY(parse_name(&cte->name, p, err));
  if (parser_take(p, "(")) {
    TRY(parse_names(&cte->column_names, &cte->column_name_count, p, err));
  }
  TRY(parser_expect(p, "AS", err));
  const bool is_negated = parser_take(p, "NOT");
  if (parser_take(p, "MATERIALIZED")) {
    cte->hint = is_negated ? SQL_NOT_MATERIALIZED : SQL_MATERIALIZED;
  }
  TRY(parser_expect(p, "(", err));
  TRY(parse_select(&cte->select, p, err));
  return parser_expect(p, ")", err);
}

static paimon_status parse_order_and_limit(sql_select *select, parser *p, paimon_error *err) {
  if (parser_take(p, "ORDER")) {
    TRY(parser_expect(p, "BY", err));
    do {
      sql_order_term term = {.result = ABSENT};
      TRY(parse_expr(&term.expr, p, err));
      parse_direction(&term, p);
      SQL_APPEND(p->statement->arena, select->order, select->order_count, term);
    } while (parser_take(p, ","));
  }
  if (!parser_take(p, "LIMIT")) {
    return PAIMON_OK;
  }
  TRY(parse_expr(&select->limit, p, err));
  if (parser_take(p, ",")) {
    select->offset = select->limit;
    return parse_expr(&select->limit, p, err);
  }
  return parser_take(p, "OFFSET") ? parse_expr(&select->offset, p, err) : PAIMON_OK;
}

paimon_status parse_select(sql_select **out, parser *p, paimon_error *err) {
  if (++p->depth > SQL_MOST_DEPTH) {
    return sql_too_deep(err);
  }
  sql_cte **ctes = NULL;
  size_t cte_count = 0;
  if (parser_take(p, "WITH")) {
    parser_take(p, "RECURSIVE");
    do {
      sql_cte *cte;
      TRY(parse_cte(&cte, p, err));
      SQL_APPEND(p->statement->arena, ctes, cte_count, cte);
    } while (parser_take(p, ","));
  }
  TRY(parse_arms(out, p, err));
  (*out)->ctes = ctes;
  (*out)->cte_count = cte_count;
  TRY(parse_order_and_limit(*out, p, err));
  p->depth--;
  return PAIMON_OK;
}

paimon_status parse_select_of(sql_expr *expr, parser *p, paimon_error *err) {
  const char *start = p->token.start;
  TRY(parse_select(&expr->select, p, err));
  expr->select_place = parser_span(p, start);
  return PAIMON_OK;
}
