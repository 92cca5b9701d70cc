/* A heap keeps the best values that were offered, with the worst of them on top. Any rows give a
 * valid threshold, so it looks at only some of each batch, and passes over long strings. */
#include "engine/exec/order/threshold.h"

#include "engine/base/os/thread.h"

enum { LONGEST_STRING = 256, FEWEST_SAMPLES = 64 };

/* One state of the threshold. It is a shared object, so a scan can use it without the lock. */
typedef struct bound {
  pm_object object;
  pm_arena arena;
  pm_value value;
  pm_leaf leaf; /* The values that reach `value`. */
} bound;

struct pm_threshold {
  pm_value_test test;
  size_t column;
  paimon_layout layout;
  bool is_descending;
  size_t limit;

  pm_mutex lock;
  const bound *current; /* NULL until `limit` rows have been offered. */
  size_t count;
  pm_value heap[]; /* It owns the bytes of its strings. */
};

static bool has_strings(const pm_threshold *t) {
  return t->layout == PAIMON_LAYOUT_BYTES;
}

static bool comes_before(const pm_threshold *t, const pm_value *a, const pm_value *b) {
  const int order = pm_value_compare(t->layout, a, b);
  return t->is_descending ? order > 0 : order < 0;
}

/* ---- Filters ---- */

/* The leaf of the values that do not come after `value`. It borrows `interval`. */
static pm_leaf leaf_up_to(const pm_threshold *t, pm_interval *interval, pm_value value) {
  *interval = t->is_descending ? (pm_interval){value, PM_NULL_VALUE, false}
                               : (pm_interval){PM_NULL_VALUE, value, false};
  const bool takes_null = !t->is_descending || value.null;
  return (pm_leaf){.column = t->column,
                   .layout = t->layout,
                   .intervals = interval,
                   .interval_count = t->is_descending || !value.null,
                   .null = takes_null,
                   .nan = takes_null};
}

static const bound *retain_current(const pm_value_test *test) {
  pm_threshold *t = (pm_threshold *)test;
  pm_lock(&t->lock);
  const bound *current = pm_retain(t->current);
  pm_unlock(&t->lock);
  return current;
}

static void evaluate(uint8_t *mask, const pm_value_test *self, const paimon_vector *vector) {
  const bound *current = retain_current(self);
  if (current != NULL) {
    pm_leaf_evaluate(mask, &current->leaf, vector);
  } else {
    memset(mask, 1, vector->length);
  }
  pm_release(current);
}

static bool accepts(const pm_value_test *self, const pm_value *value) {
  const bound *current = retain_current(self);
  const bool is_accepted = current == NULL || pm_leaf_contains(&current->leaf, value);
  pm_release(current);
  return is_accepted;
}

static bool may_accept(const pm_value_test *self, const pm_value *min, const pm_value *max) {
  const bound *current = retain_current(self);
  const bool is_possible =
      current == NULL || pm_leaf_may_match(&current->leaf, &(pm_bounds){*min, *max, false, true});
  pm_release(current);
  return is_possible;
}

paimon_status pm_threshold_filter(const pm_predicate **out, pm_arena *arena,
                                  pm_threshold *threshold, pm_int128 margin, paimon_error *err) {
  const bound *current = retain_current(&threshold->test);
  *out = NULL;
  if (current == NULL) {
    return PAIMON_OK;
  }
  pm_value value = current->value;
  const bool overflows =
      margin != 0 && !value.null &&
      __builtin_add_overflow(value.integer, threshold->is_descending ? -margin : margin,
                             &value.integer);
  pm_interval interval;
  const pm_leaf leaf = leaf_up_to(threshold, &interval, value);
  const paimon_status status = overflows ? PAIMON_OK : pm_predicate_leaf(out, arena, &leaf, err);
  pm_release(current);
  return status;
}

paimon_status pm_threshold_running_filter(const pm_predicate **out, pm_arena *arena,
                                          pm_threshold *threshold, paimon_error *err) {
  const pm_interval everything = {PM_NULL_VALUE, PM_NULL_VALUE, false};
  const bound *current = retain_current(&threshold->test);
  pm_leaf leaf = {threshold->column, threshold->layout, &everything, 1, true, true, NULL};
  if (current != NULL) {
    leaf = current->leaf;
  }
  leaf.test = &threshold->test;
  const paimon_status status = pm_predicate_leaf(out, arena, &leaf, err);
  pm_release(current);
  return status;
}

/* ---- Tightening. These are called with the lock held. ---- */

static void bound_clear(void *self) {
  pm_arena_release(&((bound *)self)->arena);
}

