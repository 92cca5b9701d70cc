/* Plans the partial way, in which the engine combines rows and SQLite does the rest of the select.
 * They are the rows of one table, or of the whole join if that has only Paimon tables.
 *
 * Whatever SQLite still needs from those rows is a key. So rows that are combined would have met
 * the same fate in every filter and join, and would have ended in the same group. */
#include "ext/query/rewrite/rewriter.h"

typedef struct planning {
  replacement *plan;
  rewriter *rewriter;
  bool has_only_column_keys;
  paimon_status status;
  paimon_error *err;
} planning;

static bool is_replaced_column(const sql_expr *expr, const replacement *plan) {
  return expr->kind == SQL_COLUMN && (plan->source != NULL ? expr->source == plan->source
                                                           : expr->source->owner == plan->select);
}

static bool is_from_replaced(sql_expr *expr, void *state) {
  return expr->select == NULL && expr->kind != SQL_AGGREGATE && expr->kind != SQL_WINDOW_CALL &&
         (expr->kind != SQL_COLUMN || is_replaced_column(expr, state));
}

bool uses_only_replaced(const sql_expr *expr, const replacement *plan) {
  return sql_walk_expr((sql_expr *)expr, is_from_replaced, (void *)plan);
}

static bool can_move(const sql_expr *expr, bind_use use, const planning *p) {
  const replacement *plan = p->plan;
  const bool sees_same_rows =
      plan->outer_where.count == 0 && (plan->source == NULL || plan->select->source_count == 1);
  paimon_error ignored;
  return uses_only_replaced(expr, plan) && !expr_contains(expr, SQL_COLLATE) &&
         ((sees_same_rows && use != BIND_AS_KEY) || !may_fail(expr)) &&
         bind_check_expr(&p->rewriter->host, plan->select, expr, use, &ignored) == PAIMON_OK;
}

static paimon_status add(size_t *out, planning *p, item_role role, const sql_expr *expr,
                         const sql_expr *filter) {
  const item wanted = {.role = role, .expr = expr, .filter = filter};
  return item_add(out, p->plan, wanted, p->rewriter->statement->arena, p->err);
}

static bool collect(sql_expr *expr, void *state);

/* Adds the keys that SQLite needs to compute `expr`, which may be NULL. */
static paimon_status add_keys(planning *p, sql_expr *expr) {
  return expr == NULL || collect(expr, p) ? PAIMON_OK : p->status;
}

static paimon_status plan_count(partial_call *out, planning *p, const sql_expr *filter) {
  const sql_expr *call = out->call;
  sql_expr *argument = call->argument_count > 0 ? call->arguments[0] : NULL;
  out->keeps_argument = argument != NULL && !can_move(argument, BIND_AS_COUNT, p);
  TRY(add_keys(p, out->keeps_argument ? argument : NULL));
  return add(&out->count, p, ITEM_COUNT, out->keeps_argument ? NULL : argument, filter);
}

/* For sum, total and avg. */
static paimon_status plan_sum(partial_call *out, planning *p, const sql_expr *filter) {
  const sql_expr *call = out->call;
  if (!can_move(call->arguments[0], BIND_AS_SUM, p)) {
    return decline(p->err, "the engine cannot compute '%.*s'", (int)call->span.size,
                   call->span.start);
  }
  /* For a join, the inner part adds with SQL's own sum or total. It must not report an overflow
   * that the call as written would not. */
  if (p->plan->source == NULL && may_overflow(call) &&
      (p->plan->outer_where.count > 0 || out->keeps_filter)) {
    return decline(p->err, "a sum might overflow on rows that SQLite would leave out");
  }
  const bool is_total = p->plan->source == NULL && strcmp(call->name, "sum") != 0;
  TRY(add(&out->value, p, is_total ? ITEM_TOTAL : ITEM_SUM, call->arguments[0], filter));
  return strcmp(call->name, "avg") == 0
             ? add(&out->count, p, ITEM_COUNT, call->arguments[0], filter)
             : PAIMON_OK;
}

static paimon_status plan_call(planning *p, const sql_expr *call) {
  paimon_error *err = p->err;
  builtins *host = &p->rewriter->host;
  if (call->is_distinct && strcmp(call->name, "group_concat") == 0 &&
      builtins_have(host, call->name)) {
    /* Combined rows keep the order in which their values first appear. */
    return sql_each_child(call, collect, p) ? PAIMON_OK : p->status;
  }
  if (!is_combinable(call) || !builtins_have(host, call->name) || !builtins_have(host, "sum") ||
      !builtins_have(host, "total") || call->argument_count > 1 ||
      (call->argument_count == 0 && strcmp(call->name, "count") != 0)) {
    return decline(err, "the engine cannot compute %s()", call->name);
  }
  const bool is_min = strcmp(call->name, "min") == 0;
  const bool is_extreme = is_min || strcmp(call->name, "max") == 0;
  /* With min or max, SQLite takes a bare column from the first row that has the extreme. Combining
   * rows would lose which one that is. */
  if (is_extreme && has_bare_column(p->plan->select)) {
    return decline(err, "%s() chooses the row for a column that is not grouped", call->name);
  }
  if (call->is_distinct ||
      (is_extreme && (call->filter != NULL || !can_move(call->arguments[0], BIND_AS_EXTREME, p)))) {
    /* Repeated rows make no difference to this call, so it stays as it is. */
    return sql_each_child(call, collect, p) ? PAIMON_OK : p->status;
  }
  partial_call planned = {.call = call, .value = ABSENT, .count = ABSENT};
  planned.keeps_filter = call->filter != NULL && !can_move(call->filter, BIND_AS_CONDITION, p);
  if (planned.keeps_filter && may_fail(call)) {
    return decline(err, "the engine cannot apply the FILTER of %s()", call->name);
  }
  TRY(add_keys(p, planned.keeps_filter ? call->filter : NULL));
  const sql_expr *filter = planned.keeps_filter ? NULL : call->filter;
  if (is_extreme) {
    TRY(add(&planned.value, p, is_min ? ITEM_MIN : ITEM_MAX, call->arguments[0], NULL));
  } else if (strcmp(call->name, "count") == 0) {
    TRY(plan_count(&planned, p, filter));
  } else {
    TRY(plan_sum(&planned, p, filter));
  }
  SQL_APPEND(p->rewriter->statement->arena, p->plan->calls, p->plan->call_count, planned);
  return PAIMON_OK;
}

