/* Turns a resolved tree back into SQL. */
#pragma once

#include "ext/query/syntax/tree.h"

/* The text of `expr`, with aliases replaced and each parameter written as ?N. Free it with
 * sqlite3_free. It is NULL if memory runs out. */
char *sql_expr_text(const sql_expr *expr);
