#include "engine/format/orc/stripe.h"

#include "engine/format/orc/decoder.h"
#include "engine/format/orc/proto.h"

static uint64_t integer_field(pm_slice message, uint64_t number) {
  pm_proto_field field;
  pm_proto_find(&field, message, number, PM_PROTO_VARINT);
  return field.value;
}

/* Records where the next stream lies. Streams are stored in the order in which they are listed. */
static bool add_stream(pm_orc_layout *layout, size_t column_count, pm_orc_extent *rest,
                       pm_slice message) {
  const uint64_t kind = integer_field(message, PM_ORC_STREAM_KIND);
  const uint64_t column = integer_field(message, PM_ORC_STREAM_COLUMN);
  const uint64_t size = integer_field(message, PM_ORC_STREAM_SIZE);
  if (size > rest->size || column >= column_count) {
    return false;
  }
  if (kind < PM_ORC_STREAM_KINDS) {
    pm_orc_column_layout *owner = &layout->columns[column];
    if (owner->streams[kind].size > 0) {
      return false;
    }
    owner->streams[kind] = (pm_orc_extent){rest->offset, size};
    owner->has_present |= kind == PM_ORC_PRESENT;
  }
  rest->offset += size;
  rest->size -= size;
  return true;
}

static bool parse_layout(pm_orc_layout *layout, size_t column_count, pm_orc_extent streams,
                         pm_slice message) {
  pm_input in = pm_input_of(message);
  size_t encodings = 0;
  bool valid = true;
  /* If the stripe names no time zone, a reader uses its local one. For us that is always UTC. */
  strcpy(layout->zone, "UTC");
  for (pm_proto_field field; valid && pm_proto_next(&field, &in);) {
    if (field.number == PM_ORC_LAYOUT_STREAMS) {
      valid = add_stream(layout, column_count, &streams, field.bytes);
    } else if (field.number == PM_ORC_LAYOUT_ENCODINGS && encodings < column_count) {
      pm_orc_column_layout *column = &layout->columns[encodings++];
      column->encoding = integer_field(field.bytes, PM_ORC_ENCODING_KIND);
      column->dictionary_size = integer_field(field.bytes, PM_ORC_ENCODING_DICTIONARY_SIZE);
    } else if (field.number == PM_ORC_LAYOUT_ZONE && field.bytes.size > 0) {
      const size_t size = PM_MIN(field.bytes.size, sizeof layout->zone - 1);
      memcpy(layout->zone, field.bytes.data, size);
      layout->zone[size] = '\0';
    }
  }
  return valid && !in.failed && encodings == column_count && streams.size == 0;
}

/* Fails if a whole row is NULL, which is possible when the root column has a PRESENT stream. */
static paimon_status check_root(const pm_orc_layout *layout, pm_orc_input *input, int64_t rows,
                                paimon_error *err) {
  enum { BLOCK_ROWS = 1 << 15 };
  const pm_orc_extent extent = layout->columns[0].streams[PM_ORC_PRESENT];
  pm_orc_decoder present = {.stream = pm_orc_stream_of(input, extent), .coding = PM_ORC_BIT_RUNS};
  uint8_t bits[BLOCK_ROWS / 8 + 8] = {0};
  paimon_status status = PAIMON_OK;
  for (; status == PAIMON_OK && extent.size > 0 && rows > 0; rows -= BLOCK_ROWS) {
    const size_t count = (size_t)PM_MIN(rows, (int64_t)BLOCK_ROWS);
    status = pm_orc_read_bits(bits, &present, count, err);
    if (status == PAIMON_OK && pm_bits_count(bits, count) != count) {
      status = pm_unsupported(err, "ORC rows that are NULL as a whole are not supported");
    }
  }
  pm_orc_stream_release(&present.stream);
  return status;
}

paimon_status pm_orc_layout_load(pm_orc_layout **out, pm_orc_input *input,
                                 const pm_orc_footer *footer, size_t stripe, paimon_error *err) {
  const pm_orc_stripe *place = &footer->stripes[stripe];
  const pm_cache_key key = pm_cache_key_of(input->file, PM_CACHED_FOOTER, place->footer.offset, 1);
  *out = pm_cache_get(input->cache, key);
  if (*out != NULL) {
    return PAIMON_OK;
  }
  const size_t size = sizeof **out + footer->type_count * sizeof(pm_orc_column_layout);
  pm_orc_layout *layout = pm_object_new(size, NULL);
  PM_ALLOCATED(layout);
  pm_buffer message = {0};
  paimon_status status;
  PM_STEP(pm_orc_read_section(&message, input, place->footer, err));
  if (!parse_layout(layout, footer->type_count, place->streams, pm_buffer_slice(&message))) {
    PM_STEP(pm_corrupt(err, "the stripe's footer is malformed"));
  }
  PM_STEP(check_root(layout, input, pm_orc_stripe_rows(footer, stripe), err));
  pm_cache_put(input->cache, key, layout, size);
  *out = pm_retain(layout);

done:
  pm_release(layout);
  pm_buffer_release(&message);
  return status;
}

static void items_clear(void *self) {
  pm_buffer_release(&((pm_orc_items *)self)->bytes);
}

/* Divides `bytes` into its items. On success the result owns the bytes. */
static paimon_status split_items(pm_orc_items **out, pm_buffer *bytes, size_t count,
                                 paimon_error *err) {
  pm_orc_items *items = pm_object_new(sizeof *items + count * sizeof(pm_slice), items_clear);
  PM_ALLOCATED(*out = items);
  items->bytes = *bytes;
  *bytes = (pm_buffer){0};
  pm_input in = pm_input_of(pm_buffer_slice(&items->bytes));
  for (pm_proto_field field; pm_proto_next(&field, &in);) {
    if (field.number == PM_ORC_ITEMS) {
      items->items[items->count++] = field.bytes;
    }
  }
  return PAIMON_OK;
}

paimon_status pm_orc_items_load(pm_orc_items **out, pm_orc_input *input, pm_orc_extent extent,
                                size_t count, paimon_error *err) {
  const pm_cache_key key = pm_cache_key_of(input->file, PM_CACHED_PAGE_INDEX, extent.offset, count);
  *out = extent.size == 0 ? NULL : pm_cache_get(input->cache, key);
  if (*out != NULL || extent.size == 0) {
    return PAIMON_OK;
  }
  pm_buffer bytes = {0};
  paimon_status status = pm_orc_read_section(&bytes, input, extent, err);
  if (status == PAIMON_OK && pm_proto_count(pm_buffer_slice(&bytes), PM_ORC_ITEMS) == count) {
    status = split_items(out, &bytes, count, err);
  }
  if (*out != NULL) {
    pm_cache_put(input->cache, key, *out, (*out)->bytes.capacity + count * sizeof(pm_slice));
  }
  pm_buffer_release(&bytes);
  return status;
}
