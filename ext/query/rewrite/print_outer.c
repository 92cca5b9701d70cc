/* Prints the statement that SQLite runs, in which the replaced selects read paimon_rows.
 *
 * No common table expression uses an outer column, so all of them move to one WITH clause at the
 * start. Its first entry lists the parameters, so that they keep their numbers and names. */
#include "ext/query/rewrite/rewriter.h"
#include "ext/query/rows/rows.h"

#define PARAMETERS "\"parameters#\""

typedef struct outer_printing {
  const sql_statement *statement;
  const replacement *plan; /* The one whose outer part is being printed, or NULL. */
  const sql_cte **ctes;    /* Those that have been named so far. */
  size_t cte_count;
  bool needs_direct_parameters;
} outer_printing;

/* Writing ?N would give a name to a parameter that has none, which changes how some hosts bind it.
 * So its value is read from the list instead, and ifnull takes away the subquery's affinity. */
static void print_parameter(sql_printer *printer, int number) {
  const outer_printing *p = printer->state;
  if (p->statement->parameter_names[number - 1] != NULL || p->needs_direct_parameters) {
    sqlite3_str_appendf(printer->text, "?%d", number);
  } else {
    sqlite3_str_appendf(printer->text, "ifnull((SELECT p%d FROM " PARAMETERS "), NULL)", number);
  }
}

static void print_rows_alias(sql_printer *printer, const replacement *plan) {
  sqlite3_str_appendf(printer->text, "\"engine#%d\"", (int)plan->select->sources[0]->number + 1);
}

static void print_item_column(sql_printer *printer, const replacement *plan, const item *printed) {
  print_rows_alias(printer, plan);
  sqlite3_str_appendf(printer->text, ".%c%d", pool_letter(printed->disguised.pool),
                      (int)printed->number);
}

static void print_item(sql_printer *printer, const replacement *plan, const item *printed) {
  const disguise *d = &printed->disguised;
  const bool drops_affinity = d->has_collation && !d->has_column_affinity && d->cast == NULL;
  sql_print(printer, d->cast != NULL ? "CAST(" : "");
  sql_print(printer, !d->has_collation ? "ifnull(" : drops_affinity ? "(+" : "");
  print_item_column(printer, plan, printed);
  sql_print(printer, !d->has_collation ? ", NULL)" : drops_affinity ? ")" : "");
  if (d->cast != NULL) {
    sqlite3_str_appendf(printer->text, " AS %s)", d->cast);
  }
}

/* Prints a call of `function` on the item at `index`, with the conditions that SQLite applies. */
static void print_combination(sql_printer *printer, const replacement *plan,
                              const partial_call *planned, const char *function, size_t index) {
  sqlite3_str_appendf(printer->text, "%s(", function);
  print_item_column(printer, plan, &plan->items[index]);
  sql_print(printer, ")");
  if (planned->keeps_filter) {
    sql_print_clause(printer, " FILTER (WHERE (", planned->call->filter);
    sql_print(printer, planned->keeps_argument ? ") AND (" : "))");
  }
  if (planned->keeps_argument) {
    sql_print_clause(printer, planned->keeps_filter ? "" : " FILTER (WHERE (",
                     planned->call->arguments[0]);
    sql_print(printer, ") IS NOT NULL)");
  }
}

static void print_partial_call(sql_printer *printer, const replacement *plan,
                               const partial_call *planned) {
  if (planned->count == ABSENT) {
    print_combination(printer, plan, planned, planned->call->name, planned->value);
  } else if (planned->value == ABSENT) {
    sql_print(printer, "ifnull(");
    print_combination(printer, plan, planned, "sum", planned->count);
    sql_print(printer, ", 0)");
  } else {
    /* To SQLite, ifnull may give any type, as avg may. See items_check_compound. */
    sql_print(printer, "ifnull(");
    print_combination(printer, plan, planned, "total", planned->value);
    sql_print(printer, " / ");
    print_combination(printer, plan, planned, "sum", planned->count);
    sql_print(printer, ", NULL)");
  }
}

