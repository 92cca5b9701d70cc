/* A column's streams hold only its non-NULL rows, and a struct's children only the rows where the
 * struct is not NULL. So we decode the stored values first, and then insert the NULLs in place. */
#include "engine/format/orc/column.h"

#include "engine/base/limits.h"
#include "engine/data/kernels/kernels.h"
#include "engine/format/decoding.h"
#include "engine/format/orc/proto.h"
#include "engine/format/orc/schema.h"

/* ---- Opening ---- */

static void use_stream(pm_orc_decoder *decoder, const pm_orc_column *column,
                       pm_orc_stream_kind kind, pm_orc_coding coding) {
  decoder->stream = pm_orc_stream_of(&column->reading->input, column->layout->streams[kind]);
  decoder->coding = coding;
  decoder->version2 = column->layout->encoding & PM_ORC_RUNS_V2;
}

static void use_streams(pm_orc_column *column) {
  const pm_orc_value_streams streams =
      pm_orc_streams_of(column->stored->kind, column->layout->encoding & PM_ORC_DICTIONARY);
  use_stream(&column->present, column, PM_ORC_PRESENT,
             column->layout->has_present ? PM_ORC_BIT_RUNS : PM_ORC_UNUSED);
  use_stream(&column->data, column, streams.data_kind, streams.data);
  use_stream(&column->second, column, streams.second_kind, streams.second);
}

static paimon_status open_children(pm_orc_column *column, paimon_error *err) {
  const pm_orc_type *stored = column->stored;
  for (size_t i = 0; i < column->wanted->field_count; i++) {
    const pm_field *field = &column->wanted->fields[i];
    const size_t id = stored->kind == PM_ORC_STRUCT
                          ? pm_orc_find_field(column->reading->footer, stored, field->name, i)
                          : stored->children[i];
    PM_TRY(pm_orc_column_open(&column->children[i], column->reading, id, field->type, err));
  }
  return PAIMON_OK;
}

static paimon_status open_stored(pm_orc_column *column, size_t id, paimon_error *err) {
  pm_orc_reading *reading = column->reading;
  const paimon_type *wanted = column->wanted;
  column->stored = &reading->footer->types[id];
  column->layout = &reading->layout->columns[id];
  PM_TRY(pm_orc_check_readable(column->stored, wanted, err));
  const uint64_t allowed =
      PM_ORC_RUNS_V2 | (wanted->layout == PAIMON_LAYOUT_BYTES ? PM_ORC_DICTIONARY : 0);
  if (column->layout->encoding & ~allowed) {
    return pm_corrupt(err, "its encoding is not one that its type can have");
  }
  use_streams(column);
  if (column->stored->kind == PM_ORC_TIMESTAMP && reading->zone == NULL &&
      !pm_zone_is_utc(reading->layout->zone)) {
    PM_TRY(pm_zone_load(&reading->zone, reading->layout->zone, err));
  }
  return open_children(column, err);
}

paimon_status pm_orc_column_open(pm_orc_column **out, pm_orc_reading *reading, size_t id,
                                 const paimon_type *wanted, paimon_error *err) {
  pm_orc_column *column = calloc(1, sizeof *column + wanted->field_count * sizeof column);
  PM_ALLOCATED(*out = column);
  column->reading = reading;
  column->wanted = wanted;
  column->children = (pm_orc_column **)(column + 1);
  const paimon_status status = id == PM_ABSENT ? PAIMON_OK : open_stored(column, id, err);
  if (status != PAIMON_OK) {
    pm_orc_column_close(column);
    *out = NULL;
  }
  return status;
}

void pm_orc_column_close(pm_orc_column *column) {
  if (column == NULL) {
    return;
  }
  for (size_t i = 0; i < column->wanted->field_count; i++) {
    pm_orc_column_close(column->children[i]);
  }
  pm_orc_stream_release(&column->present.stream);
  pm_orc_stream_release(&column->data.stream);
  pm_orc_stream_release(&column->second.stream);
  pm_release(column->dictionary);
  pm_release(column->index);
  free(column);
}

void pm_orc_reading_release(pm_orc_reading *reading) {
  pm_release(reading->layout);
  pm_release(reading->zone);
  pm_buffer_release(&reading->scratch);
  pm_codec_state_release(&reading->input.codec_state);
}

/* ---- Seeking ---- */

/* Clears `*usable` if the row index of this column, or of one inside it, cannot find the page. */
static paimon_status check_index(bool *usable, pm_orc_column *column, size_t page,
                                 paimon_error *err) {
  if (column->stored == NULL) {
    return PAIMON_OK;
  }
  pm_orc_reading *reading = column->reading;
  if (!column->index_loaded) {
    PM_TRY(pm_orc_items_load(&column->index, &reading->input,
                             column->layout->streams[PM_ORC_ROW_INDEX],
                             pm_orc_page_count(reading->footer, reading->stripe), err));
    column->index_loaded = true;
  }
  const size_t needed = pm_orc_decoder_positions(&column->present) +
                        pm_orc_decoder_positions(&column->data) +
                        pm_orc_decoder_positions(&column->second);
  *usable = column->index != NULL && pm_proto_integers(NULL, 0, column->index->items[page],
                                                       PM_ORC_ENTRY_POSITIONS) == needed;
  for (size_t i = 0; *usable && i < column->wanted->field_count; i++) {
    PM_TRY(check_index(usable, column->children[i], page, err));
  }
  return PAIMON_OK;
}

