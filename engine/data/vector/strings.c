#include "engine/data/vector/strings.h"

/* Strings up to this size are copied with a fixed-size move, which needs no call or branch. */
enum { SHORT = 48 };
_Static_assert(SHORT <= PM_PADDING, "a short copy may run into the padding of either side");

paimon_status pm_strings_store(paimon_vector *to, size_t at, const pm_slice *values, size_t count,
                               size_t more, paimon_error *err) {
  int32_t *offsets = PM_VALUES(to, int32_t) + at + 1;
  size_t end = to->bytes.size;
  for (size_t i = 0; i < count; i++) {
    end += values[i].size;
    offsets[i] = (int32_t)end;
  }
  if (end > INT32_MAX) {
    return pm_unsupported(err, "one batch of a column would exceed 2 GiB");
  }
  const size_t size = end - to->bytes.size;
  if (size == 0) {
    return PAIMON_OK;
  }
  const size_t guess = PM_MIN(size * more / count, SHORT * more);
  if (size > to->bytes.capacity - to->bytes.size &&
      !pm_buffer_reserve(&to->bytes, size + guess + guess / 8)) {
    return pm_no_memory(err);
  }
  uint8_t *next = to->bytes.data + to->bytes.size;
  for (size_t i = 0; i < count; i++) {
    const pm_slice value = values[i];
    if (value.size - 1 < SHORT) {
      memcpy(next, value.data, SHORT);
    } else {
      pm_copy(next, value.data, value.size);
    }
    next += value.size;
  }
  to->bytes.size = end;
  return PAIMON_OK;
}
