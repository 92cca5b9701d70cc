/* Parses the operators of an expression, by precedence climbing. */
#include "ext/query/syntax/parser.h"

/* From the loosest to the tightest. */
typedef enum precedence {
  BINDS_AS_OR,
  BINDS_AS_AND,
  BINDS_AS_NOT,
  BINDS_AS_EQUALITY,
  BINDS_AS_COMPARISON,
  BINDS_AS_BITS,
  BINDS_AS_SUM,
  BINDS_AS_PRODUCT,
  BINDS_AS_CONCATENATION,
  BINDS_AS_COLLATE,
  BINDS_AS_SIGN,
} precedence;

typedef struct sql_operator {
  const char *text;
  sql_expr_kind kind;
  precedence binds;
} sql_operator;

static const sql_operator prefixes[] = {{"NOT", SQL_NOT, BINDS_AS_NOT},
                                        {"-", SQL_NEGATE, BINDS_AS_SIGN},
                                        {"+", SQL_PLUS, BINDS_AS_SIGN},
                                        {"~", SQL_BIT_NOT, BINDS_AS_SIGN}};

/* The operators that follow an operand. Those that call a function are spelled as its name is. */
static const sql_operator infixes[] = {
    {"OR", SQL_OR, BINDS_AS_OR},
    {"AND", SQL_AND, BINDS_AS_AND},
    {"=", SQL_EQUAL, BINDS_AS_EQUALITY},
    {"==", SQL_EQUAL, BINDS_AS_EQUALITY},
    {"<>", SQL_NOT_EQUAL, BINDS_AS_EQUALITY},
    {"!=", SQL_NOT_EQUAL, BINDS_AS_EQUALITY},
    {"IS", SQL_IS, BINDS_AS_EQUALITY},
    {"IN", SQL_IN, BINDS_AS_EQUALITY},
    {"BETWEEN", SQL_BETWEEN, BINDS_AS_EQUALITY},
    {"like", SQL_LIKE, BINDS_AS_EQUALITY},
    {"glob", SQL_LIKE, BINDS_AS_EQUALITY},
    {"regexp", SQL_LIKE, BINDS_AS_EQUALITY},
    {"match", SQL_LIKE, BINDS_AS_EQUALITY},
    {"ISNULL", SQL_IS_NULL, BINDS_AS_EQUALITY},
    {"NOTNULL", SQL_IS_NULL, BINDS_AS_EQUALITY},
    {"<", SQL_LESS, BINDS_AS_COMPARISON},
    {"<=", SQL_LESS_OR_EQUAL, BINDS_AS_COMPARISON},
    {">", SQL_GREATER, BINDS_AS_COMPARISON},
    {">=", SQL_GREATER_OR_EQUAL, BINDS_AS_COMPARISON},
    {"&", SQL_BIT_AND, BINDS_AS_BITS},
    {"|", SQL_BIT_OR, BINDS_AS_BITS},
    {"<<", SQL_SHIFT_LEFT, BINDS_AS_BITS},
    {">>", SQL_SHIFT_RIGHT, BINDS_AS_BITS},
    {"+", SQL_ADD, BINDS_AS_SUM},
    {"-", SQL_SUBTRACT, BINDS_AS_SUM},
    {"*", SQL_MULTIPLY, BINDS_AS_PRODUCT},
    {"/", SQL_DIVIDE, BINDS_AS_PRODUCT},
    {"%", SQL_REMAINDER, BINDS_AS_PRODUCT},
    {"||", SQL_CONCATENATE, BINDS_AS_CONCATENATION},
    {"->", SQL_FUNCTION, BINDS_AS_CONCATENATION},
    {"->>", SQL_FUNCTION, BINDS_AS_CONCATENATION},
    {"COLLATE", SQL_COLLATE, BINDS_AS_COLLATE},
};

static const sql_operator not_null = {"NULL", SQL_IS_NULL, BINDS_AS_EQUALITY};

static const sql_operator *find_operator(const sql_operator *list, size_t count, sql_token token) {
  for (size_t i = 0; i < count; i++) {
    if (sql_token_is(token, list[i].text)) {
      return &list[i];
    }
  }
  return NULL;
}

/* The operator at the current token, which may be a NOT before it, or NULL if there is none. */
static const sql_operator *next_infix(const parser *p) {
  if (!sql_token_is(p->token, "NOT")) {
    return find_operator(infixes, COUNT(infixes), p->token);
  }
  const sql_token next = parser_peek(p);
  const sql_operator *op = find_operator(infixes, COUNT(infixes), next);
  if (op != NULL && (op->kind == SQL_IN || op->kind == SQL_BETWEEN || op->kind == SQL_LIKE)) {
    return op;
  }
  return sql_token_is(next, "NULL") ? &not_null : NULL;
}

paimon_status parser_begin_expr(sql_expr **out, parser *p, sql_expr_kind kind, const char *start,
                                paimon_error *err) {
  *out = paimon_arena_array(p->statement->arena, 1, sizeof **out);
  ALLOCATED(*out);
  (*out)->kind = kind;
  (*out)->span.start = start;
  return PAIMON_OK;
}