static paimon_status move_to_page(pm_orc_column *column, size_t page, paimon_error *err) {
  if (column->stored == NULL) {
    return PAIMON_OK;
  }
  uint64_t positions[12];
  pm_proto_integers(positions, PM_COUNT(positions), column->index->items[page],
                    PM_ORC_ENTRY_POSITIONS);
  const uint64_t *next = positions;
  PM_TRY(pm_orc_decoder_seek(&column->present, &next, err));
  PM_TRY(pm_orc_decoder_seek(&column->data, &next, err));
  PM_TRY(pm_orc_decoder_seek(&column->second, &next, err));
  for (size_t i = 0; i < column->wanted->field_count; i++) {
    PM_TRY(move_to_page(column->children[i], page, err));
  }
  return PAIMON_OK;
}

paimon_status pm_orc_column_seek(bool *moved, pm_orc_column *column, size_t page,
                                 paimon_error *err) {
  *moved = true;
  PM_TRY(check_index(moved, column, page, err));
  return *moved ? move_to_page(column, page, err) : PAIMON_OK;
}

/* ---- Reading ---- */

static void spread_validity(uint8_t *validity, size_t dense, const uint8_t *present, size_t count) {
  for (size_t row = count; row > dense;) {
    if (pm_bit(present, --row) && pm_bit(validity, --dense)) {
      pm_bit_set(validity, row);
    } else {
      pm_bit_clear(validity, row);
    }
  }
}

/* Moves a vector's rows to the set bits of `present`, and makes the other rows NULL. */
static paimon_status spread(paimon_vector *vector, const uint8_t *present, size_t count,
                            paimon_error *err) {
  const size_t dense = vector->length;
  PM_TRY(pm_vector_reserve(vector, count - dense, err));
  vector->length = count;
  if (vector->validity != NULL) {
    spread_validity(vector->validity, dense, present, count);
  } else {
    PM_TRY(pm_vector_need_validity(vector, err));
    pm_bits_copy(vector->validity, 0, present, 0, count);
  }
  if (vector->layout == PAIMON_LAYOUT_ROW) {
    for (size_t i = 0; i < vector->child_count; i++) {
      PM_TRY(spread(vector->children[i], present, count, err));
    }
  } else if (pm_layout_is_fixed(vector->layout) || vector->dictionary != NULL) {
    pm_spread_in_place(vector->values, pm_layout_width(vector->layout), dense, present, count);
  } else {
    pm_spread_offsets(vector->values, dense, present, count);
  }
  return PAIMON_OK;
}

static paimon_status read_nested(paimon_vector **out, pm_orc_column *column, size_t count,
                                 size_t capacity, paimon_error *err) {
  const paimon_type *wanted = column->wanted;
  pm_orc_reading *reading = column->reading;
  PM_TRY(pm_vector_new(out, wanted->layout, wanted->field_count, capacity, err));
  (*out)->length = count;
  if (wanted->layout == PAIMON_LAYOUT_LIST) {
    PM_TRY(
        pm_orc_read_offsets((*out)->values, reading, &column->data, count, sizeof(int64_t), err));
    count = pm_vector_offset(*out, count);
    if (count > reading->items_left) {
      return pm_unsupported(err, "one batch has more than %zu nested values", PM_MAX_VALUES);
    }
    reading->items_left -= count;
  }
  for (size_t i = 0; i < wanted->field_count; i++) {
    PM_TRY(pm_orc_column_read(&(*out)->children[i], column->children[i], count, err));
  }
  return PAIMON_OK;
}

static paimon_status read_dense(paimon_vector **out, pm_orc_column *column, size_t count,
                                size_t capacity, paimon_error *err) {
  return pm_type_is_nested(column->wanted) ? read_nested(out, column, count, capacity, err)
                                           : pm_orc_read_scalars(out, column, count, capacity, err);
}

static paimon_status read_sparse(paimon_vector **out, pm_orc_column *column, uint8_t *present,
                                 size_t count, paimon_error *err) {
  PM_TRY(pm_orc_read_bits(present, &column->present, count, err));
  const size_t dense = pm_bits_count(present, count);
  PM_TRY(read_dense(out, column, dense, count, err));
  return dense == count ? PAIMON_OK : spread(*out, present, count, err);
}

paimon_status pm_orc_column_read(paimon_vector **out, pm_orc_column *column, size_t count,
                                 paimon_error *err) {
  *out = NULL;
  if (column->stored == NULL) {
    return pm_vector_repeat(out, column->wanted, PM_NULL_VALUE, count, err);
  }
  if (column->present.stream.extent.size == 0) {
    return pm_release_if_failed(out, read_dense(out, column, count, count, err));
  }
  uint8_t *present = calloc(count / 8 + 8, 1);
  PM_ALLOCATED(present);
  const paimon_status status = read_sparse(out, column, present, count, err);
  free(present);
  return pm_release_if_failed(out, status);
}
