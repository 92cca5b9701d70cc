/* The binder turns a resolved SELECT into a paimon_select, which the engine can run. It binds only
 * what gives exactly SQLite's answer. For anything else it declines, by failing with
 * PAIMON_UNSUPPORTED and the reason. */
#pragma once

#include "ext/query/bind/builtins.h"
#include "ext/query/rows/layout.h"
#include "ext/query/syntax/tree.h"
#include "ext/transaction/pin.h"
#include "ext/values/record.h"
#include "paimonlite/sys/select.h"

/* ---- Questions of the rewriter ----
 *
 * These read no table, and assume that each parameter will have a suitable value. */

/* Whether the engine would run the statement's select. With a partial layout, it would also combine
 * the rows. `shape` may be NULL. */
paimon_status bind_check_select(builtins *host, const sql_statement *statement, const layout *shape,
                                paimon_error *err);

/* What an expression is for. All but the first are about a result under a partial layout. */
typedef enum bind_use {
  BIND_AS_CONDITION,
  BIND_AS_KEY,
  BIND_AS_SUM,
  BIND_AS_EXTREME, /* The argument of min or max. */
  BIND_AS_COUNT,   /* It is only tested for NULL. */
} bind_use;

/* Whether the engine can compute `expr`, which has no aggregate, from the rows of the sources of
 * `select`. Only the sources whose columns it uses must be Paimon tables. */
paimon_status bind_check_expr(builtins *host, const sql_select *select, const sql_expr *expr,
                              bind_use use, paimon_error *err);

/* ---- Binding a select to run it ---- */

/* Where the engine's batches hold one result of the SELECT. */
typedef struct bound_result {
  size_t output;
  form shown;
  const paimon_type *type; /* For FORM_TEMPORAL. */
  /* The result is an integer in some rows and a real in others. The integers are in `output` and
   * the reals in the next output. */
  bool is_mixed;
} bound_result;

/* One read of a table. */
typedef struct bound_table {
  struct bound_table *next;
  pin *pinned; /* It counts the select among its `readers`. */
  paimon_read_builder *builder;
} bound_table;

typedef struct bound_select {
  connection *connection;
  paimon_arena *arena;
  const paimon_select *select;
  bound_result *results;
  int64_t offset; /* The caller skips this many of the engine's rows. */
  bound_table *tables;
} bound_select;

/* Binds the statement's select to the snapshots that the running statement sees, and to the packed
 * values of its parameters. Call it between pins_enter and pins_leave. `*out` does not point into
 * the statement. The caller releases it, even after a failure. */
paimon_status bind_select(bound_select *out, builtins *host, const sql_statement *statement,
                          const layout *shape, packed parameters, paimon_error *err);
/* Also adds what the builders have read to paimon_stats(). */
void bound_select_release(bound_select *bound);
