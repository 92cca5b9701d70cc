/* Sets of key hashes, as buffers of uint32_t that ascend without repeats. */
#pragma once

#include "engine/write/commit/changes.h"

/* Makes a set of any hashes. */
void pm_hashes_sort(pm_buffer *hashes);
/* Takes the members of `known` out of `fresh`, and then adds the rest to `known`. */
paimon_status pm_hashes_absorb(pm_buffer *known, pm_buffer *fresh, paimon_error *err);

/* Appends the hashes, in any order. If they are not listed, reads the keys of those of the added
 * `entries` that are in the bucket. */
paimon_status pm_key_hashes_append(pm_buffer *out, const pm_key_hashes *hashes,
                                   const pm_store *store, const pm_buffer *entries,
                                   paimon_error *err);
