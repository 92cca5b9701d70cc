#include "engine/format/parquet/write/statistics.h"

#include <math.h>

/* The lengths to which the bounds of strings are cut. */
#define INDEX_BOUND_BYTES 64
#define FOOTER_BOUND_BYTES 1024

enum { MIN, MAX };

#define COMPARE_AS(type)                  \
  {                                       \
    type left;                            \
    type right;                           \
    memcpy(&left, a.data, sizeof left);   \
    memcpy(&right, b.data, sizeof right); \
    return PM_ORDER(left, right);         \
  }

/* Here -0.0 equals 0.0. Bounds still cover both: we store -0.0 as a minimum, 0.0 as a maximum. */
static int compare(const pq_node *leaf, pm_slice a, pm_slice b) {
  switch (leaf->physical) {
    case PQ_INT32:
      COMPARE_AS(int32_t)
    case PQ_INT64:
      COMPARE_AS(int64_t)
    case PQ_FLOAT:
      COMPARE_AS(float)
    case PQ_DOUBLE:
      COMPARE_AS(double)
    case PQ_FIXED_BYTES:
      /* Only decimals have this physical type, and their first byte holds the sign. */
      return a.data[0] != b.data[0] ? (int8_t)a.data[0] - (int8_t)b.data[0]
                                    : pm_slice_compare(a, b);
    default:
      return pm_slice_compare(a, b);
  }
}

/* The bounds of one page. Bounds that are numbers point into `room`. */
typedef struct range {
  pm_slice bounds[2];
  uint8_t room[2][8];
} range;

#define FIND_RANGE(type, after_each, after_all)                  \
  {                                                              \
    type low = *(const type *)(const void *)plain;               \
    type high = low;                                             \
    for (size_t i = 0; i < count; i++) {                         \
      const type value = ((const type *)(const void *)plain)[i]; \
      low = value < low ? value : low;                           \
      high = value > high ? value : high;                        \
      (after_each);                                              \
    }                                                            \
    (after_all);                                                 \
    memcpy(out->room[MIN], &low, sizeof low);                    \
    memcpy(out->room[MAX], &high, sizeof high);                  \
    break;                                                       \
  }
#define FIND_INTEGER_RANGE(type) FIND_RANGE(type, (void)0, (void)0)
#define FIND_REAL_RANGE(type)               \
  FIND_RANGE(type, has_nan |= isnan(value), \
             (low = low == 0 ? -0.0F : low, high = high == 0 ? 0 : high))

/* Finds the bounds of a page of numbers. Returns false if it holds a NaN. */
static bool number_range(range *out, const pq_node *leaf, const uint8_t *plain, size_t count) {
  bool has_nan = false;
  switch (leaf->physical) {
    case PQ_INT32:
      FIND_INTEGER_RANGE(int32_t)
    case PQ_INT64:
      FIND_INTEGER_RANGE(int64_t)
    case PQ_FLOAT:
      FIND_REAL_RANGE(float)
    case PQ_DOUBLE:
      FIND_REAL_RANGE(double)
    default:
      FIND_INTEGER_RANGE(uint8_t)
  }
  out->bounds[MIN] = (pm_slice){out->room[MIN], (size_t)leaf->width};
  out->bounds[MAX] = (pm_slice){out->room[MAX], (size_t)leaf->width};
  return !has_nan;
}

static void decimal_range(range *out, const pq_node *leaf, const uint8_t *plain, size_t count) {
  const size_t width = (size_t)leaf->width;
  out->bounds[MIN] = out->bounds[MAX] = (pm_slice){plain, width};
  for (size_t i = 1; i < count; i++) {
    const pm_slice value = {plain + i * width, width};
    if (compare(leaf, value, out->bounds[MIN]) < 0) {
      out->bounds[MIN] = value;
    } else if (compare(leaf, value, out->bounds[MAX]) > 0) {
      out->bounds[MAX] = value;
    }
  }
}

/* Packs a string's first 15 bytes and its length, capped at 16, into a number. Keys that differ
 * sort as their strings do. Equal keys mean equal strings, unless those have 16 bytes or more. */
static inline pm_uint128 sort_key(pm_slice value) {
  const size_t kept = PM_MIN(value.size, (size_t)15);
  const pm_uint128 bytes =
      (pm_uint128)pm_load_be64(value.data) << 64 | pm_load_be64(value.data + 8);
  return (bytes & ~(~(pm_uint128)0 >> (8 * kept))) | PM_MIN(value.size, (size_t)16);
}

static void string_range(range *out, const uint8_t *next, size_t count) {
  pm_slice low = {next + 4, pm_load_le32(next)};
  pm_slice high = low;
  pm_uint128 low_key = sort_key(low);
  pm_uint128 high_key = low_key;
  for (size_t i = 0; i < count; i++) {
    const pm_slice value = {next + 4, pm_load_le32(next)};
    const pm_uint128 key = sort_key(value);
    next += 4 + value.size;
    const bool is_long = value.size >= 16;
    if (key < low_key || ((is_long & (key == low_key)) && pm_slice_compare(value, low) < 0)) {
      low = value;
      low_key = key;
    }
    if (key > high_key || ((is_long & (key == high_key)) && pm_slice_compare(value, high) > 0)) {
      high = value;
      high_key = key;
    }
  }
  out->bounds[MIN] = low;
  out->bounds[MAX] = high;
}

