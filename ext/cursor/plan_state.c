#include "ext/cursor/plan_state.h"

#include "ext/transaction/read_sets.h"
#include "paimonlite/paimon_order.h"
#include "paimonlite/sys/budget.h"
#include "paimonlite/sys/planner.h"

/* Costs are in units of one row that a scan decodes. A lookup is a read of one key's rows. */
enum {
  SCAN_OVERHEAD = 2000,   /* The cost of starting a scan or a lookup. */
  LOOKED_UP_ROW_COST = 2, /* Per decoded row: a lookup has no worker threads, and must search. */
  SPILL_COST = 32,        /* The cost of adding a row to an index on disk. */
  FEWEST_LOOKUPS = 64,    /* An index replaces lookups by key only after this many. */
  KEPT_STATES = 64,       /* A pin keeps this many states that no cursor uses. */
  KEPT_INDEXES = 8,       /* A connection keeps this many indexes that no cursor uses. */
  KEPT_PART = 4,          /* Together they may take the memory budget divided by this. */
  MOST_WIDENINGS = 8,     /* After this many restarts to add a column, read all of colUsed. */
};

static void state_free(plan_state *state) {
  join_index_free(state->index);
  projection_release(&state->projection);
  projection_release(&state->extension);
  for (size_t i = 0; i < MOST_TERMS; i++) {
    sqlite3_value_free(state->constants[i]);
  }
  free(state);
}

void plan_states_free(plan_state *first) {
  for (plan_state *next; first != NULL; first = next) {
    next = first->next;
    state_free(first);
  }
}

void plan_states_end_statement(const connection *c) {
  for (const pin *pinned = c->pins; pinned != NULL; pinned = pinned->next) {
    for (plan_state *state = pinned->states; state != NULL; state = state->next) {
      join_index_set_in_use(state->index, false);
      state->index_in_use = false;
    }
  }
}

/* The state stays, and builds its index again once more reads have cost as much. */
static void drop_index(plan_state *state) {
  join_index_free(state->index);
  state->index = NULL;
  state->index_in_use = false;
  state->lost_index = true;
  state->spent = 0;
}

/* Frees the older indexes that no cursor uses, to make room for a new one. SQLite does not tell us
 * when a statement is finalized, and a trigger closes its cursors after each firing, so such an
 * index may yet be wanted. One that had to be built twice stays while any statement runs. */
