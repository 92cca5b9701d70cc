/* Chooses the results of a replacement's inner part, and finds them again for its outer part. */
#include "ext/query/rewrite/rewriter.h"

static bool disguise_of_column(disguise *out, const sql_expr *expr) {
  const sql_source *source = expr->source;
  if (source->table != NULL && expr->column != SQL_ROWID) {
    *out = (disguise){.pool = pool_of_form(table_column_form(source->table, expr->column)),
                      .has_collation = true,
                      .has_column_affinity = true};
    return true;
  }
  if (source->select == NULL || source->select->source_count == 0 ||
      !disguise_of(out, source->select->results[expr->column].expr)) {
    return false;
  }
  out->has_collation = true; /* A subquery's column is BINARY if its expression has none. */
  return true;
}

bool disguise_of(disguise *out, const sql_expr *expr) {
  *out = (disguise){.pool = POOL_VALUE};
  if (expr->kind == SQL_COLUMN) {
    return disguise_of_column(out, expr);
  }
  if (expr->kind != SQL_CAST && expr->kind != SQL_PLUS) {
    return expr->kind != SQL_SUBQUERY && expr->kind != SQL_ROW && !expr_contains(expr, SQL_COLLATE);
  }
  /* These two keep the collation of their operand, but not its affinity. */
  if (!disguise_of(out, expr->arguments[0])) {
    return false;
  }
  if (out->pool != POOL_TIME && out->pool != POOL_EXACT_DECIMAL) {
    out->pool = POOL_VALUE;
  }
  out->has_column_affinity = false;
  out->cast = expr->kind == SQL_CAST ? expr->name : NULL;
  /* A pool with a collation turns numbers into text when SQLite stores them. */
  return out->pool == POOL_VALUE || expr->arguments[0]->kind == SQL_COLUMN;
}

paimon_status item_add(size_t *out, replacement *plan, item wanted, paimon_arena *arena,
                       paimon_error *err) {
  for (*out = 0; *out < plan->item_count; ++*out) {
    const item *known = &plan->items[*out];
    if (known->role == wanted.role && sql_expr_equal(known->expr, wanted.expr) &&
        sql_expr_equal(known->filter, wanted.filter)) {
      return PAIMON_OK;
    }
  }
  wanted.disguised = (disguise){.pool = POOL_VALUE};
  if (wanted.role != ITEM_SUM && wanted.role != ITEM_TOTAL && wanted.role != ITEM_COUNT &&
      !disguise_of(&wanted.disguised, wanted.expr)) {
    return decline(err, "the engine cannot give '%.*s' with its collation and affinity",
                   (int)wanted.expr->span.size, wanted.expr->span.start);
  }
  wanted.number = ++plan->pool_counts[wanted.disguised.pool];
  if (wanted.number > pool_size(wanted.disguised.pool)) {
    return decline(err, "the query has too many columns");
  }
  SQL_APPEND(arena, plan->items, plan->item_count, wanted);
  return PAIMON_OK;
}

const item *item_find(const replacement *plan, const sql_expr *expr) {
  for (size_t i = 0; i < plan->item_count; i++) {
    const item *known = &plan->items[i];
    if ((known->role == ITEM_VALUE || known->role == ITEM_FIXED) &&
        sql_expr_equal(known->expr, expr)) {
      return known;
    }
  }
  return NULL;
}

const partial_call *partial_call_find(const replacement *plan, const sql_expr *expr) {
  for (size_t i = 0; expr->kind == SQL_AGGREGATE && i < plan->call_count; i++) {
    if (sql_expr_equal(plan->calls[i].call, expr)) {
      return &plan->calls[i];
    }
  }
  return NULL;
}

bool each_outer_clause(const replacement *plan, sql_visitor *visit, void *state) {
  sql_select outer = *plan->select;
  outer.where = NULL;
  if (plan->source == NULL) {
    outer.source_count = 0;
  }
  if (plan->how == WAY_WHOLE && !plan->keeps_group_by) {
    outer.group_count = 0;
  }
  if (plan->takes_having) {
    outer.having = NULL;
  }
  if (plan->takes_order) {
    outer.order_count = 0;
    outer.limit = outer.offset = NULL;
  }
  for (size_t i = 0; i < plan->outer_where.count; i++) {
    if (!visit(plan->outer_where.items[i], state)) {
      return false;
    }
  }
  return sql_each_clause(&outer, visit, state);
}

static bool each_clause_within(const sql_select *select, sql_visitor *visit, void *state) {
  if (!select->is_correlated) {
    return true;
  }
  for (size_t i = 0; i < select->arm_count + select->source_count; i++) {
    const sql_select *inner = select->arm_count > 0 ? select->arms[i] : select->sources[i]->select;
    if (inner != NULL && !each_clause_within(inner, visit, state)) {
      return false;
    }
  }
  return sql_each_clause(select, visit, state);
}

bool each_part(const sql_expr *expr, sql_visitor *visit, void *state) {
  return sql_each_child(expr, visit, state) &&
         (expr->select == NULL || each_clause_within(expr->select, visit, state));
}

