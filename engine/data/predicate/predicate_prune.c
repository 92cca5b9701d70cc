/* Tests predicates against statistics and indexes, without reading rows. */
#include "engine/data/predicate/interval.h"

void pm_predicate_columns(const pm_predicate *predicate, bool *used) {
  if (predicate == NULL) {
    return;
  }
  if (predicate->node == PM_LEAF) {
    used[predicate->leaf.column] = true;
  }
  for (size_t i = 0; i < predicate->child_count; i++) {
    pm_predicate_columns(predicate->children[i], used);
  }
}

const pm_leaf *pm_predicate_required(const pm_predicate *predicate, size_t column) {
  if (predicate == NULL || predicate->node == PM_OR) {
    return NULL;
  }
  if (predicate->node == PM_LEAF) {
    return predicate->leaf.column == column ? &predicate->leaf : NULL;
  }
  const pm_leaf *leaf = NULL;
  for (size_t i = 0; leaf == NULL && i < predicate->child_count; i++) {
    leaf = pm_predicate_required(predicate->children[i], column);
  }
  return leaf;
}

/* Whether an interval shares a value with `min` to `max`, neither of which is NaN. */
static bool overlaps(const pm_leaf *leaf, pm_value min, pm_value max) {
  if (pm_layout_is_real(leaf->layout)) {
    min.real = !min.null && min.real == 0 ? -0.0 : min.real;
    max.real = !max.null && max.real == 0 ? 0.0 : max.real;
  }
  size_t first = 0;
  for (size_t end = min.null ? 0 : leaf->interval_count; first < end;) {
    const size_t middle = first + (end - first) / 2;
    if (pm_interval_reaches(leaf->layout, &leaf->intervals[middle], &min)) {
      end = middle;
    } else {
      first = middle + 1;
    }
  }
  return first < leaf->interval_count &&
         (max.null || pm_value_compare(leaf->layout, &leaf->intervals[first].low, &max) <= 0);
}

static bool is_nan(paimon_layout layout, const pm_value *value) {
  return pm_layout_is_real(layout) && !value->null && isnan(value->real);
}

bool pm_leaf_has_all_values(const pm_leaf *leaf) {
  return leaf->test == NULL && leaf->interval_count == 1 &&
         pm_interval_is_whole(leaf->intervals, leaf->layout) &&
         (leaf->nan || !pm_layout_is_real(leaf->layout));
}

bool pm_leaf_contains(const pm_leaf *leaf, const pm_value *value) {
  if (value->null) {
    return leaf->null;
  }
  const bool is_listed = is_nan(leaf->layout, value) ? leaf->nan : overlaps(leaf, *value, *value);
  return is_listed && (leaf->test == NULL || leaf->test->accepts(leaf->test, value));
}

bool pm_leaf_is_points(const pm_leaf *leaf) {
  for (size_t i = 0; i < leaf->interval_count; i++) {
    const pm_interval *interval = &leaf->intervals[i];
    if (pm_value_compare(leaf->layout, &interval->low, &interval->high) != 0 ||
        (pm_layout_is_real(leaf->layout) && interval->low.real == 0)) {
      return false;
    }
  }
  return !leaf->nan && leaf->test == NULL;
}

bool pm_leaf_may_match(const pm_leaf *leaf, const pm_bounds *bounds) {
  if (leaf->null && bounds->may_have_null) {
    return true;
  }
  const pm_value *min = &bounds->min;
  const pm_value *max = &bounds->max;
  if (!bounds->may_have_value) {
    return !min->null || !max->null;
  }
  if (leaf->nan) {
    return true;
  }
  /* If a writer let NaN into one bound, we trust neither bound. */
  if (is_nan(leaf->layout, min) || is_nan(leaf->layout, max)) {
    return leaf->interval_count > 0;
  }
  if (!max->null && pm_value_compare(leaf->layout, min, max) > 0) {
    return leaf->interval_count > 0 || leaf->null;
  }
  const pm_value_test *test = leaf->test;
  return overlaps(leaf, *min, *max) && (test == NULL || test->may_accept == NULL || min->null ||
                                        max->null || test->may_accept(test, min, max));
}

bool pm_predicate_may_match(const pm_predicate *predicate, pm_leaf_test test, void *context) {
  if (predicate == NULL) {
    return true;
  }
  if (predicate->node == PM_LEAF) {
    return test(&predicate->leaf, context);
  }
  const bool decisive = predicate->node == PM_OR;
  for (size_t i = 0; i < predicate->child_count; i++) {
    if (pm_predicate_may_match(predicate->children[i], test, context) == decisive) {
      return decisive;
    }
  }
  return !decisive;
}

/* Adds to the empty `out` those of `rows` that may match at least one child of the OR. */
static paimon_status rows_of_any(pm_ranges *out, const pm_ranges *rows,
                                 const pm_predicate *predicate, pm_leaf_rows leaf_rows,
                                 void *context, paimon_error *err) {
  paimon_status status = PAIMON_OK;
  pm_ranges part = {0};
  const int64_t all = pm_ranges_rows(rows);
  for (size_t i = 0; i < predicate->child_count && pm_ranges_rows(out) < all; i++) {
    PM_STEP(pm_ranges_unite(&part, rows, err));
    PM_STEP(pm_predicate_narrow(&part, predicate->children[i], leaf_rows, context, err));
    PM_STEP(pm_ranges_unite(out, &part, err));
  }
done:
  pm_ranges_release(&part);
  return status;
}

paimon_status pm_predicate_narrow(pm_ranges *rows, const pm_predicate *predicate,
                                  pm_leaf_rows leaf_rows, void *context, paimon_error *err) {
  if (predicate == NULL || pm_ranges_count(rows) == 0) {
    return pm_buffer_check(&rows->buffer, err);
  }
  if (predicate->node == PM_AND) {
    for (size_t i = 0; i < predicate->child_count; i++) {
      PM_TRY(pm_predicate_narrow(rows, predicate->children[i], leaf_rows, context, err));
    }
    return PAIMON_OK;
  }
  pm_ranges possible = {0};
  paimon_status status = predicate->node == PM_LEAF
                             ? leaf_rows(&possible, &predicate->leaf, context, err)
                             : rows_of_any(&possible, rows, predicate, leaf_rows, context, err);
  if (status == PAIMON_OK) {
    status = pm_ranges_intersect(rows, &possible, err);
  }
  pm_ranges_release(&possible);
  return status;
}
