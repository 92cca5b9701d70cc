/* Sorts rows in memory by their key prefixes. engine/read/order/sort_stream.h builds on this to
 * sort more rows than fit in memory. */
#pragma once

#include "engine/merge/key_prefix.h"
#include "engine/merge/record_age.h"

/* Orders two different rows that have equal prefixes. It never returns 0. */
typedef int (*pm_tie_break)(uint32_t a, uint32_t b, const void *context);

/* Sorts `count` items. `items` must have room for twice as many; the second half is scratch. */
void pm_sort_prefixes(pm_keyed *items, size_t count, pm_tie_break tie_break, const void *context);

/* Gives new prefixes to `count` items whose prefixes are equal, from the part of their keys in
 * which they differ. The new ones need only be right among these items. */
typedef void (*pm_refine_prefixes)(pm_keyed *items, size_t count, const void *context);

/* Like pm_sort_prefixes, but where many prefixes are equal it calls `refine`, if that is not NULL,
 * and so avoids comparing their rows. The prefixes mean nothing afterwards. */
void pm_sort_refining(pm_keyed *items, size_t count, pm_tie_break tie_break,
                      pm_refine_prefixes refine, const void *context);

/* Fills `order` with the row numbers of `batch`, sorted by its `key` columns, and those of one key
 * from oldest to newest. Sets `starts_key[i]` if row `order[i]` is the first of its key. */
paimon_status pm_key_sort(uint32_t *order, bool *starts_key, const paimon_vector *batch,
                          pm_columns key, const pm_sequence_rule *sequence, paimon_error *err);

/* The memory that pm_key_sort takes for each row, including `order` and `starts_key`. */
enum { PM_SORT_ROW_BYTES = 2 * sizeof(pm_keyed) + sizeof(uint32_t) + sizeof(bool) };
