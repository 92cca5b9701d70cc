/* An index uses the first of these that works: comparing with the last key, a direct array, and
 * hashing. While the keys' first words ascend, it hashes only those with the latest first word.
 *
 * A change of method indexes the keys again. That stays linear in total, because a range grows by a
 * factor, and hashing is only given up when its table would have doubled. */
#include "engine/exec/group/key_index.h"

#include "engine/base/os/system.h"
#include "engine/exec/group/large_buffer.h"

enum {
  /* A direct array may have this many cells, and more for each key. */
  FREE_CELLS = 1 << 20,
  CELLS_PER_KEY = 16,
  /* Tables with more bytes than this are unlikely to be in the processor's cache. */
  CACHED_BYTES = 512 << 10,
  /* With this many keys, it pays to leave out those that cannot come again. */
  MANY_KEYS = 16 << 10,
};

typedef const uint64_t *const *word_columns;

static inline uint64_t *key_at(const pm_key_index *index, size_t number) {
  return PM_ITEMS(index->keys, uint64_t) + number * index->width;
}

/* Stores a new key, for which there is room, and returns its number. */
static inline uint32_t add_key(pm_key_index *index, word_columns words, size_t row, size_t width) {
  uint64_t *key = key_at(index, index->count);
  for (size_t k = 0; k < width; k++) {
    key[k] = words[k][row];
  }
  return (uint32_t)index->count++;
}

/* ---- Ascending keys ---- */

PM_ALSO_COMPILE_FOR("avx2")
static bool keys_ascend(const pm_key_index *index, const uint64_t *words, size_t length) {
  uint64_t descends =
      index->count > 0 && (int64_t)words[0] < (int64_t)*key_at(index, index->count - 1);
  for (size_t row = 1; row < length; row++) {
    descends |= (int64_t)words[row] < (int64_t)words[row - 1];
  }
  return descends == 0;
}

/* The first key that may come again, if first words go on ascending. Gives 0 unless leaving out the
 * earlier keys would save much. */
static size_t first_open_key(const pm_key_index *index) {
  if (index->has_descended || index->count < MANY_KEYS) {
    return 0;
  }
  const uint64_t latest = *key_at(index, index->count - 1);
  size_t first = index->count - 1;
  while (first > 0 && *key_at(index, first - 1) == latest) {
    first--;
  }
  return index->count - first <= index->count / 8 ? first : 0;
}

static void find_ascending(uint32_t *out, pm_key_index *index, const uint64_t *words,
                           size_t length) {
  uint64_t *keys = key_at(index, 0);
  size_t count = index->count;
  uint64_t previous = count > 0 ? keys[count - 1] : ~words[0];
  for (size_t row = 0; row < length; row++) {
    const uint64_t word = words[row];
    keys[count] = word;
    count += word != previous;
    out[row] = (uint32_t)count - 1;
    previous = word;
  }
  index->count = count;
}

/* ---- The direct array ---- */

/* Adds one word's coordinates to the positions that the earlier words gave. Returns whether all the
 * words are in the range. */
PM_ALSO_COMPILE_FOR("avx2")
static bool add_coordinates(uint32_t *restrict cells, const uint64_t *restrict words, size_t length,
                            pm_key_range range, uint64_t null_word) {
  const uint32_t side = (uint32_t)range.count + 1;
  uint64_t outside = 0;
  for (size_t row = 0; row < length; row++) {
    const uint64_t has_value = words[row] != null_word ? UINT64_MAX : 0;
    const uint64_t offset = words[row] - range.first;
    /* The top bit is set unless the offset is from 0 to count - 1. */
    outside |= (offset | (range.count - 1 - offset)) & has_value;
    cells[row] = cells[row] * side + (uint32_t)((offset + 1) & has_value);
  }
  return outside >> 63 == 0;
}

static bool locate_cells(uint32_t *cells, const pm_key_index *index, word_columns words,
                         size_t length) {
  memset(cells, 0, length * sizeof *cells);
  for (size_t k = 0; k < index->width; k++) {
    if (!add_coordinates(cells, words[k], length, index->ranges[k], index->null_word)) {
      return false;
    }
  }
  return true;
}

