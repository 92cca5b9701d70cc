/* Encoding values and levels. Failures are sticky in the buffers. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/format/parquet/schema.h"

/* Appends `count` rows, none of them NULL, as plain values; a boolean takes a byte. */
void pm_pq_put_plain(pm_buffer *out, const pq_node *leaf, const paimon_vector *from, size_t start,
                     size_t count);
/* Appends numbers of `bits` bits, 1 to 32, as repeated and bit-packed runs. */
void pm_pq_put_runs(pm_buffer *out, const uint32_t *numbers, size_t count, unsigned bits);
/* Appends one repeated run. */
void pm_pq_put_repeat(pm_buffer *out, uint32_t number, size_t count, unsigned bits);

/* The most entries for pm_pq_dictionary_used. */
enum { PQ_FEW_ENTRIES = 4096 };

/* The distinct values of a chunk. Zero-initialised is empty. */
typedef struct pq_dictionary {
  pm_buffer plain;
  pm_buffer starts; /* Where each value starts in `plain`, as uint32_t. */
  uint32_t count;
  struct pq_dictionary_slot *slots;
  size_t slot_count;
} pq_dictionary;

/* Looks up `count` plain values of `width` bytes, or with their lengths if that is 0, and adds
 * those that are new. False if the dictionary would pass `limit` bytes, or memory ran out; it is
 * then only fit to be truncated and written. */
bool pm_pq_dictionary_encode(uint32_t *indexes, pq_dictionary *dictionary, const uint8_t *plain,
                             size_t width, size_t count, size_t limit);
/* Replaces `out` with the entries that `indexes` name, once each, and gives their number. Only for
 * values with lengths. */
size_t pm_pq_dictionary_used(pm_buffer *out, const pq_dictionary *dictionary,
                             const uint32_t *indexes, size_t count);
/* Keeps the first `count` values, and gives up on looking any up. */
void pm_pq_dictionary_truncate(pq_dictionary *dictionary, uint32_t count);
void pm_pq_dictionary_release(pq_dictionary *dictionary);
