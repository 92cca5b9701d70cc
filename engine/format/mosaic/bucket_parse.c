/* Decompresses a Mosaic bucket (a set of columns, see bucket.h), and finds each page's parts. */
#include "engine/base/limits.h"
#include "engine/format/mosaic/bucket.h"
#include "engine/format/mosaic/values.h"

/* zstd decompresses this much at a time, so stopping early gains nothing in a smaller bucket. */
enum { ZSTD_STEP = 128 << 10, MAX_VARINT_BYTES = 10 };

/* Reads a block from its start, decompressing more of it as needed. */
typedef struct scanner {
  pm_partial block;
  size_t at;
  pm_codec_state *state;
  paimon_error *err;
} scanner;

static paimon_status cut_short(paimon_error *err) {
  return pm_corrupt(err, "its pages are cut short");
}

static paimon_status look_ahead(scanner *s, size_t size) {
  const size_t end = s->at + PM_MIN(size, s->block.size - s->at);
  return end <= s->block.ready ? PAIMON_OK : pm_decompress_until(&s->block, end, s->state, s->err);
}

static pm_slice ready_bytes(const scanner *s) {
  return (pm_slice){s->block.to + s->at, s->block.ready - s->at};
}

static paimon_status take(pm_slice *out, scanner *s, uint64_t size) {
  if (size > s->block.size - s->at) {
    return cut_short(s->err);
  }
  PM_TRY(look_ahead(s, size));
  *out = (pm_slice){s->block.to + s->at, size};
  s->at += size;
  return PAIMON_OK;
}

static paimon_status take_count(size_t *out, scanner *s) {
  PM_TRY(look_ahead(s, MAX_VARINT_BYTES));
  pm_input in = pm_input_of(ready_bytes(s));
  *out = pm_input_varint(&in);
  s->at = s->block.ready - in.left;
  return in.failed || *out > UINT32_MAX ? cut_short(s->err) : PAIMON_OK;
}

static paimon_status take_values(pm_slice *out, scanner *s, const paimon_type *type, size_t count) {
  const size_t width = pm_mosaic_width(type);
  if (width > 0) {
    return take(out, s, count * width);
  }
  const size_t start = s->at;
  for (;;) {
    s->at += pm_mosaic_skip_sized(ready_bytes(s), &count);
    if (count == 0) {
      *out = (pm_slice){s->block.to + start, s->at - start};
      return PAIMON_OK;
    }
    if (s->block.ready == s->block.size) {
      return cut_short(s->err);
    }
    PM_TRY(pm_decompress_until(&s->block, s->block.ready + 1, s->state, s->err));
  }
}

static paimon_status take_entries(pm_mosaic_page *page, scanner *s) {
  page->entry_count = 1;
  if (page->encoding == PM_MOSAIC_DICT) {
    PM_TRY(take_count(&page->entry_count, s));
  }
  return page->entry_count > 0 ? take_values(&page->entries, s, page->type, page->entry_count)
                               : pm_corrupt(s->err, "a dictionary is empty");
}

static paimon_status take_nulls(pm_mosaic_page *page, scanner *s) {
  pm_slice bitmap = {0};
  if (page->has_nulls && page->encoding != PM_MOSAIC_ALL_NULL) {
    PM_TRY(take(&bitmap, s, (page->rows + 7) / 8));
  }
  page->nulls = bitmap.data;
  return PAIMON_OK;
}

static bool has_open_end(const pm_mosaic_page *page) {
  return page->encoding == PM_MOSAIC_PLAIN && pm_mosaic_width(page->type) == 0;
}

static paimon_status take_page_values(pm_mosaic_page *page, scanner *s) {
  const size_t count = page->rows - (page->nulls ? pm_bits_count(page->nulls, page->rows) : 0);
  page->exact = true;
  if (page->encoding == PM_MOSAIC_PLAIN) {
    return take_values(&page->values, s, page->type, count);
  }
  return take(&page->values, s, (count * pm_mosaic_index_bits(page->entry_count) + 7) / 8);
}

static paimon_status check_end(const scanner *s) {
  return s->at == s->block.size
             ? PAIMON_OK
             : pm_corrupt(s->err, "%zu bytes follow its last value", s->block.size - s->at);
}

static paimon_status start_block(scanner *s, uint8_t **memory, pm_slice stored, uint64_t size) {
  paimon_error *err = s->err;
  PM_TRY(pm_mosaic_check_block(PM_CODEC_ZSTD, stored.size, size, err));
  if ((*memory = malloc(size + PM_PADDING)) == NULL) {
    return pm_no_memory_for(err, "a block", size);
  }
  s->block = (pm_partial){.to = *memory, .size = size, .from = stored};
  return PAIMON_OK;
}

static paimon_status parse_page(pm_mosaic_page *page, scanner *s) {
  pm_input in = pm_input_of(page->stored);
  const uint64_t size = pm_input_varint(&in);
  PM_TRY(start_block(s, &page->block, (pm_slice){in.next, in.left}, size));
  PM_TRY(look_ahead(s, size));
  pm_slice head;
  PM_TRY(take(&head, s, 2));
  if (head.data[0] > PM_MOSAIC_ALL_NULL) {
    return pm_unsupported(s->err, "a page has the unknown encoding %d", head.data[0]);
  }
  page->encoding = head.data[0];
  page->has_nulls = head.data[1] & 1;
  if (page->encoding == PM_MOSAIC_CONST || page->encoding == PM_MOSAIC_DICT) {
    PM_TRY(take_entries(page, s));
  }
  PM_TRY(take_nulls(page, s));
  if (has_open_end(page)) {
    page->exact = true;
    return take(&page->values, s, size - s->at);
  }
  PM_TRY(take_page_values(page, s));
  return check_end(s);
}

