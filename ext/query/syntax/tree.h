/* The syntax tree of a SELECT statement, with its names resolved by SQLite's rules. All of a tree
 * lives in one arena, and points into the statement's text, which must outlive it. */
#pragma once

#include "ext/table/table.h"
#include "paimonlite/sys/arena.h"

/* No path through a tree passes more expressions and selects than this, even through aliases, views
 * and common table expressions. So a function may walk a tree by recursion. */
enum { SQL_MOST_DEPTH = 200 };

typedef struct sql_span {
  const char *start;
  size_t size;
} sql_span;

/* ---- Expressions ---- */

/* The comments list the arguments, which are always in the order of the text. Parentheses around
 * one expression leave no trace. "Or NOT" marks the kinds that use `is_negated`. */
typedef enum sql_expr_kind {
  SQL_NULL,
  SQL_NUMBER, /* Its span has the digits, and no sign. */
  SQL_STRING, /* `name` is its value. It may have been written in double quotes. */
  SQL_BLOB,
  SQL_BOOLEAN,   /* TRUE or FALSE, for which `number` is 1 or 0. */
  SQL_PARAMETER, /* `number` counts from 1. */
  SQL_COLUMN,    /* `source` and `column`. */

  SQL_NEGATE,
  SQL_PLUS, /* The unary +. */
  SQL_BIT_NOT,
  SQL_NOT,
  SQL_IS_NULL, /* Or NOT. One argument: ISNULL, NOTNULL, NOT NULL, IS NULL and IS NOT NULL. */
  SQL_COLLATE, /* `name` is the collation. */
  SQL_CAST,    /* `name` is the type as written. See sql_type_affinity. */

  SQL_OR, /* These all have two arguments. */
  SQL_AND,
  SQL_EQUAL,
  SQL_NOT_EQUAL,
  SQL_LESS,
  SQL_LESS_OR_EQUAL,
  SQL_GREATER,
  SQL_GREATER_OR_EQUAL,
  SQL_IS,       /* Or NOT. Also IS [NOT] DISTINCT FROM. */
  SQL_IS_TRUTH, /* Or NOT. IS TRUE and IS FALSE: the second argument is the SQL_BOOLEAN. */
  SQL_ADD,
  SQL_SUBTRACT,
  SQL_MULTIPLY,
  SQL_DIVIDE,
  SQL_REMAINDER,
  SQL_CONCATENATE,
  SQL_BIT_AND,
  SQL_BIT_OR,
  SQL_SHIFT_LEFT,
  SQL_SHIFT_RIGHT,

  /* Or NOT. The text, the pattern, and perhaps the escape. `name` is the function that SQLite
   * calls: like, glob, regexp or match. */
  SQL_LIKE,
  SQL_BETWEEN, /* Or NOT. The value, the low end and the high end. */
  SQL_IN,      /* Or NOT. The value, and then the list, which may be empty. */
  /* The operand if `has_operand`, pairs of WHEN and THEN, and the ELSE if `has_else`. */
  SQL_CASE,
  SQL_ROW, /* A row value, such as (a, b). */

  /* A scalar function `name`. So are ->, ->> and CURRENT_DATE and its kin. An aggregate that the
   * application has defined looks like this too. */
  SQL_FUNCTION,
  /* One of SQLite's aggregates or ours, without OVER. count(*) has no arguments. It may have
   * `is_distinct` and `filter`, and it belongs to the select in whose clauses it stands. */
  SQL_AGGREGATE,
  /* A call with OVER. Its arguments are all the expressions in its text, as are those of the next
   * kind. */
  SQL_WINDOW_CALL,
  SQL_OTHER, /* The rows of VALUES, or a WINDOW clause. */

  SQL_EXISTS,    /* These three have a `select`. */
  SQL_SUBQUERY,  /* A scalar subquery. */
  SQL_IN_SELECT, /* Or NOT. Its one argument is the value. */
} sql_expr_kind;

/* The `column` of a rowid. */
#define SQL_ROWID ((size_t)-2)

/* A name that is an alias, and a number in GROUP BY or ORDER BY, are replaced with a copy of the
 * result's expression. The copy shares its arguments with the original. */
