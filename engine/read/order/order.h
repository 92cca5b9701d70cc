/* The order in which a caller wants rows (see paimon_order.h), and comparisons by that order. */
#pragma once

#include "engine/read/merge/key_merge.h"
#include "engine/read/read.h"
#include "paimonlite/paimon_order.h"

typedef struct pm_order_term {
  size_t slot;
  const paimon_type *type;
  bool descending;
  bool as_text;
  /* `as_text` sorts dates and times by their text. For values from `plain_start` up to `plain_end`,
   * that is the same as sorting by time. */
  pm_int128 plain_start;
  pm_int128 plain_end;
} pm_order_term;

/* A list of sort terms, as in ORDER BY. Reference-counted (engine/base/object.h). */
typedef struct pm_order {
  pm_object object;
  const paimon_table *table; /* Retained, for the types. */
  /* Only rows with these locators are read. */
  pm_range locators;
  size_t count;
  pm_order_term terms[]; /* Their slots differ. Only the last can be the locator. */
} pm_order;

/* Adds the slots that the order needs to a read that has none yet, so that column i of its batches
 * belongs to term i. Accepts a NULL order. */
void pm_order_add_slots(const pm_order *order, pm_read *read);

static inline bool pm_order_has_locator(const pm_order *order) {
  return order->count > 0 && order->terms[order->count - 1].slot == PAIMON_ROW_LOCATOR;
}

/* Whether its range of locators excludes any rows. Accepts NULL. */
static inline bool pm_order_bounds_locators(const pm_order *order) {
  return order != NULL && (order->locators.start > 0 || order->locators.end < INT64_MAX);
}

/* Compares two values of a term in ascending order, whatever the direction of the term. */
int pm_term_compare(const pm_order_term *term, pm_value a, pm_value b);

static inline int pm_order_compare(const pm_order *order, const paimon_vector *a, size_t a_row,
                                   const paimon_vector *b, size_t b_row) {
  for (size_t i = 0; i < order->count; i++) {
    const pm_order_term *term = &order->terms[i];
    const paimon_vector *left = a->children[i];
    const paimon_vector *right = b->children[i];
    int result;
    if (term->as_text) {
      result = pm_term_compare(term, pm_vector_get(left, a_row), pm_vector_get(right, b_row));
    } else if (left->layout == PAIMON_LAYOUT_INT64 && left->validity == NULL &&
               right->validity == NULL) {
      result = PM_ORDER(PM_VALUES(left, int64_t)[a_row], PM_VALUES(right, int64_t)[b_row]);
    } else {
      result = pm_vector_compare(left, a_row, right, b_row);
    }
    if (result != 0) {
      return term->descending ? -result : result;
    }
  }
  return 0;
}

/* The same order for a sort or a merge. It borrows `order`. */
pm_merge_order pm_order_for_merge(const pm_order *order);

/* Gives the next chunk of `merge` as a batch of `width` columns, as a stream would. If `waits` is
 * not NULL, it receives the chunk's `waits`. */
paimon_status pm_merged_batch(paimon_vector **out, bool *waits, pm_key_merge *merge, size_t width,
                              paimon_error *err);

/* An edge is a bound in the order, such as where the rows of a file start or end. It has values for
 * only the first `known` terms. In the remaining terms, a start counts as coming before every
 * value, and an end as coming after every value. */
typedef struct pm_edge {
  const pm_value *values;
  size_t known;
  bool is_end;
} pm_edge;

int pm_edge_compare(const pm_order *order, const pm_edge *a, const pm_edge *b);
int pm_edge_compare_row(const pm_order *order, const pm_edge *edge, const paimon_vector *batch,
                        size_t row);
