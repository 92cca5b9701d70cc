/* Appends rows to a vector. */
#include "engine/data/kernels/kernels.h"
#include "engine/data/vector/strings.h"

static size_t bitmap_size(size_t rows) {
  return rows / 8 + 8;
}

static paimon_status too_large(paimon_error *err) {
  return pm_unsupported(err, "one batch of a column would exceed 2 GiB or 2^31 values");
}

paimon_status pm_vector_reserve(paimon_vector *vector, size_t extra, paimon_error *err) {
  if (extra <= vector->capacity - vector->length) {
    return PAIMON_OK;
  }
  if (extra > INT32_MAX - vector->length) {
    return too_large(err);
  }
  const size_t capacity = PM_MAX(vector->length + extra, vector->capacity * 2);
  if (vector->layout != PAIMON_LAYOUT_ROW) {
    void *values =
        realloc(vector->values, (capacity + 1) * pm_layout_width(vector->layout) + PM_PADDING);
    PM_ALLOCATED(values);
    vector->values = values;
  }
  if (vector->validity != NULL) {
    const size_t old_size = bitmap_size(vector->capacity);
    uint8_t *validity = realloc(vector->validity, bitmap_size(capacity));
    PM_ALLOCATED(validity);
    memset(validity + old_size, 0xFF, bitmap_size(capacity) - old_size);
    vector->validity = validity;
  }
  vector->capacity = capacity;
  return PAIMON_OK;
}

paimon_status pm_vector_need_validity(paimon_vector *vector, paimon_error *err) {
  if (vector->validity == NULL) {
    PM_ALLOCATED(vector->validity = malloc(bitmap_size(vector->capacity)));
    memset(vector->validity, 0xFF, bitmap_size(vector->capacity));
  }
  return PAIMON_OK;
}

static bool has_offsets(const paimon_vector *vector) {
  return vector->layout == PAIMON_LAYOUT_LIST ||
         (vector->layout == PAIMON_LAYOUT_BYTES && vector->dictionary == NULL);
}

static void *end_of_values(const paimon_vector *vector) {
  return (uint8_t *)vector->values + vector->length * pm_layout_width(vector->layout);
}

/* Turns a dictionary-encoded vector into plain bytes, in place. */
static paimon_status drop_dictionary(paimon_vector *vector, paimon_error *err) {
  size_t total = 0;
  for (size_t i = 0; i < vector->length; i++) {
    total += pm_vector_is_null(vector, i) ? 0 : pm_vector_bytes(vector, i).size;
  }
  if (total > INT32_MAX) {
    return too_large(err);
  }
  PM_ALLOCATED(pm_buffer_extend(&vector->bytes, total));
  int32_t at = 0;
  for (size_t i = 0; i < vector->length; i++) {
    const pm_slice value = pm_vector_bytes(vector, i);
    PM_VALUES(vector, int32_t)[i] = at;
    if (!pm_vector_is_null(vector, i)) {
      pm_copy(vector->bytes.data + at, value.data, value.size);
      at += (int32_t)value.size;
    }
  }
  PM_VALUES(vector, int32_t)[vector->length] = at;
  pm_release(vector->dictionary);
  vector->dictionary = NULL;
  return PAIMON_OK;
}

paimon_status pm_vector_append_nulls(paimon_vector *vector, size_t count, paimon_error *err) {
  PM_TRY(pm_vector_reserve(vector, count, err));
  PM_TRY(pm_vector_need_validity(vector, err));
  if (has_offsets(vector)) {
    int32_t *offsets = end_of_values(vector);
    for (size_t i = 1; i <= count; i++) {
      offsets[i] = offsets[0];
    }
  } else if (vector->layout != PAIMON_LAYOUT_ROW) {
    memset(end_of_values(vector), 0, count * pm_layout_width(vector->layout));
  } else {
    for (size_t i = 0; i < vector->child_count; i++) {
      PM_TRY(pm_vector_append_nulls(vector->children[i], count, err));
    }
  }
  for (size_t i = 0; i < count; i++) {
    pm_bit_clear(vector->validity, vector->length++);
  }
  return PAIMON_OK;
}

paimon_status pm_vector_end_row(paimon_vector *vector, paimon_error *err) {
  PM_TRY(pm_vector_reserve(vector, 1, err));
  if (vector->layout != PAIMON_LAYOUT_ROW) {
    PM_TRY(pm_buffer_check(&vector->bytes, err));
    const size_t end =
        vector->layout == PAIMON_LAYOUT_LIST ? vector->children[0]->length : vector->bytes.size;
    if (end > INT32_MAX) {
      return too_large(err);
    }
    PM_VALUES(vector, int32_t)[vector->length + 1] = (int32_t)end;
  }
  vector->length++;
  return PAIMON_OK;
}

paimon_status pm_vector_append_bytes(paimon_vector *vector, pm_slice value, paimon_error *err) {
  if (vector->dictionary != NULL) {
    PM_TRY(drop_dictionary(vector, err));
  }
  pm_buffer_append(&vector->bytes, value.data, value.size);
  return pm_vector_end_row(vector, err);
}

paimon_status pm_vector_append(paimon_vector *vector, pm_value value, paimon_error *err) {
  if (value.null) {
    return pm_vector_append_nulls(vector, 1, err);
  }
  if (vector->layout == PAIMON_LAYOUT_BYTES) {
    return pm_vector_append_bytes(vector, value.bytes, err);
  }
  PM_TRY(pm_vector_reserve(vector, 1, err));
  if (vector->layout == PAIMON_LAYOUT_FLOAT) {
    PM_VALUES(vector, float)[vector->length] = (float)value.real;
  } else {
    /* This stores 16 bytes whatever the width. The low bytes come first, and the rest land in
     * unused slots or in the padding. */
    memcpy(end_of_values(vector), &value.integer, sizeof value.integer);
  }
  vector->length++;
  return PAIMON_OK;
}

