/* Takes conditions apart, and recognises those that a table's scan can apply. */
#include "ext/query/rewrite/rewriter.h"

paimon_status conjuncts_add(expr_list *list, sql_expr *condition, paimon_arena *arena,
                            paimon_error *err) {
  if (condition != NULL && condition->kind == SQL_AND) {
    TRY(conjuncts_add(list, condition->arguments[0], arena, err));
    return conjuncts_add(list, condition->arguments[1], arena, err);
  }
  if (condition != NULL) {
    SQL_APPEND(arena, list->items, list->count, condition);
  }
  return PAIMON_OK;
}

static bool is_other_kind(sql_expr *expr, void *state) {
  return expr->kind != *(const sql_expr_kind *)state;
}

bool expr_contains(const sql_expr *expr, sql_expr_kind kind) {
  return !sql_walk_expr((sql_expr *)expr, is_other_kind, &kind);
}

static bool has_no_select(sql_expr *expr, void *state) {
  (void)state;
  return expr->select == NULL;
}

bool expr_has_subquery(const sql_expr *expr) {
  return !sql_walk_expr((sql_expr *)expr, has_no_select, NULL);
}

static bool is_same_for_all_rows(sql_expr *expr, void *state) {
  return expr->kind != SQL_COLUMN && expr->kind != SQL_COLLATE &&
         (expr->select == NULL || !expr->select->is_correlated) &&
         sql_each_child(expr, is_same_for_all_rows, state);
}

/* The argument at `index` if it is a column and the others are the same for all rows. */
static const sql_expr *column_at(const sql_expr *condition, size_t index) {
  for (size_t i = 0; i < condition->argument_count; i++) {
    if (i != index && !is_same_for_all_rows(condition->arguments[i], NULL)) {
      return NULL;
    }
  }
  return condition->arguments[index]->kind == SQL_COLUMN ? condition->arguments[index] : NULL;
}

const sql_expr *filtered_column(const sql_expr *condition) {
  if (condition->is_negated && condition->kind != SQL_IS_NULL) {
    return NULL;
  }
  switch (condition->kind) {
    case SQL_EQUAL:
    case SQL_LESS:
    case SQL_LESS_OR_EQUAL:
    case SQL_GREATER:
    case SQL_GREATER_OR_EQUAL:
    case SQL_IS:
      return column_at(condition, condition->arguments[0]->kind == SQL_COLUMN ? 0 : 1);
    case SQL_IS_NULL:
    case SQL_BETWEEN:
    case SQL_IN:
      return column_at(condition, 0);
    case SQL_IN_SELECT:
      return condition->select->is_correlated ? NULL : column_at(condition, 0);
    case SQL_LIKE:
      return strcmp(condition->name, "like") == 0 || strcmp(condition->name, "glob") == 0
                 ? column_at(condition, 0)
                 : NULL;
    default:
      return NULL;
  }
}
