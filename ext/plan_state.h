/* What one plan has learned about one pinned table. It is kept with the pin, because a correlated
 * subquery opens a new cursor for each outer row. */
#ifndef PAIMON_EXT_PLAN_STATE_H
#define PAIMON_EXT_PLAN_STATE_H

#include "ext/join_index.h"
#include "ext/pin.h"

typedef struct plan_state {
  struct plan_state *next;
  uint64_t serial;
  size_t users; /* Cursors. */
  projection projection;
  size_t widenings;

  size_t filters;    /* The scans so far. */
  int64_t spent;     /* What they cost, in rows. */
  int64_t decoded;   /* The rows that they read, lookups included. */
  int64_t full_scan; /* What building the index would cost; -1 until it is known. */
  bool did_lookups;
  bool index_abandoned;
  join_index *index;
} plan_state;

/* Finds or makes the state. The caller counts itself in `users` while it holds it. */
paimon_status plan_state_get(plan_state **out, pin *pinned, const table *t, const plan *p,
                             bool is_past, paimon_error *err);
void plan_states_free(plan_state *first);

/* Accounts for a scan that has ended. */
void plan_state_charge(plan_state *state, bool is_lookup, int64_t rows);
/* Builds `state->index` once the scans of a join have cost as much as that would. */
paimon_status plan_state_consider_index(plan_state *state, const pushdown *request,
                                        paimon_error *err);

#endif