static paimon_status prepare(paimon_vector *vector, const paimon_vector *from, size_t count,
                             paimon_error *err) {
  PM_TRY(pm_vector_reserve(vector, count, err));
  if (vector->dictionary != NULL && vector->dictionary != from->dictionary) {
    PM_TRY(drop_dictionary(vector, err));
  }
  return from->validity == NULL ? PAIMON_OK : pm_vector_need_validity(vector, err);
}

/* Copies the strings in rows `start + rows[i]` of `from`, or `start + i` if `rows` is NULL. */
static paimon_status copy_strings(paimon_vector *vector, const paimon_vector *from, size_t start,
                                  const uint32_t *rows, size_t count, paimon_error *err) {
  pm_slice values[PM_STRING_STEP];
  for (size_t done = 0, step; done < count; done += step) {
    step = PM_MIN(count - done, (size_t)PM_STRING_STEP);
    for (size_t i = 0; i < step; i++) {
      values[i] = pm_string_at(from, start + (rows != NULL ? rows[done + i] : done + i));
    }
    PM_TRY(pm_strings_store(vector, vector->length + done, values, step, count - done - step, err));
  }
  return PAIMON_OK;
}

/* Copies consecutive string or list rows of `from` into the rows of `vector` from `at` on. */
static paimon_status copy_spans(paimon_vector *vector, size_t at, const paimon_vector *from,
                                size_t start, size_t count, paimon_error *err) {
  const int32_t *source = PM_VALUES(from, int32_t) + start;
  int32_t *target = PM_VALUES(vector, int32_t) + at;
  const size_t size = (size_t)(source[count] - source[0]);
  if (size > (size_t)(INT32_MAX - target[0])) {
    return too_large(err);
  }
  const int32_t shift = target[0] - source[0];
  for (size_t i = 1; i <= count; i++) {
    target[i] = source[i] + shift;
  }
  for (size_t i = 0; i < vector->child_count; i++) {
    PM_TRY(pm_vector_append_range(vector->children[i], from->children[i], (size_t)source[0], size,
                                  err));
  }
  if (vector->layout == PAIMON_LAYOUT_BYTES) {
    pm_buffer_append(&vector->bytes, from->bytes.data + source[0], size);
  }
  return pm_buffer_check(&vector->bytes, err);
}

paimon_status pm_vector_append_range(paimon_vector *vector, const paimon_vector *from, size_t start,
                                     size_t count, paimon_error *err) {
  PM_TRY(prepare(vector, from, count, err));
  if (vector->layout == PAIMON_LAYOUT_ROW) {
    for (size_t i = 0; i < vector->child_count; i++) {
      PM_TRY(pm_vector_append_range(vector->children[i], from->children[i], start, count, err));
    }
  } else if (!has_offsets(vector)) {
    const size_t width = pm_layout_width(vector->layout);
    memcpy(end_of_values(vector), (const uint8_t *)from->values + start * width, count * width);
  } else if (from->dictionary != NULL) {
    PM_TRY(copy_strings(vector, from, start, NULL, count, err));
  } else {
    PM_TRY(copy_spans(vector, vector->length, from, start, count, err));
  }
  if (from->validity != NULL) {
    pm_bits_copy(vector->validity, vector->length, from->validity, start, count);
  }
  vector->length += count;
  return PAIMON_OK;
}

paimon_status pm_vector_append_rows(paimon_vector *vector, const paimon_vector *from,
                                    const uint32_t *rows, size_t count, paimon_error *err) {
  PM_TRY(prepare(vector, from, count, err));
  if (vector->layout == PAIMON_LAYOUT_ROW) {
    for (size_t i = 0; i < vector->child_count; i++) {
      PM_TRY(pm_vector_append_rows(vector->children[i], from->children[i], rows, count, err));
    }
  } else if (!has_offsets(vector)) {
    pm_gather_values(end_of_values(vector), from->values, pm_layout_width(vector->layout), rows,
                     count);
  } else if (vector->layout == PAIMON_LAYOUT_BYTES) {
    PM_TRY(copy_strings(vector, from, 0, rows, count, err));
  } else {
    for (size_t i = 0; i < count; i++) {
      PM_TRY(copy_spans(vector, vector->length + i, from, rows[i], 1, err));
    }
  }
  for (size_t i = 0; from->validity != NULL && i < count; i++) {
    if (!pm_bit(from->validity, rows[i])) {
      pm_bit_clear(vector->validity, vector->length + i);
    }
  }
  vector->length += count;
  return PAIMON_OK;
}

void pm_vector_truncate(paimon_vector *vector, size_t length) {
  for (size_t i = length; vector->validity != NULL && i < vector->length; i++) {
    pm_bit_set(vector->validity, i);
  }
  const size_t inner = has_offsets(vector) ? pm_vector_offset(vector, length) : length;
  if (vector->layout == PAIMON_LAYOUT_BYTES && vector->dictionary == NULL) {
    vector->bytes.size = inner;
  }
  for (size_t i = 0; i < vector->child_count; i++) {
    pm_vector_truncate(vector->children[i], inner);
  }
  vector->length = length;
}