/* Replaces each row's cell position with its key's number. */
static void find_direct(uint32_t *rows, pm_key_index *index, word_columns words, size_t length) {
  uint32_t *cells = index->cells;
  const bool is_cached = index->cell_count * sizeof *cells <= CACHED_BYTES;
  const size_t prefetched = is_cached ? 0 : length - PM_MIN(length, (size_t)2 * PM_PREFETCH_ROWS);
#pragma GCC unroll 4
  for (size_t row = 0; row < length; row++) {
    if (row < prefetched) {
      __builtin_prefetch(&cells[rows[row + (size_t)2 * PM_PREFETCH_ROWS]]);
    }
    uint32_t *cell = &cells[rows[row]];
    if (__builtin_expect(*cell == 0, 0)) {
      *cell = add_key(index, words, row, index->width) + 1;
    }
    rows[row] = *cell - 1;
  }
}

/* The smallest and largest of some words, as signed numbers. With no words, `low` is above `high`.
 */
typedef struct extent {
  int64_t low;
  int64_t high;
} extent;

static extent extend(extent seen, const uint64_t *words, size_t count, size_t stride,
                     uint64_t null_word) {
  for (size_t i = 0; i < count; i++) {
    const uint64_t word = words[i * stride];
    if (word != null_word) {
      seen.low = PM_MIN(seen.low, (int64_t)word);
      seen.high = PM_MAX(seen.high, (int64_t)word);
    }
  }
  return seen;
}

/* Gives a range for word k that holds the stored keys and the frame's. A side that has to move gets
 * a margin, which is the range's size divided by `divisor`. The count saturates at 2^32. */
static pm_key_range widen_range(const pm_key_index *index, size_t k, const uint64_t *words,
                                size_t length, uint64_t divisor) {
  const pm_key_range too_wide = {0, UINT64_C(1) << 32};
  const pm_key_range range = index->ranges[k];
  extent old = {INT64_MAX, INT64_MIN};
  if (index->method != PM_KEYS_DIRECT) {
    old = extend(old, key_at(index, 0) + k, index->count, index->width, index->null_word);
  } else if (range.count > 0) {
    old = (extent){(int64_t)range.first, (int64_t)(range.first + range.count - 1)};
  }
  const extent needed = extend(old, words, length, 1, index->null_word);
  if (needed.low > needed.high) {
    return (pm_key_range){0, 0};
  }
  const uint64_t distance = (uint64_t)needed.high - (uint64_t)needed.low;
  if (distance >= too_wide.count) {
    return too_wide;
  }
  const pm_int128 margin = index->method == PM_KEYS_DIRECT ? distance / divisor : 0;
  const pm_int128 low = PM_MAX(needed.low - (needed.low < old.low ? margin : 0), INT64_MIN);
  const pm_int128 high = PM_MIN(needed.high + (needed.high > old.high ? margin : 0), INT64_MAX);
  return (pm_key_range){(uint64_t)low, (uint64_t)PM_MIN(high - low + 1, too_wide.count)};
}

/* Fills `ranges`, and returns the number of cells that they need, or 0 if that is too many. */
static size_t plan_ranges(pm_key_range *ranges, const pm_key_index *index, word_columns words,
                          size_t length, uint64_t divisor) {
  const size_t most = PM_MIN(index->most_cells, FREE_CELLS + CELLS_PER_KEY * index->count);
  uint64_t cell_count = 1;
  for (size_t k = 0; k < index->width; k++) {
    ranges[k] = widen_range(index, k, words[k], length, divisor);
    cell_count *= ranges[k].count + 1;
    if (cell_count > most) {
      return 0;
    }
  }
  return cell_count;
}

static void release_tables(pm_key_index *index) {
  free(index->cells);
  index->cells = NULL;
  index->cell_count = 0;
  pm_hash_index_release(&index->hashed);
  index->first_hashed = 0;
}

static paimon_status build_direct(pm_key_index *index, size_t cell_count, paimon_error *err) {
  release_tables(index);
  PM_ALLOCATED(index->cells = calloc(cell_count, sizeof *index->cells));
  if (index->count >= cell_count / 256) {
    pm_advise_huge_pages(index->cells, cell_count * sizeof *index->cells);
  }
  index->cell_count = cell_count;
  index->method = PM_KEYS_DIRECT;
  for (size_t number = 0; number < index->count; number++) {
    const uint64_t *key = key_at(index, number);
    size_t cell = 0;
    for (size_t k = 0; k < index->width; k++) {
      const pm_key_range range = index->ranges[k];
      cell = cell * (range.count + 1) + (key[k] == index->null_word ? 0 : key[k] - range.first + 1);
    }
    index->cells[cell] = (uint32_t)number + 1;
  }
  return PAIMON_OK;
}

