#include "engine/format/parquet/page.h"

#include "engine/base/limits.h"
#include "engine/format/parquet/thrift.h"
#include "engine/io/codec/crc32.h"

void pm_pq_reading_release(pq_reading *reading) {
  pm_codec_state_release(&reading->codec);
  pm_buffer_release(&reading->scratch);
}

/* Reads the part of a header that is particular to the type of page. */
static void parse_details(pq_page_header *header, pm_input *in, bool is_v2) {
  int32_t numbers[7] = {-1, -1, -1, -1, -1, -1, -1};
  PM_THRIFT_FIELDS (in, field) {
    if (field.id < PM_COUNT(numbers)) {
      numbers[field.id] = pm_thrift_size(in, field);
    } else if (is_v2 && field.id == 7) {
      header->compressed = pm_thrift_flag(in, field);
    } else {
      pm_thrift_skip(in, field);
    }
  }
  header->value_count = numbers[1];
  header->encoding = numbers[is_v2 ? 4 : 2];
  header->definitions = numbers[is_v2 ? 5 : 3];
  header->repeats = numbers[is_v2 ? 6 : 4];
}

/* False if the bytes end early or are not Thrift. */
static bool parse_header(pq_page_header *out, pm_slice bytes) {
  pm_input in = pm_input_of(bytes);
  *out = (pq_page_header){
      .type = -1, .stored_size = -1, .plain_size = -1, .value_count = -1, .compressed = true};
  PM_THRIFT_FIELDS (&in, field) {
    if (field.id == 1) {
      out->type = pm_thrift_size(&in, field);
    } else if (field.id == 2) {
      out->plain_size = pm_thrift_size(&in, field);
    } else if (field.id == 3) {
      out->stored_size = pm_thrift_size(&in, field);
    } else if (field.id == 4) {
      out->checksum = (uint32_t)pm_thrift_integer(&in, field);
      out->has_checksum = true;
    } else if ((field.id == 5 || field.id == 7 || field.id == 8) &&
               field.type == PM_THRIFT_STRUCT) {
      parse_details(out, &in, field.id == 8);
    } else {
      pm_thrift_skip(&in, field);
    }
  }
  out->size = bytes.size - in.left;
  return !in.failed;
}

static bool header_is_sound(const pq_page_header *header) {
  if (header->type < 0 || header->type > PQ_DATA_PAGE_V2 || header->stored_size < 0 ||
      header->plain_size < 0) {
    return false;
  }
  if (header->type == PQ_DATA_PAGE_V2 && (header->repeats < 0 || header->definitions < 0 ||
                                          (int64_t)header->repeats + header->definitions >
                                              PM_MIN(header->stored_size, header->plain_size))) {
    return false;
  }
  return header->type == PQ_INDEX_PAGE || header->value_count >= 0;
}

static paimon_status bad_header(int64_t offset, paimon_error *err) {
  return pm_corrupt(err, "the page header at byte %lld is malformed", (long long)offset);
}

static paimon_status check_limits(const pq_page_header *header, paimon_error *err) {
  return header->type != PQ_INDEX_PAGE && (size_t)header->value_count > PM_MAX_VALUES
             ? pm_unsupported(err, "a page has more than %zu values", PM_MAX_VALUES)
             : pm_check_size("a page", (size_t)header->plain_size, PM_MAX_BLOCK_BYTES, err);
}

paimon_status pm_pq_page_peek(pq_page_header *out, pq_reading *reading, int64_t offset,
                              paimon_error *err) {
  pm_file *file = reading->source->file;
  const uint64_t left = (uint64_t)offset < file->size ? file->size - (uint64_t)offset : 0;
  /* A header's size is not stored, and statistics can make it long. Read more until it parses. */
  for (size_t guess = 256; left > 0 && guess <= PM_MAX_METADATA_BYTES; guess *= 16) {
    PM_TRY(
        pm_file_read_buffer(&reading->scratch, file, (uint64_t)offset, PM_MIN(guess, left), err));
    if (parse_header(out, pm_buffer_slice(&reading->scratch))) {
      const bool sound = header_is_sound(out) && (uint64_t)out->stored_size <= left - out->size;
      return sound ? check_limits(out, err) : bad_header(offset, err);
    }
    if (guess >= left) {
      break;
    }
  }
  return bad_header(offset, err);
}

