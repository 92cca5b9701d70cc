#include "ext/query/syntax/print.h"

void sql_print(sql_printer *printer, const char *text) {
  sqlite3_str_appendall(printer->text, text);
}

static void print_between(sql_printer *printer, const char *start, const char *end) {
  sqlite3_str_append(printer->text, start, (int)(end - start));
}

/* The alias starts with the name that the user wrote, to keep query plans readable. */
static void print_alias(sql_printer *printer, const sql_source *source) {
  const char *name = source->alias != NULL ? source->alias : source->name;
  sqlite3_str_appendf(printer->text, "\"%w#%d\"", name != NULL ? name : "",
                      (int)source->number + 1);
}

static void print_column(sql_printer *printer, const sql_expr *expr) {
  const sql_source *source = expr->source;
  print_alias(printer, source);
  if (source->select != NULL || source->cte != NULL) {
    sqlite3_str_appendf(printer->text, ".column%d", (int)expr->column + 1);
  } else {
    sqlite3_str_appendf(printer->text, ".\"%w\"", expr->name);
  }
}

/* Whether the character could form one token with the start or the end of a printed expression. */
static bool may_run_together(char c) {
  return strchr(" \n(),", c) == NULL;
}

/* Prints the expression's own text, and in place of each child's text, that child. */
static void print_around_children(sql_printer *printer, const sql_expr *expr) {
  const char *next = expr->span.start;
  const char *end = next + expr->span.size;
  for (size_t i = 0; i < expr->argument_count + (expr->filter != NULL ? 1 : 0); i++) {
    const sql_expr *child = i < expr->argument_count ? expr->arguments[i] : expr->filter;
    const bool is_copy = child->is_copy && child->kind != SQL_COLUMN;
    print_between(printer, next, child->place.start);
    if (child->place.start > next && may_run_together(child->place.start[-1])) {
      sql_print(printer, " ");
    }
    sql_print(printer, is_copy ? "(" : "");
    sql_print_expr(printer, child);
    sql_print(printer, is_copy ? ")" : "");
    next = child->place.start + child->place.size;
    if (next < end && may_run_together(*next)) {
      sql_print(printer, " ");
    }
  }
  if (expr->select != NULL) {
    print_between(printer, next, expr->select_place.start);
    sql_print_select(printer, expr->select, NULL);
    next = expr->select_place.start + expr->select_place.size;
  }
  print_between(printer, next, end);
}

void sql_print_expr_itself(sql_printer *printer, const sql_expr *expr) {
  if (expr->kind == SQL_COLUMN) {
    print_column(printer, expr);
  } else if (expr->kind == SQL_PARAMETER) {
    sqlite3_str_appendf(printer->text, "?%d", expr->number);
  } else if (expr->kind == SQL_STRING) {
    sqlite3_str_appendf(printer->text, "%Q", expr->name);
  } else if (expr->span.size == 0) {
    /* This is the work of sql_new_operator. */
    sql_print_clause(printer, "(", expr->arguments[0]);
    sql_print_clause(printer, expr->kind == SQL_AND ? ") AND (" : ") = (", expr->arguments[1]);
    sql_print(printer, ")");
  } else {
    print_around_children(printer, expr);
  }
}

void sql_print_expr(sql_printer *printer, const sql_expr *expr) {
  if (printer->print_expr == NULL || !printer->print_expr(printer, expr)) {
    sql_print_expr_itself(printer, expr);
  }
}

void sql_print_clause(sql_printer *printer, const char *keywords, const sql_expr *expr) {
  if (expr != NULL) {
    sql_print(printer, keywords);
    sql_print_expr(printer, expr);
  }
}

void sql_print_results(sql_printer *printer, const sql_select *select, const char *const *names) {
  sql_print(printer, select->is_distinct ? "SELECT DISTINCT " : "SELECT ");
  for (size_t i = 0; i < select->result_count; i++) {
    sql_print_clause(printer, i > 0 ? ", " : "", select->results[i].expr);
    if (names != NULL) {
      sqlite3_str_appendf(printer->text, " AS \"%w\"", names[i]);
    } else {
      sqlite3_str_appendf(printer->text, " AS column%d", (int)i + 1);
    }
  }
}

void sql_print_table(sql_printer *printer, const sql_source *source) {
  if (source->schema_name != NULL) {
    sqlite3_str_appendf(printer->text, "\"%w\".", source->schema_name);
  }
  sqlite3_str_appendf(printer->text, "\"%w\"", source->name);
  for (size_t i = 0; i < source->argument_count; i++) {
    sql_print_clause(printer, i > 0 ? ", " : "(", source->arguments[i]);
  }
  sql_print(printer, source->argument_count > 0 ? ")" : "");
}

