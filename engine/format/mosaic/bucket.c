#include "engine/format/mosaic/bucket.h"

static void set_type(pm_mosaic_page *page, const pm_mosaic_type *type) {
  page->type = pm_type_is_nested(type->type) ? &pm_type_int : type->type;
  page->encoding = PM_MOSAIC_ALL_NULL;
}

static pm_mosaic_page *set_child_types(pm_mosaic_page *next, const pm_mosaic_type *type) {
  for (size_t i = 0; i < type->type->field_count; i++) {
    set_type(next, type->children[i]);
    next = set_child_types(next + 1, type->children[i]);
  }
  return next;
}

static int compare_extent(const void *bucket, const void *extent) {
  return PM_ORDER(*(const size_t *)bucket, ((const pm_mosaic_extent *)extent)->bucket);
}

const pm_mosaic_extent *pm_mosaic_extent_of(const pm_mosaic_group *group, size_t bucket) {
  return bsearch(&bucket, group->extents, group->extent_count, sizeof *group->extents,
                 compare_extent);
}

paimon_status pm_mosaic_bucket_new(pm_mosaic_bucket **out, const pm_mosaic_footer *footer,
                                   size_t group, size_t bucket, paimon_error *err) {
  const pm_mosaic_schema *schema = &footer->schema;
  const pm_mosaic_group *rows = &footer->groups[group];
  const size_t first = pm_mosaic_bucket_start(schema, bucket);
  const size_t end = pm_mosaic_bucket_start(schema, bucket + 1);
  const size_t page_count = pm_mosaic_child_page(schema, bucket, end);
  pm_mosaic_bucket *made = calloc(1, sizeof *made + page_count * sizeof(pm_mosaic_page));
  PM_ALLOCATED(*out = made);
  made->footer = footer;
  made->extent = pm_mosaic_extent_of(rows, bucket);
  made->first_column = first;
  made->column_count = end - first;
  made->pages = (pm_mosaic_page *)(made + 1);
  made->page_count = page_count;
  pm_mosaic_page *next_child = made->pages + made->column_count;
  for (size_t i = 0; i < made->column_count; i++) {
    made->pages[i].rows = rows->rows;
    set_type(&made->pages[i], schema->columns[first + i].type);
    next_child = set_child_types(next_child, schema->columns[first + i].type);
  }
  return PAIMON_OK;
}

void pm_mosaic_bucket_free(pm_mosaic_bucket *bucket) {
  if (bucket != NULL) {
    for (size_t i = 0; i < bucket->page_count; i++) {
      free(bucket->pages[i].block);
    }
    pm_buffer_release(&bucket->stored);
    free(bucket->unpacked);
    free(bucket);
  }
}

static size_t count_wanted(const pm_mosaic_bucket *bucket) {
  size_t count = 0;
  for (size_t i = 0; i < bucket->page_count; i++) {
    count += bucket->pages[i].wanted;
  }
  return count;
}

static size_t directory_size(const pm_mosaic_bucket *bucket) {
  const size_t children = bucket->page_count - bucket->column_count;
  return (children > 0 ? sizeof(uint16_t) : 0) + (children + bucket->page_count) * sizeof(uint32_t);
}

/* Parses a paged bucket's directory: the row counts of nested pages, and the sizes of all pages. */
static paimon_status parse_directory(pm_mosaic_bucket *bucket, paimon_error *err) {
  pm_input in = pm_input_of(pm_buffer_slice(&bucket->stored));
  const size_t children = bucket->page_count - bucket->column_count;
  if (children > 0 && pm_input_le16(&in) != children) {
    return pm_corrupt(err, "its number of pages does not match the schema");
  }
  for (size_t i = bucket->column_count; i < bucket->page_count; i++) {
    bucket->pages[i].rows = pm_input_le32(&in);
  }
  uint64_t total = directory_size(bucket);
  for (size_t i = 0; i < bucket->page_count; i++) {
    total += bucket->pages[i].stored.size = pm_input_le32(&in);
  }
  return total == bucket->extent->size
             ? PAIMON_OK
             : pm_corrupt(err, "the sizes of its pages do not add up to its own");
}

/* Appends the wanted pages to `bucket->stored`. Neighbouring pages are fetched with one read. */
static paimon_status fetch_pages(pm_mosaic_bucket *bucket, pm_file *file, paimon_error *err) {
  pm_mosaic_page *end = bucket->pages + bucket->page_count;
  size_t total = 0;
  for (const pm_mosaic_page *page = bucket->pages; page < end; page++) {
    total += page->wanted ? page->stored.size : 0;
  }
  uint8_t *to = pm_buffer_extend(&bucket->stored, total);
  PM_ALLOCATED(to);
  uint64_t offset = bucket->extent->offset + directory_size(bucket);
  for (pm_mosaic_page *page = bucket->pages; page < end;) {
    size_t size = 0;
    for (; page < end && (page->wanted || page->stored.size == 0); page++) {
      page->stored.data = to + size;
      size += page->stored.size;
    }
    PM_TRY(pm_file_read(file, to, offset, size, err));
    to += size;
    for (offset += size; page < end && !page->wanted; page++) {
      offset += page->stored.size;
    }
  }
  return PAIMON_OK;
}

static paimon_status fetch_paged(pm_mosaic_bucket *bucket, pm_file *file, paimon_error *err) {
  const pm_mosaic_extent *extent = bucket->extent;
  const size_t size = directory_size(bucket);
  if (bucket->footer->codec != PM_CODEC_ZSTD || size > extent->size) {
    return pm_corrupt(err, "it is paged, but uncompressed or too short");
  }
  const bool whole = count_wanted(bucket) == bucket->page_count;
  PM_TRY(
      pm_file_read_buffer(&bucket->stored, file, extent->offset, whole ? extent->size : size, err));
  PM_TRY(parse_directory(bucket, err));
  const uint8_t *next = bucket->stored.data + size;
  for (size_t i = 0; whole && i < bucket->page_count; i++) {
    bucket->pages[i].stored.data = next;
    next += bucket->pages[i].stored.size;
  }
  return whole ? PAIMON_OK : fetch_pages(bucket, file, err);
}

paimon_status pm_mosaic_bucket_fetch(pm_mosaic_bucket *bucket, pm_file *file, pm_counters *counters,
                                     paimon_error *err) {
  const pm_mosaic_extent *extent = bucket->extent;
  if (bucket->fetched || extent == NULL) {
    return PAIMON_OK;
  }
  const bool paged = extent->unpacked_size == 0;
  if (paged) {
    PM_TRY(fetch_paged(bucket, file, err));
  } else {
    PM_TRY(pm_file_read_buffer(&bucket->stored, file, extent->offset, extent->size, err));
  }
  bucket->fetched = true;
  pm_count(counters, PAIMON_PAGES_READ, paged ? (int64_t)count_wanted(bucket) : 1);
  pm_count(counters, PAIMON_BYTES_READ, (int64_t)bucket->stored.size);
  return PAIMON_OK;
}
