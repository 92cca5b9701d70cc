#include "engine/format/parquet/write/chunk.h"

#include "engine/base/limits.h"
#include "engine/format/parquet/bloom.h"
#include "engine/format/parquet/runs.h"
#include "engine/io/codec/crc32.h"

void pm_pq_writing_release(pq_writing *writing) {
  pm_codec_state_release(&writing->codec);
  pm_buffer_release(&writing->numbers);
  pm_buffer_release(&writing->encoded);
  pm_buffer_release(&writing->compressed);
}

static const pq_node *leaf_of(const pq_chunk_writer *chunk) {
  return &chunk->settings.leaf->node;
}

/* ---- Pages ---- */

/* Compresses with LZ4 in Hadoop's framing. Hadoop's reader has a buffer of 256 KiB, which each
 * block must fit even if it does not compress. */
static paimon_status compress_framed(pm_buffer *out, pm_codec_state *state, pm_slice body,
                                     paimon_error *err) {
  enum { BLOCK = 128 << 10 };
  for (size_t done = 0; done < body.size; done += BLOCK) {
    const pm_slice block = {body.data + done, PM_MIN(body.size - done, (size_t)BLOCK)};
    const size_t head = out->size;
    PM_ALLOCATED(pm_buffer_extend(out, 8));
    PM_TRY(pm_compress(out, state, PM_CODEC_LZ4, 0, block, err));
    pm_store_be32(out->data + head, (uint32_t)block.size);
    pm_store_be32(out->data + head + 4, (uint32_t)(out->size - head - 8));
  }
  return PAIMON_OK;
}

/* Replaces `*body` with its stored form. */
static paimon_status compress_body(pm_slice *body, pq_writing *writing, pq_compression compression,
                                   paimon_error *err) {
  if (compression == PQ_UNCOMPRESSED) {
    return PAIMON_OK;
  }
  pm_buffer *out = &writing->compressed;
  const int level = compression == PQ_ZSTD ? writing->zstd_level : 0;
  out->size = 0;
  if (compression == PQ_LZ4) {
    PM_TRY(compress_framed(out, &writing->codec, *body, err));
  } else {
    PM_TRY(pm_compress(out, &writing->codec, pq_codec_of(compression), level, *body, err));
  }
  *body = pm_buffer_slice(out);
  return PAIMON_OK;
}

static paimon_status put_page(pm_buffer *out, pq_chunk_writer *chunk, pq_writing *writing,
                              pq_page_type type, pq_encoding encoding, size_t count, pm_slice body,
                              paimon_error *err) {
  if (body.size > PM_MAX_BLOCK_BYTES || count > PM_MAX_VALUES) {
    return pm_unsupported(err, "a row of '%s' is too large for a Parquet page",
                          chunk->settings.leaf->dotted_path);
  }
  pm_slice stored = body;
  PM_TRY(compress_body(&stored, writing, chunk->settings.compression, err));
  const size_t start = out->size;
  pm_thrift_output header = {out, 0};
  pm_thrift_put_i32(&header, 1, (int32_t)type);
  pm_thrift_put_i32(&header, 2, (int32_t)body.size);
  pm_thrift_put_i32(&header, 3, (int32_t)stored.size);
  pm_thrift_put_i32(&header, 4, (int32_t)pm_crc32(stored));
  pm_thrift_output details = pm_thrift_put_struct(&header, type == PQ_DATA_PAGE ? 5 : 7);
  pm_thrift_put_i32(&details, 1, (int32_t)count);
  pm_thrift_put_i32(&details, 2, (int32_t)encoding);
  if (type == PQ_DATA_PAGE) {
    pm_thrift_put_i32(&details, 3, PQ_RLE);
    pm_thrift_put_i32(&details, 4, PQ_RLE);
  }
  pm_thrift_end(&details);
  pm_thrift_end(&header);
  chunk->plain_size += (int64_t)(out->size - start + body.size);
  return pm_buffer_push(out, stored.data, stored.size, err);
}

static uint32_t *scratch_numbers(pq_writing *writing, size_t count) {
  writing->numbers.size = 0;
  return pm_buffer_extend(&writing->numbers, count * sizeof(uint32_t));
}

