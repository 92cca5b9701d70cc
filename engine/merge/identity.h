/* Which items of a collection column count as the same, so that functions compare numbers only. */
#pragma once

#include "engine/merge/aggregate.h"

/* For the `count` items from `first` on in the children of `fold->column`, stores in `ids` numbers
 * up to `count` that agree when the function takes two items for the same: by a map's key, by the
 * nested key, or else by the whole element. */
paimon_status pm_identify_items(uint32_t *ids, const pm_fold *fold, size_t first, size_t count,
                                paimon_error *err);
