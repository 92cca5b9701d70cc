/* Numbers the items of an array or map column, so that aggregate functions can tell equal items by
 * comparing two integers. */
#pragma once

#include "engine/merge/aggregate/aggregate.h"

/* Gives an id from 1 to `count` to each item in the children of `fold->column`, starting at item
 * `first`. Two items get the same id if they have the same map key, the same values in the fields
 * of the option `nested-key` or, where there is no key, the same value. */
paimon_status pm_identify_items(uint32_t *ids, const pm_fold *fold, size_t first, size_t count,
                                paimon_error *err);