static paimon_status put_levels(pq_writing *writing, const pm_buffer *levels, uint8_t max,
                                bool all_max, paimon_error *err) {
  pm_buffer *out = &writing->encoded;
  const size_t start = out->size;
  if (max == 0) {
    return PAIMON_OK;
  }
  PM_TRY(pm_buffer_check(levels, err));
  PM_ALLOCATED(pm_buffer_extend(out, 4));
  if (all_max) {
    pm_pq_put_repeat(out, max, levels->size, pq_bits_for(max));
  } else {
    uint32_t *numbers = scratch_numbers(writing, levels->size);
    PM_ALLOCATED(numbers);
    for (size_t i = 0; i < levels->size; i++) {
      numbers[i] = levels->data[i];
    }
    pm_pq_put_runs(out, numbers, levels->size, pq_bits_for(max));
  }
  pm_store_le32(out->data + start, (uint32_t)(out->size - start - 4));
  return PAIMON_OK;
}

/* Whether PLAIN values compress better than dictionary indexes, as sorted numbers often do. */
static bool plain_compresses_better(const pq_chunk_writer *chunk, pq_writing *writing,
                                    pm_slice indexes) {
  enum { MANY_ENTRIES = 1024 };
  pm_slice plain = pm_buffer_slice(&chunk->plain);
  paimon_error ignored;
  return chunk->dictionary.count >= MANY_ENTRIES && leaf_of(chunk)->width > 0 &&
         compress_body(&indexes, writing, chunk->settings.compression, &ignored) == PAIMON_OK &&
         compress_body(&plain, writing, chunk->settings.compression, &ignored) == PAIMON_OK &&
         plain.size < indexes.size;
}

/* Encodes the page as dictionary indexes. If the dictionary overflows, or saves no space on the
 * first page, it returns false and turns the dictionary off for the rest of the chunk. */
static bool put_indexes(pq_chunk_writer *chunk, pq_writing *writing) {
  pm_dictionary *dictionary = &chunk->dictionary;
  pm_buffer *out = &writing->encoded;
  const size_t count = chunk->page_values;
  const size_t start = out->size;
  const uint32_t known = dictionary->count;
  if (!chunk->settings.use_dictionary || chunk->gave_up_dictionary || (count == 0 && known == 0)) {
    return false;
  }
  uint32_t *indexes = scratch_numbers(writing, count);
  const size_t width = (size_t)leaf_of(chunk)->width; /* A width of 0 is PM_LENGTH_LE32. */
  dictionary->max_bytes = writing->dictionary_bytes;
  dictionary->max_count = SIZE_MAX;
  if (indexes != NULL &&
      pm_dictionary_encode(indexes, dictionary, chunk->plain.data, width, count)) {
    const unsigned bits = pq_bits_for((dictionary->count - 1) | 1);
    pm_buffer_byte(out, (uint8_t)bits);
    pm_pq_put_runs(out, indexes, count, bits);
    const pm_slice packed = {out->data + start, out->size - start};
    if (known > 0 || (packed.size + dictionary->bytes.size < chunk->plain.size &&
                      !plain_compresses_better(chunk, writing, packed))) {
      chunk->dictionary_encoded_pages++;
      return true;
    }
  }
  out->size = start;
  pm_dictionary_truncate(dictionary, known);
  chunk->gave_up_dictionary = true;
  return false;
}

static void put_booleans(pm_buffer *out, const uint8_t *values, size_t count) {
  const size_t start = out->size;
  pm_buffer_zeros(out, (count + 7) / 8);
  for (size_t i = 0; !out->failed && i < count; i++) {
    out->data[start + i / 8] |= (uint8_t)((values[i] != 0) << (i % 8));
  }
}

static void add_hashes(pq_chunk_writer *chunk, const pm_buffer *plain, size_t count) {
  if (chunk->settings.bloom_limit > 0) {
    pm_pq_bloom_hash(&chunk->hashes, plain->data, (size_t)leaf_of(chunk)->width, count);
  }
}

enum { FEW_ENTRIES = 4096 };