/* Shortens a bound to at most `limit` bytes, in `room`. See pm_bound_prefix. */
static pm_slice shorten(uint8_t *room, size_t limit, const pq_node *leaf, pm_slice bound,
                        int side) {
  const size_t size = pm_bound_prefix(bound, limit, leaf->logical == PQ_STRING, side == MAX);
  if (size == 0) {
    return bound;
  }
  memcpy(room, bound.data, size);
  if (side == MAX) {
    room[size - 1]++;
  }
  return (pm_slice){room, size};
}

static void replace(pm_buffer *buffer, pm_slice value) {
  buffer->size = 0;
  pm_buffer_append(buffer, value.data, value.size);
}

static void add_bound(pq_statistics *s, const pq_node *leaf, pm_slice bound, int side) {
  uint8_t room[INDEX_BOUND_BYTES];
  const pm_slice indexed = shorten(room, sizeof room, leaf, bound, side);
  bool widens = true;
  if (s->has_bounds && !s->bounds[side].failed && !s->last_bounds[side].failed) {
    const int order = compare(leaf, bound, pm_buffer_slice(&s->bounds[side]));
    const int trend = compare(leaf, indexed, pm_buffer_slice(&s->last_bounds[side]));
    widens = side == MIN ? order < 0 : order > 0;
    s->rises |= trend > 0;
    s->falls |= trend < 0;
  }
  if (widens) {
    replace(&s->bounds[side], bound);
  }
  replace(&s->last_bounds[side], indexed);
  pm_put_sized(&s->page_bounds[side], indexed);
  s->page_bounds[side].failed |= s->last_bounds[side].failed;
}

void pm_pq_statistics_add_page(pq_statistics *statistics, const pq_node *leaf, const uint8_t *plain,
                               size_t count, size_t nulls) {
  statistics->null_count += (int64_t)nulls;
  statistics->unordered |= leaf->physical == PQ_INT96;
  if (statistics->unordered) {
    return;
  }
  statistics->page_count++;
  pm_buffer_byte(&statistics->null_pages, count == 0 ? PM_THRIFT_TRUE : PM_THRIFT_FALSE);
  pm_thrift_item_integer(&statistics->null_counts, (int64_t)nulls);
  if (count == 0) {
    pm_put_sized(&statistics->page_bounds[MIN], (pm_slice){0});
    pm_put_sized(&statistics->page_bounds[MAX], (pm_slice){0});
    return;
  }
  range found;
  if (leaf->physical == PQ_BYTE_ARRAY) {
    string_range(&found, plain, count);
  } else if (leaf->physical == PQ_FIXED_BYTES) {
    decimal_range(&found, leaf, plain, count);
  } else if (!number_range(&found, leaf, plain, count)) {
    /* Write no bounds. Java sorts NaN last, and would skip rows if the maximum left NaN out. */
    statistics->unordered = true;
    return;
  }
  add_bound(statistics, leaf, found.bounds[MIN], MIN);
  add_bound(statistics, leaf, found.bounds[MAX], MAX);
  statistics->has_bounds = true;
}

void pm_pq_statistics_put(pm_thrift_output *to, const pq_statistics *statistics,
                          const pq_node *leaf) {
  pm_thrift_put_i64(to, 3, statistics->null_count);
  if (statistics->has_bounds && !statistics->unordered) {
    uint8_t room[FOOTER_BOUND_BYTES];
    const pm_buffer *min = &statistics->bounds[MIN];
    const pm_buffer *max = &statistics->bounds[MAX];
    pm_thrift_put_bytes(to, 5, shorten(room, sizeof room, leaf, pm_buffer_slice(max), MAX));
    pm_thrift_put_bytes(to, 6, shorten(room, sizeof room, leaf, pm_buffer_slice(min), MIN));
    pm_thrift_put_flag(to, 7, max->size <= sizeof room);
    pm_thrift_put_flag(to, 8, min->size <= sizeof room);
    to->out->failed |= min->failed || max->failed;
  }
  pm_thrift_end(to);
}

void pm_pq_statistics_put_index(pm_buffer *out, const pq_statistics *statistics) {
  enum { UNORDERED, ASCENDING, DESCENDING };
  if (statistics->unordered) {
    return;
  }
  const size_t count = statistics->page_count;
  pm_thrift_output index = {out, 0};
  pm_thrift_put_items(&index, 1, PM_THRIFT_TRUE, count, &statistics->null_pages);
  pm_thrift_put_items(&index, 2, PM_THRIFT_BINARY, count, &statistics->page_bounds[MIN]);
  pm_thrift_put_items(&index, 3, PM_THRIFT_BINARY, count, &statistics->page_bounds[MAX]);
  pm_thrift_put_i32(&index, 4,
                    !statistics->falls   ? ASCENDING
                    : !statistics->rises ? DESCENDING
                                         : UNORDERED);
  pm_thrift_put_items(&index, 5, PM_THRIFT_I64, count, &statistics->null_counts);
  pm_thrift_end(&index);
}

void pm_pq_statistics_release(pq_statistics *statistics) {
  for (int side = MIN; side <= MAX; side++) {
    pm_buffer_release(&statistics->bounds[side]);
    pm_buffer_release(&statistics->last_bounds[side]);
    pm_buffer_release(&statistics->page_bounds[side]);
  }
  pm_buffer_release(&statistics->null_pages);
  pm_buffer_release(&statistics->null_counts);
}
