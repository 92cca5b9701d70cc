#include "engine/format/mosaic/bucket_writer.h"

void pm_mosaic_packer_release(pm_mosaic_packer *packer) {
  pm_mosaic_encoder_release(&packer->encoder);
  pm_codec_state_release(&packer->state);
  pm_buffer_release(&packer->block);
  pm_buffer_release(&packer->cuts);
}

static pm_mosaic_page_writer *set_child_types(pm_mosaic_page_writer *next,
                                              const pm_mosaic_type *type) {
  for (size_t i = 0; i < type->type->field_count; i++) {
    next->type = type->children[i];
    next = set_child_types(next + 1, type->children[i]);
  }
  return next;
}

paimon_status pm_mosaic_bucket_start_writing(pm_mosaic_bucket_writer *bucket,
                                             pm_mosaic_schema *schema, size_t number,
                                             paimon_error *err) {
  const size_t end = pm_mosaic_bucket_start(schema, number + 1);
  const size_t page_count = pm_mosaic_child_page(schema, number, end);
  PM_ALLOCATED(bucket->pages = PM_NEW(&schema->arena, pm_mosaic_page_writer, page_count));
  bucket->page_count = page_count;
  bucket->schema = schema;
  bucket->first_column = pm_mosaic_bucket_start(schema, number);
  bucket->column_count = end - bucket->first_column;
  pm_mosaic_page_writer *next_child = bucket->pages + bucket->column_count;
  for (size_t i = 0; i < bucket->column_count; i++) {
    bucket->pages[i].type = schema->columns[bucket->first_column + i].type;
    next_child = set_child_types(next_child, bucket->pages[i].type);
  }
  return PAIMON_OK;
}

paimon_status pm_mosaic_bucket_append(pm_mosaic_bucket_writer *bucket,
                                      const paimon_vector *const *columns, paimon_error *err) {
  pm_mosaic_page_writer *children = bucket->pages + bucket->column_count;
  for (size_t i = 0; i < bucket->column_count; i++) {
    const size_t column = bucket->first_column + i;
    pm_mosaic_page_writer *page = &bucket->pages[i];
    PM_TRY(pm_within(
        pm_mosaic_page_append(page, children, columns[column], 0, columns[column]->length, err),
        err, "column '%s'", pm_mosaic_name(bucket->schema, column)));
    children += page->type->descendants;
  }
  return PAIMON_OK;
}

static size_t page_size(const pm_mosaic_page_writer *page) {
  return page->entries.size + page->nulls.size + page->values.size;
}

size_t pm_mosaic_bucket_size(const pm_mosaic_bucket_writer *bucket) {
  size_t size = 0;
  for (size_t i = 0; i < bucket->page_count; i++) {
    size += page_size(&bucket->pages[i]);
  }
  return size;
}

void pm_mosaic_bucket_reset(pm_mosaic_bucket_writer *bucket) {
  for (size_t i = 0; i < bucket->page_count; i++) {
    pm_mosaic_page_reset(&bucket->pages[i]);
  }
  pm_buffer_release(&bucket->stored);
}

static void append_buffer(pm_buffer *out, const pm_buffer *part) {
  pm_buffer_append(out, part->data, part->size);
}

/* Makes zstd start new entropy tables for the next `size` bytes, if both they and the bytes since
 * the last cut are large enough to gain from tables of their own. */
static void cut_before(pm_mosaic_packer *packer, size_t size) {
  enum { LEAST_PART = 2048 };
  const size_t count = PM_ITEM_COUNT(packer->cuts, size_t);
  const size_t last = count == 0 ? 0 : PM_ITEMS(packer->cuts, size_t)[count - 1];
  if (size >= LEAST_PART && packer->block.size - last >= LEAST_PART) {
    pm_buffer_append(&packer->cuts, &packer->block.size, sizeof packer->block.size);
  }
}

static paimon_status store_block(pm_buffer *out, pm_mosaic_packer *packer, paimon_error *err) {
  PM_TRY(pm_buffer_check(&packer->block, err));
  if (packer->block.size > PM_MOSAIC_MAX_BLOCK_BYTES) {
    return pm_unsupported(err,
                          "a Mosaic block would exceed 512 MiB; use smaller batches or row groups");
  }
  const pm_slice block = pm_buffer_slice(&packer->block);
  const size_t cut_count = PM_ITEM_COUNT(packer->cuts, size_t);
  packer->cuts.size = 0;
  PM_TRY(pm_buffer_check(&packer->cuts, err));
  return packer->codec == PM_CODEC_ZSTD
             ? pm_compress_parts(out, &packer->state, packer->level, block,
                                 PM_ITEMS(packer->cuts, size_t), cut_count, err)
             : pm_compress(out, &packer->state, packer->codec, packer->level, block, err);
}