/* ---- Hashing ---- */

/* Hashes the keys from `first` on, and leaves room for `extra` more. */
static paimon_status build_hashed(pm_key_index *index, size_t first, size_t extra,
                                  paimon_error *err) {
  release_tables(index);
  if (index->hashes == NULL) {
    PM_ALLOCATED(index->hashes = malloc(PM_FRAME_ROWS * sizeof *index->hashes));
  }
  PM_TRY(pm_hash_index_reserve(&index->hashed, index->count - first + extra, err));
  index->method = PM_KEYS_HASHED;
  index->first_hashed = first;
  for (size_t number = first; number < index->count; number++) {
    uint64_t hash = index->seed;
    for (size_t k = 0; k < index->width; k++) {
      hash = pm_hash_mix(hash, key_at(index, number)[k]);
    }
    pm_hash_index_add(&index->hashed, pm_hash_entry(hash, number));
  }
  return PAIMON_OK;
}

static inline bool is_key_of_row(const uint64_t *key, word_columns words, size_t row,
                                 size_t width) {
  uint64_t difference = 0;
#pragma GCC unroll 4
  for (size_t k = 0; k < width; k++) {
    difference |= key[k] ^ words[k][row];
  }
  return difference == 0;
}

/* Callers pass common widths as constants, so that the loops over words are unrolled. */
__attribute__((always_inline)) static inline void find_hashed_of_width(
    uint32_t *restrict out, pm_key_index *index, word_columns words, size_t length, size_t width) {
  uint64_t *restrict hashes = index->hashes;
  const uint64_t seed = index->seed;
  for (size_t row = 0; row < length; row++) {
    uint64_t hash = seed;
#pragma GCC unroll 4
    for (size_t k = 0; k < width; k++) {
      hash = pm_hash_mix(hash, words[k][row]);
    }
    hashes[row] = hash;
  }
  const pm_hash_index table = index->hashed;
  const uint64_t *keys = key_at(index, 0);
  const bool is_cached = table.capacity * sizeof *table.entries <= CACHED_BYTES;
  const size_t prefetched = is_cached ? 0 : length - PM_MIN(length, (size_t)2 * PM_PREFETCH_ROWS);
  for (size_t row = 0; row < length; row++) {
    if (row < prefetched) {
      /* First a row's entry is fetched, and some rows later the key that the entry leads to. */
      __builtin_prefetch(&table.entries[hashes[row + (size_t)2 * PM_PREFETCH_ROWS] >> table.shift]);
      const uint64_t hash = hashes[row + PM_PREFETCH_ROWS];
      const uint64_t entry = table.entries[hash >> table.shift];
      const size_t end = (size_t)(uint32_t)entry * pm_entry_has_hash(entry, hash) * width;
      __builtin_prefetch(keys + end - (end > 0));
    }
    const uint64_t hash = hashes[row];
    for (size_t at = hash >> table.shift;; at = (at + 1) & (table.capacity - 1)) {
      const uint64_t entry = table.entries[at];
      if (entry == 0) {
        out[row] = add_key(index, words, row, width);
        table.entries[at] = pm_hash_entry(hash, out[row]);
        break;
      }
      if (pm_entry_has_hash(entry, hash) &&
          is_key_of_row(keys + pm_entry_number(entry) * width, words, row, width)) {
        out[row] = pm_entry_number(entry);
        break;
      }
    }
  }
}

static void find_hashed(uint32_t *out, pm_key_index *index, word_columns words, size_t length) {
  if (index->width == 1) {
    find_hashed_of_width(out, index, words, length, 1);
  } else if (index->width == 2) {
    find_hashed_of_width(out, index, words, length, 2);
  } else if (index->width == 3) {
    find_hashed_of_width(out, index, words, length, 3);
  } else {
    find_hashed_of_width(out, index, words, length, index->width);
  }
}

/* ---- Choosing the method ---- */

