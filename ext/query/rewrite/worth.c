/* Decides which selects are as fast as written. Plain SQL finds rows by key without a scan, and
 * stops as soon as it has enough rows, whereas the engine has a fixed cost and reads all that its
 * filters allow. */
#include "ext/plan/plan_cost.h"
#include "ext/plan/sorting.h"
#include "ext/query/rewrite/rewriter.h"
#include "paimonlite/sys/planner.h"

/* The most tables that SQLite joins. */
enum { MOST_SOURCES = 64 };

/* ---- Before names are resolved ---- */

static bool is_plain_expr(sql_expr *expr, void *state) {
  (void)state;
  return expr->select == NULL && expr->kind != SQL_AGGREGATE;
}

/* Whether the engine has nothing to add to what a scan does with the condition. An inequality keeps
 * nearly all rows, so returning them is most of the work either way. */
static bool is_plain_filter(const sql_expr *condition) {
  if (condition->kind == SQL_AND) {
    return is_plain_filter(condition->arguments[0]) && is_plain_filter(condition->arguments[1]);
  }
  if (sql_is_in_local_list(condition)) {
    return true;
  }
  return !expr_has_subquery(condition) &&
         (filtered_column(condition) != NULL || condition->kind == SQL_NOT_EQUAL ||
          !expr_contains(condition, SQL_COLUMN));
}

bool is_plain_read(const sql_statement *statement, sqlite3 *db) {
  const sql_select *select = statement->select;
  if (select->arm_count > 0 || statement->cte_count > 0 || select->source_count > 1) {
    return false;
  }
  if (select->source_count == 0) {
    return sql_walk_select(select, is_plain_expr, NULL);
  }
  const sql_source *source = select->sources[0];
  return source->select == NULL && !select->is_distinct && select->group_count == 0 &&
         (select->limit == NULL || select->order_count == 0) &&
         (select->where == NULL || is_plain_filter(select->where)) &&
         sql_walk_select(select, is_plain_expr, NULL) &&
         /* This fails for a view. */
         sqlite3_table_column_metadata(db, source->schema_name, source->name, NULL, NULL, NULL,
                                       NULL, NULL, NULL) == SQLITE_OK;
}

/* ---- Keys ---- */

static bool is_field(const sql_expr *expr, const sql_source *source, size_t position) {
  return expr->kind == SQL_COLUMN && expr->source == source && expr->column != SQL_ROWID &&
         source->table->columns[expr->column] == position;
}

bool leads_key(const sql_expr *expr) {
  const size_t *key;
  return expr->kind == SQL_COLUMN && expr->source->table != NULL &&
         paimon_table_key(expr->source->table->declared, PAIMON_SORT_KEY, &key) > 0 &&
         is_field(expr, expr->source, key[0]);
}

bool keys_fix_source(sql_expr *const *keys, size_t count, const sql_source *source) {
  const size_t *key;
  const size_t size = source->table != NULL && paimon_table_can_order(source->table->declared)
                          ? paimon_table_key(source->table->declared, PAIMON_PRIMARY_KEY, &key)
                          : 0;
  for (size_t k = 0; k < size; k++) {
    bool is_listed = false;
    for (size_t i = 0; i < count; i++) {
      is_listed |= is_field(keys[i], source, key[k]);
    }
    if (!is_listed) {
      return false;
    }
  }
  return size > 0;
}

static bool is_no_aggregate_but_last_key(sql_expr *expr, void *state) {
  return expr->owner != state ||
         (strcmp(expr->name, "max") == 0 && expr->filter == NULL && leads_key(expr->arguments[0]));
}

bool stops_early(const sql_select *select) {
  if (select->is_aggregate && select->group_count == 0) {
    return select->source_count == 1 &&
           sql_walk_select(select, is_no_aggregate_but_last_key, (void *)select);
  }
  if (select->limit == NULL) {
    return false;
  }
  const sql_expr *first = select->order_count > 0 ? select->order[0].expr : NULL;
  if (select->is_aggregate) {
    return select->source_count == 1 && leads_key(select->group_by[0]) &&
           (first == NULL || sql_expr_equal(first, select->group_by[0]));
  }
  return first == NULL || leads_key(first);
}

