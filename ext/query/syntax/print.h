/* Turns a resolved tree back into SQL that means the same.
 *
 * The SQL depends on no rule for finding names. Every source gets an alias from its number, every
 * column is qualified, and the results of a subquery are named column1, column2 and so on. Views
 * become subqueries, and no WITH clause is printed. Operators and calls keep their own text. */
#pragma once

#include "ext/query/syntax/tree.h"

typedef struct sql_printer sql_printer;

/* A hook that is NULL, or that returns false, leaves its part to be printed as usual. */
struct sql_printer {
  sqlite3_str *text;
  bool (*print_expr)(sql_printer *printer, const sql_expr *expr);
  /* `names` is as for sql_print_select. */
  bool (*print_select)(sql_printer *printer, const sql_select *select, const char *const *names);
  /* Prints a source without its alias. Unless this hook names a common table expression, its body
   * is printed as a subquery, which is wrong for a recursive one. */
  bool (*print_source)(sql_printer *printer, const sql_source *source);
  void *state;
};

void sql_print(sql_printer *printer, const char *text);
/* Each parameter is written as ?N. */
void sql_print_expr(sql_printer *printer, const sql_expr *expr);
/* The same, but the hook is asked only about the expressions within `expr`. */
void sql_print_expr_itself(sql_printer *printer, const sql_expr *expr);
/* `names` has a name for each result, or is NULL for column1 and so on. */
void sql_print_select(sql_printer *printer, const sql_select *select, const char *const *names);

/* These print one part of a select, with its keywords. They print nothing if it is absent. */
void sql_print_results(sql_printer *printer, const sql_select *select, const char *const *names);
void sql_print_from(sql_printer *printer, const sql_select *select);
void sql_print_clause(sql_printer *printer, const char *keywords, const sql_expr *expr);
/* In these two, a term that is a copy of a result is printed as the result's number. */
void sql_print_group_by(sql_printer *printer, const sql_select *select);
void sql_print_order_by(sql_printer *printer, const sql_select *select);
/* Prints what follows the expression of a term: DESC, NULLS FIRST or NULLS LAST. */
void sql_print_direction(sql_printer *printer, const sql_order_term *term);
void sql_print_limit(sql_printer *printer, const sql_select *select);
/* Prints the name of a source that is a table, with its schema and its arguments. */
void sql_print_table(sql_printer *printer, const sql_source *source);
/* Prints a source and its alias, without its join. */
void sql_print_source(sql_printer *printer, const sql_source *source);

/* The words of a join, with a space on either side. */
const char *sql_join_text(sql_join join);

/* The text of `expr`, with aliases replaced and each parameter written as ?N. Free it with
 * sqlite3_free. It is NULL if memory runs out. */
char *sql_expr_text(const sql_expr *expr);
