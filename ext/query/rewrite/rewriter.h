/* What the files of the rewriter share.
 *
 * The rewriter splits a select in two. The "inner" part becomes the argument of paimon_rows, and
 * its results are called items. The "outer" part is what remains for SQLite, with a column of
 * paimon_rows in place of each expression that is an item. For example,
 *
 *   SELECT hex(city), sum(n) + 1 FROM sales GROUP BY city
 *
 * has the items `city` and `sum(n)`, and becomes roughly
 *
 *   SELECT hex(t1), v1 + 1 FROM paimon_rows('SELECT city, sum(n) FROM sales GROUP BY city', 't1
 * v1')
 *
 * The columns of paimon_rows come in "pools", one for each affinity and collation (rows/layout.h).
 */
#pragma once

#include "ext/query/bind/bind.h"
#include "ext/query/syntax/parser.h"
#include "ext/query/syntax/print.h"

typedef struct rewriter {
  sql_statement *statement;
  builtins host;
  sqlite3_str *report; /* What the engine takes over. It is empty until a select is replaced. */
  paimon_error reason; /* Why the first select that might have been replaced was not. */
  size_t added_size;   /* How many expressions simplify_select has added to the tree. */
} rewriter;

typedef struct expr_list {
  sql_expr **items;
  size_t count;
} expr_list;

/* Which column of paimon_rows stands for an item, and what is printed around it, so that it has the
 * affinity and collation of the item's expression. A unary + takes away a column's affinity, and
 * ifnull takes away its collation too. */
typedef struct disguise {
  column_pool pool;
  bool has_collation;
  bool has_column_affinity;
  const char *cast; /* The type that gives the expression its affinity, or NULL. */
} disguise;

typedef enum item_role {
  ITEM_VALUE, /* The expression itself. */
  ITEM_FIXED, /* A column that is not grouped, of a table whose primary key is. */
  /* The rest are combined in the partial way. */
  ITEM_SUM,
  ITEM_TOTAL, /* A sum that never overflows. */
  ITEM_COUNT, /* The rows where the expression is not NULL, or all rows if there is none. */
  ITEM_MIN,
  ITEM_MAX,
} item_role;

typedef struct item {
  item_role role;
  const sql_expr *expr;
  const sql_expr *filter; /* Only rows for which this is true count. It may be NULL. */
  disguise disguised;
  size_t number; /* Its column's number in its pool, from 1. */
} item;

/* An aggregate call that SQLite computes from partial results. */
typedef struct partial_call {
  const sql_expr *call;
  size_t value; /* The indexes of its items, or ABSENT. */
  size_t count;
  bool keeps_filter;   /* SQLite applies the call's FILTER. */
  bool keeps_argument; /* For count: SQLite tests the argument for NULL. */
} partial_call;

/* How a select is split into its inner and outer parts. */
typedef enum way {
  WAY_WHOLE,   /* The engine gives finished groups. */
  WAY_PARTIAL, /* It combines rows, and SQLite aggregates the partial results. */
  WAY_ROWS,    /* It joins and filters, and SQLite does any grouping. */
} way;

/* What is to run in place of one select. */
typedef struct replacement {
  way how;
  sql_select *select;
  /* The partial way may replace just this source. If it is NULL, all the sources are replaced. */
  sql_source *source;
  expr_list inner_where;
  expr_list outer_where;
  bool takes_having;
  bool takes_order; /* The inner part has ORDER BY and LIMIT. */
  /* The outer part groups the finished groups again, so that SQLite decides their order. */
  bool keeps_group_by;
  /* The rows may be read as an inner loop, so SQLite should store and index them. */
  bool is_materialized;
  const sql_select *compound; /* As in the select's setting. */

  item *items;
  size_t item_count;
  size_t pool_counts[POOL_COUNT];
  partial_call *calls;
  size_t call_count;

  const char *sql; /* The arguments of paimon_rows. */
  const char *layout_text;
  bool *uses_parameter; /* By the parameter's number less 1. */
  /* If `source` is a UNION ALL, a copy of the plan for each arm has those three. */
  struct replacement *arms;
  size_t arm_count;
} replacement;

/* Where a select stands in the statement. */
typedef struct setting {
  bool is_source; /* It is in a FROM clause, or is an arm of a select that is. */
  /* SQLite may change its ORDER BY: drop it from a subquery, or give an arm its compound's. */
  bool may_be_reordered;
  /* SQLite may need only some of its rows, and find those without computing the others. */
  bool may_skip_rows;
  bool may_skip_groups;       /* A filter from outside may spare SQLite some of its groups. */
  const sql_select *compound; /* The compound select in FROM of which it is an arm, or NULL. */
} setting;

#define decline(err, ...) fail(err, PAIMON_UNSUPPORTED, __VA_ARGS__)

/* Declines a statement that does not prepare. */
static inline paimon_status prepare_or_decline(sqlite3_stmt **out, sqlite3 *db, const char *sql,
                                               paimon_error *err) {
  const paimon_status status = host_status(db, sqlite3_prepare_v2(db, sql, -1, out, NULL), err);
  return status == PAIMON_INVALID ? (err->status = PAIMON_UNSUPPORTED) : status;
}

/* ---- conditions.c ---- */

/* Appends the operands of the ANDs at the top of `condition`, which may be NULL. */
paimon_status conjuncts_add(expr_list *list, sql_expr *condition, paimon_arena *arena,
                            paimon_error *err);
/* Whether `expr` or anything within it is of that kind. */
bool expr_contains(const sql_expr *expr, sql_expr_kind kind);
bool expr_has_subquery(const sql_expr *expr);
/* If the condition compares a column with values that are the same for every row, returns the
 * column. Those are the conditions that xBestIndex sees. Names need not be resolved. */