/* Whether `expr` is one of the expressions by which the select groups, or removes duplicates. */
static bool is_key(const sql_select *select, const sql_expr *expr) {
  const size_t count = select->is_aggregate ? select->group_count : select->result_count;
  for (size_t i = 0; i < count; i++) {
    if (sql_expr_equal(expr,
                       select->is_aggregate ? select->group_by[i] : select->results[i].expr)) {
      return expr_contains(expr, SQL_COLUMN);
    }
  }
  return false;
}

static bool is_own_column(const sql_select *select, const sql_expr *expr) {
  return expr->kind == SQL_COLUMN && expr->source->owner == select;
}

static bool is_fixed_column(const sql_select *select, const sql_expr *expr) {
  return is_own_column(select, expr) &&
         keys_fix_source(select->group_by, select->group_count, expr->source);
}

typedef struct collecting {
  replacement *plan;
  paimon_arena *arena;
  paimon_status status;
  paimon_error *err;
} collecting;

static bool collect(sql_expr *expr, void *state) {
  collecting *c = state;
  const sql_select *select = c->plan->select;
  item wanted = {.role = ITEM_VALUE, .expr = expr};
  if (c->plan->how == WAY_ROWS) {
    if (!is_own_column(select, expr)) {
      return each_part(expr, collect, state);
    }
  } else if (expr->owner != select && !is_key(select, expr)) {
    if (!is_own_column(select, expr)) {
      return each_part(expr, collect, state);
    }
    if (!is_fixed_column(select, expr)) {
      c->status = decline(c->err, "the column '%s' is neither grouped nor aggregated", expr->name);
      return false;
    }
    wanted.role = ITEM_FIXED;
  }
  size_t index;
  c->status = item_add(&index, c->plan, wanted, c->arena, c->err);
  return c->status == PAIMON_OK;
}

paimon_status items_collect(replacement *plan, paimon_arena *arena, paimon_error *err) {
  collecting c = {.plan = plan, .arena = arena, .err = err};
  each_outer_clause(plan, collect, &c);
  return c.status;
}

/* SQLite infers from an operator which types it can give, but not from a column without affinity
 * that stands in for it. It looks through a unary plus, COLLATE and CASE to do so. */
static bool shows_same_types(sql_expr *expr, void *plan) {
  if (item_find(plan, expr) != NULL) {
    return expr->kind == SQL_COLUMN || expr->kind == SQL_CAST || expr->kind == SQL_FUNCTION ||
           expr->kind == SQL_AGGREGATE;
  }
  return (expr->kind != SQL_PLUS && expr->kind != SQL_COLLATE && expr->kind != SQL_CASE) ||
         sql_each_child(expr, shows_same_types, plan);
}

static bool may_have_affinity(const sql_select *compound, size_t column) {
  for (size_t i = 0; i < compound->arm_count; i++) {
    const sql_expr_kind kind = sql_skip_collate(compound->arms[i]->results[column].expr)->kind;
    if (kind == SQL_COLUMN || kind == SQL_CAST || kind == SQL_SUBQUERY) {
      return true;
    }
  }
  return false;
}

/* From SQLite 3.41, a compound's column has an arm's affinity only if the types that the other arms
 * can give agree with it. */
paimon_status items_check_compound(const replacement *plan, paimon_error *err) {
  for (size_t i = 0; plan->compound != NULL && i < plan->select->result_count; i++) {
    if (may_have_affinity(plan->compound, i) &&
        !shows_same_types(plan->select->results[i].expr, (void *)plan)) {
      return decline(err, "a column of a compound select would lose its affinity");
    }
  }
  return PAIMON_OK;
}

/* 'a' and 'A' are equal under NOCASE. So are 1 and 1.0, which an expression may give if it chooses
 * among its operands. */
bool has_one_spelling(const sql_expr *key) {
  if (key->kind == SQL_COLUMN && key->source->select != NULL) {
    const sql_select *inner = key->source->select;
    return inner->source_count > 0 && has_one_spelling(inner->results[key->column].expr);
  }
  static const char *const choosers[] = {"coalesce", "ifnull", "iif", "if", "min", "max"};
  bool chooses = key->kind == SQL_CASE || key->kind == SQL_SUBQUERY;
  for (size_t i = 0; key->kind == SQL_FUNCTION && i < COUNT(choosers); i++) {
    chooses |= strcmp(key->name, choosers[i]) == 0;
  }
  bool has_one = !chooses && key->kind != SQL_COLLATE;
  for (size_t i = 0; has_one && i < key->argument_count; i++) {
    has_one = has_one_spelling(key->arguments[i]);
  }
  return has_one;
}

static bool is_same_in_group(sql_expr *expr, void *state) {
  const sql_select *select = state;
  if (expr->owner == select || (is_key(select, expr) && has_one_spelling(expr))) {
    return true;
  }
  return is_own_column(select, expr) ? is_fixed_column(select, expr)
                                     : each_part(expr, is_same_in_group, state);
}

bool has_bare_column(const sql_select *select) {
  const replacement of_groups = {.how = WAY_WHOLE, .select = (sql_select *)select};
  return !each_outer_clause(&of_groups, is_same_in_group, of_groups.select);
}
