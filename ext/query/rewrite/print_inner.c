/* Prints the arguments of paimon_rows for a replacement: a SELECT that stands alone, and the layout
 * of its results. */
#include "ext/query/rewrite/rewriter.h"
#include "ext/query/rows/rows.h"

/* For each role: the SQL aggregate that computes the item, and the word by which a partial layout
 * asks paimon_rows to combine it. NULL means that the expression is printed as it is. */
static const struct {
  const char *aggregate;
  const char *combiner;
} roles[] = {
    [ITEM_VALUE] = {NULL, NULL},    [ITEM_FIXED] = {NULL, NULL},     [ITEM_SUM] = {"sum", "sum"},
    [ITEM_TOTAL] = {"total", NULL}, [ITEM_COUNT] = {"count", "sum"}, [ITEM_MIN] = {"min", "min"},
    [ITEM_MAX] = {"max", "max"},
};

typedef struct inner_printing {
  replacement *plan;
  const char *obstacle; /* Why the SELECT cannot stand alone, or NULL. */
} inner_printing;

static bool note_expr(sql_printer *printer, const sql_expr *expr) {
  inner_printing *p = printer->state;
  if (expr->kind == SQL_PARAMETER) {
    p->plan->uses_parameter[expr->number - 1] = true;
    if (expr->number > MOST_PACKS * MOST_VALUES_IN_A_PACK) {
      p->obstacle = "the query has too many parameters";
    }
  }
  if (expr->select != NULL && !expr->select->is_correlated && expr->kind != SQL_EXISTS &&
      stops_early(expr->select)) {
    p->obstacle = "SQLite needs only the first rows of a subquery";
  }
  return false;
}

static bool note_source(sql_printer *printer, const sql_source *source) {
  inner_printing *p = printer->state;
  if (source->cte != NULL && !source_can_move(source)) {
    p->obstacle = "SQLite computes a common table expression that the query reads";
    return true;
  }
  return false;
}

void print_conjuncts(sql_printer *printer, const char *keywords, expr_list list) {
  for (size_t i = 0; i < list.count; i++) {
    sql_print(printer, i > 0 ? " AND " : keywords);
    sql_print_clause(printer, "(", list.items[i]);
    sql_print(printer, ")");
  }
}

/* Prints what one row gives to the item. For a count, that is 1 if the row counts. */
static void print_row_value(sql_printer *printer, const item *printed) {
  sql_print_clause(printer, "CASE WHEN ", printed->filter);
  sql_print(printer, printed->filter != NULL ? " THEN " : "");
  if (printed->expr == NULL) {
    sql_print(printer, "1");
  } else if (printed->role == ITEM_COUNT) {
    sql_print_clause(printer, "(", printed->expr);
    sql_print(printer, ") IS NOT NULL");
  } else {
    sql_print_expr(printer, printed->expr);
  }
  sql_print(printer, printed->filter != NULL ? " END" : "");
}

/* Prints what a group gives to the item. */
static void print_group_value(sql_printer *printer, const item *printed) {
  if (roles[printed->role].aggregate == NULL) {
    sql_print_expr(printer, printed->expr);
    return;
  }
  sqlite3_str_appendf(printer->text, "%s(", roles[printed->role].aggregate);
  sql_print_clause(printer, "", printed->expr);
  sql_print(printer, printed->expr != NULL ? ")" : "*)");
  sql_print_clause(printer, " FILTER (WHERE ", printed->filter);
  sql_print(printer, printed->filter != NULL ? ")" : "");
}

/* The inner part has other results than the select, so it cannot name them by number. */
static void print_term(sql_printer *printer, const char *before, const sql_expr *term) {
  inner_printing *p = printer->state;
  if (sql_looks_like_ordinal(term)) {
    p->obstacle = "the query groups or sorts by a number";
  }
  sql_print_clause(printer, before, term);
}

/* SQLite visits groups in the order of their keys, and that order decides ties. If ORDER BY has as
 * many terms as GROUP BY, each key takes the direction of the term in its position. */
static void print_order(sql_printer *printer, const replacement *plan) {
  const sql_select *select = plan->select;
  const char *before = " ORDER BY ";
  bool has_descending = false;
  for (size_t i = 0; i < select->order_count; i++) {
    has_descending |= select->order[i].is_descending;
    if (plan->takes_order) {
      print_term(printer, before, select->order[i].expr);
      sql_print_direction(printer, &select->order[i]);
      before = ", ";
    }
  }
  if (plan->how != WAY_WHOLE || plan->keeps_group_by || !has_descending ||
      select->order_count != select->group_count) {
    return;
  }
  for (size_t i = 0; i < select->group_count; i++) {
    print_term(printer, before, select->group_by[i]);
    sql_print(printer, select->order[i].is_descending ? " DESC" : "");
    before = ", ";
  }
}

