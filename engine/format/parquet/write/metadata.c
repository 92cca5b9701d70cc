/* Writes what a Parquet file says about a finished column chunk: its indexes, and its entry in the
 * footer. The numbers are the field ids of parquet.thrift. */
#include "engine/format/parquet/bloom.h"
#include "engine/format/parquet/write/chunk.h"

static void put_offset_index(pm_buffer *out, const pq_chunk_writer *chunk, int64_t pages_start) {
  const size_t count = PM_ITEM_COUNT(chunk->locations, pq_location);
  pm_thrift_output index = {out, 0};
  pm_thrift_put_list(&index, 1, PM_THRIFT_STRUCT, count);
  for (size_t i = 0; i < count; i++) {
    const pq_location *location = &PM_ITEMS(chunk->locations, pq_location)[i];
    pm_thrift_output item = {out, 0};
    pm_thrift_put_i64(&item, 1, pages_start + location->extent.offset);
    pm_thrift_put_i32(&item, 2, (int32_t)location->extent.size);
    pm_thrift_put_i64(&item, 3, location->first_row);
    pm_thrift_end(&item);
  }
  pm_thrift_end(&index);
}

static void put_page_count(pm_buffer *out, pq_page_type type, pq_encoding encoding, int32_t count) {
  pm_thrift_output item = {out, 0};
  pm_thrift_put_i32(&item, 1, (int32_t)type);
  pm_thrift_put_i32(&item, 2, (int32_t)encoding);
  pm_thrift_put_i32(&item, 3, count);
  pm_thrift_end(&item);
}

static void put_metadata(pm_thrift_output *to, const pq_chunk_writer *chunk, int64_t start,
                         pq_extent bloom) {
  const pq_leaf_plan *leaf = chunk->settings.leaf;
  const int32_t indexed = chunk->dictionary_encoded_pages;
  const int32_t plain = (int32_t)PM_ITEM_COUNT(chunk->locations, pq_location) - indexed;
  pm_thrift_put_i32(to, 1, (int32_t)leaf->node.physical);
  const size_t value_encodings = (indexed > 0 ? 1U : 0U) + (plain > 0 ? 1U : 0U);
  pm_thrift_put_list(to, 2, PM_THRIFT_I32, 1 + value_encodings);
  pm_thrift_item_integer(to->out, PQ_RLE);
  if (indexed > 0) {
    pm_thrift_item_integer(to->out, PQ_PLAIN_DICTIONARY);
  }
  if (plain > 0) {
    pm_thrift_item_integer(to->out, PQ_PLAIN);
  }
  pm_thrift_put_list(to, 3, PM_THRIFT_BINARY, leaf->depth);
  pm_buffer_append(to->out, leaf->path.data, leaf->path.size);
  pm_thrift_put_i32(to, 4, (int32_t)chunk->settings.compression);
  pm_thrift_put_i64(to, 5, chunk->levels);
  pm_thrift_put_i64(to, 6, chunk->plain_size);
  pm_thrift_put_i64(to, 7, (int64_t)pm_pq_chunk_finished_size(chunk));
  pm_thrift_put_i64(to, 9, start + (int64_t)chunk->dictionary_page.size);
  if (indexed > 0) {
    pm_thrift_put_i64(to, 11, start);
  }
  pm_thrift_output statistics = pm_thrift_put_struct(to, 12);
  pm_pq_statistics_put(&statistics, &chunk->statistics, &leaf->node);
  pm_thrift_put_list(to, 13, PM_THRIFT_STRUCT, indexed > 0 ? value_encodings + 1 : value_encodings);
  if (indexed > 0) {
    put_page_count(to->out, PQ_DICTIONARY_PAGE, PQ_PLAIN_DICTIONARY, 1);
    put_page_count(to->out, PQ_DATA_PAGE, PQ_PLAIN_DICTIONARY, indexed);
  }
  if (plain > 0) {
    put_page_count(to->out, PQ_DATA_PAGE, PQ_PLAIN, plain);
  }
  if (bloom.size > 0) {
    pm_thrift_put_i64(to, 14, bloom.offset);
    pm_thrift_put_i32(to, 15, (int32_t)bloom.size);
  }
  pm_thrift_end(to);
}

void pm_pq_chunk_describe(pm_buffer *metadata, pm_buffer *indexes, const pq_chunk_writer *chunk,
                          int64_t start, int64_t indexes_start) {
  const size_t bloom_at = indexes->size;
  if (chunk->settings.bloom_limit > 0) {
    pm_pq_bloom_put(indexes, &chunk->hashes, chunk->settings.bloom_limit);
  }
  const size_t bounds_at = indexes->size;
  pm_pq_statistics_put_index(indexes, &chunk->statistics);
  const size_t offsets_at = indexes->size;
  put_offset_index(indexes, chunk, start + (int64_t)chunk->dictionary_page.size);

  pm_thrift_output column = {metadata, 0};
  pm_thrift_put_i64(&column, 2, 0);
  pm_thrift_output details = pm_thrift_put_struct(&column, 3);
  put_metadata(&details, chunk, start,
               (pq_extent){indexes_start + (int64_t)bloom_at, (int64_t)(bounds_at - bloom_at)});
  pm_thrift_put_i64(&column, 4, indexes_start + (int64_t)offsets_at);
  pm_thrift_put_i32(&column, 5, (int32_t)(indexes->size - offsets_at));
  if (offsets_at > bounds_at) {
    pm_thrift_put_i64(&column, 6, indexes_start + (int64_t)bounds_at);
    pm_thrift_put_i32(&column, 7, (int32_t)(offsets_at - bounds_at));
  }
  pm_thrift_end(&column);
}
