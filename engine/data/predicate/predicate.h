/* A predicate is a tree of AND and OR. Each leaf is the set of values that one scalar column may
 * have. Every comparison, IN list, prefix and NULL test is such a set, so there is one way to
 * evaluate a leaf and one way to test it against statistics. What intervals cannot express, such as
 * a pattern, is a further test on the leaf. A predicate lives in an arena and never changes. A NULL
 * predicate holds for every row.
 *
 * Floats compare as IEEE says: the two zeros are equal, and NaN lies in no interval. */
#pragma once

#include "engine/data/vector/ranges.h"
#include "engine/data/vector/vector.h"

/* `low` is included. So is `high`, unless `high_open` is set. A NULL `high` means no upper bound.
 * Only BYTES intervals are open or unbounded; numbers use their largest value, or infinity. */
typedef struct pm_interval {
  pm_value low;
  pm_value high;
  bool high_open;
} pm_interval;

/* A further condition on a leaf's values. It is a shared object (engine/base/object.h), and may be
 * kept until the transaction ends, so it must own all that it needs. Any thread may call it, and
 * its answer must depend on the value alone. It has no say about NULL. Make this the first member
 * of the test's struct. */
typedef struct pm_value_test {
  pm_object object;
  /* Sets `mask[i]` to 1 or 0 for each row, and to either for a NULL. The vector has the leaf's
   * layout and at least one row, and may have a dictionary. */
  void (*evaluate)(uint8_t *mask, const struct pm_value_test *self, const paimon_vector *vector);
  /* The same answer for one value, which is not NULL. */
  bool (*accepts)(const struct pm_value_test *self, const pm_value *value);
  /* Whether any value from `min` to `max` may be accepted. It may be NULL. The bounds are in order,
   * and neither is NULL or NaN. */
  bool (*may_accept)(const struct pm_value_test *self, const pm_value *min, const pm_value *max);
  /* Whether the leaf's intervals hold every accepted value, so that rows need only this test. */
  bool implies_intervals;
} pm_value_test;

typedef struct pm_leaf {
  size_t column;
  paimon_layout layout;
  const pm_interval *intervals; /* They ascend, do not overlap, and are not empty. */
  size_t interval_count;
  bool null; /* Whether NULL is in the set. */
  bool nan;
  /* If not NULL, a value is in the set only if it passes this too. So the intervals can then only
   * rule rows out. Code that changes the leaf's layout or the meaning of its values must drop it.
   */
  const pm_value_test *test;
} pm_leaf;

typedef enum pm_node { PM_LEAF, PM_AND, PM_OR } pm_node;

/* An OR of no children holds for no row. */
typedef struct pm_predicate {
  pm_node node;
  pm_leaf leaf;
  const struct pm_predicate *const *children;
  size_t child_count;
} pm_predicate;

/* ---- Making ---- */

/* Makes a leaf from intervals in any order, which may overlap, be empty or exceed the layout's
 * range. It copies them, with their bytes. For a FLOAT column, each interval shrinks to the floats
 * within it. A bound of 0 includes both -0.0 and 0.0. An empty set matches no row. The arena
 * retains the test. */
paimon_status pm_predicate_leaf(const pm_predicate **out, pm_arena *arena, const pm_leaf *leaf,
                                paimon_error *err);
/* Joins predicates with AND or OR. It flattens nested nodes, folds constants, and merges the leaves
 * on one column into one. Leaves with a test stay apart, and come after the other leaves. The
 * result borrows from `children`. */
paimon_status pm_predicate_join(const pm_predicate **out, pm_arena *arena, pm_node node,
                                const pm_predicate *const *children, size_t count,
                                paimon_error *err);

/* Gives what takes a leaf's place: another predicate, or NULL for "any row". */
typedef paimon_status (*pm_leaf_rewriter)(const pm_predicate **out, pm_arena *arena,
                                          const pm_predicate *leaf, void *context,
                                          paimon_error *err);
