/* Evaluates predicates on batches of rows. */
#include "engine/data/kernels/kernels.h"
#include "engine/data/predicate/predicate.h"
#include "engine/data/vector/dictionary_mask.h"

enum {
  /* Up to this many intervals, one pass for each is quicker than a binary search for each row. */
  FEW_INTERVALS = 24,
  /* This many binary searches advance together, so that their waits for memory overlap. */
  LANES = 16,
  /* Masks up to this length are on the stack. */
  SHORT_MASK = 4096,
};

/* Finds for each value the last interval that does not start above it, without branching. */
#define DEFINE_SEARCH(name, type, member)                                             \
  static void name(uint8_t *mask, const pm_leaf *leaf, const paimon_vector *vector) { \
    for (size_t start = 0; start < vector->length; start += LANES) {                  \
      const type *values = PM_VALUES(vector, const type) + start;                     \
      const size_t lanes = PM_MIN(vector->length - start, (size_t)LANES);             \
      size_t found[LANES] = {0};                                                      \
      for (size_t span = leaf->interval_count; span > 1; span -= span / 2) {          \
        for (size_t i = 0; i < lanes; i++) {                                          \
          const type low = (type)leaf->intervals[found[i] + span / 2].low.member;     \
          found[i] += (size_t)(low <= values[i]) * (span / 2);                        \
        }                                                                             \
      }                                                                               \
      for (size_t i = 0; i < lanes; i++) {                                            \
        const pm_interval *interval = &leaf->intervals[found[i]];                     \
        mask[start + i] = ((type)interval->low.member <= values[i]) &                 \
                          (values[i] <= (type)interval->high.member);                 \
      }                                                                               \
    }                                                                                 \
  }
DEFINE_SEARCH(search_int8, int8_t, integer)
DEFINE_SEARCH(search_int16, int16_t, integer)
DEFINE_SEARCH(search_int32, int32_t, integer)
DEFINE_SEARCH(search_int64, int64_t, integer)
DEFINE_SEARCH(search_int128, pm_int128, integer)
DEFINE_SEARCH(search_float, float, real)
DEFINE_SEARCH(search_double, double, real)

static bool suits_kernels(const pm_leaf *leaf) {
  return pm_layout_is_fixed(leaf->layout) &&
         leaf->interval_count <= (leaf->layout == PAIMON_LAYOUT_INT128 ? 2 : FEW_INTERVALS);
}

static void evaluate_numbers(uint8_t *mask, const pm_leaf *leaf, const paimon_vector *vector) {
  static void (*const searches[])(uint8_t *, const pm_leaf *, const paimon_vector *) = {
      search_int8,   search_int16, search_int32, search_int64,
      search_int128, search_float, search_double};
  if (suits_kernels(leaf)) {
    const pm_between_kernel between = pm_best_kernels()->between[vector->layout];
    memset(mask, 0, vector->length);
    for (size_t i = 0; i < leaf->interval_count; i++) {
      const pm_interval *interval = &leaf->intervals[i];
      between(mask, vector->values, vector->length, &interval->low, &interval->high);
    }
  } else {
    searches[vector->layout](mask, leaf, vector);
  }
  for (size_t row = 0; leaf->nan && row < vector->length; row++) {
    mask[row] |= isnan(pm_vector_real(vector, row)) != 0;
  }
}

/* Compares the first bytes inline, which settles most comparisons without calling memcmp. */
static inline int compare_bytes(pm_slice a, pm_slice b) {
  if (a.size > 0 && b.size > 0 && a.data[0] != b.data[0]) {
    return a.data[0] - b.data[0];
  }
  return pm_slice_compare(a, b);
}

static bool has_bytes(const pm_leaf *leaf, pm_slice value) {
  size_t begun = 0;
  for (size_t end = leaf->interval_count; begun < end;) {
    const size_t middle = begun + (end - begun) / 2;
    const int order = compare_bytes(leaf->intervals[middle].low.bytes, value);
    if (order == 0) {
      return true;
    }
    begun = order < 0 ? middle + 1 : begun;
    end = order < 0 ? end : middle;
  }
  if (begun == 0) {
    return false;
  }
  const pm_interval *interval = &leaf->intervals[begun - 1];
  return interval->high.null || compare_bytes(value, interval->high.bytes) < !interval->high_open;
}

static void evaluate_bytes(uint8_t *mask, const void *context, const paimon_vector *vector) {
  const pm_leaf *leaf = context;
  if (leaf->interval_count == 1 && pm_leaf_is_points(leaf)) {
    const pm_slice point = leaf->intervals[0].low.bytes;
    for (size_t row = 0; row < vector->length; row++) {
      const pm_slice value = pm_vector_bytes(vector, row);
      mask[row] = value.size == point.size && compare_bytes(value, point) == 0;
    }
    return;
  }
  for (size_t row = 0; row < vector->length; row++) {
    mask[row] = has_bytes(leaf, pm_vector_bytes(vector, row));
  }
}

