#include "engine/scan/index/index.h"

#include <inttypes.h>

/* An index is read whole if it is at most SMALL_INDEX_BYTES, or after MOST_READS partial reads. */
enum { SMALL_INDEX_BYTES = 16 << 10, MOST_READS = 24 };

paimon_status pm_index_read(pm_input *out, pm_index *index, uint64_t offset, uint64_t size,
                            paimon_error *err) {
  if (offset > index->size || size > index->size - offset) {
    return pm_corrupt(err, "%" PRIu64 " bytes at offset %" PRIu64 " lie beyond its end", size,
                      offset);
  }
  if (index->whole == NULL) {
    index->bytes_read += size;
    const bool all = index->size <= SMALL_INDEX_BYTES || ++index->reads > MOST_READS ||
                     index->bytes_read > index->size / 2;
    const size_t taken = all ? index->size : size;
    uint8_t *bytes = PM_NEW(&index->arena, uint8_t, taken);
    PM_ALLOCATED(bytes);
    PM_TRY(pm_file_read(index->file, bytes, index->start + (all ? 0 : offset), taken, err));
    if (!all) {
      *out = pm_input_of((pm_slice){bytes, size});
      return PAIMON_OK;
    }
    index->whole = bytes;
  }
  *out = pm_input_of((pm_slice){index->whole + offset, size});
  return PAIMON_OK;
}

pm_value pm_index_key(pm_input *in, paimon_layout layout) {
  switch (layout) {
    case PAIMON_LAYOUT_INT8:
      return (pm_value){.integer = (int8_t)pm_input_byte(in)};
    case PAIMON_LAYOUT_INT16:
      return (pm_value){.integer = (int16_t)pm_input_be16(in)};
    case PAIMON_LAYOUT_INT32:
      return (pm_value){.integer = (int32_t)pm_input_be32(in)};
    case PAIMON_LAYOUT_FLOAT: {
      float real;
      pm_store_le32(&real, pm_input_be32(in));
      return (pm_value){.real = real};
    }
    case PAIMON_LAYOUT_DOUBLE: {
      double real;
      pm_store_le64(&real, pm_input_be64(in));
      return (pm_value){.real = real};
    }
    case PAIMON_LAYOUT_BYTES:
      return (pm_value){.bytes = pm_input_bytes(in, pm_input_be32(in))};
    default:
      return (pm_value){.integer = (int64_t)pm_input_be64(in)};
  }
}

void pm_index_spell_name(pm_buffer *out, const char *name) {
  for (pm_input text = pm_input_of(pm_slice_of(name)); text.left > 0;) {
    if (text.next[0] < 0xF0 || text.left < 4) {
      pm_buffer_byte(out, pm_input_byte(&text));
      continue;
    }
    const uint8_t *c = pm_input_bytes(&text, 4).data;
    const unsigned plane = ((c[0] & 7U) << 2 | (c[1] >> 4 & 3U)) - 1;
    const uint8_t pair[] = {0xED, 0xA0 | plane,       0x80 | (c[1] & 15) << 2 | (c[2] >> 4 & 3),
                            0xED, 0xB0 | (c[2] & 15), c[3]};
    pm_buffer_append(out, pair, sizeof pair);
  }
}

bool pm_index_may_hold(const pm_leaf *keys, pm_value first, pm_value next) {
  return pm_leaf_may_match(keys, &(pm_bounds){first, next, .may_have_value = true});
}

paimon_status pm_index_add_complement(pm_index *index, const roaring_bitmap_t *others,
                                      paimon_error *err) {
  roaring_bitmap_t *complement = roaring_bitmap_flip(others, 0, (uint64_t)index->known_rows);
  PM_ALLOCATED(complement);
  roaring_bitmap_or_inplace(index->rows, complement);
  pm_bitmap_free(complement);
  return PAIMON_OK;
}

/* Adds to `out` those of `rows` whose numbers are in `ranges`. The numbers of `rows` lie in the
 * span of 2^bits that begins at `start`, and each of `ranges` overlaps that span. Each step halves
 * the span, so a row is visited once for each slice, however many ranges there are. */
static paimon_status descend(roaring_bitmap_t *out, const pm_bit_slices *slices,
                             const roaring_bitmap_t *rows, pm_int128 start, size_t bits,
                             const pm_number_range *ranges, size_t count, paimon_error *err) {
  const pm_int128 span = (pm_int128)1 << bits;
  if (bits == 0 || (ranges->start <= start && start + span <= ranges->end)) {
    roaring_bitmap_or_inplace(out, rows);
    return PAIMON_OK;
  }
  const pm_int128 middle = start + span / 2;
  size_t lower = 0;
  while (lower < count && ranges[lower].start < middle) {
    lower++;
  }
  const size_t first_upper = lower - (lower > 0 && ranges[lower - 1].end > middle);
  paimon_status status = PAIMON_OK;
  for (int upper = 0; status == PAIMON_OK && upper < 2; upper++) {
    const size_t half_count = upper ? count - first_upper : lower;
    if (half_count == 0) {
      continue;
    }
    const roaring_bitmap_t *slice = slices->slices[bits - 1];
    roaring_bitmap_t *half =
        upper ? roaring_bitmap_and(rows, slice) : roaring_bitmap_andnot(rows, slice);
    PM_ALLOCATED(half);
    if (!roaring_bitmap_is_empty(half)) {
      status = descend(out, slices, half, upper ? middle : start, bits - 1,
                       upper ? ranges + first_upper : ranges, half_count, err);
    }
    pm_bitmap_free(half);
  }
  return status;
}

paimon_status pm_bit_slices_select(roaring_bitmap_t *out, const pm_bit_slices *slices,
                                   const pm_buffer *ranges, paimon_error *err) {
  PM_TRY(pm_buffer_check(ranges, err));
  const pm_number_range *items = PM_ITEMS(*ranges, pm_number_range);
  size_t first = 0;
  size_t end = PM_ITEM_COUNT(*ranges, pm_number_range);
  while (first < end && items[first].end <= 0) {
    first++;
  }
  while (first < end && items[end - 1].start >= (pm_int128)1 << slices->count) {
    end--;
  }
  return first == end ? PAIMON_OK
                      : descend(out, slices, slices->present, 0, slices->count, items + first,
                                end - first, err);
}

void pm_bit_slices_release(pm_bit_slices *slices) {
  pm_bitmap_free(slices->present);
  for (size_t i = 0; i < PM_COUNT(slices->slices); i++) {
    pm_bitmap_free(slices->slices[i]);
  }
}