/* paimon_rows combines only the rows of one table, so those of a join are grouped in SQL. */
static void print_partial_groups(sql_printer *printer, const replacement *plan) {
  bool has_key = false;
  for (size_t i = 0; i < plan->item_count; i++) {
    if (plan->items[i].role == ITEM_VALUE) {
      sqlite3_str_appendf(printer->text, "%s%d", has_key ? ", " : " GROUP BY ", (int)i + 1);
      has_key = true;
    }
  }
  sql_print(printer, has_key ? "" : " HAVING count(*) > 0");
}

static void print_select(sql_printer *printer, const replacement *plan) {
  const sql_select *select = plan->select;
  const bool is_whole = plan->how == WAY_WHOLE;
  sql_print(printer, is_whole && !select->is_aggregate ? "SELECT DISTINCT " : "SELECT ");
  for (size_t i = 0; i < plan->item_count; i++) {
    sql_print(printer, i > 0 ? ", " : "");
    if (plan->source != NULL) {
      print_row_value(printer, &plan->items[i]);
    } else {
      print_group_value(printer, &plan->items[i]);
    }
  }
  if (plan->item_count == 0) {
    sql_print(printer, is_whole && select->is_aggregate ? "count(*)" : "1");
  }
  if (plan->source != NULL) {
    sql_print(printer, " FROM ");
    sql_print_source(printer, plan->source);
  } else {
    sql_print_from(printer, select);
  }
  print_conjuncts(printer, " WHERE ", plan->inner_where);
  for (size_t i = 0; is_whole && i < select->group_count; i++) {
    print_term(printer, i > 0 ? ", " : " GROUP BY ", select->group_by[i]);
  }
  if (plan->how == WAY_PARTIAL && plan->source == NULL) {
    print_partial_groups(printer, plan);
  }
  sql_print_clause(printer, " HAVING ", plan->takes_having ? select->having : NULL);
  print_order(printer, plan);
  if (plan->takes_order) {
    sql_print_limit(printer, select);
  }
}

static void print_layout(sqlite3_str *text, const replacement *plan) {
  sqlite3_str_appendall(text, plan->source != NULL ? "partial " : "");
  for (size_t i = 0; i < plan->item_count; i++) {
    const item *listed = &plan->items[i];
    const char *combiner = plan->source != NULL ? roles[listed->role].combiner : NULL;
    sqlite3_str_appendall(text, i > 0 ? " " : "");
    if (combiner != NULL) {
      sqlite3_str_appendf(text, "%s(", combiner);
    }
    sqlite3_str_appendf(text, "%c%d%s", pool_letter(listed->disguised.pool), (int)listed->number,
                        combiner != NULL ? ")" : "");
  }
  sqlite3_str_appendall(text, plan->item_count == 0 ? "v1" : "");
}

/* Finishes `text`, and gives a copy in the arena, or NULL if memory has run out. */
static const char *move_to_arena(sqlite3_str *text, paimon_arena *arena) {
  char *finished = sqlite3_str_finish(text);
  const char *copy = finished != NULL ? paimon_arena_copy(arena, finished, strlen(finished)) : NULL;
  sqlite3_free(finished);
  return copy;
}

paimon_status print_inner(replacement *plan, rewriter *r, paimon_error *err) {
  paimon_arena *arena = r->statement->arena;
  plan->uses_parameter = paimon_arena_array(arena, r->statement->parameter_count, sizeof(bool));
  ALLOCATED(plan->uses_parameter);
  inner_printing p = {.plan = plan};
  sql_printer printer = {.text = sqlite3_str_new(NULL),
                         .print_expr = note_expr,
                         .print_source = note_source,
                         .state = &p};
  print_select(&printer, plan);
  plan->sql = move_to_arena(printer.text, arena);
  ALLOCATED(plan->sql);
  sqlite3_str *text = sqlite3_str_new(NULL);
  print_layout(text, plan);
  plan->layout_text = move_to_arena(text, arena);
  ALLOCATED(plan->layout_text);
  return p.obstacle == NULL ? PAIMON_OK : decline(err, "%s", p.obstacle);
}