/* Decompresses Hadoop's framing. A frame is its decompressed size, followed by compressed blocks
 * that each start with their stored size. */
static paimon_status decompress_framed(uint8_t *to, size_t capacity, size_t *size,
                                       pm_codec_state *state, pm_codec codec, pm_slice from,
                                       paimon_error *err) {
  pm_input in = pm_input_of(from);
  for (*size = 0; in.left > 0;) {
    const size_t end = *size + pm_input_be32(&in);
    do {
      const pm_slice block = pm_input_bytes(&in, pm_input_be32(&in));
      if (in.failed || end > capacity) {
        return pm_corrupt(err, "a page's compression frame is malformed");
      }
      size_t added;
      PM_TRY(pm_decompress(to + *size, end - *size, &added, state, codec, block, err));
      *size += added;
    } while (*size < end);
  }
  return PAIMON_OK;
}

static paimon_status decompress(uint8_t *to, size_t expected, pm_codec_state *state,
                                int32_t compression, pm_slice from, paimon_error *err) {
  size_t size = from.size;
  if (compression == PQ_BROTLI) {
    return pm_unsupported(err, "Parquet compression 'brotli' is not supported");
  }
  if (compression < 0 || compression > PQ_LZ4_RAW) {
    return pm_unsupported(err, "Parquet compression %d is not supported", compression);
  }
  if (compression == PQ_UNCOMPRESSED || from.size == 0) {
    pm_copy(to, from.data, PM_MIN(size, expected));
  } else if (compression == PQ_LZO) {
    PM_TRY(decompress_framed(to, expected, &size, state, PM_CODEC_LZO, from, err));
  } else if (compression != PQ_LZ4) {
    PM_TRY(pm_decompress(to, expected, &size, state, pq_codec_of((pq_compression)compression), from,
                         err));
  } else if (decompress_framed(to, expected, &size, state, PM_CODEC_LZ4, from, err) != PAIMON_OK ||
             size != expected) {
    /* Writers outside Hadoop used the same codec number for LZ4 blocks with no framing. */
    PM_TRY(pm_decompress(to, expected, &size, state, PM_CODEC_LZ4, from, err));
  }
  return size == expected
             ? PAIMON_OK
             : pm_corrupt(err, "a page holds %zu bytes instead of %zu", size, expected);
}

static void end_decoding(void *self) {
  pq_raw_page *page = self;
  pm_codec_state_release(&page->codec);
  pm_buffer_release(&page->stored);
}

/* Allocates a page. It avoids pm_object_new, which would spend time on zeroing the bytes. */
static pq_raw_page *raw_page_new(const pq_page_header *header) {
  const size_t size = (size_t)header->plain_size;
  const size_t end = (sizeof(pq_raw_page) + size + 15) / 16 * 16;
  pq_raw_page *page = malloc(end + PM_PADDING);
  if (page != NULL) {
    *page = (pq_raw_page){.header = *header, .bytes = {(uint8_t *)page + end - size, size}};
    atomic_init(&page->object.owners, 1);
    page->object.clear = end_decoding;
    memset((uint8_t *)page + end, 0, PM_PADDING);
  }
  return page;
}

/* The size of the levels of a version 2 page, which are never compressed. */
static size_t uncompressed_levels(const pq_page_header *header) {
  return header->type == PQ_DATA_PAGE_V2 ? (size_t)header->repeats + (size_t)header->definitions
                                         : 0;
}