static void combine(uint8_t *restrict mask, const uint8_t *restrict other, size_t length,
                    pm_node node) {
  if (node == PM_AND) {
    for (size_t i = 0; i < length; i++) {
      mask[i] &= other[i];
    }
  } else {
    for (size_t i = 0; i < length; i++) {
      mask[i] |= other[i];
    }
  }
}

static void evaluate_intervals(uint8_t *mask, const pm_leaf *leaf, const paimon_vector *vector) {
  if ((leaf->interval_count == 0 && !leaf->nan) || pm_leaf_has_all_values(leaf)) {
    memset(mask, leaf->interval_count > 0, vector->length);
  } else if (pm_layout_is_fixed(vector->layout)) {
    evaluate_numbers(mask, leaf, vector);
  } else if (!pm_mask_by_dictionary(mask, vector, evaluate_bytes, leaf)) {
    evaluate_bytes(mask, leaf, vector);
  }
}

/* Clears the mask for rows outside the intervals. It goes in steps, to need no allocation. */
static void narrow_to_intervals(uint8_t *mask, const pm_leaf *leaf, const paimon_vector *vector) {
  pm_leaf intervals = *leaf;
  intervals.test = NULL;
  const size_t width =
      pm_layout_is_fixed(vector->layout) ? pm_layout_width(vector->layout) : sizeof(int32_t);
  uint8_t inside[SHORT_MASK];
  for (size_t start = 0; start < vector->length; start += SHORT_MASK) {
    const paimon_vector part = {.layout = vector->layout,
                                .length = PM_MIN(vector->length - start, (size_t)SHORT_MASK),
                                .values = (uint8_t *)vector->values + start * width,
                                .bytes = vector->bytes,
                                .dictionary = vector->dictionary};
    evaluate_intervals(inside, &intervals, &part);
    combine(mask + start, inside, part.length, PM_AND);
  }
}

void pm_leaf_evaluate(uint8_t *mask, const pm_leaf *leaf, const paimon_vector *vector) {
  if (vector->length == 0) {
    return;
  }
  if (leaf->test == NULL) {
    evaluate_intervals(mask, leaf, vector);
  } else {
    leaf->test->evaluate(mask, leaf->test, vector);
    if (!leaf->test->implies_intervals) {
      narrow_to_intervals(mask, leaf, vector);
    }
  }
  if (vector->validity != NULL) {
    pm_best_kernels()->set_nulls(mask, vector->validity, vector->length, leaf->null);
  }
}

/* Each level of the tree below `predicate` uses the next `length` bytes after `mask` as scratch. */
static void evaluate(uint8_t *mask, const pm_predicate *predicate, paimon_vector *const *columns,
                     size_t length) {
  if (predicate != NULL && predicate->node == PM_LEAF) {
    pm_leaf_evaluate(mask, &predicate->leaf, columns[predicate->leaf.column]);
    return;
  }
  if (predicate == NULL || predicate->child_count == 0) {
    memset(mask, !pm_predicate_is_false(predicate), length);
    return;
  }
  const uint8_t undecided = predicate->node == PM_AND;
  evaluate(mask, predicate->children[0], columns, length);
  for (size_t i = 1; i < predicate->child_count && memchr(mask, undecided, length) != NULL; i++) {
    evaluate(mask + length, predicate->children[i], columns, length);
    combine(mask, mask + length, length, predicate->node);
  }
}

static size_t depth_of(const pm_predicate *predicate) {
  size_t deepest = 0;
  for (size_t i = 0; predicate != NULL && i < predicate->child_count; i++) {
    const size_t depth = depth_of(predicate->children[i]);
    deepest = PM_MAX(deepest, depth);
  }
  return deepest + 1;
}

paimon_status pm_predicate_select(uint32_t *rows, size_t *count, const pm_predicate *predicate,
                                  paimon_vector *const *columns, size_t length, paimon_error *err) {
  uint8_t local[4 * SHORT_MASK];
  const size_t size = depth_of(predicate) * length;
  uint8_t *masks = size <= sizeof local ? local : malloc(size);
  PM_ALLOCATED(masks);
  *count = 0;
  if (length > 0) {
    evaluate(masks, predicate, columns, length);
    *count = pm_mask_select(rows, masks, length);
  }
  if (masks != local) {
    free(masks);
  }
  return PAIMON_OK;
}