static paimon_status describe(bound *b, const pm_threshold *t, pm_value value, paimon_error *err) {
  if (has_strings(t) && !value.null) {
    PM_ALLOCATED(value.bytes.data = pm_arena_copy(&b->arena, value.bytes.data, value.bytes.size));
  }
  pm_interval interval;
  const pm_leaf leaf = leaf_up_to(t, &interval, value);
  const pm_predicate *made;
  PM_TRY(pm_predicate_leaf(&made, &b->arena, &leaf, err));
  b->value = value;
  b->leaf = made->leaf;
  return PAIMON_OK;
}

static paimon_status publish(pm_threshold *t, paimon_error *err) {
  if (t->count < t->limit ||
      (t->current != NULL && !comes_before(t, &t->heap[0], &t->current->value))) {
    return PAIMON_OK;
  }
  bound *next = pm_object_new(sizeof *next, bound_clear);
  PM_ALLOCATED(next);
  PM_TRY(pm_release_if_failed(&next, describe(next, t, t->heap[0], err)));
  pm_release(t->current);
  t->current = next;
  return PAIMON_OK;
}

static void free_value(const pm_threshold *t, const pm_value *value) {
  if (has_strings(t) && !value->null) {
    free((void *)value->bytes.data);
  }
}

static void add_to_heap(pm_threshold *t, pm_value value) {
  size_t at = t->count++;
  for (; at > 0 && comes_before(t, &t->heap[(at - 1) / 2], &value); at = (at - 1) / 2) {
    t->heap[at] = t->heap[(at - 1) / 2];
  }
  t->heap[at] = value;
}

static void replace_worst(pm_threshold *t, pm_value value) {
  free_value(t, &t->heap[0]);
  size_t at = 0;
  for (size_t child = 1; child < t->count; child = 2 * at + 1) {
    child += child + 1 < t->count && comes_before(t, &t->heap[child], &t->heap[child + 1]);
    if (!comes_before(t, &value, &t->heap[child])) {
      break;
    }
    t->heap[at] = t->heap[child];
    at = child;
  }
  t->heap[at] = value;
}

static paimon_status offer_value(pm_threshold *t, pm_value value, paimon_error *err) {
  if (pm_layout_is_real(t->layout) && isnan(value.real)) {
    value = PM_NULL_VALUE;
  }
  const bool is_full = t->count == t->limit;
  if (is_full && !comes_before(t, &value, &t->heap[0])) {
    return PAIMON_OK;
  }
  if (has_strings(t) && !value.null) {
    if (value.bytes.size > LONGEST_STRING) {
      return PAIMON_OK;
    }
    uint8_t *copy = malloc(value.bytes.size + 1);
    PM_ALLOCATED(copy);
    pm_copy(copy, value.bytes.data, value.bytes.size);
    value.bytes.data = copy;
  }
  (is_full ? replace_worst : add_to_heap)(t, value);
  return PAIMON_OK;
}

static paimon_status offer_samples(pm_threshold *t, const paimon_vector *values,
                                   paimon_error *err) {
  const size_t stride = values->length / (4 * t->limit + FEWEST_SAMPLES) + 1;
  for (size_t row = 0; row < values->length; row += stride) {
    PM_TRY(offer_value(t, pm_vector_get(values, row), err));
  }
  return publish(t, err);
}

paimon_status pm_threshold_offer(pm_threshold *threshold, const paimon_vector *values,
                                 paimon_error *err) {
  pm_lock(&threshold->lock);
  const paimon_status status = offer_samples(threshold, values, err);
  pm_unlock(&threshold->lock);
  return status;
}

void pm_threshold_restart(pm_threshold *threshold) {
  while (threshold->count > 0) {
    free_value(threshold, &threshold->heap[--threshold->count]);
  }
}

static void threshold_clear(void *self) {
  pm_threshold *t = self;
  pm_threshold_restart(t);
  pm_release(t->current);
  pm_mutex_destroy(&t->lock);
}

paimon_status pm_threshold_new(pm_threshold **out, size_t column, paimon_layout layout,
                               bool is_descending, size_t limit, paimon_error *err) {
  pm_threshold *t = *out = pm_object_new(sizeof *t + limit * sizeof(pm_value), threshold_clear);
  PM_ALLOCATED(t);
  t->test.evaluate = evaluate;
  t->test.accepts = accepts;
  t->test.may_accept = may_accept;
  t->test.implies_intervals = true;
  t->column = column;
  t->layout = layout;
  t->is_descending = is_descending;
  t->limit = limit;
  pm_mutex_init(&t->lock);
  return PAIMON_OK;
}