const sql_expr *filtered_column(const sql_expr *condition);

/* ---- simplify.c ---- */

/* Changes the tree as SQLite's planner would, so that the rewriter sees the same filters and joins:
 * moves ON into WHERE, merges simple subqueries into their parents, and copies filters into grouped
 * subqueries. */
paimon_status simplify_select(sql_select *select, rewriter *r, paimon_error *err);

/* ---- worth.c ---- */

/* Whether an unresolved statement is sure to be as fast as written. */
bool is_plain_read(const sql_statement *statement, sqlite3 *db);
/* Whether `expr` is the column by which its table's files are sorted first. */
bool leads_key(const sql_expr *expr);
/* Whether SQLite reads rows or groups in the order of the answer, and stops when it has enough. */
bool stops_early(const sql_select *select);
/* Whether the engine should take the source, if its expressions bind. */
bool source_can_move(const sql_source *source);
/* Declines a select that is as fast as written. */
paimon_status check_worth(const sql_select *select, setting place, paimon_error *err);
/* Declines a replacement that gains nothing, or that would keep a filter from a table's scan. */
paimon_status check_gain(const replacement *draft, paimon_error *err);
/* Whether `keys` include the whole primary key of the source, which then fixes its other columns.
 */
bool keys_fix_source(sql_expr *const *keys, size_t count, const sql_source *source);

/* ---- items.c ---- */

/* Returns false if no column of paimon_rows can be made to compare as `expr` does. */
bool disguise_of(disguise *out, const sql_expr *expr);
/* Finds or adds an item, and gives its index. */
paimon_status item_add(size_t *out, replacement *plan, item wanted, paimon_arena *arena,
                       paimon_error *err);
/* The item that stands for `expr` in the outer part, or NULL. The same for a partial call. */
const item *item_find(const replacement *plan, const sql_expr *expr);
const partial_call *partial_call_find(const replacement *plan, const sql_expr *expr);
/* Visits the outermost expression of each clause of the outer part. */
bool each_outer_clause(const replacement *plan, sql_visitor *visit, void *state);
/* Visits the children of `expr`, and the clauses of its subquery if that uses outer columns. */
bool each_part(const sql_expr *expr, sql_visitor *visit, void *state);
/* Adds the items that the outer part needs, in the whole way or the way of rows. */
paimon_status items_collect(replacement *plan, paimon_arena *arena, paimon_error *err);
/* Declines if the items would change the affinity of a column of the plan's compound. */
paimon_status items_check_compound(const replacement *plan, paimon_error *err);
/* Whether values of `key` that compare as equal are always identical. If not, a group shows the
 * value from its first row, so the order of the rows matters. */
bool has_one_spelling(const sql_expr *key);
/* Whether a result depends on which of a group's rows comes first, as a "bare" column does: one
 * that is neither grouped nor in an aggregate. */
bool has_bare_column(const sql_select *select);

/* ---- ways.c ---- */

/* Whether the select calls what the parser takes for a scalar function, but may be an aggregate. */
bool may_call_unknown_aggregate(const sql_select *select, rewriter *r);
/* Whether an aggregate call is count, sum, total, avg, min or max. */
bool is_combinable(const sql_expr *call);
/* Whether `expr` is a call of sum that may fail, because it may add integers. */
bool may_overflow(const sql_expr *expr);
/* Whether `expr` calls abs on what may be an integer. That fails for the smallest one, so the inner
 * part must not evaluate it for rows that SQLite would have dropped first. */
bool may_fail(const sql_expr *expr);
/* Whether the select calls a function that would notice if equal rows were combined. */
bool must_see_every_row(const sql_select *select, rewriter *r);
bool reads_one_table(const sql_select *select);
/* Declines if a value in the answer may depend on the order of the rows, and the engine might give
 * them in another order than SQLite. */
paimon_status check_row_order(const sql_select *select, rewriter *r, paimon_error *err);
/* Moves the conditions that the engine cannot apply from the plan's inner part to its outer. */
paimon_status keep_unbound_filters(replacement *plan, rewriter *r, paimon_error *err);
/* Calls print_inner, and declines unless both the engine and SQLite would run that SELECT. */
paimon_status print_and_check_inner(replacement *plan, rewriter *r, paimon_error *err);
/* Sets `select->replacement`, or notes the reason why there is none. */
paimon_status replace_select(sql_select *select, rewriter *r, setting place, paimon_error *err);

/* ---- partial.c ---- */

/* Whether `expr` can be computed from one row of the sources that the plan replaces, with no
 * subquery. */
bool uses_only_replaced(const sql_expr *expr, const replacement *plan);
/* Completes a plan that has only its select, all its conditions in `inner_where`, and perhaps its
 * source.
 * `all_can_move` tells whether the engine could take every source. */
paimon_status plan_partial(replacement *plan, rewriter *r, bool all_can_move, paimon_error *err);

/* ---- unions.c ---- */

/* Whether the select aggregates only a UNION ALL, of which each arm scans one Paimon table. */
bool aggregates_union(const sql_select *select);
/* Sets the replacement of such a select, or declines. */
paimon_status replace_union(sql_select *select, rewriter *r, setting place, paimon_error *err);

/* ---- print_inner.c and print_outer.c ---- */

/* Prints the conjuncts, after `keywords` if there are any. */
void print_conjuncts(sql_printer *printer, const char *keywords, expr_list list);
/* Sets the plan's `sql`, `layout_text` and `uses_parameter`. */
paimon_status print_inner(replacement *plan, rewriter *r, paimon_error *err);
/* Prints the statement with all its replacements. `names` are those of its results. Free `*out`
 * with sqlite3_free. */
paimon_status print_outer(char **out, const sql_statement *statement, const char *const *names,
                          paimon_error *err);
