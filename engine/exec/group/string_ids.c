/* Finds strings by their hashes, and remembers the result for each code of a dictionary. */
#include "engine/exec/group/string_ids.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "engine/exec/group/large_buffer.h"

enum {
  /* Clearing this many entries of `code_ids` costs about as much as hashing one string. */
  CODES_PER_ROW = 32,
  /* More strings than this are unlikely to be in the processor's cache. */
  CACHED_STRINGS = 8 << 10,
};

/* A string up to this size is handled as two words, without a loop or a branch on its size. */
enum { SHORT_SIZE = 16 };

typedef struct short_string {
  uint64_t first;
  uint64_t second;
} short_string;

/* Reads up to SHORT_SIZE bytes, and pads them with zeros. They must be in a vector, whose padding
 * lets us read past their end. */
static inline short_string load_short(const uint8_t *data, size_t size) {
  static const uint64_t ones_then_zeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
  const uint8_t *mask = (const uint8_t *)ones_then_zeros + SHORT_SIZE - size;
  return (short_string){pm_load_le64(data) & pm_load_le64(mask),
                        pm_load_le64(data + 8) & pm_load_le64(mask + 8)};
}

static inline uint64_t hash_of(uint64_t seed, pm_slice value) {
  if (value.size > SHORT_SIZE) {
    return XXH3_64bits_withSeed(value.data, value.size, seed);
  }
  const short_string words = load_short(value.data, value.size);
  return pm_hash_mix(pm_hash_mix(seed, words.first) + value.size * seed, words.second);
}

/* Both strings are in vectors. */
static inline bool are_equal(pm_slice a, pm_slice b) {
  const size_t size = PM_MIN(a.size, b.size);
  uint64_t difference = a.size ^ b.size;
  size_t at = 0;
  for (; size - at > SHORT_SIZE; at += SHORT_SIZE) {
    difference |= pm_load_le64(a.data + at) ^ pm_load_le64(b.data + at);
    difference |= pm_load_le64(a.data + at + 8) ^ pm_load_le64(b.data + at + 8);
  }
  const short_string left = load_short(a.data + at, size - at);
  const short_string right = load_short(b.data + at, size - at);
  return (difference | (left.first ^ right.first) | (left.second ^ right.second)) == 0;
}

/* Makes room for `count` more strings, except for their bytes. */
static paimon_status reserve(pm_string_ids *ids, size_t count, paimon_error *err) {
  if (ids->strings == NULL) {
    PM_TRY(pm_vector_new(&ids->strings, PAIMON_LAYOUT_BYTES, 0, count, err));
  }
  PM_TRY(pm_vector_reserve(ids->strings, count, err));
  PM_TRY(pm_large_buffer_reserve(&ids->hashes, count * sizeof(uint32_t), err));
  return pm_hash_index_reserve(&ids->index, ids->strings->length + count, err);
}

static inline paimon_status add(pm_string_ids *ids, pm_slice value, uint64_t hash,
                                paimon_error *err) {
  paimon_vector *strings = ids->strings;
  PM_ITEMS(ids->hashes, uint32_t)[strings->length] = (uint32_t)(hash >> 32);
  ids->hashes.size += sizeof(uint32_t);
  ids->longest = PM_MAX(ids->longest, value.size);
  pm_buffer *bytes = &strings->bytes;
  if (value.size > PM_PADDING || bytes->capacity - bytes->size < value.size ||
      bytes->capacity > INT32_MAX) {
    return pm_vector_append_bytes(strings, value, err);
  }
  /* A copy of a fixed size needs no call or branch. It runs into the padding on both sides. */
  memcpy(bytes->data + bytes->size, value.data, PM_PADDING);
  bytes->size += value.size;
  PM_VALUES(strings, int32_t)[++strings->length] = (int32_t)bytes->size;
  return PAIMON_OK;
}

__attribute__((always_inline)) static inline paimon_status find(uint64_t *out, pm_string_ids *ids,
                                                                pm_slice value, uint64_t hash,
                                                                paimon_error *err) {
  uint64_t *entries = ids->index.entries;
  size_t at = hash >> ids->index.shift;
  for (; entries[at] != 0; at = (at + 1) & (ids->index.capacity - 1)) {
    const uint32_t id = pm_entry_number(entries[at]);
    if (pm_entry_has_hash(entries[at], hash) &&
        are_equal(pm_vector_bytes(ids->strings, id), value)) {
      *out = id;
      return PAIMON_OK;
    }
  }
  *out = ids->strings->length;
  entries[at] = pm_hash_entry(hash, ids->strings->length);
  return add(ids, value, hash, err);
}

/* The id in the first place that a search for `hash` tries, if that has the same hash, or else 0.
 */
static inline uint32_t likely_id(const pm_string_ids *ids, uint64_t hash) {
  const uint64_t entry = ids->index.entries[hash >> ids->index.shift];
  const uint32_t is_likely = pm_entry_has_hash(entry, hash) & (entry != 0);
  return pm_entry_number(entry) & (0 - is_likely);
}

