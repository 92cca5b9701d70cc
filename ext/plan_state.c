#include "ext/plan_state.h"

enum {
  SCAN_OVERHEAD = 2000, /* Starting a scan, or a whole lookup, costs about so many rows. */
  FEWEST_LOOKUPS = 64,  /* Before an index replaces lookups by key, however small the table. */
  SPILL_COST = 32,      /* Of putting a row in an index on disk. */
  KEPT_STATES = 8,      /* In a long transaction, beside those in use. */
};

static void state_free(plan_state *state) {
  join_index_free(state->index);
  projection_release(&state->projection);
  free(state);
}

void plan_states_free(plan_state *first) {
  for (plan_state *next; first != NULL; first = next) {
    next = first->next;
    state_free(first);
  }
}

static void forget_old_states(pin *pinned) {
  size_t idle = 0;
  for (plan_state **link = &pinned->states; *link != NULL;) {
    plan_state *state = *link;
    if (state->users == 0 && ++idle > KEPT_STATES) {
      *link = state->next;
      state_free(state);
    } else {
      link = &state->next;
    }
  }
}

/* colUsed has one bit for all columns from the 64th on. Those are added when they are asked for,
 * unless the query seems to want everything. */
static void project_used(projection *p, uint64_t used) {
  for (size_t column = 0; column < p->width && column < 63; column++) {
    if (used >> column & 1) {
      projection_add(p, column);
    }
  }
  if (used == UINT64_MAX) {
    projection_add_from(p, 63);
  }
}

paimon_status plan_state_get(plan_state **out, pin *pinned, const table *t, const plan *p,
                             bool is_past, paimon_error *err) {
  for (*out = pinned->states; *out != NULL; *out = (*out)->next) {
    if ((*out)->serial == p->serial) {
      return PAIMON_OK;
    }
  }
  plan_state *state = calloc(1, sizeof *state);
  ALLOCATED(state);
  const paimon_status status = projection_init(&state->projection, t, pinned->opened, is_past, err);
  if (status != PAIMON_OK) {
    state_free(state);
    return status;
  }
  project_used(&state->projection, p->columns_used);
  if (t->joined && p->columns_used != 0) {
    projection_add(&state->projection, t->column_count); /* UPDATE and DELETE ask for the rowid. */
  }
  state->serial = p->serial;
  state->full_scan = -1;
  if (t->connection->cursor_count == 1) {
    forget_old_states(pinned);
  }
  state->next = pinned->states;
  *out = pinned->states = state;
  return PAIMON_OK;
}

void plan_state_charge(plan_state *state, bool is_lookup, int64_t rows) {
  state->filters++;
  state->spent += SCAN_OVERHEAD + (is_lookup ? 0 : rows);
  state->decoded += rows;
  state->did_lookups = is_lookup;
}

static bool joins(const plan *p) {
  for (size_t i = 0; i < p->term_count; i++) {
    if (p->terms[i].uses & TERM_JOINS) {
      return true;
    }
  }
  return false;
}

paimon_status plan_state_consider_index(plan_state *state, const pushdown *request,
                                        paimon_error *err) {
  /* Lookups beat an index on disk, unless each reads much of a file. */
  const bool may_spill = !state->did_lookups ||
                         (state->index_abandoned && state->decoded / SPILL_COST > state->full_scan);
  if (state->index != NULL || !joins(request->plan) || state->filters == 0 ||
      (!may_spill && (state->index_abandoned || state->filters < FEWEST_LOOKUPS))) {
    return PAIMON_OK;
  }
  pushdown constants = *request;
  constants.required = TERM_CONSTANT;
  if (state->full_scan < 0) {
    TRY(pushdown_stored_rows(&state->full_scan, &constants, err));
  }
  /* Half, as pruning and deletions keep a scan of everything from quite adding up to it. */
  if (state->spent < (state->did_lookups ? state->full_scan : state->full_scan / 2)) {
    return PAIMON_OK;
  }
  /* An index cannot fetch a column later, so it takes all that SQLite may yet ask for. */
  projection *p = &state->projection;
  projection_add_from(p, request->plan->columns_used >> 63 ? 63 : p->width);
  projection_add(p, p->width);
  TRY(join_index_build(&state->index, &constants, p, may_spill, err));
  state->index_abandoned = state->index == NULL;
  return PAIMON_OK;
}
