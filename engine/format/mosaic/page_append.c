/* Adds rows to a Mosaic page (one column of one row group), in the PLAIN encoding. */
#include "engine/data/text/calendar.h"
#include "engine/format/encoding.h"
#include "engine/format/mosaic/page_writer.h"

void pm_mosaic_page_reset(pm_mosaic_page_writer *page) {
  pm_buffer_release(&page->nulls);
  pm_buffer_release(&page->values);
  pm_buffer_release(&page->entries);
  page->rows = page->null_count = 0;
}

paimon_status pm_mosaic_write_value(pm_buffer *out, const paimon_type *type, pm_value value,
                                    paimon_error *err) {
  const size_t width = pm_mosaic_width(type);
  uint8_t bytes[16];
  if (type->layout == PAIMON_LAYOUT_BYTES) {
    pm_put_sized(out, value.bytes);
  } else if (width == 0) {
    pm_put_sized(out, (pm_slice){bytes, pm_store_be_signed(bytes, value.integer)});
  } else if (width == PM_MOSAIC_NANOS_WIDTH) {
    if (value.integer != (int64_t)value.integer) {
      return pm_unsupported(err, "Mosaic holds nanosecond timestamps from 1677 to 2262 only");
    }
    const pm_int128 millis = pm_floor_divide(value.integer, PM_NANOS_PER_MILLI);
    pm_store_be64(bytes, (uint64_t)millis);
    pm_store_be32(bytes + 8, (uint32_t)(value.integer - millis * PM_NANOS_PER_MILLI));
    pm_buffer_append(out, bytes, width);
  } else {
    /* `value` is a union, so this gets a double's bits too. */
    uint64_t bits = (uint64_t)value.integer;
    if (type->layout == PAIMON_LAYOUT_FLOAT) {
      const float narrow = (float)value.real;
      bits = pm_load_le32(&narrow);
    }
    pm_store_be64(bytes, bits);
    pm_buffer_append(out, bytes + sizeof bits - width, width);
  }
  return pm_buffer_check(out, err);
}

static paimon_status append_nulls(pm_mosaic_page_writer *page, const paimon_vector *vector,
                                  size_t start, size_t count, paimon_error *err) {
  if (vector->validity == NULL && page->null_count == 0) {
    return PAIMON_OK;
  }
  pm_buffer_zeros(&page->nulls, (page->rows + count + 7) / 8 - page->nulls.size);
  PM_TRY(pm_buffer_check(&page->nulls, err));
  size_t nulls = 0;
  for (size_t i = 0, row = page->rows; vector->validity != NULL && i < count; i++, row++) {
    const unsigned null = !pm_bit(vector->validity, start + i);
    page->nulls.data[row / 8] |= (uint8_t)(null << row % 8);
    nulls += null;
  }
  if (nulls > 0 && !page->type->type->nullable) {
    return pm_invalid(err, "a NULL was given for a NOT NULL column, element or key");
  }
  page->null_count += nulls;
  page->nulls.size = page->null_count > 0 ? page->nulls.size : 0;
  return PAIMON_OK;
}

/* Copies the non-NULL values as big-endian. To avoid a branch it copies NULL rows too, but lets the
 * next value overwrite them. */
#define SWAP_VALID(bits)                                              \
  for (size_t row = start; row < start + count; row++) {              \
    pm_store_be##bits(to, ((const uint##bits##_t *)from)[row]);       \
    to += validity == NULL || pm_bit(validity, row) ? (bits) / 8 : 0; \
  }

