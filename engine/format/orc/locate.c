/* Lists the bytes of an ORC file that a read will need. By "page" we mean the rows that one entry
 * of the row index covers. */
#include "engine/format/orc/reader.h"

#include "engine/format/orc/column.h"
#include "engine/format/orc/proto.h"
#include "engine/format/orc/schema.h"

enum { MOST_POSITIONS = 12 };

static void add(pm_buffer *spans, pm_orc_extent extent) {
  pm_spans_add(spans, extent.offset, extent.size);
}

void pm_orc_locate_indexes(pm_buffer *spans, const pm_source *source, size_t group,
                           const pm_predicate *predicate) {
  const pm_orc_footer *footer = pm_orc_footer_of(source);
  const pm_orc_stripe *stripe = &footer->stripes[group];
  if (predicate != NULL && group == 0) {
    add(spans, footer->stripe_statistics);
  }
  add(spans, (pm_orc_extent){stripe->streams.offset, stripe->index_size});
  add(spans, stripe->footer);
}

/* Finds where a page starts in a stream, at most at `size`. An index entry lists the positions of
 * all the column's streams, and those of this stream start at index `at`. */
static uint64_t start_of(const pm_orc_items *index, size_t page, size_t at, uint64_t size) {
  uint64_t positions[MOST_POSITIONS] = {0};
  if (page >= index->count) {
    return size;
  }
  pm_proto_integers(positions, MOST_POSITIONS, index->items[page], PM_ORC_ENTRY_POSITIONS);
  return PM_MIN(positions[at], size);
}

/* Adds the part of a stream that holds `pages`. It includes the compressed chunk in which the next
 * page starts, since that may hold their last values, and what stream.c reads ahead. */
static void add_part(pm_buffer *spans, const pm_orc_stream *stream, const pm_orc_items *index,
                     size_t at, pm_range pages) {
  const pm_orc_extent extent = stream->extent;
  const uint64_t start = start_of(index, (size_t)pages.start, at, extent.size);
  const uint64_t last = start_of(index, (size_t)pages.end, at, extent.size);
  uint64_t end = last;
  for (size_t page = (size_t)pages.end + 1; end == last && page <= index->count; page++) {
    end = start_of(index, page, at, extent.size);
  }
  if (stream->input->codec == PM_CODEC_NONE) {
    end = last + PM_ORC_UNCOMPRESSED_READ;
  } else {
    end = PM_MIN(end, last + stream->input->chunk_size) + PM_ORC_SMALLEST_READ;
  }
  end = PM_MAX(start, PM_MIN(end, extent.size));
  add(spans, (pm_orc_extent){extent.offset + start, end - start});
}

static void add_column(pm_buffer *spans, const pm_orc_column *column, const pm_ranges *pages) {
  if (column->stored == NULL) {
    return;
  }
  pm_orc_reading *reading = column->reading;
  const pm_orc_extent *streams = column->layout->streams;
  pm_orc_items *index = NULL;
  paimon_error ignored;
  pm_orc_items_load(&index, &reading->input, streams[PM_ORC_ROW_INDEX],
                    pm_orc_page_count(reading->footer, reading->stripe), &ignored);
  const pm_orc_decoder *decoders[] = {&column->present, &column->data, &column->second};
  for (size_t i = 0, at = 0; i < PM_COUNT(decoders);
       at += pm_orc_decoder_positions(decoders[i++])) {
    if (decoders[i]->coding != PM_ORC_UNUSED && index == NULL) {
      add(spans, decoders[i]->stream.extent);
    } else if (decoders[i]->coding != PM_ORC_UNUSED) {
      for (size_t r = 0; r < pm_ranges_count(pages); r++) {
        add_part(spans, &decoders[i]->stream, index, at, pm_ranges_at(pages, r));
      }
    }
  }
  pm_release(index);
  if (column->layout->encoding & PM_ORC_DICTIONARY) {
    add(spans, streams[PM_ORC_LENGTH]);
    add(spans, streams[PM_ORC_DICTIONARY_DATA]);
  }
  for (size_t i = 0; i < column->wanted->field_count; i++) {
    add_column(spans, column->children[i], pages);
  }
}

void pm_orc_locate(pm_buffer *spans, const pm_source *source, size_t group, size_t column,
                   const pm_ranges *rows) {
  const pm_orc_footer *footer = pm_orc_footer_of(source);
  const int64_t first_row = footer->base.group_starts[group];
  pm_ranges pages = {0};
  for (size_t i = 0; footer->stride > 0 && i < pm_ranges_count(rows); i++) {
    const pm_range range = pm_ranges_at(rows, i);
    pm_ranges_add(&pages, (range.start - first_row) / footer->stride,
                  (range.end - 1 - first_row) / footer->stride + 1);
  }
  pm_orc_reading reading = {.footer = footer, .stripe = group, .input = pm_orc_input_of(source)};
  pm_orc_column *opened = NULL;
  size_t id;
  paimon_error ignored; /* The error is reported when the column is read. */
  if (pm_orc_find_column(&id, source, column, &ignored) == PAIMON_OK &&
      pm_orc_layout_load(&reading.layout, &reading.input, footer, group, &ignored) == PAIMON_OK &&
      pm_orc_column_open(&opened, &reading, id, source->columns->fields[column].type, &ignored) ==
          PAIMON_OK) {
    add_column(spans, opened, &pages);
  }
  pm_orc_column_close(opened);
  pm_orc_reading_release(&reading);
  pm_ranges_release(&pages);
}
