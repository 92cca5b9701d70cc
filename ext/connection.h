/* What the extension keeps for one SQLite connection. */
#pragma once

#include "ext/transaction/transaction.h"
#include "ext/transaction/watcher.h"

/* What the last statement that read a Paimon table did. */
typedef struct scan_stats {
  int64_t counters[PAIMON_COUNTER_COUNT];
  int64_t scans;
  int64_t direct_lookups;
  int64_t join_indexes;
  int64_t spilled_indexes;
} scan_stats;

typedef struct text_list {
  struct text_list *next;
  char text[];
} text_list;

/* How far a statement has come that we have had SQLite prepare again; see ext/plan/row_value_in.h.
 */
typedef struct replan {
  enum { REPLAN_NONE, REPLAN_REQUESTED, REPLAN_PLANNED } stage;
  sqlite3_stmt *statement; /* It may have been finalized. */
  int steps;               /* Of its abandoned runs. */
  uint64_t epoch;          /* Rises when a statement ends for any other reason. */
} replan;

typedef struct connection {
  sqlite3 *db;
  int owners; /* Each module, function and table. */
  paimon_context *context;
  bool trust_schema;
  bool progress;

  struct pin *pins;
  struct pin *idle_pins; /* Of earlier statements, newest first. */
  uint64_t pin_count;
  watcher_state watcher;
  transaction transaction;
  size_t cursor_count;
  /* Whether the running statement, which writes a Paimon table, has been given a decimal as text
   * that SQLite's arithmetic would round. */
  bool gave_long_decimal;
  replan replan;
  scan_stats stats;
  int64_t last_poll;
  sqlite3_stmt *poll; /* Or NULL. */

  uint64_t plan_count;
  struct table *last_planned;
  text_list *created; /* The arguments of tables made here, in schemas that have no file. */
  struct mount *mounts;
} connection;

paimon_status connection_new(connection **out, sqlite3 *db, paimon_error *err);
connection *connection_retain(connection *c);
void connection_release(void *c);

/* For paimon_read_builder_set_interrupt. */
bool connection_interrupted(void *c);
/* Between these two that takes none of SQLite's memory. Running out of it would fail the current
 * statement, even a COMMIT that has published its snapshot. */
paimon_status connection_prepare_poll(connection *c, paimon_error *err);
void connection_finalize_poll(connection *c);

/* Makes SQLite connect every virtual table anew when it is next used. */
paimon_status connection_reconnect(connection *c, paimon_error *err);
