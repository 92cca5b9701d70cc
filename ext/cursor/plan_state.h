/* What all xFilter calls for one plan on one open snapshot (a pin) share: the columns that they
 * read, their cost so far, and any join index. It is kept with the pin and not with the cursor,
 * because a correlated subquery opens a new cursor for each outer row. */
#pragma once

#include "ext/join/join_index.h"
#include "ext/transaction/pin.h"

typedef struct plan_state {
  struct plan_state *next;
  uint64_t serial;
  size_t users; /* The number of cursors that hold this state. */
  projection projection;
  size_t widenings;
  uint64_t announced; /* The columns that SQLite said it may read (its colUsed). */
  uint64_t asked;     /* The columns that it did read: column n is bit n % 64. */

  size_t filters;    /* The number of scans and key lookups so far. */
  int64_t spent;     /* Their total cost, in the units of plan_state.c. */
  int64_t decoded;   /* The number of rows that they decoded in all. */
  int64_t full_scan; /* What building the index would cost; -1 until it is known. */
  bool did_lookups;
  bool index_abandoned;
  bool lost_index; /* Whether an index of this state was once freed to make room for another. */
  join_index *index;
  bool index_in_use;      /* Whether the running statement has used the index. */
  uint64_t index_read_in; /* The serial number of the last transaction that used the index. */
  /* For plan_state_extend_index: the read that built the index, and the columns added since. */
  pushdown indexed;
  sqlite3_value *constants[MOST_TERMS];
  projection extension;
} plan_state;

/* Finds or makes the state. The caller counts itself in `users` while it holds it. */
paimon_status plan_state_get(plan_state **out, pin *pinned, const table *t, const plan *p,
                             bool is_time_travel, paimon_error *err);
/* A shortcut for pin_get and plan_state_get, for a plan that reads the table's current version.
 * Returns the state and sets `*pinned`; NULL if there is none, or the transaction has written. */
plan_state *plan_state_resume(pin **pinned, const table *t, const plan *p);
void plan_states_free(plan_state *first);
/* Stops counting the join indexes against the memory budget. They stay for later statements,
 * until new indexes need their room. */
void plan_states_end_statement(const connection *c);

/* Adds the cost of a scan or lookup that has ended. */
void plan_state_charge(plan_state *state, bool is_lookup, int64_t rows);
/* For EXISTS (SELECT * ...), colUsed lists every column although SQLite reads few. So after a
 * join's first scan, this drops the unread columns, and returns true. No scan may be open. */
bool plan_state_narrow(plan_state *state, const table *t, const plan *p);
/* Adds to the projection a column that SQLite has asked for in the middle of a scan. */
void plan_state_widen(plan_state *state, size_t column);
/* Builds `state->index` once the scans of a join have cost as much as building it would. */
paimon_status plan_state_consider_index(plan_state *state, const pushdown *request,
                                        paimon_error *err);
/* Call it before each search of the index, which an earlier statement may have built. It charges
 * the index to the memory budget, and records its rows as read by the transaction (read_sets.h). */
paimon_status plan_state_record_index(plan_state *state, const pushdown *request,
                                      paimon_error *err);
/* Call it when SQLite reads a column, `wanted`, that the index lacks. It adds to the index the
 * rowid and every column of `announced` that is missing. */
paimon_status plan_state_extend_index(plan_state *state, size_t wanted, bool is_time_travel,
                                      paimon_error *err);
