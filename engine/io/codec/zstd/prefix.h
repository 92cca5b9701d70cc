/* Decompresses the start of a zstd frame (RFC 8878). The library can stop only at the end of a
 * block of 128 kB, which is most of a Parquet page. This decoder can stop after any match.
 *
 * It is safe on any input, but does not see damage beyond the point where it stops, and ignores the
 * frame's checksum. So use it only on bytes that another checksum has covered. It gives no reason
 * for a failure: ask the library, which then decodes the frame or says what is wrong. */
#pragma once

#include "engine/base/buffer.h"

typedef struct pm_zstd_prefix pm_zstd_prefix;

/* `to` has room for `capacity` bytes and PM_PADDING more. It and `frame` must outlive the result.
 * Returns NULL if the frame is of an unusual kind, or if memory runs out. */
pm_zstd_prefix *pm_zstd_prefix_new(uint8_t *to, size_t capacity, pm_slice frame);

/* Decodes until at least `wanted` bytes are ready, and sets `*ready` to their number. Bytes that
 * were ready before stay as they are, and any others may be overwritten. Returns false if the frame
 * is malformed, unusual or too short. The decoder may then only be freed. */
bool pm_zstd_prefix_extend(pm_zstd_prefix *d, size_t wanted, size_t *ready);

/* Accepts NULL. */
void pm_zstd_prefix_free(pm_zstd_prefix *d);
