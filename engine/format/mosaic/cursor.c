#include "engine/format/mosaic/cursor.h"

#include "engine/base/limits.h"
#include "engine/data/type/type_text.h"
#include "engine/format/mosaic/values.h"

void pm_mosaic_scratch_release(pm_mosaic_scratch *scratch) {
  pm_codec_state_release(&scratch->codec);
  pm_buffer_release(&scratch->indexes);
}

static bool convertible(const paimon_type *stored, const paimon_type *wanted) {
  if (stored->kind == PAIMON_DECIMAL) {
    return wanted->kind == PAIMON_DECIMAL && wanted->scale == stored->scale;
  }
  if (stored->layout == PAIMON_LAYOUT_BYTES || stored->layout == PAIMON_LAYOUT_LIST) {
    return wanted->layout == stored->layout && wanted->field_count == stored->field_count;
  }
  return (stored->kind == wanted->kind &&
          (stored->kind != PAIMON_TIME || stored->layout == wanted->layout)) ||
         (pm_type_is_integer(stored) && pm_type_is_integer(wanted)) ||
         (pm_layout_is_real(stored->layout) && pm_layout_is_real(wanted->layout)) ||
         (pm_type_is_timestamp(stored) && pm_type_is_timestamp(wanted));
}

bool pm_mosaic_same_values(const paimon_type *stored, const paimon_type *wanted) {
  return stored->layout == wanted->layout && convertible(stored, wanted) &&
         (!pm_type_is_timestamp(stored) ||
          pm_type_unit_nanos(stored) == pm_type_unit_nanos(wanted));
}

static paimon_status init_cursor(pm_mosaic_cursor *cursor, pm_arena *arena,
                                 const pm_mosaic_type *stored, const paimon_type *wanted,
                                 size_t child_page, paimon_error *err) {
  if (!convertible(stored->type, wanted)) {
    return pm_unsupported(err, "the stored %s cannot be read as %s",
                          pm_type_label_of(stored->type).text, pm_type_label_of(wanted).text);
  }
  cursor->stored = stored->type;
  cursor->wanted = wanted;
  cursor->bucket->pages[cursor->page].wanted = true;
  if (wanted->field_count > 0) {
    PM_ALLOCATED(cursor->children = PM_NEW(arena, pm_mosaic_cursor, wanted->field_count));
  }
  for (size_t i = 0; i < wanted->field_count; i++) {
    pm_mosaic_cursor *child = &cursor->children[i];
    child->bucket = cursor->bucket;
    child->page = child_page;
    PM_TRY(init_cursor(child, arena, stored->children[i], wanted->fields[i].type, child_page + 1,
                       err));
    child_page += 1 + stored->children[i]->descendants;
  }
  return PAIMON_OK;
}

paimon_status pm_mosaic_cursor_init(pm_mosaic_cursor *cursor, pm_arena *arena,
                                    pm_mosaic_bucket *bucket, size_t column,
                                    const paimon_type *wanted, paimon_error *err) {
  const pm_mosaic_schema *schema = &bucket->footer->schema;
  const pm_mosaic_type *stored = schema->columns[column].type;
  const size_t child_page =
      stored->descendants == 0
          ? 0
          : pm_mosaic_child_page(schema, pm_mosaic_bucket_of(schema, column), column);
  cursor->bucket = bucket;
  cursor->page = column - bucket->first_column;
  return init_cursor(cursor, arena, stored, wanted, child_page, err);
}

void pm_mosaic_cursor_release(pm_mosaic_cursor *cursor) {
  pm_release(cursor->entries);
  cursor->entries = NULL;
  for (size_t i = 0; cursor->children != NULL && i < cursor->wanted->field_count; i++) {
    pm_mosaic_cursor_release(&cursor->children[i]);
  }
}

/* ---- Pages ---- */

static pm_mosaic_page *page_of(const pm_mosaic_cursor *cursor) {
  return &cursor->bucket->pages[cursor->page];
}

static size_t count_values(const pm_mosaic_page *page, size_t start, size_t count) {
  if (page->nulls == NULL) {
    return page->encoding == PM_MOSAIC_ALL_NULL ? 0 : count;
  }
  const uint8_t *bits = page->nulls + start / 8;
  return count - (pm_bits_count(bits, start % 8 + count) - pm_bits_count(bits, start % 8));
}

static pm_slice unread_values(const pm_mosaic_cursor *cursor) {
  const pm_slice all = page_of(cursor)->values;
  return (pm_slice){all.data + cursor->offset, all.size - cursor->offset};
}