static paimon_status write_flags(pm_buffer *out, const pm_mosaic_bucket_writer *bucket,
                                 paimon_error *err) {
  if (bucket->page_count > bucket->column_count) {
    pm_buffer_varint(out, bucket->column_count);
    pm_buffer_varint(out, bucket->page_count - bucket->column_count);
  }
  for (size_t i = bucket->column_count; i < bucket->page_count; i++) {
    pm_buffer_varint(out, bucket->pages[i].rows);
  }
  const size_t encodings = out->size;
  const size_t null_flags = encodings + (bucket->page_count + 3) / 4;
  pm_buffer_zeros(out, null_flags - encodings + (bucket->page_count + 7) / 8);
  PM_TRY(pm_buffer_check(out, err));
  for (size_t i = 0; i < bucket->page_count; i++) {
    out->data[encodings + i / 4] |= (uint8_t)(bucket->pages[i].encoding << (i % 4 * 2));
    if (bucket->pages[i].nulls.size > 0) {
      pm_bit_set(out->data + null_flags, i);
    }
  }
  return PAIMON_OK;
}

static paimon_status write_monolithic(pm_mosaic_bucket_writer *bucket, pm_mosaic_packer *packer,
                                      paimon_error *err) {
  const pm_mosaic_page_writer *end = bucket->pages + bucket->page_count;
  pm_buffer *block = &packer->block;
  block->size = 0;
  PM_TRY(write_flags(block, bucket, err));
  for (pm_mosaic_encoding encoding = PM_MOSAIC_CONST; encoding <= PM_MOSAIC_DICT; encoding++) {
    for (const pm_mosaic_page_writer *page = bucket->pages; page < end; page++) {
      if (page->encoding == encoding) {
        append_buffer(block, &page->entries);
      }
    }
  }
  for (const pm_mosaic_page_writer *page = bucket->pages; page < end; page++) {
    cut_before(packer, page->nulls.size);
    append_buffer(block, &page->nulls);
  }
  for (const pm_mosaic_page_writer *page = bucket->pages; page < end; page++) {
    cut_before(packer, page->values.size);
    append_buffer(block, &page->values);
  }
  bucket->unpacked_size = block->size;
  return store_block(&bucket->stored, packer, err);
}

static paimon_status write_page(pm_buffer *out, const pm_mosaic_page_writer *page,
                                pm_mosaic_packer *packer, paimon_error *err) {
  pm_buffer *block = &packer->block;
  block->size = 0;
  pm_buffer_byte(block, (uint8_t)page->encoding);
  pm_buffer_byte(block, page->nulls.size > 0);
  append_buffer(block, &page->entries);
  append_buffer(block, &page->nulls);
  cut_before(packer, page->values.size);
  append_buffer(block, &page->values);
  pm_buffer_varint(out, block->size);
  return store_block(out, packer, err);
}

static paimon_status write_paged(pm_mosaic_bucket_writer *bucket, pm_mosaic_packer *packer,
                                 paimon_error *err) {
  pm_buffer *out = &bucket->stored;
  const uint16_t children = (uint16_t)(bucket->page_count - bucket->column_count);
  pm_buffer_append(out, &children, children > 0 ? sizeof children : 0);
  for (size_t i = bucket->column_count; i < bucket->page_count; i++) {
    const uint32_t rows = (uint32_t)bucket->pages[i].rows;
    pm_buffer_append(out, &rows, sizeof rows);
  }
  const size_t directory = out->size;
  pm_buffer_zeros(out, bucket->page_count * sizeof(uint32_t));
  for (size_t i = 0; i < bucket->page_count; i++) {
    const size_t start = out->size;
    if (bucket->pages[i].encoding != PM_MOSAIC_ALL_NULL) {
      PM_TRY(write_page(out, &bucket->pages[i], packer, err));
      pm_store_le32(out->data + directory + i * sizeof(uint32_t), (uint32_t)(out->size - start));
    }
  }
  bucket->unpacked_size = 0;
  return out->size <= UINT32_MAX
             ? pm_buffer_check(out, err)
             : pm_unsupported(err, "a Mosaic bucket would exceed 4 GiB; use smaller row groups");
}

/* Whether to compress each page separately (a paged bucket). Small pages compress badly alone, so
 * their average size must reach a threshold. A page that holds only a constant is not counted. */
static bool should_page(const pm_mosaic_bucket_writer *bucket, const pm_mosaic_packer *packer) {
  size_t count = 0;
  size_t total = 0;
  for (size_t i = 0; i < bucket->page_count; i++) {
    const pm_mosaic_page_writer *page = &bucket->pages[i];
    const size_t size = page->encoding == PM_MOSAIC_CONST ? page->nulls.size : page_size(page);
    count += size > 0;
    total += size;
  }
  return packer->codec == PM_CODEC_ZSTD &&
         bucket->page_count - bucket->column_count <= UINT16_MAX && count > 0 &&
         total / count >= packer->page_threshold;
}

paimon_status pm_mosaic_bucket_finish(pm_mosaic_bucket_writer *bucket, pm_mosaic_packer *packer,
                                      paimon_error *err) {
  for (size_t i = 0; i < bucket->page_count; i++) {
    PM_TRY(pm_mosaic_page_encode(&bucket->pages[i], &packer->encoder, err));
  }
  if (should_page(bucket, packer)) {
    PM_TRY(write_paged(bucket, packer, err));
  } else {
    PM_TRY(write_monolithic(bucket, packer, err));
  }
  for (size_t i = 0; i < bucket->page_count; i++) {
    pm_mosaic_page_reset(&bucket->pages[i]);
  }
  return PAIMON_OK;
}