static void drop_idle_indexes(const connection *c) {
  size_t room = paimon_budget_limit(paimon_context_budget(c->context)) / KEPT_PART;
  size_t kept = 0;
  for (const pin *pinned = c->pins; pinned != NULL; pinned = pinned->next) {
    for (plan_state *state = pinned->states; state != NULL; state = state->next) {
      if (state->index == NULL || state->users > 0 || (state->lost_index && state->index_in_use)) {
        continue;
      }
      const size_t size = join_index_size(state->index);
      if (size > room || kept == KEPT_INDEXES) {
        drop_index(state);
      } else {
        room -= size;
        kept++;
      }
    }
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

/* Adds the columns in colUsed. Its last bit stands for all columns from the 64th on, so those are
 * added only when SQLite asks for them, unless every bit is set. */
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

static bool is_announced(const plan_state *state, size_t column) {
  return state->announced >> (column < 63 ? column : 63) & 1;
}

static void project_announced(plan_state *state) {
  for (size_t column = 0; column < state->projection.width; column++) {
    if (is_announced(state, column)) {
      projection_add(&state->projection, column);
    }
  }
}

/* Moves the plan's state to the front of the pin's list, so that the least recently used are last.
 * Returns NULL if it has none. */
static plan_state *find(pin *pinned, const plan *p) {
  plan_state **link = &pinned->states;
  while (*link != NULL && (*link)->serial != p->serial) {
    link = &(*link)->next;
  }
  plan_state *state = *link;
  if (state != NULL) {
    *link = state->next;
    state->next = pinned->states;
    pinned->states = state;
  }
  return state;
}

plan_state *plan_state_resume(pin **pinned, const table *t, const plan *p) {
  if (t->joined || t->connection->transaction.writers != NULL) {
    return NULL;
  }
  for (pin *current = t->connection->pins; current != NULL; current = current->next) {
    plan_state *state = current->retired || current->key == NULL ? NULL : find(current, p);
    if (state != NULL) {
      *pinned = current;
      return state;
    }
  }
  return NULL;
}

paimon_status plan_state_get(plan_state **out, pin *pinned, const table *t, const plan *p,
                             bool is_time_travel, paimon_error *err) {
  if ((*out = find(pinned, p)) != NULL) {
    return PAIMON_OK;
  }
  plan_state *state = calloc(1, sizeof *state);
  ALLOCATED(state);
  const paimon_status status =
      projection_init(&state->projection, t, pinned->opened, is_time_travel, err);
  if (status != PAIMON_OK) {
    state_free(state);
    return status;
  }
  project_used(&state->projection, p->columns_used);
  if (t->joined && p->columns_used != 0) {
    projection_add(&state->projection, t->column_count); /* UPDATE and DELETE ask for the rowid. */
  }
  state->serial = p->serial;
  state->announced = p->columns_used;
  state->full_scan = -1;
  forget_old_states(pinned);
  state->next = pinned->states;
  *out = pinned->states = state;
  return PAIMON_OK;
}

void plan_state_charge(plan_state *state, bool is_lookup, int64_t rows) {
  state->filters++;
  state->spent += SCAN_OVERHEAD + (is_lookup ? rows * LOOKED_UP_ROW_COST : rows);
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

/* Whether a second read is sure to give the same rows. A system table may list a live directory. */
static bool reads_alike(const plan_state *state) {
  return paimon_table_can_order(state->projection.opened);
}

bool plan_state_narrow(plan_state *state, const table *t, const plan *p) {
  projection *columns = &state->projection;
  if (state->filters != 1 || state->index != NULL || state->users > 1 || t->joined || !joins(p) ||
      !reads_alike(state)) {
    return false;
  }
  for (size_t column = 0; column < columns->width; column++) {
    if (!is_announced(state, column)) {
      return false;
    }
  }
  const bool had_locator = columns->places[columns->width] != ABSENT;
  projection_clear(columns);
  for (size_t column = 0; column < columns->width; column++) {
    if (state->asked >> column % 64 & 1) {
      projection_add(columns, column);
    }
  }
  if (had_locator) {
    projection_add(columns, columns->width);
  }
  return true;
}

void plan_state_widen(plan_state *state, size_t column) {
  projection_add(&state->projection, column);
  if (column < state->projection.width && ++state->widenings > MOST_WIDENINGS) {
    project_announced(state);
  }
}

static paimon_status build_index(plan_state *state, const pushdown *request, bool may_spill,
                                 paimon_error *err) {
  projection *p = &state->projection;
  for (size_t i = 0; i < request->plan->term_count; i++) {
    const term *t = &request->plan->terms[i];
    if (t->uses & TERM_JOINS) {
      projection_add(p, t->column);
    }
    if ((t->uses & TERM_CONSTANT) && !is_null_test(t->op) && state->constants[i] == NULL) {
      ALLOCATED(state->constants[i] = sqlite3_value_dup(request->values[i]));
    }
  }
  if (!reads_alike(state)) {
    project_announced(state);
    projection_add(p, p->width);
  }
  drop_idle_indexes(request->table->connection);
  state->indexed = *request;
  state->indexed.values = state->constants;
  TRY(join_index_build(&state->index, &state->indexed, p, may_spill, err));
  state->index_abandoned = state->index == NULL;
  return PAIMON_OK;
}

paimon_status plan_state_consider_index(plan_state *state, const pushdown *request,
                                        paimon_error *err) {
  /* A join that looks up keys gets an index on disk only after one in memory did not fit, and the
   * lookups have decoded more rows than writing it would cost. */
  const bool may_spill = !state->did_lookups ||
                         (state->index_abandoned && state->decoded / SPILL_COST > state->full_scan);
  if (state->index != NULL || !joins(request->plan) || state->filters == 0 ||
      (!may_spill && (state->index_abandoned || state->filters < FEWEST_LOOKUPS))) {
    return PAIMON_OK;
  }
  pushdown constants = *request;
  constants.required = TERM_CONSTANT;
  if (state->full_scan < 0) {
    paimon_scan *planned;
    TRY(pushdown_plan(&planned, &constants, err));
    state->full_scan = paimon_scan_stored_rows(planned);
    paimon_scan_free(planned);
  }
  /* Build the index once the reads so far have cost as much as it would. For scans, half is enough:
   * with pruning and deleted rows, even a whole scan may cost less than `full_scan`. */
  if (state->spent < (state->did_lookups ? state->full_scan : state->full_scan / 2)) {
    return PAIMON_OK;
  }
  return build_index(state, &constants, may_spill, err);
}

paimon_status plan_state_record_index(plan_state *state, const pushdown *request,
                                      paimon_error *err) {
  transaction *x = &request->table->connection->transaction;
  if (!state->index_in_use) {
    join_index_set_in_use(state->index, true);
    state->index_in_use = true;
  }
  if (x->participants == 0 || state->index_read_in == x->serial) {
    return PAIMON_OK;
  }
  pushdown constants = *request;
  constants.required = TERM_CONSTANT;
  paimon_read_builder *builder = NULL;
  paimon_status status;
  STEP(pushdown_builder(&builder, NULL, &constants, err));
  STEP(read_sets_add(x, request->opened, builder, err));
  state->index_read_in = x->serial;

done:
  paimon_read_builder_free(builder);
  return status;
}

paimon_status plan_state_extend_index(plan_state *state, size_t wanted, bool is_time_travel,
                                      paimon_error *err) {
  projection *p = &state->extension;
  if (wanted < state->projection.width && !is_announced(state, wanted)) {
    return fail(err, PAIMON_INVALID,
                "SQLite asked a join index for a column that it did not announce");
  }
  projection_release(p); /* An earlier attempt may have failed. */
  TRY(projection_init(p, state->indexed.table, state->projection.opened, is_time_travel, err));
  for (size_t column = 0; column <= p->width; column++) {
    if ((column == p->width || is_announced(state, column)) &&
        join_index_place(state->index, column) == JOIN_NOWHERE) {
      projection_add(p, column);
    }
  }
  return join_index_extend(state->index, &state->indexed, p, err);
}
