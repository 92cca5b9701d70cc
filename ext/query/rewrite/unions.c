/* Aggregates the rows of a UNION ALL. Each arm's rows are combined in the partial way, by a call of
 * paimon_rows of its own, and SQLite aggregates the partial results of all the arms.
 *
 * To plan or print the part of one arm, the arm is put in the place of the whole compound. */
#include "ext/query/rewrite/rewriter.h"

static bool is_plain_arm(const sql_select *arm) {
  return reads_one_table(arm) && !arm->is_aggregate && !arm->is_distinct && !arm->has_window_calls;
}

/* SQLite's versions differ in the affinity of a compound's column unless all its arms agree. */
static bool compare_alike(const sql_expr *first, const sql_expr *second) {
  disguise a;
  disguise b;
  if (!disguise_of(&a, first) || !disguise_of(&b, second) || a.pool != b.pool ||
      a.has_column_affinity != b.has_column_affinity || a.has_collation != b.has_collation) {
    return false;
  }
  return a.cast == NULL && b.cast == NULL;
}

bool aggregates_union(const sql_select *select) {
  if (!select->is_aggregate || select->source_count != 1) {
    return false;
  }
  const sql_source *source = select->sources[0];
  const sql_select *compound = source->select;
  if (compound == NULL || compound->arm_count == 0 || compound->order_count > 0 ||
      compound->limit != NULL || compound->is_correlated ||
      (source->cte != NULL &&
       (source->cte->use_count > 1 || source->cte->hint == SQL_MATERIALIZED))) {
    return false;
  }
  for (size_t i = 0; i < compound->arm_count; i++) {
    const sql_select *arm = compound->arms[i];
    if (!is_plain_arm(arm) || (i > 0 && strcmp(arm->compound_operator, "UNION ALL") != 0)) {
      return false;
    }
  }
  return true;
}

static paimon_status check_arm(const sql_select *arm, const sql_select *first, expr_list where,
                               paimon_error *err) {
  TRY(check_worth(arm, (setting){0}, err));
  for (size_t i = 0; i < arm->result_count; i++) {
    if (!compare_alike(arm->results[i].expr, first->results[i].expr)) {
      return decline(err, "the arms of UNION ALL may give column %zu different types", i + 1);
    }
  }
  for (size_t i = 0; i < where.count; i++) {
    const sql_expr *column = filtered_column(where.items[i]);
    if (column != NULL && (where.items[i]->kind == SQL_EQUAL || where.items[i]->kind == SQL_IN) &&
        leads_key(arm->results[column->column].expr)) {
      return decline(err, "SQLite finds the rows by key");
    }
  }
  return PAIMON_OK;
}

static paimon_status plan_arms(replacement *plan, const sql_select *compound, rewriter *r,
                               paimon_error *err) {
  sql_source *source = plan->source;
  source->select = compound->arms[0];
  TRY(plan_partial(plan, r, false, err));
  if (plan->outer_where.count > 0) {
    return decline(err, "the engine cannot apply every filter to the arms of UNION ALL");
  }
  replacement *arms = paimon_arena_array(r->statement->arena, compound->arm_count, sizeof *arms);
  ALLOCATED(arms);
  for (size_t i = 0; i < compound->arm_count; i++) {
    source->select = compound->arms[i];
    arms[i] = *plan;
    TRY(print_and_check_inner(&arms[i], r, err));
  }
  plan->arms = arms;
  plan->arm_count = compound->arm_count;
  return PAIMON_OK;
}

paimon_status replace_union(sql_select *select, rewriter *r, setting place, paimon_error *err) {
  paimon_arena *arena = r->statement->arena;
  sql_source *source = select->sources[0];
  sql_select *compound = source->select;
  replacement *plan = paimon_arena_array(arena, 1, sizeof *plan);
  ALLOCATED(plan);
  *plan = (replacement){.select = select, .source = source, .compound = place.compound};
  TRY(conjuncts_add(&plan->inner_where, select->where, arena, err));
  for (size_t i = 0; i < compound->arm_count; i++) {
    TRY(check_arm(compound->arms[i], compound->arms[0], plan->inner_where, err));
  }
  if (must_see_every_row(select, r)) {
    return decline(err, "the query calls a function that must see every row");
  }
  const paimon_status status = plan_arms(plan, compound, r, err);
  source->select = compound;
  select->replacement = status == PAIMON_OK ? plan : NULL;
  return status;
}
