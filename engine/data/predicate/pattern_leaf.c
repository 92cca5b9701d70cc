#include "engine/data/predicate/pattern_leaf.h"

#include "engine/data/pattern/pattern.h"

typedef struct pattern_test {
  pm_value_test test;
  pm_arena arena;
  const pm_pattern *pattern;
  bool is_negated;
  /* The least and the greatest spelling of the prefix. Each byte may come from either. */
  pm_slice least;
  pm_slice greatest;
} pattern_test;

static void pattern_test_clear(void *self) {
  pm_arena_release(&((pattern_test *)self)->arena);
}

static void evaluate(uint8_t *mask, const pm_value_test *self, const paimon_vector *vector) {
  const pattern_test *t = (const pattern_test *)self;
  pm_pattern_match(mask, t->pattern, vector);
  for (size_t row = 0; t->is_negated && row < vector->length; row++) {
    mask[row] ^= 1;
  }
}

static bool accepts(const pm_value_test *self, const pm_value *value) {
  const pattern_test *t = (const pattern_test *)self;
  return pm_pattern_matches(t->pattern, value->bytes) != t->is_negated;
}

/* Whether some spelling of the prefix's bytes from `at` on can start a string that is at least, or
 * at most, the bytes of `bound` from `at` on. */
static bool reaches_up_to(const pattern_test *t, pm_slice bound, size_t at) {
  const size_t end = PM_MIN(bound.size, t->greatest.size);
  return end <= at || memcmp(t->greatest.data + at, bound.data + at, end - at) >= 0;
}

static bool reaches_down_to(const pattern_test *t, pm_slice bound, size_t at) {
  return pm_slice_compare((pm_slice){t->least.data + at, t->least.size - at},
                          (pm_slice){bound.data + at, bound.size - at}) <= 0;
}

/* Whether a string from `min` to `max` can start with the prefix in some letter case. Such a string
 * shares the bytes that the bounds have in common, and its next byte lies between theirs. */
static bool may_accept(const pm_value_test *self, const pm_value *min, const pm_value *max) {
  const pattern_test *t = (const pattern_test *)self;
  const pm_slice low = min->bytes;
  const pm_slice high = max->bytes;
  size_t at = 0;
  for (; at < t->least.size && at < low.size && at < high.size && low.data[at] == high.data[at];
       at++) {
    if (low.data[at] != t->least.data[at] && low.data[at] != t->greatest.data[at]) {
      return false;
    }
  }
  if (at == t->least.size || at == high.size) {
    return at == t->least.size;
  }
  const int lowest = at < low.size ? low.data[at] : -1;
  const uint8_t spellings[] = {t->least.data[at], t->greatest.data[at]};
  bool is_possible = false;
  for (size_t i = 0; !is_possible && i < PM_COUNT(spellings); i++) {
    const uint8_t byte = spellings[i];
    is_possible =
        (byte > lowest || (byte == lowest && reaches_up_to(t, low, at + 1))) &&
        (byte < high.data[at] || (byte == high.data[at] && reaches_down_to(t, high, at + 1)));
  }
  return is_possible;
}

/* Notes the spellings of the prefix, and gives the interval that holds all their extensions. */
static paimon_status use_prefix(pm_interval *out, pattern_test *t, paimon_error *err) {
  bool ignores_case;
  const pm_slice prefix = pm_pattern_prefix(&ignores_case, t->pattern);
  if (prefix.size == 0) {
    return PAIMON_OK;
  }
  uint8_t *upper = pm_arena_copy(&t->arena, prefix.data, prefix.size);
  uint8_t *beyond = pm_arena_copy(&t->arena, prefix.data, prefix.size);
  PM_ALLOCATED(upper);
  PM_ALLOCATED(beyond);
  for (size_t i = 0; ignores_case && i < prefix.size; i++) {
    if (upper[i] >= 'a' && upper[i] <= 'z') {
      upper[i] -= 'a' - 'A';
    }
  }
  beyond[prefix.size - 1]++; /* The prefix is ASCII, so this does not overflow. */
  t->least = (pm_slice){upper, prefix.size};
  t->greatest = prefix;
  t->test.may_accept = may_accept;
  *out = (pm_interval){{.bytes = t->least}, {.bytes = {beyond, prefix.size}}, true};
  return PAIMON_OK;
}

paimon_status pm_predicate_pattern(const pm_predicate **out, pm_arena *arena, size_t column,
                                   const paimon_pattern *pattern, bool is_negated,
                                   paimon_error *err) {
  pattern_test *t = pm_object_new(sizeof *t, pattern_test_clear);
  PM_ALLOCATED(t);
  t->test.evaluate = evaluate;
  t->test.accepts = accepts;
  t->test.implies_intervals = true;
  t->is_negated = is_negated;
  pm_interval interval = {PM_NULL_VALUE, PM_NULL_VALUE, false};
  const pm_leaf leaf = {.column = column,
                        .layout = PAIMON_LAYOUT_BYTES,
                        .intervals = &interval,
                        .interval_count = 1,
                        .test = &t->test};
  paimon_status status;
  PM_STEP(pm_pattern_compile(&t->pattern, &t->arena, pattern, err));
  if (!is_negated) {
    PM_STEP(use_prefix(&interval, t, err));
  }
  status = pm_predicate_leaf(out, arena, &leaf, err);

done:
  pm_release(t);
  return status;
}
