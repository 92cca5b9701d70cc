/* The extension's SQL functions. registry.c lists them all, and calls each through one dispatcher,
 * which checks the arguments and reports errors. The manual describes what each function does. */
#pragma once

#include "ext/table/table.h"
#include "paimonlite/paimon_upkeep.h"

/* One call of an SQL function. */
typedef struct sql_call {
  const struct sql_function *function;
  sqlite3_context *context; /* The function sets its result here. */
  connection *connection;
  sqlite3_value **arguments; /* No text among them contains a NUL. */
  int count;                 /* The number of arguments, not counting a final 'dry_run'. */
  bool locked_out;           /* The function sets this to report its error as SQLITE_BUSY. */

  /* The rest is for functions that have one of the OPENS_ flags. */
  paimon_table *opened; /* The latest state of the table that the first argument names. */
  paimon_upkeep how;
  paimon_text report; /* If the function fills this, it becomes the result. */
} sql_call;

typedef paimon_status sql_function_body(sql_call *call, paimon_error *err);

enum {
  HARMLESS = 1, /* Views and triggers may call it. Otherwise it is SQLITE_DIRECTONLY. */
  DETERMINISTIC = 2,
  SHOWS_USAGE = 4,   /* A wrong number of arguments gives our usage text, not SQLite's error. */
  TAKES_DRY_RUN = 8, /* A last argument 'dry_run' sets `how.dry_run`: report, but change nothing. */
  OPENS_TO_READ = 16,   /* The dispatcher opens the table that the first argument names. */
  OPENS_TO_CHANGE = 32, /* The same, but it refuses a read-only table or an open transaction. */
  DESPITE_DAMAGE = 64,  /* The table opens even if its newest snapshot is damaged. */
};

/* The callbacks of an aggregate that also works as a window function. */
typedef struct sql_aggregate {
  void (*step)(sqlite3_context *, int, sqlite3_value **);
  void (*inverse)(sqlite3_context *, int, sqlite3_value **);
  void (*value)(sqlite3_context *);
} sql_aggregate;

typedef struct sql_function {
  const char *name;
  const char *usage; /* The arguments, as the usage message shows them. */
  int fewest_arguments;
  int most_arguments;
  int flags;
  sql_function_body *body;        /* NULL for an aggregate. */
  const sql_aggregate *aggregate; /* NULL for a scalar function. */
} sql_function;

/* Registers every function with the connection, and returns SQLite's result code. */
int functions_install(connection *c);

/* Returns an argument as text, or NULL if it is NULL or was not given. */
static inline const char *call_text(const sql_call *call, int index) {
  return index < call->count ? (const char *)sqlite3_value_text(call->arguments[index]) : NULL;
}

/* Fails with the function's usage text. */
paimon_status call_misuse(const sql_call *call, paimon_error *err);

/* Opens `call->opened`, runs the function's body, and closes the table again. */
paimon_status call_with_table(sql_call *call, paimon_error *err);

/* Finds or starts the writer (ext/transaction/writer.h) for the table that `name` gives. `function`
 * is the name of the SQL function, for the error when no transaction is open. */
paimon_status writer_named(struct writer **out, connection *c, const char *function,
                           sqlite3_value *name, paimon_error *err);

/* info_functions.c and config_function.c */
sql_function_body version_function, stats_function, count_function, config_function;
/* rewrite_function.c */
sql_function_body rewrite_function;
/* write_functions.c */
sql_function_body overwrite_function, commit_as_function, consume_function;
/* upkeep_functions.c */
sql_function_body alter_function, compact_function, expire_function, remove_orphans_function,
    create_tag_function, delete_tag_function, create_branch_function, delete_branch_function,
    rollback_function, check_function;
/* sync_function.c and ext/sync/ship.c */
sql_function_body sync_function, ship_function;
/* ext/table/attach.c and ext/table/schema_guard.c */
sql_function_body attach_function, refresh_function, schema_guard_function;
/* decimal_sum.c */
extern const sql_aggregate decimal_sum;