bool source_can_move(const sql_source *source) {
  if (source->select == NULL) {
    return source->table != NULL;
  }
  const sql_select *inner = source->select;
  /* SQLite computes a common table expression once for all its uses. */
  bool can_move = inner->source_count > 0 && !stops_early(inner) &&
                  (source->cte == NULL || source->cte->use_count == 1);
  for (size_t i = 0; can_move && i < inner->source_count; i++) {
    can_move = source_can_move(inner->sources[i]);
  }
  return can_move;
}

/* The sources whose rows SQLite gets without scanning a Paimon table. */
typedef struct lookups {
  const sql_select *select;
  bool is_found[MOST_SOURCES];
} lookups;

static bool is_known(sql_expr *expr, void *state) {
  const lookups *l = state;
  for (size_t i = 0; expr->kind == SQL_COLUMN && i < l->select->source_count; i++) {
    if (l->select->sources[i] == expr->source) {
      return l->is_found[i];
    }
  }
  return true;
}

/* Whether the condition, which may be NULL, gives a few values for the source's field. */
static bool gives_field(const sql_expr *condition, const sql_source *source, size_t position,
                        lookups *l) {
  if (condition == NULL) {
    return false;
  }
  sql_expr *const *operands = condition->arguments;
  switch (condition->kind) {
    case SQL_AND:
      return gives_field(operands[0], source, position, l) ||
             gives_field(operands[1], source, position, l);
    case SQL_OR:
      return gives_field(operands[0], source, position, l) &&
             gives_field(operands[1], source, position, l);
    case SQL_EQUAL:
    case SQL_IS:
      for (size_t side = 0; side < 2 && !condition->is_negated; side++) {
        if (is_field(operands[side], source, position) &&
            sql_walk_expr(operands[1 - side], is_known, l)) {
          return true;
        }
      }
      return false;
    case SQL_IN_SELECT:
      return sql_is_in_local_list(condition) && !condition->is_negated &&
             is_field(operands[0], source, position);
    case SQL_IN:
      return filtered_column(condition) != NULL && is_field(operands[0], source, position);
    default:
      return false;
  }
}

static bool is_given(const sql_source *source, size_t position, lookups *l) {
  return gives_field(l->select->where, source, position, l) ||
         gives_field(source->on, source, position, l);
}

/* Whether so many rows share each value of the key's first field that the engine pays, as for a
 * tenant. The manifests tell only for integers and dates, and only without partitions. A sample
 * costs about as much as a lookup, so it is taken once. */
static bool has_common_values(table *t, size_t position, bool may_sample) {
  enum { MANY_ROWS = 5000, MANY_SAMPLED_ROWS = 1000 };
  size_t column = 0;
  while (column < t->column_count && t->columns[column] != position) {
    column++;
  }
  if (t->known_rows < MANY_ROWS || column == t->column_count) {
    return false;
  }
  if (t->rows_per_key_start == 0) {
    const double rows = plan_cost_rows_per_value(t, column);
    if (rows > 0 || !may_sample) {
      return rows >= MANY_ROWS;
    }
    const size_t sampled = sorting_rows_per_key(t, &column, 1);
    t->rows_per_key_start = MAX(sampled, 1);
  }
  return t->rows_per_key_start >= MANY_SAMPLED_ROWS;
}

static bool looks_up(const sql_source *source, lookups *l) {
  const size_t *key;
  const size_t size = paimon_table_key(source->table->declared, PAIMON_SORT_KEY, &key);
  return size > 0 && is_given(source, key[0], l) &&
         (size == 1 || is_given(source, key[1], l) ||
          !has_common_values(source->table, key[0], l->select->group_count > 0));
}