paimon_status pm_predicate_rewrite(const pm_predicate **out, pm_arena *arena,
                                   const pm_predicate *predicate, pm_leaf_rewriter rewriter,
                                   void *context, paimon_error *err);
/* Moves each leaf to the column `columns[leaf.column]`. A leaf for which that is PM_ABSENT is
 * dropped, so the result may hold for more rows. The result borrows the intervals. */
paimon_status pm_predicate_remap(const pm_predicate **out, pm_arena *arena,
                                 const pm_predicate *predicate, const size_t *columns,
                                 paimon_error *err);
/* Makes a copy that borrows nothing. */
paimon_status pm_predicate_copy(const pm_predicate **out, pm_arena *arena,
                                const pm_predicate *predicate, paimon_error *err);

/* ---- Testing against statistics ---- */

static inline bool pm_predicate_is_false(const pm_predicate *predicate) {
  return predicate != NULL && predicate->node == PM_OR && predicate->child_count == 0;
}

/* Sets `used[c]` for each column c that has a leaf. */
void pm_predicate_columns(const pm_predicate *predicate, bool *used);
/* Finds a leaf on `column` that is ANDed with the rest of the predicate, or gives NULL. There may
 * be others, which have tests. */
const pm_leaf *pm_predicate_required(const pm_predicate *predicate, size_t column);

/* Whether every value is in the set, leaving NULL aside. */
bool pm_leaf_has_all_values(const pm_leaf *leaf);
bool pm_leaf_contains(const pm_leaf *leaf, const pm_value *value);
/* Whether each interval is one value, its `low`, so that a hash of the value can rule rows out, as
 * in a bloom filter. It is false if the leaf has a test, NaN, or a float zero, which has two
 * encodings. The caller must still look at `leaf->null`. */
bool pm_leaf_is_points(const pm_leaf *leaf);

/* What statistics say of one column in some rows. */
typedef struct pm_bounds {
  pm_value min; /* Each bound is NULL or NaN if unknown. No row need have exactly its value. */
  pm_value max;
  bool may_have_null;
  bool may_have_value;
} pm_bounds;

#define PM_UNKNOWN_BOUNDS ((pm_bounds){{.null = true}, {.null = true}, true, true})

/* Whether statistics' count of `nulls` is plausible for `rows` rows. Negative means unknown. */
static inline bool pm_null_count_is_possible(int64_t nulls, int64_t rows, bool nullable) {
  return nulls <= (nullable ? rows : 0);
}

/* Whether rows with these statistics may match. Statistics that contradict themselves rule nothing
 * out: those that have a bound but say that all rows are NULL, and those whose minimum exceeds
 * their maximum. */
bool pm_leaf_may_match(const pm_leaf *leaf, const pm_bounds *bounds);

/* Whether any row may match the predicate. `test` answers that question for one leaf. */
typedef bool (*pm_leaf_test)(const pm_leaf *leaf, void *context);
bool pm_predicate_may_match(const pm_predicate *predicate, pm_leaf_test test, void *context);

/* Adds to the empty `out` the rows that may satisfy `leaf`. */
typedef paimon_status (*pm_leaf_rows)(pm_ranges *out, const pm_leaf *leaf, void *context,
                                      paimon_error *err);
/* Narrows `rows` to those that may match, by intersecting and uniting the rows of the leaves. */
paimon_status pm_predicate_narrow(pm_ranges *rows, const pm_predicate *predicate,
                                  pm_leaf_rows leaf_rows, void *context, paimon_error *err);

/* ---- Evaluating ---- */

/* Sets `mask[i]` to 1 or 0 for each row of `vector`. */
void pm_leaf_evaluate(uint8_t *mask, const pm_leaf *leaf, const paimon_vector *vector);
/* Lists the matching rows among the first `length`, in ascending order. It touches only the columns
 * that the predicate names. `rows` must have room for `length` + 8. */
paimon_status pm_predicate_select(uint32_t *rows, size_t *count, const pm_predicate *predicate,
                                  paimon_vector *const *columns, size_t length, paimon_error *err);