static bool can_be_key(const sql_expr *expr, const planning *p) {
  if (expr->kind == SQL_COLUMN) {
    return is_replaced_column(expr, p->plan);
  }
  disguise disguised;
  return !p->has_only_column_keys && (p->plan->source != NULL || has_one_spelling(expr)) &&
         expr_contains(expr, SQL_COLUMN) && disguise_of(&disguised, expr) &&
         can_move(expr, BIND_AS_KEY, p);
}

/* The largest expressions that bind become keys, since they have the fewest distinct values. */
static bool collect(sql_expr *expr, void *state) {
  planning *p = state;
  const replacement *plan = p->plan;
  if (partial_call_find(plan, expr) != NULL || item_find(plan, expr) != NULL) {
    return true;
  }
  size_t index;
  if (expr->owner == plan->select) {
    p->status = plan_call(p, expr);
  } else if (can_be_key(expr, p)) {
    p->status = add(&index, p, ITEM_VALUE, expr, NULL);
  } else {
    return each_part(expr, collect, state);
  }
  return p->status == PAIMON_OK;
}

/* Chooses the largest Paimon table, unless a join may give NULL in place of its rows. */
static sql_source *choose_source(const sql_select *select) {
  sql_source *largest = NULL;
  for (size_t i = 0; i < select->source_count; i++) {
    sql_source *source = select->sources[i];
    if (source->join == SQL_RIGHT_JOIN || source->join == SQL_FULL_JOIN) {
      return NULL;
    }
    if (source->table != NULL &&
        (largest == NULL || source->table->known_rows > largest->table->known_rows)) {
      largest = source;
    }
  }
  if (largest == NULL || largest->join == SQL_LEFT_JOIN ||
      (largest->argument_count > 0 && expr_contains(largest->arguments[0], SQL_COLUMN))) {
    return NULL;
  }
  return largest;
}

/* Declines if every row would be a group of its own. */
static paimon_status check_keys(const replacement *plan, paimon_arena *arena, paimon_error *err) {
  expr_list keys = {0};
  for (size_t i = 0; i < plan->item_count; i++) {
    if (plan->items[i].role == ITEM_VALUE) {
      if (plan->source == NULL && !has_one_spelling(plan->items[i].expr)) {
        return decline(err, "grouping would merge values that SQLite can tell apart");
      }
      SQL_APPEND(arena, keys.items, keys.count, (sql_expr *)plan->items[i].expr);
    }
  }
  return plan->source != NULL && keys_fix_source(keys.items, keys.count, plan->source)
             ? decline(err, "SQLite needs each row of '%s' by itself", plan->source->name)
             : PAIMON_OK;
}

/* Whether SQLite is free to read the source first, and so only once. */
static bool can_lead_join(const sql_source *source) {
  const sql_select *select = source->owner;
  bool can_lead = source->join == SQL_INNER_JOIN;
  for (size_t i = 0; select->sources[i] != source; i++) {
    can_lead &= select->sources[i]->join == SQL_INNER_JOIN;
  }
  return can_lead;
}

paimon_status plan_partial(replacement *plan, rewriter *r, bool all_can_move, paimon_error *err) {
  const sql_select *select = plan->select;
  plan->how = WAY_PARTIAL;
  if (plan->source == NULL && (reads_one_table(select) || !all_can_move)) {
    plan->source = choose_source(select);
    if (plan->source == NULL) {
      return decline(err, "the engine cannot aggregate below this join");
    }
  }
  plan->is_materialized = plan->source != NULL && !can_lead_join(plan->source);
  if (must_see_every_row(select, r)) {
    return decline(err, "the query calls a function that must see every row");
  }
  if (!select->is_aggregate && select->source_count == 1 && plan->source == NULL) {
    return decline(err, "grouping would change the order of the subquery's rows");
  }
  TRY(check_row_order(select, r, err));
  TRY(keep_unbound_filters(plan, r, err));
  planning p = {.plan = plan, .rewriter = r, .err = err};
  /* With no rows, SQLite computes the results from columns that are all NULL. */
  p.has_only_column_keys =
      select->is_aggregate && select->group_count == 0 && has_bare_column(select);
  each_outer_clause(plan, collect, &p);
  TRY(p.status);
  if (plan->item_count == 0) {
    size_t index;
    TRY(add(&index, &p, ITEM_COUNT, NULL, NULL));
  }
  return check_keys(plan, r->statement->arena, err);
}
