/* Helpers that all kinds of file index share. The numbers in an index are big-endian. */
#pragma once

#include "engine/data/predicate/predicate.h"
#include "engine/data/vector/bitmap.h"
#include "engine/io/fs.h"

#define PM_FILE_INDEX_MAGIC UINT64_C(0x00054E4ED01A35AE)

enum { PM_FILE_INDEX_VERSION = 1 };

/* The column types that each kind of index supports, with a bit for each paimon_kind. */
#define PM_INDEX_TYPE(name) (1U << PAIMON_##name)
enum {
  PM_INDEX_INTEGERS = PM_INDEX_TYPE(TINYINT) | PM_INDEX_TYPE(SMALLINT) | PM_INDEX_TYPE(INT) |
                      PM_INDEX_TYPE(BIGINT) | PM_INDEX_TYPE(DATE) | PM_INDEX_TYPE(TIME) |
                      PM_INDEX_TYPE(TIMESTAMP) | PM_INDEX_TYPE(TIMESTAMP_LTZ),
  PM_INDEX_COMMON_TYPES = PM_INDEX_INTEGERS | PM_INDEX_TYPE(FLOAT) | PM_INDEX_TYPE(DOUBLE) |
                          PM_INDEX_TYPE(CHAR) | PM_INDEX_TYPE(VARCHAR),
  PM_BLOOM_INDEX_TYPES = PM_INDEX_COMMON_TYPES | PM_INDEX_TYPE(BINARY) | PM_INDEX_TYPE(VARBINARY),
  PM_BITMAP_INDEX_TYPES = PM_INDEX_COMMON_TYPES | PM_INDEX_TYPE(BOOLEAN),
  PM_RANGE_INDEX_TYPES = PM_BITMAP_INDEX_TYPES | PM_INDEX_TYPE(DECIMAL),
  PM_BSI_INDEX_TYPES = PM_INDEX_INTEGERS | PM_INDEX_TYPE(DECIMAL),
};

/* A search of one index of one column, for the rows that meet one condition. */
typedef struct pm_index {
  pm_file *file;
  uint64_t start;
  uint64_t size;
  pm_arena arena;       /* Holds what has been read. */
  const uint8_t *whole; /* The whole index, once it has been read at once; or NULL. */
  size_t reads;
  uint64_t bytes_read;

  /* The result: of the first `known_rows` rows, only those in `rows` may match. An index that
   * cannot be used, such as one of a later version, leaves `known_rows` 0. */
  int64_t known_rows;
  roaring_bitmap_t *rows;
} pm_index;

/* One search for each kind of index. `keys` is the condition, in terms of the index's keys. */
paimon_status pm_bloom_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err);
paimon_status pm_bitmap_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err);
paimon_status pm_bsi_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err);
paimon_status pm_range_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err);

uint64_t pm_bloom_index_hash(paimon_layout layout, const pm_value *value);
/* The bit that hash function number `probe`, counted from 1, gives for that hash. */
static inline uint64_t pm_bloom_index_bit(uint64_t hash, uint32_t probe, uint64_t bit_count) {
  const uint32_t combined = (uint32_t)hash + probe * (uint32_t)(hash >> 32);
  return (combined > INT32_MAX ? ~combined : combined) % bit_count;
}

/* Appends a column's name in Java's modified UTF-8, where a character beyond 16 bits is two
 * surrogates of three bytes each. */
void pm_index_spell_name(pm_buffer *out, const char *name);
/* Reads `size` bytes at an offset within the index. They stay valid until the search ends. */
paimon_status pm_index_read(pm_input *out, pm_index *index, uint64_t offset, uint64_t size,
                            paimon_error *err);
/* Reads a key as Java's DataOutput writes it. A string has a 4-byte length before it. */
pm_value pm_index_key(pm_input *in, paimon_layout layout);
/* Whether a value from `first` to `next` may pass `keys`. A NULL `next` means no upper bound. */
bool pm_index_may_hold(const pm_leaf *keys, pm_value first, pm_value next);
/* Adds to the result those of the known rows that are not in `others`. */
paimon_status pm_index_add_complement(pm_index *index, const roaring_bitmap_t *others,
                                      paimon_error *err);

/* Stores a number for each row in `present`. Slice i has the rows whose number has bit i set. */
typedef struct pm_bit_slices {
  roaring_bitmap_t *present;
  roaring_bitmap_t *slices[64];
  size_t count;
} pm_bit_slices;

typedef struct pm_number_range {
  pm_int128 start;
  pm_int128 end; /* Excluded. */
} pm_number_range;

/* Adds to `out` the rows whose number is in one of `ranges`, a buffer of ascending and disjoint
 * pm_number_range. Fails if an append to that buffer has failed. */
paimon_status pm_bit_slices_select(roaring_bitmap_t *out, const pm_bit_slices *slices,
                                   const pm_buffer *ranges, paimon_error *err);
void pm_bit_slices_release(pm_bit_slices *slices);
