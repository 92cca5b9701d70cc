/* Numbers the items of an array or map column, so that aggregate functions can tell equal items by
 * comparing two integers. */
#pragma once

#include "engine/merge/aggregate/aggregate.h"

/* Stores in `ids` a number from 1 to `count` for each of the `count` items from `first` on in the
 * children of `fold->column`. Two items get the same number if they have the same map key, the same
 * nested key or, where there is no key, the same value. */
paimon_status pm_identify_items(uint32_t *ids, const pm_fold *fold, size_t first, size_t count,
                                paimon_error *err);
