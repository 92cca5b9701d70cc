/* Reads Parquet pages from the file: parses headers, checks checksums and decompresses. */
#pragma once

#include "engine/format/parquet/footer.h"
#include "engine/io/codec/codec.h"

/* What one thread needs to read the pages of one row group. */
typedef struct pq_reading {
  const pm_source *source;
  size_t group;
  pm_codec_state codec;
  pm_buffer scratch;
  pm_size_limit *limit; /* That of the current window, or NULL. */
} pq_reading;

static inline int64_t pq_group_start(const pq_reading *reading) {
  return reading->source->footer->group_starts[reading->group];
}

static inline int64_t pq_group_rows(const pq_reading *reading) {
  return reading->source->footer->group_starts[reading->group + 1] - pq_group_start(reading);
}

static inline const pq_chunk *pq_chunk_of(const pq_reading *reading, const pq_node *leaf) {
  const pq_footer *footer = pq_footer_of(reading->source);
  return &PM_ITEMS(footer->chunks,
                   pq_chunk)[reading->group * footer->schema.leaf_count + leaf->leaf];
}

void pm_pq_reading_release(pq_reading *reading);

/* The codec for a Parquet compression type whose pages are one block, without Hadoop's framing. */
static inline pm_codec pq_codec_of(pq_compression compression) {
  return compression == PQ_ZSTD     ? PM_CODEC_ZSTD
         : compression == PQ_SNAPPY ? PM_CODEC_SNAPPY
         : compression == PQ_GZIP   ? PM_CODEC_GZIP
                                    : PM_CODEC_LZ4;
}

typedef struct pq_page_header {
  size_t size; /* The size of the header itself. */
  int32_t type;
  int32_t stored_size;
  int32_t plain_size;
  int32_t value_count; /* It includes NULLs. */
  int32_t encoding;
  /* The encodings of the levels in a version 1 page, and their sizes in version 2. */
  int32_t repeats;
  int32_t definitions;
  uint32_t checksum;
  bool has_checksum;
  bool compressed;
} pq_page_header;

/* Reads only the header of the page at `offset`. */
paimon_status pm_pq_page_peek(pq_page_header *out, pq_reading *reading, int64_t offset,
                              paimon_error *err);

/* A decompressed page. It is a shared object, so that vectors can borrow from it. */
typedef struct pq_raw_page {
  pm_object object;
  pq_page_header header;
  /* The values come last, so we align the end to 16 bytes. PM_PADDING bytes follow it. */
  pm_slice bytes;
  /* Private. While `bytes` is only the start of the page, these let pm_pq_page_extend go on. */
  pm_buffer stored;
  pm_partial rest;
  pm_codec_state codec;
} pq_raw_page;

/* Reads the page at `where`. `share` is the leading fraction of the page that the caller needs, or
 * 1 for all. A page of PLAIN values may be decompressed only a little beyond that point. */
paimon_status pm_pq_page_read(pq_raw_page **out, pq_reading *reading, const pq_chunk *chunk,
                              pq_extent where, double share, paimon_error *err);
/* Decompresses more of the page, until it has `wanted` bytes or all. */
paimon_status pm_pq_page_extend(pq_raw_page *page, size_t wanted, paimon_error *err);
