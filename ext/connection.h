/* What the extension keeps for one SQLite connection. */
#pragma once

#include "ext/transaction/transaction.h"
#include "ext/transaction/watcher.h"

/* The counts that paimon_stats() reports, for the last statement that read a Paimon table. */
typedef struct scan_stats {
  int64_t counters[PAIMON_COUNTER_COUNT];
  int64_t scans;
  int64_t direct_lookups;
  int64_t sorts;
  int64_t join_indexes;
  int64_t spilled_indexes;
  /* The calls of paimon_rows that the engine ran, and those that it left to SQLite. */
  int64_t engine_runs;
  int64_t engine_declines;
  char decline_reason[160]; /* That of the last one. */
} scan_stats;

typedef struct text_list {
  struct text_list *next;
  char text[];
} text_list;

/* The state of a statement that we have asked SQLite to prepare again, so that it gets another
 * plan. See ext/plan/replan.h. */
typedef struct replan {
  enum { REPLAN_NONE, REPLAN_REQUESTED, REPLAN_PLANNED } stage;
  sqlite3_stmt *statement; /* It may have been finalized, so only compare this pointer. */
  int steps;               /* SQLite's count of its steps when it was planned again. */
  /* Rises as a statement ends, unless it is to be replanned. */
  uint64_t epoch;
  /* Whether xBestIndex must leave sorting to SQLite. It lasts until the new plan closes a cursor.
   */
  bool declines_sort;
} replan;

typedef struct connection {
  sqlite3 *db;
  int owners; /* The reference count. Each module, function and table holds one. */
  paimon_context *context;
  bool trust_schema;
  bool progress;

  struct pin *pins;
  struct pin *idle_pins; /* Open tables (see pin.h) kept for later statements; newest first. */
  uint64_t pin_count;
  watcher_state watcher;
  transaction transaction;
  size_t cursor_count;
  /* Whether the running statement writes a Paimon table, and has been given the text of a decimal
   * with too many digits for a double. Arithmetic on that text would round it. */
  bool gave_long_decimal;
  replan replan;
  scan_stats stats;
  int64_t last_poll;
  sqlite3_stmt *poll; /* The statement that connection_prepare_poll has prepared, or NULL. */

  uint64_t plan_count;
  struct table *last_planned;
  /* The schema name and path of each Paimon table that this connection has created in an in-memory
   * or temporary schema. Views and triggers may use those even without trust_schema. */
  text_list *created;
  struct mount *mounts;
} connection;

paimon_status connection_new(connection **out, sqlite3 *db, paimon_error *err);
connection *connection_retain(connection *c);
void connection_release(void *c);

/* Whether the application has interrupted the connection `c`. It is a callback for the engine. */
bool connection_interrupted(void *c);
/* Call these around a commit. Before SQLite 3.41, connection_interrupted has to run a statement.
 * These prepare it in advance, because running out of memory while preparing it would make SQLite
 * fail the COMMIT, even one that has already published its snapshot. */
paimon_status connection_prepare_poll(connection *c, paimon_error *err);
void connection_finalize_poll(connection *c);

/* Makes SQLite connect every virtual table again when it is next used. */
paimon_status connection_reconnect(connection *c, paimon_error *err);