/* Replaces `out` with the entries that `indexes` name, once each, and returns their number. The
 * dictionary has at most FEW_ENTRIES. */
static size_t list_used_entries(pm_buffer *out, const pm_dictionary *dictionary,
                                const uint32_t *indexes, size_t count) {
  bool used[FEW_ENTRIES] = {0};
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    used[indexes[i]] = true;
  }
  out->size = 0;
  for (size_t number = 0; number < dictionary->count; number++) {
    if (used[number]) {
      const pm_slice entry = pm_dictionary_entry(dictionary, number);
      pm_buffer_append(out, entry.data, entry.size);
      found++;
    }
  }
  return found;
}

static paimon_status end_page(pq_chunk_writer *chunk, pq_writing *writing, paimon_error *err) {
  const pq_node *leaf = leaf_of(chunk);
  const size_t nulls = chunk->page_levels - chunk->page_values;
  pm_buffer *body = &writing->encoded;
  PM_TRY(pm_buffer_check(&chunk->plain, err));
  body->size = 0;
  PM_TRY(put_levels(writing, &chunk->repeats, leaf->repeat, false, err));
  PM_TRY(put_levels(writing, &chunk->definitions, leaf->definition, nulls == 0, err));
  const pq_encoding encoding = put_indexes(chunk, writing) ? PQ_PLAIN_DICTIONARY : PQ_PLAIN;
  size_t described = chunk->page_values;
  if (encoding == PQ_PLAIN_DICTIONARY && leaf->width == 0 &&
      chunk->dictionary.count <= FEW_ENTRIES) {
    /* The statistics need only the page's distinct strings, which are quicker to scan. */
    described = list_used_entries(&chunk->plain, &chunk->dictionary,
                                  PM_ITEMS(writing->numbers, uint32_t), described);
    PM_TRY(pm_buffer_check(&chunk->plain, err));
  }
  pm_pq_statistics_add_page(&chunk->statistics, leaf, chunk->plain.data, described, nulls);
  if (leaf->physical == PQ_BOOLEAN) {
    put_booleans(body, chunk->plain.data, chunk->page_values);
  } else if (encoding == PQ_PLAIN) {
    pm_buffer_append(body, chunk->plain.data, chunk->plain.size);
    add_hashes(chunk, &chunk->plain, chunk->page_values);
  }
  PM_TRY(pm_buffer_check(body, err));

  pq_location location = {{(int64_t)chunk->pages.size, 0}, chunk->rows};
  PM_TRY(put_page(&chunk->pages, chunk, writing, PQ_DATA_PAGE, encoding, chunk->page_levels,
                  pm_buffer_slice(body), err));
  location.extent.size = (int64_t)chunk->pages.size - location.extent.offset;
  pm_buffer_append(&chunk->locations, &location, sizeof location);
  chunk->rows += (int64_t)chunk->page_rows;
  chunk->levels += (int64_t)chunk->page_levels;
  chunk->page_rows = chunk->page_levels = chunk->page_values = 0;
  chunk->plain.size = chunk->repeats.size = chunk->definitions.size = 0;
  return pm_buffer_check(&chunk->locations, err);
}

/* ---- Adding rows ---- */

/* A position within a pq_entries, or the distance between two positions. */
typedef struct position {
  size_t rows;
  size_t levels;
  size_t values;
} position;

