/* Tests each string of a vector's dictionary once, instead of once for each row that uses it. */
#pragma once

#include "engine/data/vector/vector.h"

/* Sets `mask[i]` to 1 or 0 for each row of `strings`. */
typedef void (*pm_string_test)(uint8_t *mask, const void *context, const paimon_vector *strings);

/* Runs `test` on the dictionary, and gives each row its entry's result. Returns false, having done
 * nothing, if there is no dictionary, if testing the rows is quicker, or if memory runs out. */
bool pm_mask_by_dictionary(uint8_t *mask, const paimon_vector *vector, pm_string_test test,
                           const void *context);
