/* Sets of key hashes, each a buffer of uint32_t in ascending order without repeats. */
#pragma once

#include "engine/write/commit/changes.h"

/* Turns a buffer of hashes into a set, by sorting it and removing repeats. */
void pm_hashes_sort(pm_buffer *hashes);
/* Removes the members of `known` from `fresh`, and then adds the remaining ones to `known`. */
paimon_status pm_hashes_absorb(pm_buffer *known, pm_buffer *fresh, paimon_error *err);

/* Appends the key hashes that a commit adds to one bucket, in any order. If `hashes->count` is 0,
 * they are computed by reading that bucket's files among `entries`, a buffer of pm_entry. */
paimon_status pm_key_hashes_append(pm_buffer *out, const pm_key_hashes *hashes,
                                   const pm_store *store, const pm_buffer *entries,
                                   paimon_error *err);
