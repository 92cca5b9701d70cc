/* What the files of the binder share.
 *
 * The first failure is kept in the binder. After it, every function still returns something that is
 * safe to use, so that callers can combine results freely and test for failure once. */
#pragma once

#include "ext/query/bind/bind.h"

/* ---- Values ---- */

/* The type that SQLite would give a value in every row in which it is not NULL. */
typedef enum value_kind {
  VALUE_NULL,
  VALUE_INTEGER,
  VALUE_REAL,
  VALUE_MIXED, /* An integer in some rows, and a real in others. */
  VALUE_TEXT,
  VALUE_TIME, /* Text that spells a date, time or timestamp, which the engine holds as a number. */
  VALUE_BLOB,
  VALUE_OPAQUE, /* JSON, or a decimal as text. The engine can only tell whether it is NULL. */
} value_kind;

typedef enum collation {
  COLLATION_NONE,
  COLLATION_BINARY,
  COLLATION_TIME,
  COLLATION_OTHER,
} collation;

/* A bound expression: how the engine computes it, and how SQLite would compare it. */
typedef struct bound_value {
  value_kind kind;
  /* For VALUE_MIXED, `expr` has the integers and `reals` the reals. At least one of the two is NULL
   * in each row. */
  const paimon_expr *expr;
  const paimon_expr *reals;
  const paimon_expr *as_reals; /* If not NULL, a quick way to get both parts as reals. */
  sql_affinity affinity;
  collation collation;
  bool has_collate_clause;
  bool is_placeholder; /* It depends on a parameter that has no value yet, and stands in as 1. */
  bool is_numeral;     /* It is text that spells an integer. */
  /* If not NULL, the value is the first `prefix_size` characters of this time's text, provided that
   * the time is in the years 0 to 9999. For other times it is NULL or starts with a sign. */
  const paimon_expr *prefix_of;
  size_t prefix_size;
} bound_value;

static inline bool value_is_number(const bound_value *v) {
  return v->kind == VALUE_INTEGER || v->kind == VALUE_REAL || v->kind == VALUE_MIXED;
}

static inline bool value_is_text(const bound_value *v) {
  return v->kind == VALUE_TEXT || v->kind == VALUE_TIME;
}

/* Whether it is a table's column of decimals. */
static inline bool value_is_decimal(const bound_value *v) {
  return v->expr->type != NULL && paimon_type_kind(v->expr->type) == PAIMON_DECIMAL;
}

static inline bool value_is_constant(const bound_value *v) {
  return v->kind != VALUE_MIXED && v->expr->op == PAIMON_EXPR_CONSTANT && !v->expr->is_null;
}

/* ---- The binder, and scopes ---- */

/* One item of a FROM clause, as it has been bound. */
typedef struct bound_source {
  bool is_open;
  size_t index;         /* Its place among the engine's sources, unless `is_merged`. */
  bound_value *columns; /* A column that has not been used yet has no `expr`. */
  /* For a table. */
  const table *table;
  const paimon_table *opened;
  size_t *positions;
  struct bound_source *next_table;
  /* For a subquery. If it is merged, its sources and conditions are part of the select around. */
  struct scope *inner;
  bool is_merged;
} bound_source;

typedef struct bound_key {
  const sql_expr *expr;
  bound_value value;          /* What stands for `expr` once the rows are grouped. */
  const paimon_expr *ordered; /* The same, for sorting. */
} bound_key;

/* One SELECT that is being bound. */
typedef struct scope {
  const sql_select *select;
  struct scope *outer;
  paimon_select *target;
  bound_source *sources; /* One for each of the select's. */
  bool is_grouped;       /* Expressions are now about groups, and not about rows. */
  const bound_key *keys;
  size_t key_count;
} scope;

typedef struct evaluated_constant {
  const sql_expr *expr;
  cell value;
} evaluated_constant;

