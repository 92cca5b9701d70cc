/* Searches a `range-bitmap` index. It has a header, a sorted dictionary of the values in chunks,
 * and pm_bit_slices (index.h) of each row's code: the position of its value in the dictionary. Each
 * of the three starts with the size of its own header and a version. */
#include "engine/scan/index/index.h"

enum { VERSION = 1 };

typedef struct search {
  pm_index *index;
  const pm_leaf *keys;
  bool known;      /* Whether every version seen so far is one that we can read. */
  pm_buffer codes; /* The codes of the matching keys, as pm_number_range. */
} search;

/* A chunk of the dictionary: its first key and code, and the count and offset of the other keys. */
typedef struct chunk {
  pm_value first;
  uint32_t code;
  uint32_t more;
  uint64_t offset;
  uint32_t size;
} chunk;

/* Reads the header at `*offset` and moves that past it. `out` starts after the version. */
static paimon_status read_header(pm_input *out, search *s, uint64_t *offset, paimon_error *err) {
  PM_TRY(pm_index_read(out, s->index, *offset, sizeof(uint32_t), err));
  const uint32_t size = pm_input_be32(out);
  PM_TRY(pm_index_read(out, s->index, *offset + sizeof size, size, err));
  *offset += sizeof size + size;
  s->known &= pm_input_byte(out) == VERSION;
  return PAIMON_OK;
}

static chunk read_chunk(search *s, pm_input *in) {
  s->known &= pm_input_byte(in) == VERSION || in->failed;
  chunk read = {.first = pm_index_key(in, s->keys->layout)};
  read.code = pm_input_be32(in);
  read.offset = pm_input_be32(in);
  read.more = pm_input_be32(in);
  if (s->keys->layout == PAIMON_LAYOUT_BYTES) {
    read.offset += pm_input_be32(in); /* Past a table of where each string starts. */
    read.size = pm_input_be32(in);
  } else {
    read.size = pm_input_be32(in);
    pm_input_be32(in); /* The size of one key. */
  }
  return read;
}

static void test_key(search *s, const pm_value *key, pm_int128 code) {
  if (!pm_leaf_contains(s->keys, key)) {
    return;
  }
  const size_t count = PM_ITEM_COUNT(s->codes, pm_number_range);
  if (count > 0 && PM_ITEMS(s->codes, pm_number_range)[count - 1].end == code) {
    PM_ITEMS(s->codes, pm_number_range)[count - 1].end++;
  } else {
    pm_buffer_append(&s->codes, &(pm_number_range){code, code + 1}, sizeof(pm_number_range));
  }
}

static paimon_status search_chunk(search *s, const chunk *keys, uint64_t keys_start,
                                  paimon_error *err) {
  pm_input in;
  PM_TRY(pm_index_read(&in, s->index, keys_start + keys->offset, keys->size, err));
  test_key(s, &keys->first, keys->code);
  for (uint64_t i = 1; i <= keys->more; i++) {
    const pm_value key = pm_index_key(&in, s->keys->layout);
    if (in.failed) {
      return pm_corrupt(err, "a chunk of its dictionary is cut short");
    }
    test_key(s, &key, keys->code + i);
  }
  return PAIMON_OK;
}

static paimon_status search_dictionary(search *s, uint64_t offset, paimon_error *err) {
  pm_input header;
  PM_TRY(read_header(&header, s, &offset, err));
  const uint32_t count = pm_input_be32(&header);
  offset += pm_input_be32(&header); /* Past a table of where each chunk starts. */
  const uint32_t size = pm_input_be32(&header);
  if (!s->known) {
    return PAIMON_OK;
  }
  pm_input chunks;
  PM_TRY(pm_index_read(&chunks, s->index, offset, size, err));
  chunk current = read_chunk(s, &chunks);
  for (uint32_t i = 0; i < count; i++) {
    const bool last = i + 1 == count;
    const chunk next = last ? (chunk){.first = PM_NULL_VALUE} : read_chunk(s, &chunks);
    if (!s->known) {
      return PAIMON_OK;
    }
    if (chunks.failed || (!last && (next.code != (uint64_t)current.code + current.more + 1 ||
                                    next.offset < current.offset + current.size))) {
      return pm_corrupt(err, "the chunks of its dictionary do not follow each other");
    }
    if (pm_index_may_hold(s->keys, current.first, next.first)) {
      PM_TRY(search_chunk(s, &current, offset + size, err));
    }
    current = next;
  }
  return header.failed || count == 0 ? pm_corrupt(err, "its dictionary is empty") : PAIMON_OK;
}