static bool print_expr(sql_printer *printer, const sql_expr *expr) {
  outer_printing *p = printer->state;
  const item *found = p->plan != NULL ? item_find(p->plan, expr) : NULL;
  const partial_call *planned = p->plan != NULL ? partial_call_find(p->plan, expr) : NULL;
  if (found != NULL) {
    print_item(printer, p->plan, found);
  } else if (planned != NULL) {
    print_partial_call(printer, p->plan, planned);
  } else if (expr->kind == SQL_PARAMETER) {
    print_parameter(printer, expr->number);
  } else if (expr->kind == SQL_WINDOW_CALL || expr->kind == SQL_OTHER) {
    /* The bounds of a window's frame cannot be subqueries. */
    const bool before = p->needs_direct_parameters;
    p->needs_direct_parameters |=
        expr->kind == SQL_WINDOW_CALL || sql_token_is(sql_token_read(expr->span.start), "WINDOW");
    sql_print_expr_itself(printer, expr);
    p->needs_direct_parameters = before;
  } else {
    return false;
  }
  return true;
}

static void print_packs(sql_printer *printer, const replacement *plan) {
  const outer_printing *p = printer->state;
  size_t count = p->statement->parameter_count;
  while (count > 0 && !plan->uses_parameter[count - 1]) {
    count--;
  }
  for (size_t i = 0; i < count; i++) {
    sql_print(printer, i % MOST_VALUES_IN_A_PACK == 0 ? ", paimon_parameters(" : ", ");
    if (plan->uses_parameter[i]) {
      print_parameter(printer, (int)i + 1);
    } else {
      sql_print(printer, "NULL");
    }
    sql_print(printer, (i + 1) % MOST_VALUES_IN_A_PACK == 0 || i + 1 == count ? ")" : "");
  }
}

static void print_call(sql_printer *printer, const replacement *plan) {
  sqlite3_str_appendf(printer->text, "paimon_rows(%Q, %Q", plan->sql, plan->layout_text);
  print_packs(printer, plan);
  sql_print(printer, ")");
}

static void print_select_of_call(sql_printer *printer, const replacement *plan) {
  sql_print(printer, plan->item_count > 0 ? "SELECT " : "SELECT v1");
  for (size_t i = 0; i < plan->item_count; i++) {
    sqlite3_str_appendf(printer->text, "%s%c%d", i > 0 ? ", " : "",
                        pool_letter(plan->items[i].disguised.pool), (int)plan->items[i].number);
  }
  sql_print(printer, " FROM ");
  print_call(printer, plan);
}

static void print_rows(sql_printer *printer, const replacement *plan) {
  if (plan->arm_count > 0) {
    for (size_t i = 0; i < plan->arm_count; i++) {
      sql_print(printer, i > 0 ? " UNION ALL " : "(");
      print_select_of_call(printer, &plan->arms[i]);
    }
    sql_print(printer, ")");
  } else if (plan->is_materialized) {
    /* SQLite never merges a subquery that has an OFFSET into the query around it. */
    sql_print(printer, "(");
    print_select_of_call(printer, plan);
    sql_print(printer, " LIMIT -1 OFFSET 0)");
  } else {
    print_call(printer, plan);
  }
  sql_print(printer, " AS ");
  print_rows_alias(printer, plan);
}

static void print_from(sql_printer *printer, const replacement *plan) {
  sql_print(printer, " FROM ");
  if (plan->source == NULL) {
    print_rows(printer, plan);
    return;
  }
  for (size_t i = 0; i < plan->select->source_count; i++) {
    const sql_source *source = plan->select->sources[i];
    sql_print(printer, i > 0 ? sql_join_text(source->join) : "");
    if (source == plan->source) {
      print_rows(printer, plan);
    } else {
      sql_print_source(printer, source);
    }
    sql_print_clause(printer, " ON ", source->on);
  }
}