/* Measures how many whole rows, from `at` on, fit into the page. The page is not full yet. */
static position measure(const pq_chunk_writer *chunk, const pq_writing *writing,
                        const pq_entries *entries, position at) {
  const pq_node *leaf = leaf_of(chunk);
  const size_t width = (size_t)leaf->width;
  const size_t most_rows = writing->page_rows - chunk->page_rows;
  const size_t most_bytes = writing->page_bytes - chunk->plain.size - chunk->repeats.size;
  const size_t left = entries->count - at.levels;
  if (entries->repeats == NULL && entries->definitions == NULL && width > 0) {
    const size_t count = PM_MIN(PM_MIN(left, most_rows), (most_bytes + width - 1) / width);
    return (position){count, count, count};
  }
  const paimon_vector *values = entries->values;
  if (entries->repeats == NULL && entries->definitions == NULL && values->dictionary == NULL) {
    const size_t count = PM_MIN(left, most_rows);
    const size_t text =
        pm_vector_offset(values, at.values + count) - pm_vector_offset(values, at.values);
    if (4 * count + text < most_bytes) {
      return (position){count, count, count};
    }
  }
  position taken = {0};
  for (size_t bytes = 0; taken.levels < left; taken.levels++) {
    const size_t i = at.levels + taken.levels;
    if (entries->repeats == NULL || entries->repeats[i] == 0) {
      if (taken.rows == most_rows || bytes >= most_bytes) {
        break;
      }
      taken.rows++;
    }
    bytes += leaf->repeat > 0;
    if (entries->definitions == NULL || entries->definitions[i] == leaf->definition) {
      bytes +=
          width > 0 ? width : 4 + pm_vector_bytes(entries->values, at.values + taken.values).size;
      taken.values++;
    }
  }
  return taken;
}

static void add_levels(pm_buffer *to, const uint8_t *levels, size_t start, size_t count,
                       uint8_t otherwise) {
  uint8_t *added = pm_buffer_extend(to, count);
  if (added != NULL && levels != NULL) {
    memcpy(added, levels + start, count);
  } else if (added != NULL) {
    memset(added, otherwise, count);
  }
}

paimon_status pm_pq_chunk_add(pq_chunk_writer *chunk, pq_writing *writing,
                              const pq_entries *entries, paimon_error *err) {
  const pq_node *leaf = leaf_of(chunk);
  for (position at = {0}; at.levels < entries->count;) {
    const position taken = measure(chunk, writing, entries, at);
    if (leaf->repeat > 0) {
      add_levels(&chunk->repeats, entries->repeats, at.levels, taken.levels, 0);
    }
    if (leaf->definition > 0) {
      add_levels(&chunk->definitions, entries->definitions, at.levels, taken.levels,
                 leaf->definition);
    }
    pm_pq_put_plain(&chunk->plain, leaf, entries->values, at.values, taken.values);
    chunk->page_rows += taken.rows;
    chunk->page_levels += taken.levels;
    chunk->page_values += taken.values;
    at.levels += taken.levels;
    at.values += taken.values;
    if (chunk->page_rows == writing->page_rows ||
        chunk->plain.size + chunk->repeats.size >= writing->page_bytes) {
      PM_TRY(end_page(chunk, writing, err));
    }
  }
  return PAIMON_OK;
}

size_t pm_pq_chunk_finished_size(const pq_chunk_writer *chunk) {
  return chunk->dictionary_page.size + chunk->pages.size;
}

size_t pm_pq_chunk_pending_size(const pq_chunk_writer *chunk) {
  return chunk->plain.size + chunk->repeats.size + chunk->definitions.size +
         chunk->dictionary.bytes.size + chunk->hashes.size;
}

/* ---- Finishing ---- */

paimon_status pm_pq_chunk_finish(pq_chunk_writer *chunk, pq_writing *writing, paimon_error *err) {
  if (chunk->page_rows > 0) {
    PM_TRY(end_page(chunk, writing, err));
  }
  if (chunk->dictionary.count == 0) {
    return PAIMON_OK;
  }
  add_hashes(chunk, &chunk->dictionary.bytes, chunk->dictionary.count);
  return put_page(&chunk->dictionary_page, chunk, writing, PQ_DICTIONARY_PAGE, PQ_PLAIN_DICTIONARY,
                  chunk->dictionary.count, pm_buffer_slice(&chunk->dictionary.bytes), err);
}

void pm_pq_chunk_reset(pq_chunk_writer *chunk) {
  pm_buffer_release(&chunk->plain);
  pm_buffer_release(&chunk->repeats);
  pm_buffer_release(&chunk->definitions);
  pm_dictionary_truncate(&chunk->dictionary, 0);
  pm_pq_statistics_release(&chunk->statistics);
  pm_buffer_release(&chunk->dictionary_page);
  pm_buffer_release(&chunk->hashes);
  pm_buffer_release(&chunk->pages);
  pm_buffer_release(&chunk->locations);
  *chunk = (pq_chunk_writer){.settings = chunk->settings};
}
