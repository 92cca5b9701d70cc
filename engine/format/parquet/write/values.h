/* Encodes Parquet's values and levels. A failed allocation marks the buffer as failed. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/format/parquet/schema.h"

/* Appends `count` rows, none of them NULL, as plain values; a boolean takes a byte. */
void pm_pq_put_plain(pm_buffer *out, const pq_node *leaf, const paimon_vector *from, size_t start,
                     size_t count);
/* Appends numbers of `bits` bits, 1 to 32, as repeated and bit-packed runs. */
void pm_pq_put_runs(pm_buffer *out, const uint32_t *numbers, size_t count, unsigned bits);
/* Appends an RLE run that repeats `number`. */
void pm_pq_put_repeat(pm_buffer *out, uint32_t number, size_t count, unsigned bits);