/* Stopping early would miss damage further on, so it is allowed only if the page has a checksum,
 * which covers all of its stored bytes. */
static bool may_stop_early(const pq_page_header *header, int32_t compression) {
  enum { ZSTD_BLOCK = 128 << 10 }; /* zstd can stop only at the end of a block. */
  return compression == PQ_ZSTD && header->has_checksum && header->encoding == PQ_PLAIN &&
         header->plain_size > ZSTD_BLOCK;
}

paimon_status pm_pq_page_extend(pq_raw_page *page, size_t wanted, paimon_error *err) {
  const size_t size = (size_t)page->header.plain_size;
  wanted = PM_MIN(wanted, size);
  if (wanted <= page->bytes.size) {
    return PAIMON_OK;
  }
  const size_t levels = uncompressed_levels(&page->header);
  PM_TRY(pm_decompress_until(&page->rest, wanted - levels, &page->codec, err));
  page->bytes.size = levels + page->rest.ready;
  memset(page->rest.to + page->rest.ready, 0, PM_PADDING);
  if (page->bytes.size == size) {
    end_decoding(page);
  }
  return PAIMON_OK;
}

/* Decompresses `body`, which lies in `reading->scratch`, into the page. If it stops early, it
 * shortens `page->bytes`, and the page takes over the scratch buffer and the decoder. */
static paimon_status unpack(pq_raw_page *page, pm_slice body, pq_reading *reading,
                            int32_t compression, double share, paimon_error *err) {
  enum { SLACK = 2 << 10 }; /* Allows for levels, and for strings of unequal lengths. */
  const size_t levels = uncompressed_levels(&page->header);
  const size_t size = page->bytes.size;
  uint8_t *to = (uint8_t *)page->bytes.data;
  pm_copy(to, body.data, levels);
  const pm_slice frame = {body.data + levels, body.size - levels};
  const size_t wanted = levels + (size_t)((double)(size - levels) * share) + SLACK;
  if (wanted >= size || !may_stop_early(&page->header, compression)) {
    return decompress(to + levels, size - levels, &reading->codec, compression, frame, err);
  }
  page->stored = reading->scratch;
  reading->scratch = (pm_buffer){0};
  page->codec = reading->codec;
  reading->codec = (pm_codec_state){0};
  page->rest = (pm_partial){.to = to + levels, .size = size - levels, .from = frame};
  page->bytes.size = levels;
  return pm_pq_page_extend(page, wanted, err);
}

paimon_status pm_pq_page_read(pq_raw_page **out, pq_reading *reading, const pq_chunk *chunk,
                              pq_extent where, double share, paimon_error *err) {
  *out = NULL;
  pm_buffer *stored = &reading->scratch;
  PM_TRY(pm_file_read_buffer(stored, reading->source->file, (uint64_t)where.offset,
                             (uint64_t)where.size, err));
  pm_count(reading->source->counters, PAIMON_BYTES_READ, where.size);
  pq_page_header header;
  if (!parse_header(&header, pm_buffer_slice(stored)) || !header_is_sound(&header) ||
      (size_t)header.stored_size > stored->size - header.size) {
    return bad_header(where.offset, err);
  }
  PM_TRY(check_limits(&header, err));
  const pm_slice body = {stored->data + header.size, (size_t)header.stored_size};
  if (header.has_checksum && pm_crc32(body) != header.checksum) {
    return pm_corrupt(err, "the page at byte %lld fails its checksum", (long long)where.offset);
  }
  pq_raw_page *page = raw_page_new(&header);
  if (page == NULL) {
    return pm_no_memory_for(err, "a page", header.plain_size);
  }
  const paimon_status status = unpack(
      page, body, reading, header.compressed ? chunk->compression : PQ_UNCOMPRESSED, share, err);
  if (status != PAIMON_OK) {
    pm_release(page);
    return status;
  }
  *out = page;
  return PAIMON_OK;
}
