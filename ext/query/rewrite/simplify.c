/* Simplifies a tree without changing its meaning. A view or a subquery often hides a plain join or
 * scan, and its parent's filters must reach that scan. */
#include "ext/query/rewrite/rewriter.h"

/* Nested views can double an expression at each level, so the growth of the tree is limited. */
enum { MOST_ADDED_SIZE = 20000 };

static bool has_right_join(const sql_select *select) {
  for (size_t i = 0; i < select->source_count; i++) {
    if (select->sources[i]->join == SQL_RIGHT_JOIN || select->sources[i]->join == SQL_FULL_JOIN) {
      return true;
    }
  }
  return false;
}

static bool has_room(const sql_select *select, int more_height) {
  return select->height + more_height < SQL_MOST_DEPTH;
}

/* Makes the select's WHERE `first AND second`. Either may be NULL. The order matters, because the
 * first may keep the second from failing, as json_valid does for json_extract. */
static paimon_status set_where(sql_select *select, sql_expr *first, sql_expr *second, rewriter *r,
                               paimon_error *err) {
  if (first == NULL || second == NULL) {
    select->where = first != NULL ? first : second;
    return PAIMON_OK;
  }
  select->where = sql_new_operator(SQL_AND, first, second, r->statement->arena);
  ALLOCATED(select->where);
  select->height++;
  return PAIMON_OK;
}

static paimon_status move_on_to_where(sql_select *select, rewriter *r, paimon_error *err) {
  for (size_t i = 0; i < select->source_count && has_room(select, 1); i++) {
    sql_source *source = select->sources[i];
    if (source->join != SQL_LEFT_JOIN) {
      TRY(set_where(select, select->where, source->on, r, err));
      source->on = NULL;
    }
  }
  return PAIMON_OK;
}

/* Whether the source is a single SELECT that nothing else reads, and from which a filter may remove
 * rows without changing the others. */
static bool is_open_subquery(const sql_source *source) {
  const sql_select *inner = source->select;
  const sql_cte *cte = source->cte;
  return inner != NULL && inner->source_count > 0 && !inner->is_correlated &&
         !inner->has_window_calls && inner->limit == NULL && source->join != SQL_LEFT_JOIN &&
         (cte == NULL || (cte->use_count == 1 && cte->hint != SQL_MATERIALIZED));
}

/* ---- Merging a subquery into its parent ---- */

typedef struct merging {
  rewriter *rewriter;
  const sql_source *source;
  bool is_arm; /* Whether the parent is an arm of a compound. */
  size_t added_size;
} merging;

/* The operand whose collation `expr` has. */
static const sql_expr *skip_casts(const sql_expr *expr) {
  while (expr->kind == SQL_CAST || expr->kind == SQL_PLUS) {
    expr = expr->arguments[0];
  }
  return expr;
}

/* The subquery's result that `expr` is a column for, or NULL. */
static const sql_expr *result_behind(const sql_expr *expr, const sql_source *source) {
  return expr->kind == SQL_COLUMN && expr->source == source
             ? source->select->results[expr->column].expr
             : NULL;
}

/* A subquery's column has the collation BINARY even if its expression has none. Once the expression
 * is copied into a comparison, the other operand's collation would win instead. */
static bool would_lose_collation(const sql_expr *expr, const sql_source *source) {
  const sql_expr *result = result_behind(skip_casts(expr), source);
  return result != NULL && skip_casts(result)->kind != SQL_COLUMN;
}

static bool may_have_other_collation(const sql_expr *expr) {
  expr = skip_casts(expr);
  if (expr->kind != SQL_COLUMN) {
    return false;
  }
  const sql_source *source = expr->source;
  if (source->select != NULL && source->select->arm_count == 0) {
    const sql_expr *result = source->select->results[expr->column].expr;
    return expr_contains(result, SQL_COLLATE) || may_have_other_collation(result);
  }
  return source->table == NULL || expr->column == SQL_ROWID ||
         form_collation(table_column_form(source->table, expr->column))[0] != 0;
}