static bool print_select(sql_printer *printer, const sql_select *select, const char *const *names) {
  outer_printing *p = printer->state;
  const replacement *plan = select->replacement;
  if (plan == NULL) {
    return false;
  }
  const replacement *around = p->plan;
  p->plan = plan;
  sql_print_results(printer, select, names);
  print_from(printer, plan);
  print_conjuncts(printer, " WHERE ", plan->outer_where);
  const bool is_grouped_here = plan->how != WAY_WHOLE || plan->keeps_group_by;
  if (is_grouped_here) {
    sql_print_group_by(printer, select);
  }
  if (!plan->takes_having) {
    sql_print_clause(printer, is_grouped_here ? " HAVING " : " WHERE ", select->having);
  }
  sql_print_clause(printer, " ", select->windows);
  if (!plan->takes_order) {
    sql_print_order_by(printer, select);
    sql_print_limit(printer, select);
  }
  p->plan = around;
  return true;
}

static void print_cte_name(sql_printer *printer, const sql_cte *cte) {
  sqlite3_str_appendf(printer->text, "\"%w#with%d\"", cte->name, (int)cte->number + 1);
}

static bool print_source(sql_printer *printer, const sql_source *source) {
  outer_printing *p = printer->state;
  if (source->cte != NULL) {
    size_t i = 0;
    while (i < p->cte_count && p->ctes[i] != source->cte) {
      i++;
    }
    p->ctes[i] = source->cte;
    p->cte_count = MAX(p->cte_count, i + 1);
    print_cte_name(printer, source->cte);
    return true;
  }
  if (source->argument_count == 0 || source->table != NULL) {
    return false;
  }
  /* A pointer that is bound for a table-valued function would not survive a subquery. */
  const bool before = p->needs_direct_parameters;
  p->needs_direct_parameters = true;
  sql_print_table(printer, source);
  p->needs_direct_parameters = before;
  return true;
}

static void print_with(sql_printer *printer) {
  static const char *const hints[] = {[SQL_MAY_MATERIALIZE] = "",
                                      [SQL_MATERIALIZED] = "MATERIALIZED ",
                                      [SQL_NOT_MATERIALIZED] = "NOT MATERIALIZED "};
  const outer_printing *p = printer->state;
  const size_t count = p->statement->parameter_count;
  for (size_t i = 0; i < count; i++) {
    const char *name = p->statement->parameter_names[i];
    sqlite3_str_appendf(printer->text, "%s%s AS p%d%s",
                        i > 0 ? ", " : "WITH " PARAMETERS " AS NOT MATERIALIZED (SELECT ",
                        name != NULL ? name : "?", (int)i + 1, i + 1 == count ? ") " : "");
  }
  /* Printing one body may add others to the list. */
  for (size_t i = 0; i < p->cte_count; i++) {
    sql_print(printer, i > 0 || count > 0 ? ", " : "WITH ");
    print_cte_name(printer, p->ctes[i]);
    sqlite3_str_appendf(printer->text, " AS %s(", hints[p->ctes[i]->hint]);
    sql_print_select(printer, p->ctes[i]->select, NULL);
    sql_print(printer, ") ");
  }
}

paimon_status print_outer(char **out, const sql_statement *statement, const char *const *names,
                          paimon_error *err) {
  outer_printing p = {.statement = statement};
  p.ctes = (const sql_cte **)paimon_arena_array(statement->arena, statement->cte_count,
                                                sizeof(sql_cte *));
  ALLOCATED(p.ctes);
  sql_printer printer = {sqlite3_str_new(NULL), print_expr, print_select, print_source, &p};
  sql_print_select(&printer, statement->select, names);
  char *body = sqlite3_str_finish(printer.text);
  ALLOCATED(body);

  printer.text = sqlite3_str_new(NULL);
  if (statement->explain.size > 0) {
    sqlite3_str_appendf(printer.text, "%.*s ", (int)statement->explain.size,
                        statement->explain.start);
  }
  print_with(&printer);
  sql_print(&printer, body);
  sqlite3_free(body);
  *out = sqlite3_str_finish(printer.text);
  ALLOCATED(*out);
  return PAIMON_OK;
}