typedef struct sql_expr {
  sql_expr_kind kind;
  /* The expression's text. It may hold aliases and bare ?, so use sql_expr_text (print.h) to get
   * text that stands alone. It is empty for what * and USING stand for. */
  sql_span span;
  sql_span place; /* Where it stands in its parent's text. Only for a copy is that not `span`. */
  struct sql_expr **arguments;
  size_t argument_count;
  const char *name; /* Without quotes. The name of a function is in lower case. */
  int number;
  bool is_negated;
  bool is_distinct;
  bool has_operand;
  bool has_else;
  struct sql_expr *filter;
  struct sql_select *select;
  sql_span select_place; /* Where `select` stands in the expression's text. */

  /* A column is an outer reference if `source->owner` is not the select in which it stands. */
  struct sql_source *source;
  size_t column; /* An index into the source's columns. In a Paimon table, the declared column. */

  struct sql_select *owner; /* The select whose rows an aggregate combines. */
  size_t result_number;     /* In a copy of a result, the result's number from 1. Otherwise 0. */

  bool is_copy;

  /* The rest is for the parser and the resolver. */
  const char *schema_name;
  const char *table_name;
  int height;
  bool may_be_folded; /* SQLite's parser may replace it with a constant. */
} sql_expr;

/* ---- Selects ---- */

typedef struct sql_column {
  const char *name;
  bool is_hidden;
  bool is_merged; /* USING or NATURAL has merged it with a column of an earlier source. */
} sql_column;

/* A common table expression. */
typedef struct sql_cte {
  const char *name;
  const char **column_names;
  size_t column_name_count;
  struct sql_select *select;
  enum { SQL_MAY_MATERIALIZE, SQL_MATERIALIZED, SQL_NOT_MATERIALIZED } hint;
  size_t number;    /* Unique in the statement. */
  size_t use_count; /* If this is 0, the names in `select` are not resolved. */
  bool is_recursive;
  bool is_being_resolved;
  bool has_quoted_string; /* A name in it matched no column, and was taken as a value. */
} sql_cte;

typedef enum sql_join {
  SQL_INNER_JOIN, /* Also a comma, and the first source. */
  SQL_CROSS_JOIN,
  SQL_LEFT_JOIN,
  SQL_RIGHT_JOIN,
  SQL_FULL_JOIN,
} sql_join;

/* One item of a FROM clause. If it has neither `table` nor `select`, it is some other table, or a
 * use of a recursive common table expression. */
typedef struct sql_source {
  table *table; /* A Paimon table that has opened. It stays connected while the tree lives. */
  /* A subquery, a view, or the body of `cte`, which all the uses of `cte` share. Its results are
   * the source's columns. */
  struct sql_select *select;
  sql_cte *cte;
  sql_expr **arguments; /* As in orders(3). */
  size_t argument_count;

  sql_join join; /* How it is joined to the sources before it. */
  sql_expr *on;  /* Or NULL. It includes the equalities of USING and NATURAL. */
  sql_column *columns;
  size_t column_count;
  struct sql_select *owner;
  size_t number; /* Unique in the statement, and counted from 0. */

  const char *schema_name; /* NULL if SQLite is to search for the table. */
  const char *name;        /* NULL for a subquery. */
  const char *alias;
  sql_span index_clause; /* INDEXED BY or NOT INDEXED. */
  bool is_natural;
  const char **using_names;
  size_t using_count;
} sql_source;

typedef struct sql_result {
  sql_expr *expr;
  const char *alias; /* Or NULL. */
  sql_span text;     /* The text after which SQLite names a result that has no alias. */
  /* Until names are resolved, a result with no `expr` is a *, of this table if there is one. */
  const char *star_table;
} sql_result;

typedef struct sql_order_term {
  /* In the ORDER BY of a compound select, this is NULL, and `result` and `collation` are set. */
  sql_expr *expr;
  size_t result; /* The index of the result that the term names, or ABSENT. */
  const char *collation;
  bool is_descending;
  bool has_nulls_reversed; /* ASC NULLS LAST, or DESC NULLS FIRST. */
} sql_order_term;

