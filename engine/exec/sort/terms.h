/* The order of a sort plan's terms, for the sorter of engine/read/order/sort_stream.h. */
#pragma once

#include "engine/exec/sort/sort.h"
#include "engine/read/order/sort_stream.h"

/* The rules for batches that have the plan's columns in turn, and then one of INT64 with the
 * sequence number of each row's frame, which breaks ties. They borrow `plan`. */
pm_sort_rules pm_rules_of_sort(const pm_sort_plan *plan);

/* Gives a rank to each of `count` rows of a term's column, from `start` on. A row with a smaller
 * rank comes first. Rows with equal ranks may be in any order. */
void pm_rank_rows(uint64_t *out, const paimon_vector *column, size_t start, size_t count,
                  bool is_descending);