paimon_status parser_end_expr(parser *p, sql_expr *expr, paimon_error *err) {
  expr->span = expr->place = parser_span(p, expr->span.start);
  for (size_t i = 0; i < expr->argument_count; i++) {
    expr->height = MAX(expr->height, expr->arguments[i]->height + 1);
  }
  return expr->height < SQL_MOST_DEPTH ? PAIMON_OK : sql_too_deep(err);
}

static paimon_status parse_binding(sql_expr **out, parser *p, precedence loosest,
                                   paimon_error *err);

/* Adds an argument to `parent` that has no operator looser than `loosest`. */
static paimon_status parse_operand(sql_expr *parent, parser *p, precedence loosest,
                                   paimon_error *err) {
  sql_expr *operand;
  TRY(parse_binding(&operand, p, loosest, err));
  SQL_APPEND(p->statement->arena, parent->arguments, parent->argument_count, operand);
  return PAIMON_OK;
}

static paimon_status parse_is(sql_expr *expr, parser *p, paimon_error *err) {
  expr->is_negated = parser_take(p, "NOT");
  if (parser_take(p, "DISTINCT")) {
    TRY(parser_expect(p, "FROM", err));
    expr->is_negated = !expr->is_negated;
  }
  TRY(parse_operand(expr, p, BINDS_AS_COMPARISON, err));
  if (expr->arguments[1]->kind == SQL_NULL) {
    expr->kind = SQL_IS_NULL;
    expr->argument_count = 1;
  }
  return PAIMON_OK;
}

static paimon_status parse_in(sql_expr *expr, parser *p, paimon_error *err) {
  TRY(parser_expect(p, "(", err));
  if (token_starts_select(p->token)) {
    expr->kind = SQL_IN_SELECT;
    TRY(parse_select_of(expr, p, err));
  } else if (!sql_token_is(p->token, ")")) {
    TRY(parse_arguments(expr, p, err));
  }
  return parser_expect(p, ")", err);
}

/* Parses the operator `op` and all that follows it. `expr` has the left operand. */
static paimon_status parse_infix(sql_expr *expr, parser *p, const sql_operator *op,
                                 paimon_error *err) {
  expr->is_negated = parser_take(p, "NOT") || sql_token_is(p->token, "NOTNULL");
  parser_advance(p);
  switch (op->kind) {
    case SQL_IS_NULL:
      return PAIMON_OK;
    case SQL_COLLATE:
      return parse_name(&expr->name, p, err);
    case SQL_IS:
      return parse_is(expr, p, err);
    case SQL_IN:
      return parse_in(expr, p, err);
    case SQL_BETWEEN:
      TRY(parse_operand(expr, p, BINDS_AS_NOT, err));
      TRY(parser_expect(p, "AND", err));
      return parse_operand(expr, p, BINDS_AS_COMPARISON, err);
    case SQL_LIKE:
      expr->name = op->text;
      TRY(parse_operand(expr, p, BINDS_AS_COMPARISON, err));
      return parser_take(p, "ESCAPE") ? parse_operand(expr, p, BINDS_AS_COMPARISON, err)
                                      : PAIMON_OK;
    default:
      expr->name = op->kind == SQL_FUNCTION ? op->text : NULL;
      return parse_operand(expr, p, op->binds + 1, err);
  }
}

static paimon_status parse_prefixed(sql_expr **out, parser *p, paimon_error *err) {
  const sql_operator *op = find_operator(prefixes, COUNT(prefixes), p->token);
  if (op == NULL) {
    return parse_primary(out, p, err);
  }
  TRY(parser_begin_expr(out, p, op->kind, p->token.start, err));
  parser_advance(p);
  TRY(parse_operand(*out, p, op->binds, err));
  return parser_end_expr(p, *out, err);
}

static paimon_status parse_binding(sql_expr **out, parser *p, precedence loosest,
                                   paimon_error *err) {
  if (++p->depth > SQL_MOST_DEPTH) {
    return sql_too_deep(err);
  }
  const char *start = p->token.start;
  TRY(parse_prefixed(out, p, err));
  for (const sql_operator *op = next_infix(p); op != NULL && op->binds >= loosest;
       op = next_infix(p)) {
    sql_expr *expr;
    TRY(parser_begin_expr(&expr, p, op->kind, start, err));
    SQL_APPEND(p->statement->arena, expr->arguments, expr->argument_count, *out);
    TRY(parse_infix(expr, p, op, err));
    TRY(parser_end_expr(p, expr, err));
    *out = expr;
  }
  p->depth--;
  return PAIMON_OK;
}

paimon_status parse_expr(sql_expr **out, parser *p, paimon_error *err) {
  return parse_binding(out, p, BINDS_AS_OR, err);
}

paimon_status parse_argument(sql_expr *parent, parser *p, paimon_error *err) {
  return parse_operand(parent, p, BINDS_AS_OR, err);
}

paimon_status parse_arguments(sql_expr *parent, parser *p, paimon_error *err) {
  do {
    TRY(parse_argument(parent, p, err));
  } while (parser_take(p, ","));
  return PAIMON_OK;
}
