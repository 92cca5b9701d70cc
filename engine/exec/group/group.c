/* The operator gives each slot a store of groups, and merges the stores at the end.
 *
 * To count distinct values, an inner operator of the same kind groups by the keys and the value.
 * Its finished groups are then counted by the outer one. */
#include "engine/exec/group/group.h"

#include "engine/exec/group/partition.h"

/* With `is_partial`, a slot judges whether grouping pays once it has seen this many rows. */
enum { SAMPLE_ROWS = 200000 };

/* The operator that receives an inner operator's groups, and counts them for one state. */
typedef struct distinct_counter {
  pm_operator op;
  struct group_operator *outer;
  size_t state;
  pm_operator *inner;
} distinct_counter;

typedef struct group_operator {
  pm_operator op;
  pm_arena arena;
  pm_grouping grouping;
  pm_group_store **stores; /* For each slot; NULL until it pushes. */
  size_t *row_counts;      /* For each slot. */
  distinct_counter *counters;
  size_t counter_count;
} group_operator;

static paimon_status store_of(pm_group_store **out, group_operator *g, size_t slot,
                              paimon_error *err) {
  if (g->stores[slot] == NULL) {
    PM_TRY(pm_group_store_new(&g->stores[slot], &g->grouping, 0, err));
  }
  *out = g->stores[slot];
  return PAIMON_OK;
}

static paimon_status group_push(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                                paimon_error *err) {
  group_operator *g = (group_operator *)self;
  for (size_t i = 0; i < g->counter_count; i++) {
    pm_operator *inner = g->counters[i].inner;
    PM_TRY(inner->push(inner, frame, sender, err));
  }
  if (g->counter_count > 0 && g->counter_count == g->grouping.states.count) {
    return PAIMON_OK; /* Every key will come from the inner operators. */
  }
  pm_group_store *store;
  PM_TRY(store_of(&store, g, sender.slot, err));
  PM_TRY(pm_group_table_add_rows(&store->table, frame, err));
  if (g->grouping.plan.is_partial) {
    const size_t rows = g->row_counts[sender.slot] += frame->length;
    if (rows >= SAMPLE_ROWS && store->table.count > rows / 10 * 9) {
      return pm_unsupported(err, "nearly every row is a group of its own");
    }
  }
  return pm_group_store_fit(store, err);
}

static paimon_status count_distinct(pm_operator *self, const paimon_vector *frame, pm_sender sender,
                                    paimon_error *err) {
  const distinct_counter *counter = (const distinct_counter *)self;
  pm_group_store *store;
  PM_TRY(store_of(&store, counter->outer, sender.slot, err));
  PM_TRY(pm_group_table_add_distinct(&store->table, counter->state, frame, err));
  return pm_group_store_fit(store, err);
}

static void free_stores(group_operator *g) {
  for (size_t slot = 0; g->stores != NULL && slot < g->grouping.exec->slots; slot++) {
    pm_group_store_free(g->stores[slot]);
    g->stores[slot] = NULL;
  }
}

static void group_free(pm_operator *self) {
  group_operator *g = (group_operator *)self;
  for (size_t i = 0; i < g->counter_count; i++) {
    pm_operator_free(g->counters[i].inner);
  }
  free_stores(g);
  pm_arena_release(&g->arena);
  free(g);
}

/* Adds a key that gives its own variable, unless that is a key already. */
static void add_inner_key(pm_group_key *keys, size_t *count, size_t variable,
                          paimon_domain domain) {
  for (size_t k = 0; k < *count; k++) {
    if (keys[k].input == variable) {
      return;
    }
  }
  keys[(*count)++] = (pm_group_key){variable, variable, domain};
}

static paimon_status add_counter(group_operator *g, size_t state, paimon_error *err) {
  const pm_group_plan *plan = &g->grouping.plan;
  const pm_state *counted = &g->grouping.states.states[state];
  pm_group_key *keys = PM_NEW(&g->arena, pm_group_key, plan->key_count + 1);
  PM_ALLOCATED(keys);
  pm_group_plan inner = {.keys = keys};
  add_inner_key(keys, &inner.key_count, counted->input, counted->domain);
  for (size_t k = 0; k < plan->key_count; k++) {
    add_inner_key(keys, &inner.key_count, plan->keys[k].input, plan->keys[k].domain);
  }
  distinct_counter *counter = &g->counters[g->counter_count++];
  *counter = (distinct_counter){.op = {.push = count_distinct}, .outer = g, .state = state};
  return pm_group_new(&counter->inner, g->grouping.exec, &inner, err);
}

static paimon_status init(group_operator *g, const pm_exec *exec, const pm_group_plan *plan,
                          paimon_error *err) {
  PM_TRY(pm_grouping_init(&g->grouping, &g->arena, exec, plan, err));
  PM_ALLOCATED(g->stores = PM_NEW(&g->arena, pm_group_store *, exec->slots));
  PM_ALLOCATED(g->row_counts = PM_NEW(&g->arena, size_t, exec->slots));
  PM_ALLOCATED(g->counters = PM_NEW(&g->arena, distinct_counter, plan->aggregate_count));
  for (size_t i = 0; i < g->grouping.states.count; i++) {
    if (g->grouping.states.states[i].kind == PM_STATE_DISTINCT) {
      PM_TRY(add_counter(g, i, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_group_new(pm_operator **out, const pm_exec *exec, const pm_group_plan *plan,
                           paimon_error *err) {
  group_operator *g = calloc(1, sizeof *g);
  *out = NULL;
  PM_ALLOCATED(g);
  g->op = (pm_operator){.push = group_push, .free = group_free};
  const paimon_status status = init(g, exec, plan, err);
  if (status != PAIMON_OK) {
    group_free(&g->op);
    return status;
  }
  *out = &g->op;
  return PAIMON_OK;
}

paimon_status pm_group_finish(pm_operator *group, pm_operator *next, paimon_error *err) {
  group_operator *g = (group_operator *)group;
  for (size_t i = 0; i < g->counter_count; i++) {
    PM_TRY(pm_group_finish(g->counters[i].inner, &g->counters[i].op, err));
  }
  if (g->grouping.plan.key_count == 0) {
    pm_group_store *store;
    PM_TRY(store_of(&store, g, 0, err));
    PM_TRY(pm_group_table_add_only_group(&store->table, err));
  }
  size_t count = 0;
  for (size_t slot = 0; slot < g->grouping.exec->slots; slot++) {
    pm_group_store *store = g->stores[slot];
    g->stores[slot] = NULL;
    g->stores[count] = store;
    count += store != NULL;
  }
  const paimon_status status =
      count > 0 ? pm_group_stores_finish(g->stores, count, next, err) : PAIMON_OK;
  free_stores(g);
  return status;
}
