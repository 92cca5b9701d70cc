/* What the kinds of file index share. Their numbers are big-endian. */
#ifndef PAIMON_SCAN_INDEX_INDEX_H
#define PAIMON_SCAN_INDEX_INDEX_H

#include "engine/data/bitmap.h"
#include "engine/data/predicate.h"
#include "engine/io/fs.h"

/* One index of one column, while it answers one leaf. */
typedef struct pm_index {
  pm_file *file;
  uint64_t start;
  uint64_t size;
  pm_arena arena; /* Holds what has been read. */
  const uint8_t *whole;
  size_t reads;
  uint64_t bytes_read;

  /* The answer: among the first `known_rows`, only `rows` may match. An index that cannot help,
   * such as one of a later version, leaves it 0. */
  int64_t known_rows;
  roaring_bitmap_t *rows;
} pm_index;

/* Each kind answers a leaf whose values and layout are those of the index's keys. */
paimon_status pm_bloom_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err);
paimon_status pm_bitmap_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err);
paimon_status pm_bsi_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err);
paimon_status pm_range_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err);

/* Bytes at an offset within the index, which last as long as it does. */
paimon_status pm_index_read(pm_input *out, pm_index *index, uint64_t offset, uint64_t size,
                            paimon_error *err);
/* A key as Java's DataOutput writes it; a string follows its 4-byte length. */
pm_value pm_index_key(pm_input *in, paimon_layout layout);
/* Whether sorted keys from `first` up to `next`, a NULL value for no bound, may be in the set. */
bool pm_index_may_hold(const pm_leaf *keys, pm_value first, pm_value next);
/* Adds to the answer those of the known rows that are not in `others`. */
paimon_status pm_index_add_complement(pm_index *index, const roaring_bitmap_t *others,
                                      paimon_error *err);

/* A number for each row in `present`: slice i has the rows where bit i is set. */
typedef struct pm_bit_slices {
  roaring_bitmap_t *present;
  roaring_bitmap_t *slices[64];
  size_t count;
} pm_bit_slices;

typedef struct pm_number_range {
  pm_int128 start;
  pm_int128 end; /* Excluded. */
} pm_number_range;

/* Adds to `out` the rows whose number is in one of `ranges`: pm_number_range, ascending and
 * disjoint. Reports an earlier failure of that buffer. */
paimon_status pm_bit_slices_select(roaring_bitmap_t *out, const pm_bit_slices *slices,
                                   const pm_buffer *ranges, paimon_error *err);
void pm_bit_slices_release(pm_bit_slices *slices);

#endif