static paimon_status read_bitmap(roaring_bitmap_t **out, search *s, uint64_t offset, uint32_t size,
                                 paimon_error *err) {
  pm_input in;
  PM_TRY(pm_index_read(&in, s->index, offset, size, err));
  return pm_bitmap_read(out, &in, err);
}

/* Reads the bit slices. If no code matches, as in a search for NULL, reads only `present`. */
static paimon_status read_slices(pm_bit_slices *out, search *s, uint64_t offset,
                                 paimon_error *err) {
  pm_input header;
  PM_TRY(read_header(&header, s, &offset, err));
  if (!s->known) {
    return PAIMON_OK;
  }
  const size_t count = pm_input_byte(&header);
  const uint32_t present_size = pm_input_be32(&header);
  pm_input places = pm_input_of(pm_input_bytes(&header, pm_input_be32(&header)));
  if (header.failed || count > PM_COUNT(out->slices) || places.left < 8 * count) {
    return pm_corrupt(err, "its number of slices is impossible");
  }
  PM_TRY(read_bitmap(&out->present, s, offset, present_size, err));
  out->count = s->codes.size > 0 ? count : 0;
  for (uint64_t i = 0, end = 0; i < out->count; i++) {
    const uint64_t start = pm_input_be32(&places);
    const uint32_t size = pm_input_be32(&places);
    if (start < end) {
      return pm_corrupt(err, "its slices overlap");
    }
    PM_TRY(read_bitmap(&out->slices[i], s, offset + present_size + start, size, err));
    end = start + size;
  }
  return PAIMON_OK;
}

static paimon_status search_slices(search *s, uint64_t offset, paimon_error *err) {
  PM_TRY(pm_buffer_check(&s->codes, err));
  if (!s->known || (s->codes.size == 0 && !s->keys->null)) {
    return PAIMON_OK;
  }
  pm_bit_slices slices = {0};
  paimon_status status;
  PM_STEP(read_slices(&slices, s, offset, err));
  if (s->known) {
    PM_STEP(pm_bit_slices_select(s->index->rows, &slices, &s->codes, err));
    status = s->keys->null ? pm_index_add_complement(s->index, slices.present, err) : PAIMON_OK;
  }
done:
  pm_bit_slices_release(&slices);
  return status;
}

paimon_status pm_range_index_search(pm_index *index, const pm_leaf *keys, paimon_error *err) {
  search s = {.index = index, .keys = keys, .known = true};
  uint64_t offset = 0;
  pm_input header;
  PM_TRY(read_header(&header, &s, &offset, err));
  if (!s.known) {
    return PAIMON_OK;
  }
  const uint32_t row_count = pm_input_be32(&header);
  const bool has_values = pm_input_be32(&header) > 0;
  const pm_value min = has_values ? pm_index_key(&header, keys->layout) : PM_NULL_VALUE;
  const pm_value max = has_values ? pm_index_key(&header, keys->layout) : PM_NULL_VALUE;
  const uint32_t dictionary_size = pm_input_be32(&header);
  if (header.failed) {
    return pm_corrupt(err, "its header is cut short");
  }
  index->known_rows = !has_values && keys->null ? 0 : row_count;
  if (!has_values) {
    return PAIMON_OK;
  }
  paimon_status status = PAIMON_OK;
  if (pm_index_may_hold(keys, min, max)) {
    PM_STEP(search_dictionary(&s, offset, err));
  }
  PM_STEP(search_slices(&s, offset + dictionary_size, err));
  index->known_rows = s.known ? row_count : 0;
done:
  pm_buffer_release(&s.codes);
  return status;
}
