/* Queries that the engine runs whole, on all threads: filters, joins, subqueries, grouping and
 * sorting. The caller describes a query with the plain structs below, and owns their memory. Like
 * all of sys/, this header is only for ext/: it is not installed, and may change.
 *
 * The engine either gives the exact answer or declines, by failing with PAIMON_UNSUPPORTED and the
 * reason. It declines whatever has no single right answer here, such as an integer overflow, and
 * joins that do not fit in the memory budget. It never declines after paimon_select_run has
 * returned, so the caller can then still get the rows in another way. */
#pragma once

#include "paimonlite/paimon_read.h"

/* ---- Expressions ---- */

/* The kind of value that an expression gives. Any value may also be NULL. */
typedef enum paimon_domain {
  PAIMON_DOMAIN_INTEGER, /* The layout INT64. A condition gives 1, 0 or NULL. */
  PAIMON_DOMAIN_REAL,    /* The layout DOUBLE. What would be NaN is NULL. */
  PAIMON_DOMAIN_BYTES,   /* Text or binary, perhaps with a dictionary. It compares by its bytes. */
  PAIMON_DOMAIN_TIME,    /* A date, time or timestamp in its stored unit, in the layout INT64. */
} paimon_domain;

/* The arguments of an operation are all in one domain unless its comment says otherwise, and times
 * all have one unit. A NULL argument gives NULL, with the exceptions that SQL has. */
