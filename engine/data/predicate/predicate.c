/* Builds and simplifies predicates. */
#include "engine/data/predicate/interval.h"

static const pm_predicate no_row = {.node = PM_OR};

static bool is_empty(const pm_leaf *leaf) {
  return leaf->interval_count == 0 && !leaf->null && !leaf->nan;
}

/* Makes a predicate of one leaf, and borrows the leaf's intervals. */
static paimon_status wrap_leaf(const pm_predicate **out, pm_arena *arena, const pm_leaf *leaf,
                               paimon_error *err) {
  pm_predicate *predicate = PM_NEW(arena, pm_predicate, 1);
  PM_ALLOCATED(predicate);
  predicate->node = is_empty(leaf) ? PM_OR : PM_LEAF;
  predicate->leaf = *leaf;
  *out = predicate;
  return PAIMON_OK;
}

static bool own_bytes(pm_interval *interval, pm_arena *arena) {
  pm_slice *low = &interval->low.bytes;
  pm_slice *high = &interval->high.bytes;
  const bool point = !interval->high.null && pm_slice_equal(*low, *high);
  low->data = pm_arena_copy(arena, low->data, low->size);
  high->data =
      point || interval->high.null ? low->data : pm_arena_copy(arena, high->data, high->size);
  return low->data != NULL && high->data != NULL;
}

static void release_test(void *test) {
  pm_release(test);
}

paimon_status pm_predicate_leaf(const pm_predicate **out, pm_arena *arena, const pm_leaf *leaf,
                                paimon_error *err) {
  pm_interval *intervals = PM_NEW(arena, pm_interval, leaf->interval_count);
  PM_ALLOCATED(intervals);
  size_t count = 0;
  for (size_t i = 0; i < leaf->interval_count; i++) {
    intervals[count] = leaf->intervals[i];
    count += pm_interval_fit(&intervals[count], leaf->layout);
  }
  count = pm_intervals_unite(intervals, count, leaf->layout);
  for (size_t i = 0; leaf->layout == PAIMON_LAYOUT_BYTES && i < count; i++) {
    if (!own_bytes(&intervals[i], arena)) {
      return pm_no_memory(err);
    }
  }
  if (leaf->test != NULL && !pm_arena_adopt(arena, pm_retain(leaf->test), release_test)) {
    return pm_no_memory(err);
  }
  pm_leaf made = *leaf;
  made.intervals = intervals;
  made.interval_count = count;
  made.nan = leaf->nan && pm_layout_is_real(leaf->layout);
  return wrap_leaf(out, arena, &made, err);
}

/* Makes one leaf that equals the AND or OR of several leaves on one column. */
static paimon_status merge_leaves(const pm_predicate **out, pm_arena *arena, pm_node node,
                                  const pm_predicate *const *leaves, size_t count,
                                  paimon_error *err) {
  pm_leaf merged = leaves[0]->leaf;
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    const pm_leaf *leaf = &leaves[i]->leaf;
    total += leaf->interval_count;
    merged.null = node == PM_AND ? merged.null && leaf->null : merged.null || leaf->null;
    merged.nan = node == PM_AND ? merged.nan && leaf->nan : merged.nan || leaf->nan;
  }
  pm_interval *intervals = PM_NEW(arena, pm_interval, node == PM_AND ? 2 * total : total);
  PM_ALLOCATED(intervals);
  for (size_t i = 0, at = 0; i < count; i++) {
    const pm_leaf *leaf = &leaves[i]->leaf;
    pm_copy(intervals + at, leaf->intervals, leaf->interval_count * sizeof *intervals);
    at += leaf->interval_count;
  }
  merged.intervals = intervals;
  merged.interval_count = node == PM_AND ? pm_intervals_intersect(intervals, intervals + total,
                                                                  total, count, merged.layout)
                                         : pm_intervals_unite(intervals, total, merged.layout);
  return wrap_leaf(out, arena, &merged, err);
}

static int compare_columns(const void *left, const void *right) {
  const pm_leaf *a = &(*(const pm_predicate *const *)left)->leaf;
  const pm_leaf *b = &(*(const pm_predicate *const *)right)->leaf;
  if ((a->test == NULL) != (b->test == NULL)) {
    return a->test == NULL ? -1 : 1;
  }
  return a->column != b->column ? PM_ORDER(a->column, b->column) : PM_ORDER(a->layout, b->layout);
}

/* Adds the leaves among `children` to `operands`, or the non-leaves if `leaves` is false, and
 * returns the new size. Children of kind `node` are flattened. A NULL `operands` only counts. */