static paimon_status append_fixed(pm_buffer *out, const paimon_vector *vector, size_t start,
                                  size_t count, paimon_error *err) {
  const size_t width = pm_layout_width(vector->layout);
  const uint8_t *validity = vector->validity;
  const void *from = vector->values;
  uint8_t *to = pm_buffer_extend(out, count * width);
  PM_ALLOCATED(to);
  if (width == 8) {
    SWAP_VALID(64)
  } else if (width == 4) {
    SWAP_VALID(32)
  } else if (width == 2) {
    SWAP_VALID(16)
  } else {
    for (size_t row = start; row < start + count; row++) {
      *to = ((const uint8_t *)from)[row];
      to += validity == NULL || pm_bit(validity, row);
    }
  }
  out->size = (size_t)(to - out->data);
  return PAIMON_OK;
}

static paimon_status append_strings(pm_buffer *out, const paimon_vector *vector, size_t start,
                                    size_t count, paimon_error *err) {
  enum { SHORT_LENGTH = 0x80 };
  if (vector->dictionary == NULL) {
    pm_buffer_reserve(
        out, count + pm_vector_offset(vector, start + count) - pm_vector_offset(vector, start));
  }
  for (size_t row = start; row < start + count; row++) {
    if (pm_vector_is_null(vector, row)) {
      continue;
    }
    const pm_slice value = pm_vector_bytes(vector, row);
    if (value.size >= SHORT_LENGTH) {
      pm_put_sized(out, value);
      continue;
    }
    uint8_t *to = pm_buffer_extend(out, value.size + 1);
    PM_ALLOCATED(to);
    *to = (uint8_t)value.size;
    pm_copy(to + 1, value.data, value.size);
  }
  return pm_buffer_check(out, err);
}

static paimon_status append_items(const pm_mosaic_type *type, pm_mosaic_page_writer *pages,
                                  const paimon_vector *list, size_t start, size_t end,
                                  paimon_error *err) {
  for (size_t i = 0; end > start && i < list->child_count; i++) {
    PM_TRY(pm_mosaic_page_append(pages, pages + 1, list->children[i], start, end - start, err));
    pages += 1 + type->children[i]->descendants;
  }
  return PAIMON_OK;
}

static paimon_status append_lists(pm_mosaic_page_writer *page, pm_mosaic_page_writer *children,
                                  const paimon_vector *vector, size_t start, size_t count,
                                  paimon_error *err) {
  size_t first = pm_vector_offset(vector, start);
  for (size_t row = start; row < start + count; row++) {
    const size_t begin = pm_vector_offset(vector, row);
    const size_t end = pm_vector_offset(vector, row + 1);
    if (!pm_vector_is_null(vector, row)) {
      uint8_t *to = pm_buffer_extend(&page->values, sizeof(uint32_t));
      PM_ALLOCATED(to);
      pm_store_be32(to, (uint32_t)(end - begin));
    } else if (end > begin) { /* In Arrow a NULL list may have items, which we skip. */
      PM_TRY(append_items(page->type, children, vector, first, begin, err));
      first = end;
    }
  }
  return append_items(page->type, children, vector, first, pm_vector_offset(vector, start + count),
                      err);
}

paimon_status pm_mosaic_page_append(pm_mosaic_page_writer *page, pm_mosaic_page_writer *children,
                                    const paimon_vector *vector, size_t start, size_t count,
                                    paimon_error *err) {
  const paimon_type *type = page->type->type;
  if (count > INT32_MAX - page->rows) {
    return pm_unsupported(err, "a row group would have more than 2^31 values of it");
  }
  PM_TRY(append_nulls(page, vector, start, count, err));
  page->rows += count;
  switch (type->layout) {
    case PAIMON_LAYOUT_LIST:
      return append_lists(page, children, vector, start, count, err);
    case PAIMON_LAYOUT_BYTES:
      return append_strings(&page->values, vector, start, count, err);
    case PAIMON_LAYOUT_INT128:
      for (size_t row = start; row < start + count; row++) {
        if (!pm_vector_is_null(vector, row)) {
          PM_TRY(pm_mosaic_write_value(&page->values, type, pm_vector_get(vector, row), err));
        }
      }
      return PAIMON_OK;
    default:
      return append_fixed(&page->values, vector, start, count, err);
  }
}