static paimon_status find_by_hash(uint64_t *restrict out, pm_string_ids *ids,
                                  const paimon_vector *column, paimon_error *err) {
  const size_t length = column->length;
  const uint64_t seed = ids->seed;
  /* Each row's place in `out` holds its hash until its id is found. */
  for (size_t row = 0; row < length; row++) {
    out[row] = hash_of(seed, pm_vector_bytes(column, row));
  }
  const size_t step = PM_PREFETCH_ROWS;
  const size_t prefetched =
      ids->strings->length <= CACHED_STRINGS ? 0 : length - PM_MIN(length, 3 * step);
  const int32_t *offsets = ids->strings->values;
  for (size_t row = 0; row < length; row++) {
    if (row < prefetched) {
      /* A search reads an entry, then an offset, and then the bytes. */
      __builtin_prefetch(&ids->index.entries[out[row + 3 * step] >> ids->index.shift]);
      __builtin_prefetch(&offsets[likely_id(ids, out[row + 2 * step])]);
      __builtin_prefetch(ids->strings->bytes.data + offsets[likely_id(ids, out[row + step])]);
    }
    PM_TRY(find(&out[row], ids, pm_vector_bytes(column, row), out[row], err));
  }
  return PAIMON_OK;
}

static paimon_status find_by_code(uint64_t *out, pm_string_ids *ids, const paimon_vector *column,
                                  paimon_error *err) {
  const uint32_t *codes = column->values;
  uint32_t *code_ids = ids->code_ids;
  const size_t length = column->length;
  /* A code that is new gives all ones. */
  uint64_t all_bits = 0;
#pragma GCC unroll 4
  for (size_t row = 0; row < length; row++) {
    const uint64_t id = (uint64_t)code_ids[codes[row]] - 1;
    out[row] = id;
    all_bits |= id;
  }
  for (size_t row = 0; all_bits == UINT64_MAX && row < length; row++) {
    if (code_ids[codes[row]] == 0) {
      const pm_slice value = pm_vector_bytes(column, row);
      PM_TRY(find(&out[row], ids, value, hash_of(ids->seed, value), err));
      code_ids[codes[row]] = (uint32_t)out[row] + 1;
    }
    out[row] = code_ids[codes[row]] - 1;
  }
  return PAIMON_OK;
}

static void set_dictionary(pm_string_ids *ids, const paimon_vector *dictionary) {
  pm_release(ids->dictionary);
  free(ids->code_ids);
  ids->dictionary = pm_retain(dictionary);
  ids->dictionary_rows = 0;
  ids->code_ids = NULL;
}

paimon_status pm_string_ids_find(uint64_t *out, pm_string_ids *ids, const paimon_vector *column,
                                 paimon_error *err) {
  const paimon_vector *dictionary = column->dictionary;
  if (dictionary == NULL) {
    PM_TRY(reserve(ids, column->length, err));
    return find_by_hash(out, ids, column, err);
  }
  PM_TRY(reserve(ids, PM_MIN(column->length, dictionary->length), err));
  if (dictionary != ids->dictionary) {
    set_dictionary(ids, dictionary);
  }
  ids->dictionary_rows += column->length;
  if (ids->code_ids == NULL && ids->dictionary_rows >= dictionary->length / CODES_PER_ROW) {
    PM_ALLOCATED(ids->code_ids = calloc(dictionary->length, sizeof *ids->code_ids));
  }
  return ids->code_ids != NULL ? find_by_code(out, ids, column, err)
                               : find_by_hash(out, ids, column, err);
}

paimon_status pm_string_ids_append(uint64_t *out, pm_string_ids *ids, const paimon_vector *column,
                                   paimon_error *err) {
  if (column->dictionary != NULL || column->validity != NULL || ids->strings == NULL) {
    return pm_string_ids_find(out, ids, column, err);
  }
  const size_t first = ids->strings->length;
  uint32_t *hashes = pm_buffer_extend(&ids->hashes, column->length * sizeof *hashes);
  PM_ALLOCATED(hashes);
  for (size_t row = 0; row < column->length; row++) {
    const pm_slice value = pm_vector_bytes(column, row);
    hashes[row] = (uint32_t)(hash_of(ids->seed, value) >> 32);
    ids->longest = PM_MAX(ids->longest, value.size);
    out[row] = first + row;
  }
  return pm_vector_append_range(ids->strings, column, 0, column->length, err);
}

size_t pm_string_ids_size(const pm_string_ids *ids) {
  if (ids->strings == NULL) {
    return 0;
  }
  const size_t count = ids->strings->length;
  const size_t code_count = ids->code_ids != NULL ? ids->dictionary->length : 0;
  return ids->strings->bytes.size + count * sizeof(int32_t) + ids->hashes.size +
         code_count * sizeof *ids->code_ids +
         pm_hash_index_size(&ids->index, count + PM_MIN(count, (size_t)PM_FRAME_ROWS));
}

void pm_string_ids_release(pm_string_ids *ids) {
  set_dictionary(ids, NULL);
  pm_release(ids->strings);
  pm_buffer_release(&ids->hashes);
  pm_hash_index_release(&ids->index);
  *ids = (pm_string_ids){.seed = ids->seed};
}