void sql_print_source(sql_printer *printer, const sql_source *source) {
  if (printer->print_source != NULL && printer->print_source(printer, source)) {
    /* The hook has printed it. */
  } else if (source->select != NULL) {
    sql_print(printer, "(");
    sql_print_select(printer, source->select, NULL);
    sql_print(printer, ")");
  } else {
    sql_print_table(printer, source);
  }
  sql_print(printer, " AS ");
  print_alias(printer, source);
  if (source->index_clause.size > 0 && source->select == NULL && source->table == NULL) {
    sqlite3_str_appendf(printer->text, " %.*s", (int)source->index_clause.size,
                        source->index_clause.start);
  }
}

void sql_print_from(sql_printer *printer, const sql_select *select) {
  for (size_t i = 0; i < select->source_count; i++) {
    const sql_source *source = select->sources[i];
    sql_print(printer, i > 0 ? sql_join_text(source->join) : " FROM ");
    sql_print_source(printer, source);
    sql_print_clause(printer, " ON ", source->on);
  }
}

const char *sql_join_text(sql_join join) {
  static const char *const texts[] = {[SQL_INNER_JOIN] = " JOIN ",
                                      [SQL_CROSS_JOIN] = " CROSS JOIN ",
                                      [SQL_LEFT_JOIN] = " LEFT JOIN ",
                                      [SQL_RIGHT_JOIN] = " RIGHT JOIN ",
                                      [SQL_FULL_JOIN] = " FULL JOIN "};
  return texts[join];
}

static void print_term(sql_printer *printer, const sql_expr *term) {
  const sql_expr *core = term;
  while (core->kind == SQL_COLLATE && core->result_number == 0) {
    core = core->arguments[0];
  }
  if (core->result_number == 0) {
    sql_print_expr(printer, term);
    return;
  }
  sqlite3_str_appendf(printer->text, "%d", (int)core->result_number);
  if (core != term) {
    sqlite3_str_appendf(printer->text, " COLLATE \"%w\"", term->name);
  }
}

void sql_print_group_by(sql_printer *printer, const sql_select *select) {
  for (size_t i = 0; i < select->group_count; i++) {
    sql_print(printer, i > 0 ? ", " : " GROUP BY ");
    print_term(printer, select->group_by[i]);
  }
}

void sql_print_direction(sql_printer *printer, const sql_order_term *term) {
  sql_print(printer, term->is_descending ? " DESC" : "");
  if (term->has_nulls_reversed) {
    sql_print(printer, term->is_descending ? " NULLS FIRST" : " NULLS LAST");
  }
}

void sql_print_order_by(sql_printer *printer, const sql_select *select) {
  for (size_t i = 0; i < select->order_count; i++) {
    const sql_order_term *term = &select->order[i];
    sql_print(printer, i > 0 ? ", " : " ORDER BY ");
    if (term->expr != NULL) {
      print_term(printer, term->expr);
    } else {
      sqlite3_str_appendf(printer->text, "%d", (int)term->result + 1);
    }
    if (term->collation != NULL) {
      sqlite3_str_appendf(printer->text, " COLLATE \"%w\"", term->collation);
    }
    sql_print_direction(printer, term);
  }
}

void sql_print_limit(sql_printer *printer, const sql_select *select) {
  sql_print_clause(printer, " LIMIT ", select->limit);
  sql_print_clause(printer, " OFFSET ", select->offset);
}

void sql_print_select(sql_printer *printer, const sql_select *select, const char *const *names) {
  if (printer->print_select != NULL && printer->print_select(printer, select, names)) {
    return;
  }
  for (size_t i = 0; i < select->arm_count; i++) {
    if (i > 0) {
      sqlite3_str_appendf(printer->text, " %s ", select->arms[i]->compound_operator);
    }
    sql_print_select(printer, select->arms[i], names);
  }
  if (select->values != NULL) {
    sql_print_expr(printer, select->values);
  } else if (select->arm_count == 0) {
    sql_print_results(printer, select, names);
    sql_print_from(printer, select);
    sql_print_clause(printer, " WHERE ", select->where);
    sql_print_group_by(printer, select);
    sql_print_clause(printer, " HAVING ", select->having);
    sql_print_clause(printer, " ", select->windows);
  }
  sql_print_order_by(printer, select);
  sql_print_limit(printer, select);
}

char *sql_expr_text(const sql_expr *expr) {
  sql_printer printer = {.text = sqlite3_str_new(NULL)};
  sql_print_expr(&printer, expr);
  return sqlite3_str_finish(printer.text);
}