static bool count_expr(sql_expr *expr, void *state) {
  (void)expr;
  merging *m = state;
  return m->rewriter->added_size + ++m->added_size < MOST_ADDED_SIZE;
}

/* Whether a computed result may be evaluated at each of its uses. One that the engine can compute
 * has no side effects, and no subtype that a subquery would have dropped. */
static bool can_copy_result(const sql_expr *result, merging *m) {
  paimon_error ignored;
  return !m->is_arm && !result->may_be_folded && expr_contains(result, SQL_COLUMN) &&
         !expr_contains(result, SQL_COLLATE) && !expr_has_subquery(result) &&
         sql_walk_expr((sql_expr *)result, count_expr, m) &&
         bind_check_expr(&m->rewriter->host, m->source->select, result, BIND_AS_COUNT, &ignored) ==
             PAIMON_OK;
}

/* Whether `expr` keeps its meaning when the subquery's columns are replaced with its results. */
static bool can_substitute(sql_expr *expr, void *state) {
  merging *m = state;
  const sql_expr *result = result_behind(expr, m->source);
  if (result != NULL) {
    return result->kind == SQL_COLUMN || can_copy_result(result, m);
  }
  bool loses_collation = false;
  bool meets_collation = expr->kind == SQL_ROW || expr->kind == SQL_IN_SELECT;
  for (size_t i = 0; i < expr->argument_count; i++) {
    loses_collation |= would_lose_collation(expr->arguments[i], m->source);
    meets_collation |= may_have_other_collation(expr->arguments[i]);
  }
  /* The arms of a correlated compound take their collations from each other, so we leave it be. */
  return !(loses_collation && meets_collation) &&
         (expr->select == NULL || !expr->select->is_correlated || expr->select->arm_count == 0);
}

static bool can_substitute_in(sql_expr *expr, void *state) {
  return sql_walk_expr(expr, can_substitute, state);
}

static void become_copy(sql_expr *expr, const sql_expr *original) {
  const sql_expr before = *expr;
  *expr = *original;
  expr->place = before.place;
  expr->result_number = before.result_number;
  expr->is_copy = true;
}

static bool substitute(sql_expr *expr, void *state) {
  const sql_expr *result = result_behind(expr, state);
  if (result != NULL) {
    become_copy(expr, result);
  }
  return true;
}

static bool substitute_in(sql_expr *expr, void *state) {
  return sql_walk_expr(expr, substitute, state);
}

static bool can_merge(const sql_select *select, const sql_source *source, bool is_arm,
                      rewriter *r) {
  if (!is_open_subquery(source) || source->on != NULL || source->join == SQL_CROSS_JOIN) {
    return false;
  }
  const sql_select *inner = source->select;
  merging m = {.rewriter = r, .source = source, .is_arm = is_arm};
  if (inner->is_aggregate || inner->is_distinct || inner->order_count > 0 ||
      has_right_join(inner) || !has_room(select, inner->height) ||
      may_call_unknown_aggregate(inner, r) || !sql_each_clause(select, can_substitute_in, &m)) {
    return false;
  }
  r->added_size += m.added_size;
  return true;
}

static paimon_status merge_subqueries(sql_select *select, bool is_arm, rewriter *r,
                                      paimon_error *err) {
  paimon_arena *arena = r->statement->arena;
  sql_source **sources = NULL;
  size_t count = 0;
  for (size_t i = 0; i < select->source_count; i++) {
    sql_source *source = select->sources[i];
    if (!can_merge(select, source, is_arm, r)) {
      SQL_APPEND(arena, sources, count, source);
      continue;
    }
    const sql_select *inner = source->select;
    sql_each_clause(select, substitute_in, source);
    select->height += inner->height;
    TRY(set_where(select, inner->where, select->where, r, err));
    for (size_t k = 0; k < inner->source_count; k++) {
      inner->sources[k]->owner = select;
      SQL_APPEND(arena, sources, count, inner->sources[k]);
    }
  }
  select->sources = sources;
  select->source_count = count;
  return PAIMON_OK;
}

/* ---- Copying filters into grouped subqueries ---- */