static bool finds_all_by_key(const sql_select *select) {
  lookups l = {.select = select};
  size_t table_count = 0;
  for (size_t i = 0; i < select->source_count; i++) {
    l.is_found[i] = !source_can_move(select->sources[i]);
    table_count += select->sources[i]->table != NULL ? 1 : 0;
  }
  size_t missing = table_count;
  for (size_t missed_before = ABSENT; missing != missed_before;) {
    missed_before = missing;
    for (size_t i = 0; i < select->source_count; i++) {
      const sql_source *source = select->sources[i];
      if (!l.is_found[i] && source->table != NULL && looks_up(source, &l)) {
        l.is_found[i] = true;
        missing--;
      }
    }
  }
  return table_count > 0 && missing == 0;
}

/* ---- Selects ---- */

paimon_status check_worth(const sql_select *select, setting place, paimon_error *err) {
  if (select->source_count > MOST_SOURCES) {
    return decline(err, "the query joins too many tables");
  }
  if (select->is_correlated) {
    return decline(err, "the subquery depends on the rows of the query around it");
  }
  if (finds_all_by_key(select)) {
    return decline(err, "SQLite finds the rows by key");
  }
  if (stops_early(select) || (select->is_aggregate ? place.may_skip_groups : place.may_skip_rows)) {
    return decline(err, "SQLite may need to read only some of the rows");
  }
  return PAIMON_OK;
}

static bool sorts_by_expression(const sql_select *select) {
  bool has_expression = false;
  for (size_t i = 0; i < select->order_count; i++) {
    has_expression |= select->order[i].expr->kind != SQL_COLUMN;
  }
  return has_expression;
}

typedef struct added_keys {
  const replacement *draft;
  size_t columns[MOST_ORDER_TERMS];
  size_t count;
} added_keys;

static bool note_key(sql_expr *expr, void *state) {
  added_keys *keys = state;
  if (item_find(keys->draft, expr) == NULL) {
    return each_part(expr, note_key, state);
  }
  if (expr->kind == SQL_COLUMN) {
    keys->columns[keys->count++] = expr->column;
  }
  return keys->count < MOST_ORDER_TERMS;
}

/* Grouping by a column costs little if SQLite would sort by it anyway. But a scan that only filters
 * or aggregates the column is faster than grouping, unless many rows share each value. */
static bool adds_many_keys(const replacement *draft) {
  const sql_select *select = draft->select;
  added_keys keys = {.draft = draft};
  if (select->is_aggregate && select->group_count == 0 && select->source_count == 1) {
    each_outer_clause(draft, note_key, &keys);
  } else {
    for (size_t i = 0; i < draft->outer_where.count && keys.count < MOST_ORDER_TERMS; i++) {
      if (uses_only_replaced(draft->outer_where.items[i], draft)) {
        note_key(draft->outer_where.items[i], &keys);
      }
    }
  }
  return keys.count > 0 &&
         sorting_may_find_many_keys(draft->source->table, keys.columns, keys.count);
}

paimon_status check_gain(const replacement *draft, paimon_error *err) {
  const sql_select *select = draft->select;
  for (size_t i = 0; i < draft->outer_where.count; i++) {
    const sql_expr *column = filtered_column(draft->outer_where.items[i]);
    if (column != NULL && (draft->source == NULL || column->source == draft->source)) {
      return decline(err, "only SQLite's own scan can apply the filter on '%s'", column->name);
    }
  }
  if (draft->source != NULL && adds_many_keys(draft)) {
    return decline(err, "too few rows share the values that SQLite needs");
  }
  bool gains = draft->how != WAY_ROWS || select->source_count > 1 ||
               (draft->takes_order && select->limit != NULL && sorts_by_expression(select));
  for (size_t i = 0; i < draft->inner_where.count; i++) {
    gains |= !is_plain_filter(draft->inner_where.items[i]);
  }
  return gains ? PAIMON_OK : decline(err, "a plain scan is as fast");
}