static paimon_status skip_values(pm_mosaic_cursor *cursor, size_t rows, paimon_error *err) {
  const pm_mosaic_page *page = page_of(cursor);
  size_t count = count_values(page, cursor->row, rows);
  cursor->row += rows;
  cursor->value += count;
  if (page->encoding != PM_MOSAIC_PLAIN) {
    return PAIMON_OK;
  }
  if (pm_mosaic_width(page->type) > 0) {
    cursor->offset += count * pm_mosaic_width(page->type);
    return PAIMON_OK;
  }
  cursor->offset += pm_mosaic_skip_sized(unread_values(cursor), &count);
  return count == 0 ? PAIMON_OK : pm_corrupt(err, "its values are cut short");
}

static paimon_status decode_plain(paimon_vector **out, const paimon_type *type, pm_slice *bytes,
                                  size_t count, size_t room, const pm_mosaic_scratch *scratch,
                                  paimon_error *err) {
  PM_TRY(pm_vector_new(out, type->layout, 0, room, err));
  PM_TRY(pm_mosaic_decode_plain(*out, type, bytes, count, err));
  return scratch->for_arrow && pm_type_is_string(type) ? pm_mosaic_check_text(*out, err)
                                                       : PAIMON_OK;
}

static paimon_status read_plain(paimon_vector **out, pm_mosaic_cursor *cursor, size_t count,
                                size_t rows, const pm_mosaic_scratch *scratch, paimon_error *err) {
  pm_mosaic_page *page = page_of(cursor);
  pm_slice bytes = unread_values(cursor);
  PM_TRY(decode_plain(out, page->type, &bytes, count, rows, scratch, err));
  cursor->offset = page->values.size - bytes.size;
  if (cursor->row + rows == page->rows) {
    if (page->exact && bytes.size > 0) {
      return pm_corrupt(err, "%zu bytes follow its last value", bytes.size);
    }
    page->values.size = cursor->offset;
    page->exact = true;
  }
  return PAIMON_OK;
}

static paimon_status read_indexed(paimon_vector **out, pm_mosaic_cursor *cursor, size_t count,
                                  size_t rows, pm_mosaic_scratch *scratch, paimon_error *err) {
  const pm_mosaic_page *page = page_of(cursor);
  if (page->entry_count > PM_MAX_VALUES) {
    return pm_unsupported(err, "its dictionary has more than %zu entries", PM_MAX_VALUES);
  }
  if (cursor->entries == NULL) {
    pm_slice bytes = page->entries;
    PM_TRY(decode_plain(&cursor->entries, page->type, &bytes, page->entry_count, page->entry_count,
                        scratch, err));
  }
  const bool keep = page->type->layout == PAIMON_LAYOUT_BYTES && !scratch->for_arrow;
  if (keep) {
    PM_TRY(pm_vector_with_dictionary(out, cursor->entries, rows, err));
  } else {
    PM_TRY(pm_vector_new(out, page->type->layout, 0, rows, err));
  }
  if (!keep && !pm_buffer_reserve(&scratch->indexes, count * sizeof(uint32_t))) {
    return pm_no_memory(err);
  }
  uint32_t *indexes = keep ? (*out)->values : PM_ITEMS(scratch->indexes, uint32_t);
  if (!pm_mosaic_unpack(indexes, page->values.data, cursor->value, count, page->entry_count)) {
    return pm_corrupt(err, "an index lies beyond its dictionary");
  }
  (*out)->length = keep ? count : 0;
  return keep ? PAIMON_OK : pm_mosaic_gather(*out, cursor->entries, indexes, count, err);
}

/* Reads the next rows of the cursor's own page. The caller releases `*out` even after a failure. */
static paimon_status read_page(paimon_vector **out, pm_mosaic_cursor *cursor, size_t rows,
                               pm_mosaic_scratch *scratch, paimon_error *err) {
  const pm_mosaic_page *page = page_of(cursor);
  const size_t count = count_values(page, cursor->row, rows);
  if (page->encoding == PM_MOSAIC_ALL_NULL) {
    cursor->row += rows;
    return pm_vector_repeat(out, page->type, PM_NULL_VALUE, rows, err);
  }
  if (page->encoding == PM_MOSAIC_PLAIN) {
    PM_TRY(read_plain(out, cursor, count, rows, scratch, err));
  } else {
    PM_TRY(read_indexed(out, cursor, count, rows, scratch, err));
  }
  if (count < rows) {
    PM_TRY(pm_mosaic_spread(*out, page->nulls, cursor->row, rows, err));
  }
  cursor->row += rows;
  cursor->value += count;
  return PAIMON_OK;
}

/* ---- Scalars ---- */

