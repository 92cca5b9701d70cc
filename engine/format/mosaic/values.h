/* Decoding runs of stored values, none of them NULL, into an empty vector that has room for them.
 * Whatever is read must be followed by PM_PADDING readable bytes. */
#pragma once

#include "engine/data/vector/vector.h"

/* Passes over as many of `*count` values, each preceded by its length, as lie wholly in `bytes`.
 * Lowers `*count` by their number and returns their size. */
size_t pm_mosaic_skip_sized(pm_slice bytes, size_t *count);

/* Decodes `count` values from the start of `*bytes`, and moves it past them. */
paimon_status pm_mosaic_decode_plain(paimon_vector *out, const paimon_type *type, pm_slice *bytes,
                                     size_t count, paimon_error *err);

/* Unpacks the indexes from number `first` on. False if one is not below `entry_count`. */
bool pm_mosaic_unpack(uint32_t *out, const uint8_t *packed, size_t first, size_t count,
                      size_t entry_count);

paimon_status pm_mosaic_gather(paimon_vector *out, const paimon_vector *entries,
                               const uint32_t *indexes, size_t count, paimon_error *err);

/* Moves the values apart so that the vector has `rows` rows, of which those are NULL whose bit in
 * `nulls`, counting from `first`, is set. */
paimon_status pm_mosaic_spread(paimon_vector *vector, const uint8_t *nulls, size_t first,
                               size_t rows, paimon_error *err);

/* Fails unless every string of a vector with no dictionary is UTF-8. */
paimon_status pm_mosaic_check_text(const paimon_vector *vector, paimon_error *err);
