/* Sets of key hashes, each a buffer of uint32_t in ascending order without repeats. */
#pragma once

#include "engine/write/commit/changes.h"

/* Turns a buffer of hashes into a set, by sorting it and removing repeats. */
void pm_hashes_sort(pm_buffer *hashes);
/* Removes the members of `known` from `fresh`, and then adds the remaining ones to `known`. */
paimon_status pm_hashes_absorb(pm_buffer *known, pm_buffer *fresh, paimon_error *err);

/* Converts hashes between the order of bytes in memory and that in an index file. */
void pm_hashes_swap_bytes(const pm_buffer *hashes);

/* Removes from `set`, which has at most PM_FEW_HASHES members, those that a hash index has. */
paimon_status pm_hashes_drop_indexed(pm_buffer *set, const pm_store *store,
                                     const pm_index_entry *index, paimon_error *err);
/* Writes a copy of a hash index at `path` that also has the members of `fresh`, which are new to
 * it. If the index is sorted, so is the copy. */
paimon_status pm_hashes_extend_index(const pm_store *store, const pm_index_entry *index,
                                     const char *path, const pm_buffer *fresh, paimon_error *err);

/* Appends the key hashes that a commit adds to one bucket, in any order. If `hashes->count` is 0,
 * they are computed by reading that bucket's files among `entries`, a buffer of pm_entry. */
paimon_status pm_key_hashes_append(pm_buffer *out, const pm_key_hashes *hashes,
                                   const pm_store *store, const pm_buffer *entries,
                                   paimon_error *err);