typedef struct sql_select {
  sql_cte **ctes;
  size_t cte_count;

  /* A compound select has only ctes, arms, order, limit and offset, and the results of its first
   * arm. Each arm but the first has the operator that precedes it, such as "UNION ALL". */
  struct sql_select **arms;
  size_t arm_count;
  const char *compound_operator;
  sql_expr *values; /* For VALUES, which has no sources. Its results are its first row. */

  bool is_distinct;
  sql_result *results; /* Every * is expanded. */
  size_t result_count;
  sql_source **sources;
  size_t source_count;
  sql_expr *where; /* Each clause that is absent is NULL. */
  sql_expr **group_by;
  size_t group_count;
  sql_expr *having;
  sql_expr *windows; /* The WINDOW clause. */
  sql_order_term *order;
  size_t order_count;
  sql_expr *limit;
  sql_expr *offset;

  bool is_aggregate; /* It has GROUP BY, or an SQL_AGGREGATE of its own. */
  bool has_window_calls;
  bool is_correlated; /* It, or a select within it, uses a column of a select around it. */
  int height;

  /* The rest is for the rewriter. */
  bool is_simplified;
  bool is_planned;
  struct replacement *replacement; /* What is to run in its place, or NULL. */
} sql_select;

typedef struct sql_statement {
  paimon_arena *arena; /* Others may allocate from it too. */
  sql_select *select;
  sql_span explain; /* A leading EXPLAIN or EXPLAIN QUERY PLAN. */
  /* For each parameter number less 1, its name as SQLite reports it, such as ":a" or "?2". It is
   * NULL for a bare ? and for a number that is not used. */
  const char **parameter_names;
  size_t parameter_count;
  size_t source_count; /* One more than the highest number of a source. */
  size_t cte_count;
} sql_statement;

/* Parses one SELECT and resolves its names. PAIMON_UNSUPPORTED means that the text is something
 * else, or has something that we do not understand. Success does not prove that SQLite accepts the
 * text. The caller frees `*out`, which is NULL after a failure. */
paimon_status sql_statement_read(sql_statement **out, connection *c, const char *sql,
                                 paimon_error *err);
/* The two steps of that. Between them, every name in an expression is an SQL_COLUMN without a
 * source. A statement that has failed to resolve can only be freed. */
paimon_status sql_statement_parse(sql_statement **out, const char *sql, paimon_error *err);
paimon_status sql_statement_resolve(sql_statement *statement, connection *c, paimon_error *err);
/* Accepts NULL. */
void sql_statement_free(sql_statement *statement);

/* Makes an SQL_AND or SQL_EQUAL that has no text. It returns NULL if memory runs out, or if an
 * operand is NULL. */
sql_expr *sql_new_operator(sql_expr_kind kind, sql_expr *left, sql_expr *right,
                           paimon_arena *arena);

/* ---- Questions about a tree ---- */

/* The expression under any COLLATE operators at the top of `expr`. */
const sql_expr *sql_skip_collate(const sql_expr *expr);
/* The same for the unary + and -. */
const sql_expr *sql_skip_signs(const sql_expr *expr);
/* Whether SQLite might take `expr` for the number of a result, in GROUP BY or ORDER BY. */
bool sql_looks_like_ordinal(const sql_expr *expr);

/* Whether `expr` is `column IN (SELECT ...)`, where the column is a Paimon table's, and the
 * subquery stands alone and reads one table of another kind. */
bool sql_is_in_local_list(const sql_expr *expr);

/* Whether the two are the same expression. Subqueries are equal only to themselves and copies. */
bool sql_expr_equal(const sql_expr *a, const sql_expr *b);

typedef enum sql_affinity {
  SQL_AFFINITY_NONE,
  SQL_AFFINITY_BLOB,
  SQL_AFFINITY_TEXT,
  SQL_AFFINITY_NUMERIC,
  SQL_AFFINITY_INTEGER,
  SQL_AFFINITY_REAL,
} sql_affinity;

/* The affinity that a CAST to the type `name` has. */
sql_affinity sql_type_affinity(const char *name);

/* A visitor returns false to end the walk, which then returns false too. */
typedef bool sql_visitor(sql_expr *expr, void *state);

/* Visits the arguments and the filter of `expr`, but not their own, nor its select. */
bool sql_each_child(const sql_expr *expr, sql_visitor *visit, void *state);
/* Visits the outermost expression of each clause of `select`, but not its arms or subqueries. */
bool sql_each_clause(const sql_select *select, sql_visitor *visit, void *state);
/* Visits `expr` and every expression within it, in subqueries too. Accepts NULL. */
bool sql_walk_expr(sql_expr *expr, sql_visitor *visit, void *state);
/* Visits every expression of `select`, and of its arms and the selects of its sources. */
bool sql_walk_select(const sql_select *select, sql_visitor *visit, void *state);
