/* Turns the keys of a join's collected side into a predicate for the scan of its other side.
 *
 * A few keys become a list of points. Otherwise the predicate is their range, and a test of a
 * bitmap unless they fill most of that range. The bitmap has a bit for each value in the range if
 * that is affordable, and is a Bloom filter if not. */
#include "engine/base/os/system.h"
#include "engine/base/unique.h"
#include "engine/exec/join/join.h"
#include "engine/exec/join/key_words.h"
#include "engine/exec/source.h"

enum {
  FEW_INTEGERS = 8,
  FEW_STRINGS = 1024,
  /* Up to this many integers are also kept in order, to rule out pages between them. */
  MOST_SORTED_KEYS = 4096,
  /* An exact bitmap is used if it takes no more than one of these. */
  SMALL_BITMAP_BYTES = 1 << 20,
  BITMAP_BYTES_PER_ROW = 32,
  BLOOM_ROWS_PER_WORD = 4,
  /* A predicate may outlive the query and its memory budget, so its size has a fixed limit. */
  MOST_BYTES = 8 << 20,
};

typedef struct key_test {
  pm_value_test base;
  bool is_of_strings;
  pm_key_range range; /* Of an exact bitmap, which has a clear bit after the range. */
  uint64_t seed;      /* Of a Bloom filter. */
  int64_t *sorted;    /* May be NULL. */
  size_t sorted_count;
  size_t word_count;
  uint64_t words[];
} key_test;

static void key_test_clear(void *self) {
  free(((key_test *)self)->sorted);
}

/* ---- Testing ---- */

static inline bool bitmap_has(const uint64_t *words, pm_key_range range, int64_t value) {
  const uint64_t offset = PM_MIN((uint64_t)value - (uint64_t)range.least, range.span + 1);
  return (words[offset / 64] & UINT64_C(1) << (offset % 64)) != 0;
}

#define TEST_BITMAP(type)                                              \
  _Pragma("GCC unroll 4") for (size_t row = 0; row < length; row++) {  \
    mask[row] = bitmap_has(words, range, ((const type *)values)[row]); \
  }

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void evaluate_bitmap(uint8_t *restrict mask, const pm_value_test *self,
                            const paimon_vector *vector) {
  const uint64_t *words = ((const key_test *)self)->words;
  const pm_key_range range = ((const key_test *)self)->range;
  const void *values = vector->values;
  const size_t length = vector->length;
  if (vector->layout == PAIMON_LAYOUT_INT64) {
    TEST_BITMAP(int64_t)
  } else if (vector->layout == PAIMON_LAYOUT_INT32) {
    TEST_BITMAP(int32_t)
  } else {
    for (size_t row = 0; row < length; row++) {
      mask[row] = bitmap_has(words, range, (int64_t)pm_vector_integer(vector, row));
    }
  }
}

static bool bitmap_accepts(const pm_value_test *self, const pm_value *value) {
  const key_test *test = (const key_test *)self;
  return bitmap_has(test->words, test->range, (int64_t)value->integer);
}

/* A key sets three bits in one word of the Bloom filter, so a test reads memory once. */
static inline uint64_t bloom_bits(uint64_t hash) {
  return UINT64_C(1) << (hash % 64) | UINT64_C(1) << (hash / 64 % 64) |
         UINT64_C(1) << (hash / 4096 % 64);
}

static inline size_t bloom_word(const key_test *test, uint64_t hash) {
  return (size_t)(((hash >> 32) * test->word_count) >> 32);
}

static inline bool bloom_has(const key_test *test, uint64_t hash) {
  return (~test->words[bloom_word(test, hash)] & bloom_bits(hash)) == 0;
}

static inline uint64_t hash_of_row(const key_test *test, const paimon_vector *vector, size_t row) {
  return test->is_of_strings ? pm_hash_of_bytes(pm_vector_bytes(vector, row), test->seed)
                             : pm_hash_mix(test->seed, (uint64_t)pm_vector_integer(vector, row));
}

PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static void evaluate_bloom(uint8_t *restrict mask, const pm_value_test *self,
                           const paimon_vector *vector) {
  const key_test *test = (const key_test *)self;
  for (size_t row = 0; row < vector->length; row++) {
    mask[row] = bloom_has(test, hash_of_row(test, vector, row));
  }
}

