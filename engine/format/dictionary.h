/* Builds the dictionary of a column: numbers its distinct values in the order in which they first
 * appear. The Parquet, ORC and Mosaic writers share it. */
#pragma once

#include "engine/base/buffer.h"

/* Special values of `width` in pm_dictionary_encode, for strings that each start with their length,
 * as a 32-bit little-endian number or a varint. The length is part of the entry. */
#define PM_LENGTH_LE32 ((size_t)0)
#define PM_LENGTH_VARINT SIZE_MAX

/* Zero-initialised is empty. The caller sets the first three members before adding values. */
typedef struct pm_dictionary {
  size_t max_bytes;
  size_t max_count;
  bool compact;     /* Whether to save memory by a fuller, and so slower, hash table. */
  bool failed;      /* Set when memory runs out. */
  uint32_t count;   /* The number of entries. */
  pm_buffer bytes;  /* The entries, one after another. */
  pm_buffer starts; /* Where each entry starts in `bytes`, as uint32_t. */
  uint32_t *slots;  /* A hash table. A slot holds an entry's number plus one, or 0 if it is free. */
  size_t slot_count;
} pm_dictionary;

/* Stores the entry number of each of `count` values in `numbers`, and adds the values that are new.
 * The values lie one after another in a pm_buffer, and each takes `width` bytes. Returns false if
 * a limit would be exceeded or memory runs out. No more values may be added after that. */
bool pm_dictionary_encode(uint32_t *numbers, pm_dictionary *dictionary, const uint8_t *values,
                          size_t width, size_t count);
/* Like pm_dictionary_encode for one string, which is stored in the PM_LENGTH_LE32 form. */
bool pm_dictionary_encode_string(uint32_t *number, pm_dictionary *dictionary, pm_slice string);

static inline pm_slice pm_dictionary_entry(const pm_dictionary *dictionary, size_t number) {
  const uint32_t *starts = PM_ITEMS(dictionary->starts, uint32_t);
  const size_t end = number + 1 < dictionary->count ? starts[number + 1] : dictionary->bytes.size;
  return (pm_slice){dictionary->bytes.data + starts[number], end - starts[number]};
}

/* Drops all entries, but keeps the memory of a small dictionary for the next column. */
void pm_dictionary_clear(pm_dictionary *dictionary);
/* Frees `starts` and the hash table, and cuts `bytes` to the first `count` entries. A count of 0
 * frees everything and leaves the dictionary reusable. After any other, add no more values. */
void pm_dictionary_truncate(pm_dictionary *dictionary, uint32_t count);
