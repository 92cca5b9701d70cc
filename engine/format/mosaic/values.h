/* Decodes stored Mosaic values, none of them NULL, into an empty vector that has room for them.
 * Every input must be followed by PM_PADDING readable bytes. */
#pragma once

#include "engine/data/vector/vector.h"

/* Skips up to `*count` length-prefixed values, stopping at one that runs past `bytes`. Lowers
 * `*count` by the number skipped, and returns how many bytes they took. */
size_t pm_mosaic_skip_sized(pm_slice bytes, size_t *count);

/* Decodes `count` values from the start of `*bytes`, and moves it past them. */
paimon_status pm_mosaic_decode_plain(paimon_vector *out, const paimon_type *type, pm_slice *bytes,
                                     size_t count, paimon_error *err);

/* Unpacks `count` dictionary indexes, from number `first` on. False if one is out of range. */
bool pm_mosaic_unpack(uint32_t *out, const uint8_t *packed, size_t first, size_t count,
                      size_t entry_count);

paimon_status pm_mosaic_gather(paimon_vector *out, const paimon_vector *entries,
                               const uint32_t *indexes, size_t count, paimon_error *err);

/* Inserts NULLs until the length is `rows`. Row i is NULL if bit `first + i` of `nulls` is set. */
paimon_status pm_mosaic_spread(paimon_vector *vector, const uint8_t *nulls, size_t first,
                               size_t rows, paimon_error *err);

/* Fails unless every string is UTF-8. The vector must not have a dictionary. */
paimon_status pm_mosaic_check_text(const paimon_vector *vector, paimon_error *err);