static size_t gather(const pm_predicate **operands, size_t size, pm_node node, bool leaves,
                     const pm_predicate *const *children, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const pm_predicate *child = children[i];
    if (child != NULL && child->node == node) {
      size = gather(operands, size, node, leaves, child->children, child->child_count);
    } else if ((child != NULL && child->node == PM_LEAF) == leaves) {
      if (operands != NULL) {
        operands[size] = child;
      }
      size++;
    }
  }
  return size;
}

static const pm_predicate *fold(const pm_predicate *predicate) {
  if (predicate == NULL || predicate->node != PM_LEAF) {
    return predicate;
  }
  const pm_leaf *leaf = &predicate->leaf;
  return leaf->null && pm_leaf_has_all_values(leaf) ? NULL : is_empty(leaf) ? &no_row : predicate;
}

paimon_status pm_predicate_join(const pm_predicate **out, pm_arena *arena, pm_node node,
                                const pm_predicate *const *children, size_t count,
                                paimon_error *err) {
  const size_t leaf_count = gather(NULL, 0, node, true, children, count);
  const size_t total = gather(NULL, leaf_count, node, false, children, count);
  const pm_predicate **operands = PM_NEW(arena, const pm_predicate *, total);
  PM_ALLOCATED(operands);
  gather(operands, 0, node, true, children, count);
  gather(operands, leaf_count, node, false, children, count);
  qsort(operands, leaf_count, sizeof *operands, compare_columns);

  size_t kept = 0;
  for (size_t i = 0, end; i < total; i = end) {
    const pm_predicate *operand = operands[i];
    end = i + 1;
    while (end < leaf_count && operand->leaf.test == NULL &&
           compare_columns(&operands[i], &operands[end]) == 0) {
      end++;
    }
    if (end - i > 1) {
      PM_TRY(merge_leaves(&operand, arena, node, operands + i, end - i, err));
    }
    operand = fold(operand);
    if (operand != NULL && !pm_predicate_is_false(operand)) {
      operands[kept++] = operand;
    } else if ((operand == NULL) == (node == PM_OR)) {
      *out = operand;
      return PAIMON_OK;
    }
  }
  if (kept <= 1) {
    *out = kept == 1 ? operands[0] : node == PM_AND ? NULL : &no_row;
    return PAIMON_OK;
  }
  pm_predicate *joined = PM_NEW(arena, pm_predicate, 1);
  PM_ALLOCATED(joined);
  *joined = (pm_predicate){.node = node, .children = operands, .child_count = kept};
  *out = joined;
  return PAIMON_OK;
}

paimon_status pm_predicate_rewrite(const pm_predicate **out, pm_arena *arena,
                                   const pm_predicate *predicate, pm_leaf_rewriter rewriter,
                                   void *context, paimon_error *err) {
  if (predicate == NULL) {
    *out = NULL;
    return PAIMON_OK;
  }
  if (predicate->node == PM_LEAF) {
    const pm_predicate *replacement = NULL;
    PM_TRY(rewriter(&replacement, arena, predicate, context, err));
    *out = replacement;
    return PAIMON_OK;
  }
  const pm_predicate **children = PM_NEW(arena, const pm_predicate *, predicate->child_count);
  PM_ALLOCATED(children);
  for (size_t i = 0; i < predicate->child_count; i++) {
    PM_TRY(
        pm_predicate_rewrite(&children[i], arena, predicate->children[i], rewriter, context, err));
  }
  return pm_predicate_join(out, arena, predicate->node, children, predicate->child_count, err);
}

static paimon_status remap_leaf(const pm_predicate **out, pm_arena *arena, const pm_predicate *leaf,
                                void *columns, paimon_error *err) {
  pm_leaf moved = leaf->leaf;
  moved.column = ((const size_t *)columns)[moved.column];
  *out = NULL;
  return moved.column == PM_ABSENT ? PAIMON_OK : wrap_leaf(out, arena, &moved, err);
}

paimon_status pm_predicate_remap(const pm_predicate **out, pm_arena *arena,
                                 const pm_predicate *predicate, const size_t *columns,
                                 paimon_error *err) {
  return pm_predicate_rewrite(out, arena, predicate, remap_leaf, (void *)columns, err);
}

static paimon_status copy_leaf(const pm_predicate **out, pm_arena *arena, const pm_predicate *leaf,
                               void *context, paimon_error *err) {
  (void)context;
  return pm_predicate_leaf(out, arena, &leaf->leaf, err);
}

paimon_status pm_predicate_copy(const pm_predicate **out, pm_arena *arena,
                                const pm_predicate *predicate, paimon_error *err) {
  return pm_predicate_rewrite(out, arena, predicate, copy_leaf, NULL, err);
}