/* Makes a direct array or a hash table that has room for the frame's keys. */
static paimon_status make_room(pm_key_index *index, word_columns words, size_t length,
                               paimon_error *err) {
  const size_t first_open = first_open_key(index);
  if (first_open > 0) {
    const size_t extra = index->count - first_open + (size_t)3 * PM_FRAME_ROWS / 2;
    return build_hashed(index, first_open, extra, err);
  }
  if (index->ranges == NULL) {
    /* The second half is for planning. */
    PM_ALLOCATED(index->ranges = calloc(2 * index->width, sizeof *index->ranges));
  }
  pm_key_range *planned = index->ranges + index->width;
  size_t cell_count = plan_ranges(planned, index, words, length, 2);
  if (cell_count == 0 && index->method == PM_KEYS_DIRECT) {
    cell_count = plan_ranges(planned, index, words, length, 8);
  }
  if (cell_count > 0) {
    memcpy(index->ranges, planned, index->width * sizeof *planned);
    return build_direct(index, cell_count, err);
  }
  if (index->method == PM_KEYS_HASHED && index->first_hashed == 0) {
    return pm_hash_index_reserve(&index->hashed, index->count + length, err);
  }
  return build_hashed(index, 0, length, err);
}

/* Finds the keys with the present method. Returns false, having added none, if it cannot. */
static bool try_to_find(uint32_t *out, pm_key_index *index, word_columns words, size_t length) {
  switch (index->method) {
    case PM_KEYS_ASCENDING:
      if (index->width > 1 || index->has_descended) {
        return false;
      }
      find_ascending(out, index, words[0], length);
      return true;
    case PM_KEYS_DIRECT:
      if (!locate_cells(out, index, words, length)) {
        return false;
      }
      find_direct(out, index, words, length);
      return true;
    default:
      if ((index->first_hashed > 0 && index->has_descended) ||
          pm_hash_index_capacity(index->count - index->first_hashed + length) >
              index->hashed.capacity) {
        return false;
      }
      find_hashed(out, index, words, length);
      return true;
  }
}

paimon_status pm_key_index_find(uint32_t *out, pm_key_index *index, const uint64_t *const *words,
                                size_t length, paimon_error *err) {
  const size_t key_size = index->width * sizeof(uint64_t);
  PM_TRY(pm_large_buffer_reserve(&index->keys, length * key_size, err));
  index->has_descended = index->has_descended || !keys_ascend(index, words[0], length);
  while (!try_to_find(out, index, words, length)) {
    PM_TRY(make_room(index, words, length, err));
  }
  index->keys.size = index->count * key_size;
  return PAIMON_OK;
}

paimon_status pm_key_index_append(uint32_t *out, pm_key_index *index, const uint64_t *const *words,
                                  size_t length, paimon_error *err) {
  PM_ALLOCATED(pm_buffer_extend(&index->keys, length * index->width * sizeof(uint64_t)));
  for (size_t row = 0; row < length; row++) {
    out[row] = add_key(index, words, row, index->width);
  }
  return PAIMON_OK;
}

bool pm_key_index_bounds(int64_t *low, int64_t *high, const pm_key_index *index) {
  if (index->method == PM_KEYS_DIRECT && index->ranges[0].count > 0) {
    *low = (int64_t)index->ranges[0].first;
    *high = (int64_t)(index->ranges[0].first + index->ranges[0].count - 1);
    return true;
  }
  if (index->count == 0 || index->has_descended) {
    return false;
  }
  *low = (int64_t)*key_at(index, 0);
  *high = (int64_t)*key_at(index, index->count - 1);
  return true;
}

size_t pm_key_index_size(const pm_key_index *index) {
  const size_t count = index->count + PM_MIN(index->count, (size_t)PM_FRAME_ROWS);
  /* Any other method may have to give way to hashing with the next frame. */
  return index->keys.size + PM_MAX(index->cell_count * sizeof *index->cells,
                                   pm_hash_index_size(&index->hashed, count));
}

void pm_key_index_release(pm_key_index *index) {
  release_tables(index);
  pm_buffer_release(&index->keys);
  free(index->ranges);
  free(index->hashes);
  *index = (pm_key_index){.width = index->width,
                          .seed = index->seed,
                          .null_word = index->null_word,
                          .most_cells = index->most_cells};
}