typedef enum paimon_expr_op {
  /* The value of `variable`. A table's column is converted from its stored `type`: a FLOAT, or a
   * decimal with a scale, to the nearest double, and other numbers to integers. The engine declines
   * a value that needs over 64 bits, and a decimal with a scale that is 2^53 or more in size. */
  PAIMON_EXPR_VARIABLE,
  PAIMON_EXPR_CONSTANT,

  /* Integer division truncates, and a divisor of zero gives NULL. An overflow is declined. */
  PAIMON_EXPR_ADD,
  PAIMON_EXPR_SUBTRACT,
  PAIMON_EXPR_MULTIPLY,
  PAIMON_EXPR_DIVIDE,
  PAIMON_EXPR_REMAINDER, /* Of integers; it has the sign of the first. */
  PAIMON_EXPR_ABS,
  PAIMON_EXPR_FLOOR, /* From a real to a real, as is the next. */
  PAIMON_EXPR_CEILING,

  PAIMON_EXPR_TO_REAL, /* Of an integer. */
  /* A real, and a constant number of digits from 0 to 15. With none, it adds a half away from zero
   * and truncates. With some, `round_closely` decides for a real that is nearly halfway, is long or
   * may give -0.0. It declines those if that is NULL, and results of over 14 digits. */
  PAIMON_EXPR_ROUND,
  /* Truncates a real, to the nearest 64-bit integer if it is larger. Of text, it takes only an
   * optional minus and 1 to 18 digits, and declines anything else. Of a time, it gives the stored
   * value. */
  PAIMON_EXPR_TO_INTEGER,
  PAIMON_EXPR_TO_TEXT, /* An integer's digits, or a time as paimon_scalar_text spells it. */
  /* Converts a date or timestamp to the unit of `type`, rounding down, and declines an overflow. Of
   * an integer, it gives the time with that stored value. */
  PAIMON_EXPR_TO_TIME,
  /* From text to a timestamp in milliseconds, rounding down. It takes a real day as YYYY-MM-DD.
   * After it may come a space or a T, then HH:MM, HH:MM:SS or that with 1 to 9 more digits after a
   * point, and then perhaps a Z. It declines anything else. It also declines a fraction from
   * .999499 up, which might be rounded up, unless it has a true constant as a second argument. */
  PAIMON_EXPR_PARSE_TIME,
  PAIMON_EXPR_START_OF_MONTH, /* From a date to a date, as is the next. */
  PAIMON_EXPR_START_OF_YEAR,

  /* These seven also compare an integer with a real, by their exact values. */
  PAIMON_EXPR_EQUAL,
  PAIMON_EXPR_NOT_EQUAL,
  PAIMON_EXPR_LESS,
  PAIMON_EXPR_LESS_OR_EQUAL,
  PAIMON_EXPR_GREATER,
  PAIMON_EXPR_GREATER_OR_EQUAL,
  PAIMON_EXPR_SAME, /* SQL's IS NOT DISTINCT FROM. */
  PAIMON_EXPR_IS_NULL,
  PAIMON_EXPR_IN, /* The first argument is among the others, which are one or more constants. */

  /* Their arguments are integers, and any but 0 is true. AND and OR take two or more. */
  PAIMON_EXPR_AND,
  PAIMON_EXPR_OR,
  PAIMON_EXPR_NOT,
  PAIMON_EXPR_CASE, /* Pairs of a condition and a result, and then the result for other rows. */
  PAIMON_EXPR_COALESCE,
  /* Gives its first argument, but declines if the second, an integer, is 0 in some row. */
  PAIMON_EXPR_REQUIRE,

  /* Text is UTF-8, and positions count characters from 1. Where it would matter, the engine
   * declines text that has a NUL or is not valid UTF-8. Only ASCII letters have a case.
   *
   * LIKE takes text, a constant pattern, and perhaps a constant escape character. It ignores case.
   * GLOB takes text and a constant pattern. Both follow paimonlite/sys/pattern.h. */
  PAIMON_EXPR_LIKE,
  PAIMON_EXPR_GLOB,
  /* Text, a start, and perhaps a length. A negative start counts from the end, positions before the
   * text count towards the length, and a negative length takes the characters before the start. It
   * declines positions of 2^29 or more in size, unless both are constants. In that case the start
   * must not be 0, nor the length negative. */
  PAIMON_EXPR_SUBSTRING,
  PAIMON_EXPR_LENGTH,
  PAIMON_EXPR_POSITION, /* Where the second text first occurs in the first, or 0. */
  PAIMON_EXPR_LOWER,
  PAIMON_EXPR_UPPER,
  PAIMON_EXPR_TRIM_START, /* Removes spaces, or the ASCII characters of a second argument. */
  PAIMON_EXPR_TRIM_END,
  PAIMON_EXPR_CONCATENATE,
  PAIMON_EXPR_REPLACE, /* Text, a constant to find in it that is not empty, and its replacement. */
  /* A time, and a constant format with %Y %m %d %H %M %S %j %w %W %s and %%, as for strftime. A
   * time of day is taken to be on 2000-01-01. Years outside 0 to 9999 are declined. So is a time
   * that might be rounded up to the next day, or with %s to the next second: from .999499 up. */
  PAIMON_EXPR_FORMAT_TIME,

  /* Subqueries, whose `select` may use the variables of the select directly around it.
   * paimon_select_check tells which shapes the engine runs. */
  PAIMON_EXPR_EXISTS,
  PAIMON_EXPR_IN_SELECT, /* Its one argument is among the values of the select's one output. */
  PAIMON_EXPR_SCALAR,    /* The one output of a select that has aggregates and no keys. */
} paimon_expr_op;

/* Rounds a real to that many digits after the point. Any thread may call it. */
typedef double (*paimon_rounder)(double real, int digits);

/* The comparison that gives the same result when its arguments change places. */
paimon_expr_op paimon_expr_mirror(paimon_expr_op op);

/* An expression may be shared by several others. */
typedef struct paimon_expr {
  paimon_expr_op op;
  paimon_domain domain;
  /* For a time, its type. For a variable that is a table's column, the column's. Else NULL. */
  const paimon_type *type;
  const struct paimon_expr *const *arguments;
  size_t argument_count;
  size_t variable;
  bool is_null; /* With `constant`, the value of a constant. */
  paimon_literal constant;
  const struct paimon_select *select;
  paimon_rounder round_closely; /* For ROUND. All of a query's must be the same. */
} paimon_expr;

/* The types DATE and TIMESTAMP(3), for expressions that make a time. */
const paimon_type *paimon_date_type(void);
const paimon_type *paimon_timestamp_type(void);

/* ---- Selects ---- */

/* A variable stands for a column: of a table, or of a select's keys, aggregates or outputs. The
 * variables of a query and all its subqueries are numbered together from 0, and each is defined in
 * one place. */
#define PAIMON_NO_VARIABLE ((size_t)-1)

