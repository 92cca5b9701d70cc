#include "engine/write/files/column_stats.h"

#include "engine/data/text/parse.h"
#include "engine/meta/binary_row.h"

enum { LOW, HIGH };

paimon_status pm_stats_mode_parse(int32_t *out, const char *text, paimon_error *err) {
  static const char truncate[] = "truncate(";
  const size_t head = sizeof truncate - 1;
  const pm_slice mode = pm_trim(pm_slice_of(text));
  int64_t length;
  if (pm_same_word(mode, "none")) {
    *out = PM_STATS_NONE;
  } else if (pm_same_word(mode, "counts")) {
    *out = PM_STATS_COUNTS;
  } else if (pm_same_word(mode, "full")) {
    *out = PM_STATS_FULL;
  } else if (mode.size > head && pm_same_word((pm_slice){mode.data, head}, truncate) &&
             mode.data[mode.size - 1] == ')' &&
             pm_parse_int64(&length, (pm_slice){mode.data + head, mode.size - head - 1}) &&
             length > 0 && length <= INT32_MAX) {
    *out = (int32_t)length;
  } else {
    return pm_invalid(err, "the stats mode '%s' is not none, counts, truncate(n) or full", text);
  }
  return PAIMON_OK;
}

#define INTEGER_BOUNDS(type)                      \
  do {                                            \
    const type *values = vector->values;          \
    type low = values[0];                         \
    type high = low;                              \
    for (size_t i = 1; i < vector->length; i++) { \
      low = PM_MIN(low, values[i]);               \
      high = PM_MAX(high, values[i]);             \
    }                                             \
    out[LOW] = (pm_value){.integer = low};        \
    out[HIGH] = (pm_value){.integer = high};      \
  } while (0)

static inline bool bytes_before(pm_slice a, pm_slice b) {
  if (a.size > 0 && b.size > 0 && a.data[0] != b.data[0]) {
    return a.data[0] < b.data[0];
  }
  return (a.size > 1 || b.size != a.size) && pm_slice_compare(a, b) < 0;
}

/* In this function and the next, `first` is the first row that is not NULL. */
static void bytes_bounds(pm_value *out, const paimon_vector *vector, size_t first) {
  pm_slice low = pm_vector_bytes(vector, first);
  pm_slice high = low;
  for (size_t i = first + 1; i < vector->length; i++) {
    if (!pm_vector_is_null(vector, i)) {
      const pm_slice value = pm_vector_bytes(vector, i);
      if (bytes_before(value, low)) {
        low = value;
      } else if (bytes_before(high, value)) {
        high = value;
      }
    }
  }
  out[LOW] = (pm_value){.bytes = low};
  out[HIGH] = (pm_value){.bytes = high};
}

static void number_bounds(pm_value *out, const paimon_vector *vector, size_t first) {
  const bool real = pm_layout_is_real(vector->layout);
  out[LOW] = out[HIGH] = pm_vector_get(vector, first);
  for (size_t i = first + 1; i < vector->length; i++) {
    if (pm_vector_is_null(vector, i)) {
      continue;
    }
    if (real) {
      const double value = pm_vector_real(vector, i);
      out[LOW].real = pm_real_compare(value, out[LOW].real) < 0 ? value : out[LOW].real;
      out[HIGH].real = pm_real_compare(value, out[HIGH].real) > 0 ? value : out[HIGH].real;
    } else {
      const pm_int128 value = pm_vector_integer(vector, i);
      out[LOW].integer = PM_MIN(value, out[LOW].integer);
      out[HIGH].integer = PM_MAX(value, out[HIGH].integer);
    }
  }
}

static void find_bounds(pm_value *out, const paimon_vector *vector, size_t nulls) {
  size_t first = 0;
  while (pm_vector_is_null(vector, first)) {
    first++;
  }
  if (vector->layout == PAIMON_LAYOUT_BYTES) {
    bytes_bounds(out, vector, first);
  } else if (nulls == 0 && vector->layout == PAIMON_LAYOUT_INT32) {
    INTEGER_BOUNDS(int32_t);
  } else if (nulls == 0 && vector->layout == PAIMON_LAYOUT_INT64) {
    INTEGER_BOUNDS(int64_t);
  } else {
    number_bounds(out, vector, first);
  }
}

paimon_status pm_column_stats_widen(pm_column_stats *stats, paimon_layout layout,
                                    const pm_value found[2], paimon_error *err) {
  for (int side = LOW; side <= HIGH; side++) {
    const int order = pm_value_compare(layout, &found[side], &stats->bounds[side]);
    if (stats->has_bounds && (side == LOW ? order >= 0 : order <= 0)) {
      continue;
    }
    stats->bounds[side] = found[side];
    if (layout == PAIMON_LAYOUT_BYTES) {
      stats->bytes[side].size = 0;
      pm_buffer_append(&stats->bytes[side], found[side].bytes.data, found[side].bytes.size);
      stats->bounds[side].bytes = pm_buffer_slice(&stats->bytes[side]);
      PM_TRY(pm_buffer_check(&stats->bytes[side], err));
    }
  }
  stats->has_bounds = true;
  return PAIMON_OK;
}