static bool bloom_accepts(const pm_value_test *self, const pm_value *value) {
  const key_test *test = (const key_test *)self;
  return bloom_has(test, test->is_of_strings ? pm_hash_of_bytes(value->bytes, test->seed)
                                             : pm_hash_mix(test->seed, (uint64_t)value->integer));
}

static bool has_key_between(const pm_value_test *self, const pm_value *min, const pm_value *max) {
  const key_test *test = (const key_test *)self;
  size_t first = 0;
  for (size_t end = test->sorted_count; first < end;) {
    const size_t middle = first + (end - first) / 2;
    if (test->sorted[middle] < min->integer) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first < test->sorted_count && test->sorted[first] <= max->integer;
}

/* ---- Making ---- */

/* The values of one variable in collected frames. */
typedef struct keys {
  pm_frames frames;
  size_t variable;
  size_t rows;
} keys;

static const paimon_vector *column_of(const keys *k, size_t frame) {
  return k->frames.items[frame]->children[k->variable];
}

static key_test *key_test_new(size_t word_count) {
  key_test *test = pm_object_new(sizeof *test + word_count * sizeof *test->words, key_test_clear);
  if (test != NULL) {
    test->word_count = word_count;
  }
  return test;
}

/* Sets the bit of each key, and returns the number of distinct keys. */
PM_ALSO_COMPILE_FOR("arch=x86-64-v3")
static size_t fill_bitmap(key_test *test, const keys *k) {
  const uint64_t least = (uint64_t)test->range.least;
  for (size_t f = 0; f < k->frames.count; f++) {
    const paimon_vector column = *column_of(k, f);
    for (size_t row = 0; row < column.length; row++) {
      if (!pm_vector_is_null(&column, row)) {
        const uint64_t offset = PM_VALUES(&column, uint64_t)[row] - least;
        test->words[offset / 64] |= UINT64_C(1) << (offset % 64);
      }
    }
  }
  size_t distinct = 0;
  for (size_t i = 0; i < test->word_count; i++) {
    distinct += (size_t)__builtin_popcountll(test->words[i]);
  }
  return distinct;
}

/* `*out` is NULL if there are too many keys. */
static paimon_status make_bloom(key_test **out, const keys *k, paimon_error *err) {
  const size_t word_count = k->rows / BLOOM_ROWS_PER_WORD + 8;
  *out = NULL;
  if (word_count > MOST_BYTES / sizeof(uint64_t)) {
    return PAIMON_OK;
  }
  key_test *test = *out = key_test_new(word_count);
  PM_ALLOCATED(test);
  test->base.evaluate = evaluate_bloom;
  test->base.accepts = bloom_accepts;
  test->is_of_strings = column_of(k, 0)->layout == PAIMON_LAYOUT_BYTES;
  test->seed = pm_random();
  for (size_t f = 0; f < k->frames.count; f++) {
    const paimon_vector *column = column_of(k, f);
    for (size_t row = 0; row < column->length; row++) {
      const uint64_t hash = hash_of_row(test, column, row);
      test->words[bloom_word(test, hash)] |= pm_vector_is_null(column, row) ? 0 : bloom_bits(hash);
    }
  }
  return PAIMON_OK;
}

static paimon_status keep_sorted(key_test *test, const keys *k, paimon_error *err) {
  PM_ALLOCATED(test->sorted = malloc(k->rows * sizeof *test->sorted));
  for (size_t f = 0; f < k->frames.count; f++) {
    const paimon_vector *column = column_of(k, f);
    for (size_t row = 0; row < column->length; row++) {
      if (!pm_vector_is_null(column, row)) {
        test->sorted[test->sorted_count++] = PM_VALUES(column, int64_t)[row];
      }
    }
  }
  qsort(test->sorted, test->sorted_count, sizeof *test->sorted, pm_order_int64);
  test->base.may_accept = has_key_between;
  return PAIMON_OK;
}

/* `*out` is NULL if a test would not pay. The caller releases it, even on failure. */
static paimon_status make_integer_test(key_test **out, const keys *k, pm_key_range range,
                                       paimon_error *err) {
  const uint64_t word_count = range.span / 64 + 2;
  const size_t affordable = PM_MAX(k->rows * BITMAP_BYTES_PER_ROW, (size_t)SMALL_BITMAP_BYTES);
  if (word_count > PM_MIN(affordable, (size_t)MOST_BYTES) / sizeof(uint64_t)) {
    PM_TRY(make_bloom(out, k, err));
  } else {
    key_test *test = *out = key_test_new(word_count);
    PM_ALLOCATED(test);
    test->base.evaluate = evaluate_bitmap;
    test->base.accepts = bitmap_accepts;
    test->base.implies_intervals = true;
    test->range = range;
    if (fill_bitmap(test, k) > range.span - range.span / 4) {
      pm_release(test);
      *out = NULL;
    }
  }
  return *out != NULL && k->rows <= MOST_SORTED_KEYS ? keep_sorted(*out, k, err) : PAIMON_OK;
}

/* Makes `leaf` the set of exactly the keys. */
static paimon_status make_points(const pm_predicate **out, pm_arena *arena, const keys *k,
                                 pm_leaf leaf, paimon_error *err) {
  pm_interval *points = calloc(k->rows + 1, sizeof *points);
  PM_ALLOCATED(leaf.intervals = points);
  for (size_t f = 0; f < k->frames.count; f++) {
    for (size_t row = 0; row < column_of(k, f)->length; row++) {
      const pm_value value = pm_vector_get(column_of(k, f), row);
      points[leaf.interval_count] = (pm_interval){value, value, false};
      leaf.interval_count += !value.null;
    }
  }
  const paimon_status status = pm_predicate_leaf(out, arena, &leaf, err);
  free(points);
  return status;
}

/* Finds the least and the greatest string. Returns false if all are NULL. */
static bool string_range(pm_interval *out, const keys *k) {
  *out = (pm_interval){PM_NULL_VALUE, PM_NULL_VALUE, false};
  for (size_t f = 0; f < k->frames.count; f++) {
    for (size_t row = 0; row < column_of(k, f)->length; row++) {
      const pm_value value = pm_vector_get(column_of(k, f), row);
      if (!value.null && (out->low.null || pm_slice_compare(value.bytes, out->low.bytes) < 0)) {
        out->low = value;
      }
      if (!value.null && (out->high.null || pm_slice_compare(value.bytes, out->high.bytes) > 0)) {
        out->high = value;
      }
    }
  }
  return !out->low.null;
}

paimon_status pm_key_predicate(const pm_predicate **out, pm_arena *arena, pm_operator *collect,
                               size_t key, size_t position, const paimon_type *type,
                               paimon_error *err) {
  const bool is_string = type->layout == PAIMON_LAYOUT_BYTES;
  keys k = {.variable = key, .rows = pm_collect_rows(collect)};
  k.frames.count = pm_collect_frames(&k.frames.items, collect);
  pm_leaf leaf = {.column = position, .layout = type->layout};
  *out = NULL;
  if (!is_string && (!pm_layout_is_integer(type->layout) || type->layout == PAIMON_LAYOUT_INT128)) {
    return PAIMON_OK;
  }
  if (k.rows <= (is_string ? FEW_STRINGS : FEW_INTEGERS)) {
    return make_points(out, arena, &k, leaf, err);
  }
  pm_interval interval = {0};
  pm_key_range range;
  key_test *test = NULL;
  paimon_status status;
  leaf.intervals = &interval;
  if (is_string && string_range(&interval, &k)) {
    leaf.interval_count = 1;
    PM_STEP(make_bloom(&test, &k, err));
  } else if (!is_string && pm_key_range_of(&range, k.frames, key)) {
    leaf.interval_count = 1;
    interval.low.integer = range.least;
    interval.high.integer = (pm_int128)range.least + range.span;
    PM_STEP(make_integer_test(&test, &k, range, err));
  }
  leaf.test = test != NULL ? &test->base : NULL;
  PM_STEP(pm_predicate_leaf(out, arena, &leaf, err));

done:
  pm_release(test);
  return status;
}