/* Defines `variable` as the value of `expr`. */
typedef struct paimon_binding {
  size_t variable;
  const paimon_expr *expr;
} paimon_binding;

/* Use this as a column's position to get a BIGINT that ascends in the order in which a reader gives
 * the table's rows. */
#define PAIMON_READ_ORDER ((size_t)-3)

typedef struct paimon_source_column {
  size_t variable;
  size_t position; /* In the table's type. */
} paimon_source_column;

/* One table or subquery of a join. */
typedef struct paimon_source {
  const char *name; /* For messages. */
  /* Each source needs a builder of its own, with no filter. The engine sets its projection and its
   * filter, which afterwards holds for all rows that the answer depends on. */
  paimon_read_builder *table;
  const paimon_source_column *columns;
  size_t column_count;
  /* If there is no table. Its outputs are the source's columns. It uses no outer variable. */
  const struct paimon_select *select;
  /* Whether this is the right side of a LEFT JOIN with the sources before it, on all of `on`. The
   * conditions of an inner join belong in the select's `where`. */
  bool is_optional;
  const paimon_expr *const *on;
  size_t on_count;
} paimon_source;

typedef enum paimon_aggregate_op {
  PAIMON_AGGREGATE_COUNT, /* Counts values that are not NULL, or rows if there is no argument. */
  PAIMON_AGGREGATE_COUNT_DISTINCT,
  /* NULL if there are no values. A sum of integers is declined if some order of adding them might
   * overflow. Reals are added with twice a double's precision, so that the order hardly ever shows.
   * A sum that is not finite is declined. */
  PAIMON_AGGREGATE_SUM,
  PAIMON_AGGREGATE_MIN,
  PAIMON_AGGREGATE_MAX,
} paimon_aggregate_op;

typedef struct paimon_aggregate {
  size_t variable;
  paimon_aggregate_op op;
  const paimon_expr *argument;
} paimon_aggregate;

typedef struct paimon_sort_term {
  const paimon_expr *expr;
  bool is_descending; /* NULL comes before all values, or with this flag after them. */
} paimon_sort_term;

typedef struct paimon_select {
  const paimon_source *sources; /* There is at least one. */
  size_t source_count;
  const paimon_expr *const *where; /* All of these must be true. */
  size_t where_count;

  /* With keys or aggregates, the rows are grouped, and the members after these may use only their
   * variables. With no keys there is always one group. NULL is a key like any other. The real -0.0
   * is declined as a key, a minimum or a maximum. */
  const paimon_binding *keys;
  size_t key_count;
  const paimon_aggregate *aggregates;
  size_t aggregate_count;
  /* The caller will combine the groups again. So the engine declines if nearly every row is a group
   * of its own, or if a sum of integers over all the groups might overflow. */
  bool is_partial;
  const paimon_expr *const *having;
  size_t having_count;

  const paimon_binding *outputs;
  size_t output_count;
  /* Without grouping, the rows of a single table keep the reader's order where they tie. */
  const paimon_sort_term *order;
  size_t order_count;
  int64_t limit; /* Negative for none. */
  /* The select and its builders will outlive the result. The rows of a single table, if they are
   * neither grouped nor sorted, can then be read as they are handed out, however many they are. */
  bool may_stream;
} paimon_select;

/* Declines a select whose shape the engine does not run, such as a join with no equality. It reads
 * nothing, and does not look at the values of constants. */
paimon_status paimon_select_check(const paimon_select *select, paimon_error *err);

typedef struct paimon_result paimon_result;

/* Runs the select, up to the point where its rows only need handing out. The context gives the
 * threads and the memory budget. `interrupted` is called on this thread, and by paimon_result_next.
 * Unless it has `may_stream`, the select may be freed once this returns. */
paimon_status paimon_select_run(paimon_result **out, const paimon_select *select,
                                paimon_context *context, bool (*interrupted)(void *state),
                                void *state, paimon_error *err);
/* Gives a batch with a column for each output, in its domain's layout, or NULL at the end. */
paimon_status paimon_result_next(paimon_vector **out, paimon_result *result, paimon_error *err);
void paimon_result_free(paimon_result *result);