paimon_status pm_column_stats_add(pm_column_stats *stats, const paimon_vector *vector, bool bounds,
                                  paimon_error *err) {
  const size_t nulls = vector->validity == NULL
                           ? 0
                           : vector->length - pm_bits_count(vector->validity, vector->length);
  stats->nulls += (int64_t)nulls;
  if (!bounds || nulls == vector->length || vector->layout >= PAIMON_LAYOUT_LIST) {
    return PAIMON_OK;
  }
  pm_value found[2];
  find_bounds(found, vector, nulls);
  return pm_column_stats_widen(stats, vector->layout, found, err);
}

void pm_column_stats_release(pm_column_stats *stats) {
  pm_buffer_release(&stats->bytes[LOW]);
  pm_buffer_release(&stats->bytes[HIGH]);
  *stats = (pm_column_stats){0};
}

/* Turns a prefix into an upper bound for all values that start with it, by incrementing the last
 * byte or character that allows it. Returns the new size, or 0 if none does. */
static size_t raise_prefix(uint8_t *bytes, size_t size, bool is_text) {
  while (size > 0) {
    uint8_t *last = &bytes[size - 1];
    if (is_text ? *last != 0x7F && *last != 0xBF : *last != 0xFF) {
      ++*last;
      if (!is_text || pm_utf8_valid_prefix((pm_slice){bytes, size}) == size) {
        return size;
      }
    }
    do {
      size--;
    } while (is_text && size > 0 && (bytes[size] & 0xC0) == 0x80);
  }
  return 0;
}

static size_t prefix_size(pm_slice bytes, size_t length, bool is_text) {
  return is_text ? pm_utf8_take(bytes, &length) : PM_MIN(bytes.size, length);
}

static paimon_status truncate_bounds(pm_value *low, pm_value *high, pm_arena *arena, size_t length,
                                     bool is_text, paimon_error *err) {
  low->bytes.size = prefix_size(low->bytes, length, is_text);
  const size_t size = prefix_size(high->bytes, length, is_text);
  if (size < high->bytes.size) {
    uint8_t *copy = pm_arena_copy(arena, high->bytes.data, size);
    PM_ALLOCATED(copy);
    high->bytes = (pm_slice){copy, raise_prefix(copy, size, is_text)};
    low->null = high->null = high->bytes.size == 0;
  }
  return PAIMON_OK;
}

static paimon_status make_row(pm_slice *out, pm_arena *arena, const paimon_type *row,
                              const pm_value *values, paimon_error *err) {
  pm_buffer bytes = {0};
  pm_row_encode(&bytes, row, values);
  *out = (pm_slice){bytes.failed ? NULL : pm_arena_copy(arena, bytes.data, bytes.size), bytes.size};
  pm_buffer_release(&bytes);
  PM_ALLOCATED(out->data);
  return PAIMON_OK;
}

paimon_status pm_stats_encode(pm_stats *out, pm_arena *arena, const paimon_type *row,
                              const pm_column_stats *stats, const size_t *columns,
                              const int32_t *modes, paimon_error *err) {
  const size_t count = row->field_count;
  pm_value *lows = PM_NEW(arena, pm_value, 2 * count);
  int64_t *nulls = PM_NEW(arena, int64_t, count);
  PM_ALLOCATED(lows);
  PM_ALLOCATED(nulls);
  pm_value *highs = lows + count;
  for (size_t i = 0; i < count; i++) {
    const pm_column_stats *column = &stats[columns != NULL ? columns[i] : i];
    const paimon_type *type = row->fields[i].type;
    const int32_t mode = modes != NULL ? modes[i] : PM_STATS_FULL;
    const bool known = column->has_bounds && mode > PM_STATS_COUNTS;
    nulls[i] = mode == PM_STATS_NONE ? -1 : column->nulls;
    lows[i] = known ? column->bounds[LOW] : PM_NULL_VALUE;
    highs[i] = known ? column->bounds[HIGH] : PM_NULL_VALUE;
    if (known && type->layout == PAIMON_LAYOUT_BYTES) {
      PM_TRY(
          truncate_bounds(&lows[i], &highs[i], arena, (size_t)mode, pm_type_is_string(type), err));
    }
  }
  *out = (pm_stats){.null_counts = nulls, .null_count_count = count};
  PM_TRY(make_row(&out->min, arena, row, lows, err));
  return make_row(&out->max, arena, row, highs, err);
}
