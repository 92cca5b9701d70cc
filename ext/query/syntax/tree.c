/* Answers questions about a syntax tree, and walks it. */
#include "ext/query/syntax/tree.h"

sql_expr *sql_new_operator(sql_expr_kind kind, sql_expr *left, sql_expr *right,
                           paimon_arena *arena) {
  sql_expr *expr = paimon_arena_array(arena, 1, sizeof *expr);
  sql_expr **operands = (sql_expr **)paimon_arena_array(arena, 2, sizeof(sql_expr *));
  if (expr == NULL || operands == NULL || left == NULL || right == NULL) {
    return NULL;
  }
  operands[0] = left;
  operands[1] = right;
  *expr = (sql_expr){.kind = kind, .arguments = operands, .argument_count = 2};
  return expr;
}

const sql_expr *sql_skip_collate(const sql_expr *expr) {
  while (expr->kind == SQL_COLLATE) {
    expr = expr->arguments[0];
  }
  return expr;
}

const sql_expr *sql_skip_signs(const sql_expr *expr) {
  while (expr->kind == SQL_PLUS || expr->kind == SQL_NEGATE) {
    expr = expr->arguments[0];
  }
  return expr;
}

bool sql_looks_like_ordinal(const sql_expr *expr) {
  expr = sql_skip_signs(sql_skip_collate(expr));
  return expr->kind == SQL_NUMBER || expr->may_be_folded;
}

static bool same_details(const sql_expr *a, const sql_expr *b) {
  switch (a->kind) {
    case SQL_COLUMN:
      return a->source == b->source && a->column == b->column;
    case SQL_NUMBER:
    case SQL_BLOB:
      return a->span.size == b->span.size &&
             memcmp(a->span.start, b->span.start, a->span.size) == 0;
    case SQL_STRING:
      return strcmp(a->name, b->name) == 0;
    case SQL_COLLATE:
    case SQL_CAST:
    case SQL_LIKE:
    case SQL_FUNCTION:
    case SQL_AGGREGATE:
      return sqlite3_stricmp(a->name, b->name) == 0;
    case SQL_WINDOW_CALL:
    case SQL_OTHER:
      return a->span.start == b->span.start;
    default:
      return true;
  }
}

bool sql_expr_equal(const sql_expr *a, const sql_expr *b) {
  if (a == b || a == NULL || b == NULL) {
    return a == b;
  }
  if (a->kind != b->kind || a->argument_count != b->argument_count || a->number != b->number ||
      a->is_negated != b->is_negated || a->is_distinct != b->is_distinct ||
      a->has_operand != b->has_operand || a->has_else != b->has_else || a->select != b->select ||
      a->owner != b->owner || !same_details(a, b)) {
    return false;
  }
  for (size_t i = 0; i < a->argument_count; i++) {
    if (!sql_expr_equal(a->arguments[i], b->arguments[i])) {
      return false;
    }
  }
  return sql_expr_equal(a->filter, b->filter);
}

sql_affinity sql_type_affinity(const char *name) {
  static const struct {
    const char *pattern;
    sql_affinity affinity;
  } rules[] = {{"%INT%", SQL_AFFINITY_INTEGER}, {"%CHAR%", SQL_AFFINITY_TEXT},
               {"%CLOB%", SQL_AFFINITY_TEXT},   {"%TEXT%", SQL_AFFINITY_TEXT},
               {"%BLOB%", SQL_AFFINITY_BLOB},   {"%REAL%", SQL_AFFINITY_REAL},
               {"%FLOA%", SQL_AFFINITY_REAL},   {"%DOUB%", SQL_AFFINITY_REAL}};
  for (size_t i = 0; i < COUNT(rules); i++) {
    if (sqlite3_strlike(rules[i].pattern, name, 0) == 0) {
      return rules[i].affinity;
    }
  }
  return SQL_AFFINITY_NUMERIC;
}

static bool visit_if_present(sql_expr *expr, sql_visitor *visit, void *state) {
  return expr == NULL || visit(expr, state);
}

static bool visit_list(sql_expr *const *list, size_t count, sql_visitor *visit, void *state) {
  for (size_t i = 0; i < count; i++) {
    if (!visit(list[i], state)) {
      return false;
    }
  }
  return true;
}

bool sql_each_child(const sql_expr *expr, sql_visitor *visit, void *state) {
  return visit_list(expr->arguments, expr->argument_count, visit, state) &&
         visit_if_present(expr->filter, visit, state);
}

bool sql_each_clause(const sql_select *select, sql_visitor *visit, void *state) {
  const bool has_own_results = select->arm_count == 0 && select->values == NULL;
  for (size_t i = 0; has_own_results && i < select->result_count; i++) {
    if (!visit_if_present(select->results[i].expr, visit, state)) {
      return false;
    }
  }
  for (size_t i = 0; i < select->source_count; i++) {
    const sql_source *source = select->sources[i];
    if (!visit_list(source->arguments, source->argument_count, visit, state) ||
        !visit_if_present(source->on, visit, state)) {
      return false;
    }
  }
  for (size_t i = 0; i < select->order_count; i++) {
    if (!visit_if_present(select->order[i].expr, visit, state)) {
      return false;
    }
  }
  sql_expr *const others[] = {select->values,  select->where, select->having,
                              select->windows, select->limit, select->offset};
  for (size_t i = 0; i < COUNT(others); i++) {
    if (!visit_if_present(others[i], visit, state)) {
      return false;
    }
  }
  return visit_list(select->group_by, select->group_count, visit, state);
}

typedef struct walk {
  sql_visitor *visit;
  void *state;
} walk;

static bool walk_into(sql_expr *expr, void *state) {
  const walk *w = state;
  return w->visit(expr, w->state) && sql_each_child(expr, walk_into, state) &&
         (expr->select == NULL || sql_walk_select(expr->select, w->visit, w->state));
}

bool sql_walk_expr(sql_expr *expr, sql_visitor *visit, void *state) {
  walk w = {visit, state};
  return expr == NULL || walk_into(expr, &w);
}

bool sql_walk_select(const sql_select *select, sql_visitor *visit, void *state) {
  for (size_t i = 0; i < select->arm_count; i++) {
    if (!sql_walk_select(select->arms[i], visit, state)) {
      return false;
    }
  }
  for (size_t i = 0; i < select->source_count; i++) {
    const sql_select *inner = select->sources[i]->select;
    if (inner != NULL && !sql_walk_select(inner, visit, state)) {
      return false;
    }
  }
  walk w = {visit, state};
  return sql_each_clause(select, walk_into, &w);
}

bool sql_is_in_local_list(const sql_expr *expr) {
  if (expr->kind != SQL_IN_SELECT || expr->select->is_correlated ||
      expr->select->source_count != 1) {
    return false;
  }
  const sql_expr *column = expr->arguments[0];
  const sql_source *source = expr->select->sources[0];
  return column->kind == SQL_COLUMN && column->source != NULL && column->source->table != NULL &&
         source->table == NULL && source->select == NULL && source->cte == NULL;
}