static paimon_status convert(paimon_vector *out, const paimon_vector *from,
                             const pm_mosaic_cursor *cursor, paimon_error *err) {
  const bool timestamp = pm_type_is_timestamp(cursor->stored);
  for (size_t i = 0; i < from->length; i++) {
    pm_value value = pm_vector_get(from, i);
    if (!value.null && timestamp) {
      value.integer = pm_floor_divide(value.integer * pm_type_unit_nanos(cursor->stored),
                                      pm_type_unit_nanos(cursor->wanted));
    }
    if (!value.null && pm_layout_is_integer(out->layout) &&
        (value.integer > pm_layout_max(out->layout) ||
         value.integer < ~pm_layout_max(out->layout))) {
      return pm_corrupt(err, "a value does not fit %s", pm_type_label_of(cursor->wanted).text);
    }
    PM_TRY(pm_vector_append(out, value, err));
  }
  return PAIMON_OK;
}

static paimon_status read_scalars(paimon_vector **out, pm_mosaic_cursor *cursor, size_t start,
                                  size_t count, pm_mosaic_scratch *scratch, paimon_error *err) {
  if (start > cursor->row) {
    PM_TRY(skip_values(cursor, start - cursor->row, err));
  }
  PM_TRY(read_page(out, cursor, count, scratch, err));
  if (cursor->stored == cursor->wanted || pm_mosaic_same_values(cursor->stored, cursor->wanted)) {
    return PAIMON_OK;
  }
  paimon_vector *stored = *out;
  paimon_status status = pm_vector_of_type(out, cursor->wanted, count, err);
  if (status == PAIMON_OK) {
    status = convert(*out, stored, cursor, err);
  }
  pm_release(stored);
  return status;
}

/* ---- Arrays and maps ---- */

static paimon_status check_items(const pm_mosaic_cursor *cursor, paimon_error *err) {
  const bool finished = cursor->row == page_of(cursor)->rows;
  for (size_t i = 0; i < cursor->wanted->field_count; i++) {
    const size_t items = page_of(&cursor->children[i])->rows;
    if (cursor->item > items || (finished && cursor->item < items)) {
      return pm_corrupt(err, "its lengths do not add up to its %zu items", items);
    }
  }
  return PAIMON_OK;
}

/* Reads the next lists' lengths into the offsets and NULLs of `list`. A NULL `list` skips them. */
static paimon_status read_lengths(paimon_vector *list, pm_mosaic_cursor *cursor, size_t rows,
                                  pm_mosaic_scratch *scratch, paimon_error *err) {
  paimon_vector *lengths = NULL;
  paimon_status status;
  PM_STEP(read_page(&lengths, cursor, rows, scratch, err));
  size_t total = 0;
  for (size_t i = 0; i < rows; i++) {
    total += PM_VALUES(lengths, uint32_t)[i];
    if (list != NULL) {
      PM_VALUES(list, uint32_t)[i + 1] = (uint32_t)total;
    }
  }
  cursor->item += total;
  PM_STEP(check_items(cursor, err));
  if (list != NULL) {
    list->length = rows;
    list->validity = lengths->validity; /* Move the bitmap; both have room for the same rows. */
    lengths->validity = NULL;
  }

done:
  pm_release(lengths);
  return status;
}

static paimon_status read_lists(paimon_vector **out, pm_mosaic_cursor *cursor, size_t start,
                                size_t count, pm_mosaic_scratch *scratch, paimon_error *err) {
  enum { SKIP_ROWS = 1 << 16 };
  while (cursor->row < start) {
    PM_TRY(
        read_lengths(NULL, cursor, PM_MIN(start - cursor->row, (size_t)SKIP_ROWS), scratch, err));
  }
  const size_t first = cursor->item;
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_LIST, cursor->wanted->field_count, count, err));
  PM_TRY(read_lengths(*out, cursor, count, scratch, err));
  if (cursor->item - first > PM_MAX_VALUES) {
    return pm_unsupported(err, "a batch has more than %zu nested values", PM_MAX_VALUES);
  }
  for (size_t i = 0; i < cursor->wanted->field_count; i++) {
    PM_TRY(pm_mosaic_cursor_read(&(*out)->children[i], &cursor->children[i], first,
                                 cursor->item - first, scratch, err));
  }
  if (scratch->for_arrow && cursor->stored->kind == PAIMON_MAP &&
      (*out)->children[0]->validity != NULL && cursor->item > first) {
    return pm_corrupt(err, "a map has a NULL key");
  }
  return PAIMON_OK;
}

paimon_status pm_mosaic_cursor_read(paimon_vector **out, pm_mosaic_cursor *cursor, size_t start,
                                    size_t count, pm_mosaic_scratch *scratch, paimon_error *err) {
  *out = NULL;
  PM_TRY(pm_mosaic_page_open(cursor->bucket, cursor->page, &scratch->codec, err));
  return pm_release_if_failed(out, cursor->children != NULL
                                       ? read_lists(out, cursor, start, count, scratch, err)
                                       : read_scalars(out, cursor, start, count, scratch, err));
}
