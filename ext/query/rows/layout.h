/* The columns of paimon_rows, and its second argument, which assigns results to them.
 *
 * An eponymous table has fixed columns, so paimon_rows declares a pool of columns for each affinity
 * and collation that a Paimon table's columns can have. A layout lists one of them for each result
 * of the SELECT, in order, with spaces between:
 *
 *   t1 d1 v1 v2
 *   partial t1 d1 sum(v1) sum(v2) min(d2)
 *
 * The word `partial` allows rows to be combined. Rows that are identical in the plain results may
 * become one row, at the place of the first, with the sum, least or greatest of each other result.
 * Whoever reads the rows must give the same answer whether or not that has happened. */
#pragma once

#include "ext/values/values.h"

/* The comments give each pool's letter, and how its columns are declared. */
typedef enum column_pool {
  POOL_VALUE,         /* v, with no type. It is for any result that is not a table's column. */
  POOL_INTEGER,       /* i, INTEGER */
  POOL_REAL,          /* r, REAL */
  POOL_NUMERIC,       /* n, NUMERIC */
  POOL_TEXT,          /* t, TEXT */
  POOL_TIME,          /* d, TEXT COLLATE paimon_time */
  POOL_EXACT_DECIMAL, /* x, TEXT COLLATE paimon_decimal */
  POOL_BLOB,          /* b, BLOB */
  POOL_COUNT,
} column_pool;

/* The pool whose columns compare as a table's column of that form does. */
column_pool pool_of_form(form shown);
char pool_letter(column_pool pool);
/* The columns of a pool are numbered from 1 to this. */
size_t pool_size(column_pool pool);

/* The number of columns in all the pools. The hidden columns that take arguments follow them. */
enum { POOLED_COLUMNS = 192 };

/* Appends the definition of each pooled column, with a comma after it. */
void pools_declare(sqlite3_str *text);

typedef enum combining { COMBINE_KEY, COMBINE_SUM, COMBINE_MIN, COMBINE_MAX } combining;

typedef struct layout_item {
  column_pool pool;
  combining how;
  size_t column; /* Its number among all the pooled columns, from 0. */
} layout_item;

typedef struct layout {
  bool is_partial;
  size_t count;
  layout_item items[POOLED_COLUMNS];
} layout;

paimon_status layout_parse(layout *out, const char *text, paimon_error *err);