static paimon_status parse_flags(pm_mosaic_bucket *bucket, scanner *s) {
  const size_t children = bucket->page_count - bucket->column_count;
  if (children > 0) {
    size_t counts[2];
    PM_TRY(take_count(&counts[0], s));
    PM_TRY(take_count(&counts[1], s));
    if (counts[0] != bucket->column_count || counts[1] != children) {
      return pm_corrupt(s->err, "its number of pages does not match the schema");
    }
  }
  for (size_t i = bucket->column_count; i < bucket->page_count; i++) {
    PM_TRY(take_count(&bucket->pages[i].rows, s));
  }
  pm_slice encodings;
  pm_slice null_flags;
  PM_TRY(take(&encodings, s, (bucket->page_count + 3) / 4));
  PM_TRY(take(&null_flags, s, (bucket->page_count + 7) / 8));
  for (size_t i = 0; i < bucket->page_count; i++) {
    bucket->pages[i].encoding = (encodings.data[i / 4] >> (i % 4 * 2)) & 3;
    bucket->pages[i].has_nulls = pm_bit(null_flags.data, i);
  }
  return PAIMON_OK;
}

static paimon_status parse_head(pm_mosaic_bucket *bucket, scanner *s) {
  PM_TRY(parse_flags(bucket, s));
  for (pm_mosaic_encoding encoding = PM_MOSAIC_CONST; encoding <= PM_MOSAIC_DICT; encoding++) {
    for (size_t i = 0; i < bucket->page_count; i++) {
      if (bucket->pages[i].encoding == encoding) {
        PM_TRY(take_entries(&bucket->pages[i], s));
      }
    }
  }
  for (size_t i = 0; i < bucket->page_count; i++) {
    PM_TRY(take_nulls(&bucket->pages[i], s));
  }
  return PAIMON_OK;
}

/* Finds the values of each page before `end` in a monolithic bucket, where they follow each other.
 * A page that is `exact` already knows its size, and need not be scanned. */
static paimon_status locate(pm_mosaic_bucket *bucket, size_t end, scanner *s) {
  for (; bucket->located < end; bucket->located++) {
    pm_mosaic_page *page = &bucket->pages[bucket->located];
    if (page->exact) {
      s->at += page->values.size;
    } else {
      PM_TRY(take_page_values(page, s));
    }
  }
  bucket->rest = ready_bytes(s);
  return PAIMON_OK;
}

static paimon_status parse_monolithic(pm_mosaic_bucket *bucket, scanner *s) {
  const pm_slice stored = pm_buffer_slice(&bucket->stored);
  const size_t size = bucket->extent->unpacked_size;
  if (bucket->footer->codec == PM_CODEC_NONE) {
    PM_TRY(pm_mosaic_check_block(PM_CODEC_NONE, stored.size, size, s->err));
    s->block = (pm_partial){.to = bucket->stored.data, .size = size, .ready = size};
  } else {
    PM_TRY(start_block(s, &bucket->unpacked, stored, size));
  }
  size_t end = bucket->page_count;
  while (!bucket->pages[end - 1].wanted) {
    end--;
  }
  const bool whole = end == bucket->page_count || size <= ZSTD_STEP;
  PM_TRY(look_ahead(s, whole ? size : 0));
  PM_TRY(parse_head(bucket, s));
  /* Decompress up to the last wanted page now: another bucket will reset the shared zstd state. */
  PM_TRY(locate(bucket, whole ? 0 : end, s));
  if (bucket->unpacked != NULL) {
    pm_buffer_release(&bucket->stored);
  }
  bucket->parsed = true;
  return PAIMON_OK;
}

paimon_status pm_mosaic_page_open(pm_mosaic_bucket *bucket, size_t page, pm_codec_state *state,
                                  paimon_error *err) {
  pm_mosaic_page *wanted = &bucket->pages[page];
  scanner s = {.state = state, .err = err};
  if (bucket->extent == NULL) {
    return PAIMON_OK;
  }
  if (bucket->extent->unpacked_size == 0) {
    return wanted->block != NULL || wanted->stored.size == 0 ? PAIMON_OK : parse_page(wanted, &s);
  }
  if (!bucket->parsed) {
    PM_TRY(parse_monolithic(bucket, &s));
  }
  if (page < bucket->located) {
    return PAIMON_OK;
  }
  const pm_slice rest = bucket->rest;
  s.block = (pm_partial){.to = (uint8_t *)rest.data, .size = rest.size, .ready = rest.size};
  s.at = 0;
  /* Finding the end of a page of strings means scanning them, so leave that to the decoder. */
  const bool last = page + 1 == bucket->page_count;
  if (has_open_end(wanted)) {
    PM_TRY(locate(bucket, page, &s));
    if (!wanted->exact) {
      wanted->values = bucket->rest;
      wanted->exact = last;
    }
    return PAIMON_OK;
  }
  PM_TRY(locate(bucket, page + 1, &s));
  return last ? check_end(&s) : PAIMON_OK;
}
