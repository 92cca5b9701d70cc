/* Searches a `bitmap` index, which has a header, an entry for each distinct value, and then their
 * bitmaps. An entry has the offset of its bitmap or, for a value in only one row, that row's number
 * with all bits inverted. Version 1 lists the entries in no order. Version 2 adds lengths, and
 * sorts the entries into blocks whose first keys are in the header. */
#include "engine/scan/index/index.h"

enum { FIRST_HEADER_BYTES = 4096 };

typedef struct entry {
  int32_t offset;
  int32_t length; /* Negative if unknown. */
} entry;

typedef struct search {
  pm_index *index;
  const pm_leaf *keys;
  uint8_t version;
  uint32_t row_count;
  bool has_null;
  entry null;
  /* Version 1: the entries. Version 2: the first key and the offset of each block. */
  pm_input directory;
  uint32_t directory_count;
  uint64_t blocks_start;
  uint64_t bitmaps_start;
  /* The bytes of bitmaps decoded so far, which bounds the work on a damaged index. */
  uint64_t bitmap_bytes;
} search;

static entry read_entry(const search *s, pm_input *in) {
  const int32_t offset = (int32_t)pm_input_be32(in);
  return (entry){offset, s->version == 1 ? -1 : (int32_t)pm_input_be32(in)};
}

/* Returns false if `in` ends before the header does. */
static bool parse_header(search *s, pm_input in) {
  const size_t size = in.left;
  pm_input_byte(&in);
  s->row_count = pm_input_be32(&in);
  const uint32_t value_count = pm_input_be32(&in);
  s->has_null = pm_input_byte(&in) != 0;
  s->null = s->has_null ? read_entry(s, &in) : (entry){0};
  s->directory_count = s->version == 1 ? value_count : pm_input_be32(&in);
  s->directory = in;
  for (uint32_t i = 0; i < s->directory_count && !in.failed; i++) {
    pm_index_key(&in, s->keys->layout);
    pm_input_be32(&in);
  }
  const uint32_t blocks_size = s->version == 1 ? 0 : pm_input_be32(&in);
  s->blocks_start = size - in.left;
  s->bitmaps_start = s->blocks_start + blocks_size;
  return !in.failed;
}

/* The header's size is not stored, so this reads longer and longer prefixes until one holds it. */
static paimon_status read_header(search *s, paimon_error *err) {
  for (uint64_t size = FIRST_HEADER_BYTES;; size *= 16) {
    pm_input in;
    PM_TRY(pm_index_read(&in, s->index, 0, PM_MIN(size, s->index->size), err));
    s->version = in.left > 0 ? in.next[0] : 1;
    if ((s->version != 1 && s->version != 2) || parse_header(s, in)) {
      return PAIMON_OK;
    }
    if (size >= s->index->size) {
      return pm_corrupt(err, "its header is cut short");
    }
  }
}

static paimon_status add_entry(roaring_bitmap_t *rows, search *s, entry found, paimon_error *err) {
  if (found.offset < 0) {
    roaring_bitmap_add(rows, (uint32_t)~found.offset);
    return PAIMON_OK;
  }
  const uint64_t offset = s->bitmaps_start + (uint64_t)found.offset;
  const uint64_t rest = s->index->size - PM_MIN(offset, s->index->size);
  pm_input in;
  PM_TRY(
      pm_index_read(&in, s->index, offset, found.length < 0 ? rest : (uint64_t)found.length, err));
  const size_t size = in.left;
  roaring_bitmap_t *bitmap;
  PM_TRY(pm_bitmap_read(&bitmap, &in, err));
  roaring_bitmap_or_inplace(rows, bitmap);
  pm_bitmap_free(bitmap);
  s->bitmap_bytes += size - in.left;
  return s->bitmap_bytes > s->index->size ? pm_corrupt(err, "its bitmaps overlap") : PAIMON_OK;
}

static paimon_status add_matching(search *s, pm_input entries, uint32_t count, paimon_error *err) {
  for (uint32_t i = 0; i < count && !entries.failed; i++) {
    const pm_value key = pm_index_key(&entries, s->keys->layout);
    const entry next = read_entry(s, &entries);
    if (!entries.failed && pm_leaf_contains(s->keys, &key)) {
      PM_TRY(add_entry(s->index->rows, s, next, err));
    }
  }
  return entries.failed ? pm_corrupt(err, "a block of entries is cut short") : PAIMON_OK;
}

static paimon_status search_blocks(search *s, paimon_error *err) {
  pm_input directory = s->directory;
  pm_value first = pm_index_key(&directory, s->keys->layout);
  uint64_t start = s->blocks_start + pm_input_be32(&directory);
  for (uint32_t i = 0; i < s->directory_count; i++) {
    const bool last = i + 1 == s->directory_count;
    const pm_value next = last ? PM_NULL_VALUE : pm_index_key(&directory, s->keys->layout);
    const uint64_t end = last ? s->bitmaps_start : s->blocks_start + pm_input_be32(&directory);
    if (end < start) {
      return pm_corrupt(err, "its blocks are out of order");
    }
    if (pm_index_may_hold(s->keys, first, next)) {
      pm_input block;
      PM_TRY(pm_index_read(&block, s->index, start, end - start, err));
      const uint32_t count = pm_input_be32(&block);
      PM_TRY(add_matching(s, block, count, err));
    }
    first = next;
    start = end;
  }
  return PAIMON_OK;
}

static paimon_status add_all_values(search *s, paimon_error *err) {
  roaring_bitmap_t *nulls = roaring_bitmap_create();
  PM_ALLOCATED(nulls);
  paimon_status status = s->has_null ? add_entry(nulls, s, s->null, err) : PAIMON_OK;
  if (status == PAIMON_OK) {
    status = pm_index_add_complement(s->index, nulls, err);
  }
  pm_bitmap_free(nulls);
  return status;
}

paimon_status pm_bitmap_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err) {
  search s = {.index = index, .keys = keys};
  PM_TRY(read_header(&s, err));
  if (s.version != 1 && s.version != 2) {
    return PAIMON_OK;
  }
  index->known_rows = s.row_count;
  if (pm_leaf_has_all_values(keys)) {
    return add_all_values(&s, err);
  }
  if (keys->null && s.has_null) {
    PM_TRY(add_entry(index->rows, &s, s.null, err));
  }
  return s.version == 1 ? add_matching(&s, s.directory, s.directory_count, err)
                        : search_blocks(&s, err);
}
