/* Sorts rows by key, and those of one key from oldest to newest. */
#pragma once

#include "engine/write/write_rules.h"

/* Fills `order` with the rows of `batch`, and sets `starts_key[i]` where `order[i]` has another key
 * than the row before it. */
paimon_status pm_key_sort(uint32_t *order, bool *starts_key, const pm_write_rules *rules,
                          const paimon_vector *batch, paimon_error *err);

/* The memory that it takes for a row, those two arrays included. */
enum { PM_SORT_ROW_BYTES = 53 };
