#include "engine/data/vector/flat_size.h"

enum { SHORT_STRING = 64 };

static int32_t longest_entry(const paimon_vector *dictionary) {
  const int32_t *offsets = dictionary->values;
  int32_t longest = 0;
  for (size_t i = 0; i < dictionary->length; i++) {
    longest = PM_MAX(offsets[i + 1] - offsets[i], longest);
  }
  return longest;
}

static size_t size_of_coded(const paimon_vector *vector, size_t start, size_t count) {
  /* Most dictionaries are small and have short strings, which saves looking at each row. */
  if (vector->dictionary->length <= count) {
    const size_t longest = (size_t)longest_entry(vector->dictionary);
    if (longest <= SHORT_STRING) {
      return count * longest;
    }
  }
  const uint32_t *codes = vector->values;
  const int32_t *offsets = vector->dictionary->values;
  size_t size = 0;
  for (size_t row = start; row < start + count; row++) {
    size += pm_vector_is_null(vector, row)
                ? 0
                : (size_t)(offsets[codes[row] + 1] - offsets[codes[row]]);
  }
  return size;
}

static size_t size_of_rows(const paimon_vector *vector, size_t start, size_t count, bool in_list) {
  if (count == 0) {
    return 0;
  }
  size_t size = in_list ? count * pm_layout_width(vector->layout) : 0;
  if (vector->dictionary != NULL) {
    return size + size_of_coded(vector, start, count);
  }
  if (vector->layout == PAIMON_LAYOUT_BYTES || vector->layout == PAIMON_LAYOUT_LIST) {
    count = pm_vector_offset(vector, start + count) - pm_vector_offset(vector, start);
    start = pm_vector_offset(vector, start);
    size += vector->layout == PAIMON_LAYOUT_BYTES ? count : 0;
    in_list = true;
  }
  for (size_t i = 0; i < vector->child_count; i++) {
    size += size_of_rows(vector->children[i], start, count, in_list);
  }
  return size;
}

size_t pm_vector_flat_size(const paimon_vector *vector) {
  return size_of_rows(vector, 0, vector->length, false);
}
