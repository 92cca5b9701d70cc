/* What one plan has learned about one pinned table. It is kept with the pin, because a correlated
 * subquery opens a new cursor for each outer row. */
#pragma once

#include "ext/join/join_index.h"
#include "ext/transaction/pin.h"

typedef struct plan_state {
  struct plan_state *next;
  uint64_t serial;
  size_t users; /* Cursors. */
  projection projection;
  size_t widenings;
  uint64_t announced; /* SQLite's colUsed. */
  uint64_t asked;     /* The columns that it has read, each as the bit of its number modulo 64. */

  size_t filters;    /* The scans so far. */
  int64_t spent;     /* What they cost, in rows. */
  int64_t decoded;   /* The rows that they read, lookups included. */
  int64_t full_scan; /* What building the index would cost; -1 until it is known. */
  bool did_lookups;
  bool index_abandoned;
  join_index *index;
  uint64_t index_read_in; /* The serial of the last transaction that has used it. */
  /* For the columns that the index was built without: what it read, and which those are. */
  pushdown indexed;
  sqlite3_value *constants[MOST_TERMS];
  projection extension;
} plan_state;

/* Finds or makes the state. The caller counts itself in `users` while it holds it. */
paimon_status plan_state_get(plan_state **out, pin *pinned, const table *t, const plan *p,
                             bool is_past, paimon_error *err);
/* The state that a plan without a version has in one of the current pins, which is then `*pinned`;
 * or NULL. A quick way to what pin_get and plan_state_get would give if nothing has been written.
 */
plan_state *plan_state_resume(pin **pinned, const table *t, const plan *p);
void plan_states_free(plan_state *first);

/* Accounts for a scan that has ended. */
void plan_state_charge(plan_state *state, bool is_lookup, int64_t rows);
/* SQLite announces every column for EXISTS (SELECT * ...), and reads few. So after a join's first
 * scan this drops those that it has not read, and then returns true. No scan may be open. */
bool plan_state_narrow(plan_state *state, const table *t, const plan *p);
/* Adds a column that SQLite has asked a scan for. */
void plan_state_widen(plan_state *state, size_t column);
/* Builds `state->index` once the scans of a join have cost as much as that would. */
paimon_status plan_state_consider_index(plan_state *state, const pushdown *request,
                                        paimon_error *err);
/* Counts the index among the reads of the open transaction, since an earlier one may have built it.
 */
paimon_status plan_state_record_index(plan_state *state, const pushdown *request,
                                      paimon_error *err);
/* Has the index read what it lacks of the announced columns, and the locator, for the sake of
 * the column `wanted`. */
paimon_status plan_state_extend_index(plan_state *state, size_t wanted, bool is_past,
                                      paimon_error *err);