typedef struct binder {
  builtins *host;
  sqlite3 *db;
  paimon_arena *arena;
  paimon_status status;
  paimon_error *err;
  bound_select *bound;
  bool is_checking;  /* Nothing will run, so no snapshot is opened and parameters have no values. */
  bool avoids_risks; /* See binder_take_risk. */

  const cell *parameters;
  size_t parameter_count;
  const evaluated_constant *constants;
  size_t constant_count;

  size_t variable_count;
  size_t steps;
  size_t depth;          /* How many calls of bind_value are under way. */
  struct node **buckets; /* A hash table of the nodes, with a list in each bucket. */
  size_t bucket_count;
  size_t node_count;
  bound_source *tables;
  const char *const *calls; /* A sample call of each SQL function that the engine stands in for. */
  size_t call_count;
} binder;

static inline bool binder_failed(const binder *b) {
  return b->status != PAIMON_OK;
}

/* ---- nodes.c: failures, memory, and the engine's expressions ---- */

/* Declines, unless the binder has failed already. It returns a NULL value. */
bound_value binder_decline(binder *b, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Declines an expression that the engine has no way to compute. */
bound_value binder_decline_expr(binder *b, const sql_expr *expr);
/* Call it for an operation that the engine may well decline on ordinary data. In a partial select,
 * that would leave SQLite to pass every row through paimon_rows, which is slower than the query as
 * written. So bind_check_expr advises against it. */
void binder_take_risk(binder *b);
/* Records the outcome of a call that was given `err`, and returns whether all is still well. */
bool binder_accept(binder *b, paimon_status status, const paimon_error *err);
/* Counts a step of work. It declines and returns false once a query has taken too many. */
bool binder_step(binder *b);
/* Zeroed memory, or NULL after recording the failure. */
void *binder_allocate(binder *b, size_t count, size_t size);
/* Returns the array `items`, which may have moved, with a copy of `item` added. */
const void *binder_append(binder *b, const void *items, size_t *count, const void *item,
                          size_t size);
#define APPEND(b, items, count, item) \
  ((items) = binder_append((b), (items), &(count), &(item), sizeof *(items)))

/* Equal expressions are made only once, so that the engine can tell by their addresses. */
const paimon_expr *node_make(binder *b, paimon_expr model);
/* `second` may be NULL. The result has the type of `first` if both are times. */
const paimon_expr *node_of(binder *b, paimon_expr_op op, paimon_domain domain,
                           const paimon_expr *first, const paimon_expr *second);
/* The same, for an operation that gives an integer or a condition. */
const paimon_expr *node_test(binder *b, paimon_expr_op op, const paimon_expr *first,
                             const paimon_expr *second);
/* Makes an operation whose result has the domain and type of `like`. */
const paimon_expr *node_like(binder *b, paimon_expr_op op, const paimon_expr *like,
                             const paimon_expr *const *operands, size_t count);
const paimon_expr *node_integer(binder *b, int64_t integer);
const paimon_expr *node_real(binder *b, double real);
/* The bytes must last as long as the binder's arena. */
const paimon_expr *node_bytes(binder *b, const void *bytes, size_t size);
const paimon_expr *node_null_like(binder *b, const paimon_expr *like);
const paimon_expr *node_new_variable(binder *b, const paimon_expr *like);
/* AND or OR of one or more conditions. */
const paimon_expr *node_logic(binder *b, paimon_expr_op op, const paimon_expr *const *parts,
                              size_t count);
const paimon_expr *node_and(binder *b, const paimon_expr *first, const paimon_expr *second);
const paimon_expr *node_or(binder *b, const paimon_expr *first, const paimon_expr *second);
const paimon_expr *node_not(binder *b, const paimon_expr *condition);
const paimon_expr *node_if(binder *b, const paimon_expr *condition, const paimon_expr *then,
                           const paimon_expr *otherwise);

/* ---- conversions.c ---- */

bound_value value_null(void);
bound_value value_of(value_kind kind, const paimon_expr *expr);
bound_value value_mixed(const paimon_expr *integers, const paimon_expr *reals);
/* A number's integers and its reals, each of which is NULL in the other's rows. */
const paimon_expr *value_integers(binder *b, bound_value v);
const paimon_expr *value_reals(binder *b, bound_value v);
/* These convert as SQLite does, or decline. */
bound_value value_to_number(binder *b, bound_value v);
const paimon_expr *value_to_integer(binder *b, bound_value v);
const paimon_expr *value_to_real(binder *b, bound_value v);
const paimon_expr *value_to_text(binder *b, bound_value v);
/* An integer that is not 0 where the value is true. */
const paimon_expr *value_to_condition(binder *b, bound_value v);
const paimon_expr *value_is_null(binder *b, bound_value v);
/* An expression that the engine sorts as SQLite sorts the value. */
const paimon_expr *value_ordered(binder *b, bound_value v);
/* CASE, with `count` results and one condition fewer; or COALESCE, if `conditions` is NULL. */
bound_value value_choose(binder *b, const paimon_expr *const *conditions,
                         const bound_value *results, size_t count);

/* ---- constants.c ---- */

/* Whether the expression has one value throughout a statement. */
bool constant_is(binder *b, const sql_expr *expr);
/* Has SQLite evaluate the constant parts of `select`, or else of `expr`. It takes one statement, so
 * that they agree on the current time. */
void constants_evaluate(binder *b, const sql_select *select, const sql_expr *expr);
bound_value constant_bind(binder *b, const sql_expr *expr);
/* Binds what sql_is_in_local_list accepts, as IN with the values that SQLite gives for the
 * subquery. */
const paimon_expr *constant_bind_in_select(binder *b, bound_value left, const sql_expr *expr);
cell constant_cell(bound_value constant);
/* Has SQLite evaluate `sql`, an expression in which ?1 is the constant. */
bound_value constant_apply(binder *b, const char *sql, bound_value constant);
bound_value constant_with_numeric_affinity(binder *b, bound_value constant);

/* ---- expressions.c ---- */

bound_value bind_value(binder *b, scope *s, const sql_expr *expr);
/* Binds a condition of which only the truth matters, so that it may give NULL for 0 or the
 * reverse. */
const paimon_expr *bind_filter(binder *b, scope *s, const sql_expr *expr);
/* Binds every argument of `expr`. It returns NULL if the binder has failed. */
bound_value *bind_arguments(binder *b, scope *s, const sql_expr *expr);

/* ---- arithmetic.c ---- */

bound_value bind_arithmetic(binder *b, sql_expr_kind kind, bound_value left, bound_value right);
bound_value bind_cast(binder *b, bound_value v, sql_affinity to);

/* ---- comparisons.c ---- */

/* What SQLite applies to both sides of a comparison. */
typedef struct comparison_rule {
  sql_affinity affinity;
  collation collation;
} comparison_rule;

comparison_rule comparison_rule_of(const bound_value *left, const bound_value *right);
/* `op` is one of the engine's seven comparisons. `is_filter` is as for bind_filter. */
const paimon_expr *bind_comparison(binder *b, comparison_rule rule, paimon_expr_op op,
                                   bound_value left, bound_value right, bool is_filter);
const paimon_expr *bind_in_list(binder *b, bound_value left, const bound_value *items, size_t count,
                                bool is_filter);
/* Converts both values to one domain, in which they are equal just where SQLite finds them so. */
void comparison_align(binder *b, bound_value *left, bound_value *right);
/* The condition that gives `truth` wherever the value is not NULL. */
const paimon_expr *comparison_known(binder *b, bound_value v, bool truth);

/* ---- time_ranges.c ---- */

const paimon_expr *time_constant(binder *b, const paimon_type *type, paimon_int128 stored);
/* Converts a date or timestamp to another such type, or labels an integer as a stored time. */
const paimon_expr *time_convert(binder *b, const paimon_expr *time, const paimon_type *type);
/* The same time, but the engine declines unless it is "plain": one of stored_plain_times, such as a
 * date in the years 0 to 9999. The texts of plain times sort as their stored values do. */
const paimon_expr *time_require_plain(binder *b, const paimon_expr *time);
/* Compares a time, or a prefix of a time's text, with constant text, as a range of stored times.
 * It returns NULL if `v` is neither, or `order` does not allow it. */
const paimon_expr *time_compare(binder *b, collation order, paimon_expr_op op, bound_value v,
                                cell text, bool is_filter);

/* ---- functions.c, text_functions.c and time_functions.c ---- */

/* A call with its arguments bound. */
typedef struct bound_call {
  const sql_expr *expr;
  bound_value *arguments;
  size_t count;
  int variant; /* It tells apart the functions that share one function_binder. */
} bound_call;

typedef bound_value function_binder(binder *b, const bound_call *call);

bound_value bind_function(binder *b, scope *s, const sql_expr *expr);
/* Declines unless `name` is SQLite's own function, and adds `sample` to the binder's calls. */
bool function_stand_in(binder *b, const char *name, const char *sample);
const paimon_expr *bind_like_operator(binder *b, scope *s, const sql_expr *expr, bool is_filter);

enum { TRIM_START = 1, TRIM_END = 2 };
enum { TIME_DATE, TIME_TIME, TIME_DATETIME, TIME_STRFTIME, TIME_UNIXEPOCH, TIME_JULIANDAY };
function_binder bind_text_operation, bind_substr, bind_instr, bind_trim, bind_replace,
    bind_like_function, bind_time_function;

/* ---- sources.c ---- */

/* Returns NULL if the binder has failed. With no `target`, the scope gets a new one. */
scope *scope_new(binder *b, const sql_select *select, scope *outer, paimon_select *target);
/* Binds the FROM and WHERE clauses. `keeps_order` says that the order of their rows can show. */
void bind_rows(binder *b, scope *s, bool keeps_order);
bound_value bind_column(binder *b, scope *s, const sql_expr *expr);
/* A variable that ascends with the rows, or NULL unless the scope reads a single table. */
const paimon_expr *bind_read_order(binder *b, scope *s);
/* Adds each part of a conjunction to a list of the engine's conditions. */
void conditions_add(binder *b, const paimon_expr *const **list, size_t *count,
                    const paimon_expr *condition);

/* ---- grouping.c ---- */

/* Adds a key that groups only identical values, whatever their collation, and keeps 1 apart from
 * 1.0. It returns the key's value in the groups. */
bound_value group_by_identity(binder *b, scope *s, bound_value v);
/* Adds a key as GROUP BY does. */
void group_by_expr(binder *b, scope *s, const sql_expr *expr);
/* The key that `expr` is, or NULL. */
const bound_key *group_find_key(const scope *s, const sql_expr *expr);
/* Binds a column that is not a key. The engine declines if its value varies within a group. */
bound_value group_uniform_column(binder *b, scope *s, const sql_expr *column);
const paimon_expr *aggregate_add(binder *b, scope *s, paimon_aggregate_op op,
                                 const paimon_expr *argument);
bound_value aggregate_count(binder *b, scope *s, bound_value v);
bound_value aggregate_sum(binder *b, scope *s, bound_value v);
bound_value aggregate_extreme(binder *b, scope *s, paimon_aggregate_op op, bound_value v);
bound_value bind_aggregate(binder *b, scope *s, const sql_expr *expr);

/* ---- selects.c ---- */

/* Binds all of a select but its results. With `offset`, it is the outermost one. */
void bind_clauses(binder *b, scope *s, int64_t *offset);
/* Makes the value an output of the scope's select, and returns it as seen from outside. */
bound_value bind_output(binder *b, scope *s, bound_value v);
bound_value bind_subquery(binder *b, scope *s, const sql_expr *expr);

/* ---- authorizer.c ---- */

/* Declines if the application's authorizer hides a column or function that has been bound. */
void authorizer_respect(binder *b);