static bool is_grouped_by(const sql_select *select, const sql_expr *column) {
  for (size_t i = 0; i < select->group_count; i++) {
    if (sql_expr_equal(select->group_by[i], column)) {
      return true;
    }
  }
  return !select->is_aggregate;
}

static bool is_literal(sql_expr *expr, void *state) {
  (void)state;
  return expr->select == NULL && expr->kind != SQL_FUNCTION;
}

/* A filter on a key keeps or drops whole groups, so it may be applied before grouping as well. */
static paimon_status copy_filter_down(const sql_expr *condition, rewriter *r, paimon_error *err) {
  const sql_expr *column = filtered_column(condition);
  if (column == NULL || !is_open_subquery(column->source) ||
      !sql_walk_expr((sql_expr *)condition, is_literal, NULL)) {
    return PAIMON_OK;
  }
  sql_select *inner = column->source->select;
  const sql_expr *key = inner->results[column->column].expr;
  if (key->kind != SQL_COLUMN || key->source->table == NULL || !is_grouped_by(inner, key) ||
      (inner->is_distinct && inner->is_aggregate) || !has_room(inner, condition->height + 2) ||
      may_call_unknown_aggregate(inner, r)) {
    return PAIMON_OK;
  }
  paimon_arena *arena = r->statement->arena;
  const size_t size = condition->argument_count * sizeof(sql_expr *);
  sql_expr *copy = paimon_arena_copy(arena, condition, sizeof *copy);
  sql_expr *operand = paimon_arena_copy(arena, column, sizeof *operand);
  ALLOCATED(copy);
  ALLOCATED(operand);
  copy->arguments = (sql_expr **)paimon_arena_copy(arena, (const void *)condition->arguments, size);
  ALLOCATED(copy->arguments);
  become_copy(operand, key);
  copy->arguments[condition->arguments[0] == column ? 0 : 1] = operand;
  return set_where(inner, inner->where, copy, r, err);
}

static paimon_status copy_filters_down(const sql_select *select, rewriter *r, paimon_error *err) {
  expr_list where = {0};
  TRY(conjuncts_add(&where, select->where, r->statement->arena, err));
  for (size_t i = 0; i < where.count; i++) {
    const sql_expr *column = filtered_column(where.items[i]);
    if (column != NULL && column->source->owner == select) {
      TRY(copy_filter_down(where.items[i], r, err));
    }
  }
  return PAIMON_OK;
}

/* ---- Visiting every select ---- */

typedef struct simplifying {
  rewriter *rewriter;
  paimon_status status;
  paimon_error *err;
} simplifying;

static bool simplify_subqueries(sql_expr *expr, void *state) {
  simplifying *s = state;
  if (expr->select != NULL) {
    s->status = simplify_select(expr->select, s->rewriter, s->err);
  }
  return s->status == PAIMON_OK && sql_each_child(expr, simplify_subqueries, state);
}

static paimon_status simplify(sql_select *select, bool is_arm, rewriter *r, paimon_error *err) {
  if (select->is_simplified) {
    return PAIMON_OK;
  }
  select->is_simplified = true;
  for (size_t i = 0; i < select->arm_count; i++) {
    TRY(simplify(select->arms[i], true, r, err));
  }
  simplifying s = {.rewriter = r, .err = err};
  sql_each_clause(select, simplify_subqueries, &s);
  TRY(s.status);
  bool has_subquery = false;
  for (size_t i = 0; i < select->source_count; i++) {
    if (select->sources[i]->select != NULL) {
      has_subquery = true;
      TRY(simplify_select(select->sources[i]->select, r, err));
    }
  }
  if (has_right_join(select)) {
    return PAIMON_OK;
  }
  TRY(move_on_to_where(select, r, err));
  if (has_subquery) {
    TRY(merge_subqueries(select, is_arm, r, err));
    TRY(copy_filters_down(select, r, err));
  }
  return PAIMON_OK;
}

paimon_status simplify_select(sql_select *select, rewriter *r, paimon_error *err) {
  return simplify(select, false, r, err);
}
